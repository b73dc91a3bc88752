//! One picture of a job. It never exceeds the terminal, or redrawing it in place would scroll.

use console::style;
use k8s_openapi::jiff::Timestamp;
use trainyard_shared::{health::Reason, history::Series};

use crate::{
    curves::{Role, Run, Stored},
    job::Job,
    screen::{
        self, Size,
        chart::Chart,
        plot::{self, Axis},
        text,
    },
};

const WIDEST: usize = 120;
pub const MOST_CHARTS: usize = 4;
const NARROWEST_CHART: usize = 36;
/// The rows of a chart. It has a title and a blank line too.
const CHART_ROWS: std::ops::RangeInclusive<usize> = 3..=8;

/// The curves to draw, most telling first: those that the user has `named`, or else those that a person would.
pub fn chosen<'a>(run: &'a Run, named: &[String]) -> Vec<&'a Series> {
    if named.is_empty() {
        return run.picked();
    }
    named.iter().filter_map(|name| run.get(name)).filter(|series| series.points.len() > 1).collect()
}

pub fn draw(job: &Job, run: &Run, named: &[String], trouble: Option<&str>, size: Size, now: Timestamp) -> Vec<String> {
    // Some terminals wrap as soon as the last column is written, and the cursor needs a row.
    let (width, height) = (size.columns.saturating_sub(1).clamp(1, WIDEST), size.rows.saturating_sub(1).max(1));
    let mut lines = vec![job.title(), progress(job, width, now)];
    lines.extend(at_most(text::wrap(&job.message, width), 5));

    let curves = chosen(run, named);
    let across = (width / NARROWEST_CHART).clamp(1, 2).min(curves.len().max(1));
    // The other metrics get a blank line and two more, and the footer gets two.
    let room = height.saturating_sub(lines.len() + 5);
    let down = curves.len().min(MOST_CHARTS).div_ceil(across).min(room / (CHART_ROWS.start() + 2));
    let curves = &curves[..curves.len().min(across * down)];
    for (row, curves) in curves.chunks(across).enumerate() {
        lines.push(String::new());
        lines.extend(charts(run, curves, row * across, width / across, (room / down - 2).min(*CHART_ROWS.end())));
    }

    let is_drawn = |name: &str| curves.iter().any(|curve| text::line(&curve.name) == name);
    let mut others: Vec<_> = job.metrics.iter().filter(|(name, _)| !is_drawn(name)).collect();
    others.sort_by_cached_key(|(name, _)| Role::rank(name));
    let others = text::fill(others.iter().map(|(name, value)| labelled(name, &text::reported(value))), "   ", width);
    if !others.is_empty() {
        lines.push(String::new());
        lines.extend(at_most(others, 2));
    }
    if let Some(footer) = footer(job, run.stored, trouble, now) {
        lines.extend([String::new(), footer]);
    }
    lines.iter().take(height).map(|line| text::cut(line.trim_end(), width)).collect()
}

fn progress(job: &Job, width: usize, now: Timestamp) -> String {
    let percent = job.percent.map_or("-".into(), |percent| format!("{percent}%"));
    let time = match (job.eta, job.started, job.finished) {
        (Some(eta), ..) => format!("ETA {}", text::span(eta)),
        (_, Some(started), Some(finished)) => format!("took {}", text::since(started, finished)),
        _ => format!("age {}", text::since(job.created, now)),
    };
    format!("{} {percent:>4}  {time}", screen::bar(job.percent.unwrap_or(0), width.saturating_sub(18), &job.style()))
}

/// Side by side. `first` counts the charts before these, so that each gets its own colour.
fn charts(run: &Run, curves: &[&Series], first: usize, width: usize, rows: usize) -> Vec<String> {
    let (mut lines, inner) = (vec![String::new(); rows + 1], width.saturating_sub(2));
    for (index, curve) in (first..).zip(curves) {
        let latest = curve.points.last().map(|point| text::number(point.value)).unwrap_or_default();
        let title = labelled(&text::cut(&text::line(&curve.name), inner.saturating_sub(11)), &latest);
        let chart = Chart::new(vec![Axis::Time.line(run, curve, plot::colour(index))], &Axis::Time.reach(run), false);
        for (line, part) in lines.iter_mut().zip([title].into_iter().chain(chart.draw(inner, rows))) {
            *line += &text::pad(&text::cut(&part, inner), width);
        }
    }
    lines
}

fn labelled(name: &str, value: &str) -> String {
    format!("{name} {}", style(value).bold())
}

fn footer(job: &Job, stored: Stored, trouble: Option<&str>, now: Timestamp) -> Option<String> {
    if let Some(problem) = trouble {
        return Some(style(format!("Reconnecting: {}", text::line(problem))).yellow().to_string());
    }
    let text = if Reason::parse(&job.reason).is_some_and(|reason| !reason.is_normal()) {
        format!("More: kubectl trainjob why {} -n {}", job.name, job.namespace)
    } else if job.phase.is_finished() {
        return None;
    } else {
        let report = job.reported.map(|time| format!("Last report {} ago", text::since(time, now)));
        let limit = match stored {
            Stored::Found | Stored::Missing => "",
            Stored::NoCrd => ". This cluster stores no earlier curves.",
            Stored::Forbidden => ". You may not read the earlier curves.",
        };
        format!("{}{limit}", report.as_deref().unwrap_or("No report yet"))
    };
    Some(style(text).dim().to_string())
}

fn at_most(mut lines: Vec<String>, most: usize) -> Vec<String> {
    if lines.len() > most {
        lines.truncate(most);
        lines[most - 1] += " …";
    }
    lines
}

#[cfg(test)]
mod tests;
