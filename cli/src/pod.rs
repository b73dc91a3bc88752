//! What `why`, `logs` and the web view read of a job's pods.

use k8s_openapi::{
    api::core::v1::{ContainerStatus, PodStatus},
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
    jiff::Timestamp,
};
use serde::Deserialize;
use serde_json::Value;
use trainyard_shared::names::label;

use crate::{cluster::Cluster, job::Job, screen::text};

pub struct Pod {
    pub name: String,
    pub uid: String,
    pub created: Timestamp,
    pub deleting: bool,
    pub node: Option<String>,
    pub replicated_job: String,
    /// The Job's index within the replicated job, and the pod's within the Job.
    pub rank: (u32, u32),
    pub status: PodStatus,
}

impl Pod {
    /// `None` for a pod that is older than the job: an earlier job of the same name left it.
    pub fn read(object: &Value, job: &Job) -> Option<Self> {
        let metadata = ObjectMeta::deserialize(&object["metadata"]).ok()?;
        let (labels, annotations) = (metadata.labels.unwrap_or_default(), metadata.annotations.unwrap_or_default());
        let mark = |key: &str| labels.get(key).or(annotations.get(key));
        let index = |key: &str| mark(key).and_then(|index| index.parse().ok()).unwrap_or(0);
        Some(Self {
            name: metadata.name?,
            uid: metadata.uid?,
            created: metadata.creation_timestamp.map(|time| time.0).filter(|time| *time >= job.created)?,
            deleting: metadata.deletion_timestamp.is_some(),
            node: object["spec"]["nodeName"].as_str().map(text::line),
            replicated_job: text::line(mark(label::REPLICATED_JOB).map_or("pod", String::as_str)),
            rank: (index("jobset.sigs.k8s.io/job-index"), index(label::COMPLETION_INDEX)),
            status: PodStatus::deserialize(&object["status"]).unwrap_or_default(),
        })
    }

    /// The job's pods, in order.
    pub async fn list(cluster: &Cluster, job: &Job) -> anyhow::Result<Vec<Self>> {
        Ok(Self::in_order(&cluster.list(&cluster.core("pods"), &job.pod_selection()).await?, job))
    }

    /// Initializers first, then by rank, and a rank's attempts by age.
    pub fn in_order(objects: &[Value], job: &Job) -> Vec<Self> {
        let mut pods: Vec<_> = objects.iter().filter_map(|object| Self::read(object, job)).collect();
        pods.sort_by_cached_key(|pod| {
            (!pod.replicated_job.ends_with("initializer"), pod.replicated_job.clone(), pod.rank, pod.created)
        });
        pods
    }

    /// Such as `node-1`. It outlasts the pod, whose name changes with each attempt.
    pub fn position(&self) -> String {
        match self.rank {
            (0, pod) => format!("{}-{pod}", self.replicated_job),
            (job, pod) => format!("{}-{job}-{pod}", self.replicated_job),
        }
    }

    pub fn phase(&self) -> &str {
        self.status.phase.as_deref().unwrap_or("Pending")
    }

    pub fn containers(&self) -> impl Iterator<Item = &ContainerStatus> {
        self.status.init_container_statuses.iter().chain(&self.status.container_statuses).flatten()
    }
}

#[cfg(test)]
pub mod tests {
    use serde_json::json;

    use super::*;
    use crate::job::tests::job;

    pub fn pod(replicated_job: &str, index: u32, status: Value) -> Value {
        let name = format!("mnist-{replicated_job}-0-{index}-x7k2p");
        let labels = json!({label::REPLICATED_JOB: replicated_job, label::COMPLETION_INDEX: index.to_string()});
        let metadata =
            json!({"name": name, "uid": name, "labels": labels, "creationTimestamp": "2030-01-01T00:00:00Z"});
        json!({"metadata": metadata, "status": status})
    }

    #[test]
    fn ranks_sort_as_numbers_and_an_earlier_jobs_pods_are_left_out() {
        let mut objects =
            [("node", 10), ("node", 2), ("xl-initializer", 0), ("node", 3)].map(|(job, i)| pod(job, i, json!({})));
        objects[3]["metadata"]["creationTimestamp"] = json!("2029-12-31T23:59:59Z");
        let positions: Vec<_> = Pod::in_order(&objects, &job("mnist", json!({}))).iter().map(Pod::position).collect();
        assert_eq!(positions, ["xl-initializer-0", "node-2", "node-10"]);
    }
}
