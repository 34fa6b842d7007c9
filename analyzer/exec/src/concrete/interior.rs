//! The numbers behind a scene's handles, as the tested file would name them, and which of them another run changes.

use pathlens_ir::{Name, Program, Real, Scalar, TypeRef};

use super::Engine;
use super::memory::{Life, Mark, moved, split};
use crate::inputs::{Leaf, leaves, spell_steps};
use crate::scene::{Inner, Link, Scene};
use crate::staging::cue::Declared;
use crate::value::{POINTER, plain_access};
use crate::{Step, Test, price};

const MOST_REGIONS: usize = 32;
const MOST_LINKS: usize = 3;
/// How many bytes of pointers are looked at in one record.
const MOST_POINTER_BYTES: usize = 1024;
/// How many differences are followed up in one region.
const MOST_CHANGES: usize = 6;
/// In bytes, as much as one step of the engine compares.
const BYTES_PER_STEP: u64 = 64;

/// What one run has left there, the nearest first.
#[derive(Default)]
pub struct Interior(Vec<Region>);

/// The elements that one pointer leads to.
struct Region {
    /// It has no links if it is the handle.
    pointer: Inner,
    cast: Option<Name>,
    element: TypeRef,
    address: u64,
    bytes: Vec<u8>,
    marks: Vec<u8>,
}

impl Engine<'_> {
    /// That of a test whose scene the engine has just played.
    pub fn interior(&mut self, test: &Test) -> Option<Interior> {
        let (program, scene, mut all) = (self.program, test.seed.scene()?, Vec::<Region>::new());
        let variables = scene.variables(program)?;
        // The symbolic run knows what each block is used as.
        let name = |pointer: &Inner, own: &Declared| {
            let plain = Vec::from_iter(pointer.links.iter().map(|it| Link { cast: None, ..it.clone() }));
            let handle = own.passed(program, &scene.name_of(program, &variables, own.variable));
            let name = Link::spell(&handle, &plain);
            test.objects.iter().find(|it| *it.name == *name).map(|it| it.element)
        };
        for own in &variables {
            let pointer = Inner { variable: own.variable, links: vec![] };
            let Ok(address) = self.member(&own.handle(program), &[], 0, &variables) else { continue };
            let (mut next, declared) = (all.len(), Link::start(program, own.ty));
            all.extend(self.region(address, [declared, name(&pointer, own)], pointer));
            while let Some(holder) = all.get(next).filter(|it| it.pointer.links.len() < MOST_LINKS) {
                for (pointer, place, declared) in holder.pointers(self) {
                    let Ok(address) = self.load(place, POINTER) else { continue };
                    let is_new = all.len() < MOST_REGIONS && all.iter().all(|it| !it.has(address));
                    if is_new && self.is_in_a_block(address) {
                        all.extend(self.region(address, [declared, name(&pointer, own)], pointer));
                    }
                }
                next += 1;
            }
        }
        Some(Interior(all))
    }

    /// Some of the whole numbers that the last run has left otherwise.
    pub fn changes_inside(&mut self, interior: &Interior) -> Vec<Inner> {
        let mut changes = vec![];
        for region in &interior.0 {
            let (now, mut start) = (self.bytes_from(region.address).0, 0);
            let length = now.len().min(region.bytes.len());
            for _ in (0..MOST_CHANGES).take_while(|_| now[..length] != region.bytes[..length]) {
                let differs = |at: &usize| now[*at] != region.bytes[*at] && region.marks[*at] == Mark::SET;
                let Some(at) = (start..length).find(differs) else { break };
                let all = leaves(self.program, region.element, (0, true), at as i64..at as i64 + 1, 8);
                // C leaves the bits of a NaN open, also where a union shows them as a whole number.
                let is_open = all.iter().any(|it| region.has_nan(self.program, it));
                let leaf = all.into_iter().find(|it| !is_open && region.has_number(it));
                start = leaf.as_ref().map_or(at + 1, |it| it.end() as usize);
                changes.extend(leaf.and_then(|it| region.inner(&it.steps)));
            }
            self.work += length as u64 / BYTES_PER_STEP / price::CONCRETE_STEPS_PER_UNIT;
        }
        changes
    }

    /// Its type and its bits after the last run, which was of this scene. `None` unless it is a whole number that is set.
    pub fn inner_number(&mut self, scene: &Scene, inner: &Inner) -> Option<(TypeRef, u64)> {
        let (program, variables) = (self.program, scene.variables(self.program)?);
        let own = variables.iter().find(|it| it.variable == inner.variable)?;
        let mut linked = Link::follow(program, own.ty, &inner.links)?;
        let ty = program.types(linked.ty).scalar(linked.ty.id).filter(is_whole)?;
        let offset = linked.offsets.pop()?;
        let place = self.member(&own.handle(program), &linked.offsets, offset, &variables).ok()?;
        let is_own = linked.offsets.is_empty() || self.is_in_a_block(place);
        let bits = self.load(place, plain_access(ty)).ok()?;
        (is_own && !self.progress.has_gone_far && !self.memory.holds_a_pointer(place))
            .then_some((linked.ty, bits))
    }

    /// `types` are the one that the pointer is declared to lead to, and the one that its block is used as.
    fn region(&self, address: u64, types: [Option<TypeRef>; 2], pointer: Inner) -> Option<Region> {
        let (program, is_first) = (self.program, split(address).1 == 0);
        let size = |ty: TypeRef| program.types(ty).size(ty.id);
        let cast = types[1].filter(|it| is_first && program.types(*it).record(it.id).is_some());
        let cast =
            cast.filter(|it| size(*it) > types[0].and_then(size)).and_then(|it| Link::cast(program, it));
        let element = cast.as_ref().map(|it| it.1).or(types[0])?;
        let is_single = cast.is_some() || pointer.links.is_empty() || !is_first;
        let ((bytes, marks), size) = (self.bytes_from(address), size(element).filter(|it| *it > 0)?);
        let length = if is_single { bytes.len().min(size as usize) } else { bytes.len() };
        let (bytes, marks) = (bytes[..length].into(), marks[..length].into());
        Some(Region { pointer, cast: cast.map(|it| it.0), element, address, bytes, marks })
    }

    fn is_in_a_block(&self, address: u64) -> bool {
        self.memory.objects.get(split(address).0).is_some_and(|it| matches!(it.life, Life::Heap(_)))
    }

    /// Those from an address to the end of what its object has room for, with their marks.
    fn bytes_from(&self, address: u64) -> (&[u8], &[u8]) {
        let (object, offset) = split(address);
        let room = self.memory.objects.get(object).map_or(0, |it| it.room);
        self.bytes_at(object, &(offset as usize..room as usize)).unwrap_or_default()
    }
}

