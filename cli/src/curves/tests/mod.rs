//! Runs for the tests of every screen.

mod differing;
mod hiding;
mod runs;

use serde_json::{Value, json};
use trainyard_shared::{
    history::{Curves, Millis, PROGRESS},
    report::Numbers,
};

use super::{Run, Stored};
use crate::job::{Job, tests::job};

/// When `job` was created.
const START: Millis = 1_893_456_000_000;

/// Seconds since the job's creation, and the numbers.
pub type Report = (i64, Vec<(&'static str, f64)>);

pub fn curves_of(reports: impl IntoIterator<Item = Report>) -> Curves {
    let mut curves = Curves::default();
    for (second, numbers) in reports {
        let percent = numbers.iter().find(|(name, _)| *name == PROGRESS).map(|(_, percent)| *percent as i32);
        let metrics = numbers.into_iter().map(|(name, value)| (name.into(), value)).collect();
        curves.add(START + second * 1000, &Numbers { percent, eta: None, metrics }, usize::MAX);
    }
    curves
}

pub fn run_of(status: Value, reports: impl IntoIterator<Item = Report>) -> (Job, Run) {
    let job = job("mnist", status);
    let run = Run::new(&job, Stored::Found, curves_of(reports));
    (job, run)
}

/// With the names that transformers' callback sends. Its loss is NaN from step 560, and it resumes from step 400.
pub fn fine_tuning(name: &str, pace: f64) -> (Job, Run) {
    let at_step = |second: i64, step: i64| {
        let loss = |step: i64| 0.4 + 2.2 * (-step as f64 * pace / 250.0).exp();
        let evaluated = step / 100 * 100;
        let numbers = vec![
            (PROGRESS, (step / 10) as f64),
            ("loss", if (280..300).contains(&second) { f64::NAN } else { loss(step) }),
            ("grad_norm", 1.0 + 100.0 / (step + 50) as f64),
            ("learning_rate", 5e-5 * (1000 - step) as f64 / 1000.0),
            ("epoch", step as f64 / 500.0),
            ("eval_runtime", 3.0 + (evaluated % 300) as f64 / 1000.0),
            ("eval_accuracy", 1.0 - loss(evaluated) / 4.0),
            ("current_step", step as f64),
            ("total_steps", 1000.0),
            ("current_epoch", step as f64 / 500.0),
        ];
        (second, numbers)
    };
    let begin = |second: i64| (second, vec![(PROGRESS, 0.0), ("total_steps", 1000.0)]);
    let first = (5..300).step_by(5).map(|second| at_step(second, second * 2));
    let second = (340..=590).step_by(5).map(|second| at_step(second, 400 + (second - 340) * 2));
    let attempts = json!([
        {"number": 1, "startTime": "2030-01-01T00:00:00Z", "reason": "NanLoss"},
        {"number": 2, "startTime": "2030-01-01T00:05:10Z"},
    ]);
    let status = json!({
        "phase": "Running", "reason": "Training", "restarts": 1, "attempts": attempts,
        "trainerStatus": {"progressPercentage": 90},
    });
    let (job, run) = run_of(status, [begin(0), begin(335)].into_iter().chain(first).chain(second));
    (Job { name: name.into(), ..job }, run)
}
