//! One kind in the API server: the watch that fills its store, and the requests whose answers go there too.

use std::{
    ops::Deref,
    sync::{Arc, Once},
};

use futures::StreamExt;
use kube::{
    Client,
    api::{ApiResource, DeleteParams, DynamicObject, GetParams, Patch, Preconditions},
    core::{Request, Resource},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::{runtime::Handle, sync::watch};
use trainyard_platform::watch::{Event, Identity, Target};
use trainyard_shared::object::Key;

use super::store::{Cached, OnChange, Store};
use crate::{
    error::Error,
    field_manager::{patch_options, post_options},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    Listing,
    Current,
    /// The kind's CRD isn't installed, so there are no objects.
    NotServed,
}

#[derive(Deserialize)]
struct Object {
    metadata: Identity,
}

pub struct Mirror<T> {
    store: Arc<Store<T>>,
    resource: ApiResource,
    target: Target,
    watcher: Client,
    started: Once,
    /// Where the watch runs, even if a turn in a lane is the first to need it.
    home: Handle,
    pub freshness: watch::Sender<Freshness>,
}

impl<T> Deref for Mirror<T> {
    type Target = Store<T>;

    fn deref(&self) -> &Store<T> {
        &self.store
    }
}

impl<T: Cached> Mirror<T> {
    pub fn new(
        watcher: &Client,
        resource: ApiResource,
        narrow: impl FnOnce(Target) -> Target,
        on_change: OnChange<T>,
    ) -> Self {
        Self {
            store: Arc::new(Store::new(on_change)),
            target: narrow(Target::new(resource.clone())),
            resource,
            watcher: watcher.clone(),
            started: Once::new(),
            home: Handle::current(),
            freshness: watch::Sender::new(Freshness::Listing),
        }
    }

    pub fn kind(&self) -> &str {
        &self.resource.kind
    }

    pub fn store(&self) -> Arc<Store<T>> {
        self.store.clone()
    }

    /// Starts the watch, if it isn't running, and waits for its first list.
    pub async fn start(&self) {
        self.started.call_once(|| {
            let mut events = trainyard_platform::watch::watch(self.watcher.clone(), self.target.clone());
            let (store, freshness, kind) = (self.store(), self.freshness.clone(), self.resource.kind.clone());
            self.home.spawn(async move {
                while let Some(event) = events.next().await {
                    let Some(state) = apply(&store, event) else { continue };
                    let has_changed = freshness.send_if_modified(|old| std::mem::replace(old, state) != state);
                    if has_changed && state == Freshness::NotServed {
                        tracing::warn!("the {kind} CRD is not installed; jobs that need it wait until it is");
                    }
                }
            });
        });
        let _ = self.freshness.subscribe().wait_for(|state| *state != Freshness::Listing).await;
    }

    /// Reads it from the API server, in full.
    pub async fn read(&self, client: &Client, key: &Key) -> Result<Option<String>, Error> {
        unless_missing(client.request_text(self.request(key).get(&key.name, &GetParams::default())?).await)
    }

    /// The same, decoded, and with what the cache sheds.
    pub async fn fetch(&self, client: &Client, key: &Key) -> Result<Option<Arc<T>>, Error> {
        let Some(json) = self.read(client, key).await? else { return Ok(None) };
        // It is usually what the cache has, and decoding it again would only cost time.
        let Object { metadata } = self.decode(&json)?;
        if self.store.is_news(&metadata) {
            self.store.answered(&metadata, self.decode(&json)?);
        }
        self.decode(&json).map(|whole| Some(Arc::new(whole)))
    }

    /// An object that exists already is [`Error::Stale`].
    pub async fn create(&self, client: &Client, key: &Key, object: &impl Serialize) -> Result<Arc<T>, Error> {
        let request =
            self.request(key).create(&post_options(), serde_json::to_vec(object).map_err(Error::internal)?)?;
        self.absorb(&client.request_text(request).await?)
    }

    /// A missing object is [`Error::Stale`], as is a failed precondition.
    pub async fn patch(&self, client: &Client, key: &Key, patch: Patch<Value>) -> Result<Arc<T>, Error> {
        self.absorb(&self.patch_whole(client, key, patch).await?)
    }

    /// Returns the object in full, and leaves it to the caller to [`absorb`](Self::absorb) it.
    pub async fn patch_whole(&self, client: &Client, key: &Key, patch: Patch<Value>) -> Result<String, Error> {
        self::patch(client, &self.resource, key, &patch).await
    }

    pub async fn patch_status(&self, client: &Client, key: &Key, patch: &Value) -> Result<Arc<T>, Error> {
        let request =
            self.request(key).patch_subresource("status", &key.name, &patch_options(), &Patch::Merge(patch))?;
        self.absorb(&unless_missing(client.request_text(request).await)?.ok_or(Error::Stale)?)
    }

    pub async fn delete(&self, client: &Client, key: &Key, uid: &str, how: DeleteParams) -> Result<(), Error> {
        let answer = delete(client, &self.resource, key, uid, how).await?;
        // The answer is the object while finalizers hold it, and else a Status.
        if let Some(json) = answer.filter(|json| json.contains("\"deletionTimestamp\"")) {
            self.absorb(&json)?;
        }
        Ok(())
    }

    fn request(&self, key: &Key) -> Request {
        request(&self.resource, key)
    }

    /// Stores the answer to a request, unless the cache has something newer.
    pub fn absorb(&self, json: &str) -> Result<Arc<T>, Error> {
        let Object { metadata } = self.decode(json)?;
        Ok(self.store.answered(&metadata, self.decode(json)?))
    }

    fn decode<U: DeserializeOwned>(&self, json: &str) -> Result<U, Error> {
        // Serde's own message may quote a credential.
        serde_json::from_str(json).map_err(|_| Error::Internal(format!("can't decode a {}", self.kind())))
    }
}

/// Returns the object as text. A missing one is [`Error::Stale`].
pub async fn patch(client: &Client, resource: &ApiResource, key: &Key, patch: &Patch<Value>) -> Result<String, Error> {
    let request = request(resource, key).patch(&key.name, &patch_options(), patch)?;
    unless_missing(client.request_text(request).await)?.ok_or(Error::Stale)
}

/// Deletes the object with this UID, and not a later one of its name. It is no error if it is gone.
pub async fn delete(
    client: &Client,
    resource: &ApiResource,
    key: &Key,
    uid: &str,
    how: DeleteParams,
) -> Result<Option<String>, Error> {
    let how = how.preconditions(Preconditions { uid: Some(uid.into()), resource_version: None });
    match unless_missing(client.request_text(request(resource, key).delete(&key.name, &how)?).await) {
        Err(Error::Stale) => Ok(None),
        answer => answer,
    }
}

fn apply<T: Cached>(store: &Store<T>, event: Event<T>) -> Option<Freshness> {
    match event {
        Event::Listing => store.begin_list(),
        Event::Applied(identity, object) => store.delivered(&identity, Some(object)),
        Event::Undecodable(identity, _) | Event::Deleted(identity) => store.delivered(&identity, None),
        Event::Failed { not_served } => return not_served.then_some(Freshness::NotServed),
        Event::Listed => {
            store.end_list();
            return Some(Freshness::Current);
        }
    }
    None
}

fn request(resource: &ApiResource, key: &Key) -> Request {
    Request::new(DynamicObject::url_path(resource, Some(&*key.namespace).filter(|name| !name.is_empty())))
}

fn unless_missing(answer: kube::Result<String>) -> Result<Option<String>, Error> {
    match answer {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(None),
        answer => Ok(Some(answer?)),
    }
}
