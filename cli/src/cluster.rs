//! Requests to the cluster. Objects stay JSON, so that `-o json` loses no field.

use std::time::Duration;

use kube::{
    Client,
    api::{DeleteParams, GetParams, ListParams, Patch, PatchParams, PostParams, Preconditions},
    core::Request,
};
use serde_json::Value;
use trainyard_shared::{api::RuntimeKind, dns, duration, names::API_VERSION};

use crate::{connection::tls, problem::Kind};

/// Names go into URLs and selectors as they are.
pub fn name(text: &str) -> Result<String, &'static str> {
    if dns::is_safe_in_url(text) { Ok(text.into()) } else { Err("a name has only a-z, 0-9, '-' and '.'") }
}

#[derive(Clone)]
pub struct Cluster {
    pub client: Client,
    pub namespace: String,
    /// Its name in messages.
    pub server: String,
    timeout: Duration,
}

/// One of our kinds. Without a namespace: a cluster-scoped kind, or all namespaces.
pub fn trainer_api(plural: &str, namespace: Option<&str>) -> Request {
    let scope = namespace.map(|namespace| format!("namespaces/{namespace}/")).unwrap_or_default();
    Request::new(format!("/apis/{API_VERSION}/{scope}{plural}"))
}

impl Cluster {
    /// A `timeout` of zero means none.
    pub fn new(client: Client, namespace: String, server: String, timeout: Duration) -> Self {
        Self { client, namespace, server, timeout: if timeout.is_zero() { Duration::MAX } else { timeout } }
    }

    pub fn within(&self, namespace: &str) -> Self {
        Self { namespace: namespace.into(), ..self.clone() }
    }

    pub fn jobs(&self) -> Request {
        trainer_api("trainjobs", Some(&self.namespace))
    }

    pub fn runtimes(&self, kind: RuntimeKind) -> Request {
        match kind {
            RuntimeKind::Cluster => trainer_api("clustertrainingruntimes", None),
            RuntimeKind::Namespaced => trainer_api("trainingruntimes", Some(&self.namespace)),
        }
    }

    pub fn core(&self, plural: &str) -> Request {
        Request::new(format!("/api/v1/namespaces/{}/{plural}", self.namespace))
    }

    pub async fn get(&self, kind: &Request, name: &str) -> anyhow::Result<Option<Value>> {
        let request = self.client.request(kind.get(name, &GetParams::default())?);
        self.answer(async {
            match request.await {
                Err(kube::Error::Api(status)) if status.reason == "NotFound" && status.details.is_some() => Ok(None),
                answer => answer.map(Some),
            }
        })
        .await
    }

    /// All pages.
    pub async fn list(&self, kind: &Request, selection: &ListParams) -> anyhow::Result<Vec<Value>> {
        let (mut items, mut params) = (Vec::new(), selection.clone().limit(500));
        loop {
            let mut page: Value = self.answer(self.client.request(kind.list(&params)?)).await?;
            if let Some(Value::Array(more)) = page.get_mut("items") {
                items.append(more);
            }
            match page["metadata"]["continue"].as_str() {
                Some(token) if !token.is_empty() => params = params.continue_token(token),
                _ => return Ok(items),
            }
        }
    }

    /// Returns the object as it was stored.
    pub async fn create(&self, kind: &Request, object: &Value) -> anyhow::Result<Value> {
        let params = PostParams { field_manager: Some("kubectl-trainjob".into()), ..PostParams::default() };
        self.answer(self.client.request(kind.create(&params, serde_json::to_vec(object)?)?)).await
    }

    pub async fn patch(&self, kind: &Request, name: &str, patch: Value) -> anyhow::Result<Value> {
        let params = PatchParams { field_manager: Some("kubectl-trainjob".into()), ..PatchParams::default() };
        self.answer(self.client.request(kind.patch(name, &params, &Patch::Merge(patch))?)).await
    }

    /// Another object of the same name is left alone.
    pub async fn delete(&self, kind: &Request, name: &str, uid: &str) -> anyhow::Result<Value> {
        let only_this = Preconditions { uid: Some(uid.into()), resource_version: None };
        self.answer(self.client.request(kind.delete(name, &DeleteParams::background().preconditions(only_this))?)).await
    }

    /// Bounds the wait for a request, and puts its error into users' words.
    pub async fn answer<T>(&self, request: impl Future<Output = kube::Result<T>>) -> anyhow::Result<T> {
        self.in_time(request).await?.map_err(|error| self.explain(error))
    }

    pub async fn in_time<T>(&self, request: impl Future<Output = T>) -> anyhow::Result<T> {
        let late = || format!("{} didn't answer within {}", self.server, duration::format(self.timeout));
        Ok(tokio::time::timeout(self.timeout, request).await.map_err(|_| Kind::Disconnected.because(late()))?)
    }

    pub fn explain(&self, error: kube::Error) -> anyhow::Error {
        let server = &self.server;
        let problem = match error {
            kube::Error::Api(status) if status.code == 401 => {
                Kind::Forbidden.because(format!("{server} refuses your credentials"))
            }
            kube::Error::Api(status) if status.code == 404 && status.details.is_none() => Kind::NoApi
                .because(format!("{server} has no TrainJob API; install Trainyard, or choose another --context")),
            kube::Error::Api(status) => Kind::of_code(status.code).because(status.message),
            error @ (kube::Error::Service(_) | kube::Error::HyperError(_) | kube::Error::ReadEvents(_)) => {
                let cause = anyhow::Error::from(error).root_cause().to_string();
                Kind::Disconnected.because(format!("can't reach {server}: {}", tls::in_plain_words(&cause)))
            }
            error => return error.into(),
        };
        problem.into()
    }
}

#[cfg(test)]
pub mod tests {
    use std::{convert::Infallible, sync::Arc};

    use kube::client::Body;

    use super::*;

    /// A cluster whose API server is a function from a request's URI to a status code and a body, or to no answer.
    pub fn answering(answer: impl Fn(&str) -> Option<(u16, String)> + Send + Sync + 'static) -> Cluster {
        let answer = Arc::new(answer);
        let service = tower::service_fn(move |request: http::Request<Body>| {
            let answer = answer.clone();
            async move {
                // A paused clock moves only while every task waits.
                tokio::time::sleep(Duration::from_millis(100)).await;
                let Some((code, body)) = answer(&request.uri().to_string()) else {
                    return std::future::pending().await;
                };
                Ok::<_, Infallible>(http::Response::builder().status(code).body(Body::from(body.into_bytes())).unwrap())
            }
        });
        let client = Client::new(service, "vision");
        Cluster { client, namespace: "vision".into(), server: "server".into(), timeout: Duration::from_secs(30) }
    }
}
