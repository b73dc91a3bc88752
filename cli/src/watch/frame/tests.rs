use console::measure_text_width;
use serde_json::json;

use super::*;
use crate::{
    curves::tests::fine_tuning,
    job::tests::{job, now},
};

fn training(names: &[&str]) -> (Job, Run) {
    let at = |step: i32| {
        let value = |index: usize| (f64::from(step) * (index as f64 - 0.5) / 10.0).exp().to_string();
        let metrics: Vec<_> =
            names.iter().enumerate().map(|(i, name)| json!({"name": name, "value": value(i)})).collect();
        let report = json!({
            "progressPercentage": step, "estimatedRemainingSeconds": 190, "metrics": metrics,
            "lastUpdatedTime": format!("2030-01-01T00:09:{}Z", 15 + step),
        });
        job(
            "mnist",
            json!({"phase": "Running", "reason": "Training", "message": "2 pods run.", "trainerStatus": report}),
        )
    };
    let mut run = Run::default();
    (0..=42).for_each(|step| run.update(&at(step)));
    (at(42), run)
}

#[test]
fn a_running_job_at_80_columns() {
    let (job, run) = training(&["loss", "accuracy", "step"]);
    insta::assert_snapshot!(draw(&job, &run, &[], None, Size { columns: 80, rows: 24 }, now()).join("\n"));
}

#[test]
fn the_first_frame_has_the_history_with_its_marks() {
    let (job, run) = fine_tuning("llama", 1.0);
    insta::assert_snapshot!(draw(&job, &run, &[], None, Size { columns: 80, rows: 24 }, now()).join("\n"));
}

#[test]
fn the_user_may_name_a_counter_or_a_constant() {
    let (_, run) = fine_tuning("llama", 1.0);
    let named = ["total_steps", "unknown", "epoch"].map(String::from);
    assert_eq!(chosen(&run, &named).iter().map(|it| &it.name).collect::<Vec<_>>(), ["total_steps", "epoch"]);
}

#[test]
fn a_failed_job_points_to_why() {
    let failed = job(
        "mnist",
        json!({
            "phase": "Failed", "reason": "ContainerFailed", "restarts": 2,
            "startTime": "2030-01-01T00:00:05Z", "completionTime": "2030-01-01T00:02:00Z",
            "message": "Pod mnist-node-0-1-x7k2p failed first, with exit code 1: \u{1b}[31mValueError\u{1b}[0m: the batch has no labels",
        }),
    );
    let lines = draw(&failed, &Run::default(), &[], None, Size { columns: 80, rows: 24 }, now());
    insta::assert_snapshot!(lines.join("\n"));
}

#[test]
fn no_terminal_is_too_small() {
    let (job, run) = training(&["loss", &"損".repeat(64), "a", "b", "c", "d", "e"]);
    for (columns, rows) in [2, 3, 10, 19, 40, 73, 80, 300].into_iter().flat_map(|c| [2, 5, 14, 24, 80].map(|r| (c, r)))
    {
        let lines = draw(&job, &run, &[], Some("away"), Size { columns, rows }, now());
        assert!(lines.len() < rows && lines.iter().all(|line| measure_text_width(line) < columns), "{lines:#?}");
        assert!(rows < 14 || columns < 40 || lines.last().unwrap() == "Reconnecting: away", "{lines:#?}");
    }
}
