use super::*;

fn line(points: &[(f64, f64)]) -> Line {
    console::set_colors_enabled(false);
    Line { strokes: vec![points.to_vec()], ..Line::default() }
}

fn plain(points: &[(f64, f64)]) -> Vec<String> {
    Chart::new(vec![line(points)], &[], false).draw(13, 2)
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

#[test]
fn a_value_that_is_not_finite_is_a_mark_and_a_gap() {
    assert_eq!(plain(&[(0.0, 8.0), (4.0, f64::NAN), (7.0, 1.0)]), ["      8 ┤⠁ × ", "      1 ┤   ⢀"]);
    assert_eq!(plain(&[(0.0, f64::INFINITY), (1.0, f64::NAN)]), ["        ┤×  ×", "        ┤    "]);
}

#[test]
fn a_logarithmic_axis_needs_values_above_zero() {
    let chart = |lowest| Chart::new(vec![line(&[(0.0, 100.0), (1.0, 10.0), (2.0, lowest)])], &[], true);
    assert_eq!(chart(1.0).draw(13, 2), ["    100 ┤⠑⢄  ", "      1 ┤  ⠑⢄"]);
    assert!(!chart(0.0).is_logarithmic());
}

#[test]
fn curves_that_coincide_all_show_their_letters() {
    let lettered = |letter| Line { letter: Some(letter), ..line(&[(0.0, 1.0), (1.0, 1.0)]) };
    assert_eq!(Chart::new(['A', 'B', 'C'].map(lettered).into(), &[], false).draw(14, 1), ["      1 ┤⠤⠤CBA"]);
}

proptest::proptest! {
    #[test]
    fn any_numbers_stay_within_the_chart(
        points in proptest::collection::vec((proptest::num::f64::ANY, proptest::num::f64::ANY), 0..8),
        restart in proptest::num::f64::ANY,
        logarithmic: bool,
        letter in proptest::option::of(proptest::char::range('A', 'H')),
    ) {
        let chart = Chart::new(vec![Line { restarts: vec![restart], letter, ..line(&points) }], &[], logarithmic);
        let lines = [chart.draw(60, 7), chart.x_axis(60, text::number).into()].concat();
        assert!(lines.len() == 9 && lines.iter().all(|line| console::measure_text_width(line) <= 60), "{lines:#?}");
    }
}
