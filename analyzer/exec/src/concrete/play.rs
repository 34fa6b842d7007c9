//! Plays a scene on the concrete engine.

use std::convert::Infallible;

use pathlens_ir::{BlockId, Program, Scalar, SymbolRef, TypeRef};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Kind;
use super::inputs::object_of;
use super::memory::{Life, Mark, Object, address, address_of, moved, split};
use super::{Caller, Edge, End, Engine, Flow, Key, Outcome, Reading};
use crate::memory::access::Intent;
use crate::run::frames::result_type;
use crate::scene::{Argument, Scene, Variable, Yield};
use crate::staging::cue::{Action, Cue, Declared};
use crate::value::{POINTER, plain_access};
use crate::{FaultKind, Relations, Seed};

/// In elements.
const LONGEST_STATE: usize = 4096;

/// How far the last scene got.
#[derive(Default)]
pub struct Progress {
    /// The act that it ended in, and the round of that.
    pub act: (usize, u32),
    /// The edges that the acts before the last one took, each with its count. Coverage has those of the last.
    pub edges: Vec<(Edge, u32)>,
    /// How many allocations they asked for.
    pub allocations: u16,
    /// Whether the code has made a number of a pointer. Only an engine with a layout notes that.
    pub has_seen_an_address: bool,
    /// Whether it has subtracted pointers so far apart that one may have stuck at its object's edge. Only such an engine notes that.
    pub(super) has_gone_far: bool,
    /// Whether the call that takes invented arguments has returned.
    pub(super) is_past_inventions: bool,
    /// By their numbers, how far that layout moves objects.
    pub(super) skews: FxHashMap<u64, u64>,
    /// The addresses of its variables and buffers.
    pub(super) objects: Vec<u64>,
    variables: Vec<(Variable, u64)>,
    guessed: Vec<usize>,
    /// The numbers of its buffers' objects, each with its act and position.
    buffers: Vec<(usize, (usize, usize))>,
    /// The act whose own call a spectator is shown.
    shown: Option<usize>,
}

/// Is shown each call that a run is to pause at.
pub(super) type Spectator<'a, 'p> = &'a mut dyn FnMut(SymbolRef, Caller<'_, 'p>);

impl<'p> Engine<'p> {
    /// One for scenes, whose globals start at their initial values.
    pub fn at_start_up(
        program: &'p Program,
        entry: SymbolRef,
        marked: FxHashSet<(SymbolRef, BlockId)>,
    ) -> Option<Self> {
        Self::with_start(program, entry, (&Relations::default(), true), marked)
    }

    pub fn play(&mut self, scene: &Scene) -> End {
        self.inputs.sample = Default::default();
        self.run_with(|this| this.perform::<false>(scene, scene.0.len(), &mut |_, _| {}))
    }

    /// The same, more slowly, for the operands of its comparisons.
    pub fn comparisons_in(&mut self, scene: &Scene) -> Vec<super::Comparison> {
        self.compared(|this| this.perform::<true>(scene, scene.0.len(), &mut |_, _| {}))
    }

    /// What all its acts but the last leave behind, if they run clean.
    pub fn setup_outcome(&mut self, scene: &Scene) -> Option<Outcome> {
        let end = self.run_with(|this| this.perform::<false>(scene, scene.0.len() - 1, &mut |_, _| {}));
        (self.progress.act.0 + 1 == scene.0.len() && end == End::Exited).then(|| self.left_behind())
    }

    /// The arguments and the state that its last call finds, as an input of `callee`'s function. `None` if no seed can hold them.
    pub fn state_after(&mut self, scene: &Scene, callee: &mut Self) -> Option<Seed> {
        let mut seed = None;
        self.inputs.sample = Default::default();
        self.run_with(|this| {
            this.progress.shown = Some(scene.0.len() - 1);
            this.perform::<false>(scene, scene.0.len(), &mut |_, call| {
                let captured = callee.capture(call, LONGEST_STATE);
                callee.run(&captured.sample);
                seed = captured.is_whole.then(|| callee.export(&captured.sample));
            })
        });
        self.progress.shown = None;
        seed
    }

