//! Names that users' manifests, clients and neighbouring controllers rely on.

pub const GROUP: &str = "trainer.kubeflow.org";
pub const API_VERSION: &str = "trainer.kubeflow.org/v1alpha1";
/// The group of the kinds that Kubeflow Trainer lacks.
pub const OWN_GROUP: &str = "trainyard.io";

/// The controller's field manager.
pub const CONTROLLER_MANAGER: &str = "trainer";
/// The gateway's field manager.
pub const STATUS_MANAGER: &str = "trainer-status";

/// The `spec.managedBy` of the jobs that are ours.
pub const MANAGED_BY_US: &str = "trainer.kubeflow.org/trainjob-controller";
pub const RUNTIME_FINALIZER: &str = "trainer.kubeflow.org/resource-in-use";
/// The volume with the token and the CA by which a pod reports its progress.
pub const TOKEN_VOLUME: &str = "kubeflow-trainer-token";
/// The volume with the probe, and the init container that prepares for it.
pub const PROBE: &str = "trainyard-probe";

pub mod label {
    /// On a replicated job's template: its role in the TrainJob.
    pub const ANCESTOR: &str = "trainer.kubeflow.org/trainjob-ancestor-step";
    pub const SUPPORT: &str = "trainer.kubeflow.org/support";
    pub const WEBHOOK_VALIDATION: &str = "trainer.kubeflow.org/webhook-validation";
    /// On the ConfigMaps, Secrets and PodGroups of a job, so that the controller watches only those.
    pub const JOB: &str = "trainyard/job";
    /// On each gateway replica's Lease.
    pub const GATEWAY_LEASE: &str = "trainyard/gateway-lease";
    /// On the pods that the pod webhook is called for.
    pub const AVOIDS_NODES: &str = "trainyard/avoids-nodes";

    pub const JOBSET_NAME: &str = "jobset.sigs.k8s.io/jobset-name";
    pub const JOBSET_UID: &str = "jobset.sigs.k8s.io/jobset-uid";
    pub const REPLICATED_JOB: &str = "jobset.sigs.k8s.io/replicatedjob-name";
    pub const COMPLETION_INDEX: &str = "batch.kubernetes.io/job-completion-index";
}

pub mod annotation {
    pub const STALL_TIMEOUT: &str = "trainyard/stall-timeout";
    pub const ON_STALL: &str = "trainyard/on-stall";
    pub const MAX_RESTARTS: &str = "trainyard/max-restarts";
    pub const TTL_AFTER_FINISHED: &str = "trainyard/ttl-after-finished";
    pub const PROBE: &str = "trainyard/probe";
    /// Also on a JobSet whose pods know their attempt's number: the value that it was built with.
    pub const ON_FAILURE: &str = "trainyard/on-failure";
    pub const MAX_DISRUPTIONS: &str = "trainyard/max-disruptions";
    pub const START_TIMEOUT: &str = "trainyard/start-timeout";
    pub const FINISH_TIMEOUT: &str = "trainyard/finish-timeout";
    pub const ON_NAN: &str = "trainyard/on-nan";

    /// From `kubectl apply`: a second copy of the whole object.
    pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

    /// On a JobSet: a fingerprint of the runtime patches that it was built with.
    pub const PATCHES: &str = "trainyard/patches";
    /// On a JobSet: which of its own labels and annotations those patches set, separated by commas.
    pub const PATCHED_KEYS: &str = "trainyard/patched-keys";
    /// On a JobSet: the last restart, and the Jobs that it replaces.
    pub const RESTART: &str = "trainyard/restart";
    /// On a JobSet: it is suspended only until a restart may go on.
    pub const HELD: &str = "trainyard/held";
    /// On a pod: the nodes that the pod webhook has told it to avoid, separated by commas.
    pub const AVOIDS: &str = "trainyard/avoids";

    /// On a runtime that the installer wrote: a fingerprint of its spec, by which an edit shows.
    pub const INSTALLED: &str = "trainyard/installed";

    /// On the webhook Secret, by an administrator: `overlap` or `now` asks for a new CA. The controller removes it.
    pub const ROTATE_CA: &str = "trainyard/rotate-ca";
    /// On the webhook Secret: the last CA whose arrival a controller has dealt with.
    pub const CA_IDENTITY: &str = "trainyard/ca-identity";
    /// On the webhook Secret, during a rotation: since when the present step waits for kubelets and pods.
    pub const CA_STEP_SINCE: &str = "trainyard/ca-step-since";

    /// On a gateway's Lease: each report that it received before this time, for a job with a stall timeout, is
    /// stored or superseded.
    pub const WRITTEN_UNTIL: &str = "trainyard/written-until";
    /// On a gateway's Lease, while there are any: jobs with a stall timeout whose reports it keeps failing to write.
    /// At most 200, as `namespace/name`, separated by commas.
    pub const UNWRITABLE: &str = "trainyard/unwritable";
    /// On a gateway's Lease, beside [`UNWRITABLE`]: like [`WRITTEN_UNTIL`], leaving out exactly the jobs listed there.
    pub const OTHERS_WRITTEN_UNTIL: &str = "trainyard/others-written-until";
    /// On a gateway's Lease, while there are any: jobs with a stall timeout in whose name a request got 429 since the
    /// last renewal. At most 200, written as in [`UNWRITABLE`].
    pub const TURNED_AWAY: &str = "trainyard/turned-away";
    /// On a gateway's Lease: how many names [`TURNED_AWAY`] had in all earlier renewals. Absent for none.
    pub const TURNED_AWAY_BEFORE: &str = "trainyard/turned-away-before";
    /// On a gateway's Lease: when it last accepted a report from any job. Absent before the first.
    pub const LAST_REPORT: &str = "trainyard/last-report";
    /// On a gateway's Lease: the replica has stopped, and left no report of a job with a stall timeout unwritten.
    pub const FLUSHED: &str = "trainyard/flushed";
}

/// The per-job gauges that the controller exports from statuses, and that the gateway sends by remote write.
pub mod gauge {
    pub const PROGRESS: &str = "trainyard_job_progress_percent";
    pub const ETA: &str = "trainyard_job_eta_seconds";
    pub const LAST_REPORT: &str = "trainyard_job_last_report_timestamp_seconds";
    pub const METRIC: &str = "trainyard_job_metric";
}

/// The audience of a job's status token. The status route is `/apis/` followed by it.
pub fn status_audience(namespace: &str, job: &str) -> String {
    format!("{API_VERSION}/namespaces/{namespace}/trainjobs/{job}/status")
}
