//! Runs side by side. A job that can't be read doesn't hide the others.

use actix_web::web::{Data, Json, Query};
use futures::future::join_all;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use trainyard_shared::history::{PROGRESS, Series};

use super::{
    View, charts,
    reveal::Reveal,
    row::Row,
    target::{Address, Target},
};
use crate::{
    curves::{self, Difference, Role, Run, Summary, number},
    distinct::each_once,
    problem::{Kind, Problem},
};

const MOST_JOBS: usize = 20;

#[derive(Deserialize)]
pub struct Asked {
    /// Such as `vision/a,vision/b`.
    jobs: String,
}

struct Compared {
    target: Target,
    run: Run,
    problem: Option<Problem>,
}

pub async fn runs(view: Data<View>, asked: Query<Asked>, reveal: Query<Reveal>) -> Result<Json<Value>, Problem> {
    let names = each_once(asked.jobs.split(',').filter(|name| !name.is_empty()));
    if !(1..=MOST_JOBS).contains(&names.len()) {
        return Err(Kind::Invalid.because(format!("jobs: {} are named; choose 1 to {MOST_JOBS}", names.len())));
    }
    let (mut found, mut missing) = (Vec::new(), Vec::new());
    for (name, outcome) in names.iter().zip(join_all(names.iter().map(|name| fetch(&view, name))).await) {
        match outcome {
            Ok(compared) => found.push(compared),
            // During an outage a page keeps what it shows.
            Err(problem) if problem.kind == Kind::Disconnected => return Err(problem),
            Err(problem) => missing.push(json!({"job": name, "problem": problem})),
        }
    }
    let objects: Vec<_> = found.iter().map(|compared| &compared.target.object).collect();
    let differences = curves::differences(&objects).into_iter().map(|it| shown_difference(it, &reveal));
    Ok(Json(json!({
        "runs": found.iter().map(shown_run).collect::<Vec<_>>(),
        "missing": missing,
        "metrics": ranked_names(&found),
        "differences": differences.collect::<Vec<_>>(),
    })))
}

async fn fetch(view: &View, name: &str) -> Result<Compared, Problem> {
    let (namespace, name) = name.split_once('/').unwrap_or((&view.cluster.namespace, name));
    let target = Target::fetch(view, &Address { namespace: namespace.into(), name: name.into() }).await?;
    let (run, problem) = view.records.run(&target.cluster, &target.job).await;
    Ok(Compared { target, run, problem })
}

fn shown_run(Compared { target, run, problem }: &Compared) -> Value {
    let values = |series: &Series| {
        let Summary { last, best } = Summary::of(series)?;
        Some((series.name.clone(), json!({"last": number(last.value), "best": best.map(|best| number(best.value))})))
    };
    json!({
        "job": Row::of(&target.job, &target.object).shortened(),
        "curves": charts::shown(run, problem.clone()),
        "values": run.series.iter().filter_map(values).collect::<Map<_, _>>(),
    })
}

/// Of all runs, most telling first.
fn ranked_names(found: &[Compared]) -> Vec<&str> {
    let mut names = curves::names_among(found.iter().map(|compared| &compared.run));
    names.sort_by_cached_key(|name| (*name == PROGRESS, Role::rank(name)));
    names
}

fn shown_difference(difference: Difference, reveal: &Reveal) -> Value {
    let Difference { path, values, secret } = if reveal.secrets { difference } else { difference.hidden() };
    json!({"path": path, "values": values, "hidden": secret && !reveal.secrets})
}
