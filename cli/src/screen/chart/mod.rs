//! Curves with their axes, and with marks for restarts and for values that aren't finite.

use console::{Style, style};

use super::{
    canvas::{Canvas, Place},
    scale::Scale,
    text,
};

pub const RESTART: char = '┊';
pub const NOT_FINITE: char = '×';
/// Room for most labels. It is the same for all, so that a curve doesn't jump as they change.
const LABEL: usize = 7;
/// How often a curve's letter is repeated along it, in columns.
const LETTER_GAP: usize = 20;

#[derive(Default)]
pub struct Line {
    /// Each is in the order of its x, and none is joined to the next. A y may be NaN or infinite.
    pub strokes: Vec<Vec<(f64, f64)>>,
    pub restarts: Vec<f64>,
    pub colour: Style,
    /// It tells overlaid curves apart where there are no colours.
    pub letter: Option<char>,
}

impl Line {
    fn points(&self) -> impl DoubleEndedIterator<Item = (f64, f64)> {
        self.strokes.iter().flatten().copied()
    }
}

pub struct Chart {
    lines: Vec<Line>,
    xs: Option<Scale>,
    ys: Option<Scale>,
}

impl Chart {
    /// The x axis also covers `reach`, so that the charts of one job line up.
    pub fn new(lines: Vec<Line>, reach: &[f64], logarithmic: bool) -> Self {
        let points = || lines.iter().flat_map(Line::points);
        let xs = Scale::of(points().map(|point| point.0).chain(reach.iter().copied()));
        let ys = Scale::of(points().map(|point| point.1)).map(|ys| ys.logarithmic(logarithmic));
        Self { lines, xs, ys }
    }

    pub fn is_logarithmic(&self) -> bool {
        self.ys.is_some_and(|ys| ys.is_logarithmic)
    }

    /// `rows` lines with an axis on the left.
    pub fn draw(&self, columns: usize, rows: usize) -> Vec<String> {
        let (alarm, faint) = (Style::new().red().bold(), Style::new().dim());
        let mut canvas = Canvas::new(self.room(columns), rows);
        self.lines.iter().for_each(|line| self.trace(&mut canvas, line));
        self.lines.iter().for_each(|line| self.mark_not_finite(&mut canvas, line, &alarm));
        self.lines.iter().enumerate().for_each(|(index, line)| self.letter(&mut canvas, line, index));
        for line in self.lines.iter().filter(|line| line.letter.is_none()) {
            line.restarts.iter().for_each(|x| canvas.rule(self.column(&canvas, *x), RESTART, &faint));
        }
        let (margin, [top, middle, bottom]) = (self.margin(), self.labels());
        let with_axis = |(row, drawn): (usize, String)| {
            let axis = match row {
                0 => format!("{top:>margin$} ┤"),
                _ if row + 1 == rows => format!("{bottom:>margin$} ┤"),
                _ if row * 2 + 1 == rows && rows > 5 => format!("{middle:>margin$} ┤"),
                _ => format!("{:margin$} │", ""),
            };
            format!("{}{drawn}", style(axis).dim())
        };
        canvas.lines().into_iter().enumerate().map(with_axis).collect()
    }

    /// The two lines below the curves. A restart is marked with its curve's letter, if that has one.
    pub fn x_axis(&self, columns: usize, label: impl Fn(f64) -> String) -> [String; 2] {
        let (margin, room, faint) = (self.margin(), self.room(columns), Style::new().dim());
        let mut rule = Canvas::new(room, 1);
        for line in &self.lines {
            let (sign, colour) = line.letter.map_or(('┴', &faint), |letter| (letter, &line.colour));
            line.restarts.iter().for_each(|x| rule.rule(self.column(&rule, *x), sign, colour));
        }
        (0..room).for_each(|column| rule.rule(column, '─', &faint));
        let labels = self.xs.map_or(String::new(), |xs| spread([xs.low, xs.middle(), xs.high].map(label), room));
        [
            format!("{:margin$} {}{}", "", faint.apply_to('└'), rule.lines().concat()),
            format!("{:margin$}  {}", "", faint.apply_to(labels)),
        ]
    }

    fn trace<'a>(&self, canvas: &mut Canvas<'a>, line: &'a Line) {
        for finite in line.strokes.iter().flat_map(|stroke| stroke.split(|point| !point.1.is_finite())) {
            for (from, to) in finite.iter().zip(finite.iter().skip(1).chain(finite.last())) {
                canvas.connect(self.place(*from), self.place(*to), &line.colour);
            }
        }
    }

    /// Along the top, and the first with the curve's letter before it.
    fn mark_not_finite<'a>(&self, canvas: &mut Canvas<'a>, line: &'a Line, alarm: &'a Style) {
        let colour = if line.letter.is_some() { &line.colour } else { alarm };
        for (index, (x, _)) in line.points().filter(|point| !point.1.is_finite()).enumerate() {
            let mut column = self.column(canvas, x);
            if let Some(letter) = line.letter.filter(|_| index == 0) {
                column = column.max(1);
                canvas.sign((column - 1, 0), letter, colour);
            }
            canvas.sign((column, 0), NOT_FINITE, colour);
        }
    }

    /// At the curve's end, and now and then along it. Each curve has its own columns, for where they coincide.
    fn letter<'a>(&self, canvas: &mut Canvas<'a>, line: &'a Line, index: usize) {
        let Some(letter) = line.letter else { return };
        let finite = line.points().filter(|point| point.1.is_finite());
        let cells: Vec<_> = finite.map(|point| canvas.cell_at(self.place(point))).collect();
        let Some(&(end, last_row)) = cells.last() else { return };
        (0..=end).rev().any(|column| canvas.sign((column, last_row), letter, &line.colour));
        let mut next = LETTER_GAP / 4 + index * LETTER_GAP / self.lines.len();
        for (column, row) in cells {
            if column >= next && column + LETTER_GAP / 4 < end && canvas.sign((column, row), letter, &line.colour) {
                next = column + LETTER_GAP;
            }
        }
    }

    fn place(&self, (x, y): (f64, f64)) -> Place {
        (self.xs.and_then(|xs| xs.share(x)).unwrap_or(0.0), 1.0 - self.ys.and_then(|ys| ys.share(y)).unwrap_or(0.5))
    }

    fn column(&self, canvas: &Canvas, x: f64) -> usize {
        canvas.cell_at(self.place((x, 0.0))).0
    }

    fn labels(&self) -> [String; 3] {
        self.ys.map(|ys| [ys.high, ys.middle(), ys.low].map(text::number)).unwrap_or_default()
    }

    fn margin(&self) -> usize {
        self.labels().iter().map(String::len).fold(LABEL, usize::max)
    }

    fn room(&self, columns: usize) -> usize {
        columns.saturating_sub(self.margin() + 2).max(1)
    }
}

/// At the left, in the middle and at the right. The middle one is left out where it adds nothing or doesn't fit.
fn spread([left, middle, right]: [String; 3], width: usize) -> String {
    let side = left.len().max(right.len());
    let between = width.saturating_sub(2 * side);
    let is_useful = middle != left && middle != right && middle.len() + 2 <= between;
    format!("{left:side$}{:^between$}{right:>side$}", if is_useful { &middle } else { " " })
}

#[cfg(test)]
mod tests;
