//! The gateway's requests to the API server. Callers bring the budget.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use http::{HeaderMap, Method, Request, StatusCode, header};
use k8s_openapi::{
    api::{authentication::v1::TokenReview, coordination::v1::Lease},
    apimachinery::pkg::apis::meta::v1::Status,
};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tokio::{runtime::Handle, time::Instant};
use trainyard_shared::{
    history::{self, Record},
    names::{API_VERSION, STATUS_MANAGER},
    report::Report,
};

use crate::{
    clock::{self, Micros},
    cluster_time::ClusterTime,
    job::{Job, JobKey},
};

/// Short, so that requests to an API server that hangs don't hold the writer's places for long.
const DEADLINE: Duration = Duration::from_secs(10);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, thiserror::Error)]
pub enum Failure {
    #[error("no such object")]
    Gone,
    #[error("the API server doesn't serve this kind")]
    NotServed,
    #[error("the object has changed")]
    Conflict,
    #[error("{problem}")]
    Other { problem: String, retry_after: Option<Duration> },
}

impl Failure {
    pub fn other(problem: impl ToString) -> Self {
        Self::Other { problem: problem.to_string().chars().take(300).collect(), retry_after: None }
    }

    /// How long the API server has asked us to wait. Mostly zero.
    pub fn retry_after(&self) -> Duration {
        if let Self::Other { retry_after: Some(wait), .. } = self { *wait } else { Duration::ZERO }
    }
}

#[derive(Clone)]
pub struct Api {
    client: kube::Client,
    runtime: Handle,
    time: Arc<ClusterTime>,
}

impl Api {
    pub fn new(client: kube::Client) -> Self {
        Self { client, runtime: Handle::current(), time: Arc::default() }
    }

    /// The API server's clock, as its replies show it.
    pub fn time(&self) -> &ClusterTime {
        &self.time
    }

