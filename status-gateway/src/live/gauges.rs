//! Every job's series, in lanes, and the jobs that have something to send.

use std::{collections::VecDeque, hash::BuildHasher, sync::Arc};

use foldhash::{HashMap, quality::RandomState};
use parking_lot::Mutex;
use trainyard_shared::{history::Millis, report::Numbers};

use super::{series::JobSeries, unreviewed::Unreviewed, wire::Batch};
use crate::{
    auth::Token,
    job::{Job, JobKey},
    metrics::Metrics,
    queue::Queue,
};

pub const LANES: usize = 8;

pub struct Gauges {
    lanes: [Mutex<Lane>; LANES],
    hasher: RandomState,
    unreviewed: Unreviewed,
    /// Knows the jobs. It is asked under a lane's lock, and never the other way round.
    queue: Arc<Queue>,
    most_metrics: usize,
    now: Box<dyn Fn() -> Millis + Send + Sync>,
    metrics: Arc<Metrics>,
}

#[derive(Default)]
struct Lane {
    jobs: HashMap<JobKey, Entry>,
    /// The one that has waited longest is first.
    unsent: VecDeque<JobKey>,
}

#[derive(Default)]
struct Entry {
    series: JobSeries,
    is_finished: bool,
    is_in_line: bool,
}

impl Gauges {
    pub fn new(
        queue: Arc<Queue>,
        most_metrics: usize,
        now: impl Fn() -> Millis + Send + Sync + 'static,
        metrics: Arc<Metrics>,
    ) -> Self {
        Self {
            lanes: Default::default(),
            hasher: RandomState::default(),
            unreviewed: Unreviewed::default(),
            queue,
            most_metrics,
            now: Box::new(now),
            metrics,
        }
    }

    pub fn add(&self, token: &Arc<Token>, time: Millis, report: &Numbers) {
        if token.is_trusted() {
            self.update(&token.job, |series| series.set(time, report, self.most_metrics));
        } else {
            self.unreviewed.hold(token, time, report, self.most_metrics);
        }
    }

    pub(super) fn release_reviewed(&self) {
        for report in self.unreviewed.take_reviewed() {
            self.update(&report.token.job, |series| {
                if !series.has_report_since(report.time) {
                    series.set(report.time, &report.numbers, self.most_metrics);
                }
            });
        }
    }

    /// A finished job's series stay ended, whatever its pods still send.
    fn update(&self, key: &JobKey, update: impl Fn(&mut JobSeries)) {
        let update = |entry: &mut Entry| {
            if !entry.is_finished {
                update(&mut entry.series);
            }
        };
        let mut lane = self.lane_of(key).lock();
        if !lane.change(key, update) && self.queue.job(key).is_some_and(|job| !job.is_finished) {
            lane.jobs.insert(key.clone(), Entry::default());
            lane.change(key, update);
        }
    }

    pub fn observe(&self, key: &JobKey, job: &Job) {
        self.lane_of(key).lock().change(key, |entry| {
            entry.is_finished = job.is_finished;
            if job.is_finished {
                entry.series.end();
            }
        });
    }

    pub fn end(&self, key: &JobKey) {
        self.lane_of(key).lock().change(key, |entry| entry.series.end());
    }

    /// Ends the series of the jobs whose deletion the watch has missed.
    pub fn end_unlisted(&self) {
        self.end_where(|key| self.queue.created(key).is_none());
    }

    pub(super) fn end_all(&self) {
        self.end_where(|_| true);
    }

    fn end_where(&self, has_ended: impl Fn(&JobKey) -> bool) {
        for lane in &self.lanes {
            let keys: Vec<_> = lane.lock().jobs.keys().cloned().collect();
            keys.iter().filter(|key| has_ended(key)).for_each(|key| self.end(key));
        }
    }

    pub(super) async fn sweep(&self) {
        let mut unsent_jobs = 0;
        for lane in &self.lanes {
            unsent_jobs += lane.lock().sweep((self.now)());
            tokio::task::yield_now().await;
        }
        self.metrics.remote_write.unsent_jobs.set(unsent_jobs as i64);
    }

    /// Returns whether the batch is full. A report waits for one job's encoding at most.
    pub(super) fn fill(&self, lane: usize, batch: &mut Batch) -> bool {
        let now = (self.now)();
        while !batch.is_full() {
            let lane = &mut *self.lanes[lane].lock();
            let Some(key) = lane.unsent.pop_front() else { return false };
            if let Some(entry) = lane.jobs.get_mut(&key) {
                entry.is_in_line = false;
                entry.series.take_unsent(now, |gauge, samples| batch.push(&key, gauge, samples.into_iter().flatten()));
            }
        }
        true
    }

    fn lane_of(&self, key: &JobKey) -> &Mutex<Lane> {
        &self.lanes[self.hasher.hash_one(key) as usize % LANES]
    }
}

impl Lane {
    /// Returns whether the job is here.
    fn change(&mut self, key: &JobKey, change: impl FnOnce(&mut Entry)) -> bool {
        let Some(entry) = self.jobs.get_mut(key) else { return false };
        change(entry);
        entry.line_up(key, &mut self.unsent);
        true
    }

    /// Returns how many jobs wait to be sent.
    fn sweep(&mut self, now: Millis) -> usize {
        let before = self.jobs.len();
        self.jobs.retain(|key, entry| {
            entry.series.expire(now);
            entry.line_up(key, &mut self.unsent);
            !entry.series.is_empty()
        });
        if self.jobs.len() < before {
            self.unsent.retain(|key| self.jobs.contains_key(key));
        }
        self.unsent.len()
    }
}

impl Entry {
    fn line_up(&mut self, key: &JobKey, line: &mut VecDeque<JobKey>) {
        if !self.is_in_line && self.series.has_unsent() {
            self.is_in_line = true;
            line.push_back(key.clone());
        }
    }
}
