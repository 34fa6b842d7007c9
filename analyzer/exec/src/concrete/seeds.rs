//! From seeds, which mean the same in every engine and version, to samples, and back.

use std::borrow::Cow;

use pathlens_ir::{BitField, Name, Scalar, Target};
use pathlens_solver::mask;
use rustc_hash::{FxHashMap, FxHashSet};

use super::inputs::Inputs;
use super::memory::{address_of, moved};
use super::sample::{Source, number_in};
use super::spans::Spans;
use super::{End, Engine, Key, Reading, Sample};
use crate::inputs::{Hop, Shared, converted};
use crate::run::frames::EXTRA_ARGUMENT;
use crate::{Datum, Given, Input, Route, Seed, price};

const LARGEST_PART: usize = 1 << 17;

/// By the input of the part that they belong to. Answer 0 stands for all the answers to a question.
pub(super) type Pending = FxHashMap<Input, Vec<(Place, Datum)>>;

/// Where a value lies in its part.
#[derive(Default)]
pub(super) struct Place {
    hops: Vec<Hop>,
    /// The first bit and the number of bits.
    bits: Option<(i64, u32)>,
}

/// The object that holds an input, and its place there.
fn placed(mut input: &Input) -> (&Input, Place) {
    let mut place = Place::default();
    loop {
        match input.route() {
            Route::Bits(_, first, width) => place.bits = Some((*first, *width)),
            Route::Index(_, index) => place.hops.insert(0, Hop::Index(*index)),
            Route::Member(_, member) => place.hops.insert(0, Hop::Member(member.clone())),
            _ => return (input, place),
        }
        input = input.ancestry().nth(1).unwrap_or(input);
    }
}

fn write(target: &Target, part: &mut Vec<u8>, start: i64, field: BitField, value: u128) -> Option<()> {
    let (start, size) =
        (usize::try_from(start).ok().filter(|it| *it < LARGEST_PART)?, field.bytes().min(16) as usize);
    part.resize(part.len().max(start + size), 0);
    let (old, own) =
        (target.number(part[start..start + size].iter().copied()), mask(field.width) << field.shift);
    part[start..]
        .iter_mut()
        .zip(target.bytes(old & !own | value << field.shift & own, size))
        .for_each(|(to, byte)| *to = byte);
    Some(())
}

