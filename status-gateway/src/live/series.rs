//! One job's series: the newest value of each, and whether the receiver has it.

use std::borrow::Cow;

use trainyard_shared::{history::Millis, report::Numbers};

/// Prometheus' own patience with a series that gets no samples.
const LAPSE: Millis = 5 * 60 * 1000;
/// An ended series is remembered for this long, so that a report that revives it is dated after its marker.
const AFTERLIFE: Millis = 10 * 1000;
/// The NaN by which a sender says that a series has ended.
pub const STALE: f64 = f64::from_bits(0x7ff0_0000_0000_0002);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Gauge<Name> {
    Progress,
    Eta,
    LastReport,
    Metric(Name),
}

struct Series {
    gauge: Gauge<Box<str>>,
    /// Of its newest sample, sent or not.
    time: Millis,
    unsent: Option<f64>,
    life: Life,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Life {
    Going,
    /// Its stale marker is still to be sent.
    Ending,
    Ended,
}

#[derive(Default)]
pub struct JobSeries(Vec<Series>);

impl JobSeries {
    /// The first `most_metrics` names have a series, each for as long as it keeps getting values.
    pub fn set(&mut self, time: Millis, report: &Numbers, most_metrics: usize) {
        self.set_one(Gauge::LastReport, time, time as f64 / 1000.0);
        for (gauge, value) in [(Gauge::Progress, report.percent), (Gauge::Eta, report.eta)] {
            value.into_iter().for_each(|value| self.set_one(gauge.clone(), time, value.into()));
        }
        let is_metric = |series: &&Series| matches!(series.gauge, Gauge::Metric(_)) && series.life == Life::Going;
        let mut room = most_metrics.saturating_sub(self.0.iter().filter(is_metric).count());
        for (name, value) in &report.metrics {
            let label = label(name);
            let gauge = Gauge::Metric(&*label);
            match self.0.iter_mut().find(|series| series.gauge() == gauge && series.life == Life::Going) {
                Some(series) => series.set(time, *value),
                None if room > 0 => {
                    room -= 1;
                    self.set_one(gauge, time, *value);
                }
                None => {}
            }
        }
    }

    fn set_one(&mut self, gauge: Gauge<&str>, time: Millis, value: f64) {
        if let Some(series) = self.0.iter_mut().find(|series| series.gauge() == gauge) {
            return series.set(time, value);
        }
        let gauge = match gauge {
            Gauge::Progress => Gauge::Progress,
            Gauge::Eta => Gauge::Eta,
            Gauge::LastReport => Gauge::LastReport,
            Gauge::Metric(name) => Gauge::Metric(name.into()),
        };
        self.0.push(Series { gauge, time, unsent: Some(value), life: Life::Going });
    }

    pub fn end(&mut self) {
        self.0.iter_mut().filter(|series| series.life == Life::Going).for_each(|series| series.life = Life::Ending);
    }

    /// Ends the series that have had no value for long, and forgets those that the receiver has no more use for.
    pub fn expire(&mut self, now: Millis) {
        self.0.retain_mut(|series| {
            let age = now - series.time;
            if series.life == Life::Going && age >= LAPSE {
                series.life = Life::Ending;
            }
            age < if series.life == Life::Ended { AFTERLIFE } else { 2 * LAPSE }
        });
    }

    pub fn has_report_since(&self, time: Millis) -> bool {
        self.0.iter().any(|series| series.gauge == Gauge::LastReport && series.time >= time)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_unsent(&self) -> bool {
        self.0.iter().any(|series| series.unsent.is_some() || series.life == Life::Ending)
    }

    /// Gives `send` each series that has news, with its samples from the oldest on.
    pub fn take_unsent(&mut self, now: Millis, mut send: impl FnMut(Gauge<&str>, [Option<(Millis, f64)>; 2])) {
        for series in &mut self.0 {
            let sample = series.unsent.take().map(|value| (series.time, value));
            let marker = (series.life == Life::Ending).then(|| {
                (series.time, series.life) = (now.max(series.time + 1), Life::Ended);
                (series.time, STALE)
            });
            if sample.or(marker).is_some() {
                send(series.gauge(), [sample, marker]);
            }
        }
    }
}

impl Series {
    fn gauge(&self) -> Gauge<&str> {
        match &self.gauge {
            Gauge::Progress => Gauge::Progress,
            Gauge::Eta => Gauge::Eta,
            Gauge::LastReport => Gauge::LastReport,
            Gauge::Metric(name) => Gauge::Metric(name),
        }
    }

