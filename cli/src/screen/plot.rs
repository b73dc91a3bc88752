//! A run's curves as charts, and the flags by which users choose them.

use anyhow::bail;
use console::{Style, style};
use trainyard_shared::history::{Millis, Point, Series};

use super::{
    chart::{Chart, Line, NOT_FINITE, RESTART},
    text,
};
use crate::curves::Run;

#[derive(Default, clap::Args)]
pub struct Choice {
    /// Only these metrics, in this order
    #[arg(short, long = "metric", value_name = "NAME")]
    pub metrics: Vec<String>,
    /// Draw by the time since the first report, or by step
    #[arg(long, value_name = "AXIS", default_value = "time")]
    pub by: Axis,
    /// Use a logarithmic scale for curves that stay above zero
    #[arg(long)]
    pub log: bool,
}

impl Choice {
    /// The metrics asked for, each once. A comma separates names, unless it is part of one.
    pub fn among<'a>(&self, known: &[&'a str]) -> anyhow::Result<Vec<&'a str>> {
        let mut chosen = Vec::new();
        for asked in &self.metrics {
            let names = if known.contains(&asked.as_str()) { vec![asked.as_str()] } else { asked.split(',').collect() };
            for name in names {
                match known.iter().find(|known| **known == name || text::line(known) == name) {
                    Some(found) if !chosen.contains(found) => chosen.push(*found),
                    Some(_) => {}
                    None if known.is_empty() => bail!("--metric {name}: no number has been reported yet"),
                    None => bail!("--metric {name}: there is no such curve; choose from {}", known.join(", ")),
                }
            }
        }
        Ok(chosen)
    }

    /// The chart with both its axes.
    pub fn draw(&self, title: &str, chart: &Chart, columns: usize, rows: usize) -> Vec<String> {
        let scale = if chart.is_logarithmic() { style("  log scale").dim().to_string() } else { String::new() };
        let x_axis = chart.x_axis(columns, |x| self.by.label(x));
        [format!("{title}{scale}")].into_iter().chain(chart.draw(columns, rows)).chain(x_axis).collect()
    }
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Axis {
    #[default]
    Time,
    Step,
}

impl Axis {
    pub fn suits(self, run: &Run) -> bool {
        self == Self::Time || run.step_counter().is_some()
    }

    /// Where the run begins and ends.
    pub fn reach(self, run: &Run) -> Vec<f64> {
        run.period().into_iter().flat_map(<[Millis; 2]>::from).filter_map(|time| self.x(run, time)).collect()
    }

    /// A restart ends a stroke: nothing was trained in between, and steps go back.
    pub fn line(self, run: &Run, series: &Series, colour: Style) -> Line {
        let start = run.period().map_or(0, |(first, _)| first);
        let placed = |point: &Point| {
            let attempt = run.restarts.partition_point(|restart| restart.time <= point.time);
            Some((attempt, (self.x_from(start, run, point.time)?, point.value)))
        };
        let points: Vec<_> = series.points.iter().filter_map(placed).collect();
        let strokes =
            points.chunk_by(|(attempt, (x, _)), (next_attempt, (next_x, _))| attempt == next_attempt && x <= next_x);
        let restarts = run.restarts.iter().filter(|restart| restart.time > start);
        Line {
            strokes: strokes.map(|stroke| stroke.iter().map(|(_, point)| *point).collect()).collect(),
            restarts: restarts.filter_map(|restart| self.x_from(start, run, restart.time)).collect(),
            colour,
            letter: None,
        }
    }

    fn x(self, run: &Run, time: Millis) -> Option<f64> {
        self.x_from(run.period()?.0, run, time)
    }

    fn x_from(self, start: Millis, run: &Run, time: Millis) -> Option<f64> {
        match self {
            Self::Time => Some((time - start) as f64 / 1000.0),
            Self::Step => run.step_at(time),
        }
    }

    fn label(self, x: f64) -> String {
        match self {
            Self::Time => text::span(x.round() as i64),
            Self::Step => format!("step {}", text::number(x.round())),
        }
    }
}

/// `12m30s, step 400`: when it was in the run.
pub fn moment(run: &Run, time: Millis) -> String {
    let axes = [Axis::Time, Axis::Step].into_iter();
    axes.filter_map(|axis| Some(axis.label(axis.x(run, time)?))).collect::<Vec<_>>().join(", ")
}

pub fn colour(index: usize) -> Style {
    let colours = [Style::cyan, Style::green, Style::magenta, Style::yellow, Style::blue, Style::red];
    colours[index % colours.len()](Style::new())
}

/// Explains the marks that these lines have.
pub fn legend(lines: &[String]) -> Option<String> {
    let marks = [(RESTART, "a restart"), (NOT_FINITE, "NaN or infinite")].into_iter();
    let used = marks.filter(|(mark, _)| lines.iter().any(|line| line.contains(*mark)));
    let legend = used.map(|(mark, meaning)| format!("{mark} {meaning}")).collect::<Vec<_>>().join("   ");
    (!legend.is_empty()).then(|| style(legend).dim().to_string())
}
