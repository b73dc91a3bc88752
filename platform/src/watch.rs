//! An endless list and watch that decodes each object on its own, into any type.

use std::{borrow::Cow, time::Duration};

use futures::{StreamExt, stream::BoxStream};
use kube::{
    Api, Client, Resource,
    api::{ApiResource, ObjectMeta},
    core::DynamicResourceScope,
    runtime::watcher,
};
use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use serde_json::value::RawValue;

const FIRST_BACKOFF: Duration = Duration::from_millis(200);
/// Short, because everything that a server knows is stale until its watches are back.
const LONGEST_BACKOFF: Duration = Duration::from_secs(5);
/// A page is in memory twice while it is decoded.
const PAGE_SIZE: u32 = 250;

/// What to watch: by default, every object of a kind in all namespaces.
#[derive(Debug, Clone)]
pub struct Target {
    resource: ApiResource,
    namespace: Option<String>,
    config: watcher::Config,
}

impl Target {
    pub fn new(resource: ApiResource) -> Self {
        Self { resource, namespace: None, config: watcher::Config::default().page_size(PAGE_SIZE) }
    }

    pub fn of<K: Resource<DynamicType = ()>>() -> Self {
        Self::new(ApiResource::erase::<K>(&()))
    }

    pub fn namespace(self, namespace: &str) -> Self {
        Self { namespace: Some(namespace.into()), ..self }
    }

    pub fn labels(self, selector: &str) -> Self {
        Self { config: self.config.labels(selector), ..self }
    }

    pub fn fields(self, selector: &str) -> Self {
        Self { config: self.config.fields(selector), ..self }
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
    let kind = target.resource.kind.clone();
    undecoded(client, target)
        .map(move |event| match event {
            Ok(watcher::Event::Init) => Event::Listing,
            Ok(watcher::Event::InitDone) => Event::Listed,
            Ok(watcher::Event::InitApply(raw) | watcher::Event::Apply(raw)) => raw.decode(&kind),
            Ok(watcher::Event::Delete(raw)) => Event::Deleted(raw.identity),
            Err(error) => Event::Failed { not_served: code(&error) == Some(404) },
        })
        .boxed()
}

fn undecoded(client: Client, target: Target) -> BoxStream<'static, watcher::Result<watcher::Event<Raw>>> {
    let api = match &target.namespace {
        Some(namespace) => Api::namespaced_with(client, namespace, &target.resource),
        None => Api::all_with(client, &target.resource),
    };
    let start = move || watcher(api.clone(), target.config.clone()).boxed();
    let retrying = Retrying { kind: target.resource.kind, events: start(), start: Box::new(start), backoff: None };
    futures::stream::unfold((retrying, false), |(mut retrying, failed)| async move {
        let event = retrying.next(failed).await?;
        let failed = event.is_err();
        Some((event, (retrying, failed)))
    })
    .boxed()
}

type Events = BoxStream<'static, watcher::Result<watcher::Event<Raw>>>;

struct Retrying {
    kind: String,
    events: Events,
    start: Box<dyn Fn() -> Events + Send>,
    /// The last pause, and when it was chosen.
    backoff: Option<(Duration, tokio::time::Instant)>,
}

