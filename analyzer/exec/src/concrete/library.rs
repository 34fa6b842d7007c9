//! The functions of the library that run too often to go through their models, and those that change the flow of control.

use pathlens_flow::is_library_function;
use pathlens_ir::{Definition, Operand, SIZE_NOTE, Scalar, SymbolRef, TypeRef};

use super::code::{Site, UNSET};
use super::inputs::object_of;
use super::memory::{LARGEST_INPUT, Life, Mark, Object, SHARED, split};
use super::sample::{Source, number_in};
use super::{End, Engine, Flow, Key, Read, Reading};
use crate::memory::access::Intent;
use crate::models::destination::room_in;
use crate::models::errno::{INVALID_ARGUMENT, LOCATORS, NO_MEMORY};
use crate::models::int;
use crate::value::{BYTE, POINTER, plain_access};
use crate::{FaultKind, Input, Route};

/// A larger block makes a test that few machines can run.
const LARGEST_BLOCK: u64 = 1 << 28;
/// How much of the texts that are compared a search is told.
const LONGEST_OPERAND: u64 = 32;

#[derive(Default)]
pub(super) struct Library {
    errno: Option<u64>,
    pub allocations: u16,
    /// The key of the allocation that fails, and where this run's reads tell of it.
    failure: Option<(Key, usize)>,
    pub has_failed: bool,
    pub live_blocks: usize,
    /// For each `setjmp`: its buffer, its call's frame, and the call.
    targets: Vec<(u64, u32, u32)>,
    /// For each sort or search under way, its bounds.
    sorts: Vec<(u64, u64)>,
    /// What the comparison that it last called returned.
    pub answer: Option<u64>,
    pub token: u64,
    /// A buffer for the arguments of a call.
    arguments: Vec<u64>,
}

/// A call with no body to follow.
pub(super) struct Request<'a, 'p> {
    pub site: &'a Site<'p>,
    pub callee: u64,
    /// Empty for a pointer that is an input.
    pub name: &'p str,
    pub declaration: Option<SymbolRef>,
    pub arguments: &'a [u64],
    /// If another function stands in for it, which of the call's arguments those are.
    pub positions: Option<&'p [usize]>,
}

impl Request<'_, '_> {
    pub(super) fn types(&self) -> Vec<TypeRef> {
        let ty = |at: usize| Some(TypeRef { unit: self.site.unit, id: self.site.call.arguments.get(at)?.1 });
        match self.positions {
            Some(positions) => positions.iter().copied().filter_map(ty).collect(),
            None => (0..self.arguments.len()).filter_map(ty).collect(),
        }
    }
}

impl Library {
    pub(super) fn reset(&mut self) {
        (self.errno, self.allocations, self.has_failed, self.live_blocks, self.answer, self.token) =
            Default::default();
        self.targets.clear();
        self.sorts.clear();
    }
}

impl<'p> Engine<'p> {
    pub(super) fn call_library(&mut self, site: &Site<'p>, callee: u64) -> Flow {
        let function = self.function_at(callee);
        let symbol = function.map(|at| self.program.symbol(at));
        if callee == 0 {
            return Err(self.null_use());
        }
        if symbol.is_some_and(|it| matches!(it.definition, Definition::Broken { .. })) {
            return Err(End::Unsupported);
        }
        let stand_in = symbol.and_then(|it| it.stands_for.as_ref().filter(|own| own.function != it.name));
        let mut arguments = std::mem::take(&mut self.library.arguments);
        arguments.clear();
        match stand_in {
            Some(it) => arguments.extend(
                it.arguments.iter().filter_map(|at| site.arguments.get(*at)).map(|it| self.stack.get(*it)),
            ),
            None => arguments.extend(site.arguments.iter().map(|it| self.stack.get(*it))),
        }
        let declared = if let Operand::Symbol(id) = site.call.callee {
            Some(SymbolRef { unit: site.unit, id })
        } else {
            function
        };
        let name = stand_in.map(|it| &*it.function).or(symbol.map(|it| &*it.name)).unwrap_or_default();
        let (declaration, positions) =
            (declared.filter(|_| stand_in.is_none()), stand_in.map(|it| &it.arguments[..]));
        let result =
            self.answer(&Request { site, callee, name, declaration, arguments: &arguments, positions });
        self.library.arguments = arguments;
        self.coverage.detours += 2;
        result?.map_or(Ok(()), |value| self.deliver(value))
    }

