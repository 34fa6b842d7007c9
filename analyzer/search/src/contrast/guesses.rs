//! What a search guesses of globals and pointers, and a comparison may have to do without.

use pathlens_ir::{Definition, SymbolRef};

use super::hazard::Kind;
use super::{Hazard, Start};
use crate::inputs::{Label, Layouts, Leaf, Shape, Shared, number_at};
use crate::machine::Machine;
use crate::memory::Extent;
use crate::state::State;
use crate::value::{Bits, Calculator, ObjectId, Pointer, Value, mask};
use crate::{Input, Route};

impl<'p> Machine<'p> {
    /// Whether writable data is as it starts, and so is no input. If only a hazard keeps it from that, that is added.
    pub(crate) fn has_initial_value(&self, at: SymbolRef, label: &Label, hazards: &mut Vec<Hazard>) -> bool {
        let (is_public, is_written) = (self.program.symbol(at).is_public, self.is_written(at));
        // What only one version has cannot be given a value that is sure to be reachable.
        let is_guess = if is_written { self.is_own_static(at) } else { is_public };
        if self.is_at_start_up() || !is_guess {
            return self.is_at_start_up() || !is_written;
        }
        hazards.extend(self.hazard(Kind::Set(label.input.clone()), || match is_written {
            true => format!("`{}` has changed since start-up", label.name),
            false => format!("other code sets `{}`", label.name),
        }));
        hazards.is_empty()
    }

    /// By the code of either version.
    pub(super) fn is_written(&self, at: SymbolRef) -> bool {
        let by_other =
            |twin: &super::Twin| Some(twin.other().request.program.is_written(twin.counterpart(at)?));
        self.program.is_written(at) || self.twin.as_ref().and_then(by_other) == Some(true)
    }

    /// Whether it is private data that the other version lacks.
    pub(super) fn is_own_static(&self, at: SymbolRef) -> bool {
        !self.program.symbol(at).is_public
            && self.twin.as_ref().is_some_and(|twin| twin.counterpart(at).is_none())
    }

    /// Whether a function pointer in a global may have another target than its first.
    pub(crate) fn may_be_set(&mut self, object: ObjectId, pointer: &Label) -> bool {
        let hazard = self.hazard(Kind::Set(pointer.input.clone()), || {
            format!("`{}` is set to another function", pointer.name)
        });
        self.shared_mut(object).zip(hazard).map(|(shared, hazard)| shared.hazards.push(hazard)).is_some()
    }

    /// Whether a scalar of a global has to be at its initial value, since the edit changed that.
    pub(crate) fn starts_anew(&self, at: SymbolRef, leaf: &Leaf) -> bool {
        let Some(twin) = self.twin.as_ref().filter(|_| self.start() == Start::BeforeAnyWrite) else {
            return false;
        };
        let Some(theirs) = twin.counterpart(at) else { return false };
        let (other, naming) = (twin.other().request.program, twin.own().naming);
        let (Definition::Data(data), Definition::Data(other_data)) =
            (&self.program.symbol(at).definition, &other.symbol(theirs).definition)
        else {
            return false;
        };
        let shape = |element| Shape { element, is_indexed: false };
        let parts = self.layouts.parts_at(shape(self.program.type_of(at)), leaf.offset);
        let Some(own) = parts.into_iter().find(|part| part.bits == leaf.bits) else { return false };
        let hops = own.hops.iter().map(|hop| hop.renamed(naming)).collect();
        let Some(part) = Layouts::new(other).locate(shape(other.type_of(theirs)), hops) else { return false };
        let start = part.start + leaf.offset - own.start;
        let size = if own.scalar.is_some() { (part.end - part.start).min(16) } else { leaf.size as i64 };
        let number = |data, start, size, bits: Option<pathlens_ir::BitField>| {
            let all = number_at(self.program.target(), data, start..start + size);
            bits.map_or(all, |field| all >> field.shift & mask(field.width))
        };
        let target = |program: &pathlens_ir::Program, data: &pathlens_ir::Data, unit, start: i64| {
            let address = data.addresses.iter().find(|address| address.at as i64 == start)?;
            Some((program.key(program.resolve(unit, address.symbol)).clone(), address.addend))
        };
        number(data, leaf.offset, leaf.size as i64, leaf.bits) != number(other_data, start, size, part.bits)
            || target(self.program, data, at.unit, leaf.offset)
                .map(|(key, addend)| (naming.symbol(&key), addend))
                != target(other, other_data, theirs.unit, start)
    }

    /// Where a pointer input leads, if the premises put its object inside a parameter's.
    pub(crate) fn merged_into(&mut self, state: &mut State<'p>, object: &Input) -> Option<Pointer> {
        let twin = self.twin.as_ref()?;
        let merge = twin.pair.premises.merge.as_ref().filter(|it| it.loose == twin.in_new_version(object))?;
        let parameter = *self.inputs.parameters.get(merge.anchor)?;
        let Value::Pointer(anchor) = self.read_initial(state, parameter, 0, pathlens_ir::Scalar::Pointer)
        else {
            return None;
        };
        Some(self.terms.advance(anchor, Bits::offset(merge.offset)))
    }

    /// Drops the guess of a pointee's length, where a hazard or a second pointer into it makes that wrong.
    pub(crate) fn doubt_extent(&mut self, shared: &mut Shared) {
        let Some(twin) = self.twin.as_ref().filter(|_| shared.extent != Extent::Unknown) else { return };
        let is_anchor = twin.pair.premises.merge.as_ref().is_some_and(|merge| {
            shared.input == Input::from(Route::Parameter(merge.anchor)).then(Route::Target)
                && (merge.offset != 0 || shared.extent != Extent::Terminated)
        });
        let hazard = self.hazard(Kind::Longer(shared.input.clone()), || match &shared.length_name {
            Some(length) => format!("`{}` has more than `{length}` elements", shared.name),
            None => format!("`{}` goes on past its terminator", shared.name),
        });
        let hazard = hazard.filter(|_| shared.certainty < crate::inputs::Certainty::Indexed);
        if is_anchor || hazard.is_some() {
            shared.extent = Extent::Unknown;
        }
        shared.hazards.extend(hazard);
    }

    /// The later version is about to use a pointer input, which the earlier one may have left alone.
    pub(crate) fn suspect_null(&mut self, state: &State<'p>, object: ObjectId, null: Bits) {
        let Some(shared) =
            self.inputs.pointee(object).filter(|_| self.is_later_twin() && null != Bits::FALSE)
        else {
            return;
        };
        if let Some(hazard) =
            self.hazard(Kind::Null(shared.input.clone()), || format!("`{}` is null", shared.name))
            && !self.is_ambient(object)
            && self.is_possible(state, null)
            && let Some(twin) = &mut self.twin
        {
            twin.suspects.push(hazard);
        }
    }

    /// Notes how far into a pointee an access may go.
    pub(crate) fn note_touch(&mut self, state: &mut State<'p>, at: Pointer, size: Bits) {
        if !self.minds_hazards() || self.inputs.pointee(at.object).is_none() {
            return;
        }
        let range = |bits| match bits {
            Bits::Known(value) => (value as i64, value as i64),
            Bits::Term(term) => {
                let (low, high) = state.constraints.signed_range(&self.terms, term);
                (low as i64, high as i64)
            }
        };
        let ((low, high), (_, size)) = (range(at.offset), range(size));
        if let Some(block) = state.memory.get_mut(at.object) {
            block.touched = (block.touched.0.min(low), block.touched.1.max(high.saturating_add(size)));
        }
    }
}
