//! What differs between jobs' specs and options.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;
use trainyard_shared::quantity::Amount;

use super::{
    quotes::KnownSecrets,
    secrets::{self, HIDDEN},
    settings::{self, Setting},
};
use crate::distinct::each_once;

/// In characters.
const LONGEST_VALUE: usize = 60;
/// How much of a long value is shown ahead of its first difference.
const CONTEXT: usize = 16;

#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Difference {
    /// Such as `trainer.env[LR]`, `trainer.args[--epochs]` or `trainyard/on-nan`.
    pub path: String,
    /// One short line for each job, or `None` where the job doesn't set it.
    pub values: Vec<Option<String>>,
    /// Whether any of them looks like a secret.
    pub secret: bool,
}

impl Difference {
    /// Without the values, if they are secret.
    #[must_use]
    pub fn hidden(mut self) -> Self {
        if self.secret {
            self.values.iter_mut().flatten().for_each(|value| *value = HIDDEN.into());
        }
        self
    }
}

/// `jobs` are whole TrainJobs. Secrets are still in the result.
pub fn differences(jobs: &[&Value]) -> Vec<Difference> {
    let all: Vec<_> = jobs.iter().map(|job| settings::of(job)).collect();
    let paths: BTreeSet<_> = all.iter().flat_map(|settings| settings.keys()).collect();
    let known = KnownSecrets::of(jobs);
    let at =
        |path: &String| difference(path, &all.iter().map(|settings| settings.get(path)).collect::<Vec<_>>(), &known);
    paths.into_iter().filter_map(at).collect()
}

fn difference(path: &str, settings: &[Option<&Setting>], known: &KnownSecrets) -> Option<Difference> {
    let whole: Vec<_> = settings.iter().map(|setting| setting.map(|it| it.value.as_str())).collect();
    if whole.iter().all(|value| is_same(path, *value, whole[0])) {
        return None;
    }
    let present: Vec<_> = whole.iter().flatten().copied().collect();
    let excerpts = excerpts(&present);
    let secret = excerpts.iter().zip(settings.iter().flatten()).any(|(excerpt, setting)| {
        // A key's lines don't look like one on their own, and nor does a value whose flag is elsewhere.
        secrets::is_secret(&setting.name, excerpt.line)
            || secrets::has_private_key(&setting.value)
            || known.are_quoted_in(excerpt.line)
    });
    let mut shown = told_apart(shortened(&excerpts), &present).into_iter();
    let values = whole.iter().map(|value| value.and_then(|_| shown.next())).collect();
    Some(Difference { path: without_wrappers(path), values, secret })
}

/// A patch reaches a pod through three templates, which tell a reader nothing.
fn without_wrappers(path: &str) -> String {
    path.replace("].template.spec.template.spec.", "].").replace(".template.spec.replicatedJobs", ".replicatedJobs")
}

/// Kueue respells quantities when it updates a job.
fn is_same(path: &str, one: Option<&str>, other: Option<&str>) -> bool {
    let is_a_quantity = path.contains(".resourcesPerNode.") || path.ends_with(".sizeLimit");
    let amount = |value: Option<&str>| Amount::parse(value?);
    one == other || (is_a_quantity && amount(one).is_some() && amount(one) == amount(other))
}

/// The line of a value that stands for it.
struct Excerpt<'a> {
    before: String,
    line: &'a str,
    after: String,
}

/// Of a script, the first line that not all jobs have.
fn excerpts<'a>(values: &[&'a str]) -> Vec<Excerpt<'a>> {
    let sets = values.iter().map(|value| value.lines().collect::<HashSet<_>>());
    let common = sets.reduce(|common, lines| &common & &lines).unwrap_or_default();
    let excerpt = |value: &&'a str| {
        let count = value.lines().count();
        let mut own = (1..).zip(value.lines()).filter(|(_, line)| !common.contains(line));
        match (own.next(), own.count()) {
            _ if count <= 1 => Excerpt { before: String::new(), line: value, after: String::new() },
            (None, _) => Excerpt { before: format!("({count} lines)"), line: "", after: String::new() },
            (Some((number, line)), more) => {
                let after = if more == 0 { String::new() } else { format!(" (+{more} more)") };
                Excerpt { before: format!("line {number}: "), line: line.trim(), after }
            }
        }
    };
    values.iter().map(excerpt).collect()
}

/// Long lines lose the start that they share, and then their end.
fn shortened(excerpts: &[Excerpt]) -> Vec<String> {
    let lines: Vec<_> = excerpts.iter().map(|excerpt| excerpt.line).filter(|line| !line.is_empty()).collect();
    let shared_with_first = |line: &&str| line.chars().zip(lines[0].chars()).take_while(|(a, b)| a == b).count();
    let shared = lines.iter().skip(1).map(shared_with_first).min().unwrap_or(0);
    let is_long = lines.iter().any(|line| line.chars().count() > LONGEST_VALUE);
    let skipped = if is_long { shared.saturating_sub(CONTEXT) } else { 0 };
    let short = |Excerpt { before, line, after }: &Excerpt| {
        let mut rest = line.chars().skip(skipped);
        let kept: String = rest.by_ref().take(LONGEST_VALUE).collect();
        let dots = |is_cut: bool| if is_cut { "…" } else { "" };
        format!("{before}{}{kept}{}{after}", dots(skipped > 0 && !line.is_empty()), dots(rest.next().is_some()))
    };
    excerpts.iter().map(short).collect()
}

/// Values that differ must not look the same once they are short.
fn told_apart(short: Vec<String>, whole: &[&str]) -> Vec<String> {
    let marked = |(text, own): (&String, &&str)| {
        let look_alikes = short.iter().zip(whole).filter(|(other, _)| *other == text);
        let variants = each_once(look_alikes.map(|(_, value)| *value));
        match variants.iter().position(|variant| variant == own) {
            Some(place) if variants.len() > 1 => format!("{text} (variant {})", place + 1),
            _ => text.clone(),
        }
    };
    short.iter().zip(whole).map(marked).collect()
}
