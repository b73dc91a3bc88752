//! `TrainJobHistory`: the curves of a job's progress and metrics.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct HistoryData {
    /// Each curve keeps its extremes in every span of this length. It doubles whenever the record is full.
    pub span_seconds: i64,
    /// When the job's attempts after the first began. The latest 100, oldest first.
    pub restarts: Vec<Time>,
    /// The progress, and the first 64 numeric metrics that the job reported.
    pub curves: Vec<StoredCurve>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StoredCurve {
    /// The metric's name, or `progressPercentage`.
    pub name: String,
    /// Its place among the numbers of the report that first had it.
    pub position: u16,
    /// Base64 of 14 bytes for each point: Unix milliseconds in 6, then an IEEE 754 double, both big-endian.
    pub points: String,
}
