//! What is past a limit is refused before it is rendered, in words that name the limit.

use serde_json::{Value, json};
use trainyard_shared::admission::{check_job, check_patches, check_runtime};
use trainyard_shared::api::{Runtime, TrainJob};
use trainyard_shared::findings::MOST_FINDINGS;
use trainyard_shared::limits::{MOST_BYTES, Size};
use trainyard_shared::render::{render, snapshot};

use crate::inputs::*;

fn steps(count: usize, role: &str) -> Vec<Value> {
    (0..count).map(|number| bare(&format!("s{number}"), role)).collect()
}

fn named(count: usize) -> Vec<Value> {
    (0..count).map(|number| json!({"name": format!("n{number}")})).collect()
}

fn with_pod(pod: Value) -> Runtime {
    policy("{}", &[with(bare("node", "trainer"), json!({"template": {"spec": {"template": {"spec": pod}}}}))])
}

fn long_args(bytes: usize) -> TrainJob {
    job_of(json!({"trainer": {"args": ["x".repeat(bytes)]}}))
}

#[test]
fn whatever_multiplies_is_refused_unrendered() {
    let long = json!([{"name": "A", "value": "x".repeat(20_000)}]);
    let many_claims = job_of(json!({"trainer": {"resourcesPerNode": {"claims": named(300)}}}));
    let too_many_patches = job_of(json!({"runtimePatches": vec![patch("a", "node", "{}"); 17]}));
    let injection =
        json!({"torch": {"envInjection": {"targets": [{"jobName": "a", "containerNames": vec!["a"; 129]}]}}});
    for (job, runtime, words) in [
        (long_args(MOST_BYTES), policy("{}", &[]), "spec: has 1572"),
        (long_args(16_000), policy("{}", &steps(100, "trainer")), "limit is 1572864 (1.5 MiB)"),
        (job_of(json!({"trainer": {"env": long}})), policy("{}", &steps(100, "trainer")), "(1.5 MiB)"),
        (
            job_of(json!({"initializer": {"model": {"env": long}}})),
            policy("{}", &steps(100, "model-initializer")),
            "(1.5 MiB)",
        ),
        (many_claims, policy("{}", &steps(100, "trainer")), "limit is 20000"),
        (job("{}"), with_pod(json!({"containers": named(3000)})), "(1.5 MiB)"),
        (job("{}"), with_pod(json!({"volumes": named(20_000)})), "the runtime: has 200"),
        (job("{}"), policy("{}", &steps(600, "")), "has 600 replicated jobs, but the limit is 100"),
        (job("{}"), policy("{}", &[bare(&"n".repeat(254), "trainer")]), "has 254 characters"),
        (job("{}"), policy(&injection.to_string(), &[]), "limit is 128"),
        (too_many_patches, policy("{}", &[]), "more than 16 patches"),
    ] {
        let rendering = render(&job, &runtime, &reporting());
        let refusal = rendering.findings.refusal().unwrap();
        assert!(refusal.contains(words) && rendering.findings.errors.len() == 1, "{words}: {refusal}");
        assert!(rendering.is_too_large && rendering.jobset.spec.replicated_jobs.is_empty(), "{words}");
    }
}

#[test]
fn the_estimate_lets_through_nearly_all_that_fits() {
    let rendering = render(&long_args(15_000), &policy("{torch: {}}", &steps(100, "trainer")), &reporting());
    assert_eq!(rendering.findings.refusal(), None);
    assert!((MOST_BYTES * 95 / 100..=MOST_BYTES).contains(&Size::of(&rendering.jobset).bytes));
}

#[test]
fn a_runtime_is_refused_for_its_own_size() {
    let unsnapshottable = with_pod(json!({"hostname": "x".repeat(1 << 20)}));
    for (runtime, words) in [(&policy("{}", &steps(101, "")), "limit is 100"), (&unsnapshottable, "of 1 MiB")] {
        assert!(check_runtime(runtime).refusal().unwrap().contains(words), "{words}");
        assert!(check_job(&job("{}"), runtime, &reporting()).0.refusal().unwrap().contains(words), "{words}");
    }
}

#[test]
fn very_many_mistakes_give_a_few_dozen_findings() {
    let keys: serde_json::Map<_, _> = (0..60_000).map(|number| (format!("!{number}"), json!(""))).collect();
    let job = patched_job(&[&json!({"spec": {"nodeSelector": keys}}).to_string()]);
    assert_eq!(check_job(&job, &policy("{}", &[]), &reporting()).0.errors.len(), MOST_FINDINGS + 1);
}

#[test]
fn what_the_schema_would_refuse_as_repeated_is_not_merged_again() {
    let mut twice = patch("a", "node", "{}");
    let changes = twice.pointer_mut("/trainingRuntimeSpec/template/spec/replicatedJobs").unwrap();
    *changes = json!([changes[0], changes[0]]);
    for job in
        [job_of(json!({"runtimePatches": [twice]})), patched_job(&["spec: {containers: [{name: node}, {name: node}]}"])]
    {
        let refusal = render(&job, &policy("{}", &[]), &reporting()).findings.refusal().unwrap();
        assert!(refusal.ends_with("[node]: is in the list twice; keep one"), "{refusal}");
    }
}

#[test]
fn a_job_that_is_past_a_limit_already_can_be_moved_and_no_other_can_get_there() {
    let moved = |job: &TrainJob, bytes| {
        let placement = json!({"metadata": {"annotations": {"note": "x".repeat(bytes)}}}).to_string();
        let mut moved = job.clone();
        moved.spec.runtime_patches = vec![serde_json::from_value(patch("kueue", "s0", &placement)).unwrap()];
        check_patches(job, &moved, &policy("{}", &steps(100, "trainer")), &reporting()).refusal()
    };
    assert_eq!(moved(&long_args(16_000), 10), None);
    assert!(moved(&long_args(15_000), 100_000).unwrap().contains("1.5 MiB"));
}

#[test]
fn a_snapshot_that_was_edited_past_the_limit_is_not_decoded() {
    let text = format!("kind: TrainingRuntime\nother: [{}]", "{},".repeat(20_000));
    assert!(snapshot::read(&text).unwrap_err().to_string().contains("limit is 20000"));
}
