//! JSON at the level of characters.

use std::{borrow::Cow, fmt::Write};

use serde_json::value::RawValue;

/// A report needs 4 levels. The rest is room for keys that we ignore.
const DEEPEST: usize = 64;

pub fn cut(text: &str, characters: usize) -> &str {
    if text.len() <= characters {
        return text;
    }
    text.char_indices().nth(characters).map_or(text, |(end, _)| &text[..end])
}

/// `None` for any other type, and for a string with half a surrogate pair.
pub fn string(value: &RawValue) -> Option<Cow<'_, str>> {
    let inside = value.get().strip_prefix('"')?.strip_suffix('"')?;
    if inside.contains('\\') { serde_json::from_str(value.get()).ok().map(Cow::Owned) } else { Some(inside.into()) }
}

/// The API server reads an apply as YAML, which refuses or folds some characters that JSON leaves bare.
pub fn push_quoted(json: &mut String, text: &str) {
    json.push('"');
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\') {
        json.push_str(text);
    } else {
        for character in text.chars() {
            match character {
                '"' | '\\' => json.extend(['\\', character]),
                ..' ' | '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                    let _ = write!(json, "\\u{:04x}", u32::from(character));
                }
                _ => json.push(character),
            }
        }
    }
    json.push('"');
}

pub fn is_too_deep(json: &str) -> bool {
    if json.bytes().filter(|byte| matches!(byte, b'[' | b'{')).count() <= DEEPEST {
        return false;
    }
    let mut depth = 0_usize;
    outside_strings(json).any(|(_, byte)| {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > DEEPEST
    })
}

/// Python's `json.dumps` writes `NaN`, `Infinity` and `-Infinity` bare. Gives `None` if there is none of them.
pub fn quote_non_finite(json: &str) -> Option<String> {
    let (mut quoted, mut copied) = (String::new(), 0);
    for (at, _) in outside_strings(json) {
        let starts = |word: &&str| at >= copied && json.as_bytes()[at..].starts_with(word.as_bytes());
        if let Some(word) = ["NaN", "Infinity", "-Infinity"].into_iter().find(starts) {
            quoted.extend([&json[copied..at], "\"", word, "\""]);
            copied = at + word.len();
        }
    }
    (copied > 0).then(|| quoted + &json[copied..])
}

fn outside_strings(json: &str) -> impl Iterator<Item = (usize, u8)> {
    let (mut inside, mut escaped) = (false, false);
    json.bytes().enumerate().filter(move |(_, byte)| {
        inside ^= *byte == b'"' && !escaped;
        escaped = inside && !escaped && *byte == b'\\';
        !inside
    })
}
