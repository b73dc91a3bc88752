//! Kubernetes' strategic merge, for the fields that a runtime patch can hold.

use std::collections::HashMap;

use serde_json::{Map, Value};

/// The `patchMergeKey` of a list in a Job template. Every other list is replaced whole.
pub fn merge_key(list: &str) -> Option<&'static str> {
    match list {
        "containers" | "initContainers" | "volumes" | "env" | "imagePullSecrets" | "schedulingGates" => Some("name"),
        "volumeMounts" => Some("mountPath"),
        _ => None,
    }
}

pub fn merge(base: &mut Value, patch: &Value) {
    merge_field("", base, patch);
}

/// `field` is the name of the value, or of the list that it is in.
fn merge_field(field: &str, base: &mut Value, patch: &Value) {
    match (base, patch, merge_key(field)) {
        (Value::Object(base), Value::Object(patch), _) => merge_object(field, base, patch),
        (Value::Array(base), Value::Array(patch), Some(key)) => merge_list(field, key, base, patch),
        (base, patch, _) => *base = patch.clone(),
    }
}

fn merge_object(field: &str, base: &mut Map<String, Value>, patch: &Map<String, Value>) {
    // These hold exactly one source. With the old one left beside a new one, the pod would be invalid.
    if matches!(field, "volumes" | "env" | "valueFrom") && patch.keys().any(|key| key != "name") {
        base.retain(|key, _| patch.contains_key(key));
    }
    for (key, value) in patch {
        let empty = match value {
            // Go clients drop empty lists when they update a job, so those can't mean anything.
            Value::Array(items) if items.is_empty() => continue,
            Value::Array(_) => Value::Array(Vec::new()),
            Value::Object(_) => Value::Object(Map::new()),
            _ => Value::Null,
        };
        merge_field(key, base.entry(key).or_insert(empty), value);
    }
}

/// Kubernetes' order: the patch's items stay in the patch's order, and an item that it doesn't name goes before
/// the next of them only if it was before that one already.
fn merge_list(field: &str, key: &str, base: &mut Vec<Value>, patch: &[Value]) {
    let mut old_places = HashMap::new();
    for (place, old) in base.iter().enumerate() {
        old_places.entry(old[key].clone()).or_insert(place);
    }
    let mut unnamed: Vec<Option<Value>> = base.drain(..).map(Some).collect();

    let mut named: Vec<(Option<usize>, Value)> = Vec::new();
    let mut named_at = HashMap::new();
    for item in patch {
        let at = *named_at.entry(&item[key]).or_insert_with(|| {
            let place = old_places.get(&item[key]).copied();
            let old = place.and_then(|place| unnamed[place].take());
            named.push((place, old.unwrap_or_else(|| Value::Object(Map::new()))));
            named.len() - 1
        });
        merge_field(field, &mut named[at].1, item);
    }

    let mut unnamed = unnamed.into_iter().enumerate().filter_map(|(at, item)| Some((at, item?))).peekable();
    for (place, item) in named {
        while let Some((_, earlier)) = unnamed.next_if(|(at, _)| Some(*at) < place) {
            base.push(earlier);
        }
        base.push(item);
    }
    base.extend(unnamed.map(|(_, item)| item));
}
