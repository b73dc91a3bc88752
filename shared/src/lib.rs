//! What Trainyard's programs have in common. Nothing here touches the network, a clock or a file.

pub mod admission;
pub mod api;
pub mod config;
pub mod crd;
pub mod dns;
pub mod duration;
pub mod errors;
pub mod evidence;
mod explained;
pub mod findings;
pub mod health;
pub mod history;
pub mod json;
pub mod life;
pub mod limits;
pub mod logs;
pub mod manifest;
pub mod names;
pub mod object;
pub mod quantity;
pub mod render;
pub mod report;
#[cfg(test)]
mod testing;
pub mod text;
pub mod yaml;
