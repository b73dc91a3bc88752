//! Several jobs fall silent: the network has failed, or they really hang.

use serde_json::json;

use super::{
    model::{TIMEOUT, World},
    silence::{SLACK, assert_fails_after, hang, running, submit},
};
use crate::{
    api::Phase,
    names::annotation::{ON_STALL, STALL_TIMEOUT},
};

#[track_caller]
fn end_the_outage(world: &mut World) {
    world.faults.network_is_down = false;
    world.pass(2 * TIMEOUT);
    for job in 0..world.jobs.len() {
        assert_eq!(world.status(job).phase, Some(Phase::Running), "job {job} at {} s", world.second);
    }
}

#[test]
fn an_outage_of_any_length_fails_no_job() {
    for seconds in [TIMEOUT - 10, TIMEOUT, 2 * TIMEOUT, 20 * TIMEOUT] {
        let mut world = running(4);
        // The first to report again is well ahead of the last.
        world.jobs[3].trainer.interval = TIMEOUT - SLACK;
        world.pass(100);
        world.faults.network_is_down = true;
        world.pass(seconds);
        if seconds > TIMEOUT {
            assert!(world.status(0).message.unwrap().contains("network"));
        }
        end_the_outage(&mut world);
    }
}

#[test]
fn nor_one_whose_timeout_is_the_only_short_one() {
    for seconds in (3 * TIMEOUT..4 * TIMEOUT).step_by(7) {
        let mut world = running(1);
        for _ in 0..2 {
            world.submit(json!({"metadata": {"annotations": {STALL_TIMEOUT: "1h"}}}));
        }
        world.jobs[0].trainer.interval = TIMEOUT - SLACK;
        world.pass(30);
        world.faults.network_is_down = true;
        world.pass(seconds);
        end_the_outage(&mut world);
    }
}

#[test]
fn nor_one_that_starts_up_before_or_during_it() {
    for (until_outage, until_crash) in [(0, 3 * TIMEOUT), (3 * TIMEOUT, 0)] {
        let mut world = running(3);
        let starting = submit(&mut world);
        let trainer = &mut world.jobs[starting].trainer;
        (trainer.startup, trainer.interval) = (4 * TIMEOUT, TIMEOUT - SLACK);
        world.pass(5 * TIMEOUT);
        for second in 0..20 * TIMEOUT {
            world.faults.network_is_down = second >= until_outage;
            if second == until_crash {
                world.jobs[starting].crash(world.second, "ValueError: bad batch");
            }
            world.pass(1);
        }
        end_the_outage(&mut world);
    }
}

#[test]
fn nor_any_when_the_leader_changes_before_all_are_shown_as_stalled() {
    let mut world = running(2);
    let patient = json!({STALL_TIMEOUT: format!("{}s", 4 * TIMEOUT), ON_STALL: "fail"});
    world.submit(json!({"metadata": {"annotations": patient}}));
    world.pass(30);
    world.faults.network_is_down = true;
    world.pass(2 * TIMEOUT);
    world.kill_the_leader(1);
    world.pass(10 * TIMEOUT);
    end_the_outage(&mut world);
}

#[test]
fn jobs_that_hung_earlier_do_not_shield_a_later_one() {
    // A new leader first sees them all at once.
    for new_leader in [None, Some("before it hangs"), Some("after")] {
        let mut world = World::new(1);
        let reporting_only = json!({"metadata": {"annotations": {STALL_TIMEOUT: format!("{TIMEOUT}s")}}});
        for _ in 0..3 {
            world.submit(reporting_only.clone());
        }
        world.pass(60);
        (0..3).for_each(|job| world.jobs[job].trainer.hangs = true);
        world.pass(4 * TIMEOUT);
        let later = submit(&mut world);
        world.pass(20);
        if new_leader == Some("before it hangs") {
            world.kill_the_leader(1);
            world.pass(5);
        }
        hang(&mut world, later);
        if new_leader == Some("after") {
            world.kill_the_leader(1);
        }
        assert_fails_after(&mut world, later, TIMEOUT);
    }
}

#[test]
fn any_jobs_report_shows_that_jobs_which_fell_silent_together_really_hang() {
    let mut world = running(3);
    world.submit(json!({}));
    world.pass(20);
    hang(&mut world, 0);
    (1..3).for_each(|job| world.jobs[job].trainer.hangs = true);
    assert!(world.pass_until(0, Phase::Failed, TIMEOUT + 5 + SLACK) >= TIMEOUT);
    assert!((1..3).all(|job| world.status(job).phase == Some(Phase::Failed)));
}
