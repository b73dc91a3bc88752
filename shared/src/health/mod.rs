//! Job health: what a job is doing and why, and whether it has stalled.
//!
//! [`Pod`], [`JobSet`] and [`Warning`] decode from the Kubernetes objects, and keep only what a diagnosis reads.
//! [`Observation::status`] turns them into the job's next status.

mod blame;
mod jobset;
mod log;
mod observation;
mod options;
mod pod;
mod reason;
pub mod stall;
mod status;
#[cfg(test)]
mod tests;
mod text;
mod waiting;

pub use self::{
    jobset::{JobSet, Restart},
    observation::Observation,
    options::{OnStall, Options},
    pod::{Failure, Pod},
    reason::Reason,
    text::Cause,
    waiting::Warning,
};
