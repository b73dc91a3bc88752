//! The route's answers.

use actix_http::{
    Response, StatusCode,
    body::{BoxBody, MessageBody},
    header::{self, HeaderValue},
};
use serde_json::json;
use trainyard_platform::server::BodyError;
use trainyard_shared::report::{Invalid, Repairs};

use crate::{auth::Denial, queue::Refusal, roster::Unknown};

pub type Answer = Response<BoxBody>;

pub enum Error {
    Body(BodyError),
    NoSuchRoute,
    Forbidden,
    Invalid(Invalid),
    NoSuchJob,
    Busy,
    Internal,
}

/// Always 200: the SDK throttles itself only after exactly that, and would otherwise post on every step.
pub fn accepted(json: impl MessageBody + 'static, repairs: Repairs) -> Answer {
    let mut response = respond(StatusCode::OK, json);
    for repair in repairs.iter() {
        if let Ok(warning) = HeaderValue::try_from(format!("299 - \"{}\"", repair.warning())) {
            response.headers_mut().append(header::WARNING, warning);
        }
    }
    response
}

impl Error {
    /// A `metav1.Status`.
    pub fn response(&self) -> Answer {
        let (code, reason, message) = match self {
            Self::Body(BodyError::TooLarge) => (413, "RequestEntityTooLarge", "Payload too large".into()),
            Self::Body(BodyError::TimedOut) => (408, "Timeout", "The body came too slowly".into()),
            Self::Body(BodyError::Broken) => (400, "BadRequest", "The body broke off".into()),
            Self::NoSuchRoute => (404, "NotFound", "Not found".into()),
            Self::Forbidden => (403, "Forbidden", "Forbidden".into()),
            Self::Invalid(problem) => (422, "Invalid", problem.to_string()),
            Self::NoSuchJob => (404, "NotFound", "Train job not found".into()),
            Self::Busy => (429, "TooManyRequests", "The token couldn't be reviewed in time; try again".into()),
            Self::Internal => (500, "InternalError", "Internal error".into()),
        };
        let status = json!({
            "kind": "Status", "apiVersion": "v1", "metadata": {},
            "status": "Failure", "message": message, "reason": reason, "code": code,
        });
        let code = StatusCode::from_u16(code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response = respond(code, status.to_string());
        if matches!(self, Self::Busy) {
            response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
        }
        response
    }
}

fn respond(code: StatusCode, json: impl MessageBody + 'static) -> Answer {
    let mut response = Response::with_body(code, json).map_into_boxed_body();
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

impl From<Denial> for Error {
    fn from(denial: Denial) -> Self {
        match denial {
            Denial::Forbidden => Self::Forbidden,
            Denial::Undecided => Self::Busy,
        }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::NoSuchJob => Self::NoSuchJob,
            Refusal::EarlierJob => Self::Forbidden,
        }
    }
}

impl From<Unknown> for Error {
    fn from(_: Unknown) -> Self {
        Self::Internal
    }
}
