//! `setjmp` and `longjmp`. A jump back to a `setjmp` of the path is followed, and one out of the function ends the path.

use super::{Reply, Site, argument, int, notify};
use crate::CutReason;
use crate::machine::{Flow, Halt, Machine};
use crate::run::frames::{deliver, unwind};
use crate::state::{Cell, Content, JumpTarget, State};
use crate::value::{Bits, Calculator, ObjectId, Pointer, Value};

pub(super) fn model_jumps<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    match site.name {
        "setjmp" | "_setjmp" | "__sigsetjmp" | "sigsetjmp" | "__builtin_setjmp" => {
            let (buffer, cells) = buffer(vm, state, site)?;
            // A signal handler can get at this one.
            if matches!(buffer.object, ObjectId::Shared(_)) {
                vm.record_cut(state, CutReason::Jump);
            }
            let frame = &state.frame;
            let target = JumpTarget {
                buffer,
                cells,
                call: (frame.depth, frame.block, frame.index),
                registers: frame.registers.clone(),
            };
            let targets = &mut state.world_mut().jump_targets;
            targets.retain(|it| it.buffer != buffer);
            targets.push(target);
            Ok(Reply::Number(Bits::Known(0), int(vm)))
        }
        "longjmp" | "_longjmp" | "siglongjmp" | "__builtin_longjmp" => {
            let (buffer, cells) = buffer(vm, state, site)?;
            let is_cleared = cells.iter().all(|cell| matches!(cell.content, Content::Fill(_)));
            match state.world.jump_targets.iter().find(|it| it.buffer == buffer) {
                Some(target) if is_cleared && target.cells == cells => {
                    return jump_back(vm, state, site, target.clone());
                }
                None if vm.inputs.is_input(buffer.object)
                    && (cells.is_empty() || state.world.jump_targets.is_empty()) => {}
                None if state.world.jump_targets.is_empty() => {
                    return Err(Halt::unsupported("`longjmp` to a buffer that no `setjmp` has filled"));
                }
                _ => return Err(Halt::unsupported("`longjmp` to a buffer that was copied")),
            }
            vm.assumptions.insert("`longjmp` leads to a `setjmp` in a caller".into());
            state.world_mut().has_jumped_out = true;
            notify(vm, state, &Site { never_returns: true, ..*site })
        }
        _ => Ok(Reply::Pass),
    }
}

/// With what the path has written at its start.
fn buffer<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<(Pointer, Vec<Cell>)> {
    let Pointer { object, offset } = vm.live_object(state, site.value(0)?)?;
    let start = vm.settle(state, offset)?;
    let cells = state
        .memory
        .get(object)
        .map_or(&[][..], |block| block.written.within(start, start.saturating_add(1)));
    Ok((
        Pointer { object, offset: Bits::offset(start) },
        cells.iter().map(|it| it.clip(start, start.saturating_add(1))).collect(),
    ))
}

fn jump_back<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    site: &Site,
    target: JumpTarget,
) -> Flow<Reply> {
    let (width, value) = (vm.width(int(vm)), argument(vm, state, site, 1, int(vm))?);
    let is_zero = vm.terms.equals(width, value, 0);
    let value = vm.terms.choose(is_zero, width, Bits::Known(1), value);
    let (depth, block, index) = target.call;
    unwind(state, depth);
    let frame = &mut state.frame;
    (frame.block, frame.index) = (block, index);
    let mut registers = frame.function.registers.iter().zip(&frame.registers).zip(&target.registers);
    if registers.any(|((info, now), then)| info.name.is_some() && now != then && *then != Value::Unset) {
        state.note_caveat("a local that is not `volatile` changes between `setjmp` and `longjmp`");
    }
    // A temporary that the call's own statement needs may have been used for another since.
    let frame = &mut state.frame;
    let temporaries = frame.function.registers.iter().zip(&mut frame.registers).zip(target.registers);
    temporaries.filter(|((info, _), _)| info.name.is_none()).for_each(|((_, now), then)| *now = then);
    deliver(vm, state, value.into(), site.arguments[1].1).map(|()| Reply::Suspended)
}
