//! Real recorders around a model of the API server, on a paused clock.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};
use trainyard_shared::{history::Record, report::Numbers};

use super::{Recorder, Unwritten, recorder::Records};
use crate::{
    api::Failure,
    auth::Token,
    clock::Clock,
    job::{Job, JobKey},
    metrics::Metrics,
    queue::Queue,
    writer::{
        Budget,
        model::{key, pass, token},
    },
};

#[derive(Default)]
struct Stored {
    records: HashMap<JobKey, Value>,
    version: u64,
    requests: usize,
    lacks_crd: bool,
    has_review_budget: bool,
    refused: Vec<JobKey>,
    /// In the order of the writes.
    written: Vec<JobKey>,
}

#[derive(Clone, Default)]
struct Server(Arc<Mutex<Stored>>);

impl Server {
    async fn request(&self) -> Result<(), Failure> {
        self.0.lock().requests += 1;
        pass(0.02).await;
        if self.0.lock().lacks_crd { Err(Failure::NotServed) } else { Ok(()) }
    }

    fn losses(&self, job: usize) -> Vec<f64> {
        let object = self.0.lock().records.get(&key(job)).cloned().unwrap_or(json!({}));
        let curves = serde_json::from_value::<Record>(object).unwrap().curves_of("uid");
        curves.series().into_iter().flat_map(|series| series.points).map(|point| point.value).collect()
    }
}

impl Records for Server {
    fn ask_about(&self, token: &Arc<Token>) {
        if self.0.lock().has_review_budget {
            token.record_verdict(Instant::now(), true);
        }
    }

    async fn get(&self, job: &JobKey) -> Result<Record, Failure> {
        self.request().await?;
        Ok(serde_json::from_value(self.0.lock().records.get(job).cloned().ok_or(Failure::Gone)?).unwrap())
    }

    async fn put(&self, job: &JobKey, _: bool, mut object: Value) -> Result<(), Failure> {
        self.request().await?;
        let stored = &mut *self.0.lock();
        if stored.refused.contains(job) {
            return Err(Failure::other("refused"));
        }
        let version = |object: &Value| object["metadata"]["resourceVersion"].clone();
        if stored.records.get(job).map(version).unwrap_or_default() != version(&object) {
            return Err(Failure::Conflict);
        }
        stored.version += 1;
        object["metadata"]["resourceVersion"] = json!(stored.version.to_string());
        stored.records.insert(job.clone(), object);
        stored.written.push(job.clone());
        Ok(())
    }
}

struct Replica {
    queue: Arc<Queue>,
    unwritten: Arc<Unwritten>,
    recorder: Arc<Recorder<Server>>,
    metrics: Arc<Metrics>,
}

fn job(uid: &str, is_finished: bool) -> Job {
    Job { uid: uid.into(), is_ours: true, is_finished, ..Job::default() }
}

fn reviewed(job: usize) -> Arc<Token> {
    let token = token(job);
    token.record_verdict(Instant::now(), true);
    token
}

impl Replica {
    /// With a write budget of 20 requests a second, and 1 MiB.
    fn new(server: &Server, jobs: usize) -> Self {
        let metrics = Arc::new(Metrics::register(&prometheus::Registry::new()).unwrap());
        let queue = Arc::new(Queue::new(Clock::system(), metrics.clone(), fastrand::Rng::new()));
        (0..jobs).for_each(|number| queue.observe(&key(number), job("uid", false)));
        let unwritten = Arc::new(Unwritten::new(queue.clone(), 1 << 20, metrics.clone()));
        let budget = Arc::new(Budget::new(20.0, 10));
        let recorder = Recorder::start(server.clone(), unwritten.clone(), budget, metrics.clone());
        Self { queue, unwritten, recorder, metrics }
    }

    /// A loss, at that many seconds.
    fn report(&self, token: &Arc<Token>, loss: i32) {
        let report = Numbers { metrics: vec![("loss".into(), loss.into())], ..Numbers::default() };
        self.unwritten.add(token, i64::from(loss) * 1000, &report, Instant::now());
    }
}

fn counting(range: std::ops::Range<i32>) -> Vec<f64> {
    range.map(f64::from).collect()
}

