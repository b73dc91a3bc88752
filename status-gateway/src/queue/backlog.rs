//! Which jobs are owed a write, and since when.

use std::collections::BTreeSet;

use tokio::time::Instant;

use crate::job::JobKey;

/// What one job is owed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Debt {
    /// It has a stall timeout.
    pub watched: bool,
    /// Its write has failed twice or more in a row.
    pub unwritable: bool,
    pub since: Instant,
}

#[derive(Debug, Clone, Copy)]
pub struct Backlog {
    pub jobs: usize,
    pub unwritable: usize,
    pub bytes: usize,
    /// Every report that was queued and arrived before this time is stored, or a newer one is.
    pub since: Option<Instant>,
}

/// The backlog of the jobs with a stall timeout.
#[derive(Debug, Clone)]
pub struct WatchedBacklog {
    pub since: Option<Instant>,
    /// The unwritable jobs that have waited longest.
    pub unwritable: Vec<JobKey>,
    /// Like `since`, leaving out exactly those.
    pub others_since: Option<Instant>,
}

type LongestFirst = BTreeSet<(Instant, JobKey)>;

#[derive(Default)]
struct Group {
    writable: LongestFirst,
    unwritable: LongestFirst,
}

#[derive(Default)]
pub struct Debts {
    watched: Group,
    ordinary: Group,
    bytes: usize,
}

impl Debts {
    pub fn refile(&mut self, job: &JobKey, from: Option<Debt>, to: Option<Debt>) {
        if from == to {
            return;
        }
        if let Some(debt) = from {
            self.set_of(debt).remove(&(debt.since, job.clone()));
        }
        if let Some(debt) = to {
            self.set_of(debt).insert((debt.since, job.clone()));
        }
    }

    pub fn resize(&mut self, from_bytes: usize, to_bytes: usize) {
        self.bytes = self.bytes + to_bytes - from_bytes;
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn backlog(&self) -> Backlog {
        let (watched, ordinary) = (&self.watched, &self.ordinary);
        let sets = [&watched.writable, &watched.unwritable, &ordinary.writable, &ordinary.unwritable];
        Backlog {
            jobs: sets.iter().map(|set| set.len()).sum(),
            unwritable: watched.unwritable.len() + ordinary.unwritable.len(),
            bytes: self.bytes,
            since: earliest(sets.map(BTreeSet::first)),
        }
    }

    pub fn watched_backlog(&self, most_named: usize) -> WatchedBacklog {
        let Group { writable, unwritable } = &self.watched;
        let first_unnamed = unwritable.iter().nth(most_named);
        WatchedBacklog {
            since: earliest([writable.first(), unwritable.first()]),
            unwritable: unwritable.iter().take(most_named).map(|(_, job)| job.clone()).collect(),
            others_since: earliest([writable.first(), first_unnamed]),
        }
    }

    fn set_of(&mut self, debt: Debt) -> &mut LongestFirst {
        let group = if debt.watched { &mut self.watched } else { &mut self.ordinary };
        if debt.unwritable { &mut group.unwritable } else { &mut group.writable }
    }
}

fn earliest<const N: usize>(entries: [Option<&(Instant, JobKey)>; N]) -> Option<Instant> {
    entries.into_iter().flatten().map(|(since, _)| *since).min()
}
