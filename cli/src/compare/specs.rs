//! The differences between specs: a table where that fits, or else each setting with the jobs for each value.

use console::{measure_text_width, style};

use crate::{
    curves::{Difference, secrets::HIDDEN},
    distinct::each_once,
    screen::{table, text},
};

pub fn lines(jobs: &[&str], differences: &[Difference], width: usize) -> Vec<String> {
    if differences.is_empty() {
        return vec!["The specs and options are the same.".into()];
    }
    let row = |it: &Difference| [text::line(&it.path)].into_iter().chain(it.values.iter().map(cell)).collect();
    let mut lines = table::with_header(&[&["SETTING"], jobs].concat(), differences.iter().map(row));
    if lines.iter().any(|line| measure_text_width(line) > width) {
        lines = differences.iter().flat_map(|difference| by_value(jobs, difference, width)).collect();
    }
    lines.insert(0, style("Differences").bold().to_string());
    if differences.iter().flat_map(|it| it.values.iter().flatten()).any(|value| value == HIDDEN) {
        lines.push(style("--show-secrets shows what is hidden.").dim().to_string());
    }
    lines
}

fn cell(value: &Option<String>) -> String {
    match value.as_deref() {
        None => "-".into(),
        Some("") => "\"\"".into(),
        Some(value) => text::line(value),
    }
}

fn by_value(jobs: &[&str], difference: &Difference, width: usize) -> Vec<String> {
    let group = |value: &Option<String>| {
        let holders = jobs.iter().zip(&difference.values).filter(|(_, own)| *own == value);
        [holders.map(|(job, _)| *job).collect::<Vec<_>>().join(", "), cell(value)]
    };
    let groups: Vec<_> = each_once(&difference.values).into_iter().map(group).collect();
    let room = width.saturating_sub(4);
    let mut lines = table::lines(&groups.iter().map(|group| group.to_vec()).collect::<Vec<_>>());
    if lines.iter().any(|line| measure_text_width(line) > room) {
        let stacked = |[holders, value]: &[String; 2]| {
            let value = text::wrap(value, room).into_iter().map(|line| format!("  {line}"));
            text::wrap(holders, room).into_iter().chain(value)
        };
        lines = groups.iter().flat_map(stacked).collect();
    }
    [text::line(&difference.path)].into_iter().chain(lines.iter().map(|line| format!("  {line}"))).collect()
}