impl Retrying {
    async fn next(&mut self, after_failure: bool) -> Option<watcher::Result<watcher::Event<Raw>>> {
        if after_failure {
            // A quiet watch gives no sign that it has recovered, so a time without failures counts as one.
            let recent = self.backoff.filter(|(_, when)| when.elapsed() < 4 * LONGEST_BACKOFF);
            let pause = recent.map_or(FIRST_BACKOFF, |(last, _)| LONGEST_BACKOFF.min(last * 2));
            self.backoff = Some((pause, tokio::time::Instant::now()));
            tokio::time::sleep(pause.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
        }
        let event = self.events.next().await?;
        if let Err(error) = &event {
            if matches!(code(error), Some(404 | 410)) {
                tracing::debug!(kind = self.kind, %error, "listing again");
            } else {
                tracing::warn!(kind = self.kind, %error, "the watch failed; retrying");
            }
            // Kube would ask again for ever from a version that is gone, or that a restored etcd hasn't reached.
            if matches!(code(error), Some(404 | 410 | 504)) {
                self.events = (self.start)();
            }
        }
        Some(event)
    }
}

fn code(error: &watcher::Error) -> Option<u16> {
    use watcher::Error::{InitialListFailed, WatchError, WatchFailed, WatchStartFailed};
    match error {
        WatchError(status)
        | InitialListFailed(kube::Error::Api(status))
        | WatchStartFailed(kube::Error::Api(status))
        | WatchFailed(kube::Error::Api(status)) => Some(status.code),
        _ => None,
    }
}

/// An object as text. Unlike kube's `DeserializeGuard`, it builds no tree of the fields that nobody reads.
#[derive(Debug, Clone)]
struct Raw {
    identity: Identity,
    /// Holds only the resource version, from which kube resumes.
    meta: ObjectMeta,
    json: Box<RawValue>,
}

impl Raw {
    fn decode<T: DeserializeOwned>(self, kind: &str) -> Event<T> {
        let Self { identity, json, .. } = self;
        let error = match serde_json::from_str(json.get()) {
            Ok(object) => return Event::Applied(identity, object),
            Err(error) => error,
        };
        let field = field_before(json.get(), error.column());
        tracing::warn!(kind, namespace = identity.namespace, name = identity.name, field, "can't decode an object");
        let error = error.to_string();
        let problem = error.rsplit_once(" at line ").map_or(error.as_str(), |(problem, _)| problem);
        Event::Undecodable(identity, Undecodable { error: format!("{field}: {problem}"), json })
    }
}

/// The path of the field at which one line of JSON breaks off when it is cut just short of `column`. Tracking the
/// path while decoding a `T` would compile every API type's decoder a second time.
fn field_before(json: &str, column: usize) -> String {
    let head = json.as_bytes().get(..column.saturating_sub(1)).unwrap_or_default();
    let mut track = serde_path_to_error::Track::new();
    let mut reader = serde_json::Deserializer::from_slice(head);
    let _ = serde_json::Value::deserialize(serde_path_to_error::Deserializer::new(&mut reader, &mut track));
    track.path().to_string()
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Object {
            metadata: Identity,
        }
        let json = Box::<RawValue>::deserialize(deserializer)?;
        let Object { metadata: identity } = serde_json::from_str(json.get()).map_err(serde::de::Error::custom)?;
        let meta = ObjectMeta { resource_version: Some(identity.resource_version.clone()), ..ObjectMeta::default() };
        Ok(Self { identity, meta, json })
    }
}

impl Resource for Raw {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        resource.kind.as_str().into()
    }
    fn group(resource: &ApiResource) -> Cow<'_, str> {
        resource.group.as_str().into()
    }
    fn version(resource: &ApiResource) -> Cow<'_, str> {
        resource.version.as_str().into()
    }
    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        resource.plural.as_str().into()
    }
    fn meta(&self) -> &ObjectMeta {
        &self.meta
    }
    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.meta
    }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::Pod;
    use kube::core::WatchEvent;

    use super::*;

    fn decode(spec: &str) -> Event<Pod> {
        let object = format!(r#"{{"metadata":{{"name":"a","resourceVersion":"7"}},"spec":{spec}}}"#);
        match serde_json::from_str::<WatchEvent<Raw>>(&format!(r#"{{"type":"ADDED","object":{object}}}"#)).unwrap() {
            WatchEvent::Added(raw) => raw.decode("Pod"),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn an_undecodable_object_keeps_its_identity_and_names_the_field() {
        assert!(matches!(decode(r#"{"containers":[]}"#), Event::Applied(identity, _) if identity.name == "a"));
        let Event::Undecodable(identity, problem) = decode(r#"{"containers":[{"name":"c","tty":"yes"}]}"#) else {
            panic!("decoded")
        };
        assert_eq!((identity.name.as_str(), identity.resource_version.as_str()), ("a", "7"));
        assert_eq!(problem.error, r#"spec.containers[0].tty: invalid type: string "yes", expected a boolean"#);
    }
}
