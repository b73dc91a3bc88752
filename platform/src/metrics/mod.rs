//! Serves everything in prometheus' default registry at `/metrics`.

mod access;

use std::{sync::Arc, time::Duration};

use actix_web::{HttpRequest, HttpResponse, web};
use anyhow::Context;
use prometheus::{IntGauge, PullingGauge, TextEncoder, opts};
use rustls::ServerConfig;
use tokio::{sync::Mutex, time::sleep};
use trainyard_shared::config::{BindAddress, Metrics};

use self::access::Access;
use crate::{
    ApiServer, Certificate, Server,
    server::{Budget, prove},
};

pub fn serve(
    config: &Metrics,
    tls: &Arc<ServerConfig>,
    certificate: &Certificate,
    api: &ApiServer,
) -> anyhow::Result<()> {
    let BindAddress::On { host, port } = &config.bind_address else { return Ok(()) };
    describe_process(certificate.clone())?;
    let access = web::Data::new(config.auth.then(|| api.client(None).map(Access::new)).transpose()?);
    let routes = move |app: &mut web::ServiceConfig| {
        app.app_data(access.clone()).route("/metrics", web::get().to(scrape));
    };
    let tls = config.secure_serving.then(|| tls.clone());
    Server::start((host, *port), tls, 1, Budget::side("metrics"), routes).context("metrics.bindAddress").map(drop)
}

fn describe_process(certificate: Certificate) -> prometheus::Result<()> {
    let build = opts!("trainyard_build_info", "Always 1, with the version as a label.");
    let build = IntGauge::with_opts(build.const_label("version", env!("CARGO_PKG_VERSION")))?;
    build.set(1);
    prometheus::register(Box::new(build))?;
    prometheus::register(Box::new(PullingGauge::new(
        "trainyard_certificate_expiry_timestamp_seconds",
        "When the serving certificate expires, or 0 while there is none.",
        Box::new(move || certificate.expiry().unwrap_or(0) as f64),
    )?))
}

async fn scrape(request: HttpRequest, access: web::Data<Option<Access>>) -> HttpResponse {
    static TURN: Mutex<()> = Mutex::const_new(());
    if let Some(access) = access.as_ref() {
        if let Err(refusal) = access.check(request.headers()).await {
            return HttpResponse::build(refusal).body(refusal.to_string());
        }
        prove(&request, "scrapers");
    }
    // A page can be megabytes. Between two, the listener gets to close those who hold earlier ones unread. A mere
    // yield won't do, because actix polls a handler again before it gives up the thread.
    let _turn = TURN.lock().await;
    sleep(Duration::from_millis(1)).await;
    match TextEncoder::new().encode_to_string(&prometheus::gather()) {
        Ok(text) => HttpResponse::Ok().content_type("text/plain; version=0.0.4; charset=utf-8").body(text),
        Err(error) => HttpResponse::InternalServerError().body(error.to_string()),
    }
}
