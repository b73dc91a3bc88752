//! What the cluster holds about a job, beside the job itself.

use kube::api::ListParams;
use serde_json::Value;
use trainyard_shared::api::AttemptEvidence;

use crate::{cluster::Cluster, job::Job, kept, pod::Pod, problem::Problem};

/// RBAC may forbid each part on its own.
pub struct Sources {
    pub pods: Result<Vec<Pod>, Problem>,
    /// The namespace's warnings, and the job's own Events.
    pub events: Result<Vec<Value>, Problem>,
    pub kept: Result<Vec<AttemptEvidence>, Problem>,
}

impl Sources {
    pub async fn read(cluster: &Cluster, job: &Job) -> Self {
        let (pods, events, kept) =
            tokio::join!(Pod::list(cluster, job), events(cluster, job), kept::attempts(cluster, job));
        Self {
            pods: pods.map_err(Problem::from),
            events: events.map_err(Problem::from),
            kept: kept.map_err(Problem::from),
        }
    }
}

async fn events(cluster: &Cluster, job: &Job) -> anyhow::Result<Vec<Value>> {
    let kind = cluster.core("events");
    let own = ListParams::default().fields(&format!("involvedObject.uid={},type=Normal", job.uid));
    let mut events = cluster.list(&kind, &ListParams::default().fields("type=Warning")).await?;
    events.extend(cluster.list(&kind, &own).await.unwrap_or_default());
    Ok(events)
}
