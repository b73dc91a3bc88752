//! A cluster in steps of one second. What must always hold is asserted as it runs.

mod api;
mod gateway;
mod invariants;
mod leader;
mod watched;
mod workload;

use std::time::Duration;

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use serde_json::Value;

pub use self::{
    api::Objects,
    gateway::{Replica, State},
    leader::{Leader, RESYNC},
    workload::Trainer,
};
use crate::{
    api::{Phase, TrainJobStatus},
    life::{Action, Now, Steady},
};

/// Every stall timeout, in seconds.
pub const TIMEOUT: i64 = 30;

pub fn at(second: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000).unwrap() + SignedDuration::from_secs(second)
}

pub struct World {
    /// The true time.
    pub second: i64,
    pub random: fastrand::Rng,
    pub jobs: Vec<Life>,
    pub gateways: Vec<Replica>,
    pub leader: Leader,
    /// How far the controllers' wall clock is ahead.
    pub skew: i64,
    pub faults: Faults,
    /// Every action that reached the API server.
    pub requests: Vec<Action>,
}

#[derive(Default)]
pub struct Faults {
    /// The most seconds by which a watch is behind.
    pub lag: i64,
    /// For each action, the chances that the leader dies after it, and that it gets no answer.
    pub crashes: f64,
    pub timeouts: f64,
    /// The leader dies after this many actions in all.
    pub crash_after: Option<usize>,
    /// Other jobs take every turn with room for large text.
    pub has_no_room: bool,
    /// No report reaches a gateway, and nothing shows it.
    pub network_is_down: bool,
}

/// One job: what is stored, what really runs, and what has happened to it.
pub struct Life {
    pub name: String,
    pub objects: Objects,
    pub trainer: Trainer,
    /// A policy refuses the gateways' writes.
    pub is_unwritable: bool,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let mut world = Self {
            second: 0,
            random: fastrand::Rng::with_seed(seed),
            jobs: Vec::new(),
            gateways: Vec::new(),
            leader: Leader::new(0),
            skew: 0,
            faults: Faults::default(),
            requests: Vec::new(),
        };
        world.add_gateway();
        world
    }

    /// `changes` is a merge patch of a plain job. Returns the job's index.
    pub fn submit(&mut self, changes: Value) -> usize {
        let name = format!("job-{}", self.jobs.len());
        let objects = Objects::new(&name, changes, self.second);
        self.jobs.push(Life { name, objects, trainer: Trainer::default(), is_unwritable: false });
        self.jobs.len() - 1
    }

    pub fn pass(&mut self, seconds: i64) {
        for _ in 0..seconds {
            self.second += 1;
            self.run_workloads();
            self.run_gateways();
            self.run_leader();
        }
    }

    /// Returns how many seconds it took.
    #[track_caller]
    pub fn pass_until(&mut self, job: usize, phase: Phase, limit: i64) -> i64 {
        for second in 0..=limit {
            if self.status(job).phase == Some(phase) {
                return second;
            }
            self.pass(1);
        }
        panic!("not {phase} within {limit} s: {:?}", self.status(job));
    }

    pub fn status(&self, job: usize) -> TrainJobStatus {
        self.jobs[job].objects.status()
    }

    pub fn now(&self) -> Now {
        let uptime = Duration::from_secs((self.second - self.leader.began).unsigned_abs());
        Now { wall: at(self.second + self.skew), steady: Steady::since_start(uptime) }
    }
}
