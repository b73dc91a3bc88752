//! A local script, and the container command that carries it.
//!
//! The command is `python3 -c START HEADER PIECE…`, so the job needs no second object. `start.py` reads it in the pod.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context, bail, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Serialize;
use serde_json::Value;
use trainyard_shared::text;

use crate::new_job::words::literal;

/// Every pod holds a copy, and two with some to spare must fit into a JobSet's 1.5 MiB.
const MOST_BYTES: usize = 256 << 10;
/// Linux allows one argument 128 KiB.
const PIECE_BYTES: usize = 100_000;
const START: &str = include_str!("start.py");
/// How `start.py` begins, in every release.
const MARK: &str = "# Added by `kubectl trainjob submit`";
const HEADER_PLACE: usize = 3;

pub struct Script {
    pub file: String,
    content: Vec<u8>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    file: String,
    pieces: usize,
    base64: bool,
    #[serde(flatten)]
    needs: Needs,
}

/// What `start.py` must know beside the script.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Needs {
    pub pip: Vec<String>,
    /// The names of the job's variables, which MPI's workers don't get by themselves.
    pub env: Vec<String>,
    /// A job without arguments gets the runtime's, which are meant for another command.
    pub ignore_args: bool,
}

impl Script {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let read = || {
            let mut content = Vec::new();
            File::open(path)?.take(MOST_BYTES as u64 + 1).read_to_end(&mut content)?;
            Self::new(path.file_name().unwrap_or_default().to_string_lossy().into(), content)
        };
        read().with_context(|| path.display().to_string())
    }

    fn new(file: String, content: Vec<u8>) -> anyhow::Result<Self> {
        match file.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).as_deref() {
            Some("ipynb") => bail!("is a notebook; make a script of it with `jupyter nbconvert --to script`"),
            Some("yaml" | "yml" | "json") => bail!("is no Python script; send a manifest with `kubectl create -f`"),
            Some("sh" | "bash") => bail!("is a shell script; submit the Python script that it starts"),
            _ => {}
        }
        ensure!(
            content.len() <= MOST_BYTES,
            "is over the limit of 256 KiB; keep code and data in an image or a volume"
        );
        let is_utf16 = matches!(content[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
        ensure!(!is_utf16, "is in UTF-16, which Python can't run; save it as UTF-8");
        ensure!(!content.contains(&0), "has NUL bytes, which Python can't run; save it as text, in UTF-8");
        ensure!(!content.trim_ascii().is_empty(), "is empty; save it first");
        Ok(Self { file, content })
    }

    pub fn stem(&self) -> &str {
        self.file.rsplit_once('.').map_or(&self.file, |(stem, _)| stem)
    }

    pub fn command(&self, needs: Needs, is_for_flux: bool) -> anyhow::Result<Vec<String>> {
        // Flux replaces tags such as `{{name}}` in a command.
        let is_a_template = |text: &str| is_for_flux && text.contains("{{");
        // Plain text stays readable in the manifest. JSON can't hold other encodings, nor YAML every character.
        let plain =
            str::from_utf8(&self.content).ok().filter(|text| text.chars().all(is_plain) && !is_a_template(text));
        let text = plain.map_or_else(|| BASE64_STANDARD.encode(&self.content), String::from);
        let pieces = pieces(&text);
        let header = Header { file: self.file.clone(), pieces: pieces.len(), base64: plain.is_none(), needs };
        let header = serde_json::to_string(&header)?;
        Ok(["python3", "-c", START, &header].into_iter().chain(pieces).map(literal).collect())
    }
}

fn is_plain(c: char) -> bool {
    matches!(c, '\t' | '\n' | '\r') || !(text::is_unsafe(c) || matches!(c, '\u{FFFE}' | '\u{FFFF}'))
}

fn pieces(mut rest: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while !rest.is_empty() {
        let piece = text::clip(rest, PIECE_BYTES);
        rest = &rest[piece.len()..];
        pieces.push(piece);
    }
    pieces
}

/// Brings the header up to date after a change to `trainer`, if `submit` wrote its command.
pub fn follow_changes(trainer: &mut Value, has_new_arguments: bool) {
    let is_ours = trainer["command"][HEADER_PLACE - 1].as_str().is_some_and(|start| start.starts_with(MARK));
    let header = trainer["command"][HEADER_PLACE].as_str().filter(|_| is_ours);
    // As a plain object, it keeps the fields of other releases. Its texts stay escaped for the kubelet.
    let Some(Ok(mut header @ Value::Object(_))) = header.map(serde_json::from_str) else { return };
    let names = trainer["env"].as_array().into_iter().flatten().filter_map(|variable| variable["name"].as_str());
    header["env"] = names.map(literal).collect();
    if has_new_arguments {
        header["ignoreArgs"] = trainer["args"].is_null().into();
    }
    trainer["command"][HEADER_PLACE] = header.to_string().into();
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn command(content: &[u8]) -> Vec<String> {
        Script::new("a.py".into(), content.into()).unwrap().command(Needs::default(), false).unwrap()
    }

    #[test]
    fn text_stays_readable_and_other_bytes_are_encoded() {
        assert_eq!(command("\u{feff}é = '$(A)'\r\n".as_bytes())[HEADER_PLACE + 1..], ["\u{feff}é = '$$(A)'\r\n"]);
        assert_eq!(command(b"# \xe9")[HEADER_PLACE + 1..], ["IyDp"]);
        assert_eq!(command(b"# \x1b")[HEADER_PLACE + 1..], ["IyAb"]);
    }

    #[test]
    fn a_long_script_is_cut_between_characters() {
        let text = "語".repeat(MOST_BYTES / 3);
        let pieces = &command(text.as_bytes())[HEADER_PLACE + 1..];
        assert!(pieces.concat() == text && pieces.iter().all(|piece| piece.len() <= PIECE_BYTES));
    }

    #[test]
    fn only_a_header_of_ours_follows_changes() {
        let mut ours = json!({"command": command(b"pass"), "env": [{"name": "A"}]});
        let mut other = ours.clone();
        other["command"][HEADER_PLACE - 1] = json!("import sys");
        let before = other.clone();
        follow_changes(&mut ours, true);
        follow_changes(&mut other, true);
        let header: Value = serde_json::from_str(ours["command"][HEADER_PLACE].as_str().unwrap()).unwrap();
        assert_eq!([&header["env"], &header["ignoreArgs"], &other], [&json!(["A"]), &json!(true), &before]);
    }
}
