//! What Trainyard's programs have in common. Nothing here touches the network, a clock or a file.

pub mod api;
pub mod config;
pub mod crd;
pub mod duration;
pub mod findings;
pub mod health;
pub mod names;
pub mod report;
pub mod yaml;
