//! One look at a job and at what runs for it.

use std::sync::Arc;

use k8s_openapi::jiff::{SignedDuration, Timestamp};

use super::{Cause, JobSet, Pod, Warning, jobset::Step, pod::State};
use crate::api::{TrainJobStatus, condition};

pub struct Observation<'a> {
    /// The stored status.
    pub before: &'a TrainJobStatus,
    pub name: &'a str,
    pub created: Timestamp,
    pub generation: i64,
    pub suspended: bool,
    pub deadline_seconds: Option<i64>,
    /// The job's own JobSet. One that finished and was then deleted counts.
    pub jobset: Option<&'a JobSet>,
    /// The pods with the JobSet's name in their label, and those that failed and were deleted just now.
    pub pods: Vec<Arc<Pod>>,
    pub warnings: Vec<Arc<Warning>>,
    /// Whether messages may quote logs.
    pub quote_logs: bool,
    pub now: Timestamp,
}

impl<'a> Observation<'a> {
    /// When the job's `activeDeadlineSeconds` run out.
    pub fn deadline(&self) -> Option<Timestamp> {
        if self.suspended || self.was_suspended() {
            return None;
        }
        let seconds = SignedDuration::from_secs(self.deadline_seconds?);
        self.resumed().unwrap_or(self.created).checked_add(seconds).ok()
    }

    pub fn is_overdue(&self) -> bool {
        self.deadline().is_some_and(|deadline| deadline <= self.now)
    }

    /// Whether a resume has yet to be recorded. It may have come before the suspension was: a spec can only be
    /// changed by or during a suspension.
    pub(super) fn was_suspended(&self) -> bool {
        match self.before.condition(condition::SUSPENDED) {
            Some(condition) => condition.status == "True",
            None => self.generation > 1 && self.before.start_time.is_none() && self.before.jobs_status.is_empty(),
        }
    }

    pub(super) fn resumed(&self) -> Option<Timestamp> {
        let resumed = self.before.condition(condition::SUSPENDED).filter(|condition| condition.status == "False");
        resumed.map(|condition| condition.last_transition_time.0)
    }

    /// What happened before this belongs to an earlier run.
    pub(super) fn run_began(&self) -> Timestamp {
        let resumed = if self.was_suspended() { Some(self.now) } else { self.resumed() };
        resumed.max(self.jobset.map(|jobset| jobset.created)).unwrap_or(self.created)
    }

    pub(super) fn recorded(&self) -> Option<Cause> {
        Cause::recorded(self.before)
    }

    /// The pods of this attempt with their steps, leaving out an earlier JobSet's and those that a restart replaces.
    pub(super) fn attempt(&self) -> impl Iterator<Item = (&Pod, &'a Step)> {
        self.pods.iter().filter_map(|pod| {
            let jobset = self.jobset.filter(|jobset| pod.jobset_uid.as_ref().is_none_or(|uid| *uid == jobset.uid))?;
            let replaced = jobset.restart.as_ref().is_some_and(|restart| restart.replaces(pod.job_uid.as_deref()));
            Some((&**pod, jobset.step(&pod.step).filter(|_| !replaced)?))
        })
    }

    /// Those that count toward their step's number of pods.
    pub(super) fn present(&self) -> impl Iterator<Item = (&Pod, &'a Step)> {
        self.attempt().filter(|(pod, _)| pod.deleted.is_none() && pod.state != State::Failed)
    }

    pub(super) fn lacks_pods(&self, step: &Step) -> bool {
        self.present().filter(|(_, of)| of.name == step.name).count() < step.pods
    }

    /// When the last container started, if all trainer pods have, and some still run.
    pub(super) fn training_since(&self) -> Option<Timestamp> {
        let jobset = self.jobset.filter(|jobset| !jobset.suspended && !jobset.deleting)?;
        if jobset.training_steps().any(|step| self.lacks_pods(step)) {
            return None;
        }
        let mut latest = None;
        for (pod, step) in self.present() {
            match pod.state {
                State::Running { since } if jobset.training_steps().any(|trains| trains == step) => {
                    latest = latest.max(Some(since));
                }
                State::Running { .. } | State::Succeeded => {}
                _ => return None,
            }
        }
        latest
    }
}
