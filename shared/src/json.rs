//! Decoding JSON text, with an error that names the field.

use serde::{Deserialize, de::DeserializeOwned};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {problem}")]
pub struct Error {
    pub field: String,
    /// It may quote the field's value, so it is for the object's owner and not for logs.
    pub problem: String,
}

pub fn decode<T: DeserializeOwned>(json: &str) -> Result<T, Error> {
    serde_json::from_str(json).map_err(|error| explain(json, &error))
}

fn explain(json: &str, error: &serde_json::Error) -> Error {
    let earlier_lines: usize = json.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let read = json.as_bytes().get(..earlier_lines + error.column()).unwrap_or_default();
    let words = error.to_string();
    let problem = words.rsplit_once(" at line ").map_or(words.as_str(), |(problem, _)| problem);
    Error { field: last_field(&spoiled(read)), problem: problem.into() }
}

/// `read` ends with the wrong value, or just before it if that is a list or a mapping. In the result, that value is
/// no JSON at all.
fn spoiled(read: &[u8]) -> Vec<u8> {
    let is_numeric = |byte: &&u8| byte.is_ascii_digit() || b"+-.eE".contains(byte);
    let dropped = match read.last() {
        Some(b'0'..=b'9') => read.iter().rev().take_while(is_numeric).count(),
        Some(b'"' | b'}' | b']' | b'a'..=b'z') => 1,
        _ => 0,
    };
    [&read[..read.len() - dropped], b"!"].concat()
}

/// The path of the field in which some JSON breaks off. Tracking the path while decoding a `T` would compile every
/// API type's decoder a second time.
fn last_field(head: &[u8]) -> String {
    let mut track = serde_path_to_error::Track::new();
    let mut reader = serde_json::Deserializer::from_slice(head);
    let _ = serde_json::Value::deserialize(serde_path_to_error::Deserializer::new(&mut reader, &mut track));
    // Between two fields, the path ends in one that has no name yet.
    track.path().to_string().trim_end_matches(".?").into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::TrainJobSpec;

    #[test]
    fn the_field_is_named_however_the_text_is_laid_out() {
        for (json, wanted) in [
            (r#"{"trainer": {"numNodes": "2"}}"#, r#"trainer.numNodes: invalid type: string "2", expected i32"#),
            (
                "{\n\"trainer\": {\n\"args\": [\"a\",\n 1]}}",
                "trainer.args[1]: invalid type: integer `1`, expected a string",
            ),
            (r#"{"trainer": {"image": {"a": 1}}}"#, "trainer.image: invalid type: map, expected a string"),
            (r#"{"trainer": {"image": [], "args": []}}"#, "trainer.image: invalid type: sequence, expected a string"),
            (r#"{"trainer":{"args":["a",[]]}}"#, "trainer.args[1]: invalid type: sequence, expected a string"),
            (r#"{"trainer":{"image":["a"]}}"#, "trainer.image: invalid type: sequence, expected a string"),
            (r#"{"trainer":{"image":true}}"#, "trainer.image: invalid type: boolean `true`, expected a string"),
            (r#"{"trainer":{"image":12}}"#, "trainer.image: invalid type: integer `12`, expected a string"),
            (r#"{"runtimeRef": {"kind": "a"}}"#, "runtimeRef: missing field `name`"),
        ] {
            assert_eq!(decode::<TrainJobSpec>(json).unwrap_err().to_string(), wanted, "{json}");
        }
    }
}
