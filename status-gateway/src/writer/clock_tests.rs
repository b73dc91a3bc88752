//! The order of reports when a replica's wall clock is wrong.

use std::sync::Arc;

use tokio::time::Instant;

use super::model::{World, key, pass, token};
use crate::{auth::Token, clock::SECOND};

const HOUR: i64 = 3600;

/// Two replicas with budget to spare, and one job with a stall timeout.
fn two_replicas() -> (World, Arc<Token>) {
    let world = World::new(1);
    world.add_replica(100.0, 100);
    world.add_replica(100.0, 100);
    world.create(0, true);
    (world, token(0))
}

fn refuse_writes(world: &World, refuse: bool) {
    world.state.lock().broken_jobs = if refuse { vec![key(0)] } else { Vec::new() };
}

#[tokio::test(start_paused = true)]
async fn a_stored_time_in_the_future_blocks_no_later_report() {
    for replica in [0, 1] {
        for (stored_is_complete, later_is_complete) in [(false, false), (false, true), (true, false), (true, true)] {
            let (world, token) = two_replicas();
            world.set_clock(0, HOUR);
            let ahead = world.report(0, &token, stored_is_complete);
            pass(0.5).await;
            assert_eq!(world.status(0), ahead);
            world.set_clock(0, 0);
            let later = world.report(replica, &token, later_is_complete);
            pass(0.5).await;
            assert_eq!(world.status(0), later, "replica {replica}, after {ahead:?}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_later_report_that_is_already_held_outlives_a_write_from_the_future() {
    let (world, ahead_token) = two_replicas();
    world.set_clock(0, HOUR);
    ahead_token.record_verdict(Instant::now(), true);
    world.state.lock().reviews_are_down = true;
    let ahead = world.report(0, &ahead_token, false);
    let later = world.report(1, &token(0), false);
    pass(1.0).await;
    assert_eq!(world.status(0), ahead);
    assert!(world.queue(1).watched_backlog(0).since.is_some_and(|since| world.true_time(since) <= later.observed));
    world.state.lock().reviews_are_down = false;
    pass(9.0).await;
    assert_eq!(world.status(0), later);
}

#[tokio::test(start_paused = true)]
async fn a_completion_from_the_future_is_not_undone_by_an_earlier_report() {
    let (world, ahead_token) = two_replicas();
    world.set_clock(0, HOUR);
    ahead_token.record_verdict(Instant::now(), true);
    world.state.lock().reviews_are_down = true;
    world.report(1, &token(0), false);
    let completion = world.report(0, &ahead_token, true);
    pass(1.0).await;
    world.state.lock().reviews_are_down = false;
    pass(9.0).await;
    assert_eq!(world.status(0), completion);
}

#[tokio::test(start_paused = true)]
async fn a_report_is_not_held_for_ever_while_a_replica_that_is_ahead_writes_newer_ones() {
    let (world, ahead_token) = two_replicas();
    world.set_clock(0, HOUR);
    ahead_token.record_verdict(Instant::now(), true);
    world.state.lock().reviews_are_down = true;
    world.report(1, &token(0), false);
    for _ in 0..2 {
        world.report(0, &ahead_token, false);
        pass(1.0).await;
    }
    assert_eq!(world.queue(1).backlog().jobs, 0);
}

#[tokio::test(start_paused = true)]
async fn a_later_report_beats_one_that_was_stamped_during_a_jump_and_is_held_or_on_its_way() {
    // The jump lasts for less time than a write takes, or for more. Two seconds is within the tolerated skew.
    for (jump, millis) in [2, HOUR].into_iter().flat_map(|jump| (1..60).map(move |millis| (jump, millis))) {
        let (world, token) = two_replicas();
        world.set_clock(0, jump);
        let ahead = world.report(0, &token, false);
        pass(f64::from(millis) / 1000.0).await;
        world.set_clock(0, 0);
        let later = world.report(0, &token, false);
        pass(1.0).await;
        let stored = world.status(0);
        assert!(stored == later || stored.observed == ahead.observed + 1, "{jump} s for {millis} ms: {stored:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_report_that_was_stamped_during_a_jump_is_stored_with_the_true_time() {
    let (world, token) = two_replicas();
    refuse_writes(&world, true);
    world.set_clock(0, HOUR);
    let ahead = world.report(0, &token, false);
    pass(1.0).await;
    world.set_clock(0, 0);
    refuse_writes(&world, false);
    pass(9.0).await;
    assert_eq!(world.status(0).observed, ahead.observed - HOUR * SECOND);
}

#[tokio::test(start_paused = true)]
async fn every_report_to_a_replica_that_is_behind_changes_the_status() {
    for behind in [1, 2, 4, 60, HOUR] {
        let (world, token) = two_replicas();
        world.set_clock(1, -behind);
        world.report(0, &token, false);
        pass(0.3).await;
        for _ in 0..3 {
            let before = world.status(0);
            world.report(1, &token, false);
            pass(0.3).await;
            assert_ne!(world.status(0), before, "{behind} s behind");
            assert!(behind > 2 || world.status(0).observed > before.observed, "a small skew shows as a step back");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn over_budget_a_job_whose_stored_time_is_in_the_future_gets_its_turn() {
    for writer in [0, 1] {
        let world = World::new(1);
        world.add_replica(2.0, 1);
        world.add_replica(2.0, 1);
        let tokens: Vec<_> = (0..50).inspect(|job| world.create(*job, true)).map(token).collect();
        world.set_clock(writer, HOUR);
        let ahead = world.report(writer, &tokens[0], false);
        pass(1.0).await;
        assert_eq!(world.status(0), ahead);
        world.set_clock(writer, 0);
        for _ in 0..60 {
            for token in &tokens {
                world.report(0, token, false);
            }
            pass(1.0).await;
        }
        assert!(world.status(0).observed < ahead.observed, "written by replica {writer}");
    }
}
