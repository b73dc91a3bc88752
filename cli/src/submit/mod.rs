//! A job from a local script.

mod hardware;
mod options;
mod runtime;
pub mod script;

use std::{collections::BTreeMap, path::PathBuf, process::ExitCode};

use anyhow::bail;
use serde::Deserialize;
use serde_json::{Value, json};
use trainyard_shared::{
    admission,
    api::{Runtime, RuntimeKind, TrainJob},
    findings::Findings,
    names::API_VERSION,
    render::Settings,
};

use self::{
    runtime::Found,
    script::{Needs, Script},
};
use crate::{
    cluster,
    connection::Connection,
    kueue::QUEUE_LABEL,
    new_job::{
        Delivery, name,
        words::{self, Variable},
    },
    screen::output,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// A Python script of at most 256 KiB
    script: PathBuf,
    /// The script's arguments
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<String>,
    /// The job's name, instead of the script's with a random suffix
    #[arg(long = "name", value_name = "NAME", value_parser = name::chosen)]
    new_name: Option<String>,
    /// The runtime
    #[arg(long, value_name = "NAME", default_value = "torch-distributed", value_parser = runtime::wanted)]
    runtime: runtime::Wanted,
    /// The image, instead of the runtime's
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    image: Option<String>,
    /// Set a variable
    #[arg(short = 'e', long = "env", value_name = "NAME=VALUE", value_parser = words::variable)]
    variables: Vec<Variable>,
    /// Install a package in each pod first
    #[arg(long, value_name = "REQUIREMENT")]
    pip: Vec<String>,
    /// Label the job
    #[arg(short, long = "label", value_name = "KEY=VALUE", value_parser = label)]
    labels: Vec<(String, String)>,
    /// Kueue's LocalQueue
    #[arg(long, value_name = "NAME", value_parser = cluster::name)]
    queue: Option<String>,
    #[command(flatten)]
    delivery: Delivery,
    #[command(flatten)]
    hardware: hardware::Hardware,
    #[command(flatten)]
    options: options::OptionFlags,
}

/// The API server judges the rest.
fn label(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.into(), value.into())).ok_or("write KEY=VALUE")
}

pub async fn run(connection: &Connection, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let script = Script::read(&arguments.script)?;
    let metadata = metadata(&arguments, &script)?;
    let cluster = connection.open().await;
    if arguments.delivery.dry_run {
        let namespace = cluster.as_ref().map_or_else(|_| connection.namespaces().default, |it| it.namespace.clone());
        let found = runtime::find_if_possible(&cluster, &arguments.runtime).await;
        let mut job = manifest(&arguments, &script, metadata, &found)?;
        job["metadata"]["namespace"] = namespace.into();
        if let Some(refusal) = review(&job, &found, &arguments.runtime)?.refusal() {
            bail!(refusal);
        }
        return arguments.delivery.show(&job);
    }
    let cluster = cluster?;
    let found = runtime::find(&cluster, &arguments.runtime).await?;
    if let Found::Missing = found {
        bail!(runtime::missing(&arguments.runtime));
    }
    let job = manifest(&arguments, &script, metadata, &found)?;
    // For the warnings. What to refuse is for the cluster's webhook to say, which may be of another release.
    review(&job, &found, &arguments.runtime)?;
    arguments.delivery.send(&cluster, &job).await
}

fn metadata(arguments: &Arguments, script: &Script) -> anyhow::Result<Value> {
    let mut metadata = name::metadata(arguments.new_name.as_deref(), script.stem(), name::ROOM);
    let queue = arguments.queue.clone().map(|queue| (QUEUE_LABEL.to_owned(), queue));
    let labels: BTreeMap<_, _> = arguments.labels.iter().cloned().chain(queue).collect();
    for (field, marks) in [("labels", labels), ("annotations", arguments.options.annotations()?)] {
        if !marks.is_empty() {
            metadata[field] = json!(marks);
        }
    }
    Ok(metadata)
}

fn manifest(arguments: &Arguments, script: &Script, metadata: Value, found: &Found) -> anyhow::Result<Value> {
    let (kind, runtime_has_args) = match found {
        Found::Read(kind, runtime) => (*kind, runtime::container_for_script(runtime)?["args"].is_array()),
        Found::Unread(kind, _) => (*kind, false),
        Found::Missing => (arguments.runtime.kind.unwrap_or(RuntimeKind::Cluster), false),
    };
    let is_for_flux = matches!(found, Found::Read(_, runtime) if runtime["spec"]["mlPolicy"]["flux"].is_object());
    let needs = Needs {
        pip: arguments.pip.clone(),
        env: arguments.variables.iter().map(|variable| variable.name.clone()).collect(),
        ignore_args: runtime_has_args && arguments.arguments.is_empty(),
    };
    let mut trainer = arguments.hardware.trainer();
    (trainer.image, trainer.command) = (arguments.image.clone(), Some(script.command(needs, is_for_flux)?));
    let mut trainer = serde_json::to_value(trainer)?;
    words::set_arguments(&mut trainer, &arguments.arguments)?;
    words::set_variables(&mut trainer, &arguments.variables, &[])?;
    let spec = json!({"runtimeRef": {"kind": kind, "name": arguments.runtime.name}, "trainer": trainer});
    Ok(json!({"apiVersion": API_VERSION, "kind": "TrainJob", "metadata": metadata, "spec": spec}))
}

/// Checks the job as the webhook will, and prints the warnings.
fn review(job: &Value, found: &Found, wanted: &runtime::Wanted) -> anyhow::Result<Findings> {
    let mut findings = Findings::default();
    match found {
        Found::Read(_, runtime) => {
            let (job, runtime) = (TrainJob::deserialize(job)?, Runtime::deserialize(runtime)?);
            (findings, _) = admission::check_job(&job, &runtime, &Settings { status: None });
            // It is about MPI's workers, to which `start.py` passes them.
            findings.warnings.retain(|warning| !warning.starts_with("spec.trainer.env: goes to the MPI launcher"));
        }
        Found::Unread(_, why) => findings.warn("--runtime", format_args!("wasn't checked: {why}")),
        Found::Missing => findings.warn("--runtime", runtime::missing(wanted)),
    }
    findings.warnings.iter().for_each(|warning| output::note(format_args!("warning: {warning}")));
    Ok(findings)
}
