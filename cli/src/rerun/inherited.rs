//! What a new job takes over: that which the old one's author wrote, and nothing that was added to it.

use serde_json::{Map, Value};
use trainyard_shared::{health::Options, names::annotation::LAST_APPLIED};

use crate::new_job::QUEUE_LABEL;

const KUEUE: &str = "kueue.x-k8s.io/";
/// How the keys begin by which users ask something of Kueue. Its others tie a job to one Workload or cluster.
const ASKED_OF_KUEUE: [&str; 6] =
    ["queue-name", "priority-class", "max-exec-time-seconds", "admission-gated-by", "elastic-job", "podset-"];
/// The tools that write these would take the new job for their own, and could prune it.
const OF_DEPLOYERS: [&str; 3] = [LAST_APPLIED, "argocd.argoproj.io/tracking-id", "applyset.kubernetes.io/part-of"];

/// `field` is `labels` or `annotations`.
pub fn marks(old: &Value, field: &str) -> Map<String, Value> {
    let mut marks = old["metadata"][field].as_object().cloned().unwrap_or_default();
    marks.retain(|key, _| !OF_DEPLOYERS.contains(&key.as_str()) && !is_kueues(key) && !is_default(old, field, key));
    marks
}

fn is_kueues(key: &str) -> bool {
    key.strip_prefix(KUEUE).is_some_and(|word| !ASKED_OF_KUEUE.iter().any(|asked| word.starts_with(asked)))
}

/// Webhooks fill in options and the queue, and will give the new job the defaults of its own day.
/// The API server records a manager for each field that a client sent, and none for those of a webhook.
fn is_default(old: &Value, field: &str, key: &str) -> bool {
    let records = || old["metadata"]["managedFields"].as_array().into_iter().flatten().map(|it| &it["fieldsV1"]);
    let knows_the_author = records().any(|fields| fields["f:spec"]["f:runtimeRef"].is_object());
    let was_sent = records().any(|fields| fields["f:metadata"][format!("f:{field}")][format!("f:{key}")].is_object());
    (key == QUEUE_LABEL || Options::KEYS.contains(&key)) && knows_the_author && !was_sent
}

pub fn spec(old: &Value) -> Value {
    let mut spec = old["spec"].as_object().cloned().unwrap_or_default();
    // Kueue's webhook sets both again for a job in a queue. Any other is meant to start.
    spec.remove("suspend");
    spec.remove("managedBy");
    if let Some(Value::Array(mut patches)) = spec.remove("runtimePatches") {
        patches.retain(|patch| !patch["manager"].as_str().is_some_and(|manager| manager.starts_with(KUEUE)));
        for patch in patches.iter_mut().filter_map(Value::as_object_mut) {
            patch.remove("time");
        }
        if !patches.is_empty() {
            spec.insert("runtimePatches".into(), patches.into());
        }
    }
    spec.into()
}
