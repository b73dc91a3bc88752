//! The two paths that a report takes beside the status: into its job's stored curves, and to Prometheus.
//!
//! A token feeds them from its first passed review until a review refuses it. The review budget couldn't give each of
//! many tokens the recent review that a status needs.

use std::sync::Arc;

use futures::{FutureExt, future::OptionFuture};
use tokio::time::{Instant, timeout_at};
use trainyard_platform::Process;
use trainyard_shared::report::Numbers;

use crate::{
    api::Api,
    auth::{Reviews, Token},
    clock::{Clock, Moment},
    history::{self, Recorder, Unwritten},
    job::{Job, JobKey},
    lease,
    live::{Gauges, Receiver, Sender},
    metrics::Metrics,
    queue::Queue,
    writer::Budget,
};

/// Either may be turned off.
pub struct Feeds {
    api: Api,
    history: Option<(Arc<Unwritten>, Arc<Recorder<history::Live>>)>,
    live: Option<(Arc<Gauges>, Sender)>,
}

impl Feeds {
    pub async fn start(
        process: &Process,
        api: &Api,
        reviews: &Arc<Reviews>,
        clock: &Clock,
        queue: &Arc<Queue>,
        budget: &Arc<Budget>,
        metrics: &Arc<Metrics>,
    ) -> anyhow::Result<Self> {
        let settings = &process.config.status_server;
        let history = settings.history.enable.then(|| {
            let most_bytes = (settings.history.memory_mib as usize) << 20;
            let unwritten = Arc::new(Unwritten::new(queue.clone(), most_bytes, metrics.clone()));
            let cluster = history::Live { api: api.clone(), reviews: reviews.clone() };
            (unwritten.clone(), Recorder::start(cluster, unwritten, budget.clone(), metrics.clone()))
        });
        let live = Receiver::new(&settings.remote_write, metrics.clone()).await?.map(|receiver| {
            let (api, clock) = (api.clone(), clock.clone());
            let now = move || api.time().micros(clock.now()) / 1000;
            let most_metrics = process.config.job_metrics.max_series_per_job;
            let gauges = Arc::new(Gauges::new(queue.clone(), most_metrics, now, metrics.clone()));
            (gauges.clone(), Sender::start(gauges, receiver, &lease::name_for(process)))
        });
        Ok(Self { api: api.clone(), history, live })
    }

    /// Takes in an accepted report.
    pub fn add(&self, token: &Arc<Token>, report: &Numbers, arrived: Moment) {
        // Replicas' points share a curve, and Prometheus refuses times that are far off.
        let time = self.api.time().micros(arrived) / 1000;
        if let Some((history, _)) = &self.history {
            history.add(token, time, report, arrived.instant);
        }
        if let Some((live, _)) = &self.live {
            live.add(token, time, report);
        }
    }

    /// Takes in a version of a job that the queue has already.
    pub fn observe(&self, key: &JobKey, job: &Job) {
        self.history.iter().for_each(|(history, _)| history.observe(key, job));
        self.live.iter().for_each(|(live, _)| live.observe(key, job));
    }

    /// After the queue's.
    pub fn end_listing(&self) {
        self.live.iter().for_each(|(live, _)| live.end_unlisted());
    }

    pub fn forget(&self, key: &JobKey, uid: &str) {
        self.history.iter().for_each(|(history, _)| history.forget(key, uid));
        self.live.iter().for_each(|(live, _)| live.end(key));
    }

    /// Leaves the write budget to the flush of the statuses.
    pub fn give_way(&self) {
        self.history.iter().for_each(|(_, recorder)| recorder.give_way());
    }

    /// Ends the live series, and stores the curves at `qps` once the statuses are written.
    pub async fn close(&self, statuses_written: impl Future<Output = ()>, qps: f64, deadline: Instant) {
        let curves = async {
            let Some((_, recorder)) = &self.history else { return };
            let _ = timeout_at(deadline, statuses_written.then(|()| recorder.flush(qps))).await;
            recorder.abandon();
        };
        let live = OptionFuture::from(self.live.as_ref().map(|(_, sender)| timeout_at(deadline, sender.close())));
        let _ = tokio::join!(curves, live);
    }
}
