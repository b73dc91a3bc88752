use std::process::ExitCode;

use trainyard_platform::Flags;

/// Much of a report's time goes to reaching its job's memory, which this allocator keeps close, and in huge pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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