    /// The part of the sample that an address lies in, and how far into that.
    pub(super) fn place_of(&self, address: u64) -> Option<(Key, usize)> {
        let (number, offset) = split(address);
        match self.progress.buffers.iter().find(|it| it.0 == number) {
            Some((_, place)) => Some((self.opened.as_ref()?.key(*place)?, offset as usize)),
            None => self.inputs.place_of(address),
        }
    }

    /// What the last scene has written: its buffers that have changed, and the bytes that its result leads to.
    pub fn written_bytes(&self, scene: &Scene) -> Vec<Vec<u8>> {
        self.buffers(scene)
            .filter_map(|it| it.1)
            .chain(self.leading_bytes(split(self.stack.result).0))
            .collect()
    }

    /// The act and position of each of the last scene's buffers, with its bytes if those have changed.
    pub fn buffers(&self, scene: &Scene) -> impl Iterator<Item = ((usize, usize), Option<Vec<u8>>)> {
        self.progress.buffers.iter().filter_map(|&(number, (act, position))| {
            let Argument::Buffer(given) = &scene.0[act].arguments[position] else { return None };
            let differs = |(at, it): (usize, &u8)| given.bytes.get(at).unwrap_or(&0) != it;
            Some((
                (act, position),
                self.leading_bytes(number).filter(|now| now.iter().enumerate().any(differs)),
            ))
        })
    }

    /// Those that a buffer or a block starts with.
    fn leading_bytes(&self, number: usize) -> Option<Vec<u8>> {
        let object =
            self.memory.objects.get(number).filter(|it| matches!(it.life, Life::Staged | Life::Heap(_)))?;
        let range = object.start as usize..(object.start + object.room) as usize;
        let count = self.memory.marks[range.clone()].iter().take_while(|it| **it == Mark::SET).count();
        Some(self.memory.bytes[range][..count].to_vec())
    }

    /// Whether the last run got to the call of the function at hand.
    pub fn has_begun(&self) -> bool {
        self.opened.as_ref().is_none_or(|it| self.has_set_up(it.scene()))
    }

    /// Whether the last scene got to its last act.
    pub fn has_set_up(&self, scene: &Scene) -> bool {
        self.progress.act.0 + 1 == scene.0.len()
    }

    /// The function that the last run ended in.
    pub fn running(&self) -> Option<SymbolRef> {
        self.function_of(Edge::of(self.stack.at as usize, false))
    }

    pub fn function_of(&self, edge: Edge) -> Option<SymbolRef> {
        let earlier = self.code.routines.iter().filter(|it| it.start <= edge.0 / 2);
        earlier.max_by_key(|it| it.start).map(|it| it.symbol)
    }

    /// What the last call returned.
    pub fn returned(&self) -> u64 {
        self.stack.result
    }

    /// Whether that points past the start of a block.
    pub fn is_result_inner(&self) -> bool {
        split(self.stack.result).1 > 0
    }

    /// The address or the index that the last run faulted on, if it faulted on one.
    pub fn culprit(&self) -> u64 {
        let op = self.code.ops[self.stack.at as usize];
        if op.kind == Kind::CheckIndex { self.stack.get(op.left) } else { self.memory.last_sought }
    }

    /// Whether the fault that the last scene ended in needs more than its own calls: a buffer that is too short, an
    /// answer from outside, a callback that was never given, or a call that breaks a precondition.
    pub fn is_fault_excused(&self, kind: FaultKind) -> bool {
        let op = self.code.ops[self.stack.at as usize];
        let is_excused = match kind {
            FaultKind::OutOfBounds => {
                op.kind != Kind::CheckIndex
                    && self.progress.guessed.contains(&split(self.memory.last_sought).0)
            }
            FaultKind::NullDereference => op.kind == Kind::Call && self.stack.get(op.left) == 0,
            FaultKind::AssertionFailure => op.kind == Kind::Fail && op.data[0] == 1,
            _ => false,
        };
        is_excused || self.reads().iter().any(|it| !matches!(it.reading, Reading::Failure(_)))
    }

