//! `setjmp` and `longjmp`. A jump out of the function ends a path. One back into it is not followed.

use super::{Reply, Site, int, notify};
use crate::CutReason;
use crate::machine::{Flow, Halt, Machine};
use crate::state::State;
use crate::value::Bits;

const SECOND_RETURN: &str = "a jump back to `setjmp`";

pub(super) fn model_jumps<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    match site.name {
        "setjmp" | "_setjmp" | "__sigsetjmp" | "sigsetjmp" | "__builtin_setjmp" => {
            vm.live_object(state, site.value(0)?)?;
            // Any outside call or signal handler may jump here, so the paths are never all known.
            vm.record_cut(state, CutReason::Unsupported(SECOND_RETURN.into()));
            state.world_mut().has_jump_target = true;
            Ok(Reply::Number(Bits::Known(0), int(vm)))
        }
        "longjmp" | "_longjmp" | "siglongjmp" | "__builtin_longjmp" => {
            if state.world.has_jump_target {
                return Err(Halt::unsupported(SECOND_RETURN));
            }
            let buffer = vm.live_object(state, site.value(0)?)?;
            if !vm.inputs.is_input(buffer.object) {
                return Err(Halt::unsupported("`longjmp` to a buffer that no `setjmp` has filled"));
            }
            vm.assumptions.insert("`longjmp` leads to a `setjmp` in a caller".into());
            state.world_mut().has_jumped_out = true;
            notify(vm, state, &Site { never_returns: true, ..*site })
        }
        _ => Ok(Reply::Pass),
    }
}
