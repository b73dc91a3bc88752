//! What all Kubernetes objects have: a name, and perhaps an owner.

use std::{
    fmt,
    hash::{BuildHasher, Hash, RandomState},
    sync::{Arc, LazyLock},
};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use crate::text::clip;

/// A UID has 36 characters, but the API server lets an owner reference hold any text.
pub(crate) const LONGEST_UID: usize = 64;

/// Stands for a value that is only ever compared. It means nothing to another process, so it is never stored.
pub fn digest(value: impl Hash) -> u64 {
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    HASHER.hash_one(value)
}

/// Declares the parts of a stored object that are read. All of them are optional.
macro_rules! parts {
    ($($name:ident { $($field:ident: $type:ty),* })*) => {$(
        #[derive(Default, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct $name { $($field: $type),* }
    )*};
}
pub(crate) use parts;

/// An object's namespace and name. The namespace of a cluster-scoped object is empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub namespace: Arc<str>,
    pub name: Arc<str>,
}

impl Key {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }

    /// Another object in the same namespace.
    pub fn sibling(&self, name: &str) -> Self {
        Self { namespace: self.namespace.clone(), name: name.into() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

pub trait Owned {
    /// The UID of its controller owner.
    fn owner(&self) -> Option<&str>;

    /// By UID, because an earlier object of the owner's name may have left it behind.
    fn belongs_to(&self, uid: &str) -> bool {
        self.owner() == Some(uid)
    }

    /// The owner, for a cache.
    fn kept_owner(&self) -> Option<Box<str>> {
        self.owner().map(|uid| clip(uid, LONGEST_UID).into())
    }
}

impl Owned for ObjectMeta {
    fn owner(&self) -> Option<&str> {
        let controller = self.owner_references.iter().flatten().find(|owner| owner.controller == Some(true));
        controller.map(|owner| owner.uid.as_str())
    }
}
