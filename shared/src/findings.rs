//! What is wrong with an object. Checks add to one list, so that a user sees all of it at once.

use std::fmt::{self, Display, Write};

use crate::text;

/// Of errors, and of warnings.
pub const MOST_FINDINGS: usize = 32;
const MORE: &str = "and more; correct these first";
/// In bytes. Both may quote the object.
const LONGEST_FIELD: usize = 600;
const LONGEST_PROBLEM: usize = 600;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Findings {
    /// Each is `field: problem; remedy`, and gets the object refused.
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

impl Findings {
    pub fn error(&mut self, field: impl Display, problem: impl Display) {
        add(&mut self.errors, || sentence(&field, &problem));
    }

    pub fn warn(&mut self, field: impl Display, problem: impl Display) {
        add(&mut self.warnings, || sentence(&field, &problem));
    }

    pub fn extend(&mut self, other: Self) {
        other.errors.into_iter().for_each(|error| add(&mut self.errors, || error));
        other.warnings.into_iter().for_each(|warning| add(&mut self.warnings, || warning));
    }

    /// All errors in one line, in the form of the API server's own lists.
    pub fn refusal(&self) -> Option<String> {
        match self.errors.as_slice() {
            [] => None,
            [only] => Some(only.clone()),
            all => Some(format!("[{}]", all.join(", "))),
        }
    }
}

fn add(list: &mut Vec<String>, finding: impl FnOnce() -> String) {
    if list.len() > MOST_FINDINGS {
        return;
    }
    let finding = finding();
    if !list.contains(&finding) {
        list.push(if list.len() < MOST_FINDINGS { finding } else { MORE.into() });
    }
}

fn sentence(field: &dyn Display, problem: &dyn Display) -> String {
    format!("{}: {}", shortened(field, LONGEST_FIELD), shortened(problem, LONGEST_PROBLEM))
}

/// Formatting stops where the room ends, so a long text costs no more than a short one.
fn shortened(words: &dyn Display, room: usize) -> String {
    struct Bounded(String, usize);

    impl Write for Bounded {
        fn write_str(&mut self, part: &str) -> fmt::Result {
            let kept = text::clip(part, self.1 - self.0.len());
            self.0.push_str(kept);
            if kept.len() == part.len() { Ok(()) } else { Err(fmt::Error) }
        }
    }

    let mut written = Bounded(String::new(), room);
    if write!(written, "{words}").is_ok() { written.0 } else { written.0 + "..." }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn findings_stop_at_a_few_dozen_and_say_so() {
        let mut findings = Findings::default();
        for number in (0..MOST_FINDINGS).chain(0..MOST_FINDINGS) {
            findings.error(number, "is wrong");
        }
        assert_eq!(findings.errors.last().unwrap(), "31: is wrong");
        (0..100_000).for_each(|number| findings.error(number, "is wrong"));
        assert_eq!(findings.errors[MOST_FINDINGS..], [MORE]);
    }

    #[test]
    fn a_long_field_leaves_room_for_the_remedy() {
        let mut findings = Findings::default();
        findings.warn(format_args!("a{}", "é".repeat(100_000)), "is wrong; mend it");
        assert_eq!(findings.warnings, [format!("a{}...: is wrong; mend it", "é".repeat(299))]);
    }
}
