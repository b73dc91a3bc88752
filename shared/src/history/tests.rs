use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::report::Numbers;

const START: Millis = 1_800_000_000_000;
const PLENTY: usize = 1 << 20;
const JOB: Owner = Owner { name: "mnist", uid: "1" };

fn report(curves: &mut Curves, millis: Millis, percent: Option<i32>, metrics: &[(&str, f64)], most_bytes: usize) {
    let metrics = metrics.iter().map(|(name, value)| ((*name).into(), *value)).collect();
    curves.add(START + millis, &Numbers { percent, eta: None, metrics }, most_bytes);
}

fn values(curves: &Curves, name: &str) -> Vec<f64> {
    let series = curves.series().into_iter().filter(|series| series.name == name);
    series.flat_map(|series| series.points).map(|point| point.value).collect()
}

fn stored(curves: &Curves) -> String {
    Record::default().with(curves, JOB).to_string()
}

fn reread(curves: &Curves) -> Curves {
    serde_json::from_str::<Record>(&stored(curves)).unwrap().curves_of(JOB.uid)
}

/// A gateway that writes after every `batch` reports.
fn recorded(reports: i64, batch: i64, mut send: impl FnMut(&mut Curves, i64)) -> Curves {
    let (mut record, mut held) = (Curves::default(), Curves::default());
    for step in 0..reports {
        send(&mut held, step);
        if (step + 1) % batch == 0 || step + 1 == reports {
            record = reread(&record.merged(&held.take_points()));
        }
    }
    record
}

#[test]
fn a_short_run_keeps_a_point_or_two_each_second() {
    let record = recorded(200, 50, |held, step| report(held, step * 100, None, &[("loss", step as f64)], PLENTY));
    assert_eq!(values(&record, "loss").len(), 40);
}

#[test]
fn a_long_run_keeps_its_ends_its_spikes_and_what_is_not_finite() {
    let loss = |step| match step {
        30_001 => 1e6,
        30_002 => f64::INFINITY,
        30_003 => f64::NAN,
        50_000 => -7.0,
        _ => 5.0 + (step as f64).sin(),
    };
    let record =
        recorded(100_000, 9000, |held, step| report(held, step * 5000, Some(1), &[("loss", loss(step))], PLENTY));
    let kept = values(&record, "loss");
    assert_eq!((kept[0], kept[kept.len() - 1]), (loss(0), loss(99_999)));
    assert!([1e6, f64::INFINITY, -7.0].iter().all(|odd| kept.contains(odd)) && kept.iter().any(|it| it.is_nan()));
    assert!((MOST_POINTS / 5..=MOST_POINTS / 2).contains(&kept.len()), "{}", kept.len());
}

#[test]
fn the_first_names_keep_their_curves_among_ever_new_ones() {
    let record = recorded(300, 20, |held, step| {
        let new: Vec<_> = (0..step.min(100)).map(|number| format!("new-{step}-{number}")).collect();
        let metrics: Vec<_> = new.iter().map(|name| (name.as_str(), 1.0)).chain([("loss", step as f64)]).collect();
        report(held, step * 1000, (step > 250).then_some(5), &metrics, PLENTY);
    });
    let names: Vec<_> = record.series().into_iter().map(|series| series.name).collect();
    assert_eq!((&names[..3], names.len()), (&[PROGRESS, "loss", "new-1-0"].map(String::from)[..], MOST_METRICS + 1));
    assert_eq!(values(&record, "loss").len(), 300);
}

#[test]
fn the_fullest_record_is_under_128_kib() {
    // The API server writes each of these characters as six.
    let names: Vec<_> = (0..70).map(|number| format!("{}{}", "\u{1}".repeat(63), char::from(number + 32))).collect();
    let metrics: Vec<_> = names.iter().map(|name| (name.as_str(), 1.0)).collect();
    let mut record =
        recorded(MOST_POINTS as i64 / 65, 10, |held, step| report(held, step * 1000, Some(1), &metrics, PLENTY));
    (0..200).for_each(|restart| record.mark_restart(START / 1000 + restart));
    let room_for_metadata = 4096;
    assert!((110 << 10..(128 << 10) - room_for_metadata).contains(&stored(&record).len()), "{}", stored(&record).len());
    assert_eq!((record.restarts().len(), record.restarts()[99]), (100, START / 1000 + 199));
}

#[test]
fn little_memory_makes_new_points_coarser_and_leaves_the_stored_ones() {
    let stored = recorded(100, 100, |held, step| report(held, step * 1000, None, &[("loss", 1.0)], PLENTY));
    let mut held = Curves::default();
    for step in 100..10_000 {
        report(&mut held, step * 1000, Some(1), &[("loss", if step == 777 { 9.0 } else { 2.0 })], 2048);
        assert!(held.bytes() <= 2048, "{}", held.bytes());
    }
    let kept = values(&stored.merged(&held.take_points()), "loss");
    assert_eq!(kept.iter().filter(|value| **value == 1.0).count(), 100);
    assert!(kept.contains(&9.0) && kept.len() > 120, "{kept:?}");
}

