//! An object as text. Unlike kube's `DeserializeGuard`, it builds no tree of the fields that nobody reads.

use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use serde_json::value::RawValue;
use trainyard_shared::json;

use super::{Event, Identity, Undecodable};

#[derive(Debug, Clone)]
pub struct Raw {
    pub identity: Identity,
    json: Box<RawValue>,
}

impl Raw {
    pub fn decode<T: DeserializeOwned>(self, kind: &str) -> Event<T> {
        let Self { identity, json } = self;
        match json::decode(json.get()) {
            Ok(object) => Event::Applied(identity, object),
            Err(error) => {
                let Identity { namespace, name, .. } = &identity;
                tracing::warn!(kind, namespace, name, field = error.field, "can't decode an object");
                Event::Undecodable(identity, Undecodable { error: error.to_string(), json })
            }
        }
    }
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Object {
            metadata: Identity,
        }
        let json = Box::<RawValue>::deserialize(deserializer)?;
        let Object { metadata: identity } = serde_json::from_str(json.get()).map_err(serde::de::Error::custom)?;
        Ok(Self { identity, json })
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
