//! A report's shape. Its leaves stay text that is borrowed from the body, whatever their type.

use std::{fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor, value::MapAccessDeserializer},
};
use serde_json::value::RawValue;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Body<'a> {
    #[serde(borrow)]
    trainer_status: Option<Object<Status<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status<'a> {
    #[serde(borrow)]
    pub progress_percentage: Option<&'a RawValue>,
    #[serde(borrow)]
    pub estimated_remaining_seconds: Option<&'a RawValue>,
    #[serde(borrow)]
    pub last_updated_time: Option<&'a RawValue>,
    #[serde(borrow)]
    pub metrics: Option<Vec<Entry<'a>>>,
}

pub type Entry<'a> = Option<Object<Metric<'a>>>;

#[derive(Deserialize)]
pub struct Metric<'a> {
    #[serde(borrow)]
    pub name: Option<&'a RawValue>,
    #[serde(borrow)]
    pub value: Option<&'a RawValue>,
}

pub fn read(body: &str) -> serde_json::Result<Option<Status<'_>>> {
    let body: Option<Object<Body>> = serde_json::from_str(body)?;
    Ok(body.and_then(|body| body.0.trainer_status).map(|status| status.0))
}

/// Serde would also read a struct from an array.
pub struct Object<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Members<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Members<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(members))
            }
        }
        deserializer.deserialize_map(Members(PhantomData)).map(Self)
    }
}
