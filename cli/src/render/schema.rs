//! What the API server does with a CRD's schema on a strict create: it drops nulls, fills in defaults, and refuses
//! unknown fields and values that break the schema or its CEL rules.

use std::{collections::HashSet, sync::LazyLock};

use regex_lite::Regex;
use serde_json::{Map, Value, json};
use trainyard_shared::findings::Findings;

use super::moved;

/// A CRD says nothing about an object's own metadata, which the API server checks by itself.
static METADATA: LazyLock<Value> = LazyLock::new(|| {
    let word = "([A-Za-z0-9][-A-Za-z0-9_.]{0,61})?[A-Za-z0-9]";
    let label = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
    let domain = format!(r"{label}(\.{label})*");
    let text = |pattern: String, most: usize| json!({"type": "string", "pattern": format!("^({pattern})$"), "maxLength": most});
    let map = |value| json!({"type": "object", "additionalProperties": value, "propertyNames": text(format!("({domain}/)?{word}"), 317)});
    let (any_text, unchecked) = (json!({"type": "string"}), json!({}));
    json!({"type": "object", "properties": {
        "name": text(domain.clone(), 253), "generateName": any_text, "namespace": text(label.into(), 63),
        "labels": map(text(format!("{word}|"), 63)), "annotations": map(any_text.clone()),
        "finalizers": {"type": "array", "items": any_text},
        "uid": unchecked, "resourceVersion": unchecked, "generation": unchecked, "selfLink": unchecked,
        "creationTimestamp": unchecked, "deletionTimestamp": unchecked, "deletionGracePeriodSeconds": unchecked,
        "ownerReferences": unchecked, "managedFields": unchecked,
    }})
});

pub fn apply(schema: &Value, object: &mut Value, findings: &mut Findings) {
    let mut whole = schema.clone();
    whole["properties"]["metadata"] = METADATA.clone();
    if let (Some(object), Some(_)) = (object.as_object_mut(), schema["properties"].get("status")) {
        // A create ignores it, and a manifest saved from `kubectl get` has one.
        object.remove("status");
    }
    let mut walk = Walk { findings, has_types: true };
    walk.value("", &whole, object);
    // The rules assume the types, the fields that are required, and a name.
    if walk.has_types && object["metadata"]["name"].as_str().is_some_and(|name| !name.is_empty()) {
        for error in kube_cel::Validator::new().validate(&whole, object, None).err().into_iter().flatten() {
            // The message of a rule on the whole object begins with its field.
            match error.message.split_once(' ') {
                Some((field, problem)) if error.field_path.is_empty() => findings.error(field, problem),
                _ => findings.error(&error.field_path, &error.message),
            }
        }
    }
}

struct Walk<'a> {
    findings: &'a mut Findings,
    has_types: bool,
}

impl Walk<'_> {
    fn value(&mut self, path: &str, schema: &Value, value: &mut Value) {
        // The SDK writes 8.0, which is an integer to the API server.
        if let Some(whole) =
            value.as_f64().filter(|number| value.is_f64() && number.fract() == 0.0 && number.abs() < 9e15)
        {
            *value = json!(whole as i64);
        }
        if let Some(problem) = wrong_type(schema, value) {
            self.has_types = false;
            return self
                .findings
                .error(path, value.as_str().and_then(|word| moved::word(path, word)).unwrap_or(problem));
        }
        limits(schema, value).into_iter().for_each(|problem| self.findings.error(path, problem));
        match value {
            Value::Object(fields) if schema["type"] == "object" => self.object(path, schema, fields),
            Value::Array(items) if schema["type"] == "array" => self.list(path, schema, items),
            _ => {}
        }
    }

    fn object(&mut self, path: &str, schema: &Value, fields: &mut Map<String, Value>) {
        let at = |key: &str| if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
        let schema_of = |key: &str| schema["properties"].get(key).or(schema.get("additionalProperties"));
        let known = || schema["properties"].as_object().into_iter().flatten();
        fields.retain(|key, value| {
            if schema_of(key).is_none() {
                let guess = || unknown(key, known().map(|(name, _)| name.as_str()));
                self.findings.error(at(key), moved::field(&at(key)).unwrap_or_else(guess));
            }
            schema_of(key).is_some() && !value.is_null()
        });
        for (key, default) in known().filter_map(|(key, property)| Some((key, property.get("default")?))) {
            fields.entry(key).or_insert_with(|| default.clone());
        }
        for key in strings(&schema["required"]).filter(|key| !fields.contains_key(*key)) {
            self.has_types = false;
            self.findings.error(at(key), "required");
        }
        if fields.is_empty() && schema["minProperties"] == 1 {
            self.findings.error(path, "must not be empty");
        }
        for (key, value) in fields {
            // Only in an annotation's key may the domain have capitals.
            let name = json!(if path.ends_with("annotations") { key.to_lowercase() } else { key.clone() });
            if !limits(&schema["propertyNames"], &name).is_empty() {
                self.findings
                    .error(at(key), "not a valid key; write NAME or DOMAIN/NAME, with letters, digits and -_.");
            }
            self.value(&at(key), schema_of(key).unwrap_or(&Value::Null), value);
        }
    }

    fn list(&mut self, path: &str, schema: &Value, items: &mut [Value]) {
        let mut seen = HashSet::new();
        for (index, item) in items.iter_mut().enumerate() {
            let path = format!("{path}[{index}]");
            self.value(&path, &schema["items"], item);
            let identity = match schema["x-kubernetes-list-type"].as_str() {
                Some("set") => item.to_string(),
                Some("map") => {
                    let keys = strings(&schema["x-kubernetes-list-map-keys"]);
                    keys.map(|key| format!("{key} {}", item[key])).collect::<Vec<_>>().join(" and ")
                }
                _ => continue,
            };
            if !seen.insert(identity.clone()) {
                self.findings.error(path, format_args!("{identity} is in the list twice; keep one"));
            }
        }
    }
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn unknown<'a>(key: &str, known: impl Iterator<Item = &'a str>) -> String {
    let likeness = |name: &'a str| (strsim::jaro(&key.to_lowercase(), &name.to_lowercase()), name);
    match known.map(likeness).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((0.8.., name)) => format!("unknown field; did you mean {name}?"),
        _ => "unknown field; remove it, or check its indentation".into(),
    }
}

