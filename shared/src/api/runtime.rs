use std::fmt;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::JobSetSpec;
use super::markers::{keyed_by, rule};

/// A blueprint for TrainJobs: a JobSet template, and the framework that runs in it.
#[skip_serializing_none]
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "trainer.kubeflow.org", version = "v1alpha1", kind = "TrainingRuntime", namespaced)]
#[kube(schema = "disabled", derive = "PartialEq", derive = "Default")]
#[serde(rename_all = "camelCase")]
#[schemars(extend("minProperties" = 1))]
pub struct RuntimeSpec {
    /// The framework, and the default number of nodes.
    pub ml_policy: Option<MlPolicy>,
    /// Gang scheduling: a job's pods start together or not at all.
    pub pod_group_policy: Option<PodGroupPolicy>,
    /// The JobSet that each job starts from.
    pub template: Option<JobSetTemplate>,
}

/// The same spec, for a kind that every namespace can use.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[kube(group = "trainer.kubeflow.org", version = "v1alpha1", kind = "ClusterTrainingRuntime")]
#[kube(schema = "disabled", derive = "PartialEq", derive = "Default")]
pub struct ClusterRuntimeSpec(pub RuntimeSpec);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum RuntimeKind {
    #[serde(rename = "ClusterTrainingRuntime")]
    Cluster,
    #[serde(rename = "TrainingRuntime")]
    Namespaced,
}

impl fmt::Display for RuntimeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cluster => "ClusterTrainingRuntime",
            Self::Namespaced => "TrainingRuntime",
        })
    }
}

/// A runtime of either kind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Runtime {
    pub kind: RuntimeKind,
    #[serde(default)]
    pub metadata: ObjectMeta,
    #[serde(default)]
    pub spec: RuntimeSpec,
}

impl Runtime {
    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.metadata.labels.as_ref()?.get(key).map(String::as_str)
    }

    pub fn jobset_spec(&self) -> Option<&JobSetSpec> {
        self.spec.template.as_ref()?.spec.as_ref()
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("minProperties" = 1))]
pub struct JobSetTemplate {
    /// Labels and annotations for the JobSet.
    pub metadata: Option<ObjectMeta>,
    /// The JobSet's spec. The label trainer.kubeflow.org/trainjob-ancestor-step on a Job template gives its role.
    pub spec: Option<JobSetSpec>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(transform = rule(
    "[has(self.torch), has(self.mpi), has(self.jax), has(self.xgboost), has(self.flux)].filter(x, x).size() <= 1",
    "keep only one of torch, mpi, jax, xgboost and flux",
))]
pub struct MlPolicy {
    /// How many pods train when the job doesn't say. One by default.
    pub num_nodes: Option<i32>,
    /// PyTorch: sets torchrun's PET_ variables.
    pub torch: Option<TorchPolicy>,
    /// MPI: a launcher that reaches the workers over ssh.
    pub mpi: Option<MpiPolicy>,
    /// JAX: sets the JAX_ variables for jax.distributed.
    pub jax: Option<NoOptions>,
    /// XGBoost: sets the DMLC_ variables for its tracker.
    pub xgboost: Option<NoOptions>,
    /// Flux: runs the command under a Flux instance that spans the pods.
    pub flux: Option<FluxPolicy>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NoOptions {}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TorchPolicy {
    /// Copies the PET_ variables to further containers.
    pub env_injection: Option<EnvInjection>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EnvInjection {
    /// The containers, by replicated job.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16), transform = keyed_by(&["jobName"]))]
    pub targets: Vec<InjectionTarget>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InjectionTarget {
    /// A replicated job.
    #[schemars(length(min = 1, max = 253))]
    pub job_name: String,
    /// Containers or init containers of it.
    #[schemars(length(min = 1, max = 8), inner(length(max = 63)), extend("x-kubernetes-list-type" = "set"))]
    #[schemars(transform = rule("!self.exists(c, c == 'node')", "remove node, which always gets the variables"))]
    pub container_names: Vec<String>,
}

pub const DEFAULT_SSH_PATH: &str = "/root/.ssh";

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MpiPolicy {
    /// Slots per host. With 1, a pod's GPUs are counted instead.
    #[schemars(extend("default" = 1))]
    pub num_proc_per_node: Option<i32>,
    /// Which MPI the image has.
    #[schemars(extend("default" = "OpenMPI", "enum" = ["OpenMPI", ""]))]
    pub mpi_implementation: Option<String>,
    /// Where the job's ssh key is mounted: the .ssh folder of the image's user.
    #[schemars(length(max = 4096), extend("default" = DEFAULT_SSH_PATH))]
    pub ssh_auth_mount_path: Option<String>,
    /// Whether the launcher trains too, as one of the job's nodes.
    #[schemars(extend("default" = false))]
    pub run_launcher_as_node: Option<bool>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FluxPolicy {
    /// Tasks per pod, when the job doesn't say.
    #[schemars(extend("default" = 1), transform = rule("self >= 1", "use 1 or more"))]
    pub num_proc_per_node: Option<i32>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PodGroupPolicy {
    /// A PodGroup for the coscheduling plugin of scheduler-plugins.
    pub coscheduling: Option<CoschedulingPolicy>,
    /// A PodGroup for Volcano.
    pub volcano: Option<VolcanoPolicy>,
}

pub const DEFAULT_SCHEDULE_TIMEOUT: i32 = 60;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CoschedulingPolicy {
    /// How long placed pods wait for the rest of the group.
    #[schemars(extend("default" = DEFAULT_SCHEDULE_TIMEOUT))]
    pub schedule_timeout_seconds: Option<i32>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct VolcanoPolicy {
    /// Keeps the pods close together in the network.
    pub network_topology: Option<NetworkTopology>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NetworkTopology {
    /// Whether the limit is a requirement or a preference.
    #[schemars(extend("default" = "hard", "enum" = ["hard", "soft"]))]
    pub mode: Option<String>,
    /// The highest network tier that the job may span.
    #[schemars(extend("default" = 1))]
    pub highest_tier_allowed: Option<i64>,
}
