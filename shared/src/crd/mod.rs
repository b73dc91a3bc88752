//! The CustomResourceDefinitions, generated from the types in [`crate::api`].

mod builtin;
mod reference;
mod structural;

pub use reference::reference;
use serde_json::{Value, json};
use structural::schema_of;

use crate::api::{AttemptEvidence, HistoryData, RuntimeSpec, TrainJobSpec, TrainJobStatus};
use crate::names::{GROUP, OWN_GROUP};

pub struct Crd {
    pub kind: &'static str,
    pub plural: String,
    pub manifest: Value,
}

impl Crd {
    /// The structural schema of a whole object of this kind.
    pub fn schema(&self) -> &Value {
        &self.manifest["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    }
}

/// Those of Kubeflow Trainer's kinds.
pub fn all() -> [Crd; 3] {
    [
        train_job(),
        runtime("TrainingRuntime", "Namespaced", "A blueprint for the TrainJobs of one namespace."),
        runtime("ClusterTrainingRuntime", "Cluster", "A blueprint for TrainJobs in any namespace."),
    ]
}

/// Those, and our own.
pub fn shipped() -> Vec<Crd> {
    all().into_iter().chain([evidence(), history()]).collect()
}

fn evidence() -> Crd {
    let attempts = json!({"type": "array", "items": schema_of::<AttemptEvidence>(), "description": "Oldest first."});
    let description = "What the logs of a TrainJob's failed attempts said. It has the job's name.";
    definition(OWN_GROUP, crate::evidence::KIND, "Namespaced", root(description, "attempts", attempts), json!({}))
}

fn history() -> Crd {
    let description = "The curves of a TrainJob's progress and metrics. It has the job's name.";
    let schema = root(description, "data", schema_of::<HistoryData>());
    definition(OWN_GROUP, crate::history::KIND, "Namespaced", schema, json!({}))
}

fn train_job() -> Crd {
    let mut schema = root("A distributed training run.", "spec", schema_of::<TrainJobSpec>());
    schema["properties"]["status"] = schema_of::<TrainJobStatus>();
    schema["x-kubernetes-validations"] = json!([
        {
            "rule": "self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')",
            "message": "metadata.name must be an RFC 1035 label: use a-z, 0-9 and '-', start with a letter, \
                        and don't end with '-'",
        },
        { "rule": "size(self.metadata.name) <= 63", "message": "metadata.name is over 63 characters; shorten it" },
    ]);
    let column = |name: &str, kind: &str, path: &str, description: &str, priority: u8| json!({ "name": name, "type": kind, "jsonPath": path, "description": description, "priority": priority });
    let version = json!({
        "subresources": { "status": {} },
        "additionalPrinterColumns": [
            column("State", "string", ".status.phase", "The job's phase", 0),
            column("Progress", "integer", ".status.trainerStatus.progressPercentage", "Percent done", 0),
            column("ETA", "integer", ".status.trainerStatus.estimatedRemainingSeconds", "Seconds left", 0),
            column("Reason", "string", ".status.reason", "The cause of the phase", 0),
            // A column can't fall back on another path, and a job that MultiKueue manages has no phase.
            column("Condition", "string", r#".status.conditions[?(@.status=="True")].type"#, "The one that holds", 0),
            column("Age", "date", ".metadata.creationTimestamp", "Time since creation", 0),
            column("Runtime", "string", ".spec.runtimeRef.name", "The job's runtime", 1),
            column("Message", "string", ".status.message", "The cause in full", 1),
        ],
    });
    definition(GROUP, "TrainJob", "Namespaced", schema, version)
}

fn runtime(kind: &'static str, scope: &str, description: &str) -> Crd {
    definition(GROUP, kind, scope, root(description, "spec", schema_of::<RuntimeSpec>()), json!({}))
}

fn root(description: &str, field: &str, content: Value) -> Value {
    json!({ "type": "object", "description": description, "properties": {
        "apiVersion": { "type": "string" },
        "kind": { "type": "string" },
        "metadata": { "type": "object" },
        field: content,
    } })
}

fn definition(group: &str, kind: &'static str, scope: &str, schema: Value, mut version: Value) -> Crd {
    let singular = kind.to_lowercase();
    let plural = singular.strip_suffix('y').map_or_else(|| format!("{singular}s"), |stem| format!("{stem}ies"));
    version["name"] = json!("v1alpha1");
    version["served"] = json!(true);
    version["storage"] = json!(true);
    version["schema"] = json!({ "openAPIV3Schema": schema });
    let manifest = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": { "name": format!("{plural}.{group}") },
        "spec": {
            "group": group,
            "scope": scope,
            "names": { "kind": kind, "listKind": format!("{kind}List"), "singular": singular, "plural": plural },
            "versions": [version],
        },
    });
    Crd { kind, plural, manifest }
}
