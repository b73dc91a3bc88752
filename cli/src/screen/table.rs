use console::measure_text_width;

use super::text;

/// Lines with aligned columns. Cells may be coloured or hold wide characters.
pub fn lines(rows: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|c| measure_text_width(c)).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, width)| text::pad(cell, *width)).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// No lines at all without a row.
pub fn with_header(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Vec<String> {
    let header = header.iter().map(|cell| (*cell).to_owned()).collect();
    let all: Vec<_> = [header].into_iter().chain(rows).collect();
    if all.len() > 1 { lines(&all) } else { Vec::new() }
}
