//! Gives each new variable its value in every seed.

use pathlens_ir::{Name, Real, Scalar};
use pathlens_solver::{Model, Terms, Var, mask};
use rustc_hash::FxHashMap;

use super::{Leaf, Shared, Variable};
use crate::{Datum, Input, Route, Seed, normal_spelling};

type Values<T> = Vec<(u32, T)>;

#[derive(Default)]
pub(crate) struct Seeding {
    pub models: Vec<Model>,
    is_big_endian: bool,
    /// By the object that a pointer input would lead to, the seeds in which it leads to this constant instead.
    tables: FxHashMap<Input, Values<Name>>,
    spelled_tables: FxHashMap<String, Values<Name>>,
    spelled: FxHashMap<String, Values<Datum>>,
    typed: FxHashMap<Input, Values<Datum>>,
    /// Untyped memory, since a seed may have read it in other pieces: each byte's value, and which bits are given.
    bytes: FxHashMap<(Input, i64), Values<(u8, u8)>>,
}

impl Seeding {
    /// The constant that each seed has a pointer lead to.
    pub(crate) fn tables(&self, input: &Input, name: &str) -> Values<Name> {
        let spelled =
            (!self.spelled_tables.is_empty()).then(|| self.spelled_tables.get(&normal_spelling(name)));
        self.tables.get(input).into_iter().chain(spelled.flatten()).flatten().cloned().collect()
    }

    pub(super) fn new(seeds: &[Seed], is_big_endian: bool) -> Self {
        let mut this = Self { models: vec![Model::default(); seeds.len()], is_big_endian, ..Self::default() };
        for (seed, given) in (0..).zip(seeds).flat_map(|(at, seed)| seed.0.iter().map(move |it| (at, it))) {
            if let Datum::Symbol { key, .. } = &given.value {
                let choices = match &given.input {
                    Some(input) => this.tables.entry(input.clone()).or_default(),
                    None => this.spelled_tables.entry(normal_spelling(&given.name)).or_default(),
                };
                choices.push((seed, key.clone()));
                continue;
            }
            let value = (seed, given.value.clone());
            match given.input.as_ref().map(|input| (input, input.route())) {
                None => this.spelled.entry(normal_spelling(&given.name)).or_default().push(value),
                Some((_, Route::Bits(of, first, width))) => {
                    let bits = given.value.bits().unwrap_or(0);
                    for (byte, shift) in bytes_under(*first, *width, is_big_endian) {
                        let part = (shifted(bits, -shift) as u8, shifted(mask(*width), -shift) as u8);
                        this.bytes.entry((of.clone(), byte)).or_default().push((seed, part));
                    }
                }
                Some((input, _)) => this.typed.entry(input.clone()).or_default().push(value),
            }
        }
        this
    }

    pub(crate) fn give(&mut self, terms: &Terms, var: Var, input: &Input, variable: Variable) {
        let named = self.named(terms.name(var));
        let values = named.iter().chain(self.typed.get(input)).flatten();
        // Of two widths of one input, the earlier version's comes first and counts.
        for (seed, value) in
            values.rev().filter_map(|(seed, datum)| Some((seed, converted(datum, variable.ty)?)))
        {
            self.models[*seed as usize].set(var, value);
        }
        let Route::Bits(of, first, width) = input.route() else { return };
        for (byte, shift) in bytes_under(*first, *width, self.is_big_endian) {
            for (seed, (value, given)) in self.bytes.get(&(of.clone(), byte)).into_iter().flatten() {
                let (model, given) = (&mut self.models[*seed as usize], shifted((*given).into(), shift));
                model.set(var, model.get(terms, var) & !given | shifted((*value).into(), shift) & given);
            }
        }
    }

    fn named(&self, name: &str) -> Option<Values<Datum>> {
        if self.spelled.is_empty() { None } else { self.spelled.get(&normal_spelling(name)).cloned() }
    }

    /// Whether a seed has a value for an input.
    pub(crate) fn gives(&self, seed: u32, input: &Input) -> bool {
        self.typed.get(input).is_some_and(|values| values.iter().any(|(own, _)| *own == seed))
    }

    /// Gives a scalar its value in each seed that holds the bytes of its whole object.
    pub(crate) fn give_from_images(&mut self, object: &Shared, leaf: &Leaf, var: Var) {
        let named = self.named(&object.name);
        let images = named.iter().chain(self.typed.get(&object.input)).flatten();
        for (seed, datum) in images {
            if let (Datum::Text(bytes), Ok(start)) = (datum, usize::try_from(leaf.offset)) {
                let own = bytes.iter().skip(start).take(leaf.size as usize);
                let value = own.rev().fold(0, |high, byte| high << 8 | u128::from(*byte));
                self.models[*seed as usize].set(var, value >> leaf.bits.map_or(0, |field| field.shift));
            }
        }
    }
}

/// Each byte that some bits lie in, and how many of them are below it.
fn bytes_under(first: i64, width: u32, is_big_endian: bool) -> impl Iterator<Item = (i64, i64)> {
    let (start, last) = (first.div_euclid(8), first.saturating_add(i64::from(width) - 1).div_euclid(8));
    (start..=last).map(move |byte| {
        (byte, if is_big_endian { last - byte } else { byte - start } * 8 - first.rem_euclid(8))
    })
}

fn shifted(value: u128, left: i64) -> u128 {
    if left >= 0 { value.unbounded_shl(left as u32) } else { value.unbounded_shr(-left as u32) }
}

/// By value, since the variable's type may have changed.
pub(crate) fn converted(datum: &Datum, ty: Scalar) -> Option<u128> {
    let (own, is_signed) = (datum.bits()?, matches!(datum, Datum::Signed(_)));
    match (datum.real(), ty) {
        (_, Scalar::Pointer) => None,
        (None, Scalar::Int { bits, .. }) => Some(own & mask(bits)),
        (None, Scalar::Float { bits }) => Some(Real::from_integer(bits, own, is_signed).bits()),
        (Some(real), Scalar::Int { bits, .. }) => Some(real.to_integer(128, true).0 & mask(bits)),
        (Some(real), Scalar::Float { bits }) if bits == real.width() => Some(own),
        (Some(real), Scalar::Float { bits }) => Some(real.resize(bits).bits()),
    }
}
