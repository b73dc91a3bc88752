//! `ui`: a web view on loopback, which acts with the user's own rights. Its pages are in `cli/web`.

mod actions;
mod browser;
mod cache;
mod charts;
mod compare;
mod detail;
mod files;
mod guard;
mod jobs;
mod logs;
mod reveal;
mod routes;
mod row;
mod sparklines;
mod table;
mod target;

use std::{
    io::ErrorKind,
    net::{Ipv4Addr, TcpListener},
    sync::Arc,
};

use actix_web::{App, HttpServer, middleware::from_fn, web::Data};
use anyhow::{Context, bail};

use crate::{cluster::Cluster, screen::output};

#[derive(clap::Args)]
pub struct Arguments {
    /// Show the jobs of all namespaces
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// The port on 127.0.0.1, instead of any free one
    #[arg(long)]
    port: Option<u16>,
    /// Only print the address, and open no browser
    #[arg(long)]
    no_open: bool,
}

/// What all requests share.
struct View {
    cluster: Cluster,
    all_namespaces: bool,
    secret: String,
    jobs: Arc<jobs::Live>,
    details: detail::Caches,
    records: charts::Records,
}

pub async fn run(cluster: Cluster, arguments: Arguments) -> anyhow::Result<()> {
    let listener = listen(arguments.port.unwrap_or(0))?;
    let secret = guard::random_word()?;
    let address = format!("http://{}/#token={secret}", listener.local_addr()?);
    let all_namespaces = arguments.all_namespaces;
    let view = Data::new(View {
        secret,
        jobs: jobs::Live::start(&cluster, (!all_namespaces).then(|| cluster.namespace.clone()))?,
        details: detail::Caches::default(),
        records: charts::Records::default(),
        all_namespaces,
        cluster,
    });
    let app = move || {
        let guarded = App::new().wrap(from_fn(guard::only_our_origin)).wrap(guard::headers());
        guarded.app_data(view.clone()).configure(routes::add)
    };
    // A page that closes its log stream must end the reading at once, which a half-closed connection wouldn't.
    let server = HttpServer::new(app).workers(1).disable_signals().h1_allow_half_closed(false).listen(listener)?.run();
    let serve = async {
        output::print(&address)?;
        output::note("Anyone with this address acts with your rights in the cluster. Ctrl-C ends the web view.");
        let _redirect_until_the_end = if arguments.no_open { None } else { browser::open(&address) };
        Ok(server.await?)
    };
    // No request needs a clean end, and open pages would hold one up.
    tokio::select! {
        biased;
        interrupted = tokio::signal::ctrl_c() => Ok(interrupted?),
        terminated = terminated() => Ok(terminated?),
        failed = serve => failed,
    }
}

/// Left to the system, `kill` would leave the browser's file behind.
async fn terminated() -> std::io::Result<()> {
    #[cfg(unix)]
    tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?.recv().await;
    #[cfg(not(unix))]
    std::future::pending::<()>().await;
    Ok(())
}

fn listen(port: u16) -> anyhow::Result<TcpListener> {
    match TcpListener::bind((Ipv4Addr::LOCALHOST, port)) {
        Err(error) if error.kind() == ErrorKind::AddrInUse => {
            bail!("--port: {port} is in use; choose another, or leave it out to get a free one")
        }
        bound => bound.with_context(|| format!("--port: can't listen on 127.0.0.1:{port}")),
    }
}
