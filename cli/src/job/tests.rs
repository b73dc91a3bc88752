use super::*;

/// Ten minutes after `job` was created.
pub fn now() -> Timestamp {
    "2030-01-01T00:10:00Z".parse().unwrap()
}

pub fn job(name: &str, status: Value) -> Job {
    console::set_colors_enabled(false);
    let metadata = json!({"name": name, "namespace": "vision", "creationTimestamp": "2030-01-01T00:00:00Z"});
    Job::read(&json!({"metadata": metadata, "spec": {"runtimeRef": {"name": "torch"}}, "status": status})).unwrap()
}

/// Its phase, its reason, a field of the status and values within known fields are all new.
pub fn later_status() -> Value {
    json!({
        "phase": "Napping", "reason": "Siesta", "message": "Back at four.", "hammock": {"knots": 2},
        "failure": {"reason": "Cramp", "pod": 7}, "attempts": "many", "waiting": [], "silence": true,
        "trainerStatus": {"progressPercentage": 42, "estimatedRemainingSeconds": 190, "dreams": []},
    })
}

pub fn from_a_later_release() -> Job {
    job("mnist", later_status())
}

fn holds(kind: &str) -> Value {
    let time = "2030-01-01T00:05:00Z";
    json!([{"type": kind, "status": "True", "reason": "Why", "message": "how", "lastTransitionTime": time}])
}

#[test]
fn conditions_stand_in_for_a_missing_phase() {
    assert_eq!(job("a", Value::Null).state(), "Pending");
    assert_eq!(job("a", json!({"conditions": holds("Suspended")})).state(), "Suspended");
    assert_eq!(job("a", json!({"conditions": holds("Complete")})).state(), "Complete (Why)");
}

#[test]
fn an_unknown_phase_keeps_its_name_and_the_conditions_say_what_to_do() {
    for (condition, phase) in [("Tired", Phase::Pending), ("Suspended", Phase::Suspended), ("Failed", Phase::Failed)] {
        let job = job("a", json!({"conditions": holds(condition), "phase": "Nap\u{1b}[2Jping", "reason": "Siesta"}));
        assert_eq!((job.state().as_str(), job.phase), ("Napping (Siesta)", phase));
    }
}

#[test]
fn an_outcome_beats_a_phase_that_was_left_behind() {
    let stale = json!({"conditions": holds("Failed"), "phase": "Running", "reason": "Training"});
    assert_eq!(job("a", stale).state(), "Failed (Why)");
    let ours = json!({"conditions": holds("Failed"), "phase": "Failed", "reason": "OutOfMemory"});
    assert_eq!(job("a", ours).state(), "Failed (OutOfMemory)");
}

#[test]
fn a_name_may_carry_its_kind_and_nothing_else() {
    assert_eq!(name("trainjob.trainer.kubeflow.org/mnist").unwrap(), "mnist");
    for bad in ["", "..", "pod/mnist", "a,b", "a?watch=1", "Mnist"] {
        assert!(name(bad).is_err(), "{bad}");
    }
}
