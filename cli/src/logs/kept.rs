//! The end of a log whose pod is gone.

use console::style;
use trainyard_shared::api::AttemptEvidence;

use super::Arguments;
use crate::screen::{output, text};

pub fn position(kept: &AttemptEvidence) -> String {
    text::line(&format!("{}-{}", kept.step, kept.index.unwrap_or(0)))
}

pub fn is_asked_for(kept: &AttemptEvidence, arguments: &Arguments) -> bool {
    let is_its_step = |name: &String| *name == kept.step || *name == position(kept);
    (arguments.steps.is_empty() || arguments.steps.iter().any(is_its_step))
        && arguments.container.iter().all(|name| *name == kept.container)
}

pub fn print(kept: &AttemptEvidence, arguments: &Arguments) -> anyhow::Result<()> {
    let (number, pod, reason) = (kept.number, text::line(&kept.pod), text::line(&kept.reason));
    output::note(format_args!("note: this is what was kept of pod {pod}'s log, in attempt {number} ({reason})"));
    let lines: Vec<_> = text::lines(&kept.log).collect();
    let count = arguments.tail.and_then(|count| usize::try_from(count).ok()).unwrap_or(usize::MAX);
    let prefix = style(format!("[{}]", position(kept))).dim();
    lines[lines.len().saturating_sub(count)..]
        .iter()
        .try_for_each(|line| output::print(format_args!("{prefix} {line}")))
}
