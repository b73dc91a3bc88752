//! What the screens show of a TrainJob. Its texts are safe to print.

mod state;
#[cfg(test)]
pub mod tests;

use std::collections::BTreeMap;

use anyhow::Context;
use console::{Style, style};
use k8s_openapi::{apimachinery::pkg::apis::meta::v1::ObjectMeta, jiff::Timestamp};
use kube::api::ListParams;
use serde::Deserialize;
use serde_json::{Value, json};
use trainyard_shared::{
    api::{Attempt, FirstFailure, Phase, TimeSpent, TrainJobStatus, TrainerStatus},
    names::{MANAGED_BY_US, label},
};

use self::state::State;
use crate::{
    cluster::{self, Cluster},
    kueue::QUEUE_LABEL,
    screen::text,
};

/// The fields of a status that are decoded. What a later release puts into the others can't make a job unreadable.
const DECODED: [&str; 11] = [
    "conditions",
    "jobsStatus",
    "trainerStatus",
    "reason",
    "message",
    "startTime",
    "completionTime",
    "restarts",
    "disruptions",
    "attempts",
    "time",
];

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
    /// What to act on. For a phase from a later release, it is what the conditions say.
    pub phase: Phase,
    /// What to show. A phase from a later release keeps its own name.
    pub phase_name: String,
    pub reason: String,
    /// It may have several lines.
    pub message: String,
    /// The pods that the diagnosis is about: the one that failed first, and then the one that the job waits for.
    pub named_pods: Vec<String>,
    pub failure: Option<FirstFailure>,
    /// The reason in `status.waiting`.
    pub waits_for: Option<String>,
    /// The number of its latest attempt.
    pub attempt: Option<i32>,
    pub probe_off: Option<String>,
    pub percent: Option<i32>,
    /// Seconds, and only while the job runs.
    pub eta: Option<i64>,
    pub metrics: Vec<(String, String)>,
    pub reported: Option<Timestamp>,
    /// As it is stored, so its texts aren't safe to print.
    pub report: TrainerStatus,
    pub started: Option<Timestamp>,
    pub finished: Option<Timestamp>,
    pub restarts: i32,
    pub disruptions: i32,
    pub attempts: Vec<Attempt>,
    pub time: Option<TimeSpent>,
    pub replicated_jobs: Vec<String>,
}

/// An argument that names a job: `mnist`, or `trainjob/mnist` as `-o name` prints it.
pub fn name(argument: &str) -> Result<String, &'static str> {
    let is_our_kind = |kind: &str| kind.to_lowercase().starts_with("trainjob");
    cluster::name(argument.split_once('/').filter(|(kind, _)| is_our_kind(kind)).map_or(argument, |(_, name)| name))
}

impl Job {
    pub async fn fetch(cluster: &Cluster, name: &str) -> anyhow::Result<Self> {
        Self::read(&Self::fetch_object(cluster, name).await?)
    }

    pub async fn fetch_object(cluster: &Cluster, name: &str) -> anyhow::Result<Value> {
        let found = cluster.get(&cluster.jobs(), name).await?;
        found.with_context(|| format!("there is no TrainJob {name} in namespace {}", cluster.namespace))
    }

    pub fn read(object: &Value) -> anyhow::Result<Self> {
        let metadata = ObjectMeta::deserialize(&object["metadata"])?;
        let (name, spec) = (metadata.name.unwrap_or_default(), &object["spec"]);
        let status = read_status(&object["status"]).with_context(|| format!("{name}'s status"))?;
        let managed_by = spec["managedBy"].as_str().filter(|by| !["", MANAGED_BY_US].contains(by)).map(text::line);
        // Until MultiKueue sends a job to a cluster, nothing writes its status.
        let is_held = managed_by.is_some() && spec["suspend"] == true && status.conditions.is_empty();
        let written = if is_held { &json!(Phase::Suspended) } else { &object["status"]["phase"] };
        let State { phase, phase_name, reason, message } = State::of(&status, written);
        let is_running = phase_name == Phase::Running.to_string();
        let ended = status.outcome().map(|outcome| outcome.last_transition_time.clone());
        let named_pod = |field: &str| object["status"][field]["pod"].as_str().map(String::from);
        let report = status.trainer_status.unwrap_or_default();
        let observed = report.observed_time.as_ref().map(|time| time.0);
        Ok(Self {
            namespace: metadata.namespace.unwrap_or_default(),
            name,
            uid: metadata.uid.unwrap_or_default(),
            created: metadata.creation_timestamp.map(|time| time.0).unwrap_or_default(),
            runtime: text::line(spec["runtimeRef"]["name"].as_str().unwrap_or_default()),
            suspend: spec["suspend"] == true,
            in_kueue: metadata.labels.is_some_and(|labels| labels.contains_key(QUEUE_LABEL)),
            managed_by,
            annotations: metadata.annotations.unwrap_or_default(),
            phase,
            phase_name,
            reason: text::line(&reason),
            message: text::lines(&message).collect::<Vec<_>>().join("\n"),
            named_pods: ["failure", "waiting"].into_iter().filter_map(named_pod).collect(),
            failure: Deserialize::deserialize(&object["status"]["failure"]).unwrap_or_default(),
            waits_for: object["status"]["waiting"]["reason"].as_str().map(text::line),
            attempt: object["status"]["attempts"]
                .as_array()
                .and_then(|all| i32::deserialize(&all.last()?["number"]).ok()),
            probe_off: object["status"]["probeOff"].as_str().map(text::line),
            percent: report.progress_percentage.map(|percent| percent.clamp(0, 100)),
            eta: report.estimated_remaining_seconds.filter(|_| is_running).map(i64::from),
            metrics: report
                .metrics
                .iter()
                .map(|metric| (text::line(&metric.name), text::line(&metric.value)))
                .collect(),
            reported: observed.or(report.last_updated_time.as_ref().map(|time| time.0)),
            report,
            started: status.start_time.map(|time| time.0),
            finished: status.completion_time.or(ended).map(|time| time.0),
            restarts: status.restarts.unwrap_or(0),
            disruptions: status.disruptions.unwrap_or(0),
            attempts: status.attempts,
            time: status.time.map(|time| *time),
            replicated_jobs: status.jobs_status.iter().map(|jobs| text::line(&jobs.name)).collect(),
        })
    }

    pub fn pod_selection(&self) -> ListParams {
        ListParams::default().labels(&format!("{}={}", label::JOBSET_NAME, self.name))
    }

    /// `Failed (OutOfMemory)`, or only the phase where the reason adds nothing.
    pub fn state(&self) -> String {
        match self.reason.as_str() {
            reason if reason.is_empty() || reason.starts_with(&self.phase_name) => self.phase_name.clone(),
            reason => format!("{} ({reason})", self.phase_name),
        }
    }

    /// For its own failures and for disruptions.
    pub fn all_restarts(&self) -> i32 {
        self.restarts.saturating_add(self.disruptions)
    }

    /// A screen's first line.
    pub fn title(&self) -> String {
        let restarts = match self.all_restarts() {
            0 => String::new(),
            1 => ", 1 restart".into(),
            many => format!(", {many} restarts"),
        };
        let about = style(format!("{} in {}{restarts}", self.runtime, self.namespace)).dim();
        format!("{}  {}  {about}", style(&self.name).bold(), self.style().apply_to(self.state()))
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

fn read_status(status: &Value) -> serde_json::Result<TrainJobStatus> {
    let mut fields = status.as_object().cloned().unwrap_or_default();
    fields.retain(|field, _| DECODED.contains(&field.as_str()));
    serde_json::from_value(Value::Object(fields))
}
