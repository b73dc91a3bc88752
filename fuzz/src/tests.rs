//! Each seed, and a few thousand seeded changes to it. What the fuzzer finds is added to the seeds.

use std::{fs, panic::catch_unwind, path::Path};

const CHANGES_PER_SEED: u64 = 1000;

/// A byte is replaced, or a stretch is dropped or repeated elsewhere, up to three times.
fn changed(seed: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut input = seed.to_vec();
    for _ in 0..random.u8(1..=3) {
        let start = random.usize(..=input.len());
        let end = input.len().min(start + random.usize(1..24));
        match random.u8(..3) {
            0 => drop(input.splice(start..input.len().min(start + 1), [random.u8(..128)])),
            1 => drop(input.drain(start..end)),
            _ => {
                let (stretch, at) = (input[start..end].to_vec(), random.usize(..=input.len()));
                input.splice(at..at, stretch);
            }
        }
    }
    input
}

fn check(parser: &str, holds: fn(&[u8])) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(parser);
    let seeds: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap()).collect();
    assert!(!seeds.is_empty());
    for seed in seeds {
        let changes = (0..CHANGES_PER_SEED).map(|number| changed(&seed, &mut fastrand::Rng::with_seed(number)));
        for input in [seed.clone()].into_iter().chain(changes) {
            assert!(catch_unwind(|| holds(&input)).is_ok(), "{}", input.escape_ascii());
        }
    }
}

macro_rules! parsers {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name), super::$name);
        }
    )*};
}

parsers!(duration, log, merge, quantity, report, yaml);
