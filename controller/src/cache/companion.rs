//! A job's ConfigMaps, Secrets and PodGroups in the cache. Only a snapshot's content is kept; of the others, digests.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Deserialize;
use serde_json::Value;
use trainyard_shared::{
    names::label,
    render::{Companion, snapshot},
};

use super::store::Cached;

#[derive(Debug, PartialEq, Deserialize)]
#[serde(from = "Stored")]
pub struct StoredCompanion {
    pub uid: Box<str>,
    /// The UID of its controller owner.
    pub owner: Option<Box<str>>,
    /// From our label, which Kubeflow Trainer's objects lack.
    pub job: Option<Box<str>>,
    pub snapshot: Option<Box<str>>,
    digests: Box<[u64]>,
}

impl Cached for StoredCompanion {
    /// The watch would never tell of an unlabelled one's deletion.
    fn is_kept(&self) -> bool {
        self.job.is_some()
    }

    /// A deleted snapshot is restored as it was, and not from today's runtime.
    fn remains(self: &Arc<Self>) -> Option<Arc<Self>> {
        self.snapshot.is_some().then(|| self.clone())
    }
}

impl StoredCompanion {
    /// Whether it has everything that the wanted one has. Others may have added more.
    pub fn covers(&self, wanted: &Companion) -> bool {
        digests(&wanted.content["data"]).chain(digests(&wanted.content["spec"])).all(|one| self.digests.contains(&one))
    }
}

#[derive(Deserialize)]
struct Stored {
    metadata: ObjectMeta,
    #[serde(default, alias = "spec")]
    data: Value,
}

impl From<Stored> for StoredCompanion {
    fn from(Stored { metadata, data }: Stored) -> Self {
        let is_snapshot = metadata.name.is_some_and(|name| name.ends_with(snapshot::SUFFIX));
        let owner = metadata.owner_references.into_iter().flatten().find(|owner| owner.controller == Some(true));
        Self {
            uid: metadata.uid.unwrap_or_default().into(),
            owner: owner.map(|owner| owner.uid.into()),
            job: metadata.labels.and_then(|mut labels| labels.remove(label::JOB)).map(Into::into),
            snapshot: data[snapshot::KEY].as_str().filter(|_| is_snapshot).map(Into::into),
            digests: digests(&data).collect(),
        }
    }
}

fn digests(fields: &Value) -> impl Iterator<Item = u64> {
    fields.as_object().into_iter().flatten().map(|field| {
        let mut hasher = DefaultHasher::new();
        field.hash(&mut hasher);
        hasher.finish()
    })
}
