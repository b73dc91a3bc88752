//! What all Kubernetes objects have: a name, and perhaps an owner.

use std::{fmt, sync::Arc};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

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
}

impl Owned for ObjectMeta {
    fn owner(&self) -> Option<&str> {
        let controller = self.owner_references.iter().flatten().find(|owner| owner.controller == Some(true));
        controller.map(|owner| owner.uid.as_str())
    }
}
