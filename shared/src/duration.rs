//! Durations as Kubernetes users write them (`90s`, `1h30m`, `1.5h`), and also days (`7d`).

use std::time::Duration;

const SECOND: u128 = 1_000_000_000;
/// Each unit in nanoseconds, largest first.
const UNITS: [(&str, u128); 7] = [
    ("d", 86_400 * SECOND),
    ("h", 3_600 * SECOND),
    ("m", 60 * SECOND),
    ("s", SECOND),
    ("ms", 1_000_000),
    ("us", 1_000),
    ("ns", 1),
];
/// Go's limit, about 292 years. It keeps a time plus a duration from overflowing.
const LONGEST: u128 = i64::MAX as u128;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("not a duration; write a number and a unit, such as 90s, 10m, 1h30m or 7d")]
    Malformed,
    #[error("a duration can't be negative")]
    Negative,
    #[error("a duration can be 292 years at most")]
    TooLong,
}

pub fn parse(text: &str) -> Result<Duration, Error> {
    if let Some(magnitude) = text.strip_prefix('-') {
        return Err(sum_of_terms(magnitude).err().unwrap_or(Error::Negative));
    }
    sum_of_terms(text.strip_prefix('+').unwrap_or(text))
}

/// The shortest exact spelling that Go reads too, so without days: `1h30m`, `720h`, `0s`.
pub fn format(duration: Duration) -> String {
    let mut left = duration.as_nanos();
    let mut text = String::new();
    for (unit, size) in &UNITS[1..] {
        if left >= *size {
            text += &format!("{}{unit}", left / size);
            left %= size;
        }
    }
    if text.is_empty() { "0s".into() } else { text }
}

fn sum_of_terms(mut rest: &str) -> Result<Duration, Error> {
    if rest == "0" {
        return Ok(Duration::ZERO);
    }
    let numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !numeric(c)).ok_or(Error::Malformed)?);
        let (unit, tail) = tail.split_at(tail.find(numeric).unwrap_or(tail.len()));
        total += nanoseconds(number, unit)?;
        if total > LONGEST {
            return Err(Error::TooLong);
        }
        if tail.is_empty() {
            return Ok(Duration::from_nanos(total as u64));
        }
        rest = tail;
    }
}

fn nanoseconds(number: &str, unit: &str) -> Result<u128, Error> {
    let unit = if matches!(unit, "µs" | "μs") { "us" } else { unit };
    let (_, size) = UNITS.iter().find(|(name, _)| *name == unit).ok_or(Error::Malformed)?;
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if fraction.contains('.') || (whole.is_empty() && fraction.is_empty()) {
        return Err(Error::Malformed);
    }
    let whole: u64 = if whole.is_empty() { 0 } else { whole.parse().map_err(|_| Error::TooLong)? };
    let part = fraction.bytes().rev().fold(0, |part, digit| (part + u128::from(digit - b'0') * size) / 10);
    Ok(u128::from(whole) * size + part)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_go_spellings_and_days() {
        let millis = [("0", 0), ("90s", 90_000), ("1h30m", 5_400_000), ("1.5h", 5_400_000), (".25s", 250)];
        for (text, wanted) in millis.into_iter().chain([("+2d", 172_800_000), ("2000µs", 2), ("1m5ms", 60_005)]) {
            assert_eq!(parse(text), Ok(Duration::from_millis(wanted)), "{text}");
        }
    }

    #[test]
    fn says_what_is_wrong() {
        for text in ["", "10", "m", "1h30", "1 h", " 1h", "1H", "1w", "1.2.3s", ".s", "--1s", "1h-5m", "٣s"] {
            assert_eq!(parse(text), Err(Error::Malformed), "{text}");
        }
        assert_eq!(parse("-5m"), Err(Error::Negative));
        assert_eq!(parse("106752d"), Err(Error::TooLong));
        assert_eq!(parse("99999999999999999999999s"), Err(Error::TooLong));
    }

    #[test]
    fn formats_without_empty_units() {
        let seconds = [0, 600, 5400, 2_592_000].map(|seconds| format(Duration::from_secs(seconds)));
        assert_eq!(seconds, ["0s", "10m", "1h30m", "720h"]);
    }

    proptest::proptest! {
        #[test]
        fn what_is_formatted_reads_back(nanos in 0..=i64::MAX as u64) {
            let duration = Duration::from_nanos(nanos);
            assert_eq!(parse(&format(duration)), Ok(duration));
        }
    }
}
