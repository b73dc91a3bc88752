//! Finds the error in the end of a failed container's log.

use std::collections::BTreeMap;

use super::text::quote;
use crate::text;

/// torchrun ends with a long summary of this name, which says that a worker failed but not why.
const SUMMARY: [&str; 2] = ["ChildFailedError", "Root Cause (first observed failure)"];

/// What Gloo, NCCL, PyTorch's store and rendezvous, JAX, XGBoost and Open MPI say when another rank is gone.
const LOST_PEER: [&str; 17] = [
    "connection closed by peer",
    "connection reset by peer",
    "connection closed by remote",
    "broken pipe",
    "gloo/transport",
    "ncclremoteerror",
    "remote process exited",
    "collective operation timeout",
    "distnetworkerror",
    "diststoreerror",
    "rendezvousconnectionerror",
    "rendezvousclosederror",
    "rendezvoustimeouterror",
    "coordination service",
    "another task died",
    "src/collective/",
    "lost communication with a remote daemon",
];

/// What a log says about a failure, from the most telling to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clue {
    OwnError,
    /// The text is empty, or only torchrun's summary. More of the log may tell.
    Hidden,
    LostPeer,
}

pub(super) fn read(log: &str) -> (Clue, String) {
    let lines: Vec<String> = log.split(['\n', '\r']).map(text::line).collect();
    let lines: Vec<&str> = lines.iter().map(|line| line.trim_end()).filter(|line| !line.is_empty()).collect();
    let is_summary = |line: &str| SUMMARY.iter().any(|mark| line.contains(mark));

    // Several workers share a container's log. Each one's last exception is what ended it.
    let mut by_rank = BTreeMap::new();
    for (position, line) in lines.iter().enumerate().filter(|(_, line)| !is_summary(line)) {
        let (rank, rest) = split_rank(line);
        if is_exception(rest) {
            by_rank.insert(rank, (clue(line), position, *line));
        }
    }
    if by_rank.len() > 1 {
        by_rank.remove(&None);
    }
    if let Some((clue, _, line)) = by_rank.into_values().min() {
        return (clue, quote(line));
    }
    if lines.is_empty() || lines.iter().any(|line| is_summary(line)) {
        let exit = lines.iter().rfind(|line| line.trim_start().starts_with("exitcode"));
        return (Clue::Hidden, exit.map(|line| quote(&format!("worker {line}"))).unwrap_or_default());
    }
    let end = lines[lines.len().saturating_sub(3)..].join(" | ");
    let end = &end[end.ceil_char_boundary(end.len().saturating_sub(500))..];
    (clue(end), quote(end))
}

fn clue(text: &str) -> Clue {
    let text = text.to_lowercase();
    if LOST_PEER.iter().any(|sign| text.contains(sign)) { Clue::LostPeer } else { Clue::OwnError }
}

/// PyTorch starts each line of a worker's traceback with `[rank3]: `.
pub(super) fn split_rank(line: &str) -> (Option<&str>, &str) {
    let parts = line.strip_prefix("[rank").and_then(|rest| rest.split_once("]: "));
    parts.map_or((None, line), |(rank, rest)| (Some(rank), rest))
}

/// The last line of a Python traceback, such as `torch.OutOfMemoryError: CUDA out of memory`.
fn is_exception(line: &str) -> bool {
    let name = line.split_once(": ").map_or(line, |(name, _)| name).trim_end_matches(':');
    name.chars().all(|c| c.is_alphanumeric() || matches!(c, '.' | '_'))
        && ["Error", "Exception", "Interrupt"].iter().any(|end| name.ends_with(end))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TORCHRUN: &str = "Traceback (most recent call last):\n  File \"torchrun\", line 8\n\
        torch.distributed.elastic.multiprocessing.errors.ChildFailedError: \n====\n\
        Root Cause (first observed failure):\n  exitcode  : 1 (pid: 9)\n====\n";

    #[test]
    fn finds_the_error_and_what_it_means() {
        let peer = "[rank0]: RuntimeError: [pair.cc:544] Connection closed by peer [10.0.0.5]:4321";
        for (log, wanted, quoted) in [
            ("Traceback:\n  raise\nValueError: bad batch\n".to_owned(), Clue::OwnError, "ValueError: bad batch"),
            (format!("[rank1]: KeyError: 'x'\n{TORCHRUN}"), Clue::OwnError, "[rank1]: KeyError: 'x'"),
            (format!("[rank1]: KeyError: 'x'\n{peer}\n{TORCHRUN}"), Clue::OwnError, "[rank1]: KeyError: 'x'"),
            (format!("OSError: retrying\n{peer}\n{TORCHRUN}"), Clue::LostPeer, peer),
            (TORCHRUN.to_owned(), Clue::Hidden, "worker exitcode : 1 (pid: 9)"),
            (String::new(), Clue::Hidden, ""),
            ("a\nb\r\n\x1b[31mc\x1b[0m\n\x1b]0;d\x07\n".to_owned(), Clue::OwnError, "a | b | c"),
        ] {
            assert_eq!(read(&log), (wanted, quoted.to_owned()), "{log}");
        }
    }

    #[test]
    fn a_long_line_is_cut_between_characters() {
        for log in [format!("ValueError: {}", "é".repeat(5000)), "é".repeat(5001)] {
            assert!((400..=600).contains(&read(&log).1.len()));
        }
    }
}
