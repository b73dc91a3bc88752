//! A job's curves: its record, and the reports seen in its status, which may be newer or all there is.

use std::collections::BTreeMap;

use trainyard_shared::{
    api::{Attempt, TrainerStatus},
    history::{Curves, Millis, PROGRESS, Series},
    report::Numbers,
};

use super::{Role, Stored, steps, stored};
use crate::{cluster::Cluster, distinct::each_once, job::Job};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Run {
    pub stored: Stored,
    /// The progress, then the metrics in the order of their first report. None is empty.
    pub series: Vec<Series>,
    /// Oldest first.
    pub restarts: Vec<Restart>,
    curves: Curves,
    /// The last report that was taken in, with the time that it was given.
    latest: Option<(Millis, TrainerStatus)>,
    /// The place in `series` of the metric that counts steps.
    step_counter: Option<usize>,
}

/// The beginning of an attempt after the first. A status remembers only the latest attempts' numbers and causes.
#[derive(Debug, Clone, PartialEq)]
pub struct Restart {
    pub time: Millis,
    pub attempt: Option<i32>,
    /// Why the attempt before it ended, such as `OutOfMemory` or `Suspended`.
    pub cause: Option<String>,
}

/// Of the curves that any of the runs has.
pub fn names_among<'a>(runs: impl Iterator<Item = &'a Run>) -> Vec<&'a str> {
    each_once(runs.flat_map(|run| &run.series).map(|series| series.name.as_str()))
}

impl Run {
    /// A record that is missing or forbidden is no error: `stored` says so.
    pub async fn fetch(cluster: &Cluster, job: &Job) -> anyhow::Result<Self> {
        let (stored, curves) = stored::fetch(cluster, job).await?;
        Ok(Self::new(job, stored, curves))
    }

    pub fn new(job: &Job, stored: Stored, curves: Curves) -> Self {
        let mut run = Self { stored, ..Self::default() };
        run.merge(&curves);
        run.update(job);
        run
    }

    /// Takes in the job's present report and attempts, without a request. A report counts once.
    pub fn update(&mut self, job: &Job) {
        if let Some(time) = self.time_of_report(job) {
            if !self.curves.may_have_report_of(time) {
                let mut reported = Curves::default();
                reported.add(time, &Numbers::of_status(&job.report), usize::MAX);
                self.merge(&reported);
            }
            self.latest = Some((time, job.report.clone()));
        }
        self.restarts = restarts(self.curves.restarts(), &job.attempts);
    }

    fn merge(&mut self, more: &Curves) {
        self.curves = self.curves.merged(more);
        self.series = self.curves.series();
        self.step_counter = steps::counter(&self.series);
    }

    /// Without our gateway's stamp there is only the trainer's, in whole seconds. That must not reorder reports.
    fn time_of_report(&self, job: &Job) -> Option<Millis> {
        let stated = job.reported?.as_millisecond();
        Some(match &self.latest {
            Some((time, report)) if *report == job.report => *time,
            Some((time, _)) if job.report.observed_time.is_none() => stated.max(time + 1000),
            _ => stated,
        })
    }

    /// Adds what a later [`Run::fetch`] found.
    pub fn absorb(&mut self, later: &Self, job: &Job) {
        self.stored = later.stored;
        self.merge(&later.curves);
        self.update(job);
    }

    pub fn get(&self, name: &str) -> Option<&Series> {
        self.series.iter().find(|series| series.name == name)
    }

    /// All metrics, most telling first. The progress isn't one.
    pub fn ranked(&self) -> Vec<&Series> {
        let mut metrics: Vec<_> = self.series.iter().filter(|series| series.name != PROGRESS).collect();
        metrics.sort_by_cached_key(|series| (!is_worth_drawing(series), Role::rank(&series.name)));
        metrics
    }

    /// Those of them that a person would draw. The curves of counters and constants say nothing.
    pub fn picked(&self) -> Vec<&Series> {
        self.ranked().into_iter().filter(|series| is_worth_drawing(series)).collect()
    }

    /// The times of the first and the last point. Runs are compared from their first, since queues differ.
    pub fn period(&self) -> Option<(Millis, Millis)> {
        let first = self.series.iter().filter_map(|series| series.points.first()).map(|point| point.time).min()?;
        let last = self.series.iter().filter_map(|series| series.points.last()).map(|point| point.time).max()?;
        Some((first, last))
    }

    pub fn step_counter(&self) -> Option<&Series> {
        self.series.get(self.step_counter?)
    }

    /// `None` for a job that reports no steps.
    pub fn step_at(&self, time: Millis) -> Option<f64> {
        steps::at(&self.step_counter()?.points, &self.restarts, time)
    }
}

fn is_worth_drawing(series: &Series) -> bool {
    // NaN equals nothing, so a loss that never was a number counts.
    let is_constant = series.points.iter().all(|point| point.value == series.points[0].value);
    !is_constant && Role::of(&series.name) != Role::Counter
}

/// `recorded` is in Unix seconds.
fn restarts(recorded: &[i64], attempts: &[Attempt]) -> Vec<Restart> {
    let bare = |second: i64| Restart { time: second.saturating_mul(1000), attempt: None, cause: None };
    let mut by_second: BTreeMap<_, _> = recorded.iter().map(|second| (*second, bare(*second))).collect();
    for attempt in attempts.iter().filter(|attempt| attempt.number > 1) {
        let Some(second) = attempt.start_time.as_ref().map(|time| time.0.as_second()) else { continue };
        let before = attempts.iter().find(|before| before.number == attempt.number - 1);
        let cause = before.and_then(Attempt::cause).map(String::from);
        by_second.insert(second, Restart { attempt: Some(attempt.number), cause, ..bare(second) });
    }
    by_second.into_values().collect()
}
