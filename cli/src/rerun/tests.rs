use serde_json::{Value, json};

use super::*;
use crate::new_job::words::variable;

fn job(metadata: Value, trainer: Value) -> Value {
    json!({"metadata": metadata, "spec": {"runtimeRef": {"name": "torch"}, "trainer": trainer}})
}

#[test]
fn only_what_the_author_wrote_is_copied() {
    let labels = json!({"team": "a", "kueue.x-k8s.io/queue-name": "q", "kueue.x-k8s.io/priority-class": "high"});
    let annotations = json!({"trainyard/probe": "true", "provreq.kueue.x-k8s.io/maxRunDurationSeconds": "60"});
    let wanted = json!({
        "apiVersion": "trainer.kubeflow.org/v1alpha1", "kind": "TrainJob",
        "metadata": {"name": "new", "namespace": "vision", "labels": labels, "annotations": annotations},
        "spec": {"runtimeRef": {"name": "torch"}, "runtimePatches": [{"manager": "example.com/me"}], "later": 1},
    });
    let mut old = wanted.clone();
    old["status"] = json!({"phase": "Failed"});
    for field in ["name", "uid", "resourceVersion", "ownerReferences", "finalizers", "deletionTimestamp"] {
        old["metadata"][field] = json!("old");
    }
    old["metadata"]["labels"]["kueue.x-k8s.io/prebuilt-workload-name"] = json!("old");
    old["metadata"]["annotations"]["kueue.x-k8s.io/multikueue-origin-uid"] = json!("old");
    old["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] = json!("{}");
    old["metadata"]["labels"]["app.kubernetes.io/instance"] = json!("app");
    old["metadata"]["labels"]["argocd.argoproj.io/instance"] = json!("app");
    old["spec"]["suspend"] = json!(true);
    old["spec"]["managedBy"] = json!("kueue.x-k8s.io/multikueue");
    old["spec"]["runtimePatches"] =
        json!([{"manager": "example.com/me", "time": "2030-01-01T00:00:00Z"}, {"manager": "kueue.x-k8s.io/manager"}]);
    assert_eq!(copy_of(&old, &Changes { new_name: Some("new".into()), ..Changes::default() }).unwrap(), wanted);
}

#[test]
fn reruns_of_reruns_have_one_suffix_and_a_long_name_does_not_grow() {
    for (name, length) in [("mnist", 11), (&"a".repeat(48), 48)] {
        let first = copy_of(&job(json!({ "name": name }), json!({})), &Changes::default()).unwrap();
        let second = copy_of(&first, &Changes::default()).unwrap();
        assert_eq!([first, second].map(|job| job["metadata"]["name"].as_str().unwrap().len()), [length; 2]);
    }
}

#[test]
fn variables_are_replaced_in_place_added_and_removed() {
    let env = json!([{"name": "A", "valueFrom": {}}, {"name": "B", "value": "$(A)"}, {"name": "C", "value": "c"}]);
    let old = job(json!({"name": "a"}), json!({"env": env, "args": ["kept"]}));
    let variables = ["D=$(A)", "A=1"].map(|text| variable(text).unwrap()).into();
    let new = copy_of(&old, &Changes { variables, unset: vec!["C".into()], ..Changes::default() }).unwrap();
    let env = json!([{"name": "A", "value": "1"}, {"name": "B", "value": "$(A)"}, {"name": "D", "value": "$$(A)"}]);
    assert_eq!(new["spec"]["trainer"], json!({"env": env, "args": ["kept"]}));
    assert!(copy_of(&old, &Changes { unset: vec!["Z".into()], ..Changes::default() }).is_err());
}

#[test]
fn arguments_that_may_not_do_what_is_meant_are_doubted() {
    for (command, wanted) in [
        (json!(["bash", "-c", "torchrun train.py"]), Some("doesn't pass")),
        (json!(["bash", "-ec", "torchrun train.py"]), Some("doesn't pass")),
        (json!(["env", "bash", "--login", "-euo", "pipefail", "-cx", "train", "bash"]), Some("doesn't pass")),
        (json!(["/bin/sh", "-c"]), Some("yours replace")),
        (json!(["bash", "-lc", "--"]), Some("yours replace")),
        (json!(["bash", "-lc", "train \"$@\""]), Some("becomes $0")),
        (json!(["bash", "-lc", "train \"$@\"", "--"]), None),
        (json!(["bash", "-c", "train \"$0\" \"${@}\""]), None),
        (json!(["bash", "-c", "train \"$@\"", "bash", "--fast"]), Some("flags of its own")),
        (json!(["torchrun", "train.py", "--lr", "1"]), Some("flags of its own")),
        (json!(["torchrun", "train.py"]), None),
        (json!(["bash", "run.sh", "-c", "config.yaml"]), None),
        (json!(["python", "-c", "print(1)"]), None),
    ] {
        let doubt = doubt_about_arguments(&job(json!({}), json!({ "command": command })));
        let is_right = doubt.zip(wanted).map_or(doubt == wanted, |(doubt, words)| doubt.contains(words));
        assert!(is_right, "{command}: {doubt:?}");
    }
}