impl Inputs<'_> {
    pub(super) fn address_in_object(&self, input: &Input) -> Option<u64> {
        let (holder, Place { hops, bits }) = placed(input);
        let object = *self.vm.inputs.objects_of(holder).first()?;
        let start = if hops.is_empty() {
            0
        } else {
            self.vm.layouts.locate(self.vm.inputs.object(object)?.shape()?, hops)?.start
        };
        Some(moved(address_of(object).ok()?, start + bits.map_or(0, |(first, _)| first / 8)))
    }

    /// Makes a part of the seed's values, now that its layout is known.
    pub(super) fn settle_pending(&mut self, key: Key) {
        let gene = &self.genes[key.0 as usize];
        let Some(values) = gene.layout.and_then(|_| self.pending.remove(&gene.input)) else { return };
        let (target, part) = (self.vm.program.target(), self.sample.edit(key, &gene.initial));
        let whole = |width| BitField { shift: 0, width };
        let mut put = |Place { hops, bits }, datum: Datum| {
            let number = |ty| converted(&datum, ty);
            let integer = number(Scalar::Int { bits: 128, signed: false });
            match (gene.source, &hops[..], &datum) {
                (_, _, Datum::Text(bytes)) => part.clone_from(bytes),
                (Source::Table(_), _, Datum::Symbol { key: name, .. }) => {
                    *part =
                        vec![self.tables[&key].iter().position(|it| self.vm.program.key(*it) == name)? as u8];
                }
                (Source::Object(object), ..) => {
                    let shape =
                        self.vm.inputs.object(object)?.shape().filter(|_| !hops.is_empty() || bits.is_none());
                    let located = shape.map(|shape| self.vm.layouts.locate(shape, hops));
                    let Some((first, width)) = bits else {
                        let own = located??;
                        return write(
                            target,
                            part,
                            own.start,
                            own.bits.unwrap_or(whole(self.vm.width(own.scalar?))),
                            number(own.scalar?)?,
                        );
                    };
                    let start = located.map_or(Some(0), |it| Some(it?.start))? + first.div_euclid(8);
                    let ty = if matches!(datum, Datum::Float(_) | Datum::Double(_)) {
                        Scalar::Float { bits: width }
                    } else {
                        Scalar::Int { bits: width, signed: false }
                    };
                    write(
                        target,
                        part,
                        start,
                        BitField { shift: first.rem_euclid(8) as u32, width },
                        number(ty)?,
                    )?;
                }
                (Source::Answers(ty), [Hop::Index(index)], _) => {
                    write(target, part, index * gene.stride as i64, whole(self.vm.width(ty)), number(ty)?)?
                }
                (Source::Stream, [Hop::Index(index)], _) if integer? <= 0xff => {
                    write(target, part, *index, whole(8), integer?)?
                }
                (Source::Failure, [Hop::Index(index)], _) if integer? == 1 => {
                    *part = (*index as u16 + 1).to_le_bytes().into()
                }
                (Source::Null | Source::Distance, [], _) => *part = (integer? as u32).to_le_bytes().into(),
                _ => {}
            }
            Some(())
        };
        let misses =
            values.into_iter().filter_map(|(place, datum)| put(place, datum).is_none().then_some(()));
        self.has_lost_a_value |= misses.count() > 0 && matches!(gene.source, Source::Object(_));
    }

    /// The values of an object that are not as they start.
    fn values_of(&self, shared: &Shared, part: &[u8], initial: &[u8], give: &mut impl FnMut(Input, Datum)) {
        let (byte, mut done) = (|all: &[u8], at: usize| all.get(at).copied().unwrap_or(0), 0);
        for at in (0..part.len().max(initial.len())).filter(|at| byte(part, *at) != byte(initial, *at)) {
            let parts = shared
                .shape()
                .filter(|_| at >= done)
                .map_or(vec![], |shape| self.vm.layouts.parts_at(shape, at as i64));
            for own in &parts {
                let Some(ty) = own.scalar.filter(|ty| *ty != Scalar::Pointer) else { continue };
                let number = self
                    .vm
                    .program
                    .target()
                    .number((own.start as usize..own.end as usize).map(|at| byte(part, at)));
                let (number, ty) = own.bits.map_or((number, ty), |it| {
                    (
                        number >> it.shift & mask(it.width),
                        Scalar::Int { bits: it.width, signed: ty.is_signed() },
                    )
                });
                give(own.within(&shared.input), Datum::number(ty, number));
                done = if own.bits.is_none() { own.end as usize } else { done };
            }
            if at >= done && parts.iter().all(|it| it.scalar.is_none()) {
                give(self.vm.input_at(shared, at as i64, 1, None), Datum::Unsigned(byte(part, at).into()));
            }
        }
    }
}

