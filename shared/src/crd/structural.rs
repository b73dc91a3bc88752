//! Turns a type's JSON Schema into the structural schema that a CRD needs: no references, and no nulls.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

use super::builtin;

pub fn schema_of<T: JsonSchema>() -> Value {
    let mut generator = SchemaSettings::draft2020_12().into_generator();
    let mut root = generator.subschema_for::<T>().to_value();
    let mut definitions = generator.take_definitions(false);
    for (name, definition) in &mut definitions {
        if let Some((_, short)) = name.rsplit_once('.') {
            // Kubernetes documents its own types, and its descriptions would make each CRD four times the size.
            drop_descriptions(definition);
            builtin::complete(short, definition);
        }
    }
    inline(&mut root, &definitions);
    root
}

fn children(schema: &mut Value) -> impl Iterator<Item = &mut Value> {
    schema.as_object_mut().into_iter().flatten().flat_map(|(key, value)| match (key.as_str(), value) {
        ("properties", Value::Object(properties)) => properties.values_mut().collect(),
        ("items" | "additionalProperties", child) => vec![child],
        _ => Vec::new(),
    })
}

fn drop_descriptions(schema: &mut Value) {
    if let Some(schema) = schema.as_object_mut() {
        schema.remove("description");
    }
    children(schema).for_each(drop_descriptions);
}

fn inline(schema: &mut Value, definitions: &Map<String, Value>) {
    let Some(node) = schema.as_object_mut() else { return };
    // `Option<T>` is either `anyOf: [T, null]` or `type: [T, null]`.
    if let Some(Value::Array(choices)) = node.get("anyOf")
        && let Some(reference) = choices.iter().find_map(|choice| choice.get("$ref")).cloned()
    {
        node.remove("anyOf");
        node.insert("$ref".into(), reference);
    }
    if let Some(Value::Array(types)) = node.get("type")
        && let Some(kind) = types.iter().find(|kind| *kind != "null").cloned()
    {
        node.insert("type".into(), kind);
    }
    if let Some(Value::String(reference)) = node.remove("$ref")
        && let Some(Value::Object(definition)) = reference.rsplit('/').next().and_then(|name| definitions.get(name))
    {
        for (key, value) in definition {
            match (node.get_mut(key), value) {
                (Some(Value::Array(own)), Value::Array(inherited)) => own.extend(inherited.iter().cloned()),
                (Some(_), _) => {}
                (None, _) => drop(node.insert(key.clone(), value.clone())),
            }
        }
    }
    if node.get("required").and_then(Value::as_array).is_some_and(Vec::is_empty) {
        node.remove("required");
    }
    if let Some(Value::String(description)) = node.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    children(schema).for_each(|child| inline(child, definitions));
}
