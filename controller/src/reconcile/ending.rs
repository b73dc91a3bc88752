//! What follows a job's end. It comes after the status write, so that a crash in between can't run the job again.

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::api::DeleteParams;
use trainyard_shared::health::{JobSet, Reason};

use super::Pass;
use crate::error::Error;

impl Pass<'_> {
    pub(super) async fn clean_up(&mut self, jobset: Option<&JobSet>) -> Result<(), Error> {
        let job = self.job.clone();
        let Some(outcome) = job.status.outcome() else { return Ok(()) };
        // JobSet stops the pods of one that failed by itself.
        if let Some(jobset) = jobset.filter(|jobset| !jobset.deleting && jobset.outcome.is_none())
            && Reason::parse(&outcome.reason).is_some_and(Reason::is_verdict)
        {
            self.cache.jobsets.delete(self.client, &job.key, &jobset.uid, DeleteParams::foreground()).await?;
        }
        let ttl = job.options.ttl_after_finished.or(self.shared.config.jobs.ttl_after_finished);
        let ttl = ttl.and_then(|ttl| SignedDuration::try_from(ttl).ok());
        match ttl.and_then(|ttl| job.status.completion_time.as_ref()?.0.checked_add(ttl).ok()) {
            Some(expiry) if expiry <= Timestamp::now() => {
                tracing::info!(job = %job.key, "deleting the job, whose time to live is over");
                self.cache.jobs.delete(self.client, &job.key, &job.uid, DeleteParams::background()).await
            }
            expiry => {
                self.wake_at(expiry);
                Ok(())
            }
        }
    }
}
