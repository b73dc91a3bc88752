//! A small curve for each row in sight.

use actix_web::web::{Data, Json};
use futures::future::join_all;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use trainyard_shared::history::{Point, Series};

use super::View;
use crate::{
    curves::number,
    problem::{Kind, Problem},
};

const MOST_ROWS: usize = 100;
/// Each keeps two points, or three with a NaN.
const SPANS: usize = 30;

#[derive(Deserialize)]
pub struct Asked {
    uids: Vec<String>,
}

pub async fn of_rows(view: Data<View>, asked: Json<Asked>) -> Result<Json<Value>, Problem> {
    let count = asked.uids.len();
    if count > MOST_ROWS {
        return Err(Kind::Invalid.because(format!("uids: {count} jobs; ask for at most {MOST_ROWS} at once")));
    }
    let (curves, problems): (Vec<_>, Vec<_>) =
        join_all(asked.uids.iter().map(|uid| of_row(&view, uid))).await.into_iter().unzip();
    let curves: Map<_, _> = asked.uids.iter().cloned().zip(curves).collect();
    Ok(Json(json!({"curves": curves, "problem": problems.into_iter().flatten().next()})))
}

async fn of_row(view: &View, uid: &str) -> (Value, Option<Problem>) {
    let Some(job) = view.jobs.table.lock().job(uid).cloned() else { return (Value::Null, None) };
    let (run, problem) = view.records.run(&view.cluster, &job).await;
    let small = |series: &&Series| {
        let points: Vec<_> = thinned(&series.points).iter().map(|it| json!([it.time, number(it.value)])).collect();
        json!({"name": series.name, "points": points})
    };
    (run.picked().first().map(small).unwrap_or_default(), problem)
}

/// The ends, and each span's extremes and first NaN, so that a spike still shows.
fn thinned(points: &[Point]) -> Vec<Point> {
    let by_value = |one: &&Point, other: &&Point| one.value.total_cmp(&other.value);
    let mut kept: Vec<Point> = points.first().into_iter().chain(points.last()).copied().collect();
    for span in points.chunks(points.len().div_ceil(SPANS).max(1)) {
        let finite = || span.iter().filter(|point| point.value.is_finite());
        let not_finite = span.iter().find(|point| !point.value.is_finite());
        kept.extend([finite().min_by(by_value), finite().max_by(by_value), not_finite].into_iter().flatten());
    }
    kept.sort_by_key(|point| point.time);
    kept.dedup_by_key(|point| point.time);
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_curve_keeps_its_ends_a_spike_and_a_nan() {
        let mut points: Vec<_> = (0..4000).map(|time| Point { time, value: (time % 7) as f64 + 1.0 }).collect();
        (points[1234].value, points[1235].value) = (99.0, f64::NAN);
        let times: Vec<_> = thinned(&points).iter().map(|point| point.time).collect();
        assert!([0, 1234, 1235, 3999].iter().all(|time| times.contains(time)), "{times:?}");
        assert!(times.is_sorted() && times.len() <= 2 * SPANS + 3 && thinned(&[]).is_empty());
    }
}
