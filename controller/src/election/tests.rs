//! The timing rules, on a paused clock. `e2e/tests/api/test_failover.py` runs them against an API server.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use futures::{FutureExt, StreamExt, stream::BoxStream};
use k8s_openapi::api::coordination::v1::Lease;
use tokio::time::{advance, sleep};

use super::*;

/// One candidate's connection to a Lease that is kept in memory.
#[derive(Clone, Default)]
struct Link {
    lease: watch::Sender<Option<Lease>>,
    cut: Arc<AtomicBool>,
    deaf: bool,
}

impl Link {
    fn another(&self) -> Self {
        Self { lease: self.lease.clone(), ..Self::default() }
    }

    async fn join(&self, identity: &str) -> Leadership {
        let stopping = CancellationToken::new();
        let leadership = Leadership::campaign(self.clone(), identity.into(), LeaderElection::default(), stopping);
        sleep(Duration::from_millis(1)).await;
        leadership
    }

    async fn reach(&self) {
        if self.cut.load(Ordering::Relaxed) {
            std::future::pending().await
        }
    }
}

impl Store for Link {
    async fn get(&self) -> anyhow::Result<Option<Lease>> {
        self.reach().await;
        Ok(self.lease.borrow().clone())
    }

    async fn put(&self, mut lease: Lease) -> anyhow::Result<Option<Lease>> {
        self.reach().await;
        let stored = self.lease.borrow().as_ref().and_then(|stored| stored.metadata.resource_version.clone());
        if stored != lease.metadata.resource_version {
            return Ok(None);
        }
        lease.metadata.resource_version = Some(stored.unwrap_or_default() + "1");
        self.lease.send_replace(Some(lease.clone()));
        Ok(Some(lease))
    }

    fn changes(&self) -> BoxStream<'static, Option<Lease>> {
        let states = futures::stream::unfold(self.lease.subscribe(), async |mut lease| {
            lease.changed().await.ok()?;
            let state = lease.borrow().clone();
            Some((state, lease))
        });
        if self.deaf { futures::stream::pending().boxed() } else { states.boxed() }
    }
}

async fn pair() -> (Link, Leadership, Leadership) {
    let link = Link::default();
    let (leader, standby) = (link.join("a").await, link.another().join("b").await);
    assert!(leader.holds() && !standby.holds());
    (link, leader, standby)
}

impl Leadership {
    /// Ends when the Lease was lost, and not when it was released.
    async fn lost(&self) {
        self.reaches(|state| *state == State::Lost).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_renewing_leader_is_never_displaced_even_by_a_standby_whose_watch_stalls() {
    let (link, leader, standby) = pair().await;
    let deaf = Link { deaf: true, ..link.another() }.join("c").await;
    sleep(Duration::from_secs(600)).await;
    assert!(leader.holds() && !standby.holds() && !deaf.holds());
}

#[tokio::test(start_paused = true)]
async fn a_leader_that_is_cut_off_stops_well_before_the_standby_starts() {
    let (link, leader, standby) = pair().await;
    let start = Instant::now();
    link.cut.store(true, Ordering::Relaxed);
    assert_eq!(leader.while_held(std::future::pending::<()>()).await, None);
    leader.lost().await;
    assert_eq!(start.elapsed().as_secs_f64().round(), 10.0);
    standby.acquired().await;
    assert_eq!(start.elapsed().as_secs_f64().round(), 15.0);
    assert_eq!(link.lease.borrow().clone().unwrap().spec.unwrap().lease_transitions, Some(1));
}

#[tokio::test(start_paused = true)]
async fn a_request_that_hangs_does_not_cost_the_lease() {
    let (link, leader, _standby) = pair().await;
    link.cut.store(true, Ordering::Relaxed);
    sleep(Duration::from_secs(3)).await;
    link.cut.store(false, Ordering::Relaxed);
    sleep(Duration::from_secs(60)).await;
    assert!(leader.holds());
}

#[tokio::test(start_paused = true)]
async fn a_release_hands_over_at_once_and_is_not_a_loss() {
    let (_link, leader, standby) = pair().await;
    let start = Instant::now();
    leader.release().await;
    standby.acquired().await;
    assert!(start.elapsed() < Duration::from_millis(10));
    assert!(!leader.holds() && leader.lost().now_or_never().is_none());
}

#[tokio::test(start_paused = true)]
async fn a_standby_that_stops_leaves_the_lease_alone() {
    let (link, _leader, standby) = pair().await;
    let before = link.lease.borrow().clone();
    standby.release().await;
    assert_eq!(*link.lease.borrow(), before);
}

#[tokio::test(start_paused = true)]
async fn a_thawed_leader_neither_works_nor_renews() {
    let link = Link::default();
    let leader = link.join("a").await;
    let before = link.lease.borrow().clone();
    let mut work = pin!(leader.while_held(sleep(Duration::from_secs(1))));
    assert!(work.as_mut().now_or_never().is_none());
    // Moves the clock without letting any task run.
    advance(Duration::from_secs(11)).now_or_never();
    assert_eq!(work.now_or_never(), Some(None));
    leader.lost().await;
    assert_eq!(*link.lease.borrow(), before);
}

#[tokio::test(start_paused = true)]
async fn a_deleted_lease_is_made_again_by_its_holder() {
    let (link, leader, standby) = pair().await;
    link.lease.send_replace(None);
    sleep(Duration::from_secs(60)).await;
    assert!(leader.holds() && !standby.holds());
}

#[tokio::test(start_paused = true)]
async fn a_leader_that_finds_another_holder_stops_without_waiting_for_its_deadline() {
    let (link, leader, _standby) = pair().await;
    let (start, mut lease) = (Instant::now(), link.lease.borrow().clone().unwrap());
    lease.spec.as_mut().unwrap().holder_identity = Some("c".into());
    link.put(lease).await.unwrap();
    leader.lost().await;
    assert!(start.elapsed() < Duration::from_secs(3));
}