#[tokio::test(start_paused = true)]
async fn two_replicas_make_one_whole_curve() {
    let (server, token) = (Server::default(), reviewed(0));
    let replicas = [Replica::new(&server, 1), Replica::new(&server, 1)];
    for loss in (0..600).step_by(2) {
        replicas[0].report(&token, loss);
        replicas[1].report(&token, loss + 1);
        pass(2.0).await;
    }
    pass(65.0).await;
    assert_eq!(server.losses(0), counting(0..600));
    assert!(replicas.iter().any(|replica| replica.metrics.history.writes.conflict.get() > 0));
    let requests = server.0.lock().requests;
    pass(600.0).await;
    assert_eq!(server.0.lock().requests, requests);
}

#[tokio::test(start_paused = true)]
async fn records_take_a_fifth_of_the_budget_and_a_finished_job_goes_first() {
    let server = Server::default();
    let replica = Replica::new(&server, 500);
    (0..500).for_each(|job| replica.report(&reviewed(job), 1));
    pass(35.0).await;
    assert!((115..=123).contains(&server.0.lock().requests), "{}", server.0.lock().requests);
    let waiting = (0..500).find(|job| server.losses(*job).is_empty()).unwrap();
    let written = server.0.lock().written.len();
    replica.unwritten.observe(&key(waiting), &job("uid", true));
    pass(1.0).await;
    assert!(server.0.lock().written[written..][..2].contains(&key(waiting)));
}

#[tokio::test(start_paused = true)]
async fn points_count_from_before_a_passed_review_until_a_refusal() {
    let server = Server::default();
    let replica = Replica::new(&server, 1);
    let (good, bad, undecided) = (token(0), token(0), token(0));
    [(&good, 0), (&bad, 50), (&undecided, 60), (&good, 1)]
        .iter()
        .for_each(|(token, loss)| replica.report(token, *loss));
    pass(30.0).await;
    assert_eq!(server.0.lock().requests, 0);
    good.record_verdict(Instant::now(), true);
    bad.record_verdict(Instant::now(), false);
    pass(600.0).await;
    assert_eq!(server.losses(0), [0.0, 1.0]);
    replica.report(&good, 2);
    good.record_verdict(Instant::now(), false);
    replica.report(&good, 3);
    pass(60.0).await;
    assert_eq!(server.losses(0), [0.0, 1.0, 2.0]);
}

#[tokio::test(start_paused = true)]
async fn points_wait_for_the_crd_and_a_refused_record_holds_up_no_other() {
    let server = Server::default();
    let replica = Replica::new(&server, 50);
    server.0.lock().lacks_crd = true;
    server.0.lock().refused.push(key(0));
    (0..50).for_each(|job| replica.report(&reviewed(job), 1));
    pass(100.0).await;
    assert!(server.0.lock().requests <= 40, "{}", server.0.lock().requests);
    server.0.lock().lacks_crd = false;
    pass(600.0).await;
    assert!((1..50).all(|job| server.losses(job) == [1.0]));
    assert!(replica.metrics.history.writes.failed.get() <= 12);
    server.0.lock().refused.clear();
    pass(301.0).await;
    assert_eq!(server.losses(0), [1.0]);
}

