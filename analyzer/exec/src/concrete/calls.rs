//! The detours from the inner loop: calls and returns, locals, and accesses that are not plain.

use super::spare::Spare;
use pathlens_ir::{CallResult, Definition, Function, Scalar, SymbolRef, TypeId, TypeRef};
use rustc_hash::FxHashMap;

use super::capture::Watch;
use super::code::{Kind, Op, Register, UNSET};
use super::inputs::object_of;
use super::memory::{NO_LIMIT, SHARED, address_of, split};
use super::spin::Window;
use super::translate::translate;
use super::{End, Engine, Flow};
use crate::run::frames::{ARGUMENT_SIZE, DEEPEST_CALL, passed_as};
use crate::value::{POINTER, plain_access};
use crate::{FaultKind, price};

const MOST_REGISTERS: usize = 1 << 18;

thread_local! {
    /// Registers. A call sets all of its own.
    static SPARE: Spare<Vec<u64>> = const { Spare::new() };
}

pub(super) struct Stack {
    /// The operation to run next.
    pub at: u32,
    registers: Vec<u64>,
    pub frame: Frame,
    pub callers: Vec<Frame>,
    /// The numbers of the objects that end with some call.
    pub locals: Vec<usize>,
    /// How many calls this run has made.
    pub calls: u32,
    /// By the number of a function's object, its routine.
    routines: Vec<Option<usize>>,
    /// What the function under analysis returned.
    pub result: u64,
    /// By a function's address, the calls to it that a run pauses at.
    pub watches: FxHashMap<u64, Watch>,
    /// The function that it has paused in.
    pub paused: Option<SymbolRef>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    /// Tells it from every other call of the run.
    pub serial: u32,
    /// The call that it stands at, while it is a caller.
    pub at: u32,
    /// Where its registers, its bytes and its locals begin, and where its registers end.
    base: usize,
    bytes: u32,
    locals: usize,
    end: usize,
    extra_arguments: u64,
    /// Whether the library called it.
    is_called_back: bool,
}

impl Drop for Stack {
    fn drop(&mut self) {
        Spare::keep(&SPARE, std::mem::take(&mut self.registers));
    }
}

impl Default for Stack {
    fn default() -> Self {
        let (at, frame, callers, locals, calls, result, watches) = Default::default();
        let registers =
            Spare::take(&SPARE).unwrap_or_else(|| vec![0; MOST_REGISTERS + size_of::<Window>() / 8]);
        Self {
            at,
            registers,
            frame,
            callers,
            locals,
            calls,
            routines: vec![None; SHARED],
            result,
            watches,
            paused: None,
        }
    }
}

impl Stack {
    pub(super) fn window(&mut self) -> Flow<(&mut u32, &mut Window)> {
        Ok((&mut self.at, self.registers[self.frame.base..].first_chunk_mut().ok_or(End::Unsupported)?))
    }

    pub(super) fn get(&self, register: Register) -> u64 {
        self.registers[self.frame.base + usize::from(register)]
    }

    pub(super) fn set(&mut self, register: Register, value: u64) {
        self.registers[self.frame.base + usize::from(register)] = value;
    }
}

impl<'p> Engine<'p> {
    /// Enters the function under analysis.
    pub(super) fn start(&mut self) -> Flow {
        for (position, parameter) in self.begin(self.entry)?.parameters.iter().enumerate() {
            let value = self.parameter(position)?;
            self.stack.set(parameter.register.0 as Register, value);
        }
        Ok(())
    }

    /// What the sample gives one of its parameters.
    pub(super) fn parameter(&mut self, position: usize) -> Flow<u64> {
        let function = self.program.function(self.entry).ok_or(End::Unsupported)?;
        let ty = TypeRef { unit: self.entry.unit, id: function.parameters[position].ty };
        let input = address_of(self.inputs.vm.inputs.parameters[position])?;
        match self.program.types(ty).scalar(ty.id) {
            Some(Scalar::Int { bits: bits @ (16 | 32 | 64), .. }) => {
                self.inputs.integer(input, bits as u8 / 8)
            }
            _ => self.take_input(input, ty),
        }
    }

