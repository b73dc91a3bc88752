//! The time by the API server's clock, which is the one that dates tokens.
//!
//! By a wrong clock of our own, good tokens would be expired or not valid yet, and their jobs would seem silent.

use std::{
    sync::atomic::{AtomicI64, Ordering},
    time::Duration,
};

use k8s_openapi::jiff::fmt::rfc2822::DateTimeParser;
use tokio::time::Instant;

use crate::clock::{Micros, Moment, SECOND, TOLERATED_SKEW, micros_between};

/// A reply that took longer doesn't say well enough when it was made.
const SLOWEST_REPLY: Duration = Duration::from_secs(1);
const UNKNOWN: Micros = Micros::MIN;

pub struct ClusterTime {
    start: Instant,
    /// What the API server's clock showed at `start`.
    at_start: AtomicI64,
}

impl Default for ClusterTime {
    fn default() -> Self {
        Self { start: Instant::now(), at_start: UNKNOWN.into() }
    }
}

impl ClusterTime {
    /// Takes in the `Date` header of the reply to a request that was sent at `asked`.
    pub fn learn(&self, date: &[u8], asked: Instant) {
        let Ok(date) = DateTimeParser::new().parse_timestamp(date) else { return };
        if asked.elapsed() <= SLOWEST_REPLY {
            self.at_start.store(date.as_microsecond() - micros_between(self.start, asked), Ordering::Relaxed);
        }
    }

    /// In Unix seconds.
    pub fn seconds(&self, now: Moment) -> i64 {
        self.micros(now) / SECOND
    }

    /// Our own clock is the more exact, so it counts unless the API server's contradicts it.
    pub fn micros(&self, now: Moment) -> Micros {
        let at_start = self.at_start.load(Ordering::Relaxed);
        if at_start == UNKNOWN {
            return now.wall;
        }
        let theirs = at_start + micros_between(self.start, now.instant);
        let ours_is_wrong = (now.wall - theirs).abs() > TOLERATED_SKEW;
        if ours_is_wrong { theirs } else { now.wall }
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;

    const AN_HOUR_IN: &[u8] = b"Thu, 01 Jan 1970 01:00:00 GMT";

    fn when_ours_shows(time: &ClusterTime, seconds: i64) -> i64 {
        time.seconds(Moment { wall: seconds * SECOND, instant: Instant::now() })
    }

    #[tokio::test(start_paused = true)]
    async fn our_clock_counts_unless_the_api_server_contradicts_it() {
        let time = ClusterTime::default();
        assert_eq!(when_ours_shows(&time, 5), 5);
        time.learn(AN_HOUR_IN, Instant::now());
        sleep(Duration::from_secs(10)).await;
        assert_eq!([5, 3612, 9000].map(|ours| when_ours_shows(&time, ours)), [3610, 3612, 3610]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_slow_reply_says_nothing_about_the_time() {
        let (time, asked) = (ClusterTime::default(), Instant::now());
        sleep(Duration::from_secs(8)).await;
        time.learn(AN_HOUR_IN, asked);
        assert_eq!(when_ours_shows(&time, 5), 5);
    }
}
