//! Lists without repeats.

use std::collections::BTreeSet;

/// In their order.
pub fn each_once<T: Copy + Ord>(all: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = BTreeSet::new();
    all.into_iter().filter(|one| seen.insert(*one)).collect()
}
