//! HTTP listeners, for actix-web routes or for one function that answers everything.
//!
//! They are put together from actix's parts, because its `HttpServer` always offers HTTP/2, has no write timeout,
//! and stops accepting while 256 clients dawdle in their handshakes.

mod bearer;
mod body;
mod budget;
mod connection;
pub mod descriptors;
mod seat;
mod seating;
mod socket;
#[cfg(test)]
mod tests;

use std::{fmt::Debug, net::SocketAddr, sync::Arc, time::Duration};

use actix_http::{HttpService, Protocol, Request, Response, body::BoxBody};
use actix_server::{GracefulShutdownSignal, ServerHandle};
use actix_service::{
    IntoServiceFactory, Service, ServiceFactory, ServiceFactoryExt, apply_fn_factory, fn_service, map_config,
};
use actix_web::{App, dev::AppConfig, web::ServiceConfig};
use anyhow::Context;
use futures::{FutureExt, future::Abortable};
use rustls::ServerConfig;
use tokio::net::TcpStream;
use tokio_rustls::{TlsAcceptor, server::TlsStream};
use tokio_util::either::Either;

pub use self::{
    bearer::bearer,
    body::{BodyError, read_body},
    budget::Budget,
    seat::{prove, prove_direct},
};
use self::{
    seat::{Ticket, Visit},
    seating::Seating,
    socket::Socket,
};

/// For the handshake, for a request's head and for its body, each.
const READ_TIMEOUT: Duration = Duration::from_secs(10);
const WRITE_TIMEOUT: Duration = Duration::from_secs(10);
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);
const SWEEP_EVERY: Duration = Duration::from_secs(1);
/// For HTTP/2, which would otherwise have no limit on streams, and take heads that HTTP/1 refuses.
const MOST_STREAMS: u32 = 128;
const LARGEST_HEAD: u32 = 128 << 10;

type Routes = Arc<dyn Fn(&mut ServiceConfig) + Send + Sync>;
type Answer = Response<BoxBody>;
type Stream = Either<Socket, TlsStream<Socket>>;

/// A running listener. It goes on until `stop` or the end of the process.
#[derive(Clone)]
pub struct Server {
    handle: ServerHandle,
    seating: Arc<Seating>,
}

impl Server {
    /// An empty host means every address. `routes` runs once on each of the `workers` threads.
    pub fn start(
        address: (&str, u16),
        tls: Option<Arc<ServerConfig>>,
        workers: usize,
        budget: Budget,
        routes: impl Fn(&mut ServiceConfig) + Send + Sync + 'static,
    ) -> anyhow::Result<Self> {
        Self::of_routes(address, tls, workers, budget, Arc::new(routes))
    }

    /// Not generic, so that all of a program's listeners share their code.
    fn of_routes(
        address: (&str, u16),
        tls: Option<Arc<ServerConfig>>,
        workers: usize,
        budget: Budget,
        routes: Routes,
    ) -> anyhow::Result<Self> {
        Self::of_service(address, tls, workers, budget, move || {
            let app = App::new().configure(|app| routes(app)).into_factory();
            map_config(app, |()| AppConfig::default()).map(Answer::from).map_err(|error| error.error_response().into())
        })
    }

