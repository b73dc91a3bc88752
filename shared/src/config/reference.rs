//! The tables of `docs/configuration.md`, from the same types that decode the file.

use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::Configuration;

/// The sections, in the order of the page, and who reads them.
const SECTIONS: [(&str, &str); 12] = [
    ("health", "Both servers."),
    ("metrics", "Both servers."),
    ("tls", "Every TLS listener of both servers: the webhooks, the status route and the metrics."),
    ("featureGates", "The controller. `--feature-gates` wins over these."),
    ("clientConnection", "Both servers. Each replica has this budget to itself."),
    ("webhook", "The controller."),
    ("leaderElection", "The controller."),
    ("controller", "The controller."),
    ("certManagement", "The controller."),
    ("jobs", "The controller."),
    ("jobMetrics", "The controller. The gateway reads `maxSeriesPerJob`, for remote write."),
    ("statusServer", "The gateway. The controller reads `port`, `serviceName` and `secretName`."),
];

/// A Markdown table for each section.
pub fn reference() -> String {
    let generator = SchemaSettings::default().with(|settings| settings.inline_subschemas = true).into_generator();
    let schema = generator.into_root_schema_for::<Configuration>().to_value();
    let table = |(section, readers): &(&str, &str)| {
        let rows = rows("", &schema["properties"][section]);
        format!("\n### `{section}`\n\n{readers}\n\n| Key | Default | Meaning |\n|---|---|---|\n{rows}")
    };
    SECTIONS.iter().map(table).collect()
}

fn rows(prefix: &str, section: &Value) -> String {
    let row = |(key, field): (&String, &Value)| {
        if field.get("properties").is_some() {
            return rows(&format!("{prefix}{key}."), field);
        }
        let meaning = field["description"].as_str().unwrap_or_default().replace('\n', " ");
        format!("| `{prefix}{key}` | {} | {meaning} |\n", shown(&field["default"]))
    };
    section["properties"].as_object().into_iter().flatten().map(row).collect()
}

fn shown(default: &Value) -> String {
    match default {
        Value::Null => "unset".into(),
        Value::String(text) if text.is_empty() => "empty".into(),
        Value::Array(items) if items.is_empty() => "empty".into(),
        Value::String(text) => format!("`{text}`"),
        Value::Object(map) => map.iter().map(|(key, value)| format!("`{key}: {value}`")).collect::<Vec<_>>().join(", "),
        other => format!("`{}`", other.to_string().trim_end_matches(".0")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_section_is_listed_and_every_key_is_explained() {
        let defaults = serde_json::to_value(Configuration::default()).unwrap();
        let page = reference();
        for section in defaults.as_object().unwrap().keys() {
            assert!(page.contains(&format!("### `{section}`")), "add {section} to SECTIONS");
        }
        assert_eq!(page.lines().find(|row| row.ends_with("|  |")), None, "give the field a doc comment");
    }
}