#[tokio::test(start_paused = true)]
async fn a_flush_waits_for_the_statuses_and_gives_up_on_what_is_refused() {
    let server = Server::default();
    let replica = Replica::new(&server, 300);
    server.0.lock().refused.push(key(0));
    (0..300).for_each(|job| replica.report(&reviewed(job), 1));
    replica.recorder.give_way();
    pass(10.0).await;
    assert_eq!(server.0.lock().requests, 0);
    assert!(timeout(Duration::from_secs(25), replica.recorder.flush(20.0)).await.is_ok());
    assert!((1..300).all(|job| server.losses(job) == [1.0]));
    assert_eq!(replica.unwritten.unwritten_jobs(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_deleted_job_s_points_never_reach_its_successor_s_record() {
    let server = Server::default();
    let replica = Replica::new(&server, 1);
    replica.report(&reviewed(0), 1);
    replica.queue.observe(&key(0), job("another", false));
    pass(60.0).await;
    assert_eq!((server.0.lock().requests, replica.unwritten.unwritten_jobs()), (0, 0));
}

#[tokio::test(start_paused = true)]
async fn jobs_that_came_first_give_memory_back_and_keep_their_ends() {
    let server = Server::default();
    let replica = Replica::new(&server, 200);
    replica.recorder.give_way();
    for token in (0..200).map(reviewed) {
        (0..1500).for_each(|loss| replica.report(&token, loss));
    }
    pass(6.0).await;
    assert!((700 << 10..=1 << 20).contains(&replica.metrics.history.bytes.get()));
    replica.recorder.flush(100.0).await;
    let kept = server.losses(0);
    assert!(kept.len() > 100 && (kept[0], kept[kept.len() - 1]) == (0.0, 1499.0), "{kept:?}");
}

#[tokio::test(start_paused = true)]
async fn a_flush_asks_for_missing_reviews_and_outlasts_a_short_outage() {
    let server = Server::default();
    let replica = Replica::new(&server, 1);
    replica.report(&token(0), 1);
    server.0.lock().has_review_budget = true;
    server.0.lock().refused.push(key(0));
    tokio::join!(replica.recorder.flush(20.0), async {
        pass(6.0).await;
        server.0.lock().refused.clear();
    });
    assert_eq!(server.losses(0), [1.0]);
}

#[tokio::test(start_paused = true)]
async fn finished_jobs_whose_records_are_refused_go_last_in_a_flush() {
    let server = Server::default();
    let replica = Replica::new(&server, 60);
    for number in 0..50 {
        server.0.lock().refused.push(key(number));
        replica.report(&reviewed(number), 1);
        replica.unwritten.observe(&key(number), &job("uid", true));
    }
    pass(600.0).await;
    (50..60).for_each(|job| replica.report(&reviewed(job), 1));
    let _ = timeout(Duration::from_secs(3), replica.recorder.flush(20.0)).await;
    assert!(server.0.lock().written.len() >= 8, "{:?}", server.0.lock().written);
}

#[tokio::test(start_paused = true)]
async fn a_finished_job_that_goes_on_reporting_is_written_every_five_seconds() {
    let (server, token) = (Server::default(), reviewed(0));
    let replica = Replica::new(&server, 1);
    replica.queue.observe(&key(0), job("uid", true));
    for loss in 0..3000 {
        replica.report(&token, loss);
        pass(0.01).await;
    }
    assert!((5..=7).contains(&server.0.lock().written.len()), "{}", server.0.lock().written.len());
}

#[tokio::test(start_paused = true)]
async fn a_finished_job_s_late_points_go_first_too_but_not_for_ever() {
    let (server, early, late) = (Server::default(), reviewed(0), token(0));
    let replica = Replica::new(&server, 1000);
    (1..1000).for_each(|job| replica.report(&reviewed(job), 1));
    replica.report(&early, 0);
    replica.report(&late, 1);
    // It is never reviewed, so the job isn't forgotten between its writes.
    replica.report(&token(0), 2);
    replica.queue.observe(&key(0), job("uid", true));
    replica.unwritten.observe(&key(0), &job("uid", true));
    pass(10.0).await;
    late.record_verdict(Instant::now(), true);
    pass(10.0).await;
    assert_eq!(server.losses(0), [0.0, 1.0]);

    for loss in 3..60 {
        replica.report(&late, loss);
        pass(1.0).await;
    }
    assert_eq!(server.0.lock().written.iter().filter(|job| **job == key(0)).count(), 3);
}

#[tokio::test(start_paused = true)]
async fn points_that_wait_for_a_review_cost_the_reviewed_ones_no_name() {
    let server = Server::default();
    let replica = Replica::new(&server, 400);
    replica.recorder.give_way();
    (0..400).for_each(|job| replica.report(&reviewed(job), 0));
    let metrics = (0..15).map(|number| (format!("m{number}").into(), 1.0)).collect();
    let report = Numbers { metrics, ..Numbers::default() };
    for token in [reviewed(0), token(0), token(0)] {
        replica.unwritten.add(&token, 1000, &report, Instant::now());
    }
    pass(6.0).await;
    replica.recorder.flush(100.0).await;
    assert_eq!(server.losses(0).iter().sum::<f64>(), 15.0);
}

#[tokio::test(start_paused = true)]
async fn reports_of_one_millisecond_stay_in_order() {
    let (server, token) = (Server::default(), reviewed(0));
    let replica = Replica::new(&server, 1);
    for loss in [2.0, 1.0] {
        let report = Numbers { metrics: vec![("loss".into(), loss)], ..Numbers::default() };
        replica.unwritten.add(&token, 5000, &report, Instant::now());
    }
    pass(10.0).await;
    assert_eq!(server.losses(0), [2.0, 1.0]);
}

#[tokio::test(start_paused = true)]
async fn a_record_without_an_owner_is_left_alone() {
    let server = Server::default();
    server.0.lock().records.insert(key(0), json!({"metadata": {"resourceVersion": "1"}}));
    let replica = Replica::new(&server, 1);
    replica.report(&reviewed(0), 1);
    pass(30.0).await;
    assert!(server.0.lock().written.is_empty() && replica.metrics.history.writes.failed.get() > 0);
}
