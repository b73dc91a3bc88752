//! Whose turn it is.

use std::collections::BTreeSet;

use tokio::{
    sync::Notify,
    time::{Instant, timeout_at},
};

use super::ready::{Ready, Turn};
use crate::job::JobKey;

/// A class that has been passed over this often in a row goes next.
const PATIENCE: u32 = 4;

/// In order of priority.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// Its end isn't stored yet: 100% in a status, or a finished job's last points in a record.
    Completing,
    /// With a stall timeout.
    Watched,
    Ordinary,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Line {
    Ready(Class, Turn),
    Later(Instant),
}

/// When a job may next be written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outlook {
    Ready,
    Due(Instant),
    Empty,
}

/// Looks again whenever a job falls due, or the lines have `changed`. For one caller at a time.
pub async fn until_ready(changed: &Notify, look: impl Fn() -> Outlook) {
    loop {
        match look() {
            Outlook::Ready => return,
            Outlook::Due(due) => drop(timeout_at(due, changed.notified()).await),
            Outlook::Empty => changed.notified().await,
        }
    }
}

#[derive(Default)]
pub struct Lines {
    ready: [Ready; 3],
    passed_over: [u32; 3],
    later: BTreeSet<(Instant, JobKey)>,
}

impl Lines {
    pub fn refile(&mut self, job: &JobKey, from: Option<Line>, to: Option<Line>) {
        if from == to {
            return;
        }
        match from {
            Some(Line::Ready(class, turn)) => self.ready[class as usize].remove(turn, job),
            Some(Line::Later(due)) => {
                self.later.remove(&(due, job.clone()));
            }
            None => {}
        }
        match to {
            Some(Line::Ready(class, turn)) => self.ready[class as usize].insert(turn, job),
            Some(Line::Later(due)) => {
                self.later.insert((due, job.clone()));
            }
            None => {}
        }
    }

    pub fn has_ready(&self) -> bool {
        self.ready.iter().any(|line| !line.is_empty())
    }

    pub fn outlook(&self) -> Outlook {
        if self.has_ready() {
            return Outlook::Ready;
        }
        self.later.first().map_or(Outlook::Empty, |(due, _)| Outlook::Due(*due))
    }

    /// The jobs that must wait, the first to be due first.
    pub fn later(&self) -> impl Iterator<Item = &(Instant, JobKey)> {
        self.later.iter()
    }

    /// Those of them whose time has come.
    pub fn due(&self, now: Instant) -> Vec<JobKey> {
        self.later().take_while(|(due, _)| *due <= now).map(|(_, job)| job.clone()).collect()
    }

    /// With `strictly`, a class waits until those above it are empty.
    pub fn choose(&mut self, strictly: bool, random: &mut fastrand::Rng) -> Option<JobKey> {
        let waiting = || (0..self.ready.len()).filter(|class| !self.ready[*class].is_empty());
        let overdue = waiting().find(|class| !strictly && self.passed_over[*class] >= PATIENCE);
        let chosen = overdue.or_else(|| waiting().next())?;
        for (class, count) in self.passed_over.iter_mut().enumerate() {
            *count = if class == chosen || self.ready[class].is_empty() { 0 } else { count.saturating_add(1) };
        }
        self.ready[chosen].choose(random)
    }
}
