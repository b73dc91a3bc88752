//! The wall clock, which replicas share and which may jump, and the monotonic one, which measures every wait.

use std::{sync::Arc, time::Duration};

use k8s_openapi::jiff::Timestamp;
use tokio::time::Instant;

/// Microseconds of Unix time.
pub type Micros = i64;
pub const SECOND: Micros = 1_000_000;
/// Wall clocks that differ by more than this aren't just a little off: one of them is wrong.
pub const TOLERATED_SKEW: Micros = 3 * SECOND;

pub fn timestamp(time: Micros) -> Timestamp {
    Timestamp::from_microsecond(time).unwrap_or_default()
}

/// Zero if `to` is the earlier one.
pub fn micros_between(from: Instant, to: Instant) -> Micros {
    to.saturating_duration_since(from).as_micros() as Micros
}

/// Reads both clocks. Tests bring a wall clock of their own.
#[derive(Clone)]
pub struct Clock(Arc<dyn Fn() -> Micros + Send + Sync>);

impl Clock {
    pub fn system() -> Self {
        Self::new(|| Timestamp::now().as_microsecond())
    }

    pub fn new(wall: impl Fn() -> Micros + Send + Sync + 'static) -> Self {
        Self(Arc::new(wall))
    }

    pub fn now(&self) -> Moment {
        Moment { wall: self.0(), instant: Instant::now() }
    }
}

/// One moment on both clocks.
#[derive(Debug, Clone, Copy)]
pub struct Moment {
    pub wall: Micros,
    pub instant: Instant,
}

impl Moment {
    /// This moment's wall time less the age of `instant`, so no jump in between affects it. At most this moment.
    pub fn wall_at(self, instant: Instant) -> Micros {
        self.wall - micros_between(instant, self.instant)
    }

    /// When the wall clock, as it is set now, showed `wall`. At most this moment.
    pub fn instant_at(self, wall: Micros) -> Instant {
        let age = Duration::from_micros((self.wall - wall).max(0).unsigned_abs());
        self.instant.checked_sub(age).unwrap_or(self.instant)
    }
}

/// A wall clock that follows tokio's paused one, and that a test can set.
#[cfg(test)]
#[derive(Clone)]
pub struct TestClock {
    start: Instant,
    error: Arc<std::sync::atomic::AtomicI64>,
}

#[cfg(test)]
impl TestClock {
    const START: Micros = 1_000_000 * SECOND;

    pub fn starting_at(start: Instant) -> Self {
        Self { start, error: Arc::default() }
    }

    /// From now on it is this many seconds ahead of the true time.
    pub fn set_error(&self, seconds: i64) {
        self.error.store(seconds * SECOND, std::sync::atomic::Ordering::Relaxed);
    }

    pub fn true_time(&self, instant: Instant) -> Micros {
        Self::START + micros_between(self.start, instant)
    }

    pub fn clock(&self) -> Clock {
        let this = self.clone();
        Clock::new(move || this.true_time(Instant::now()) + this.error.load(std::sync::atomic::Ordering::Relaxed))
    }
}
