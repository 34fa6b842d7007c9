//! Each case of `traps.txt`.

use pathlens_support::refactorings::{choose, includes};
use rayon::prelude::*;

use crate::proof;

const EFFORT: f64 = 0.375;

#[test]
fn no_trap_is_proved() {
    let cases: Vec<_> =
        include_str!("traps.txt").split("\n//// ").skip(1).map(|it| it.split_once('\n').unwrap()).collect();
    let failure = |(heading, text): &(&str, &str)| {
        let [old, new] = [0, 1].map(|side| includes() + &choose(text, ['«', '»'], side));
        let conditions = proof(&old, &new, EFFORT).ok()?;
        (conditions.is_empty() || !heading.ends_with(" unless")).then(|| format!("{heading}: {conditions:?}"))
    };
    assert!(!cases.is_empty());
    assert_eq!(cases.par_iter().filter_map(failure).collect::<Vec<_>>(), [""; 0]);
}
