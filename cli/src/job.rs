//! What the screens show of a TrainJob. Its texts are safe to print.

use std::collections::BTreeMap;

use anyhow::Context;
use console::Style;
use k8s_openapi::{apimachinery::pkg::apis::meta::v1::ObjectMeta, jiff::Timestamp};
use kube::api::ListParams;
use serde::Deserialize;
use serde_json::Value;
use trainyard_shared::{
    api::{Phase, TrainJobStatus, condition},
    names::{MANAGED_BY_US, label},
};

use crate::{cluster, screen::text};

#[derive(Debug, Clone, PartialEq)]
pub struct Job {
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub created: Timestamp,
    pub runtime: String,
    pub suspend: bool,
    pub in_kueue: bool,
    /// The controller that runs the job, if it isn't ours.
    pub managed_by: Option<String>,
    pub annotations: BTreeMap<String, String>,
    pub phase: Phase,
    pub reason: String,
    /// It may have several lines.
    pub message: String,
    pub percent: Option<i32>,
    /// Seconds, and only while the job runs.
    pub eta: Option<i64>,
    pub metrics: Vec<(String, String)>,
    pub reported: Option<Timestamp>,
    pub started: Option<Timestamp>,
    pub finished: Option<Timestamp>,
    pub restarts: i32,
    pub replicated_jobs: Vec<String>,
}

/// An argument that names a job: `mnist`, or `trainjob/mnist` as `-o name` prints it.
pub fn name(argument: &str) -> Result<String, &'static str> {
    let is_our_kind = |kind: &str| kind.to_lowercase().starts_with("trainjob");
    cluster::name(argument.split_once('/').filter(|(kind, _)| is_our_kind(kind)).map_or(argument, |(_, name)| name))
}

impl Job {
    pub fn read(object: &Value) -> anyhow::Result<Self> {
        let metadata = ObjectMeta::deserialize(&object["metadata"])?;
        let (name, spec) = (metadata.name.unwrap_or_default(), &object["spec"]);
        let mut status = object["status"].as_object().cloned().unwrap_or_default();
        // A phase from a later release must not make the job unreadable.
        let stated = status.remove("phase").and_then(|phase| Phase::deserialize(&phase).ok());
        let status = TrainJobStatus::deserialize(&Value::Object(status)).with_context(|| format!("{name}'s status"))?;
        let outcome = status.outcome().cloned();
        let phase = match (&outcome, stated) {
            (Some(outcome), _) if outcome.type_ == condition::COMPLETE => Phase::Complete,
            (Some(_), _) => Phase::Failed,
            (None, Some(phase)) => phase,
            // Kubeflow Trainer writes no phase.
            (None, None) if status.holds(condition::SUSPENDED) => Phase::Suspended,
            (None, None) if status.jobs_status.iter().any(|jobs| jobs.ready > 0) => Phase::Running,
            (None, None) => Phase::Pending,
        };
        let (reason, message) = match &outcome {
            Some(outcome) if stated != Some(phase) => (outcome.reason.clone(), outcome.message.clone()),
            _ => (status.reason.unwrap_or_default(), status.message.unwrap_or_default()),
        };
        let report = status.trainer_status.unwrap_or_default();
        Ok(Self {
            namespace: metadata.namespace.unwrap_or_default(),
            name,
            uid: metadata.uid.unwrap_or_default(),
            created: metadata.creation_timestamp.map(|time| time.0).unwrap_or_default(),
            runtime: text::line(spec["runtimeRef"]["name"].as_str().unwrap_or_default()),
            suspend: spec["suspend"] == true,
            in_kueue: metadata.labels.is_some_and(|labels| labels.contains_key("kueue.x-k8s.io/queue-name")),
            managed_by: spec["managedBy"].as_str().filter(|manager| *manager != MANAGED_BY_US).map(text::line),
            annotations: metadata.annotations.unwrap_or_default(),
            phase,
            reason: text::line(&reason),
            message: text::lines(&message).collect::<Vec<_>>().join("\n"),
            percent: report.progress_percentage.map(|percent| percent.clamp(0, 100)),
            eta: report.estimated_remaining_seconds.filter(|_| phase == Phase::Running).map(i64::from),
            metrics: report
                .metrics
                .iter()
                .map(|metric| (text::line(&metric.name), text::line(&metric.value)))
                .collect(),
            reported: report.observed_time.map(|time| time.0).or(report.last_updated_time.map(|time| time.0)),
            started: status.start_time.map(|time| time.0),
            finished: status.completion_time.or(outcome.map(|outcome| outcome.last_transition_time)).map(|time| time.0),
            restarts: status.restarts.unwrap_or(0),
            replicated_jobs: status.jobs_status.iter().map(|jobs| text::line(&jobs.name)).collect(),
        })
    }

    pub fn pod_selection(&self) -> ListParams {
        ListParams::default().labels(&format!("{}={}", label::JOBSET_NAME, self.name))
    }

    /// `Failed (OutOfMemory)`, or only the phase where the reason adds nothing.
    pub fn state(&self) -> String {
        match self.reason.as_str() {
            reason if reason.is_empty() || reason.starts_with(&self.phase.to_string()) => self.phase.to_string(),
            reason => format!("{} ({reason})", self.phase),
        }
    }

    pub fn style(&self) -> Style {
        match self.phase {
            Phase::Complete => Style::new().green(),
            Phase::Running | Phase::Initializing => Style::new().cyan(),
            Phase::Pending | Phase::Restarting => Style::new().yellow(),
            Phase::Stalled | Phase::Failed => Style::new().red(),
            Phase::Suspended => Style::new().dim(),
        }
    }
}

#[cfg(test)]
pub mod tests {
    use serde_json::json;

    use super::*;

    /// Ten minutes after `job` was created.
    pub fn now() -> Timestamp {
        "2030-01-01T00:10:00Z".parse().unwrap()
    }

    pub fn job(name: &str, status: Value) -> Job {
        console::set_colors_enabled(false);
        let metadata = json!({"name": name, "namespace": "vision", "creationTimestamp": "2030-01-01T00:00:00Z"});
        Job::read(&json!({"metadata": metadata, "spec": {"runtimeRef": {"name": "torch"}}, "status": status})).unwrap()
    }

    fn holds(kind: &str) -> Value {
        let time = "2030-01-01T00:05:00Z";
        json!([{"type": kind, "status": "True", "reason": "Why", "message": "how", "lastTransitionTime": time}])
    }

    #[test]
    fn conditions_stand_in_for_a_missing_or_unknown_phase() {
        assert_eq!(job("a", Value::Null).state(), "Pending");
        assert_eq!(job("a", json!({"conditions": holds("Suspended"), "phase": "Napping"})).state(), "Suspended");
        assert_eq!(job("a", json!({"conditions": holds("Complete")})).state(), "Complete (Why)");
    }

    #[test]
    fn an_outcome_beats_a_phase_that_was_left_behind() {
        let stale = json!({"conditions": holds("Failed"), "phase": "Running", "reason": "Training"});
        assert_eq!(job("a", stale).state(), "Failed (Why)");
        let ours = json!({"conditions": holds("Failed"), "phase": "Failed", "reason": "OutOfMemory"});
        assert_eq!(job("a", ours).state(), "Failed (OutOfMemory)");
    }

    #[test]
    fn a_name_may_carry_its_kind_and_nothing_else() {
        assert_eq!(name("trainjob.trainer.kubeflow.org/mnist").unwrap(), "mnist");
        for bad in ["", "..", "pod/mnist", "a,b", "a?watch=1", "Mnist"] {
            assert!(name(bad).is_err(), "{bad}");
        }
    }
}
