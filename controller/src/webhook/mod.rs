//! The admission webhooks. The rules are in `trainyard_shared::admission`; here they get what they need looked up.

mod jobs;
mod review;

use std::sync::Arc;

use actix_web::{HttpResponse, web};
use kube::Client;
use prometheus::{HistogramVec, IntCounterVec, opts};
use trainyard_platform::{Process, server::read_body};
use trainyard_shared::{admission, findings::Findings, life::status_endpoint, render::Settings};

use self::review::{Answer, Request};
use crate::{
    cache::Cache,
    error::Error,
    queue::metrics::{registered, seconds},
};

/// A review holds an object twice, and the API server takes objects of up to 3 MiB.
const LARGEST_REVIEW: usize = 8 << 20;

#[derive(Clone, Copy)]
enum Hook {
    MutateJob,
    ValidateJob,
    ValidateRuntime,
}

const ROUTES: [(&str, Hook); 4] = [
    ("/mutate-trainer-kubeflow-org-v1alpha1-trainjob", Hook::MutateJob),
    ("/validate-trainer-kubeflow-org-v1alpha1-trainjob", Hook::ValidateJob),
    ("/validate-trainer-kubeflow-org-v1alpha1-trainingruntime", Hook::ValidateRuntime),
    ("/validate-trainer-kubeflow-org-v1alpha1-clustertrainingruntime", Hook::ValidateRuntime),
];

pub struct Webhooks {
    cache: Arc<Cache>,
    client: Client,
    settings: Settings,
    requests: IntCounterVec,
    latency: HistogramVec,
}

impl Webhooks {
    pub fn new(process: &Process, cache: Arc<Cache>, client: Client) -> prometheus::Result<Arc<Self>> {
        // No rule depends on the CA.
        let status = status_endpoint(&process.config, &process.namespace, String::new());
        let settings = Settings { status: process.config.feature_gates.train_job_status.then_some(status) };
        let requests = opts!("controller_runtime_webhook_requests_total", "Admission requests, by HTTP status code.");
        let latency = opts!("controller_runtime_webhook_latency_seconds", "How long admission requests take.");
        let requests = registered(IntCounterVec::new(requests, &["webhook", "code"]))?;
        let latency = registered(HistogramVec::new(seconds(latency)?, &["webhook"]))?;
        for (path, _) in ROUTES {
            requests.with_label_values(&[path, "200"]);
            requests.with_label_values(&[path, "500"]);
            latency.with_label_values(&[path]);
        }
        Ok(Arc::new(Self { cache, client, settings, requests, latency }))
    }

    pub fn route(self: &Arc<Self>, app: &mut web::ServiceConfig) {
        for (path, hook) in ROUTES {
            let this = self.clone();
            app.route(path, web::post().to(move |body| this.clone().serve(path, hook, body)));
        }
    }

    async fn serve(self: Arc<Self>, path: &str, hook: Hook, mut body: web::Payload) -> HttpResponse {
        let _timer = self.latency.with_label_values(&[path]).start_timer();
        let request = read_body(&mut body, LARGEST_REVIEW).await.ok().and_then(|body| Request::parse(&body));
        let response = match request {
            None => HttpResponse::BadRequest().body("expected an AdmissionReview with a request"),
            Some(request) => match self.review(hook, &request).await {
                Ok(answer) => HttpResponse::Ok().json(answer.to(&request)),
                Err(Error::Unreadable(problem)) => {
                    let findings = Findings { errors: vec![problem], warnings: Vec::new() };
                    HttpResponse::Ok().json(Answer::from(findings).to(&request))
                }
                // Not a refusal, so that the webhook's failure policy decides.
                Err(error) => {
                    tracing::warn!(webhook = path, %error, "can't review an object");
                    HttpResponse::InternalServerError().body(error.to_string())
                }
            },
        };
        self.requests.with_label_values(&[path, response.status().as_str()]).inc();
        response
    }

    async fn review(&self, hook: Hook, request: &Request) -> Result<Answer, Error> {
        if request.changes_nothing_checked() {
            return Ok(Answer::default());
        }
        match hook {
            Hook::MutateJob => self.mutate_job(&request.object()?, request.old_object().as_ref()).await,
            Hook::ValidateJob => {
                self.validate_job(&request.object()?, request.old_object().as_ref()).await.map(Answer::from)
            }
            Hook::ValidateRuntime => Ok(admission::check_runtime(&request.object()?).into()),
        }
    }
}