fn wrong_type(schema: &Value, value: &Value) -> Option<String> {
    let (fits, wanted) = match schema["type"].as_str() {
        Some("string") => (value.is_string(), "text"),
        Some("integer") => (value.is_i64(), "a whole number"),
        Some("boolean") => (value.is_boolean(), "true or false"),
        Some("object") => (value.is_object(), "a mapping"),
        Some("array") => (value.is_array(), "a list"),
        _ if schema["x-kubernetes-int-or-string"] == true => {
            (value.is_i64() || value.is_string(), "a whole number or text")
        }
        _ => return None,
    };
    let found = match value {
        _ if fits => return None,
        Value::Bool(_) | Value::Number(_) if wanted.ends_with("text") => format!("{value}; put it in quotes"),
        Value::String(_) => "text".into(),
        Value::Array(_) => "a list".into(),
        Value::Object(_) => "a mapping".into(),
        _ => value.to_string(),
    };
    Some(format!("expected {wanted}, found {found}"))
}

fn limits(schema: &Value, value: &Value) -> Vec<String> {
    let (size, [least, most], unit) = match value {
        Value::String(text) => (text.chars().count() as i64, ["minLength", "maxLength"], " characters"),
        Value::Array(items) => (items.len() as i64, ["minItems", "maxItems"], " items"),
        Value::Number(number) => (number.as_i64().unwrap_or_default(), ["minimum", "maximum"], ""),
        _ => return Vec::new(),
    };
    let mut problems = Vec::new();
    problems.extend(
        schema[least]
            .as_i64()
            .filter(|least| size < *least)
            .map(|least| format!("{size}{unit}, but the least is {least}")),
    );
    problems.extend(
        schema[most].as_i64().filter(|most| size > *most).map(|most| format!("{size}{unit}, but the most is {most}")),
    );
    if let Some(choices) = schema["enum"].as_array().filter(|choices| !choices.contains(value)) {
        let choices: Vec<_> = choices.iter().map(Value::to_string).collect();
        problems.push(format!("{value} is not one of {}", choices.join(", ")));
    }
    if let (Some(pattern), Some(text)) = (schema["pattern"].as_str(), value.as_str())
        && Regex::new(pattern).is_ok_and(|pattern| !pattern.is_match(text))
    {
        problems.push(match schema.get("x-kubernetes-int-or-string") {
            Some(_) => format!("{value} is not a quantity, such as 2, 500m or 16Gi"),
            None => format!("{value} doesn't match {pattern}"),
        });
    }
    problems
}

#[cfg(test)]
mod tests {
    use trainyard_shared::{crd, yaml};

    use super::*;

    fn applied(spec: &str) -> (Value, Vec<String>) {
        let text = format!("{{metadata: {{name: a}}, status: {{any: 1}}, spec: {{runtimeRef: {{name: b}}, {spec}}}}}");
        let (mut job, mut findings) = (yaml::document(text.as_bytes()).unwrap(), Findings::default());
        apply(crd::all()[0].schema(), &mut job, &mut findings);
        (job, findings.errors)
    }

    #[test]
    fn nulls_go_and_defaults_come() {
        let (job, errors) = applied("suspend: null, initializer: null, trainer: {numNodes: 2.0}");
        assert_eq!(errors, [""; 0]);
        let wanted = json!({
            "runtimeRef": {"name": "b", "kind": "ClusterTrainingRuntime", "apiGroup": "trainer.kubeflow.org"},
            "suspend": false, "managedBy": "trainer.kubeflow.org/trainjob-controller", "trainer": {"numNodes": 2},
        });
        assert_eq!(job["spec"], wanted);
    }

    #[test]
    fn all_mistakes_are_named_at_once() {
        let (_, errors) = applied(
            "activeDeadlineSeconds: 0, trainer: {numNode: 2, args: [--lr, 0.1], env: [{name: A}, {name: A}, {value: x}], \
             resourcesPerNode: {limits: {cpu: 0.5, memory: 4GB}}}",
        );
        let wanted = [
            "spec.activeDeadlineSeconds: 0, but the least is 1",
            "spec.trainer.numNode: unknown field; did you mean numNodes?",
            "spec.trainer.args[1]: expected text, found 0.1; put it in quotes",
            "spec.trainer.env[1]: name \"A\" is in the list twice; keep one",
            "spec.trainer.env[2].name: required",
            "spec.trainer.resourcesPerNode.limits.cpu: expected a whole number or text, found 0.5; put it in quotes",
            "spec.trainer.resourcesPerNode.limits.memory: \"4GB\" is not a quantity, such as 2, 500m or 16Gi",
        ];
        assert_eq!(errors, wanted);
    }

    #[test]
    fn cel_rules_apply() {
        let (_, errors) = applied("initializer: {model: {storageUri: org/name}}");
        assert_eq!(
            errors,
            ["spec.initializer.model.storageUri: write storageUri as scheme://location, or leave it empty"]
        );
    }
}
