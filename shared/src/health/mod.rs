//! Job health: what a job is doing and why, and whether it has stalled.

mod options;
mod reason;

pub use self::{
    options::{OnStall, Options},
    reason::Reason,
};
