//! The file's sections, each with its defaults.

use std::{collections::BTreeMap, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::BindAddress;
use crate::names::{GROUP, annotation};

/// Declares a strictly decoded struct, with each field's default beside it.
macro_rules! section {
    ($name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty = $default:expr,)* }) => {
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields, rename_all = "camelCase")]
        pub struct $name { $($(#[$attribute])* pub $field: $type,)* }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }
    };
}

section!(Health {
    /// Where the probes are served, over plain HTTP. `0` turns them off.
    #[schemars(with = "String")]
    health_probe_bind_address: BindAddress = BindAddress::everywhere(8081),
    /// The readiness probe's path.
    readiness_endpoint_name: String = "readyz".into(),
    /// The liveness probe's path.
    liveness_endpoint_name: String = "healthz".into(),
});

section!(Metrics {
    /// Where `/metrics` is served. `0` turns it off.
    #[schemars(with = "String")]
    bind_address: BindAddress = BindAddress::everywhere(8443),
    /// Serve it over TLS, with the server's own certificate.
    secure_serving: bool = true,
    /// Scrapers need a bearer token whose user may `get` the non-resource URL `/metrics`. Needs `secureServing`.
    /// It may also be written `{enabled: true}`.
    auth: bool = false,
});

section!(ClientConnection {
    /// Requests per second to the API server, apart from the gateway's statuses, curves and token reviews.
    qps: f64 = 50.0,
    /// How many requests may go at once after a quiet time.
    burst: u32 = 100,
});

section!(Webhook {
    /// The admission webhooks' port.
    port: u16 = 9443,
    /// The address to listen on. Empty means all.
    host: String = String::new(),
});

section!(LeaderElection {
    /// Reconcile only while holding the Lease. Every replica serves the webhooks.
    leader_elect: bool = true,
    /// The Lease's name. The default is Kubeflow Trainer's, so that it and Trainyard never lead at once.
    resource_name: String = GROUP.into(),
    /// The Lease's namespace. Empty means the controller's own.
    resource_namespace: String = String::new(),
    /// Only `leases` is supported.
    resource_lock: String = "leases".into(),
    /// How long a standby waits after the last renewal before it takes over.
    #[serde(with = "text")]
    #[schemars(with = "String")]
    lease_duration: Duration = Duration::from_secs(15),
    /// How long the leader goes on without a renewal. Must be less than `leaseDuration`.
    #[serde(with = "text")]
    #[schemars(with = "String")]
    renew_deadline: Duration = Duration::from_secs(10),
    /// The time between renewals. Must be less than `renewDeadline`.
    #[serde(with = "text")]
    #[schemars(with = "String")]
    retry_period: Duration = Duration::from_secs(2),
});

pub(super) const DEFAULT_CONCURRENCY: [(&str, usize); 3] =
    [("TrainJob", 5), ("TrainingRuntime", 1), ("ClusterTrainingRuntime", 1)];

section!(Controller {
    /// How many objects of each kind are reconciled at once. A kind that is left out keeps its default.
    group_kind_concurrency: BTreeMap<String, usize> =
        DEFAULT_CONCURRENCY.iter().map(|(kind, workers)| (format!("{kind}.{GROUP}"), *workers)).collect(),
});

impl Controller {
    /// The number of workers for a kind such as `TrainJob`.
    pub fn concurrency(&self, kind: &str) -> usize {
        let default = DEFAULT_CONCURRENCY.iter().find(|(name, _)| *name == kind).map_or(1, |(_, workers)| *workers);
        self.group_kind_concurrency.get(&format!("{kind}.{GROUP}")).copied().unwrap_or(default)
    }
}

section!(CertManagement {
    /// The controller makes and renews the certificates. When off, both servers read theirs from `--cert-dir`.
    enable: bool = true,
    /// The Service in front of the webhooks.
    webhook_service_name: String = "kubeflow-trainer-controller-manager".into(),
    /// The Secret with the CA and the webhooks' certificate.
    webhook_secret_name: String = "kubeflow-trainer-webhook-cert".into(),
    /// How long a serving certificate lasts. It is renewed after two thirds of that.
    #[serde(with = "text")]
    #[schemars(with = "String")]
    leaf_lifetime: Duration = Duration::from_secs(720 * 3600),
    /// How long kubelets may take to update a mounted Secret or ConfigMap. Each step of a CA's rotation waits for it.
    #[serde(with = "text")]
    #[schemars(with = "String")]
    propagation_delay: Duration = Duration::from_mins(5),
});

section!(Jobs {
    /// Delete a job this long after it finished, unless its `trainyard/ttl-after-finished` says otherwise.
    #[serde(with = "optional_text")]
    #[schemars(with = "Option<String>")]
    ttl_after_finished: Option<Duration> = None,
    /// Quote a failed container's last log lines in the job's status, which more people may read than its logs.
    log_tail_in_status: bool = true,
    /// `trainyard/on-failure` for each new job, unless it or its runtime has one. The same goes for the next seven.
    on_failure: Option<String> = None,
    /// The default `trainyard/max-restarts`.
    max_restarts: Option<i32> = None,
    /// The default `trainyard/max-disruptions`.
    max_disruptions: Option<i32> = None,
    /// The default `trainyard/stall-timeout`.
    stall_timeout: Option<String> = None,
    /// The default `trainyard/start-timeout`. It also hits jobs that never report.
    start_timeout: Option<String> = None,
    /// The default `trainyard/finish-timeout`.
    finish_timeout: Option<String> = None,
    /// The default `trainyard/on-stall`.
    on_stall: Option<String> = None,
    /// The default `trainyard/on-nan`.
    on_nan: Option<String> = None,
});

/// An option that the cluster gives to new jobs.
pub struct JobDefault {
    /// Its key in the section.
    pub key: &'static str,
    pub annotation: &'static str,
    pub value: String,
}

impl Jobs {
    /// Those that are set.
    pub fn defaults(&self) -> impl Iterator<Item = JobDefault> {
        let number = |count: Option<i32>| count.map(|count| count.to_string());
        let all = [
            ("onFailure", annotation::ON_FAILURE, self.on_failure.clone()),
            ("maxRestarts", annotation::MAX_RESTARTS, number(self.max_restarts)),
            ("maxDisruptions", annotation::MAX_DISRUPTIONS, number(self.max_disruptions)),
            ("stallTimeout", annotation::STALL_TIMEOUT, self.stall_timeout.clone()),
            ("startTimeout", annotation::START_TIMEOUT, self.start_timeout.clone()),
            ("finishTimeout", annotation::FINISH_TIMEOUT, self.finish_timeout.clone()),
            ("onStall", annotation::ON_STALL, self.on_stall.clone()),
            ("onNan", annotation::ON_NAN, self.on_nan.clone()),
        ];
        all.into_iter().filter_map(|(key, annotation, value)| Some(JobDefault { key, annotation, value: value? }))
    }
}

section!(JobMetrics {
    /// How many of a job's training metrics are exported.
    max_series_per_job: usize = 16,
    /// The limit on per-job series in all. `0` turns them off.
    max_series: usize = 50_000,
});

section!(StatusServer {
    /// The port to which training pods post their progress.
    port: u16 = 10443,
    /// Writes per second, for each gateway replica. Requests for curves take up to a fifth, and statuses the rest.
    qps: f64 = 5.0,
    /// How many status writes may go at once after a quiet time.
    burst: u32 = 10,
    /// Requests per second while a stopping replica writes the reports that it holds, and then their curves.
    #[serde(rename = "shutdownQPS")]
    shutdown_qps: f64 = 100.0,
    /// The largest report that is accepted.
    max_body_bytes: usize = 65_536,
    /// Open connections, for each gateway replica. Each takes about 40 KiB. Past it, the oldest stranger is closed.
    max_connections: usize = 12_000,
    /// The Service in front of the gateway. Unset means `certManagement.webhookServiceName`.
    service_name: Option<String> = None,
    /// The Secret in which the controller keeps the gateway's certificate.
    secret_name: String = "trainyard-gateway-cert".into(),
    token_review: TokenReview = TokenReview::default(),
    token_issuer: TokenIssuer = TokenIssuer::default(),
    history: History = History::default(),
    remote_write: RemoteWrite = RemoteWrite::default(),
});

section!(History {
    /// Store each job's curves in a `TrainJobHistory`.
    enable: bool = true,
    /// The memory for points that aren't stored yet, in each gateway replica. Within it, curves get coarser.
    #[serde(rename = "memoryMiB")]
    memory_mib: u32 = 256,
});

section!(RemoteWrite {
    /// Where to send jobs' progress and metrics by Prometheus remote write. Unset turns it off.
    url: Option<String> = None,
    /// A file with the receiver's bearer token. It is read for each request, so it may be replaced at any time.
    bearer_token_file: Option<String> = None,
    /// A PEM file of CAs to trust for the receiver, beside the system's.
    ca_file: Option<String> = None,
});

section!(TokenReview {
    /// TokenReviews per second, for each gateway replica.
    qps: f64 = 50.0,
    /// How many TokenReviews may go at once after a quiet time.
    burst: u32 = 100,
});

section!(TokenIssuer {
    /// Also get the keys that sign pods' tokens from their issuer. Without them, each new token costs a review first.
    discover: bool = true,
    /// The issuer's `https://` address. Unset means the one that the API server names.
    url: Option<String> = None,
    /// A PEM file of CAs to trust for the issuer, beside the system's.
    ca_file: Option<String> = None,
});

mod text {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    use super::Duration;
    use crate::duration;

    pub fn serialize<S: Serializer>(value: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&duration::format(*value))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
        let value = serde_json::Value::deserialize(deserializer)?;
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        duration::parse(&text).map_err(|error| D::Error::custom(format!("{value}: {error}")))
    }
}

mod optional_text {
    use serde::{Deserializer, Serialize, Serializer};

    use super::Duration;

    pub fn serialize<S: Serializer>(value: &Option<Duration>, serializer: S) -> Result<S::Ok, S::Error> {
        value.map(crate::duration::format).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
        super::text::deserialize(deserializer).map(Some)
    }
}
