//! `suspend` and `resume`.

use std::process::ExitCode;

use anyhow::Context;
use serde_json::json;
use trainyard_shared::{errors::causes, names::GROUP};

use crate::{
    TROUBLE,
    cluster::Cluster,
    job::{self, Job},
    problem::Kind,
    screen::output,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// The jobs
    #[arg(required = true, value_name = "NAME", value_parser = job::name)]
    names: Vec<String>,
}

/// Like kubectl, it goes on to the other jobs after an error.
pub async fn run(cluster: &Cluster, arguments: Arguments, suspend: bool) -> anyhow::Result<ExitCode> {
    let mut code = ExitCode::SUCCESS;
    for name in &arguments.names {
        match set(cluster, name, suspend).await {
            Ok(outcome) => output::print(format_args!("trainjob.{GROUP}/{name} {outcome}"))?,
            Err(error) => {
                output::note(format_args!("error: {}", causes(&error)));
                code = TROUBLE.into();
            }
        }
    }
    Ok(code)
}

async fn set(cluster: &Cluster, name: &str, suspend: bool) -> anyhow::Result<&'static str> {
    let job = Job::fetch(cluster, name).await?;
    if let Some(warning) = warning(&job).filter(|_| would_change(&job, suspend)) {
        output::note(format_args!("warning: {warning}"));
    }
    apply(cluster, &job, suspend).await
}

pub fn would_change(job: &Job, suspend: bool) -> bool {
    !job.phase.is_finished() && job.suspend != suspend
}

pub fn warning(job: &Job) -> Option<String> {
    let name = &job.name;
    job.in_kueue.then(|| format!("Kueue manages {name} and may undo this; set spec.active on its Workload instead"))
}

/// Returns what has become of the job, as words to follow its name.
pub async fn apply(cluster: &Cluster, job: &Job, suspend: bool) -> anyhow::Result<&'static str> {
    let name = &job.name;
    if job.phase.is_finished() {
        let message = format!("{name} is {}, which is final; to run it again, submit a new job", job.phase_name);
        return Err(Kind::Conflict.because(message).into());
    }
    if job.suspend == suspend {
        return Ok(if suspend { "is already suspended" } else { "is not suspended" });
    }
    let patch = json!({"metadata": {"uid": job.uid}, "spec": {"suspend": suspend}});
    cluster.patch(&cluster.jobs(), name, patch).await.with_context(|| name.to_owned())?;
    Ok(if suspend { "suspended" } else { "resumed" })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{cluster::tests::answering, job::tests::later_status};

    #[tokio::test(start_paused = true)]
    async fn a_job_with_an_unknown_status_is_suspended_and_resumed() {
        for (suspend, outcome) in [(true, "suspended"), (false, "resumed")] {
            let job = json!({"metadata": {"name": "mnist"}, "spec": {"suspend": !suspend}, "status": later_status()});
            let cluster = answering(move |_| Some((200, job.to_string())));
            assert_eq!(set(&cluster, "mnist", suspend).await.unwrap(), outcome);
        }
    }
}
