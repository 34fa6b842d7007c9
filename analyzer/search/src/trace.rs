//! One input run a step at a time, to tell what it runs and what it assigns.

use std::collections::VecDeque;
use std::sync::Arc;

use pathlens_exec::inputs::{Kind, Provenance, Variable};
use pathlens_exec::machine::{Forking, Halt, Machine};
use pathlens_exec::run::preludes::first_state;
use pathlens_exec::state::{Frame, State};
use pathlens_exec::value::{Bits, Pointer, Value};
use pathlens_ir::{BlockId, Instruction, Name, Operand, Origin, Program, Scalar, SymbolRef};
use rustc_hash::FxHashMap;

use crate::driver::Driver;
use crate::run::{Leave, Notes};
use crate::strategy::Lanes;
use crate::{Course, Datum, Request, Seed, Stop};

/// How many of the latest values of one assignment are kept.
pub const VALUES_KEPT: usize = 4;

/// What one input ran.
pub struct Trace {
    /// In the order that they first ran.
    pub steps: Vec<TracedStep>,
    /// In the order that they were made.
    pub course: Course,
    /// The place among `steps` of the one that ran last.
    pub last: usize,
    /// Whether it returned or exited, as opposed to faulting.
    pub has_ended: bool,
}

/// An instruction or a terminator that ran, once or more.
pub struct TracedStep {
    /// The key of the function that holds it.
    pub function: Name,
    /// The block that holds it.
    pub block: BlockId,
    /// Its position in the block, where the terminator comes last.
    pub index: usize,
    /// Where it came from.
    pub origin: Origin,
    /// The latest values that it gave to a variable or stored, oldest first.
    pub values: VecDeque<Reading>,
    /// How many it gave in all.
    pub count: usize,
}

/// A value that was assigned, as far as it can be told.
pub enum Reading {
    /// A number, with its type.
    Number(Datum, Scalar),
    /// A null pointer.
    Null,
    /// `index` elements past a pointer input.
    Input {
        /// The input's name.
        name: Name,
        /// In elements.
        index: i64,
    },
    /// The start of a variable or a function.
    Address(Name),
    /// Any other pointer that is not null.
    Elsewhere,
    /// It is unset, or depends on an address.
    Unknown,
}

/// Runs one seed, with no solver. `None` if it is cut, or the work runs out.
pub fn trace(program: &Program, function: SymbolRef, seed: &Seed, stop: &Stop) -> Option<Trace> {
    let request =
        Request { seeds: std::slice::from_ref(seed), stop: stop.clone(), ..Request::new(program, function) };
    let mut vm = request.machine(&Arc::default(), Forking::Never);
    let mut driver = Driver::new(Box::new(Lanes::toward(request.focus_with(&[]))));
    loop {
        match follow(&mut vm, &mut driver)? {
            (Halt::Related, _) => {}
            (Halt::Cut(_), _) => return None,
            (_, trace) => return Some(trace),
        }
    }
}

fn follow<'p>(vm: &mut Machine<'p>, driver: &mut Driver<'p>) -> Option<(Halt, Trace)> {
    let mut run = Notes::default().on(first_state(vm, vm.program.function(vm.entry)?));
    let (mut steps, mut known) = (Vec::<TracedStep>::new(), FxHashMap::default());
    // The step under way in each frame. A call stays there until its callee returns.
    let mut under_way = vec![];
    let base = run.state.frame.depth;
    while vm.interruption().is_none() {
        let state = &run.state;
        let Frame { code, block, index, context, depth, .. } = state.frame;
        let last = *known.entry((code, block, index)).or_insert_with(|| {
            let (function, origin) = (vm.trails.context(context).function.clone(), state.frame.origin());
            steps.push(TracedStep { function, block, index, origin, values: VecDeque::new(), count: 0 });
            steps.len() - 1
        });
        under_way.truncate((depth - base) as usize);
        under_way.push(last);
        let advanced = driver.advance(vm, &mut run, 1);
        let state = &mut run.state;
        if let Err(Leave::Halted(halt)) = advanced {
            let has_ended = matches!(halt, Halt::Returned(_) | Halt::Exited(_));
            return Some((halt, Trace { steps, course: vm.trails.course(state.trail), last, has_ended }));
        }
        let step = under_way.get((state.frame.depth - base) as usize).map(|at| &mut steps[*at]);
        if let Some(step) =
            step.filter(|it| (it.block, it.index + 1) == (state.frame.block, state.frame.index))
            && let Some((value, ty)) = assigned(vm, state, step.index)
        {
            step.values.push_back(reading(vm, state, value, ty));
            step.values.drain(..step.values.len().saturating_sub(VALUES_KEPT));
            step.count += 1;
        }
    }
    None
}

/// What the instruction that has just run gave to a variable, or stored.
fn assigned<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, index: usize) -> Option<(Value, Scalar)> {
    let function = state.frame.function;
    match &function.blocks[state.frame.block.index()].instructions.get(index)?.0 {
        Instruction::Unset { .. } => None,
        // A bit-field keeps only part of the value.
        Instruction::Store { value, access, .. } if access.bits.is_none() => {
            let value = match value {
                Operand::Register(register) => state.frame.registers[register.index()],
                other => vm.operand(state, *other, access.ty).ok()?,
            };
            Some((value, access.ty))
        }
        other => {
            let register = other.result().filter(|it| function.registers[it.index()].name.is_some())?;
            Some((state.frame.registers[register.index()], function.registers[register.index()].ty))
        }
    }
}

fn reading<'p>(vm: &mut Machine<'p>, state: &State<'p>, value: Value, ty: Scalar) -> Reading {
    match if ty == Scalar::Pointer { vm.resolve(state, value) } else { value } {
        Value::Pointer(pointer) if ty == Scalar::Pointer => pointer_reading(vm, state, pointer),
        Value::Bits(bits) if !vm.depends_on_an_address(bits) => {
            match bits.eval(&vm.terms, vm.witness(state)) {
                0 if ty == Scalar::Pointer => Reading::Null,
                _ if ty == Scalar::Pointer => Reading::Elsewhere,
                number => Reading::Number(Variable::new(ty, Provenance::Plain).datum(number), ty),
            }
        }
        _ => Reading::Unknown,
    }
}

fn pointer_reading<'p>(vm: &Machine<'p>, state: &State<'p>, pointer: Pointer) -> Reading {
    let eval = |bits: Bits| bits.eval(&vm.terms, vm.witness(state));
    let (block, shared) = (state.memory.get(pointer.object), vm.inputs.object(pointer.object));
    if block.map(|it| it.null).into_iter().chain(shared.map(|it| it.null)).any(|null| eval(null) != 0) {
        return Reading::Null;
    }
    let offset = eval(pointer.offset) as i64;
    if let Some(input) = shared.filter(|it| it.kind == Kind::Pointee) {
        let stride = vm.program.types(input.element).size(input.element.id).unwrap_or(1).max(1) as i64;
        let element = Reading::Input { name: input.name.clone(), index: offset / stride };
        return if offset % stride == 0 { element } else { Reading::Elsewhere };
    }
    let name = shared.map(|it| &it.name).or(block.and_then(|it| it.name.as_ref()));
    let is_identifier = |name: &&Name| name.chars().all(|it| it.is_alphanumeric() || it == '_');
    name.filter(is_identifier).filter(|_| offset == 0).cloned().map_or(Reading::Elsewhere, Reading::Address)
}
