//! Tells what a job's author wrote from what Kueue added.

use serde_json::{Map, Value};

pub const QUEUE_LABEL: &str = "kueue.x-k8s.io/queue-name";
const PREFIX: &str = "kueue.x-k8s.io/";
/// How the keys begin by which users ask something of Kueue. Its others tie a job to one Workload or cluster.
const ASKED: [&str; 6] =
    ["queue-name", "priority-class", "max-exec-time-seconds", "admission-gated-by", "elastic-job", "podset-"];

/// `key` is a label's or an annotation's.
pub fn has_added(key: &str) -> bool {
    key.strip_prefix(PREFIX).is_some_and(|word| !ASKED.iter().any(|asked| word.starts_with(asked)))
}

pub fn authors_spec(job: &Value) -> Map<String, Value> {
    let mut spec = job["spec"].as_object().cloned().unwrap_or_default();
    // Kueue's webhook sets both for a job in a queue. For any other they say nothing about what it runs.
    spec.remove("suspend");
    spec.remove("managedBy");
    if let Some(Value::Array(mut patches)) = spec.remove("runtimePatches") {
        patches.retain(|patch| !patch["manager"].as_str().is_some_and(|manager| manager.starts_with(PREFIX)));
        for patch in patches.iter_mut().filter_map(Value::as_object_mut) {
            patch.remove("time");
        }
        if !patches.is_empty() {
            spec.insert("runtimePatches".into(), patches.into());
        }
    }
    spec
}
