//! A runtime in the cache.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{
    api::{Runtime, RuntimeKind},
    names::annotation::LAST_APPLIED,
};

/// Its spec stays text, so that one that we can't decode still gets and loses its finalizer.
#[derive(Deserialize)]
pub struct StoredRuntime {
    kind: Option<RuntimeKind>,
    #[serde(deserialize_with = "without_bookkeeping")]
    pub metadata: ObjectMeta,
    spec: Option<Box<RawValue>>,
}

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
