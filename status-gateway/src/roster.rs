//! Keeps the queue's jobs in step with the cluster: a watch, and one GET for a job that it hasn't brought yet.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures::StreamExt;
use parking_lot::Mutex;
use tokio::{
    sync::watch,
    time::{Instant, timeout},
};
use trainyard_platform::{
    Limiter,
    watch::{Event, Target},
};
use trainyard_shared::api::TrainJob;

use crate::{
    api::{Api, Failure},
    feeds::Feeds,
    job::{Job, JobKey},
    queue::Queue,
};

/// The pods of a deleted job go on reporting for a while. One GET answers them all for this long.
const LOOKUP_LIFETIME: Duration = Duration::from_secs(5);
const LOOKUP_WAIT: Duration = Duration::from_secs(2);

/// The API server couldn't say whether the job exists.
#[derive(Debug, Clone, Copy)]
pub struct Unknown;

type Lookup = watch::Receiver<Option<Result<(), Unknown>>>;

pub struct Roster {
    api: Api,
    budget: Limiter,
    queue: Arc<Queue>,
    lookups: Mutex<HashMap<JobKey, (Instant, Lookup)>>,
    synced: watch::Sender<bool>,
}

impl Roster {
    pub fn new(api: Api, budget: Limiter, queue: Arc<Queue>) -> Self {
        Self { api, budget, queue, lookups: Mutex::default(), synced: watch::Sender::new(false) }
    }

    /// Starts the watch. The result turns true once every job is known.
    pub fn follow(&self, client: kube::Client, feeds: Arc<Feeds>) -> watch::Receiver<bool> {
        let (queue, synced) = (self.queue.clone(), self.synced.clone());
        let mut events = trainyard_platform::watch::watch::<Job>(client, Target::of::<TrainJob>());
        tokio::spawn(async move {
            while let Some(event) = events.next().await {
                match event {
                    Event::Listing => queue.begin_listing(),
                    Event::Listed => {
                        queue.end_listing();
                        feeds.end_listing();
                        synced.send_replace(true);
                    }
                    Event::Applied(id, job) => {
                        let key = JobKey::new(&id.namespace, &id.name);
                        queue.observe(&key, job.clone());
                        feeds.observe(&key, &job);
                    }
                    Event::Deleted(id) => {
                        let key = JobKey::new(&id.namespace, &id.name);
                        queue.forget(&key, &id.uid);
                        feeds.forget(&key, &id.uid);
                    }
                    // Without the CRD there are no jobs, and an installer may be waiting for us before it adds it.
                    Event::Failed { not_served: true } if !synced.send_replace(true) => {
                        tracing::warn!("the TrainJob CRD isn't installed; waiting for it");
                    }
                    Event::Failed { .. } | Event::Undecodable(..) => {}
                }
            }
        });
        self.synced.subscribe()
    }

    /// When the job was created, in Unix seconds, or `None` if there is no such job.
    pub async fn created(&self, job: &JobKey) -> Result<Option<i64>, Unknown> {
        if let Some(created) = self.queue.created(job) {
            return Ok(Some(created));
        }
        if !job.is_well_formed() {
            return Ok(None);
        }
        // Without budget for a GET, the watch has the last word.
        let Some(mut lookup) = self.look_up(job) else { return self.synced.borrow().then_some(None).ok_or(Unknown) };
        let outcome = timeout(LOOKUP_WAIT, lookup.wait_for(Option::is_some)).await;
        let outcome = outcome.ok().and_then(|outcome| *outcome.ok()?).unwrap_or(Err(Unknown));
        self.queue.created(job).map_or(outcome.map(|()| None), |created| Ok(Some(created)))
    }

    fn look_up(&self, job: &JobKey) -> Option<Lookup> {
        let mut lookups = self.lookups.lock();
        let is_recent = |started: &Instant| started.elapsed() < LOOKUP_LIFETIME;
        if let Some((_, lookup)) = lookups.get(job).filter(|(started, _)| is_recent(started)) {
            return Some(lookup.clone());
        }
        if !self.budget.try_acquire() {
            return None;
        }
        let (done, lookup) = watch::channel(None);
        lookups.retain(|_, (started, _)| is_recent(started));
        lookups.insert(job.clone(), (Instant::now(), lookup.clone()));
        let (api, queue, job) = (self.api.clone(), self.queue.clone(), job.clone());
        self.api.spawn(async move {
            done.send_replace(Some(match api.job(&job).await.map(|found| queue.observe(&job, found)) {
                Ok(()) | Err(Failure::Gone) => Ok(()),
                Err(error) => {
                    tracing::warn!(%job, %error, "can't look up a job");
                    Err(Unknown)
                }
            }));
        });
        Some(lookup)
    }
}
