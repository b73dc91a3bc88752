//! A job's ConfigMaps, Secrets and PodGroups in the cache. Only a snapshot's content is kept; of the others, digests.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    manifest::Bulk,
    names::label,
    object::{Owned, digest},
    render::{Companion, snapshot},
};

/// Ours have a handful.
const MOST_FIELDS: usize = 256;

#[derive(Debug, PartialEq, Deserialize)]
#[serde(from = "Stored")]
pub struct StoredCompanion {
    pub uid: Box<str>,
    owner: Option<Box<str>>,
    /// From our label, which Kubeflow Trainer's objects lack.
    pub job: Option<Box<str>>,
    pub snapshot: Option<Bulk>,
    digests: Box<[u64]>,
}

impl Owned for StoredCompanion {
    fn owner(&self) -> Option<&str> {
        self.owner.as_deref()
    }
}

impl StoredCompanion {
    /// Whether it has everything that the wanted one has. Others may have added more.
    pub fn covers(&self, wanted: &Companion) -> bool {
        digests(&wanted.content["data"]).chain(digests(&wanted.content["spec"])).all(|one| self.digests.contains(&one))
    }

    /// It changes when the object is replaced, or its owner or its content changes.
    pub(in crate::life) fn digest(&self) -> u64 {
        digest((&self.uid, &self.owner, &self.digests))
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
        let owner = metadata.kept_owner();
        let is_snapshot = metadata.name.is_some_and(|name| name.ends_with(snapshot::SUFFIX));
        Self {
            uid: metadata.uid.unwrap_or_default().into(),
            owner,
            job: metadata.labels.and_then(|mut labels| labels.remove(label::JOB)).map(Into::into),
            snapshot: data[snapshot::KEY].as_str().filter(|_| is_snapshot).map(Bulk::new),
            digests: digests(&data).collect(),
        }
    }
}

fn digests(fields: &Value) -> impl Iterator<Item = u64> {
    fields.as_object().into_iter().flatten().take(MOST_FIELDS).map(digest)
}
