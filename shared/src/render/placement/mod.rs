//! What may change on a JobSet that exists.
//!
//! A JobSet is created once, so that no upgrade or changed setting restarts a pod or blocks a resume. Only the job's
//! runtime patches can change it, while it is suspended. An annotation says which patches it has.

mod children;
mod fingerprint;
mod pruned;

use std::collections::{BTreeMap, BTreeSet, HashMap};

pub use children::{ChildJob, Placements};
use fingerprint::Halves;
pub(crate) use fingerprint::fingerprint;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
pub(crate) use pruned::pruned;
use serde_json::{Value, json};

use super::companion::{COSCHEDULING_GROUP_LABEL, VOLCANO_GROUP_ANNOTATION};
use super::pod::Step;
use super::{canonical::canonical, merge::merge_key, patches};
use crate::api::{JobSet, JobSetSpec, ReplicatedJob, TrainJob};
use crate::findings::Findings;
use crate::names::annotation::{PATCHED_KEYS, PATCHES};

/// The parts of a pod template that JobSet lets change while it is suspended.
const MOVABLE: [(&str, &str); 5] = [
    ("metadata", "labels"),
    ("metadata", "annotations"),
    ("spec", "nodeSelector"),
    ("spec", "tolerations"),
    ("spec", "schedulingGates"),
];

/// Records the job's patches on a JobSet that has them.
pub(super) fn stamp(job: &TrainJob, jobset: &mut JobSet) {
    let patched = job.spec.runtime_patches.iter().filter_map(|patch| patch.template()?.metadata.as_ref());
    let maps = patched.flat_map(|metadata| [&metadata.labels, &metadata.annotations]);
    let keys: BTreeSet<&str> = maps.flatten().flat_map(BTreeMap::keys).map(String::as_str).collect();
    let keys = (!keys.is_empty()).then(|| Vec::from_iter(keys).join(","));
    set(&mut jobset.metadata.annotations, PATCHES, fingerprint(job));
    set(&mut jobset.metadata.annotations, PATCHED_KEYS, keys);
}

/// Whether a JobSet with this `trainyard/patches` annotation is known to have the job's patches.
pub fn in_sync(job: &TrainJob, annotation: Option<&str>) -> bool {
    fingerprint(job).as_deref() == annotation
}

/// Whether a patch changed something that JobSet won't let change.
pub fn needs_new_jobset(job: &TrainJob, live: &JobSet, wanted: &JobSet) -> bool {
    let halves = Halves::of(job);
    if let Some((_, fixed)) = get(&live.metadata.annotations, PATCHES).and_then(|stamp| stamp.split_once('.')) {
        return fixed != halves.fixed_hash();
    }
    // Built without patches, or by Kubeflow Trainer. Look only where patches reach: the rest may differ freely.
    pairs(live, wanted).any(|(_, live, wanted)| {
        let affinity = |step: &ReplicatedJob| canonical("", &json!(step.pod().map(|pod| &pod.affinity)));
        let mut patches = halves.fixed.iter().filter(|(step, _)| *step == live.name);
        let templates = [live, wanted].map(|step| json!(step.template));
        affinity(live) != affinity(wanted)
            || patches.any(|(_, patch)| differ_within("", patch, &templates[0], &templates[1]))
    })
}

fn differ_within(field: &str, patch: &Value, a: &Value, b: &Value) -> bool {
    match (patch, merge_key(field)) {
        (Value::Object(patch), _) if !patch.is_empty() => {
            patch.iter().any(|(key, part)| differ_within(key, part, &a[key], &b[key]))
        }
        (Value::Object(_), _) => a.is_null() != b.is_null(),
        (Value::Array(items), Some(key)) => {
            let [a, b] = [a, b].map(|list| by_key(list, key));
            items.iter().any(|item| {
                let [a, b] = [&a, &b].map(|list| list.get(&item[key]).copied().unwrap_or(&Value::Null));
                differ_within("", item, a, b)
            })
        }
        _ => canonical(field, a) != canonical(field, b),
    }
}

/// Of several items with one key, the first.
fn by_key<'a>(list: &'a Value, key: &str) -> HashMap<&'a Value, &'a Value> {
    list.as_array().into_iter().flatten().rev().map(|item| (&item[key], item)).collect()
}

