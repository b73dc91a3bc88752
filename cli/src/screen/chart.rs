//! A curve in braille characters, each of which has two by four dots.

use console::{Style, style};

use super::text;

const DOTS: [[u32; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];
/// Room for most labels. It is the same for all, so that a curve doesn't jump as they change.
const LABEL: usize = 7;

/// `rows` lines with an axis on the left. The points are finite, and in the order of their x.
pub fn draw(points: &[(f64, f64)], columns: usize, rows: usize, colour: &Style) -> Vec<String> {
    let (xs, ys) = (Range::of(points.iter().map(|point| point.0)), Range::of(points.iter().map(|point| point.1)));
    let (top, bottom) = (text::number(ys.high), text::number(ys.low));
    let margin = LABEL.max(top.len()).max(bottom.len());
    let columns = columns.saturating_sub(margin + 2).max(1);

    let mut cells = vec![vec![0; columns]; rows];
    let place = |(x, y): &(f64, f64)| {
        (
            xs.share(*x).unwrap_or(0.0) * (columns * 2 - 1) as f64,
            (1.0 - ys.share(*y).unwrap_or(0.5)) * (rows * 4 - 1) as f64,
        )
    };
    let dots: Vec<_> = points.iter().map(place).collect();
    for (from, to) in dots.iter().zip(dots.iter().skip(1).chain(dots.last())) {
        let steps = (to.0 - from.0).abs().max((to.1 - from.1).abs()).ceil().max(1.0);
        for step in 0..=steps as usize {
            let along = |from: f64, to: f64| (from + (to - from) * step as f64 / steps).round() as usize;
            let (x, y) = (along(from.0, to.0), along(from.1, to.1));
            if let Some(cell) = cells.get_mut(y / 4).and_then(|row| row.get_mut(x / 2)) {
                *cell |= DOTS[y % 4][x % 2];
            }
        }
    }

    let line = |(index, row): (usize, &Vec<u32>)| {
        let axis = match index {
            0 => format!("{top:>margin$} ┤"),
            _ if index + 1 == rows => format!("{bottom:>margin$} ┤"),
            _ => format!("{:margin$} │", ""),
        };
        let glyph = |dots: &u32| char::from_u32(0x2800 + dots).filter(|_| *dots != 0).unwrap_or(' ');
        format!("{}{}", style(axis).dim(), colour.apply_to(row.iter().map(glyph).collect::<String>()))
    };
    cells.iter().enumerate().map(line).collect()
}

struct Range {
    low: f64,
    high: f64,
}

impl Range {
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        Self { low, high }
    }

    /// From 0 to 1, or `None` if all values are the same. Halving keeps the widest range from overflowing.
    fn share(&self, value: f64) -> Option<f64> {
        Some((value / 2.0 - self.low / 2.0) / (self.high / 2.0 - self.low / 2.0)).filter(|share| share.is_finite())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(points: &[(f64, f64)]) -> Vec<String> {
        console::set_colors_enabled(false);
        draw(points, 13, 2, &Style::new())
    }

    #[test]
    fn a_falling_line_goes_from_corner_to_corner() {
        assert_eq!(plain(&[(0.0, 8.0), (1.0, 1.0)]), ["      8 ┤⠑⢄  ", "      1 ┤  ⠑⢄"]);
    }

    #[test]
    fn one_point_a_flat_line_and_extremes_are_drawn() {
        assert_eq!(plain(&[(0.0, 2.0)])[1], "      2 ┤⠁   ");
        assert_eq!(plain(&[(0.0, 2.0), (1.0, 2.0)])[1], "      2 ┤⠉⠉⠉⠉");
        assert_eq!(plain(&[(0.0, f64::MAX), (1.0, f64::MIN)]), [" 1.80e308 ┤⢣ ", "-1.80e308 ┤ ⢣"]);
    }
}
