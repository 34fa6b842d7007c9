//! `strtok` and `strsep`, which cut a string into pieces.

use super::scan::write_bytes;
use super::strings::span_of;
use super::{Reply, SIZE, Site, is_surely_null, library_object, note_searched};
use crate::machine::{Flow, Halt, Machine};
use crate::memory::access::Intent;
use crate::state::State;
use crate::value::{Bits, Calculator, POINTER, Pointer, Value};

pub(crate) const POSITION: &str = "strtok's position";

pub(super) fn next_token<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    let saved = if site.name == "strtok_r" {
        site.value(2)?
    } else {
        let size = vm.size_of(POINTER.ty);
        let position = library_object(vm, state, POSITION, size, |vm, state, object| {
            vm.write(state, object, 0, POINTER.ty, Value::ZERO);
        });
        Pointer::to(position).into()
    };
    let text = match site.value(0)? {
        text if is_surely_null(vm, state, text) => vm.load(state, saved, POINTER)?,
        text => text,
    };
    if text == Value::ZERO {
        return Err(Halt::unsupported("`strtok` going on from a call that an earlier function made"));
    }
    let (skipped, first) = span_of(vm, state, text, site.value(1)?, true)?;
    let token = vm.offset(state, text, (skipped, SIZE), 1)?;
    let is_any = vm.terms.is_nonzero(8, first);
    if !vm.decide(state, is_any) {
        return vm.store(state, saved, token, POINTER).map(|()| Reply::Value(Value::ZERO));
    }
    let (next, _) = end_piece(vm, state, token, site.value(1)?, saved)?;
    vm.store(state, saved, next, POINTER).map(|()| Reply::Value(token))
}

pub(super) fn next_field<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    let saved = site.value(0)?;
    let field = vm.load(state, saved, POINTER)?;
    if is_surely_null(vm, state, field) {
        return Ok(Reply::Value(Value::ZERO));
    }
    let (next, is_more) = end_piece(vm, state, field, site.value(1)?, saved)?;
    vm.store(state, saved, if is_more { next } else { Value::ZERO }, POINTER)?;
    Ok(Reply::Value(field))
}

/// Terminates the piece at `start`. Gives what follows it, and whether a separator ended it.
fn end_piece<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    start: Value,
    separators: Value,
    saved: Value,
) -> Flow<(Value, bool)> {
    let (length, stop) = span_of(vm, state, start, separators, false)?;
    note_searched(state, start);
    let is_more = vm.terms.is_nonzero(8, stop);
    let is_more = vm.decide(state, is_more);
    let end = vm.offset(state, start, (length, SIZE), 1)?;
    // This may fork, which must come before the write.
    vm.locate(state, saved, vm.size_of(POINTER.ty), Intent::Write)?;
    if is_more {
        write_bytes(vm, state, end, &[Bits::Known(0)])?;
    }
    Ok((vm.offset(state, end, (Bits::Known(is_more.into()), SIZE), 1)?, is_more))
}
