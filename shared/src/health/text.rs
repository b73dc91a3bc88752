//! Status messages. They quote logs and other programs' errors, so they are bounded and made printable.

use super::Reason;
use crate::api::TrainJobStatus;

/// Joins what went wrong to what the job has been waiting for since. [`quote`] keeps it out of both.
const NOW: &str = " — now: ";
/// Two causes and the joint fit the CRD's 4,096.
const LONGEST_CAUSE: usize = 2000;
const LONGEST_QUOTE: usize = 600;

/// A `status.reason` and its `status.message`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    pub reason: Reason,
    pub message: String,
}

impl Cause {
    pub fn new(reason: Reason, message: impl AsRef<str>) -> Self {
        Self { reason, message: one_line(message.as_ref(), LONGEST_CAUSE) }
    }

    /// The cause that a status holds, without what was joined to it.
    pub(super) fn recorded(status: &TrainJobStatus) -> Option<Self> {
        let message = status.message.as_deref()?.split(NOW).next()?.to_owned();
        Some(Self { reason: Reason::parse(status.reason.as_deref()?)?, message })
    }

    pub(super) fn and_now(self, wait: Option<Self>) -> Self {
        let message = wait.map_or_else(|| self.message.clone(), |wait| [&self.message, NOW, &wait.message].concat());
        Self { message, ..self }
    }

    /// Keeps the earlier wording if only its figures differ: counts of nodes, used quota, port numbers.
    pub(super) fn or_as_before(self, before: &str) -> Self {
        let words = |text: &str| -> String { text.chars().filter(|c| !c.is_ascii_digit()).collect() };
        if words(&self.message) == words(before) { Self { message: before.into(), ..self } } else { self }
    }
}

/// The part of a status' message that says what the job waits for.
pub(super) fn last_wait(status: &TrainJobStatus) -> &str {
    status.message.as_deref().and_then(|message| message.rsplit(NOW).next()).unwrap_or_default()
}

pub(super) fn quote(text: &str) -> String {
    one_line(text, LONGEST_QUOTE)
}

fn one_line(text: &str, longest: usize) -> String {
    let mut line = without_escapes(text).replace('—', "-").split_whitespace().collect::<Vec<_>>().join(" ");
    if line.len() > longest {
        line.truncate(line.floor_char_boundary(longest - 3));
        line.push_str("...");
    }
    line
}

/// Drops whatever could steer a terminal or reorder its text.
pub(super) fn without_escapes(text: &str) -> String {
    crate::text::line(text)
}
