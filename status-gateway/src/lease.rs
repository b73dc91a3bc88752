//! This replica's Lease. It tells the controller when a job's silence is the job's own, and not ours.

use std::{collections::BTreeMap, convert::Infallible, sync::Arc, time::Duration};

use k8s_openapi::{
    api::coordination::v1::{self, LeaseSpec},
    apimachinery::pkg::apis::meta::v1::{MicroTime, ObjectMeta},
};
use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout},
};
use trainyard_platform::{Certificate, Process};
use trainyard_shared::names::{annotation, label};

use crate::{
    api::{Api, Failure},
    clock::{self, Arrivals, Micros, SECOND},
    metrics::Seldom,
    queue::Queue,
};

const PREFIX: &str = "trainyard-gateway";
const DURATION_SECONDS: i32 = 15;
const RENEW_EVERY: Duration = Duration::from_secs(2);
/// Renewals this far apart leave a time for which we can't vouch: we may have been frozen or cut off.
const GAP: Duration = Duration::from_secs(10);
const RELEASE_WAIT: Duration = Duration::from_secs(2);

pub struct Lease {
    api: Api,
    namespace: String,
    name: String,
    certificate: Certificate,
    queue: Arc<Queue>,
    arrivals: Arc<Arrivals>,
    term: Option<Term>,
}

/// A time of serving without a gap.
#[derive(Clone, Copy)]
struct Term {
    since: Micros,
    renewed: Micros,
    renewed_instant: Instant,
}

impl Lease {
    pub fn new(process: &Process, api: Api, queue: Arc<Queue>, arrivals: Arc<Arrivals>) -> Self {
        // Outside a cluster, replicas may share a host.
        let port = std::env::var_os("POD_NAME").is_none().then_some(process.config.status_server.port);
        let (namespace, name) = (process.namespace.clone(), name(&process.pod_name, port));
        Self { api, namespace, name, certificate: process.certificate.clone(), queue, arrivals, term: None }
    }

    pub async fn keep(&mut self, mut synced: watch::Receiver<bool>) -> Infallible {
        let _ = synced.wait_for(|synced| *synced).await;
        let complaints = Seldom::default();
        loop {
            if let Err(error) = self.renew().await
                && complaints.is_due()
            {
                tracing::warn!(lease = self.name, %error, "can't renew the Lease, so stalls may go unnoticed");
            }
            sleep(RENEW_EVERY).await;
        }
    }

    /// Says that we have stopped, if no report of a job with a stall timeout is left. Otherwise the Lease lapses.
    pub async fn release(&mut self) {
        let Some(term) = self.unbroken_term().filter(|_| self.queue.backlog().watched_since.is_none()) else { return };
        if !matches!(timeout(RELEASE_WAIT, self.write(term, true)).await, Ok(Ok(()))) {
            tracing::warn!(lease = self.name, "can't release the Lease; it will lapse");
        }
    }

    async fn renew(&mut self) -> Result<(), Failure> {
        let (now, instant) = (clock::wall(), Instant::now());
        if self.certificate.expiry().is_none_or(|expiry| expiry * SECOND < now) {
            self.term = None;
            return Err(Failure::other("the serving certificate has expired, so no client can report"));
        }
        let going_on = self.unbroken_term().filter(|term| instant - term.renewed_instant < GAP);
        let term = Term { since: going_on.map_or(now, |term| term.since), renewed: now, renewed_instant: instant };
        self.write(term, false).await?;
        self.term = Some(term);
        Ok(())
    }

    fn unbroken_term(&mut self) -> Option<Term> {
        if self.arrivals.take_turned_away() {
            self.term = None;
        }
        self.term
    }

    async fn write(&self, term: Term, flushed: bool) -> Result<(), Failure> {
        // In this order, a report that moves from a request to the queue is seen in one of them.
        let settled = self.arrivals.settled_until().min(term.renewed);
        let written = self.queue.backlog().watched_since.map_or(settled, |since| since.min(settled));
        let mut annotations =
            BTreeMap::from([(annotation::WRITTEN_UNTIL.into(), format!("{:.6}", clock::timestamp(written)))]);
        annotations.extend(flushed.then(|| (annotation::FLUSHED.into(), "true".into())));
        let lease = v1::Lease {
            metadata: ObjectMeta {
                name: Some(self.name.clone()),
                labels: Some([(label::GATEWAY_LEASE.into(), "true".into())].into()),
                annotations: Some(annotations),
                ..ObjectMeta::default()
            },
            spec: Some(LeaseSpec {
                holder_identity: Some(self.name.clone()),
                lease_duration_seconds: Some(DURATION_SECONDS),
                acquire_time: Some(MicroTime(clock::timestamp(term.since))),
                renew_time: Some(MicroTime(clock::timestamp(term.renewed))),
                ..LeaseSpec::default()
            }),
        };
        self.api.apply_lease(&self.namespace, &self.name, &lease).await
    }
}

fn name(pod: &str, port: Option<u16>) -> String {
    let pod = pod.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let name = if pod.starts_with(PREFIX) { pod } else { format!("{PREFIX}-{pod}") };
    port.map_or_else(|| name.clone(), |port| format!("{name}-{port}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_valid_and_have_the_prefix_once() {
        assert_eq!(name("trainyard-gateway-5d-x2", None), "trainyard-gateway-5d-x2");
        assert_eq!(name("My_Laptop.local", Some(10443)), "trainyard-gateway-my-laptop-local-10443");
    }
}
