//! Calls to functions with no body: models of the C library, and calls to the outside.
//!
//! A model makes no decision. Where it can, it gives one term for all cases; where it forks, the
//! states that it makes end on the same path unless the caller's own branches part them.

mod allocation;
mod answers;
mod builtins;
mod ctype;
mod dangling;
mod destination;
mod errno;
mod format;
mod handles;
mod harness;
mod jumps;
mod leaks;
mod long_strings;
mod math;
mod memory;
mod numbers;
mod open_results;
mod output;
mod outside;
mod scan;
mod sizes;
mod sorting;
mod sscanf;
mod stdio;
mod strings;
mod tokens;

use pathlens_flow::is_library_function;
use pathlens_ir::{ASSEMBLY, Call, FENCE, Scalar, SymbolRef, TypeRef};

pub(crate) use self::ctype::class_with;
pub(crate) use self::dangling::Loan;
pub(crate) use self::handles::Handle;
pub(crate) use self::open_results::OpenResults;
pub(crate) use self::output::{Field, Printed, Run, Stream};
pub(crate) use self::sorting::Sorting;
use crate::machine::{Flow, Halt, Machine};
use crate::memory::{Block, Extent, Storage};
use crate::state::State;
use crate::value::{BYTE, Bits, Calculator, OFFSET_BITS, ObjectId, Pointer, Value};

const SIZE: Scalar = Scalar::Int { bits: OFFSET_BITS, signed: false };

/// One call, with its arguments evaluated.
pub(crate) struct Site<'a> {
    pub name: &'a str,
    pub call: &'a Call,
    pub signature: TypeRef,
    /// The function, as the caller's unit declares it. `None` for a pointer input, or where another stands in for it.
    pub declaration: Option<SymbolRef>,
    /// The pointer input that is called.
    pub pointer: Option<ObjectId>,
    pub arguments: &'a [(Value, TypeRef)],
    pub never_returns: bool,
}

/// What a model makes of a call.
enum Reply {
    /// There is no model of this name here.
    Pass,
    Nothing,
    /// Converted to whatever the function was declared to return.
    Number(Bits, Scalar),
    Value(Value),
    /// It has called back into the program, and runs again when that returns.
    Suspended,
}

type Model<'p> = fn(&mut Machine<'p>, &mut State<'p>, &Site) -> Flow<Reply>;

impl Site<'_> {
    fn value(&self, index: usize) -> Flow<Value> {
        let argument = self.arguments.get(index).map(|(value, _)| *value);
        argument
            .ok_or_else(|| Halt::unsupported(&format!("a call to `{}` with too few arguments", self.name)))
    }
}

impl<'p> Machine<'p> {
    pub(crate) fn call_library(&mut self, state: &mut State<'p>, site: &Site) -> Flow {
        self.trails.is_in_library = true;
        let result = self.run_model(state, site);
        self.trails.is_in_library = false;
        result
    }

    fn run_model(&mut self, state: &mut State<'p>, site: &Site) -> Flow {
        let is_harness =
            ["klee_", "reach_error", ASSEMBLY, FENCE].iter().any(|start| site.name.starts_with(start));
        if !is_harness && site.declaration.is_some_and(|at| !is_library_function(self.program, at)) {
            return self.call_outside(state, site);
        }
        self.pass_handles(state, site)?;
        let models: [Model<'p>; 12] = [
            Self::model_memory,
            Self::model_strings,
            Self::model_allocation,
            Self::model_ctype,
            Self::model_builtins,
            Self::model_math,
            Self::model_numbers,
            Self::model_stdio,
            Self::model_sorting,
            Self::model_harness,
            Self::model_jumps,
            Self::model_process,
        ];
        for model in models {
            match model(self, state, site)? {
                Reply::Pass => {}
                reply => return self.finish(state, site, reply),
            }
        }
        self.call_outside(state, site)
    }

    pub(crate) fn call_outside(&mut self, state: &mut State<'p>, site: &Site) -> Flow {
        self.pass_handles(state, site)?;
        self.check_sizes(state, site)?;
        let result = self.outside(state, site, outside::Writes::Anything)?;
        self.note_handles(state, site, result)?;
        self.finish(state, site, Reply::Value(result))
    }

    fn finish(&mut self, state: &mut State<'p>, site: &Site, reply: Reply) -> Flow {
        let ty = self.returns(site);
        let value = match (reply, self.program.types(ty).scalar(ty.id)) {
            (Reply::Suspended, _) => return Ok(()),
            (Reply::Number(bits, from), Some(to)) => self.convert(state, bits.into(), from, to)?,
            // With no scalar, a pointer stands for a record's temporary, which is then ended.
            (Reply::Value(value), to) if to.is_some() || self.program.types(ty).is_aggregate(ty.id) => value,
            _ => Value::Unset,
        };
        self.deliver(state, value, ty)
    }

