//! A short cut for the reports that the SDK and transformers send, which need no repair: one pass, straight into the
//! written form. Decoding them in general was the largest part of what a report cost.
//!
//! It gives `None` at the first thing that isn't plain, and otherwise exactly what the general reader gives.

use k8s_openapi::jiff::civil::DateTime;

use super::{CLOSING, LONGEST_TEXT, MOST_METRICS, Numbers, OPENING, Repairs, Report};

const USUAL_METRICS: usize = 8;

pub fn read(body: &str) -> Option<(Report, Numbers<'_>)> {
    let mut text = Cursor { text: body, at: 0 };
    text.expect(b'{')?;
    text.expect_key("trainerStatus")?;
    text.expect(b'{')?;
    let (head, has_metrics) = Head::read(&mut text)?;
    let mut json = String::with_capacity(body.len());
    let mut numbers = head.push_to(&mut json)?;
    let metrics_at = json.len();
    if has_metrics {
        push_metrics(&mut text, &mut json, &mut numbers)?;
    }
    text.expect(b'}')?;
    text.expect(b'}')?;
    json.push_str(CLOSING);
    let report = Report { json, percent: numbers.percent, repairs: Repairs::default(), metrics_at };
    (text.at == body.len()).then_some((report, numbers))
}

/// The members before the metrics, as they are written.
#[derive(Default)]
struct Head<'a> {
    percent: Option<&'a str>,
    eta: Option<&'a str>,
    time: Option<&'a str>,
}

impl<'a> Head<'a> {
    /// Also says whether metrics follow.
    fn read(text: &mut Cursor<'a>) -> Option<(Self, bool)> {
        let mut head = Self::default();
        loop {
            let earlier = if text.takes_key("progressPercentage") {
                head.percent.replace(text.digits()?)
            } else if text.takes_key("estimatedRemainingSeconds") {
                head.eta.replace(text.digits()?)
            } else if text.takes_key("lastUpdatedTime") {
                head.time.replace(text.string()?)
            } else {
                return text.takes_key("metrics").then_some((head, true));
            };
            if earlier.is_some() {
                return None;
            }
            if text.expect(b',').is_none() {
                return Some((head, false));
            }
        }
    }

    fn push_to(&self, json: &mut String) -> Option<Numbers<'a>> {
        let mut numbers = Numbers::default();
        json.push_str(OPENING);
        if let Some(percent) = self.percent {
            numbers.percent = Some(percent.parse().ok().filter(|percent| *percent <= 100)?);
            push_between(json, r#""progressPercentage":"#, percent, ",");
        }
        if let Some(eta) = self.eta {
            numbers.eta = Some(eta.parse().ok()?);
            push_between(json, r#""estimatedRemainingSeconds":"#, eta, ",");
        }
        push_between(json, r#""lastUpdatedTime":""#, whole_seconds(self.time?)?, "Z\"");
        Some(numbers)
    }
}

fn push_metrics<'a>(text: &mut Cursor<'a>, json: &mut String, numbers: &mut Numbers<'a>) -> Option<()> {
    text.expect(b'[')?;
    numbers.metrics.reserve(USUAL_METRICS);
    json.push_str(r#","metrics":["#);
    for _ in 0..MOST_METRICS {
        text.expect(b'{')?;
        text.expect_key("name")?;
        let name = text.string()?;
        text.expect(b',')?;
        text.expect_key("value")?;
        let value = text.string()?;
        text.expect(b'}')?;
        push_between(json, r#"{"name":""#, name, r#"","#);
        push_between(json, r#""value":""#, value, r#""}"#);
        numbers.push(name.into(), value);
        if text.expect(b',').is_none() {
            json.push(']');
            return text.expect(b']');
        }
        json.push(',');
    }
    None
}

/// Inlined, so that the constants are copied without a call.
#[inline(always)]
fn push_between(json: &mut String, before: &str, text: &str, after: &str) {
    json.push_str(before);
    json.push_str(text);
    json.push_str(after);
}

/// The start of a time in UTC, such as `2030-01-31T23:59:59.123456+00:00`, up to its fraction.
fn whole_seconds(time: &str) -> Option<&str> {
    const SHAPE: &[u8] = b"0000-00-00T00:00:00.000000000";
    const WHOLE: usize = 19;
    let local = time.strip_suffix('Z').or_else(|| time.strip_suffix("+00:00"))?.as_bytes();
    let fits = |(byte, wanted): (&u8, &u8)| if *wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted };
    let has_the_length = local.len() == WHOLE || (WHOLE + 2..=SHAPE.len()).contains(&local.len());
    if !has_the_length || !local.iter().zip(SHAPE).all(fits) {
        return None;
    }
    let pair = |at: usize| ((local[at] - b'0') * 10 + local[at + 1] - b'0') as i8;
    let year = Some(i16::from(pair(0)) * 100 + i16::from(pair(2))).filter(|year| (1970..9999).contains(year))?;
    DateTime::new(year, pair(5), pair(8), pair(11), pair(14), pair(17), 0).ok()?;
    time.get(..WHOLE)
}

struct Cursor<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Cursor<'a> {
    fn take_while(&mut self, belongs: impl Fn(u8) -> bool) -> Option<&'a str> {
        let start = self.at;
        self.at += self.text.as_bytes().get(start..)?.iter().take_while(|byte| belongs(**byte)).count();
        self.text.get(start..self.at)
    }

    fn step_over(&mut self, byte: u8) -> Option<()> {
        (self.text.as_bytes().get(self.at) == Some(&byte)).then(|| self.at += 1)
    }

    /// Python puts one space after each comma and colon.
    fn expect(&mut self, byte: u8) -> Option<()> {
        self.step_over(b' ');
        self.step_over(byte)
    }

    /// One that is kept as it is: short, not empty, and of printable ASCII without escapes.
    fn string(&mut self) -> Option<&'a str> {
        self.expect(b'"')?;
        let inside = self.take_while(|byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\')?;
        self.step_over(b'"')?;
        (1..=LONGEST_TEXT).contains(&inside.len()).then_some(inside)
    }

    /// Steps over the key and its colon, if they come next. Inlined, so that it is compared without a call.
    #[inline(always)]
    fn takes_key(&mut self, wanted: &str) -> bool {
        let rest = self.text.as_bytes().get(self.at..).unwrap_or_default();
        let rest = rest.strip_prefix(b" ").unwrap_or(rest);
        let after =
            rest.strip_prefix(b"\"").and_then(|rest| rest.strip_prefix(wanted.as_bytes())?.strip_prefix(b"\":"));
        after.inspect(|after| self.at = self.text.len() - after.len()).is_some()
    }

    #[inline(always)]
    fn expect_key(&mut self, wanted: &str) -> Option<()> {
        self.takes_key(wanted).then_some(())
    }

    fn digits(&mut self) -> Option<&'a str> {
        self.step_over(b' ');
        self.take_while(|byte| byte.is_ascii_digit()).filter(|digits| *digits == "0" || !digits.starts_with('0'))
    }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::jiff::Timestamp;
    use proptest::prelude::*;

