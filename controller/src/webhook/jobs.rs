//! Admission of TrainJobs.

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use kube::ResourceExt;
use serde_json::json;
use trainyard_shared::{
    admission,
    api::{Runtime, TrainJob},
    findings::Findings,
    life::runtime_key,
    object::{Key, Owned},
    render::{CompanionKind, snapshot},
};

use super::{Webhooks, review::Answer};
use crate::{error::Error, priority_classes};

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Cache,
    ApiServer,
}

impl Webhooks {
    pub(super) async fn mutate_job(&self, job: &TrainJob, old: Option<&TrainJob>) -> Result<Answer, Error> {
        let times = admission::patch_times(old, job, &Time(Timestamp::now())).into_iter();
        let stamp =
            |(index, time)| json!({ "op": "add", "path": format!("/spec/runtimePatches/{index}/time"), "value": time });
        let mut changes: Vec<_> = times.map(stamp).collect();
        // If the runtime is missing or unreadable, validation says so.
        if old.is_none()
            && let Ok(Some(runtime)) = self.runtime(job, Source::Cache).await
        {
            let mut annotations = admission::inherited_annotations(job, &runtime);
            if !annotations.is_empty() {
                annotations.extend(job.annotations().clone());
                changes.push(json!({ "op": "add", "path": "/metadata/annotations", "value": annotations }));
            }
        }
        Ok(Answer { changes, ..Answer::default() })
    }

    pub(super) async fn validate_job(&self, job: &TrainJob, old: Option<&TrainJob>) -> Result<Findings, Error> {
        let Some(old) = old else {
            let findings = self.check(job, self.runtime(job, Source::Cache).await?.as_ref()).await?;
            if findings.errors.is_empty() {
                return Ok(findings);
            }
            // One `kubectl apply` may have mended the runtime a moment ago.
            return self.check(job, self.runtime(job, Source::ApiServer).await?.as_ref()).await;
        };
        if !admission::patches_changed(old, job) {
            return Ok(admission::check_update(old, job, false));
        }
        let key = Key::new(&job.namespace().unwrap_or_default(), &job.name_any());
        // Kueue changes its patch as soon as the pods have stopped, which a standby's cache may not know yet.
        let jobset = self.cache.jobsets.fetch(&self.client, &key).await?;
        let is_active = jobset.is_some_and(|jobset| is_own(job, &*jobset) && jobset.has_active_pods());
        let mut findings = admission::check_update(old, job, is_active);
        if let Some(runtime) = self.snapshot(job, &key).await?.or(self.runtime(job, Source::Cache).await?) {
            let [before, after] = [old, job].map(|job| admission::check_job(job, &runtime, &self.settings).0);
            findings.extend(admission::new_errors(&before, after));
        }
        Ok(findings)
    }

    async fn check(&self, job: &TrainJob, runtime: Option<&Runtime>) -> Result<Findings, Error> {
        let Some(runtime) = runtime else { return Ok(admission::without_runtime(job)) };
        let (mut findings, classes) = admission::check_job(job, runtime, &self.settings);
        for name in priority_classes::missing(&self.client, &classes).await? {
            admission::missing_priority_class(&name, &mut findings);
        }
        Ok(findings)
    }

    /// What the cache lacks is always looked for in the API server.
    async fn runtime(&self, job: &TrainJob, source: Source) -> Result<Option<Runtime>, Error> {
        let Some(key) = runtime_key(&job.namespace().unwrap_or_default(), &job.spec.runtime_ref) else {
            return Ok(None);
        };
        if key.name.is_empty() || key.name.contains(['/', '%']) || matches!(&*key.name, "." | "..") {
            return Ok(None);
        }
        let runtimes = self.cache.runtimes(&key);
        let stored = match runtimes.get(&key).filter(|_| source == Source::Cache) {
            None => runtimes.fetch(&self.client, &key).await?,
            cached => cached,
        };
        stored.map(|stored| stored.decode().map_err(Error::unreadable)).transpose()
    }

    async fn snapshot(&self, job: &TrainJob, key: &Key) -> Result<Option<Runtime>, Error> {
        let (key, config_maps) =
            (key.sibling(&snapshot::name(&key.name)), self.cache.companions(CompanionKind::ConfigMap));
        let stored = match config_maps.get(&key) {
            None => config_maps.fetch(&self.client, &key).await?,
            cached => cached,
        };
        let own = stored.filter(|stored| is_own(job, &**stored));
        Ok(own.and_then(|own| snapshot::read(own.snapshot.as_deref()?).ok()))
    }
}

fn is_own(job: &TrainJob, object: &impl Owned) -> bool {
    job.metadata.uid.as_ref().is_some_and(|uid| object.belongs_to(uid))
}
