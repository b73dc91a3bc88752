//! Users' text made safe for a terminal, and numbers made short.

use console::measure_text_width;
use k8s_openapi::jiff::Timestamp;
pub use trainyard_shared::text::{is_unsafe, line, lines};

pub fn cut(text: &str, width: usize) -> String {
    match width {
        _ if measure_text_width(text) <= width => text.into(),
        0 => String::new(),
        _ => console::truncate_str(text, width, "…").into(),
    }
}

pub fn pad(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(measure_text_width(text))))
}

/// Breaks lines between words, and keeps their indentation. A word that is too long gets a line of its own.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    text.replace('\t', "    ").lines().flat_map(|line| fill(line.split(' '), " ", width)).collect()
}

/// Puts as many pieces on each line as fit.
pub fn fill(pieces: impl IntoIterator<Item = impl AsRef<str>>, gap: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for piece in pieces {
        let piece = piece.as_ref();
        match lines.last_mut() {
            Some(line) if measure_text_width(line) + gap.len() + measure_text_width(piece) <= width => {
                line.extend([gap, piece]);
            }
            _ => lines.push(piece.into()),
        }
    }
    lines
}

/// The sections that have lines, with a blank line between them.
pub fn page(mut sections: Vec<Vec<String>>) -> Vec<String> {
    sections.retain(|section| !section.is_empty());
    sections.join(&String::new()).iter().map(|line| line.trim_end().into()).collect()
}

/// RFC 3339, in whole seconds.
pub fn time(millis: i64) -> String {
    format!("{:.0}", Timestamp::from_millisecond(millis).unwrap_or(Timestamp::MAX))
}

/// The two largest units: `45s`, `3m10s`, `5h`, `2d4h`.
pub fn span(seconds: i64) -> String {
    let seconds = seconds.max(0);
    let (large, unit, small, next) = match seconds {
        ..60 => (seconds, 's', 0, 's'),
        60..3600 => (seconds / 60, 'm', seconds % 60, 's'),
        3600..86_400 => (seconds / 3600, 'h', seconds % 3600 / 60, 'm'),
        _ => (seconds / 86_400, 'd', seconds % 86_400 / 3600, 'h'),
    };
    if small == 0 { format!("{large}{unit}") } else { format!("{large}{unit}{small}{next}") }
}

pub fn since(earlier: Timestamp, now: Timestamp) -> String {
    span(now.duration_since(earlier).as_secs())
}

/// A metric's value as it was reported, but shorter where Python printed seventeen digits.
pub fn reported(value: &str) -> String {
    value.parse().ok().filter(|_| value.len() > 8 && value.contains('.')).map_or_else(|| value.into(), number)
}

/// About four significant digits, in at most ten columns.
pub fn number(value: f64) -> String {
    match value.abs() {
        size if size < 1e7 && value.fract() == 0.0 => format!("{value:.0}"),
        size @ 1e-3..1e7 => {
            let text = format!("{value:.*}", (3 - size.log10().floor() as i32).max(0) as usize);
            if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
        }
        _ => format!("{value:.2e}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_keeps_indentation_and_long_words() {
        assert_eq!(wrap("  one two three\nunbreakable!", 9), ["  one two", "three", "unbreakable!"]);
    }

    #[test]
    fn spans_and_numbers_are_short() {
        assert_eq!([-5, 59, 60, 190, 3661, 90_000].map(span), ["0s", "59s", "1m", "3m10s", "1h1m", "1d1h"]);
        let numbers = [0.0, 120.0, 0.421_337, -2.5, 1230.4, 0.000_05, 3e9, 0.999_99].map(number);
        assert_eq!(numbers, ["0", "120", "0.4213", "-2.5", "1230", "5.00e-5", "3.00e9", "1"]);
    }

    proptest::proptest! {
        #[test]
        fn no_text_keeps_a_control(text in "[\u{0}-\u{20}\u{1b}\u{1b}\\[\\]P\\\\0-9;ma\u{7f}-\u{a0}é損😀]{0,40}", width in 0..20usize) {
            let shown = cut(&line(&text), width);
            assert!(!shown.contains(char::is_control) && measure_text_width(&shown) <= width, "{shown:?}");
        }
    }
}
