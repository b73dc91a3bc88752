//! Job health: what a job is doing and why, and whether it has stalled.
//!
//! [`Pod`], [`JobSet`] and [`Warning`] decode from the Kubernetes objects, and keep only what a diagnosis reads.
//! [`Observation::status`] turns them into the job's next status.

mod blame;
mod failure;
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
    failure::Failure,
    jobset::{JobSet, Restart},
    observation::Observation,
    options::{OnStall, Options},
    pod::Pod,
    reason::Reason,
    text::Cause,
    waiting::Warning,
};
