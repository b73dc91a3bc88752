//! The points of all of a job's curves in one list, and which of them survive thinning.

use std::cmp::Ordering;

use super::Millis;

const TIME_BITS: u32 = 48;
const LATEST: Millis = (1 << TIME_BITS) - 1;

/// A length of time: a second, doubled this often.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span(u8);

impl Span {
    /// It holds every time that a sample can have.
    const WIDEST: Self = Self(39);

    /// The widest that is no longer than this.
    pub fn of_seconds(seconds: i64) -> Self {
        Self(seconds.max(1).ilog2() as u8).min(Self::WIDEST)
    }

    pub fn seconds(self) -> i64 {
        1 << self.0
    }

    pub fn doubled(self) -> Option<Self> {
        (self < Self::WIDEST).then_some(Self(self.0 + 1))
    }

    /// Of the span that holds `time`.
    fn end(self, time: Millis) -> Millis {
        ((((time / 1000) >> self.0) + 1) << self.0) * 1000
    }
}

/// A gateway holds millions of these, so the curve's number and the time share a word. They sort by it.
#[derive(Debug, Clone, Copy)]
pub struct Sample {
    curve_and_time: u64,
    pub value: f64,
}

impl Sample {
    pub fn new(curve: usize, time: Millis, value: f64) -> Self {
        let time = time.clamp(0, LATEST).unsigned_abs();
        // NaN has many bit patterns, and equal samples must be equal in bits.
        let value = if value.is_nan() { f64::NAN } else { value };
        Self { curve_and_time: (curve as u64) << TIME_BITS | time, value }
    }

    pub fn curve(self) -> usize {
        (self.curve_and_time >> TIME_BITS) as usize
    }

    pub fn time(self) -> Millis {
        self.curve_and_time as Millis & LATEST
    }

    fn order(&self, other: &Self) -> Ordering {
        self.curve_and_time.cmp(&other.curve_and_time).then_with(|| self.value.total_cmp(&other.value))
    }
}

impl PartialEq for Sample {
    fn eq(&self, other: &Self) -> bool {
        self.order(other).is_eq()
    }
}

/// By curve and then by time, without repeats.
pub fn put_in_order(samples: &mut Vec<Sample>) {
    samples.sort_unstable_by(Sample::order);
    samples.dedup();
}

/// Keeps each curve's first and last sample, and what stands out in each span. The samples must be in order.
pub fn thin(samples: &mut Vec<Sample>, span: Span) {
    let (mut start, mut kept, mut previous_curve) = (0, 0, None);
    while let Some(first) = samples.get(start).copied() {
        let end_of_span = span.end(first.time());
        let is_within = |sample: &&Sample| sample.curve() == first.curve() && sample.time() < end_of_span;
        let end = start + samples[start..].iter().take_while(is_within).count();
        let opens_curve = previous_curve != Some(first.curve());
        let closes_curve = samples.get(end).is_none_or(|next| next.curve() != first.curve());
        let notable = Notable::among(&samples[start..end]);
        for index in start..end {
            let is_an_end = (opens_curve && index == start) || (closes_curve && index + 1 == end);
            if is_an_end || notable.includes(index - start) {
                samples[kept] = samples[index];
                kept += 1;
            }
        }
        (start, previous_curve) = (end, Some(first.curve()));
    }
    samples.truncate(kept);
}

/// Places within one span. The finite extremes are apart from the infinities, so that neither hides the other.
#[derive(Default)]
struct Notable {
    /// The earliest of equals.
    lowest: Option<usize>,
    /// The latest of equals.
    highest: Option<usize>,
    first_nan: Option<usize>,
    first_infinity: Option<usize>,
    first_negative_infinity: Option<usize>,
}

impl Notable {
    fn among(span: &[Sample]) -> Self {
        let mut notable = Self::default();
        let (mut lowest, mut highest) = (f64::INFINITY, f64::NEG_INFINITY);
        for (place, &Sample { value, .. }) in span.iter().enumerate() {
            if !value.is_finite() {
                notable.first_like(value).get_or_insert(place);
                continue;
            }
            if value < lowest {
                (lowest, notable.lowest) = (value, Some(place));
            }
            if value >= highest {
                (highest, notable.highest) = (value, Some(place));
            }
        }
        notable
    }

    fn first_like(&mut self, not_finite: f64) -> &mut Option<usize> {
        match not_finite {
            f64::INFINITY => &mut self.first_infinity,
            f64::NEG_INFINITY => &mut self.first_negative_infinity,
            _ => &mut self.first_nan,
        }
    }

    fn includes(&self, place: usize) -> bool {
        [self.lowest, self.highest, self.first_nan, self.first_infinity, self.first_negative_infinity]
            .contains(&Some(place))
    }
}