impl Engine<'_> {
    /// Lets pointers lead into others' objects as these seeds have them. It has to come before any run.
    pub fn relate<'s>(&mut self, seeds: impl Iterator<Item = &'s Seed>) {
        self.inputs.spans = Spans::of(
            &self.inputs.vm.inputs.allowed.placed,
            &Vec::from_iter(seeds.filter(|seed| seed.relates_pointers())),
        );
    }

    pub fn key(&mut self, input: &Input) -> Key {
        self.inputs.key(input)
    }

    /// Runs a seed, and gives what it used of that as a sample. A table of the program takes the place of an invented one.
    /// Of two values for one input, the later counts.
    pub fn import(&mut self, seed: &Seed) -> (Sample, End) {
        let mut seed = Cow::Borrowed(seed);
        self.inputs.has_lost_a_value = false;
        if !self.inputs.spans.reversed.is_empty() {
            self.inputs.spans.turned(seed.to_mut(), true);
        }
        let extra_argument = Input::outside(EXTRA_ARGUMENT);
        for Given { input, value, .. } in &seed.0 {
            let (holder, place) = match input.as_ref().map(placed) {
                None => continue,
                Some((holder, place)) if matches!(value, Datum::Symbol { .. }) => {
                    (holder.then(Route::Address), place)
                }
                Some((holder, place)) => match holder.route() {
                    // Each extra argument is an object of its own, since it has a type of its own.
                    Route::Answer(of, count) if Some(holder) == input.as_ref() && *of != extra_argument => (
                        of.then(|it| Route::Answer(it, 0)),
                        Place { hops: vec![Hop::Index(i64::from(*count) - 1)], bits: None },
                    ),
                    _ => (holder.clone(), place),
                },
            };
            self.inputs.pending.entry(holder).or_default().push((place, value.clone()));
        }
        self.work += seed.0.len() as u64 * price::CONCRETE_VALUE;
        let end = match seed.scene() {
            Some(scene) => self.play(scene),
            None => self.run(&Sample::default()),
        };
        self.inputs.pending.clear();
        (self.inputs.sample.clone(), end)
    }

    /// Runs a sample, and gives what it used of that as a seed.
    pub fn export(&mut self, sample: &Sample) -> Seed {
        self.run(sample);
        let (inputs, name, mut values) = (&self.inputs, Name::from(""), vec![]);
        let mut give = |input, value| values.push(Given { input: Some(input), name: name.clone(), value });
        let mut seen = FxHashSet::default();
        for read in inputs.reads.iter().filter(|it| seen.insert(it.key)) {
            let gene = self.gene(read.key);
            let part = sample.get(read.key).unwrap_or(&gene.initial);
            let answer = |index: usize| {
                gene.input
                    .ancestry()
                    .nth(1)
                    .unwrap_or(&gene.input)
                    .then(|of| Route::Answer(of, index as u32 + 1))
            };
            let asked = 0..self.outside.count_of(read.key) as usize;
            match gene.source {
                Source::Object(object) => inputs
                    .vm
                    .inputs
                    .object(object)
                    .into_iter()
                    .for_each(|it| inputs.values_of(it, part, &gene.initial, &mut give)),
                Source::Answers(ty) => {
                    let datum = |at| Datum::number(ty, number_in(part, at * gene.stride, gene.stride).into());
                    asked.for_each(|at| give(answer(at), datum(at)));
                }
                Source::Stream => asked.for_each(|at| {
                    give(answer(at), Datum::Signed(part.get(at).map_or(-1, |it| (*it).into())))
                }),
                Source::Null => {
                    give(gene.input.clone(), Datum::Unsigned((read.reading == Reading::Null(true)).into()))
                }
                Source::Distance => {
                    give(gene.input.clone(), Datum::Signed((number_in(part, 0, 4) as i32).into()))
                }
                Source::Failure => number_in(part, 0, 2)
                    .checked_sub(1)
                    .into_iter()
                    .for_each(|at| give(answer(at as usize), Datum::Unsigned(1))),
                Source::Table(object) => {
                    let table = inputs.tables[&read.key].get(number_in(part, 0, 1) as usize);
                    if let Some((table, shared)) = table.zip(inputs.vm.inputs.object(object)) {
                        give(
                            shared.input.clone(),
                            Datum::Symbol { key: self.program.key(*table).clone(), offset: 0 },
                        );
                    }
                }
                Source::Links | Source::Argument => {}
            }
        }
        self.work += values.len() as u64 * price::CONCRETE_VALUE;
        values.extend(self.scene_of(sample).map(|it| it.given()));
        let mut seed = Seed(values);
        self.inputs.spans.turned(&mut seed, false);
        seed
    }
}
