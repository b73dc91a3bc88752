//! Standard output and standard error. `println!` would panic on a closed pipe.

use std::{
    fmt::Display,
    io::{ErrorKind, Write},
};

use serde_json::Value;

use super::text;

#[derive(Debug, thiserror::Error)]
#[error("standard output was closed")]
pub struct ReaderLeft;

pub fn write(text: impl Display) -> anyhow::Result<()> {
    let mut stdout = std::io::stdout().lock();
    // In one piece, so that a frame doesn't flicker.
    match stdout.write_all(text.to_string().as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(ReaderLeft.into()),
        written => Ok(written?),
    }
}

/// For commands whose work is to print: in `logs | head`, the reader has all that it wants.
pub fn ignore_left_reader(printed: anyhow::Result<()>) -> anyhow::Result<()> {
    printed.or_else(|error| if error.is::<ReaderLeft>() { Ok(()) } else { Err(error) })
}

pub fn print(line: impl Display) -> anyhow::Result<()> {
    write(format_args!("{line}\n"))
}

/// One line on standard error. It may quote anyone's text.
pub fn note(line: impl Display) {
    let _ = writeln!(std::io::stderr(), "{}", text::line(&line.to_string()));
}

pub fn json(value: &Value) -> anyhow::Result<()> {
    print(escaped(&format!("{value:#}")))
}

pub fn json_line(value: &Value) -> anyhow::Result<()> {
    print(escaped(&value.to_string()))
}

/// JSON must only escape the controls below a space, and terminals obey others too.
fn escaped(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if c != '\n' && text::is_unsafe(c) { safe += &format!("\\u{:04x}", u32::from(c)) } else { safe.push(c) }
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_keeps_its_value_and_holds_no_control() {
        let value = Value::from("\u{1b}[2J\u{9b}2J\u{7f}\u{202e}é\n");
        let json = escaped(&value.to_string());
        assert_eq!(json, r#""\u001b[2J\u009b2J\u007f\u202eé\n""#);
        assert_eq!(serde_json::from_str::<Value>(&json).unwrap(), value);
    }
}
