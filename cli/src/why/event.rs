//! The Events of a job, its JobSet, its Jobs and its pods.

use std::collections::HashSet;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde::Serialize;
use serde_json::Value;

use crate::{job::Job, pod::Pod, screen::text};

#[derive(Serialize)]
pub struct Event {
    pub time: Time,
    pub object: String,
    pub reason: String,
    pub message: String,
    #[serde(rename = "type")]
    type_: String,
    count: i64,
}

impl Event {
    /// Those among a namespace's `events` that are about this job, newest first.
    pub fn all_about(job: &Job, pods: &[Pod], events: &[Value]) -> Vec<Self> {
        let uids: HashSet<_> = pods.iter().map(|pod| pod.uid.as_str()).chain([job.uid.as_str()]).collect();
        let read = |event: &Value| {
            let object = &event["involvedObject"];
            let (kind, name) = (object["kind"].as_str()?, object["name"].as_str()?);
            let times = [&event["series"]["lastObservedTime"], &event["lastTimestamp"], &event["eventTime"]];
            let time = times.iter().find_map(|time| time.as_str()?.parse().ok()).filter(|time| *time >= job.created)?;
            let ours = match kind {
                "JobSet" => name == job.name,
                "Job" => name.rsplit_once('-').is_some_and(|(stem, _)| {
                    job.replicated_jobs.iter().any(|replicated| stem == format!("{}-{replicated}", job.name))
                }),
                _ => uids.contains(object["uid"].as_str()?),
            };
            let field = |key: &str| text::line(event[key].as_str().unwrap_or_default());
            let object = text::line(&format!("{kind} {name}"));
            let count = event["series"]["count"].as_i64().or(event["count"].as_i64()).unwrap_or(1);
            ours.then(|| Self {
                time: Time(time),
                object,
                reason: field("reason"),
                message: field("message"),
                type_: field("type"),
                count,
            })
        };
        let mut events: Vec<_> = events.iter().filter_map(read).collect();
        events.sort_by_key(|event| std::cmp::Reverse(event.time.0));
        events
    }
}
