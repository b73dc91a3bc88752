//! Braille characters to draw on. Each has two by four dots.

use console::Style;

const DOTS: [[u32; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];
const NO_DOTS: u32 = 0x2800;

/// How far to the right and how far down, each from 0 to 1.
pub type Place = (f64, f64);

#[derive(Clone, Default)]
struct Cell<'a> {
    dots: u32,
    /// It covers the dots.
    sign: Option<char>,
    /// That of whatever was drawn last.
    colour: Option<&'a Style>,
}

pub struct Canvas<'a> {
    cells: Vec<Vec<Cell<'a>>>,
    columns: usize,
}

impl<'a> Canvas<'a> {
    pub fn new(columns: usize, rows: usize) -> Self {
        Self { cells: vec![vec![Cell::default(); columns.max(1)]; rows.max(1)], columns: columns.max(1) }
    }

    /// The column and the row.
    pub fn cell_at(&self, place: Place) -> (usize, usize) {
        let (x, y) = self.dot_at(place);
        (x.round() as usize / 2, y.round() as usize / 4)
    }

    pub fn connect(&mut self, from: Place, to: Place, colour: &'a Style) {
        let (from, to) = (self.dot_at(from), self.dot_at(to));
        let steps = (to.0 - from.0).abs().max((to.1 - from.1).abs()).ceil().max(1.0);
        for step in 0..=steps as usize {
            let along = |from: f64, to: f64| (from + (to - from) * step as f64 / steps).round() as usize;
            let (x, y) = (along(from.0, to.0), along(from.1, to.1));
            if let Some(cell) = self.cell((x / 2, y / 4)) {
                (cell.dots, cell.colour) = (cell.dots | DOTS[y % 4][x % 2], Some(colour));
            }
        }
    }

    /// Whether it was written: an earlier sign stays.
    pub fn sign(&mut self, at: (usize, usize), sign: char, colour: &'a Style) -> bool {
        let Some(cell) = self.cell(at).filter(|cell| cell.sign.is_none()) else { return false };
        (cell.sign, cell.colour) = (Some(sign), Some(colour));
        true
    }

    /// From top to bottom, behind all that is drawn already.
    pub fn rule(&mut self, column: usize, sign: char, colour: &'a Style) {
        for cell in self.cells.iter_mut().filter_map(|row| row.get_mut(column)).filter(|cell| cell.colour.is_none()) {
            (cell.sign, cell.colour) = (Some(sign), Some(colour));
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let glyph = |cell: &Cell| cell.sign.or(char::from_u32(NO_DOTS + cell.dots)).unwrap_or(' ');
        let painted = |cells: &[Cell]| match cells[0].colour {
            Some(colour) => colour.apply_to(cells.iter().map(glyph).collect::<String>()).to_string(),
            None => " ".repeat(cells.len()),
        };
        self.cells
            .iter()
            .map(|row| row.chunk_by(|one, next| one.colour == next.colour).map(painted).collect())
            .collect()
    }

    fn dot_at(&self, (x, y): Place) -> (f64, f64) {
        (x.clamp(0.0, 1.0) * (self.columns * 2 - 1) as f64, y.clamp(0.0, 1.0) * (self.cells.len() * 4 - 1) as f64)
    }

    fn cell(&mut self, (column, row): (usize, usize)) -> Option<&mut Cell<'a>> {
        self.cells.get_mut(row)?.get_mut(column)
    }
}
