//! The sign of a NaN that arithmetic gives depends on the compiler, so no test may check it as part of a number.

use pathlens_ir::Scalar;
use pathlens_search::{Binding, Test};

use crate::Case;

/// With no sign.
const SINGLE: u128 = 0x7fc0_0000;
const DOUBLE: u128 = 0x7ff8 << 48;

/// Drops the writes that may be such a NaN, or its last byte, under another type.
pub(crate) fn drop_nan_signs(case: &Case, test: &mut Test) {
    let (program, writes) = (case.program, &mut test.outcome.writes);
    let mut holds = Vec::from_iter((0..writes.len()).map(|at| ends_a_nan(&writes[..=at]))).into_iter();
    let has_floats = || {
        let mut bodies = program.closure(case.function).into_iter().filter_map(|at| program.function(at));
        bodies.any(|body| body.registers.iter().any(|it| matches!(it.ty, Scalar::Float { .. })))
    };
    if holds.as_slice().contains(&true) && has_floats() {
        writes.retain(|_| holds.next() != Some(true));
    }
}

fn ends_a_nan(writes: &[Binding]) -> bool {
    let bits = |it: &Binding| it.value.bits().filter(|_| it.value.real().is_none());
    let Some(last) = writes.last().and_then(bits) else { return false };
    let bytes = writes.iter().rev().take(4).map_while(bits).fold(0, |high, it| high << 8 | it & 0xff);
    let is_single = |word: u128| word & 0x7fff_ffff == SINGLE;
    [last, last >> 32].into_iter().any(is_single)
        || last & (u128::from(u64::MAX) >> 1) == DOUBLE
        || [SINGLE, DOUBLE >> 32].contains(&(bytes & 0x7fff_ffff))
}
