use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

const PEER: &str = "RuntimeError: Connection closed by peer";
const OWN: &str = "ValueError: bad batch";

#[test]
fn an_own_error_beats_an_earlier_lost_peer_and_outlives_the_pods() {
    let mut story = Story::new(2);
    story.pods = vec![failed(0, exit(10, 1, PEER)), running(1, 1)];
    story.fail(10);
    assert_eq!(story.look(10).1, "PeerLost");
    story.pods[1] = failed(1, exit(11, 1, OWN));
    let blame = "Pod job-node-0-1-x (node rank 1) failed first, at 2027-01-15T08:00:11Z: \
                 container node exited with code 1: ValueError: bad batch";
    assert_eq!(story.look(12), (Phase::Failed, "ContainerFailed", blame));
    story.pods.pop();
    assert_eq!(story.look(13).2, blame);
    (story.pods, story.jobset) = (vec![], Value::Null);
    assert_eq!(story.look(9000), (Phase::Failed, "ContainerFailed", blame));
}

#[test]
fn ties_are_named_up_to_a_limit() {
    let mut story = Story::new(9);
    story.pods = (0..9).rev().map(|rank| failed(rank, exit(10, 1, OWN))).collect();
    let message = story.look(10).2.to_owned();
    assert!(message.starts_with("Pod job-node-0-0-x"));
    assert!(message.ends_with("(also failed in that second: job-node-0-1-x, job-node-0-2-x, job-node-0-3-x and more)"));
    story.pods.drain(..6);
    assert_eq!(story.look(11).2, message);
}

#[test]
fn a_crash_loop_keeps_its_first_failure_and_recovery_forgets_it() {
    let mut story = Story::new(2);
    story.pods = vec![running(0, 1), with_container(1, "Running", exit(10, 1, OWN), json!({}))];
    assert_eq!(story.look(10).0, Phase::Restarting);
    story.pods = vec![rerunning(0, 31, exit(30, 1, "OSError: later")), rerunning(1, 33, exit(32, 1, PEER))];
    let (phase, _, message) = story.look(40);
    assert!(phase == Phase::Running && message.ends_with(OWN), "{message}");
    assert_eq!(story.look(33 + 120).1, "Training");

    story.pods[1] = failed(1, exit(5000, 1, "KeyError: new"));
    assert!(story.look(5000).2.ends_with("KeyError: new"));
}

#[test]
fn a_job_that_succeeds_on_a_retry_is_not_restarting_while_it_ends() {
    let mut story = Story::new(1);
    story.pods = vec![rerunning(0, 11, exit(10, 1, OWN))];
    story.look(11);
    story.pods = vec![with_container(0, "Succeeded", exit(20, 0, ""), json!({}))];
    assert_eq!(story.look(20).0, Phase::Running);
}

#[test]
fn a_restart_says_what_it_waits_for() {
    let mut story = Story::new(1);
    story.pods = vec![pod(0, json!({"phase": "Failed", "reason": "Evicted", "message": "Low on disk."}))];
    story.pods[0]["metadata"]["creationTimestamp"] = json!(at(1));
    assert_eq!(story.look(10).1, "Evicted");
    story.pods = vec![unschedulable(0, "no nodes")];
    let (phase, reason, message) = story.look(500);
    assert_eq!((phase, reason), (Phase::Restarting, "Evicted"));
    assert!(message.ends_with("evicted: Low on disk. — now: Pod job-node-0-0-x can't be scheduled: no nodes"));
}

#[test]
fn a_pod_that_is_stopped_has_not_failed_unless_it_did_before() {
    for (end, blamed) in [(exit(10, 143, ""), false), (exit(11, 1, OWN), false), (exit(10, 1, OWN), true)] {
        let mut story = Story::new(1);
        story.pods = vec![failed(0, end)];
        story.pods[0]["metadata"]["deletionTimestamp"] = json!(at(40));
        story.pods[0]["metadata"]["deletionGracePeriodSeconds"] = json!(30);
        assert_eq!(story.look(12).1 == "ContainerFailed", blamed);
    }
}

#[test]
fn a_resume_forgets_the_failures_before_it() {
    let mut story = Story::new(1);
    story.pods = vec![failed(0, exit(10, 1, OWN))];
    story.look(10);
    story.suspended = true;
    assert_eq!(story.look(11).1, "Suspended");
    story.suspended = false;
    assert_eq!(story.look(12).1, "Starting");
}

#[test]
fn a_lone_pod_has_no_peer_to_lose() {
    let mut story = Story::new(1);
    story.pods = vec![failed(0, exit(10, 1, PEER))];
    assert_eq!(story.look(10).1, "ContainerFailed");
}

#[test]
fn log_text_can_be_kept_out_and_still_decides_the_blame() {
    let mut story = Story { quote_logs: false, ..Story::new(2) };
    story.pods = vec![failed(0, exit(10, 1, PEER)), failed(1, exit(10, 1, OWN))];
    let message = story.look(10).2;
    assert!(message.starts_with("Pod job-node-0-1-x") && message.ends_with("exited with code 1"), "{message}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_log_gives_a_bounded_printable_and_settled_message(
        logs in prop::collection::vec(("(\\PC|[\x00-\x1f]|Error: | — now: |\\[rank1\\]: ){0,700}", 10..13_i64), 1..5),
    ) {
        let mut story = Story::new(5);
        story.pods = vec![unschedulable(4, &logs[0].0)];
        for (rank, (log, second)) in logs.iter().enumerate() {
            story.pods.push(failed(rank, exit(*second, 1, log)));
            let message = story.look(20).2;
            prop_assert!(message.len() <= 4096 && !message.contains(char::is_control));
        }
    }
}
