//! The runtime that `--runtime` names, and whether a script can run on it.

use anyhow::{Context, ensure};
use serde_json::Value;
use trainyard_shared::{api::RuntimeKind, errors::causes, names::label};

use crate::cluster::{self, Cluster};

#[derive(Clone)]
pub struct Wanted {
    pub kind: Option<RuntimeKind>,
    pub name: String,
}

/// `NAME`, or `KIND/NAME` as `kubectl get -o name` prints it.
pub fn wanted(text: &str) -> Result<Wanted, &'static str> {
    let Some((kind, name)) = text.split_once('/') else { return Ok(Wanted { kind: None, name: cluster::name(text)? }) };
    let kind = match kind.to_lowercase().split('.').next() {
        Some("trainingruntime") => RuntimeKind::Namespaced,
        Some("clustertrainingruntime") => RuntimeKind::Cluster,
        _ => return Err("write NAME, TrainingRuntime/NAME or ClusterTrainingRuntime/NAME"),
    };
    Ok(Wanted { kind: Some(kind), name: cluster::name(name)? })
}

pub enum Found {
    Read(RuntimeKind, Value),
    /// One may be allowed to use a runtime and not to read it. With the kind that it may be, and what went wrong.
    Unread(RuntimeKind, String),
    Missing,
}

/// The namespace's own comes before the cluster's.
pub async fn find(cluster: &Cluster, wanted: &Wanted) -> anyhow::Result<Found> {
    let mut found = Found::Missing;
    for kind in wanted.kind.map_or(vec![RuntimeKind::Namespaced, RuntimeKind::Cluster], |kind| vec![kind]) {
        let request = cluster.runtimes(kind).get(&wanted.name, &Default::default())?;
        match cluster.in_time(cluster.client.request(request)).await? {
            Ok(runtime) => return Ok(Found::Read(kind, runtime)),
            Err(kube::Error::Api(status)) if status.code == 404 && status.details.is_some() => {}
            Err(kube::Error::Api(status)) if status.code == 403 => found = Found::Unread(kind, status.message),
            Err(error) => return Err(cluster.explain(error)),
        }
    }
    Ok(found)
}

/// A dry run needs no cluster.
pub async fn find_if_possible(cluster: &anyhow::Result<Cluster>, wanted: &Wanted) -> Found {
    let unread = |error: &anyhow::Error| Found::Unread(wanted.kind.unwrap_or(RuntimeKind::Cluster), causes(error));
    match cluster {
        Ok(cluster) => find(cluster, wanted).await.unwrap_or_else(|error| unread(&error)),
        Err(error) => unread(error),
    }
}

pub fn missing(wanted: &Wanted) -> String {
    format!("there is no runtime {}; see `kubectl get trainingruntimes,clustertrainingruntimes`", wanted.name)
}

/// The container whose command the script replaces.
pub fn container_for_script(runtime: &Value) -> anyhow::Result<&Value> {
    let name = runtime["metadata"]["name"].as_str().unwrap_or_default();
    ensure!(
        runtime["metadata"]["labels"]["trainer.kubeflow.org/framework"] != "torchtune",
        "--runtime {name} runs torchtune's recipes, and no script; use one such as torch-distributed"
    );
    let steps = runtime["spec"]["template"]["spec"]["replicatedJobs"].as_array().into_iter().flatten();
    let trainer =
        steps.map(|step| &step["template"]).find(|job| job["metadata"]["labels"][label::ANCESTOR] == "trainer");
    let containers = trainer.and_then(|job| job["spec"]["template"]["spec"]["containers"].as_array());
    containers.into_iter().flatten().find(|container| container["name"] == "node").with_context(|| {
        let needed = format!("a container named node, in a replicated job labelled {}: trainer", label::ANCESTOR);
        format!("--runtime {name} has no place for a script; it needs {needed}")
    })
}
