//! Kubernetes' schema extensions, as transforms for `#[schemars(transform = ...)]`.

use schemars::Schema;
use serde_json::{Value, json};

/// A CEL rule. The API server puts the field's path before the message.
pub fn rule(rule: &'static str, message: &'static str) -> impl FnMut(&mut Schema) {
    move |schema| {
        let rules = schema.ensure_object().entry("x-kubernetes-validations").or_insert_with(|| json!([]));
        if let Value::Array(rules) = rules {
            rules.push(json!({ "rule": rule, "message": message }));
        }
    }
}

pub fn immutable(schema: &mut Schema) {
    rule("self == oldSelf", "field is immutable; create a new object to change it")(schema);
}

/// A list that server-side apply merges by these keys.
pub fn keyed_by(keys: &'static [&'static str]) -> impl FnMut(&mut Schema) {
    move |schema| {
        schema.insert("x-kubernetes-list-type".into(), json!("map"));
        schema.insert("x-kubernetes-list-map-keys".into(), json!(keys));
    }
}
