//! When reports arrive.

use std::collections::BTreeSet;

use k8s_openapi::jiff::Timestamp;
use parking_lot::Mutex;
use tokio::time::Instant;

/// Microseconds of Unix time: the clock that replicas share.
pub type Micros = i64;
pub const SECOND: Micros = 1_000_000;

pub fn wall() -> Micros {
    Timestamp::now().as_microsecond()
}

pub fn timestamp(time: Micros) -> Timestamp {
    Timestamp::from_microsecond(time).unwrap_or_default()
}

/// One moment on both clocks. The wall clock orders reports, and the monotonic one measures waits.
#[derive(Debug, Clone, Copy)]
pub struct Moment {
    pub wall: Micros,
    pub instant: Instant,
}

/// Stamps requests, and knows which of them haven't reached the queue yet.
#[derive(Default)]
pub struct Arrivals(Mutex<State>);

#[derive(Default)]
struct State {
    latest: Micros,
    open: BTreeSet<Micros>,
    turned_away: bool,
}

pub struct Arrival<'a> {
    pub moment: Moment,
    arrivals: &'a Arrivals,
}

impl Arrivals {
    /// Stamps always rise, even when the wall clock is set back.
    pub fn arrive(&self) -> Arrival<'_> {
        let (now, instant) = (wall(), Instant::now());
        let mut state = self.0.lock();
        let wall = now.max(state.latest + 1);
        state.latest = wall;
        state.open.insert(wall);
        Arrival { moment: Moment { wall, instant }, arrivals: self }
    }

    /// Every report that arrived before this time has been queued or refused.
    pub fn settled_until(&self) -> Micros {
        let now = self.arrive();
        let oldest = self.0.lock().open.first().copied();
        oldest.unwrap_or(now.moment.wall)
    }

    /// Notes that a request which may have been a good report was refused through no fault of its own.
    pub fn turn_away(&self) {
        self.0.lock().turned_away = true;
    }

    /// Whether that has happened since the last call.
    pub fn take_turned_away(&self) -> bool {
        std::mem::take(&mut self.0.lock().turned_away)
    }
}

impl Drop for Arrival<'_> {
    fn drop(&mut self) {
        self.arrivals.0.lock().open.remove(&self.moment.wall);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_open_request_holds_the_settled_time_back() {
        let arrivals = Arrivals::default();
        let (first, second) = (arrivals.arrive(), arrivals.arrive());
        assert_eq!(arrivals.settled_until(), first.moment.wall);
        drop(first);
        assert_eq!(arrivals.settled_until(), second.moment.wall);
    }

    #[test]
    fn stamps_rise_after_the_clock_is_set_back() {
        let ahead = wall() + 60 * SECOND;
        let arrivals = Arrivals(Mutex::new(State { latest: ahead, ..State::default() }));
        assert_eq!(arrivals.arrive().moment.wall, ahead + 1);
    }
}
