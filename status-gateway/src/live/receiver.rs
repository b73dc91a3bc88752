//! Requests to the remote write receiver, with the specification's rules on retries.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, anyhow, ensure};
use bytes::Bytes;
use http::{StatusCode, header};
use reqwest::{Client, Response, Url, redirect};
use tokio::{
    sync::Mutex,
    time::{Instant, sleep},
};
use trainyard_shared::{config::RemoteWrite, errors::causes};

use super::wire::Request;
use crate::{
    api,
    metrics::{Metrics, Seldom},
    trust,
};

const DEADLINE: Duration = Duration::from_secs(15);
const BACKOFFS: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(8));
/// No query sees samples this old as current. Without an end, a request that always fails would block its lane.
const GIVE_UP_AFTER: Duration = Duration::from_mins(5);
/// The CA file may be replaced.
const CLIENT_LIFETIME: Duration = Duration::from_mins(1);

pub struct Receiver {
    url: Url,
    settings: RemoteWrite,
    /// With when it was made.
    client: Mutex<(Client, Instant)>,
    metrics: Arc<Metrics>,
    complaints: Seldom,
}

enum Failure {
    /// With how long the receiver has asked us to wait.
    Passing(anyhow::Error, Option<Duration>),
    /// The same request would be refused again.
    Refused(anyhow::Error),
}

impl Receiver {
    /// `None` if there is none. Settings that can't work are an error now, rather than a warning at each request.
    pub async fn new(settings: &RemoteWrite, metrics: Arc<Metrics>) -> anyhow::Result<Option<Self>> {
        let Some(url) = &settings.url else { return Ok(None) };
        let url = url.parse().context("statusServer.remoteWrite.url is no valid URL")?;
        let client = Mutex::new((client(&url, settings).await?, Instant::now()));
        let receiver = Self { url, settings: settings.clone(), client, metrics, complaints: Seldom::default() };
        receiver.token().await?;
        Ok(Some(receiver))
    }

    pub(super) async fn deliver(&self, request: Request) {
        let (metrics, began, mut backoff) = (&self.metrics.remote_write, Instant::now(), BACKOFFS.0);
        loop {
            match self.post(request.body.clone()).await {
                Ok(()) => {
                    metrics.sent.inc();
                    return metrics.samples.inc_by(request.samples as u64);
                }
                Err(Failure::Passing(error, wait)) if began.elapsed() < GIVE_UP_AFTER => {
                    metrics.retried.inc();
                    self.complain(&error, "remote write failed, and is tried again");
                    sleep(backoff.mul_f64(0.5 + fastrand::f64() / 2.0).max(wait.unwrap_or_default())).await;
                    backoff = (2 * backoff).min(BACKOFFS.1);
                }
                Err(Failure::Passing(error, _) | Failure::Refused(error)) => {
                    metrics.refused.inc();
                    return self.complain(&error, "remote write failed, and its samples are dropped");
                }
            }
        }
    }

    async fn post(&self, body: Bytes) -> Result<(), Failure> {
        let response = self.exchange(body).await.map_err(|error| Failure::Passing(error, None))?;
        let (code, wait) = (response.status(), api::retry_after(response.headers()));
        if code.is_success() {
            Ok(())
        } else if code.is_server_error() || code == StatusCode::TOO_MANY_REQUESTS {
            Err(Failure::Passing(explanation(response).await, wait))
        } else {
            Err(Failure::Refused(explanation(response).await))
        }
    }

    async fn exchange(&self, body: Bytes) -> anyhow::Result<Response> {
        let mut request = (self.client.lock().await.0.post(self.url.clone()))
            .header(header::CONTENT_TYPE, "application/x-protobuf")
            .header(header::CONTENT_ENCODING, "snappy")
            .header("X-Prometheus-Remote-Write-Version", "0.1.0");
        if let Some(token) = self.token().await? {
            request = request.bearer_auth(token);
        }
        match request.body(body).send().await {
            Ok(response) => Ok(response),
            Err(error) => {
                self.renew_old_client().await?;
                // The URL may hold a password.
                Err(error.without_url().into())
            }
        }
    }

    async fn renew_old_client(&self) -> anyhow::Result<()> {
        let mut current = self.client.lock().await;
        if current.1.elapsed() >= CLIENT_LIFETIME {
            *current = (client(&self.url, &self.settings).await?, Instant::now());
        }
        Ok(())
    }

    async fn token(&self) -> anyhow::Result<Option<String>> {
        let Some(path) = &self.settings.bearer_token_file else { return Ok(None) };
        let field = || format!("statusServer.remoteWrite.bearerTokenFile {path}");
        let text = tokio::fs::read_to_string(path).await.with_context(field)?;
        let token = text.trim();
        let is_a_token = !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
        ensure!(is_a_token, "{} must hold the token alone: one word of ASCII, without a byte order mark", field());
        Ok(Some(token.into()))
    }

    fn complain(&self, error: &anyhow::Error, message: &str) {
        if self.complaints.is_due() {
            tracing::warn!(error = %causes(error), "{message}");
        }
    }
}

async fn client(url: &Url, settings: &RemoteWrite) -> anyhow::Result<Client> {
    let agent = concat!("trainyard-gateway/", env!("CARGO_PKG_VERSION"));
    // Most redirects would turn the POST into a GET, whose 200 would hide that nothing arrives.
    let mut builder = Client::builder().user_agent(agent).timeout(DEADLINE).redirect(redirect::Policy::none());
    if url.scheme() == "http" {
        // The system need not have any CAs then.
        builder = builder.tls_certs_only([]);
    }
    trust::client(builder, "statusServer.remoteWrite.caFile", settings.ca_file.as_deref()).await
}

/// The code, and the start of the body, in which a receiver says what is wrong.
async fn explanation(mut response: Response) -> anyhow::Error {
    let start = response.chunk().await.ok().flatten().unwrap_or_default();
    anyhow!("{}: {:.300}", response.status(), String::from_utf8_lossy(&start).trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_request_that_is_never_answered_is_given_up_after_five_minutes() {
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = Some(format!("http://{}/write", silent.local_addr().unwrap()));
        let metrics = Arc::new(Metrics::register(&prometheus::Registry::new()).unwrap());
        let receiver = Receiver::new(&RemoteWrite { url, ..RemoteWrite::default() }, metrics.clone()).await;
        let (receiver, began) = (receiver.unwrap().unwrap(), Instant::now());
        let delivery = receiver.deliver(Request { body: Bytes::new(), samples: 1 });
        assert!(tokio::time::timeout(Duration::from_mins(6), delivery).await.is_ok());
        assert!(began.elapsed() >= Duration::from_mins(5));
        assert_eq!([metrics.remote_write.refused.get(), metrics.remote_write.samples.get()], [1, 0]);
    }
}
