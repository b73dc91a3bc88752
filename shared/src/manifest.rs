//! Users' manifests as text, which is small, until something has to be rendered from them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::{RawValue, to_raw_value};
use serde_with::skip_serializing_none;

use crate::{
    json,
    limits::{self, LARGE_BYTES, MOST_BYTES, Size},
    names::annotation::LAST_APPLIED,
};

/// Text whose length a user chooses. A cache sheds it if it is large, and whoever needs it then reads the object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bulk(Option<Box<str>>);

impl Bulk {
    pub fn new(text: impl Into<Box<str>>) -> Self {
        Self(Some(text.into()))
    }

    /// `None` once it is shed.
    pub fn text(&self) -> Option<&str> {
        self.0.as_deref()
    }

    pub fn is_large(&self) -> bool {
        self.text().is_none_or(|text| text.len() > LARGE_BYTES)
    }

    pub fn shed(&mut self) {
        if self.is_large() {
            self.0 = None;
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("{}", limits::too_large(.0))]
    TooLarge(String),
    #[error(transparent)]
    Malformed(#[from] json::Error),
}

/// Decodes JSON, unless that would take too much memory.
pub fn decode<T: DeserializeOwned>(json: &str) -> Result<T, Unreadable> {
    match Size::of_json(json.as_bytes()).excess_mappings() {
        Some(excess) => Err(Unreadable::TooLarge(excess)),
        None => Ok(json::decode(json)?),
    }
}

/// The parts of an object that admission and rendering read, each still undecoded.
#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
pub struct Parts<'a> {
    #[serde(borrow)]
    kind: Option<&'a RawValue>,
    #[serde(default)]
    metadata: Metadata<'a>,
    pub spec: Option<&'a RawValue>,
}

#[skip_serializing_none]
#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Metadata<'a> {
    #[serde(borrow)]
    name: Option<&'a RawValue>,
    generate_name: Option<&'a RawValue>,
    namespace: Option<&'a RawValue>,
    uid: Option<&'a RawValue>,
    generation: Option<&'a RawValue>,
    resource_version: Option<&'a RawValue>,
    labels: Option<&'a RawValue>,
    annotations: Option<Box<RawValue>>,
}

impl<'a> Parts<'a> {
    pub fn of(object: &'a str) -> serde_json::Result<Self> {
        let mut parts: Self = serde_json::from_str(object)?;
        let annotations = &mut parts.metadata.annotations;
        if let Some(own) = annotations.as_deref().and_then(without_last_applied) {
            *annotations = Some(own);
        }
        Ok(parts)
    }

    pub fn annotations(&self) -> Option<&RawValue> {
        self.metadata.annotations.as_deref()
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

/// The fields of a mapping. `None` for anything else, and for what is past the limit.
pub fn fields(mapping: &RawValue) -> Option<BTreeMap<String, &RawValue>> {
    serde_json::from_str(Some(mapping.get()).filter(|json| json.len() <= 2 * MOST_BYTES)?).ok()
}

fn without_last_applied(annotations: &RawValue) -> Option<Box<RawValue>> {
    let mut annotations = fields(annotations)?;
    annotations.remove(LAST_APPLIED)?;
    to_raw_value(&annotations).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::api::Runtime;

    #[test]
    fn bookkeeping_and_the_status_are_left_out() {
        let metadata = json!({"name": "a", "managedFields": [{}], "annotations": {LAST_APPLIED: "{}", "b": "c"}});
        let object = json!({"kind": "TrainJob", "metadata": metadata, "spec": {"x": 1}, "status": 7}).to_string();
        let parts: Value = serde_json::from_str(&Parts::of(&object).unwrap().to_json()).unwrap();
        let metadata = json!({"name": "a", "annotations": {"b": "c"}});
        assert_eq!(parts, json!({"kind": "TrainJob", "metadata": metadata, "spec": {"x": 1}}));
    }

    #[test]
    fn too_many_mappings_are_refused_undecoded() {
        let object = json!({"kind": "TrainingRuntime", "other": vec![json!({}); limits::MOST_MAPPINGS]});
        assert!(matches!(decode::<Runtime>(&object.to_string()), Err(Unreadable::TooLarge(_))));
    }

    #[test]
    fn only_large_text_is_shed() {
        for (length, is_kept) in [(LARGE_BYTES, true), (LARGE_BYTES + 1, false)] {
            let mut bulk = Bulk::new("x".repeat(length));
            bulk.shed();
            assert_eq!((bulk.text().is_some(), bulk.is_large()), (is_kept, !is_kept));
        }
    }
}
