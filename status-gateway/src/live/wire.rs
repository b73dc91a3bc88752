//! The body of a remote write request: a protobuf message, in Snappy's block format.

use bytes::Bytes;
use prost::Message;
use trainyard_shared::{history::Millis, names::gauge};

use super::series::Gauge;
use crate::job::JobKey;

/// As many as Prometheus itself sends at once.
const FULL: usize = 2000;

#[derive(Message)]
struct WriteRequest {
    #[prost(message, repeated, tag = "1")]
    timeseries: Vec<TimeSeries>,
}

#[derive(Message)]
struct TimeSeries {
    #[prost(message, repeated, tag = "1")]
    labels: Vec<Label>,
    #[prost(message, repeated, tag = "2")]
    samples: Vec<Sample>,
}

#[derive(Message)]
struct Label {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "2")]
    value: String,
}

#[derive(Message)]
struct Sample {
    #[prost(double, tag = "1")]
    value: f64,
    #[prost(int64, tag = "2")]
    timestamp: i64,
}

pub struct Request {
    pub body: Bytes,
    pub samples: usize,
}

/// Protobuf reads messages that follow each other as one, with their lists joined. So each series is encoded as a
/// request of its own, from a template whose texts are overwritten, and none allocates.
pub struct Batch {
    replica: String,
    of_metric: WriteRequest,
    of_others: WriteRequest,
    encoded: Vec<u8>,
    samples: usize,
}

impl Batch {
    pub fn new(replica: &str) -> Self {
        let template = || WriteRequest { timeseries: vec![TimeSeries::default()] };
        Self { replica: replica.into(), of_metric: template(), of_others: template(), encoded: Vec::new(), samples: 0 }
    }

    pub fn is_full(&self) -> bool {
        self.samples >= FULL
    }

    pub fn push(&mut self, job: &JobKey, gauge: Gauge<&str>, samples: impl Iterator<Item = (Millis, f64)>) {
        let (family, metric) = match gauge {
            Gauge::Progress => (gauge::PROGRESS, None),
            Gauge::Eta => (gauge::ETA, None),
            Gauge::LastReport => (gauge::LAST_REPORT, None),
            Gauge::Metric(name) => (gauge::METRIC, Some(name)),
        };
        // The specification wants them sorted by name.
        let labels = [
            Some(("__name__", family)),
            metric.map(|name| ("metric", name)),
            Some(("namespace", job.parts().0)),
            Some(("replica", &self.replica)),
            Some(("source", "gateway")),
            Some(("trainjob", job.parts().1)),
        ];
        let template = if metric.is_some() { &mut self.of_metric } else { &mut self.of_others };
        let series = &mut template.timeseries[0];
        series.labels.resize_with(labels.iter().flatten().count(), Label::default);
        for (label, (name, value)) in series.labels.iter_mut().zip(labels.into_iter().flatten()) {
            name.clone_into(&mut label.name);
            value.clone_into(&mut label.value);
        }
        series.samples.clear();
        series.samples.extend(samples.map(|(timestamp, value)| Sample { value, timestamp }));
        self.samples += series.samples.len();
        // A Vec always has room.
        let _ = template.encode(&mut self.encoded);
    }

    /// Leaves it empty. `None` if it was.
    pub fn take(&mut self) -> Option<Request> {
        let samples = Some(std::mem::take(&mut self.samples)).filter(|samples| *samples > 0)?;
        // Snappy refuses only inputs of gigabytes.
        let body = snap::raw::Encoder::new().compress_vec(&self.encoded).unwrap_or_default();
        self.encoded.clear();
        Some(Request { body: body.into(), samples })
    }
}

#[cfg(test)]
mod tests {
    use super::{super::series::STALE, *};

    #[test]
    fn a_batch_is_one_request_with_sorted_labels_and_exact_markers() {
        let (mut batch, job) = (Batch::new("pod-1"), JobKey::new("team", "mnist"));
        batch.push(&job, Gauge::Metric("loss"), [(1, 0.5), (2, STALE)].into_iter());
        batch.push(&job, Gauge::Eta, [(1, 60.0)].into_iter());
        let request = batch.take().unwrap();
        let plain = snap::raw::Decoder::new().decompress_vec(&request.body).unwrap();
        let series = WriteRequest::decode(&*plain).unwrap().timeseries;
        let labels =
            |at: usize| series[at].labels.iter().map(|it| format!("{}={} ", it.name, it.value)).collect::<String>();
        let of_job = "namespace=team replica=pod-1 source=gateway trainjob=mnist ";
        assert_eq!(labels(0), format!("__name__=trainyard_job_metric metric=loss {of_job}"));
        assert_eq!(labels(1), format!("__name__=trainyard_job_eta_seconds {of_job}"));
        assert_eq!((request.samples, series[0].samples[1].value.to_bits()), (3, 0x7ff0_0000_0000_0002));
        assert!(batch.take().is_none());
    }
}