    /// Whatever the clock does, a sample is later than the last one that was sent.
    fn set(&mut self, time: Millis, value: f64) {
        let earliest = self.time + Millis::from(self.unsent.is_none());
        (self.time, self.unsent, self.life) = (time.max(earliest), Some(value), Life::Going);
    }
}

/// As in the controller's gauges.
fn label(name: &str) -> Cow<'_, str> {
    if name.contains(char::is_control) { name.replace(char::is_control, " ").into() } else { name.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(series: &mut JobSeries, time: Millis, metrics: &[(&str, f64)]) {
        let metrics = metrics.iter().map(|(name, value)| ((*name).into(), *value)).collect();
        series.set(time, &Numbers { percent: None, eta: None, metrics }, 2);
    }

    /// The metrics' samples, as `name@time=value`.
    fn sent(series: &mut JobSeries, now: Millis) -> Vec<String> {
        let mut sent = Vec::new();
        series.take_unsent(now, |gauge, samples| {
            let Gauge::Metric(name) = gauge else { return };
            let shown =
                |value: f64| if value.to_bits() == STALE.to_bits() { "stale".into() } else { value.to_string() };
            sent.extend(samples.into_iter().flatten().map(|(time, value)| format!("{name}@{time}={}", shown(value))));
        });
        sent
    }

    #[test]
    fn only_the_newest_value_waits_and_time_never_goes_back() {
        let mut series = JobSeries::default();
        report(&mut series, 100, &[("loss", 1.0), ("eval\nloss", 7.0)]);
        (0..50).for_each(|_| report(&mut series, 200, &[("loss", f64::NAN)]));
        assert_eq!(sent(&mut series, 300), ["loss@200=NaN", "eval loss@100=7"]);
        assert!(!series.has_unsent());
        report(&mut series, 150, &[("loss", 3.0)]);
        assert_eq!(sent(&mut series, 400), ["loss@201=3"]);
    }

    #[test]
    fn the_last_value_comes_before_the_marker_and_a_revival_after_it() {
        let mut series = JobSeries::default();
        report(&mut series, 100, &[("loss", 1.0)]);
        series.end();
        assert_eq!(sent(&mut series, 500), ["loss@100=1", "loss@500=stale"]);
        series.end();
        assert!(!series.has_unsent());
        report(&mut series, 500, &[("loss", 2.0)]);
        assert_eq!(sent(&mut series, 600), ["loss@501=2"]);
    }

    #[test]
    fn a_new_name_gets_a_series_only_when_an_old_one_has_lapsed() {
        let mut series = JobSeries::default();
        report(&mut series, 0, &[("loss", 1.0), ("warm-up", 1.0), ("late", 1.0)]);
        assert_eq!(sent(&mut series, 0), ["loss@0=1", "warm-up@0=1"]);
        report(&mut series, LAPSE, &[("late", 2.0), ("loss", 2.0)]);
        series.expire(LAPSE);
        report(&mut series, LAPSE + 1, &[("late", 3.0)]);
        assert_eq!(sent(&mut series, LAPSE + 1), ["loss@300000=2", "warm-up@300001=stale", "late@300001=3"]);
    }

    #[test]
    fn markers_that_a_dead_receiver_never_takes_are_forgotten() {
        let mut series = JobSeries::default();
        report(&mut series, 0, &[("loss", 1.0)]);
        series.end();
        series.expire(2 * LAPSE - 1);
        assert!(series.has_unsent());
        series.expire(2 * LAPSE);
        assert!(series.is_empty());
    }
}
