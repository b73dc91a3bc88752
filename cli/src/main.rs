//! `kubectl trainjob`. Each command is one module, with its arguments and a `run`.

mod cluster;
mod compare;
mod complete;
mod connection;
mod curves;
mod distinct;
mod exec;
mod follow;
mod history;
mod job;
mod kept;
mod kueue;
mod list;
mod logs;
mod new_job;
mod pod;
mod problem;
mod render;
mod rerun;
mod screen;
mod submit;
mod suspend;
mod ui;
mod watch;
mod why;

use std::{env, process::ExitCode};

use clap::Parser;
use trainyard_shared::errors::causes;

use crate::{connection::oidc, screen::output};

/// The job failed, or a manifest would be refused.
const NO: u8 = 1;
/// There is no answer. Like clap's code for bad usage, it lets a script tell that from a failed job.
const TROUBLE: u8 = 2;

/// Lists, watches and explains TrainJobs
#[derive(Parser)]
#[command(name = "kubectl-trainjob", bin_name = "kubectl trainjob", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    connection: connection::Connection,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show jobs with their state and progress
    #[command(visible_alias = "ls")]
    List(list::Arguments),
    /// Follow a job's progress and metrics, and exit with its outcome
    Watch(watch::Arguments),
    /// Draw a job's stored curves, or print their points
    History(history::Arguments),
    /// Overlay the curves of jobs, and show how their specs differ
    Compare(compare::Arguments),
    /// Explain a job's state, with the evidence and what to try
    Why(why::Arguments),
    /// Print the logs of all ranks
    Logs(logs::Arguments),
    /// Print what jobs would create, or why they would be refused
    Render(render::Arguments),
    /// Run a command in the pod of one rank
    Exec(exec::Arguments),
    /// Run a local script as a job
    Submit(Box<submit::Arguments>),
    /// Make a new job from an old one
    Rerun(rerun::Arguments),
    /// Stop the pods of jobs, and keep the jobs
    Suspend(suspend::Arguments),
    /// Start suspended jobs again
    Resume(suspend::Arguments),
    /// Open the jobs, their curves and their logs in a browser
    Ui(ui::Arguments),
    /// Print a shell's completion script for kubectl-trainjob
    Completion(complete::Arguments),
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    // Programs ask for the first two, so they are in neither the help nor the completions.
    let outcome = match env::args_os().nth(1).as_ref().and_then(|word| word.to_str()) {
        Some("__complete") => {
            complete::for_kubectl(env::args_os().skip(2).map(|word| word.to_string_lossy().into()).collect()).await
        }
        Some(oidc::PLUGIN_COMMAND) => oidc::print_credential().await.map(|()| ExitCode::SUCCESS),
        _ => run(Arguments::parse()).await,
    };
    outcome.unwrap_or_else(|error| {
        if !error.is::<output::ReaderLeft>() {
            output::note(format_args!("error: {}", causes(&error)));
        }
        TROUBLE.into()
    })
}

async fn run(Arguments { command, connection }: Arguments) -> anyhow::Result<ExitCode> {
    let done = match command {
        Command::Watch(arguments) => return watch::run(&connection.open().await?, arguments).await,
        Command::Render(arguments) => return render::run(&connection, arguments).await,
        Command::Exec(arguments) => return exec::run(&connection, arguments).await,
        Command::Submit(arguments) => return submit::run(&connection, *arguments).await,
        Command::Rerun(arguments) => return rerun::run(&connection.open().await?, arguments).await,
        Command::Suspend(arguments) => return suspend::run(&connection.open().await?, arguments, true).await,
        Command::Resume(arguments) => return suspend::run(&connection.open().await?, arguments, false).await,
        Command::List(arguments) => list::run(&connection.open().await?, arguments).await,
        Command::History(arguments) => history::run(&connection.open().await?, arguments).await,
        Command::Compare(arguments) => compare::run(&connection.open().await?, arguments).await,
        Command::Why(arguments) => why::run(&connection.open().await?, arguments).await,
        Command::Logs(arguments) => logs::run(&connection.open().await?, arguments).await,
        Command::Ui(arguments) => ui::run(connection.open().await?, arguments).await,
        Command::Completion(arguments) => complete::script(arguments),
    };
    output::ignore_left_reader(done).map(|()| ExitCode::SUCCESS)
}
