//! Writes a job's status when it has changed, and an Event when its cause has.

use k8s_openapi::{
    api::core::v1::{Event, EventSource, ObjectReference},
    apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time},
    jiff::Timestamp,
};
use kube::{Api, api::PostParams};
use serde_json::{Value, json};
use trainyard_shared::{
    api::TrainJobStatus,
    health::Reason,
    names::{API_VERSION, CONTROLLER_MANAGER},
};

use super::Pass;
use crate::{cache::Job, error::Error};

impl Pass<'_> {
    pub(super) async fn publish(&mut self, status: TrainJobStatus) -> Result<(), Error> {
        if self.job.shows(&status) {
            return Ok(());
        }
        // The version keeps a stale cache, or a deposed leader, from taking the status back in time. A merge patch
        // leaves `trainerStatus` alone.
        let mut patch = json!({ "metadata": { "resourceVersion": self.job.version }, "status": status });
        // It would also leave the counts of an earlier JobSet. No other field ever becomes empty.
        if status.jobs_status.is_empty() {
            patch["status"]["jobsStatus"] = Value::Null;
        }
        let written = self.cache.jobs.patch_status(self.client, &self.job.key, patch).await?;
        let before = std::mem::replace(&mut self.job, written);
        // Kubeflow Trainer's CRDs keep the conditions, so the job's life goes on.
        if !self.job.shows(&status) {
            tracing::warn!(job = %before.key, "the API server dropped status fields; install Trainyard's CRDs");
        } else if let Some(event) = event(&before, &status) {
            tracing::info!(job = %before.key, phase = status.phase.map(display), reason = status.reason, "changed");
            let options = PostParams { field_manager: Some(CONTROLLER_MANAGER.into()), dry_run: false };
            let events = Api::<Event>::namespaced(self.client.clone(), &before.key.namespace);
            // The status has it too, so a lost Event isn't worth a retry.
            if let Err(error) = events.create(&options, &event).await {
                tracing::debug!(job = %before.key, %error, "can't create an Event");
            }
        }
        Ok(())
    }
}

/// A core/v1 Event with `firstTimestamp`, because the SDK reads no other.
fn event(job: &Job, status: &TrainJobStatus) -> Option<Event> {
    let (before, reason) = (&job.status, Reason::parse(status.reason.as_deref()?)?);
    let is_change = (before.phase, &before.reason) != (status.phase, &status.reason)
        || (!reason.is_normal() && before.message != status.message);
    // A new job starts, and a job that we took over does what it did before.
    let is_news = before.phase.is_some() || (job.is_new() && reason != Reason::Starting);
    if !is_change || !is_news {
        return None;
    }
    use Reason::*;
    let cannot_create = matches!(reason, CreateFailed | NameConflict | InvalidSpec | RuntimeNotFound);
    let (name, namespace, now) = (job.key.name.to_string(), job.key.namespace.to_string(), Timestamp::now());
    Some(Event {
        metadata: ObjectMeta { name: Some(format!("{name}.{:x}", now.as_nanosecond())), ..ObjectMeta::default() },
        involved_object: ObjectReference {
            api_version: Some(API_VERSION.into()),
            kind: Some("TrainJob".into()),
            namespace: Some(namespace),
            name: Some(name),
            uid: Some(job.uid.clone()),
            ..ObjectReference::default()
        },
        type_: Some(if reason.is_normal() { "Normal" } else { "Warning" }.into()),
        reason: Some(if cannot_create { "TrainJobResourcesCreationFailed" } else { reason.as_str() }.into()),
        message: status.message.clone(),
        source: Some(EventSource { component: Some("trainyard-controller".into()), host: None }),
        count: Some(1),
        first_timestamp: Some(Time(now)),
        last_timestamp: Some(Time(now)),
        ..Event::default()
    })
}
