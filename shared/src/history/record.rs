//! Reads and makes a job's `TrainJobHistory`.

use base64::{Engine, engine::general_purpose::STANDARD};
use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time},
    jiff::Timestamp,
};
use kube::core::{ApiResource, GroupVersionKind};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Curves, MOST_METRICS, Millis,
    curves::Name,
    sample::{Sample, Span},
};
use crate::{
    api::{HistoryData, StoredCurve},
    names::{API_VERSION, OWN_GROUP},
    object::Owned,
    report::LONGEST_TEXT,
};

pub const KIND: &str = "TrainJobHistory";
pub const PLURAL: &str = "trainjobhistories";
const POINT_BYTES: usize = 14;

pub fn resource() -> ApiResource {
    ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(OWN_GROUP, "v1alpha1", KIND), PLURAL)
}

/// The job whose record it is.
#[derive(Debug, Clone, Copy)]
pub struct Owner<'a> {
    pub name: &'a str,
    pub uid: &'a str,
}

/// A stored object. The default stands for one that doesn't exist yet.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Record {
    metadata: ObjectMeta,
    data: HistoryData,
}

impl Record {
    pub fn exists(&self) -> bool {
        self.metadata.resource_version.is_some()
    }

    /// Someone has kept it past its job, or restored it from a backup. It is not ours to replace.
    pub fn is_orphan(&self) -> bool {
        self.exists() && self.metadata.owner().is_none()
    }

    /// Empty if the record is an earlier job's of the same name, which stays until the garbage collector comes.
    pub fn curves_of(&self, job_uid: &str) -> Curves {
        if self.metadata.belongs_to(job_uid) { decode(&self.data) } else { Curves::default() }
    }

    /// The object that holds these curves in its place. Writing it fails if the record has changed since.
    pub fn with(&self, curves: &Curves, job: Owner) -> Value {
        let owner = json!({
            "apiVersion": API_VERSION, "kind": "TrainJob", "name": job.name, "uid": job.uid, "controller": true,
        });
        let mut metadata = json!({"name": job.name, "ownerReferences": [owner]});
        if self.exists() {
            // Others' marks, such as a backup tool's, are theirs to remove.
            metadata["labels"] = json!(self.metadata.labels);
            metadata["annotations"] = json!(self.metadata.annotations);
            metadata["finalizers"] = json!(self.metadata.finalizers);
            metadata["resourceVersion"] = json!(self.metadata.resource_version);
        }
        json!({"apiVersion": resource().api_version, "kind": KIND, "metadata": metadata, "data": encode(curves)})
    }
}

fn encode(curves: &Curves) -> HistoryData {
    let mut points = vec![Vec::new(); curves.names.len()];
    for sample in &curves.samples {
        points[sample.curve()].extend(&sample.time().to_be_bytes()[2..]);
        points[sample.curve()].extend(sample.value.to_be_bytes());
    }
    let stored = |(name, points): (&Name, Vec<u8>)| StoredCurve {
        name: name.text.to_string(),
        position: name.debut.1,
        points: STANDARD.encode(points),
    };
    HistoryData {
        span_seconds: curves.span.seconds(),
        restarts: curves.restarts.iter().filter_map(|time| Timestamp::from_second(*time).ok()).map(Time).collect(),
        curves: curves.names.iter().zip(points).filter(|(_, points)| !points.is_empty()).map(stored).collect(),
    }
}

/// A curve that no gateway could have written is left out, and the others still count.
fn decode(data: &HistoryData) -> Curves {
    let mut curves = Curves { span: Span::of_seconds(data.span_seconds), ..Curves::default() };
    data.restarts.iter().for_each(|time| curves.mark_restart(time.0.as_second()));
    for stored in data.curves.iter().filter(|curve| curve.name.chars().count() <= LONGEST_TEXT).take(MOST_METRICS + 1) {
        let bytes = STANDARD.decode(&stored.points).unwrap_or_default();
        let points = bytes.as_chunks::<POINT_BYTES>().0.iter().map(point);
        let Some(first) = points.clone().map(|(time, _)| time).min() else { continue };
        let curve = curves.names.len();
        curves.samples.extend(points.map(|(time, value)| Sample::new(curve, time, value)));
        curves.names.push(Name { text: stored.name.as_str().into(), debut: (first, stored.position) });
    }
    // An edited record may be out of order, or too large.
    curves.merged(&Curves::default())
}

fn point(bytes: &[u8; POINT_BYTES]) -> (Millis, f64) {
    let big_endian = |bytes: &[u8]| bytes.iter().fold(0, |number, byte| number << 8 | u64::from(*byte));
    let (time, value) = bytes.split_at(POINT_BYTES - size_of::<f64>());
    (big_endian(time) as Millis, f64::from_bits(big_endian(value)))
}
