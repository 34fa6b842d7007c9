//! What one object of one version is and holds, at the moment that is being compared.

use pathlens_exec::inputs::{Kind, leaves, spell_steps};
use pathlens_exec::memory::bytes::cover;
use pathlens_exec::memory::outside::visit::{element_of, global_of, left_by};
use pathlens_exec::state::{Cell, Extent, LARGEST_OBJECT, Storage};
use pathlens_exec::value::{Bits, Calculator, ObjectId, Value};
use pathlens_ir::{BitField, Definition, Scalar, TypeRef};
use pathlens_search::{Route, Step};

use super::comparer::{Comparer, Holder};

/// An offset past the end of any object.
pub(super) const FAR: i64 = LARGEST_OBJECT as i64;

impl Comparer<'_, '_> {
    pub(super) fn null(&mut self, holder: Holder) -> Bits {
        let (machine, end) = self.side(holder.side);
        let null = machine.is_null(&end.state, holder.object);
        self.bits(holder.side, null)
    }

    /// Whether an object is data that starts with other contents than its counterpart.
    pub(super) fn has_changed(&self, holder: Holder) -> bool {
        let Some(&Kind::Constant { symbol, .. }) = self.shared(holder).map(|it| &it.kind) else {
            return false;
        };
        let old = self.twins.twin(holder.side).in_old_version(symbol);
        old.is_none_or(|old| self.twins.pair.changed_data.contains(&old))
    }

    /// In bytes.
    pub(super) fn size(&mut self, holder: Holder) -> Option<Bits> {
        let machine = self.machine(holder.side);
        if let Some(at) = global_of(machine, holder.object)
            && let Definition::Data(data) = &machine.program.symbol(at).definition
            && machine.program.symbol(at).name.starts_with('.')
            && !data.positions.is_empty()
        {
            let last = machine.without_positions(at, data).bytes.iter().rposition(|it| *it != 0)?;
            return Some(Bits::Known(last as u64 + 2));
        }
        match self.shared(holder).map(|it| it.extent).or(self.block(holder).map(|it| it.extent))? {
            Extent::Sized(size) => Some(self.bits(holder.side, size)),
            _ => None,
        }
    }

    pub(super) fn lives(&mut self, holder: Holder) -> Bits {
        let freed = match self.block(holder) {
            Some(block) => block.freed,
            None => Bits::Known(self.input_of(holder).is_none().into()),
        };
        let freed = self.bits(holder.side, freed);
        self.terms().negate(freed)
    }

    pub(super) fn is_heap(&self, holder: Holder) -> bool {
        self.block(holder).is_some_and(|block| matches!(block.storage, Storage::Heap(_)))
    }

    pub(super) fn is_read_only(&self, holder: Holder) -> bool {
        let machine = self.machine(holder.side);
        let is_constant = |ty: TypeRef| machine.program.types(ty).qualifiers(ty.id).constant;
        let element = element_of(machine, &self.sights[holder.side].memory, holder.object);
        matches!(machine.inputs.kind(holder.object), Some(Kind::Constant { is_writable: false, .. }))
            || (!self.is_heap(holder) && element.is_some_and(is_constant))
    }

    /// From a byte to where the contents come from somewhere else.
    pub(super) fn cell(&mut self, holder: Holder, start: i64) -> Cell {
        let block = self.block(holder).filter(|_| !holder.is_pristine);
        let end = match block.and_then(|block| block.written.within(start, i64::MAX).first()) {
            Some(cell) if cell.start <= start => return cell.clip(start, cell.end),
            next => next.map_or(start.saturating_add(FAR), |cell| cell.start),
        };
        cover(None, self.source(holder), start, end)[0]
    }

    fn source(&mut self, holder: Holder) -> ObjectId {
        let events = self.sights[holder.side].events;
        let (machine, end) = self.side(holder.side);
        left_by(machine, &end.state.world.calls[..events], holder.object)
    }

    pub(super) fn read(&mut self, holder: Holder, at: i64, scalar: Scalar, bits: Option<BitField>) -> Value {
        let (sight, source) = (self.sights[holder.side].clone(), self.source(holder));
        let written =
            sight.memory.get(holder.object).filter(|_| !holder.is_pristine).map(|block| &block.written);
        let (machine, end) = self.side(holder.side);
        let storage =
            bits.map_or(scalar, |field| Scalar::Int { bits: field.bytes() as u32 * 8, signed: false });
        let cells = cover(written, source, at, at + machine.size_of(storage) as i64);
        match (machine.assemble(&mut end.state, &cells, storage), bits) {
            (Value::Bits(all), Some(field)) => {
                let own = machine.terms.slice(all, machine.width(storage), field.shift, field.width);
                machine.terms.cast(own, field.width, machine.width(scalar), scalar.is_signed()).into()
            }
            (value, _) => value,
        }
    }

    /// In backquotes. `None` if it has no name.
    pub(super) fn place_name(&self, holder: Holder, start: i64, bits: Option<BitField>) -> Option<String> {
        let (machine, shared, block) = (self.machine(holder.side), self.shared(holder), self.block(holder));
        let mut leaves = match shared {
            Some(_) => machine.leaves_of(&self.ends[holder.side].state, holder.object, start..start + 1, 16),
            None => leaves(machine.program, block?.element?, (0, true), start..start + 1, 16),
        };
        leaves.retain(|leaf| bits.is_none() || leaf.bits == bits);
        let steps = &leaves.first()?.steps;
        let name = match (shared, block.and_then(|block| block.name.as_ref()), &steps[..]) {
            (Some(shared), ..) if matches!(shared.input.route(), Route::Global(key) if key.starts_with('.')) =>
            {
                return None;
            }
            (Some(shared), ..) => machine.leaf_name(shared, steps),
            (None, Some(name), [Step::Index(0), rest @ ..]) => format!("{name}{}", spell_steps(rest)),
            (None, _, [Step::Index(0), rest @ ..]) if !rest.is_empty() => spell_steps(rest),
            (None, ..) => spell_steps(steps),
        };
        Some(format!("`{name}`"))
    }
}
