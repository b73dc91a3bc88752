//! What a job's author chose, as a flat list: its spec and its options, without what Kueue and admission add.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::secrets;
use crate::kueue;

const OPTIONS: &str = "trainyard/";

#[derive(Debug, Clone, PartialEq)]
pub struct Setting {
    /// The name of the variable, flag or annotation, which may say that the value is a secret. Empty for other fields.
    pub name: String,
    pub value: String,
}

/// By path, such as `trainer.env[LR]`, `trainer.args[--epochs]` or `trainyard/on-nan`.
pub type Settings = BTreeMap<String, Setting>;

pub fn of(job: &Value) -> Settings {
    let mut settings = Settings::new();
    for (field, value) in &kueue::authors_spec(job) {
        match field.as_str() {
            "runtimePatches" => add_patches(&mut settings, value),
            _ => add(&mut settings, field.clone(), value),
        }
    }
    for (key, value) in fields(&job["metadata"]["annotations"]).filter(|(key, _)| key.starts_with(OPTIONS)) {
        add(&mut settings, key.clone(), value);
    }
    settings
}

fn fields(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn add_patches(settings: &mut Settings, patches: &Value) {
    for patch in patches.as_array().into_iter().flatten() {
        let manager = patch["manager"].as_str().unwrap_or_default();
        add(settings, format!("runtimePatches[{manager}]"), &patch["trainingRuntimeSpec"]);
    }
}

fn add(settings: &mut Settings, path: String, value: &Value) {
    match value {
        Value::Null => {}
        Value::Object(object) => object.iter().for_each(|(key, value)| add(settings, format!("{path}.{key}"), value)),
        Value::Array(items) if path.ends_with(".env") => items.iter().for_each(|it| add_variable(settings, &path, it)),
        Value::Array(items) if path.ends_with(".command") || path.ends_with(".args") => {
            add_words(settings, &path, &items.iter().filter_map(Value::as_str).collect::<Vec<_>>());
        }
        Value::Array(items) => add_items(settings, &path, items),
        Value::String(text) => {
            let annotation = path.split_once(".annotations.").map_or("", |(_, key)| secrets::annotation_name(key));
            put(settings, path.clone(), annotation, text);
        }
        _ => put(settings, path, "", &value.to_string()),
    }
}

fn put(settings: &mut Settings, path: String, name: &str, value: &str) {
    settings.insert(path, Setting { name: name.into(), value: value.into() });
}

/// By name where that tells them apart, so that their order is no difference.
fn add_items(settings: &mut Settings, path: &str, items: &[Value]) {
    let mut keys = Keys::default();
    for (place, item) in items.iter().enumerate() {
        let key = item["name"].as_str().map_or(place.to_string(), |name| keys.unique(name));
        let item_path = format!("{path}[{key}]");
        let known = settings.len();
        add(settings, item_path.clone(), item);
        // The path says the name already, unless the name is all that the item has.
        if settings.len() > known + 1 {
            settings.remove(&format!("{item_path}.name"));
        }
    }
}

fn add_variable(settings: &mut Settings, path: &str, variable: &Value) {
    let name = variable["name"].as_str().unwrap_or_default();
    let path = format!("{path}[{name}]");
    match variable.get("valueFrom") {
        Some(source) => put(settings, path, "", &reference(source)),
        None => put(settings, path, name, variable["value"].as_str().unwrap_or_default()),
    }
}

/// `secretKeyRef(key token, name hub)`
fn reference(source: &Value) -> String {
    let part = |(field, value): (&String, &Value)| format!("{field} {}", value.to_string().trim_matches('"'));
    let one = |(kind, target)| format!("{kind}({})", fields(target).map(part).collect::<Vec<_>>().join(", "));
    fields(source).map(one).collect()
}

/// Flags go by name, so that one more of them doesn't shift all that follow.
fn add_words(settings: &mut Settings, path: &str, words: &[&str]) {
    let (mut words, mut keys, mut place) = (words.iter().copied().peekable(), Keys::default(), 0);
    while let Some(word) = words.next() {
        let (name, value) = match secrets::assignment(word) {
            Some(assignment) => assignment,
            None if secrets::is_flag(word) => (word, words.next_if(|next| is_a_value(next)).unwrap_or("(set)")),
            None => {
                put(settings, format!("{path}[{place}]"), "", word);
                place += 1;
                continue;
            }
        };
        put(settings, format!("{path}[{}]", keys.unique(name)), name, value);
    }
}

fn is_a_value(word: &str) -> bool {
    !secrets::is_flag(word) && !secrets::assignment(word).is_some_and(|(name, _)| secrets::is_flag(name))
}

#[derive(Default)]
struct Keys(HashMap<String, usize>);

impl Keys {
    /// The second `--tag` is `--tag#2`.
    fn unique(&mut self, key: &str) -> String {
        let count = self.0.entry(key.into()).or_default();
        *count += 1;
        if *count == 1 { key.into() } else { format!("{key}#{count}") }
    }
}
