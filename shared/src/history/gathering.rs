//! Curves as a gateway holds them between two writes: each report is appended, within a number of bytes.
//!
//! Sorting and thinning wait until the list is full, and then free a part of it, so a report's cost is constant.

use smol_str::SmolStr;

use super::{
    Curves, MOST_METRICS, MOST_POINTS, Millis, PROGRESS,
    curves::Name,
    sample::{Sample, Span},
};
use crate::report::{self, Numbers};

const SAMPLE_BYTES: usize = size_of::<Sample>();
/// A name is taken only while there is room for its curve's ends and extremes, and for two more samples.
const FEWEST_SAMPLES: usize = 6;
/// What a text on the heap takes beyond its length.
const ALLOCATION_BYTES: usize = 24;

impl Curves {
    /// Adds a report's progress and metrics. To stay near `most_bytes`, curves get coarser and new names get none.
    pub fn add(&mut self, time: Millis, report: &Numbers, most_bytes: usize) {
        let progress = report.percent.map(|percent| (PROGRESS, f64::from(percent)));
        let metrics = report.metrics.iter().map(|(name, value)| (&**name, *value));
        let mut expected = 0;
        for (position, (name, value)) in (0..).zip(progress.into_iter().chain(metrics.filter(|it| it.0 != PROGRESS))) {
            // Most reports have the names of the one before, in the same order.
            let is_expected = self.names.get(expected).is_some_and(|known| *known.text == *name);
            let known = if is_expected { Some(expected) } else { self.place_of(name) };
            let Some(curve) = known.or_else(|| self.admit(name, (time, position), most_bytes)) else { continue };
            if self.samples.len() == self.samples.capacity() {
                self.make_room(most_bytes);
            }
            self.samples.push(Sample::new(curve, time, value));
            expected = curve + 1;
        }
    }

    /// The memory that it holds on the heap.
    pub fn bytes(&self) -> usize {
        self.bytes_of_names() + self.samples.capacity() * SAMPLE_BYTES + self.restarts.capacity() * size_of::<i64>()
    }

    /// Gives memory back, if it holds more. The latest names go if even the coarsest curves don't fit.
    pub fn shrink_to(&mut self, most_bytes: usize) {
        if self.bytes() <= most_bytes {
            return;
        }
        if self.fewest_bytes() > most_bytes {
            // This puts the names in the order of their ranks.
            self.absorb(&Self::default());
        }
        while self.names.len() > 1 && self.fewest_bytes() > most_bytes {
            self.names.pop();
        }
        self.names.shrink_to_fit();
        let curves = self.names.len();
        self.samples.retain(|sample| sample.curve() < curves);
        self.make_room(most_bytes);
    }

    /// Like `merged`, but it leaves the choice among the names to the record.
    pub fn absorb(&mut self, other: &Self) {
        *self = self.merged_up_to(report::MOST_METRICS, other);
    }

    /// Moves the points out, to be merged into a record. The names stay, so that they keep their rank.
    ///
    /// That these points were thinned for lack of memory is no reason to thin the record's as far.
    pub fn take_points(&mut self) -> Self {
        let taken = Self { samples: std::mem::take(&mut self.samples), ..self.without_points() };
        self.span = Span::default();
        Self { restarts: std::mem::take(&mut self.restarts), ..taken }
    }

    /// Only the names, with their ranks.
    #[must_use]
    pub fn without_points(&self) -> Self {
        Self { names: self.names.clone(), ..Self::default() }
    }

    fn admit(&mut self, name: &str, debut: (Millis, u16), most_bytes: usize) -> Option<usize> {
        let has_room = || {
            let metrics = self.names.len() - usize::from(self.place_of(PROGRESS).is_some());
            let needed = bytes_of_name(name) + FEWEST_SAMPLES * SAMPLE_BYTES;
            // Any name of a first report may be one that has its curve in the record already.
            let is_first_report = self.names.first().is_some_and(|first| first.debut.0 == debut.0);
            metrics < if is_first_report { report::MOST_METRICS } else { MOST_METRICS }
                && self.fewest_bytes() + needed <= most_bytes
        };
        (name == PROGRESS || has_room()).then(|| {
            self.names.reserve_exact(1);
            self.names.push(Name { text: name.into(), debut });
            self.names.len() - 1
        })
    }

    /// Leaves room for at least one more sample of each curve.
    fn make_room(&mut self, most_bytes: usize) {
        let most_samples = (most_bytes.saturating_sub(self.bytes_of_names()) / SAMPLE_BYTES).min(MOST_POINTS);
        self.thin_to(most_samples * 3 / 4);
        let held = self.samples.len();
        let capacity = (2 * held + 2 * FEWEST_SAMPLES).min(most_samples).max(held + self.names.len());
        self.samples.reserve_exact(capacity - held);
        self.samples.shrink_to(capacity);
    }

    /// The least memory in which all of its names keep a curve.
    pub fn fewest_bytes(&self) -> usize {
        self.bytes_of_names() + self.names.len() * FEWEST_SAMPLES * SAMPLE_BYTES
    }

    fn bytes_of_names(&self) -> usize {
        self.names.iter().map(|name| bytes_of_name(&name.text)).sum()
    }
}

fn bytes_of_name(name: &str) -> usize {
    size_of::<Name>() + if name.len() < size_of::<SmolStr>() { 0 } else { name.len() + ALLOCATION_BYTES }
}
