//! Traces an input with answers from outside, registers or pointers that coincide, a step at a time.

use std::sync::Arc;

use pathlens_exec::concrete::{Happening, Moment, Shown, assigned};
use pathlens_exec::inputs::{Kind, Provenance, Variable};
use pathlens_exec::machine::{Halt, Machine};
use pathlens_exec::run::preludes::first_state;
use pathlens_exec::state::{Frame, State};
use pathlens_exec::value::{Bits, Pointer, Value};
use pathlens_ir::{Operand, Program, Scalar, SymbolRef};

use super::Trace;
use crate::driver::Driver;
use crate::run::{Leave, Notes};
use crate::strategy::Lanes;
use crate::{Request, Seed, Stop};

pub(super) fn trace(program: &Program, function: SymbolRef, seed: &Seed, stop: &Stop) -> Option<Trace> {
    let request =
        Request { seeds: std::slice::from_ref(seed), stop: stop.clone(), ..Request::new(program, function) };
    let mut vm = request.machine_for_one(&Arc::default());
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
    // The step under way in each frame. A call stays there until its callee returns.
    let (mut trace, mut under_way, base) = (Trace::default(), vec![], run.state.frame.depth);
    while vm.interruption().is_none() {
        let Frame { symbol: function, block, index, depth, .. } = run.state.frame;
        trace.add(vm.program, Moment { function, block, index, happening: Happening::Begins });
        under_way.truncate(depth.saturating_sub(base) as usize);
        under_way.push((block, index + 1));
        let (advanced, state) = (driver.advance(vm, &mut run, 1), &mut run.state);
        if let Err(Leave::Halted(halt)) = advanced {
            let course = vm.trails.course(state.trail);
            trace.ways = course
                .decisions()
                .iter()
                .map(|it| (it.context.function.clone(), it.site, it.way.clone()))
                .collect();
            trace.has_ended = matches!(halt, Halt::Returned(_) | Halt::Exited(_));
            return Some((halt, trace));
        }
        let Frame { symbol: function, block, index, depth, .. } = state.frame;
        if under_way.get(depth.saturating_sub(base) as usize) == Some(&(block, index))
            && let Some(value) = last_assigned(vm, state)
        {
            trace.add(
                vm.program,
                Moment { function, block, index: index - 1, happening: Happening::Assigns(value) },
            );
        }
    }
    None
}

fn last_assigned<'p>(vm: &mut Machine<'p>, state: &mut State<'p>) -> Option<Shown> {
    let Frame { function, block, index, .. } = state.frame;
    let (operand, ty) = assigned(function, function.blocks[block.index()].instructions.get(index - 1)?)?;
    let value = match operand {
        Operand::Register(register) => state.frame.registers[register.index()],
        other => vm.operand(state, other, ty).ok()?,
    };
    Some(reading(vm, state, value, ty))
}

fn reading<'p>(vm: &mut Machine<'p>, state: &State<'p>, value: Value, ty: Scalar) -> Shown {
    match if ty == Scalar::Pointer { vm.resolve(state, value) } else { value } {
        Value::Pointer(pointer) if ty == Scalar::Pointer => pointer_reading(vm, state, pointer),
        Value::Bits(bits) if !vm.depends_on_an_address(bits) => {
            match bits.eval(&vm.terms, vm.witness(state)) {
                0 if ty == Scalar::Pointer => Shown::Null,
                _ if ty == Scalar::Pointer => Shown::Elsewhere,
                number => Shown::Number(Variable::new(ty, Provenance::Plain).datum(number), ty),
            }
        }
        _ => Shown::Unknown,
    }
}

fn pointer_reading<'p>(vm: &Machine<'p>, state: &State<'p>, pointer: Pointer) -> Shown {
    let eval = |bits: Bits| bits.eval(&vm.terms, vm.witness(state));
    let (block, shared) = (state.memory.get(pointer.object), vm.inputs.object(pointer.object));
    if block.map(|it| it.null).into_iter().chain(shared.map(|it| it.null)).any(|null| eval(null) != 0) {
        return Shown::Null;
    }
    let offset = eval(pointer.offset) as i64;
    match shared {
        Some(input) if input.kind == Kind::Pointee => {
            Shown::element(&input.name, offset, vm.program.types(input.element).size(input.element.id))
        }
        _ => Shown::address(
            shared.map(|it| &it.name).or(block.and_then(|it| it.name.as_ref())).filter(|_| offset == 0),
        ),
    }
}
