use super::*;
use crate::curves::{Difference, differences};

/// `path: value | value` for each difference, with secrets hidden.
fn between(jobs: &[Value]) -> Vec<String> {
    let line = |Difference { path, values, .. }| {
        format!("{path}: {}", values.iter().map(|it| it.as_deref().unwrap_or("-")).collect::<Vec<_>>().join(" | "))
    };
    differences(&jobs.iter().collect::<Vec<_>>()).into_iter().map(Difference::hidden).map(line).collect()
}

fn trainers<const N: usize>(trainers: [Value; N]) -> Vec<String> {
    between(&trainers.map(|trainer| json!({"spec": {"trainer": trainer}})))
}

#[test]
fn variables_and_flags_go_by_name() {
    let (a, b) = (json!({"name": "A", "value": "1"}), json!({"name": "B", "value": "2"}));
    let found = trainers([
        json!({"env": [a, b], "args": ["train.py", "--lr", "0.1", "--shift", "-1", "opt.beta=0.9"]}),
        json!({"env": [b], "args": ["train.py", "--amp", "--shift=-2", "--lr=0.1", "opt.beta=0.8"], "numNodes": 2}),
    ]);
    let wanted = [
        "trainer.args[--amp]: - | (set)",
        "trainer.args[--shift]: -1 | -2",
        "trainer.args[opt.beta]: 0.9 | 0.8",
        "trainer.env[A]: 1 | -",
        "trainer.numNodes: - | 2",
    ];
    assert_eq!(found, wanted);
}

#[test]
fn what_kueue_and_admission_add_is_no_difference_and_an_option_is() {
    let patch = |manager: &str, time: &str| json!({"manager": manager, "time": time, "trainingRuntimeSpec": {"template": {"metadata": {"labels": {"a": "b"}}}}});
    let cpus = |amount: Value| json!({"resourcesPerNode": {"requests": {"cpu": amount}}});
    let plain = json!({"spec": {"suspend": true, "trainer": cpus(json!("0.5")), "runtimePatches": [patch("me", "1")]}});
    let admitted = json!({
        "metadata": {"annotations": {"trainyard/on-nan": "fail", "kueue.x-k8s.io/x": "y"}},
        "spec": {
            "managedBy": "kueue.x-k8s.io/multikueue", "trainer": cpus(json!("500m")),
            "runtimePatches": [patch("kueue.x-k8s.io/manager", "2"), patch("me", "3")],
        },
    });
    assert_eq!(between(&[plain, admitted]), ["trainyard/on-nan: - | fail"]);
}

#[test]
fn a_script_is_shown_by_its_first_line_that_differs() {
    let script = |end: &str| json!({"command": ["bash", "-c", format!("import torch\ndef train(lr): ...\n{end}")]});
    let found = trainers([script("train(0.1)"), script("  train(0.2)\nsave()"), script("  train(0.2)\nexit()")]);
    let second = "line 3: train(0.2) (+1 more)";
    assert_eq!(
        found,
        [format!("trainer.command[-c]: line 3: train(0.1) | {second} (variant 1) | {second} (variant 2)")]
    );
}

#[test]
fn a_long_value_is_cut_around_its_difference() {
    let found = trainers(["1", "2"].map(|it| json!({"image": format!("{}{it}{}", "é".repeat(99), "x".repeat(99))})));
    let cut = |it| format!("…{}{it}{}…", "é".repeat(16), "x".repeat(43));
    assert_eq!(found, [format!("trainer.image: {} | {}", cut(1), cut(2))]);
}

#[test]
fn secrets_that_differ_are_hidden_wherever_they_are() {
    let trainer = |it: &str| {
        let command = ["python", "-c", &format!("import os\nlogin(token='{it}')")];
        json!({"env": [{"name": "HF_TOKEN", "value": it}], "args": ["--api-key", it], "command": command})
    };
    let job = |it: &str| {
        let patched = json!({"template": {"metadata": {"annotations": {"example.com/api-key": it}}}});
        json!({"spec": {"trainer": trainer(it), "runtimePatches": [{"manager": "me", "trainingRuntimeSpec": patched}]}})
    };
    let found = between(&["swordfish", "marlin"].map(job));
    assert!(found.len() == 4 && found.iter().all(|line| line.ends_with(": (hidden) | (hidden)")), "{found:?}");
}

#[test]
fn a_reference_to_a_secret_is_shown_unless_another_job_has_the_secret_itself() {
    let from =
        |name: &str| json!({"env": [{"name": "HF_TOKEN", "valueFrom": {"secretKeyRef": {"key": "t", "name": name}}}]});
    let wanted = "trainer.env[HF_TOKEN]: secretKeyRef(key t, name a) | secretKeyRef(key t, name b)";
    assert_eq!(trainers([from("a"), from("b")]), [wanted]);
    let literal = json!({"env": [{"name": "HF_TOKEN", "value": "swordfish"}]});
    assert_eq!(trainers([from("a"), literal]), ["trainer.env[HF_TOKEN]: (hidden) | (hidden)"]);
}

#[test]
fn a_patch_has_a_short_path() {
    let patched = |pool: &str| {
        let step =
            json!({"name": "node", "template": {"spec": {"template": {"spec": {"nodeSelector": {"pool": pool}}}}}});
        let patch = json!({"manager": "me", "trainingRuntimeSpec": {"template": {"spec": {"replicatedJobs": [step]}}}});
        json!({"spec": {"runtimePatches": [patch]}})
    };
    assert_eq!(between(&["a", "b"].map(patched)), ["runtimePatches[me].replicatedJobs[node].nodeSelector.pool: a | b"]);
}

#[test]
fn a_secret_is_hidden_apart_from_its_flag_too() {
    let secrets = ["swordfish", "barracuda"];
    let in_args = trainers(secrets.map(|it| json!({"command": ["train", "--api-key"], "args": [it]})));
    assert_eq!(in_args, ["trainer.args[0]: (hidden) | (hidden)"]);
    let below = trainers(secrets.map(|it| json!({"command": ["sh", "-c", format!("train --api-key \\\n  {it}")]})));
    assert_eq!(below, ["trainer.command[-c]: (hidden) | (hidden)"]);
}

#[test]
fn one_jobs_secret_is_hidden_where_another_job_quotes_it() {
    let secret = json!({"name": "PASSWORD", "value": "sword$$fish"});
    let quoting = |text: &str| json!({"env": [{"name": "NOTE", "value": text}]});
    let with_note = |text| trainers([json!({"env": [secret]}), quoting(text)]).remove(0);
    assert_eq!(with_note("a sword$$fish"), "trainer.env[NOTE]: - | (hidden)");
    assert_eq!(with_note("a sword$fish"), "trainer.env[NOTE]: - | (hidden)");
    assert_eq!(with_note("a barracuda"), "trainer.env[NOTE]: - | a barracuda");
}
