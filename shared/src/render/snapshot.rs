//! A job's own copy of its runtime, in a form that Kubeflow Trainer reads and writes too.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde_json::json;

use super::companion::{CONFIG_MAP_BYTES, Companion, CompanionKind};
use crate::{
    api::Runtime,
    manifest::{self, Unreadable},
    names::{API_VERSION, annotation::LAST_APPLIED},
    yaml,
};

pub const SUFFIX: &str = "-runtime-snapshot";
pub const KEY: &str = "runtime";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the runtime takes {0} bytes, but its snapshot must fit a ConfigMap of 1 MiB; make the runtime smaller")]
    TooLarge(usize),
    #[error("the runtime has {0}")]
    TooManyMappings(String),
    #[error(transparent)]
    Yaml(#[from] yaml::Error),
    /// Only the path: the value may be a credential.
    #[error("not a runtime: {0} is missing a field or has the wrong type")]
    Shape(String),
}

pub fn name(job_name: &str) -> String {
    format!("{job_name}{SUFFIX}")
}

pub fn config_map(job_name: &str, runtime: &Runtime) -> Result<Companion, Error> {
    let mut annotations = runtime.metadata.annotations.clone().unwrap_or_default();
    annotations.remove(LAST_APPLIED);
    let metadata = ObjectMeta {
        name: runtime.metadata.name.clone(),
        namespace: runtime.metadata.namespace.clone(),
        uid: runtime.metadata.uid.clone(),
        generation: runtime.metadata.generation,
        labels: runtime.metadata.labels.clone(),
        annotations: Some(annotations).filter(|annotations| !annotations.is_empty()),
        ..ObjectMeta::default()
    };
    let document = json!({"apiVersion": API_VERSION, "kind": runtime.kind, "metadata": metadata, "spec": runtime.spec});
    let text = yaml::to_string(&document)?;
    if text.len() > CONFIG_MAP_BYTES {
        return Err(Error::TooLarge(text.len()));
    }
    Ok(Companion::new(CompanionKind::ConfigMap, name(job_name), json!({"data": {KEY: text}})))
}

pub fn read(text: &str) -> Result<Runtime, Error> {
    manifest::decode(&yaml::document_without_aliases(text)?.to_string()).map_err(|error| match error {
        Unreadable::TooLarge(excess) => Error::TooManyMappings(excess),
        Unreadable::Malformed(error) => Error::Shape(error.field),
    })
}
