//! Leader election on a Lease, by the rules of client-go, so that Kubeflow Trainer can be a candidate too.
//!
//! A standby waits `leaseDuration` from when it saw the last renewal. The leader works only for the shorter
//! `renewDeadline` from when it sent that renewal. Neither reads the other's clock.

mod candidate;
mod store;
#[cfg(test)]
mod tests;

use std::{pin::pin, task::Poll};

use tokio::{sync::watch, time::Instant};
use tokio_util::sync::CancellationToken;
use trainyard_platform::Process;
use trainyard_shared::config::LeaderElection;

use self::{
    candidate::Candidate,
    store::{ApiStore, Store},
};

/// A process leads at most once: it exits when it has lost the Lease.
#[derive(Debug, Clone, Copy, PartialEq)]
enum State {
    Standby,
    /// Without an election, there is no end.
    Leading {
        until: Option<Instant>,
    },
    Lost,
    Released,
}

impl State {
    fn holds(&self) -> bool {
        matches!(self, Self::Leading { until } if until.is_none_or(|until| Instant::now() < until))
    }
}

#[derive(Clone)]
pub struct Leadership {
    state: watch::Sender<State>,
    /// Cancelled when the candidate has made its last request.
    retired: CancellationToken,
}

impl Leadership {
    pub fn start(process: &Process) -> anyhow::Result<Self> {
        let settings = &process.config.leader_election;
        if !settings.leader_elect {
            let retired = CancellationToken::new();
            retired.cancel();
            return Ok(Self { state: watch::Sender::new(State::Leading { until: None }), retired });
        }
        let namespace = Some(&settings.resource_namespace).filter(|name| !name.is_empty());
        // A client of its own, so that a renewal never waits behind the workers' requests.
        let client = process.api.client(None)?;
        let store = ApiStore::new(client, namespace.unwrap_or(&process.namespace), &settings.resource_name);
        // A restarted container keeps its pod's name.
        let identity = format!("{}_{:016x}", process.pod_name, fastrand::u64(..));
        Ok(Self::campaign(store, identity, settings.clone(), process.stopping.clone()))
    }

    fn campaign(store: impl Store, identity: String, settings: LeaderElection, stopping: CancellationToken) -> Self {
        let this = Self { state: watch::Sender::new(State::Standby), retired: CancellationToken::new() };
        let candidate = Candidate { store, identity, settings, state: this.state.clone(), stopping };
        let retired = this.retired.clone().drop_guard();
        tokio::spawn(async move {
            candidate.run().await;
            drop(retired);
        });
        this
    }

    /// Whether this process may write now. It reads the clock, so it is right even just after a freeze.
    pub fn holds(&self) -> bool {
        self.state.borrow().holds()
    }

    pub async fn acquired(&self) {
        self.reaches(State::holds).await;
    }

    /// Runs `work` until the leadership ends. It checks before every poll, so that a thawed leader sends nothing.
    pub async fn while_held<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let (mut work, mut ended) = (pin!(work), pin!(self.reaches(|state| !state.holds())));
        std::future::poll_fn(|context| {
            if !self.holds() || ended.as_mut().poll(context).is_ready() {
                return Poll::Ready(None);
            }
            work.as_mut().poll(context).map(Some)
        })
        .await
    }

    /// Lets a standby take over at once. Call it when the work has stopped.
    pub async fn release(&self) {
        self.state.send_modify(|state| {
            if *state != State::Lost {
                *state = State::Released;
            }
        });
        self.retired.cancelled().await;
    }

    async fn reaches(&self, wanted: impl FnMut(&State) -> bool) {
        // It can't fail, because `self` holds a sender.
        let _ = self.state.subscribe().wait_for(wanted).await;
    }
}
