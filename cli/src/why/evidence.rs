//! The few pods and Events that say something. A job may have thousands with one cause.

use std::collections::{BTreeMap, HashSet};

use k8s_openapi::api::core::v1::{ContainerStateTerminated, ContainerStatus};
use serde::Serialize;
use serde_json::Value;
use trainyard_shared::{health::Reason, logs};

use super::{Event, Sources, Traces};
use crate::{job::Job, pod::Pod, problem::Problem, screen::text};

const MOST_PODS: usize = 4;
const MOST_EVENTS: usize = 6;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    pub pod_summary: Option<String>,
    pub pods: Vec<TroubledPod>,
    pub events: Vec<Event>,
    #[serde(flatten)]
    pub traces: Traces,
    /// What couldn't be read, and why.
    pub unavailable: Vec<String>,
}

#[derive(Serialize)]
pub struct TroubledPod {
    pub name: String,
    pub state: String,
    pub detail: String,
}

impl Evidence {
    /// A user who may read only the job still gets its diagnosis.
    pub fn from_sources(job: &Job, sources: &Sources, traces: Traces) -> Self {
        let misses_kept_logs = job.failure.is_some() || job.attempt > Some(1);
        let problems = [
            ("pods", sources.pods.as_ref().err()),
            ("events", sources.events.as_ref().err()),
            ("the kept logs", sources.kept.as_ref().err().filter(|_| misses_kept_logs)),
        ];
        let told = |(part, problem): (&str, Option<&Problem>)| Some(format!("Can't read {part}: {}", problem?));
        let unavailable = problems.into_iter().filter_map(told).collect();
        let found = Self::of(job, sources.pods.as_deref().ok(), sources.events.as_deref().unwrap_or_default());
        Self { traces, unavailable, ..found }
    }

    pub fn of(job: &Job, pods: Option<&[Pod]>, events: &[Value]) -> Self {
        let (pod_summary, pods) = (pods.map(summary), pods.unwrap_or_default());
        Self { pod_summary, pods: troubled(job, pods), events: latest(job, pods, events), ..Self::default() }
    }
}

fn summary(pods: &[Pod]) -> String {
    let mut counts = BTreeMap::new();
    for pod in pods {
        *counts.entry(if pod.deleting { "Terminating" } else { pod.phase() }).or_insert(0) += 1;
    }
    let counts: Vec<_> = counts.iter().map(|(phase, count)| format!("{count} {}", text::line(phase))).collect();
    if counts.is_empty() { "It has no pods now.".into() } else { format!("Pods: {}.", counts.join(", ")) }
}

/// One pod for each cause, and first the one that the diagnosis names.
fn troubled(job: &Job, pods: &[Pod]) -> Vec<TroubledPod> {
    let mut found: Vec<_> = pods.iter().filter_map(trouble).collect();
    found.sort_by_key(|pod| job.named_pods.iter().position(|name| *name == pod.name).unwrap_or(usize::MAX));
    // Victims' errors differ in addresses and ports.
    let mut causes = HashSet::new();
    found.retain(|pod| causes.insert((pod.state.clone(), pod.detail.replace(char::is_numeric, ""))));
    found.truncate(MOST_PODS);
    found
}

/// A state, and what is known of it.
type Cause = (String, String);

pub fn trouble(pod: &Pod) -> Option<TroubledPod> {
    let (status, told) = (&pod.status, |message: &Option<String>| message.clone().unwrap_or_default());
    let own = status.reason.clone().map(|reason| (reason, told(&status.message)));
    let unplaced = status.conditions.iter().flatten().find(|c| c.type_ == "PodScheduled" && c.status == "False");
    let unplaced = unplaced.map(|condition| (told(&condition.reason), told(&condition.message)));
    let (state, detail) = own.or_else(|| pod.containers().find_map(container_trouble)).or(unplaced)?;
    Some(TroubledPod { name: pod.name.clone(), state: text::line(&state), detail: text::line(&detail) })
}

fn container_trouble(container: &ContainerStatus) -> Option<Cause> {
    let state = container.state.as_ref()?;
    let ended: Option<&ContainerStateTerminated> =
        state.terminated.as_ref().or(container.last_state.as_ref().and_then(|last| last.terminated.as_ref()));
    if let Some(ended) = ended.filter(|ended| ended.exit_code != 0) {
        let reason = ended.reason.as_deref().unwrap_or("Error");
        // The message is the end of a log, and often only a launcher's summary.
        let error = logs::read(ended.message.as_deref().unwrap_or_default()).error;
        return Some((format!("container {} exited with code {} ({reason})", container.name, ended.exit_code), error));
    }
    let waiting = state.waiting.as_ref()?;
    let reason = waiting.reason.as_deref().filter(|reason| *reason != "PodInitializing")?;
    Some((format!("container {} waits ({reason})", container.name), waiting.message.clone().unwrap_or_default()))
}

/// The newest Event for each message, oldest first.
fn latest(job: &Job, pods: &[Pod], events: &[Value]) -> Vec<Event> {
    let mut events = Event::all_about(job, pods, events);
    // The Event of the diagnosis itself adds nothing.
    let mut seen = HashSet::from([(job.reason.clone(), text::line(&job.message))]);
    let failed = job.failure.as_ref().and_then(|failure| failure.time.as_ref());
    let is_an_earlier_wording = |event: &Event| {
        Reason::parse(&event.reason).is_some_and(Reason::is_pod_failure)
            && event.object.starts_with("TrainJob ")
            && failed.is_some_and(|failed| event.time >= *failed)
    };
    events.retain(|event| !is_an_earlier_wording(event));
    events.retain(|event| seen.insert((event.reason.clone(), event.message.clone())));
    events.truncate(MOST_EVENTS);
    events.reverse();
    events
}
