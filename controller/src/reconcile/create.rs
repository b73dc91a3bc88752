//! Giving a job that has no JobSet one.

use trainyard_shared::{
    admission,
    api::condition,
    health::Reason,
    render::{self, Rendering},
};

use super::{Pass, companions::Provide, conflict, invalid};
use crate::{cache::Sync, error::Error, priority_classes};

impl Pass<'_> {
    pub(super) async fn create(&mut self) -> Result<(), Error> {
        let (key, untouched) = (self.job.key.clone(), self.is_untouched());
        let job = self.job.decode().map_err(invalid)?;
        let missing = |reason| Error::blocked(reason, admission::without_runtime(&job).refusal().unwrap_or_default());
        if self.job.runtime.is_none() {
            return Err(missing(Reason::TrainingRuntimeNotSupported));
        }
        if *self.cache.jobsets.sync.borrow() == Sync::NotServed {
            return Err(Error::blocked(
                Reason::JobSetNotInstalled,
                "The JobSet CRD (jobset.x-k8s.io) is not installed",
            ));
        }
        let runtime = self.runtime().await?.ok_or_else(|| missing(Reason::RuntimeNotFound))?;
        let settings = self.settings(self.shared.config.feature_gates.train_job_status).ok_or_else(|| {
            let secret = &self.shared.config.cert_management.webhook_secret_name;
            Error::blocked(
                Reason::CertificatesPending,
                format!("Secret {}/{secret} has no ca.crt", self.shared.namespace),
            )
        })?;
        let Rendering { jobset, companions, priority_classes, mut findings } =
            render::render(&job, &runtime, &settings);

        if self.may_have_finished(jobset.spec.ttl_seconds_after_finished.is_some()) {
            self.confirm().await?;
            let message = "The JobSet had a TTL and is gone, so it may have finished; it is not run again";
            return Err(Error::blocked(Reason::JobSetLost, message));
        }
        priority_classes::check(self.client, &priority_classes, &mut findings).await?;
        if let Some(refusal) = findings.refusal() {
            return Err(invalid(refusal));
        }
        if !untouched {
            self.confirm().await?;
        }
        self.provide_snapshot(&job, &runtime).await?;
        for companion in &companions {
            self.provide(&job, companion, Provide::Current).await?;
        }
        match self.cache.jobsets.create(self.client, &key, &jobset).await {
            Err(Error::Stale) => return self.confirm().await.and(Err(Error::Stale)),
            created => created.map_err(|error| error.shown(&format!("JobSet {} can't be created", key.name)))?,
        };
        tracing::debug!(job = %key, "created the JobSet");
        self.note_companions(&companions);
        self.notes.placed = self.job.generation;
        Ok(())
    }

    /// Whether a JobSet that was running could have finished, and been deleted by its TTL, before we saw it.
    fn may_have_finished(&self, has_ttl: bool) -> bool {
        let status = &self.job.status;
        match self.cache.jobsets.last_known(&self.job.key).filter(|gone| gone.owner.as_ref() == Some(&self.job.uid)) {
            Some(gone) => gone.has_ttl && !gone.suspended,
            None => {
                // Kubeflow Trainer records no start time.
                let started = status.start_time.is_some() || (status.phase.is_none() && !status.jobs_status.is_empty());
                has_ttl && started && !status.holds(condition::SUSPENDED)
            }
        }
    }

    /// Asks the API server whether the job still lacks and wants a JobSet. Watches aren't in step with each other:
    /// the job may have finished or be on its way out, and that may be why its JobSet is gone.
    async fn confirm(&self) -> Result<(), Error> {
        self.confirm_job().await?;
        match self.cache.jobsets.fetch(self.client, &self.job.key).await? {
            None => Ok(()),
            Some(jobset) if jobset.owner.as_ref() == Some(&self.job.uid) => Err(Error::Stale),
            Some(_) => Err(conflict("JobSet", &self.job.key)),
        }
    }

    pub(super) async fn confirm_job(&self) -> Result<(), Error> {
        let job = self.cache.jobs.fetch(self.client, &self.job.key).await?.ok_or(Error::Stale)?;
        let is_same = (&job.uid, job.generation) == (&self.job.uid, self.job.generation);
        if is_same && !job.deleting && job.status.outcome().is_none() { Ok(()) } else { Err(Error::Stale) }
    }
}
