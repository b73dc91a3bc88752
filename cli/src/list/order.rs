//! The order of `list --sort-by`.

use std::cmp::Ordering;

use trainyard_shared::history::PROGRESS;

use crate::{
    curves::{self, Better},
    job::Job,
    screen::text,
};

#[derive(Debug, Clone, PartialEq)]
pub enum Key {
    Namespace,
    Name,
    State,
    Progress,
    Eta,
    Reason,
    Age,
    Restarts,
    Runtime,
    Metric(String),
}

impl Key {
    /// A column in any case, or else a metric. `metric:eta` is a metric whatever follows the colon.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        Ok(match text.to_lowercase().as_str() {
            "" | "metric:" => return Err("name a column, such as age, or a metric, such as loss"),
            "namespace" | ".metadata.namespace" => Self::Namespace,
            "name" | ".metadata.name" => Self::Name,
            "state" => Self::State,
            "progress" => Self::Progress,
            "eta" => Self::Eta,
            "reason" => Self::Reason,
            "age" | ".metadata.creationtimestamp" => Self::Age,
            "restarts" => Self::Restarts,
            "runtime" => Self::Runtime,
            _ if text == PROGRESS => Self::Progress,
            _ => Self::Metric(text.strip_prefix("metric:").unwrap_or(text).into()),
        })
    }

    pub fn metric(&self) -> Option<&str> {
        if let Self::Metric(name) = self { Some(name) } else { None }
    }

    /// Jobs without a value come last, also in reverse.
    pub fn order(&self, one: &Job, other: &Job, reverse: bool) -> Ordering {
        let turned = |order: Ordering| if reverse { order.reverse() } else { order };
        let by_number = |better: Option<Better>, number: &dyn Fn(&Job) -> Option<f64>| {
            let signed = |job: &Job| number(job).map(|number| if reverse { -number } else { number });
            curves::best_first(better, signed(one), signed(other))
        };
        match self {
            Self::Namespace => turned(one.namespace.cmp(&other.namespace)),
            Self::Name => turned(one.name.cmp(&other.name)),
            Self::State => turned(one.phase.cmp(&other.phase)),
            Self::Reason => turned(one.reason.cmp(&other.reason)),
            Self::Age => turned(one.created.cmp(&other.created)),
            Self::Runtime => turned(one.runtime.cmp(&other.runtime)),
            Self::Progress => by_number(None, &|job| job.percent.map(f64::from)),
            Self::Eta => by_number(None, &|job| job.eta.map(|eta| eta as f64)),
            Self::Restarts => by_number(None, &|job| Some(f64::from(job.all_restarts()))),
            Self::Metric(name) => by_number(Better::of(name), &|job| reported(job, name)?.trim().parse().ok()),
        }
    }
}

/// The metric's last value.
pub fn reported<'a>(job: &'a Job, metric: &str) -> Option<&'a str> {
    job.metrics.iter().find(|(name, _)| name == metric).map(|(_, value)| value.as_str())
}

/// For a metric that no job has, which is more often a slip than a fact.
pub fn doubt<'a>(metric: &str, jobs: impl Iterator<Item = &'a Job>) -> Option<String> {
    let names: std::collections::BTreeSet<_> =
        jobs.flat_map(|job| &job.metrics).map(|(name, _)| name.as_str()).collect();
    let known = text::cut(&names.iter().copied().collect::<Vec<_>>().join(", "), 200);
    let hint = if names.is_empty() { String::new() } else { format!("; they report {known}") };
    (!names.contains(metric)).then(|| format!("--sort-by {metric}: no column and no job's metric has that name{hint}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::job::tests::job;

    /// Each job is named after its value.
    fn sorted(key: &str, metric: &str, reverse: bool) -> String {
        let with = |value| job(value, json!({"trainerStatus": {"metrics": [{"name": metric, "value": value}]}}));
        let mut jobs = vec![job("none", json!({}))];
        jobs.extend(["nan", "10", "-inf", "9", "word", "-1e3"].map(with));
        jobs.sort_by(|one, other| Key::parse(key).unwrap().order(one, other, reverse));
        jobs.iter().map(|job| job.name.as_str()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn the_best_come_first_and_jobs_without_a_finite_number_last() {
        assert_eq!(sorted("loss", "loss", false), "-1e3 9 10 nan -inf none word");
        assert_eq!(sorted("accuracy", "accuracy", false), "10 9 -1e3 nan -inf none word");
        assert_eq!(sorted("loss", "loss", true), "10 9 -1e3 nan -inf none word");
    }

    #[test]
    fn a_column_goes_before_a_metric_of_its_name() {
        assert_eq!(sorted("NAME", "name", false), "-1e3 -inf 10 9 nan none word");
        assert_eq!(sorted("metric:name", "name", false), "-1e3 9 10 nan -inf none word");
    }
}
