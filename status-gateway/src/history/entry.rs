//! One job's points that aren't stored yet, and when they are due.

use std::{sync::Arc, time::Duration};

use tokio::time::Instant;
use trainyard_shared::{
    history::{Curves, Millis},
    report::Numbers,
};

use crate::{
    auth::Token,
    job::Job,
    queue::{Class, Line, Turn},
};

/// Between a job's writes lies a tenth of its age, within these bounds: a young curve changes the most.
const INTERVALS: (Duration, Duration) = (Duration::from_secs(5), Duration::from_secs(60));
const LONGEST_BACKOFF: Duration = Duration::from_mins(5);
const TRIES_IN_FLUSH: u8 = 4;
/// After this long without a report, a job's names and its unreviewed points are forgotten.
const IDLE: Duration = Duration::from_mins(15);
const MOST_UNREVIEWED_TOKENS: usize = 4;

pub struct Entry {
    pub uid: Box<str>,
    /// From tokens that have passed a review.
    curves: Curves,
    /// From tokens that wait for their first, the oldest first. They are apart, so that a refusal can undo them.
    unreviewed: Vec<(Arc<Token>, Curves)>,
    /// The line that it is filed in.
    pub line: Option<Line>,
    pub claimed: bool,
    /// Otherwise, creating the record saves reading it.
    pub may_be_stored: bool,
    end: End,
    first_report: Instant,
    last_report: Instant,
    last_turn: Option<Instant>,
    /// In a row.
    failures: u8,
    retry_at: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    NotYet,
    /// The job has finished, so its record goes first.
    Unwritten,
    Written,
}

impl Entry {
    pub fn new(job: &Job, now: Instant) -> Self {
        let mut entry = Self {
            uid: job.uid.clone(),
            curves: Curves::default(),
            unreviewed: Vec::new(),
            line: None,
            claimed: false,
            may_be_stored: job.stored.observed != 0,
            end: End::NotYet,
            first_report: now,
            last_report: now,
            last_turn: None,
            failures: 0,
            retry_at: now,
        };
        entry.observe(job);
        entry
    }

    pub fn observe(&mut self, job: &Job) {
        if let Some(time) = job.restarted {
            self.curves.mark_restart(time.get());
        }
        if job.is_finished && self.end == End::NotYet {
            self.end = End::Unwritten;
        }
    }

    pub fn add(&mut self, token: &Arc<Token>, time: Millis, report: &Numbers, now: Instant, most_bytes: usize) {
        self.last_report = now;
        self.apply_verdicts();
        let share = self.share_of(most_bytes);
        if token.is_trusted() {
            self.curves.add(time, report, share);
        } else if let Some((_, curves)) = self.unreviewed.iter_mut().find(|(known, _)| Arc::ptr_eq(known, token)) {
            curves.add(time, report, share);
        } else if !token.is_refused() {
            let mut curves = Curves::default();
            curves.add(time, report, share);
            self.unreviewed.drain(..self.unreviewed.len().saturating_sub(MOST_UNREVIEWED_TOKENS - 1));
            self.unreviewed.reserve_exact(1);
            self.unreviewed.push((token.clone(), curves));
        }
    }

    /// A passed review vouches for the reports before it, even if a later one has refused the token.
    fn apply_verdicts(&mut self) {
        self.unreviewed.retain(|(token, curves)| {
            let has_passed = token.has_passed();
            if has_passed {
                self.curves = self.curves.merged(curves);
            }
            !has_passed && !token.is_refused()
        });
    }

    fn share_of(&self, most_bytes: usize) -> usize {
        most_bytes / (self.unreviewed.len() + usize::from(!self.curves.is_empty())).max(1)
    }

    /// Catches up with reviews and with the memory that it may have. Returns the bytes that it holds.
    pub fn tidy(&mut self, now: Instant, most_bytes: usize) -> usize {
        self.apply_verdicts();
        if now >= self.last_report + IDLE {
            self.unreviewed.clear();
        }
        let share = self.share_of(most_bytes);
        let all = self.unreviewed.iter_mut().map(|(_, curves)| curves).chain([&mut self.curves]);
        all.map(|curves| {
            curves.shrink_to(share);
            curves.bytes()
        })
        .sum()
    }

    pub fn is_spent(&self, now: Instant) -> bool {
        let holds_nothing = !self.claimed && self.curves.is_empty() && self.unreviewed.is_empty();
        holds_nothing && (self.end != End::NotYet || now >= self.last_report + IDLE)
    }

    pub fn take_points(&mut self) -> Curves {
        self.apply_verdicts();
        self.curves.take_points()
    }

    /// The record's names become ours, so that new ones can't crowd out those that have a curve there.
    pub fn succeed(&mut self, stored: &Curves, now: Instant) {
        self.curves = self.curves.merged(&stored.without_points());
        (self.last_turn, self.failures) = (Some(now), 0);
        if self.end == End::Unwritten && self.curves.is_empty() {
            self.end = End::Written;
        }
    }

    /// Takes back the points that weren't stored.
    pub fn fail(&mut self, points: &Curves, now: Instant, is_passing: bool) {
        self.curves = self.curves.merged(points);
        self.failures = self.failures.saturating_add(1);
        let backoff = if is_passing {
            // By chance, so that replicas don't meet again.
            Duration::from_millis(fastrand::u64(100..600))
        } else {
            self.last_turn = Some(now);
            Duration::from_secs(1 << self.failures.min(10)).min(LONGEST_BACKOFF)
        };
        self.retry_at = now + backoff;
    }

    pub fn forget_failures(&mut self, now: Instant) {
        (self.failures, self.retry_at) = (0, now);
    }

    pub fn has_points(&self) -> bool {
        !self.curves.is_empty()
    }

    pub fn wanted_line(&self, now: Instant, flushing: bool) -> Option<Line> {
        if self.claimed || self.curves.is_empty() || (flushing && self.failures >= TRIES_IN_FLUSH) {
            return None;
        }
        let class = if self.end == End::Unwritten { Class::Completing } else { Class::Ordinary };
        let is_urgent = flushing || class == Class::Completing || self.failures > 0;
        let due = if is_urgent { self.retry_at } else { self.next_turn() };
        let turn = self.last_turn.map_or(Turn::First(self.first_report), Turn::After);
        Some(if due > now { Line::Later(due) } else { Line::Ready(class, turn) })
    }

    fn next_turn(&self) -> Instant {
        let last_turn = self.last_turn.unwrap_or(self.first_report);
        last_turn + ((last_turn - self.first_report) / 10).clamp(INTERVALS.0, INTERVALS.1)
    }
}
