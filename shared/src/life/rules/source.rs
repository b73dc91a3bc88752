//! What a job is rendered from: its own spec, and its snapshot of the runtime.
//!
//! The caches shed whichever of them is large. It is then read, in a turn that has room for it.

use super::{Halt, Planner, do_first};
use crate::{
    api::{Runtime, TrainJob},
    life::{Action, Job, StoredCompanion, StoredRuntime},
    manifest::{self, Bulk, Unreadable},
    render::{CompanionKind::ConfigMap, snapshot},
};

impl<'a> Planner<'a> {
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

    pub(super) fn decode_job(&self) -> Result<TrainJob, Halt> {
        self.job.decode(self.spec()?).map_err(invalid_spec)
    }

    /// `None` for a job that is too large to decode. One that has a JobSet lives on without that.
    pub(super) fn decode_running_job(&self) -> Result<Option<TrainJob>, Halt> {
        match self.job.decode(self.spec()?) {
            Err(Unreadable::TooLarge(_)) => Ok(None),
            decoded => decoded.map(Some).map_err(invalid_spec),
        }
    }

    /// The job's snapshot, or else the runtime as it is now. A job with a JobSet does without one that is too large.
    pub(super) fn runtime(&mut self) -> Result<Option<Runtime>, Halt> {
        let name = self.snapshot_name();
        if let Some(stored) = self.facts.companion(ConfigMap, &name) {
            do_first(self.adopt(ConfigMap, &name, stored)?)?;
            let unreadable = |error| format!("ConfigMap {name}: {error}; delete it to take a new snapshot");
            return match snapshot::read(self.snapshot(stored)?) {
                Err(snapshot::Error::TooManyMappings(_)) if self.facts.jobset.is_some() => Ok(None),
                read => read.map(Some).map_err(unreadable).map_err(Halt::invalid),
            };
        }
        // Kubeflow Trainer's snapshots lack our label, so the cache doesn't have them.
        self.memory.sought_snapshot |= self.answers.companion(ConfigMap, &name).is_some();
        if !self.memory.sought_snapshot && (self.facts.runtime.is_none() || !self.was_untouched()) {
            return Err(Halt::first(Action::ReadCompanion { kind: ConfigMap, name }));
        }
        // A deleted snapshot is restored as it was, and not from today's runtime, unless the cache had shed it.
        let deleted = self.facts.last_known_snapshot.as_deref().filter(|deleted| self.job.owns(*deleted));
        let deleted = deleted.and_then(|deleted| deleted.snapshot.as_ref()?.text());
        if let Some(runtime) = deleted.and_then(|text| snapshot::read(text).ok()) {
            return Ok(Some(runtime));
        }
        self.facts.runtime.as_deref().map_or(Ok(None), |stored| self.decode_runtime(stored))
    }

    pub(super) fn spec(&self) -> Result<&'a str, Halt> {
        let is_same = |read: &&Job| (&read.uid, read.generation) == (&self.job.uid, self.job.generation);
        let read = self.answers.job().map(|read| read.filter(is_same).map(|read| &read.spec));
        self.text(&self.job.spec, Action::ReadJob, read)
    }

    fn snapshot(&self, stored: &'a StoredCompanion) -> Result<&'a str, Halt> {
        let Some(cached) = &stored.snapshot else { return Ok("") };
        let action = Action::ReadCompanion { kind: ConfigMap, name: self.snapshot_name() };
        let read = self.answers.companion_from(&action);
        let read = read.map(|read| read.filter(|read| read.uid == stored.uid)?.snapshot.as_ref());
        self.text(cached, action, read)
    }

    fn decode_runtime(&self, stored: &'a StoredRuntime) -> Result<Option<Runtime>, Halt> {
        let read = self.answers.runtime().map(|read| read.map(|read| &read.manifest));
        match manifest::decode(self.text(&stored.manifest, Action::ReadRuntime, read)?) {
            Err(Unreadable::TooLarge(_)) if self.facts.jobset.is_some() => Ok(None),
            decoded => decoded.map(Some).map_err(|error| Halt::invalid(StoredRuntime::explain(&error))),
        }
    }

    /// `read` is what `action` has found, if it was carried out.
    fn text(&self, cached: &'a Bulk, action: Action, read: Option<Option<&'a Bulk>>) -> Result<&'a str, Halt> {
        self.make_room_for(cached)?;
        match cached.text() {
            Some(text) => Ok(text),
            None => read.ok_or(Halt::first(action))?.and_then(Bulk::text).ok_or(Halt::Behind),
        }
    }

    pub(super) fn make_room_for(&self, bulk: &Bulk) -> Result<(), Halt> {
        if bulk.is_large() && !self.facts.has_room { Err(Halt::NeedsRoom) } else { Ok(()) }
    }
}

fn invalid_spec(error: Unreadable) -> Halt {
    Halt::invalid(format!("spec: {error}"))
}
