//! Statuses from other releases: one without `failure`, `attempts`, `waiting` and `silence`, and a later one.

use serde_json::json;

use super::model::{TIMEOUT, World};
use crate::{
    api::Phase,
    life::Action,
    names::annotation::{ON_STALL, STALL_TIMEOUT},
};

fn running(on_stall: &str) -> World {
    let mut world = World::new(1);
    world.submit(json!({"metadata": {"annotations": {STALL_TIMEOUT: format!("{TIMEOUT}s"), ON_STALL: on_stall}}}));
    world.pass(60);
    world
}

/// Leaves the job as the earlier release would have, to a new leader.
fn upgrade(world: &mut World) {
    let unknown = json!({"failure": null, "attempts": null, "waiting": null, "silence": null});
    world.jobs[0].objects.job.merge(&json!({"status": unknown}));
    world.kill_the_leader(1);
    world.requests.clear();
}

#[test]
fn a_running_job_that_hangs_at_the_upgrade_is_noticed_after_one_timeout() {
    let mut world = running("fail");
    world.jobs[0].trainer.hangs = true;
    upgrade(&mut world);
    world.pass_until(0, Phase::Failed, TIMEOUT + 5);
    assert_eq!(world.status(0).attempts[0].start_time, world.status(0).start_time);
}

#[test]
fn a_stalled_job_stays_so_until_it_reports() {
    let mut world = running("report");
    world.jobs[0].trainer.hangs = true;
    world.pass_until(0, Phase::Stalled, 60);
    upgrade(&mut world);
    for _ in 0..100 {
        world.pass(1);
        assert_eq!(world.status(0).phase, Some(Phase::Stalled));
    }
    world.jobs[0].trainer.hangs = false;
    world.pass_until(0, Phase::Running, 3);
}

#[test]
fn a_restart_that_was_under_way_happens_once() {
    for actions_done in 1.. {
        let mut world = running("restart");
        world.jobs[0].trainer.hangs = true;
        world.faults.crash_after = Some(world.requests.len() + actions_done);
        while world.leader.began == 0 {
            world.pass(1);
        }
        let was_last = matches!(world.requests.last(), Some(Action::DeleteChild(..)));
        world.faults.crash_after = None;
        upgrade(&mut world);
        world.pass(100);
        let status = world.status(0);
        assert_eq!((status.phase, status.restarts), (Some(Phase::Running), Some(1)), "after {actions_done}");
        assert_eq!((world.jobs[0].objects.restarts, status.attempts.last().unwrap().number), (1, 2));
        if was_last {
            break;
        }
    }
}

#[test]
fn a_failure_gets_its_fields_from_the_pod_or_else_keeps_its_words() {
    for is_pod_gone in [false, true] {
        let mut world = running("report");
        world.jobs[0].crash(60, "ValueError: bad batch");
        world.pass(3);
        let before = world.status(0);
        if is_pod_gone {
            world.jobs[0].objects.pod.set(None);
        }
        upgrade(&mut world);
        world.pass(10);
        let after = world.status(0);
        assert_eq!((after.reason, after.message), (before.reason, before.message));
        assert_eq!(after.failure, before.failure.filter(|_| !is_pod_gone));
    }
}

#[test]
fn a_finished_job_is_not_written_again() {
    for outcome in ["Completed", "Failed"] {
        let mut world = running("report");
        world.jobs[0].crash(60, "ValueError: bad batch");
        world.pass(3);
        world.jobs[0].finish(63, outcome);
        world.pass(200);
        upgrade(&mut world);
        world.pass(10);
        assert_eq!(world.requests, []);
    }
}

#[test]
fn a_later_releases_status_hides_no_job_and_keeps_its_own_fields() {
    let mut world = running("report");
    let later = json!({"phase": "Hibernating", "reason": "Winter", "attempts": "many", "failure": [7], "goodput": 0.9});
    world.jobs[0].objects.job.merge(&json!({"spec": {"suspend": true}, "status": later}));
    world.pass(2);
    let objects = &world.jobs[0].objects;
    assert_eq!(
        (objects.jobset.field("/spec/suspend"), objects.job.field("/status/goodput")),
        (&json!(true), &json!(0.9))
    );
    assert_eq!(world.status(0).phase, Some(Phase::Suspended));
}
