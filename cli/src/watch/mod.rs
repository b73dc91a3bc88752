mod frame;
mod live;
mod recap;
mod view;

use std::{process::ExitCode, time::Duration};

use anyhow::{anyhow, bail};
use trainyard_shared::{api::Phase, duration};

use self::view::View;
use crate::{
    NO,
    cluster::Cluster,
    follow::{JobFollower, JobUpdate},
    job::{self, Job},
};

#[derive(clap::Args)]
#[command(after_help = "Exits with 0 if the job completes, 1 if it fails, and 2 with no outcome.")]
pub struct Arguments {
    /// The job
    #[arg(value_parser = job::name)]
    name: String,
    /// Draw only these metrics, in this order
    #[arg(short, long = "metric", value_name = "NAME", value_delimiter = ',')]
    metrics: Vec<String>,
    /// Give up after this long; 0 is never
    #[arg(long, value_name = "TIME", default_value = "0", value_parser = duration::parse)]
    timeout: Duration,
    /// One line for each change
    #[arg(short, long, value_name = "FORMAT", value_parser = ["json"])]
    output: Option<String>,
}

pub async fn run(cluster: &Cluster, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { name, metrics, timeout, output } = arguments;
    let job = Job::fetch(cluster, &name).await?;
    let limit = if timeout.is_zero() { Duration::MAX } else { timeout };
    let late = |_| anyhow!("{name} didn't finish within {}", duration::format(timeout));
    let watching = async {
        let view = View::start(cluster, &job, output.is_some(), metrics).await?;
        until_finished(cluster, job, view).await
    };
    let outcome = tokio::time::timeout(limit, watching).await.map_err(late)??;
    Ok(if outcome == Phase::Complete { ExitCode::SUCCESS } else { NO.into() })
}

async fn until_finished(cluster: &Cluster, mut job: Job, mut view: View) -> anyhow::Result<Phase> {
    let (mut follower, mut trouble) = (JobFollower::start(cluster, &job), None);
    loop {
        view.show(&job, trouble.as_deref())?;
        if job.phase.is_finished() {
            return Ok(job.phase);
        }
        // Ages go on, and the window may be resized, while the job is quiet.
        let Ok(update) = tokio::time::timeout(Duration::from_secs(1), follower.next()).await else { continue };
        match update? {
            JobUpdate::Now(now) => (job, trouble) = (*now, None),
            JobUpdate::Lost(problem) => trouble = Some(problem),
            JobUpdate::Gone => bail!("{} was deleted before it was seen to finish", job.name),
        }
    }
}
