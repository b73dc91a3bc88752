//! One container's log.

use std::time::Duration;

use futures::{AsyncBufReadExt, AsyncReadExt};
use k8s_openapi::api::core::v1::{self as core, ContainerStatus};
use kube::{Api, api::LogParams};
use tokio::time::timeout;

use super::{Cursor, Sink};
use crate::{cluster::Cluster, pod::Pod, screen::text};

/// A longer line is printed in pieces.
const LONGEST_LINE: u64 = 1 << 20;
const LONGEST_QUIET: Duration = Duration::from_secs(45);

/// Which logs to read, and how much of them.
#[derive(Default)]
pub struct Selection {
    /// Replicated jobs or positions. Without any, all.
    pub steps: Vec<String>,
    pub container: Option<String>,
    pub tail: Option<i64>,
    pub since: Option<Duration>,
    pub previous: bool,
    /// How many logs may be followed.
    pub most_at_once: usize,
}

pub struct Source {
    pub pod_uid: String,
    pub pod: String,
    pub container: String,
    pub position: String,
    /// The pod's index in its Job.
    pub index: u32,
    /// False for a sidecar or an init container.
    pub is_main: bool,
}

impl Source {
    /// The pod's containers that were asked for, and have a log.
    pub fn all_of(pod: &Pod, selection: &Selection) -> Vec<Self> {
        let position = pod.position();
        if !selection.steps.is_empty()
            && !selection.steps.iter().any(|name| [&position, &pod.replicated_job].contains(&name))
        {
            return Vec::new();
        }
        let wanted = |container: &&ContainerStatus| {
            let ran_before = container.last_state.as_ref().is_some_and(|last| last.terminated.is_some());
            let started = container.state.as_ref().is_some_and(|state| state.waiting.is_none());
            (ran_before || (started && !selection.previous))
                && selection.container.iter().all(|name| *name == container.name)
        };
        let source = |container: &ContainerStatus| Self {
            pod_uid: pod.uid.clone(),
            pod: pod.name.clone(),
            container: container.name.clone(),
            position: position.clone(),
            index: pod.rank.1,
            is_main: container.name == "node" || container.name == pod.replicated_job,
        };
        pod.containers().filter(wanted).map(source).collect()
    }

    /// Passes on what comes after `cursor`, and moves it.
    pub async fn copy(
        &self,
        cluster: &Cluster,
        selection: &Selection,
        follow: bool,
        cursor: &mut Cursor,
        sink: &impl Sink,
    ) -> anyhow::Result<()> {
        let mut params = LogParams {
            container: Some(self.container.clone()),
            follow,
            previous: selection.previous,
            timestamps: true,
            since_time: cursor.resume(),
            ..LogParams::default()
        };
        if params.since_time.is_none() {
            params.tail_lines = selection.tail.filter(|lines| *lines >= 0);
            params.since_seconds = selection.since.map(|since| since.as_secs() as i64).filter(|seconds| *seconds > 0);
        }
        let pods: Api<core::Pod> = Api::namespaced(cluster.client.clone(), &cluster.namespace);
        let mut log = std::pin::pin!(cluster.answer(pods.log_stream(&self.pod, &params)).await?);
        let mut bytes = Vec::new();
        loop {
            // A quiet log looks like a dead connection. It is read again, unless that could skip lines.
            let is_repeatable = cursor.has_begun() || (params.tail_lines, params.since_seconds) == (None, None);
            let patience = if follow && is_repeatable { LONGEST_QUIET } else { Duration::MAX };
            let mut line = log.as_mut().take(LONGEST_LINE);
            if timeout(patience, line.read_until(b'\n', &mut bytes)).await.unwrap_or(Ok(0))? == 0 {
                return Ok(());
            }
            self.pass_on(&String::from_utf8_lossy(&bytes), cursor, sink).await?;
            bytes.clear();
        }
    }

    async fn pass_on(&self, line: &str, cursor: &mut Cursor, sink: &impl Sink) -> anyhow::Result<()> {
        let stamped = line.split_once(' ').and_then(|(time, rest)| Some((time.parse().ok()?, rest)));
        let time = stamped.map(|(time, _)| time);
        if cursor.is_new(time) {
            for line in text::lines(stamped.map_or(line, |(_, rest)| rest)) {
                sink.line(self, time, &line).await?;
            }
        }
        Ok(())
    }
}
