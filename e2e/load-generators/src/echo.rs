//! The baseline: actix-web and rustls with the gateway's listener and TLS settings, and none of its work.

use std::path::PathBuf;

use actix_web::{HttpResponse, http::header::ContentType, web};
use trainyard_platform::{Certificate, Server, tls};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long)]
    port: u16,
    #[arg(long)]
    cert_dir: PathBuf,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let certificate = Certificate::default();
    certificate.follow(&arguments.cert_dir)?;
    let tls = tls::server_config(&Default::default(), false, certificate)?;
    let budget = trainyard_gateway::budget(&Default::default());
    let _server =
        Server::start(("127.0.0.1", arguments.port), Some(tls), trainyard_gateway::workers(), budget, |app| {
            let echo = |body: web::Bytes| async { HttpResponse::Ok().content_type(ContentType::json()).body(body) };
            app.default_service(web::to(echo));
        })?;
    std::future::pending().await
}
