//! Gathers what a diagnosis reads.

use std::{sync::Arc, time::Duration};

use futures::future::join_all;
use k8s_openapi::{api::core::v1 as core, jiff::Timestamp};
use kube::{Api, api::LogParams};
use trainyard_shared::health::{Failure, JobSet, Observation, Pod};

use super::Pass;
use crate::cache::Job;

/// The API budget is shared, and a thousand pods may fail together.
const LOGS_PER_PASS: usize = 8;
const MOST_LOGS: usize = 64;
const LOG_TIMEOUT: Duration = Duration::from_secs(4);
const LOG_LINES: i64 = 300;
const LOG_BYTES: i64 = 256 * 1024;

/// Failures whose log was read, by their pod's name.
#[derive(Default)]
pub struct Logs(Vec<(String, Failure)>);

impl Logs {
    fn of(&self, pod: &Pod) -> Option<&Failure> {
        let failure = pod.failure.as_deref()?;
        let found = self.0.iter().find(|(name, read)| *name == pod.name && read.at == failure.at);
        // A container that restarts while its log is asked for gives the new run's. The old one's is `previous` then.
        found.map(|(_, read)| read).filter(|read| !read.needs_log() || read.previous == failure.previous)
    }

    fn add_to(&self, pods: &mut [Arc<Pod>]) {
        for pod in pods {
            if let Some(read) = self.of(pod) {
                Arc::make_mut(pod).failure = Some(Box::new(read.clone()));
            }
        }
    }
}

impl Pass<'_> {
    /// Without the pods.
    pub(super) fn glance<'a>(&self, job: &'a Job, jobset: Option<&'a JobSet>) -> Observation<'a> {
        Observation {
            before: &job.status,
            name: &job.key.name,
            created: job.created,
            generation: job.generation,
            suspended: job.suspended,
            deadline_seconds: job.deadline_seconds,
            jobset,
            pods: Vec::new(),
            warnings: Vec::new(),
            quote_logs: self.shared.config.jobs.log_tail_in_status,
            now: Timestamp::now(),
        }
    }

    pub(super) async fn observe<'a>(&mut self, job: &'a Job, jobset: Option<&'a JobSet>) -> Observation<'a> {
        let (pods, warnings) = (self.cache.pods_of(&job.key), self.cache.warnings_of(&job.key));
        let mut seen = Observation { pods, warnings, ..self.glance(job, jobset) };
        if seen.quote_logs && seen.is_open() && !seen.suspended {
            self.read_logs(&mut seen).await;
        } else {
            self.notes.logs = Logs::default();
        }
        seen
    }

    /// A termination message has only the last 2 KiB of the log, and torchrun fills those with its summary.
    async fn read_logs(&mut self, seen: &mut Observation<'_>) {
        let logs = &mut self.notes.logs;
        let is_shown = |pod: &Pod, read: &Failure| {
            pod.failure
                .as_ref()
                .is_some_and(|it| it.at == read.at && (!read.needs_log() || it.previous == read.previous))
        };
        logs.0.retain(|(name, read)| seen.pods.iter().any(|pod| pod.name == *name && is_shown(pod, read)));
        logs.add_to(&mut seen.pods);
        let mut unread = seen.logs_wanted();
        unread.retain(|pod| logs.of(pod).is_none());
        unread.truncate(MOST_LOGS.saturating_sub(logs.0.len()));
        if unread.len() > LOGS_PER_PASS {
            self.wake.within(Duration::ZERO);
        }
        let pods = Api::<core::Pod>::namespaced(self.client.clone(), &self.job.key.namespace);
        let reads = unread.into_iter().take(LOGS_PER_PASS).map(|pod| read_log(&pods, pod));
        logs.0.extend(join_all(reads).await.into_iter().flatten());
        logs.add_to(&mut seen.pods);
    }
}

async fn read_log(pods: &Api<core::Pod>, pod: &Pod) -> Option<(String, Failure)> {
    let failure = pod.failure.as_deref()?;
    let options = LogParams {
        container: Some(failure.container.clone()),
        previous: failure.previous,
        tail_lines: Some(LOG_LINES),
        limit_bytes: Some(LOG_BYTES),
        ..LogParams::default()
    };
    // As a stream, because a log need not be UTF-8.
    let read = async {
        let mut bytes = Vec::new();
        let mut stream = std::pin::pin!(pods.log_stream(&pod.name, &options).await.ok()?);
        futures::AsyncReadExt::read_to_end(&mut stream, &mut bytes).await.ok().map(|_| bytes)
    };
    let log = tokio::time::timeout(LOG_TIMEOUT, read).await.ok().flatten().unwrap_or_default();
    Some((pod.name.clone(), failure.with_log(&String::from_utf8_lossy(&log))))
}
