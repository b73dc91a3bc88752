//! An open-loop load: reports fall due at a fixed rate, whether or not the earlier ones have been answered.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use k8s_openapi::jiff::Timestamp;
use serde::Serialize;
use tokio::{sync::mpsc, time::timeout};
use tokio_rustls::TlsConnector;

use crate::connection::{self, Connection};

/// Both real clients give up after this long.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Arguments {
    /// The servers' ports. Each report goes to a random one
    #[arg(long, required = true)]
    port: Vec<u16>,
    #[arg(long)]
    ca: PathBuf,
    /// A file with a status route and a token on each line. The jobs take turns, in a shuffled order
    #[arg(long)]
    jobs: PathBuf,
    /// Reports per second. Without it, each connection posts as fast as it is answered
    #[arg(long)]
    rate: Option<f64>,
    #[arg(long)]
    seconds: f64,
    /// How many reports can be under way to each server
    #[arg(long)]
    connections: usize,
    /// Make a new TLS connection for each report
    #[arg(long)]
    reconnect: bool,
    /// The process whose CPU time and memory to measure, once the connections are open
    #[arg(long)]
    pid: u32,
}

#[derive(Default, Serialize)]
struct Outcome {
    /// How many reports got each code, or each error.
    answers: BTreeMap<String, u64>,
    /// From when each report fell due, so that time spent waiting for a connection counts.
    latencies_micros: Vec<u64>,
    cpu_seconds: f64,
    resident_bytes: u64,
}

/// A job's number, and when its report fell due.
type Due = (usize, Instant);

struct Client {
    tls: TlsConnector,
    port: u16,
    heads: Arc<Vec<String>>,
    /// `None` for a client that connects for each report.
    kept: Option<Connection>,
    outcome: Outcome,
}

/// On one thread, which leaves the other cores to the server.
pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let outcome = tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(generate(&arguments))?;
    println!("{}", serde_json::to_string(&outcome)?);
    Ok(())
}

