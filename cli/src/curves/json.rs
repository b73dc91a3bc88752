//! A run as JSON, for scripts and for the web view.

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};
use trainyard_shared::history::{Millis, PROGRESS, Point, Series};

use super::{Better, Restart, Role, Run, Summary};

/// JSON has no NaN and no infinities. These strings are what JavaScript's `Number` and Python's `float` read.
pub fn number(value: f64) -> Value {
    match value {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if value.is_nan() => "NaN".into(),
        _ if value.fract() == 0.0 && value.abs() < 1e15 => (value as i64).into(),
        _ => value.into(),
    }
}

/// The same without quotes.
pub fn number_text(value: f64) -> String {
    let json = number(value);
    json.as_str().map_or_else(|| json.to_string(), String::from)
}

/// RFC 3339, with milliseconds.
pub fn timestamp(time: Millis) -> String {
    format!("{:.3}", Timestamp::from_millisecond(time).unwrap_or(Timestamp::MAX))
}

impl Run {
    /// With the progress, and then all metrics, most telling first.
    pub fn json(&self) -> Value {
        self.json_of(self.get(PROGRESS).into_iter().chain(self.ranked()))
    }

    pub fn json_of<'a>(&self, series: impl IntoIterator<Item = &'a Series>) -> Value {
        json!({
            "record": self.stored,
            "note": self.stored.note(),
            "start": self.period().map(|(first, _)| timestamp(first)),
            "stepMetric": self.step_counter().map(|series| &series.name),
            "picked": self.picked().iter().map(|series| &series.name).collect::<Vec<_>>(),
            "restarts": self.restarts.iter().map(|restart| self.restart_json(restart)).collect::<Vec<_>>(),
            "series": series.into_iter().map(|series| self.series_json(series)).collect::<Vec<_>>(),
        })
    }

    fn series_json(&self, series: &Series) -> Value {
        let summary = Summary::of(series);
        json!({
            "name": series.name,
            "role": Role::of(&series.name),
            "better": Better::of(&series.name),
            "last": summary.map(|summary| self.point_json(summary.last)),
            "best": summary.and_then(|summary| summary.best).map(|best| self.point_json(best)),
            "points": series.points.iter().map(|point| self.point_json(*point)).collect::<Vec<_>>(),
        })
    }

    fn point_json(&self, point: Point) -> Value {
        self.with_step(point.time, json!({"time": timestamp(point.time), "value": number(point.value)}))
    }

    fn restart_json(&self, Restart { time, attempt, cause }: &Restart) -> Value {
        self.with_step(*time, json!({"time": timestamp(*time), "attempt": attempt, "cause": cause}))
    }

    fn with_step(&self, time: Millis, mut object: Value) -> Value {
        if let Some(step) = self.step_at(time) {
            object["step"] = number(step);
        }
        object
    }
}
