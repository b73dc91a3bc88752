//! An error that says what kind it is, so that the web view can tell a refusal from an outage.

use serde::Serialize;
use trainyard_shared::errors::causes;

use crate::screen::text;

#[derive(Debug, Clone, PartialEq, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    pub kind: Kind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    /// The request lacks the web view's secret.
    Unauthorized,
    Forbidden,
    NotFound,
    /// The cluster has no TrainJobs at all.
    NoApi,
    Conflict,
    Invalid,
    Disconnected,
    Failed,
}

impl Kind {
    pub fn because(self, message: impl Into<String>) -> Problem {
        Problem { kind: self, message: message.into() }
    }

    /// Of an API server's answer.
    pub fn of_code(code: u16) -> Self {
        match code {
            401 | 403 => Self::Forbidden,
            404 => Self::NotFound,
            409 => Self::Conflict,
            400 | 422 => Self::Invalid,
            502..=504 => Self::Disconnected,
            _ => Self::Failed,
        }
    }
}

impl From<&anyhow::Error> for Problem {
    fn from(error: &anyhow::Error) -> Self {
        let kind = error.downcast_ref::<Self>().map_or(Kind::Failed, |problem| problem.kind);
        kind.because(text::line(&causes(error)))
    }
}

impl From<anyhow::Error> for Problem {
    fn from(error: anyhow::Error) -> Self {
        Self::from(&error)
    }
}
