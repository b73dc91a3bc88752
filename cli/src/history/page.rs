//! A run for people: charts, each metric's last and best value, and the restarts.

use console::style;
use trainyard_shared::history::{PROGRESS, Series};

use crate::{
    curves::{Restart, Run, Summary},
    job::Job,
    screen::{
        chart::Chart,
        plot::{self, Choice},
        table, text,
    },
};

/// Unless the user names more. The progress comes on top.
const MOST_CHARTS: usize = 3;
const CHART_ROWS: usize = 9;
const PROGRESS_ROWS: usize = 4;
const MOST_RESTARTS: usize = 10;

pub fn lines(job: &Job, run: &Run, listed: &[&Series], choice: &Choice, width: usize) -> Vec<String> {
    let drawn = if choice.metrics.is_empty() { worth_drawing(run) } else { listed.to_vec() };
    let chart = |(index, series): (usize, &&Series)| {
        let line = choice.by.line(run, series, plot::colour(index));
        let chart = Chart::new(vec![line], &choice.by.reach(run), choice.log && series.name != PROGRESS);
        let rows = if series.name == PROGRESS && drawn.len() > 1 { PROGRESS_ROWS } else { CHART_ROWS };
        choice.draw(&style(text::line(&series.name)).bold().to_string(), &chart, width, rows)
    };
    let charts: Vec<_> = drawn.iter().enumerate().map(chart).collect();
    let legend = plot::legend(&charts.concat()).into_iter().collect();
    let sections = [vec![heading(job, run)], charts, vec![legend, values(run, listed), restarts(run)]];
    text::page(sections.concat())
}

fn worth_drawing(run: &Run) -> Vec<&Series> {
    let progress = run.get(PROGRESS).filter(|progress| progress.points.len() > 1);
    run.picked().into_iter().take(MOST_CHARTS).chain(progress).collect()
}

fn heading(job: &Job, run: &Run) -> Vec<String> {
    let period = match run.period() {
        None => "It has reported no progress and no number.".into(),
        Some((first, last)) if first == last => format!("One report, at {}.", text::time(first)),
        Some((first, last)) => {
            format!("Reports over {}, from {}.", text::span((last - first) / 1000), text::time(first))
        }
    };
    vec![job.title(), period]
}

fn values(run: &Run, listed: &[&Series]) -> Vec<String> {
    let row = |series: &&Series| {
        let Summary { last, best } = Summary::of(series)?;
        Some(vec![
            text::line(&series.name),
            text::number(series.points.first()?.value),
            text::number(last.value),
            best.map_or("-".into(), |best| text::number(best.value)),
            best.map_or("-".into(), |best| plot::moment(run, best.time)),
        ])
    };
    table::with_header(&["METRIC", "FIRST", "LAST", "BEST", "BEST AT"], listed.iter().filter_map(row))
}

fn restarts(run: &Run) -> Vec<String> {
    let row = |Restart { time, attempt, cause }: &Restart| {
        vec![
            plot::moment(run, *time),
            attempt.map_or("-".into(), |number| number.to_string()),
            cause.as_deref().map_or("-".into(), text::line),
        ]
    };
    if run.series.is_empty() {
        return Vec::new();
    }
    let earlier = run.restarts.len().saturating_sub(MOST_RESTARTS);
    let mut lines = table::with_header(&["RESTART AT", "ATTEMPT", "AFTER"], run.restarts[earlier..].iter().map(row));
    lines.extend((earlier > 0).then(|| format!("And {earlier} before these.")));
    lines
}

#[cfg(test)]
mod tests {
    use console::measure_text_width;
    use serde_json::json;

    use super::*;
    use crate::{
        curves::tests::{fine_tuning, run_of},
        history::chosen,
        screen::plot::Axis,
    };

    fn shown((job, run): &(Job, Run), choice: &Choice, width: usize) -> String {
        lines(job, run, &chosen(run, choice).unwrap(), choice, width).join("\n")
    }

    #[test]
    fn a_run_with_a_restart_and_a_nan() {
        insta::assert_snapshot!(shown(&fine_tuning("llama", 1.0), &Choice::default(), 80));
    }

    #[test]
    fn one_metric_by_step_on_a_log_scale() {
        let choice = Choice { metrics: vec!["loss".into()], by: Axis::Step, log: true };
        insta::assert_snapshot!(shown(&fine_tuning("llama", 1.0), &choice, 80));
    }

    #[test]
    fn a_job_without_reports_says_so() {
        let page = shown(&run_of(json!({}), []), &Choice::default(), 80);
        assert_eq!(page, "mnist  Pending  torch in vision\nIt has reported no progress and no number.");
    }

    #[test]
    fn a_comma_separates_names_unless_it_is_part_of_one() {
        let (_, run) = run_of(json!({}), [(0, vec![("a", 1.0), ("b", 1.0), ("a,b", 1.0)])]);
        let names = |asked: &str| {
            let found = chosen(&run, &Choice { metrics: vec![asked.into()], ..Choice::default() });
            found.map(|found| found.iter().map(|series| series.name.clone()).collect::<Vec<_>>())
        };
        assert_eq!(names("b,a,b").unwrap(), ["b", "a"]);
        assert_eq!(names("a,b").unwrap(), ["a,b"]);
        assert!(names("c").unwrap_err().to_string().ends_with("choose from a, b, a,b"));
    }

    #[test]
    fn charts_are_as_wide_as_the_terminal_while_it_has_room_for_one() {
        for (width, wanted) in [(1, 10), (40, 40), (160, 160)] {
            let page = shown(&fine_tuning("llama", 1.0), &Choice::default(), width);
            let widths = page.lines().filter(|line| line.contains(['┤', '│', '└'])).map(measure_text_width);
            assert_eq!(widths.max(), Some(wanted), "{page}");
        }
    }
}
