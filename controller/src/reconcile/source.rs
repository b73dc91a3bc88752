//! What a job is rendered from: its snapshot of the runtime, and the installation's settings.

use trainyard_shared::{
    api::Runtime,
    config::Configuration,
    render::{CompanionKind, Settings, StatusEndpoint, snapshot},
};

use super::{Pass, conflict, invalid};
use crate::{error::Error, key::Key};

pub fn endpoint(config: &Configuration, namespace: &str, ca: String) -> StatusEndpoint {
    let (service, port) = (config.status_service_name().into(), config.status_server.port);
    StatusEndpoint { service, namespace: namespace.into(), port, ca }
}

impl Pass<'_> {
    pub(super) fn snapshot_key(&self) -> Key {
        self.job.key.sibling(&snapshot::name(&self.job.key.name))
    }

    /// Whether nothing was ever made for this job. Then it has no reads to make before its first writes.
    pub(super) fn is_untouched(&self) -> bool {
        self.job.is_new()
            && self.cache.jobsets.last_known(&self.job.key).is_none()
            && self.cache.companions(CompanionKind::ConfigMap).last_known(&self.snapshot_key()).is_none()
    }

    /// The job's snapshot, or else the runtime as it is now.
    pub(super) async fn runtime(&mut self) -> Result<Option<Runtime>, Error> {
        let (key, config_maps) = (self.snapshot_key(), self.cache.companions(CompanionKind::ConfigMap));
        let current = self.job.runtime.as_ref().and_then(|key| self.cache.runtimes(key).get(key));
        let mut stored = config_maps.get(&key);
        // Kubeflow Trainer's snapshots lack our label, so the cache doesn't have them.
        if stored.is_none() && !self.notes.sought_snapshot && (current.is_none() || !self.is_untouched()) {
            if let Some(found) = config_maps.fetch(self.client, &key).await? {
                stored = Some(self.adopt(config_maps, &key, found).await?);
            }
            self.notes.sought_snapshot = true;
        }
        if let Some(stored) = stored {
            if stored.owner.as_deref() != Some(&self.job.uid) {
                return Err(conflict("ConfigMap", &key));
            }
            let unreadable =
                |error| invalid(format!("ConfigMap {}: {error}; delete it to take a new snapshot", key.name));
            return snapshot::read(stored.snapshot.as_deref().unwrap_or_default()).map(Some).map_err(unreadable);
        }
        let deleted = config_maps.last_known(&key).filter(|deleted| deleted.owner.as_deref() == Some(&self.job.uid));
        match deleted.and_then(|deleted| snapshot::read(deleted.snapshot.as_deref()?).ok()) {
            Some(runtime) => Ok(Some(runtime)),
            None => current.map(|runtime| runtime.decode().map_err(invalid)).transpose(),
        }
    }

    pub(super) fn ca(&self) -> Option<String> {
        self.shared.authority.borrow().as_ref().map(|authority| authority.pem.clone())
    }

    /// `None` if the job's pods report progress and there is no CA for them yet.
    pub(super) fn settings(&self, reports: bool) -> Option<Settings> {
        let status =
            if reports { Some(endpoint(&self.shared.config, &self.shared.namespace, self.ca()?)) } else { None };
        Some(Settings { status })
    }
}
