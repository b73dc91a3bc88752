//! What the terminal commands and the web view know of a job's run, and of how jobs differ.
//!
//! Names and values are users' text as it came. Whoever shows them makes them safe.

mod differences;
mod json;
mod meaning;
mod quotes;
mod run;
pub mod secrets;
mod settings;
mod steps;
mod stored;
mod summary;
#[cfg(test)]
pub mod tests;

pub use differences::{Difference, differences};
pub use json::{number, number_text, timestamp};
pub use meaning::{Better, Role};
pub use quotes::Variables;
pub use run::{Restart, Run, names_among};
pub use stored::Stored;
pub use summary::{Summary, best_first};
