//! Curves for the pages. A point is an array, since a comparison may have 100,000 of them.

use std::{sync::Arc, time::Duration};

use actix_web::web::{Data, Json, Path};
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use trainyard_shared::history::{Curves, PROGRESS, Point, Series};

use super::{
    View,
    cache::Cache,
    target::{Address, Target},
};
use crate::{
    cluster::Cluster,
    curves::{Better, Role, Run, Stored, number},
    job::Job,
    problem::{Kind, Problem},
};

const AT_ONCE: usize = 4;
const LIFE_WHILE_IT_CHANGES: Duration = Duration::from_secs(10);
const LIFE_AT_REST: Duration = Duration::from_secs(60);

/// The jobs' records, for all pages together.
pub struct Records {
    cache: Cache<Result<Arc<Run>, Problem>, 256>,
    turns: Semaphore,
}

impl Default for Records {
    fn default() -> Self {
        Self { cache: Cache::default(), turns: Semaphore::new(AT_ONCE) }
    }
}

impl Records {
    /// The record may be some seconds old, but the run always has the job's latest report.
    pub async fn run(&self, cluster: &Cluster, job: &Job) -> (Run, Option<Problem>) {
        let fetch = async {
            // On a dead network, each turn takes a whole timeout.
            let _turn = cluster.in_time(self.turns.acquire()).await?;
            Ok(Arc::new(Run::fetch(cluster, job).await?))
        };
        // The gateway completes a record just after its job's end.
        let is_at_rest = job.finished.is_some_and(|end| end.duration_until(Timestamp::now()).as_secs() > 60);
        let life = if is_at_rest { LIFE_AT_REST } else { LIFE_WHILE_IT_CHANGES };
        match self.cache.get(&job.uid, life, fetch).await {
            Ok(fetched) => {
                let mut run = Run::clone(&fetched);
                run.update(job);
                let refusal = run.stored.note().filter(|_| run.stored == Stored::Forbidden);
                (run, refusal.map(|note| Kind::Forbidden.because(note)))
            }
            Err(problem) => (Run::new(job, Stored::Missing, Curves::default()), Some(problem)),
        }
    }
}

pub async fn of_job(view: Data<View>, address: Path<Address>) -> Result<Json<Value>, Problem> {
    let Target { cluster, job, .. } = Target::fetch(&view, &address).await?;
    let (run, problem) = view.records.run(&cluster, &job).await;
    Ok(Json(shown(&run, problem)))
}

pub fn shown(run: &Run, problem: Option<Problem>) -> Value {
    let point = |point: &Point| json!([point.time, number(point.value), run.step_at(point.time).map(number)]);
    let series = |Series { name, points }: &Series| {
        let points: Vec<_> = points.iter().map(point).collect();
        json!({"name": name, "role": Role::of(name), "better": Better::of(name), "points": points})
    };
    let causes = run.restarts.iter().map(|restart| json!({"attempt": restart.attempt, "cause": restart.cause}));
    json!({
        "series": run.ranked().into_iter().chain(run.get(PROGRESS)).map(series).collect::<Vec<_>>(),
        "featured": run.picked().iter().map(|series| &series.name).collect::<Vec<_>>(),
        "restarts": run.restarts.iter().map(|restart| restart.time).collect::<Vec<_>>(),
        "restartCauses": causes.collect::<Vec<_>>(),
        "start": run.period().map(|(first, _)| first),
        "stepMetric": run.step_counter().map(|series| &series.name),
        "record": run.stored,
        "note": run.stored.note().filter(|_| problem.is_none()),
        "problem": problem,
    })
}
