//! Small changes to an input. A search leaves most values at 0 or 1, where many mistakes make no difference.

use fastrand::Rng;
use pathlens_exec::scene::Argument;

use crate::{Datum, Given, Input, Route, Seed};

/// An input with more values would turn into noise that no shrinking gets through.
const MOST_VALUES: usize = 512;

/// `None` if nothing has changed.
pub(super) fn varied(seed: &Seed, random: &mut Rng) -> Option<Seed> {
    (seed.0.len() <= MOST_VALUES).then_some(())?;
    let (mut changed, share) = (seed.clone(), [0.15, 0.4, 1.0][random.usize(..3)]);
    let mut vary = |own: i128| match random.u8(..4) {
        _ if random.f64() > share => own,
        0 if own > 1 => own - 1,
        _ if own.unsigned_abs() > 1 => own.saturating_add(random.i128(0..2)),
        1 => random.i128(2..100),
        _ => random.i128(2..8),
    };
    for given in changed.0.iter_mut().filter(|it| is_quantity(it)) {
        match &mut given.value {
            Datum::Signed(value) => *value = vary(*value),
            Datum::Unsigned(value) => *value = vary(*value as i128) as u128,
            Datum::Float(bits @ 0) => *bits = (vary(0) as f32 / 2.0).to_bits(),
            Datum::Double(bits @ 0) => *bits = (vary(0) as f64 / 2.0).to_bits(),
            Datum::Scene(scene) => {
                for argument in scene.0.iter_mut().skip(1).flat_map(|act| &mut act.arguments) {
                    match argument {
                        Argument::Number(value) => *value = vary((*value).into()) as u64,
                        Argument::Buffer(buffer) => {
                            buffer.bytes.iter_mut().take(8).for_each(|it| *it = vary((*it).into()) as u8)
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
    (changed != *seed).then_some(changed)
}

/// As opposed to a fact about pointers or allocations.
fn is_quantity(given: &Given) -> bool {
    match given.input.as_ref().map(Input::route) {
        Some(Route::IsNull(_) | Route::Address(_) | Route::Coincide(..) | Route::Distance(..)) => false,
        _ => !given.name.ends_with("NULL"),
    }
}
