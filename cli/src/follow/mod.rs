//! Following objects through dropped connections, restarts of the API server and lost history.

mod one_job;

use std::{pin::pin, time::Duration};

use anyhow::Context;
use futures::StreamExt;
use k8s_openapi::api::core::v1::Pod;
use kube::{
    Api,
    api::{ApiResource, DynamicObject, ListParams},
    runtime::watcher::{self, Event, watcher},
};
use serde_json::{Value, json};
use tokio::{
    sync::mpsc,
    time::{Instant, sleep_until, timeout},
};
use trainyard_shared::api::TrainJob;

pub use self::one_job::{JobFollower, JobUpdate};
use crate::{cluster::Cluster, job::Job, problem::Problem};

/// The API server ends each watch after this long, and kube's watcher replaces one that is silent for 5 s longer.
const WATCH_SECONDS: u32 = 15;
/// The watcher reconnects in silence, so a quiet one may be on a dead network, as after a laptop's sleep.
const LONGEST_QUIET: Duration = Duration::from_secs(45);
/// An API server that has just started refuses everyone until it has read the roles.
const LONGEST_REFUSAL: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_secs(1);
/// The watcher lists this many objects with one request.
const PAGE: usize = 500;

#[derive(Debug, PartialEq)]
pub enum Update {
    /// Everything that exists. It also means that the connection is back.
    Listed(Vec<Value>),
    Applied(Value),
    Deleted(Value),
    /// Why the last try failed. Another follows.
    Lost(Problem),
}

/// Follows the objects of one kind that a selector picks.
pub struct Follower {
    updates: mpsc::UnboundedReceiver<anyhow::Result<Update>>,
}

impl Follower {
    pub fn pods(cluster: &Cluster, job: &Job) -> Self {
        let selection = watcher::Config { label_selector: job.pod_selection().label_selector, ..Default::default() };
        Self::start(cluster, Some(&cluster.namespace), &ApiResource::erase::<Pod>(&()), selection)
    }

    /// Without a namespace, those of all.
    pub fn jobs(cluster: &Cluster, namespace: Option<&str>) -> Self {
        Self::start(cluster, namespace, &ApiResource::erase::<TrainJob>(&()), watcher::Config::default())
    }

    fn start(cluster: &Cluster, namespace: Option<&str>, kind: &ApiResource, selection: watcher::Config) -> Self {
        let (sender, updates) = mpsc::unbounded_channel();
        let api = match namespace {
            Some(namespace) => Api::namespaced_with(cluster.client.clone(), namespace, kind),
            None => Api::all_with(cluster.client.clone(), kind),
        };
        let feed = Feed { cluster: cluster.clone(), api, selection, sender };
        tokio::spawn(async move {
            tokio::select! {
                () = feed.run() => {}
                () = feed.sender.closed() => {}
            }
        });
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
    async fn run(&self) {
        let mut refused_since = None;
        loop {
            let (began, mut count) = (Instant::now(), 0);
            let ending = self.relay(&mut count).await;
            let is_refused = matches!(ending, Err(Trouble::Refused(_)));
            refused_since = is_refused.then(|| refused_since.unwrap_or_else(Instant::now));
            if let Err(Trouble::Refused(error) | Trouble::Other(error)) = ending {
                if refused_since.is_some_and(|since| since.elapsed() >= LONGEST_REFUSAL) {
                    let _ = self.sender.send(Err(error));
                    return;
                }
                self.send(Update::Lost(error.into()));
            }
            // A user who may list but not watch comes here after each list, which must not load the API server.
            let after_a_pause_for_each_page = began + PAUSE * (count / PAGE) as u32;
            sleep_until(after_a_pause_for_each_page.max(Instant::now() + PAUSE)).await;
        }
    }

    /// Passes on one watcher's events, until it fails or goes quiet. `count` is set to the length of its list.
    async fn relay(&self, count: &mut usize) -> Result<(), Trouble> {
        let mut events = pin!(watcher(self.api.clone(), self.selection.clone().timeout(WATCH_SECONDS)));
        let (mut listed, mut is_listing) = (Vec::new(), true);
        loop {
            let event = if is_listing {
                self.cluster.in_time(events.next()).await.map_err(Trouble::Other)?
            } else {
                match timeout(LONGEST_QUIET, events.next()).await {
                    Err(_) if *count > PAGE => {
                        self.check_connection().await?;
                        continue;
                    }
                    event => event.ok().flatten(),
                }
            };
            match event {
                Some(Ok(Event::Init)) => {}
                Some(Ok(Event::InitApply(object))) => listed.push(slim(object)),
                Some(Ok(Event::InitDone)) => {
                    (is_listing, *count) = (false, listed.len());
                    self.send(Update::Listed(std::mem::take(&mut listed)));
                }
                Some(Ok(Event::Apply(object))) => self.send(Update::Applied(slim(object))),
                Some(Ok(Event::Delete(object))) => self.send(Update::Deleted(slim(object))),
                Some(Err(error)) => return self.trouble(error).map_or(Ok(()), Err),
                None => return Ok(()),
            }
        }
    }

    /// Cheaper than another list of many pages.
    async fn check_connection(&self) -> Result<(), Trouble> {
        let one = ListParams::default().limit(1);
        self.cluster.answer(self.api.list_metadata(&one)).await.map(drop).map_err(Trouble::Other)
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

/// Nobody reads the managed fields, which are often most of an object.
fn slim(mut object: DynamicObject) -> Value {
    object.metadata.managed_fields = None;
    json!(object)
}

fn is_refusal(error: &kube::Error) -> bool {
    matches!(error, kube::Error::Api(status) if matches!(status.code, 401 | 403))
}

#[cfg(test)]
mod tests;
