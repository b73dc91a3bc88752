//! All that the web view answers. Nothing is passed on to the API server as it came.

use std::fmt::Display;

use actix_web::{
    HttpRequest, HttpResponse, ResponseError,
    http::StatusCode,
    middleware::from_fn,
    web::{self, Data, Json, JsonConfig, QueryConfig, ServiceConfig},
};
use serde_json::{Value, json};

use super::{View, actions, charts, compare, detail, files, guard, jobs, logs, sparklines};
use crate::problem::{Kind, Problem};

const LARGEST_BODY: usize = 64 << 10;

pub fn add(app: &mut ServiceConfig) {
    let job = web::scope("/jobs/{namespace}/{name}")
        .service(web::resource("").get(detail::job))
        .service(web::resource("/manifest").get(detail::manifest))
        .service(web::resource("/curves").get(charts::of_job))
        .service(web::resource("/logs").get(logs::stream))
        .service(web::resource("/suspend").post(actions::suspend))
        .service(web::resource("/resume").post(actions::resume))
        .service(web::resource("/rerun").post(actions::rerun))
        .service(web::resource("/delete").post(actions::delete))
        .default_service(web::to(unknown));
    let api = web::scope("/api")
        .wrap(from_fn(guard::only_with_the_secret))
        .service(web::resource("/session").get(session))
        .service(web::resource("/jobs").get(jobs::changes))
        .service(web::resource("/sparklines").post(sparklines::of_rows))
        .service(web::resource("/compare").get(compare::runs))
        .service(job)
        .default_service(web::to(unknown));
    app.app_data(JsonConfig::default().limit(LARGEST_BODY).error_handler(invalid))
        .app_data(QueryConfig::default().error_handler(invalid))
        .service(api)
        .service(web::resource("/assets/{path:.*}").get(files::asset))
        .service(web::resource("/{view:.*}").get(files::page));
}

async fn session(view: Data<View>) -> Json<Value> {
    Json(json!({
        "server": view.cluster.server,
        "namespace": view.cluster.namespace,
        "allNamespaces": view.all_namespaces,
        "version": env!("CARGO_PKG_VERSION"),
    }))
}

async fn unknown() -> Result<HttpResponse, Problem> {
    Err(Kind::NotFound.because("the web view has no such route"))
}

fn invalid(error: impl Display, _: &HttpRequest) -> actix_web::Error {
    Kind::Invalid.because(error.to_string()).into()
}

impl ResponseError for Problem {
    fn status_code(&self) -> StatusCode {
        match self.kind {
            Kind::Unauthorized => StatusCode::UNAUTHORIZED,
            Kind::Forbidden => StatusCode::FORBIDDEN,
            Kind::NotFound | Kind::NoApi => StatusCode::NOT_FOUND,
            Kind::Conflict => StatusCode::CONFLICT,
            Kind::Invalid => StatusCode::BAD_REQUEST,
            Kind::Disconnected => StatusCode::BAD_GATEWAY,
            Kind::Failed => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    fn error_response(&self) -> HttpResponse {
        HttpResponse::build(self.status_code()).json(json!({"error": self}))
    }
}
