//! Whether a variable or an argument looks like a secret. It guards against a glance, and not against a reader.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;
use trainyard_shared::names::annotation::LAST_APPLIED;

use super::meaning::Words;

/// What is shown in a secret's place.
pub const HIDDEN: &str = "(hidden)";

#[rustfmt::skip]
const SECRET_WORDS: &[&str] = &[
    "token", "secret", "secrets", "password", "passwd", "pass", "pwd", "passphrase", "credential", "credentials", "key",
    "apikey", "auth", "authorization", "pat", "dsn", "cookie", "webhook", "sig", "signature",
];
/// As in `PGPASSWORD`.
const SECRET_ENDINGS: &[&str] = &["password", "secret", "token", "apikey", "accesskey", "secretkey"];
/// A name that ends so says where a secret is, or is about something else.
const HARMLESS_ENDINGS: &[&str] = &["file", "path", "dir", "name", "type", "length", "len", "size", "count", "limit"];
/// With these, a token is a tokenizer's.
const VOCABULARY: &[&str] = &["pad", "eos", "bos", "unk", "sep", "cls", "mask", "max", "num", "per"];
/// With these, a key opens something. Without them it may as well be a dictionary's or a cache's.
#[rustfmt::skip]
const LOCKS: &[&str] = &[
    "api", "access", "account", "app", "client", "encryption", "license", "master", "private", "signing", "ssh",
];
/// Switches, and the types in Python's `token: str`.
const NO_VALUES: &[&str] = &["", "0", "1", "true", "false", "none", "null", "(set)", "str", "bytes", "int", "bool"];

/// Well-known issuers' tokens, a JWT, a bearer header, and a URL with a password. A group is the secret part.
static SECRET_VALUE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let forms = [
        r"\b(?:hf_|gh[pousr]_)[A-Za-z0-9]{20,}",
        r"\b(?:sk-|github_pat_|glpat-|xox[abps]-|AIza|wandb_v1_)[\w-]{20,}",
        r"\b(?:AKIA|ASIA)[A-Z0-9]{16}",
        r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
        r"\bBearer ([\w.-]{8,})",
        r"://[^\s/:@]*:([^\s/@]+)@",
    ];
    Regex::new(&forms.join("|")).ok()
});
/// A name with a literal, within a script, a command line, a URL or YAML. Each form is sought by itself, because
/// one's value may hold another's name, as in `--env HF_TOKEN=abc`.
static NAMED_LITERALS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let forms = [
        r#"([\w-]+)["']?\]?\s*[=:]\s*["']([^"'\s]+)["']"#,
        // The last name in `--env=API_KEY=abc==`, and then the first in `API_KEY=a=b`.
        r#"([\w-]+)=([\w+/%.!@#~^*?-]+=*)(?:[\s&;|]|["'](?:[\s,;)]|$)|$)"#,
        r#"([\w-]+)=([\w+/%.!@#~^*?-][\w+/%.!@#~^*?:=-]*)(?:[\s&;|]|$)"#,
        r#"(--[\w-]+) +["']?([^\s"'$-][^\s"']*)"#,
        r#"(?m)^[ \t-]*([\w.-]+): +([^\s"'$#|>{\[](?:\S*[^\s,\]])?)(?: +#.*|[ \t\r]*)$"#,
    ];
    forms.into_iter().filter_map(|form| Regex::new(form).ok()).collect()
});

/// `name` is a variable's or a flag's, or empty for a text that has none.
pub fn is_secret(name: &str, value: &str) -> bool {
    is_named_as_secret(name, value) || holds_secret(value)
}

/// Whether to hide the value in other texts too, where a wrong guess spoils a message: `METRIC_KEY=eval_loss`.
pub fn is_secret_anywhere(name: &str, value: &str) -> bool {
    let other_name = Words::of(name).0.iter().filter(|word| *word != "key").cloned().collect::<Vec<_>>().join("_");
    let is_only_a_key = !Words::of(name).has(LOCKS) && !is_secret(&other_name, value);
    is_secret(name, value) && !(is_only_a_key && is_plain(value))
}

/// Short words and tags, as in `llama-7b`, and nothing that a generator would make.
fn is_plain(value: &str) -> bool {
    let is_word = |part: &str| part.len() <= 12 && part.chars().all(|c| c.is_ascii_lowercase());
    let is_tag = |part: &str| part.len() <= 6 && part.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
    value.split(['_', '-', '.', '/']).all(|part| is_word(part) || is_tag(part))
}

pub fn has_private_key(text: &str) -> bool {
    text.contains("PRIVATE KEY-----")
}

