//! What is wrong with an object. Checks add to one list, so that a user sees all of it at once.

use std::fmt::Display;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Findings {
    /// Each is `field: problem; remedy`, and gets the object refused.
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

impl Findings {
    pub fn error(&mut self, field: impl Display, problem: impl Display) {
        add(&mut self.errors, format!("{field}: {problem}"));
    }

    pub fn warn(&mut self, field: impl Display, problem: impl Display) {
        add(&mut self.warnings, format!("{field}: {problem}"));
    }

    pub fn extend(&mut self, other: Self) {
        other.errors.into_iter().for_each(|error| add(&mut self.errors, error));
        other.warnings.into_iter().for_each(|warning| add(&mut self.warnings, warning));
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

fn add(list: &mut Vec<String>, finding: String) {
    if !list.contains(&finding) {
        list.push(finding);
    }
}
