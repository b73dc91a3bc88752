//! Acts on a job that has gone silent, as its `trainyard/on-stall` says.

use std::{collections::HashMap, time::Duration};

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::api::DeleteParams;
use parking_lot::Mutex;
use trainyard_shared::health::{Cause, Observation, OnStall, stall::Armed};

use super::{Pass, Reconciler};
use crate::{error::Error, key::Key};

pub const LEASE_SWEEP: Duration = Duration::from_secs(60);
/// How long a stopped gateway's Lease is kept.
const LEASE_AFTERLIFE: SignedDuration = SignedDuration::from_mins(5);
const SHORTEST_WAIT: Duration = Duration::from_millis(500);

pub struct Stalls {
    /// When this process began to lead. It doesn't know what happened to the network before.
    began: Timestamp,
    armed: Mutex<HashMap<Key, Armed>>,
    /// When most jobs were last found silent together.
    suspected: Mutex<Timestamp>,
}

impl Stalls {
    pub fn new() -> Self {
        Self { began: Timestamp::now(), armed: Mutex::default(), suspected: Mutex::default() }
    }

    pub fn disarm(&self, job: &Key) {
        self.armed.lock().remove(job);
    }

    fn suspects_the_network(&self, job: &Armed, now: Timestamp) -> bool {
        let mut suspected = self.suspected.lock();
        // One count serves a whole fleet's reconciles.
        if now.duration_since(*suspected) < SignedDuration::from_secs(1) {
            return true;
        }
        let is_one_of_many = job.is_one_of_many(self.armed.lock().values());
        if is_one_of_many {
            *suspected = now;
        }
        is_one_of_many
    }
}

impl Pass<'_> {
    /// The stall that the status should show, if any. A job is first shown as Stalled, and acted on only once that is
    /// stored: the write fails if a report has come that the cache doesn't have yet.
    pub(super) async fn judge_silence(&mut self, seen: &Observation<'_>) -> Result<Option<Cause>, Error> {
        let (stalls, options) = (&self.shared.stalls, self.job.options);
        let armed = seen.armed(options.stall_timeout).filter(|_| seen.before.outcome().is_none());
        let (Some(armed), Some(jobset)) = (armed, seen.jobset.filter(|jobset| jobset.outcome.is_none())) else {
            stalls.disarm(&self.job.key);
            return Ok(None);
        };
        stalls.armed.lock().insert(self.job.key.clone(), armed);
        // Pods that hold an earlier CA can't report.
        let new_ca = self.shared.authority.borrow().as_ref().and_then(|authority| authority.since.try_into().ok());
        let floor = stalls.began.max(new_ca.unwrap_or_default());
        let coverage = self.cache.coverage(seen.now).map(|coverage| coverage.not_before(floor));
        let (left, recorded) = (armed.time_left(coverage), seen.recorded_stall(&armed));
        if !left.is_zero() && recorded.is_none() {
            self.wake.within(left.max(SHORTEST_WAIT));
            return Ok(None);
        }
        if options.on_stall == OnStall::Report {
            return Ok(Some(armed.no_progress()));
        }
        self.wake.within((armed.timeout / 10).max(SHORTEST_WAIT));
        if stalls.suspects_the_network(&armed, seen.now) {
            return Ok(Some(armed.network_suspected()));
        }
        // Once the network is back, each job gets its whole timeout to be heard again.
        let since_outage = coverage.map(|coverage| coverage.not_before(*stalls.suspected.lock()));
        if recorded.is_none() || !armed.time_left(since_outage).is_zero() {
            return Ok(Some(armed.no_progress()));
        }
        let restarts = self.job.status.restarts.unwrap_or(0);
        if options.on_stall == OnStall::Fail || restarts >= options.max_restarts {
            return Ok(Some(armed.gave_up(restarts)));
        }
        self.record_restart(jobset, restarts + 1).await?;
        Err(Error::Stale)
    }
}

impl Reconciler {
    pub(super) async fn delete_old_leases(&self) {
        let now = Timestamp::now();
        for (key, heartbeat) in self.cache.heartbeats.all() {
            if now.duration_since(heartbeat.lapses) > LEASE_AFTERLIFE
                && let Err(error) =
                    self.cache.heartbeats.delete(&self.client, &key, &heartbeat.uid, DeleteParams::default()).await
            {
                tracing::warn!(lease = %key, %error, "can't delete a stopped gateway's Lease");
            }
        }
    }
}
