//! What one run passes in a call, as an input of the callee.
//!
//! Only the callee's own run tells which pointers it follows, and what it takes their bytes for. So it runs again and
//! again, each time with what the caller holds for the parts that it has come to.

use std::rc::Rc;

use pathlens_ir::{SymbolRef, TypeRef};
use rustc_hash::{FxHashMap, FxHashSet};

use super::inputs::object_of;
use super::memory::{LARGEST_INPUT, Life, Mark, address_of, moved, split};
use super::play::Spectator;
use super::sample::Source;
use super::{Edge, End, Engine, Flow, Key, Sample};
use crate::memory::access::Intent;
use crate::value::{POINTER, plain_access};
use crate::{Input, Route, Seed, price};

/// Each gets one pointer further.
const MOST_ROUNDS: usize = 24;
/// A run that lacks some parts may never end, so it starts with few steps.
const FIRST_STEPS: u64 = 1 << 11;
const FIRST_CALLS: u32 = 24;

/// Calls to one function, counted from 0.
#[derive(Clone, Copy)]
pub(super) struct Watch {
    count: u32,
    /// With none, it is the first few calls, and then ever fewer.
    only: Option<u32>,
}

impl Watch {
    pub(super) fn is_due(&mut self) -> bool {
        self.count += 1;
        self.only
            .map_or(self.count <= FIRST_CALLS || self.count.is_power_of_two(), |only| only + 1 == self.count)
    }
}

/// A run that stands at a call.
pub struct Caller<'a, 'p> {
    engine: &'a mut Engine<'p>,
    /// The address of a copy of each argument.
    arguments: Vec<Option<u64>>,
    /// Where it has the callee's objects.
    addresses: FxHashMap<Input, Option<u64>>,
}

/// An input of a callee.
pub struct Captured {
    pub sample: Sample,
    pub views: Vec<View>,
    /// False if the call has what no sample can hold: a pointer to a function, or two into one object.
    pub is_whole: bool,
}

/// A sequence of a callee that lies in the caller's own input, the caller's part, and the offset there.
pub type View = (Key, Key, usize);

impl<'p> Engine<'p> {
    /// How often the last run entered a function.
    pub fn calls_to(&self, function: SymbolRef) -> u32 {
        let routine = self.code.routines.iter().find(|it| it.symbol == function);
        routine.map_or(0, |it| self.coverage.counts[Edge::of(it.start as usize, true).index()])
    }

    /// Runs a sample until it has entered `callee`, for the time after the `skipped` ones.
    pub fn run_to_call(
        &mut self,
        sample: &Sample,
        callee: SymbolRef,
        skipped: u32,
    ) -> Option<Caller<'_, 'p>> {
        let address = address_of(self.inputs.vm.symbol_object(callee)).ok()?;
        self.stack.watches.insert(address, Watch { count: 0, only: Some(skipped) });
        self.run(sample);
        self.stack.watches.clear();
        let callee = self.stack.paused.take()?;
        self.standing_at(callee)
    }

    /// Plays a scene, or else runs a seed, and shows some of its calls to each of these functions.
    pub fn watch(&mut self, input: &Seed, functions: &[SymbolRef], spectator: Spectator<'_, 'p>) -> End {
        self.inputs.sample = if input.scene().is_some() { Sample::default() } else { self.import(input).0 };
        let addresses = functions.iter().filter_map(|at| address_of(self.inputs.vm.symbol_object(*at)).ok());
        self.stack.watches = addresses.map(|it| (it, Watch { count: 0, only: None })).collect();
        let end = self.run_with(|this| match input.scene() {
            Some(scene) => this.perform::<false>(scene, scene.0.len(), spectator),
            None => this.start().and_then(|()| Err(this.go_watched::<false>(spectator))),
        });
        self.stack.watches.clear();
        end
    }

    pub(super) fn standing_at(&mut self, callee: SymbolRef) -> Option<Caller<'_, 'p>> {
        let mut arguments = vec![];
        for parameter in &self.program.function(callee)?.parameters {
            let ty = TypeRef { unit: callee.unit, id: parameter.ty };
            arguments.push(self.spill(self.stack.get(parameter.register.0 as u16), ty).ok());
        }
        Some(Caller { engine: self, arguments, addresses: FxHashMap::default() })
    }

    /// Runs a function of one parameter, and stands ready to pass that on at a position. `None` unless it has set at
    /// least half of what the parameter points to.
    pub fn run_initializer(&mut self, position: usize) -> Option<Caller<'_, 'p>> {
        let parameter = address_of(*self.inputs.vm.inputs.parameters.first()?).ok()?;
        if self.run(&Sample::default()) != End::Returned || self.outside.calls != 0 {
            return None;
        }
        let pointer = self.load(parameter, POINTER).ok()?;
        let object = *self.memory.objects.get(split(pointer).0).filter(|it| it.life == Life::Shared)?;
        let marks = &self.memory.marks[object.start as usize..][..object.room as usize];
        let set = marks.iter().filter(|mark| **mark != Mark::UNREAD).count() as u64;
        let arguments = std::iter::repeat_n(None, position).chain([Some(parameter)]).collect();
        let size = self.program.types(object.element?).size(object.element?.id)?;
        (2 * set >= size).then(|| Caller { engine: self, arguments, addresses: FxHashMap::default() })
    }

