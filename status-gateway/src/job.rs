//! The little that the gateway knows about a TrainJob.

use std::{fmt, num::NonZeroI64, sync::Arc};

use k8s_openapi::jiff::Timestamp;
use serde::{Deserialize, de::IgnoredAny};
use trainyard_shared::{
    api::condition,
    dns,
    names::{self, MANAGED_BY_US},
};

use crate::clock::{Micros, SECOND};

/// Replicas' clocks differ a little, and the last two reports of a job are milliseconds apart.
pub const COMPLETION_LEAD: Micros = 2 * SECOND;

/// `namespace/name`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobKey(Arc<str>);

impl JobKey {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self(format!("{namespace}/{name}").into())
    }

    /// The namespace and the name.
    pub fn parts(&self) -> (&str, &str) {
        split_at_slash(&self.0).unwrap_or_default()
    }

    pub fn audience(&self) -> String {
        let (namespace, name) = self.parts();
        names::status_audience(namespace, name)
    }

    /// Whether a job could have this key, which also makes it safe in a URL.
    pub fn is_well_formed(&self) -> bool {
        let (namespace, name) = self.parts();
        dns::is_label(namespace) && dns::is_label(name)
    }
}

/// For texts this short, it is several times as quick as `split_once`.
pub fn split_at_slash(text: &str) -> Option<(&str, &str)> {
    let slash = text.bytes().position(|byte| byte == b'/')?;
    Some((&text[..slash], &text[slash + 1..]))
}

impl fmt::Display for JobKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A report's place in time. The default is that of no report at all.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Stamp {
    pub observed: Micros,
    pub complete: bool,
}

impl Stamp {
    /// Of two reports, the one with the higher rank is to be stored.
    pub fn rank(self) -> (Micros, bool) {
        (self.observed + if self.complete { COMPLETION_LEAD } else { 0 }, self.complete)
    }
}

/// One version of a job.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "Object")]
pub struct Job {
    pub uid: Box<str>,
    pub version: Box<str>,
    /// In Unix seconds.
    pub created: i64,
    /// It has a stall, start or finish timeout.
    pub watched: bool,
    /// False for a job that MultiKueue manages, whose status comes from another cluster.
    pub is_ours: bool,
    pub is_finished: bool,
    /// When its latest attempt began, in Unix seconds, unless that is its first.
    pub restarted: Option<NonZeroI64>,
    pub stored: Stamp,
}

impl Job {
    /// The resource versions of one kind are decimal numbers that rise.
    pub fn is_older_than(&self, other: &Self) -> bool {
        (self.version.len(), &self.version) < (other.version.len(), &other.version)
    }
}

#[derive(Deserialize)]
struct Object {
    metadata: Metadata,
    spec: Option<Spec>,
    status: Option<Status>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    uid: Box<str>,
    resource_version: Box<str>,
    creation_timestamp: String,
    annotations: Option<Annotations>,
}

#[derive(Deserialize)]
struct Annotations {
    #[serde(rename = "trainyard/stall-timeout")]
    stall_timeout: Option<IgnoredAny>,
    #[serde(rename = "trainyard/start-timeout")]
    start_timeout: Option<IgnoredAny>,
    #[serde(rename = "trainyard/finish-timeout")]
    finish_timeout: Option<IgnoredAny>,
}

impl Annotations {
    fn has_timeout(&self) -> bool {
        self.stall_timeout.or(self.start_timeout).or(self.finish_timeout).is_some()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    managed_by: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    trainer_status: Option<TrainerStatus>,
    conditions: Vec<Condition>,
    attempts: Vec<Attempt>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Condition {
    r#type: String,
    status: String,
}

impl Condition {
    fn ends_the_job(&self) -> bool {
        self.status == "True" && [condition::COMPLETE, condition::FAILED].contains(&self.r#type.as_str())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Attempt {
    number: i64,
    start_time: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct TrainerStatus {
    progress_percentage: Option<i64>,
    observed_time: Option<String>,
}

impl From<Object> for Job {
    fn from(Object { metadata, spec, status }: Object) -> Self {
        let time = |text: &str| text.parse::<Timestamp>().unwrap_or_default();
        let status = status.unwrap_or_default();
        let report = status.trainer_status.unwrap_or_default();
        let restart = status.attempts.last().filter(|attempt| attempt.number > 1);
        Self {
            uid: metadata.uid,
            version: metadata.resource_version,
            created: time(&metadata.creation_timestamp).as_second(),
            watched: metadata.annotations.is_some_and(|annotations| annotations.has_timeout()),
            is_ours: spec.and_then(|spec| spec.managed_by).is_none_or(|by| by.is_empty() || by == MANAGED_BY_US),
            is_finished: status.conditions.iter().any(Condition::ends_the_job),
            restarted: restart.and_then(|attempt| NonZeroI64::new(time(attempt.start_time.as_ref()?).as_second())),
            stored: Stamp {
                observed: report.observed_time.map_or(0, |text| time(&text).as_microsecond()),
                complete: report.progress_percentage == Some(100),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_job_is_pruned_to_what_orders_its_reports() {
        let annotations = json!({names::annotation::STALL_TIMEOUT: "5m", "other": "x"});
        let metadata = json!({
            "uid": "u", "resourceVersion": "10", "creationTimestamp": "1970-01-01T00:01:00Z", "annotations": annotations
        });
        let report = json!({"progressPercentage": 100, "observedTime": "1970-01-01T00:02:00.000003Z"});
        let job: Job =
            serde_json::from_value(json!({"metadata": metadata, "status": {"trainerStatus": report}})).unwrap();
        assert_eq!((job.created, job.watched, job.is_ours), (60, true, true));
        assert_eq!(job.stored, Stamp { observed: 120 * SECOND + 3, complete: true });
        assert!(Job { version: "9".into(), ..job.clone() }.is_older_than(&job));
    }

    #[test]
    fn its_end_and_its_latest_restart_are_kept_for_its_curves() {
        let read = |kind: &str, number: i32| {
            let metadata = json!({"uid": "u", "resourceVersion": "1", "creationTimestamp": ""});
            let attempts = json!([{"number": number, "startTime": "1970-01-01T00:01:00Z"}]);
            let status = json!({"conditions": [{"type": kind, "status": "True"}], "attempts": attempts});
            let job: Job = serde_json::from_value(json!({"metadata": metadata, "status": status})).unwrap();
            (job.is_finished, job.restarted.map(NonZeroI64::get))
        };
        assert_eq!([read("Suspended", 1), read("Failed", 2)], [(false, None), (true, Some(60))]);
    }

    #[test]
    fn completion_beats_what_came_up_to_two_seconds_later() {
        let rank = |observed, complete| Stamp { observed, complete }.rank();
        assert!(rank(0, true) > rank(2 * SECOND, false) && rank(0, true) < rank(2 * SECOND + 1, false));
    }
}
