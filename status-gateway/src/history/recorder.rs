//! Merges jobs' points into their records, with at most a fifth of the write budget. Reads count like writes.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::{
    sync::{Semaphore, watch},
    time::sleep,
};
use trainyard_platform::Limiter;
use trainyard_shared::history::{Curves, Owner, Record};

use super::unwritten::{Claim, Unwritten};
use crate::{
    api::{Api, Failure},
    auth::{Reviews, Token},
    job::JobKey,
    metrics::{Metrics, Seldom},
    writer::{Budget, Pause},
};

const SHARE: u32 = 5;
const MOST_AT_ONCE: usize = 8;
const SWEEP_EVERY: Duration = Duration::from_secs(5);
const REVIEW_ROUNDS_IN_FLUSH: usize = 4;
/// Between two requests, while the cluster lacks the CRD.
const NOT_SERVED_PAUSE: Duration = Duration::from_secs(10);

/// What the recorder needs of the API server. Tests of its timing put a model here.
pub trait Records: Send + Sync + 'static {
    /// May start a review, which leaves its verdict in the token.
    fn ask_about(&self, token: &Arc<Token>);
    fn get(&self, job: &JobKey) -> impl Future<Output = Result<Record, Failure>> + Send;
    fn put(&self, job: &JobKey, exists: bool, object: Value) -> impl Future<Output = Result<(), Failure>> + Send;
}

pub struct Live {
    pub api: Api,
    pub reviews: Arc<Reviews>,
}

impl Records for Live {
    fn ask_about(&self, token: &Arc<Token>) {
        self.reviews.catch_up(token);
    }

    async fn get(&self, job: &JobKey) -> Result<Record, Failure> {
        self.api.record(job).await
    }

    async fn put(&self, job: &JobKey, exists: bool, object: Value) -> Result<(), Failure> {
        self.api.put_record(job, exists, &object).await
    }
}

pub struct Recorder<R> {
    records: R,
    unwritten: Arc<Unwritten>,
    /// The whole budget, which the statuses use too.
    budget: Arc<Budget>,
    share: Limiter,
    pause: Pause,
    gives_way: watch::Sender<bool>,
    /// Whether the last answer was that there is no such kind.
    lacks_crd: Mutex<bool>,
    metrics: Arc<Metrics>,
    complaints: Seldom,
}

impl<R: Records> Recorder<R> {
    pub fn start(records: R, unwritten: Arc<Unwritten>, budget: Arc<Budget>, metrics: Arc<Metrics>) -> Arc<Self> {
        let recorder = Arc::new(Self {
            records,
            unwritten,
            share: Limiter::new(budget.qps / f64::from(SHARE), budget.burst / SHARE),
            budget,
            pause: Pause::default(),
            gives_way: watch::Sender::new(false),
            lacks_crd: Mutex::new(false),
            metrics,
            complaints: Seldom::default(),
        });
        tokio::spawn(recorder.clone().run());
        let sweeper = recorder.clone();
        tokio::spawn(async move {
            loop {
                sleep(SWEEP_EVERY).await;
                sweeper.sweep().await;
            }
        });
        recorder
    }

    /// Leaves the whole budget to the statuses, until `flush`.
    pub fn give_way(&self) {
        self.gives_way.send_replace(true);
    }

    /// Writes every job's points now, with the whole budget of `qps`.
    pub async fn flush(&self, qps: f64) {
        self.unwritten.begin_flush();
        self.share.set_rate(qps.max(self.budget.qps), self.budget.burst);
        self.gives_way.send_replace(false);
        for _ in 0..REVIEW_ROUNDS_IN_FLUSH {
            if !self.sweep().await {
                break;
            }
            sleep(Duration::from_secs(1)).await;
        }
        while !self.unwritten.is_idle() && !*self.lacks_crd.lock() {
            sleep(Duration::from_millis(20)).await;
        }
    }

    /// Logs what the flush didn't reach.
    pub fn abandon(&self) {
        let jobs = self.unwritten.unwritten_jobs();
        if jobs > 0 {
            tracing::warn!(jobs, "the latest points of some jobs' curves are lost");
        }
    }

    /// Returns whether any points wait for a review.
    async fn sweep(&self) -> bool {
        let unreviewed = self.unwritten.sweep().await;
        unreviewed.iter().for_each(|token| self.records.ask_about(token));
        !unreviewed.is_empty()
    }

    async fn run(self: Arc<Self>) {
        let places = Arc::new(Semaphore::new(MOST_AT_ONCE));
        while let Ok(place) = places.clone().acquire_owned().await {
            self.unwritten.has_work().await;
            // The job is chosen after the wait, so that one which has finished meanwhile goes first.
            self.pay_for_request().await;
            let Some(claim) = self.unwritten.claim() else { continue };
            let recorder = self.clone();
            tokio::spawn(async move {
                recorder.serve(claim).await;
                drop(place);
            });
        }
    }

    /// A wait that is under way gives way too.
    async fn pay_for_request(&self) {
        let gives_way = async |wanted: bool| drop(self.gives_way.subscribe().wait_for(|is| *is == wanted).await);
        let pay = async || {
            self.pause.ended().await;
            self.share.acquire().await;
            self.budget.turn().await;
            self.budget.request().await;
        };
        loop {
            tokio::select! {
                biased;
                () = gives_way(true) => gives_way(false).await,
                () = pay() => return,
            }
        }
    }

    async fn serve(&self, claim: Claim) {
        let (outcome, writes) = (self.merge(&claim).await, &self.metrics.history.writes);
        let lacks_crd = matches!(outcome, Err(Failure::NotServed));
        let lacked_crd = std::mem::replace(&mut *self.lacks_crd.lock(), lacks_crd);
        match outcome {
            Ok(record) => {
                writes.stored.inc();
                self.unwritten.stored(claim, &record);
            }
            Err(Failure::Conflict) => {
                writes.conflict.inc();
                self.unwritten.failed(claim, true);
            }
            Err(Failure::NotServed) => {
                writes.not_served.inc();
                self.pause.extend(NOT_SERVED_PAUSE);
                if !lacked_crd {
                    tracing::warn!("the TrainJobHistory CRD isn't installed; curves stay in memory until it is");
                }
                self.unwritten.failed(claim, true);
            }
            Err(error) => {
                writes.failed.inc();
                self.pause.extend(error.retry_after());
                if self.complaints.is_due() {
                    tracing::warn!(job = %claim.job, %error, "a job's curves can't be stored; they stay in memory");
                }
                self.unwritten.failed(claim, false);
            }
        }
    }

    /// Its first request is paid for. Returns the record's curves as they are afterwards.
    async fn merge(&self, claim: &Claim) -> Result<Curves, Failure> {
        let mut record = Record::default();
        if claim.may_be_stored {
            match self.records.get(&claim.job).await {
                Ok(found) => record = found,
                Err(Failure::Gone) => {}
                Err(failure) => return Err(failure),
            }
        }
        if record.is_orphan() {
            return Err(Failure::other("a TrainJobHistory of the job's name has no owner; delete it"));
        }
        let stored = record.curves_of(&claim.uid);
        let merged = stored.merged(&claim.points);
        if merged != stored {
            if claim.may_be_stored {
                self.pay_for_request().await;
            }
            let object = record.with(&merged, Owner { name: claim.job.parts().1, uid: &claim.uid });
            self.records.put(&claim.job, record.exists(), object).await?;
        }
        Ok(merged)
    }
}
