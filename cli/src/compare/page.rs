//! Several runs for people: who they are, each metric overlaid with its last and best values, and their specs.

use console::{Style, style};
use trainyard_shared::history::PROGRESS;

use super::{Entry, metric_names, specs};
use crate::{
    curves::{self, Better, Difference, Role, Summary},
    screen::{
        chart::{Chart, Line},
        plot::{self, Choice},
        table, text,
    },
};

/// More curves than these can't be told apart. They are those of the best jobs.
const LETTERS: [char; 6] = ['A', 'B', 'C', 'D', 'E', 'F'];
/// Unless the user names more.
const MOST_METRICS: usize = 4;
const CHART_ROWS: usize = 11;

/// A job as the page shows it. Without a letter it has no curves.
struct Shown<'a> {
    entry: &'a Entry,
    letter: Option<char>,
    colour: Style,
}

impl Shown<'_> {
    fn label(&self) -> String {
        format!("{} {}", self.colour.apply_to(self.letter.unwrap_or(' ')).bold(), self.entry.job.name)
    }
}

pub fn lines(
    entries: &[Entry],
    named: &[&str],
    differences: &[Difference],
    choice: &Choice,
    width: usize,
) -> Vec<String> {
    let telling = telling_metrics(entries);
    // The learning rate and runtimes seldom decide between runs.
    let deciding = telling.iter().take(MOST_METRICS).filter(|name| Role::of(name) != Role::Pace).count();
    let (metrics, others) =
        if named.is_empty() { telling.split_at(deciding.max(1).min(telling.len())) } else { (named, &[][..]) };
    let jobs = lettered(entries, metrics.first().copied());

    let mut sections = vec![overview(&jobs)];
    for metric in metrics {
        sections.push([chart(&jobs, metric, choice, width), results(&jobs, metric)].concat());
    }
    let mut notes =
        notes(&jobs, metrics, others, choice).iter().flat_map(|note| text::wrap(note, width)).collect::<Vec<_>>();
    notes.extend(plot::legend(&sections.concat()));
    sections.push(notes);
    if entries.len() > 1 {
        sections.push(specs::lines(
            &entries.iter().map(|it| it.job.name.as_str()).collect::<Vec<_>>(),
            differences,
            width,
        ));
    }
    text::page(sections)
}

/// A loss or a score counts even if each job reported it once, as with a final evaluation.
fn telling_metrics(entries: &[Entry]) -> Vec<&str> {
    let picked: Vec<_> =
        entries.iter().flat_map(|entry| entry.run.picked()).map(|series| series.name.as_str()).collect();
    let mut names = metric_names(entries);
    // transformers ends with `train_loss`, a mean that adds nothing to the curve of `loss`.
    let is_a_mean = |name: &str| name == "train_loss" && picked.contains(&"loss");
    names.retain(|name| picked.contains(name) || (Better::of(name).is_some() && !is_a_mean(name)));
    names.sort_by_cached_key(|name| Role::rank(name));
    if names.is_empty() && entries.iter().any(|entry| entry.run.get(PROGRESS).is_some()) {
        names.push(PROGRESS);
    }
    names
}

fn lettered<'a>(entries: &'a [Entry], leading_metric: Option<&str>) -> Vec<Shown<'a>> {
    let mut places: Vec<_> = (0..entries.len()).collect();
    if let Some(metric) = leading_metric {
        let score = |place: &usize| Some(Summary::of(entries[*place].run.get(metric)?)?.last.value);
        places.sort_by(|one, other| curves::best_first(Better::of(metric), score(one), score(other)));
    }
    places.truncate(LETTERS.len());
    let mut free = LETTERS.into_iter().enumerate();
    let shown = |(place, entry)| match places.contains(&place).then(|| free.next()).flatten() {
        Some((index, letter)) => Shown { entry, letter: Some(letter), colour: plot::colour(index) },
        None => Shown { entry, letter: None, colour: Style::new() },
    };
    entries.iter().enumerate().map(shown).collect()
}