    /// `None` if the call is not over.
    fn answer(&mut self, request: &Request<'_, 'p>) -> Flow<Option<u64>> {
        let is_library = request.positions.is_some()
            || request.declaration.is_some_and(|at| is_library_function(self.program, at));
        if is_library && let Some(value) = self.use_files(request)? {
            return Ok(Some(value));
        }

        let value = match (if is_library { request.name } else { "" }, request.arguments) {
            ("memcpy", &[to, from, size])
                if to != from && to.abs_diff(from) < size && split(to).0 == split(from).0 =>
            {
                return Err(End::Fault(FaultKind::OverlappingCopy));
            }
            ("memcpy" | "memmove" | "memset", &[to, _, 0]) => to,
            ("memcpy" | "memmove", &[to, from, size]) => self.copy(to, from, size).map(|()| to)?,
            ("memset", &[to, byte, size]) => self.set_bytes(to, byte as u8, size).map(|()| to)?,
            ("memcmp" | "bcmp", &[left, right, size]) => self.compare([left, right], size, false)?,
            ("strcmp", &[left, right]) => self.compare([left, right], u64::MAX, true)?,
            ("strncmp", &[left, right, size]) => self.compare([left, right], size, true)?,
            ("wcslen", &[text]) => self.wide_length(text)?,
            ("strlen", &[text]) => self.find(text, u64::MAX, |byte| byte == 0)?,
            ("memchr", &[text, wanted, size]) => Some(self.find(text, size, |byte| byte == wanted as u8)?)
                .filter(|at| *at < size)
                .map_or(0, |at| text + at),
            ("strchr", &[text, wanted]) => {
                let found = text + self.find(text, u64::MAX, |byte| byte == wanted as u8 || byte == 0)?;
                if self.byte(found)? == wanted as u8 { found } else { 0 }
            }
            ("strcpy", &[to, from]) => self.copy_text(to, from).map(|()| to)?,
            ("malloc", &[size]) | ("aligned_alloc" | "memalign", &[_, size]) => {
                self.allocate(size, Mark::UNSET)?
            }
            ("calloc", &[count, size]) => self.allocate(count.saturating_mul(size), Mark::SET)?,
            ("realloc", &[old, size]) => self.reallocate(old, size)?,
            ("reallocarray", &[old, count, size]) => self.reallocate(old, count.saturating_mul(size))?,
            ("posix_memalign", &[to, alignment, size]) => self.allocate_aligned(to, alignment, size)?,
            ("free", &[block]) => self.free(block).map(|()| UNSET)?,
            ("alloca" | "__builtin_alloca", &[size]) => self.temporary(size, None)?,
            ("exit" | "_exit" | "_Exit" | "quick_exit", &[status]) => {
                self.stack.result = status;
                return Err(End::Exited);
            }
            (SIZE_NOTE, &[pointer, count, stride]) => {
                self.give_size(pointer, count.saturating_mul(stride)).map(|()| UNSET)?
            }
            ("__assert_fail", _) => return Err(End::Fault(FaultKind::AssertionFailure)),
            ("pthread_create" | "thrd_create" | "fork" | "vfork", _) => {
                return Err(End::Unsupported);
            }
            ("setjmp" | "_setjmp" | "__sigsetjmp" | "sigsetjmp" | "__builtin_setjmp", &[buffer, ..]) => {
                self.library.targets.retain(|(known, ..)| *known != buffer);
                self.library.targets.push((buffer, self.stack.frame.serial, self.stack.at));
                0
            }
            ("longjmp" | "_longjmp" | "siglongjmp" | "__builtin_longjmp", &[buffer, value]) => {
                self.jump(buffer).map(|()| value.max(1))?
            }
            ("qsort", &[base, count, size, compare]) => return self.sort([base, count, size, compare]),
            ("bsearch", &[key, base, count, size, compare]) => {
                return self.search(key, [base, count, size, compare]);
            }
            (name, []) if LOCATORS.contains(&name) => self.errno()?,
            ("", _) => self.call_outside(request, false)?,
            _ => self.run_model(request)?.map_or_else(|| self.call_outside(request, true), Ok)?,
        };
        Ok(Some(value))
    }

    /// What a register holds for an `int`.
    pub(super) fn as_int(&self, number: i64) -> u64 {
        number as u64 & u64::MAX >> (64 - self.program.target().int.bits())
    }

    #[inline]
    pub(super) fn byte(&mut self, address: u64) -> Flow<u8> {
        self.coverage.steps += 1;
        self.memory
            .read::<1>(address)
            .map_or_else(|| self.load(address, plain_access(BYTE)), Ok)
            .map(|it| it as u8)
    }

    /// How many bytes come before the first that is wanted, or else `most`.
    pub(super) fn find(&mut self, start: u64, most: u64, is_wanted: impl Fn(u8) -> bool) -> Flow<u64> {
        let mut count = 0;
        while count < most && !is_wanted(self.byte(start.wrapping_add(count))?) {
            count += 1;
        }
        Ok(count)
    }

