//! The new job's manifest.

use anyhow::ensure;
use serde_json::{Value, json};
use trainyard_shared::names::API_VERSION;

use super::inherited;
use crate::{
    kueue,
    new_job::{
        name,
        words::{self, Variable},
    },
    submit::script,
};

#[derive(Default, clap::Args)]
pub struct Changes {
    /// The new job's name, instead of the old one with a random suffix
    #[arg(long = "name", value_name = "NAME", value_parser = name::chosen)]
    pub new_name: Option<String>,
    /// Set a variable
    #[arg(short = 'e', long = "env", value_name = "NAME=VALUE", value_parser = words::variable)]
    pub variables: Vec<Variable>,
    /// Remove a variable
    #[arg(long = "unset-env", value_name = "NAME")]
    pub unset: Vec<String>,
    /// Remove the old arguments
    #[arg(long, conflicts_with = "arguments")]
    pub no_args: bool,
    /// Arguments in place of the old ones
    #[arg(last = true, value_name = "ARGS")]
    pub arguments: Vec<String>,
}

/// What the old job's author would send to run it again. `old` is the job as the API server returns it.
pub fn copy_of(old: &Value, changes: &Changes) -> anyhow::Result<Value> {
    ensure!(old["spec"].is_object(), "the job has no spec to copy");
    let mut metadata = fresh_metadata(&old["metadata"], changes.new_name.as_deref());
    for field in ["labels", "annotations"] {
        let marks = inherited::marks(old, field);
        if !marks.is_empty() {
            metadata[field] = marks.into();
        }
    }
    let mut spec = Value::from(kueue::authors_spec(old));
    let mut trainer = old["spec"]["trainer"].clone();
    let has_new_arguments = changes.no_args || !changes.arguments.is_empty();
    if has_new_arguments {
        words::set_arguments(&mut trainer, &changes.arguments)?;
    }
    words::set_variables(&mut trainer, &changes.variables, &changes.unset)?;
    script::follow_changes(&mut trainer, has_new_arguments);
    if !trainer.is_null() {
        spec["trainer"] = trainer;
    }
    Ok(json!({"apiVersion": API_VERSION, "kind": "TrainJob", "metadata": metadata, "spec": spec}))
}

fn fresh_metadata(old: &Value, chosen: Option<&str>) -> Value {
    let old_name = old["name"].as_str().unwrap_or_default();
    let without_suffix = old["generateName"].as_str().filter(|prefix| old_name.starts_with(prefix));
    // The runtime had room for the old name.
    let mut metadata = name::metadata(chosen, without_suffix.unwrap_or(old_name), old_name.len().max(name::ROOM));
    metadata["namespace"] = old["namespace"].clone();
    metadata
}