fn is_named_as_secret(name: &str, value: &str) -> bool {
    let words = Words::of(name);
    let has_secret_ending = |word: &String| SECRET_ENDINGS.iter().any(|ending| word.ends_with(ending));
    let sounds_secret = words.has(SECRET_WORDS) || words.0.iter().any(has_secret_ending);
    let is_a_switch = NO_VALUES.iter().any(|it| value.eq_ignore_ascii_case(it));
    let is_a_reference = value.starts_with("$(") && value.ends_with(')');
    sounds_secret && !words.ends_with(HARMLESS_ENDINGS) && !words.has(VOCABULARY) && !is_a_switch && !is_a_reference
}

fn holds_secret(text: &str) -> bool {
    has_private_key(text) || within(text).next().is_some()
}

/// The secrets in a script, a command line or an address, each with a name that says that it is one.
pub(super) fn within(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let by_form = SECRET_VALUE.iter().flat_map(|form| form.captures_iter(text));
    let by_form = by_form.filter_map(|found| Some(("secret", found.iter().flatten().last()?.as_str())));
    let named = NAMED_LITERALS.iter().flat_map(|form| form.captures_iter(text));
    let named = named.filter_map(|found| Some((found.get(1)?.as_str(), found.get(2)?.as_str())));
    by_form.chain(named.filter(|(name, value)| is_named_as_secret(name, value)))
}

/// `--lr` or `-c`, and not `-0.5`.
pub fn is_flag(word: &str) -> bool {
    word.starts_with('-') && is_a_name(word)
}

/// `--lr=0.1`, or Hydra's `optimizer.lr=0.1`.
pub fn assignment(word: &str) -> Option<(&str, &str)> {
    word.split_once('=').filter(|(name, value)| is_a_name(name) && !value.contains('\n'))
}

fn is_a_name(word: &str) -> bool {
    let bare = word.trim_start_matches(['-', '+']);
    bare.starts_with(char::is_alphabetic) && bare.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
}

/// Replaces the secrets in a manifest by [`HIDDEN`], and counts them. A script loses only their lines.
pub fn hide(manifest: &mut Value) -> usize {
    match manifest {
        Value::Object(object) => {
            let variable = object.get("name").and_then(Value::as_str).unwrap_or_default().to_owned();
            let in_field = |(key, value): (&String, &mut Value)| match value {
                Value::Object(annotations) if key == "annotations" => {
                    annotations.iter_mut().map(hide_in_annotation).sum()
                }
                Value::String(text) if key == "value" => hide_in_text(&variable, text),
                _ => hide(value),
            };
            object.iter_mut().map(in_field).sum()
        }
        Value::Array(items) => {
            let mut flag = String::new();
            let in_item = |item: &mut Value| {
                let Value::String(word) = item else { return hide(item) };
                let own = if is_flag(word) { word.clone() } else { String::new() };
                let before = std::mem::replace(&mut flag, own);
                hide_in_word(if word.starts_with("--") { "" } else { &before }, word)
            };
            items.iter_mut().map(in_item).sum()
        }
        Value::String(text) => hide_in_text("", text),
        _ => 0,
    }
}

fn hide_in_annotation((key, value): (&String, &mut Value)) -> usize {
    match value {
        Value::String(text) if key == LAST_APPLIED => hide_in_copy(text),
        Value::String(text) => hide_in_text(annotation_name(key), text),
        _ => hide(value),
    }
}

/// Without the domain, which says whose annotation it is and not what it holds.
pub(super) fn annotation_name(key: &str) -> &str {
    key.rsplit_once('/').map_or(key, |(_, name)| name)
}

/// `kubectl apply` keeps the whole manifest once more, as JSON.
fn hide_in_copy(text: &mut String) -> usize {
    let Ok(mut copy) = serde_json::from_str::<Value>(text) else { return hide_in_text("", text) };
    let count = hide(&mut copy);
    if count > 0 {
        *text = copy.to_string();
    }
    count
}

fn hide_in_word(flag: &str, word: &mut String) -> usize {
    match assignment(word) {
        Some((name, value)) if !is_named_as_secret(flag, word) && is_secret(name, value) => {
            *word = format!("{name}={HIDDEN}");
            1
        }
        _ => hide_in_text(flag, word),
    }
}

fn hide_in_text(name: &str, text: &mut String) -> usize {
    if is_named_as_secret(name, text) || has_private_key(text) {
        *text = HIDDEN.into();
        return 1;
    }
    let lines: Vec<_> = text.split('\n').map(|line| (!holds_secret(line)).then_some(line)).collect();
    let count = lines.iter().filter(|line| line.is_none()).count();
    *text = lines.iter().map(|line| line.unwrap_or(HIDDEN)).collect::<Vec<_>>().join("\n");
    count
}