    fn copy_text(&mut self, to: u64, from: u64) -> Flow {
        let size = self.find(from, u64::MAX, |byte| byte == 0)? + 1;
        self.reach(to, size, Intent::Write)?;
        let (number, offset) = split(to);
        let is_whole = self.inputs.vm.inputs.pointee(object_of(number)).is_some();
        let room = |ty| room_in(self.program.types(ty), ty.id, offset.into(), is_whole);
        match self.memory.objects[number].element.and_then(room) {
            Some(room) if size > room as u64 => Err(End::Fault(FaultKind::OutOfBounds)),
            _ if to.abs_diff(from) < size => Err(End::Fault(FaultKind::OverlappingCopy)),
            _ => self.copy(to, from, size),
        }
    }

    /// An input takes that size, and any other object has to have it.
    fn give_size(&mut self, pointer: u64, size: u64) -> Flow {
        if pointer == 0 {
            return Ok(());
        }
        self.reach(pointer, 0, Intent::Read)?;
        let object = &mut self.memory.objects[split(pointer).0];
        match u32::try_from(size) {
            Ok(size) if object.life == Life::Shared && size <= LARGEST_INPUT => {
                (object.size, object.room, object.readable, object.writable) = (size, 0, 0, 0);
                Ok(())
            }
            Ok(size) if object.life != Life::Shared && size <= object.size => Ok(()),
            _ => Err(End::Invalid),
        }
    }

    fn wide_length(&mut self, start: u64) -> Flow<u64> {
        let size = self.program.target().wchar_size;
        let (access, mut count) = (plain_access(Scalar::Int { bits: size as u32 * 8, signed: false }), 0);
        while self.load(start.wrapping_add(count * size), access)? != 0 {
            count += 1;
        }
        self.coverage.steps += count;
        Ok(count)
    }

    fn compare(&mut self, sides: [u64; 2], most: u64, is_text: bool) -> Flow<u64> {
        for side in sides.into_iter().filter(|_| !is_text && most > 0) {
            self.reach(side, most, Intent::Read)?;
        }
        let mut difference = 0;
        for at in 0..most {
            let (left, right) =
                (self.byte(sides[0].wrapping_add(at))?, self.byte(sides[1].wrapping_add(at))?);
            difference = i64::from(left) - i64::from(right);
            if difference != 0 || (is_text && left == 0) {
                break;
            }
        }
        if self.coverage.is_tracing && difference != 0 {
            let bytes = |side: u64| {
                (0..most.min(LONGEST_OPERAND))
                    .map_while(|at| self.memory.read::<1>(side + at).filter(|it| !is_text || *it != 0))
                    .map(|it| it as u8)
                    .collect()
            };
            let texts = sides.map(bytes);
            self.coverage.last_read =
                sides.into_iter().find(|it| self.memory.is_sequence(*it)).unwrap_or(self.coverage.last_read);
            self.coverage.note_texts(self.stack.at, texts);
        }
        Ok(self.as_int(difference))
    }

    fn errno(&mut self) -> Flow<u64> {
        if let Some(errno) = self.library.errno {
            return Ok(errno);
        }
        let size = self.program.target().int.size as u32;
        let errno =
            self.memory.add(Object { size, life: Life::Stack, rest: Mark::SET, ..Object::default() })?;
        Ok(*self.library.errno.insert(errno))
    }

    pub(super) fn set_errno(&mut self, code: u64) -> Flow {
        if code == 0 && self.library.errno.is_none() {
            return Ok(());
        }
        let errno = self.errno()?;
        self.store(errno, code, plain_access(int(&self.inputs.vm)))
    }

    pub(super) fn last_error(&mut self) -> u64 {
        let access = plain_access(int(&self.inputs.vm));
        self.library.errno.and_then(|errno| self.load(errno, access).ok()).unwrap_or(0)
    }

    /// `rest` is the mark of its bytes.
    pub(super) fn allocate(&mut self, size: u64, rest: u8) -> Flow<u64> {
        let (library, inputs) = (&mut self.library, &mut self.inputs);
        let (key, mut read) = library.failure.unwrap_or_else(|| {
            (inputs.define(&Route::Answer(Input::outside("an allocation"), 0).into(), Source::Failure, 0), 0)
        });
        if library.allocations == 0 {
            read = inputs.reads.len();
            inputs.reads.push(Read { key, offset: 0, size: 2, reading: Reading::Truth });
        }
        (library.failure, library.allocations) = (Some((key, read)), library.allocations.saturating_add(1));
        inputs.reads[read].reading = Reading::Failure(library.allocations);
        if number_in(inputs.part(key), 0, 2) == u64::from(library.allocations) {
            library.has_failed = true;
            return self.set_errno(NO_MEMORY).map(|()| 0);
        }
        library.live_blocks += 1;
        // A test goes on past a harmless read of unset bytes, as it would natively.
        let rest = if self.files.is_some() { Mark::SET } else { rest };
        let size = if size <= LARGEST_BLOCK { size as u32 } else { return Err(End::Invalid) };
        self.memory.add(Object { size, life: Life::Heap(self.stack.at), rest, ..Object::default() })
    }

