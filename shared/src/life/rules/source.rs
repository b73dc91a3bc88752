//! What a job is rendered from: its snapshot of the runtime.

use super::{Halt, Planner, do_first};
use crate::{
    api::Runtime,
    life::{Action, StoredCompanion},
    render::{CompanionKind::ConfigMap, snapshot},
};

impl Planner<'_> {
    pub(super) fn snapshot_name(&self) -> String {
        snapshot::name(&self.job.key.name)
    }

    /// Whether nothing was made for this job before this turn. Then it has no reads to make before its first writes.
    pub(super) fn was_untouched(&self) -> bool {
        let snapshot = self.snapshot_name();
        let is_snapshot_new = self.facts.last_known_snapshot.is_none()
            || self.answers.did(|action| matches!(action, Action::CreateCompanion { name, .. } if *name == snapshot));
        self.job.is_new() && self.facts.last_known_jobset.is_none() && is_snapshot_new
    }

    /// The job's snapshot, or else the runtime as it is now.
    pub(super) fn runtime(&mut self) -> Result<Option<Runtime>, Halt> {
        let name = self.snapshot_name();
        if let Some(stored) = self.facts.companion(ConfigMap, &name) {
            do_first(self.adopt(ConfigMap, &name, stored)?)?;
            let unreadable = |error| format!("ConfigMap {name}: {error}; delete it to take a new snapshot");
            return read(stored).map(Some).map_err(unreadable).map_err(Halt::invalid);
        }
        // Kubeflow Trainer's snapshots lack our label, so the cache doesn't have them.
        self.memory.sought_snapshot |= self.answers.companion(ConfigMap, &name).is_some();
        if !self.memory.sought_snapshot && (self.facts.runtime.is_none() || !self.was_untouched()) {
            return Err(Halt::first(Action::ReadCompanion { kind: ConfigMap, name }));
        }
        // A deleted snapshot is restored as it was, and not from today's runtime.
        let deleted = self.facts.last_known_snapshot.as_deref().filter(|deleted| self.job.owns(*deleted));
        if let Some(runtime) = deleted.and_then(|deleted| read(deleted).ok()) {
            return Ok(Some(runtime));
        }
        self.facts.runtime.as_ref().map(|runtime| runtime.decode().map_err(Halt::invalid)).transpose()
    }
}

fn read(stored: &StoredCompanion) -> Result<Runtime, snapshot::Error> {
    snapshot::read(stored.snapshot.as_deref().unwrap_or_default())
}
