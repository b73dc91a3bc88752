//! A new job from an old one.

mod copy;
mod inherited;
#[cfg(test)]
mod tests;

use std::process::ExitCode;

use serde_json::Value;

pub use self::copy::{Changes, copy_of};
use crate::{
    cluster::Cluster,
    job::{self, Job},
    new_job::Delivery,
    screen::output,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// The old job, which stays as it is
    #[arg(value_parser = job::name)]
    name: String,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    delivery: Delivery,
}

pub async fn run(cluster: &Cluster, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { name, changes, delivery } = arguments;
    let old = Job::fetch_object(cluster, &name).await?;
    let new = copy_of(&old, &changes)?;
    if !changes.arguments.is_empty()
        && let Some(doubt) = doubt_about_arguments(&old)
    {
        output::note(format_args!("warning: {name}'s {doubt}; to change that, edit what --dry-run prints"));
    }
    if delivery.dry_run { delivery.show(&new) } else { delivery.send(cluster, &new).await }
}

/// New arguments replace `args`, and many jobs have theirs in `command`.
pub fn doubt_about_arguments(old: &Value) -> Option<&'static str> {
    let trainer = &old["spec"]["trainer"];
    let command: Vec<_> = trainer["command"].as_array()?.iter().filter_map(Value::as_str).collect();
    match command[..] {
        [.., shell, "-c"] if shell.ends_with("sh") => Some("arguments were its shell script, which yours replace"),
        [.., shell, "-c", script] if shell.ends_with("sh") && !script.contains("$@") => {
            Some("command is a shell script that doesn't pass arguments on")
        }
        [.., flag, _] | [.., flag] if flag.starts_with("--") && trainer["args"].is_null() => {
            Some("command has flags of its own, which stay in front of yours")
        }
        _ => None,
    }
}
