//! A queue's metrics, by controller-runtime's names, so that existing alerts keep working.

use std::sync::Arc;

use parking_lot::Mutex;
use prometheus::{
    Gauge, Histogram, HistogramOpts, IntCounter, IntCounterVec, IntGauge, Opts,
    core::{Collector, Desc},
    exponential_buckets,
    proto::MetricFamily,
};

use super::schedule::Schedule;

pub struct Metrics {
    pub results: IntCounterVec,
    pub errors: IntCounter,
    pub panics: IntCounter,
    pub retries: IntCounter,
    pub workers: IntGauge,
    pub reconcile_time: Histogram,
    pub queue_time: Histogram,
    pub work_time: Histogram,
}

/// What is read from the schedule at each scrape.
struct State {
    schedule: Arc<Mutex<Schedule>>,
    adds: IntCounter,
    depth: IntGauge,
    active: IntGauge,
    unfinished: Gauge,
    longest: Gauge,
}

pub fn registered<C: Collector + Clone + 'static>(made: prometheus::Result<C>) -> prometheus::Result<C> {
    made.and_then(|collector| prometheus::register(Box::new(collector.clone())).map(|()| collector))
}

pub fn seconds(opts: Opts) -> prometheus::Result<HistogramOpts> {
    Ok(HistogramOpts::from(opts).buckets(exponential_buckets(0.001, 2.0, 17)?))
}

impl Metrics {
    pub fn register(controller: &str, schedule: Arc<Mutex<Schedule>>) -> prometheus::Result<Self> {
        let opts = |name: String, help: &str| Opts::new(name, help).const_label("controller", controller);
        let runtime = |name: &str, help: &str| opts(format!("controller_runtime_{name}"), help);
        let queue = |name: &str, help: &str| opts(format!("workqueue_{name}"), help).const_label("name", controller);
        let counter = |opts| registered(IntCounter::with_opts(opts));
        let histogram = |opts| registered(Histogram::with_opts(seconds(opts)?));
        prometheus::register(Box::new(State {
            schedule,
            adds: IntCounter::with_opts(queue("adds_total", "Objects that were queued."))?,
            depth: IntGauge::with_opts(queue("depth", "Objects that wait for a worker."))?,
            active: IntGauge::with_opts(runtime("active_workers", "Reconciles under way."))?,
            unfinished: Gauge::with_opts(queue("unfinished_work_seconds", "Their time so far, in sum."))?,
            longest: Gauge::with_opts(queue("longest_running_processor_seconds", "The oldest one's time so far."))?,
        }))?;
        let results =
            registered(IntCounterVec::new(runtime("reconcile_total", "Reconciles, by result."), &["result"]))?;
        for result in ["success", "error", "requeue", "requeue_after"] {
            results.with_label_values(&[result]);
        }
        Ok(Self {
            results,
            errors: counter(runtime("reconcile_errors_total", "Reconciles that failed, but not by a user's fault."))?,
            panics: counter(runtime("reconcile_panics_total", "Reconciles that panicked."))?,
            retries: counter(queue("retries_total", "Objects that were queued again after a failure."))?,
            workers: registered(IntGauge::with_opts(runtime("max_concurrent_reconciles", "The number of workers.")))?,
            reconcile_time: histogram(runtime("reconcile_time_seconds", "How long reconciles take."))?,
            queue_time: histogram(queue("queue_duration_seconds", "How long objects wait for a worker."))?,
            work_time: histogram(queue("work_duration_seconds", "How long a worker spends on an object."))?,
        })
    }
}

impl State {
    fn parts(&self) -> [&dyn Collector; 5] {
        [&self.adds, &self.depth, &self.active, &self.unfinished, &self.longest]
    }
}

impl Collector for State {
    fn desc(&self) -> Vec<&Desc> {
        self.parts().into_iter().flat_map(Collector::desc).collect()
    }

    fn collect(&self) -> Vec<MetricFamily> {
        let schedule = self.schedule.lock();
        let running: Vec<f64> = schedule.running().map(|time| time.as_secs_f64()).collect();
        self.adds.inc_by(schedule.adds - self.adds.get());
        self.depth.set(schedule.depth as i64);
        self.active.set(running.len() as i64);
        self.unfinished.set(running.iter().fold(0.0, |sum, time| sum + time));
        self.longest.set(running.into_iter().fold(0.0, f64::max));
        self.parts().into_iter().flat_map(Collector::collect).collect()
    }
}
