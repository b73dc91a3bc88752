//! Every job, with the newest report for it that isn't stored yet.
//!
//! A job's version and its held reports change under one lock, so a write's precondition is always the version that
//! the report was compared with. Nothing under that lock waits, and only a new list visits every job.

mod backlog;
mod claim;
mod fairness;
mod held;
mod pace;
mod ready;
mod slot;
mod stored;

use std::{sync::Arc, time::Duration};

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, oneshot},
    time::{Instant, sleep},
};

use self::{
    backlog::Debts,
    slot::{Place, Slot},
};
pub use self::{
    backlog::{Backlog, WatchedBacklog},
    claim::{Claim, Write},
    fairness::{Class, Line, Lines, Outlook, until_ready},
    held::Held,
    ready::Turn,
};
use crate::{
    clock::Clock,
    job::{Job, JobKey},
    metrics::Metrics,
};

/// Room for five metrics from each of 400,000 jobs.
const MOST_BYTES: usize = 128 << 20;
/// Of a report with some twenty metrics.
const USUAL_BYTES: usize = 1 << 10;
const MOST_LOSSES_LOGGED: usize = 100;
const FLUSH_POLL: Duration = Duration::from_millis(20);
/// A claimed job is written within this time, its review included, unless something is wrong with it.
const USUAL_WRITE: Duration = Duration::from_secs(3);

pub enum Refusal {
    NoSuchJob,
    /// The token is older than the job.
    EarlierJob,
}

pub struct Queue {
    state: Mutex<State>,
    line_changed: Notify,
    clock: Clock,
    metrics: Arc<Metrics>,
}

struct State {
    /// Boxed, because a hash table is up to half empty.
    slots: HashMap<JobKey, Box<Slot>>,
    lines: Lines,
    debts: Debts,
    listing: u32,
    flushing: bool,
    random: fastrand::Rng,
}

impl State {
    fn refile(&mut self, job: &JobKey, from: Place, to: Place) {
        self.lines.refile(job, from.line, to.line);
        self.debts.refile(job, from.debt, to.debt);
        self.debts.resize(from.bytes, to.bytes);
    }
}

impl Queue {
    pub fn new(clock: Clock, metrics: Arc<Metrics>, random: fastrand::Rng) -> Self {
        let state = State {
            slots: HashMap::default(),
            lines: Lines::default(),
            debts: Debts::default(),
            listing: 0,
            flushing: false,
            random,
        };
        Self { state: Mutex::new(state), line_changed: Notify::new(), clock, metrics }
    }

    /// Takes in a version of a job, from the watch or from a GET, in whatever order they come.
    pub fn observe(&self, key: &JobKey, job: Job) {
        let (state, now) = (&mut *self.state.lock(), self.clock.now());
        let listing = state.listing;
        let known = state.slots.get(key);
        // A new list is believed even when its versions are lower, as they are after etcd was restored.
        if known.is_some_and(|slot| slot.listing == listing && job.is_older_than(&slot.job)) {
            return;
        }
        if known.is_some_and(|slot| slot.job.uid == job.uid) {
            self.change(state, key, |slot| {
                slot.listing = listing;
                slot.update(job, now, &self.metrics.dropped);
            });
            return;
        }
        self.remove(state, key);
        if job.is_ours {
            let jitter_millis = state.random.u16(..500);
            state.slots.insert(key.clone(), Box::new(Slot::new(job, listing, jitter_millis, now)));
        }
    }

    pub fn forget(&self, key: &JobKey, uid: &str) {
        let state = &mut *self.state.lock();
        if state.slots.get(key).is_some_and(|slot| *slot.job.uid == *uid) {
            self.remove(state, key);
        }
    }

    pub fn begin_listing(&self) {
        self.state.lock().listing += 1;
    }

