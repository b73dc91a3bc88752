//! The history in a line for each metric, with which a watch into a pipe begins.

use trainyard_shared::history::Series;

use crate::{
    curves::{Run, Summary},
    screen::{chart::NOT_FINITE, scale::Scale, text},
};

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const MOST_BARS: usize = 20;

/// `2030-01-01T09:30:04Z  History  loss  █▅▃▂▁  from 2.5 to 0.42 in 3m, best 0.4`, with the time of the last point.
pub fn line(run: &Run, series: &Series) -> Option<String> {
    let (first, Summary { last, best }) = (series.points.first()?, Summary::of(series)?);
    let best = best.map(|best| format!(", best {}", text::number(best.value))).unwrap_or_default();
    let length = run.period().map(|(start, _)| text::span((last.time - start) / 1000))?;
    let course = format!("from {} to {} in {length}{best}", text::number(first.value), text::number(last.value));
    Some([text::time(last.time), "History".into(), text::line(&series.name), bars(series), course].join("  "))
}

/// Each is the highest of its points, so that a spike shows.
fn bars(series: &Series) -> String {
    let values: Vec<_> = series.points.iter().map(|point| point.value).collect();
    let scale = Scale::of(values.iter().copied());
    let bar = |values: &[f64]| {
        if values.iter().any(|value| !value.is_finite()) {
            return NOT_FINITE;
        }
        let share = scale.and_then(|scale| scale.share(values.iter().copied().fold(f64::MIN, f64::max)));
        BARS[(share.unwrap_or(0.0) * (BARS.len() - 1) as f64).round() as usize]
    };
    values.chunks(values.len().div_ceil(MOST_BARS).max(1)).map(bar).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::curves::tests::run_of;

    #[test]
    fn a_line_has_the_shape_and_the_ends() {
        let reports =
            (0..).zip([8.0, 4.0, f64::NAN, 1.0, 2.0]).map(|(minute, loss)| (minute * 60, vec![("loss", loss)]));
        let (_, run) = run_of(json!({}), reports);
        let wanted = "2030-01-01T00:04:00Z  History  loss  █▄×▁▂  from 8 to 2 in 4m, best 1";
        assert_eq!(line(&run, &run.series[0]).unwrap(), wanted);
    }
}