    /// The input on which this engine's function does what it does in that call, with at most `longest` elements in
    /// a sequence. What calls to the outside answer is not carried over.
    pub fn capture(&mut self, mut caller: Caller<'_, 'p>, longest: usize) -> Captured {
        let (mut sample, mut views, mut known) = (Sample::default(), vec![], FxHashSet::default());
        let most = std::mem::replace(&mut self.most_steps, FIRST_STEPS);
        for _ in 0..MOST_ROUNDS.min(longest) {
            let end = self.run(&sample);
            let read = self.reads().iter().map(|it| it.key);
            let lengths = self.reads().iter().filter_map(|it| Some(self.gene(it.key).length?.key));
            let keys: Vec<_> = read.chain(lengths).filter(|key| known.insert(*key)).collect();
            if keys.is_empty() && (end != End::Endless || self.most_steps >= most) {
                break;
            }
            self.most_steps *= if keys.is_empty() { 8 } else { 1 };
            for key in keys {
                let Some(mut part) = self.part_from(&mut caller, key) else { continue };
                let gene = self.gene(key);
                if gene.stride > 0 {
                    part.truncate(longest * gene.stride);
                    let address = self.address_in(&mut caller, &gene.input);
                    let place = address.and_then(|it| caller.engine.inputs.place_of(it));
                    views.extend(place.map(|(whole, offset)| (key, whole, offset)));
                }
                *sample.edit(key, &Rc::default()) = part;
            }
        }
        self.most_steps = most;
        self.work += known.len() as u64 * price::CONCRETE_VALUE + caller.engine.take_work();
        let pointers =
            caller.addresses.iter().filter(|(object, _)| matches!(object.route(), Route::Target(_)));
        let (mut pointers, mut objects) =
            (pointers.filter_map(|(_, it)| it.filter(|it| *it != 0)), FxHashSet::default());
        let is_constant = |number: usize| {
            caller.engine.memory.objects.get(number).is_some_and(|it| it.life == Life::Constant)
        };
        let is_whole = pointers.all(|it| {
            caller.engine.function_at(it).is_none()
                && (objects.insert(split(it).0) || is_constant(split(it).0))
        });
        Captured { sample, views, is_whole }
    }

    fn part_from(&self, caller: &mut Caller, key: Key) -> Option<Vec<u8>> {
        let gene = self.gene(key);
        match (gene.source, gene.input.route()) {
            (Source::Object(_), _) => {
                let address = self.address_in(caller, &gene.input)?;
                caller.engine.numbers_from(address).ok()
            }
            (Source::Null, Route::IsNull(of)) => Some(vec![(self.address_in(caller, of)? == 0).into()]),
            (Source::Table(_), Route::Address(of)) => {
                let (address, tables) = (self.address_in(caller, of)?, &self.inputs.tables[&key]);
                let vm = &mut caller.engine.inputs.vm;
                let choice = tables.iter().position(|it| address_of(vm.symbol_object(*it)) == Ok(address));
                Some(vec![choice.unwrap_or(tables.len()) as u8])
            }
            (Source::Distance, Route::Distance(loose, anchor)) => {
                let (end, start) = (self.address_in(caller, loose)?, self.address_in(caller, anchor)?);
                let object = *self.inputs.vm.inputs.objects_of(loose).first()?;
                let stride = self.inputs.vm.stride_of(&self.inputs.state, object).max(1);
                let distance = end.wrapping_sub(start) as i64 / stride as i64;
                (split(end).0 == split(start).0).then(|| (distance as i32).to_le_bytes().into())
            }
            _ => None,
        }
    }

    /// Where the caller has what is an object to this engine.
    fn address_in(&self, caller: &mut Caller, object: &Input) -> Option<u64> {
        if let Some(known) = caller.addresses.get(object) {
            return *known;
        }
        let address = match object.route() {
            Route::Parameter(position) => *caller.arguments.get(*position)?,
            Route::Global(key) => {
                address_of(caller.engine.inputs.vm.symbol_object(self.program.find(key)?)).ok()
            }
            Route::Target(pointer) => {
                let (holder, offset) = split(self.inputs.address_in_object(pointer)?);
                let holder =
                    self.address_in(caller, &self.inputs.vm.inputs.object(object_of(holder))?.input)?;
                caller.engine.load(moved(holder, offset.into()), POINTER).ok()
            }
            _ => None,
        };
        *caller.addresses.entry(object.clone()).or_insert(address)
    }

    /// The address of a value. That of a record is the value itself.
    fn spill(&mut self, value: u64, ty: TypeRef) -> Flow<u64> {
        let Some(ty) = self.program.types(ty).scalar(ty.id) else { return Ok(value) };
        let copy = self.temporary(self.inputs.vm.size_of(ty), None)?;
        self.store(copy, value, plain_access(ty)).map(|()| copy)
    }

    /// The rest of an object, with zeros for its pointers and for what is unset, and with none of those at its end.
    fn numbers_from(&mut self, address: u64) -> Flow<Vec<u8>> {
        let (number, offset) = split(address);
        self.reach(address, 0, Intent::Read)?;
        let object = self.memory.objects[number];
        let given = if object.life == Life::Shared { self.inputs.initial(number).len() as u32 } else { 0 };
        let size = object.room.max(given).min(object.size).saturating_sub(offset).min(LARGEST_INPUT) as usize;
        let at = self.reach(address, size as u64, Intent::Read)?;
        let marked = self.memory.bytes[at..at + size].iter().zip(&self.memory.marks[at..]);
        let is_number = |mark: u8| mark != Mark::UNSET && mark != Mark::POINTER;
        let mut bytes: Vec<_> = marked.map(|(byte, mark)| if is_number(*mark) { *byte } else { 0 }).collect();
        bytes.truncate(bytes.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1));
        self.work += size as u64 / 128;
        Ok(bytes)
    }
}
