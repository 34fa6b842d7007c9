//! Calls to functions with no body: models of the C library, and calls to the outside.
//!
//! A model makes no decision. Where it can, it gives one term for all cases; where it forks, the
//! states that it makes end on the same path unless the caller's own branches part them.

mod allocation;
mod behind;
mod builtins;
mod ctype;
pub(crate) mod destination;
pub mod errno;
mod format;
mod handles;
mod harness;
mod jumps;
mod long_strings;
mod math;
mod memory;
mod numbers;
pub(crate) mod open_results;
pub mod output;
pub mod outside;
mod queries;
mod scan;
mod sizes;
mod sorting;
mod sscanf;
mod stdio;
mod strings;
pub(crate) mod tokens;
mod visit;

use pathlens_flow::{ERRNO_LOCATORS, Effects, is_library_function};
use pathlens_ir::{ASSEMBLY, Call, FENCE, Scalar, SymbolRef, TypeRef};

use self::allocation::model_allocation;
use self::builtins::model_builtins;
use self::ctype::model_ctype;
use self::errno::errno;
use self::handles::{note_call, pass_handles};
use self::harness::model_harness;
use self::jumps::model_jumps;
use self::math::model_math;
use self::memory::model_memory;
use self::numbers::model_numbers;
use self::outside::{Writes, assembly, outside};
use self::sizes::check_sizes;
use self::sorting::model_sorting;
use self::stdio::model_stdio;
use self::strings::model_strings;
use crate::Label;
use crate::machine::{Flow, Halt, Machine};
use crate::run::frames::{deliver, passed_as};
use crate::state::{Block, Extent, State, Storage};
use crate::value::{Bits, Calculator, OFFSET_BITS, ObjectId, Pointer, Value};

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
    /// It has gone elsewhere. If it called back into the program, it runs again when that returns.
    Suspended,
}

type Model = for<'p> fn(&mut Machine<'p>, &mut State<'p>, &Site) -> Flow<Reply>;

/// Each is a family of functions. These only compute, and so serve the concrete engine too.
const CLOSED_MODELS: &[Model] =
    &[model_memory, model_strings, model_ctype, model_builtins, model_math, model_numbers];
const MODELS: &[Model] =
    &[model_allocation, model_stdio, model_sorting, model_harness, model_jumps, model_process];

impl Site<'_> {
    /// The call, as a question to the outside.
    fn label(&self) -> Label {
        Label { name: format!("{}()", self.name), ..Label::outside(self.name) }
    }

    /// What the declaration and the library's table say that the call does.
    fn effects(&self, vm: &Machine) -> Effects {
        let types: Vec<_> = self.arguments.iter().map(|(_, ty)| *ty).collect();
        Effects::of_call(vm.program, self.declaration, &types)
    }

    fn starts_with(&self, prefixes: &[&str]) -> bool {
        prefixes.iter().any(|prefix| self.name.starts_with(prefix))
    }

    fn value(&self, index: usize) -> Flow<Value> {
        let argument = self.arguments.get(index).map(|(value, _)| *value);
        argument
            .ok_or_else(|| Halt::unsupported(&format!("a call to `{}` with too few arguments", self.name)))
    }
}

pub(crate) fn call_library<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow {
    vm.trails.is_in_library = true;
    let result = run_model(vm, state, site);
    vm.trails.is_in_library = false;
    result
}

fn run_model<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow {
    let is_harness = site.starts_with(&["klee_", "reach_error", ASSEMBLY, FENCE]);
    if !is_harness && site.declaration.is_some_and(|at| !is_library_function(vm.program, at)) {
        return call_outside(vm, state, site);
    }
    pass_handles(vm, state, site)?;
    for model in CLOSED_MODELS.iter().chain(MODELS) {
        match model(vm, state, site)? {
            Reply::Pass => {}
            reply => return finish(vm, state, site, reply),
        }
    }
    call_outside(vm, state, site)
}

pub(crate) fn call_outside<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow {
    pass_handles(vm, state, site)?;
    check_sizes(vm, state, site)?;
    let result = outside(vm, state, site, Writes::Anything)?;
    note_call(vm, state, site, result)?;
    finish(vm, state, site, Reply::Value(result))
}

/// What a call returns, if a model gives that with no call to the outside or back into the program.
pub(crate) fn evaluate<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Option<Value>> {
    let is_in_memory = ["sprintf", "snprintf", "sscanf"].iter().any(|it| site.name.ends_with(it));
    for model in CLOSED_MODELS.iter().chain(is_in_memory.then_some(&(model_stdio as Model))) {
        match model(vm, state, site)? {
            Reply::Pass => {}
            reply => return returned(vm, state, site, reply).map(Some),
        }
    }
    Ok(None)
}

fn finish<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site, reply: Reply) -> Flow {
    if matches!(reply, Reply::Suspended) {
        return Ok(());
    }
    let value = returned(vm, state, site, reply)?;
    deliver(vm, state, value, returns(vm, site))
}

