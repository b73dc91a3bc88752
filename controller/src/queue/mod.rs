//! A work queue, which gives each turn a task of its own.
//!
//! Kube's `Controller` has no priorities and no backoff per object, and one panic ends it.

pub mod metrics;
mod schedule;
#[cfg(test)]
mod tests;

use std::{
    panic::AssertUnwindSafe,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use futures::FutureExt;
use parking_lot::Mutex;
use tokio::{sync::Notify, task::JoinSet, time::Instant};
use tokio_util::task::AbortOnDropHandle;
use trainyard_platform::{Lane, fair::on_behalf_of};
use trainyard_shared::object::Key;

pub use self::schedule::{Outcome, Priority, Turn};
use self::{metrics::Metrics, schedule::Schedule};
use crate::{election::Leadership, error::Error};

/// For the turns that have room for large text.
static LARGE: Lane = Lane::new("large-jobs");

pub trait Reconcile: Send + Sync + 'static {
    fn reconcile(&self, turn: &Turn, wake: &mut Wake) -> impl Future<Output = Result<Outcome, Error>> + Send;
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
        self.change(|schedule| schedule.add_after(key, delay, Priority::Routine));
    }

    /// Opens the queue and starts handing out turns. The future ends after the last, and dropping it stops them.
    pub fn work<R: Reconcile>(
        self: &Arc<Self>,
        reconciler: Arc<R>,
        workers: usize,
        leadership: &Leadership,
    ) -> impl Future<Output = ()> + use<R> {
        self.open.store(true, Ordering::SeqCst);
        self.schedule.lock().workers = workers;
        self.metrics.workers.set(workers as i64);
        AbortOnDropHandle::new(tokio::spawn(self.clone().dispatch(reconciler, leadership.clone()))).map(drop)
    }

    /// Lets the turns that are under way end, and begins no more.
    pub fn close(&self) {
        self.open.store(false, Ordering::SeqCst);
        self.changed.notify_one();
    }

    fn change(&self, change: impl FnOnce(&mut Schedule)) {
        if self.open.load(Ordering::SeqCst) {
            change(&mut self.schedule.lock());
            self.changed.notify_one();
        }
    }

    async fn dispatch<R: Reconcile>(self: Arc<Self>, reconciler: Arc<R>, leadership: Leadership) {
        let mut turns = JoinSet::new();
        while let Some(turn) = self.next().await {
            while turns.try_join_next().is_some() {}
            self.metrics.queue_time.observe(turn.waited.as_secs_f64());
            // Boxed, because tokio aligns a task, and glibc is bad at reusing large aligned blocks.
            turns.spawn(Box::pin(self.clone().serve(turn, reconciler.clone(), leadership.clone())));
        }
        while turns.join_next().await.is_some() {}
    }

    async fn next(&self) -> Option<Turn> {
        while self.open.load(Ordering::SeqCst) {
            let (taken, timer) = {
                let mut schedule = self.schedule.lock();
                (schedule.take(), schedule.next_timer())
            };
            match (taken, timer) {
                (Some(turn), _) => return Some(turn),
                (None, Some(due)) => drop(tokio::time::timeout_at(due, self.changed.notified()).await),
                (None, None) => self.changed.notified().await,
            }
        }
        None
    }

    async fn serve<R: Reconcile>(self: Arc<Self>, turn: Turn, reconciler: Arc<R>, leadership: Leadership) {
        let started = Instant::now();
        let reconcile = on_behalf_of(turn.key.namespace.clone(), self.clone().reconcile(turn.clone(), reconciler));
        let while_leading = async move { leadership.while_held(reconcile).await };
        let ended = if turn.has_room { LARGE.run(while_leading).await } else { Ok(while_leading.await) };
        let (outcome, wake) = match ended {
            Ok(Some(ended)) => ended,
            Ok(None) => (Ok(Outcome::Unsettled), Wake(None)),
            Err(error) => (Err(Error::internal(error)), Wake(None)),
        };
        let settled = *outcome.as_ref().unwrap_or(&Outcome::Unsettled);
        self.change(|schedule| schedule.finish(&turn, settled, wake.0));
        self.metrics.retries.inc_by(matches!(settled, Outcome::Blocked | Outcome::Unsettled).into());
        self.record(&turn.key, &outcome, &wake, started.elapsed());
    }

    async fn reconcile<R: Reconcile>(
        self: Arc<Self>,
        turn: Turn,
        reconciler: Arc<R>,
    ) -> (Result<Outcome, Error>, Wake) {
        let mut wake = Wake::default();
        let outcome = AssertUnwindSafe(reconciler.reconcile(&turn, &mut wake)).catch_unwind().await;
        let outcome = outcome.unwrap_or_else(|_| {
            self.metrics.panics.inc();
            Err(Error::Internal("the reconcile panicked".into()))
        });
        (outcome, wake)
    }

    fn record(&self, key: &Key, outcome: &Result<Outcome, Error>, wake: &Wake, took: Duration) {
        let result = match outcome {
            Ok(Outcome::Settled) if wake.0.is_some() => "requeue_after",
            Ok(Outcome::Settled) => "success",
            Ok(_) | Err(Error::Stale) => "requeue",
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
