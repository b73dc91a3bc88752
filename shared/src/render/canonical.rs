//! One spelling for patches that mean the same.
//!
//! Kueue updates a whole job through Go types, which drop some empty values, add others and respell quantities.
//! None of that may count as a change, or its suspend would be refused.

use serde_json::{Map, Value, json};

use crate::{api::RuntimePatch, quantity::Amount};

/// Whether two patches do the same, whatever their managers and times.
pub fn same_patch(a: &RuntimePatch, b: &RuntimePatch) -> bool {
    let (a, b) = (&a.training_runtime_spec, &b.training_runtime_spec);
    a == b || canonical("", &json!(a)) == canonical("", &json!(b))
}

/// The value of `field` with its keys sorted and without what says nothing. Null if nothing is left.
pub fn canonical(field: &str, value: &Value) -> Value {
    match value {
        Value::Object(object) => {
            // In these an empty string is a value, and the keys are the user's.
            let verbatim = matches!(field, "labels" | "annotations" | "nodeSelector" | "matchLabels");
            let entries =
                object.iter().map(|(key, it)| (key.clone(), if verbatim { it.clone() } else { canonical(key, it) }));
            let mut entries: Vec<_> = entries.filter(|(_, value)| !value.is_null()).collect();
            entries.sort_by(|a, b| a.0.cmp(&b.0));
            let speaks_when_empty = matches!(field, "emptyDir" | "labelSelector" | "namespaceSelector");
            if entries.is_empty() && !speaks_when_empty { Value::Null } else { Map::from_iter(entries).into() }
        }
        Value::Array(items) if items.is_empty() => Value::Null,
        Value::Array(items) => items.iter().map(|item| canonical("", item)).collect(),
        Value::String(text) if text.is_empty() => Value::Null,
        Value::String(text) if matches!(field, "sizeLimit" | "divisor" | "storage") => match Amount::parse(text) {
            Some(Amount::ZERO) => Value::Null,
            Some(amount) => amount.to_string().into(),
            None => value.clone(),
        },
        Value::Bool(false) if field == "readOnly" => Value::Null,
        _ => value.clone(),
    }
}
