//! Every job's points that aren't stored yet, within one amount of memory that the jobs share equally.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};
use trainyard_shared::{
    history::{Curves, Millis},
    report::Numbers,
};

use super::entry::Entry;
use crate::{
    auth::Token,
    job::{Job, JobKey},
    metrics::Metrics,
    queue::{Lines, Outlook, Queue, until_ready},
};

/// Enough for the ends and extremes of a few curves, however many jobs there are.
const FEWEST_BYTES: usize = 1 << 10;
/// A sweep lets other tasks run after this many jobs.
const SWEPT_AT_ONCE: usize = 256;

pub struct Unwritten {
    state: Mutex<State>,
    line_changed: Notify,
    /// Knows the jobs. It is asked under our lock, and never the other way round.
    queue: Arc<Queue>,
    most_bytes: usize,
    metrics: Arc<Metrics>,
}

#[derive(Default)]
struct State {
    entries: HashMap<JobKey, Box<Entry>>,
    lines: Lines,
    claims: usize,
    flushing: bool,
}

/// A job's turn to be written. It must be handed back, to `stored` or to `failed`.
pub struct Claim {
    pub job: JobKey,
    pub uid: Box<str>,
    pub points: Curves,
    pub may_be_stored: bool,
}

impl Unwritten {
    pub fn new(queue: Arc<Queue>, most_bytes: usize, metrics: Arc<Metrics>) -> Self {
        Self { state: Mutex::default(), line_changed: Notify::new(), queue, most_bytes, metrics }
    }

    pub fn add(&self, token: &Arc<Token>, time: Millis, report: &Numbers, now: Instant) {
        let state = &mut *self.state.lock();
        let most_bytes = self.bytes_per_job(state);
        let add = |entry: &mut Entry| entry.add(token, time, report, now, most_bytes);
        if self.change(state, &token.job, now, add).is_none()
            && let Some(job) = self.queue.job(&token.job)
        {
            state.entries.insert(token.job.clone(), Box::new(Entry::new(&job, now)));
            self.change(state, &token.job, now, add);
        }
    }

    pub fn observe(&self, key: &JobKey, job: &Job) {
        let state = &mut *self.state.lock();
        self.change(state, key, Instant::now(), |entry| {
            if entry.uid == job.uid {
                entry.observe(job);
            }
        });
    }

    pub fn forget(&self, key: &JobKey, uid: &str) {
        let state = &mut *self.state.lock();
        if state.entries.get(key).is_some_and(|entry| *entry.uid == *uid) {
            state.remove(key);
        }
    }

    /// Visits every job: for reviews that have ended, for less memory now that there are more jobs, and for deletions
    /// that the watch has missed. Returns the tokens whose points still wait for a review.
    pub async fn sweep(&self) -> Vec<Arc<Token>> {
        let keys: Vec<_> = self.state.lock().entries.keys().cloned().collect();
        let (mut bytes, mut unwritten, mut unreviewed) = (0, 0, Vec::new());
        for some in keys.chunks(SWEPT_AT_ONCE) {
            let now = Instant::now();
            for key in some {
                let state = &mut *self.state.lock();
                let most_bytes = self.bytes_per_job(state);
                let stays = self.change(state, key, now, |entry| {
                    bytes += entry.tidy(now, most_bytes);
                    unwritten += usize::from(entry.has_points());
                    unreviewed.extend(entry.unreviewed_tokens().cloned());
                    !entry.is_spent(now) && self.queue.has(key, &entry.uid)
                });
                if stays == Some(false) {
                    state.remove(key);
                }
            }
            tokio::task::yield_now().await;
        }
        self.metrics.history.bytes.set(bytes as i64);
        self.metrics.history.unwritten_jobs.set(unwritten as i64);
        unreviewed
    }

    /// Waits until a job is due. For one caller at a time.
    pub async fn has_work(&self) {
        let look = || {
            let state = &mut *self.state.lock();
            self.promote(state);
            state.lines.outlook()
        };
        until_ready(&self.line_changed, look).await;
    }

    pub fn claim(&self) -> Option<Claim> {
        let state = &mut *self.state.lock();
        self.promote(state);
        loop {
            let job = state.lines.choose(state.flushing, &mut fastrand::Rng::new())?;
            let claim = self.change(state, &job, Instant::now(), |entry| {
                entry.claimed = true;
                let may_be_stored = std::mem::replace(&mut entry.may_be_stored, true);
                Claim { job: job.clone(), uid: entry.uid.clone(), points: entry.take_points(), may_be_stored }
            })?;
            // Its points must not replace the record of a later job of the same name.
            if self.queue.has(&job, &claim.uid) {
                state.claims += 1;
                return Some(claim);
            }
            state.remove(&job);
        }
    }

    pub fn stored(&self, claim: Claim, record: &Curves) {
        self.hand_back(&claim, |entry, now| entry.succeed(record, now));
    }

    /// A failure that `is_passing` says nothing about the job, which is soon tried again. Otherwise it backs off.
    pub fn failed(&self, claim: Claim, is_passing: bool) {
        self.hand_back(&claim, |entry, now| entry.fail(&claim.points, now, is_passing));
    }

    /// From now on every job is due, and one whose writes keep failing is given up.
    pub fn begin_flush(&self) {
        let (state, now) = (&mut *self.state.lock(), Instant::now());
        state.flushing = true;
        for key in state.entries.keys().cloned().collect::<Vec<_>>() {
            self.change(state, &key, now, |entry| entry.begin_flush(now));
        }
    }

    /// Whether no job is being written, or waits for that.
    pub fn is_idle(&self) -> bool {
        let state = self.state.lock();
        state.claims == 0 && state.lines.outlook() == Outlook::Empty
    }

    pub fn unwritten_jobs(&self) -> usize {
        self.state.lock().entries.values().filter(|entry| entry.has_points()).count()
    }

    fn hand_back(&self, claim: &Claim, change: impl FnOnce(&mut Entry, Instant)) {
        let (state, now) = (&mut *self.state.lock(), Instant::now());
        state.claims -= 1;
        self.change(state, &claim.job, now, |entry| {
            if entry.uid == claim.uid {
                entry.claimed = false;
                change(entry, now);
            }
        });
    }

    fn bytes_per_job(&self, state: &State) -> usize {
        (self.most_bytes / state.entries.len().max(1)).max(FEWEST_BYTES)
    }

    /// The only way to change an entry, because it must then be filed again.
    fn change<T>(
        &self,
        state: &mut State,
        key: &JobKey,
        now: Instant,
        change: impl FnOnce(&mut Entry) -> T,
    ) -> Option<T> {
        let entry = state.entries.get_mut(key)?;
        let result = change(entry);
        let line = entry.wanted_line(now, state.flushing);
        if line != entry.line {
            state.lines.refile(key, std::mem::replace(&mut entry.line, line), line);
            self.line_changed.notify_one();
        }
        Some(result)
    }

    fn promote(&self, state: &mut State) {
        let now = Instant::now();
        for key in state.lines.due(now) {
            self.change(state, &key, now, |_| ());
        }
    }
}

impl State {
    fn remove(&mut self, key: &JobKey) {
        if let Some(entry) = self.entries.remove(key) {
            self.lines.refile(key, entry.line, None);
        }
    }
}
