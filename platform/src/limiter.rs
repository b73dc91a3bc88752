//! A token bucket on tokio's clock, so that tests can pause it.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};

use crate::fair::{self, Turnstile};

/// Allows `burst + qps × t` requests in any `t` seconds. Clones share one budget.
#[derive(Debug, Clone)]
pub struct Limiter(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    bucket: Mutex<Bucket>,
    /// Held by the waiter whose turn it is.
    turn: Turnstile,
    waiters: AtomicUsize,
    rate_changed: Notify,
}

#[derive(Debug)]
struct Bucket {
    qps: f64,
    burst: f64,
    tokens: f64,
    counted: Instant,
}

impl Limiter {
    pub fn new(qps: f64, burst: u32) -> Self {
        let burst = f64::from(burst.max(1));
        Self(Arc::new(Shared {
            bucket: Mutex::new(Bucket { qps, burst, tokens: burst, counted: Instant::now() }),
            turn: Turnstile::new(1, 1),
            waiters: AtomicUsize::new(0),
            rate_changed: Notify::new(),
        }))
    }

    /// Waits for a token. [Tenants](fair::on_behalf_of) take turns, and a wait that is cancelled uses none.
    pub async fn acquire(&self) {
        if self.try_acquire() {
            return;
        }
        let _waiting = Waiting::count(&self.0.waiters);
        let _turn = self.0.turn.enter(fair::current_tenant()).await;
        loop {
            let rate_changed = self.0.rate_changed.notified();
            let Err(wait) = self.0.bucket.lock().take() else { return };
            let _ = tokio::time::timeout(wait, rate_changed).await;
        }
    }

    /// Takes a token if there is one that nobody is waiting for.
    pub fn try_acquire(&self) -> bool {
        self.0.waiters.load(Ordering::Relaxed) == 0 && self.0.bucket.lock().take().is_ok()
    }

    /// How long `acquire` would wait if it were called now.
    pub fn delay(&self) -> Duration {
        self.0.bucket.lock().time_until(self.0.waiters.load(Ordering::Relaxed) as f64 + 1.0)
    }

    /// Changes the budget, for those who are already waiting too.
    pub fn set_rate(&self, qps: f64, burst: u32) {
        let mut bucket = self.0.bucket.lock();
        bucket.refill();
        (bucket.qps, bucket.burst) = (qps, f64::from(burst.max(1)));
        self.0.rate_changed.notify_waiters();
    }
}

impl Bucket {
    fn refill(&mut self) {
        let now = Instant::now();
        self.tokens = (self.tokens + (now - self.counted).as_secs_f64() * self.qps).min(self.burst);
        self.counted = now;
    }

    fn time_until(&mut self, tokens: f64) -> Duration {
        self.refill();
        if self.tokens >= tokens {
            return Duration::ZERO;
        }
        Duration::try_from_secs_f64((tokens - self.tokens) / self.qps).unwrap_or(Duration::from_secs(86_400))
    }

    fn take(&mut self) -> Result<(), Duration> {
        let wait = self.time_until(1.0);
        if !wait.is_zero() {
            return Err(wait);
        }
        self.tokens -= 1.0;
        Ok(())
    }
}

struct Waiting<'a>(&'a AtomicUsize);

impl<'a> Waiting<'a> {
    fn count(waiters: &'a AtomicUsize) -> Self {
        waiters.fetch_add(1, Ordering::Relaxed);
        Self(waiters)
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::{sleep, timeout};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_quiet_time_saves_up_one_burst_and_waiters_go_in_order() {
        let limiter = Limiter::new(2.0, 3);
        sleep(Duration::from_secs(60)).await;
        let start = Instant::now();
        let times = futures::future::join_all((0..6).map(|_| async {
            limiter.acquire().await;
            start.elapsed().as_millis()
        }));
        assert_eq!(times.await, [0, 0, 0, 500, 1000, 1500]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_tenant_does_not_wait_behind_all_of_anothers_requests() {
        let (limiter, start) = (Limiter::new(1.0, 1), Instant::now());
        let times = futures::future::join_all(["noisy"; 20].into_iter().chain(["quiet"]).map(async |tenant| {
            fair::on_behalf_of(tenant.into(), limiter.acquire()).await;
            start.elapsed().as_secs()
        }));
        assert_eq!(times.await.last(), Some(&3));
    }

    #[tokio::test(start_paused = true)]
    async fn a_cancelled_wait_uses_no_token() {
        let limiter = Limiter::new(1.0, 1);
        assert!(limiter.try_acquire() && !limiter.try_acquire());
        assert!(timeout(Duration::from_millis(250), limiter.acquire()).await.is_err());
        assert_eq!(limiter.delay(), Duration::from_millis(750));
        sleep(limiter.delay()).await;
        assert!(limiter.try_acquire());
    }

    #[tokio::test(start_paused = true)]
    async fn a_higher_rate_reaches_those_who_wait() {
        let (limiter, start) = (Limiter::new(0.001, 1), Instant::now());
        limiter.acquire().await;
        tokio::join!(limiter.acquire(), async {
            tokio::task::yield_now().await;
            limiter.set_rate(10.0, 1);
        });
        assert_eq!(start.elapsed(), Duration::from_millis(100));
    }
}
