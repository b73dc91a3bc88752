//! Stored curves. Reports gather in [`Unwritten`], and the [`Recorder`] merges them into each job's record.

mod entry;
mod recorder;
#[cfg(test)]
mod tests;
mod unwritten;

pub use self::{
    recorder::{Live, Recorder},
    unwritten::Unwritten,
};
