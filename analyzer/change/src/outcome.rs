//! Whether one input gave the same outcome in both versions.

use pathlens_search::{Binding, Datum, Naming, Path, Root, Test};
use rustc_hash::FxHashMap;

use crate::{Edit, Side};

/// What the verdict has settled about single inputs, so that it and the paths give one account of the edit.
#[derive(Default)]
pub struct Rulings {
    /// No input within the bounds has another outcome.
    pub are_all_same: bool,
    /// By the hash of an old path's decisions: whether its test has the same outcome.
    pub by_path: FxHashMap<u64, bool>,
}

/// What two tests show by themselves. They list less than an outcome is, and some of what it is not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Look {
    /// They list the same.
    Same,
    /// They differ in a number that a caller sees.
    Different,
    /// They differ in what may be no behavior, such as a name or the function that printed.
    Unclear,
}

impl Edit<'_> {
    /// For the test of an old path, and its run in the new version.
    pub(crate) fn has_same_outcome(&self, old: &Path, new: &Test) -> bool {
        let rulings = self.rulings.get();
        let ruled = || rulings.filter(|it| !it.by_path.is_empty())?.by_path.get(&old.course.hash()).copied();
        rulings.is_some_and(|it| it.are_all_same)
            || ruled().unwrap_or_else(|| {
                look(&old.tests[0], new, self.renames) == Look::Same || !self.runs_a_parting(Side::Old, old)
            })
    }
}

/// Compares the outcomes that an old and a new test list.
pub fn look(old: &Test, new: &Test, naming: &dyn Naming) -> Look {
    let (before, after) = (&old.outcome, &new.outcome);
    let has_same_result = all_pairs(before.exit.as_slice(), after.exit.as_slice(), is_equal)
        && all_pairs(&before.returned, &after.returned, |old, new| {
            old.name == new.name && is_equal(&old.value, &new.value)
        })
        && before.goes_round == after.goes_round;
    let has_same_events = all_pairs(&before.calls, &after.calls, |old, new| {
        old.callee == new.callee && all_pairs(&old.arguments, &new.arguments, is_equal)
    }) && all_pairs(&before.volatile_writes, &after.volatile_writes, |old, new| {
        (&old.name, old.after_calls) == (&new.name, new.after_calls) && is_equal(&old.value, &new.value)
    });
    if has_same_result && has_same_events && has_same_writes(old, new) {
        return Look::Same;
    }
    let is_number = |it: &Binding| it.value.bits().is_some();
    let is_plain = |test: &Test| {
        let outcome = &test.outcome;
        let is_seen = |it: &Binding| is_number(it) && !matches!(it.root, Root::Global(_));
        outcome.calls.is_empty()
            && outcome.volatile_writes.is_empty()
            && outcome.exit.is_none()
            && outcome.returned.len() <= 1
            && outcome.returned.iter().chain(&outcome.writes).all(is_seen)
    };
    let has_same_names = || all_pairs(&before.writes, &after.writes, |old, new| old.name == new.name);
    let is_clear =
        naming.is_unchanged() && is_plain(old) && is_plain(new) && (!has_same_result || has_same_names());
    if is_clear { Look::Different } else { Look::Unclear }
}

fn all_pairs<T>(old: &[T], new: &[T], is_same: impl Fn(&T, &T) -> bool) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_same(old, new))
}

/// Storing the value that the input already had is no write.
fn has_same_writes(old: &Test, new: &Test) -> bool {
    let is_same = |old: &Binding, new: &Binding| old.name == new.name && is_equal(&old.value, &new.value);
    if all_pairs(&old.outcome.writes, &new.outcome.writes, is_same) {
        return true;
    }
    let (before, after) = (by_name(&old.outcome.writes), by_name(&new.outcome.writes));
    let mut inputs = by_name(&new.inputs);
    inputs.extend(by_name(&old.inputs));
    before.keys().chain(after.keys()).all(|name| {
        let initial = inputs.get(name);
        let (old, new) = (before.get(name).or(initial), after.get(name).or(initial));
        old.zip(new).is_some_and(|(old, new)| is_equal(old, new))
    })
}

fn by_name(bindings: &[Binding]) -> FxHashMap<&str, &Datum> {
    bindings.iter().map(|binding| (&*binding.name, &binding.value)).collect()
}

/// By value, so that widening a type changes no outcome.
fn is_equal(old: &Datum, new: &Datum) -> bool {
    match (old, new) {
        (Datum::Signed(signed), Datum::Unsigned(unsigned))
        | (Datum::Unsigned(unsigned), Datum::Signed(signed)) => u128::try_from(*signed) == Ok(*unsigned),
        _ => match (old.real(), new.real()) {
            (Some(old), Some(new)) => {
                (old == new && old.is_negative() == new.is_negative()) || (old.is_nan() && new.is_nan())
            }
            _ => old == new,
        },
    }
}

#[cfg(test)]
mod tests {
    use pathlens_ir::{TypeId, TypeRef};
    use pathlens_search::OutsideCall;

    use super::*;

    fn calling(calls: &[(&str, i128)]) -> Test {
        let mut test = Test::default();
        test.outcome.calls.extend(calls.iter().map(|(callee, argument)| OutsideCall {
            callee: (*callee).into(),
            signature: TypeRef { unit: 0, id: TypeId(0) },
            arguments: vec![Datum::Signed(*argument)],
        }));
        test
    }

    #[test]
    fn outside_calls_count_with_their_order_and_arguments() {
        let is_same = |new| {
            look(&calling(&[("a", 1), ("b", 2)]), &calling(new), &crate::Renames::default()) == Look::Same
        };
        assert!(is_same(&[("a", 1), ("b", 2)]));
        assert!(!is_same(&[("a", 1), ("b", 3)]));
        assert!(!is_same(&[("b", 2), ("a", 1)]));
        assert!(!is_same(&[("a", 1)]));
    }
}
