//! A new job from an old one.

mod copy;
mod doubt;
mod inherited;
#[cfg(test)]
mod tests;

use std::process::ExitCode;

pub use self::{
    copy::{Changes, copy_of},
    doubt::doubt_about_arguments,
};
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
