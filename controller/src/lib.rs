//! The controller: turns TrainJobs into JobSets, and checks them at admission.

mod cache;
mod certificates;
mod election;
mod error;
mod finalizers;
pub mod install;
mod job_metrics;
mod key;
mod keys;
mod priority_classes;
mod process;
mod queue;
mod reconcile;
mod webhook;

pub use process::run;
