//! `qsort` and `bsearch`, which call back into the program. The branches of a comparison function are
//! no decisions here: how often and in what order it runs is the library's business.

use std::cmp::Ordering;

use pathlens_ir::{CompareOp, Function, SymbolRef};
use pathlens_solver::BinaryOp;

use super::{Reply, SIZE, Site, int, size_argument};
use crate::machine::{Flow, Halt, Machine};
use crate::memory::access::Intent;
use crate::run::frames::enter;
use crate::state::{Sorting, State};
use crate::tree::trail::Event;
use crate::value::{Bits, Calculator, ObjectId, Value};

pub(super) fn model_sorting<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    let is_sort = match site.name {
        "qsort" => true,
        "bsearch" => false,
        _ => return Ok(Reply::Pass),
    };
    // `bsearch` takes its key before the arguments that both have.
    let first = usize::from(!is_sort);
    let (base, count) = (site.value(first)?, size_argument(vm, state, site, first + 1)?);
    let size = size_argument(vm, state, site, first + 2)?;
    let size = vm.pin(state, size)? as u64;
    if matches!(count, Bits::Term(_)) {
        let is_small = vm.terms.on_offsets(BinaryOp::ULe, count, Bits::Known(vm.budget.input_size.into()));
        vm.bound(state, is_small)?;
    }
    let count = vm.settle(state, count)? as u64;
    let element = |vm: &mut Machine<'p>, state: &mut State<'p>, index: u64| {
        vm.offset(state, base, (Bits::Known(index), SIZE), size as i64)
    };
    let answer = state.frame.sorting.and_then(|progress| progress.answer);
    let order = answer.map(|answer| order(vm, state, answer)).transpose()?;
    let start = if is_sort { (1, 1) } else { (0, count) };
    let (mut low, mut high) = state.frame.sorting.map_or(start, |progress| (progress.low, progress.high));
    let compared = if is_sort {
        if order.is_some_and(Ordering::is_gt) {
            let pair = element(vm, state, high - 1)?;
            swap_pair(vm, state, pair, size)?;
            high -= 1;
        }
        if order.is_some_and(|order| order.is_le() || high == 0) {
            (low, high) = (low + 1, low + 1);
        }
        if low >= count { None } else { Some([element(vm, state, high - 1)?, element(vm, state, high)?]) }
    } else {
        let middle = low.midpoint(high);
        match order {
            Some(Ordering::Equal) => {
                state.frame.sorting = None;
                return element(vm, state, middle).map(Reply::Value);
            }
            Some(Ordering::Less) => high = middle,
            Some(Ordering::Greater) => low = middle + 1,
            None => {}
        }
        if low >= high { None } else { Some([site.value(0)?, element(vm, state, low.midpoint(high))?]) }
    };
    state.frame.sorting = compared.map(|_| Sorting { low, high, answer: None });
    let Some(values) = compared else { return Ok(Reply::Value(Value::ZERO)) };
    // The comparison's branches part variants too, so the path's description must not rest on them.
    let always = vm.terms.constant(1, 1);
    vm.trails.push(&mut state.trail, Event::Variant(always));
    let comparison = vm.live_object(state, site.value(first + 3)?)?.object;
    let callee = body_of(vm, comparison).ok_or_else(|| {
        Halt::unsupported(&format!("`{}` with a comparison function that has no body", site.name))
    })?;
    enter(vm, state, callee, site.call.site, &values.map(|value| (value, site.arguments[0].1)))?;
    Ok(Reply::Suspended)
}

fn order<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, answer: Value) -> Flow<Ordering> {
    let answer = vm.as_bits(state, answer);
    let answer = answer.ok_or_else(|| Halt::unsupported("a comparison function that returns nothing"))?;
    for (op, order) in [(CompareOp::Gt, Ordering::Greater), (CompareOp::Lt, Ordering::Less)] {
        let holds = vm.compare(op, int(vm), answer, Bits::Known(0));
        if vm.decide(state, holds) {
            return Ok(order);
        }
    }
    Ok(Ordering::Equal)
}

fn swap_pair<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, pair: Value, size: u64) -> Flow {
    let (object, start) = vm.locate(state, pair, size * 2, Intent::Write)?;
    let (first, second) =
        (vm.snapshot(state, object, start, size), vm.snapshot(state, object, start + size as i64, size));
    first.into_iter().for_each(|cell| vm.put(state, object, cell.moved(size as i64)));
    second.into_iter().for_each(|cell| vm.put(state, object, cell.moved(-(size as i64))));
    Ok(())
}

fn body_of<'p>(vm: &Machine<'p>, object: ObjectId) -> Option<(SymbolRef, &'p Function)> {
    let at = vm.inputs.function(object)?;
    Some((at, vm.program.function(at)?))
}