    /// For a busy listener with one route, which saves the cost of actix-web's routing and of its requests.
    pub fn start_direct<F: Future<Output = Answer> + 'static>(
        address: (&str, u16),
        tls: Option<Arc<ServerConfig>>,
        workers: usize,
        budget: Budget,
        answer: impl Fn(Request) -> F + Clone + Send + 'static,
    ) -> anyhow::Result<Self> {
        Self::of_service(address, tls, workers, budget, move || {
            let answer = answer.clone();
            fn_service(move |request| answer(request).map(Ok)).map_init_err(|()| ())
        })
    }

    fn of_service<S>(
        (host, port): (&str, u16),
        tls: Option<Arc<ServerConfig>>,
        workers: usize,
        budget: Budget,
        service: impl Fn() -> S + Clone + Send + 'static,
    ) -> anyhow::Result<Self>
    where
        S: ServiceFactory<Request, Config = (), Response = Answer, Error = Answer, InitError: Debug> + 'static,
    {
        let listener = socket::listen(host, port).with_context(|| format!("can't listen on {host}:{port}"))?;
        let (tls, workers) = (tls.map(TlsAcceptor::from), workers.max(1));
        let builder = actix_server::Server::build()
            .workers(workers)
            .max_concurrent_connections((budget.connections + budget::SLACK) / workers)
            .disable_signals()
            .shutdown_timeout(SHUTDOWN_TIMEOUT.as_secs());
        let (stopping, seating) = (builder.graceful_shutdown_signal(), Arc::new(Seating::new(budget)));
        let (served, swept) = (seating.clone(), seating.clone());
        let server =
            builder.listen("http", listener, move || connections(tls.clone(), service(), &served, &stopping))?;
        let server = server.run();
        let handle = server.handle();
        tokio::spawn(async move {
            tokio::select! {
                ended = server => if let Err(error) = ended {
                    tracing::error!(%error, "a listener failed");
                    std::process::exit(1);
                },
                () = sweep(&swept) => {}
            }
        });
        Ok(Self { handle, seating })
    }

    /// Whether, since the last call, connections came so fast that one was closed before it could send a request.
    pub fn take_turned_away(&self) -> bool {
        self.seating.take_turned_away()
    }

    /// Stops accepting, closes idle connections, and gives open requests 5 s.
    pub async fn stop(self) {
        self.handle.stop(true).await;
    }
}

async fn sweep(seating: &Seating) {
    loop {
        tokio::time::sleep(SWEEP_EVERY).await;
        seating.close_the_overdue();
    }
}

fn connections<S>(
    tls: Option<TlsAcceptor>,
    service: S,
    seating: &Arc<Seating>,
    stopping: &GracefulShutdownSignal,
) -> impl ServiceFactory<TcpStream, Config = (), Response = (), Error = (), InitError = ()> + use<S>
where
    S: ServiceFactory<Request, Config = (), Response = Answer, Error = Answer, InitError: Debug> + 'static,
{
    let visited = apply_fn_factory(service, |mut request: Request, service| {
        let visit = Visit::begin(&mut request);
        service.call(request).map(move |answer| {
            let (Ok(mut response) | Err(mut response)) = answer;
            visit.into_iter().for_each(|visit| visit.end(&mut response));
            Ok::<_, Answer>(response)
        })
    });
    let stopping = stopping.clone();
    let http = HttpService::build()
        .client_request_timeout(READ_TIMEOUT)
        .keep_alive(IDLE_TIMEOUT)
        .client_disconnect_timeout(Duration::from_secs(1))
        .h2_max_concurrent_streams(MOST_STREAMS)
        .h2_max_header_list_size(LARGEST_HEAD)
        .on_connect_ext(|stream: &Stream, data| {
            let socket = match stream {
                Either::Left(socket) => socket,
                Either::Right(tls) => tls.get_ref().0,
            };
            data.insert(socket.seat.clone());
        })
        .graceful_shutdown_signal(move || {
            let stopping = stopping.clone();
            async move { stopping.notified().await }
        })
        .finish(visited);
    let accept = fn_service(move |socket| shake_hands(socket, tls.clone()));
    let seating = seating.clone();
    apply_fn_factory(accept.and_then(http.map_err(drop)), move |tcp: TcpStream, connection| {
        descriptors::look_after(&tcp);
        let (ticket, closed) = Ticket::take(&seating);
        let serving = connection.call(Socket::new(tcp, ticket.0.clone()));
        Abortable::new(serving, closed).map(move |_| {
            drop(ticket);
            Ok(())
        })
    })
}

/// A handshake that takes too long makes its connection overdue.
async fn shake_hands(socket: Socket, tls: Option<TlsAcceptor>) -> Result<(Stream, Protocol, Option<SocketAddr>), ()> {
    let peer = socket.peer();
    let Some(tls) = tls else { return Ok((Either::Left(socket), Protocol::Http1, peer)) };
    let stream = tls.accept(socket).await.map_err(|error| tracing::debug!(?peer, %error, "a TLS handshake failed"))?;
    let (socket, session) = stream.get_ref();
    let is_http2 = session.alpn_protocol() == Some(b"h2");
    socket.seat.connection.shook_hands(is_http2);
    Ok((Either::Right(stream), if is_http2 { Protocol::Http2 } else { Protocol::Http1 }, peer))
}
