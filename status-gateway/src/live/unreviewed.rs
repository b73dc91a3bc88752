//! Each job's newest report from a token that waits for its first review, so that a slow review only delays it.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::time::Instant;
use trainyard_shared::{history::Millis, report::Numbers};

use crate::{auth::Token, job::JobKey};

/// About as many as the review budget gets through while one waits.
const MOST_JOBS: usize = 4096;
const LONGEST_WAIT: Duration = Duration::from_mins(1);

pub struct Report {
    pub token: Arc<Token>,
    pub time: Millis,
    pub numbers: Numbers<'static>,
    since: Instant,
}

#[derive(Default)]
pub struct Unreviewed(Mutex<HashMap<JobKey, Report>>);

impl Unreviewed {
    pub fn hold(&self, token: &Arc<Token>, time: Millis, report: &Numbers, most_metrics: usize) {
        let mut reports = self.0.lock();
        if reports.len() < MOST_JOBS || reports.contains_key(&token.job) {
            let metrics = report.metrics.iter().take(most_metrics).cloned().collect();
            let numbers = Numbers { metrics, ..*report }.into_owned();
            reports.insert(token.job.clone(), Report { token: token.clone(), time, numbers, since: Instant::now() });
        }
    }

    /// Those whose token has passed by now.
    pub fn take_reviewed(&self) -> Vec<Report> {
        let mut reports = self.0.lock();
        reports.retain(|_, report| !report.token.is_refused() && report.since.elapsed() < LONGEST_WAIT);
        reports.extract_if(|_, report| report.token.is_trusted()).map(|(_, report)| report).collect()
    }
}
