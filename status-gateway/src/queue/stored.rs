//! Whether a held report is newer than the stored one, which may have been stamped by a wrong clock.

use tokio::time::Instant;

use super::held::{Held, monotonic_rank};
use crate::{
    clock::{Moment, TOLERATED_SKEW},
    job::Stamp,
};

/// A job's stored report, placed on this replica's monotonic clock.
#[derive(Debug, Clone, Copy)]
pub struct Stored {
    stamp: Stamp,
    /// It can't have arrived later than this, whatever its stamp says.
    arrived_by: Instant,
    /// When it arrived if its stamp is right, and never after `arrived_by`.
    arrived_about: Instant,
    was_in_the_future: bool,
}

impl Stored {
    /// One that we first see `now`.
    pub fn seen(stamp: Stamp, now: Moment) -> Self {
        Self {
            stamp,
            arrived_by: now.instant,
            arrived_about: now.instant_at(stamp.observed),
            was_in_the_future: stamp.observed > now.wall + TOLERATED_SKEW,
        }
    }

    /// One that we received and wrote.
    pub fn ours(stamp: Stamp, received: Instant) -> Self {
        Self { stamp, arrived_by: received, arrived_about: received, was_in_the_future: false }
    }

    /// `None` if the job has no stored report.
    pub fn arrival(&self) -> Option<Instant> {
        (self.stamp.observed != 0).then_some(self.arrived_about)
    }

    pub fn yields_to(&self, report: &Held) -> bool {
        let is_certainly_beaten = report.rank() > monotonic_rank(self.arrived_by, self.stamp.complete);
        if is_certainly_beaten {
            return true;
        }
        if report.received > self.arrived_by && self.is_far_ahead_of(report) {
            return true;
        }
        if self.was_in_the_future {
            // Either may be the newer. But to undo 100% with an earlier report would make a finished job seem to hang.
            let would_undo_completion = self.stamp.complete && !report.stamp.complete;
            return !would_undo_completion;
        }
        report.stamp.rank() > self.stamp.rank()
    }

    /// Whether the report is known to be older than this one, though only stamps from the future have been stored.
    ///
    /// A replica writes its newest report, so its second write holds one that came after its first. Without this, a
    /// report would stay held for as long as a replica with a wrong clock takes all of the job's turns.
    pub fn has_overtaken(&self, previous: &Self, report: &Held) -> bool {
        let stamps_say_nothing = self.was_in_the_future && previous.was_in_the_future;
        stamps_say_nothing && !report.stamp.complete && report.received < previous.arrived_by
    }

    /// The stamp to write for a report that this one yields to. A small skew never shows as a step back in time.
    pub fn stamp_for_successor(&self, report: &Held) -> Stamp {
        let seems_older = report.stamp.rank() <= self.stamp.rank();
        if seems_older && !self.is_far_ahead_of(report) {
            Stamp { observed: report.stamp.observed.max(self.stamp.observed + 1), ..report.stamp }
        } else {
            report.stamp
        }
    }

    fn is_far_ahead_of(&self, report: &Held) -> bool {
        self.stamp.observed >= report.stamp.observed + TOLERATED_SKEW
    }
}
