use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde_json::json;
use trainyard_shared::admission::{check_job, check_update, new_errors, patch_times, patches_changed};
use trainyard_shared::api::TrainJob;

use crate::inputs::*;

fn in_pool(pool: &str, suspend: bool) -> TrainJob {
    let mut job = patched_job(&[&format!("spec: {{nodeSelector: {{pool: {pool}}}}}")]);
    job.spec.suspend = Some(suspend);
    job
}

#[test]
fn patches_change_only_while_suspended_and_without_pods() {
    for (before, after, active, accepted) in [
        (true, true, false, true),
        (true, false, false, true),
        (false, true, false, true),
        (false, false, false, false),
        (true, true, true, false),
        (false, true, true, false),
    ] {
        let findings = check_update(&in_pool("a", before), &in_pool("b", after), active);
        assert_eq!(findings.errors.is_empty(), accepted, "{before} {after} {active}");
    }
}

#[test]
fn a_suspend_passes_whatever_is_wrong_with_the_job() {
    let mut old = job_of(json!({"trainer": {"numNodes": -1}, "runtimePatches": [patch("a", "ghost", "{}")]}));
    old.metadata.annotations = Some([("trainyard/on-stall".into(), "panic".into())].into());
    let mut new = old.clone();
    new.spec.suspend = Some(true);
    assert_eq!(check_update(&old, &new, true).refusal(), None);

    new.metadata.annotations = Some([("trainyard/on-stall".into(), "shrug".into())].into());
    assert!(check_update(&old, &new, true).refusal().unwrap().contains("on-stall"));
}

#[test]
fn only_errors_that_an_update_adds_count() {
    let findings = |steps: &[&str]| {
        let patches: Vec<_> = steps.iter().map(|step| patch(step, step, "{}")).collect();
        check_job(&job_of(json!({"runtimePatches": patches})), &runtime("{}", &[]), &reporting()).0
    };
    let added = new_errors(&findings(&["ghost"]), findings(&["phantom", "node", "ghost"]));
    assert!(matches!(&added.errors[..], [only] if only.contains("phantom")), "{added:?}");
}

#[test]
fn a_round_trip_through_go_types_is_no_change() {
    let volume = |source: &str| format!("spec: {{volumes: [{{name: a, {source}}}]}}");
    let divisor =
        |more: &str| volume(&format!("downwardAPI: {{items: [{{path: a, resourceFieldRef: {{resource: b{more}}}}}]}}"));
    for (old, new, changed) in [
        ("{}".into(), "{metadata: {labels: {}}, spec: {nodeSelector: {}, tolerations: []}}".into(), false),
        (volume("emptyDir: {sizeLimit: 0.5Gi, medium: ''}"), volume("emptyDir: {sizeLimit: 512Mi}"), false),
        (
            volume("persistentVolumeClaim: {claimName: b, readOnly: false}"),
            volume("persistentVolumeClaim: {claimName: b}"),
            false,
        ),
        (divisor(""), divisor(", divisor: '0'"), false),
        (volume("emptyDir: {}"), volume(""), true),
        ("{}".into(), "spec: {nodeSelector: {a: ''}}".into(), true),
        ("{}".into(), "spec: {securityContext: {runAsUser: 0}}".into(), true),
        ("{}".into(), "spec: {securityContext: {runAsNonRoot: false}}".into(), true),
    ] {
        assert_eq!(patches_changed(&patched_job(&[&old]), &patched_job(&[&new])), changed, "{old} to {new}");
    }
}

#[test]
fn a_patchs_time_is_when_it_last_changed() {
    let time = |year: i32| serde_json::from_value::<Time>(json!(format!("{year}-01-01T00:00:00Z"))).unwrap();
    let stamped = |pool: &str, year: Option<i32>| {
        let mut job = in_pool(pool, true);
        job.spec.runtime_patches[0].time = year.map(time);
        job
    };
    let old = stamped("a", Some(2001));
    for (old, new, set_to) in [
        (None, stamped("a", None), Some(2030)),
        (None, stamped("a", Some(2002)), None),
        (Some(&old), stamped("a", Some(2001)), None),
        (Some(&old), stamped("a", None), Some(2001)),
        (Some(&old), stamped("b", Some(2001)), Some(2030)),
    ] {
        assert_eq!(patch_times(old, &new, &time(2030)), Vec::from_iter(set_to.map(|year| (0, time(year)))));
    }
}
