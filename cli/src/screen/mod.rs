//! Putting things on a terminal or into a pipe.

mod canvas;
pub mod chart;
pub mod output;
pub mod plot;
pub mod scale;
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

/// For a page with charts. A pipe's is in `COLUMNS`, if anywhere.
pub fn page_width() -> usize {
    let of_pipe = || std::env::var("COLUMNS").ok()?.parse().ok();
    terminal().map(|size| size.columns).or_else(of_pipe).filter(|columns| *columns > 0).unwrap_or(80).min(160)
}

pub fn bar(percent: i32, width: usize, style: &console::Style) -> String {
    // Rounded down, so that a full bar means done.
    let full = width * percent.clamp(0, 100) as usize / 100;
    format!("{}{}", style.apply_to("█".repeat(full)), console::style("░".repeat(width - full)).dim())
}
