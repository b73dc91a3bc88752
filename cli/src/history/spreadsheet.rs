//! A run as CSV, with a row for each point.

use trainyard_shared::history::Series;

use crate::{
    curves::{self, Run},
    screen::text,
};

/// What starts a formula. East Asian editions of Excel take the full-width signs too.
const FORMULA_SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

pub fn csv(run: &Run, all: &[&Series]) -> anyhow::Result<String> {
    let start = run.period().map_or(0, |(first, _)| first);
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(["time", "seconds", "step", "name", "value"])?;
    for series in all {
        let name = inert(&series.name);
        for point in &series.points {
            let seconds = number((point.time - start) as f64 / 1000.0);
            let step = run.step_at(point.time).map(number).unwrap_or_default();
            table.write_record([&curves::timestamp(point.time), &seconds, &step, &name, &number(point.value)])?;
        }
    }
    Ok(String::from_utf8(table.into_inner()?)?)
}

/// A minus starts a formula unless a number follows, and to a spreadsheet `Infinity` is none.
fn number(value: f64) -> String {
    let text = curves::number_text(value);
    if value.is_finite() { text } else { inert(&text) }
}

/// An apostrophe makes a cell text. Where the decimal sign is a comma, a cell also begins after a semicolon.
fn inert(name: &str) -> String {
    let cell = |part: &str| {
        let is_formula = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"').starts_with(FORMULA_SIGNS);
        format!("{}{part}", if is_formula { "'" } else { "" })
    };
    text::line(name).split_inclusive([';', ',']).map(cell).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::curves::tests::run_of;

    #[test]
    fn no_name_starts_a_formula() {
        for (name, wanted) in [
            ("train/loss-2", "train/loss-2"),
            ("=SUM(A1)", "'=SUM(A1)"),
            ("-2+3", "'-2+3"),
            ("\t @cmd", "'  @cmd"),
            ("\r+1", "'+1"),
            ("\u{1b}[0m=1", "'=1"),
            ("＝1", "'＝1"),
            ("a;=1;\"+2", "a;'=1;'\"+2"),
        ] {
            assert_eq!(inert(name), wanted);
        }
    }

    #[test]
    fn no_infinity_starts_a_formula() {
        assert_eq!([f64::NEG_INFINITY, f64::INFINITY].map(number), ["'-Infinity", "Infinity"]);
    }

    #[test]
    fn numbers_stay_numbers() {
        let values = [(0, -2.5), (1, 1e-300), (2, f64::NAN)];
        let (_, run) = run_of(json!({}), values.map(|(second, value)| (second, vec![("=a,b", value)])));
        assert_eq!(
            csv(&run, &run.ranked()).unwrap(),
            "time,seconds,step,name,value\n\
             2030-01-01T00:00:00.000Z,0,,\"'=a,b\",-2.5\n\
             2030-01-01T00:00:01.000Z,1,,\"'=a,b\",1e-300\n\
             2030-01-01T00:00:02.000Z,2,,\"'=a,b\",NaN\n"
        );
    }
}
