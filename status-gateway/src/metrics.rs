//! Every label value is fixed here, so no caller can add a series.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use prometheus::{Histogram, HistogramOpts, IntCounter, IntCounterVec, Opts, PullingGauge, Registry, Result};
use tokio::time::Instant;
use trainyard_shared::report::Repair;

use crate::{
    auth::Authenticator,
    clock::{self, SECOND},
    queue::Queue,
};

const CODES: [u16; 9] = [200, 400, 403, 404, 408, 413, 422, 429, 500];

pub struct Metrics {
    requests: [IntCounter; CODES.len()],
    pub latency: Histogram,
    pub repairs: [IntCounter; Repair::ALL.len()],
    pub token_hits: IntCounter,
    pub token_misses: IntCounter,
    pub reviews: Reviews,
    pub writes: Writes,
    pub dropped: Dropped,
    pub delay: Histogram,
}

pub struct Reviews {
    pub passed: IntCounter,
    pub refused: IntCounter,
    pub failed: IntCounter,
}

pub struct Writes {
    pub stored: IntCounter,
    pub conflict: IntCounter,
    pub gone: IntCounter,
    pub failed: IntCounter,
}

pub struct Dropped {
    pub superseded: IntCounter,
    pub refused: IntCounter,
    pub job_gone: IntCounter,
    pub shutdown: IntCounter,
}

impl Metrics {
    pub fn register(registry: &Registry) -> Result<Self> {
        let family = |name: &str, help: &str, label: &str| {
            let family = IntCounterVec::new(Opts::new(full(name), help), &[label])?;
            registry.register(Box::new(family.clone()))?;
            Result::Ok(move |value: &str| family.with_label_values(&[value]))
        };
        let histogram = |name: &str, help: &str, buckets: &[f64]| {
            let histogram = Histogram::with_opts(HistogramOpts::new(full(name), help).buckets(buckets.into()))?;
            registry.register(Box::new(histogram.clone())).map(|()| histogram)
        };
        let request = family("requests_total", "Requests to the status port, by the code of the answer.", "code")?;
        let repair = family("repairs_total", "Reports that were repaired, by the kind of repair.", "kind")?;
        let lookup = family("token_cache_lookups_total", "Whether a request's token was known already.", "result")?;
        let review = family("token_reviews_total", "TokenReviews, by their result.", "result")?;
        let write = family("writes_total", "Status writes, by their result.", "result")?;
        let dropped = family("reports_dropped_total", "Accepted reports that were never stored.", "reason")?;
        Ok(Self {
            requests: CODES.map(|code| request(&code.to_string())),
            latency: histogram(
                "request_duration_seconds",
                "The time from a request's head to its answer.",
                &[0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0],
            )?,
            repairs: Repair::ALL.map(|kind| repair(kind.name())),
            token_hits: lookup("hit"),
            token_misses: lookup("miss"),
            reviews: Reviews { passed: review("passed"), refused: review("refused"), failed: review("failed") },
            writes: Writes {
                stored: write("stored"),
                conflict: write("conflict"),
                gone: write("gone"),
                failed: write("failed"),
            },
            dropped: Dropped {
                superseded: dropped("superseded"),
                refused: dropped("refused"),
                job_gone: dropped("job_gone"),
                shutdown: dropped("shutdown"),
            },
            delay: histogram(
                "stored_report_delay_seconds",
                "How long a stored report had been held.",
                &[0.01, 0.05, 0.25, 1.0, 5.0, 15.0, 60.0, 300.0, 1800.0],
            )?,
        })
    }

    pub fn count_request(&self, code: u16) {
        if let Some((_, counter)) = CODES.iter().zip(&self.requests).find(|(known, _)| **known == code) {
            counter.inc();
        }
    }
}

/// Adds the gauges, which are read at each scrape.
pub fn watch(queue: &Arc<Queue>, auth: &Arc<Authenticator>) -> Result<()> {
    let gauge = |name: &str, help: &str, read: fn(&Queue, &Authenticator) -> f64| {
        let (queue, auth) = (queue.clone(), auth.clone());
        prometheus::register(Box::new(PullingGauge::new(full(name), help, Box::new(move || read(&queue, &auth)))?))
    };
    gauge("jobs", "TrainJobs in the cache.", |queue, _| queue.known_jobs() as f64)?;
    gauge("tokens", "Tokens in the cache.", |_, auth| auth.known_tokens() as f64)?;
    gauge("held_reports", "Jobs with a report that waits for its write.", |queue, _| queue.backlog().jobs as f64)?;
    gauge("held_bytes", "The size of the reports that wait.", |queue, _| queue.backlog().bytes as f64)?;
    let help = "The longest time for which a job has had a report waiting, or a newer one in its place.";
    gauge("oldest_held_report_age_seconds", help, |queue, _| {
        queue.backlog().since.map_or(0, |since| (clock::wall() - since).max(0)) as f64 / SECOND as f64
    })
}

fn full(name: &str) -> String {
    format!("trainyard_gateway_{name}")
}

/// Lets one log line through every 10 s, for failures that come by the thousand. The counters have the rest.
#[derive(Default)]
pub struct Seldom(Mutex<Option<Instant>>);

impl Seldom {
    pub fn is_due(&self) -> bool {
        let mut last = self.0.lock();
        let is_due = last.is_none_or(|last| last.elapsed() >= Duration::from_secs(10));
        if is_due {
            *last = Some(Instant::now());
        }
        is_due
    }
}
