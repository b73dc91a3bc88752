//! Following one job to its end.

use kube::{api::ApiResource, runtime::watcher};
use trainyard_shared::api::TrainJob;

use super::{Follower, Update};
use crate::{cluster::Cluster, job::Job};

/// Follows one job. Another of the same name doesn't count.
pub struct JobFollower {
    follower: Follower,
    uid: String,
}

pub enum JobUpdate {
    Now(Box<Job>),
    Gone,
    Lost(String),
}

impl JobFollower {
    pub fn start(cluster: &Cluster, job: &Job) -> Self {
        let selection = watcher::Config::default().fields(&format!("metadata.name={}", job.name));
        let follower =
            Follower::start(cluster, Some(&cluster.namespace), &ApiResource::erase::<TrainJob>(&()), selection);
        Self { follower, uid: job.uid.clone() }
    }

    pub async fn next(&mut self) -> anyhow::Result<JobUpdate> {
        let object = match self.follower.next().await? {
            Update::Listed(mut items) => items.pop(),
            Update::Applied(object) => Some(object),
            Update::Deleted(_) => None,
            Update::Lost(problem) => return Ok(JobUpdate::Lost(problem.message)),
        };
        match object.filter(|object| object["metadata"]["uid"] == self.uid) {
            Some(object) => Ok(JobUpdate::Now(Box::new(Job::read(&object)?))),
            None => Ok(JobUpdate::Gone),
        }
    }
}
