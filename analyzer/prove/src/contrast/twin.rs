//! One version's part in a comparison, and what its run has to know of the other.

use pathlens_exec::inputs::{Layouts, Leaf, Shape};
use pathlens_exec::machine::{Premises, Scrutiny};
use pathlens_exec::memory::inputs::initial::number_at;
use pathlens_exec::state::Frame;
use pathlens_flow::{Flow, Shape as Parameter, shapes};
use pathlens_ir::{BitField, Data, Definition, Program, SymbolRef};
use pathlens_search::Input;
use pathlens_solver::mask;

use super::{Pair, Version};

#[derive(Clone, Copy)]
pub(super) struct Twin<'p> {
    pub pair: &'p Pair<'p>,
    pub is_later: bool,
}

impl<'p> Twin<'p> {
    pub(super) fn own(self) -> &'p Version<'p> {
        if self.is_later { &self.pair.new } else { &self.pair.old }
    }

    fn other(self) -> &'p Version<'p> {
        Self { is_later: !self.is_later, ..self }.own()
    }

    /// The same function or data in the other version.
    pub(super) fn counterpart(self, at: SymbolRef) -> Option<SymbolRef> {
        let own = self.own();
        self.other().request.program.find(&own.naming.symbol(own.request.program.key(at)))
    }

    pub(super) fn in_old_version(self, at: SymbolRef) -> Option<SymbolRef> {
        if self.is_later { self.counterpart(at) } else { Some(at) }
    }
}

/// What either version shows holds for both, or a guess alone would tell them apart.
impl Scrutiny for Twin<'_> {
    fn premises(&self) -> &Premises<'_> {
        &self.pair.premises
    }

    fn flow(&self) -> &Flow<'_> {
        self.own().flow
    }

    fn avoids_faults(&self) -> bool {
        !self.is_later
    }

    fn is_outcome(&self, frame: &Frame) -> bool {
        let function = self.own().request.program.key(frame.symbol).clone();
        !self.is_later
            && self.pair.dropped_claims.contains(&(function, frame.function.source.node_of(frame.origin())))
    }

    fn shared_name(&self, input: &Input) -> Input {
        if self.is_later { input.clone() } else { input.renamed(self.pair.old.naming) }
    }

    fn is_written_elsewhere(&self, data: SymbolRef) -> bool {
        self.counterpart(data).is_some_and(|theirs| self.other().request.program.is_written(theirs))
    }

    fn is_unshared(&self, data: SymbolRef) -> bool {
        !self.own().request.program.symbol(data).is_public && self.counterpart(data).is_none()
    }

    fn has_changed_start(&self, data: SymbolRef) -> bool {
        self.in_old_version(data).is_some_and(|old| self.pair.changed_data.contains(&old))
    }

    fn starts_anew(&self, layouts: &Layouts, at: SymbolRef, leaf: &Leaf) -> bool {
        let Some(theirs) = self.counterpart(at) else { return false };
        let (program, other, naming) =
            (self.own().request.program, self.other().request.program, self.own().naming);
        let Definition::Data(data) = &program.symbol(at).definition else { return false };
        let Definition::Data(other_data) = &other.symbol(theirs).definition else { return false };
        let shape = |element| Shape { element, is_indexed: false };
        let parts = layouts.parts_at(shape(program.type_of(at)), leaf.offset);
        let Some(own) = parts.into_iter().find(|part| part.bits == leaf.bits) else { return false };
        let hops = own.hops.iter().map(|hop| hop.renamed(naming)).collect();
        let Some(part) = Layouts::new(other).locate(shape(other.type_of(theirs)), hops) else { return false };
        let start = part.start + leaf.offset - own.start;
        let size = if own.scalar.is_some() { (part.end - part.start).min(16) } else { leaf.size as i64 };
        let number = |data, start, size, bits: Option<BitField>| {
            let all = number_at(program.target(), data, start..start + size);
            bits.map_or(all, |field| all >> field.shift & mask(field.width))
        };
        let target = |program: &Program, data: &Data, unit, start: i64| {
            let address = data.addresses.iter().find(|address| address.at as i64 == start)?;
            Some((program.key(program.resolve(unit, address.symbol)).clone(), address.addend))
        };
        number(data, leaf.offset, leaf.size as i64, leaf.bits) != number(other_data, start, size, part.bits)
            || target(program, data, at.unit, leaf.offset).map(|(key, addend)| (naming.symbol(&key), addend))
                != target(other, other_data, theirs.unit, start)
    }

    fn is_restricted(&self, position: usize) -> bool {
        let old = &self.pair.old.request;
        let parameter = old.program.function(old.function).and_then(|it| it.parameters.get(position));
        parameter.is_some_and(|it| it.is_restricted)
    }

    fn add_shapes(&self, own: &mut [Parameter]) {
        let other = &self.other().request;
        for ((own, theirs), at) in own.iter_mut().zip(shapes(other.program, other.function)).zip(0..) {
            if other.relations.has_no_length.contains(&at) {
                *own = Parameter::Unsized;
            } else if matches!(theirs, Parameter::Counted { .. })
                && !matches!(own, Parameter::Counted { .. } | Parameter::Fixed(_))
            {
                *own = theirs;
            }
        }
    }

    fn declaration(&self, name: &str) -> Option<(&Program, SymbolRef)> {
        let other = self.other().request.program;
        Some((other, other.find(name)?))
    }
}
