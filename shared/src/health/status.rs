//! A job's next status.
//!
//! The conditions stay exactly Kubeflow Trainer's, because the SDK and Kueue misread any other. The phase, the reason
//! and the message go beside them.

use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::{Condition, Time},
    jiff::{SignedDuration, Timestamp},
};

use super::{Cause, JobSet, Observation, Reason, pod::State, text::last_wait};
use crate::api::{JobCounts, Phase, TrainJobStatus, condition};

/// A JobSet can fail before the kubelet has reported the pod that caused it.
const LATE_EVIDENCE: SignedDuration = SignedDuration::from_mins(2);

impl Observation<'_> {
    /// `verdict` is what the pods don't show: why the job's objects can't be made, or that it has stalled. The result
    /// has no `trainerStatus`, which is the gateway's.
    pub fn status(&self, verdict: Option<Cause>) -> TrainJobStatus {
        let restart = self.jobset.and_then(|jobset| Some(jobset.restart.as_ref()?.attempt));
        let mut status = TrainJobStatus {
            conditions: self.before.conditions.clone(),
            jobs_status: self.counts(),
            restarts: self.before.restarts.max(restart),
            start_time: self.before.start_time.clone(),
            ..TrainJobStatus::default()
        };
        if self.before.outcome().is_none() {
            self.note_suspension(&mut status);
            status.conditions.extend(self.ending(verdict.as_ref()));
        }
        let ran = self.jobset.filter(|jobset| !jobset.suspended);
        if status.start_time.is_none() {
            let resumed = status.condition(condition::SUSPENDED).map(|found| found.last_transition_time.0);
            status.start_time = ran.map(|jobset| in_seconds(resumed.unwrap_or_default().max(jobset.created)));
        }
        let (phase, cause) = match status.outcome().cloned() {
            Some(outcome) => {
                let end = in_seconds(outcome.last_transition_time.0);
                status.completion_time = Some(end).max(status.start_time.clone());
                self.result(&outcome, verdict)
            }
            None => self.state(verdict, &status),
        };
        let (reason, message) = (Some(cause.reason.to_string()), Some(cause.message));
        TrainJobStatus { phase: Some(phase), reason, message, ..status }
    }

    /// Whether the pods can still change the status.
    pub fn is_open(&self) -> bool {
        let is_recent = |end: &Time| self.now.duration_since(end.0) < LATE_EVIDENCE;
        !self.before.holds(condition::COMPLETE) && self.before.completion_time.as_ref().is_none_or(is_recent)
    }

    fn counts(&self) -> Vec<JobCounts> {
        let has_pods = || self.pods.iter().any(|pod| !matches!(pod.state, State::Succeeded | State::Failed));
        let mut counts = self.jobset.map_or(&self.before.jobs_status, |jobset| &jobset.counts).clone();
        // Nobody updates a deleted JobSet's counts, and Kueue holds the quota until none is active.
        if self.jobset.is_none_or(|jobset| jobset.deleting && !has_pods()) {
            counts.iter_mut().for_each(|counts| (counts.active, counts.ready) = (0, 0));
        }
        counts
    }

    fn note_suspension(&self, status: &mut TrainJobStatus) {
        // Until the JobSet runs again, the condition is what says that a missing one hasn't finished unseen.
        let under_way = self.jobset.map_or(self.before.start_time.is_none(), |jobset| !jobset.suspended);
        let changed = if self.suspended && !status.holds(condition::SUSPENDED) {
            self.condition(condition::SUSPENDED, "Suspended", "The job is suspended")
        } else if !self.suspended && self.was_suspended() && under_way {
            Condition {
                status: "False".into(),
                ..self.condition(condition::SUSPENDED, "Resumed", "The job was resumed")
            }
        } else {
            return;
        };
        status.conditions.retain(|other| other.type_ != condition::SUSPENDED);
        status.conditions.push(changed);
    }

    fn ending(&self, verdict: Option<&Cause>) -> Option<Condition> {
        if let Some(outcome) = self.jobset.and_then(|jobset| jobset.outcome.as_ref()) {
            let kind = if outcome.type_ == "Failed" { condition::FAILED } else { condition::COMPLETE };
            let last_transition_time = in_seconds(outcome.last_transition_time.0);
            return Some(Condition { last_transition_time, ..self.condition(kind, &outcome.reason, &outcome.message) });
        }
        let overdue = self
            .deadline_seconds
            .filter(|_| self.is_overdue())
            .map(|seconds| Cause::new(Reason::DeadlineExceeded, format!("The job passed its deadline of {seconds} s")));
        let cause = overdue.or_else(|| verdict.filter(|cause| cause.reason.is_verdict()).cloned())?;
        Some(self.condition(condition::FAILED, cause.reason.as_str(), &cause.message))
    }

    fn condition(&self, kind: &str, reason: &str, message: &str) -> Condition {
        Condition {
            type_: kind.into(),
            status: "True".into(),
            reason: reason.into(),
            message: message.into(),
            last_transition_time: in_seconds(self.now),
            observed_generation: None,
        }
    }

    fn result(&self, outcome: &Condition, verdict: Option<Cause>) -> (Phase, Cause) {
        if outcome.type_ == condition::COMPLETE {
            return (Phase::Complete, Cause::new(Reason::Completed, "The job completed"));
        }
        let recorded = self.recorded().filter(|_| self.before.phase == Some(Phase::Failed));
        let cause = match Reason::parse(&outcome.reason).filter(|reason| reason.is_verdict()) {
            // What a job was doing at its deadline is usually why it missed it.
            Some(Reason::DeadlineExceeded) => recorded.unwrap_or_else(|| {
                let doing = verdict.or_else(|| self.recorded()).filter(|cause| !cause.reason.is_normal());
                let doing = doing.or_else(|| self.wait()).map(|cause| cause.message).or_else(|| {
                    let (pod, _) = self.present().find(|(pod, _)| matches!(pod.state, State::Running { .. }))?;
                    Some(format!("Pod {} was still running", pod.name))
                });
                let parts: Vec<_> = [outcome.message.clone()].into_iter().chain(doing).collect();
                Cause::new(Reason::DeadlineExceeded, parts.join(". "))
            }),
            Some(reason) => Cause::new(reason, &outcome.message),
            None => {
                let blame = self.is_open().then(|| self.first_failure()).flatten();
                blame.or(recorded).unwrap_or_else(|| Cause::new(Reason::Failed, &outcome.message))
            }
        };
        (Phase::Failed, cause)
    }

    fn state(&self, verdict: Option<Cause>, status: &TrainJobStatus) -> (Phase, Cause) {
        let (stall, obstacle) = match verdict {
            Some(stall) if stall.reason == Reason::NoProgress => (Some(stall), None),
            obstacle => (None, obstacle.map(|obstacle| obstacle.or_as_before(last_wait(self.before)))),
        };
        if self.suspended {
            let plain =
                || Cause::new(Reason::Suspended, "The job is suspended, and waits for a resume or for its queue");
            return (Phase::Suspended, obstacle.unwrap_or_else(plain));
        }
        let starting = || Cause::new(Reason::Starting, "The job's pods are starting");
        let Some(jobset) = self.jobset.filter(|jobset| !jobset.suspended && !jobset.deleting) else {
            return (Phase::Pending, obstacle.unwrap_or_else(starting));
        };
        if let Some(stall) = stall {
            return (Phase::Stalled, stall);
        }
        let (training, failure) = (self.is_training(jobset), self.first_failure());
        let wait = if training { None } else { self.wait() };
        let wait = obstacle.filter(|_| !training).or(wait);
        let restart = match status.restarts {
            Some(attempt) if status.restarts > self.before.restarts => {
                Some(Cause::new(Reason::StallRestart, format!("Restart {attempt}, after the job stopped reporting")))
            }
            _ => self.recorded().filter(|cause| cause.reason == Reason::StallRestart && !training),
        };
        match (failure, restart, wait) {
            (Some(failure), ..) if training || self.has_trained(jobset) => (Phase::Running, failure),
            // The JobSet is about to fail.
            (Some(failure), ..) if !jobset.retries => (self.before.phase.unwrap_or(Phase::Pending), failure),
            (Some(cause), _, wait) | (None, Some(cause), wait) => (Phase::Restarting, cause.and_now(wait)),
            (None, None, Some(wait)) if wait.reason == Reason::InitializerRunning => (Phase::Initializing, wait),
            (None, None, Some(wait)) => (Phase::Pending, wait),
            _ if training || self.has_trained(jobset) => {
                (Phase::Running, Cause::new(Reason::Training, "All trainer pods have started"))
            }
            _ => (Phase::Pending, starting()),
        }
    }

    fn is_training(&self, jobset: &JobSet) -> bool {
        // Without a pod to look at, the JobSet's word will do, unless its counts are those of a run that has ended.
        let is_first_try = self.recorded().is_none_or(|cause| cause.reason.is_normal());
        let is_ready = || jobset.training_steps().map(|step| jobset.count(step, |counts| counts.ready)).min() > Some(0);
        self.training_since().is_some() || (self.pods.is_empty() && is_first_try && is_ready())
    }

    /// The trainer is done, and the JobSet is about to say so or runs a later step.
    fn has_trained(&self, jobset: &JobSet) -> bool {
        let succeeded =
            |name: &str| self.present().filter(|(pod, _)| pod.step == name && pod.state == State::Succeeded).count();
        let mut done =
            jobset.training_steps().map(|step| jobset.has_succeeded(step) || succeeded(&step.name) >= step.pods);
        done.next().is_some_and(|first| first && done.all(|next| next))
    }
}

/// A status stores whole seconds, and must compare equal to itself when it is read back.
fn in_seconds(time: Timestamp) -> Time {
    Time(Timestamp::from_second(time.as_second()).unwrap_or(time))
}
