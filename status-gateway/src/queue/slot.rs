//! One job, and the reports that are held for it.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use tokio::{sync::oneshot, time::Instant};

use super::fairness::{Class, Line, Place};
use crate::{
    auth::{Standing, Token},
    clock::Micros,
    job::{Job, Stamp},
    metrics::Dropped,
};

/// After a burst of this many writes, a job gets one per interval.
const WRITE_BURST: u32 = 10;
const WRITE_INTERVAL: Duration = Duration::from_secs(5);
const FIRST_BACKOFF: Duration = Duration::from_millis(100);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
const LONGEST_BACKOFF_IN_FLUSH: Duration = Duration::from_secs(1);
/// Unreviewed reports of a few pods are kept, so that one with a bad token can't push out all the good ones.
const MOST_HELD: usize = 4;

#[derive(Clone)]
pub struct Held {
    pub json: Bytes,
    pub stamp: Stamp,
    pub received: Instant,
    pub token: Arc<Token>,
}

impl Held {
    pub fn standing(&self) -> Standing {
        self.token.standing(self.received)
    }
}

pub struct Slot {
    pub job: Job,
    /// The list in whose time the job was last seen.
    pub listing: u32,
    /// Where it is filed now.
    pub place: Place,
    pub claimed: bool,
    /// Newest first. Only the last can be a reviewed one, as of the last `prune`.
    held: Vec<Held>,
    /// No report that arrived before this time is still owed a write.
    owed_since: Micros,
    /// When the job's writes, by any replica, will have been paid off at one per interval.
    paid_until: Instant,
    /// Differs between replicas, so that they don't all try a job the moment that it may be written again.
    jitter: Duration,
    failures: u32,
    failed_at: Instant,
    /// When it last lost its place in line for failing.
    sent_back: Micros,
    has_completed: bool,
    completion: Option<oneshot::Sender<()>>,
}

impl Slot {
    pub fn new(job: Job, listing: u32, jitter: Duration, now: Instant) -> Self {
        Self {
            has_completed: job.stored.complete,
            job,
            listing,
            place: Place::default(),
            claimed: false,
            held: Vec::new(),
            owed_since: 0,
            paid_until: now,
            jitter,
            failures: 0,
            failed_at: now,
            sent_back: 0,
            completion: None,
        }
    }

    pub fn held(&self) -> &[Held] {
        &self.held
    }

    /// For the job's first 100%, returns a channel that closes when that report is no longer held.
    pub fn hold(&mut self, report: Held, dropped: &Dropped) -> Option<oneshot::Receiver<()>> {
        let stamp = report.stamp;
        self.owed_since = if self.held.is_empty() { stamp.observed } else { self.owed_since.min(stamp.observed) };
        let at = self.held.iter().take_while(|held| held.stamp.rank() > stamp.rank()).count();
        self.held.reserve_exact(1);
        self.held.insert(at, report);

        let is_first_completion = stamp.complete && !self.has_completed;
        self.has_completed |= stamp.complete;
        let settled = is_first_completion.then(|| {
            let (sender, receiver) = oneshot::channel();
            self.completion = Some(sender);
            receiver
        });
        self.prune(dropped);
        settled
    }

    /// Takes in a newer version of the same job.
    pub fn update(&mut self, job: Job, now: Instant, dropped: &Dropped) {
        if job.stored != self.job.stored {
            self.paid_until = (self.paid_until.max(now) + WRITE_INTERVAL).min(now + WRITE_INTERVAL * WRITE_BURST);
            self.owed_since = self.owed_since.max(job.stored.observed);
            self.has_completed |= job.stored.complete;
            self.failures = 0;
        }
        // This one isn't dropped: it is the stored one.
        self.held.retain(|held| held.stamp != job.stored);
        self.job = job;
        self.prune(dropped);
    }

    pub fn succeed(&mut self, written: Stamp) {
        self.held.retain(|held| held.stamp != written);
        self.failures = 0;
    }

    pub fn fail(&mut self, now: Instant) {
        if let Some(newest) = self.held.first() {
            self.failures = self.failures.saturating_add(1);
            self.failed_at = now;
            // One failure is most often a conflict with the controller, which shouldn't cost the job its turn.
            if self.failures > 1 {
                self.sent_back = newest.stamp.observed + (now - newest.received).as_micros() as Micros;
            }
        }
    }

    /// Drops the reports that can never be the one to write.
    pub fn prune(&mut self, dropped: &Dropped) {
        let (mut at, mut has_reviewed) = (0, false);
        while let Some(report) = self.held.get(at) {
            let standing = report.standing();
            let is_repeated = || self.held[..at].iter().any(|newer| Arc::ptr_eq(&newer.token, &report.token));
            let reason = match standing {
                _ if has_reviewed || report.stamp.rank() <= self.job.stored.rank() => Some(&dropped.superseded),
                Standing::Refused => Some(&dropped.refused),
                Standing::Unreviewed if at + 1 >= MOST_HELD || is_repeated() => Some(&dropped.superseded),
                Standing::Unreviewed | Standing::Reviewed => None,
            };
            if let Some(reason) = reason {
                reason.inc();
                self.held.remove(at);
            } else {
                has_reviewed = standing == Standing::Reviewed;
                at += 1;
            }
        }
        if self.completion.is_some() && !self.holds_completion() {
            self.completion = None;
        }
        if self.held.is_empty() {
            self.held = Vec::new();
        }
    }

    /// Where it belongs now.
    pub fn wanted_place(&self, now: Instant, flushing: bool) -> Place {
        if self.held.is_empty() {
            return Place::default();
        }
        let class = self.class();
        let limited = class != Class::Completing && !flushing;
        let allowed = (self.paid_until + self.jitter).checked_sub(WRITE_INTERVAL * (WRITE_BURST - 1));
        let line = match allowed.filter(|_| limited).max(self.retry_at(flushing)) {
            _ if self.claimed => None,
            Some(due) if due > now => Some(Line::Later(due)),
            _ => Some(Line::Ready(class, self.last_turn())),
        };
        let bytes = self.held.iter().map(|held| held.json.len()).sum();
        Place { line, owed: Some((self.job.watched, self.owed_since)), bytes }
    }

    pub fn class(&self) -> Class {
        if self.holds_completion() && !self.job.stored.complete {
            Class::Completing
        } else if self.job.watched {
            Class::Watched
        } else {
            Class::Ordinary
        }
    }

    fn last_turn(&self) -> Micros {
        // A job whose writes fail goes to the back, or it would be the stalest for ever.
        match self.job.stored.observed.max(self.sent_back) {
            // Jobs without a status come before all others, in the order in which they reported.
            0 => Micros::MIN.saturating_add(self.owed_since),
            time => time,
        }
    }

    fn holds_completion(&self) -> bool {
        self.held.iter().any(|held| held.stamp.complete)
    }

    fn retry_at(&self, flushing: bool) -> Option<Instant> {
        let doublings = self.failures.checked_sub(1)?.min(10);
        let longest = if flushing { LONGEST_BACKOFF_IN_FLUSH } else { LONGEST_BACKOFF };
        Some(self.failed_at + (FIRST_BACKOFF * (1 << doublings)).min(longest))
    }
}
