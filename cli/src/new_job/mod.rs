//! What `submit` and `rerun` share: a new job's name, its arguments and variables, and sending it.

pub mod name;
pub mod words;

use std::process::ExitCode;

use clap::{Args, Command, FromArgMatches};
use serde_json::Value;
use trainyard_shared::{names::GROUP, yaml};

use crate::{cluster::Cluster, screen::output, watch};

#[derive(clap::Args)]
pub struct Delivery {
    /// Print the manifest, and create nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Follow the job, and exit with its outcome
    #[arg(short, long, conflicts_with_all = ["dry_run", "output"])]
    watch: bool,
    /// Print the job in this format
    #[arg(short, long, value_name = "FORMAT", value_parser = ["yaml", "json", "name"])]
    output: Option<String>,
}

impl Delivery {
    pub fn show(&self, job: &Value) -> anyhow::Result<ExitCode> {
        let title = format!("trainjob.{GROUP}/{}", name_of(job));
        let printed = match self.output.as_deref() {
            None if !self.dry_run => output::print(format_args!("{title} created")),
            Some("name") => output::print(title),
            Some("json") => output::json(job),
            _ => output::write(yaml::to_string(job)?),
        };
        output::ignore_left_reader(printed).map(|()| ExitCode::SUCCESS)
    }

    pub async fn send(&self, cluster: &Cluster, job: &Value) -> anyhow::Result<ExitCode> {
        let created = cluster.create(&cluster.jobs(), job).await?;
        let shown = self.show(&created)?;
        if self.watch { watch::run(cluster, plain_watch(name_of(&created))?).await } else { Ok(shown) }
    }
}

fn name_of(job: &Value) -> &str {
    job["metadata"]["name"].as_str().unwrap_or_default()
}

/// `watch NAME`, with the defaults of all its flags.
fn plain_watch(name: &str) -> Result<watch::Arguments, clap::Error> {
    let command = watch::Arguments::augment_args(Command::new("watch"));
    watch::Arguments::from_arg_matches(&command.try_get_matches_from(["watch", name])?)
}
