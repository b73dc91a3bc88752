//! What a report says in numbers, for curves and gauges.

use std::borrow::Cow;

use crate::api::TrainerStatus;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Numbers<'a> {
    pub percent: Option<i32>,
    /// In seconds.
    pub eta: Option<i32>,
    /// Those whose value is a number, NaN and the infinities included. Of two with one name, the first.
    pub metrics: Vec<(Cow<'a, str>, f64)>,
}

impl<'a> Numbers<'a> {
    pub fn of_status(status: &'a TrainerStatus) -> Self {
        let (percent, eta) = (status.progress_percentage, status.estimated_remaining_seconds);
        let mut numbers = Self { percent, eta, metrics: Vec::new() };
        status.metrics.iter().for_each(|metric| numbers.push(metric.name.as_str().into(), &metric.value));
        numbers
    }

    pub(super) fn push(&mut self, name: Cow<'a, str>, value: &str) {
        if let Ok(value) = value.parse().or_else(|_| value.trim().parse())
            && self.metrics.iter().all(|(earlier, _)| *earlier != name)
        {
            self.metrics.push((name, value));
        }
    }

    pub fn into_owned(self) -> Numbers<'static> {
        let metrics = self.metrics.into_iter().map(|(name, value)| (name.into_owned().into(), value)).collect();
        Numbers { percent: self.percent, eta: self.eta, metrics }
    }
}
