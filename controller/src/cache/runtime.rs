//! Runtimes in the cache, and the index of the jobs that refer to each.

use std::collections::{HashMap, HashSet};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::value::RawValue;
use trainyard_shared::{
    api::{Runtime, RuntimeKind},
    names::annotation::LAST_APPLIED,
};

use super::store::Cached;
use crate::key::Key;

/// Its spec stays text, so that one that we can't decode still gets and loses its finalizer.
#[derive(Deserialize)]
pub struct StoredRuntime {
    kind: Option<RuntimeKind>,
    #[serde(deserialize_with = "without_bookkeeping")]
    pub metadata: ObjectMeta,
    spec: Option<Box<RawValue>>,
}

impl Cached for StoredRuntime {}

impl StoredRuntime {
    pub fn decode(&self) -> Result<Runtime, String> {
        let kind = self.kind.unwrap_or(RuntimeKind::Cluster);
        let spec = serde_json::from_str(self.spec.as_ref().map_or("{}", |spec| spec.get()));
        let spec = spec.map_err(|error| format!("spec.runtimeRef: the {kind} can't be read: {error}"))?;
        Ok(Runtime { kind, metadata: self.metadata.clone(), spec })
    }
}

fn without_bookkeeping<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<ObjectMeta, D::Error> {
    let mut metadata = ObjectMeta { managed_fields: None, ..ObjectMeta::deserialize(deserializer)? };
    metadata.annotations.as_mut().map(|all| all.remove(LAST_APPLIED));
    Ok(metadata)
}

#[derive(Default)]
pub struct Usage(Mutex<HashMap<Key, HashSet<Key>>>);

impl Usage {
    /// Whether it is the runtime's first job.
    pub fn add(&self, runtime: &Key, job: &Key) -> bool {
        let mut usage = self.0.lock();
        let jobs = usage.entry(runtime.clone()).or_default();
        jobs.insert(job.clone()) && jobs.len() == 1
    }

    /// Whether it was the runtime's last job.
    pub fn remove(&self, runtime: &Key, job: &Key) -> bool {
        let mut usage = self.0.lock();
        let is_last = usage.get_mut(runtime).is_some_and(|jobs| jobs.remove(job) && jobs.is_empty());
        is_last && usage.remove(runtime).is_some()
    }

    pub fn is_used(&self, runtime: &Key) -> bool {
        self.0.lock().contains_key(runtime)
    }

    pub fn jobs(&self, runtime: &Key) -> Vec<Key> {
        self.0.lock().get(runtime).into_iter().flatten().cloned().collect()
    }
}
