mod page;
mod spreadsheet;

use anyhow::ensure;
use trainyard_shared::history::{PROGRESS, Series};

use crate::{
    cluster::Cluster,
    curves::Run,
    job::{self, Job},
    screen::{self, output, plot::Choice},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// The job
    #[arg(value_parser = job::name)]
    name: String,
    #[command(flatten)]
    choice: Choice,
    /// Print the points, as json or csv
    #[arg(short, long, value_name = "FORMAT", hide_possible_values = true)]
    output: Option<Format>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Json,
    Csv,
}

pub async fn run(cluster: &Cluster, Arguments { name, choice, output }: Arguments) -> anyhow::Result<()> {
    let job = Job::fetch(cluster, &name).await?;
    let run = Run::fetch(cluster, &job).await?;
    if let Some(note) = run.stored.note() {
        output::note(format_args!("warning: {note}"));
    }
    let series = chosen(&run, &choice)?;
    match output {
        Some(Format::Json) => {
            let mut json = run.json_of(series);
            (json["namespace"], json["name"]) = (job.namespace.into(), job.name.into());
            output::json(&json)
        }
        Some(Format::Csv) => output::write(spreadsheet::csv(&run, &series)?),
        None => {
            ensure!(choice.by.suits(&run), "--by step: {name} reports no metric such as step or global_step");
            page::lines(&job, &run, &series, &choice, screen::page_width()).iter().try_for_each(output::print)
        }
    }
}

/// All of them, unless the user names some.
fn chosen<'a>(run: &'a Run, choice: &Choice) -> anyhow::Result<Vec<&'a Series>> {
    let all: Vec<_> = run.get(PROGRESS).into_iter().chain(run.ranked()).collect();
    let named = choice.among(&all.iter().map(|series| series.name.as_str()).collect::<Vec<_>>())?;
    Ok(if named.is_empty() { all } else { named.iter().filter_map(|name| run.get(name)).collect() })
}
