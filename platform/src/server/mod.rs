//! HTTP listeners for actix-web routes.
//!
//! They are put together from actix's parts, because its `HttpServer` always offers HTTP/2, has no write timeout,
//! and stops accepting while 256 clients dawdle in their handshakes.

mod bearer;
mod body;
pub mod descriptors;
mod socket;

use std::{net::TcpListener, sync::Arc, time::Duration};

use actix_http::{HttpService, Protocol};
use actix_server::{GracefulShutdownSignal, ServerHandle};
use actix_service::{IntoServiceFactory, ServiceFactory, ServiceFactoryExt, fn_service, map_config};
use actix_web::{App, dev::AppConfig, web::ServiceConfig};
use anyhow::Context;
use rustls::ServerConfig;
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;
use tokio_util::either::Either;

use self::socket::Socket;
pub use self::{
    bearer::bearer,
    body::{BodyError, read_body},
};

/// For the handshake, for a request's head and for its body, each.
const READ_TIMEOUT: Duration = Duration::from_secs(10);
const WRITE_TIMEOUT: Duration = Duration::from_secs(10);
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);

type Routes = Arc<dyn Fn(&mut ServiceConfig) + Send + Sync>;

/// A running listener. It goes on until `stop` or the end of the process.
#[derive(Debug, Clone)]
pub struct Server(ServerHandle);

impl Server {
    /// An empty host means every address. `routes` runs once on each of the `workers` threads.
    pub fn start(
        host: &str,
        port: u16,
        tls: Option<Arc<ServerConfig>>,
        workers: usize,
        routes: impl Fn(&mut ServiceConfig) + Send + Sync + 'static,
    ) -> anyhow::Result<Self> {
        let listener = socket::listen(host, port).with_context(|| format!("can't listen on {host}:{port}"))?;
        Self::on(listener, tls.map(TlsAcceptor::from), workers, Arc::new(routes))
    }

    fn on(listener: TcpListener, tls: Option<TlsAcceptor>, workers: usize, routes: Routes) -> anyhow::Result<Self> {
        let builder = actix_server::Server::build()
            .workers(workers.max(1))
            .disable_signals()
            .shutdown_timeout(SHUTDOWN_TIMEOUT.as_secs());
        let stopping = builder.graceful_shutdown_signal();
        let server = builder.listen("http", listener, move || connections(tls.clone(), &routes, &stopping))?.run();
        let handle = server.handle();
        tokio::spawn(async move {
            if let Err(error) = server.await {
                tracing::error!(%error, "a listener failed");
                std::process::exit(1);
            }
        });
        Ok(Self(handle))
    }

    /// Stops accepting, closes idle connections, and gives open requests 5 s.
    pub async fn stop(self) {
        self.0.stop(true).await;
    }
}

fn connections(
    tls: Option<TlsAcceptor>,
    routes: &Routes,
    stopping: &GracefulShutdownSignal,
) -> impl ServiceFactory<TcpStream, Config = (), Response = (), Error = (), InitError = ()> + use<> {
    let app = App::new().configure(|app| routes(app)).into_factory().map_err(|error| error.error_response());
    let stopping = stopping.clone();
    let http = HttpService::build()
        .client_request_timeout(READ_TIMEOUT)
        .keep_alive(IDLE_TIMEOUT)
        .client_disconnect_timeout(Duration::from_secs(1))
        .graceful_shutdown_signal(move || {
            let stopping = stopping.clone();
            async move { stopping.notified().await }
        })
        .finish(map_config(app, |()| AppConfig::default()));
    let accept = fn_service(move |tcp: TcpStream| {
        descriptors::look_after(&tcp);
        let tls = tls.clone();
        async move {
            let peer = tcp.peer_addr().ok();
            let socket = Socket::new(tcp);
            let Some(tls) = tls else { return Ok((Either::Left(socket), Protocol::Http1, peer)) };
            let stream = tokio::time::timeout(READ_TIMEOUT, tls.accept(socket)).await.map_err(drop)?;
            let stream = stream.map_err(|error| tracing::debug!(?peer, %error, "a TLS handshake failed"))?;
            let http2 = stream.get_ref().1.alpn_protocol() == Some(b"h2");
            Ok((Either::Right(stream), if http2 { Protocol::Http2 } else { Protocol::Http1 }, peer))
        }
    });
    accept.and_then(http.map_err(drop))
}
