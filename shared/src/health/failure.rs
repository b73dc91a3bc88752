//! How a pod failed.

use k8s_openapi::{api::core::v1::ContainerStatus, jiff::Timestamp};

use super::{
    Reason,
    log::{self, Clue},
    text::quote,
};

/// A pod's latest failure.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub(super) reason: Reason,
    pub at: Timestamp,
    /// How it ended, in Kubernetes' words and ours.
    pub(super) how: String,
    pub(super) clue: Clue,
    /// The error in its log.
    pub(super) error: String,
    /// Whether it looks like an answer to SIGTERM or SIGKILL.
    pub(super) signalled: bool,
    pub container: String,
    pub(super) exit_code: Option<i32>,
    /// Whether the container had failed before this.
    pub(super) is_repeat: bool,
    /// Whether the container's log is that of its previous run by now.
    pub previous: bool,
}

impl Failure {
    /// Whether the termination message hides the error, which the log may show.
    pub fn needs_log(&self) -> bool {
        self.clue == Clue::Hidden
    }

    /// The rank that the error's line names.
    pub(super) fn rank(&self) -> Option<u32> {
        log::split_rank(&self.error).0?.parse().ok()
    }

    pub fn with_log(&self, log: &str) -> Self {
        Some(self.clone().reading(log)).filter(|read| !read.needs_log()).unwrap_or_else(|| self.clone())
    }

    pub(super) fn of_container(container: &ContainerStatus) -> Option<Self> {
        let current = container.state.as_ref().and_then(|state| state.terminated.as_ref());
        let end = current.or_else(|| container.last_state.as_ref()?.terminated.as_ref())?;
        let (name, code) = (&container.name, end.exit_code);
        let message = end.message.as_deref().unwrap_or_default();
        let (reason, how) = match end.reason.as_deref() {
            _ if code == 0 => return None,
            Some("OOMKilled") => (Reason::OutOfMemory, format!("container {name} ran out of memory (OOMKilled)")),
            Some("StartError" | "ContainerCannotRun") => {
                (Reason::ContainerFailed, format!("container {name} could not start: {}", quote(message)))
            }
            _ => (Reason::ContainerFailed, format!("container {name} exited with code {code}")),
        };
        let failure = Self {
            container: name.clone(),
            exit_code: Some(code),
            is_repeat: container.restart_count > i32::from(current.is_none()),
            previous: current.is_none(),
            signalled: reason == Reason::ContainerFailed && matches!(code, 137 | 143),
            ..Self::new(reason, end.finished_at.as_ref()?.0, how)
        };
        let has_log = reason == Reason::ContainerFailed && code != 128;
        Some(if has_log { failure.reading(message) } else { failure })
    }

    fn reading(self, log: &str) -> Self {
        let (clue, error) = log::read(log);
        Self { clue, signalled: self.signalled || error.contains("SignalException"), error, ..self }
    }

    pub(super) fn new(reason: Reason, at: Timestamp, how: String) -> Self {
        Self {
            reason,
            at,
            how,
            clue: Clue::OwnError,
            error: String::new(),
            signalled: false,
            container: String::new(),
            exit_code: None,
            is_repeat: false,
            previous: false,
        }
    }
}
