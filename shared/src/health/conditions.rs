//! A job's conditions. They stay exactly Kubeflow Trainer's, because the SDK and Kueue misread any other.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;

use super::{Cause, Observation, Reason, observation::in_seconds};
use crate::api::condition::{COMPLETE, FAILED, SUSPENDED};

impl Observation<'_> {
    pub(super) fn conditions(&self, verdict: Option<&Cause>) -> Vec<Condition> {
        let mut conditions = self.before.conditions.clone();
        if self.before.outcome().is_some() {
            return conditions;
        }
        if let Some(changed) = self.suspension().or_else(|| self.resumption()) {
            conditions.retain(|other| other.type_ != SUSPENDED);
            conditions.push(changed);
        }
        conditions.extend(self.jobsets_outcome().or_else(|| self.our_verdict(verdict)));
        conditions
    }

    fn suspension(&self) -> Option<Condition> {
        let is_new = self.suspended && !self.before.holds(SUSPENDED);
        is_new.then(|| self.condition(SUSPENDED, "Suspended", "The job is suspended"))
    }

    fn resumption(&self) -> Option<Condition> {
        // Until the JobSet runs again, the condition is what says that a missing one hasn't finished unseen.
        let is_under_way = self.jobset.map_or(self.before.start_time.is_none(), |jobset| !jobset.suspended);
        let is_new = !self.suspended && self.was_suspended() && is_under_way;
        is_new.then(|| Condition {
            status: "False".into(),
            ..self.condition(SUSPENDED, "Resumed", "The job was resumed")
        })
    }

    fn jobsets_outcome(&self) -> Option<Condition> {
        let outcome = self.jobset?.outcome.as_ref()?;
        let kind = if outcome.type_ == "Failed" { FAILED } else { COMPLETE };
        let last_transition_time = in_seconds(outcome.last_transition_time.0);
        Some(Condition { last_transition_time, ..self.condition(kind, &outcome.reason, &outcome.message) })
    }

    fn our_verdict(&self, verdict: Option<&Cause>) -> Option<Condition> {
        let cause = self.missed_deadline().or_else(|| verdict.filter(|cause| cause.reason.is_verdict()).cloned())?;
        Some(self.condition(FAILED, cause.reason.as_str(), &cause.message))
    }

    fn missed_deadline(&self) -> Option<Cause> {
        let seconds = self.deadline_seconds.filter(|_| self.is_overdue())?;
        Some(Cause::new(Reason::DeadlineExceeded, format!("The job passed its deadline of {seconds} s")))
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
}
