//! The metrics that are read from the queue and the token cache at each scrape.

use std::sync::Arc;

use prometheus::{PullingGauge, Result};

use crate::{auth::Authenticator, metrics::full_name, queue::Queue};

pub fn register(queue: &Arc<Queue>, auth: &Arc<Authenticator>) -> Result<()> {
    let gauge = |name: &str, help: &str, read: fn(&Queue, &Authenticator) -> f64| {
        let (queue, auth) = (queue.clone(), auth.clone());
        let read = Box::new(move || read(&queue, &auth));
        prometheus::register(Box::new(PullingGauge::new(full_name(name), help, read)?))
    };
    gauge("jobs", "TrainJobs in the cache.", |queue, _| queue.known_jobs() as f64)?;
    gauge("tokens", "Tokens in the cache.", |_, auth| auth.known_tokens() as f64)?;
    gauge("held_reports", "Jobs with a report that waits for its write.", |queue, _| queue.backlog().jobs as f64)?;
    gauge("held_bytes", "The size of the reports that wait.", |queue, _| queue.backlog().bytes as f64)?;
    let help = "Jobs whose held report has failed to be written twice or more in a row.";
    gauge("unwritable_jobs", help, |queue, _| queue.backlog().unwritable as f64)?;
    let help = "The longest time for which a job has had a report waiting, or a newer one in its place.";
    gauge("oldest_held_report_age_seconds", help, |queue, _| {
        queue.backlog().since.map_or(0.0, |since| since.elapsed().as_secs_f64())
    })
}
