//! Exact arithmetic on Kubernetes quantities.

use std::{fmt, iter::Sum, ops::Add};

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

const ONE: i128 = 1_000_000_000;
/// Kubernetes holds nothing larger.
const LARGEST: i128 = i64::MAX as i128 * ONE;

/// A quantity in billionths, which is Kubernetes' own precision. Results saturate instead of overflowing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Amount(i128);

impl Amount {
    pub const ZERO: Self = Self(0);

    /// `None` for what isn't a quantity. As in Kubernetes, finer fractions round away from zero.
    pub fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let end = unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(end);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if whole.is_empty() && fraction.is_empty() || fraction.contains('.') {
            return None;
        }
        let (tens, factor) = scale(suffix)?;

        // Long multiplication, lowest digit first, so that no length of input loses precision.
        let mut digits = Vec::with_capacity(number.len() + 20);
        let mut carry = 0;
        for digit in whole.bytes().chain(fraction.bytes()).rev() {
            carry += i128::from(digit - b'0') * factor;
            digits.push(carry % 10);
            carry /= 10;
        }
        while carry > 0 {
            digits.push(carry % 10);
            carry /= 10;
        }

        let shift = i64::from(tens) + 9 - fraction.len() as i64;
        let (dropped, kept) = digits.split_at(usize::try_from(-shift).unwrap_or(0).min(digits.len()));
        let value = kept.iter().rev().fold(0, |value, digit| (value * 10 + digit).min(LARGEST));
        let value = value.saturating_mul(10_i128.pow(shift.clamp(0, 30) as u32));
        let value = value.saturating_add(dropped.iter().any(|digit| *digit != 0).into()).min(LARGEST);
        Some(Self(if text.starts_with('-') { -value } else { value }))
    }

    /// Zero for what isn't a quantity, which rendering reports separately.
    pub fn of(quantity: &Quantity) -> Self {
        Self::parse(&quantity.0).unwrap_or_default()
    }

    pub fn times(self, count: i64) -> Self {
        Self(self.0.saturating_mul(count.into()).clamp(-LARGEST, LARGEST))
    }

    pub fn rounded_up(self) -> i64 {
        (self.0 + ONE - 1).div_euclid(ONE) as i64
    }
}

/// A suffix as a power of ten and a binary factor.
fn scale(suffix: &str) -> Option<(i32, i128)> {
    if let Some(at) = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"].iter().position(|known| *known == suffix) {
        return Some((3 * at as i32 - 9, 1));
    }
    if let Some(at) = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].iter().position(|known| *known == suffix) {
        return Some((0, 1024 << (10 * at)));
    }
    Some((suffix.strip_prefix(['e', 'E'])?.parse().ok()?, 1))
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self((self.0 + other.0).clamp(-LARGEST, LARGEST))
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Add::add)
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(ONE << 30, "Gi"), (ONE << 20, "Mi"), (ONE, ""), (1_000_000, "m"), (1_000, "u")];
        match units.into_iter().find(|(unit, _)| self.0 % unit == 0) {
            _ if self.0 == 0 => f.write_str("0"),
            Some((unit, suffix)) => write!(f, "{}{suffix}", self.0 / unit),
            None => write!(f, "{}n", self.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn shown(text: &str) -> Option<String> {
        Amount::parse(text).map(|amount| amount.to_string())
    }

    #[test]
    fn reads_every_notation_exactly() {
        let largest = i64::MAX.to_string();
        for (text, wanted) in [
            ("8.0", "8"),
            ("+.5", "500m"),
            ("2.", "2"),
            ("-1500m", "-1500m"),
            ("1.5Gi", "1536Mi"),
            ("0.1Ki", "102400m"),
            ("1Ti", "1024Gi"),
            ("3k", "3000"),
            ("1E", "1000000000000000000"),
            ("12e-3", "12m"),
            ("1E3", "1000"),
            ("9007199254740993", "9007199254740993"),
            ("0.0000000001", "1n"),
            ("1e-2000000000", "1n"),
            ("0e2000000000", "0"),
            ("1e2000000000", &largest),
            ("99999999999999999999999999999999999999999999Ei", &largest),
            ("1.000000000000000000000000000000000000000000001", "1000000001n"),
        ] {
            assert_eq!(shown(text).as_deref(), Some(wanted), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_no_quantity() {
        for text in ["", ".", "-", "1.2.3", "Gi", "1 Gi", "1gi", "1GB", "1e", "1e1.5", "--1", "٣"] {
            assert_eq!(shown(text), None, "{text}");
        }
    }

    #[test]
    fn sums_round_up_and_saturate() {
        let amount = |text| Amount::parse(text).unwrap();
        assert_eq!((amount("100m").times(3) + amount("0.7")).rounded_up(), 1);
        assert_eq!(amount("2001m").rounded_up(), 3);
        assert_eq!((amount("7Ei").times(i64::MAX) + amount("7Ei")).rounded_up(), i64::MAX);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(512))]

        #[test]
        fn what_is_shown_reads_back(text in "[+-]?[0-9]{0,24}(\\.[0-9]{0,12})?([numkMGTPE]|[KMGTPE]i|e-?[0-9]{1,3})?") {
            if let Some(amount) = Amount::parse(&text) {
                assert_eq!(Amount::parse(&amount.to_string()), Some(amount));
            }
        }
    }
}
