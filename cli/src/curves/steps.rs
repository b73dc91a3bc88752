//! The training step at a time. Each curve is thinned on its own, so the counter seldom has a point just then.

use trainyard_shared::history::{Millis, Point, Series};

use super::{Restart, meaning};

/// The place of the series that counts steps best.
pub fn counter(series: &[Series]) -> Option<usize> {
    let is_usable = |series: &Series| series.points.iter().all(|point| point.value.is_finite());
    let ranked = |(place, series): (usize, &Series)| Some((meaning::step_rank(&series.name)?, place));
    let usable = series.iter().enumerate().filter(|(_, series)| is_usable(series));
    usable.filter_map(ranked).min().map(|(_, place)| place)
}

/// Steps go back at a restart, so nothing is interpolated across one.
pub fn at(steps: &[Point], restarts: &[Restart], time: Millis) -> Option<f64> {
    let next = steps.partition_point(|point| point.time <= time);
    let (Some(before), Some(after)) = (steps[..next].last(), steps.get(next)) else {
        return steps.get(next.saturating_sub(1)).map(|end| end.value);
    };
    let attempt = |time: Millis| restarts.partition_point(|restart| restart.time <= time);
    let share = (time - before.time) as f64 / (after.time - before.time) as f64;
    Some(match (attempt(before.time) == attempt(time), attempt(after.time) == attempt(time)) {
        (true, true) if after.value >= before.value => (before.value * (1.0 - share) + after.value * share).round(),
        (true, false) => before.value,
        (false, true) => after.value,
        // Kubernetes' own retry of a pod leaves no mark.
        _ if share < 0.5 => before.value,
        _ => after.value,
    })
}
