use trainyard_shared::history::Series;

use super::*;
use crate::curves::{Better, Restart, Role, Summary, number};

fn names(series: Vec<&Series>) -> Vec<&str> {
    series.iter().map(|series| series.name.as_str()).collect()
}

fn values(run: &Run, name: &str) -> Vec<f64> {
    run.get(name).unwrap().points.iter().map(|point| point.value).collect()
}

fn reporting(time_field: &str, time: &str, loss: &str) -> Job {
    job("mnist", json!({"trainerStatus": {time_field: time, "metrics": [{"name": "loss", "value": loss}]}}))
}

#[test]
fn of_transformers_metrics_the_loss_leads_and_counters_are_not_picked() {
    let (_, run) = fine_tuning("a", 1.0);
    assert_eq!(names(run.picked()), ["loss", "eval_accuracy", "grad_norm", "learning_rate", "eval_runtime"]);
    assert_eq!(run.step_counter().unwrap().name, "current_step");
}

#[test]
fn a_constant_is_not_picked_but_a_loss_that_is_always_nan_is() {
    let report = |second| (second, vec![("eval_loss", second as f64), ("accuracy", 0.5), ("train/loss", f64::NAN)]);
    assert_eq!(names(run_of(json!({}), [0, 1].map(report)).1.picked()), ["train/loss", "eval_loss"]);
}

#[test]
fn a_name_tells_what_a_metric_is_and_what_is_better() {
    let (lower, higher) = (Some(Better::Lower), Some(Better::Higher));
    for (names, role, better) in [
        ("loss valLoss train/loss_step loss_per_token validation-mlogloss", Role::Loss, lower),
        ("perplexity eval_wer top1_error", Role::Quality, lower),
        ("val_acc eval_f1 mAP@50 mIoU eval_rouge2 rougeL mean_token_accuracy", Role::Quality, higher),
        ("grad_norm loss_scale reward_std gloss accumulated 損失", Role::Other, None),
        ("kl_step train/grad_norm_step entropy_epoch", Role::Other, None),
        ("lr learning_rate train_runtime eval_steps_per_second step_time", Role::Pace, None),
        ("step globalStep total_steps current_epoch total_flos num_input_tokens_seen", Role::Counter, None),
        ("trainer/global_step ppo/epoch train_step optimizer_step max_step", Role::Counter, None),
    ] {
        names.split(' ').for_each(|name| assert_eq!((Role::of(name), Better::of(name)), (role, better), "{name}"));
    }
}

#[test]
fn the_best_value_is_finite_and_the_last_need_not_be() {
    let reports = (0..).zip([3.0, f64::NEG_INFINITY, 1.0, 5.0, f64::INFINITY, f64::NAN]);
    let (_, run) = run_of(json!({}), reports.map(|(second, it)| (second, vec![("loss", it), ("f1", it), ("x", it)])));
    let summaries = ["loss", "f1", "x"].map(|name| Summary::of(run.get(name).unwrap()).unwrap());
    assert_eq!(summaries.map(|summary| summary.best.map(|best| best.value)), [Some(1.0), Some(5.0), None]);
    assert!(summaries[0].last.value.is_nan());
}

#[test]
fn the_report_in_the_status_counts_once_beside_the_record() {
    let recorded = reporting("observedTime", "2030-01-01T00:00:05.000400Z", "2");
    let mut run = Run::new(&recorded, Stored::Found, curves_of([(0, vec![("loss", 3.0)]), (5, vec![("loss", 2.0)])]));
    let newer = reporting("observedTime", "2030-01-01T00:00:09.000000Z", "1");
    [&newer, &newer, &recorded].into_iter().for_each(|job| run.update(job));
    assert_eq!(values(&run, "loss"), [3.0, 2.0, 1.0]);
}

#[test]
fn reports_that_no_gateway_stamped_keep_their_order() {
    let mut run = Run::default();
    ["3", "1", "1", "2"].iter().for_each(|it| run.update(&reporting("lastUpdatedTime", "2030-01-01T00:00:05Z", it)));
    assert_eq!(values(&run, "loss"), [3.0, 1.0, 2.0]);
}

#[test]
fn restarts_come_from_both_the_record_and_the_status() {
    let mut curves = Curves::default();
    [60, 310].iter().for_each(|second| curves.mark_restart(START / 1000 + second));
    let wanted = [
        Restart { time: START + 60_000, attempt: None, cause: None },
        Restart { time: START + 310_000, attempt: Some(2), cause: Some("NanLoss".into()) },
    ];
    assert_eq!(Run::new(&fine_tuning("a", 1.0).0, Stored::Found, curves).restarts, wanted);
}

#[test]
fn steps_are_interpolated_within_an_attempt_and_never_across_a_restart() {
    let attempts = json!({"attempts": [{"number": 2, "startTime": "2030-01-01T00:00:22Z"}]});
    let steps = [(10, 100.0), (20, 200.0), (40, 210.0), (50, 300.0), (60, 0.0)];
    let (_, run) = run_of(attempts, steps.map(|(second, step)| (second, vec![("max_steps", 9.0), ("step", step)])));
    let found = [0, 15, 21, 23, 40, 52, 58, 99].map(|second| run.step_at(START + second * 1000).unwrap());
    assert_eq!(found, [100.0, 150.0, 200.0, 210.0, 210.0, 300.0, 0.0, 0.0]);
    let no_steps = vec![("total_steps", 9.0), ("loss_step", 1.0), ("kl_step", 1.0)];
    assert_eq!(run_of(json!({}), [(0, no_steps)]).1.step_at(START), None);
}

#[test]
fn json_has_strings_for_what_is_not_finite() {
    let numbers = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -2.0, 0.5, 1e300].map(number);
    assert_eq!(json!(numbers), json!(["NaN", "Infinity", "-Infinity", -2, 0.5, 1e300]));
    let series = &fine_tuning("a", 1.0).1.json()["series"];
    assert_eq!([&series[0]["name"], &series[1]["name"]], [PROGRESS, "loss"]);
    assert_eq!(series[1]["points"][55], json!({"time": "2030-01-01T00:04:40.000Z", "value": "NaN", "step": 560}));
}

#[test]
fn a_report_that_the_gateway_moved_to_the_next_millisecond_counts_once() {
    let job = reporting("observedTime", "2030-01-01T00:00:09.999000Z", "1");
    let run = Run::new(&job, Stored::Found, curves_of([(5, vec![("loss", 2.0)]), (10, vec![("loss", 1.0)])]));
    assert_eq!(values(&run, "loss"), [2.0, 1.0]);
}
