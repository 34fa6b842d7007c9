//! `malloc` and `free`. An allocation may fail only where the code tests for that: one that is used
//! untested is taken to have succeeded.

use pathlens_solver::BinaryOp;

use super::errno::{INVALID_ARGUMENT, NO_MEMORY, set_errno_if};
use super::memory::settle_size;
use super::{Reply, SIZE, Site, size_argument};
use crate::faults::Check;
use crate::inputs::Provenance;
use crate::machine::{Detail, Flow, Halt, Machine};
use crate::memory::access::{Intent, is_freed};
use crate::memory::outside::answers::{most_bytes, next_answer};
use crate::memory::outside::overlap::note_free;
use crate::state::{
    Allocation, Block, Cell, Content, Extent, LARGEST_OBJECT, State, Storage, is_within_reach,
};
use crate::value::{BYTE, Bits, Calculator, OFFSET_BITS, ObjectId, POINTER, Pointer, Value};
use crate::{FaultKind, Input, Label, Route};

pub(super) fn model_allocation<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
    let object = match site.name {
        "malloc" => {
            let size = size_argument(vm, state, site, 0)?;
            allocate(vm, state, site.name, size)?
        }
        "aligned_alloc" | "memalign" => {
            let (alignment, size) = (size_argument(vm, state, site, 0)?, size_argument(vm, state, site, 1)?);
            allocate_aligned(vm, state, site.name, size, alignment)?
        }
        "calloc" => {
            let size = product(vm, state, site, 0)?;
            let object = allocate(vm, state, site.name, size)?;
            let end = if let Bits::Known(size @ ..LARGEST_OBJECT) = size { size } else { LARGEST_OBJECT };
            let zeros = Cell { start: 0, end: end as i64, content: Content::Fill(Bits::Known(0)) };
            vm.put(state, object, zeros);
            object
        }
        "realloc" | "reallocarray" => {
            let size_at = if site.name == "realloc" { size_argument } else { product };
            let size = size_at(vm, state, site, 1)?;
            return reallocate(vm, state, site.value(0)?, size);
        }
        "posix_memalign" => {
            let (to, size) = (site.value(0)?, size_argument(vm, state, site, 2)?);
            let alignment = size_argument(vm, state, site, 1)?;
            let below = vm.terms.on_offsets(BinaryOp::Sub, alignment, Bits::Known(1));
            let shared = vm.terms.on_offsets(BinaryOp::And, alignment, below);
            let is_power = vm.terms.equals(OFFSET_BITS, shared, 0);
            let is_enough =
                vm.terms.on_offsets(BinaryOp::ULe, Bits::Known(vm.size_of(POINTER.ty)), alignment);
            let is_valid = vm.terms.both(is_power, is_enough);
            if !vm.decide(state, is_valid) {
                return Ok(Reply::Number(Bits::Known(INVALID_ARGUMENT), SIZE));
            }
            vm.locate(state, to, vm.size_of(POINTER.ty), Intent::Write)?;
            let object = allocate_aligned(vm, state, site.name, size, alignment)?;
            vm.store(state, to, Pointer::to(object).into(), POINTER)?;
            let fails = vm.is_null(state, object);
            let code = vm.terms.choose(fails, OFFSET_BITS, Bits::Known(NO_MEMORY), Bits::Known(0));
            return Ok(Reply::Number(code, SIZE));
        }
        "free" => {
            if let Some(object) = freeable(vm, state, site.value(0)?)? {
                mark_freed(vm, state, object, Bits::TRUE);
            }
            return Ok(Reply::Nothing);
        }
        "alloca" | "__builtin_alloca" => {
            let size = size_argument(vm, state, site, 0)?;
            return vm.allocate_on_stack(state, size, 1).map(Reply::Value);
        }
        _ => return Ok(Reply::Pass),
    };
    Ok(Reply::Value(Pointer::to(object).into()))
}

