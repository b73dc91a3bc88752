//! The one place where YAML is read and written. Everything passes through [`Value`], so that the YAML library is
//! compiled for one type only.

use serde_json::Value;

const MOST_ALIASES: usize = 50_000;

/// One line, with the position and without an excerpt: manifests carry credentials.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// Reads YAML or JSON documents as kubectl does: by YAML 1.1's rules (`0644` is octal, `yes` is true), in UTF-8 or
/// UTF-16, with or without a BOM. Empty documents are left out.
pub fn documents(bytes: &[u8]) -> Result<Vec<Value>, Error> {
    let text = decode(bytes)?;
    let read = |text: &str| parse(text, reading(MOST_ALIASES));
    let documents = read(&text);
    let is_misread = match &documents {
        Ok(documents) => documents.iter().any(has_oddly_indented_key),
        Err(_) => text.contains(is_odd_space) && read(&text.replace(is_odd_space, " ")).is_ok(),
    };
    is_misread.then(|| first_odd_space(&text)).flatten().map_or(documents, Err)
}

fn parse(text: &str, options: serde_saphyr::Options) -> Result<Vec<Value>, Error> {
    // JSON objects may follow each other with no separator, as jq prints them, which is not YAML.
    let json = text.trim_start().starts_with('{').then(|| serde_json::Deserializer::from_str(text).into_iter());
    let mut documents: Vec<Value> = match json.map(Iterator::collect) {
        Some(Ok(documents)) => documents,
        _ => serde_saphyr::from_str_multiple_with_options(text, options).map_err(one_line)?,
    };
    documents.retain(|document| !document.is_null());
    Ok(documents)
}

/// Reads exactly one document.
pub fn document(bytes: &[u8]) -> Result<Value, Error> {
    only(documents(bytes)?)
}

/// The same for text that a program wrote and a tenant can change. With aliases, a kilobyte could stand for megabytes.
pub fn document_without_aliases(text: &str) -> Result<Value, Error> {
    only(parse(text, reading(0))?)
}

fn only(documents: Vec<Value>) -> Result<Value, Error> {
    match <[Value; 1]>::try_from(documents) {
        Ok([document]) => Ok(document),
        Err(all) => Err(Error(format!("expected one YAML document, found {}", all.len()))),
    }
}

/// Writes one document. Strings that a YAML 1.1 reader (Go's, PyYAML) would take for something else are quoted.
pub fn to_string(value: &Value) -> Result<String, Error> {
    // Folded lines are hard to grep and to diff.
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX / 2 };
    serde_saphyr::to_string_with_options(value, options).map_err(one_line)
}

fn reading(most_aliases: usize) -> serde_saphyr::Options {
    serde_saphyr::options! {
        legacy_octal_numbers: true,
        with_snippet: false,
        emit_comments: false,
        non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
        // The defaults are too small for `kubectl get -o yaml` of a busy cluster. The limits on what aliases
        // expand to stay.
        budget: serde_saphyr::budget! {
            max_documents: 100_000,
            max_nodes: 10_000_000,
            max_events: 40_000_000,
            max_aliases: most_aliases,
        },
    }
}

/// Windows PowerShell's `>` writes UTF-16, and `cat` leaves a BOM wherever a file began.
fn decode(bytes: &[u8]) -> Result<String, Error> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, odd) = bytes.as_chunks();
        char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().ok().filter(|_| odd.is_empty())
    };
    let text: Option<String> = match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => String::from_utf8(bytes.to_vec()).ok(),
    };
    let text = text.ok_or_else(|| Error("not UTF-8 text; save the file as UTF-8".into()))?;
    Ok(text.trim_start_matches('\u{FEFF}').replace("\n\u{FEFF}", "\n"))
}

/// Text that was copied from a web page or a chat has these, and YAML takes them for letters.
fn is_odd_space(c: char) -> bool {
    matches!(c, '\u{A0}' | '\u{2000}'..='\u{200B}' | '\u{202F}' | '\u{205F}' | '\u{3000}')
}

fn has_oddly_indented_key(value: &Value) -> bool {
    let is_odd = |key: &str| key.trim_start_matches('-').starts_with(is_odd_space);
    match value {
        Value::Object(fields) => fields.iter().any(|(key, value)| is_odd(key) || has_oddly_indented_key(value)),
        Value::Array(items) => items.iter().any(has_oddly_indented_key),
        _ => false,
    }
}

