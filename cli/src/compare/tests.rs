use super::*;
use crate::{
    curves::tests::{fine_tuning, run_of},
    screen::plot::Axis,
};

fn entry((job, run): (Job, Run)) -> Entry {
    Entry { job, run }
}

fn differing(path: &str, values: &[Option<&str>]) -> Difference {
    Difference { path: path.into(), values: values.iter().map(|it| it.map(String::from)).collect(), secret: false }
}

/// Its loss falls from 3 to `last`.
fn steady(name: &str, last: f64) -> Entry {
    let loss = |second: i64| last + (3.0 - last) * (-second as f64 / 90.0).exp();
    let reports = (0..=400).map(|second| (second, vec![("loss", loss(second)), ("step", second as f64 * 2.0)]));
    let (job, run) = run_of(json!({"phase": "Running"}), reports);
    Entry { job: Job { name: name.into(), ..job }, run }
}

#[test]
fn three_runs_are_told_apart_without_colours() {
    let entries = [steady("lr-low", 1.5), entry(fine_tuning("lr-mid", 1.0)), steady("lr-high", 0.1)];
    let differences = [
        differing("trainer.args[--lr]", &[Some("1e-5"), Some("1e-4"), Some("1e-3")]),
        differing("trainyard/on-nan", &[None, Some("restart"), None]),
    ];
    insta::assert_snapshot!(page::lines(&entries, &[], &differences, &Choice::default(), 80).join("\n"));
}

#[test]
fn of_many_jobs_the_best_are_drawn_and_all_are_listed() {
    let entries = [2.4, f64::NAN, 0.3, 0.6, 0.9, 1.2, 1.5, 1.8].map(|last| steady(&format!("to-{last}"), last));
    let choice = Choice { by: Axis::Step, ..Choice::default() };
    insta::assert_snapshot!(page::lines(&entries, &[], &[], &choice, 80).join("\n"));
}

#[test]
fn a_score_that_was_reported_once_is_compared() {
    let entries = [0.5, 0.75].map(|score| entry(run_of(json!({}), [(0, vec![("seed", 1.0), ("f1", score)])])));
    let page = page::lines(&entries, &[], &[], &Choice::default(), 80).join("\n");
    assert!(page.contains("f1  higher is better\n  JOB    LAST  BEST  BEST AT\nB mnist  0.75"), "{page}");
    assert!(!page.contains("seed"), "{page}");
}

#[test]
fn differences_that_are_too_wide_for_a_table_are_grouped_by_value() {
    let long = "line 7: train(epochs=3, rate=0.1)";
    let differences = [
        differing("trainer.numNodes", &[Some("2"), Some("4"), Some("2")]),
        differing("trainer.command[-c]", &[Some(long), None, Some(long)]),
    ];
    console::set_colors_enabled(false);
    insta::assert_snapshot!(specs::lines(&["first", "second", "third"], &differences, 40).join("\n"));
}
