//! The traceback of a failure, or the stacks of a hang: as the controller kept them, or else from the pods' logs.

use futures::{AsyncReadExt, StreamExt};
use k8s_openapi::api::core::v1 as core;
use kube::{Api, api::LogParams};
use serde::Serialize;
use trainyard_shared::{
    api::{AttemptEvidence, Phase},
    evidence,
    health::Reason,
    logs::{self, Survey, Tail, Whereabouts},
    names::annotation::PROBE,
};

use super::Sources;
use crate::{cluster::Cluster, job::Job, pod::Pod, screen::text};

const MOST_LOGS: usize = 256;
const AT_ONCE: usize = 8;

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Traces {
    pub traceback: Option<String>,
    pub stacks: Option<String>,
    /// The attempts of which `logs --attempt` has something.
    pub kept_attempts: Vec<i32>,
}

impl Traces {
    pub async fn find(cluster: &Cluster, job: &Job, sources: &Sources) -> Self {
        let mut traces = Self::kept(job, sources.kept.as_deref().unwrap_or_default());
        traces.complete_from_logs(cluster, job, sources.pods.as_deref().unwrap_or_default()).await;
        traces
    }

    pub fn kept(job: &Job, kept: &[AttemptEvidence]) -> Self {
        let printable = |trace: &String| text::lines(trace).collect::<Vec<_>>().join("\n");
        let blamed = job.failure.as_ref().and_then(|failure| failure.pod.as_ref());
        let of_failure = kept.iter().rfind(|entry| Some(&entry.pod) == blamed);
        let of_stall = match Reason::parse(&job.reason) {
            Some(Reason::NoProgress | Reason::Stalled) => kept.last().filter(|entry| Some(entry.number) == job.attempt),
            Some(Reason::StallRestart) => kept.last(),
            _ => None,
        };
        Self {
            traceback: of_failure.and_then(|entry| entry.traceback.as_ref()).map(printable),
            stacks: of_stall.and_then(|entry| entry.stacks.as_ref()).map(printable),
            kept_attempts: kept.iter().map(|entry| entry.number).collect(),
        }
    }

    /// With `jobs.logTailInStatus: false` the controller reads no log, but this user may.
    async fn complete_from_logs(&mut self, cluster: &Cluster, job: &Job, pods: &[Pod]) {
        if self.traceback.is_none() {
            self.traceback = traceback(cluster, job, pods).await;
        }
        let has_probe = job.annotations.get(PROBE).is_some_and(|value| value.trim() == "true");
        if self.stacks.is_none() && has_probe && job.phase == Phase::Stalled {
            self.stacks = stacks(cluster, job, pods).await;
        }
    }
}

async fn traceback(cluster: &Cluster, job: &Job, pods: &[Pod]) -> Option<String> {
    let failure = job.failure.as_ref()?;
    let pod = pods.iter().find(|pod| Some(&pod.name) == failure.pod.as_ref())?;
    let container = pod.containers().find(|container| Some(&container.name) == failure.container.as_ref())?;
    let has_run_again = container.state.as_ref().is_none_or(|state| state.terminated.is_none());
    evidence::traceback(&logs::read(&tail(cluster, pod, &container.name, has_run_again).await?))
}

async fn stacks(cluster: &Cluster, job: &Job, pods: &[Pod]) -> Option<String> {
    let running: Vec<_> = pods.iter().filter(|pod| pod.phase() == "Running" && !pod.deleting).collect();
    let read = futures::stream::iter(running.iter().take(MOST_LOGS))
        .map(async |pod| (pod, tail(cluster, pod, "node", false).await));
    let (mut read, mut survey) = (std::pin::pin!(read.buffered(AT_ONCE)), Survey::default());
    survey.add_unread(running.len().saturating_sub(MOST_LOGS));
    while let Some((pod, log)) = read.next().await {
        survey.add_unread(log.is_none().into());
        for stuck in logs::stacks(&log.unwrap_or_default()) {
            let is_home = |pod: &&&Pod| stuck.host.as_ref().is_some_and(|host| logs::is_pod_of(&pod.name, host));
            let home = running.iter().find(is_home).unwrap_or(pod);
            let whereabouts = Whereabouts { pod: home.name.clone(), node: home.node.clone() };
            survey.add(stuck.rank.unwrap_or(pod.rank.1), stuck, whereabouts);
        }
    }
    let summary = Some(survey.hang().summary).filter(|summary| !job.message.contains(summary));
    evidence::stacks(summary.into_iter().chain(survey.lines()))
}

async fn tail(cluster: &Cluster, pod: &Pod, container: &str, previous: bool) -> Option<String> {
    let mut tail = Tail::with_all_stacks();
    let params = LogParams {
        container: Some(container.into()),
        previous,
        tail_lines: Some(tail.lines_wanted()),
        ..LogParams::default()
    };
    let pods: Api<core::Pod> = Api::namespaced(cluster.client.clone(), &cluster.namespace);
    let (mut log, mut bytes) = (Box::pin(cluster.answer(pods.log_stream(&pod.name, &params)).await.ok()?), Vec::new());
    cluster.in_time(log.read_to_end(&mut bytes)).await.ok()?.ok()?;
    tail.push(&bytes);
    Some(tail.into_text())
}
