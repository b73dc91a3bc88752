//! The controller's two clocks.

use std::{
    ops::{Add, Sub},
    time::Duration,
};

use k8s_openapi::jiff::Timestamp;

#[derive(Clone, Copy, Debug)]
pub struct Now {
    /// For what is stored or asked for in calendar time: conditions, deadlines, the time to live.
    pub wall: Timestamp,
    /// For silences.
    pub steady: Steady,
}

/// A moment on this process's monotonic clock. It means nothing to another process, so it is never stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Steady(Duration);

impl Steady {
    pub fn since_start(uptime: Duration) -> Self {
        Self(uptime)
    }

    /// Zero if the other moment is the later one.
    pub fn since(self, earlier: Self) -> Duration {
        self.0.saturating_sub(earlier.0)
    }
}

impl Add<Duration> for Steady {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self(self.0.saturating_add(span))
    }
}

impl Sub<Duration> for Steady {
    type Output = Self;

    fn sub(self, span: Duration) -> Self {
        Self(self.0.saturating_sub(span))
    }
}

/// The time from one reading of a wall clock to another, or zero if it went back.
pub(super) fn span(from: Timestamp, to: Timestamp) -> Duration {
    to.duration_since(from).try_into().unwrap_or_default()
}
