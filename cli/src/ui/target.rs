//! The job that a request is about.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use trainyard_shared::dns;

use super::View;
use crate::{
    cluster::Cluster,
    job::Job,
    problem::{Kind, Problem},
};

/// As a URL gave it, so not yet checked.
#[derive(Deserialize, Serialize)]
pub struct Address {
    pub namespace: String,
    pub name: String,
}

pub struct Target {
    /// In the job's namespace.
    pub cluster: Cluster,
    pub object: Value,
    pub job: Job,
}

impl Target {
    pub async fn fetch(view: &View, Address { namespace, name }: &Address) -> Result<Self, Problem> {
        if !dns::is_label(namespace) || !dns::is_subdomain(name) {
            return Err(Kind::Invalid.because("a namespace or a job's name has only a-z, 0-9, '-' and '.'"));
        }
        let shown = &view.cluster.namespace;
        if !view.all_namespaces && namespace != shown {
            let message = format!("this web view shows only namespace {shown}; start one with -n {namespace}, or -A");
            return Err(Kind::Forbidden.because(message));
        }
        let cluster = view.cluster.within(namespace);
        let missing = || Kind::NotFound.because(format!("there is no TrainJob {name} in namespace {namespace}"));
        let object = cluster.get(&cluster.jobs(), name).await?.ok_or_else(missing)?;
        Ok(Self { job: read(&object)?, cluster, object })
    }
}

/// A job whose status can't be read is shown without it, so that it can still be found and deleted.
pub fn read(object: &Value) -> anyhow::Result<Job> {
    Job::read(object).or_else(|error| {
        let status = json!({"phase": "Unknown", "message": format!("Can't read {error:#}")});
        Job::read(&json!({"metadata": object["metadata"], "spec": object["spec"], "status": status}))
    })
}
