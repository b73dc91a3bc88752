//! Takes jobs from the queue as the budget allows, and stores their newest reviewed report.

#[cfg(test)]
mod clock_tests;
#[cfg(test)]
pub mod model;
#[cfg(test)]
mod tests;

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{
    sync::Semaphore,
    time::{Instant, sleep_until},
};
use trainyard_platform::Limiter;

use crate::{
    api::{Api, Failure},
    auth::{Reviews, Standing, Token},
    job::{Job, JobKey},
    metrics::{Metrics, Seldom},
    queue::{Claim, Queue, Write},
};

const MOST_AT_ONCE: usize = 32;

/// What the writer needs of the API server. Tests of its timing put a model here.
pub trait Cluster: Send + Sync + 'static {
    /// Leaves the verdict, if it gets one, in the token.
    fn review(&self, token: &Arc<Token>, urgent: bool) -> impl Future<Output = ()> + Send;
    fn apply(&self, write: &Write) -> impl Future<Output = Result<Job, Failure>> + Send;
    fn get(&self, job: &JobKey) -> impl Future<Output = Result<Job, Failure>> + Send;
}

pub struct Live {
    pub api: Api,
    pub reads: Limiter,
    pub reviews: Arc<Reviews>,
}

impl Cluster for Live {
    async fn review(&self, token: &Arc<Token>, urgent: bool) {
        self.reviews.before_write(token, urgent).await;
    }

    async fn apply(&self, write: &Write) -> Result<Job, Failure> {
        let report = &write.report;
        self.api.apply_status(&write.job, &write.version, report.stamp.observed, report.json.as_bytes()).await
    }

    async fn get(&self, job: &JobKey) -> Result<Job, Failure> {
        self.reads.acquire().await;
        self.api.job(job).await
    }
}

pub struct Writer<C> {
    cluster: C,
    queue: Arc<Queue>,
    /// Paces the choice of jobs, so that each is chosen as late as possible.
    turns: Limiter,
    /// The same budget again, at the request itself: writes that waited for slow reviews would otherwise go at once.
    requests: Limiter,
    qps: f64,
    burst: u32,
    /// Set by a `Retry-After`.
    paused_until: Mutex<Instant>,
    metrics: Arc<Metrics>,
    complaints: Seldom,
}

impl<C: Cluster> Writer<C> {
    pub fn start(cluster: C, queue: Arc<Queue>, qps: f64, burst: u32, metrics: Arc<Metrics>) -> Arc<Self> {
        let (turns, requests) = (Limiter::new(qps, burst), Limiter::new(qps, burst));
        let (paused_until, complaints) = (Mutex::new(Instant::now()), Seldom::default());
        let writer = Arc::new(Self { cluster, queue, turns, requests, qps, burst, paused_until, metrics, complaints });
        tokio::spawn(writer.clone().run());
        writer
    }

    /// For the flush: raises the budget to `qps`, and lifts the limit per job.
    pub fn hurry(&self, qps: f64) {
        self.queue.begin_flush();
        self.turns.set_rate(qps.max(self.qps), self.burst);
        self.requests.set_rate(qps.max(self.qps), self.burst);
    }

    async fn run(self: Arc<Self>) {
        let places = Arc::new(Semaphore::new(MOST_AT_ONCE));
        while let Ok(place) = places.clone().acquire_owned().await {
            self.queue.has_work().await;
            self.unpaused().await;
            self.turns.acquire().await;
            let claim = loop {
                match self.queue.claim() {
                    Some(claim) => break claim,
                    None => self.queue.has_work().await,
                }
            };
            let writer = self.clone();
            tokio::spawn(async move {
                writer.serve(claim).await;
                drop(place);
            });
        }
    }

    async fn serve(&self, mut claim: Claim) {
        while let Some(report) = claim.newest().filter(|report| report.standing() == Standing::Unreviewed) {
            self.cluster.review(&report.token, report.stamp.complete).await;
            // After a refusal, an older report from another pod may be good.
            if report.standing() != Standing::Refused {
                break;
            }
        }
        if claim.write().is_none() {
            return;
        }
        self.unpaused().await;
        self.requests.acquire().await;
        let Some(write) = claim.write() else { return };

        let writes = &self.metrics.writes;
        match self.cluster.apply(&write).await {
            Ok(job) => {
                writes.stored.inc();
                self.metrics.delay.observe(write.report.received.elapsed().as_secs_f64());
                claim.stored(&write, job);
            }
            Err(Failure::Gone) => {
                writes.gone.inc();
                claim.gone();
            }
            Err(Failure::Conflict) => {
                writes.conflict.inc();
                // The watch has usually brought the change by now.
                if claim.write().is_some_and(|next| next.version == write.version)
                    && let Ok(job) = self.cluster.get(&write.job).await
                {
                    self.queue.observe(&write.job, job);
                }
            }
            Err(Failure::Other { problem, retry_after }) => {
                writes.failed.inc();
                self.pause(retry_after.unwrap_or_default());
                if self.complaints.is_due() {
                    tracing::warn!(job = %write.job, error = problem, "a status write failed; the report stays held");
                }
            }
        }
    }

    fn pause(&self, time: Duration) {
        let mut until = self.paused_until.lock();
        *until = (Instant::now() + time).max(*until);
    }

    async fn unpaused(&self) {
        loop {
            let until = *self.paused_until.lock();
            if until <= Instant::now() {
                return;
            }
            sleep_until(until).await;
        }
    }
}
