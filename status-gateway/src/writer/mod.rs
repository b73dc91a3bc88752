//! Takes jobs from the queue as the budget allows, and stores their newest reviewed report.

mod budget;
#[cfg(test)]
mod clock_tests;
#[cfg(test)]
pub mod model;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use tokio::sync::Semaphore;
use trainyard_platform::Limiter;

pub use self::budget::{Budget, Pause};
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
    budget: Arc<Budget>,
    metrics: Arc<Metrics>,
    complaints: Seldom,
}

impl<C: Cluster> Writer<C> {
    pub fn start(cluster: C, queue: Arc<Queue>, budget: Arc<Budget>, metrics: Arc<Metrics>) -> Arc<Self> {
        let writer = Arc::new(Self { cluster, queue, budget, metrics, complaints: Seldom::default() });
        tokio::spawn(writer.clone().run());
        writer
    }

    /// For the flush: raises the budget to `qps`, and lifts the limit per job.
    pub fn hurry(&self, qps: f64) {
        self.queue.begin_flush();
        self.budget.raise_to(qps);
    }

    async fn run(self: Arc<Self>) {
        let places = Arc::new(Semaphore::new(MOST_AT_ONCE));
        while let Ok(place) = places.clone().acquire_owned().await {
            self.queue.has_work().await;
            self.budget.turn().await;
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
        self.budget.request().await;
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
            Err(error) => {
                writes.failed.inc();
                self.budget.pause.extend(error.retry_after());
                if self.complaints.is_due() {
                    tracing::warn!(job = %write.job, %error, "a status write failed; the report stays held");
                }
            }
        }
    }
}
