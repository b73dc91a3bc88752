//! One job: what `why` says of it, and all of its pods, Events and kept logs.

use std::{sync::Arc, time::Duration};

use actix_web::web::{Data, Json, Path, Query};
use k8s_openapi::jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use trainyard_shared::{api::AttemptEvidence, yaml};

use super::{
    View,
    cache::Cache,
    reveal::Reveal,
    row::{Metric, Row},
    target::{Address, Target},
};
use crate::{
    curves::secrets,
    job::Job,
    logs,
    pod::Pod,
    problem::{Kind, Problem},
    screen::text,
    suspend,
    why::{self, Event, Evidence, Sources, Traces},
};

const SOURCES_LIFE: Duration = Duration::from_secs(5);
/// Finding the stacks of a hang may take hundreds of logs.
const TRACES_LIFE: Duration = Duration::from_secs(60);
const MOST_EVENTS: usize = 200;

#[derive(Default)]
pub struct Caches {
    sources: Cache<Arc<Sources>, 16>,
    traces: Cache<Traces, 16>,
}

pub async fn job(view: Data<View>, address: Path<Address>, reveal: Query<Reveal>) -> Result<Json<Value>, Problem> {
    let Target { cluster, object, job } = Target::fetch(&view, &address).await?;
    // A new diagnosis never stands beside the evidence for the one before.
    let state = format!("{} {} {:?} {}", job.uid, job.state(), job.attempt, job.message);
    let read = async { Arc::new(Sources::read(&cluster, &job).await) };
    let sources = view.details.sources.get(&state, SOURCES_LIFE, read).await;
    // The controller keeps a log a moment after it has written the diagnosis.
    let state_and_kept = format!("{state} {:?}", sources.kept.as_ref().map(|kept| kept.last()));
    let traces = view.details.traces.get(&state_and_kept, TRACES_LIFE, Traces::find(&cluster, &job, &sources)).await;

    let now = Timestamp::now();
    let mut answer = json!({
        "now": now,
        "job": Row::of(&job, &object),
        "metrics": job.metrics.iter().map(Metric::from).collect::<Vec<_>>(),
        "why": why::explain(&job, Evidence::from_sources(&job, &sources, traces), now),
        "time": job.time.as_ref().map(|time| time.until(now)),
        "pods": part(&sources.pods, |pods| pods.iter().map(|pod| shown_pod(pod, &job)).collect()),
        "events": part(&sources.events, |events| {
            let pods = sources.pods.as_deref().unwrap_or_default();
            Event::all_about(&job, pods, events).into_iter().take(MOST_EVENTS).collect()
        }),
        "kept": part(&sources.kept, |kept| kept.iter().map(shown_kept).collect()),
        "actions": {
            "suspend": suspend::would_change(&job, true),
            "resume": suspend::would_change(&job, false),
            "warning": suspend::warning(&job),
        },
    });
    let variables = reveal.what_to_hide(&object);
    ["why", "pods", "events", "kept"].into_iter().for_each(|quoting| variables.hide_within(&mut answer[quoting]));
    Ok(Json(answer))
}

/// A section of the page, or why it is empty.
fn part<T, Shown: Serialize>(source: &Result<Vec<T>, Problem>, show: impl FnOnce(&[T]) -> Vec<Shown>) -> Value {
    json!({"items": show(source.as_deref().unwrap_or_default()), "problem": source.as_ref().err()})
}

fn shown_pod(pod: &Pod, job: &Job) -> Value {
    let (state, detail) = why::trouble(pod).map(|trouble| (trouble.state, trouble.detail)).unzip();
    let mut conditions = pod.status.conditions.iter().flatten();
    json!({
        "name": pod.name,
        "position": pod.position(),
        "step": pod.replicated_job,
        "rank": pod.rank.1,
        "node": pod.node,
        "phase": if pod.deleting { "Terminating" } else { pod.phase() },
        "ready": conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True"),
        "restarts": pod.containers().map(|container| i64::from(container.restart_count)).sum::<i64>(),
        "created": pod.created,
        "containers": pod.containers().map(|container| &container.name).collect::<Vec<_>>(),
        "state": state,
        "detail": detail,
        "blamed": job.named_pods.contains(&pod.name),
    })
}

fn shown_kept(kept: &AttemptEvidence) -> Value {
    let without_escapes = |log: &str| text::lines(log).collect::<Vec<_>>().join("\n");
    json!({
        "number": kept.number,
        "reason": kept.reason,
        "time": kept.time,
        "pod": kept.pod,
        "position": logs::kept_position(kept),
        "container": kept.container,
        "traceback": kept.traceback.as_deref().map(without_escapes),
        "stacks": kept.stacks.as_deref().map(without_escapes),
        "log": without_escapes(&kept.log),
    })
}

pub async fn manifest(view: Data<View>, address: Path<Address>, reveal: Query<Reveal>) -> Result<Json<Value>, Problem> {
    let mut object = Target::fetch(&view, &address).await?.object;
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.remove("managedFields");
    }
    let variables = reveal.what_to_hide(&object);
    let hidden = if reveal.secrets { 0 } else { secrets::hide(&mut object) };
    variables.hide_within(&mut object);
    let yaml = yaml::to_string(&object).map_err(|error| Kind::Failed.because(error.to_string()))?;
    Ok(Json(json!({"yaml": yaml, "hidden": hidden})))
}
