//! A server's start and end.

use std::{io::Write, path::PathBuf, process::ExitCode, sync::Arc};

use actix_http::{Request, Response, body::BoxBody};
use actix_web::web::ServiceConfig;
use rustls::ServerConfig;
use tokio::{runtime::Handle, task::block_in_place};
use tokio_util::sync::CancellationToken;
use trainyard_shared::{config::Configuration, errors::causes};

use crate::{
    ApiServer, Certificate, Condition, Flags, Readiness, Server, StopSignal, flags, metrics, probes, server::Budget,
    tls,
};

/// The work is waiting for the API server, and a large node's 200 threads would only cost memory.
const MOST_THREADS: usize = 4;

/// Parses the command line and runs `main` on tokio. An error ends the process with one line on stderr.
pub fn run<A: clap::Parser, F: Future<Output = anyhow::Result<()>>>(main: impl FnOnce(A) -> F) -> ExitCode {
    let arguments = match flags::parse(std::env::args_os()) {
        Ok(arguments) => arguments,
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => {
            let text = error.to_string();
            let problem = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            return fail(&format!("{problem}; see --help"), 2);
        }
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let runtime = match tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build() {
        Ok(runtime) => runtime,
        Err(error) => return fail(&error.to_string(), 1),
    };
    let outcome = runtime.block_on(main(arguments));
    // Dropping it would wait for a name lookup that hangs, and tasks that outlive others would log their failure.
    std::mem::forget(runtime);
    outcome.map_or_else(|error| fail(&causes(&error), 1), |()| ExitCode::SUCCESS)
}

fn fail(problem: &str, code: u8) -> ExitCode {
    let words: Vec<_> = problem.split(|c: char| c == ' ' || c.is_control()).filter(|word| !word.is_empty()).collect();
    let _ = writeln!(std::io::stderr(), "error: {}", words.join(" "));
    code.into()
}

#[derive(Clone)]
pub struct Process {
    pub config: Arc<Configuration>,
    /// The namespace that this server runs in.
    pub namespace: String,
    /// The pod's name, or outside a cluster the host's.
    pub pod_name: String,
    pub api: ApiServer,
    /// Served on every TLS listener. The process isn't ready until there is one.
    pub certificate: Certificate,
    /// The `--cert-dir`.
    pub cert_dir: PathBuf,
    pub readiness: Readiness,
    /// Cancelled by SIGTERM or SIGINT, which also fails the readiness probe.
    pub stopping: CancellationToken,
    /// The same, with its time.
    pub signal: StopSignal,
    tls: Arc<ServerConfig>,
    listening: Condition,
}

impl Process {
    /// Checks the settings, and starts the logs, the signal handlers, the probes and `/metrics`.
    pub async fn start(flags: &Flags) -> anyhow::Result<Self> {
        let config = Arc::new(flags.configuration()?);
        flags.logs.install();
        let certificate = Certificate::default();
        let tls = tls::server_config(&config.tls, flags.enable_http2, certificate.clone())?;
        let api = ApiServer::connect(flags.kubeconfig.as_deref()).await?;
        let signal = StopSignal::listen()?;
        let stopping = signal.token();

        let readiness = Readiness::default();
        let listening = readiness.condition("listening");
        let (loaded, signalled) = (certificate.clone(), stopping.clone());
        readiness.require("certificate", move || loaded.expiry().is_some());
        readiness.require("stopping", move || !signalled.is_cancelled());
        probes::serve(&config.health, &readiness)?;
        metrics::serve(&config.metrics, &tls, &certificate, &api)?;

        let namespace = identity("POD_NAMESPACE", "/var/run/secrets/kubernetes.io/serviceaccount/namespace");
        let namespace = namespace.unwrap_or_else(|| "kubeflow-system".into());
        let pod_name = identity("POD_NAME", "/etc/hostname").unwrap_or_else(|| "trainyard".into());
        let cert_dir = flags.cert_dir.clone();
        Ok(Self {
            config,
            namespace,
            pod_name,
            api,
            certificate,
            cert_dir,
            readiness,
            stopping,
            signal,
            tls,
            listening,
        })
    }

    /// Serves the certificate in `--cert-dir`, and each good replacement. The API server has the last word on the time.
    pub fn follow_cert_dir(&self) -> anyhow::Result<()> {
        let (api, runtime) = (self.api.clone(), Handle::current());
        self.certificate.follow_with(&self.cert_dir, move || block_in_place(|| runtime.block_on(api.time())))
    }

    /// Starts the server's main TLS listener. The process may be ready from now on, so add conditions first.
    pub fn serve(
        &self,
        (host, port): (&str, u16),
        workers: usize,
        budget: Budget,
        routes: impl Fn(&mut ServiceConfig) + Send + Sync + 'static,
    ) -> anyhow::Result<Server> {
        Server::start((host, port), Some(self.tls.clone()), workers, budget, routes).inspect(|_| self.announce(port))
    }

    /// The same, [without routes](Server::start_direct).
    pub fn serve_direct<F: Future<Output = Response<BoxBody>> + 'static>(
        &self,
        (host, port): (&str, u16),
        workers: usize,
        budget: Budget,
        answer: impl Fn(Request) -> F + Clone + Send + 'static,
    ) -> anyhow::Result<Server> {
        let tls = Some(self.tls.clone());
        Server::start_direct((host, port), tls, workers, budget, answer).inspect(|_| self.announce(port))
    }

    fn announce(&self, port: u16) {
        self.listening.set(true);
        tracing::info!(version = env!("CARGO_PKG_VERSION"), namespace = self.namespace, port, "listening");
    }
}

fn identity(variable: &str, file: &str) -> Option<String> {
    let trimmed = |text: String| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
    std::env::var(variable).ok().and_then(trimmed).or_else(|| std::fs::read_to_string(file).ok().and_then(trimmed))
}
