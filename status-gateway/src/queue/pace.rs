//! How soon a job may be written again: its own share of the budget, and the backoff after failures.

use std::time::Duration;

use tokio::time::Instant;

/// After a burst of this many writes, a job gets one per interval.
const WRITE_BURST: u32 = 10;
const WRITE_INTERVAL: Duration = Duration::from_secs(5);
const FIRST_BACKOFF: Duration = Duration::from_millis(100);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
const LONGEST_BACKOFF_IN_FLUSH: Duration = Duration::from_secs(1);
const MOST_DOUBLINGS: u32 = 10;

pub struct Pace {
    /// When the job's writes, by any replica, will have been paid off at one per interval.
    paid_until: Instant,
    /// Differs between replicas, so that they don't all try a job the moment that it may be written again.
    jitter_millis: u16,
    /// In a row.
    failures: u32,
    failed_at: Instant,
}

impl Pace {
    pub fn new(jitter_millis: u16, now: Instant) -> Self {
        Self { paid_until: now, jitter_millis, failures: 0, failed_at: now }
    }

    pub fn count_write(&mut self, now: Instant) {
        let with_this_write = self.paid_until.max(now) + WRITE_INTERVAL;
        let most_debt = now + WRITE_INTERVAL * WRITE_BURST;
        self.paid_until = with_this_write.min(most_debt);
        self.forget_failures();
    }

    pub fn count_failure(&mut self, now: Instant) {
        self.failures = self.failures.saturating_add(1);
        self.failed_at = now;
    }

    pub fn forget_failures(&mut self) {
        self.failures = 0;
    }

    /// When it last failed, if it keeps failing. One failure is most often just a conflict with the controller.
    pub fn failed_again_at(&self) -> Option<Instant> {
        (self.failures > 1).then_some(self.failed_at)
    }

    /// When the job's share allows another write.
    pub fn share_allows_at(&self) -> Option<Instant> {
        let credit = WRITE_INTERVAL * (WRITE_BURST - 1);
        let jitter = Duration::from_millis(self.jitter_millis.into());
        (self.paid_until + jitter).checked_sub(credit)
    }

    /// `None` unless the last write failed.
    pub fn backoff_ends_at(&self, flushing: bool) -> Option<Instant> {
        let doublings = self.failures.checked_sub(1)?.min(MOST_DOUBLINGS);
        let longest = if flushing { LONGEST_BACKOFF_IN_FLUSH } else { LONGEST_BACKOFF };
        let backoff = FIRST_BACKOFF * (1 << doublings);
        Some(self.failed_at + backoff.min(longest))
    }
}
