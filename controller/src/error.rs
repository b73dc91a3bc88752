//! Why a request to the API server, or an admission review, didn't succeed.

use trainyard_shared::{
    health::{Cause, Reason},
    life::Setback,
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It may quote a job's spec, so it goes to the job's owner and not to the log.
    #[error("an object can't be read")]
    Unreadable(String),
    /// A cache is behind the API server.
    #[error("the object has changed")]
    Stale,
    /// A review has met large text at a desk that has no room for it.
    #[error("the review needs more room")]
    NeedsRoom,
    #[error("too many manifests are being checked at once; try again")]
    Busy,
    #[error(transparent)]
    Api(kube::Error),
    #[error("{0}")]
    Internal(String),
}

impl Error {
    pub fn internal(error: impl ToString) -> Self {
        Self::Internal(error.to_string())
    }

    pub fn unreadable(problem: impl AsRef<str>) -> Self {
        Self::Unreadable(Cause::new(Reason::InvalidSpec, problem).message)
    }

    /// The same in a plan's terms.
    pub fn setback(&self) -> Setback {
        let status = match self {
            Self::Stale => return Setback::Conflict,
            Self::Unreadable(_) | Self::NeedsRoom | Self::Busy | Self::Internal(_) => return Setback::Unavailable,
            Self::Api(kube::Error::Api(status)) => status,
            Self::Api(_) => return Setback::Unavailable,
        };
        let mut causes = status.details.iter().flat_map(|details| &details.causes);
        match status.code {
            // The job is about to be deleted with its namespace.
            _ if causes.any(|cause| cause.reason == "NamespaceTerminating") => Setback::Conflict,
            401 | 408 | 429 | 502.. => Setback::Unavailable,
            _ if status.message.contains("etcdserver") => Setback::Unavailable,
            404 => Setback::Refused("its CRD is not installed".into()),
            _ => Setback::Refused(status.message.clone()),
        }
    }
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        match &error {
            kube::Error::Api(status) if status.code == 409 => Self::Stale,
            _ => Self::Api(error),
        }
    }
}

impl From<kube::core::request::Error> for Error {
    fn from(error: kube::core::request::Error) -> Self {
        Self::internal(error)
    }
}
