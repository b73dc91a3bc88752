//! Gathers what a plan is made from, out of the caches alone.

use trainyard_shared::{
    life::{Answers, Facts, Installation, Memory},
    render::{CompanionKind, snapshot},
};

use super::Reconciler;
use crate::{cache::Freshness, clock, queue::Turn};

impl Reconciler {
    /// `None` if there is no such job.
    pub(super) fn facts<'a>(&'a self, turn: &Turn, memory: &'a Memory, answers: &'a Answers) -> Option<Facts<'a>> {
        let (cache, key) = (&self.cache, &turn.key);
        let job = cache.jobs.get(key)?;
        let snapshot = key.sibling(&snapshot::name(&key.name));
        let hearing = cache.reception.lock().hearing(key, clock::steady());
        Some(Facts {
            jobset: cache.jobsets.get(key),
            last_known_jobset: cache.jobsets.last_known(key),
            pods: cache.pods_of(key),
            warnings: cache.warnings_of(key),
            runtime: job.runtime.as_ref().and_then(|runtime| cache.runtimes(runtime).get(runtime)),
            companions: cache.companions_of(key),
            last_known_snapshot: cache.companions(CompanionKind::ConfigMap).last_known(&snapshot),
            hearing,
            installation: Installation {
                config: &self.config,
                namespace: &self.namespace,
                authority: self.authority.borrow().clone(),
                has_jobset_api: *cache.jobsets.freshness.borrow() != Freshness::NotServed,
            },
            job,
            memory,
            answers,
            has_room: turn.has_room,
        })
    }
}
