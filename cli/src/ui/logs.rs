//! A job's logs as a stream of JSON lines. They are read only as fast as the page takes them.

use std::{cell::Cell, convert::Infallible, time::Duration};

use actix_web::{
    HttpResponse,
    web::{Bytes, Data, Path, Query},
};
use futures::stream;
use k8s_openapi::jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{sync::mpsc, time::timeout};
use trainyard_shared::text;

use super::{
    View,
    reveal::Reveal,
    target::{Address, Target},
};
use crate::{
    curves::Variables,
    logs::{self, Cursor, Selection, Sink, Source},
    pod::Pod,
    problem::{Kind, Problem},
    screen::output::ReaderLeft,
};

const MOST_CONTAINERS: usize = 32;
const USUAL_TAIL: u32 = 1000;
const LONGEST_TAIL: u32 = 10_000;
const LONGEST_LINE: usize = 16 << 10;
const MOST_WAITING_LINES: usize = 256;
const PING_AFTER: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
pub struct Asked {
    position: Option<String>,
    container: Option<String>,
    tail: Option<u32>,
    #[serde(default)]
    previous: bool,
}

impl Asked {
    fn selection(self) -> Result<Selection, Problem> {
        let tail = self.tail.unwrap_or(USUAL_TAIL);
        if tail > LONGEST_TAIL {
            let message = format!("tail: {tail} lines, but a page gets {LONGEST_TAIL}; use `kubectl trainjob logs`");
            return Err(Kind::Invalid.because(message));
        }
        Ok(Selection {
            steps: self.position.into_iter().collect(),
            container: self.container,
            tail: Some(tail.into()),
            since: None,
            previous: self.previous,
            most_at_once: MOST_CONTAINERS,
        })
    }
}

pub async fn stream(
    view: Data<View>,
    address: Path<Address>,
    asked: Query<Asked>,
    reveal: Query<Reveal>,
) -> Result<HttpResponse, Problem> {
    let selection = asked.into_inner().selection()?;
    let target = Target::fetch(&view, &address).await?;
    let pods = Pod::list(&target.cluster, &target.job).await?;
    let (sender, receiver) = mpsc::channel(MOST_WAITING_LINES);
    let page = Page { sender, variables: reveal.what_to_hide(&target.object), knows_of_the_limit: Cell::new(false) };
    actix_web::rt::spawn(async move {
        tokio::select! {
            _ = page.send_all(&target, &pods, &selection) => {}
            () = page.sender.closed() => {}
        }
    });
    Ok(HttpResponse::Ok().content_type("application/x-ndjson").streaming(stream::unfold(receiver, next_chunk)))
}

type Lines = mpsc::Receiver<String>;

/// All lines that wait. Pings tell the page that a quiet stream is alive.
async fn next_chunk(mut lines: Lines) -> Option<(Result<Bytes, Infallible>, Lines)> {
    let mut waiting = Vec::new();
    let chunk = match timeout(PING_AFTER, lines.recv_many(&mut waiting, MOST_WAITING_LINES)).await {
        Ok(0) => return None,
        Ok(_) => waiting.concat(),
        Err(_) => format!("{}\n", json!({"type": "ping"})),
    };
    Some((Ok(chunk.into()), lines))
}

struct Page {
    sender: mpsc::Sender<String>,
    variables: Variables,
    knows_of_the_limit: Cell<bool>,
}

impl Page {
    async fn send_all(&self, target: &Target, pods: &[Pod], selection: &Selection) -> anyhow::Result<()> {
        let read = if target.job.phase.is_finished() || selection.previous {
            self.send_stored(target, pods, selection).await
        } else {
            logs::follow(&target.cluster, &target.job, selection, self).await
        };
        if let Err(error) = read {
            self.send_problem(error.into()).await?;
        }
        self.send(json!({"type": "end"})).await
    }

    async fn send_stored(&self, target: &Target, pods: &[Pod], selection: &Selection) -> anyhow::Result<()> {
        let sources: Vec<_> = pods.iter().flat_map(|pod| Source::all_of(pod, selection)).collect();
        if sources.len() > MOST_CONTAINERS {
            self.too_many(MOST_CONTAINERS).await?;
        }
        for source in sources.iter().take(MOST_CONTAINERS) {
            if let Err(error) = source.copy(&target.cluster, selection, false, &mut Cursor::default(), self).await {
                self.unreadable(source, &error).await?;
            }
        }
        Ok(())
    }

    async fn send_problem(&self, Problem { kind, message }: Problem) -> anyhow::Result<()> {
        self.send(json!({"type": "problem", "kind": kind, "message": message})).await
    }

    async fn send(&self, event: Value) -> anyhow::Result<()> {
        Ok(self.sender.send(format!("{event}\n")).await.map_err(|_| ReaderLeft)?)
    }
}

impl Sink for Page {
    async fn line(&self, source: &Source, time: Option<Timestamp>, line: &str) -> anyhow::Result<()> {
        let Source { position, container, .. } = source;
        let text = text::shorten(&self.variables.hide_in(line), LONGEST_LINE);
        self.send(json!({"type": "line", "position": position, "container": container, "time": time, "text": text}))
            .await
    }

    /// What RBAC forbids for one log it forbids for the others, and asking again each second wouldn't help.
    async fn unreadable(&self, source: &Source, error: &anyhow::Error) -> anyhow::Result<()> {
        let Problem { kind, message } = error.into();
        let problem = kind.because(format!("{}, container {}: {message}", source.position, source.container));
        if kind == Kind::Forbidden { Err(problem.into()) } else { self.send_problem(problem).await }
    }

    async fn warn(&self, message: String) -> anyhow::Result<()> {
        self.send(json!({"type": "note", "message": message})).await
    }

    async fn too_many(&self, most: usize) -> anyhow::Result<()> {
        if self.knows_of_the_limit.replace(true) {
            return Ok(());
        }
        self.warn(format!("These are the first {most} containers. Choose a rank to see another.")).await
    }
}
