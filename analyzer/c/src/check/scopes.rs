//! What each name means where it stands.

use pathlens_ir::{Name, SymbolId, TypeId};
use rustc_hash::FxHashMap;

use super::Checker;
use crate::syntax::Namespace;
use crate::typed::{LabelId, LocalId};

#[derive(Default)]
pub(super) struct Scope {
    pub names: FxHashMap<Name, Binding>,
    pub tags: FxHashMap<Name, TypeId>,
    /// Those declared with `__label__`.
    pub labels: FxHashMap<Name, LabelId>,
    pub is_prototype: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Binding {
    Type(TypeId),
    Constant(u128, TypeId),
    Local(LocalId),
    Global(SymbolId),
    /// What has a type and no value here, such as an earlier parameter seen from a later one's type.
    Unsupported(&'static str, TypeId),
}

impl Checker<'_> {
    pub(super) fn lookup(&mut self, name: &str) -> Option<Binding> {
        if let Some(binding) = self.here.scopes.iter().rev().find_map(|scope| scope.names.get(name)) {
            return Some(*binding);
        }
        self.load_name(Namespace::Ordinary, name);
        self.note_use(name);
        self.file_scope.names.get(name).copied()
    }

    pub(super) fn lookup_tag(&mut self, name: &str) -> Option<TypeId> {
        if let Some(ty) = self.here.scopes.iter().rev().find_map(|scope| scope.tags.get(name)) {
            return Some(*ty);
        }
        self.load_name(Namespace::Tag, name);
        self.note_use(name);
        self.file_scope.tags.get(name).copied()
    }

    /// The tag as the scope that would take its definition has it.
    pub(super) fn own_tag(&mut self, name: &str) -> Option<TypeId> {
        self.lookup_tag(name)?;
        self.tag_scope().tags.get(name).copied()
    }

    /// A tag outlives the prototype that it is first seen in, since a system header's `struct tag;`
    /// before it may never have been loaded.
    fn tag_scope(&mut self) -> &mut Scope {
        self.here.scopes.iter_mut().rfind(|scope| !scope.is_prototype).unwrap_or(&mut self.file_scope)
    }

    pub(super) fn bind_tag(&mut self, tag: Option<&Name>, ty: TypeId) {
        if let Some(tag) = tag {
            self.tag_scope().tags.insert(tag.clone(), ty);
            if self.here.function.is_none() {
                self.note_new_meaning(tag);
            }
        }
    }

    /// Gives the name's earlier meaning in the same scope, if any.
    pub(super) fn bind(&mut self, name: &Name, binding: Binding) -> Option<Binding> {
        let earlier =
            self.here.scopes.last_mut().unwrap_or(&mut self.file_scope).names.insert(name.clone(), binding);
        if earlier.is_none() && self.here.scopes.is_empty() {
            self.note_new_meaning(name);
        }
        earlier
    }

    pub(super) fn in_scope<T>(&mut self, scope: Scope, work: impl FnOnce(&mut Self) -> T) -> T {
        self.here.scopes.push(scope);
        let result = work(self);
        self.here.scopes.pop();
        result
    }
}
