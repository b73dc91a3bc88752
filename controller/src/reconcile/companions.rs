//! A job's ConfigMaps, Secrets and PodGroups.

use std::{sync::Arc, time::Duration};

use kube::api::Patch;
use serde_json::json;
use trainyard_shared::{
    api::{Runtime, TrainJob},
    health::JobSet,
    names::label,
    render::{self, Companion, CompanionKind, snapshot},
};

use super::{Pass, conflict, invalid};
use crate::{
    cache::{Mirror, StoredCompanion},
    error::Error,
    key::Key,
    keys::Generate,
};

/// How long a worker waits for the first list of PodGroups.
const FIRST_LIST: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq)]
pub enum Provide {
    /// Running pods may rely on it as it is, whoever made it.
    AsItIs,
    Current,
}

impl Pass<'_> {
    /// Makes again what was deleted, and keeps the CA current.
    pub(super) async fn restore_companions(&mut self, jobset: &JobSet) -> Result<(), Error> {
        let ca = self.ca().filter(|_| jobset.reports).map(|ca| render::ca_config_map(&self.job.key.name, &ca));
        let own = |kind, key: &Key| {
            self.cache.companions(kind).get(key).filter(|stored| stored.owner.as_deref() == Some(&self.job.uid))
        };
        let is_current = |ca: &Companion| own(ca.kind, &self.job.key.sibling(&ca.name)).is_some_and(|it| it.covers(ca));
        let known = self.notes.companions.as_ref();
        if known.is_some_and(|all| all.iter().all(|(kind, key)| own(*kind, key).is_some())) && ca.iter().all(is_current)
        {
            return Ok(());
        }
        if self.notes.companions.is_some() {
            self.confirm_job().await?;
        }
        let job = self.job.decode().map_err(invalid)?;
        if let Some(ca) = &ca {
            self.provide(&job, ca, Provide::Current).await?;
        }
        let Some(runtime) = self.runtime().await? else {
            self.notes.companions = Some(Box::default());
            return Ok(());
        };
        self.provide_snapshot(&job, &runtime).await?;
        let companions = render::render(&job, &runtime, &render::Settings::default()).companions;
        for companion in &companions {
            self.provide(&job, companion, Provide::AsItIs).await?;
        }
        self.note_companions(&companions);
        Ok(())
    }

    /// The CA's ConfigMap needs no note: every reconcile compares it.
    pub(super) fn note_companions(&mut self, companions: &[Companion]) {
        let ca = render::ca_config_map(&self.job.key.name, "").name;
        let others = companions.iter().filter(|companion| companion.name != ca);
        let others = others.map(|companion| (companion.kind, self.job.key.sibling(&companion.name)));
        self.notes.companions = Some(others.chain([(CompanionKind::ConfigMap, self.snapshot_key())]).collect());
    }

    pub(super) async fn provide_snapshot(&self, job: &TrainJob, runtime: &Runtime) -> Result<(), Error> {
        if self.cache.companions(CompanionKind::ConfigMap).get(&self.snapshot_key()).is_some() {
            return Ok(());
        }
        let wanted = snapshot::config_map(&self.job.key.name, runtime).map_err(|error| invalid(error.to_string()))?;
        // If there was one after all, the job must be rendered from that.
        if self.provide(job, &wanted, Provide::AsItIs).await?.covers(&wanted) { Ok(()) } else { Err(Error::Stale) }
    }

    pub(super) async fn provide(
        &self,
        job: &TrainJob,
        wanted: &Companion,
        how: Provide,
    ) -> Result<Arc<StoredCompanion>, Error> {
        let (mirror, key) = (self.cache.companions(wanted.kind), self.job.key.sibling(&wanted.name));
        let late = |_| Error::Internal(format!("can't list {}s yet", mirror.kind()));
        tokio::time::timeout(FIRST_LIST, mirror.start()).await.map_err(late)?;
        let shown =
            |verb| move |error: Error| error.shown(&format!("{} {} can't be {verb}", mirror.kind(), wanted.name));
        let stored = match mirror.get(&key) {
            Some(stored) => stored,
            None => self.create_or_fetch(mirror, &key, job, wanted).await.map_err(shown("created"))?,
        };
        let stored = self.adopt(mirror, &key, stored).await?;
        // A Secret's key is made once.
        if how == Provide::AsItIs || wanted.kind == CompanionKind::Secret || stored.covers(wanted) {
            return Ok(stored);
        }
        let mut patch = wanted.content.clone();
        patch["metadata"] = json!({ "uid": stored.uid });
        mirror.patch(self.client, &key, Patch::Merge(patch)).await.map_err(shown("updated"))
    }

    async fn create_or_fetch(
        &self,
        mirror: &Mirror<StoredCompanion>,
        key: &Key,
        job: &TrainJob,
        wanted: &Companion,
    ) -> Result<Arc<StoredCompanion>, Error> {
        // A JobSet's may be Kubeflow Trainer's, and a full quota refuses even the create of an object that exists.
        if self.cache.jobsets.get(&self.job.key).is_some()
            && let Some(found) = mirror.fetch(self.client, key).await?
        {
            return Ok(found);
        }
        let mut manifest = wanted.manifest(job);
        if let Some(kind) = wanted.key {
            manifest["stringData"] = json!(kind.generate().map_err(Error::internal)?);
        }
        match mirror.create(self.client, key, &manifest).await {
            Err(Error::Stale) => mirror.fetch(self.client, key).await?.ok_or(Error::Stale),
            created => created,
        }
    }

    /// Labels an object that the job owns, so that it is watched from now on. Anyone else's is left alone.
    pub(super) async fn adopt(
        &self,
        mirror: &Mirror<StoredCompanion>,
        key: &Key,
        stored: Arc<StoredCompanion>,
    ) -> Result<Arc<StoredCompanion>, Error> {
        if stored.owner.as_deref() != Some(&self.job.uid) {
            return Err(conflict(mirror.kind(), key));
        }
        if stored.job.as_deref() == Some(&self.job.key.name) {
            return Ok(stored);
        }
        let metadata = json!({ "uid": stored.uid, "labels": { label::JOB: self.job.key.name } });
        mirror.patch(self.client, key, Patch::Merge(json!({ "metadata": metadata }))).await
    }
}
