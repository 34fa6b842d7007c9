//! Runs the library's models on constants: what a call can reach is copied into a symbolic state, and back.

use std::sync::Arc;

use pathlens_ir::{Scalar, TypeRef};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::UNSET;
use super::library::Request;
use super::memory::{Life, Mark, SHARED, TABLES, address, moved, split};
use super::wide::is_wide;
use super::{End, Engine, Flow};
use crate::machine::{Forking, Halt, Machine};
use crate::memory::access::Intent;
use crate::models::tokens::POSITION;
use crate::models::{Site, evaluate, int, library_object, returns};
use crate::run::frames::{ARGUMENT_SIZE, frame, passed_as};
use crate::state::{Block, Cell, Cells, Content, Extent, State, Storage};
use crate::value::{BYTE, Bits, Calculator, ObjectId, POINTER, Pointer, Value, plain_access};
use crate::{FaultKind, Relations, price};

/// In bytes. A model writes any number at once, but they are copied back one by one.
const LONGEST_WRITE: i64 = 1 << 20;

/// The machine is made anew once it holds this much, since it forgets nothing.
const MOST_BYTES: usize = 4 << 20;
const MOST_RESULTS: usize = 1 << 12;
const LONGEST_TEXT: u64 = 1 << 13;
/// A `va_list` leads to the arguments, and those to text.
const DEEPEST: u32 = 3;

#[derive(Default)]
pub(super) struct Bridge<'p> {
    vm: Option<Box<Machine<'p>>>,
    /// By the call and the callee, those that have no model.
    unmodeled: FxHashSet<(u32, u64)>,
    /// The results of calls that take at most two numbers.
    results: FxHashMap<(u32, u64, [u64; 2]), u64>,
    tables: usize,
}

/// One call's symbolic state.
struct Mirror<'a, 'p> {
    vm: &'a mut Machine<'p>,
    state: State<'p>,
    /// The objects in it, each with its own address.
    objects: Vec<(ObjectId, u64)>,
}

impl Mirror<'_, '_> {
    fn number(&self, bits: Bits) -> u64 {
        bits.eval(&self.vm.terms, &self.state.model) as u64
    }

    fn cells(&self, object: ObjectId) -> Cells {
        self.state.memory.get(object).map(|block| block.written.clone()).unwrap_or_default()
    }

    fn library_value(&mut self, name: &str, ty: Scalar) -> Option<Value> {
        let (_, object) = *self.state.world.library.iter().find(|(own, _)| *own == name)?;
        Some(self.vm.read(&mut self.state, object, 0, ty))
    }
}

impl<'p> Engine<'p> {
    /// `None` if it is a call to the outside.
    pub(super) fn run_model(&mut self, request: &Request<'_, 'p>) -> Flow<Option<u64>> {
        let (call, argument) =
            ((self.stack.at, request.callee), |at| request.arguments.get(at).copied().unwrap_or(0));
        // A table is the same wherever it is asked for.
        let question =
            (if request.arguments.is_empty() { 0 } else { call.0 }, call.1, [argument(0), argument(1)]);
        let known = self.bridge.results.get(&question).copied();
        if known.is_some() || self.bridge.unmodeled.contains(&call) {
            return Ok(known);
        }
        let kept = self.bridge.vm.take().filter(|vm| vm.bytes() < MOST_BYTES);
        let mut vm = kept.unwrap_or_else(|| {
            Machine::new(self.program, self.entry, (&[], Relations::default()), &Arc::default()).into()
        });
        (vm.forking, vm.faults, vm.steps) = (Forking::Never, Default::default(), 0);
        vm.cuts.clear();
        let mut state =
            State::new(frame(&mut vm, self.entry, self.inputs.state.frame.function, None), vec![]);
        state.frame.is_called_back = true;
        let (terms, mut mirror) = (vm.terms.len(), Mirror { vm: &mut vm, state, objects: vec![] });
        let result = self.run_in(&mut mirror, request);
        let work = price::MODEL + vm.steps * price::STEP + (vm.terms.len() - terms) as u64 * price::TERM;
        // So that a run which spends its time here meets the limit on steps.
        self.coverage.steps += work / price::STEP;
        (self.work, self.bridge.vm) = (self.work + work, Some(vm));
        match result? {
            None => _ = self.bridge.unmodeled.insert(call),
            Some((value, true))
                if self.bridge.results.len() < MOST_RESULTS || request.arguments.is_empty() =>
            {
                _ = self.bridge.results.insert(question, value)
            }
            Some(_) => {}
        }
        Ok(result?.map(|(value, _)| value))
    }

