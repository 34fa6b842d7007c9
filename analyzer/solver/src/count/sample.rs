//! Estimates, from samples that are the same in every run.

use fastrand::Rng;

use super::diagram::Solutions;
use super::{Group, Share};
use crate::{mask, to_signed};

const SEED: u64 = 0x5eed;
const EVALUATIONS: usize = 1 << 21;
const SAMPLES: std::ops::RangeInclusive<usize> = 1 << 8..=1 << 14;

/// Samples among `candidates`, which hold every solution. With no hit the result is a lower bound of 0.
pub(super) fn estimate(group: &Group, candidates: Option<&Solutions>) -> Share {
    let uniform = sample(group, |input, random| {
        for (value, variable) in input.iter_mut().zip(&group.variables) {
            *value = random.u128(..) & mask(variable.bits);
        }
        candidates.map_or(1.0, |candidates| {
            candidates.steer(input, random);
            candidates.share().fraction
        })
    });
    let (hits, fraction) = if uniform.0 > 0 { uniform } else { by_magnitude(group) };
    Share { fraction: fraction.min(1.0), is_estimate: true, is_lower_bound: hits == 0 }
}

/// Rare solutions are often the small numbers, as where a product must not overflow.
fn by_magnitude(group: &Group) -> (usize, f64) {
    sample(group, |input, random| {
        let draws = input.iter_mut().zip(&group.variables).map(|(value, variable)| {
            let weight;
            (*value, weight) = of_any_magnitude(variable.bits, random);
            weight
        });
        draws.product()
    })
}

/// A number of a random length, and how much likelier a uniform draw is to give it.
fn of_any_magnitude(bits: u32, random: &mut Rng) -> (u128, f64) {
    let value = to_signed(random.u32(1..=bits), random.u128(..));
    let length = 129 - if value < 0 { value.leading_ones() } else { value.leading_zeros() };
    let weight = f64::from(bits) / (f64::from(bits - length + 1).exp2() - 1.0);
    (value as u128 & mask(bits), weight)
}

/// The number of solutions drawn, and their mean weight over all draws.
fn sample(group: &Group, mut draw: impl FnMut(&mut [u128], &mut Rng) -> f64) -> (usize, f64) {
    let samples = (EVALUATIONS / group.steps()).clamp(*SAMPLES.start(), *SAMPLES.end());
    let (mut random, mut holds) = (Rng::with_seed(SEED), group.tester());
    let (mut input, mut hits, mut total) = (vec![0; group.variables.len()], 0, 0.0);
    for _ in 0..samples {
        group.meter.charge(2 + u64::from(group.bits()) / 16);
        let weight = draw(&mut input, &mut random);
        if holds(&input) {
            (hits, total) = (hits + 1, total + weight);
        }
    }
    (hits, total / samples as f64)
}
