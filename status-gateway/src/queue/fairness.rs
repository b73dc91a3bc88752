//! Whose turn it is.

use std::collections::BTreeSet;

use tokio::time::Instant;

use crate::{clock::Micros, job::JobKey};

/// A class that has been passed over this often in a row goes next.
const PATIENCE: u32 = 4;

/// In order of priority.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// At 100%, which isn't stored yet.
    Completing,
    /// With a stall timeout.
    Watched,
    Ordinary,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Line {
    /// With the time of its stored status, or of its last failed write.
    Ready(Class, Micros),
    Later(Instant),
}

/// Everything by which a job is filed. A report that replaces another changes none of it but `bytes`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Place {
    pub line: Option<Line>,
    /// Whether it has a stall timeout, and since when it is owed a write.
    pub owed: Option<(bool, Micros)>,
    pub bytes: usize,
}

#[derive(Debug, Clone, Copy)]
pub struct Backlog {
    pub jobs: usize,
    pub bytes: usize,
    /// Every report that was queued and arrived before this time is stored, or a newer one is.
    pub since: Option<Micros>,
    /// The same for jobs with a stall timeout.
    pub watched_since: Option<Micros>,
}

#[derive(Default)]
pub struct Lines {
    ready: [BTreeSet<(Micros, JobKey)>; 3],
    passed_over: [u32; 3],
    later: BTreeSet<(Instant, JobKey)>,
    owed: [BTreeSet<(Micros, JobKey)>; 2],
    bytes: usize,
}

impl Lines {
    pub fn refile(&mut self, job: &JobKey, from: Place, to: Place) {
        self.bytes = self.bytes + to.bytes - from.bytes;
        if from.line != to.line {
            match from.line {
                Some(Line::Ready(class, stored)) => self.ready[class as usize].remove(&(stored, job.clone())),
                Some(Line::Later(due)) => self.later.remove(&(due, job.clone())),
                None => false,
            };
            match to.line {
                Some(Line::Ready(class, stored)) => self.ready[class as usize].insert((stored, job.clone())),
                Some(Line::Later(due)) => self.later.insert((due, job.clone())),
                None => false,
            };
        }
        if from.owed != to.owed {
            if let Some((watched, since)) = from.owed {
                self.owed[usize::from(watched)].remove(&(since, job.clone()));
            }
            if let Some((watched, since)) = to.owed {
                self.owed[usize::from(watched)].insert((since, job.clone()));
            }
        }
    }

    pub fn has_ready(&self) -> bool {
        self.ready.iter().any(|line| !line.is_empty())
    }

    /// The jobs that must wait, the first to be due first.
    pub fn later(&self) -> impl Iterator<Item = &(Instant, JobKey)> {
        self.later.iter()
    }

    /// With `strictly`, a class waits until those above it are empty.
    pub fn choose(&mut self, strictly: bool, random: &mut fastrand::Rng) -> Option<JobKey> {
        let waiting = || (0..self.ready.len()).filter(|class| !self.ready[*class].is_empty());
        let overdue = waiting().find(|class| !strictly && self.passed_over[*class] >= PATIENCE);
        let chosen = overdue.or_else(|| waiting().next())?;
        for (class, count) in self.passed_over.iter_mut().enumerate() {
            *count = if class == chosen || self.ready[class].is_empty() { 0 } else { count.saturating_add(1) };
        }
        // Every replica sees the same stalest job. Chance keeps them from all writing it at once.
        let line = &self.ready[chosen];
        let stalest = (line.len() / 8).clamp(4, 256).min(line.len());
        line.iter().nth(random.usize(..stalest)).map(|(_, job)| job.clone())
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn backlog(&self) -> Backlog {
        let [other, watched] = self.owed.each_ref().map(|jobs| jobs.first().map(|(since, _)| *since));
        Backlog {
            jobs: self.owed.iter().map(BTreeSet::len).sum(),
            bytes: self.bytes,
            since: other.into_iter().chain(watched).min(),
            watched_since: watched,
        }
    }
}
