//! Why a reconcile didn't finish. Each of these is retried, with a backoff per object.

use trainyard_shared::health::{Cause, Reason};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Something that the job's owner should know. It may quote the job's spec, so it goes to the status and not to
    /// the log.
    #[error("{}", .0.reason)]
    Blocked(Cause),
    /// A cache is behind the API server.
    #[error("the object has changed")]
    Stale,
    #[error(transparent)]
    Api(kube::Error),
    #[error("{0}")]
    Internal(String),
}

impl Error {
    pub fn blocked(reason: Reason, message: impl AsRef<str>) -> Self {
        Self::Blocked(Cause::new(reason, message))
    }

    pub fn internal(error: impl ToString) -> Self {
        Self::Internal(error.to_string())
    }

    /// Makes the API server's refusal of a write the job's own news. `what` is such as "ConfigMap x can't be created".
    pub fn shown(self, what: &str) -> Self {
        let Self::Api(kube::Error::Api(status)) = &self else { return self };
        let causes = status.details.iter().flat_map(|details| &details.causes);
        // The job is about to be deleted with its namespace.
        if causes.into_iter().any(|cause| cause.reason == "NamespaceTerminating") {
            return Self::Stale;
        }
        let is_passing = matches!(status.code, 401 | 408 | 429 | 502..) || status.message.contains("etcdserver");
        match status.code {
            _ if is_passing => self,
            404 => Self::blocked(Reason::CreateFailed, format!("{what}: its CRD is not installed")),
            _ => Self::blocked(Reason::CreateFailed, format!("{what}: {}", status.message)),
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
