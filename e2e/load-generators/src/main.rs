//! The load and the baseline of the gateway's benchmark, which e2e/benchmarks/gateway runs.

mod connection;
mod echo;
mod load;

use std::process::ExitCode;

#[derive(clap::Parser)]
enum Command {
    /// Answers each request with its own body
    Echo(echo::Arguments),
    /// Posts reports to servers on loopback, and prints what happened as JSON
    Load(load::Arguments),
}

fn main() -> ExitCode {
    trainyard_platform::run(|command: Command| async {
        match command {
            Command::Echo(arguments) => echo::run(arguments).await,
            Command::Load(arguments) => tokio::task::spawn_blocking(|| load::run(arguments)).await?,
        }
    })
}
