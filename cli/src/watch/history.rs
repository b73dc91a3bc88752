//! The metrics' values since the watch began. A job stores only its last report.

use std::collections::BTreeMap;

use k8s_openapi::jiff::Timestamp;

use crate::job::Job;

/// Several for each dot of a wide terminal.
const MOST_POINTS: usize = 2048;
/// As many as one report may hold. Names that keep changing must not fill the memory.
const MOST_CURVES: usize = 256;

#[derive(Default)]
pub struct History {
    /// The metrics that the user asked for.
    chosen: Vec<String>,
    curves: BTreeMap<String, Curve>,
    last: (Option<Timestamp>, Vec<(String, String)>),
    reports: u32,
}

pub struct Curve {
    pub name: String,
    /// The value as last reported, which may be `NaN` or a word.
    pub latest: String,
    /// The report's number, and the value.
    pub points: Vec<(f64, f64)>,
    last_report: u32,
}

impl History {
    pub fn of(chosen: Vec<String>) -> Self {
        Self { chosen, ..Self::default() }
    }

    pub fn record(&mut self, job: &Job) {
        if (job.reported, &job.metrics) == (self.last.0, &self.last.1) {
            return;
        }
        self.last = (job.reported, job.metrics.clone());
        self.reports += 1;
        for (name, text) in job.metrics.iter().filter(|(name, _)| self.chosen.is_empty() || self.chosen.contains(name))
        {
            let new = || Curve { name: name.clone(), latest: String::new(), points: Vec::new(), last_report: 0 };
            let curve = self.curves.entry(name.clone()).or_insert_with(new);
            (curve.latest, curve.last_report) = (text.clone(), self.reports);
            if let Some(value) = text.trim().parse().ok().filter(|value: &f64| value.is_finite()) {
                if curve.points.len() == MOST_POINTS {
                    curve.points = curve.points.iter().step_by(2).copied().collect();
                }
                curve.points.push((self.reports.into(), value));
            }
        }
        if self.curves.len() > MOST_CURVES {
            self.curves.retain(|_, curve| curve.last_report == self.reports);
        }
    }

    /// Those worth drawing, most telling first. The curves of counters and constants say nothing.
    pub fn curves(&self) -> Vec<&Curve> {
        let mut curves: Vec<_> = self.curves.values().filter(|curve| curve.points.len() > 1).collect();
        if self.chosen.is_empty() {
            curves.retain(|curve| !is_counter(&curve.name) && curve.points.iter().any(|p| p.1 != curve.points[0].1));
            curves.sort_by_key(|curve| (curve.name != "loss", !curve.name.to_lowercase().contains("loss")));
        } else {
            curves.sort_by_key(|curve| self.chosen.iter().position(|name| *name == curve.name));
        }
        curves
    }
}

fn is_counter(name: &str) -> bool {
    let name = name.to_lowercase();
    let last_word = name.rsplit(['_', '/', '-', ' ', '.']).next().unwrap_or_default();
    ["step", "steps", "epoch", "epochs", "iteration"].contains(&last_word)
        && !name.contains("per")
        && !name.contains("loss")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::job::tests::job;

    fn report(history: &mut History, metrics: &[(&str, String)]) {
        let metrics: Vec<_> = metrics.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
        history.record(&job("a", json!({"trainerStatus": {"metrics": metrics}})));
    }

    fn drawn(mut history: History) -> Vec<String> {
        for step in 1..4 {
            let rising = ["accuracy", "eval_loss", "global_step", "loss"].map(|name| (name, step.to_string()));
            report(&mut history, &[&rising[..], &[("rate", "0.1".into()), ("stage", "warm-up".into())]].concat());
        }
        history.curves().iter().map(|curve| curve.name.clone()).collect()
    }

    #[test]
    fn losses_come_first_unless_the_user_chooses() {
        assert_eq!(drawn(History::default()), ["loss", "eval_loss", "accuracy"]);
        assert_eq!(drawn(History::of(vec!["rate".into(), "global_step".into()])), ["rate", "global_step"]);
    }

    #[test]
    fn repeats_and_values_that_are_not_finite_add_no_point() {
        let mut history = History::default();
        for value in ["2", "2", "inf", "1", "NaN"] {
            report(&mut history, &[("loss", value.into())]);
        }
        let curve = history.curves()[0];
        assert_eq!((curve.latest.as_str(), &curve.points[..]), ("NaN", &[(1.0, 2.0), (3.0, 1.0)][..]));
    }

    #[test]
    fn a_long_run_keeps_both_ends_in_bounded_memory() {
        let mut history = History::default();
        for step in 1..=5000 {
            report(&mut history, &[("loss", step.to_string()), (&format!("new-{step}"), "1".into())]);
        }
        let points = &history.curves()[0].points;
        assert!(points.len() <= MOST_POINTS && history.curves.len() <= MOST_CURVES);
        assert_eq!((points[0].1, points[points.len() - 1].1), (1.0, 5000.0));
    }
}
