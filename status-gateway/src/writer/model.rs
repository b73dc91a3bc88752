//! Real queues and writers around a model of the API server, so that hours of traffic run on a paused clock.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use super::{Budget, Cluster, Writer};
use crate::{
    api::Failure,
    auth::{Lifetime, Token},
    clock::{Micros, TestClock},
    job::{Job, JobKey, Stamp},
    metrics::Metrics,
    queue::{Held, Queue, Write},
};

#[derive(Clone)]
pub struct World {
    start: Instant,
    pub state: Arc<Mutex<State>>,
}

pub struct State {
    pub random: fastrand::Rng,
    pub jobs: HashMap<JobKey, Job>,
    pub replicas: Vec<Arc<Queue>>,
    pub clocks: Vec<TestClock>,
    version: u64,
    latest_stamp: Micros,
    /// The share of requests that fail. Half of the writes among them are stored all the same.
    pub failures: f64,
    pub retry_after: Option<Duration>,
    /// The jobs whose writes a policy refuses.
    pub broken_jobs: Vec<JobKey>,
    /// The tokens that a review refuses.
    pub revoked: Vec<Arc<Token>>,
    pub reviews_are_down: bool,
    /// The time of each write request, and its replica.
    pub requests: Vec<(f64, usize)>,
    pub stored: Vec<(f64, JobKey, Stamp)>,
}

pub struct Replica {
    world: World,
    number: usize,
}

pub fn key(job: usize) -> JobKey {
    JobKey::new("team", &format!("job-{job}"))
}

pub fn token(job: usize) -> Arc<Token> {
    Arc::new(Token::new("token", key(job), Lifetime { issued: 0, expires: i64::MAX }))
}

pub async fn pass(seconds: f64) {
    sleep(Duration::from_secs_f64(seconds)).await;
}

impl World {
    pub fn new(seed: u64) -> Self {
        let state = State {
            random: fastrand::Rng::with_seed(seed),
            jobs: HashMap::new(),
            replicas: Vec::new(),
            clocks: Vec::new(),
            version: 0,
            latest_stamp: 0,
            failures: 0.0,
            retry_after: None,
            broken_jobs: Vec::new(),
            revoked: Vec::new(),
            reviews_are_down: false,
            requests: Vec::new(),
            stored: Vec::new(),
        };
        Self { start: Instant::now(), state: Arc::new(Mutex::new(state)) }
    }

    pub fn seconds(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    pub fn add_replica(&self, qps: f64, burst: u32) -> Arc<Writer<Replica>> {
        let mut state = self.state.lock();
        let metrics = Arc::new(Metrics::register(&prometheus::Registry::new()).unwrap());
        let wall = TestClock::starting_at(self.start);
        let queue = Arc::new(Queue::new(wall.clock(), metrics.clone(), state.random.fork()));
        state.clocks.push(wall);
        state.replicas.push(queue.clone());
        let replica = Replica { world: self.clone(), number: state.replicas.len() - 1 };
        Writer::start(replica, queue, Arc::new(Budget::new(qps, burst)), metrics)
    }

    /// Creates the job, or replaces it with another of the same name.
    pub fn create(&self, job: usize, watched: bool) {
        let mut state = self.state.lock();
        state.version += 1;
        let version: Box<str> = state.version.to_string().into();
        let new = Job { uid: version.clone(), version, watched, is_ours: true, ..Job::default() };
        state.replicas.iter().for_each(|queue| queue.observe(&key(job), new.clone()));
        state.jobs.insert(key(job), new);
    }

    pub fn report(&self, replica: usize, token: &Arc<Token>, complete: bool) -> Stamp {
        let mut state = self.state.lock();
        // A paused clock gives many reports the same time, which a real one doesn't.
        let true_time = self.true_time(Instant::now());
        state.latest_stamp = true_time.max(state.latest_stamp + 1);
        let error = state.clocks[replica].clock().now().wall - true_time;
        let stamp = Stamp { observed: state.latest_stamp + error, complete };
        let report = Held { json: "{}".into(), stamp, received: Instant::now(), token: token.clone() };
        assert!(state.replicas[replica].offer(report).is_ok());
        stamp
    }

    pub fn true_time(&self, instant: Instant) -> Micros {
        TestClock::starting_at(self.start).true_time(instant)
    }

    /// Sets a replica's wall clock this many seconds ahead of the true time.
    pub fn set_clock(&self, replica: usize, seconds: i64) {
        self.state.lock().clocks[replica].set_error(seconds);
    }

    pub fn queue(&self, replica: usize) -> Arc<Queue> {
        self.state.lock().replicas[replica].clone()
    }

    pub fn status(&self, job: usize) -> Stamp {
        self.state.lock().jobs[&key(job)].stored
    }

    /// Waits for the network, and says whether the request gets through.
    async fn travel(&self) -> Result<(), Failure> {
        let (delay, fails, retry_after) = {
            let mut state = self.state.lock();
            (state.random.u64(1..20), state.random.f64() < state.failures / 2.0, state.retry_after)
        };
        sleep(Duration::from_millis(delay)).await;
        if fails || retry_after.is_some() {
            Err(Failure::Other { problem: "down".into(), retry_after })
        } else {
            Ok(())
        }
    }

    fn store(&self, write: &Write) -> Result<Job, Failure> {
        let state = &mut *self.state.lock();
        let job = state.jobs.get_mut(&write.job).ok_or(Failure::Gone)?;
        if state.broken_jobs.contains(&write.job) {
            return Err(Failure::other("denied"));
        }
        if job.version != write.version {
            return Err(Failure::Conflict);
        }
        state.version += 1;
        (job.version, job.stored) = (state.version.to_string().into(), write.report.stamp);
        state.stored.push((self.seconds(), write.job.clone(), job.stored));
        for queue in state.replicas.clone() {
            let (key, job, lag) = (write.job.clone(), job.clone(), state.random.u64(1..100));
            tokio::spawn(async move {
                sleep(Duration::from_millis(lag)).await;
                queue.observe(&key, job);
            });
        }
        Ok(job.clone())
    }
}

impl Cluster for Replica {
    async fn review(&self, token: &Arc<Token>, _: bool) {
        let asked = Instant::now();
        if self.world.travel().await.is_ok() && !self.world.state.lock().reviews_are_down {
            token.record_verdict(asked, !self.world.state.lock().revoked.iter().any(|bad| Arc::ptr_eq(bad, token)));
        }
    }

    async fn apply(&self, write: &Write) -> Result<Job, Failure> {
        self.world.state.lock().requests.push((self.world.seconds(), self.number));
        self.world.travel().await?;
        let job = self.world.store(write)?;
        self.world.travel().await.map(|()| job)
    }

    async fn get(&self, job: &JobKey) -> Result<Job, Failure> {
        self.world.travel().await?;
        self.world.state.lock().jobs.get(job).cloned().ok_or(Failure::Gone)
    }
}
