//! A curve in two numbers.

use trainyard_shared::history::{Point, Series};

use super::Better;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Summary {
    /// It may be NaN or infinite.
    pub last: Point,
    /// The earliest of the best finite values. `None` also where the name doesn't tell what is better.
    pub best: Option<Point>,
}

impl Summary {
    pub fn of(series: &Series) -> Option<Self> {
        let finite = series.points.iter().filter(|point| point.value.is_finite()).copied();
        let best = Better::of(&series.name).and_then(|better| {
            finite.min_by(|one, other| match better {
                Better::Lower => one.value.total_cmp(&other.value),
                Better::Higher => other.value.total_cmp(&one.value),
            })
        });
        Some(Self { last: *series.points.last()?, best })
    }
}
