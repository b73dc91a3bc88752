//! Which logs are read. A termination message has only the last 2 KiB, and torchrun fills those with its summary.

use std::{sync::Arc, time::Duration};

use super::{Halt, Planner};
use crate::{
    health::{Failure, Observation, Pod},
    life::{Action, Answer, LogSource},
};

/// The API budget is shared, and a thousand pods may fail together.
const LOGS_PER_TURN: usize = 8;
const MOST_LOGS: usize = 64;

impl Planner<'_> {
    /// Gives the pods' failures what their logs say.
    pub(super) fn add_logs(&mut self, seen: &mut Observation) -> Result<(), Halt> {
        if !seen.quote_logs || !seen.is_open() || seen.suspended {
            self.memory.logs = Vec::new();
            return Ok(());
        }
        self.memory.logs.retain(|read| seen.pods.iter().any(|pod| is_about(read, pod)));
        let has_read = self.remember_answered_logs(&seen.pods);
        for pod in &mut seen.pods {
            if let Some(read) = self.remembered_log(pod) {
                Arc::make_mut(pod).failure = Some(Box::new(read.clone()));
            }
        }

        let room = MOST_LOGS.saturating_sub(self.memory.logs.len()).min(LOGS_PER_TURN);
        let unread = seen.logs_wanted().into_iter().filter(|pod| self.remembered_log(pod).is_none());
        let unread: Vec<_> = unread.filter_map(source).take(room).collect();
        if unread.is_empty() {
            return Ok(());
        }
        if !has_read {
            return Err(Halt::first(Action::ReadLogs(unread)));
        }
        // What is known goes into the status, and the rest goes to the back of the queue.
        self.wake_within(Duration::ZERO);
        Ok(())
    }

    /// Returns whether this turn has read logs.
    fn remember_answered_logs(&mut self, pods: &[Arc<Pod>]) -> bool {
        let answered = self.answers.find(|action, answer| match (action, answer) {
            (Action::ReadLogs(sources), Answer::Logs(logs)) => Some(sources.iter().zip(logs)),
            _ => None,
        });
        let Some(answered) = answered else { return false };
        for (asked, log) in answered {
            let pod = pods.iter().find(|pod| pod.name == asked.pod && self.remembered_log(pod).is_none());
            let failure = pod.and_then(|pod| pod.failure.as_deref());
            if let Some(failure) = failure.filter(|failure| failure.at == asked.failed_at) {
                let mut read = failure.with_log(log);
                read.previous = asked.previous;
                self.memory.logs.push((asked.pod.clone(), read));
            }
        }
        true
    }

    fn remembered_log(&self, pod: &Pod) -> Option<&Failure> {
        self.memory.logs.iter().find(|read| is_about(read, pod)).map(|(_, failure)| failure)
    }
}

fn is_about((name, read): &(String, Failure), pod: &Pod) -> bool {
    let Some(failure) = pod.failure.as_deref().filter(|_| pod.name == *name) else { return false };
    // A container that restarts while its log is asked for gives the new run's. The old one's is `previous` then.
    let may_be_wrong_run = read.needs_log() && read.previous != failure.previous;
    read.at == failure.at && !may_be_wrong_run
}

fn source(pod: &Pod) -> Option<LogSource> {
    let Failure { container, previous, at, .. } = pod.failure.as_deref()?;
    Some(LogSource { pod: pod.name.clone(), container: container.clone(), previous: *previous, failed_at: *at })
}
