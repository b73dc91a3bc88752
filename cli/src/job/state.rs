//! A job's phase, reason and message, whichever controller or release wrote its status.

use serde::Deserialize;
use serde_json::Value;
use trainyard_shared::api::{Phase, TrainJobStatus, condition};

use crate::screen::text;

pub struct State {
    pub phase: Phase,
    pub phase_name: String,
    pub reason: String,
    pub message: String,
}

impl State {
    /// `written` is `status.phase` as it is stored, which may be missing or unknown.
    pub fn of(status: &TrainJobStatus, written: &Value) -> Self {
        let known = Phase::deserialize(written).ok();
        let unknown = written.as_str().filter(|_| known.is_none()).map(text::line).filter(|name| !name.is_empty());
        let phase = final_phase(status).or(known).unwrap_or_else(|| implied_phase(status));
        // Otherwise the reason and the message are missing, or were left behind with an earlier phase.
        let is_current = known == Some(phase) || unknown.is_some();
        let (reason, message) = match status.outcome() {
            Some(outcome) if !is_current => (outcome.reason.clone(), outcome.message.clone()),
            _ => (status.reason.clone().unwrap_or_default(), status.message.clone().unwrap_or_default()),
        };
        Self { phase, phase_name: unknown.unwrap_or_else(|| phase.to_string()), reason, message }
    }
}

fn final_phase(status: &TrainJobStatus) -> Option<Phase> {
    Some(if status.outcome()?.type_ == condition::COMPLETE { Phase::Complete } else { Phase::Failed })
}

/// Kubeflow Trainer writes no phase, and MultiKueue copies none.
fn implied_phase(status: &TrainJobStatus) -> Phase {
    if status.holds(condition::SUSPENDED) {
        Phase::Suspended
    } else if status.jobs_status.iter().any(|jobs| jobs.ready > 0) {
        Phase::Running
    } else {
        Phase::Pending
    }
}
