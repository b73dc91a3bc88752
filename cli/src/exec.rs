//! A command in the pod of one rank. kubectl runs it, as it knows terminals and every way of streaming.

use std::{
    ffi::OsString,
    io,
    process::{Command, ExitCode},
};

use anyhow::{Context, bail, ensure};
use serde_json::Value;
use trainyard_shared::api::RuntimeRef;

use crate::{
    cluster::{self, Cluster},
    connection::Connection,
    job::{self, Job},
    pod::Pod,
};

/// The name of the container that trains, and usually of its replicated job.
const NODE: &str = "node";
const LAUNCHER: &str = "launcher";

#[derive(clap::Args)]
#[command(after_help = "Exits with the command's code, or with 2 if it finds no pod to run it in.")]
pub struct Arguments {
    /// The job
    #[arg(value_parser = job::name)]
    name: String,
    /// The pod's node rank, which counts pods and not processes
    #[arg(long, value_name = "NUMBER", default_value = "0")]
    rank: u32,
    /// The pod as `logs` names it, such as launcher-0
    #[arg(long, value_name = "STEP", conflicts_with = "rank")]
    step: Option<String>,
    /// The container, instead of the one that trains
    #[arg(short, long, value_name = "NAME")]
    container: Option<String>,
    /// Pass standard input on
    #[arg(short = 'i', long)]
    stdin: bool,
    /// Give the command a terminal
    #[arg(short, long)]
    tty: bool,
    /// The command, and its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    words: Vec<OsString>,
}

pub async fn run(connection: &Connection, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let (cluster, name) = (connection.open().await?, &arguments.name);
    let object = Job::fetch_object(&cluster, name).await?;
    let job = Job::read(&object)?;
    let pods = Pod::in_order(&cluster.list(&cluster.core("pods"), &job.pod_selection()).await?, &job);
    ensure!(!pods.is_empty(), "{name} is {} and has no pods; see `kubectl trainjob why {name}`", job.state());
    let (asked, place) = match &arguments.step {
        Some(step) => (format!("step {step}"), step.clone()),
        None => {
            let has_launcher = job.replicated_jobs.iter().any(|step| step == LAUNCHER);
            let launcher_is_node = has_launcher && launcher_is_node(&cluster, &object).await?;
            (format!("rank {}", arguments.rank), position(arguments.rank, &pods, launcher_is_node))
        }
    };
    let pod = running_at(&place, &pods).with_context(|| format!("{asked} of {name}"))?;

    let container = arguments.container.as_deref().or(trains(pod).then_some(NODE));
    let mut kubectl = Command::new("kubectl");
    kubectl.arg("exec").args(connection.kubectl_flags(&cluster)?).arg(&pod.name);
    kubectl.args(container.map(|name| format!("--container={name}")));
    kubectl.args(arguments.stdin.then_some("--stdin")).args(arguments.tty.then_some("--tty"));
    hand_over(kubectl.arg("--").args(&arguments.words)).context("exec needs kubectl on the PATH, and can't start it")
}

async fn launcher_is_node(cluster: &Cluster, job: &Value) -> anyhow::Result<bool> {
    let read = async {
        let reference: RuntimeRef = serde_json::from_value(job["spec"]["runtimeRef"].clone())?;
        let kind = reference.runtime_kind().context("its kind is unknown")?;
        let name = cluster::name(&reference.name).map_err(anyhow::Error::msg)?;
        cluster.get(&cluster.runtimes(kind), &name).await?.context("it is gone")
    };
    let runtime = read.await.context("name the pod with --step, because its rank depends on the runtime")?;
    Ok(runtime["spec"]["mlPolicy"]["mpi"]["runLauncherAsNode"] == true)
}

fn trains(pod: &Pod) -> bool {
    pod.containers().any(|container| container.name == NODE)
}

/// mpirun gives the first ranks to its own pod, if that is among the hosts.
fn position(rank: u32, pods: &[Pod], launcher_is_node: bool) -> String {
    match rank {
        0 if launcher_is_node => format!("{LAUNCHER}-0"),
        _ => format!("{}-{}", ranked_step(pods), rank - u32::from(launcher_is_node)),
    }
}

/// A runtime may give its trainer any name.
fn ranked_step(pods: &[Pod]) -> &str {
    let candidates = pods.iter().filter(|pod| !pod.replicated_job.ends_with("initializer"));
    let best = candidates.min_by_key(|pod| (pod.replicated_job != NODE, !trains(pod)));
    best.map_or(NODE, |pod| &pod.replicated_job)
}

/// `place` is a position, or a replicated job for its first pod. Of several attempts, the latest counts.
fn running_at<'a>(place: &str, pods: &'a [Pod]) -> anyhow::Result<&'a Pod> {
    let is_there = |pod: &&Pod| pod.position() == place || (pod.replicated_job == place && pod.rank == (0, 0));
    let Some(pod) = pods.iter().filter(is_there).max_by_key(|pod| (pod.created, pod.phase() == "Running")) else {
        let mut all: Vec<_> = pods.iter().map(Pod::position).collect();
        all.dedup();
        if all.len() > 8 {
            all.splice(6..all.len() - 1, ["...".into()]);
        }
        bail!("there is no such pod; the job has {}, and a rank counts pods, not processes", all.join(", "));
    };
    match pod.phase() {
        "Running" => Ok(pod),
        "Pending" => bail!("pod {} isn't running yet; `kubectl trainjob why` says what it waits for", pod.name),
        phase => bail!("pod {} isn't running, its phase is {phase}; `kubectl trainjob logs` has its output", pod.name),
    }
}

/// Signals, the terminal and the exit code are then kubectl's own.
#[cfg(unix)]
fn hand_over(command: &mut Command) -> io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

#[cfg(not(unix))]
fn hand_over(command: &mut Command) -> io::Result<ExitCode> {
    Ok(command.status()?.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(crate::TROUBLE).into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{job::tests::job, pod::tests::pod};

    fn read(objects: &[Value]) -> Vec<Pod> {
        Pod::in_order(objects, &job("mnist", json!({})))
    }

    #[test]
    fn ranks_pass_over_initializers_and_a_launcher_that_does_not_train() {
        for (steps, launcher_is_node, wanted) in [
            (["dataset-initializer", "node"], false, ["node-0", "node-1"]),
            (["dataset-initializer", "workers"], false, ["workers-0", "workers-1"]),
            (["launcher", "node"], false, ["node-0", "node-1"]),
            (["launcher", "node"], true, ["launcher-0", "node-0"]),
        ] {
            let pods = read(&steps.map(|step| pod(step, 0, json!({}))));
            assert_eq!([0, 1].map(|rank| position(rank, &pods, launcher_is_node)), wanted);
        }
    }

    #[test]
    fn the_latest_attempt_counts() {
        let mut objects = ["Running", "Failed"].map(|phase| pod("node", 0, json!({ "phase": phase })));
        objects[0]["metadata"]["creationTimestamp"] = json!("2030-01-01T00:01:00Z");
        assert_eq!(running_at("node", &read(&objects)).unwrap().phase(), "Running");
    }

    #[test]
    fn a_thousand_pods_are_not_all_listed() {
        let pods = read(&(0..1000).map(|index| pod("node", index, json!({}))).collect::<Vec<_>>());
        assert!(running_at("node-1000", &pods).err().unwrap().to_string().contains("node-5, ..., node-999,"));
    }
}
