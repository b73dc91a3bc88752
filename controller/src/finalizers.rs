//! Keeps a runtime from being deleted while a TrainJob refers to it.

use std::sync::Arc;

use kube::{Client, api::Patch};

use crate::{
    cache::Cache,
    error::Error,
    queue::{Outcome, Reconcile, Turn, Wake},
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
    async fn reconcile(&self, Turn { key, .. }: &Turn, _: &mut Wake) -> Result<Outcome, Error> {
        let runtimes = self.cache.runtimes(key);
        let Some(runtime) = runtimes.get(key) else { return Ok(Outcome::Settled) };
        if let Some(patch) = runtime.finalizer_patch(self.enabled && self.cache.usage().is_used(key)) {
            let patch = Patch::Json(serde_json::from_value(patch).map_err(Error::internal)?);
            runtimes.patch(&self.client, key, patch).await?;
        }
        Ok(Outcome::Settled)
    }
}
