//! How large a manifest may be. docs/operations.md has the table of all limits.
//!
//! Work is bounded before it is done, so sizes are taken from text: a mapping of two bytes can decode to kilobytes.

use std::{fmt::Display, iter::Sum, ops::Add};

use serde::Serialize;

use crate::findings::Findings;

/// By default, etcd stores nothing larger.
pub const MOST_BYTES: usize = 1536 << 10;
/// A job on a stock runtime has under a hundred.
pub const MOST_MAPPINGS: usize = 20_000;
/// `status.jobsStatus` has room for no more.
pub const MOST_STEPS: usize = 100;
/// A job that was stored with too many replicated jobs is still looked after, up to this many.
pub const MOST_STEPS_READ: usize = 256;
/// No name in Kubernetes is longer.
pub const LONGEST_NAME: usize = 253;
/// Text that is longer than this is large: no cache keeps it, and it is worked on apart from the rest.
pub const LARGE_BYTES: usize = 32 << 10;

/// The size of some JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub bytes: usize,
    pub mappings: usize,
}

impl Size {
    pub fn of(value: &impl Serialize) -> Self {
        Self::of_json(&serde_json::to_vec(value).unwrap_or_default())
    }

    /// A list within a list counts as a mapping, because serde would decode a struct from it. No manifest has one.
    pub fn of_json(json: &[u8]) -> Self {
        let (mut mappings, mut in_string, mut previous, mut bytes) = (0, false, b' ', json.iter());
        while let Some(byte) = bytes.next() {
            match byte {
                b'"' => in_string = !in_string,
                b'\\' => drop(bytes.next()),
                b'{' if !in_string => mappings += 1,
                b'[' if !in_string && matches!(previous, b'[' | b',') => mappings += 1,
                _ if byte.is_ascii_whitespace() => continue,
                _ => {}
            }
            previous = *byte;
        }
        Self { bytes: json.len(), mappings }
    }

    pub fn times(self, count: usize) -> Self {
        Self { bytes: self.bytes.saturating_mul(count), mappings: self.mappings.saturating_mul(count) }
    }

    /// The limit that it is past, in words that follow "has".
    pub fn excess(self) -> Option<String> {
        let bytes = || format!("{} bytes, but the limit is {MOST_BYTES} (1.5 MiB)", self.bytes);
        self.excess_mappings().or_else(|| (self.bytes > MOST_BYTES).then(bytes))
    }

    /// Mappings are what makes decoding costly.
    pub fn excess_mappings(self) -> Option<String> {
        let words = || format!("{} mappings ({{...}} in JSON), but the limit is {MOST_MAPPINGS}", self.mappings);
        (self.mappings > MOST_MAPPINGS).then(words)
    }

    /// Refuses a manifest that is past a limit. Returns whether it is within them.
    pub fn check(self, field: impl Display, findings: &mut Findings) -> bool {
        self.excess().map(|excess| findings.error(field, too_large(&excess))).is_none()
    }
}

pub(crate) fn too_large(excess: &str) -> String {
    format!("has {excess}; make it smaller, and keep code and data in an image or a volume")
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { bytes: self.bytes.saturating_add(other.bytes), mappings: self.mappings.saturating_add(other.mappings) }
    }
}

impl Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), Add::add)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn the_limits_themselves_are_within_them() {
        let size = |bytes, mappings| Size { bytes, mappings };
        assert_eq!(size(MOST_BYTES, MOST_MAPPINGS).excess(), None);
        assert_eq!(size(MOST_BYTES + 1, 1).excess().unwrap(), "1572865 bytes, but the limit is 1572864 (1.5 MiB)");
        assert!(size(1, MOST_MAPPINGS + 1).excess().unwrap().starts_with("20001 mappings"));
    }

    #[test]
    fn lists_can_not_stand_in_for_mappings_uncounted() {
        assert_eq!(Size::of_json(br#"{"a": [ ["b"], ["c", []]], "d": ["e"]}"#).mappings, 4);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn text_hides_no_mapping_and_adds_none(text in r#"[{}\[,"\\a]{0,12}"#) {
            assert_eq!(Size::of(&json!({text.clone(): [{}, text, {"a": {}}]})).mappings, 4);
        }
    }
}
