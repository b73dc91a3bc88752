use serde_json::{Value, json};
use trainyard_shared::api::{JobSet, TrainJob};
use trainyard_shared::names::annotation::PATCHES;
use trainyard_shared::render::placement::{ChildJob, Placements, changes, in_sync, needs_new_jobset, patched};
use trainyard_shared::render::render;

use crate::inputs::*;

const SPOT: &str = "{metadata: {labels: {a: b}}, spec: {nodeSelector: {spot: 'yes'}, tolerations: [{key: spot}]}}";
const RESERVED: &str =
    "{metadata: {annotations: {a: b}}, spec: {nodeSelector: {own: ''}, schedulingGates: [{name: g}]}}";
const AFFINITY: &str =
    "spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: z}]}}}";
const VOLUME: &str = "spec: {volumes: [{name: shm, emptyDir: {sizeLimit: 1024Mi}}]}";

fn jobset(job: &TrainJob) -> JobSet {
    built(job, &policy("{torch: {}}", &[trainer("{}", "nodeSelector: {arch: arm}")])).0.jobset
}

fn stamp(jobset: &JobSet) -> Option<&str> {
    jobset.metadata.annotations.as_ref()?.get(PATCHES).map(String::as_str)
}

fn applied(live: &JobSet, wanted: &JobSet) -> Value {
    let mut document = json!(live);
    let operations: json_patch::Patch = serde_json::from_value(changes(live, wanted).into()).unwrap();
    json_patch::patch(&mut document, &operations).unwrap();
    if let Some(pod) = document.pointer_mut("/spec/replicatedJobs/0/template/spec/template") {
        pod.as_object_mut().unwrap().retain(|_, section| *section != json!({}));
    }
    document
}

/// JobSets in clusters carry these. Another value would replace every suspended one after an upgrade.
#[test]
fn fingerprints_never_change() {
    assert_eq!(stamp(&jobset(&patched_job(&[SPOT, AFFINITY, VOLUME]))), Some("a5264dc98c507371.6b588df9b5006fd3"));
    assert_eq!(stamp(&jobset(&patched_job(&["{}"]))), Some("4f53cda18c2baa0c.4f53cda18c2baa0c"));
    assert_eq!(stamp(&jobset(&job("{}"))), None);
}

#[test]
fn placement_moves_in_place_and_leaves_nothing_behind() {
    let jobs = [&[][..], &["{}"], &[SPOT], &[RESERVED], &[SPOT, RESERVED]].map(patched_job);
    for (old, new) in jobs.iter().flat_map(|old| jobs.iter().map(move |new| (old, new))) {
        let (live, wanted) = (jobset(old), jobset(new));
        assert_eq!(in_sync(new, stamp(&live)), old == new);
        assert_eq!(changes(&live, &wanted).is_empty(), old == new);
        assert!(!needs_new_jobset(new, &live, &wanted));
        assert_eq!(applied(&live, &wanted), json!(wanted));
    }
}

#[test]
fn only_a_changed_fixed_patch_needs_a_new_jobset() {
    let respelled = "spec: {volumes: [{name: shm, emptyDir: {sizeLimit: 1Gi, medium: ''}}]}";
    for (old, new, needed) in [
        (&[][..], &[AFFINITY][..], true),
        (&[AFFINITY], &[], true),
        (&[SPOT], &[SPOT, VOLUME], true),
        (&[AFFINITY, VOLUME], &[AFFINITY, VOLUME, SPOT], false),
        (&[VOLUME], &[respelled], false),
    ] {
        let (mut live, new) = (jobset(&patched_job(old)), patched_job(new));
        // Another setting, which must make no difference.
        let wanted = render(&new, &policy("{torch: {}}", &[]), &reporting()).jobset;
        assert_eq!(needs_new_jobset(&new, &live, &wanted), needed, "{old:?}");
        live.metadata.annotations = None;
        assert_eq!(needs_new_jobset(&new, &live, &wanted), needed, "{old:?}, as Kubeflow Trainer leaves it");
    }
}

#[test]
fn a_jobsets_own_labels_follow_the_patches_and_others_are_kept() {
    let labelled = |labels: &str| {
        job(&format!(
            "runtimePatches: [{{manager: a, trainingRuntimeSpec: {{template: {{metadata: {{labels: {labels}}}}}}}}}]"
        ))
    };
    let (mut live, new) = (jobset(&labelled("{old: a, both: a}")), labelled("{both: b, new: b}"));
    live.metadata.labels.as_mut().unwrap().insert("foreign".into(), "c".into());
    assert!(!needs_new_jobset(&new, &live, &jobset(&new)));
    assert_eq!(applied(&live, &jobset(&new))["metadata"]["labels"], parse("{both: b, new: b, foreign: c}"));
}

#[test]
fn pods_stay_in_the_gang_that_counts_them() {
    let live = built(&job("{}"), &runtime("podGroupPolicy: {coscheduling: {}, volcano: {}}", &[])).0.jobset;
    assert_eq!(changes(&live, &built(&job("{}"), &runtime("{}", &[])).0.jobset), [Value::Null; 0]);
}

#[test]
fn patches_apply_without_a_runtime() {
    let new = patched_job(&[SPOT]);
    assert_eq!(patched(&new, &jobset(&job("{}"))), jobset(&new));
}

#[test]
fn a_child_is_stale_only_with_placement_that_a_resume_would_not_remove() {
    let jobset = jobset(&patched_job(&[SPOT]));
    for (pod, stale) in [
        (SPOT, false),
        ("spec: {nodeSelector: {spot: other, alpha.jobset.sigs.k8s.io/namespaced-job: a}}", false),
        ("spec: {tolerations: [{key: alpha.jobset.sigs.k8s.io/no-schedule}, {key: spot, value: ''}]}", false),
        ("metadata: {labels: {job-name: a, batch.kubernetes.io/job-name: a, jobset.sigs.k8s.io/job-key: a}}", false),
        ("metadata: {labels: {kueue.x-k8s.io/podset: a}}", true),
        ("metadata: {annotations: {kueue.x-k8s.io/workload: a}}", true),
        ("spec: {nodeSelector: {own: ''}}", true),
        ("spec: {tolerations: [{key: spot, effect: NoExecute}]}", true),
        ("spec: {schedulingGates: [{name: g}]}", true),
    ] {
        let template = with(parse("spec: {containers: []}"), parse(pod));
        let labels = json!({"jobset.sigs.k8s.io/replicatedjob-name": "node"});
        let child: ChildJob =
            serde_json::from_value(json!({"metadata": {"labels": labels}, "spec": {"template": template}})).unwrap();
        assert_eq!(Placements::of(&jobset).is_stale(&child), stale, "{pod}");
    }
}
