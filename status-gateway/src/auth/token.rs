//! A token that has been presented for one job, and what its reviews said.

use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use tokio::{sync::watch, time::Instant};

use super::claims::Lifetime;
use crate::job::JobKey;

/// A review vouches for the reports that came before it, and for those up to this long after.
pub const REVIEW_LIFETIME: Duration = Duration::from_secs(60);
/// Before an arriving report asks again, after a review that gave no verdict.
const RETRY_AFTER: Duration = Duration::from_secs(1);
/// In seconds. The API servers that stamp the token and the job may have different clocks.
const CLOCK_SKEW: i64 = 5;

/// Whether a report may be written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Reviewed,
    Unreviewed,
    Refused,
}

/// It has no `Debug`, so that it can't reach a log.
pub struct Token {
    pub(super) text: Box<str>,
    pub job: JobKey,
    pub(super) lifetime: Lifetime,
    history: Mutex<History>,
}

#[derive(Default)]
pub(super) struct History {
    /// When the last review that passed was sent.
    pub passed: Option<Instant>,
    /// The last verdict was no.
    pub refused: bool,
    /// When the last review was sent.
    pub asked: Option<Instant>,
    /// Closes when the review that is under way ends.
    pub pending: Option<watch::Receiver<()>>,
}

impl History {
    /// Whether a report that no review vouches for should ask for one, while new tokens wait for theirs or not.
    pub fn is_due_on_arrival(&self, now: Instant, others_wait: bool) -> bool {
        // A renewal can wait for its write. In a large fleet one is always due, and would keep the others out.
        let gives_way = others_wait && self.passed.is_some() && !self.refused;
        // A refusal is checked again too: an API server that can't reach etcd refuses good tokens the same way.
        let pause = if self.refused { REVIEW_LIFETIME } else { RETRY_AFTER };
        !gives_way && self.asked.is_none_or(|asked| now >= asked + pause)
    }
}

impl Token {
    pub fn new(text: &str, job: JobKey, lifetime: Lifetime) -> Self {
        Self { text: text.into(), job, lifetime, history: Mutex::default() }
    }

    pub fn standing(&self, received: Instant) -> Standing {
        let history = self.history();
        if history.passed.is_some_and(|passed| received <= passed + REVIEW_LIFETIME) {
            Standing::Reviewed
        } else if history.refused {
            Standing::Refused
        } else {
            Standing::Unreviewed
        }
    }

    /// An old refusal doesn't count: an API server that can't reach etcd refuses good tokens too.
    pub(super) fn has_recent_verdict(&self, now: Instant) -> bool {
        match self.standing(now) {
            Standing::Reviewed => true,
            Standing::Refused => self.history().asked.is_some_and(|asked| now < asked + REVIEW_LIFETIME),
            Standing::Unreviewed => false,
        }
    }

    pub fn has_passed(&self) -> bool {
        self.history().passed.is_some()
    }

    /// Whether its last verdict, however old, was yes.
    pub fn is_trusted(&self) -> bool {
        let history = self.history();
        history.passed.is_some() && !history.refused
    }

    pub fn is_refused(&self) -> bool {
        self.history().refused
    }

    /// Whether it was issued for an earlier job of the same name.
    pub fn predates(&self, job_created: i64) -> bool {
        self.lifetime.issued.saturating_add(CLOCK_SKEW) < job_created
    }

    pub fn record_verdict(&self, asked: Instant, passed: bool) {
        let mut history = self.history();
        history.refused = !passed;
        if passed {
            history.passed = Some(asked);
        }
    }

    pub(super) fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_renewal_gives_way_to_tokens_that_wait() {
        let then = Some(Instant::now());
        let now = Instant::now() + 2 * REVIEW_LIFETIME;
        let passed = History { passed: then, asked: then, ..History::default() };
        assert!(passed.is_due_on_arrival(now, false) && !passed.is_due_on_arrival(now, true));
        assert!(History { refused: true, ..passed }.is_due_on_arrival(now, true));
        assert!(History::default().is_due_on_arrival(now, true));
    }

    #[test]
    fn a_refusal_is_final_for_a_minute() {
        let (token, asked) =
            (Token::new("text", JobKey::new("a", "b"), Lifetime { issued: 0, expires: 1 }), Instant::now());
        token.history().asked = Some(asked);
        assert!(!token.has_recent_verdict(asked));
        token.record_verdict(asked, false);
        assert!(token.has_recent_verdict(asked + REVIEW_LIFETIME / 2));
        assert!(!token.has_recent_verdict(asked + REVIEW_LIFETIME));
    }
}
