//! What both servers need to be a process. Nothing here knows about TrainJobs.
//!
//! A `main` calls [`run`], then [`Process::start`], and takes the rest from the [`Process`].

mod certificate;
mod client;
pub mod fair;
mod flags;
mod lane;
mod limiter;
mod logs;
mod metrics;
mod probes;
mod process;
pub mod server;
mod signal;
pub mod tls;
pub mod watch;

pub use self::{
    certificate::Certificate,
    client::ApiServer,
    flags::Flags,
    lane::Lane,
    limiter::Limiter,
    logs::LogFlags,
    probes::{Condition, Readiness},
    process::{Process, run},
    server::Server,
    signal::StopSignal,
};
