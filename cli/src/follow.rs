//! A list and watch that outlives dropped connections, restarts of the API server and lost history.

use std::time::Duration;

use futures::StreamExt;
use kube::{
    api::{ListParams, WatchEvent, WatchParams},
    core::Request,
};
use serde_json::Value;
use tokio::sync::mpsc;
use trainyard_shared::errors::causes;

use crate::{cluster::Cluster, job::Job};

/// The API server ends each watch after this long, so a longer one is a dead connection, as after a laptop's sleep.
const WATCH_SECONDS: u32 = 60;
const PAUSE: Duration = Duration::from_secs(1);

pub enum Update {
    /// Everything that exists. It also means that the connection is back.
    Listed(Vec<Value>),
    Applied(Value),
    Deleted(Value),
    /// Why the last try failed. Another follows.
    Lost(String),
}

pub fn follow(cluster: &Cluster, kind: Request, selection: ListParams) -> mpsc::UnboundedReceiver<Update> {
    let (cluster, (sender, updates)) = (cluster.clone(), mpsc::unbounded_channel());
    tokio::spawn(async move {
        while !sender.is_closed() {
            let send = |update| drop(sender.send(update));
            if let Err(error) = list_and_watch(&cluster, &kind, &selection, send).await {
                send(Update::Lost(causes(&error)));
            }
            tokio::time::sleep(PAUSE).await;
        }
    });
    updates
}

async fn list_and_watch(
    cluster: &Cluster,
    kind: &Request,
    selection: &ListParams,
    send: impl Fn(Update),
) -> anyhow::Result<()> {
    let (items, version) = cluster.list(kind, selection).await?;
    send(Update::Listed(items));
    let params = WatchParams {
        label_selector: selection.label_selector.clone(),
        field_selector: selection.field_selector.clone(),
        ..WatchParams::default().timeout(WATCH_SECONDS)
    };
    let events = cluster.answer(cluster.client.request_events(kind.watch(&params, &version)?)).await?;
    let overdue = tokio::time::sleep(Duration::from_secs((WATCH_SECONDS + 5).into()));
    let mut events = std::pin::pin!(events.take_until(overdue));
    // However the watch ends, the next list either catches up or says what is wrong.
    while let Some(Ok(event)) = events.next().await {
        match event {
            WatchEvent::Added(object) | WatchEvent::Modified(object) => send(Update::Applied(object)),
            WatchEvent::Deleted(object) => send(Update::Deleted(object)),
            WatchEvent::Bookmark(_) => {}
            WatchEvent::Error(_) => break,
        }
    }
    Ok(())
}

/// Follows one job. Another of the same name doesn't count.
pub struct JobFollower {
    updates: mpsc::UnboundedReceiver<Update>,
    uid: String,
}

pub enum JobUpdate {
    Now(Box<Job>),
    Gone,
    Lost(String),
}

impl JobFollower {
    pub fn start(cluster: &Cluster, job: &Job) -> Self {
        let selection = ListParams::default().fields(&format!("metadata.name={}", job.name));
        Self { updates: follow(cluster, cluster.jobs(), selection), uid: job.uid.clone() }
    }

    pub async fn next(&mut self) -> anyhow::Result<JobUpdate> {
        let object = match self.updates.recv().await {
            Some(Update::Listed(mut items)) => items.pop(),
            Some(Update::Applied(object)) => Some(object),
            Some(Update::Deleted(_)) => None,
            Some(Update::Lost(problem)) => return Ok(JobUpdate::Lost(problem)),
            None => anyhow::bail!("the watch stopped"),
        };
        match object.filter(|object| object["metadata"]["uid"] == self.uid) {
            Some(object) => Ok(JobUpdate::Now(Box::new(Job::read(&object)?))),
            None => Ok(JobUpdate::Gone),
        }
    }
}
