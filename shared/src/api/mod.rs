//! The kinds of `trainer.kubeflow.org/v1alpha1`, and the JobSet that they become.
//!
//! Doc comments on these types are published: they are the descriptions in the CRDs and in `docs/api.md`.

mod evidence;
mod history;
mod job;
mod jobset;
mod markers;
mod patch;
mod record;
mod role;
mod runtime;
mod status;

pub use evidence::*;
pub use history::*;
pub use job::*;
pub use jobset::*;
pub use patch::*;
pub use record::*;
pub use role::Role;
pub use runtime::*;
pub use status::*;
