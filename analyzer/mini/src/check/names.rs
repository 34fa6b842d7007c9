//! What each name stands for.

use pathlens_ir::{Span, SymbolId, TypeId, is_among};

use super::{Checked, Checker, Reported};
use crate::typed::{Local, LocalId};

/// Each guess reads every name, so a file with more problems than this gets no more.
const MOST_GUESSES: usize = 30;

const RESERVED: &str = "assert assume bool break const continue else ensures false fn for if in int len let old record requires return true while";

#[derive(Clone, Copy)]
pub(super) struct Binding {
    /// Where it is declared.
    span: Span,
    /// An error in a declaration is not reported again at each use.
    meaning: Checked<Meaning>,
}

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Local(LocalId),
    /// The variable of a `for`.
    Counter(LocalId),
    Global(SymbolId),
    Constant(i64, TypeId),
    Function(SymbolId),
    Record(TypeId),
}

impl<'s> Checker<'s> {
    pub(super) fn declare(&mut self, span: Span, meaning: Checked<Meaning>) -> Checked<()> {
        let name = self.source.text_of(span);
        if is_among(name, RESERVED) {
            return self.report(span, format!("`{name}` is a word of the language; choose another name"));
        }
        if self.scopes.last().is_some_and(|scope| scope.contains_key(name)) {
            let advice =
                if self.scopes.len() > 1 { "to change it, leave out `let`" } else { "choose another name" };
            return self.report(span, format!("`{name}` is already declared; {advice}"));
        }
        self.bind(name, span, meaning);
        Ok(())
    }

    pub(super) fn bind(&mut self, name: &'s str, span: Span, meaning: Checked<Meaning>) {
        self.module.survey.references.push((span, span));
        if let Some(scope) = self.scopes.last_mut() {
            scope.insert(name, Binding { span, meaning });
        }
    }

    pub(super) fn new_local(&mut self, name: Option<&str>, ty: TypeId) -> LocalId {
        self.frame.locals.push(Local { name: name.map(Into::into), ty });
        self.frame.locals.len() - 1
    }

    pub(super) fn declare_local(
        &mut self,
        span: Span,
        ty: Checked<TypeId>,
        kind: fn(LocalId) -> Meaning,
    ) -> Checked<LocalId> {
        let local = ty.map(|ty| self.new_local(Some(self.source.text_of(span)), ty));
        self.declare(span, local.map(kind))?;
        local
    }

    /// `advice` is for a name that is like no known one.
    pub(super) fn look_up(&mut self, span: Span, advice: &str) -> Checked<Meaning> {
        let name = self.source.text_of(span);
        if let Some(Binding { span: declared, meaning }) =
            self.scopes.iter().rev().find_map(|scope| scope.get(name)).copied()
        {
            self.module.survey.references.push((span, declared));
            return meaning.inspect_err(|Reported| _ = self.frame.broken_use.get_or_insert(span));
        }
        let scopes = if self.module.survey.problems.len() < MOST_GUESSES { &self.scopes[..] } else { &[] };
        let advice = match (name, nearest(name, scopes.iter().flat_map(|scope| scope.keys().copied()))) {
            ("result", _) => {
                "it stands for the returned value, in the `ensures` of a function that has one".to_owned()
            }
            (_, Some(near)) => format!("did you mean `{near}`?"),
            _ => advice.to_owned(),
        };
        self.report(span, format!("`{name}` is not declared; {advice}"))
    }

    pub(super) fn in_scope<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.push(Default::default());
        let result = work(self);
        self.scopes.pop();
        result
    }
}

/// A known name that is one slip of the finger away.
fn nearest<'n>(name: &str, known: impl Iterator<Item = &'n str>) -> Option<&'n str> {
    let letters = |word: &str| word.to_lowercase().chars().collect::<Vec<_>>();
    let own = letters(name);
    let is_near = |other: &&str| {
        let other = letters(other);
        let start = own.iter().zip(&other).take_while(|(one, other)| one == other).count();
        let end = own[start..]
            .iter()
            .rev()
            .zip(other[start..].iter().rev())
            .take_while(|(one, other)| one == other)
            .count();
        match (&own[start..own.len() - end], &other[start..other.len() - end]) {
            ([a, b], [c, d]) => (a, b) == (d, c),
            (left, right) => left.len() <= 1 && right.len() <= 1,
        }
    };
    known.filter(|_| own.len() > 2).filter(is_near).min()
}
