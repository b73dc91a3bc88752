//! Curves as people are shown them.

use super::{Curves, Millis, PROGRESS, sample};

#[derive(Debug, Clone, PartialEq)]
pub struct Series {
    /// Users' text.
    pub name: String,
    /// Oldest first.
    pub points: Vec<Point>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Point {
    pub time: Millis,
    /// It may be NaN or infinite.
    pub value: f64,
}

impl Curves {
    /// Each curve that has a point. After a merge: the progress, then the metrics in the order of their first report.
    pub fn series(&self) -> Vec<Series> {
        let mut samples = self.samples.clone();
        sample::put_in_order(&mut samples);
        let series = samples.chunk_by(|one, next| one.curve() == next.curve()).map(|curve| {
            let name = self.names[curve[0].curve()].text.to_string();
            let points: Vec<_> = curve.iter().map(|it| Point { time: it.time(), value: it.value }).collect();
            Series { points: if name == PROGRESS { without_false_starts(&points) } else { points }, name }
        });
        series.collect()
    }
}

/// transformers reports 0% whenever training begins, also from a checkpoint. So a fall to 0% counts only once what
/// follows shows that the job did begin again.
fn without_false_starts(progress: &[Point]) -> Vec<Point> {
    let runs: Vec<_> = progress.chunk_by(|one, next| (one.value == 0.0) == (next.value == 0.0)).collect();
    let is_false_start = |place: usize| {
        let Some(before) = place.checked_sub(1).and_then(|earlier| runs[earlier].last()) else { return false };
        let began_again =
            |after: &&[Point]| after[0].value < before.value && after[0].value <= 1_f64.max(before.value / 10.0);
        runs[place][0].value == 0.0 && !runs.get(place + 1).is_some_and(began_again)
    };
    (0..runs.len()).filter(|place| !is_false_start(*place)).flat_map(|place| runs[place]).copied().collect()
}
