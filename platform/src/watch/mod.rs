//! An endless list and watch that decodes each object on its own, into any type.

mod follower;
mod pages;
mod raw;
#[cfg(test)]
mod tests;

use futures::{StreamExt, stream::BoxStream};
use kube::{
    Client, Resource,
    api::{ApiResource, DynamicObject},
    core::Request,
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use self::{
    follower::Follower,
    pages::{After, Pages},
};

/// What to watch: by default, every object of a kind in all namespaces.
#[derive(Debug, Clone)]
pub struct Target {
    resource: ApiResource,
    namespace: Option<String>,
    labels: Option<String>,
    fields: Option<String>,
}

impl Target {
    pub fn new(resource: ApiResource) -> Self {
        Self { resource, namespace: None, labels: None, fields: None }
    }

    pub fn of<K: Resource<DynamicType = ()>>() -> Self {
        Self::new(ApiResource::erase::<K>(&()))
    }

    pub fn namespace(self, namespace: &str) -> Self {
        Self { namespace: Some(namespace.into()), ..self }
    }

    pub fn labels(self, selector: &str) -> Self {
        Self { labels: Some(selector.into()), ..self }
    }

    pub fn fields(self, selector: &str) -> Self {
        Self { fields: Some(selector.into()), ..self }
    }

    fn request(&self) -> Request {
        Request::new(DynamicObject::url_path(&self.resource, self.namespace.as_deref()))
    }
}

#[derive(Debug)]
pub enum Event<T> {
    /// A full list begins. What it hasn't applied by `Listed` was deleted in the meantime.
    Listing,
    Listed,
    Applied(Identity, T),
    /// The object was added or changed, but isn't a `T`. This has been logged.
    Undecodable(Identity, Undecodable),
    Deleted(Identity),
    /// A request failed, and will be tried again. `not_served` means that the kind's CRD is missing, which is for the
    /// caller to log; other failures have been logged.
    Failed {
        not_served: bool,
    },
}

/// The namespace is empty for a cluster-scoped object.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Identity {
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub resource_version: String,
}

#[derive(Debug)]
pub struct Undecodable {
    /// Names the field. It may quote the field's value, so it is for the object's owner and not for logs.
    pub error: String,
    pub json: Box<RawValue>,
}

/// `T` can leave out every field that its reader doesn't need, metadata included.
pub fn watch<T: DeserializeOwned + Send + 'static>(client: Client, target: Target) -> BoxStream<'static, Event<T>> {
    let next = async |mut follower: Follower| Some((follower.next().await, follower));
    futures::stream::unfold(Follower::new(client, target), next).boxed()
}

/// One list, of which only a page at a time is in memory as text. It leaves out what isn't a `T`.
pub async fn list<T: DeserializeOwned>(client: &Client, target: &Target) -> kube::Result<Vec<T>> {
    let (mut pages, mut objects) = (Pages::new(), Vec::new());
    loop {
        let (page, after) = pages.next(client, target).await?;
        for raw in page {
            if let Event::Applied(_, object) = raw.decode(&target.resource.kind) {
                objects.push(object);
            }
        }
        if let After::End(_) = after {
            return Ok(objects);
        }
    }
}
