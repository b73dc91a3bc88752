use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::{Repair::*, *};
use crate::api::TrainerStatus;

const RECEIVED: &str = "2026-05-05T05:05:05Z";
const SENT: &str = "2026-03-01T10:00:00Z";

fn parse(body: impl AsRef<[u8]>) -> Result<Option<Report>, Invalid> {
    Report::parse(body.as_ref(), "2026-05-05T05:05:05.9Z".parse().unwrap())
}

fn with(members: &str) -> Result<Option<Report>, Invalid> {
    parse(format!(r#"{{"trainerStatus": {{"lastUpdatedTime": "2026-03-01T12:00:00.987+02:00", {members}}}}}"#))
}

fn status(report: &Report) -> Value {
    serde_json::from_str::<Value>(&report.json).unwrap()["trainerStatus"].take()
}

#[test]
fn odd_values_are_repaired_and_each_repair_is_named() {
    let metric = |name: &str, value: &str| json!({"metrics": [{"name": name, "value": value}]});
    let long = format!(r#""metrics": [{{"name": "{}", "value": "1"}}]"#, "é".repeat(65));
    let cases: [(&str, Value, &[Repair]); _] = [
        (r#""progressPercentage": 7, "other": [{}]"#, json!({"progressPercentage": 7}), &[]),
        (r#""progressPercentage": null, "metrics": []"#, json!({}), &[]),
        (r#""progressPercentage": 99.99"#, json!({"progressPercentage": 99}), &[Fraction]),
        (r#""estimatedRemainingSeconds": 1.5e3"#, json!({"estimatedRemainingSeconds": 1500}), &[Fraction]),
        (r#""progressPercentage": NaN, "estimatedRemainingSeconds": Infinity"#, json!({}), &[NotFinite]),
        (r#""metrics": [{"name": "\" NaN", "value": -Infinity}]"#, metric("\" NaN", "-Infinity"), &[NotFinite]),
        (r#""metrics": [{"name": "a\\", "value": NaN}]"#, metric("a\\", "NaN"), &[NotFinite]),
        (r#""metrics": [{"name": "lr", "value": 1e-05}]"#, metric("lr", "1e-05"), &[NotText]),
        (r#""metrics": [{"name": 3, "value": true}]"#, metric("3", "true"), &[NotText]),
        (&long, metric(&"é".repeat(64), "1"), &[LongText]),
        (
            r#""metrics": [null, {}, {"name": "a", "value": ""}, {"name": "a", "value": [1]}]"#,
            json!({}),
            &[EmptyMetric],
        ),
        (r#""metrics": [{"name": "\ud800", "value": "1"}]"#, json!({}), &[EmptyMetric]),
    ];
    for (members, mut wanted, repairs) in cases {
        let report = with(members).unwrap().unwrap();
        wanted["lastUpdatedTime"] = SENT.into();
        assert_eq!((status(&report), report.repairs.iter().collect()), (wanted, repairs.to_vec()), "{members}");
    }
}

#[test]
fn an_unreadable_time_becomes_the_time_of_receipt() {
    for time in [json!(null), json!(5), json!("2026-03-01 12:00:00"), json!("0001-01-01T00:00:00Z"), json!({})] {
        let report = parse(json!({"trainerStatus": {"lastUpdatedTime": time}}).to_string()).unwrap().unwrap();
        assert_eq!((status(&report), report.repairs), (json!({"lastUpdatedTime": RECEIVED}), Time.into()));
    }
}

#[test]
fn empty_metrics_do_not_count_towards_the_limit() {
    let metrics = |count| format!(r#""metrics": [{{}}{}]"#, r#", {"name": "a", "value": "1"}"#.repeat(count));
    for (count, repairs) in [(256, vec![EmptyMetric]), (257, vec![EmptyMetric, SurplusMetrics])] {
        let report = with(&metrics(count)).unwrap().unwrap();
        assert_eq!(status(&report)["metrics"].as_array().unwrap().len(), 256);
        assert_eq!(report.repairs.iter().collect::<Vec<_>>(), repairs);
    }
}

#[test]
fn a_value_out_of_range_is_named() {
    let percents = ["101", "-1", "-0.5", "1e999", "Infinity"].map(|value| ("progressPercentage", value));
    let etas = ["-5", "2147483648", "-Infinity"].map(|value| ("estimatedRemainingSeconds", value));
    for (field, value) in percents.into_iter().chain(etas) {
        let error = with(&format!(r#""{field}": {value}"#)).unwrap_err().to_string();
        assert!(error.starts_with(&format!("trainerStatus.{field}: {value} is out of range")), "{error}");
    }
}

#[test]
fn other_shapes_are_refused_briefly() {
    let deep = format!(r#"{{"other": {}{}}}"#, "[".repeat(100), "]".repeat(100));
    let long = format!(r#"{{"trainerStatus": "{}"}}"#, "x".repeat(9000));
    let bodies = ["", "{", "[]", "{} x", "NaN", r#"{"trainerStatus": []}"#, &deep, &long].map(parse);
    let members = [r#""progressPercentage": "5""#, r#""metrics": {}"#, r#""metrics": [["a", "1"]]"#].map(with);
    for outcome in bodies.into_iter().chain(members).chain([parse(b"{\"other\": \"\xff\"}")]) {
        let error = outcome.unwrap_err().to_string();
        assert!(error.starts_with("Invalid payload") && error.len() < 250, "{error}");
    }
}

#[test]
fn a_body_without_a_status_is_no_report() {
    for body in ["{}", "\u{feff}{}\r\n", r#"{"trainerStatus": null}"#, r#"{"other": NaN}"#] {
        assert_eq!(parse(body), Ok(None));
    }
}

#[test]
fn shedding_keeps_the_progress() {
    let mut report = with(r#""progressPercentage": 5, "metrics": [{"name": "a", "value": "1"}]"#).unwrap().unwrap();
    report.shed_metrics();
    assert_eq!(status(&report), json!({"progressPercentage": 5, "lastUpdatedTime": SENT}));
    assert_eq!(report.repairs, MetricsShed.into());
}

/// Whatever is accepted is within the CRD's limits, and needs no second repair.
fn assert_storable(report: &Report) {
    let stored: TrainerStatus = serde_json::from_value(status(report)).unwrap();
    assert!(stored.last_updated_time.is_some() && stored.metrics.len() <= MOST_METRICS);
    assert!(stored.progress_percentage.is_none_or(|percent| (0..=100).contains(&percent)));
    assert!(stored.estimated_remaining_seconds.is_none_or(|seconds| seconds >= 0));
    for text in stored.metrics.iter().flat_map(|metric| [&metric.name, &metric.value]) {
        assert!((1..=LONGEST_TEXT).contains(&text.chars().count()));
    }
    assert!(!report.json.contains(char::is_control));
    assert_eq!(parse(&report.json), Ok(Some(Report { repairs: Repairs::default(), ..report.clone() })));
}

fn any_text(most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(any::<char>(), 0..=most).prop_map(String::from_iter)
}

fn leaf() -> impl Strategy<Value = String> {
    let words = ["null", "true", "NaN", "-Infinity", "[]", "{}", "1e400", "-0", r#""\udc00""#];
    prop_oneof![
        prop::sample::select(words.to_vec()).prop_map(String::from),
        (-1.0..102.0).prop_map(|number: f64| number.to_string()),
        (0..=100).prop_map(|number: i32| number.to_string()),
        "\"[0-9]{4}-0[1-9]-[0-3][0-9]T[0-2][0-9]:00:[0-6]0(\\.[0-9]{1,12})?(Z|[+-][0-2][0-9]:00)?\"",
        any_text(80).prop_map(|text| json!(text).to_string()),
    ]
}

fn odd_report() -> impl Strategy<Value = String> {
    let metric = (leaf(), leaf()).prop_map(|(name, value)| format!(r#"{{"name":{name},"value":{value}}}"#));
    (leaf(), leaf(), leaf(), prop::collection::vec(metric, 0..4)).prop_map(|(percent, eta, time, metrics)| {
        let numbers = format!(r#""progressPercentage":{percent},"estimatedRemainingSeconds":{eta}"#);
        format!(r#"{{"trainerStatus":{{{numbers},"lastUpdatedTime":{time},"metrics":[{}]}}}}"#, metrics.join(","))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn an_odd_or_damaged_report_is_refused_or_storable(
        body in odd_report(),
        damage in prop::collection::vec((any::<prop::sample::Index>(), any::<Option<u8>>()), 0..3),
    ) {
        let mut body = body.into_bytes();
        for (place, byte) in damage {
            let at = place.index(body.len());
            body.splice(at..=at, byte);
        }
        if let Ok(Some(report)) = parse(body) {
            assert_storable(&report);
        }
    }

    #[test]
    fn no_metric_costs_a_report_its_progress(name in leaf(), value in leaf(), percent in 0..=100) {
        let members = format!(r#""metrics": [{{"name": {name}, "value": {value}}}], "progressPercentage": {percent}"#);
        let report = with(&members).unwrap().unwrap();
        assert_eq!(report.percent, Some(percent));
        assert_storable(&report);
    }

    #[test]
    fn text_within_the_limits_arrives_unchanged(text in any_text(LONGEST_TEXT - 1)) {
        let metrics = json!([{"name": format!("n{text}"), "value": format!("{text}v")}]);
        let report = with(&format!(r#""metrics": {metrics}"#)).unwrap().unwrap();
        assert_eq!((&status(&report)["metrics"], report.repairs), (&metrics, Repairs::default()));
    }
}

#[test]
fn its_numbers_are_the_first_numeric_value_of_each_name() {
    let long = "n".repeat(70);
    let metrics = format!(
        r#"[{{"name": "stage", "value": "warm"}}, {{"name": "lo\u0073s", "value": " 1e-3 "}},
            {{"name": "loss", "value": 7}}, {{"name": "{long}", "value": -Infinity}}, {{"name": "ok", "value": true}}]"#
    );
    let body = format!(r#"{{"trainerStatus": {{"estimatedRemainingSeconds": 9.5, "metrics": {metrics}}}}}"#);
    let (_, numbers) = Report::parse_with_numbers(body.as_bytes(), Timestamp::UNIX_EPOCH).unwrap().unwrap();
    let metrics = vec![("loss".into(), 0.001), (long[..64].into(), f64::NEG_INFINITY)];
    assert_eq!(numbers, Numbers { percent: None, eta: Some(9), metrics });
}