    use super::*;

    const FROM_PYTHON: &str = concat!(
        r#"{"trainerStatus": {"lastUpdatedTime": "2028-02-29T23:59:59.987654+00:00", "progressPercentage": 100, "#,
        r#""estimatedRemainingSeconds": 2147483647, "metrics": [{"name": "loss", "value": "0.25"}, "#,
        r#"{"name": "loss", "value": "7"}, {"name": "stage", "value": "warm up"}]}}"#,
    );
    const COMPACT: &str = r#"{"trainerStatus":{"progressPercentage":0,"lastUpdatedTime":"1970-01-01T00:00:00Z"}}"#;

    /// Returns whether it took the short cut.
    fn agrees(body: &str) -> bool {
        let Some(plain) = read(body) else { return false };
        let general = Report::read_in_general(body, Timestamp::UNIX_EPOCH);
        // In this form NaN equals NaN.
        assert_eq!(format!("{:?}", Ok::<_, ()>(Some(plain))), format!("{general:?}"), "{body}");
        true
    }

    #[test]
    fn usual_reports_take_it_and_no_change_of_a_character_makes_it_differ() {
        for body in [FROM_PYTHON, COMPACT] {
            assert!(agrees(body));
            for (at, other) in (0..body.len()).flat_map(|at| ('\0'..='\u{80}').map(move |other| (at, other))) {
                let (before, after) = body.split_at(at);
                agrees(&format!("{before}{other}{after}"));
                agrees(&format!("{before}{other}{}", &after[1..]));
                agrees(&format!("{before}{}", &after[1..]));
            }
        }
    }

    proptest! {
        #[test]
        fn it_agrees_at_every_limit(
            head in prop::collection::vec(
                r#""progressPercentage": [0-9]{1,3}|"estimatedRemainingSeconds": [0-9]{0,11}"#, 0..3),
            time in r"(1969|2030|9999)-[01][0-9]-[0-3][019]T[0-2][0-4]:[056]0:[056]0(\.[0-9]{0,10})?(Z|\+00:00)",
            name in "[ -~]{0,2}|a{63,65}",
            count in prop_oneof![0..3_usize, 255..258_usize],
        ) {
            let metrics = vec![format!(r#"{{"name": "{name}", "value": "nan"}}"#); count].join(", ");
            let head: String = head.iter().map(|member| format!("{member}, ")).collect();
            agrees(&format!(r#"{{"trainerStatus": {{{head}"lastUpdatedTime": "{time}", "metrics": [{metrics}]}}}}"#));
        }
    }
}
