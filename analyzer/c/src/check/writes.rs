//! Finds the static data that code may change. What nothing writes is a constant to the analysis.

use pathlens_ir::{Definition, DropsConst, Symbol, SymbolId, Type, TypeId};
use rustc_hash::FxHashMap;

use super::Checker;
use super::scopes::Binding;
use crate::syntax::Word;
use crate::typed::{Expr, ExprKind};

/// The library's functions that give back a writable pointer into a `const` argument.
const SEARCHES_TEXT: [&str; 9] =
    ["strchr", "strrchr", "strchrnul", "strstr", "strcasestr", "strpbrk", "index", "rindex", "basename"];
const SEARCHES_MEMORY: [&str; 9] =
    ["memchr", "memrchr", "rawmemchr", "memmem", "wcschr", "wcsrchr", "wcsstr", "wcspbrk", "wmemchr"];
const SEARCHES_TABLE: [&str; 2] = ["bsearch", "lfind"];
/// What follows `strto` or `wcsto` in those that store where a number ends.
const NUMBERS: [&str; 11] = ["l", "ll", "ul", "ull", "q", "uq", "imax", "umax", "f", "d", "ld"];

/// What may become of the data that an expression names, or else points to.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Read,
    /// Its address escapes as a pointer to `const`.
    Lent,
    /// With what that can reach, if the pointer turns out to be one to `const`.
    Written(DropsConst),
}

const WRITTEN: Use = Use::Written(DropsConst::OfAnything);

/// How a function hands one of its arguments back without its `const`.
struct Handback {
    argument: usize,
    reach: DropsConst,
    /// Whether it does so through its second argument, and not as its result.
    is_stored: bool,
}

