use std::{collections::HashMap, ops::Range, sync::Arc, time::Duration};

use proptest::{prelude::*, test_runner::RngSeed};

use super::model::{World, key, pass, token};
use crate::{auth::Token, job::Stamp};

/// Each of `jobs` jobs has its own token, and a stall timeout if `watched` says so.
fn crowd(world: &World, jobs: usize, watched: fn(usize) -> bool) -> Vec<Arc<Token>> {
    (0..jobs).inspect(|job| world.create(*job, watched(*job))).map(token).collect()
}

fn writes_of(world: &World, jobs: Range<usize>) -> usize {
    let keys: Vec<_> = jobs.map(key).collect();
    world.state.lock().stored.iter().filter(|(_, job, _)| keys.contains(job)).count()
}

async fn random_traffic(seed: u64, replicas: usize, jobs: usize, qps: f64, burst: u32, failures: f64) {
    let (world, mut random) = (World::new(seed), fastrand::Rng::with_seed(!seed));
    (0..replicas).for_each(|_| drop(world.add_replica(qps, burst)));
    (0..jobs).for_each(|job| world.create(job, job % 3 == 0));
    // Each job has three pods, and the last one has been deleted.
    let tokens: Vec<_> = (0..jobs).map(|job| [token(job), token(job), token(job)]).collect();
    world.state.lock().revoked = tokens.iter().map(|pods| pods[2].clone()).collect();
    world.state.lock().failures = failures;

    let mut good: Vec<(usize, usize, Stamp)> = Vec::new();
    for _ in 0..400 {
        let (replica, job, pod) = (random.usize(..replicas), random.usize(..jobs), random.usize(..3));
        let stamp = world.report(replica, &tokens[job][pod], random.u8(..20) == 0);
        good.extend((pod < 2).then_some((replica, job, stamp)));
        pass([0.0, 0.01, 0.3, 70.0][random.usize(..100) / 33]).await;

        // What the Lease promises.
        let until = world.queue(replica).watched_backlog(0).since.map_or(i64::MAX, |since| world.true_time(since));
        for (_, job, stamp) in good.iter().filter(|(to, job, _)| *to == replica && job % 3 == 0) {
            let stored = world.status(*job);
            assert!(stamp.observed >= until || stored.rank() >= stamp.rank() || stored.observed >= stamp.observed);
        }
    }
    pass(600.0).await;

    for job in 0..jobs {
        let best = good.iter().filter(|report| report.1 == job).map(|report| report.2).max_by_key(|stamp| stamp.rank());
        assert_eq!(world.status(job), best.unwrap_or_default(), "the last good report is stored");
    }
    let state = world.state.lock();
    let mut latest = HashMap::new();
    for (_, job, stamp) in &state.stored {
        assert!(good.iter().any(|report| report.2 == *stamp), "a refused token wrote");
        assert!(latest.insert(job, stamp.rank()) < Some(stamp.rank()), "a status went back");
    }
    for (replica, queue) in state.replicas.iter().enumerate() {
        assert_eq!((queue.backlog().jobs, queue.backlog().bytes), (0, 0));
        let times: Vec<_> = state.requests.iter().filter(|request| request.1 == replica).map(|at| at.0).collect();
        for (first, start) in times.iter().enumerate() {
            let within =
                |(more, end): (usize, &f64)| (more + 1) as f64 <= f64::from(burst) + qps * (end - start) + 1e-6;
            assert!(times[first..].iter().enumerate().all(within), "over budget");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn the_last_good_report_is_stored_in_order_and_within_budget(
        seed: u64, replicas in 1..=3_usize, jobs in 1..40_usize, qps in 0.5..30.0, burst in 1..20_u32, failures in 0.0..0.6,
    ) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        runtime.block_on(random_traffic(seed, replicas, jobs, qps, burst, failures));
    }
}

#[tokio::test(start_paused = true)]
async fn a_chatty_job_gets_a_burst_and_then_a_write_per_five_seconds_from_all_replicas() {
    let world = World::new(1);
    let _writers = [world.add_replica(100.0, 100), world.add_replica(100.0, 100)];
    let tokens = crowd(&world, 1, |_| false);
    for step in 0..1000 {
        world.report(step % 2, &tokens[0], false);
        pass(0.1).await;
    }
    assert!((28..=31).contains(&writes_of(&world, 0..1)), "{}", writes_of(&world, 0..1));
    let last = world.report(0, &tokens[0], true);
    pass(0.3).await;
    assert_eq!(world.status(0), last, "100% isn't held back");
}

#[tokio::test(start_paused = true)]
async fn classes_go_in_order_of_priority_and_none_starves() {
    let world = World::new(1);
    world.add_replica(5.0, 1);
    let tokens = crowd(&world, 300, |job| (100..200).contains(&job));
    for (job, token) in tokens.iter().enumerate().rev() {
        world.report(0, token, job < 100);
    }
    pass(0.7).await;
    assert_eq!([0..100, 100..300].map(|jobs| writes_of(&world, jobs)), [4, 0]);
    pass(19.3).await;
    let [completing, watched, ordinary] = [0..100, 100..200, 200..300].map(|jobs| writes_of(&world, jobs));
    assert!(completing >= 55 && watched >= 15 && ordinary >= 15, "{completing} {watched} {ordinary}");
}

#[tokio::test(start_paused = true)]
async fn the_flush_is_faster_and_strictly_by_priority() {
    let world = World::new(1);
    let writer = world.add_replica(0.1, 1);
    let tokens = crowd(&world, 60, |job| job >= 20);
    for (job, token) in tokens.iter().enumerate() {
        world.report(0, token, job >= 40);
    }
    writer.hurry(10.0);
    pass(6.5).await;
    let order: Vec<_> = world.state.lock().stored.iter().map(|(_, job, _)| job.clone()).collect();
    let classes: Vec<_> = order.iter().map(|written| (0..60).find(|job| key(*job) == *written).unwrap() / 20).collect();
    assert_eq!(classes, [[2; 20], [1; 20], [0; 20]].concat());
}

#[tokio::test(start_paused = true)]
async fn over_budget_every_job_gets_its_share_however_often_it_reports() {
    let world = World::new(1);
    world.add_replica(2.0, 1);
    let tokens = crowd(&world, 50, |_| false);
    world.state.lock().broken_jobs = vec![key(1)];
    for step in 0..5000 {
        world.report(0, &tokens[0], false);
        world.report(0, &tokens[step % 50], false);
        pass(0.1).await;
    }
    for job in (0..50).filter(|job| *job != 1) {
        assert!((17..=24).contains(&writes_of(&world, job..job + 1)), "{job}: {}", writes_of(&world, job..job + 1));
    }
    let state = world.state.lock();
    let failed = state.requests.len() - state.stored.len();
    assert!(failed <= 26, "the job whose writes fail took {failed} turns");
}

#[tokio::test(start_paused = true)]
async fn an_unreviewed_report_waits_and_does_not_displace_a_reviewed_one() {
    let world = World::new(1);
    world.add_replica(100.0, 100);
    let tokens = crowd(&world, 1, |_| false);
    tokens[0].record_verdict(tokio::time::Instant::now(), true);
    world.state.lock().reviews_are_down = true;
    pass(59.0).await;
    let reviewed = world.report(0, &tokens[0], false);
    for _ in 0..10 {
        world.report(0, &token(0), false);
    }
    pass(2.0).await;
    let too_late = world.report(0, &tokens[0], false);
    pass(300.0).await;
    assert_eq!(world.status(0), reviewed);
    world.state.lock().reviews_are_down = false;
    pass(9.0).await;
    assert_eq!(world.status(0), too_late);
}

#[tokio::test(start_paused = true)]
async fn retry_after_pauses_every_write() {
    let world = World::new(1);
    world.add_replica(1.0, 1);
    let tokens = crowd(&world, 5, |_| false);
    world.state.lock().retry_after = Some(Duration::from_secs(20));
    for token in &tokens {
        token.record_verdict(tokio::time::Instant::now(), true);
        world.report(0, token, false);
    }
    pass(19.0).await;
    assert_eq!(world.state.lock().requests.len(), 1);
    world.state.lock().retry_after = None;
    pass(7.0).await;
    assert_eq!(writes_of(&world, 0..5), 5);
}

#[tokio::test(start_paused = true)]
async fn a_report_never_reaches_a_later_job_of_the_same_name() {
    for millis in 0..40 {
        let world = World::new(millis);
        world.add_replica(100.0, 100);
        world.report(0, &crowd(&world, 1, |_| false)[0], false);
        pass(millis as f64 / 1000.0).await;
        world.create(0, false);
        pass(60.0).await;
        assert_eq!(world.status(0), Stamp::default());
    }
}

#[tokio::test(start_paused = true)]
async fn a_new_list_drops_missing_jobs_and_is_believed_after_a_restore() {
    let world = World::new(1);
    world.add_replica(100.0, 100);
    let tokens = crowd(&world, 2, |_| false);
    let queue = world.queue(0);
    let backup = world.state.lock().jobs[&key(0)].clone();
    world.report(0, &tokens[0], false);
    pass(1.0).await;
    world.state.lock().jobs.insert(key(0), backup.clone());
    queue.begin_listing();
    queue.observe(&key(0), backup);
    queue.end_listing();
    let last = world.report(0, &tokens[0], false);
    pass(1.0).await;
    assert_eq!((world.status(0), queue.known_jobs()), (last, 1));
}