    /// Forgets the jobs that haven't been seen since `begin_listing`.
    pub fn end_listing(&self) {
        let state = &mut *self.state.lock();
        let unseen = state.slots.iter().filter(|(_, slot)| slot.listing != state.listing);
        for key in unseen.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            self.remove(state, &key);
        }
    }

    /// The queue's own copy of a key, if it has one. Whoever keeps that shares its memory, and is looked up sooner.
    pub fn shared_key(&self, key: JobKey) -> JobKey {
        self.state.lock().slots.get_key_value(&key).map_or(key, |(own, _)| own.clone())
    }

    pub fn created(&self, key: &JobKey) -> Option<i64> {
        self.state.lock().slots.get(key).map(|slot| slot.job.created)
    }

    pub fn job(&self, key: &JobKey) -> Option<Job> {
        self.state.lock().slots.get(key).map(|slot| slot.job.clone())
    }

    /// Whether the job of this name is still that one.
    pub fn has(&self, key: &JobKey, uid: &str) -> bool {
        self.state.lock().slots.get(key).is_some_and(|slot| *slot.job.uid == *uid)
    }

    /// Whether there is such a job, with a stall timeout.
    pub fn is_watched(&self, key: &JobKey) -> bool {
        self.state.lock().slots.get(key).is_some_and(|slot| slot.job.watched)
    }

    /// Holds a report for its token's job. For the job's first 100%, the channel closes when it is no longer held.
    pub fn offer(&self, report: Held) -> Result<Option<oneshot::Receiver<()>>, Refusal> {
        let token = report.token.clone();
        let held = self.change(&mut self.state.lock(), &token.job, |slot| {
            if token.predates(slot.job.created) {
                return Err(Refusal::EarlierJob);
            }
            Ok(slot.hold(report, &self.metrics.dropped))
        });
        held.unwrap_or(Err(Refusal::NoSuchJob))
    }

    /// Large reports get only half of the room, so that a few jobs' can't cost all the others their metrics.
    pub fn has_room_for(&self, report_bytes: usize) -> bool {
        self.state.lock().debts.bytes() < if report_bytes > USUAL_BYTES { MOST_BYTES / 2 } else { MOST_BYTES }
    }

    /// Waits until a job may be written. For one caller at a time.
    pub async fn has_work(&self) {
        let look = || {
            let state = &mut *self.state.lock();
            self.promote(state);
            state.lines.outlook()
        };
        until_ready(&self.line_changed, look).await;
    }

    pub fn claim(self: &Arc<Self>) -> Option<Claim> {
        let state = &mut *self.state.lock();
        self.promote(state);
        let job = state.lines.choose(state.flushing, &mut state.random)?;
        let uid = self.change(state, &job, |slot| {
            slot.claimed = true;
            slot.job.uid.clone()
        })?;
        Some(Claim { queue: self.clone(), job, uid, succeeded: false })
    }

    /// From now on, priorities are strict and a job may be written as often as it needs.
    pub fn begin_flush(&self) {
        let state = &mut *self.state.lock();
        state.flushing = true;
        for key in state.lines.later().map(|(_, key)| key.clone()).collect::<Vec<_>>() {
            self.change(state, &key, |_| ());
        }
    }

    pub async fn emptied(&self) {
        while self.backlog().jobs > 0 {
            sleep(FLUSH_POLL).await;
        }
    }

    /// Waits until it is empty, or the only reports left are those whose writes hang or fail.
    pub async fn needs_no_budget(&self) {
        let mut last_busy = Instant::now();
        while self.backlog().jobs > 0 && last_busy.elapsed() < USUAL_WRITE {
            if self.state.lock().lines.has_ready() {
                last_busy = Instant::now();
            }
            sleep(FLUSH_POLL).await;
        }
    }

    /// Logs and counts the reports that the flush didn't reach.
    pub fn abandon(&self) {
        let state = self.state.lock();
        let holding = state.slots.iter().filter(|(_, slot)| !slot.held().is_empty());
        let mut lost: Vec<_> = holding.map(|(job, slot)| (slot.class(), job)).collect();
        lost.sort_unstable();
        self.metrics.dropped.shutdown.inc_by(lost.len() as u64);
        for (class, job) in lost.iter().take(MOST_LOSSES_LOGGED) {
            tracing::warn!(%job, complete = *class == Class::Completing, "a held report is lost");
        }
        match lost.len() {
            0 => tracing::info!(lost = 0, "flushed"),
            lost => tracing::error!(lost, "the flush ran out of time; raise statusServer.shutdownQPS or add replicas"),
        }
    }

    pub fn backlog(&self) -> Backlog {
        self.state.lock().debts.backlog()
    }

    pub fn watched_backlog(&self, most_named: usize) -> WatchedBacklog {
        self.state.lock().debts.watched_backlog(most_named)
    }

    pub fn known_jobs(&self) -> usize {
        self.state.lock().slots.len()
    }

    /// The only way to change a slot, because it must then be filed again.
    fn change<T>(&self, state: &mut State, key: &JobKey, change: impl FnOnce(&mut Slot) -> T) -> Option<T> {
        let slot = state.slots.get_mut(key)?;
        let previous = slot.place();
        let result = change(slot);
        slot.choose_line(Instant::now(), state.flushing);
        let place = slot.place();
        if place.line != previous.line && place.line.is_some() {
            self.line_changed.notify_one();
        }
        state.refile(key, previous, place);
        Some(result)
    }

    fn remove(&self, state: &mut State, key: &JobKey) {
        if let Some(slot) = state.slots.remove(key) {
            state.refile(key, slot.place(), Place::default());
            self.metrics.dropped.job_gone.inc_by(slot.held().len() as u64);
        }
    }

    fn promote(&self, state: &mut State) {
        for key in state.lines.due(Instant::now()) {
            self.change(state, &key, |_| ());
        }
    }
}