impl Region {
    fn has(&self, address: u64) -> bool {
        (self.address..self.address + self.bytes.len() as u64).contains(&address)
    }

    fn has_number(&self, leaf: &Leaf) -> bool {
        let marks = self.marks.get(leaf.offset as usize..leaf.end() as usize);
        is_whole(&leaf.scalar)
            && leaf.bits.is_none()
            && marks.is_some_and(|it| it.iter().all(|it| *it == Mark::SET))
    }

    fn has_nan(&self, program: &Program, leaf: &Leaf) -> bool {
        let Scalar::Float { bits } = leaf.scalar else { return false };
        let bytes = self.bytes.get(leaf.offset as usize..leaf.end() as usize).unwrap_or_default();
        Real::new(bits, program.target().number(bytes.iter().copied())).is_nan()
    }

    /// Those in its first element that lie in no array, each with its address and what it is declared to lead to.
    fn pointers(&self, engine: &Engine) -> Vec<(Inner, u64, Option<TypeRef>)> {
        let (program, types) = (engine.program, engine.program.types(self.element));
        let size = types.size(self.element.id).unwrap_or(0) as usize;
        let places = (0..size.min(self.marks.len())).filter(|at| self.marks[*at] == Mark::POINTER);
        let own = |at: usize| {
            let all = leaves(program, self.element, (0, true), at as i64..at as i64 + 1, 8);
            let leaf = all.into_iter().find(|it| it.scalar == Scalar::Pointer && it.offset == at as i64)?;
            leaf.steps[1..].iter().all(|it| matches!(it, Step::Field(_))).then_some(())?;
            let declared = types.pointee(leaf.ty.id).map(|it| leaf.ty.with(it));
            Some((self.inner(&leaf.steps)?, moved(self.address, leaf.offset), declared))
        };
        places.take(MOST_POINTER_BYTES).filter_map(own).collect()
    }

    /// `steps` start with the index of an element.
    fn inner(&self, steps: &[Step]) -> Option<Inner> {
        let mut inner = self.pointer.clone();
        match steps {
            [Step::Index(0), Step::Field(first), rest @ ..] => {
                let member = format!("{first}{}", spell_steps(rest)).into();
                inner.links.push(Link { cast: self.cast.clone(), member });
            }
            _ => {
                let pointer = inner.links.last_mut().filter(|_| self.cast.is_none())?;
                pointer.member = format!("{}{}", pointer.member, spell_steps(steps)).into();
            }
        }
        Some(inner)
    }
}

fn is_whole(ty: &Scalar) -> bool {
    matches!(ty, Scalar::Int { bits: ..=64, .. })
}
