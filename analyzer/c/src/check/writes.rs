//! Finds the static data that code may change. What nothing writes is a constant to the analysis.

use pathlens_ir::{Definition, SymbolId, Type, TypeId};
use rustc_hash::FxHashMap;

use super::Checker;
use super::scopes::Binding;
use crate::syntax::Word;
use crate::typed::{Expr, ExprKind};

impl Checker<'_> {
    /// A value is stored, passed or returned.
    pub(super) fn note_escape(&mut self, value: &Expr) {
        let is_read_only = self.types.pointee(value.ty).is_some_and(|to| self.types.qualifiers(to).constant);
        self.note_writes(value, !is_read_only && self.types.is_scalar(value.ty));
    }

    /// `is_written` says whether what `expr` names, or else points to, may be written.
    pub(super) fn note_writes(&mut self, expr: &Expr, is_written: bool) {
        use ExprKind::*;
        match &expr.kind {
            Global(id) if is_written && !self.here.is_unevaluated => self.mark_written(*id),
            Convert(inner) if self.types.bare_id(expr.ty) == self.types.bool => {
                self.note_writes(inner, false)
            }
            Address(inner)
            | Dereference(inner)
            | Member { base: inner, .. }
            | Convert(inner)
            | Negate(inner) => {
                self.note_writes(inner, is_written);
            }
            Statements { value: Some(inner), .. } | Hidden(inner) | Narrow(inner, _) => {
                self.note_writes(inner, is_written)
            }
            Read(inner) | Not(inner) | Allocate(inner) | Assert { condition: inner, .. } => {
                self.note_writes(inner, false);
            }
            StartArguments(list) | NextArgument(list) => self.note_writes(list, true),
            Element { base: kept, index: other, .. }
            | Offset { base: kept, index: other, .. }
            | Shift(_, kept, other)
            | Comma(other, kept) => {
                self.note_writes(kept, is_written);
                self.note_writes(other, false);
            }
            Binary(_, left, right) => {
                [left, right].into_iter().for_each(|side| self.note_writes(side, is_written))
            }
            Compare(_, left, right) | Distance { left, right, .. } | Logical { left, right, .. } => {
                [left, right].into_iter().for_each(|side| self.note_writes(side, false));
            }
            Conditional { condition, then, otherwise, reuses_condition } => {
                self.note_writes(condition, is_written && *reuses_condition);
                [then, otherwise].into_iter().for_each(|side| self.note_writes(side, is_written));
            }
            Assign { target, value } | Update { target, operand: value, .. } => {
                self.note_writes(target, true);
                self.note_escape(value);
            }
            Call { callee, arguments, .. } => {
                self.note_writes(callee, false);
                arguments.iter().for_each(|argument| self.note_escape(argument));
            }
            _ => {}
        }
    }

    pub(super) fn note_written_name(&mut self, name: &str) {
        if let Some(Binding::Global(id)) = self.lookup(name) {
            self.mark_written(id);
        }
    }

    /// Code that has an error, and system code that nothing here uses, may write data too.
    /// With no types to go by, this reads its words.
    pub(super) fn note_unchecked_writes(&mut self, is_used: &[bool]) {
        let may_change =
            |id: SymbolId| is_used[id.index()] && self.is_mutable(id) && !self.symbol(id).is_written;
        let candidates: FxHashMap<_, _> = self
            .by_name
            .iter()
            .filter(|(_, id)| may_change(**id))
            .map(|(name, id)| (name.clone(), *id))
            .collect();
        if candidates.is_empty() {
            return;
        }
        for position in 0..self.items.len() {
            if self.is_fully_checked(position) {
                continue;
            }
            let words = self.items[position].own_words();
            let code = words.iter().position(|word| matches!(word.class, "{" | "="));
            for at in code.unwrap_or(words.len())..words.len() {
                let id = candidates.get(&words[at].text).filter(|_| words[at].class == "name");
                if let Some(&id) = id.filter(|id| self.seems_written(words, at, self.symbol(**id).ty)) {
                    self.mark_written(id);
                }
            }
        }
    }

    pub(super) fn is_fully_checked(&self, position: usize) -> bool {
        let item = self.items[position];
        let function = item.function_name().and_then(|name| self.by_name.get(&name.text));
        let is_lowered = function.is_none_or(|id| self.symbol(*id).function().is_some());
        item.words().is_empty() || (self.is_loaded[position] && item.syntax().is_ok() && is_lowered)
    }

    fn seems_written(&self, words: &[Word], name: usize, mut ty: TypeId) -> bool {
        let class = |at: usize| words.get(at).map_or("", |word| word.class);
        let before = words[..name].iter().rfind(|word| word.class != "(").map_or("", |word| word.class);
        if matches!(class(name - 1), "." | "->") || before == "sizeof" {
            return false;
        }
        let mut at = name + 1;
        loop {
            match (class(at), self.types.bare(ty)) {
                (")", _) => at += 1,
                ("[", Type::Array { element, .. }) => (ty, at) = (*element, after_subscript(words, at)),
                (".", Type::Record(_)) => {
                    let member = words.get(at + 1).map(|word| &word.text);
                    let Some(field) = self.fields(ty).iter().find(|field| field.name.as_ref() == member)
                    else {
                        return true;
                    };
                    (ty, at) = (field.ty, at + 2);
                }
                ("[" | "->", _) => return false,
                (after, bare) => {
                    let decays = matches!(bare, Type::Array { .. });
                    return decays || matches!(after, "=" | "+=" | "++") || matches!(before, "&" | "++");
                }
            }
        }
    }

    fn is_mutable(&self, id: SymbolId) -> bool {
        let symbol = self.symbol(id);
        let is_read_only = matches!(&symbol.definition, Definition::Data(data) if data.is_read_only);
        !is_read_only
            && self.types.signature(symbol.ty).is_none()
            && !self.types.qualifiers(symbol.ty).constant
    }

    fn mark_written(&mut self, id: SymbolId) {
        self.entity(id).symbol.is_written = self.is_mutable(id);
        if self.symbol(id).is_written {
            self.history.writes.entry(self.here.position).or_default().push(id);
        }
    }
}

fn after_subscript(words: &[Word], open: usize) -> usize {
    let mut depth = 0;
    let closes = |word: &Word| {
        depth += i32::from(word.class == "[") - i32::from(word.class == "]");
        depth == 0
    };
    words[open..].iter().position(closes).map_or(words.len(), |close| open + close + 1)
}