    fn model_process(&mut self, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
        match site.name {
            "exit" | "_exit" | "_Exit" | "quick_exit" => {
                state.world_mut().is_cut_short = site.name != "exit";
                Err(Halt::Exited(Some(self.argument(state, site, 0, self.int())?)))
            }
            "abort" | "__builtin_trap" => self
                .outside(state, &Site { never_returns: true, ..*site }, outside::Writes::Nothing)
                .map(Reply::Value),
            "error" | "error_at_line" => {
                let status = self.argument(state, site, 0, self.int())?;
                let is_fatal = self.terms.is_nonzero(self.width(self.int()), status);
                let never_returns = self.decide(state, is_fatal);
                self.outside(state, &Site { never_returns, ..*site }, outside::Writes::Nothing)
                    .map(Reply::Value)
            }
            name if errno::LOCATORS.contains(&name) => {
                Ok(Reply::Value(Pointer::to(self.errno(state)).into()))
            }
            FENCE if self.twin.is_none() => Ok(Reply::Nothing),
            name if name.starts_with(ASSEMBLY) => self.assembly(state, site).map(Reply::Value),
            name if ["__builtin_avr_", "__builtin_arm_"].iter().any(|prefix| name.starts_with(prefix)) => {
                Ok(Reply::Pass)
            }
            "pthread_create" | "thrd_create" => Err(Halt::unsupported("starting a thread")),
            "fork" | "vfork" => Err(Halt::unsupported("starting a process")),
            name if ["__builtin_", "__atomic_", "__sync_"].iter().any(|prefix| name.starts_with(prefix)) => {
                Err(Halt::unsupported(&format!("`{name}`")))
            }
            _ => Ok(Reply::Pass),
        }
    }

    /// Whether a pointer is null for every input on the path. Asking does not allow an input to be.
    fn is_surely_null(&mut self, state: &State<'p>, value: Value) -> bool {
        match self.resolve(state, value) {
            Value::Pointer(pointer) => self.is_null(state, pointer.object) == Bits::TRUE,
            other => other == Value::ZERO,
        }
    }

    /// Data that belongs to the library, made when a path first needs it.
    fn library_object(
        &mut self,
        state: &mut State<'p>,
        name: &'static str,
        size: u64,
        initialize: impl FnOnce(&mut Self, &mut State<'p>, ObjectId),
    ) -> ObjectId {
        if let Some((_, object)) = state.world.library.iter().find(|(known, _)| *known == name) {
            return *object;
        }
        let block = Block::new(Some(name.into()), Storage::Stack, Extent::Sized(Bits::Known(size)), None);
        let object = state.memory.make(block);
        state.world_mut().library.push((name, object));
        initialize(self, state, object);
        object
    }

    fn returns(&self, site: &Site) -> TypeRef {
        let signature = self.program.types(site.signature).signature(site.signature.id);
        signature.map_or(site.signature, |signature| site.signature.with(signature.returns))
    }

    fn argument_type(&self, site: &Site, index: usize) -> Scalar {
        let ty = site.arguments.get(index).map(|(_, ty)| *ty);
        ty.and_then(|ty| self.program.types(ty).scalar(ty.id)).unwrap_or(Scalar::Pointer)
    }

    /// An argument, converted to `ty`.
    fn argument(&mut self, state: &mut State<'p>, site: &Site, index: usize, ty: Scalar) -> Flow<Bits> {
        let value = self.convert(state, site.value(index)?, self.argument_type(site, index), ty)?;
        let bits = self.as_bits(state, value).ok_or(Halt::Gone)?;
        Ok(self.simplify(state, bits))
    }

    fn size_argument(&mut self, state: &mut State<'p>, site: &Site, index: usize) -> Flow<Bits> {
        let size =
            self.argument(state, site, index, Scalar::Int { bits: self.pointer_width, signed: false })?;
        Ok(self.terms.cast(size, self.pointer_width, OFFSET_BITS, false))
    }

    pub(crate) fn int(&self) -> Scalar {
        Scalar::Int { bits: self.program.target().int.bits(), signed: true }
    }

    /// `base + offset` if `is_found`, and otherwise null.
    fn pointer_if(
        &mut self,
        state: &mut State<'p>,
        is_found: Bits,
        base: Value,
        offset: Bits,
    ) -> Flow<Reply> {
        if !self.decide(state, is_found) {
            return Ok(Reply::Value(Value::ZERO));
        }
        self.note_searched(state, base);
        self.offset(state, base, (offset, SIZE), 1).map(Reply::Value)
    }

    fn note_searched(&mut self, state: &mut State<'p>, text: Value) {
        if let Value::Pointer(Pointer { object: object @ ObjectId::Shared(_), .. }) = text
            && !state.memory.searched.contains(&object)
        {
            state.memory.searched.push(object);
        }
    }
}