pub(super) fn allocate<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    function: &str,
    size: Bits,
) -> Flow<ObjectId> {
    let name = next_answer(state, &Label::outside(&format!("{function}()"))).name;
    // By number, so that the same ones fail in every version, whichever functions make them.
    let input = Route::Answer(Input::allocator(), state.world.allocations.len() as u32 + 1).into();
    let label = Label { input, name: format!("{name} == NULL") };
    let mut fails = vm.plain_variable(&label, 1, false, Provenance::Allocation);
    let fits = vm.terms.on_offsets(BinaryOp::ULt, size, Bits::Known(LARGEST_OBJECT));
    if vm.scrutiny.is_some() {
        // The other version may ask for a size that does fit.
        let is_too_large = vm.terms.negate(fits);
        let is_too_large = vm.simplify(state, is_too_large);
        fails = vm.terms.either(fails, is_too_large);
    } else {
        let is_possible = vm.terms.either(fails, fits);
        vm.assume(state, is_possible)?;
    }
    let block = Block::new(None, Storage::Heap(state.frame.spot()), Extent::Sized(size), None);
    let object = state.memory.make(Block { null: fails, ..block });
    state.frame.allocations.push(object);
    state.world_mut().allocations.push(Allocation { name: name.into(), fails, size });
    set_errno_if(vm, state, fails, NO_MEMORY);
    Ok(object)
}

fn allocate_aligned<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    function: &str,
    size: Bits,
    alignment: Bits,
) -> Flow<ObjectId> {
    let object = allocate(vm, state, function, size)?;
    state.memory.get_mut(object).into_iter().for_each(|block| block.alignment = Some(alignment));
    Ok(object)
}

/// The product of two arguments, or a size too large for any object.
fn product<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, site: &Site, first: usize) -> Flow<Bits> {
    let (count, size) = (size_argument(vm, state, site, first)?, size_argument(vm, state, site, first + 1)?);
    let (count_limit, size_limit) = match (count, size) {
        (_, Bits::Known(size)) => (LARGEST_OBJECT / size.max(1), u64::MAX),
        (Bits::Known(count), _) => (u64::MAX, LARGEST_OBJECT / count.max(1)),
        _ => (u32::MAX.into(), u32::MAX.into()),
    };
    let count_fits = vm.terms.on_offsets(BinaryOp::ULe, count, Bits::Known(count_limit));
    let size_fits = vm.terms.on_offsets(BinaryOp::ULe, size, Bits::Known(size_limit));
    let fits = vm.terms.both(count_fits, size_fits);
    let fits = vm.simplify(state, fits);
    let product = vm.terms.on_offsets(BinaryOp::Mul, count, size);
    Ok(vm.terms.choose(fits, OFFSET_BITS, product, Bits::Known(LARGEST_OBJECT)))
}

fn reallocate<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, old: Value, size: Bits) -> Flow<Reply> {
    let old = freeable(vm, state, old)?;
    let is_empty = vm.terms.equals(OFFSET_BITS, size, 0);
    let is_empty = vm.simplify(state, is_empty);
    if let (Some(old), Bits::TRUE) = (old, is_empty) {
        mark_freed(vm, state, old, Bits::TRUE);
        return Ok(Reply::Value(Value::ZERO));
    }
    let kept = old.map(|old| bytes_kept(vm, state, old, size)).transpose()?;
    let new = allocate(vm, state, "realloc", size)?;
    if let Some((old, kept)) = old.zip(kept) {
        let element = vm.block_mut(state, old).and_then(|block| block.element);
        vm.transfer(state, (old, 0), (new, 0), kept);
        let Some(block) = state.memory.get_mut(new) else { return Ok(Reply::Nothing) };
        block.element = element.filter(|ty| vm.program.types(*ty).size(ty.id).is_some());
        // For a size of 0, glibc frees the block and returns null.
        let (fails, is_any) = (block.null, vm.terms.negate(is_empty));
        let is_possible = vm.terms.either(fails, is_any);
        vm.assume(state, is_possible)?;
        let succeeds = vm.terms.negate(fails);
        let is_freed = vm.terms.either(succeeds, is_empty);
        mark_freed(vm, state, old, is_freed);
    }
    Ok(Reply::Value(Pointer::to(new).into()))
}

