//! Whether clients should stay with this replica.

use std::{
    sync::atomic::{AtomicI64, Ordering},
    time::Duration,
};

use tokio::time::Instant;
use trainyard_platform::{StopSignal, server::descriptors};

use crate::clock::micros_between;

/// The controller writes a Lease off 15 s after a renewal. The rest of that time is for the readiness probe.
const ACCOUNTED_FOR: Duration = Duration::from_secs(6);

pub struct Serving {
    start: Instant,
    /// In microseconds from `start`. A deadline needs nobody to act when a renewal hangs, and no lock in a request.
    accounted_until: AtomicI64,
    signal: StopSignal,
}

impl Serving {
    pub fn new(signal: StopSignal) -> Self {
        Self { start: Instant::now(), accounted_until: 0.into(), signal }
    }

    pub fn lease_was_renewed(&self) {
        self.accounted_until.store(micros_between(self.start, Instant::now() + ACCOUNTED_FOR), Ordering::Relaxed);
    }

    /// Whether the controller knows that this replica may hold reports.
    pub fn is_accounted_for(&self, now: Instant) -> bool {
        micros_between(self.start, now) < self.accounted_until.load(Ordering::Relaxed)
    }

    pub fn sends_clients_away(&self, now: Instant) -> bool {
        !self.is_accounted_for(now) || descriptors::ran_out() || self.signalled().is_some()
    }

    /// When the signal came, if it has.
    pub fn signalled(&self) -> Option<Instant> {
        self.signal.time()
    }
}
