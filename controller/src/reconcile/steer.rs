//! The only changes to a JobSet that exists: suspending it, resuming it, and new placement in between.

use std::time::Duration;

use k8s_openapi::api::batch::v1 as batch;
use kube::{
    Api, ResourceExt,
    api::{ApiResource, DeleteParams, ListParams, Patch},
};
use serde_json::json;
use trainyard_shared::{
    api,
    health::JobSet,
    names::label,
    render::{self, CompanionKind, Settings, placement},
};

use super::{Pass, companions::Provide, invalid};
use crate::{cache, error::Error};

/// JobSet may make a deleted Job again from the old template in its cache, so there is a second look.
const MOST_SWEEPS: u8 = 2;
const BETWEEN_SWEEPS: Duration = Duration::from_millis(300);

impl Pass<'_> {
    pub(super) async fn steer(&mut self, jobset: &JobSet) -> Result<(), Error> {
        match (self.job.suspended, jobset.suspended) {
            (true, false) => self.set_suspend(jobset, true).await,
            // A JobSet without a fingerprint may be Kubeflow Trainer's, which a takeover must not change.
            (true, true) if jobset.patches.is_none() && self.job.generation == self.notes.first_generation => Ok(()),
            (true, true) if self.is_placed(jobset)? => Ok(()),
            (true, true) => self.place(jobset).await.map(drop),
            (false, true) => self.resume(jobset).await,
            // The job was suspended, moved and resumed between two looks of ours. Kueue does that when it has no pods.
            (false, false) if jobset.patches.is_some() && !jobset.has_active_pods() && !self.is_placed(jobset)? => {
                self.set_suspend(jobset, true).await.and(Err(Error::Stale))
            }
            (false, false) => Ok(()),
        }
    }

    fn is_placed(&mut self, jobset: &JobSet) -> Result<bool, Error> {
        if self.notes.placed != self.job.generation
            && placement::in_sync(&self.job.decode().map_err(invalid)?, jobset.patches.as_deref())
        {
            self.notes.placed = self.job.generation;
        }
        Ok(self.notes.placed == self.job.generation)
    }

    async fn set_suspend(&self, jobset: &JobSet, suspend: bool) -> Result<(), Error> {
        let patch = Patch::Merge(json!({ "metadata": { "uid": jobset.uid }, "spec": { "suspend": suspend } }));
        let patched = self.cache.jobsets.patch(self.client, &self.job.key, patch).await;
        patched.map(drop).map_err(|error| self.refused(error))
    }

    fn refused(&self, error: Error) -> Error {
        error.shown(&format!("JobSet {} can't be changed", self.job.key.name))
    }

    async fn resume(&mut self, jobset: &JobSet) -> Result<(), Error> {
        // A resume from a stale cache would start pods that Kueue has no quota for.
        self.confirm_job().await?;
        let live = self.place(jobset).await?;
        // A JobSet that was never changed has no Jobs from an older template.
        if live.metadata.generation > Some(1) && self.sweep(&live).await? {
            self.wake.within(BETWEEN_SWEEPS);
            return Ok(());
        }
        self.set_suspend(jobset, false).await
    }

    /// Gives the suspended JobSet the job's patches, and returns it.
    async fn place(&mut self, jobset: &JobSet) -> Result<api::JobSet, Error> {
        let (key, jobsets) = (self.job.key.clone(), &self.cache.jobsets);
        let live = self.live(jobset).await?;
        let job = self.job.decode().map_err(invalid)?;
        if jobset.patches.is_some() && placement::in_sync(&job, jobset.patches.as_deref()) {
            return Ok(live);
        }
        // A job resumes even if its snapshot is broken, as far as its JobSet can tell what it should be.
        let runtime = match self.runtime().await {
            Err(Error::Blocked(_)) => None,
            runtime => runtime?,
        };
        let rendering = runtime.map(|runtime| render::render(&job, &runtime, &Settings::default()));
        let wanted = rendering.as_ref().map_or_else(|| placement::patched(&job, &live), |it| it.jobset.clone());
        if let Some(rendering) = &rendering {
            if placement::needs_new_jobset(&job, &live, &wanted) {
                if let Some(refusal) = rendering.findings.refusal() {
                    return Err(invalid(refusal));
                }
                jobsets.delete(self.client, &key, &jobset.uid, DeleteParams::background()).await?;
                return Err(Error::Stale);
            }
            // A patch may name another queue.
            for group in rendering.companions.iter().filter(|it| it.kind == CompanionKind::VolcanoGroup) {
                if !placement::in_sync(&job, jobset.patches.as_deref()) {
                    // An update removes no field, so a queue that is no longer named needs Volcano's default.
                    let mut group = group.clone();
                    if group.content["spec"]["queue"].is_null() {
                        group.content["spec"]["queue"] = json!("default");
                    }
                    self.provide(&job, &group, Provide::Current).await?;
                }
            }
        }
        let mut operations = placement::changes(&live, &wanted);
        if !operations.is_empty() {
            operations
                .push(json!({ "op": "add", "path": "/metadata/resourceVersion", "value": live.resource_version() }));
            let patch = Patch::Json(serde_json::from_value(operations.into()).map_err(Error::internal)?);
            jobsets.patch(self.client, &key, patch).await.map_err(|error| self.refused(error))?;
            return self.live(jobset).await;
        }
        Ok(live)
    }

    /// The cache keeps no pod templates.
    async fn live(&self, jobset: &JobSet) -> Result<api::JobSet, Error> {
        let json = self.cache.jobsets.read(self.client, &self.job.key).await?.ok_or(Error::Stale)?;
        let live: api::JobSet = serde_json::from_str(&json).map_err(|_| Error::internal("can't decode the JobSet"))?;
        let is_same = live.metadata.uid.as_ref() == Some(&jobset.uid) && live.spec.suspend == Some(true);
        if is_same { Ok(live) } else { Err(Error::Stale) }
    }

    /// On a resume, JobSet only adds placement to the Jobs that it has. So those that have some that is no longer
    /// wanted are deleted, and JobSet makes them again. Returns whether there were any.
    async fn sweep(&mut self, live: &api::JobSet) -> Result<bool, Error> {
        let (generation, sweeps) = self.notes.sweeps;
        let sweeps = if generation == self.job.generation { sweeps } else { 0 };
        // Otherwise a webhook that adds a toleration to every Job would keep the job from ever resuming.
        if sweeps >= MOST_SWEEPS {
            return Ok(false);
        }
        let mut stale = self.unfinished_jobs(&live.uid().unwrap_or_default()).await?;
        stale.retain(|child| placement::is_stale(child, live));
        for child in &stale {
            self.delete_job(child, DeleteParams::background()).await?;
        }
        self.notes.sweeps = (self.job.generation, sweeps + u8::from(!stale.is_empty()));
        Ok(!stale.is_empty())
    }

    pub(super) async fn unfinished_jobs(&self, jobset_uid: &str) -> Result<Vec<batch::Job>, Error> {
        let jobs = Api::<batch::Job>::namespaced(self.client.clone(), &self.job.key.namespace);
        let selector = ListParams::default().labels(&format!("{}={}", label::JOBSET_NAME, self.job.key.name));
        let is_finished = |job: &batch::Job| {
            let mut conditions = job.status.iter().flat_map(|status| status.conditions.iter().flatten());
            conditions.any(|found| found.status == "True" && matches!(&*found.type_, "Complete" | "Failed"))
        };
        let is_child = |job: &batch::Job| job.owner_references().iter().any(|owner| owner.uid == jobset_uid);
        Ok(jobs.list(&selector).await?.into_iter().filter(|job| is_child(job) && !is_finished(job)).collect())
    }

    pub(super) async fn delete_job(&self, child: &batch::Job, how: DeleteParams) -> Result<(), Error> {
        let resource = ApiResource::erase::<batch::Job>(&());
        let (key, uid) = (self.job.key.sibling(&child.name_any()), child.uid().unwrap_or_default());
        cache::delete(self.client, &resource, &key, &uid, how).await.map(drop)
    }
}