impl Checker<'_> {
    /// A value is stored, passed or returned.
    pub(super) fn note_escape(&mut self, value: &Expr) {
        match self.points_to_const(value.ty) {
            true => self.follow(value, Use::Lent),
            false => self.note_writes(value, self.types.is_scalar(value.ty)),
        }
    }

    /// `is_written` says whether what `expr` names, or else points to, may be written.
    pub(super) fn note_writes(&mut self, expr: &Expr, is_written: bool) {
        self.follow(expr, if is_written { WRITTEN } else { Use::Read });
    }

    /// What is lent is a constant only while no code drops a `const`. `symbols` are those that the unit lists.
    pub(super) fn note_writes_to_lent(&self, symbols: &mut [Symbol]) {
        let drops_const = DropsConst::among(&*symbols);
        for id in self.history.loans.values().flatten() {
            if let Some(symbol) = symbols.get_mut(id.index()) {
                symbol.is_lent = true;
                symbol.is_written |= drops_const.reaches(symbol, &self.types);
            }
        }
    }

    fn follow(&mut self, expr: &Expr, usage: Use) {
        use ExprKind::*;
        if let Use::Written(reach) = usage
            && self.may_be_lent(expr)
        {
            self.note_dropped_const(reach);
        }
        match &expr.kind {
            Global(id) if !self.here.is_unevaluated => self.note_global(*id, usage),
            Convert(inner) if self.types.bare_id(expr.ty) == self.types.bool => self.follow(inner, Use::Read),
            Convert(inner) => {
                if self.puns_pointer(inner, expr.ty) {
                    self.note_dropped_const(DropsConst::OfAnything);
                }
                self.follow(inner, usage);
            }
            Address(inner)
            | Dereference(inner)
            | Member { base: inner, .. }
            | Negate(inner)
            | Statements { value: Some(inner), .. }
            | Hidden(inner)
            | Narrow(inner, _) => self.follow(inner, usage),
            Read(inner) | Not(inner) | Allocate(inner) | Assert { condition: inner, .. } => {
                self.follow(inner, Use::Read);
            }
            StartArguments(list) | NextArgument(list) => self.follow(list, WRITTEN),
            Element { base: kept, index: other, .. }
            | Offset { base: kept, index: other, .. }
            | Shift(_, kept, other)
            | Comma(other, kept) => {
                self.follow(kept, usage);
                self.follow(other, Use::Read);
            }
            Binary(_, left, right) => [left, right].into_iter().for_each(|side| self.follow(side, usage)),
            Compare(_, left, right) | Distance { left, right, .. } | Logical { left, right, .. } => {
                [left, right].into_iter().for_each(|side| self.follow(side, Use::Read));
            }
            Conditional { condition, then, otherwise, reuses_condition } => {
                self.follow(condition, if *reuses_condition { usage } else { Use::Read });
                [then, otherwise].into_iter().for_each(|side| self.follow(side, usage));
            }
            Assign { target, value } | Update { target, operand: value, .. } => {
                self.follow(target, WRITTEN);
                self.note_escape(value);
            }
            Call { callee, arguments, .. } => self.follow_call(callee, arguments, usage),
            _ => {}
        }
    }

    fn follow_call(&mut self, callee: &Expr, arguments: &[Expr], result: Use) {
        self.follow(callee, Use::Read);
        let name = match &callee.kind {
            ExprKind::Address(function) => match function.kind {
                ExprKind::Global(id) => &*self.symbol(id).name,
                _ => "",
            },
            _ => "",
        };
        let is_free = name == "free";
        let handback = handback(name).filter(|it| match it.is_stored {
            true => arguments.get(1).is_some_and(|end| self.number(end) != Some(0)),
            false => matches!(result, Use::Written(_)),
        });
        for (index, argument) in arguments.iter().enumerate() {
            match (&handback, &argument.kind) {
                (Some(it), _) if it.argument == index => self.follow(argument, Use::Written(it.reach)),
                // Static data cannot be freed, so this common cast changes none.
                (_, ExprKind::Convert(inner)) if is_free => self.note_escape(inner),
                _ => self.note_escape(argument),
            }
        }
    }

    fn note_global(&mut self, id: SymbolId, usage: Use) {
        match usage {
            Use::Read => {}
            Use::Lent if self.is_mutable(id) => {
                self.history.loans.entry(self.here.position).or_default().push(id)
            }
            Use::Lent => {}
            Use::Written(_) if self.types.signature(self.symbol(id).ty).is_none() => self.mark_written(id),
            // The calls through this pointer will not be recognized.
            Use::Written(_) => {
                handback(&self.symbol(id).name).into_iter().for_each(|it| self.note_dropped_const(it.reach))
            }
        }
    }

    fn points_to_const(&self, ty: TypeId) -> bool {
        self.types.pointee(ty).is_some_and(|to| self.types.qualifiers(to).constant)
    }

    /// Whether this may be a pointer to `const` whose target cannot be told from here.
    fn may_be_lent(&self, expr: &Expr) -> bool {
        use ExprKind::*;
        let is_union_with_one =
            |ty| self.types.is_union(ty) && self.fields(ty).iter().any(|it| self.points_to_const(it.ty));
        match &expr.kind {
            Read(place) if self.types.is_pointer(expr.ty) => {
                self.points_to_const(expr.ty)
                    || matches!(&place.kind, Member { base, .. } if is_union_with_one(base.ty))
            }
            Call { .. } | Assign { .. } | Update { .. } | NextArgument(_) => self.points_to_const(expr.ty),
            _ => false,
        }
    }

    /// Whether a pointer to `const` can now be read as another, as in `*(int **)&p` or `memcpy(&q, &p, sizeof p)`.
    fn puns_pointer(&self, from: &Expr, to: TypeId) -> bool {
        let (Some(old), Some(new)) = (self.types.pointee(from.ty), self.types.pointee(to)) else {
            return false;
        };
        let is_single = matches!(&from.kind, ExprKind::Address(place) if !self.types.is_array(place.ty));
        self.points_to_const(old) && !self.points_to_const(new) && (is_single || self.types.is_pointer(new))
    }

    fn note_dropped_const(&mut self, reach: DropsConst) {
        let function = self.here.function.as_ref().and_then(|it| self.by_name.get(&it.name)).copied();
        if let Some(id) = function.or(self.here.initialized).filter(|_| !self.here.is_unevaluated) {
            let symbol = &mut self.entity(id).symbol;
            symbol.drops_const = symbol.drops_const.max(reach);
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

fn handback(function: &str) -> Option<Handback> {
    let reads_number = |prefix| function.strip_prefix(prefix).is_some_and(|rest| NUMBERS.contains(&rest));
    let (argument, reach, is_stored) = match function {
        _ if SEARCHES_TEXT.contains(&function) => (0, DropsConst::OfText, false),
        _ if SEARCHES_MEMORY.contains(&function) => (0, DropsConst::OfAnything, false),
        _ if SEARCHES_TABLE.contains(&function) => (1, DropsConst::OfAnything, false),
        _ if reads_number("strto") => (0, DropsConst::OfText, true),
        _ if reads_number("wcsto") => (0, DropsConst::OfAnything, true),
        _ => return None,
    };
    Some(Handback { argument, reach, is_stored })
}

fn after_subscript(words: &[Word], open: usize) -> usize {
    let mut depth = 0;
    let closes = |word: &Word| {
        depth += i32::from(word.class == "[") - i32::from(word.class == "]");
        depth == 0
    };
    words[open..].iter().position(closes).map_or(words.len(), |close| open + close + 1)
}
