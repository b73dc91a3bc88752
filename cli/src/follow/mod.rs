//! Following objects through dropped connections, restarts of the API server and lost history.

use std::{pin::pin, time::Duration};

use anyhow::Context;
use futures::StreamExt;
use k8s_openapi::api::core::v1::Pod;
use kube::{
    Api,
    api::{ApiResource, DynamicObject},
    runtime::watcher::{self, Event, watcher},
};
use serde_json::{Value, json};
use tokio::{
    sync::mpsc,
    time::{Instant, sleep, timeout},
};
use trainyard_shared::{api::TrainJob, errors::causes};

use crate::{cluster::Cluster, job::Job};

/// The API server ends each watch after this long, and kube's watcher replaces one that is silent for 5 s longer.
const WATCH_SECONDS: u32 = 15;
/// The watcher reconnects in silence, so a quiet one may be on a dead network, as after a laptop's sleep.
const LONGEST_QUIET: Duration = Duration::from_secs(45);
/// An API server that has just started refuses everyone until it has read the roles.
const LONGEST_REFUSAL: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_secs(1);

#[derive(Debug, PartialEq)]
pub enum Update {
    /// Everything that exists. It also means that the connection is back.
    Listed(Vec<Value>),
    Applied(Value),
    Deleted(Value),
    /// Why the last try failed. Another follows.
    Lost(String),
}

/// Follows the objects of one kind that a selector picks.
pub struct Follower {
    updates: mpsc::UnboundedReceiver<anyhow::Result<Update>>,
}

impl Follower {
    pub fn pods(cluster: &Cluster, job: &Job) -> Self {
        let selection = watcher::Config { label_selector: job.pod_selection().label_selector, ..Default::default() };
        Self::start(cluster, &ApiResource::erase::<Pod>(&()), selection)
    }

    fn start(cluster: &Cluster, kind: &ApiResource, selection: watcher::Config) -> Self {
        let (sender, updates) = mpsc::unbounded_channel();
        let api = Api::namespaced_with(cluster.client.clone(), &cluster.namespace, kind);
        tokio::spawn(Feed { cluster: cluster.clone(), api, selection, sender }.run());
        Self { updates }
    }

    /// An error is final: the API server has kept refusing this user.
    pub async fn next(&mut self) -> anyhow::Result<Update> {
        self.updates.recv().await.context("the watch stopped")?
    }
}

/// The task behind a [`Follower`].
struct Feed {
    cluster: Cluster,
    api: Api<DynamicObject>,
    selection: watcher::Config,
    sender: mpsc::UnboundedSender<anyhow::Result<Update>>,
}

enum Trouble {
    /// The user may not list these objects.
    Refused(anyhow::Error),
    Other(anyhow::Error),
}

impl Feed {
    /// Each try has a new watcher. One that resumes gives no sign that the connection is back, and a list does.
    async fn run(self) {
        let mut refused_since = None;
        while !self.sender.is_closed() {
            let ending = self.relay().await;
            let is_refused = matches!(ending, Err(Trouble::Refused(_)));
            refused_since = is_refused.then(|| refused_since.unwrap_or_else(Instant::now));
            if let Err(Trouble::Refused(error) | Trouble::Other(error)) = ending {
                if refused_since.is_some_and(|since| since.elapsed() >= LONGEST_REFUSAL) {
                    let _ = self.sender.send(Err(error));
                    return;
                }
                self.send(Update::Lost(causes(&error)));
            }
            sleep(PAUSE).await;
        }
    }

    /// Passes on one watcher's events, until it fails or goes quiet.
    async fn relay(&self) -> Result<(), Trouble> {
        let mut events = pin!(watcher(self.api.clone(), self.selection.clone().timeout(WATCH_SECONDS)));
        let (mut listed, mut is_listing) = (Vec::new(), true);
        loop {
            let event = if is_listing {
                self.cluster.in_time(events.next()).await.map_err(Trouble::Other)?
            } else {
                timeout(LONGEST_QUIET, events.next()).await.ok().flatten()
            };
            match event {
                Some(Ok(Event::Init)) => {}
                Some(Ok(Event::InitApply(object))) => listed.push(json!(object)),
                Some(Ok(Event::InitDone)) => {
                    is_listing = false;
                    self.send(Update::Listed(std::mem::take(&mut listed)));
                }
                Some(Ok(Event::Apply(object))) => self.send(Update::Applied(json!(object))),
                Some(Ok(Event::Delete(object))) => self.send(Update::Deleted(json!(object))),
                Some(Err(error)) => return self.trouble(error).map_or(Ok(()), Err),
                None => return Ok(()),
            }
        }
    }

    fn trouble(&self, error: watcher::Error) -> Option<Trouble> {
        match error {
            watcher::Error::InitialListFailed(error) if is_refusal(&error) => {
                Some(Trouble::Refused(self.cluster.explain(error)))
            }
            watcher::Error::InitialListFailed(error) | watcher::Error::WatchStartFailed(error) => {
                Some(Trouble::Other(self.cluster.explain(error)))
            }
            watcher::Error::NoResourceVersion => Some(Trouble::Other(error.into())),
            // However a watch ends, the next list either catches up or says what is wrong.
            watcher::Error::WatchError(_) | watcher::Error::WatchFailed(_) => None,
        }
    }

    fn send(&self, update: Update) {
        let _ = self.sender.send(Ok(update));
    }
}

fn is_refusal(error: &kube::Error) -> bool {
    matches!(error, kube::Error::Api(status) if matches!(status.code, 401 | 403))
}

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
        let follower = Follower::start(cluster, &ApiResource::erase::<TrainJob>(&()), selection);
        Self { follower, uid: job.uid.clone() }
    }

    pub async fn next(&mut self) -> anyhow::Result<JobUpdate> {
        let object = match self.follower.next().await? {
            Update::Listed(mut items) => items.pop(),
            Update::Applied(object) => Some(object),
            Update::Deleted(_) => None,
            Update::Lost(problem) => return Ok(JobUpdate::Lost(problem)),
        };
        match object.filter(|object| object["metadata"]["uid"] == self.uid) {
            Some(object) => Ok(JobUpdate::Now(Box::new(Job::read(&object)?))),
            None => Ok(JobUpdate::Gone),
        }
    }
}

#[cfg(test)]
mod tests;
