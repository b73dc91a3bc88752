//! Asks the cluster for a job's record.

use kube::{Resource, api::DynamicObject, core::Request};
use trainyard_shared::history::{self, Curves, Record};

use crate::{cluster::Cluster, job::Job};

/// What became of asking for the record. Without one, a run has only the report in the job's status.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Stored {
    Found,
    /// The job has none yet, or the gateway doesn't record.
    #[default]
    Missing,
    NoCrd,
    Forbidden,
}

impl Stored {
    /// Why there are no stored curves, for people.
    pub fn note(self) -> Option<&'static str> {
        match self {
            Self::Found => None,
            Self::Missing => Some("No curves are stored. Those of a running job come within a minute of its reports."),
            Self::NoCrd => Some("This cluster stores no curves: it lacks Trainyard's TrainJobHistory CRD."),
            Self::Forbidden => Some("You may not read stored curves: ask for get on trainjobhistories.trainyard.io."),
        }
    }
}

pub async fn fetch(cluster: &Cluster, job: &Job) -> anyhow::Result<(Stored, Curves)> {
    let kind = Request::new(DynamicObject::url_path(&history::resource(), Some(&job.namespace)));
    let request = cluster.client.request::<Record>(kind.get(&job.name, &Default::default())?);
    let absence = match cluster.in_time(request).await? {
        Ok(record) => {
            let curves = record.curves_of(&job.uid);
            return Ok((if curves.is_empty() { Stored::Missing } else { Stored::Found }, curves));
        }
        Err(kube::Error::Api(status)) if status.code == 403 => Stored::Forbidden,
        // Only an API server that knows the kind names the object that it lacks.
        Err(kube::Error::Api(status)) if status.code == 404 => {
            let is_named = status.details.is_some_and(|details| !details.name.is_empty());
            if is_named { Stored::Missing } else { Stored::NoCrd }
        }
        Err(error) => return Err(cluster.explain(error)),
    };
    Ok((absence, Curves::default()))
}