    /// A connection lives on the runtime that opened it, and those of the HTTP workers end before the flush. So
    /// whatever a request handler asks of the API server goes through here.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.runtime.spawn(task);
    }

    pub async fn job(&self, job: &JobKey) -> Result<Job, Failure> {
        let (namespace, name) = job.parts();
        self.get(&format!("/apis/{API_VERSION}/namespaces/{namespace}/trainjobs/{name}")).await
    }

    /// Stores a report, if the job still has this `version`. Returns the job as it is afterwards.
    pub async fn apply_status(
        &self,
        job: &JobKey,
        version: &str,
        observed: Micros,
        json: &[u8],
    ) -> Result<Job, Failure> {
        let (namespace, name) = job.parts();
        let metadata = json!({"namespace": namespace, "name": name, "resourceVersion": version});
        let observed = clock::timestamp(observed);
        let head = format!(r#"{{"apiVersion":"{API_VERSION}","kind":"TrainJob","metadata":{metadata},"status":"#);
        let status = format!(r#"{{"trainerStatus":{{"observedTime":"{observed:.6}","#);
        let body = [head.as_bytes(), status.as_bytes(), Report::members(json), b"}}}"].concat();
        let path = format!("/apis/{}?fieldManager={STATUS_MANAGER}&force=true", job.audience());
        self.send(Method::PATCH, &path, body).await
    }

    pub async fn record(&self, job: &JobKey) -> Result<Record, Failure> {
        self.get(&format!("{}/{}", records_path(job), job.parts().1)).await
    }

    /// Replaces the record that `exists`, or creates one.
    pub async fn put_record(&self, job: &JobKey, exists: bool, object: &Value) -> Result<(), Failure> {
        let (method, name) =
            if exists { (Method::PUT, format!("/{}", job.parts().1)) } else { (Method::POST, "".into()) };
        let path = format!("{}{name}?fieldManager={STATUS_MANAGER}", records_path(job));
        self.send::<IgnoredAny>(method, &path, object.to_string().into()).await.map(drop)
    }

    /// The reply repeats the token, so it must not be logged.
    pub async fn review(&self, token: &str, audience: &str) -> Result<TokenReview, Failure> {
        let spec = json!({"token": token, "audiences": [audience]});
        let body = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenReview", "spec": spec});
        let reply = self.send(Method::POST, "/apis/authentication.k8s.io/v1/tokenreviews", body.to_string().into());
        reply.await.map_err(|failure| match failure {
            Failure::Other { problem, .. } if token.split('.').any(|part| quotes(&problem, part)) => {
                Failure::other("an error that quotes the token")
            }
            failure => failure,
        })
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Failure> {
        self.send(Method::GET, path, vec![]).await
    }

    pub async fn apply_lease(&self, namespace: &str, name: &str, lease: &Lease) -> Result<(), Failure> {
        let path = format!("/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases/{name}");
        let body = serde_json::to_vec(lease).map_err(Failure::other)?;
        let path = format!("{path}?fieldManager={STATUS_MANAGER}&force=true");
        self.send::<IgnoredAny>(Method::PATCH, &path, body).await.map(drop)
    }

    async fn send<T: DeserializeOwned>(&self, method: Method, path: &str, body: Vec<u8>) -> Result<T, Failure> {
        let format = if method == Method::PATCH { "application/apply-patch+yaml" } else { "application/json" };
        let request = Request::builder().method(method).uri(path).header(header::CONTENT_TYPE, format);
        let request = request.body(body.into()).map_err(Failure::other)?;
        let exchange = async {
            let (head, body) = self.client.send(request).await?.into_parts();
            Ok::<_, kube::Error>((head, body.collect_bytes().await?))
        };
        let asked = Instant::now();
        let reply = tokio::time::timeout(DEADLINE, exchange).await;
        let (head, body) = reply.map_err(|_| Failure::other("no answer in time"))?.map_err(Failure::other)?;
        if !head.status.is_success() {
            return Err(refusal(&head, &body));
        }
        if let Some(date) = head.headers.get(header::DATE) {
            self.time.learn(date.as_bytes(), asked);
        }
        // Serde's message may quote the reply.
        serde_json::from_slice(&body).map_err(|_| Failure::other("an unreadable reply"))
    }
}

fn records_path(job: &JobKey) -> String {
    format!("/apis/{}/namespaces/{}/{}", history::resource().api_version, job.parts().0, history::PLURAL)
}

/// A reply's `Retry-After` in seconds, within reason.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let seconds = headers.get(header::RETRY_AFTER)?.to_str().ok()?.parse().ok()?;
    Some(Duration::from_secs(seconds).min(LONGEST_RETRY_AFTER))
}

fn quotes(text: &str, part: &str) -> bool {
    part.get(..16).is_some_and(|start| text.contains(start))
}

fn refusal(head: &http::response::Parts, body: &Bytes) -> Failure {
    let status: Status = serde_json::from_slice(body).unwrap_or_default();
    match head.status {
        // An API server that doesn't serve the kind yet also says 404, but names no object.
        StatusCode::NOT_FOUND if status.details.is_some_and(|details| details.name.is_some()) => Failure::Gone,
        StatusCode::NOT_FOUND => Failure::NotServed,
        StatusCode::CONFLICT => Failure::Conflict,
        code => Failure::Other {
            problem: format!("{code}: {:.300}", status.message.unwrap_or_default()),
            retry_after: retry_after(&head.headers),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(code: u16, body: &'static str) -> Failure {
        let reply = http::Response::builder().status(code).header("Retry-After", "3").body(()).unwrap();
        refusal(&reply.into_parts().0, &Bytes::from(body))
    }

    #[test]
    fn only_a_404_that_names_the_object_means_that_it_is_gone() {
        assert!(matches!(failure(404, r#"{"details": {"name": "job"}}"#), Failure::Gone));
        assert!(matches!(failure(404, "404 page not found"), Failure::NotServed));
    }

    #[test]
    fn retry_after_is_passed_on() {
        assert!(matches!(failure(429, ""), Failure::Other { retry_after: Some(wait), .. } if wait.as_secs() == 3));
    }
}
