//! Placement without the rest, for a job that was stored past the limits and must still go where Kueue sends it.

use std::collections::BTreeMap;

use serde_json::value::{RawValue, to_raw_value};

use super::MOVABLE;
use crate::manifest;

/// The fields on the way to placement, in a job's spec and in a JobSet.
const ON_THE_WAY: [&str; 6] =
    ["runtimePatches", "trainingRuntimeSpec", "metadata", "spec", "template", "replicatedJobs"];
/// What the types require, and what a change to a JobSet goes by.
const NAMES: [&str; 5] = ["runtimeRef", "manager", "name", "generation", "resourceVersion"];

/// A stored job's spec, or a stored JobSet, with only its placement.
pub fn pruned(json: &str) -> String {
    let pruned = serde_json::from_str(json).ok().and_then(prune);
    pruned.map(|pruned| pruned.get().into()).unwrap_or_default()
}

fn prune(value: &RawValue) -> Option<Box<RawValue>> {
    if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(value.get()) {
        return to_raw_value(&items.into_iter().map(prune).collect::<Option<Vec<_>>>()?).ok();
    }
    let is_kept = |key: &str| NAMES.contains(&key) || MOVABLE.iter().any(|(_, field)| *field == key);
    let kept = manifest::fields(value)?.into_iter().filter_map(|(key, value)| {
        let value =
            if ON_THE_WAY.contains(&key.as_str()) { prune(value) } else { is_kept(&key).then(|| value.to_owned()) };
        Some((key, value?))
    });
    to_raw_value(&kept.collect::<BTreeMap<_, _>>()).ok()
}