/// The first where YAML wants a space: in the indentation, or after a key's colon.
fn first_odd_space(text: &str) -> Option<Error> {
    text.lines().enumerate().find_map(|(index, line)| {
        let places = [Some(line.trim_start_matches([' ', '-'])), line.split_once(':').map(|(_, value)| value)];
        let space = places.into_iter().flatten().filter_map(|rest| rest.chars().next()).find(|c| is_odd_space(*c))?;
        let name = if matches!(space, '\u{A0}' | '\u{202F}') { "a no-break space" } else { "a special space" };
        let (number, code) = (index + 1, u32::from(space));
        Some(Error(format!("line {number} has {name} (U+{code:04X}) where YAML needs a plain one; replace it")))
    })
}

fn one_line(error: impl ToString) -> Error {
    Error(error.to_string().split_whitespace().collect::<Vec<_>>().join(" "))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn encodings_and_line_ends_make_no_difference() {
        let text = "# note\na: |\n  é\n  y\n---\n---\nb: 1\n";
        let windows = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
        let little: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let joined = text.replace("b:", "\u{FEFF}b:");
        for bytes in [text.as_bytes(), windows.as_bytes(), &little, &big, joined.as_bytes()] {
            assert_eq!(documents(bytes).unwrap(), [json!({"a": "é\ny\n"}), json!({"b": 1})]);
        }
    }

    #[test]
    fn reads_scalars_as_kubectl_does() {
        let read = document(b"{mode: 0644, flag: yes, word: 'yes', day: 2026-01-02, size: 1Gi, <<: {more: 1}, 8: x}");
        let wanted =
            json!({"mode": 420, "flag": true, "word": "yes", "day": "2026-01-02", "size": "1Gi", "more": 1, "8": "x"});
        assert_eq!(read.unwrap(), wanted);
    }

    #[test]
    fn reads_a_stream_of_json_objects() {
        let read = documents(b"{\n\t\"a\": \"\\ud83d\\ude00\"}\n{\"b\": 2}").unwrap();
        assert_eq!(read, [json!({"a": "😀"}), json!({"b": 2})]);
    }

    #[test]
    fn errors_are_one_line_with_a_position_and_no_excerpt() {
        let error = documents(b"password: hunter2\nlist: [1\n").unwrap_err().to_string();
        assert!(error.contains("line") && !error.contains('\n') && !error.contains("hunter2"), "{error}");
        assert!(documents(b"a: 1\na: 2").unwrap_err().to_string().contains("duplicate"));
        assert!(documents(b"a: \xE9").unwrap_err().to_string().contains("UTF-8"));
        assert!(documents("[".repeat(100_000).as_bytes()).is_err());
    }

    #[test]
    fn a_no_break_space_is_named_only_where_it_does_harm() {
        for text in
            ["a:\n_b: 1", "a:\n  __b: 1", "a:\n__- b: 1", "a:\n-_b: 1", "a: 1\nb:_2\nc: 3", "a:\n _b: 1\n  c: 2"]
        {
            let error = documents(text.replace('_', "\u{A0}").as_bytes()).unwrap_err().to_string();
            assert!(error.starts_with("line 2 has a no-break space (U+00A0)"), "{text:?}: {error}");
        }
        let script = "a: |\n  \u{A0}b\n";
        assert_eq!(document(script.as_bytes()).unwrap(), json!({"a": "\u{A0}b\n"}));
        assert!(!documents(format!("{script}c: [").as_bytes()).unwrap_err().to_string().contains("no-break"));
    }

    #[test]
    fn aliases_can_not_multiply_a_small_text() {
        let aliases = |count| vec!["*a"; count].join(",");
        assert!(documents(format!("a: &a {}\nb: [{}]", "x".repeat(100_000), aliases(10_000)).as_bytes()).is_err());
        assert_eq!(document(b"a: &a 1\nb: *a").unwrap(), json!({"a": 1, "b": 1}));
        assert!(document_without_aliases("a: &a 1\nb: *a").is_err());
    }

    #[test]
    fn quotes_strings_that_older_readers_would_retype() {
        let words = ["yes", "on", "N", "1e3", "0755", "0x1F", "1_000", "1:30", "2026-01-02T03:04:05Z", "~", "=", "<<"];
        for word in words {
            let text = to_string(&json!({"k": word})).unwrap();
            assert!(text.starts_with("k: \"") || text.starts_with("k: '"), "{text}");
        }
    }

    proptest! {
        #[test]
        fn any_text_reads_back(text in "[ \n\r\ta-c0-9:#'\"|>\\\\é\u{85}\u{2028}\u{FEFF}\u{1b}.-]{0,24}") {
            let value = json!({"list": [text, {"k": text}], "map": {text.clone(): 1}});
            assert_eq!(document(to_string(&value).unwrap().as_bytes()).unwrap(), value);
        }
    }
}
