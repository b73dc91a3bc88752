//! One process's way through the election: wait, lead, and let go.

use std::time::Duration;

use anyhow::Context;
use futures::StreamExt;
use k8s_openapi::{api::coordination::v1::Lease, apimachinery::pkg::apis::meta::v1::MicroTime, jiff::Timestamp};
use tokio::{
    sync::watch,
    time::{Instant, sleep, sleep_until, timeout},
};
use tokio_util::sync::CancellationToken;
use trainyard_shared::config::LeaderElection;

use super::{State, store::Store};

/// The pause after a failed renewal, unless `retryPeriod` is shorter.
const QUICK_RETRY: Duration = Duration::from_millis(250);

pub struct Candidate<S> {
    pub store: S,
    pub identity: String,
    pub settings: LeaderElection,
    pub state: watch::Sender<State>,
    /// Ends a standby's candidacy. A leader goes on renewing until it is released.
    pub stopping: CancellationToken,
}

/// A Lease that we wrote, and when we sent it.
struct Held {
    lease: Lease,
    sent: Instant,
}

/// The Lease as a standby last saw it, and when its holder's time is up.
struct Sighting {
    lease: Option<Lease>,
    free: Instant,
}

impl<S: Store> Candidate<S> {
    pub async fn run(self) {
        let Some(mut held) = self.acquire().await else { return };
        tracing::info!(identity = self.identity, "leading");
        while self.extend(&held) {
            let deadline = held.sent + self.settings.renew_deadline;
            tokio::select! {
                biased;
                () = self.released() => break,
                // Before the renewal, so that a thawed leader doesn't send one.
                () = sleep_until(deadline) => break,
                renewed = self.renew(&held) => match renewed {
                    Some(renewed) => held = renewed,
                    None => break,
                },
            }
        }
        let lost = self.state.send_if_modified(|state| {
            let lost = *state != State::Released;
            *state = if lost { State::Lost } else { State::Released };
            lost
        });
        if lost {
            tracing::error!(identity = self.identity, "lost the Lease");
        } else if let Err(error) = self.in_time(self.vacate(held.lease)).await {
            tracing::warn!(error = format!("{error:#}"), "can't release the Lease; a standby will wait it out");
        }
    }

    async fn acquire(&self) -> Option<Held> {
        let mut changes = self.store.changes();
        let mut seen = Sighting { lease: None, free: Instant::now() };
        loop {
            tokio::select! {
                biased;
                () = self.released() => return None,
                () = self.stopping.cancelled() => return None,
                Some(lease) = changes.next() => self.observe(&mut seen, lease),
                () = sleep_until(seen.free) => match self.in_time(self.attempt(&mut seen)).await {
                    Ok(Some(held)) if held.sent.elapsed() < self.settings.renew_deadline => return Some(held),
                    Ok(_) => {}
                    Err(error) => {
                        tracing::warn!(error = format!("{error:#}"), "can't stand for election; retrying");
                        seen.free = seen.free.max(Instant::now() + self.settings.retry_period);
                    }
                },
            }
        }
    }

    /// Reads first, because the watch may have missed a renewal.
    async fn attempt(&self, seen: &mut Sighting) -> anyhow::Result<Option<Held>> {
        self.observe(seen, self.store.get().await?);
        if Instant::now() < seen.free {
            return Ok(None);
        }
        let held = self.claim(seen.lease.clone().unwrap_or_default()).await?;
        if held.is_none() {
            seen.free = Instant::now() + QUICK_RETRY;
        }
        Ok(held)
    }

    fn observe(&self, seen: &mut Sighting, lease: Option<Lease>) {
        // A deleted Lease frees nothing: its holder is still at work, and will make it again.
        if let Some(lease) = &lease
            && seen.lease.as_ref().is_none_or(|last| last.spec != lease.spec)
        {
            let other = holder(lease).filter(|holder| *holder != self.identity);
            if other.is_some() && other != seen.lease.as_ref().and_then(holder) {
                tracing::info!(leader = other, "standing by");
            }
            let seconds = other.and(lease.spec.as_ref()).and_then(|spec| spec.lease_duration_seconds).unwrap_or(0);
            seen.free = Instant::now() + Duration::from_secs(seconds.try_into().unwrap_or(0));
        }
        seen.lease = lease;
    }

    /// Tries until it succeeds or the Lease is another's. The caller keeps the deadline.
    async fn renew(&self, held: &Held) -> Option<Held> {
        sleep_until(held.sent + self.settings.retry_period).await;
        let mut outcome = self.in_time(self.claim(held.lease.clone())).await;
        loop {
            match outcome {
                Ok(Some(renewed)) => return Some(renewed),
                Ok(None) => {}
                Err(error) => tracing::warn!(error = format!("{error:#}"), "can't renew the Lease; retrying"),
            }
            sleep(QUICK_RETRY.min(self.settings.retry_period)).await;
            outcome = match self.in_time(self.store.get()).await {
                Ok(Some(lease)) if holder(&lease) != Some(&self.identity) => return None,
                Ok(lease) => self.in_time(self.claim(lease.unwrap_or_default())).await,
                Err(error) => Err(error),
            };
        }
    }

    async fn claim(&self, mut lease: Lease) -> anyhow::Result<Option<Held>> {
        let (sent, now) = (Instant::now(), Some(MicroTime(Timestamp::now())));
        let takes_over = holder(&lease) != Some(&self.identity);
        let spec = lease.spec.get_or_insert_default();
        if takes_over {
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time = now.clone();
            spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
        }
        spec.renew_time = now;
        spec.lease_duration_seconds = Some(self.settings.lease_duration.as_secs_f64().ceil() as i32);
        Ok(self.store.put(lease).await?.map(|lease| Held { lease, sent }))
    }

    /// Leaves the Lease without a holder. A renewal that was cut short may have changed its version.
    async fn vacate(&self, mut lease: Lease) -> anyhow::Result<()> {
        while holder(&lease) == Some(&self.identity) {
            let spec = lease.spec.get_or_insert_default();
            (spec.holder_identity, spec.lease_duration_seconds) = (Some(String::new()), Some(1));
            if self.store.put(lease).await?.is_some() {
                tracing::info!("released the Lease");
                break;
            }
            lease = self.store.get().await?.unwrap_or_default();
        }
        Ok(())
    }

    /// Moves the deadline on, unless it has passed: work that saw `holds()` fail has been dropped for good.
    fn extend(&self, held: &Held) -> bool {
        self.state.send_if_modified(|state| {
            let may = *state == State::Standby || state.holds();
            if may {
                *state = State::Leading { until: Some(held.sent + self.settings.renew_deadline) };
            }
            may
        })
    }

    async fn released(&self) {
        let _ = self.state.subscribe().wait_for(|state| *state == State::Released).await;
    }

    /// A request that hangs leaves time for another.
    async fn in_time<T>(&self, request: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
        timeout(self.settings.renew_deadline / 2, request).await.context("the API server didn't answer")?
    }
}

fn holder(lease: &Lease) -> Option<&str> {
    lease.spec.as_ref()?.holder_identity.as_deref().filter(|holder| !holder.is_empty())
}
