use k8s_openapi::api::core::v1::{EnvVar, LocalObjectReference, ResourceRequirements};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::markers::{immutable, keyed_by, rule};
use super::{RuntimeKind, RuntimePatch, TrainJobStatus};
use crate::names::{GROUP, MANAGED_BY_US};

/// One training run: a runtime, and what this run changes in it.
#[skip_serializing_none]
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "trainer.kubeflow.org", version = "v1alpha1", kind = "TrainJob", namespaced)]
#[kube(status = "TrainJobStatus", schema = "disabled", derive = "PartialEq", derive = "Default")]
#[serde(rename_all = "camelCase")]
pub struct TrainJobSpec {
    /// The runtime that the job is built from.
    #[schemars(transform = immutable)]
    pub runtime_ref: RuntimeRef,
    /// What to download before training starts.
    #[schemars(transform = immutable)]
    pub initializer: Option<Initializer>,
    /// What the trainer runs, and on how much hardware.
    #[schemars(transform = immutable)]
    pub trainer: Option<Trainer>,
    /// Strategic merge patches to the runtime, applied in order. They may change only while the job is suspended.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16), transform = keyed_by(&["manager"]))]
    pub runtime_patches: Vec<RuntimePatch>,
    /// Stops the job's pods, or keeps them from starting.
    #[schemars(extend("default" = false))]
    pub suspend: Option<bool>,
    /// Fails the job this many seconds after its creation or its last resume.
    #[schemars(range(min = 1), transform = immutable)]
    pub active_deadline_seconds: Option<i64>,
    /// The controller that runs the job. Trainyard leaves MultiKueue's jobs alone.
    #[schemars(length(max = 253), extend("default" = MANAGED_BY_US))]
    #[schemars(transform = rule(
        "self in ['trainer.kubeflow.org/trainjob-controller', 'kueue.x-k8s.io/multikueue']",
        "use trainer.kubeflow.org/trainjob-controller or kueue.x-k8s.io/multikueue, or leave it out",
    ))]
    #[schemars(transform = immutable)]
    pub managed_by: Option<String>,
}

impl TrainJobSpec {
    pub fn is_suspended(&self) -> bool {
        self.suspend == Some(true)
    }

    pub fn is_ours(&self) -> bool {
        self.managed_by.as_deref().is_none_or(|manager| manager == MANAGED_BY_US)
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RuntimeRef {
    /// The runtime's name. A TrainingRuntime must be in the job's namespace.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// The runtime's API group.
    #[schemars(length(max = 253), extend("default" = GROUP))]
    pub api_group: Option<String>,
    /// ClusterTrainingRuntime or TrainingRuntime.
    #[schemars(length(max = 253), extend("default" = "ClusterTrainingRuntime"))]
    pub kind: Option<String>,
}

impl RuntimeRef {
    /// `None` for a group or a kind that isn't ours.
    pub fn runtime_kind(&self) -> Option<RuntimeKind> {
        match (self.api_group.as_deref(), self.kind.as_deref()) {
            (None | Some(GROUP), None | Some("ClusterTrainingRuntime")) => Some(RuntimeKind::Cluster),
            (None | Some(GROUP), Some("TrainingRuntime")) => Some(RuntimeKind::Namespaced),
            _ => None,
        }
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Initializer {
    /// Settings for the runtime's dataset-initializer step.
    pub dataset: Option<Download>,
    /// Settings for the runtime's model-initializer step.
    pub model: Option<Download>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Download {
    /// Where to download from, such as hf://org/name. The initializer gets it as STORAGE_URI.
    #[schemars(length(max = 2048))]
    #[schemars(transform = rule(
        "self == '' || self.matches('^[A-Za-z][A-Za-z0-9+.-]*://.+$')",
        "write storageUri as scheme://location, or leave it empty",
    ))]
    pub storage_uri: Option<String>,
    /// Variables for the initializer, merged with the runtime's by name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 128), transform = keyed_by(&["name"]))]
    pub env: Vec<EnvVar>,
    /// A Secret in the job's namespace whose keys become variables of the initializer.
    pub secret_ref: Option<LocalObjectReference>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Trainer {
    /// Replaces the image of the trainer's `node` container.
    #[schemars(length(max = 500))]
    pub image: Option<String>,
    /// Replaces its command.
    #[schemars(length(max = 128), inner(length(max = 1_048_576)))]
    pub command: Option<Vec<String>>,
    /// Replaces its arguments.
    #[schemars(length(max = 128), inner(length(max = 1_048_576)))]
    pub args: Option<Vec<String>>,
    /// Variables, merged with the runtime's by name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 128), transform = keyed_by(&["name"]))]
    pub env: Vec<EnvVar>,
    /// How many pods train.
    pub num_nodes: Option<i32>,
    /// Requests and limits of each, merged with the runtime's resource by resource.
    pub resources_per_node: Option<ResourceRequirements>,
    /// How many processes each pod runs. By default it follows the pod's GPUs or CPUs.
    pub num_proc_per_node: Option<i32>,
}