    /// It exits after so many acts, if it has more.
    pub(super) fn perform<const TRACES: bool>(
        &mut self,
        scene: &Scene,
        acts: usize,
        spectator: Spectator<'_, 'p>,
    ) -> Flow<Infallible> {
        let (program, variables) = (self.program, scene.variables(self.program).ok_or(End::Invalid)?);
        for at in self.constructors.clone() {
            self.invoke::<TRACES>(at, &[], spectator)?;
            self.leave();
        }
        for (index, act) in scene.0.iter().enumerate() {
            let (mut buffers, is_last) = (vec![None; act.arguments.len()], index + 1 == scene.0.len());
            if self.opened.as_ref().is_some_and(|it| it.first_act() == index) {
                self.begin_openings();
            }
            for round in 0..act.times {
                self.progress.act = (index, round);
                match scene.action(program, &variables, (index, round)).ok_or(End::Invalid)? {
                    _ if index == acts => return Err(End::Exited),
                    Action::Set(handle, offsets, (offset, ty), value) => {
                        let place = self.member(&handle, &offsets, offset, &variables)?;
                        let value = self.value(&value, &variables, &mut None, (index, 0))?;
                        self.store(place, value, plain_access(ty))?;
                    }
                    Action::Attach(variable, members) => {
                        for ((offset, ty), cue) in members {
                            let (address, value) = (
                                self.variable(variable, &variables)?,
                                self.value(&cue, &variables, &mut None, (index, 0))?,
                            );
                            self.store(address + offset, value, plain_access(ty))?;
                        }
                    }
                    Action::Call(at, _, cues, yielded) => {
                        let values: Vec<_> = cues
                            .iter()
                            .zip(&mut buffers)
                            .enumerate()
                            .map(|(position, (cue, made))| {
                                self.value(cue, &variables, made, (index, position))
                            })
                            .collect::<Flow<_>>()?;
                        if is_last {
                            // A search of an open scene has to get through the earlier calls too.
                            self.coverage.has_met_mark = false;
                            if self.opened.is_none() {
                                self.progress.edges.extend(self.coverage.set_aside());
                            }
                            self.progress.allocations = self.library.allocations;
                            self.tracer.seen.clear();
                        }
                        self.invoke::<TRACES>(at, &values, spectator)?;
                        if is_last {
                            return Err(End::Returned);
                        }
                        self.take(yielded, result_type(&self.inputs.vm, at), &variables)?;
                        self.leave();
                        if act.arguments.contains(&Argument::Invented) {
                            self.withdraw_inventions();
                        }
                    }
                }
            }
        }
        Err(End::Invalid)
    }

    /// A test declares only as much of them as its own call reads, so no later one may look.
    fn withdraw_inventions(&mut self) {
        self.progress.is_past_inventions = true;
        for number in self.memory.touched.clone() {
            if self.is_invented(number) {
                self.memory.end(number);
            }
        }
    }

    /// Whether a pointer input leads to the object with this number.
    pub(super) fn is_invented(&self, number: usize) -> bool {
        self.inputs.vm.inputs.pointee(object_of(number)).is_some()
    }

    /// The address of what lies at an offset behind a handle and some pointers.
    pub(super) fn member(
        &mut self,
        handle: &Cue,
        pointers: &[u64],
        offset: u64,
        variables: &[Declared],
    ) -> Flow<u64> {
        let mut holder = self.value(handle, variables, &mut None, (0, 0))?;
        for pointer in pointers {
            holder = self.load(moved(holder, *pointer as i64), POINTER)?;
        }
        Ok(moved(holder, offset as i64))
    }

