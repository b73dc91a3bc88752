//! The AdmissionReview on the wire. Kube's types for it would refuse a whole review for one undecodable field, and
//! give a refusal no code.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use trainyard_shared::{findings::Findings, health::Options};

use crate::error::Error;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Request {
    uid: String,
    namespace: Option<String>,
    object: Value,
    old_object: Value,
}

impl Request {
    pub fn parse(body: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct Review {
            request: Request,
        }
        let Review { mut request } = serde_json::from_slice(body).ok()?;
        if let (Some(metadata), Some(namespace)) = (request.object.get_mut("metadata"), request.namespace.take()) {
            metadata.as_object_mut()?.entry("namespace").or_insert(namespace.into());
        }
        Some(request)
    }

    /// A suspend, a resume and a finalizer's removal always pass, whatever today's rules think of the object.
    pub fn changes_nothing_checked(&self) -> bool {
        let (old, new) = (&self.old_object, &self.object);
        let keys = [old, new].into_iter().flat_map(|object| object["spec"].as_object()).flat_map(|spec| spec.keys());
        let option = |object: &'_ Value, key: &str| object["metadata"]["annotations"][key].clone();
        new.is_null()
            || (!old.is_null()
                && keys.filter(|key| *key != "suspend").all(|key| old["spec"][key] == new["spec"][key])
                && Options::KEYS.iter().all(|key| option(old, key) == option(new, key)))
    }

    /// A mutating webhook is called before the schema is checked, so any field may have any type.
    pub fn object<T: DeserializeOwned>(&self) -> Result<T, Error> {
        decode(&self.object).map_err(|error| {
            let (json, mut track) = (self.object.clone(), serde_path_to_error::Track::new());
            let _ = T::deserialize(serde_path_to_error::Deserializer::new(json, &mut track));
            Error::unreadable(format!("{}: {error}", track.path()))
        })
    }

    pub fn old_object<T: DeserializeOwned>(&self) -> Option<T> {
        decode(&self.old_object).ok()
    }
}

/// The status is no business of admission's, and must not get in its way.
fn decode<T: DeserializeOwned>(object: &Value) -> serde_json::Result<T> {
    let mut object = object.clone();
    object.as_object_mut().map(|fields| fields.remove("status"));
    serde_json::from_value(object)
}

#[derive(Default)]
pub struct Answer {
    pub findings: Findings,
    /// JSON-patch operations.
    pub changes: Vec<Value>,
}

impl From<Findings> for Answer {
    fn from(findings: Findings) -> Self {
        Self { findings, changes: Vec::new() }
    }
}

impl Answer {
    pub fn to(self, request: &Request) -> Value {
        let refusal = self.findings.refusal();
        let mut response =
            json!({ "uid": request.uid, "allowed": refusal.is_none(), "warnings": self.findings.warnings });
        if let Some(message) = refusal {
            response["status"] = json!({ "code": 403, "reason": "Forbidden", "message": message });
        } else if !self.changes.is_empty() {
            response["patchType"] = json!("JSONPatch");
            response["patch"] = json!(STANDARD.encode(Value::from(self.changes).to_string()));
        }
        json!({ "apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response })
    }
}
