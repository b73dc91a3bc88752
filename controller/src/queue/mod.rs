//! A work queue and its workers.
//!
//! Kube's `Controller` has no priorities and no backoff per object, and one panic ends it.

pub mod metrics;
mod schedule;

use std::{
    panic::AssertUnwindSafe,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use futures::FutureExt;
use parking_lot::Mutex;
use tokio::{sync::Notify, task::JoinSet, time::Instant};
use trainyard_shared::object::Key;

pub use self::schedule::Priority;
use self::{metrics::Metrics, schedule::Schedule};
use crate::{election::Leadership, error::Error};

pub trait Reconcile: Send + Sync + 'static {
    fn reconcile(&self, key: &Key, wake: &mut Wake) -> impl Future<Output = Result<Outcome, Error>> + Send;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Settled,
    /// Nothing went wrong here, but the object isn't as it should be yet. It is retried after a backoff, as errors are.
    Unsettled,
}

/// When an object is due again without any change. It holds even if the reconcile then fails.
#[derive(Default)]
pub struct Wake(pub Option<Duration>);

pub struct Queue {
    schedule: Arc<Mutex<Schedule>>,
    changed: Notify,
    /// A standby's queue takes nothing, or it would keep the key of every job that ever was.
    open: AtomicBool,
    metrics: Metrics,
}

impl Queue {
    pub fn new(name: &str) -> prometheus::Result<Arc<Self>> {
        let schedule = Arc::<Mutex<Schedule>>::default();
        let metrics = Metrics::register(name, schedule.clone())?;
        Ok(Arc::new(Self { schedule, changed: Notify::new(), open: false.into(), metrics }))
    }

    pub fn add(&self, key: &Key, priority: Priority) {
        self.change(|schedule| schedule.add(key, priority));
    }

    pub fn add_after(&self, key: &Key, delay: Duration) {
        self.change(|schedule| schedule.add_after(key, delay));
    }

    /// Opens the queue and starts the workers. The future ends when they have, and dropping it stops them.
    pub fn work<R: Reconcile>(
        self: &Arc<Self>,
        reconciler: Arc<R>,
        workers: usize,
        leadership: &Leadership,
    ) -> impl Future<Output = ()> + use<R> {
        self.open.store(true, Ordering::SeqCst);
        self.metrics.workers.set(workers as i64);
        let mut tasks = JoinSet::new();
        for _ in 0..workers {
            let (queue, reconciler, leadership) = (self.clone(), reconciler.clone(), leadership.clone());
            tasks.spawn(async move { leadership.while_held(queue.serve(&*reconciler)).await });
        }
        async move { while tasks.join_next().await.is_some() {} }
    }

    /// Lets each worker end after its present reconcile.
    pub fn close(&self) {
        self.open.store(false, Ordering::SeqCst);
        self.changed.notify_waiters();
    }

    fn change(&self, change: impl FnOnce(&mut Schedule)) {
        if self.open.load(Ordering::SeqCst) {
            change(&mut self.schedule.lock());
            self.changed.notify_one();
        }
    }

    async fn next(&self) -> Option<Key> {
        loop {
            let mut changed = pin!(self.changed.notified());
            changed.as_mut().enable();
            if !self.open.load(Ordering::SeqCst) {
                return None;
            }
            let (taken, timer) = {
                let mut schedule = self.schedule.lock();
                (schedule.take(), schedule.next_timer())
            };
            if let Some((key, waited)) = taken {
                self.metrics.queue_time.observe(waited.as_secs_f64());
                // Another worker takes over the rest of the line, and the watch over the next timer.
                self.changed.notify_one();
                return Some(key);
            }
            match timer {
                Some(due) => drop(tokio::time::timeout_at(due, changed).await),
                None => changed.await,
            }
        }
    }

    async fn serve(&self, reconciler: &impl Reconcile) {
        while let Some(key) = self.next().await {
            let (started, mut wake) = (Instant::now(), Wake::default());
            let outcome = AssertUnwindSafe(reconciler.reconcile(&key, &mut wake)).catch_unwind().await;
            let outcome = outcome.unwrap_or_else(|_| {
                self.metrics.panics.inc();
                Err(Error::Internal("the reconcile panicked".into()))
            });
            let is_retried = !matches!(outcome, Ok(Outcome::Settled));
            self.schedule.lock().finish(&key, is_retried, wake.0);
            self.metrics.retries.inc_by(is_retried.into());
            self.record(&key, &outcome, &wake, started.elapsed());
            // A long run of reconciles that make no request would keep the watches from this thread.
            tokio::task::coop::consume_budget().await;
        }
    }

    fn record(&self, key: &Key, outcome: &Result<Outcome, Error>, wake: &Wake, took: Duration) {
        let result = match outcome {
            Ok(Outcome::Settled) if wake.0.is_some() => "requeue_after",
            Ok(Outcome::Settled) => "success",
            Ok(Outcome::Unsettled) | Err(Error::Stale) => "requeue",
            Err(error) => {
                tracing::warn!(object = %key, %error, "the reconcile failed; retrying");
                self.metrics.errors.inc();
                "error"
            }
        };
        self.metrics.results.with_label_values(&[result]).inc();
        self.metrics.reconcile_time.observe(took.as_secs_f64());
        self.metrics.work_time.observe(took.as_secs_f64());
    }
}
