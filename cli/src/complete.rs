//! Completions: for `kubectl trainjob` by kubectl's protocol, and for `kubectl-trainjob` as a shell's script.

use std::{process::ExitCode, time::Duration};

use clap::{Arg, Command, CommandFactory, FromArgMatches, ValueHint};
use kube::{api::ListParams, core::Request};
use trainyard_shared::api::RuntimeKind;

use crate::{connection::Connection, screen::output};

/// The last line of an answer to kubectl says whether the shell should offer files.
const FILES: &str = ":0";
const NO_FILES: &str = ":4";

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn script(arguments: Arguments) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut crate::Arguments::command(), "kubectl-trainjob", &mut script);
    // clap_complete 4.6 spells a dashed name in two ways in its bash script, so that no subcommand would match.
    output::write(String::from_utf8_lossy(&script).replace("kubectl__subcmd__trainjob", "kubectl__trainjob"))
}

#[derive(Debug, PartialEq)]
enum Wanted {
    Words(Vec<String>),
    Files,
    Jobs,
    Namespaces,
    Runtimes,
}

/// `words` are those after `kubectl trainjob`. The last is the one being typed, and may be empty.
pub async fn for_kubectl(mut words: Vec<String>) -> anyhow::Result<ExitCode> {
    let typed = words.pop().unwrap_or_default();
    let candidates = match wanted(&words, &typed) {
        Wanted::Words(words) => words,
        Wanted::Files => return output::print(FILES).map(|()| ExitCode::SUCCESS),
        // A cluster that is slow or away must not hang the shell, or write into its prompt.
        kind => {
            tokio::time::timeout(Duration::from_secs(3), names(&kind, &words)).await.ok().flatten().unwrap_or_default()
        }
    };
    candidates.iter().filter(|word| word.starts_with(&typed)).try_for_each(output::print)?;
    output::print(NO_FILES).map(|()| ExitCode::SUCCESS)
}

fn wanted(words: &[String], typed: &str) -> Wanted {
    // What follows is for a program in a pod.
    if words.iter().any(|word| word == "--") {
        return Wanted::Words(Vec::new());
    }
    let mut root = crate::Arguments::command();
    root.build();
    let (mut command, mut open) = (&root, None::<&Arg>);
    for word in words {
        if open.take().is_none() {
            open = flag(command, word).filter(|flag| flag.get_action().takes_values() && !flag.is_require_equals_set());
            command = command.find_subcommand(word).unwrap_or(command);
        }
    }
    if open.is_none() && typed.starts_with('-') {
        return Wanted::Words(
            command.get_arguments().filter_map(Arg::get_long).map(|name| format!("--{name}")).collect(),
        );
    }
    match open.or(command.get_positionals().next()) {
        None => Wanted::Words(command.get_subcommands().map(|command| command.get_name().into()).collect()),
        Some(value) if value.get_value_hint() == ValueHint::AnyPath => Wanted::Files,
        Some(value) if value.get_id() == "namespace" => Wanted::Namespaces,
        Some(value) if value.get_id() == "runtime" => Wanted::Runtimes,
        Some(value) if value.get_id() == "name" || value.get_id() == "names" => Wanted::Jobs,
        Some(value) => Wanted::Words(value.get_possible_values().iter().map(|value| value.get_name().into()).collect()),
    }
}

fn flag<'a>(command: &'a Command, word: &str) -> Option<&'a Arg> {
    let spellings =
        |flag: &Arg| [flag.get_long().map(|long| format!("--{long}")), flag.get_short().map(|c| format!("-{c}"))];
    command.get_arguments().find(|flag| spellings(flag).iter().flatten().any(|spelling| spelling == word))
}

async fn names(kind: &Wanted, words: &[String]) -> Option<Vec<String>> {
    // The last word of a line that wants a namespace or a runtime is the flag, which has no value yet.
    let words = &words[..words.len() - usize::from(*kind != Wanted::Jobs)];
    let lenient = crate::Arguments::command().ignore_errors(true).no_binary_name(true);
    let cluster = Connection::from_arg_matches(&lenient.try_get_matches_from(words).ok()?).ok()?.open().await.ok()?;
    let kinds = match kind {
        Wanted::Jobs => vec![cluster.jobs()],
        Wanted::Runtimes => [RuntimeKind::Namespaced, RuntimeKind::Cluster].map(|kind| cluster.runtimes(kind)).into(),
        _ => vec![Request::new("/api/v1/namespaces")],
    };
    let mut items = Vec::new();
    for kind in &kinds {
        items.extend(cluster.list(kind, &ListParams::default()).await.unwrap_or_default());
    }
    Some(items.iter().filter_map(|item| item["metadata"]["name"].as_str().map(String::from)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(line: &str) -> Wanted {
        let mut words: Vec<String> = line.split(' ').map(String::from).collect();
        let typed = words.pop().unwrap();
        wanted(&words, &typed)
    }

    fn offers(line: &str, word: &str) -> bool {
        matches!(after(line), Wanted::Words(words) if words.contains(&word.into()))
    }

    #[test]
    fn each_place_in_a_line_gets_its_own_candidates() {
        assert!(offers("w", "watch") && offers("-n logs ", "why") && offers("list -o ", "wide"));
        assert!(offers("logs --", "--follow") && offers("logs --", "--context") && !offers("list --", "--follow"));
        assert_eq!([after("logs -f "), after("resume a -n b ")], [Wanted::Jobs, Wanted::Jobs]);
        assert_eq!([after("why -n "), after("list --kubeconfig ")], [Wanted::Namespaces, Wanted::Files]);
    }

    #[test]
    fn every_command_that_takes_a_job_offers_jobs() {
        let root = crate::Arguments::command();
        let with_words = root.get_subcommands().filter(|command| command.get_positionals().next().is_some());
        for name in with_words.map(Command::get_name).filter(|name| !["submit", "completion"].contains(name)) {
            assert_eq!(after(&format!("{name} ")), Wanted::Jobs, "{name}");
        }
    }

    #[test]
    fn a_new_job_gets_a_file_and_a_runtime_and_no_old_name() {
        assert_eq!([after("submit --probe "), after("submit a.py --runtime ")], [Wanted::Files, Wanted::Runtimes]);
        for line in ["rerun a --name ", "submit a.py -- -", "exec a -- "] {
            assert_eq!(after(line), Wanted::Words(Vec::new()), "{line}");
        }
    }
}