fn returned<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site, reply: Reply) -> Flow<Value> {
    let ty = returns(vm, site);
    Ok(match (reply, vm.program.types(ty).scalar(ty.id)) {
        (Reply::Number(bits, from), Some(to)) => vm.convert(state, bits.into(), from, to)?,
        // With no scalar, a pointer stands for a record's temporary, which is then ended.
        (Reply::Value(value), to) if to.is_some() || vm.program.types(ty).is_aggregate(ty.id) => value,
        _ => Value::Unset,
    })
}

fn model_process<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    match site.name {
        "exit" | "_exit" | "_Exit" | "quick_exit" => {
            state.world_mut().is_cut_short = site.name != "exit";
            Err(Halt::Exited(Some(argument(vm, state, site, 0, int(vm))?)))
        }
        "abort" | "__builtin_trap" => notify(vm, state, &Site { never_returns: true, ..*site }),
        "error" | "error_at_line" => {
            let status = argument(vm, state, site, 0, int(vm))?;
            let is_fatal = vm.terms.is_nonzero(vm.width(int(vm)), status);
            let never_returns = vm.decide(state, is_fatal);
            notify(vm, state, &Site { never_returns, ..*site })
        }
        name if ERRNO_LOCATORS.contains(&name) => Ok(Reply::Value(Pointer::to(errno(vm, state)).into())),
        FENCE if vm.scrutiny.is_none() => Ok(Reply::Nothing),
        name if name.starts_with(ASSEMBLY) => assembly(vm, state, site).map(Reply::Value),
        _ if site.starts_with(&["__builtin_avr_", "__builtin_arm_"]) => Ok(Reply::Pass),
        "pthread_create" | "thrd_create" => Err(Halt::unsupported("starting a thread")),
        "fork" | "vfork" => Err(Halt::unsupported("starting a process")),
        name if site.starts_with(&["__builtin_", "__atomic_", "__sync_"]) => {
            Err(Halt::unsupported(&format!("`{name}`")))
        }
        _ => Ok(Reply::Pass),
    }
}

/// A call to the outside that writes through no argument.
fn notify<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    outside(vm, state, site, Writes::Nothing).map(Reply::Value)
}

/// Whether a pointer is null for every input on the path. Asking does not allow an input to be.
pub(crate) fn is_surely_null<'p>(vm: &mut Machine<'p>, state: &State<'p>, value: Value) -> bool {
    match vm.resolve(state, value) {
        Value::Pointer(pointer) => vm.is_null(state, pointer.object) == Bits::TRUE,
        other => other == Value::ZERO,
    }
}

/// Data that belongs to the library, made when a path first needs it.
pub(crate) fn library_object<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    name: &'static str,
    size: u64,
    initialize: impl FnOnce(&mut Machine<'p>, &mut State<'p>, ObjectId),
) -> ObjectId {
    if let Some((_, object)) = state.world.library.iter().find(|(known, _)| *known == name) {
        return *object;
    }
    let block = Block::new(Some(name.into()), Storage::Stack, Extent::Sized(Bits::Known(size)), None);
    let object = state.memory.make(block);
    state.world_mut().library.push((name, object));
    initialize(vm, state, object);
    object
}

pub(crate) fn returns(vm: &Machine, site: &Site) -> TypeRef {
    let signature = vm.program.types(site.signature).signature(site.signature.id);
    signature.map_or(site.signature, |signature| site.signature.with(signature.returns))
}

fn argument_type(vm: &Machine, site: &Site, index: usize) -> Scalar {
    site.arguments.get(index).map_or(Scalar::Pointer, |(_, ty)| passed_as(vm, *ty))
}

/// An argument, converted to `ty`.
fn argument<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    at: usize,
    ty: Scalar,
) -> Flow<Bits> {
    let value = vm.convert(state, site.value(at)?, argument_type(vm, site, at), ty)?;
    let bits = vm.as_bits(state, value).ok_or(Halt::Impossible)?;
    Ok(vm.simplify(state, bits))
}

fn size_argument<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site, index: usize) -> Flow<Bits> {
    let size = argument(vm, state, site, index, Scalar::Int { bits: vm.pointer_width, signed: false })?;
    Ok(vm.terms.cast(size, vm.pointer_width, OFFSET_BITS, false))
}

pub fn int(vm: &Machine) -> Scalar {
    Scalar::Int { bits: vm.program.target().int.bits(), signed: true }
}

/// `base + offset` if `is_found`, and otherwise null.
fn pointer_if<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    is_found: Bits,
    base: Value,
    offset: Bits,
) -> Flow<Reply> {
    if !vm.decide(state, is_found) {
        return Ok(Reply::Value(Value::ZERO));
    }
    note_searched(state, base);
    vm.offset(state, base, (offset, SIZE), 1).map(Reply::Value)
}

fn note_searched(state: &mut State, text: Value) {
    if let Value::Pointer(Pointer { object: object @ ObjectId::Shared(_), .. }) = text
        && !state.memory.searched.contains(&object)
    {
        state.memory.searched.push(object);
    }
}
