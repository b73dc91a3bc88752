//! What keeps a job's pods from running.

use k8s_openapi::{api::core::v1::Event, jiff::Timestamp};
use serde::Deserialize;

use super::{
    Cause, Observation, Pod, Reason,
    jobset::Step,
    pod::State,
    text::{last_wait, quote},
};

/// From what most needs a person to what least does.
const URGENCY: [Reason; 9] = [
    Reason::ImagePullFailed,
    Reason::ConfigMissing,
    Reason::VolumeUnavailable,
    Reason::QuotaExceeded,
    Reason::PodsRefused,
    Reason::Unschedulable,
    Reason::SchedulingGated,
    Reason::Starting,
    Reason::InitializerRunning,
];

/// An Event. Refused pods and failed mounts show nowhere else.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "Event")]
pub struct Warning {
    /// The name of the pod, Job or JobSet that it is about.
    pub subject: String,
    at: Timestamp,
    kind: Option<Kind>,
    message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Mount,
    Sandbox,
    PodRefused,
    JobRefused,
}

impl Warning {
    pub fn matters(&self) -> bool {
        self.kind.is_some()
    }
}

impl From<Event> for Warning {
    fn from(event: Event) -> Self {
        let message = event.message.as_deref().unwrap_or_default();
        let message = message.trim_start_matches("(combined from similar events): ");
        let kind = match (event.involved_object.kind.as_deref(), event.reason.as_deref().unwrap_or_default()) {
            (Some("Pod"), "FailedMount" | "FailedAttachVolume") => Some(Kind::Mount),
            (Some("Pod"), "FailedCreatePodSandBox") => Some(Kind::Sandbox),
            (Some("Job"), "FailedCreate") => Some(Kind::PodRefused),
            // JobSet meets its own Jobs when its cache lags, or while they are being replaced.
            (Some("JobSet"), _) if message.contains("already exists") => None,
            (Some("JobSet"), "JobCreationFailed" | "PVCCreationFailed") => Some(Kind::JobRefused),
            _ => None,
        };
        let series = event.series.and_then(|series| series.last_observed_time);
        let times = [series.or(event.event_time).map(|time| time.0), event.last_timestamp.map(|time| time.0)];
        Self {
            subject: event.involved_object.name.unwrap_or_default(),
            at: times.into_iter().flatten().max().unwrap_or_default(),
            kind,
            message: kind.map(|_| quote(message.trim_start_matches("Error creating: "))).unwrap_or_default(),
        }
    }
}

impl Observation<'_> {
    /// The message changes only when the cause does: it stays with the pod that it names while that pod waits.
    pub(super) fn wait(&self) -> Option<Cause> {
        let before = last_wait(self.before);
        let named = before.strip_prefix("Pod ").and_then(|rest| rest.split(' ').next());
        let urgency = |reason: Reason| URGENCY.iter().position(|other| *other == reason);
        // The last pod is likely to be the last that is served.
        let waits = self.present().filter_map(|(pod, step)| Some((pod, self.pod_wait(pod, step)?)));
        let pod = waits.min_by_key(|(pod, (reason, _))| {
            (urgency(*reason), Some(pod.name.as_str()) != named, std::cmp::Reverse(pod.index), &pod.name)
        });
        let pod = pod.map(|(pod, (reason, text))| Cause::new(reason, format!("Pod {} {text}", pod.name)));
        let cause = pod.into_iter().chain(self.refusal()).min_by_key(|cause| urgency(cause.reason))?;
        let is_same = match cause.reason {
            // The kubelet alternates between the error and a note that it is backing off.
            Reason::ImagePullFailed => cause.message.split(": ").next() == before.split(": ").next(),
            // Each refused pod has a new random name.
            Reason::QuotaExceeded | Reason::PodsRefused => without_names(&cause.message) == without_names(before),
            _ => false,
        };
        Some(match named {
            _ if is_same => Cause { message: before.into(), ..cause },
            Some(name) if !cause.message.contains(name) => cause,
            _ => cause.or_as_before(before),
        })
    }

    fn pod_wait(&self, pod: &Pod, step: &Step) -> Option<(Reason, String)> {
        match &pod.state {
            State::Waiting(reason, text) => Some((*reason, text.clone())),
            State::Running { .. } if step.is_initializer() => {
                Some((Reason::InitializerRunning, format!("runs the {} step", step.name)))
            }
            State::Preparing => {
                let Warning { kind, message, .. } = self.latest_warning(|warning| warning.subject == pod.name)?;
                let is_config = message.ends_with("not found")
                    && ["secret \"", "configmap \""].iter().any(|kind| message.contains(kind));
                let reason = if is_config { Reason::ConfigMissing } else { Reason::VolumeUnavailable };
                match kind {
                    Some(Kind::Mount) => Some((reason, format!("can't mount a volume: {message}"))),
                    _ => Some((Reason::Starting, "can't get its network or sandbox yet; see its Events".into())),
                }
            }
            _ => None,
        }
    }

    fn refusal(&self) -> Option<Cause> {
        let jobset = self.jobset?;
        let (warning, step) = jobset.steps.iter().find_map(|step| {
            let prefix = format!("{}-{}-", self.name, step.name);
            let warning = self.latest_warning(|warning| match warning.kind {
                Some(Kind::PodRefused) => {
                    warning.subject.strip_prefix(&prefix).is_some_and(|n| n.parse::<u32>().is_ok())
                }
                // It doesn't say which Job, so it is over once any pod runs.
                Some(Kind::JobRefused) => warning.subject == self.name && !jobset.has_active_pods(),
                _ => false,
            })?;
            (self.lacks_pods(step) && !jobset.has_succeeded(step)).then_some((warning, step))
        })?;
        let reason = if warning.message.contains("quota") { Reason::QuotaExceeded } else { Reason::PodsRefused };
        Some(Cause::new(
            reason,
            format!("The pods of {}-{} can't be created: {}", self.name, step.name, warning.message),
        ))
    }

    fn latest_warning(&self, applies: impl Fn(&Warning) -> bool) -> Option<&Warning> {
        let began = self.run_began();
        let current = self.warnings.iter().filter(|warning| warning.at >= began && applies(warning));
        // "Unable to attach or mount volumes" only repeats that the others timed out.
        current.max_by_key(|warning| (!warning.message.starts_with("Unable to"), warning.at)).map(|warning| &**warning)
    }
}

/// Leaves out what is in quotes, and figures.
fn without_names(message: &str) -> String {
    message.split('"').step_by(2).flat_map(str::chars).filter(|c| !c.is_ascii_digit()).collect()
}