    /// With whether the result depends on at most two numbers, and is all that the call does.
    fn run_in(
        &mut self,
        mirror: &mut Mirror<'_, 'p>,
        request: &Request<'_, 'p>,
    ) -> Flow<Option<(u64, bool)>> {
        let (mut arguments, mut has_wide) = (vec![], false);
        for (value, ty) in request.arguments.iter().zip(request.types()) {
            let scalar = passed_as(mirror.vm, ty);
            has_wide |= is_wide(scalar);
            arguments.push((self.reflect_value(mirror, (*value, scalar), DEEPEST), ty));
        }
        if request.name == "strtok" {
            let (position, size) =
                (self.reflect(mirror, self.library.token, 1), mirror.vm.size_of(Scalar::Pointer));
            library_object(mirror.vm, &mut mirror.state, POSITION, size, |vm, state, it| {
                vm.write(state, it, 0, Scalar::Pointer, position)
            });
        }
        let before: Vec<_> =
            mirror.objects.iter().map(|(object, start)| (*object, *start, mirror.cells(*object))).collect();
        let (call, declaration) = (request.site.call, request.declaration);
        let signature = TypeRef { unit: request.site.unit, id: call.signature };
        let site = Site {
            name: request.name,
            call,
            signature,
            declaration,
            pointer: None,
            arguments: &arguments,
            never_returns: false,
        };
        let value = match evaluate(mirror.vm, &mut mirror.state, &site) {
            Ok(None) => return Ok(None),
            Ok(Some(value)) if mirror.state.world.calls.is_empty() => value,
            Err(Halt::Faulted) if request.arguments.contains(&0) && self.inputs.last_null.is_some() => {
                return Err(self.null_use());
            }
            Err(Halt::Faulted) => {
                return Err(End::Fault(mirror.vm.faults.any_kind().unwrap_or(FaultKind::OutOfBounds)));
            }
            Err(Halt::Impossible) => return Err(End::Invalid),
            _ => return Err(End::Unsupported),
        };
        for (object, start, old) in &before {
            self.write_back(mirror, *object, *start, old)?;
        }
        let is_table =
            request.name.starts_with("__ctype_") && arguments.is_empty() && self.bridge.tables < TABLES - 2;
        let returned = passed_as(mirror.vm, returns(mirror.vm, &site));
        let result = match value {
            Value::Bits(bits) => self.held(bits.eval(&mirror.vm.terms, &mirror.state.model), returned),
            _ => self.adopt(mirror, value, is_table)?,
        };
        let errno = mirror
            .library_value("errno", int(mirror.vm))
            .map_or(Ok(0), |it| self.adopt(mirror, it, false))?;
        if errno != 0 {
            self.set_errno(errno)?;
        }
        if let Some(position) = mirror.library_value(POSITION, Scalar::Pointer) {
            self.library.token = self.adopt(mirror, position, false)?;
        }
        let is_number = returned != Scalar::Pointer && !is_wide(returned) && !has_wide;
        Ok(Some((result, is_table || (is_number && errno == 0 && before.is_empty() && arguments.len() <= 2))))
    }

    fn reflect_value(
        &mut self,
        mirror: &mut Mirror<'_, 'p>,
        (value, ty): (u64, Scalar),
        depth: u32,
    ) -> Value {
        match ty {
            Scalar::Pointer => self.reflect(mirror, value, depth),
            _ if is_wide(ty) => mirror.vm.terms.number(mirror.vm.width(ty), self.number(value, ty)).into(),
            _ => Bits::Known(value).into(),
        }
    }

