//! What a program has worked out about its units, and what its next version may keep of that.

use std::sync::OnceLock;

use crate::{Function, Program, Symbol, SymbolRef, Unit};

/// What has been worked out about one unit of a program.
#[derive(Debug)]
pub(crate) struct Memo {
    pub(crate) symbols: Vec<OnceLock<u128>>,
    pub(crate) types: Vec<OnceLock<u128>>,
    pub(crate) references: Vec<OnceLock<Vec<SymbolRef>>>,
}

impl Memo {
    pub(crate) fn new(unit: &Unit) -> Self {
        Self {
            symbols: unit.symbol_ids().map(|_| OnceLock::new()).collect(),
            types: unit.types.ids().map(|_| OnceLock::new()).collect(),
            references: unit.symbol_ids().map(|_| OnceLock::new()).collect(),
        }
    }
}

impl Program {
    /// Takes over what an earlier version has worked out about the definitions that both share.
    pub fn inherit(&self, earlier: &Self) {
        for (unit, (own, old)) in (0..).zip(self.units().iter().zip(earlier.units())) {
            let is_alike = self.is_linked_like(earlier, unit)
                && own.has_strict_aliasing == old.has_strict_aliasing
                && own.files.iter().map(|it| it.is_system).eq(old.files.iter().map(|it| it.is_system));
            let Some(known) = earlier.memo_so_far(unit).filter(|_| is_alike && own.types.extends(&old.types))
            else {
                continue;
            };
            let memo = self.memo(unit);
            memo.types.iter().zip(&known.types).for_each(|(to, from)| copy(from, to));
            for (id, (symbol, was)) in own.symbol_ids().zip(own.symbols.iter().zip(&old.symbols)) {
                let (at, index) = (SymbolRef { unit, id }, id.index());
                let has_same_meaning = |to: &SymbolRef| self.has_key(*to, earlier.key(*to));
                if is_shared(symbol, was)
                    && self.is_written(at) == earlier.is_written(at)
                    && has_same_meaning(&at)
                    && known.references[index].get().is_some_and(|all| all.iter().all(has_same_meaning))
                {
                    copy(&known.symbols[index], &memo.symbols[index]);
                    copy(&known.references[index], &memo.references[index]);
                }
            }
        }
    }
}

/// Whether two are one function with one body, wherever that stands.
fn is_shared(one: &Symbol, other: &Symbol) -> bool {
    let head = |it: &'_ Symbol| (it.ty, it.is_public, it.span.file, it.never_returns, it.untranslated);
    let is_one_body = |(one, other): (&Function, &Function)| {
        one.blocks.is(&other.blocks)
            && one.parameters == other.parameters
            && one.is_property == other.is_property
    };
    one.function().zip(other.function()).is_some_and(is_one_body)
        && head(one) == head(other)
        && (&one.attributes, &one.stands_for) == (&other.attributes, &other.stands_for)
}

fn copy<T: Clone>(from: &OnceLock<T>, to: &OnceLock<T>) {
    from.get().into_iter().for_each(|value| _ = to.set(value.clone()));
}
