//! A job's curves, and how two sets of them become one.

use smol_str::SmolStr;

use super::{
    MOST_DRIFT, MOST_METRICS, MOST_POINTS, MOST_RESTARTS, Millis, PROGRESS,
    sample::{self, Sample, Span},
};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Curves {
    /// A sample's curve is a place in this list.
    pub(super) names: Vec<Name>,
    pub(super) samples: Vec<Sample>,
    /// How far the samples have been thinned.
    pub(super) span: Span,
    /// In Unix seconds, oldest first.
    pub(super) restarts: Vec<i64>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Name {
    /// Every report is compared with it, so a short one is kept in place.
    pub text: SmolStr,
    /// When it was first reported, and its place in that report.
    pub debut: (Millis, u16),
}

impl Name {
    /// Where there isn't room for all, the lowest keep their curves.
    fn rank(&self) -> (bool, (Millis, u16), &str) {
        (&*self.text != PROGRESS, self.debut, &self.text)
    }
}

impl Curves {
    /// Whether there is no point.
    pub fn is_empty(&self) -> bool {
        self.samples.is_empty()
    }

    /// Whether a report that arrived at this time may be here already, at that time or a little later.
    pub fn may_have_report_of(&self, time: Millis) -> bool {
        self.samples.iter().any(|sample| (time..=time + MOST_DRIFT).contains(&sample.time()))
    }

    /// `time` is in Unix seconds.
    pub fn mark_restart(&mut self, time: i64) {
        if let Err(place) = self.restarts.binary_search(&time) {
            self.restarts.insert(place, time);
            self.restarts.drain(..self.restarts.len().saturating_sub(MOST_RESTARTS));
        }
    }

    /// In Unix seconds, oldest first.
    pub fn restarts(&self) -> &[i64] {
        &self.restarts
    }

    /// The points of both, thinned to the size of a record.
    #[must_use]
    pub fn merged(&self, other: &Self) -> Self {
        self.merged_up_to(MOST_METRICS, other)
    }

    pub(super) fn merged_up_to(&self, most_metrics: usize, other: &Self) -> Self {
        let mut merged = Self {
            names: first_names(most_metrics, self.names.iter().chain(&other.names)),
            samples: Vec::with_capacity(self.samples.len() + other.samples.len()),
            span: self.span.max(other.span),
            restarts: self.restarts.clone(),
        };
        other.restarts.iter().for_each(|time| merged.mark_restart(*time));
        merged.copy_samples_of(self);
        merged.copy_samples_of(other);
        merged.thin_to(MOST_POINTS);
        merged
    }

    /// Leaves out those whose name isn't here.
    fn copy_samples_of(&mut self, source: &Self) {
        let places: Vec<_> = source.names.iter().map(|name| self.place_of(&name.text)).collect();
        let moved = |sample: &Sample| Some(Sample::new((*places.get(sample.curve())?)?, sample.time(), sample.value));
        self.samples.extend(source.samples.iter().filter_map(moved));
    }

    pub(super) fn place_of(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| *known.text == *name)
    }

    /// Also puts the samples in order. A curve never gets fewer than its ends and its extremes.
    pub(super) fn thin_to(&mut self, most_samples: usize) {
        sample::put_in_order(&mut self.samples);
        sample::thin(&mut self.samples, self.span);
        while self.samples.len() > most_samples
            && let Some(wider) = self.span.doubled()
        {
            self.span = wider;
            sample::thin(&mut self.samples, wider);
        }
    }
}

/// Each name once, with its earliest debut.
fn first_names<'a>(most_metrics: usize, names: impl Iterator<Item = &'a Name>) -> Vec<Name> {
    let mut names: Vec<_> = names.collect();
    names.sort_unstable_by_key(|name| (&name.text, name.debut));
    names.dedup_by_key(|name| &name.text);
    names.sort_unstable_by_key(|name| name.rank());
    let has_progress = names.first().is_some_and(|name| &*name.text == PROGRESS);
    names.into_iter().take(most_metrics + usize::from(has_progress)).cloned().collect()
}
