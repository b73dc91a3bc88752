//! Names for new jobs.

use serde_json::{Value, json};
use trainyard_shared::dns;

/// Pod names leave room for this many characters on every stock runtime.
pub const ROOM: usize = 30;
/// Without vowels, a suffix spells no word.
const LETTERS: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
const SUFFIX: usize = 5;

/// The value of `--name`.
pub fn chosen(text: &str) -> Result<String, &'static str> {
    let rule = "write at most 63 of a-z, 0-9 and '-', with a letter first and no '-' last";
    if dns::is_rfc_1035_label(text) { Ok(text.into()) } else { Err(rule) }
}

/// A job's metadata with the chosen name, or else with a fresh one of at most `room` characters that resembles `like`.
///
/// The API server keeps a `generateName` that comes with a name. It tells a later rerun which part is the suffix.
pub fn metadata(chosen: Option<&str>, like: &str, room: usize) -> Value {
    if let Some(name) = chosen {
        return json!({ "name": name });
    }
    let prefix = format!("{}-", stem(like, room.saturating_sub(SUFFIX + 1)));
    let suffix: String = (0..SUFFIX).map(|_| char::from(LETTERS[fastrand::usize(..LETTERS.len())])).collect();
    json!({"name": format!("{prefix}{suffix}"), "generateName": prefix})
}

fn stem(text: &str, room: usize) -> String {
    let text = text.to_ascii_lowercase();
    let mut words: Vec<_> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if !words.first().is_some_and(|word| word.starts_with(|c: char| c.is_ascii_alphabetic())) {
        words.insert(0, "job");
    }
    let stem: String = words.join("-").chars().take(room).collect();
    stem.trim_end_matches('-').into()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_fresh_name_resembles_its_model() {
        for (like, prefix) in [("Train_GPT v2", "train-gpt-v2-"), ("01_mnist", "job-01-mnist-"), ("訓練", "job-")] {
            assert_eq!(metadata(None, like, ROOM)["generateName"], prefix);
        }
    }

    proptest! {
        #[test]
        fn a_fresh_name_is_valid_and_fits(like in "[-_ .a-cA1é]{0,80}", room in ROOM..=63) {
            let metadata = metadata(None, &like, room);
            let name = metadata["name"].as_str().unwrap();
            prop_assert!(chosen(name).is_ok() && name.len() <= room, "{name}");
        }
    }
}
