//! kubectl completes a plugin's arguments by running the program of this name.

use std::{
    env,
    process::{Command, ExitCode},
};

fn main() -> ExitCode {
    let completed = Command::new("kubectl-trainjob").arg("__complete").args(env::args_os().skip(1)).status();
    if completed.is_ok_and(|status| status.success()) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
