//! A job's curves: gathered from its reports, thinned to a fixed size, and stored in a `TrainJobHistory`.
//!
//! Any gateway replica may get any report, so merging is commutative and idempotent. That holds because spans are
//! aligned to the Unix epoch and only ever double: what one span keeps doesn't depend on the order of arrival.

mod curves;
mod gathering;
mod record;
mod sample;
mod series;
#[cfg(test)]
mod tests;

pub use curves::Curves;
pub use record::{KIND, Owner, PLURAL, Record, resource};
pub use series::{Point, Series};

/// The name of the progress among the curves. A metric of this name has no curve.
pub const PROGRESS: &str = "progressPercentage";
/// How many metrics have a curve. The progress comes on top.
pub const MOST_METRICS: usize = 64;
/// In all curves together. With the longest names, they make a record of just under 128 KiB.
pub const MOST_POINTS: usize = 4800;
/// A gateway gives reports of one millisecond the next ones, up to this many, so that they stay in order.
pub const MOST_DRIFT: Millis = 100;
const MOST_RESTARTS: usize = 100;

/// Milliseconds of Unix time.
pub type Millis = i64;
