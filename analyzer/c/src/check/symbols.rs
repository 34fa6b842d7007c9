//! Functions and static data: declaring them, and choosing which the unit lists.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use pathlens_ir::{Data, Definition, Name, Operand, Span, Symbol, SymbolId, Type, TypeId};
use xxhash_rust::xxh3::Xxh3;

use super::constants::Constant;
use super::functions::PendingBody;
use super::scopes::Binding;
use super::specifiers::Storage;
use super::{Checked, Checker, Output, error};
use crate::problem;
use crate::syntax::{Namespace, Node, Word};

pub(super) struct Entity<'a> {
    pub symbol: Symbol,
    /// Whether it is listed even if nothing uses it.
    pub is_root: bool,
    /// Whether it was only ever called, never declared.
    pub is_implicit: bool,
    pub has_initializer: bool,
    /// The value of a `const` scalar, which GCC lets other initializers use.
    pub constant: Option<Constant>,
    /// The body of a system header's function, until something uses it.
    pub pending: Option<PendingBody<'a>>,
}

impl<'a> Checker<'a> {
    pub(super) fn entity(&mut self, id: SymbolId) -> &mut Entity<'a> {
        &mut self.entities[id.index()]
    }

    pub(super) fn symbol(&self, id: SymbolId) -> &Symbol {
        &self.entities[id.index()].symbol
    }

    /// A name that is taken gets a number.
    pub(super) fn new_symbol(&mut self, stem: Name, ty: TypeId, span: Span) -> SymbolId {
        let mut name = stem.clone();
        while self.by_name.contains_key(&name) {
            let count = self.repeats.entry(stem.clone()).or_insert(1);
            *count += 1;
            name = format!("{stem}.{count}").into();
        }
        let id = SymbolId::new(self.entities.len());
        self.by_name.insert(name.clone(), id);
        let definition = Definition::Missing;
        self.entities.push(Entity {
            symbol: Symbol {
                name,
                ty,
                is_public: false,
                span,
                is_written: false,
                never_returns: false,
                stands_for: None,
                declared_in: span.file,
                attributes: Default::default(),
                untranslated: None,
                definition,
            },
            is_root: false,
            is_implicit: false,
            has_initializer: false,
            constant: None,
            pending: None,
        });
        id
    }

    /// The symbol with this name, or else a new one that any later declaration overrides.
    pub(super) fn implicit_symbol(&mut self, name: &Name, ty: TypeId, span: Span) -> SymbolId {
        self.load_name(Namespace::Ordinary, name);
        self.by_name.get(name).copied().unwrap_or_else(|| {
            let id = self.new_symbol(name.clone(), ty, span);
            let entity = self.entity(id);
            (entity.is_implicit, entity.symbol.is_public) = (true, true);
            id
        })
    }

    /// Declares a name that means the same function or data wherever in the unit it is declared.
    pub(super) fn declare_linked(
        &mut self,
        name: Node<'a>,
        ty: TypeId,
        storage: Storage,
    ) -> Checked<SymbolId> {
        let id = self.implicit_symbol(name.text(), ty, name.span());
        let earlier = self.symbol(id).ty;
        let is_first = std::mem::take(&mut self.entity(id).is_implicit);
        if !is_first && !self.types.are_alike(earlier, ty) {
            let message = format!("`{}` was declared as {}", name.text(), self.types.show(earlier));
            return Err(error(name, message));
        }
        let says_less = match self.types.bare(ty) {
            Type::Function(signature) => !signature.prototyped,
            _ => self.types.is_unsized_array(ty),
        };
        let is_root = !self.item().is_system;
        let entity = self.entity(id);
        if is_first {
            entity.symbol.span = name.span();
        }
        if is_first || !says_less {
            entity.symbol.ty = ty;
        }
        entity.symbol.is_public &= storage != Storage::Static;
        entity.is_root |= is_root;
        match self.bind(name.text(), Binding::Global(id)) {
            None | Some(Binding::Global(_)) => Ok(id),
            Some(_) => Err(error(name, format!("`{}` is declared twice", name.text()))),
        }
    }

    pub(super) fn define_data(&mut self, id: SymbolId, mut data: Data) {
        let qualifiers = self.types.qualifiers(self.symbol(id).ty);
        data.is_read_only |= qualifiers.constant;
        self.entity(id).symbol.definition = Definition::Data(Arc::new(data));
    }

    /// The IR leaves out some of what these words of the current item say, so a hash of them stands in.
    pub(super) fn note_untranslated(&mut self, id: SymbolId, words: &[Word]) {
        let mut hasher = Xxh3::new();
        words.iter().for_each(|word| (!word.is_position).then_some(&word.text).hash(&mut hasher));
        self.item().attributes().for_each(|attribute| attribute.hash(&mut hasher));
        self.entity(id).symbol.untranslated = Some(hasher.finish());
    }

    pub(super) fn finish(mut self, wanted: &[String]) -> Output {
        for name in wanted {
            self.load_name(Namespace::Ordinary, name);
            if let Some(&id) = self.by_name.get(name.as_str()) {
                self.entity(id).is_root = true;
            }
        }
        let is_used = self.find_used();
        self.note_unchecked_writes(&is_used);
        self.note_top_level_assembly();

        // In the order of the source, which loading on demand upsets.
        let mut listed: Vec<_> =
            self.entities.into_iter().enumerate().filter(|(old, _)| is_used[*old]).collect();
        listed.sort_by_key(|(_, entity)| (entity.symbol.span.file, entity.symbol.span.start));
        let mut new_ids = vec![SymbolId(0); is_used.len()];
        for (new, (old, _)) in listed.iter().enumerate() {
            new_ids[*old] = SymbolId::new(new);
        }
        let mut symbols: Vec<_> = listed.into_iter().map(|(_, entity)| entity.symbol).collect();
        for symbol in &mut symbols {
            for_each_reference(&mut symbol.definition, |id| *id = new_ids[id.index()]);
        }
        Output { types: self.types.all, symbols, problems: self.problems }
    }

    /// Follows references from the roots, lowering the system functions that it meets.
    fn find_used(&mut self) -> Vec<bool> {
        let ids = (0..self.entities.len()).map(SymbolId::new);
        let mut pending: Vec<_> = ids.filter(|id| self.entities[id.index()].is_root).collect();
        let mut is_used = vec![];
        while let Some(id) = pending.pop() {
            is_used.resize(self.entities.len(), false);
            if !std::mem::replace(&mut is_used[id.index()], true) {
                self.complete(id);
                for_each_reference(&mut self.entity(id).symbol.definition, |id| pending.push(*id));
            }
        }
        is_used.resize(self.entities.len(), false);
        is_used
    }

    fn complete(&mut self, id: SymbolId) {
        self.load_name(Namespace::Ordinary, &self.symbol(id).name.clone());
        if let Some(body) = self.entity(id).pending.take() {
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
