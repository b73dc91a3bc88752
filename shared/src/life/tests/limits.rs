//! Jobs that are large, past a limit, or refused again and again.

use serde_json::{Value, json};

use super::{
    model::World,
    rules::{names, running, suspend},
};
use crate::{
    api::Phase,
    life::Action,
    limits::{LARGE_BYTES, MOST_MAPPINGS},
};

fn patches(pod: Value) -> Value {
    let steps = json!([{"name": "node", "template": {"spec": {"template": {"spec": pod}}}}]);
    let patch = json!({"manager": "kueue", "trainingRuntimeSpec": {"template": {"spec": {"replicatedJobs": steps}}}});
    json!({"spec": {"runtimePatches": [patch]}})
}

fn long_args(bytes: usize) -> Value {
    json!({"spec": {"trainer": {"args": ["x".repeat(bytes)]}}})
}

fn selector(world: &World) -> &Value {
    world.jobs[0].objects.jobset.field("/spec/replicatedJobs/0/template/spec/template/spec/nodeSelector")
}

/// Suspends it, gives it other placement, and resumes it.
fn relocate(world: &mut World, change: &Value) {
    suspend(world, true);
    world.pass_until(0, Phase::Suspended, 10);
    world.jobs[0].objects.job.merge(change);
    world.pass(5);
    suspend(world, false);
    world.pass_until(0, Phase::Running, 30);
}

#[test]
fn a_large_job_on_a_large_runtime_is_read_when_needed_and_costs_nothing_while_it_rests() {
    let mut world = World::new(1);
    world.submit(long_args(LARGE_BYTES));
    world.jobs[0].objects.set_runtime(&["node".into()], &json!({"hostname": "x".repeat(LARGE_BYTES)}));
    world.pass_until(0, Phase::Running, 30);
    assert!(names(&world.requests).starts_with("ReadJob ReadRuntime CreateCompanion CreateCompanion CreateJobSet"));
    assert_eq!(world.jobs[0].objects.job.cached.as_ref().unwrap().spec.text(), None);

    relocate(&mut world, &patches(json!({"nodeSelector": {"pool": "b"}})));
    assert_eq!(*selector(&world), json!({"pool": "b"}));
    suspend(&mut world, true);
    world.pass(10);
    world.requests.clear();
    world.pass(1300);
    assert_eq!(names(&world.requests), "");
}

#[test]
fn a_large_job_is_suspended_and_ended_while_others_take_all_the_room() {
    for end in [Phase::Suspended, Phase::Complete] {
        let mut world = running(long_args(LARGE_BYTES));
        world.faults.has_no_room = true;
        world.kill_the_leader(1);
        match end {
            Phase::Suspended => suspend(&mut world, true),
            _ => world.jobs[0].finish(world.second, "Completed"),
        }
        world.pass_until(0, end, 10);
    }
}

#[test]
fn a_running_job_without_a_snapshot_does_not_mind_that_its_runtime_has_outgrown_the_limit() {
    let mut world = running(json!({}));
    let objects = &mut world.jobs[0].objects;
    objects.set_runtime(&["node".into()], &json!({"volumes": vec![json!({"name": "a"}); MOST_MAPPINGS]}));
    objects.config_maps.remove("job-0-runtime-snapshot");
    world.kill_the_leader(1);
    world.pass(10);
    assert_eq!(world.status(0).reason.as_deref(), Some("Training"));
}

#[test]
fn a_running_job_that_is_past_a_limit_is_still_suspended_moved_resumed_and_ended() {
    let variables = vec![json!({"name": "A"}); MOST_MAPPINGS];
    let undecodable = json!({"spec": {"trainer": {"env": variables}}});
    let undecodable_jobset = json!({"spec": {"failurePolicy": {"rules": variables}}});
    for (job, jobset) in [(long_args(2 << 20), json!({})), (undecodable, undecodable_jobset)] {
        let mut world = running(patches(json!({"nodeSelector": {"spot": "a"}})));
        world.jobs[0].objects.job.merge(&job);
        world.jobs[0].objects.jobset.merge(&jobset);
        world.kill_the_leader(1);
        world.pass(10);
        assert_eq!((world.status(0).reason.as_deref(), &*names(&world.requests)), (Some("Training"), "ReadJob"));

        relocate(&mut world, &patches(json!({"nodeSelector": {"pool": "b"}})));
        assert_eq!(*selector(&world), json!({"pool": "b"}));
        world.jobs[0].finish(world.second, "Completed");
        world.pass_until(0, Phase::Complete, 5);
    }
}

#[test]
fn a_new_job_past_a_limit_says_so_and_is_seldom_read_again() {
    let mut world = World::new(1);
    world.submit(long_args(2 << 20));
    world.pass(1000);
    let status = world.status(0);
    assert_eq!(status.reason.as_deref(), Some("InvalidSpec"));
    assert!(status.message.unwrap().contains("limit is 1572864 (1.5 MiB)"));
    assert!(world.requests.iter().filter(|action| **action == Action::ReadJob).count() <= 14);
}

#[test]
fn a_refusal_in_new_words_is_retried_with_a_backoff_and_announced_once() {
    let mut world = World::new(1);
    world.submit(json!({}));
    world.jobs[0].objects.refuses_jobsets = true;
    for second in 0..120 {
        world.jobs[0].objects.job.merge(&json!({"metadata": {"labels": {"noise": second.to_string()}}}));
        world.pass(1);
    }
    let count = |name| names(&world.requests).split(' ').filter(|found| *found == name).count();
    assert_eq!((count("CreateJobSet"), count("Announce")), (10, 1));
    world.jobs[0].objects.refuses_jobsets = false;
    world.pass_until(0, Phase::Running, 40);
}

#[test]
fn a_change_to_a_blocked_job_does_not_wait_for_its_backoff() {
    let mut world = World::new(1);
    world.submit(json!({}));
    world.jobs[0].objects.refuses_jobsets = true;
    world.pass(100);
    world.jobs[0].objects.refuses_jobsets = false;
    suspend(&mut world, true);
    world.pass(2);
    assert_eq!(world.jobs[0].objects.jobset.field("/spec/suspend"), true);
}