fn overview(jobs: &[Shown]) -> Vec<String> {
    let row = |shown: &Shown| {
        let Entry { job, run } = shown.entry;
        vec![
            shown.label(),
            job.style().apply_to(job.state()).to_string(),
            job.percent.map_or("-".into(), |percent| format!("{percent}%")),
            run.period().map_or("-".into(), |(_, last)| plot::moment(run, last)),
            job.all_restarts().to_string(),
        ]
    };
    table::with_header(&["  JOB", "STATE", "PROGRESS", "LENGTH", "RESTARTS"], jobs.iter().map(row))
}

/// Only the title, where no job has more than one value.
fn chart(jobs: &[Shown], metric: &str, choice: &Choice, width: usize) -> Vec<String> {
    let hint = match Better::of(metric) {
        Some(Better::Lower) => "  lower is better",
        Some(Better::Higher) => "  higher is better",
        None => "",
    };
    let title = format!("{}{}", style(text::line(metric)).bold(), style(hint).dim());
    let line = |Shown { entry, letter, colour }: &Shown| {
        let series = entry.run.get(metric).filter(|_| letter.is_some())?;
        Some(Line { letter: *letter, ..choice.by.line(&entry.run, series, colour.clone()) })
    };
    let lines: Vec<_> = jobs.iter().filter_map(line).collect();
    if lines.iter().all(|line| line.strokes.iter().flatten().count() < 2) {
        return vec![title];
    }
    let drawn = jobs.iter().filter(|shown| shown.letter.is_some());
    let reach: Vec<_> = drawn.flat_map(|shown| choice.by.reach(&shown.entry.run)).collect();
    choice.draw(&title, &Chart::new(lines, &reach, choice.log), width, CHART_ROWS)
}

/// The best job first.
fn results(jobs: &[Shown], metric: &str) -> Vec<String> {
    let mut rows: Vec<_> =
        jobs.iter().map(|shown| (shown, shown.entry.run.get(metric).and_then(Summary::of))).collect();
    let score = |summary: &Option<Summary>| summary.map(|summary| summary.best.unwrap_or(summary.last).value);
    rows.sort_by(|(_, one), (_, other)| curves::best_first(Better::of(metric), score(one), score(other)));
    let header = &["  JOB", "LAST", "BEST", "BEST AT"][..if Better::of(metric).is_some() { 4 } else { 2 }];
    let row = |(shown, summary): (&Shown, Option<Summary>)| {
        let best = summary.and_then(|summary| summary.best);
        let cells = [
            Some(shown.label()),
            summary.map(|summary| text::number(summary.last.value)),
            best.map(|best| text::number(best.value)),
            best.map(|best| plot::moment(&shown.entry.run, best.time)),
        ];
        cells.into_iter().take(header.len()).map(|cell| cell.unwrap_or("-".into())).collect()
    };
    table::with_header(header, rows.into_iter().map(row))
}

fn notes(jobs: &[Shown], metrics: &[&str], others: &[&str], choice: &Choice) -> Vec<String> {
    let Some(leading) = metrics.first() else { return vec!["None of these jobs has reported a curve.".into()] };
    let drawn = || jobs.iter().filter(|shown| shown.letter.is_some()).map(|shown| shown.entry);
    let stepless: Vec<_> = drawn().filter(|it| !choice.by.suits(&it.run)).map(|it| it.job.name.as_str()).collect();
    let has_restarts = drawn().any(|entry| !entry.run.restarts.is_empty());
    let notes = [
        (
            jobs.len() > LETTERS.len(),
            format!("The {} jobs that lead by their last {leading} are drawn.", LETTERS.len()),
        ),
        (!stepless.is_empty(), format!("Not drawn, for lack of steps: {}.", stepless.join(", "))),
        (!others.is_empty(), format!("More with --metric: {}.", others.join(", "))),
        (has_restarts, "A letter on the lower axis is a restart of that job.".into()),
    ];
    notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| text::line(&note)).collect()
}