#[test]
fn shrinking_gives_up_detail_and_then_the_latest_names() {
    let names: Vec<_> = (0..40).map(|number| format!("metric-{number}")).collect();
    let metrics: Vec<_> = names.iter().map(|name| (name.as_str(), 1.0)).collect();
    let mut held = Curves::default();
    (0..50).for_each(|step| report(&mut held, step * 1000, Some(1), &metrics, PLENTY));
    held.shrink_to(8192);
    assert!(held.bytes() <= 8192 && held.series().len() == 41);
    held.shrink_to(1024);
    assert!(held.bytes() <= 1024 && !values(&held, "metric-0").is_empty() && values(&held, "metric-39").is_empty());
}

#[test]
fn a_resume_is_no_collapse_but_a_new_beginning_is() {
    let shown = |percents: &[i32]| {
        let send = |held: &mut Curves, step: i64| report(held, step * 1000, Some(percents[step as usize]), &[], PLENTY);
        values(&recorded(percents.len() as i64, 2, send), PROGRESS).iter().map(|it| *it as i32).collect::<Vec<_>>()
    };
    assert_eq!(shown(&[0, 0, 40, 0, 0, 35, 50, 0]), [0, 0, 40, 35, 50]);
    assert_eq!(shown(&[0, 1, 0, 1, 2]), [0, 1, 1, 2]);
    assert_eq!(shown(&[0, 40, 0, 0, 1, 2]), [0, 40, 0, 0, 1, 2]);
}

#[test]
fn a_metric_can_not_pose_as_the_progress() {
    let record = recorded(1, 1, |held, _| report(held, 0, Some(3), &[(PROGRESS, 99.0)], PLENTY));
    assert_eq!(values(&record, PROGRESS), [3.0]);
}

#[test]
fn an_earlier_job_s_record_and_a_damaged_curve_count_for_nothing() {
    let curves = recorded(3, 3, |held, step| report(held, step * 1000, Some(1), &[("loss", 2.0)], PLENTY));
    let mut object = Record::default().with(&curves, JOB);
    object["data"]["curves"][0]["points"] = json!("not base64");
    object["data"]["spanSeconds"] = json!(-5);
    let record: Record = serde_json::from_value(object).unwrap();
    assert!(record.curves_of("another").is_empty());
    assert_eq!(
        (values(&record.curves_of("1"), PROGRESS), values(&record.curves_of("1"), "loss")),
        (vec![], vec![2.0; 3])
    );
}

#[test]
fn a_new_replica_keeps_the_record_s_names_wherever_they_stand_in_a_report() {
    let stored = recorded(1, 1, |held, _| report(held, 0, None, &[("loss", 3.0)], PLENTY));
    let (mut held, mut after_a_conflict) = (Curves::default(), Curves::default());
    for step in 1..3 {
        let new: Vec<_> = (0..200).map(|number| format!("new-{step}-{number}")).collect();
        let metrics: Vec<_> = new.iter().map(|name| (name.as_str(), 1.0)).chain([("loss", step as f64)]).collect();
        report(&mut held, step * 1000, None, &metrics, PLENTY);
    }
    after_a_conflict.absorb(&held.take_points());
    assert_eq!(values(&stored.merged(&after_a_conflict), "loss"), [3.0, 1.0, 2.0]);
}

#[test]
fn the_progress_is_the_last_to_go_though_it_came_last() {
    let mut held = Curves::default();
    report(&mut held, 0, None, &[("a", 1.0), ("b", 1.0), ("c", 1.0)], PLENTY);
    report(&mut held, 1000, Some(5), &[], PLENTY);
    held.shrink_to(350);
    assert_eq!(held.series().into_iter().map(|series| series.name).collect::<Vec<_>>(), [PROGRESS, "a"]);
}

fn any_curves() -> impl Strategy<Value = Curves> {
    let value = prop_oneof![8 => -3.0..3.0, 4 => Just(1.0), 1 => Just(f64::NAN), 1 => Just(f64::INFINITY)];
    (0..3000_i64, 1..4000_i64, 1..80_usize, prop::collection::vec(value, 1..150)).prop_map(
        |(start, pace, names, values)| {
            let names: Vec<_> = (0..names).map(|number| format!("m{}", (number * 7 + start as usize) % 90)).collect();
            recorded(values.len() as i64, 50, |held, step| {
                let metrics: Vec<_> = names.iter().map(|name| (name.as_str(), values[step as usize])).collect();
                held.mark_restart(start);
                report(held, start + step * pace, Some(1), &metrics, PLENTY);
            })
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn merging_is_commutative_and_idempotent(one in any_curves(), other in any_curves()) {
        let both = one.merged(&other);
        prop_assert!(both == other.merged(&one));
        prop_assert!(both == both.merged(&one) && both == reread(&both).merged(&other));
    }
}
