//! The status gateway. The API budget decides how fresh a status is, never how fast training runs.
//!
//! A report goes through `http` (the route), `auth` (its token) and `roster` (its job) into the `queue`, and is answered.
//! The `writer` stores it when its turn comes, and the `lease` tells the controller how far the writer has got.
//! Its numbers also go to the `feeds`: the job's `history`, and the `live` metrics.

mod api;
mod arrivals;
mod auth;
mod clock;
mod cluster_time;
mod feeds;
mod gauges;
mod history;
mod http;
mod job;
mod lease;
mod live;
mod metrics;
mod queue;
mod roster;
mod serving;
mod trust;
mod turned_away;
mod writer;

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep_until, timeout, timeout_at};
use tokio_util::sync::CancellationToken;
use trainyard_platform::{
    Flags, Limiter, Process,
    server::{Budget, descriptors},
};
use trainyard_shared::config::StatusServer;

use crate::{
    api::Api,
    arrivals::Arrivals,
    auth::{Authenticator, Keys, Reviews},
    clock::Clock,
    feeds::Feeds,
    http::Gateway,
    lease::{Lease, Replica},
    metrics::Metrics,
    queue::Queue,
    roster::Roster,
    serving::Serving,
    writer::Writer,
};

/// Nodes go on sending new connections to a pod until they hear that it is terminating.
const SERVE_AFTER_SIGNAL: Duration = Duration::from_secs(5);
/// Counted from the signal. It leaves time for the Lease within Kubernetes' default grace period of 30 s.
const FLUSH_DEADLINE: Duration = Duration::from_secs(26);
const RELEASE_WAIT: Duration = Duration::from_secs(2);
/// One core answers tens of thousands of reports per second.
const MOST_WORKERS: usize = 4;
const MOST_BUFFERED_BYTES: usize = 32 << 20;

/// How many threads serve the status route.
pub fn workers() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(MOST_WORKERS)
}

/// What the status route's listener may hold.
pub fn budget(settings: &StatusServer) -> Budget {
    Budget::main("status", settings.max_connections, MOST_BUFFERED_BYTES.max(settings.max_body_bytes.saturating_mul(8)))
}

pub async fn run(flags: Flags) -> anyhow::Result<()> {
    let process = Process::start(&flags).await?;
    process.follow_cert_dir()?;
    let (settings, connection) = (&process.config.status_server, &process.config.client_connection);
    if !process.config.feature_gates.train_job_status {
        tracing::warn!("the gate TrainJobStatus is off, so only jobs that were created with it on will report");
    }

    let metrics = Arc::new(Metrics::register(prometheus::default_registry())?);
    let clock = Clock::system();
    let api = Api::new(process.api.client(None)?);
    let reads = Limiter::new(connection.qps, connection.burst);
    let queue = Arc::new(Queue::new(clock.clone(), metrics.clone(), fastrand::Rng::new()));
    let reviews = Reviews::new(api.clone(), &settings.token_review, metrics.clone());
    let roster = Arc::new(Roster::new(api.clone(), reads.clone(), queue.clone()));
    let keys = Keys::load(&api, &process.api.url(), &settings.token_issuer, &metrics).await;
    let auth = Authenticator::start(api.clone(), clock.clone(), keys, reviews.clone(), queue.clone(), metrics.clone());
    gauges::register(&queue, &auth)?;

    let writes = Arc::new(writer::Budget::new(settings.qps, settings.burst));
    let feeds = Arc::new(Feeds::start(&process, &api, &reviews, &clock, &queue, &writes, &metrics).await?);
    let synced = roster.follow(process.api.client(Some(reads.clone()))?, feeds.clone());
    let is_synced = synced.clone();
    process.readiness.require("jobs", move || *is_synced.borrow());
    let cluster = writer::Live { api: api.clone(), reads, reviews: reviews.clone() };
    let writer = Writer::start(cluster, queue.clone(), writes, metrics.clone());

    let serving = Arc::new(Serving::new(process.signal.clone()));
    let probed = serving.clone();
    process.readiness.require("lease", move || probed.is_accounted_for(Instant::now()));
    process.readiness.require("descriptors", || !descriptors::ran_out());

    let arrivals = Arc::new(Arrivals::new(clock.clone()));
    let gateway = Gateway {
        auth,
        roster,
        queue: queue.clone(),
        feeds: feeds.clone(),
        arrivals: arrivals.clone(),
        metrics,
        body_limit: settings.max_body_bytes,
        serving: serving.clone(),
    };
    let gateway = Arc::new(gateway);
    let answer = move |request| gateway.clone().answer(request);
    let server = process.serve_direct(("", settings.port), workers(), budget(settings), answer)?;

    let (namespace, certificate) = (process.namespace.clone(), process.certificate.clone());
    let host = lease::Live { api, namespace, certificate, server: server.clone() };
    let replica = Replica { clock, arrivals, queue: queue.clone(), serving };
    let flush_ended = CancellationToken::new();
    let lease = tokio::spawn(Lease::new(host, lease::name_for(&process), replica).keep(synced, flush_ended.clone()));

    let signalled = process.signal.wait().await;
    sleep_until(signalled + SERVE_AFTER_SIGNAL).await;

    // A write may first need a review, so both budgets rise.
    reviews.hurry(settings.shutdown_qps);
    feeds.give_way();
    writer.hurry(settings.shutdown_qps);
    server.stop().await;
    tracing::info!(held = queue.backlog().jobs, "flushing");
    let deadline = signalled + FLUSH_DEADLINE;
    let statuses = async {
        let _ = timeout_at(deadline, queue.emptied()).await;
        flush_ended.cancel();
        if timeout(RELEASE_WAIT, lease).await.is_err() {
            tracing::warn!("can't release the Lease in time; it will lapse");
        }
    };
    tokio::join!(statuses, feeds.close(queue.needs_no_budget(), settings.shutdown_qps, deadline));
    queue.abandon();
    Ok(())
}
