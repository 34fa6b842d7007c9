//! Functions and static data: declaring and defining them.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use pathlens_ir::{Data, Definition, Name, Span, Symbol, SymbolId, Type, TypeId};
use xxhash_rust::xxh3::Xxh3;

use super::constants::Constant;
use super::scopes::Binding;
use super::specifiers::Storage;
use super::{Checked, Checker, error};
use crate::syntax::{Namespace, Node, Word};

pub(super) struct Entity {
    pub symbol: Symbol,
    /// Whether it is listed even if nothing uses it.
    pub is_root: bool,
    /// Whether it was only ever called, never declared.
    pub is_implicit: bool,
    pub has_initializer: bool,
    /// The value of a `const` scalar, which GCC lets other initializers use.
    pub constant: Option<Constant>,
    /// The symbols that its definition mentions, once that is final.
    pub references: Option<Vec<SymbolId>>,
}

impl<'a> Checker<'a> {
    pub(super) fn entity(&mut self, id: SymbolId) -> &mut Entity {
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
        self.entities.push(Entity {
            symbol: Symbol { is_public: false, ..Symbol::declared(name, ty, span) },
            is_root: false,
            is_implicit: false,
            has_initializer: false,
            constant: None,
            references: None,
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
        self.note_lasting_declaration();
        if is_first {
            self.note_new_meaning(name.text());
        }
        if is_first || !says_less {
            self.retype(id, ty);
        }
        let entity = self.entity(id);
        if is_first {
            entity.symbol.span = name.span();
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
}