    /// Enters a function that has no caller.
    pub(super) fn begin(&mut self, function: SymbolRef) -> Flow<&'p Function> {
        let address = address_of(self.inputs.vm.symbol_object(function))?;
        let routine = self.routine(address).ok_or(End::Unsupported)?;
        self.stack.frame = Frame::default();
        self.stack.callers.clear();
        self.enter(routine)?;
        self.stack.callers.clear();
        Ok(self.code.routines[routine].function)
    }

    /// The value of a whole input: a scalar, or the address of a copy of a record.
    pub(super) fn take_input(&mut self, input: u64, ty: TypeRef) -> Flow<u64> {
        let types = self.program.types(ty);
        match (types.scalar(ty.id), types.size(ty.id)) {
            (Some(ty), _) => self.load(input, plain_access(ty)),
            (None, Some(size)) => {
                let copy = self.temporary(size, Some(ty))?;
                self.copy(copy, input, size).map(|()| copy)
            }
            _ => Err(End::Unsupported),
        }
    }

    /// An unset object that ends with the current call.
    pub(super) fn temporary(&mut self, size: u64, element: Option<TypeRef>) -> Flow<u64> {
        let size = size.try_into().map_err(|_| End::Unsupported)?;
        let start = self.memory.push_stack(size)?;
        self.local(start, size, element)
    }

    fn local(&mut self, start: u32, size: u32, element: Option<TypeRef>) -> Flow<u64> {
        let address = self.memory.local(start, size, element)?;
        self.stack.locals.push(split(address).0);
        Ok(address)
    }

    /// Runs the operation that the inner loop has stopped at.
    pub(super) fn detour(&mut self) -> Flow {
        let op @ Op { data: [data, more], .. } = self.code.ops[self.stack.at as usize];
        let (left, right) = (self.stack.get(op.left), self.stack.get(op.right));
        let is_entry = self.stack.callers.is_empty();
        let result = match op.kind {
            Kind::Call => return self.call(data as usize, left),
            Kind::Return => return self.finish(left, data.into()),
            Kind::Local => {
                let local = self.code.locals[data as usize];
                let address =
                    self.local(self.stack.frame.bytes + local.offset, local.size, Some(local.ty))?;
                self.stack.set(op.left, address);
                if let (Some(_), Some(name)) = (&self.code.probes, local.name) {
                    self.tracer.locals.insert(split(address).0, name.clone());
                }
                0
            }
            Kind::Probe => {
                self.tracer.seen.push((data, left));
                0
            }
            Kind::EndScope => {
                if left != 0 {
                    self.memory.end(split(left).0);
                }
                self.stack.set(op.left, 0);
                0
            }
            Kind::Load8 | Kind::Load16 | Kind::Load32 | Kind::Load64 | Kind::Load => {
                let left = left.wrapping_add(more.into());
                let value = self.load(left, self.code.accesses[data as usize])?;
                if self.coverage.is_tracing && self.memory.is_sequence(left) {
                    self.coverage.last_read = left + u64::from(64 - op.unused_bits) / 8;
                }
                value
            }
            Kind::Store8
            | Kind::Store16
            | Kind::Store32
            | Kind::Store64
            | Kind::StorePointer
            | Kind::Store => self
                .store(left.wrapping_add(more.into()), right, self.code.accesses[data as usize])
                .map(|()| 0)?,
            Kind::Wide => self.run_wide(self.code.wide_ops[data as usize], left, right)?,
            Kind::Narrow => {
                self.progress.has_seen_an_address |= left != 0;
                self.exposed(left)
            }
            Kind::Widen => self.recovered(left),
            Kind::Order(relation) => {
                let [left, right] = self.side_by_side([left, right]);
                relation.holds(left, right, 0).into()
            }
            Kind::Gap => {
                let [left, right] = self.side_by_side([left, right]);
                self.progress.has_gone_far |= left.abs_diff(right) > u64::from(NO_LIMIT / 2);
                (left.wrapping_sub(right) as i64 / i64::from(data)) as u64 & u64::MAX >> op.unused_bits
            }
            Kind::CopyBytes => self.copy(left, right, data.into()).map(|()| 0)?,
            Kind::ZeroBytes => self.set_bytes(left, 0, data.into()).map(|()| 0)?,
            Kind::Allocate => self.temporary(left.saturating_mul(data.into()), None)?,
            Kind::View => {
                self.view(left, TypeRef { unit: data, id: TypeId(more) });
                0
            }
            Kind::StartArguments => {
                self.store(left, self.stack.frame.extra_arguments, POINTER).map(|()| 0)?
            }
            Kind::NextArgument => match if split(left).0 < SHARED { 0 } else { self.load(left, POINTER)? } {
                0 => self.extra_argument(self.code.accesses[data as usize])?,
                next => {
                    self.store(left, next.wrapping_add(ARGUMENT_SIZE), POINTER)?;
                    self.load(next, self.code.accesses[data as usize])?
                }
            },
            Kind::IfEntry => {
                self.stack.at = if is_entry { data } else { more };
                return Ok(());
            }
            Kind::Fail if data == 0 || !is_entry => return Err(End::Fault(FaultKind::AssertionFailure)),
            Kind::Fail | Kind::Invalid => return Err(End::Invalid),
            _ => return Err(End::Unsupported),
        };
        self.stack.set(op.to, result);
        self.stack.at += 1;
        Ok(())
    }

    fn view(&mut self, address: u64, ty: TypeRef) {
        match split(address) {
            (0, _) => {}
            (..SHARED, _) => self.inputs.view(address, ty),
            (number, 0) => self
                .memory
                .objects
                .get_mut(number)
                .into_iter()
                .for_each(|it| it.element = it.element.or(Some(ty))),
            _ => {}
        }
    }

    /// The function at an address.
    pub(super) fn function_at(&self, address: u64) -> Option<SymbolRef> {
        self.inputs.vm.inputs.function(object_of(split(address).0))
    }

    /// `None` unless the address is that of a function whose body is followed.
    #[inline]
    pub(super) fn routine(&mut self, address: u64) -> Option<usize> {
        let known = *self.stack.routines.get(split(address).0)?;
        known.or_else(|| self.new_routine(address))
    }

    fn new_routine(&mut self, address: u64) -> Option<usize> {
        let at = self
            .function_at(address)
            .filter(|at| *at == self.entry || self.program.symbol(*at).stands_for.is_none())?;
        let Definition::Function(function) = &self.program.symbol(at).definition else { return None };
        let routine = translate(&mut self.code, &mut self.inputs.vm, at, function);
        self.work +=
            (self.code.ops.len() as u64 - u64::from(self.code.routines[routine].start)) * price::CONCRETE_OP;
        self.coverage.counts.resize(self.code.ops.len() * 2, 0);
        self.stack.routines[split(address).0] = Some(routine);
        Some(routine)
    }

    #[inline]
    fn enter(&mut self, routine: usize) -> Flow {
        let (routine, stack) = (&self.code.routines[routine], &mut self.stack);
        let (base, end) = (stack.frame.end, stack.frame.end + routine.registers.len());
        if end > MOST_REGISTERS || stack.callers.len() >= DEEPEST_CALL as usize {
            return Err(End::Unsupported);
        }
        stack.registers[base..end].copy_from_slice(&routine.registers);
        stack.callers.push(Frame { at: stack.at, ..stack.frame });
        stack.calls += 1;
        let bytes = self.memory.push_stack(routine.bytes)?;
        stack.frame =
            Frame { serial: stack.calls, base, end, bytes, locals: stack.locals.len(), ..Frame::default() };
        stack.at = routine.start;
        self.memory.moved += size_of_val(&routine.registers[..]) as u64 / 2;
        Ok(())
    }

    fn call(&mut self, site: usize, callee: u64) -> Flow {
        let Some(routine) = self.routine(callee) else {
            return self.call_library(&self.code.sites[site].clone(), callee);
        };
        let caller = self.stack.frame.base;
        self.enter(routine)?;
        let (routine, shared) = (&self.code.routines[routine], &self.code.sites[site]);
        let (parameters, stack) = (&routine.function.parameters, &mut self.stack);
        for (parameter, argument) in parameters.iter().zip(&shared.arguments) {
            stack.set(parameter.register.0 as Register, stack.registers[caller + usize::from(*argument)]);
        }
        if routine.is_variadic {
            let site = shared.clone();
            let extra = site.arguments.iter().zip(&site.call.arguments).skip(parameters.len());
            let list = self.temporary(extra.len() as u64 * ARGUMENT_SIZE, None)?;
            for (place, (argument, (_, id))) in (list..).step_by(ARGUMENT_SIZE as usize).zip(extra) {
                let ty = passed_as(&self.inputs.vm, TypeRef { unit: site.unit, id: *id });
                self.store(place, self.stack.registers[caller + usize::from(*argument)], plain_access(ty))?;
            }
            self.stack.frame.extra_arguments = list;
        }
        if !self.stack.watches.is_empty() && self.stack.watches.get_mut(&callee).is_some_and(Watch::is_due) {
            self.stack.paused = self.function_at(callee);
            return Err(End::Invalid);
        }
        Ok(())
    }

    /// Enters a function for the library, whose call runs again when that returns.
    pub(super) fn call_back(&mut self, callee: u64, arguments: [u64; 2]) -> Flow {
        let routine = self.routine(callee).ok_or(End::Unsupported)?;
        self.enter(routine)?;
        self.stack.frame.is_called_back = true;
        let parameters = self.code.routines[routine].function.parameters.iter();
        parameters.zip(arguments).for_each(|(it, value)| self.stack.set(it.register.0 as Register, value));
        Ok(())
    }

    fn finish(&mut self, value: u64, record_size: u64) -> Flow {
        let (callee, Some(caller)) = (self.stack.frame, self.stack.callers.last().copied()) else {
            self.stack.result = value;
            return Err(End::Returned);
        };
        let site = &self.code.sites[self.code.ops[caller.at as usize].data[0] as usize];
        let (to, is_record) =
            (caller.base + usize::from(site.result), matches!(site.call.result, CallResult::Memory(_)));
        match is_record {
            _ if callee.is_called_back => self.library.answer = Some(value),
            true if record_size > 0 => self.copy(self.stack.registers[to], value, record_size)?,
            true => {}
            false => self.stack.registers[to] = value,
        }
        self.leave();
        self.stack.at += u32::from(!callee.is_called_back);
        Ok(())
    }

    /// Goes back to the call that the caller stands at.
    #[inline]
    pub(super) fn leave(&mut self) {
        let callee = self.stack.frame;
        while self.stack.locals.len() > callee.locals
            && let Some(number) = self.stack.locals.pop()
        {
            self.memory.end(number);
        }
        self.memory.stack_end = callee.bytes;
        self.stack.frame = self.stack.callers.pop().unwrap_or_default();
        self.stack.at = self.stack.frame.at;
    }

    /// Ends the call that the current frame stands at. A record comes as an address.
    pub(super) fn deliver(&mut self, value: u64) -> Flow {
        let site = &self.code.sites[self.code.ops[self.stack.at as usize].data[0] as usize];
        if !matches!(site.call.result, CallResult::Memory(_)) {
            self.stack.set(site.result, value);
        } else if value != UNSET {
            let (to, size) = (
                self.stack.get(site.result),
                self.memory.objects.get(split(value).0).map_or(0, |it| it.size),
            );
            self.copy(to, value, size.into())?;
        }
        self.stack.at += 1;
        Ok(())
    }
}