/// JSON-patch operations that give the suspended `live` the placement of `wanted`. They replace whole maps, so send
/// them with `live`'s resourceVersion as a precondition.
pub fn changes(live: &JobSet, wanted: &JobSet) -> Vec<Value> {
    let mut operations = Vec::new();

    // Others label and annotate JobSets too, so only the keys that patches have set are ours to change.
    let recorded = [live, wanted].into_iter().filter_map(|jobset| get(&jobset.metadata.annotations, PATCHED_KEYS));
    let mut metadata = live.metadata.clone();
    for key in recorded.flat_map(|keys| keys.split(',')).chain([PATCHES, PATCHED_KEYS]) {
        set(&mut metadata.labels, key, get(&wanted.metadata.labels, key).cloned());
        set(&mut metadata.annotations, key, get(&wanted.metadata.annotations, key).cloned());
    }
    operations.extend(change("/metadata", "labels", &json!(live.metadata.labels), &json!(metadata.labels)));
    let annotations = (json!(live.metadata.annotations), json!(metadata.annotations));
    operations.extend(change("/metadata", "annotations", &annotations.0, &annotations.1));

    for (index, live, wanted) in pairs(live, wanted) {
        let path = format!("/spec/replicatedJobs/{index}/template/spec/template");
        let had = live.pod_template().and_then(|pod| pod.metadata.clone()).unwrap_or_default();
        let mut wanted = wanted.clone();
        // The PodGroup was sized for the pods that are in it now, whoever made it.
        let metadata = wanted.pod_metadata_mut();
        set(&mut metadata.labels, COSCHEDULING_GROUP_LABEL, get(&had.labels, COSCHEDULING_GROUP_LABEL).cloned());
        set(
            &mut metadata.annotations,
            VOLCANO_GROUP_ANNOTATION,
            get(&had.annotations, VOLCANO_GROUP_ANNOTATION).cloned(),
        );

        let (mut live, wanted) = (json!(live.pod_template()), json!(wanted.pod_template()));
        for (section, field) in MOVABLE {
            let path = format!("{path}/{section}");
            let Some(operation) = change(&path, field, &live[section][field], &wanted[section][field]) else {
                continue;
            };
            if live[section].is_null() {
                live[section] = json!({});
                operations.push(json!({"op": "add", "path": path, "value": {}}));
            }
            operations.push(operation);
        }
    }
    operations
}

fn change(parent: &str, field: &str, live: &Value, wanted: &Value) -> Option<Value> {
    let path = format!("{parent}/{field}");
    match canonical(field, wanted) {
        same if same == canonical(field, live) => None,
        Value::Null => Some(json!({"op": "remove", "path": path})),
        _ => Some(json!({"op": "add", "path": path, "value": wanted})),
    }
}

/// The best `wanted` for a job whose runtime and snapshot are both gone: `live` with the job's patches on top. What
/// an earlier patch added to the pods can't be told from the runtime's own, and stays.
pub fn patched(job: &TrainJob, live: &JobSet) -> JobSet {
    let ObjectMeta { name, namespace, labels, annotations, owner_references, .. } = live.metadata.clone();
    let mut jobset = JobSet {
        metadata: ObjectMeta { name, namespace, labels, annotations, owner_references, ..ObjectMeta::default() },
        spec: JobSetSpec { suspend: Some(job.spec.is_suspended()), ..live.spec.clone() },
    };
    patches::apply(job, &mut jobset, &mut Findings::default());
    stamp(job, &mut jobset);
    jobset
}

/// The replicated jobs that both have, with their index in `live`.
fn pairs<'a>(
    live: &'a JobSet,
    wanted: &'a JobSet,
) -> impl Iterator<Item = (usize, &'a ReplicatedJob, &'a ReplicatedJob)> {
    live.spec.replicated_jobs.iter().enumerate().filter_map(|(index, live)| {
        Some((index, live, wanted.spec.replicated_jobs.iter().find(|wanted| wanted.name == live.name)?))
    })
}

fn get<'a>(map: &'a Option<BTreeMap<String, String>>, key: &str) -> Option<&'a String> {
    map.as_ref()?.get(key)
}

fn set(map: &mut Option<BTreeMap<String, String>>, key: &str, value: Option<String>) {
    match value {
        Some(value) => map.get_or_insert_default().insert(key.into(), value),
        None => map.as_mut().and_then(|map| map.remove(key)),
    };
}
