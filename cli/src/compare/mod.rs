mod page;
mod specs;
#[cfg(test)]
mod tests;

use anyhow::{bail, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use kube::api::ListParams;
use serde_json::{Value, json};

use crate::{
    cluster::Cluster,
    curves::{self, Difference, Run},
    distinct::each_once,
    job::{self, Job},
    screen::{self, output, plot::Choice},
};

/// Each costs a request for its record.
const MOST_JOBS: usize = 100;
const REQUESTS_AT_ONCE: usize = 8;

#[derive(clap::Args)]
pub struct Arguments {
    /// The jobs
    #[arg(value_name = "NAME", value_parser = job::name, required_unless_present = "selector")]
    names: Vec<String>,
    /// The jobs with these labels, such as sweep=lr
    #[arg(short = 'l', long, conflicts_with = "names")]
    selector: Option<String>,
    #[command(flatten)]
    choice: Choice,
    /// Also show values that look like secrets
    #[arg(long)]
    show_secrets: bool,
    /// Print the points and the differences
    #[arg(short, long, value_name = "FORMAT", value_parser = ["json"])]
    output: Option<String>,
}

/// One of the jobs that are compared.
struct Entry {
    job: Job,
    run: Run,
}

pub async fn run(cluster: &Cluster, arguments: Arguments) -> anyhow::Result<()> {
    let objects = selected(cluster, &arguments).await?;
    let entry = async |object: &Value| {
        let job = Job::read(object)?;
        anyhow::Ok(Entry { run: Run::fetch(cluster, &job).await?, job })
    };
    let entries: Vec<_> = stream::iter(&objects).map(entry).buffered(REQUESTS_AT_ONCE).try_collect().await?;
    warn_of_missing_records(&entries);

    let mut differences = curves::differences(&objects.iter().collect::<Vec<_>>());
    if !arguments.show_secrets {
        differences = differences.into_iter().map(Difference::hidden).collect();
    }
    let named = arguments.choice.among(&metric_names(&entries))?;
    if arguments.output.is_some() {
        let jobs: Vec<_> = entries.iter().map(|entry| entry_json(entry, &named)).collect();
        return output::json(&json!({"jobs": jobs, "differences": differences}));
    }
    let has_axis = entries.iter().any(|entry| arguments.choice.by.suits(&entry.run));
    ensure!(has_axis, "--by step: none of these jobs reports a metric such as step or global_step");
    page::lines(&entries, &named, &differences, &arguments.choice, screen::page_width())
        .iter()
        .try_for_each(output::print)
}

async fn selected(cluster: &Cluster, arguments: &Arguments) -> anyhow::Result<Vec<Value>> {
    let too_many = |count: usize| {
        format!("{count} jobs, but at most {MOST_JOBS} can be compared; find the best with `list --sort-by METRIC`")
    };
    if let Some(selector) = &arguments.selector {
        let objects = cluster.list(&cluster.jobs(), &ListParams::default().labels(selector)).await?;
        return match objects.len() {
            0 => bail!("no TrainJob in namespace {} has the labels {selector}", cluster.namespace),
            count if count > MOST_JOBS => bail!(too_many(count)),
            _ => Ok(objects),
        };
    }
    ensure!(arguments.names.len() <= MOST_JOBS, too_many(arguments.names.len()));
    let objects = stream::iter(each_once(&arguments.names)).map(|name| Job::fetch_object(cluster, name));
    objects.buffered(REQUESTS_AT_ONCE).try_collect().await
}

fn warn_of_missing_records(entries: &[Entry]) {
    for note in each_once(entries.iter().filter_map(|entry| entry.run.stored.note())) {
        let concerned = entries.iter().filter(|entry| entry.run.stored.note() == Some(note));
        let names: Vec<_> = concerned.map(|entry| entry.job.name.as_str()).collect();
        output::note(format_args!("warning: {}: {note}", names.join(", ")));
    }
}

fn metric_names(entries: &[Entry]) -> Vec<&str> {
    curves::names_among(entries.iter().map(|entry| &entry.run))
}

fn entry_json(Entry { job, run }: &Entry, named: &[&str]) -> Value {
    let mut json =
        if named.is_empty() { run.json() } else { run.json_of(named.iter().filter_map(|name| run.get(name))) };
    for (key, text) in [("namespace", &job.namespace), ("name", &job.name), ("phase", &job.phase_name)] {
        json[key] = text.as_str().into();
    }
    json
}
