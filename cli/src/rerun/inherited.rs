//! What a new job takes over: that which the old one's author wrote, and nothing that was added to it.

use serde_json::{Map, Value};
use trainyard_shared::{health::Options, names::annotation::LAST_APPLIED};

use crate::kueue::{self, QUEUE_LABEL};

/// The tools that write these would take the new job for their own, and could prune it.
const OF_DEPLOYERS: [&str; 5] = [
    LAST_APPLIED,
    "applyset.kubernetes.io/part-of",
    "argocd.argoproj.io/tracking-id",
    "argocd.argoproj.io/instance",
    "app.kubernetes.io/instance",
];

/// `field` is `labels` or `annotations`.
pub fn marks(old: &Value, field: &str) -> Map<String, Value> {
    let mut marks = old["metadata"][field].as_object().cloned().unwrap_or_default();
    marks.retain(|key, _| {
        !OF_DEPLOYERS.contains(&key.as_str()) && !kueue::has_added(key) && !is_default(old, field, key)
    });
    marks
}

/// Webhooks fill in options and the queue, and will give the new job the defaults of its own day.
/// The API server records a manager for each field that a client sent, and none for those of a webhook.
fn is_default(old: &Value, field: &str, key: &str) -> bool {
    let records = || old["metadata"]["managedFields"].as_array().into_iter().flatten().map(|it| &it["fieldsV1"]);
    let knows_the_author = records().any(|fields| fields["f:spec"]["f:runtimeRef"].is_object());
    let was_sent = records().any(|fields| fields["f:metadata"][format!("f:{field}")][format!("f:{key}")].is_object());
    (key == QUEUE_LABEL || Options::KEYS.contains(&key)) && knows_the_author && !was_sent
}
