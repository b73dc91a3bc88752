//! A TrainJob's reconcile: look up, render, apply, report.
//!
//! It makes no request without a change. Everything is compared with the caches first, so a progress report, a
//! relist and a restart cost nothing.

mod companions;
mod create;
mod ending;
mod observe;
mod publish;
mod restart;
mod source;
mod stalls;
mod steer;

use std::{collections::HashMap, sync::Arc};

use k8s_openapi::jiff::Timestamp;
use kube::Client;
use parking_lot::Mutex;
use tokio::sync::watch;
use trainyard_platform::Process;
use trainyard_shared::{
    config::Configuration,
    health::{Cause, Reason},
    render::CompanionKind,
};

pub use self::source::endpoint;
use self::{observe::Logs, stalls::Stalls};
use crate::{
    cache::{Cache, Job},
    certificates::Authority,
    error::Error,
    key::Key,
    queue::{Reconcile, Wake},
};

pub struct Reconciler {
    cache: Arc<Cache>,
    client: Client,
    config: Arc<Configuration>,
    namespace: String,
    authority: watch::Receiver<Option<Authority>>,
    stalls: Stalls,
    notes: Mutex<HashMap<Key, Notes>>,
}

/// What spares later reconciles of a job some work. Losing it is harmless.
#[derive(Default)]
struct Notes {
    uid: String,
    /// The job's generation when this process first saw it.
    first_generation: i64,
    /// The objects that its JobSet needs.
    companions: Option<Box<[(CompanionKind, Key)]>>,
    /// Whether the API server was asked for a snapshot that the cache lacks.
    sought_snapshot: bool,
    /// The generation whose patches the JobSet is known to have.
    placed: i64,
    /// The generation for which stale child Jobs were deleted, and how often.
    sweeps: (i64, u8),
    /// The last restart whose Jobs were deleted.
    restarted: i32,
    logs: Logs,
}

/// One reconcile of one job.
struct Pass<'a> {
    shared: &'a Reconciler,
    cache: &'a Cache,
    client: &'a Client,
    job: Arc<Job>,
    notes: &'a mut Notes,
    wake: &'a mut Wake,
}

impl Reconciler {
    pub fn new(
        process: &Process,
        cache: Arc<Cache>,
        client: Client,
        authority: watch::Receiver<Option<Authority>>,
    ) -> Self {
        let (config, namespace) = (process.config.clone(), process.namespace.clone());
        Self { cache, client, config, namespace, authority, stalls: Stalls::new(), notes: Mutex::default() }
    }

    /// Reacts to what concerns all jobs, and never ends.
    pub async fn keep_house(&self) {
        let (mut authority, mut jobsets) = (self.authority.clone(), self.cache.jobsets.sync.subscribe());
        let mut sweep = tokio::time::interval(stalls::LEASE_SWEEP);
        loop {
            tokio::select! {
                Ok(()) = authority.changed() => self.cache.enqueue_all(),
                Ok(()) = jobsets.changed() => self.cache.enqueue_all(),
                _ = sweep.tick() => self.delete_old_leases().await,
            }
        }
    }
}

impl Reconcile for Reconciler {
    async fn reconcile(&self, key: &Key, wake: &mut Wake) -> Result<(), Error> {
        let notes = self.notes.lock().remove(key);
        // Whatever a deleted job owns is the garbage collector's, to delete or to orphan.
        let Some(job) = self.cache.jobs.get(key).filter(|job| job.is_ours && !job.deleting) else {
            self.stalls.disarm(key);
            return Ok(());
        };
        let fresh = || Notes { uid: job.uid.clone(), first_generation: job.generation, ..Notes::default() };
        let mut notes = notes.filter(|notes| notes.uid == job.uid).unwrap_or_else(fresh);
        let pass = Pass { shared: self, cache: &self.cache, client: &self.client, job, notes: &mut notes, wake };
        let outcome = pass.run().await;
        self.notes.lock().insert(key.clone(), notes);
        outcome
    }
}

impl Pass<'_> {
    async fn run(mut self) -> Result<(), Error> {
        let (job, had_jobset) = (self.job.clone(), self.cache.jobset_of(&self.job));
        let is_over = job.status.outcome().is_some()
            || had_jobset.as_ref().is_some_and(|jobset| jobset.outcome.is_some())
            || self.glance(&job, None).is_overdue();
        let applied = if is_over { Ok(()) } else { self.apply().await };
        let jobset = self.cache.jobset_of(&job);
        let obstacle = match &applied {
            // The new JobSet has queued the job again. Its status can wait until other new jobs have their JobSets.
            Ok(()) if had_jobset.is_none() && jobset.is_some() => return Ok(()),
            Ok(()) => None,
            Err(Error::Blocked(cause)) => Some(cause.clone()),
            Err(Error::Stale) => return applied,
            Err(_) if jobset.is_none() => return applied,
            Err(_) => None,
        };

        let seen = self.observe(&job, jobset.as_deref()).await;
        let stall = self.judge_silence(&seen).await?;
        let status = seen.status(stall.or(obstacle));
        self.wake_at(seen.deadline().filter(|_| status.outcome().is_none()));
        if status.reason.as_deref().and_then(Reason::parse).is_some_and(Reason::is_pod_failure) {
            self.wake_at(seen.recovers_at());
        }
        self.publish(status).await?;

        if self.job.status.outcome().is_some() {
            return self.clean_up(jobset.as_deref()).await;
        }
        self.replace_stalled_jobs(&seen).await?;
        applied
    }

    async fn apply(&mut self) -> Result<(), Error> {
        match self.cache.jobsets.get(&self.job.key) {
            None => self.create().await,
            Some(jobset) if jobset.owner.as_ref() != Some(&self.job.uid) => Err(conflict("JobSet", &self.job.key)),
            Some(jobset) if jobset.deleting => Ok(()),
            Some(jobset) => {
                // First, because a suspend must get through whatever else is failing.
                self.steer(&jobset).await?;
                self.restore_companions(&jobset).await
            }
        }
    }

    fn wake_at(&mut self, time: Option<Timestamp>) {
        if let Some(delay) = time.and_then(|time| time.duration_since(Timestamp::now()).try_into().ok()) {
            self.wake.within(delay);
        }
    }
}

fn conflict(kind: &str, key: &Key) -> Error {
    let remedy = "it is left alone, and the job goes on once it is deleted";
    Error::Blocked(Cause::new(Reason::NameConflict, format!("{kind} {} belongs to something else; {remedy}", key.name)))
}

fn invalid(problem: impl AsRef<str>) -> Error {
    Error::blocked(Reason::InvalidSpec, problem)
}
