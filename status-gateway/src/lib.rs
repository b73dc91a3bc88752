//! The status gateway. The API budget decides how fresh a status is, never how fast training runs.
//!
//! A report goes through `http` (the route), `auth` (its token) and `jobs` (its job) into the `queue`, and is answered.
//! The `writer` stores it when its turn comes, and the `lease` tells the controller how far the writer has got.

mod api;
mod auth;
mod clock;
mod http;
mod job;
mod jobs;
mod lease;
mod metrics;
mod queue;
mod writer;

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep, timeout_at};
use trainyard_platform::{Flags, Limiter, Process};

use crate::{
    api::Api,
    auth::{Authenticator, Reviews},
    clock::Arrivals,
    http::Gateway,
    jobs::Jobs,
    lease::Lease,
    metrics::Metrics,
    queue::Queue,
    writer::{Live, Writer},
};

/// Nodes go on sending new connections to a pod until they hear that it is terminating.
const SERVE_AFTER_SIGNAL: Duration = Duration::from_secs(5);
/// Counted from the signal. It leaves time for the Lease within Kubernetes' default grace period of 30 s.
const FLUSH_DEADLINE: Duration = Duration::from_secs(26);
/// One core answers tens of thousands of reports per second.
const MOST_WORKERS: usize = 4;

/// How many threads serve the status route.
pub fn workers() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(MOST_WORKERS)
}

pub async fn run(flags: Flags) -> anyhow::Result<()> {
    let process = Process::start(&flags).await?;
    process.certificate.follow(&flags.cert_dir)?;
    let (settings, connection) = (&process.config.status_server, &process.config.client_connection);
    if !process.config.feature_gates.train_job_status {
        tracing::warn!("the gate TrainJobStatus is off, so only jobs that were created with it on will report");
    }

    let metrics = Arc::new(Metrics::register(prometheus::default_registry())?);
    let api = Api::new(process.api.client(None)?);
    let reads = Limiter::new(connection.qps, connection.burst);
    let queue = Arc::new(Queue::new(metrics.clone(), fastrand::Rng::new()));
    let reviews = Reviews::new(api.clone(), &settings.token_review, metrics.clone());
    let jobs = Arc::new(Jobs::new(api.clone(), reads.clone(), queue.clone()));
    let auth = Authenticator::start(api.clone(), reviews.clone(), metrics.clone()).await;
    metrics::watch(&queue, &auth)?;

    let synced = jobs.follow(process.api.client(Some(reads.clone()))?);
    let is_synced = synced.clone();
    process.readiness.require("jobs", move || *is_synced.borrow());
    let cluster = Live { api: api.clone(), reads, reviews: reviews.clone() };
    let writer = Writer::start(cluster, queue.clone(), settings.qps, settings.burst, metrics.clone());

    let arrivals = Arc::new(Arrivals::default());
    let gateway = Gateway {
        auth,
        jobs,
        queue: queue.clone(),
        arrivals: arrivals.clone(),
        metrics,
        body_limit: settings.max_body_bytes,
        stopping: process.stopping.clone(),
    };
    let server = process.serve("", settings.port, workers(), gateway.routes())?;

    let mut lease = Lease::new(&process, api, queue.clone(), arrivals);
    let serving = async {
        process.stopping.cancelled().await;
        let deadline = Instant::now() + FLUSH_DEADLINE;
        sleep(SERVE_AFTER_SIGNAL).await;
        deadline
    };
    let deadline = tokio::select! { deadline = serving => deadline, never = lease.keep(synced) => match never {} };

    // A write may first need a review, so both budgets rise.
    reviews.hurry(settings.shutdown_qps);
    writer.hurry(settings.shutdown_qps);
    server.stop().await;
    tracing::info!(held = queue.backlog().jobs, "flushing");
    let _ = timeout_at(deadline, queue.emptied()).await;
    lease.release().await;
    queue.abandon();
    Ok(())
}
