//! A bare API client that sends prepared requests: the controller benchmark's baseline, and its source of load.

use std::{path::PathBuf, process::ExitCode, time::Duration};

use anyhow::Context;
use futures::{StreamExt, TryStreamExt};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep_until};
use trainyard_platform::ApiServer;

#[derive(clap::Parser)]
struct Arguments {
    #[arg(long)]
    kubeconfig: PathBuf,
    /// How many lines are worked on at once
    #[arg(long)]
    concurrency: std::num::NonZeroUsize,
    /// Start at most this many lines per second
    #[arg(long)]
    rate: Option<std::num::NonZeroU32>,
    /// Each line is a JSON list of requests, which are sent one after the other
    file: PathBuf,
}

#[derive(Deserialize)]
struct Request<'a> {
    method: &'a str,
    path: &'a str,
    content_type: &'a str,
    #[serde(borrow)]
    body: &'a RawValue,
}

fn main() -> ExitCode {
    trainyard_platform::run(async |arguments: Arguments| {
        let text = std::fs::read_to_string(&arguments.file).with_context(|| arguments.file.display().to_string())?;
        let client = ApiServer::connect(Some(&arguments.kubeconfig)).await?.client(None)?;
        let start = Instant::now();
        let lines = futures::stream::iter(text.lines().zip(0..)).map(async |(line, number)| {
            if let Some(rate) = arguments.rate {
                sleep_until(start + Duration::from_secs(number) / rate.get()).await;
            }
            for Request { method, path, content_type, body } in serde_json::from_str::<Vec<Request>>(line)? {
                let request = http::Request::builder().method(method).uri(path).header("content-type", content_type);
                client.request_text(request.body(body.get().into())?).await.with_context(|| path.to_owned())?;
            }
            anyhow::Ok(())
        });
        lines.buffer_unordered(arguments.concurrency.get()).try_collect().await
    })
}
