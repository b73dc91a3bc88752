//! The write budget, which statuses and curves share.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};
use trainyard_platform::Limiter;

pub struct Budget {
    /// As configured.
    pub qps: f64,
    pub burst: u32,
    /// Paces the choice of jobs, so that each is chosen as late as possible.
    turns: Limiter,
    /// The same budget again, at the request itself: writes that waited for slow reviews would otherwise go at once.
    requests: Limiter,
    /// Set by a status write's `Retry-After`.
    pub(super) pause: Pause,
}

impl Budget {
    pub fn new(qps: f64, burst: u32) -> Self {
        let (turns, requests) = (Limiter::new(qps, burst), Limiter::new(qps, burst));
        Self { qps, burst, turns, requests, pause: Pause::default() }
    }

    pub(super) fn raise_to(&self, qps: f64) {
        self.turns.set_rate(qps.max(self.qps), self.burst);
        self.requests.set_rate(qps.max(self.qps), self.burst);
    }

    pub async fn turn(&self) {
        self.pause.ended().await;
        self.turns.acquire().await;
    }

    pub async fn request(&self) {
        self.pause.ended().await;
        self.requests.acquire().await;
    }
}

#[derive(Default)]
pub struct Pause(Mutex<Option<Instant>>);

impl Pause {
    /// So that it lasts at least this long from now.
    pub fn extend(&self, time: Duration) {
        let mut until = self.0.lock();
        *until = Some(Instant::now() + time).max(*until);
    }

    pub async fn ended(&self) {
        while let Some(until) = self.until() {
            sleep_until(until).await;
        }
    }

    fn until(&self) -> Option<Instant> {
        self.0.lock().filter(|until| *until > Instant::now())
    }
}
