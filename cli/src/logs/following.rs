//! `logs -f`: a reader for each container, as pods come and go.

use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, HashSet},
    time::Duration,
};

use futures::{StreamExt, stream::FuturesUnordered};
use serde_json::Value;

use super::{Cursor, Selection, Sink, Source};
use crate::{
    cluster::Cluster,
    follow::{Follower, JobFollower, JobUpdate, Update},
    job::Job,
    pod::Pod,
    screen::output,
};

const PAUSE: Duration = Duration::from_secs(1);

struct Following<'a, S> {
    cluster: &'a Cluster,
    job: &'a Job,
    selection: &'a Selection,
    sink: &'a S,
    /// By UID.
    pods: RefCell<HashMap<String, Pod>>,
    /// The pod's UID and the container of each reader that was ever started.
    started: RefCell<HashSet<(String, String)>>,
    job_is_over: Cell<bool>,
}

/// Returns when the job is over and all its logs are read.
pub async fn follow(cluster: &Cluster, job: &Job, selection: &Selection, sink: &impl Sink) -> anyhow::Result<()> {
    let (pods, started, job_is_over) = Default::default();
    let following = Following { cluster, job, selection, sink, pods, started, job_is_over };
    let mut job_updates = JobFollower::start(cluster, job);
    let mut pod_updates = Follower::pods(cluster, job);
    let (mut readers, mut in_trouble) = (FuturesUnordered::new(), false);
    while !following.job_is_over.get() || !readers.is_empty() {
        let update = tokio::select! {
            Some(read) = readers.next() => {
                read?;
                None
            }
            update = pod_updates.next(), if !following.job_is_over.get() => Some(update?),
            update = job_updates.next(), if !following.job_is_over.get() => match update? {
                JobUpdate::Lost(problem) => {
                    if !std::mem::replace(&mut in_trouble, true) {
                        sink.warn(format!("{problem}; retrying")).await?;
                    }
                    None
                }
                JobUpdate::Now(job) if !job.phase.is_finished() => {
                    in_trouble = false;
                    None
                }
                // The pods' watch may be behind the job's, so look once more.
                JobUpdate::Now(_) | JobUpdate::Gone => {
                    following.job_is_over.set(true);
                    Some(Update::Listed(cluster.list(&cluster.core("pods"), &job.pod_selection()).await?))
                }
            },
        };
        for source in update.map(|update| following.new_sources(update)).unwrap_or_default() {
            if readers.len() < selection.most_at_once {
                readers.push(following.read(source));
            } else {
                sink.too_many(selection.most_at_once).await?;
            }
        }
    }
    Ok(())
}

impl<S: Sink> Following<'_, S> {
    fn new_sources(&self, update: Update) -> Vec<Source> {
        let (mut pods, mut started) = (self.pods.borrow_mut(), self.started.borrow_mut());
        let objects: Vec<Value> = match update {
            Update::Listed(objects) => {
                pods.clear();
                objects
            }
            Update::Applied(object) => vec![object],
            Update::Deleted(object) => {
                pods.remove(object["metadata"]["uid"].as_str().unwrap_or_default());
                Vec::new()
            }
            Update::Lost(_) => Vec::new(),
        };
        let changed = Pod::in_order(&objects, self.job);
        let mut sources: Vec<_> = changed.iter().flat_map(|pod| Source::all_of(pod, self.selection)).collect();
        sources.retain(|source| started.insert((source.pod_uid.clone(), source.container.clone())));
        pods.extend(changed.into_iter().map(|pod| (pod.uid.clone(), pod)));
        sources
    }

    /// A log also ends when its connection drops, its file is rotated or its container restarts, so it is read again
    /// until one read has begun after the container's end.
    async fn read(&self, source: Source) -> anyhow::Result<()> {
        let (mut cursor, mut warned) = (Cursor::default(), false);
        while let Some(is_last) = self.has_ended(&source) {
            let copied = tokio::select! {
                copied = source.copy(self.cluster, self.selection, !is_last, &mut cursor, self.sink) => copied,
                () = self.overdue(&source), if !is_last => Ok(()),
            };
            if copied.is_err() || !is_last {
                tokio::time::sleep(PAUSE).await;
            }
            match copied {
                Err(error) if error.is::<output::ReaderLeft>() => return Err(error),
                // That a deleted pod has no log is no news.
                Err(error) if !warned && self.pods.borrow().get(&source.pod_uid).is_some_and(|pod| !pod.deleting) => {
                    self.sink.unreadable(&source, &error).await?;
                    warned = true;
                }
                Err(_) => {}
                Ok(()) => warned = false,
            }
            if is_last {
                break;
            }
        }
        Ok(())
    }

    /// A log that stays open long after its container's end is on a dead connection, as after a laptop's sleep.
    async fn overdue(&self, source: &Source) {
        while self.has_ended(source) == Some(false) {
            tokio::time::sleep(PAUSE).await;
        }
        tokio::time::sleep(Duration::from_secs(30)).await;
    }

    /// `None` once the pod is gone.
    fn has_ended(&self, source: &Source) -> Option<bool> {
        let pods = self.pods.borrow();
        let pod = pods.get(&source.pod_uid)?;
        let container = pod.containers().find(|container| container.name == source.container);
        let exit_code = container.and_then(|container| Some(container.state.as_ref()?.terminated.as_ref()?.exit_code));
        Some(self.job_is_over.get() || matches!(pod.phase(), "Succeeded" | "Failed") || exit_code == Some(0))
    }
}
