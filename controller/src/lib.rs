//! The controller: turns TrainJobs into JobSets, and checks them at admission.

pub mod certificates;
pub mod election;
pub mod install;
pub mod keys;
