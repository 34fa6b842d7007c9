//! Calls with no body: which are answered here, for speed or since they change the flow of control, which go to a
//! model, and which to the outside.

use pathlens_flow::{ERRNO_LOCATORS, is_library_function};
use pathlens_ir::{Definition, Operand, SIZE_NOTE, SymbolRef, TypeRef};

use super::code::{Site, UNSET};
use super::memory::{LARGEST_INPUT, Life, Mark, Object, SHARED, split};
use super::{End, Engine, Flow, Key};
use crate::FaultKind;
use crate::memory::access::Intent;
use crate::memory::access::NULL_PAGE;
use crate::models::int;
use crate::value::plain_access;

#[derive(Default)]
pub(super) struct Library {
    errno: Option<u64>,
    pub allocations: u16,
    /// The key of the allocation that fails, and where this run's reads tell of it.
    pub failure: Option<(Key, usize)>,
    pub has_failed: bool,
    pub live_blocks: usize,
    /// For each `setjmp`: its buffer, its call's frame, and the call.
    targets: Vec<(u64, u32, u32)>,
    /// For each sort or search under way, its bounds.
    pub sorts: Vec<(u64, u64)>,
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
                if to != from
                    && to.abs_diff(from) < size
                    && split(to).0 == split(from).0
                    && to.min(from) >= NULL_PAGE =>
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
            ("strchr", &[text, wanted]) => self.find_character(text, wanted as u8)?,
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
            (name, []) if ERRNO_LOCATORS.contains(&name) => self.errno()?,
            ("", _) => self.call_outside(request, false)?,
            _ => self.run_model(request)?.map_or_else(|| self.call_outside(request, true), Ok)?,
        };
        Ok(Some(value))
    }

    /// What a register holds for an `int`.
    pub(super) fn as_int(&self, number: i64) -> u64 {
        number as u64 & u64::MAX >> (64 - self.program.target().int.bits())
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
}
