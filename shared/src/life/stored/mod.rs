//! Objects as the controller's caches keep them.

mod companion;
mod job;
mod runtime;

pub use self::{
    companion::StoredCompanion,
    job::{Job, runtime_key},
    runtime::StoredRuntime,
};
