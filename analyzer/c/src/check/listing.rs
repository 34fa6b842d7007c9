//! Chooses which symbols the unit lists, and numbers them in the order of the source.

use std::sync::Arc;

use pathlens_ir::{Definition, Operand, Symbol, SymbolId};

use super::attributes::Aligned;
use super::constants::Constant;
use super::scopes::Binding;
use super::{Checker, Context, Output, Paused};
use crate::problem;
use crate::syntax::Namespace;

impl Checker<'_> {
    pub(super) fn finish(mut self, wanted: &[String]) -> (Output, Paused) {
        self.here = Context::outside();
        self.load_postponed();
        for name in wanted {
            self.load_name(Namespace::Ordinary, name);
            if let Some(&id) = self.by_name.get(name.as_str()) {
                self.entity(id).is_root = true;
            }
        }
        let is_used = self.find_used();
        self.note_unchecked_writes(&is_used);
        self.note_top_level_assembly();
        self.renumber(&is_used);

        let listed = &self.entities[..is_used.iter().filter(|it| **it).count()];
        let mut symbols = Vec::from_iter(listed.iter().map(|entity| entity.symbol.clone()));
        self.note_writes_to_lent(&mut symbols);
        let (types, problems) = (self.types.all.clone(), self.problems.clone());
        (Output { types, symbols, problems, has_strict_aliasing: !self.dialect.aliases_freely }, self.pause())
    }

    /// Follows references from the roots, lowering the system functions that it meets.
    fn find_used(&mut self) -> Vec<bool> {
        let ids = (0..self.entities.len()).map(SymbolId::new);
        let mut pending: Vec<_> = ids.filter(|id| self.entities[id.index()].is_root).collect();
        let mut is_used = vec![];
        while let Some(id) = pending.pop() {
            is_used.resize(self.entities.len(), false);
            if std::mem::replace(&mut is_used[id.index()], true) {
                continue;
            }
            if self.entity(id).references.is_none() {
                self.complete(id);
                self.entity(id).references = Some(references(&self.symbol(id).definition));
            }
            pending.extend(self.entity(id).references.iter().flatten());
        }
        is_used.resize(self.entities.len(), false);
        is_used
    }

    /// The used ones come first. A definition is copied only if it mentions one that moves.
    fn renumber(&mut self, is_used: &[bool]) {
        let mut entities = Vec::from_iter(std::mem::take(&mut self.entities).into_iter().enumerate());
        entities.sort_by_key(|(old, it)| {
            is_used[*old].then_some((it.symbol.span.file, it.symbol.span.start)).ok_or(())
        });
        let mut new_ids = vec![SymbolId(0); entities.len()];
        entities.iter().enumerate().for_each(|(new, (old, _))| new_ids[*old] = SymbolId::new(new));
        self.entities = entities.into_iter().map(|(_, entity)| entity).collect();
        if new_ids.is_sorted() {
            return;
        }
        let renumber = |id: &mut SymbolId| *id = new_ids[id.index()];
        for entity in &mut self.entities {
            if entity.references.as_ref().is_none_or(|all| all.iter().any(|id| new_ids[id.index()] != *id)) {
                entity.references.iter_mut().flatten().for_each(renumber);
                for_each_reference(&mut entity.symbol.definition, renumber);
            }
            if let Some(Constant::Address(id, _)) = &mut entity.constant {
                renumber(id);
            }
        }
        let bound = self.file_scope.names.values_mut().filter_map(|it| match it {
            Binding::Global(id) => Some(id),
            _ => None,
        });
        let written = self
            .history
            .writes
            .values_mut()
            .chain(self.history.loans.values_mut())
            .flatten()
            .chain(self.history.types.iter_mut().map(|it| &mut it.1));
        bound.chain(self.by_name.values_mut()).chain(written).for_each(renumber);
        let aligned = |(of, align)| match of {
            Aligned::Global(id) => (Aligned::Global(new_ids[id.index()]), align),
            _ => (of, align),
        };
        self.alignments = self.alignments.drain().map(aligned).collect();
    }

    fn complete(&mut self, id: SymbolId) {
        self.load_name(Namespace::Ordinary, &self.symbol(id).name.clone());
        if let Some(body) = self.pending.remove(&id) {
            self.lower_pending(body);
        }
        if matches!(self.symbol(id).definition, Definition::Data(_)) {
            self.complete_data(id);
        }
    }

    /// Data with no initializer may wait until the end of the file for its type to be completed.
    fn complete_data(&mut self, id: SymbolId) {
        if let Some((element, None)) = self.types.array(self.entities[id.index()].symbol.ty) {
            self.entity(id).symbol.ty = self.types.array_of(element, Some(1));
        }
        let Symbol { ty, span, .. } = *self.symbol(id);
        if self.types.layout(ty).is_none() {
            let message = format!("{} is an incomplete type", self.types.show(ty));
            let reason = self.report_incomplete(problem::error(span, message));
            self.entity(id).symbol.definition = Definition::Broken { span, reason };
        }
    }
}

fn references(definition: &Definition) -> Vec<SymbolId> {
    let mut ids = definition.mentions();
    ids.sort_unstable();
    ids.dedup();
    ids
}

fn for_each_reference(definition: &mut Definition, mut visit: impl FnMut(&mut SymbolId)) {
    match definition {
        Definition::Function(function) => {
            for block in &mut Arc::make_mut(function).blocks {
                let operands = block.instructions.iter_mut().flat_map(|(code, _)| code.operands_mut());
                for operand in operands.chain(block.terminator.0.operand_mut()) {
                    if let Operand::Symbol(id) = operand {
                        visit(id);
                    }
                }
            }
        }
        Definition::Data(data) => {
            Arc::make_mut(data).addresses.iter_mut().for_each(|address| visit(&mut address.symbol));
        }
        Definition::Missing | Definition::Broken { .. } => {}
    }
}
