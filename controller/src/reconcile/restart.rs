//! Restarts a stalled job as a group: its Jobs are deleted, and JobSet makes them again. `spec.suspend` stays Kueue's.

use k8s_openapi::api::batch::v1 as batch;
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, Patch, PatchParams},
};
use serde_json::json;
use trainyard_shared::{
    health::{JobSet, Observation, Reason, Restart},
    names::{CONTROLLER_MANAGER, annotation},
};

use super::Pass;
use crate::error::Error;

impl Pass<'_> {
    pub(super) async fn record_restart(&self, jobset: &JobSet, attempt: i32) -> Result<(), Error> {
        let jobs = self.unfinished_jobs(&jobset.uid).await?.iter().filter_map(ResourceExt::uid).collect();
        // A report may have come since the stall was stored, and a write to the JobSet can't be made to depend on that.
        let job = self.cache.jobs.fetch(self.client, &self.job.key).await?;
        if job.is_none_or(|job| job.version != self.job.version) {
            return Err(Error::Stale);
        }
        let record = json!(Restart { attempt, jobs }).to_string();
        let patch = json!({ "metadata": { "uid": jobset.uid, "annotations": { annotation::RESTART: record } } });
        self.cache.jobsets.patch(self.client, &self.job.key, Patch::Merge(patch)).await.map(drop)
    }

    /// Carries out a restart once the status has counted it.
    pub(super) async fn replace_stalled_jobs(&mut self, seen: &Observation<'_>) -> Result<(), Error> {
        let Some(jobset @ JobSet { restart: Some(restart), .. }) = seen.jobset else { return Ok(()) };
        let is_pending = self.job.status.reason.as_deref() == Some(Reason::StallRestart.as_str())
            || seen.pods.iter().any(|pod| pod.deleted.is_none() && restart.replaces(pod.job_uid.as_deref()));
        if is_pending && self.notes.restarted < restart.attempt {
            for child in self.unfinished_jobs(&jobset.uid).await? {
                if child.metadata.deletion_timestamp.is_none() && restart.replaces(child.metadata.uid.as_deref()) {
                    self.retire(&child).await?;
                }
            }
            self.notes.restarted = restart.attempt;
        }
        Ok(())
    }

    /// In the foreground, so that old and new pods never run side by side. But a Job that waits for its pods counts
    /// them as failures, and if that fails the Job, JobSet fails the job.
    async fn retire(&self, child: &batch::Job) -> Result<(), Error> {
        // Unlike the plain limit, these can't be changed.
        let is_strict =
            |spec: &batch::JobSpec| spec.pod_failure_policy.is_some() || spec.backoff_limit_per_index.is_some();
        if child.spec.as_ref().is_some_and(is_strict) {
            return self.delete_job(child, DeleteParams::background()).await;
        }
        let lenient = json!({ "metadata": { "uid": child.uid() }, "spec": { "backoffLimit": i32::MAX } });
        let options = PatchParams { field_manager: Some(CONTROLLER_MANAGER.into()), ..PatchParams::default() };
        let jobs = Api::<batch::Job>::namespaced(self.client.clone(), &self.job.key.namespace);
        jobs.patch(&child.name_any(), &options, &Patch::Merge(lenient)).await?;
        self.delete_job(child, DeleteParams::foreground()).await
    }
}