    fn invoke<const TRACES: bool>(
        &mut self,
        function: SymbolRef,
        arguments: &[u64],
        spectator: Spectator<'_, 'p>,
    ) -> Flow {
        let parameters = &self.begin(function)?.parameters;
        parameters.iter().zip(arguments).for_each(|(it, value)| self.stack.set(it.register.0 as u16, *value));
        if self.progress.shown == Some(self.progress.act.0) {
            self.standing_at(function).into_iter().for_each(|call| spectator(function, call));
        }
        match self.go_watched::<TRACES>(spectator) {
            End::Returned => Ok(()),
            end => Err(end),
        }
    }

    fn take(&mut self, yielded: Yield, ty: TypeRef, variables: &[Declared]) -> Flow {
        let (result, types) = (self.stack.result, self.program.types(ty));
        match (yielded, types.scalar(ty.id)) {
            (Yield::Dropped, _) => Ok(()),
            (Yield::Success(number), _) if number == result => Ok(()),
            (Yield::Kept(variable), None) => {
                let address = self.variable(variable, variables)?;
                self.copy(address, result, types.size(ty.id).unwrap_or(0))
            }
            (Yield::Kept(variable), Some(Scalar::Pointer)) if result != 0 => {
                let address = self.variable(variable, variables)?;
                self.store(address, result, POINTER)
            }
            _ => Err(End::Invalid),
        }
    }

    /// A buffer is `made` once for all the rounds of its act.
    fn value(
        &mut self,
        cue: &Cue,
        variables: &[Declared],
        made: &mut Option<u64>,
        place: (usize, usize),
    ) -> Flow<u64> {
        match (cue, *made) {
            (Cue::Number(number, _), _) => Ok(*number),
            (Cue::Buffer(..), Some(address)) => Ok(address),
            (Cue::Buffer(buffer, element), None) => {
                let address = self.staged(buffer.size() as u64, Mark::SET, *element)?;
                let at = self.reach(address, buffer.bytes.len() as u64, Intent::Write)?;
                self.memory.bytes[at..][..buffer.bytes.len()].copy_from_slice(&buffer.bytes);
                self.progress.guessed.extend(buffer.is_guessed.then_some(split(address).0));
                self.memory.objects[split(address).0].is_sequence = true;
                self.progress.buffers.push((split(address).0, place));
                Ok(*made.insert(address))
            }
            (Cue::Address(variable), _) => self.variable(*variable, variables),
            (Cue::Held(variable), _) => {
                let address = self.variable(*variable, variables)?;
                let pointer = self.load(address, POINTER)?;
                // To pass on what an earlier call has destroyed would be the scene's own mistake.
                let is_alive = pointer != 0
                    && self.memory.objects.get(split(pointer).0).is_some_and(|it| it.life != Life::Ended);
                if is_alive { Ok(pointer) } else { Err(End::Invalid) }
            }
            (Cue::Function(at), _) => address_of(self.inputs.vm.symbol_object(*at)),
            (Cue::Invented, _) => self.parameter(place.1),
            // Buffers are made in the order of the arguments.
            (Cue::Past(bytes), _) => {
                let (start, _) = self.progress.buffers.last().ok_or(End::Invalid)?;
                Ok(*made.get_or_insert(moved(address(*start), *bytes as i64)))
            }
        }
    }

    fn variable(&mut self, variable: Variable, all: &[Declared]) -> Flow<u64> {
        if let Some((_, address)) = self.progress.variables.iter().find(|(own, _)| *own == variable) {
            return Ok(*address);
        }
        let Declared { ty, is_blank, .. } =
            *all.iter().find(|it| it.variable == variable).ok_or(End::Invalid)?;
        let address = self.staged(
            self.program.types(ty).size(ty.id).unwrap_or(0),
            if is_blank { Mark::UNSET } else { Mark::SET },
            ty,
        )?;
        self.progress.variables.push((variable, address));
        Ok(address)
    }

    fn staged(&mut self, size: u64, rest: u8, element: TypeRef) -> Flow<u64> {
        let size = size.try_into().map_err(|_| End::Unsupported)?;
        let address = self.memory.add(Object {
            size,
            life: Life::Staged,
            rest,
            element: Some(element),
            ..Object::default()
        })?;
        self.progress.objects.push(address);
        Ok(address)
    }
}
