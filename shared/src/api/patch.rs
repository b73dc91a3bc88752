use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{
    Affinity, EnvVar, LocalObjectReference, PodSchedulingGate, PodSecurityContext, SecurityContext, Toleration, Volume,
    VolumeMount,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::markers::{immutable, keyed_by};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RuntimePatch {
    /// Who owns this patch, such as kueue.x-k8s.io/manager.
    #[schemars(length(min = 1, max = 253), transform = immutable)]
    pub manager: String,
    /// When the patch last changed. Admission sets it.
    pub time: Option<Time>,
    /// The patch, in the shape of a runtime's spec.
    pub training_runtime_spec: Option<RuntimeSpecPatch>,
}

impl RuntimePatch {
    pub fn template(&self) -> Option<&JobSetTemplatePatch> {
        self.training_runtime_spec.as_ref()?.template.as_ref()
    }

    pub fn replicated_jobs(&self) -> &[ReplicatedJobPatch] {
        self.template().and_then(|template| template.spec.as_ref()).map_or(&[], |spec| &spec.replicated_jobs)
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RuntimeSpecPatch {
    /// Changes to the JobSet.
    pub template: Option<JobSetTemplatePatch>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobSetTemplatePatch {
    /// Labels and annotations for the JobSet.
    pub metadata: Option<ObjectMeta>,
    /// Changes to its spec.
    pub spec: Option<JobSetSpecPatch>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobSetSpecPatch {
    /// Changes to the runtime's replicated jobs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100), transform = keyed_by(&["name"]))]
    pub replicated_jobs: Vec<ReplicatedJobPatch>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReplicatedJobPatch {
    /// A replicated job of the runtime.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// Changes to its Job.
    pub template: Option<JobTemplatePatch>,
}

impl ReplicatedJobPatch {
    pub fn pod_spec(&self) -> Option<&PodSpecPatch> {
        self.template.as_ref()?.spec.as_ref()?.template.as_ref()?.spec.as_ref()
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobTemplatePatch {
    /// Labels and annotations for the Job.
    pub metadata: Option<ObjectMeta>,
    /// Changes to its spec.
    pub spec: Option<JobSpecPatch>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobSpecPatch {
    /// Changes to the Job's pods.
    pub template: Option<PodTemplatePatch>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PodTemplatePatch {
    /// Labels and annotations for the pods.
    pub metadata: Option<ObjectMeta>,
    /// Changes to their spec.
    pub spec: Option<PodSpecPatch>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PodSpecPatch {
    /// Replaces the pods' service account.
    #[schemars(length(max = 253), transform = immutable)]
    pub service_account_name: Option<String>,
    /// Merged with the runtime's by name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 128), transform = keyed_by(&["name"]), transform = immutable)]
    pub volumes: Vec<Volume>,
    /// Changes to init containers that the runtime has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64), transform = keyed_by(&["name"]), transform = immutable)]
    pub init_containers: Vec<ContainerPatch>,
    /// Changes to containers that the runtime has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64), transform = keyed_by(&["name"]), transform = immutable)]
    pub containers: Vec<ContainerPatch>,
    /// Merged with the runtime's by name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64), transform = keyed_by(&["name"]), transform = immutable)]
    pub image_pull_secrets: Vec<LocalObjectReference>,
    /// Merged with the runtime's, field by field.
    #[schemars(transform = immutable)]
    pub security_context: Option<PodSecurityContext>,
    /// Merged with the runtime's by key.
    pub node_selector: Option<BTreeMap<String, String>>,
    /// Merged with the runtime's. Changing it replaces the suspended JobSet.
    pub affinity: Option<Affinity>,
    /// Replaces the runtime's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 128))]
    pub tolerations: Vec<Toleration>,
    /// Merged with the runtime's by name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16), transform = keyed_by(&["name"]))]
    pub scheduling_gates: Vec<PodSchedulingGate>,
    /// Replaces the time that a pod gets to stop.
    #[schemars(range(min = 0), transform = immutable)]
    pub termination_grace_period_seconds: Option<i64>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContainerPatch {
    /// A container of the runtime.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// Merged by name. The trainer and the initializers take theirs from spec.trainer and spec.initializer instead.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 128), transform = keyed_by(&["name"]))]
    pub env: Vec<EnvVar>,
    /// Merged by mount path.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 128), transform = keyed_by(&["name"]))]
    pub volume_mounts: Vec<VolumeMount>,
    /// Merged with the container's, field by field.
    pub security_context: Option<SecurityContext>,
}
