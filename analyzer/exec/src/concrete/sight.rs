//! Where the values that a test checks lie in the engine's memory, so that it can tell which of them another run changes.

use std::ops::Range;

use pathlens_ir::{Type, TypeRef};
use rustc_hash::FxHashMap;

use super::memory::{Life, Mark, SHARED, address};
use super::{Engine, Sample};
use crate::{Binding, Datum, Root, Step, Test, price};

/// In the order of the test's writes.
pub struct Sight(Vec<Spot>);

struct Spot {
    /// An index into the test's writes.
    write: usize,
    object: usize,
    bytes: Range<usize>,
    contents: Vec<u8>,
}

impl Engine<'_> {
    /// That of some of a test's writes, whose input the engine has just run. An object is known by what it holds.
    pub fn sight(&mut self, test: &Test, writes: impl Iterator<Item = usize>) -> Sight {
        let mut roots = FxHashMap::<&Root, Vec<_>>::default();
        for (write, binding) in writes.map(|it| (it, &test.outcome.writes[it])) {
            roots.entry(&binding.root).or_default().extend(self.extent(test, binding).map(|it| (write, it)));
        }
        let own = SHARED..self.memory.objects.len();
        let objects = Vec::from_iter(self.memory.touched.iter().copied().chain(own));
        let mut spots = vec![];
        for places in roots.values() {
            let holds = |object: usize, (write, bytes): &(usize, Range<usize>)| {
                self.holds(object, bytes, &test.outcome.writes[*write].value)
            };
            let count = |object: &usize| places.iter().filter(|it| holds(*object, it)).count();
            let Some(object) = objects.iter().copied().rev().max_by_key(count) else { continue };
            spots.extend(places.iter().filter(|it| holds(object, it)).filter_map(|(write, bytes)| {
                let contents = self.bytes_at(object, bytes)?.0.into();
                Some(Spot { write: *write, object, bytes: bytes.clone(), contents })
            }));
            self.work += (places.len() * objects.len()) as u64 / price::CONCRETE_STEPS_PER_UNIT;
        }
        spots.sort_by_key(|it| it.write);
        Sight(spots)
    }

    /// The last run's input, with 1 in each place of some writes.
    pub fn soiled(&self, sight: &Sight, is_wanted: impl Fn(usize) -> bool) -> Sample {
        let mut sample = self.inputs.sample.clone();
        for spot in sight.0.iter().filter(|it| it.object < SHARED && is_wanted(it.write)) {
            let Some((key, start)) = self.inputs.place_of(address(spot.object) + spot.bytes.start as u64)
            else {
                continue;
            };
            let (gene, end) = (self.gene(key), start + spot.bytes.len());
            let part = sample.edit(key, &gene.initial);
            // The length of a sequence is part of the input.
            if gene.stride == 0 || end <= part.len() {
                part.resize(part.len().max(end), 0);
                let one = self.program.target().bytes(1, spot.bytes.len());
                part[start..end].iter_mut().zip(one).for_each(|(to, byte)| *to = byte);
            }
        }
        sample
    }

    /// The writes that the last run has left otherwise.
    pub fn changes_in(&self, sight: &Sight) -> impl Iterator<Item = usize> {
        let differs = |it: &&Spot| self.bytes_at(it.object, &it.bytes).is_none_or(|now| now.0 != it.contents);
        sight.0.iter().filter(differs).map(|it| it.write)
    }

    /// With their marks. `None` if the object has no such bytes.
    pub(super) fn bytes_at(&self, object: usize, bytes: &Range<usize>) -> Option<(&[u8], &[u8])> {
        let is_alive = |life| !matches!(life, Life::Untouched | Life::Ended | Life::Stack);
        let object = self.memory.objects.get(object).filter(|it| is_alive(it.life))?;
        let room = object.start as usize..(object.start + object.room) as usize;
        self.memory.bytes[room.clone()].get(bytes.clone()).zip(self.memory.marks[room].get(bytes.clone()))
    }

    fn holds(&self, object: usize, bytes: &Range<usize>, value: &Datum) -> bool {
        let Some((bytes, marks)) = self.bytes_at(object, bytes) else { return false };
        let number = || self.program.target().number(bytes.iter().copied());
        match (value, value.bits()) {
            (Datum::Null, _) => number() == 0,
            (_, Some(bits)) => number() == bits & pathlens_solver::mask(8 * bytes.len() as u32),
            _ => marks[0] == Mark::POINTER,
        }
    }

    /// The bytes of a scalar in its object. `None` for a bit-field.
    fn extent(&self, test: &Test, binding: &Binding) -> Option<Range<usize>> {
        let (mut ty, mut is_sequence): (TypeRef, _) = match &binding.root {
            Root::Object(index) => (test.objects[*index].element, true),
            Root::Global(key) => (self.program.type_of(self.program.find(key)?), false),
            _ => return None,
        };
        let mut start = 0;
        for step in &binding.steps {
            let types = self.program.types(ty);
            match (step, types.bare(ty.id)) {
                (Step::Byte(at), _) => return usize::try_from(*at).ok().map(|at| at..at + 1),
                (Step::View { offset, element }, _) => (ty, start, is_sequence) = (*element, *offset, true),
                (Step::Index(index), _) if std::mem::take(&mut is_sequence) => {
                    start += index * types.size(ty.id).unwrap_or(1) as i64
                }
                (Step::Index(index), Type::Array { element, .. }) => {
                    (ty, start) = (ty.with(*element), start + index * types.size(*element)? as i64)
                }
                (Step::Field(name), _) => {
                    let member = types.member(ty.id, name).filter(|it| it.field.bits.is_none())?;
                    (ty, start) = (ty.with(member.field.ty), start + member.offset as i64);
                }
                _ => return None,
            }
        }
        let (start, size) = (usize::try_from(start).ok()?, self.program.types(ty).size(ty.id).unwrap_or(1));
        (1..=8).contains(&size).then(|| start..start + size as usize)
    }
}
