//! `metrics.auth`: the API server says who a scraper is, and whether it may `get` the URL `/metrics`.

use std::{collections::HashMap, time::Duration};

use actix_web::http::{StatusCode, header::HeaderMap};
use kube::Client;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::{Limiter, server::bearer};

/// How long a scraper that was let in needs no new review. Refusals aren't remembered, so a new grant works at once.
const REMEMBER: Duration = Duration::from_secs(60);

pub struct Access {
    client: Client,
    allowed: Mutex<HashMap<String, Instant>>,
    /// Anyone who can reach the port can ask for a review.
    budget: Limiter,
}

impl Access {
    pub fn new(client: Client) -> Self {
        Self { client, allowed: Mutex::default(), budget: Limiter::new(5.0, 20) }
    }

    pub async fn check(&self, headers: &HeaderMap) -> Result<(), StatusCode> {
        let token = bearer(headers).ok_or(StatusCode::UNAUTHORIZED)?;
        let age = self.allowed.lock().get(token).map(Instant::elapsed);
        if age.is_some_and(|age| age < REMEMBER) {
            return Ok(());
        }
        // A flood of bad tokens mustn't lock out the scrapers that we know.
        if age.is_none() && !self.budget.try_acquire() {
            return Err(StatusCode::TOO_MANY_REQUESTS);
        }
        let verdict = self.review(token).await;
        let mut allowed = self.allowed.lock();
        allowed.retain(|known, reviewed| known != token && reviewed.elapsed() < 10 * REMEMBER);
        if verdict.is_ok() {
            allowed.insert(token.into(), Instant::now());
        }
        verdict
    }

    async fn review(&self, token: &str) -> Result<(), StatusCode> {
        let identity = self.ask("authentication.k8s.io/v1/tokenreviews", json!({"token": token})).await?;
        if identity["authenticated"] != true {
            return Err(StatusCode::UNAUTHORIZED);
        }
        let user = &identity["user"];
        let question = json!({
            "user": user["username"], "uid": user["uid"], "groups": user["groups"], "extra": user["extra"],
            "nonResourceAttributes": {"path": "/metrics", "verb": "get"},
        });
        let decision = self.ask("authorization.k8s.io/v1/subjectaccessreviews", question).await?;
        if decision["allowed"] == true { Ok(()) } else { Err(StatusCode::FORBIDDEN) }
    }

    /// Creates a review, and returns its status.
    async fn ask(&self, resource: &str, spec: Value) -> Result<Value, StatusCode> {
        let request = http::Request::post(format!("/apis/{resource}"))
            .header("content-type", "application/json")
            .body(json!({"spec": spec}).to_string().into_bytes())
            .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
        let mut review: Value = self.client.request(request).await.map_err(|error| {
            tracing::warn!(resource, %error, "can't review a scraper");
            StatusCode::SERVICE_UNAVAILABLE
        })?;
        Ok(review.get_mut("status").map(Value::take).unwrap_or_default())
    }
}