    /// A pointer, with the text, the pointer or the list of arguments that it leads to.
    fn reflect(&mut self, mirror: &mut Mirror<'_, 'p>, pointer: u64, depth: u32) -> Value {
        let ((number, offset), size) = (split(pointer), mirror.vm.size_of(Scalar::Pointer));
        if self.reach(address(number), 0, Intent::Read).is_err() || pointer >> 32 == 0 {
            return Bits::Known(if pointer >> 32 == 0 { pointer } else { 0 }).into();
        }
        let own = self.memory.objects[number];
        let object = mirror
            .objects
            .iter()
            .find(|(_, start)| *start == address(number))
            .map(|(it, _)| *it)
            .unwrap_or_else(|| {
                let extent = Extent::Sized(Bits::Known(if self.inputs.is_text(number) {
                    LONGEST_TEXT
                } else {
                    own.size.into()
                }));
                let object = mirror.state.memory.make(Block::new(
                    None,
                    Storage::Stack,
                    extent,
                    own.element.filter(|_| number >= SHARED),
                ));
                mirror.objects.push((object, address(number)));
                object
            });
        let is_list = depth == DEEPEST - 1 && own.element.is_none() && own.life == Life::Stack;
        for step in (0..LONGEST_TEXT).step_by(if is_list { ARGUMENT_SIZE as usize } else { 1 }) {
            let Ok(at) = self.reach(pointer + step, 1, Intent::Read) else { break };
            let set = self.memory.marks[at..]
                .iter()
                .take(ARGUMENT_SIZE as usize)
                .take_while(|it| **it != Mark::UNSET)
                .count() as u32;
            let ty = match self.memory.marks[at] {
                Mark::UNSET => break,
                Mark::POINTER if depth > 1 => Scalar::Pointer,
                _ => {
                    if is_list {
                        Scalar::Int { bits: set * 8, signed: false }
                    } else {
                        BYTE
                    }
                }
            };
            let Ok(loaded) = self.load(pointer + step, plain_access(ty)) else { break };
            let value = self.reflect_value(mirror, (loaded, ty), depth - 1);
            let cell = Cell::holding(
                i64::from(offset) + step as i64,
                if ty == Scalar::Pointer { size } else { mirror.vm.size_of(ty) },
                value,
            );
            mirror.vm.put(&mut mirror.state, object, cell);
            self.work += 1;
            if !is_list && (loaded == 0 || ty == Scalar::Pointer) {
                break;
            }
        }
        Pointer { object, offset: Bits::offset((offset as i32).into()) }.into()
    }

    /// Stores the cells of an object that are not among the `old` ones.
    fn write_back(&mut self, mirror: &mut Mirror<'_, 'p>, object: ObjectId, start: u64, old: &Cells) -> Flow {
        for cell in mirror.cells(object).all().iter().filter(|it| old.within(it.start, it.end) != [**it]) {
            if let Some(pointer @ Value::Pointer(_)) = cell.whole() {
                let pointer = self.adopt(mirror, pointer, false)?;
                self.store(moved(start, cell.start), pointer, POINTER)?;
                continue;
            }
            if cell.content == Content::Unset {
                continue;
            }
            if cell.end - cell.start > LONGEST_WRITE {
                return Err(End::Unsupported);
            }
            for offset in cell.start..cell.end {
                if let Value::Bits(byte) = mirror.vm.read(&mut mirror.state, object, offset, BYTE) {
                    self.set_bytes(moved(start, offset), mirror.number(byte) as u8, 1)?;
                }
                self.work += 1;
            }
        }
        Ok(())
    }

    /// A value of the model's, with any object that it has made for it. A table lasts for all runs.
    fn adopt(&mut self, mirror: &mut Mirror<'_, 'p>, value: Value, is_table: bool) -> Flow<u64> {
        let Pointer { object, offset } = match value {
            Value::Unset => return Ok(UNSET),
            Value::Bits(bits) => return Ok(mirror.number(bits)),
            Value::Pointer(pointer) => pointer,
        };
        let offset = mirror.number(offset) as i64;
        if let Some((_, start)) = mirror.objects.iter().find(|(own, _)| *own == object) {
            return Ok(moved(*start, offset));
        }
        let Some(&Block { extent: Extent::Sized(size), storage, .. }) = mirror.state.memory.get(object)
        else {
            return Err(End::Unsupported);
        };
        let size = mirror.number(size);
        let start = match storage {
            _ if is_table => return self.adopt_table(mirror, object, size).map(|start| moved(start, offset)),
            Storage::Heap(_) => self.allocate(size, Mark::UNSET)?,
            _ => self.temporary(size, None)?,
        };
        mirror.objects.push((object, start));
        if start != 0 {
            self.write_back(mirror, object, start, &Cells::default())?;
        }
        Ok(moved(start, offset))
    }

    fn adopt_table(&mut self, mirror: &mut Mirror<'_, 'p>, object: ObjectId, size: u64) -> Flow<u64> {
        self.bridge.tables += 1;
        let number = SHARED - self.bridge.tables;
        let start = self.memory.constant(number, size as u32)?;
        for cell in mirror.cells(object).all() {
            let ty = if matches!(cell.whole(), Some(Value::Pointer(_))) {
                Scalar::Pointer
            } else {
                Scalar::Int { bits: (cell.end - cell.start) as u32 * 8, signed: false }
            };
            let value = self.adopt(mirror, cell.whole().unwrap_or(Value::ZERO), true)?;
            self.put(start + cell.start as usize, value, ty);
        }
        Ok(address(number))
    }
}
