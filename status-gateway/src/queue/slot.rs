//! One job: what is stored, what is held, and so where it belongs in the lines.

use tokio::{sync::oneshot, time::Instant};

use super::{
    backlog::Debt,
    fairness::{Class, Line},
    held::{Held, Reports},
    pace::Pace,
    ready::Turn,
    stored::Stored,
};
use crate::{
    clock::Moment,
    job::{Job, Stamp},
    metrics::Dropped,
};

/// Everything by which a job is filed. A report that replaces another changes none of it but `bytes`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Place {
    pub line: Option<Line>,
    pub debt: Option<Debt>,
    pub bytes: usize,
}

/// There is one for every job in the cluster, so each field counts.
pub struct Slot {
    pub job: Job,
    /// The list in whose time the job was last seen.
    pub listing: u32,
    pub claimed: bool,
    /// The line that it is filed in. The rest of its place follows from the other fields.
    line: Option<Line>,
    stored: Stored,
    reports: Reports,
    /// No report that arrived before this time is still owed a write.
    owed_since: Instant,
    /// The stamp and the arrival of the report that we last set out to write, by which we know it when it comes back.
    last_write: Option<Box<(Stamp, Instant)>>,
    pace: Pace,
    has_completed: bool,
    completion: Option<oneshot::Sender<()>>,
}

impl Slot {
    pub fn new(job: Job, listing: u32, jitter_millis: u16, now: Moment) -> Self {
        Self {
            stored: Stored::seen(job.stored, now),
            has_completed: job.stored.complete,
            job,
            listing,
            claimed: false,
            line: None,
            reports: Reports::default(),
            owed_since: now.instant,
            last_write: None,
            pace: Pace::new(jitter_millis, now.instant),
            completion: None,
        }
    }

    /// Newest first.
    pub fn held(&self) -> &[Held] {
        self.reports.all()
    }

    /// For the job's first 100%, returns a channel that closes when that report is no longer held.
    pub fn hold(&mut self, report: Held, dropped: &Dropped) -> Option<oneshot::Receiver<()>> {
        if self.reports.is_empty() || report.received < self.owed_since {
            self.owed_since = report.received;
        }
        let is_first_completion = report.stamp.complete && !self.has_completed;
        let settled = is_first_completion.then(|| self.await_completion());
        self.reports.insert(report);
        self.prune(dropped);
        settled
    }

    fn await_completion(&mut self) -> oneshot::Receiver<()> {
        let (sender, receiver) = oneshot::channel();
        self.has_completed = true;
        self.completion = Some(sender);
        receiver
    }

    /// Takes in a newer version of the same job.
    pub fn update(&mut self, job: Job, now: Moment, dropped: &Dropped) {
        self.reports.remove_stored(job.stored);
        if job.stored != self.job.stored {
            self.replace_stored(job.stored, now, dropped);
        }
        self.job = job;
        self.prune(dropped);
    }

    fn replace_stored(&mut self, stamp: Stamp, now: Moment, dropped: &Dropped) {
        let stored = match self.last_write.take().as_deref() {
            Some(&(written, received)) if written == stamp => Stored::ours(stamp, received),
            _ => Stored::seen(stamp, now),
        };
        let previous = std::mem::replace(&mut self.stored, stored);
        self.pace.count_write(now.instant);
        self.has_completed |= stamp.complete;
        self.reports.correct_stamps(now);
        self.reports.prune(|report| stored.yields_to(report) && !stored.has_overtaken(&previous, report), dropped);
        self.settle_debt();
    }

    /// The stored report makes up for those before it. Whatever its stamp says, one that is still held stays owed.
    fn settle_debt(&mut self) {
        if let (Some(stored), Some(first_held)) = (self.stored.arrival(), self.reports.first_arrival()) {
            self.owed_since = self.owed_since.max(stored.min(first_held));
        }
    }

    /// The newest report that may be written, with the stamp to write.
    pub fn prepare_write(&mut self, now: Moment) -> Option<Held> {
        self.reports.correct_stamps(now);
        let report = self.reports.newest_reviewed()?;
        report.stamp = self.stored.stamp_for_successor(report);
        self.last_write = Some(Box::new((report.stamp, report.received)));
        Some(report.clone())
    }

    pub fn succeed(&mut self, written: Stamp) {
        self.reports.remove_stored(written);
        self.pace.forget_failures();
    }

    pub fn fail(&mut self, now: Instant) {
        if !self.reports.is_empty() {
            self.pace.count_failure(now);
        }
    }

    /// Drops the reports that can never be the one to write.
    pub fn prune(&mut self, dropped: &Dropped) {
        self.reports.prune(|report| self.stored.yields_to(report), dropped);
        if self.completion.is_some() && !self.reports.has_completion() {
            self.completion = None;
        }
        if self.reports.is_empty() {
            self.pace.forget_failures();
        }
    }

    /// Where it is filed, unless it has changed since `choose_line`.
    pub fn place(&self) -> Place {
        if self.reports.is_empty() {
            return Place::default();
        }
        let unwritable = self.pace.failed_again_at().is_some();
        let debt = Debt { watched: self.job.watched, unwritable, since: self.owed_since };
        Place { line: self.line, debt: Some(debt), bytes: self.reports.bytes() }
    }

    pub fn choose_line(&mut self, now: Instant, flushing: bool) {
        self.line = self.wanted_line(now, flushing);
    }

    pub fn class(&self) -> Class {
        if self.reports.has_completion() && !self.job.stored.complete {
            Class::Completing
        } else if self.job.watched {
            Class::Watched
        } else {
            Class::Ordinary
        }
    }

    fn wanted_line(&self, now: Instant, flushing: bool) -> Option<Line> {
        if self.claimed || self.reports.is_empty() {
            return None;
        }
        let class = self.class();
        let may_exceed_share = class == Class::Completing || flushing;
        let share_allows = if may_exceed_share { None } else { self.pace.share_allows_at() };
        let due = share_allows.max(self.pace.backoff_ends_at(flushing));
        match due {
            Some(due) if due > now => Some(Line::Later(due)),
            _ => Some(Line::Ready(class, self.turn())),
        }
    }

    fn turn(&self) -> Turn {
        // A job whose writes fail goes to the back, or it would be the stalest for ever.
        let last_turn = self.stored.arrival().max(self.pace.failed_again_at());
        last_turn.map_or(Turn::First(self.owed_since), Turn::After)
    }
}
