//! Putting things on a terminal or into a pipe.

pub mod chart;
pub mod output;
pub mod table;
pub mod text;

use console::Term;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Size {
    pub columns: usize,
    pub rows: usize,
}

/// `None` in a pipe, and on a terminal that can't move its cursor.
pub fn terminal() -> Option<Size> {
    let stdout = Term::stdout();
    let (rows, columns) = stdout.size();
    let capable = stdout.is_term() && std::env::var_os("TERM").is_none_or(|name| name != "dumb");
    capable.then_some(Size { columns: columns.into(), rows: rows.into() })
}

pub fn bar(percent: i32, width: usize, style: &console::Style) -> String {
    // Rounded down, so that a full bar means done.
    let full = width * percent.clamp(0, 100) as usize / 100;
    format!("{}{}", style.apply_to("█".repeat(full)), console::style("░".repeat(width - full)).dim())
}