    /// Gives the code of the error.
    fn allocate_aligned(&mut self, to: u64, alignment: u64, size: u64) -> Flow<u64> {
        if !alignment.is_power_of_two() || alignment < self.inputs.vm.size_of(Scalar::Pointer) {
            return Ok(INVALID_ARGUMENT);
        }
        let block = self.allocate(size, Mark::UNSET)?;
        self.store(to, block, POINTER).map(|()| if block == 0 { NO_MEMORY } else { 0 })
    }

    fn reallocate(&mut self, old: u64, size: u64) -> Flow<u64> {
        if old != 0 && size == 0 {
            return self.free(old).map(|()| 0);
        }
        let new = self.allocate(size, Mark::UNSET)?;
        if old != 0 && new != 0 {
            self.reach(old, 0, Intent::Read)?;
            let Object { life, rest, room, size: whole, element, .. } = self.memory.objects[split(old).0];
            let kept = if life == Life::Shared {
                whole.min(1 << 12)
            } else if rest == Mark::UNSET {
                room
            } else {
                whole
            };
            self.memory.objects[split(new).0].element = element;
            self.copy(new, old, size.min(kept.into()))?;
            self.free(old)?;
        }
        Ok(new)
    }

    fn free(&mut self, block: u64) -> Flow {
        let (number, offset) = split(block);
        let is_input = self.inputs.vm.inputs.pointee(object_of(number)).is_some();
        match self.memory.objects.get(number).map(|it| it.life) {
            _ if block == 0 => return Ok(()),
            Some(Life::Ended) => return Err(End::Fault(FaultKind::DoubleFree)),
            Some(Life::Heap(_)) if offset == 0 => self.library.live_blocks -= 1,
            Some(Life::Untouched) if is_input => self.touch(number)?,
            Some(Life::Shared) if is_input => {}
            Some(Life::Staged) => return Err(End::Invalid),
            _ => return Err(End::Fault(FaultKind::InvalidFree)),
        }
        self.memory.end(number);
        Ok(())
    }

    fn jump(&mut self, buffer: u64) -> Flow {
        let Some(&(_, serial, call)) = self.library.targets.iter().find(|(known, ..)| *known == buffer)
        else {
            self.stack.result = UNSET;
            return Err(if buffer == 0 {
                self.null_use()
            } else if split(buffer).0 < SHARED {
                End::Exited
            } else {
                End::Unsupported
            });
        };
        while self.stack.frame.serial != serial {
            if self.stack.callers.is_empty() {
                return Err(End::Unsupported);
            }
            self.leave();
        }
        self.stack.at = call;
        Ok(())
    }

    /// The sign of what the comparison returned and the bounds so far, or `None` at the start.
    fn progress(&mut self) -> Option<(i64, (u64, u64))> {
        let (answer, unused) = (self.library.answer.take()?, 64 - self.program.target().int.bits());
        Some((((answer << unused) as i64).signum(), self.library.sorts.pop()?))
    }

    /// In the order of the model, so that equal elements end up alike.
    fn sort(&mut self, [base, count, size, compare]: [u64; 4]) -> Flow<Option<u64>> {
        let (progress, element) = (self.progress(), |index: u64| base.wrapping_add(index.wrapping_mul(size)));
        let (mut sorted, mut moving) = progress.map_or((1, 1), |(_, bounds)| bounds);
        if let Some((1, _)) = progress {
            let spare = self.temporary(size, None)?;
            for (to, from) in [
                (spare, element(moving)),
                (element(moving), element(moving - 1)),
                (element(moving - 1), spare),
            ] {
                self.copy(to, from, size)?;
            }
            moving -= 1;
        }
        if progress.is_some_and(|(sign, _)| sign <= 0 || moving == 0) {
            (sorted, moving) = (sorted + 1, sorted + 1);
        }
        if sorted >= count {
            return Ok(Some(UNSET));
        }
        self.library.sorts.push((sorted, moving));
        self.call_back(compare, [element(moving - 1), element(moving)]).map(|()| None)
    }

    fn search(&mut self, key: u64, [base, count, size, compare]: [u64; 4]) -> Flow<Option<u64>> {
        let middle = |(low, high): (u64, u64)| base.wrapping_add(low.midpoint(high).wrapping_mul(size));
        let (low, high) = match self.progress() {
            None => (0, count),
            Some((0, bounds)) => return Ok(Some(middle(bounds))),
            Some((-1, (low, high))) => (low, low.midpoint(high)),
            Some((_, (low, high))) => (low.midpoint(high) + 1, high),
        };
        if low >= high {
            return Ok(Some(0));
        }
        self.library.sorts.push((low, high));
        self.call_back(compare, [key, middle((low, high))]).map(|()| None)
    }
}
