//! One job's points that aren't stored yet, and when they are due.

use std::{sync::Arc, time::Duration};

use tokio::time::Instant;
use trainyard_shared::{
    history::{Curves, MOST_DRIFT, Millis},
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
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
/// They span some 8 s, which outlasts an API server's restart behind a load balancer.
const TRIES_IN_FLUSH: u8 = 6;
/// After this many failures in a row, a job has no priority and only one try in the flush.
const HOPELESS: u8 = 4;
/// After this long without a report, a job's names and its unreviewed points are forgotten.
const IDLE: Duration = Duration::from_mins(15);
const MOST_UNREVIEWED_TOKENS: usize = 4;
/// This many writes of a finished job go first: its last points may come late, but its pods may also never stop.
const LAST_WRITES: u8 = 3;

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
    /// Of the latest point.
    last_time: Millis,
    /// In a row, without those that passed.
    failures: u8,
    retry_at: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    NotYet,
    /// The job has finished, so its record goes first.
    Unwritten,
    Claimed,
    /// With how often.
    Written(u8),
}

/// Of a job's memory, in bytes.
struct Shares {
    reviewed: usize,
    each_unreviewed: usize,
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
            last_time: 0,
            failures: 0,
            retry_at: None,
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
        let is_tied = (time..time + MOST_DRIFT).contains(&self.last_time);
        let time = if is_tied { self.last_time + 1 } else { time };
        (self.last_report, self.last_time) = (now, time);
        self.apply_verdicts();
        let shares = self.shares_of(most_bytes);
        if token.is_trusted() {
            self.curves.add(time, report, shares.reviewed);
        } else if let Some((_, curves)) = self.unreviewed.iter_mut().find(|(known, _)| Arc::ptr_eq(known, token)) {
            curves.add(time, report, shares.each_unreviewed);
        } else if !token.is_refused() {
            let mut curves = Curves::default();
            curves.add(time, report, shares.each_unreviewed);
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
                self.curves.absorb(curves);
            }
            !has_passed && !token.is_refused()
        });
    }

    /// They are equal, except that the reviewed curves lose no name to points that may yet be refused.
    fn shares_of(&self, most_bytes: usize) -> Shares {
        let waiting = self.unreviewed.len();
        if waiting == 0 || self.curves.is_empty() {
            return Shares { reviewed: most_bytes, each_unreviewed: most_bytes / waiting.max(1) };
        }
        let reviewed = self.curves.fewest_bytes().clamp(most_bytes / (waiting + 1), most_bytes);
        Shares { reviewed, each_unreviewed: (most_bytes - reviewed) / waiting }
    }

    /// Catches up with reviews and with the memory that it may have. Returns the bytes that it holds.
    pub fn tidy(&mut self, now: Instant, most_bytes: usize) -> usize {
        self.apply_verdicts();
        if now >= self.last_report + IDLE {
            self.unreviewed.clear();
        }
        let shares = self.shares_of(most_bytes);
        self.curves.shrink_to(shares.reviewed);
        self.unreviewed.iter_mut().for_each(|(_, curves)| curves.shrink_to(shares.each_unreviewed));
        self.curves.bytes() + self.unreviewed.iter().map(|(_, curves)| curves.bytes()).sum::<usize>()
    }

    pub fn unreviewed_tokens(&self) -> impl Iterator<Item = &Arc<Token>> {
        self.unreviewed.iter().map(|(token, _)| token)
    }

    pub fn has_points(&self) -> bool {
        self.claimed || !self.curves.is_empty() || !self.unreviewed.is_empty()
    }

    pub fn is_spent(&self, now: Instant) -> bool {
        !self.has_points() && (self.end != End::NotYet || now >= self.last_report + IDLE)
    }

    pub fn take_points(&mut self) -> Curves {
        self.apply_verdicts();
        self.advance(End::Unwritten, End::Claimed);
        self.curves.take_points()
    }

    /// The record's names become ours, so that new ones can't crowd out those that have a curve there.
    pub fn succeed(&mut self, stored: &Curves, now: Instant) {
        self.curves = self.curves.merged(&stored.without_points());
        (self.last_turn, self.failures, self.retry_at) = (Some(now), 0, None);
        self.end = match self.end {
            End::Claimed => End::Written(1),
            End::Written(times) => End::Written(times.saturating_add(1)),
            other => other,
        };
    }

    /// Takes back the points that weren't stored.
    pub fn fail(&mut self, points: &Curves, now: Instant, is_passing: bool) {
        self.curves.absorb(points);
        self.advance(End::Claimed, End::Unwritten);
        if is_passing {
            // By chance, so that replicas don't meet again.
            self.retry_at = Some(now + Duration::from_millis(fastrand::u64(100..600)));
            return;
        }
        let backoff = FIRST_BACKOFF * (1 << self.failures.min(12));
        (self.last_turn, self.retry_at) = (Some(now), Some(now + backoff.min(LONGEST_BACKOFF)));
        self.failures = self.failures.saturating_add(1);
    }

    fn advance(&mut self, from: End, to: End) {
        if self.end == from {
            self.end = to;
        }
    }

    pub fn begin_flush(&mut self, now: Instant) {
        self.retry_at = None;
        if self.failures >= HOPELESS {
            (self.failures, self.last_turn) = (TRIES_IN_FLUSH - 1, Some(now));
        }
    }

    pub fn wanted_line(&self, now: Instant, flushing: bool) -> Option<Line> {
        if self.claimed || self.curves.is_empty() || (flushing && self.failures >= TRIES_IN_FLUSH) {
            return None;
        }
        let goes_first = matches!(self.end, End::Unwritten | End::Written(..LAST_WRITES)) && self.failures < HOPELESS;
        let is_due = flushing || (goes_first && self.end == End::Unwritten);
        let class = if goes_first { Class::Completing } else { Class::Ordinary };
        let due = self.retry_at.unwrap_or_else(|| if is_due { now } else { self.next_turn() });
        let turn = self.last_turn.map_or(Turn::First(self.first_report), Turn::After);
        Some(if due > now { Line::Later(due) } else { Line::Ready(class, turn) })
    }

    fn next_turn(&self) -> Instant {
        let last_turn = self.last_turn.unwrap_or(self.first_report);
        let longest = if self.end == End::NotYet { INTERVALS.1 } else { INTERVALS.0 };
        last_turn + ((last_turn - self.first_report) / 10).clamp(INTERVALS.0, longest)
    }
}
