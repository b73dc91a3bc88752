//! Keeps a runtime from being deleted while a TrainJob refers to it.

use std::sync::Arc;

use kube::{Client, api::Patch};
use serde_json::json;
use trainyard_shared::{names::RUNTIME_FINALIZER, object::Key};

use crate::{
    cache::Cache,
    error::Error,
    queue::{Outcome, Reconcile, Wake},
};

pub struct Finalizers {
    cache: Arc<Cache>,
    client: Client,
    enabled: bool,
}

impl Finalizers {
    pub fn new(cache: Arc<Cache>, client: Client, enabled: bool) -> Self {
        Self { cache, client, enabled }
    }
}

impl Reconcile for Finalizers {
    async fn reconcile(&self, key: &Key, _: &mut Wake) -> Result<Outcome, Error> {
        let runtimes = self.cache.runtimes(key);
        let Some(runtime) = runtimes.get(key) else { return Ok(Outcome::Settled) };
        let mut finalizers = runtime.metadata.finalizers.clone().unwrap_or_default();
        let is_held = finalizers.iter().any(|finalizer| finalizer == RUNTIME_FINALIZER);
        match (is_held, self.enabled && self.cache.usage().is_used(key)) {
            (true, false) => finalizers.retain(|finalizer| finalizer != RUNTIME_FINALIZER),
            // The API server takes no new finalizer on an object that is being deleted.
            (false, true) if runtime.metadata.deletion_timestamp.is_none() => finalizers.push(RUNTIME_FINALIZER.into()),
            _ => return Ok(Outcome::Settled),
        }
        let metadata = json!({ "resourceVersion": runtime.metadata.resource_version, "finalizers": finalizers });
        runtimes.patch(&self.client, key, Patch::Merge(json!({ "metadata": metadata }))).await?;
        Ok(Outcome::Settled)
    }
}
