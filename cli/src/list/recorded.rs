//! The metric to sort by, for jobs whose last report lacks it. That of transformers has only `train_loss`.

use std::cmp::Reverse;

use futures::{StreamExt, stream};
use trainyard_shared::errors::causes;

use super::order;
use crate::{
    cluster::Cluster,
    curves::{self, Run, Stored},
    job::Job,
    screen::output,
};

/// Each costs a request.
const MOST_RECORDS: usize = 200;
const REQUESTS_AT_ONCE: usize = 8;

/// Adds the last recorded value to the jobs' metrics. Without records there is still a list, so trouble is a warning.
pub async fn complete(cluster: &Cluster, jobs: impl Iterator<Item = &mut Job>, metric: &str) {
    let warn = |text: &str| output::note(format_args!("warning: --sort-by {metric}: {text}"));
    let mut lacking: Vec<_> =
        jobs.filter(|job| job.reported.is_some() && order::reported(job, metric).is_none()).collect();
    if lacking.len() > MOST_RECORDS {
        warn(&format!(
            "{} jobs' last reports lack it, and only the newest {MOST_RECORDS} jobs' curves are read; select with -l",
            lacking.len()
        ));
    }
    lacking.sort_by_key(|job| Reverse(job.created));
    lacking.truncate(MOST_RECORDS);

    let mut answers =
        stream::iter(lacking).map(|job| add_last(cluster, job, metric)).buffer_unordered(REQUESTS_AT_ONCE);
    let mut forbidden = None;
    while let Some(answer) = answers.next().await {
        match answer {
            Ok(Stored::Forbidden) => forbidden = Stored::Forbidden.note(),
            Ok(Stored::Found | Stored::Missing) => {}
            Ok(Stored::NoCrd) => break,
            Err(error) => return warn(&format!("can't read the stored curves: {}", causes(&error))),
        }
    }
    forbidden.into_iter().for_each(warn);
}

async fn add_last(cluster: &Cluster, job: &mut Job, metric: &str) -> anyhow::Result<Stored> {
    let run = Run::fetch(cluster, job).await?;
    if let Some(last) = run.get(metric).and_then(|series| series.points.last()) {
        job.metrics.push((metric.into(), curves::number_text(last.value)));
    }
    Ok(run.stored)
}
