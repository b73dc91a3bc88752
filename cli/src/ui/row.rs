//! A job in few bytes, since a page may hold thousands.

use k8s_openapi::jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;
use trainyard_shared::text;

use crate::{
    curves::{Role, Variables},
    job::Job,
    kueue::QUEUE_LABEL,
};

const LONGEST_SHORT_MESSAGE: usize = 300;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row<'a> {
    namespace: &'a str,
    name: &'a str,
    uid: &'a str,
    created: Timestamp,
    started: Option<Timestamp>,
    finished: Option<Timestamp>,
    reported: Option<Timestamp>,
    phase: &'a str,
    reason: &'a str,
    message: String,
    percent: Option<i32>,
    eta: Option<i64>,
    restarts: i32,
    runtime: &'a str,
    nodes: Option<i64>,
    suspend: bool,
    deleting: bool,
    queue: Option<&'a str>,
    labels: Value,
    metric: Option<Metric<'a>>,
}

#[derive(Serialize)]
pub struct Metric<'a> {
    name: &'a str,
    value: &'a str,
}

impl<'a> From<&'a (String, String)> for Metric<'a> {
    fn from((name, value): &'a (String, String)) -> Self {
        Self { name, value }
    }
}

impl<'a> Row<'a> {
    pub fn of(job: &'a Job, object: &'a Value) -> Self {
        let metadata = &object["metadata"];
        Self {
            namespace: &job.namespace,
            name: &job.name,
            uid: &job.uid,
            created: job.created,
            started: job.started,
            finished: job.finished,
            reported: job.reported,
            phase: &job.phase_name,
            reason: &job.reason,
            message: Variables::hide_once(object, &job.message),
            percent: job.percent,
            eta: job.eta,
            restarts: job.all_restarts(),
            runtime: &job.runtime,
            nodes: object["spec"]["trainer"]["numNodes"].as_i64(),
            suspend: job.suspend,
            deleting: metadata["deletionTimestamp"].is_string(),
            queue: metadata["labels"][QUEUE_LABEL].as_str(),
            labels: metadata["labels"].as_object().cloned().unwrap_or_default().into(),
            metric: job.metrics.iter().min_by_key(|(name, _)| Role::rank(name)).map(Metric::from),
        }
    }

    pub fn shortened(self) -> Self {
        Self { message: text::shorten(&self.message, LONGEST_SHORT_MESSAGE), ..self }
    }
}
