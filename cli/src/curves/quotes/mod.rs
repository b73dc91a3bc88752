//! A job's errors and logs may quote its secret variables and arguments.

use std::{cmp::Reverse, collections::HashSet};

use aho_corasick::AhoCorasick;
use serde_json::Value;

use super::secrets::{self, HIDDEN};

/// A shorter value would be found in texts that have nothing to do with it.
const SHORTEST_VALUE: usize = 8;
/// The fields that can quote a secret. Names stay whole, because the pages ask for things by them.
#[rustfmt::skip]
const FREE_TEXT: &[&str] = &[
    "message", "detail", "summary", "error", "traceback", "stacks", "log", "value", "command", "args", "annotations",
    "storageUri",
];

/// A value that may be a secret. That is judged only once a text quotes it, since each row of a long list has many.
struct Candidate {
    name: String,
    written: String,
    /// As the container gets it: the kubelet makes `$` of `$$`.
    received: String,
    is_of_a_private_key: bool,
}

impl Candidate {
    fn is_secret_in(&self, text: &str) -> bool {
        let is_quoted = text.contains(&self.written) || text.contains(&self.received);
        is_quoted && self.is_secret()
    }

    fn is_secret(&self) -> bool {
        self.is_of_a_private_key || secrets::is_secret_anywhere(&self.name, &self.written)
    }
}

/// The values of a job's variables and flags, and the secrets within its other texts.
/// The longest comes first, since one may hold another.
#[derive(Default)]
pub struct Variables(Vec<Candidate>);

impl Variables {
    pub fn of(job: &Value) -> Self {
        Self::searching(job, &|_| true)
    }

    /// For a single text. Searching a script is slow, so it skips the lines that share no word with that text.
    pub fn hide_once(job: &Value, text: &str) -> String {
        let known: HashSet<_> = long_words(text).collect();
        Self::searching(job, &|line| long_words(line).any(|word| known.contains(word))).hide_in(text)
    }

    fn searching(job: &Value, is_of_interest: &dyn Fn(&str) -> bool) -> Self {
        let mut variables = Self::default();
        variables.search(&job["spec"], is_of_interest);
        variables.0.sort_by_key(|candidate| Reverse(candidate.received.len()));
        variables
    }

    /// The trainer has variables, and so have the initializers and any container of a patch.
    fn search(&mut self, part: &Value, is_of_interest: &dyn Fn(&str) -> bool) {
        match part {
            Value::String(text) => {
                let lines = text.lines().filter(|line| line.len() >= SHORTEST_VALUE && is_of_interest(line));
                lines.flat_map(secrets::within).for_each(|(name, value)| self.add(name, value));
            }
            Value::Array(items) => items.iter().for_each(|item| self.search(item, is_of_interest)),
            Value::Object(fields) => {
                if let (Some(name), Some(value)) = (part["name"].as_str(), part["value"].as_str()) {
                    self.add(name, value);
                }
                let words = ["command", "args"].into_iter().filter_map(|field| part[field].as_array()).flatten();
                self.add_command_line(words.filter_map(Value::as_str));
                fields.values().for_each(|field| self.search(field, is_of_interest));
            }
            _ => {}
        }
    }

    fn add_command_line<'a>(&mut self, words: impl Iterator<Item = &'a str>) {
        let mut before = "";
        for word in words {
            // What follows `-c` is a script.
            if before.starts_with("--") && secrets::is_flag(before) && !word.starts_with("--") {
                self.add(before, word);
            }
            if let Some((name, value)) = secrets::assignment(word) {
                self.add(name, value);
            }
            if word.contains(char::is_whitespace) {
                self.add_flags_of_script(word);
            }
            before = word;
        }
    }

    fn add_flags_of_script(&mut self, script: &str) {
        let mut words = script.split_whitespace().filter(|word| *word != "\\").peekable();
        while let Some(flag) = words.find(|word| word.starts_with("--")) {
            let with_next = || Some((flag, words.next_if(|next| !next.starts_with("--"))?));
            let Some((name, value)) = flag.split_once('=').or_else(with_next) else { continue };
            let value = value.trim_matches(['"', '\'', ';']);
            // `$TOKEN` only names one.
            if !value.starts_with('$') {
                self.add(name, value);
            }
        }
    }

    /// Line by line, as a log has it.
    fn add(&mut self, name: &str, value: &str) {
        let is_of_a_private_key = secrets::has_private_key(value);
        for line in value.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_VALUE) {
            let received = line.replace("$$", "$");
            self.0.push(Candidate { name: name.into(), written: line.into(), received, is_of_a_private_key });
        }
    }

    pub fn hide_in(&self, text: &str) -> String {
        let quoted = self.0.iter().filter(|candidate| candidate.is_secret_in(text));
        quoted.fold(text.into(), |text, secret| text.replace(&secret.written, HIDDEN).replace(&secret.received, HIDDEN))
    }

    /// In the fields of free text, at any depth.
    pub fn hide_within(&self, answer: &mut Value) {
        self.hide_below(answer, false);
    }

    fn hide_below(&self, part: &mut Value, is_free_text: bool) {
        match part {
            Value::String(text) if is_free_text => *text = self.hide_in(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_below(item, is_free_text)),
            Value::Object(fields) => {
                for (name, field) in fields {
                    self.hide_below(field, is_free_text || FREE_TEXT.contains(&name.as_str()));
                }
            }
            _ => {}
        }
    }
}

/// The secrets of several jobs, for checking many texts at a cost that doesn't grow with their number.
pub struct KnownSecrets(Option<AhoCorasick>);

impl KnownSecrets {
    pub fn of(jobs: &[&Value]) -> Self {
        let secrets = jobs.iter().flat_map(|job| Variables::of(job).0).filter(Candidate::is_secret);
        let spellings: HashSet<_> = secrets.flat_map(|secret| [secret.written, secret.received]).collect();
        Self(AhoCorasick::new(spellings).ok())
    }

    /// If there are too many to search for, which takes gigabytes, every text may quote one.
    pub fn are_quoted_in(&self, text: &str) -> bool {
        self.0.as_ref().is_none_or(|secrets| secrets.is_match(text))
    }
}

fn long_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| word.len() > 2)
}

#[cfg(test)]
mod tests;
