//! The API reference, as Markdown, from the same schemas as the CRDs.

use serde_json::Value;

const INTRODUCTION: &str = "\
# API reference

Group `trainer.kubeflow.org`, version `v1alpha1`. `make generate` writes this page from `shared/src/api/`.
Fields of Kubernetes' own types, such as a pod's, are as Kubernetes documents them.
The `trainyard/` annotations are in [job health](health.md).
";

pub fn reference() -> String {
    let [job, runtime, _] = super::all();
    let mut page = INTRODUCTION.to_owned();
    for (title, crd) in [("TrainJob", job), ("TrainingRuntime and ClusterTrainingRuntime", runtime)] {
        page += &format!("\n## {title}\n");
        for part in ["spec", "status"] {
            section(part, &crd.schema()["properties"][part], &mut page);
        }
    }
    for (crd, field, link) in [
        (super::evidence(), "attempts", "[Failures](failures.md#evidence)"),
        (super::history(), "data", "[History](history.md)"),
    ] {
        page += &format!("\n## {}\n\nGroup `{}`. {link} says what it is for.\n", crd.kind, crate::names::OWN_GROUP);
        section(field, &crd.schema()["properties"][field], &mut page);
    }
    page
}

/// A table of the fields that we describe, then a section for each that has such fields of its own.
fn section(path: &str, schema: &Value, page: &mut String) {
    let (path, object) = schema.get("items").map_or((path.to_owned(), schema), |items| (format!("{path}[]"), items));
    let properties = object["properties"].as_object().into_iter().flatten();
    let fields: Vec<_> = properties.filter(|(_, field)| field.get("description").is_some()).collect();
    if fields.is_empty() {
        return;
    }
    *page += &format!("\n### `{path}`\n\n| Field | Type | Rules | Meaning |\n|---|---|---|---|\n");
    for (name, field) in &fields {
        let required = object["required"].as_array().is_some_and(|names| names.iter().any(|other| other == *name));
        let (kind, meaning) = (text(&field["type"]), text(&field["description"]));
        *page += &format!("| `{name}` | {kind} | {} | {meaning} |\n", rules(field, required).join(", "));
    }
    for (name, field) in fields {
        section(&format!("{path}.{name}"), field, page);
    }
}

fn rules(field: &Value, required: bool) -> Vec<String> {
    let mut rules = Vec::from_iter(required.then(|| "required".to_owned()));
    if field["x-kubernetes-validations"].as_array().into_iter().flatten().any(|rule| rule["rule"] == "self == oldSelf")
    {
        rules.push("immutable".into());
    }
    if let Some(choices) = field["enum"].as_array() {
        let choices: Vec<_> = choices.iter().filter(|choice| *choice != "").map(text).collect();
        rules.push(format!("`{}`", choices.join("` or `")));
    }
    let limits = [
        ("default", "default `", "`"),
        ("minimum", "at least ", ""),
        ("maximum", "at most ", ""),
        ("maxLength", "up to ", " characters"),
        ("maxItems", "up to ", " items"),
    ];
    for (key, before, after) in limits {
        rules.extend(field.get(key).map(|value| format!("{before}{}{after}", text(value))));
    }
    rules
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
