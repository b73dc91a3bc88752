//! New arguments replace `args`, and many jobs have theirs in `command`.

use serde_json::Value;

const SHELLS: [&str; 6] = ["sh", "bash", "dash", "ash", "ksh", "zsh"];
const USES_OF_ARGUMENTS: [&str; 6] = ["$@", "${@", "$*", "${*", "$1", "${1"];

pub fn doubt_about_arguments(old: &Value) -> Option<&'static str> {
    let trainer = &old["spec"]["trainer"];
    let command: Vec<_> = trainer["command"].as_array()?.iter().filter_map(Value::as_str).collect();
    let in_front = match shell_script_and_words(&command) {
        Some([]) => return Some("arguments were its shell script, which yours replace"),
        Some([script, ..]) if !USES_OF_ARGUMENTS.iter().any(|usage| script.contains(usage)) => {
            return Some("command is a shell script that doesn't pass arguments on");
        }
        Some([script]) if !script.contains("$0") && !script.contains("${0") => {
            return Some("command has no word after its shell script, so your first argument becomes $0 and is lost");
        }
        Some(words) => words.get(2..).unwrap_or_default(),
        None => &command,
    };
    let ends_with_a_flag = in_front.iter().rev().take(2).any(|word| word.starts_with("--"));
    (ends_with_a_flag && trainer["args"].is_null())
        .then_some("command has flags of its own, which stay in front of yours")
}

/// What follows the options of `sh -c`, `bash -lc` or `bash -euo pipefail -c`: the script, `$0`, and its arguments.
fn shell_script_and_words<'a>(command: &'a [&'a str]) -> Option<&'a [&'a str]> {
    let is_shell = |word: &&str| word.rsplit('/').next().is_some_and(|program| SHELLS.contains(&program));
    let mut rest = &command[command.iter().position(is_shell)? + 1..];
    let mut has_script = false;
    while let [option, after @ ..] = rest
        && option.starts_with(['-', '+'])
    {
        let letters = if option.starts_with("--") { "" } else { option };
        has_script |= letters.contains('c');
        let takes_a_name = letters.contains(['o', 'O']);
        rest = after.get(usize::from(takes_a_name)..)?;
    }
    has_script.then_some(rest)
}
