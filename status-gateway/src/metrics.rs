//! Every label value is fixed here, so no caller can add a series.

use std::time::Duration;

use parking_lot::Mutex;
use prometheus::{Histogram, HistogramOpts, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry, Result};
use tokio::time::Instant;
use trainyard_shared::report::Repair;

const CODES: [u16; 9] = [200, 400, 403, 404, 408, 413, 422, 429, 500];

pub struct Metrics {
    requests: [IntCounter; CODES.len()],
    pub latency: Histogram,
    pub repairs: [IntCounter; Repair::ALL.len()],
    pub token_hits: IntCounter,
    pub token_misses: IntCounter,
    pub signing_keys: IntGaugeVec,
    pub reviews: Reviews,
    pub writes: Writes,
    pub dropped: Dropped,
    pub delay: Histogram,
    pub history: History,
    pub remote_write: RemoteWrite,
}

pub struct History {
    pub writes: RecordWrites,
    pub bytes: IntGauge,
    pub unwritten_jobs: IntGauge,
}

pub struct RecordWrites {
    pub stored: IntCounter,
    pub conflict: IntCounter,
    pub not_served: IntCounter,
    pub failed: IntCounter,
}

pub struct RemoteWrite {
    pub sent: IntCounter,
    pub retried: IntCounter,
    pub refused: IntCounter,
    pub samples: IntCounter,
    pub unsent_jobs: IntGauge,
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
            let family = IntCounterVec::new(Opts::new(full_name(name), help), &[label])?;
            registry.register(Box::new(family.clone()))?;
            Result::Ok(move |value: &str| family.with_label_values(&[value]))
        };
        let histogram = |name: &str, help: &str, buckets: &[f64]| {
            let histogram = Histogram::with_opts(HistogramOpts::new(full_name(name), help).buckets(buckets.into()))?;
            registry.register(Box::new(histogram.clone())).map(|()| histogram)
        };
        let gauge = |name: &str, help: &str| {
            let gauge = IntGauge::new(full_name(name), help)?;
            registry.register(Box::new(gauge.clone())).map(|()| gauge)
        };
        let request = family("requests_total", "Requests to the status port, by the code of the answer.", "code")?;
        let repair = family("repairs_total", "Reports that were repaired, by the kind of repair.", "kind")?;
        let lookup = family("token_cache_lookups_total", "Whether a request's token was known already.", "result")?;
        let review = family("token_reviews_total", "TokenReviews, by their result.", "result")?;
        let write = family("writes_total", "Status writes, by their result.", "result")?;
        let dropped = family("reports_dropped_total", "Accepted reports that were never stored.", "reason")?;
        let record = family("history_writes_total", "Attempts to store a job's curves, by their result.", "result")?;
        let remote = family("remote_write_requests_total", "Remote write requests, by their result.", "result")?;
        let samples = IntCounter::new(full_name("remote_write_samples_total"), "Samples that the receiver took.")?;
        registry.register(Box::new(samples.clone()))?;
        let help = "Public keys by which tokens are checked without a review, by where they came from.";
        let signing_keys = IntGaugeVec::new(Opts::new(full_name("signing_keys"), help), &["source"])?;
        registry.register(Box::new(signing_keys.clone()))?;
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
            signing_keys,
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
            history: History {
                writes: RecordWrites {
                    stored: record("stored"),
                    conflict: record("conflict"),
                    not_served: record("not_served"),
                    failed: record("failed"),
                },
                bytes: gauge("history_bytes", "The memory of the points that aren't stored yet.")?,
                unwritten_jobs: gauge("history_unwritten_jobs", "Jobs with points that aren't stored yet.")?,
            },
            remote_write: RemoteWrite {
                sent: remote("sent"),
                retried: remote("retried"),
                refused: remote("refused"),
                samples,
                unsent_jobs: gauge("remote_write_unsent_jobs", "Jobs with values that aren't sent yet.")?,
            },
        })
    }

    pub fn count_request(&self, code: u16) {
        if let Some((_, counter)) = CODES.iter().zip(&self.requests).find(|(known, _)| **known == code) {
            counter.inc();
        }
    }
}

pub fn full_name(name: &str) -> String {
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
