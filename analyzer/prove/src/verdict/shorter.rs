//! Drops the start or the end of a witness's longest array, where that only leads up to the difference or trails it.

use pathlens_search::{Datum, InputOrigin, Seed};

use super::trial::Trial;
use crate::contrast::{Start, Witness};

/// A shorter array is read at a glance.
const SHORTEST: usize = 5;
const MOST_TRIES: usize = 8;
const MOST_EFFORT: f64 = 0.02;

/// The result differs in the same part, and ends in the same way.
pub(super) fn shorten(trial: &Trial, witness: &mut Witness) {
    if witness.start != Start::Anytime
        || !witness.is_plain
        || witness.before.tests[0].origin() != InputOrigin::Invented
    {
        return;
    }
    let work = &trial.edit.means.stop.work;
    let (mut step, end) = (usize::MAX, work.spent() + MOST_EFFORT);
    for _ in 0..MOST_TRIES {
        let seed = &witness.before.tests[0].seed;
        let elements = longest_array(seed);
        step = step.min(elements.len() / 2);
        if elements.len() <= SHORTEST || step == 0 || work.spent() > end {
            return;
        }
        // The last element may end a string.
        let mut found = trial.replay(
            &[0, elements.len() - 1 - step]
                .map(|start| without(seed, &elements[start..], step, elements.len())),
        );
        found.retain(|it| {
            let faults = [it, &*witness].map(|it| it.after.as_ref().err().map(|fault| fault.kind));
            it.part == witness.part
                && faults[0] == faults[1]
                && it.before.tests[0].seed.0.len() < seed.0.len()
        });
        trial.confirm(&mut found);
        match found.pop() {
            Some(shorter) => *witness = shorter,
            None => step /= 2,
        }
    }
}

/// The places in a seed of `a[0]`, `a[1]` and so on, for the array of numbers that has the most.
fn longest_array(seed: &Seed) -> Vec<usize> {
    let is_number = |at: &usize| matches!(seed.0[*at].value, Datum::Signed(_) | Datum::Unsigned(_));
    let places = rustc_hash::FxHashMap::from_iter(
        (0..seed.0.len()).filter(is_number).map(|at| (&*seed.0[at].name, at)),
    );
    let elements = |array: &str| {
        Vec::from_iter((0..).map_while(|index: usize| places.get(&*format!("{array}[{index}]")).copied()))
    };
    seed.0
        .iter()
        .filter_map(|it| it.name.strip_suffix("[0]"))
        .map(elements)
        .max_by_key(Vec::len)
        .unwrap_or_default()
}

/// Drops the first `count` of the last `elements` of an array. A variable that equals its `length` is taken for that.
fn without(seed: &Seed, elements: &[usize], count: usize, length: usize) -> Seed {
    let mut shifted = seed.0.clone();
    elements
        .iter()
        .zip(&elements[count..])
        .for_each(|(to, from)| shifted[*to].value = seed.0[*from].value.clone());
    for given in
        shifted.iter_mut().filter(|it| !it.name.ends_with(']') && it.value.bits() == Some(length as u128))
    {
        match &mut given.value {
            Datum::Signed(value) => *value -= count as i128,
            Datum::Unsigned(value) => *value -= count as u128,
            _ => {}
        }
    }
    let dropped = &elements[elements.len() - count..];
    Seed(shifted.into_iter().enumerate().filter(|(at, _)| !dropped.contains(at)).map(|(_, it)| it).collect())
}
