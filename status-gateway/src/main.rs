use std::process::ExitCode;

use trainyard_platform::Flags;

/// Receives progress reports from training pods, and writes them to their TrainJobs within an API budget.
#[derive(clap::Parser)]
#[command(version)]
struct Arguments {
    #[command(flatten)]
    flags: Flags,
}

fn main() -> ExitCode {
    trainyard_platform::run(|arguments: Arguments| trainyard_gateway::run(arguments.flags))
}
