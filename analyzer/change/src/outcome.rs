//! Whether one input gave the same outcome in both versions.

use std::borrow::Cow;

use pathlens_explore::{Binding, Datum, Test};
use rustc_hash::FxHashMap;

use crate::Renames;

/// `renames` leads from the old test's names to the new one's.
pub(crate) fn is_same_outcome(old: &Test, new: &Test, renames: &Renames) -> bool {
    let is_same = |old: &Datum, new: &Datum| is_equal(&renames.datum(old), new);
    let (before, after) = (&old.outcome, &new.outcome);
    all_pairs(before.exit.as_slice(), after.exit.as_slice(), is_same)
        && all_pairs(&before.returned, &after.returned, |old, new| is_same(&old.value, &new.value))
        && all_pairs(&before.calls, &after.calls, |old, new| {
            renames.expression(&old.callee) == *new.callee
                && all_pairs(&old.arguments, &new.arguments, is_same)
        })
        && all_pairs(&before.volatile_writes, &after.volatile_writes, |old, new| {
            (&*renames.expression(&old.name), old.after_calls) == (&*new.name, new.after_calls)
                && is_same(&old.value, &new.value)
        })
        && before.goes_round == after.goes_round
        && has_same_writes(old, new, renames)
}

fn all_pairs<T>(old: &[T], new: &[T], is_same: impl Fn(&T, &T) -> bool) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_same(old, new))
}

/// Storing the value that the input already had is no write.
fn has_same_writes(old: &Test, new: &Test, renames: &Renames) -> bool {
    let is_same = |old: &Binding, new: &Binding| {
        renames.expression(&old.name) == new.name && is_equal(&renames.datum(&old.value), &new.value)
    };
    if all_pairs(&old.outcome.writes, &new.outcome.writes, is_same) {
        return true;
    }
    let unchanged = Renames::default();
    let (before, after) = (by_name(&old.outcome.writes, renames), by_name(&new.outcome.writes, &unchanged));
    let mut inputs = by_name(&new.inputs, &unchanged);
    inputs.extend(by_name(&old.inputs, renames));
    before.keys().chain(after.keys()).all(|name| {
        let initial = inputs.get(name);
        before
            .get(name)
            .or(initial)
            .zip(after.get(name).or(initial))
            .is_some_and(|(old, new)| is_equal(old, new))
    })
}

fn by_name<'a>(bindings: &'a [Binding], renames: &Renames) -> FxHashMap<Cow<'a, str>, Datum> {
    bindings
        .iter()
        .map(|binding| (renames.expression(&binding.name), renames.datum(&binding.value)))
        .collect()
}

/// By value, so that widening a type changes no outcome.
fn is_equal(old: &Datum, new: &Datum) -> bool {
    match (old, new) {
        (Datum::Signed(signed), Datum::Unsigned(unsigned))
        | (Datum::Unsigned(unsigned), Datum::Signed(signed)) => u128::try_from(*signed) == Ok(*unsigned),
        _ => match (as_double(old), as_double(new)) {
            (Some(old), Some(new)) => old.to_bits() == new.to_bits() || (old.is_nan() && new.is_nan()),
            _ => old == new,
        },
    }
}

fn as_double(datum: &Datum) -> Option<f64> {
    match datum {
        Datum::Float(bits) => Some(f32::from_bits(*bits).into()),
        Datum::Double(bits) => Some(f64::from_bits(*bits)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use pathlens_explore::OutsideCall;
    use pathlens_ir::{TypeId, TypeRef};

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
        let is_same =
            |new| is_same_outcome(&calling(&[("a", 1), ("b", 2)]), &calling(new), &Renames::default());
        assert!(is_same(&[("a", 1), ("b", 2)]));
        assert!(!is_same(&[("a", 1), ("b", 3)]));
        assert!(!is_same(&[("b", 2), ("a", 1)]));
        assert!(!is_same(&[("a", 1)]));
    }
}
