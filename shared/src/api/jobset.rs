//! JobSet v0.12's spec, which runtimes embed.

use k8s_openapi::api::batch::v1::JobTemplateSpec;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, PersistentVolumeClaimSpec, PersistentVolumeClaimStatus};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::markers::{immutable, keyed_by, rule};

#[skip_serializing_none]
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "jobset.x-k8s.io", version = "v1alpha2", kind = "JobSet", namespaced)]
#[kube(schema = "disabled", derive = "PartialEq", derive = "Default")]
#[serde(rename_all = "camelCase")]
#[schemars(transform = rule(
    "!(has(self.startupPolicy) && self.startupPolicy.startupPolicyOrder == 'InOrder' \
     && self.replicatedJobs.exists(x, has(x.dependsOn)))",
    "use either an InOrder startupPolicy or dependsOn, not both",
))]
pub struct JobSetSpec {
    /// The groups of Jobs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(transform = keyed_by(&["name"]))]
    pub replicated_jobs: Vec<ReplicatedJob>,
    /// How pods find each other.
    #[schemars(transform = immutable)]
    pub network: Option<Network>,
    /// Which Jobs must succeed. All of them, by default.
    #[schemars(transform = immutable)]
    pub success_policy: Option<SuccessPolicy>,
    /// What a failed Job leads to. By default the JobSet fails.
    #[schemars(transform = immutable)]
    pub failure_policy: Option<FailurePolicy>,
    /// The order in which replicated jobs start. JobSet prefers dependsOn.
    #[schemars(transform = immutable)]
    pub startup_policy: Option<StartupPolicy>,
    /// Ignored in a runtime: the TrainJob's suspend decides.
    pub suspend: Option<bool>,
    /// The pod whose address JobSet publishes to the others.
    pub coordinator: Option<Coordinator>,
    /// A controller other than JobSet's own.
    pub managed_by: Option<String>,
    /// Deletes the JobSet and its pods this long after it finishes. The TrainJob stays.
    #[schemars(range(min = 0))]
    pub ttl_seconds_after_finished: Option<i32>,
    /// Volume claims that JobSet creates, and mounts by name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 50), transform = immutable)]
    pub volume_claim_policies: Vec<VolumeClaimPolicy>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReplicatedJob {
    /// Part of the names of its Jobs and pods.
    pub name: String,
    /// The group that it is indexed in.
    #[schemars(extend("default" = "default"))]
    pub group_name: Option<String>,
    /// The Job, as in batch/v1.
    pub template: JobTemplateSpec,
    /// How many such Jobs there are. One for a trainer or an initializer.
    #[schemars(extend("default" = 1))]
    pub replicas: Option<i32>,
    /// Earlier replicated jobs that it waits for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 5), transform = keyed_by(&["name"]), transform = immutable)]
    pub depends_on: Vec<Dependency>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Dependency {
    /// The replicated job to wait for.
    pub name: String,
    /// The state that it must reach.
    #[schemars(extend("enum" = ["Ready", "Complete"]))]
    pub status: String,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Network {
    /// Gives each pod a DNS name. On by default.
    #[serde(rename = "enableDNSHostnames")]
    pub enable_dns_hostnames: Option<bool>,
    /// The headless Service in those names. The job's name by default.
    pub subdomain: Option<String>,
    /// Lets the names resolve before pods are ready. On by default.
    pub publish_not_ready_addresses: Option<bool>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SuccessPolicy {
    /// Whether all of the targeted Jobs must succeed, or one.
    #[schemars(extend("enum" = ["All", "Any"]))]
    pub operator: String,
    /// The replicated jobs that count. All, if empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub target_replicated_jobs: Vec<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FailurePolicy {
    /// How often JobSet starts again before it fails.
    pub max_restarts: Option<i32>,
    /// How it starts again.
    #[schemars(extend("default" = "Recreate", "enum" = ["Recreate", "BlockingRecreate", "InPlaceRestart"]))]
    pub restart_strategy: Option<String>,
    /// The first rule that matches a failed Job applies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<FailureRule>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FailureRule {
    /// Unique among the rules.
    pub name: String,
    /// What JobSet does on a match.
    #[schemars(extend("enum" = [
        "FailJobSet", "RestartJobSet", "RestartJobSetAndIgnoreMaxRestarts", "RestartJob", "RestartJobAndIgnoreMaxRestarts",
    ]))]
    pub action: String,
    /// Reasons of the Job's Failed condition that match. Any, if empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub on_job_failure_reasons: Vec<String>,
    /// Regular expressions for that condition's message. Any, if empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub on_job_failure_message_patterns: Vec<String>,
    /// The replicated jobs that the rule is for. All, if empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub target_replicated_jobs: Vec<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StartupPolicy {
    /// With InOrder, each replicated job waits until the one before it is ready.
    #[schemars(extend("enum" = ["AnyOrder", "InOrder"]))]
    pub startup_policy_order: String,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Coordinator {
    /// The coordinator's replicated job.
    pub replicated_job: String,
    /// Its Job within that.
    pub job_index: Option<i64>,
    /// Its pod within the Job.
    pub pod_index: Option<i64>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(transform = rule(
    "self.templates.all(t, !has(t.metadata.namespace) || size(t.metadata.namespace) == 0)",
    "remove metadata.namespace from the templates: claims are made in the job's namespace",
))]
pub struct VolumeClaimPolicy {
    /// The claims.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<PersistentVolumeClaim>", length(max = 50))]
    pub templates: Vec<ClaimTemplate>,
    /// What becomes of them.
    pub retention_policy: Option<RetentionPolicy>,
}

/// A PersistentVolumeClaim as it was written. k8s-openapi's own type adds an `apiVersion` and a `kind`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimTemplate {
    pub api_version: Option<String>,
    pub kind: Option<String>,
    pub metadata: ObjectMeta,
    pub spec: Option<PersistentVolumeClaimSpec>,
    pub status: Option<PersistentVolumeClaimStatus>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RetentionPolicy {
    /// Whether the claims go with the JobSet.
    #[schemars(extend("default" = "Delete", "enum" = ["Delete", "Retain"]))]
    pub when_deleted: Option<String>,
}
