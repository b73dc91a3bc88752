mod order;
mod recorded;

use console::measure_text_width;
use k8s_openapi::jiff::Timestamp;
use kube::api::ListParams;
use serde_json::{Value, json};
use trainyard_shared::{errors::causes, names::GROUP, yaml};

use self::order::Key;
use crate::{
    cluster::{Cluster, trainer_api},
    job::Job,
    screen::{self, output, table, text},
};

const WIDEST_BAR: usize = 20;
/// The metric that the jobs are sorted by follows their age.
const METRIC_COLUMN: usize = 7;

#[derive(Default, clap::Args)]
pub struct Arguments {
    /// List the jobs of all namespaces
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Only jobs with these labels, such as team=vision
    #[arg(short = 'l', long)]
    selector: Option<String>,
    /// A column such as age, or a metric such as loss, with the best job first
    #[arg(long, value_name = "KEY", value_parser = Key::parse)]
    sort_by: Option<Key>,
    /// Turn that order around
    #[arg(long, requires = "sort_by")]
    reverse: bool,
    /// wide, name, json or yaml
    #[arg(short, long, value_name = "FORMAT", hide_possible_values = true)]
    output: Option<Format>,
    /// Leave out the table's first line
    #[arg(long)]
    no_headers: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Wide,
    Name,
    Json,
    Yaml,
}

pub async fn run(cluster: &Cluster, arguments: Arguments) -> anyhow::Result<()> {
    let namespace = (!arguments.all_namespaces).then_some(cluster.namespace.as_str());
    let selection = ListParams { label_selector: arguments.selector.clone(), ..ListParams::default() };
    let items = cluster.list(&trainer_api("trainjobs", namespace), &selection).await?;
    let mut listed: Vec<_> = items.into_iter().map(|item| (Job::read(&item), item)).collect();
    if let Some(key) = &arguments.sort_by {
        sort(cluster, &mut listed, key, arguments.reverse).await;
    }
    let (jobs, mut items): (Vec<_>, Vec<_>) = listed.into_iter().unzip();
    if let Some(format @ (Format::Json | Format::Yaml)) = arguments.output {
        for metadata in items.iter_mut().filter_map(|item| item.get_mut("metadata")?.as_object_mut()) {
            metadata.remove("managedFields");
        }
        let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
        return if format == Format::Json { output::json(&list) } else { output::write(yaml::to_string(&list)?) };
    }
    if items.is_empty() {
        output::note(namespace.map_or("No TrainJobs found.".into(), |name| format!("No TrainJobs found in {name}.")));
        return Ok(());
    }
    let unreadable = |error| output::note(format_args!("warning: {}", causes(&error)));
    let jobs: Vec<Job> = jobs.into_iter().filter_map(|job| job.map_err(unreadable).ok()).collect();
    let lines = match arguments.output {
        Some(Format::Name) => jobs.iter().map(|job| format!("trainjob.{GROUP}/{}", job.name)).collect(),
        _ => fitted(&jobs, &arguments, screen::terminal().map(|size| size.columns), Timestamp::now()),
    };
    lines.iter().try_for_each(output::print)
}

/// Jobs that can't be read come last.
async fn sort(cluster: &Cluster, listed: &mut [(anyhow::Result<Job>, Value)], key: &Key, reverse: bool) {
    if let Some(metric) = key.metric().filter(|_| !listed.is_empty()) {
        recorded::complete(cluster, listed.iter_mut().filter_map(|(job, _)| job.as_mut().ok()), metric).await;
        if let Some(doubt) = order::doubt(metric, listed.iter().filter_map(|(job, _)| job.as_ref().ok())) {
            output::note(format_args!("warning: {doubt}"));
        }
    }
    listed.sort_by(|(one, _), (other, _)| match (one, other) {
        (Ok(one), Ok(other)) => key.order(one, other, reverse),
        _ => one.is_err().cmp(&other.is_err()),
    });
}

/// The bars get the room that the other columns leave. A pipe gets none.
fn fitted(jobs: &[Job], arguments: &Arguments, columns: Option<usize>, now: Timestamp) -> Vec<String> {
    let with_bars = |width| table::lines(&rows(jobs, arguments, width, now));
    let Some(columns) = columns else { return with_bars(0) };
    let widest = with_bars(WIDEST_BAR).iter().map(|line| measure_text_width(line)).max().unwrap_or(0);
    with_bars(Some(WIDEST_BAR.saturating_sub(widest.saturating_sub(columns))).filter(|bar| *bar >= 3).unwrap_or(0))
}

fn rows(jobs: &[Job], arguments: &Arguments, bar: usize, now: Timestamp) -> Vec<Vec<String>> {
    let header = ["NAMESPACE", "NAME", "STATE", "PROGRESS", "ETA", "REASON", "AGE", "RESTARTS", "RUNTIME", "MESSAGE"];
    let row = |job: &Job| {
        let progress = job.percent.map(|percent| match bar {
            0 => format!("{percent}%"),
            _ => format!("{} {percent:>3}%", screen::bar(percent, bar, &job.style())),
        });
        [
            job.namespace.clone(),
            job.name.clone(),
            job.style().apply_to(&job.phase_name).to_string(),
            progress.unwrap_or_default(),
            job.eta.map(text::span).unwrap_or_default(),
            job.reason.clone(),
            text::since(job.created, now),
            job.all_restarts().to_string(),
            job.runtime.clone(),
            text::line(&job.message),
        ]
        // With no empty cell, awk and cut count columns right.
        .map(|cell| if cell.is_empty() { "-".into() } else { cell })
    };
    let shown = usize::from(!arguments.all_namespaces)..if arguments.output == Some(Format::Wide) { 10 } else { 7 };
    let mut rows: Vec<_> = [header.map(String::from)]
        .into_iter()
        .chain(jobs.iter().map(row))
        .map(|cells| cells[shown.clone()].to_vec())
        .collect();
    if let Some(metric) = arguments.sort_by.as_ref().and_then(Key::metric) {
        let values = jobs.iter().map(|job| order::reported(job, metric).map_or("-".into(), text::reported));
        for (row, cell) in rows.iter_mut().zip([text::line(metric).to_uppercase()].into_iter().chain(values)) {
            row.insert(METRIC_COLUMN - shown.start, cell);
        }
    }
    rows.split_off(usize::from(arguments.no_headers))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::tests::{from_a_later_release, job, now};

    fn shown(columns: Option<usize>) -> String {
        let report = |percent| json!({"progressPercentage": percent, "estimatedRemainingSeconds": 190});
        let jobs = [
            job("llama-fine-tune", json!({"phase": "Running", "reason": "Training", "trainerStatus": report(42)})),
            job("mnist", json!({"phase": "Failed", "reason": "OutOfMemory", "trainerStatus": report(99)})),
            job("new", json!({})),
        ];
        fitted(&jobs, &Arguments::default(), columns, now()).join("\n")
    }

    #[test]
    fn an_unknown_phase_and_reason_get_their_row() {
        let rows = rows(&[from_a_later_release()], &Arguments::default(), 0, now());
        assert_eq!(rows[1], ["mnist", "Napping", "42%", "-", "Siesta", "10m"]);
    }

    #[test]
    fn bars_shrink_to_fit() {
        insta::assert_snapshot!(shown(Some(70)));
    }

    #[test]
    fn a_pipe_and_a_narrow_terminal_get_no_bars() {
        assert_eq!(shown(Some(50)), shown(None));
        insta::assert_snapshot!(shown(None));
    }
}
