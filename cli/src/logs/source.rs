//! One container's log.

use std::time::Duration;

use console::{Style, StyledObject};
use futures::{AsyncBufReadExt, AsyncReadExt};
use k8s_openapi::api::core::v1::{self as core, ContainerStatus};
use kube::{Api, api::LogParams};
use tokio::time::timeout;
use trainyard_shared::errors::causes;

use super::{Arguments, Cursor};
use crate::{
    cluster::Cluster,
    pod::Pod,
    screen::{output, text},
};

/// A longer line is printed in pieces.
const LONGEST_LINE: u64 = 1 << 20;
const LONGEST_QUIET: Duration = Duration::from_secs(45);

pub struct Source {
    pub pod_uid: String,
    pod: String,
    pub container: String,
    prefix: StyledObject<String>,
}

impl Source {
    /// The pod's containers that were asked for, and have a log.
    pub fn all_of(pod: &Pod, arguments: &Arguments) -> Vec<Self> {
        let position = pod.position();
        if !arguments.steps.is_empty()
            && !arguments.steps.iter().any(|name| [&position, &pod.replicated_job].contains(&name))
        {
            return Vec::new();
        }
        let wanted = |container: &&ContainerStatus| {
            let ran_before = container.last_state.as_ref().is_some_and(|last| last.terminated.is_some());
            let started = container.state.as_ref().is_some_and(|state| state.waiting.is_none());
            (ran_before || (started && !arguments.previous))
                && arguments.container.iter().all(|name| *name == container.name)
        };
        let colours = [Style::cyan, Style::green, Style::magenta, Style::yellow, Style::blue];
        let colour = colours[pod.rank.1 as usize % colours.len()](Style::new());
        let source = |container: &ContainerStatus| {
            let name = &container.name;
            let is_main = name == "node" || *name == pod.replicated_job;
            let prefix = if is_main { format!("[{position}]") } else { format!("[{position}/{}]", text::line(name)) };
            Self {
                pod_uid: pod.uid.clone(),
                pod: pod.name.clone(),
                container: name.clone(),
                prefix: colour.apply_to(prefix),
            }
        };
        pod.containers().filter(wanted).map(source).collect()
    }

    /// Prints what comes after `cursor`, and moves it.
    pub async fn copy(
        &self,
        cluster: &Cluster,
        arguments: &Arguments,
        follow: bool,
        cursor: &mut Cursor,
    ) -> anyhow::Result<()> {
        let mut params = LogParams {
            container: Some(self.container.clone()),
            follow,
            previous: arguments.previous,
            timestamps: true,
            since_time: cursor.resume(),
            ..LogParams::default()
        };
        if params.since_time.is_none() {
            params.tail_lines = arguments.tail.filter(|lines| *lines >= 0);
            params.since_seconds = arguments.since.map(|since| since.as_secs() as i64).filter(|seconds| *seconds > 0);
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
            self.print(&String::from_utf8_lossy(&bytes), arguments.timestamps, cursor)?;
            bytes.clear();
        }
    }

    fn print(&self, line: &str, with_time: bool, cursor: &mut Cursor) -> anyhow::Result<()> {
        let stamped = line.split_once(' ').and_then(|(time, rest)| Some((time.parse().ok()?, rest)));
        if !cursor.is_new(stamped.map(|(time, _)| time)) {
            return Ok(());
        }
        let time = stamped.filter(|_| with_time).map(|(time, _)| format!(" {time:.9}")).unwrap_or_default();
        let mut lines = text::lines(stamped.map_or(line, |(_, rest)| rest));
        lines.try_for_each(|line| output::print(format_args!("{}{time} {line}", self.prefix)))
    }

    pub fn warn(&self, error: &anyhow::Error) {
        output::note(format_args!("warning: {}, container {}: {}", self.pod, self.container, causes(error)));
    }
}