async fn generate(arguments: &Arguments) -> anyhow::Result<Outcome> {
    let (tls, heads) = (connection::connector(&arguments.ca)?, Arc::new(request_heads(arguments)?));
    let mut clients = Vec::new();
    for &port in &arguments.port {
        for _ in 0..arguments.connections {
            let mut client =
                Client { tls: tls.clone(), port, heads: heads.clone(), kept: None, outcome: Outcome::default() };
            if !arguments.reconnect {
                let mut connection = Connection::open(&tls, port).await?;
                // A server closes a connection that stays without a first request.
                connection.exchange(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n").await?;
                client.kept = Some(connection);
            }
            clients.push(client);
        }
    }

    let cpu_before = cpu_seconds(arguments.pid)?;
    let end = Instant::now() + Duration::from_secs_f64(arguments.seconds);
    let (senders, tasks): (Vec<_>, Vec<_>) = (clients.into_iter())
        .map(|client| {
            let (sender, receiver) = mpsc::unbounded_channel();
            (sender, tokio::spawn(client.work(receiver, arguments.rate.is_none().then_some(end))))
        })
        .unzip();
    if let Some(rate) = arguments.rate {
        release(arguments, rate, heads.len(), &senders).await?;
    }
    drop(senders);
    let clients = futures::future::try_join_all(tasks).await?;

    let cpu_seconds = cpu_seconds(arguments.pid)? - cpu_before;
    let mut total = Outcome { cpu_seconds, resident_bytes: resident_bytes(arguments.pid)?, ..Outcome::default() };
    for Client { outcome, .. } in clients {
        total.latencies_micros.extend(outcome.latencies_micros);
        outcome.answers.into_iter().for_each(|(answer, count)| *total.answers.entry(answer).or_default() += count);
    }
    Ok(total)
}

/// Timers have a resolution of a millisecond, so reports fall due in batches of that length.
async fn release(
    arguments: &Arguments,
    rate: f64,
    jobs: usize,
    clients: &[mpsc::UnboundedSender<Due>],
) -> anyhow::Result<()> {
    let (start, count) = (Instant::now(), (rate * arguments.seconds) as usize);
    let mut now = start;
    for number in 0..count {
        let due = start + Duration::from_secs_f64(number as f64 / rate);
        if due > now {
            tokio::time::sleep_until(due.into()).await;
            now = Instant::now();
        }
        let client = fastrand::usize(..arguments.port.len()) * arguments.connections + number % arguments.connections;
        // If this thread itself is late by more than a batch, that counts too.
        clients[client].send((number % jobs, now.min(due + Duration::from_millis(2))))?;
    }
    Ok(())
}

impl Client {
    async fn work(mut self, mut reports: mpsc::UnboundedReceiver<Due>, flat_out_until: Option<Instant>) -> Self {
        while flat_out_until.is_some_and(|end| Instant::now() < end) {
            self.report((fastrand::usize(..self.heads.len()), Instant::now())).await;
        }
        while let Some(due) = reports.recv().await {
            self.report(due).await;
        }
        self
    }

    async fn report(&mut self, (job, due): Due) {
        let body = body();
        let request = format!("{}Content-Length: {}\r\n\r\n{body}", self.heads[job], body.len());
        let exchange = async {
            match &mut self.kept {
                Some(connection) => connection.exchange(request.as_bytes()).await,
                None => Connection::open(&self.tls, self.port).await?.exchange(request.as_bytes()).await,
            }
        };
        let answer = match timeout(PATIENCE, exchange).await {
            Ok(answer) => answer.map_or_else(|error| error.to_string(), |code| code.to_string()),
            Err(_) => "timeout".into(),
        };
        self.outcome.latencies_micros.push(due.elapsed().as_micros() as u64);
        *self.outcome.answers.entry(answer).or_default() += 1;
    }
}

fn request_heads(arguments: &Arguments) -> anyhow::Result<Vec<String>> {
    let close = if arguments.reconnect { "Connection: close\r\n" } else { "" };
    let others = format!("Host: localhost\r\nUser-Agent: trainyard-bench\r\nContent-Type: application/json\r\n{close}");
    let head = |(path, token)| format!("POST {path} HTTP/1.1\r\nAuthorization: Bearer {token}\r\n{others}");
    let jobs = std::fs::read_to_string(&arguments.jobs)?;
    let mut heads: Vec<_> = jobs.lines().filter_map(|line| line.split_once(' ')).map(head).collect();
    ensure!(!heads.is_empty(), "--jobs: no line has a route and a token");
    fastrand::shuffle(&mut heads);
    Ok(heads)
}

/// Five metrics, spaced as Python's `json.dumps` does it.
fn body() -> String {
    let metric = |name| format!(r#"{{"name": "{name}", "value": "0.{:016}"}}"#, fastrand::u64(..10_u64.pow(16)));
    let metrics = ["loss", "grad_norm", "learning_rate", "epoch", "accuracy"].map(metric).join(", ");
    let (percent, eta) = (fastrand::u8(..100), fastrand::u16(..));
    let progress = format!(r#""progressPercentage": {percent}, "estimatedRemainingSeconds": {eta}"#);
    let time = Timestamp::now();
    format!(r#"{{"trainerStatus": {{"lastUpdatedTime": "{time:.6}", {progress}, "metrics": [{metrics}]}}}}"#)
}

/// From the scheduler's count of nanoseconds, which is finer than the ticks in `stat`.
fn cpu_seconds(pid: u32) -> anyhow::Result<f64> {
    let mut nanoseconds = 0.0;
    for thread in std::fs::read_dir(format!("/proc/{pid}/task"))? {
        let counts = std::fs::read_to_string(thread?.path().join("schedstat"))?;
        nanoseconds += counts.split(' ').next().context("an empty schedstat")?.parse::<f64>()?;
    }
    Ok(nanoseconds / 1e9)
}

fn resident_bytes(pid: u32) -> anyhow::Result<u64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status"))?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next());
    Ok(kibibytes.context("no VmRSS")?.parse::<u64>()? << 10)
}