/// How many bytes to copy to a block of `size`. Where inputs decide the old size, cells may lie past it, as those
/// of `calloc` do. If the new block would show them, the path forks on that size.
fn bytes_kept<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, old: ObjectId, size: Bits) -> Flow<u64> {
    let wanted = if let Bits::Known(size) = size { size } else { LARGEST_OBJECT };
    let Some(block) = state.memory.get(old) else { return Ok(wanted.min(LARGEST_OBJECT)) };
    let most = most_bytes(block).min(wanted);
    let last = block.written.all().iter().rfind(|cell| cell.content != Content::Unset);
    let (Extent::Sized(own @ Bits::Term(_)), Some(&Cell { end, .. })) = (block.extent, last) else {
        return Ok(most);
    };
    let has_surplus = vm.terms.on_offsets(BinaryOp::ULt, own, Bits::offset(end));
    let grows = vm.terms.on_offsets(BinaryOp::ULt, own, size);
    let shows_surplus = vm.terms.both(has_surplus, grows);
    // The fork would set a size of 0 apart, and so make an alarm of the usual `free` after a failure.
    let is_empty = vm.terms.equals(OFFSET_BITS, size, 0);
    if vm.scrutiny.is_none() && vm.is_possible(state, shows_surplus) && vm.is_possible(state, is_empty) {
        vm.assumptions.insert("`realloc` is not asked for 0 bytes".into());
        let is_any = vm.terms.negate(is_empty);
        vm.assume(state, is_any)?;
    }
    if vm.decide(state, shows_surplus) { settle_size(vm, state, own, &[]) } else { Ok(most) }
}

/// The object that a pointer may free; `None` for null.
fn freeable<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, address: Value) -> Flow<Option<ObjectId>> {
    let pointer = match vm.resolve(state, address) {
        Value::ZERO => return Ok(None),
        Value::Pointer(pointer) => pointer,
        Value::Bits(Bits::Term(_)) => {
            return Err(Halt::unsupported("freeing a pointer made from an integer"));
        }
        _ => return Err(vm.fail(state, FaultKind::InvalidFree, Detail::None)),
    };
    if vm.is_null(state, pointer.object) == Bits::TRUE {
        return Ok(None);
    }
    let is_input = vm.inputs.pointee(pointer.object).is_some();
    let block = state.memory.get(pointer.object);
    if !is_input && !block.is_some_and(|block| matches!(block.storage, Storage::Heap(_))) {
        // An input that was found equal to a global is the caller's mistake, if it is one.
        let detail = if address == pointer.into() { Detail::Own(None) } else { Detail::None };
        return Err(vm.fail(state, FaultKind::InvalidFree, detail));
    }
    if is_freed(vm, state, pointer.object)? {
        return Err(vm.fail(state, FaultKind::DoubleFree, Detail::Freed(pointer.object)));
    }
    // An input may itself point into the middle of its block, as past a header.
    let (start, detail) =
        if is_input { (BinaryOp::SLe, Detail::None) } else { (BinaryOp::Eq, Detail::Own(None)) };
    let is_start = vm.terms.on_offsets(start, pointer.offset, Bits::Known(0));
    vm.require(state, Check::new(FaultKind::InvalidFree, is_start, detail))?;
    if let (true, Bits::Known(offset @ 1..)) = (is_input, pointer.offset)
        && is_within_reach(offset as i64)
    {
        // A test's block has to start there.
        vm.read(state, pointer.object, offset as i64, BYTE);
    }
    Ok(Some(pointer.object))
}

fn mark_freed<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, object: ObjectId, freed: Bits) {
    if let Some(block) = vm.block_mut(state, object) {
        block.freed = freed;
        note_free(vm, state, object);
    }
}
