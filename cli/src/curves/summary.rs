//! A curve in two numbers, and which of two jobs did better.

use std::cmp::Ordering;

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

/// The lowest first, unless higher is better. Then come NaN and the infinities, and then jobs without a value.
pub fn best_first(better: Option<Better>, one: Option<f64>, other: Option<f64>) -> Ordering {
    let sign = if better == Some(Better::Higher) { -1.0 } else { 1.0 };
    match (one.filter(|value| value.is_finite()), other.filter(|value| value.is_finite())) {
        (Some(one), Some(other)) => (sign * one).total_cmp(&(sign * other)),
        (first, second) => (first.is_none(), one.is_none()).cmp(&(second.is_none(), other.is_none())),
    }
}
