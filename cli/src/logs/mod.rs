mod cursor;
mod following;
mod kept;
mod sink;
mod source;

use std::time::Duration;

use anyhow::{bail, ensure};
use trainyard_shared::{api::AttemptEvidence, duration};

use self::sink::Terminal;
pub use self::{
    cursor::Cursor,
    following::follow,
    kept::position as kept_position,
    sink::Sink,
    source::{Selection, Source},
};
use crate::{
    cluster::Cluster,
    job::{self, Job},
    pod::Pod,
    screen::output,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// The job
    #[arg(value_parser = job::name)]
    name: String,
    /// Go on until the job ends, with new pods too
    #[arg(short, long)]
    follow: bool,
    /// Only these pods, such as node or node-0
    #[arg(long = "step", value_name = "STEP", value_delimiter = ',')]
    steps: Vec<String>,
    /// Only containers of this name
    #[arg(short, long, value_name = "NAME")]
    container: Option<String>,
    /// Only the last lines of each container
    #[arg(long, value_name = "LINES", allow_negative_numbers = true)]
    tail: Option<i64>,
    /// Only lines newer than this, such as 10m
    #[arg(long, value_name = "TIME", value_parser = duration::parse)]
    since: Option<Duration>,
    /// Put its time before each line
    #[arg(long)]
    timestamps: bool,
    /// The previous run of restarted containers
    #[arg(short, long, conflicts_with = "follow")]
    previous: bool,
    /// What was kept of this attempt's blamed pod
    #[arg(long, value_name = "NUMBER", conflicts_with_all = ["follow", "previous", "since", "timestamps"])]
    attempt: Option<i32>,
    /// The most logs to follow
    #[arg(long, value_name = "COUNT", default_value = "200")]
    max_log_requests: usize,
}

impl Arguments {
    fn selection(&self) -> Selection {
        Selection {
            steps: self.steps.clone(),
            container: self.container.clone(),
            tail: self.tail,
            since: self.since,
            previous: self.previous,
            most_at_once: self.max_log_requests,
        }
    }
}

pub async fn run(cluster: &Cluster, arguments: Arguments) -> anyhow::Result<()> {
    let job = Job::fetch(cluster, &arguments.name).await?;
    if let Some(number) = arguments.attempt {
        return print_attempt(cluster, &job, number, &arguments).await;
    }
    let pods = Pod::list(cluster, &job).await?;
    let (selection, terminal) = (arguments.selection(), Terminal { with_time: arguments.timestamps });
    if arguments.follow && !job.phase.is_finished() {
        return follow(cluster, &job, &selection, &terminal).await;
    }
    let name = &job.name;
    let gone = kept_of_a_gone_pod(cluster, &job, &pods).await.filter(|gone| kept::is_asked_for(gone, &arguments));
    gone.iter().try_for_each(|gone| kept::print(gone, &arguments))?;
    let sources: Vec<_> = pods.iter().flat_map(|pod| Source::all_of(pod, &selection)).collect();
    if sources.is_empty() && gone.is_some() {
        return Ok(());
    }
    ensure!(!pods.is_empty(), "{name} is {} and has no pods; see `kubectl trainjob why {name}`", job.state());
    if sources.is_empty() {
        let all: Vec<_> =
            pods.iter().flat_map(|pod| pod.containers().map(|c| format!("{}/{}", pod.position(), c.name))).collect();
        let narrowed = !arguments.steps.is_empty() || arguments.container.is_some() || arguments.previous;
        ensure!(narrowed && !all.is_empty(), "no container of {name} has started; see `kubectl trainjob why {name}`");
        bail!("no such container has a log; {name} has {}", all[..all.len().min(8)].join(", "));
    }
    let mut unread = 0;
    for source in &sources {
        match source.copy(cluster, &selection, false, &mut Cursor::default(), &terminal).await {
            Err(error) if error.is::<output::ReaderLeft>() => return Err(error),
            Err(error) => {
                terminal.unreadable(source, &error).await?;
                unread += 1;
            }
            Ok(()) => {}
        }
    }
    ensure!(unread == 0, "{unread} of {} logs couldn't be read", sources.len());
    Ok(())
}

async fn print_attempt(cluster: &Cluster, job: &Job, number: i32, arguments: &Arguments) -> anyhow::Result<()> {
    let attempts = crate::kept::attempts(cluster, job).await?;
    let numbers: Vec<_> = attempts.iter().map(|kept| kept.number.to_string()).collect();
    match attempts.iter().find(|kept| kept.number == number) {
        Some(found) => kept::print(found, arguments),
        None if numbers.is_empty() => bail!("no log of {} was kept; only that of a failure or a stall is", job.name),
        None => bail!("no log of attempt {number} was kept; choose among {}", numbers.join(", ")),
    }
}

/// The latest, if the job has no pods, or has lost the one that it blames.
async fn kept_of_a_gone_pod(cluster: &Cluster, job: &Job, pods: &[Pod]) -> Option<AttemptEvidence> {
    let blamed = job.failure.as_ref().and_then(|failure| failure.pod.as_ref());
    let is_missed = blamed.is_some_and(|blamed| pods.iter().all(|pod| pod.name != *blamed));
    if !pods.is_empty() && !is_missed {
        return None;
    }
    crate::kept::attempts(cluster, job).await.ok()?.pop().filter(|kept| pods.is_empty() || Some(&kept.pod) == blamed)
}
