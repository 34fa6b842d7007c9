//! All that looks like a call: of a function, of `old` or `len`, and the making of a record.

use pathlens_ir::{SymbolId, Type, TypeId};

use super::expressions::Typed;
use super::functions::Context;
use super::names::Meaning;
use super::{Checked, Checker, Reported, all};
use crate::syntax::Syntax;
use crate::typed::ExprKind;

impl<'s> Checker<'s> {
    pub(super) fn call(&mut self, syntax: Syntax<'s>) -> Checked<Typed> {
        let name = syntax.field("name");
        match (name.text(), &syntax.all("argument")[..]) {
            ("old", [value]) => self.old(syntax, *value),
            ("len", [array]) => match self.value(*array).map(|array| &self.module.types[array.ty])? {
                Type::Array { length: Some(length), .. } => {
                    Ok((ExprKind::Constant(*length as i64), self.module.int))
                }
                _ => self.report(array.span(), "only an array has a length"),
            },
            (word @ ("old" | "len"), _) => self.report(syntax.span(), format!("give `{word}` one argument")),
            (word, arguments) => match self
                .look_up(name.span(), &format!("declare it, as in `fn {word}() {{ }}`"))?
            {
                Meaning::Function(id) => self.call_function(syntax, id, arguments),
                Meaning::Record(ty) => self.make_record(syntax, ty, arguments),
                _ => {
                    self.report(name.span(), format!("`{word}` is not a function; leave out the parentheses"))
                }
            },
        }
    }

    fn old(&mut self, syntax: Syntax<'s>, value: Syntax<'s>) -> Checked<Typed> {
        let outer = self.frame.context;
        if !matches!(outer, Context::Ensures | Context::Old) {
            return self.report(syntax.span(), "`old` belongs in `ensures`; here, keep the value with `let`");
        }
        self.frame.context = Context::Old;
        let value = self.value(value);
        self.frame.context = outer;
        value.map(|value| (value.kind, value.ty))
    }

    fn call_function(
        &mut self,
        syntax: Syntax<'s>,
        id: SymbolId,
        arguments: &[Syntax<'s>],
    ) -> Checked<Typed> {
        let signature =
            self.module.types.signature(self.module.symbols[id.index()].ty).cloned().ok_or(Reported)?;
        let (name, wanted) = (syntax.field("name").text(), signature.parameters.len());
        let message = match self.frame.context {
            Context::Old => format!("a call cannot run in the past; write `{name}(old(…))`"),
            // A requirement is checked at each call, and these would have no end.
            Context::Requires if self.demanding.contains(name) => {
                format!(
                    "a `requires` cannot call `{name}`, which has one of its own; call it from a function that has none"
                )
            }
            _ if wanted != arguments.len() => {
                format!(
                    "`{name}` takes {wanted} argument{}, not {}",
                    if wanted == 1 { "" } else { "s" },
                    arguments.len()
                )
            }
            _ => {
                let arguments =
                    all(arguments.iter().zip(signature.parameters).map(|(it, ty)| self.expecting(*it, ty)))?;
                return Ok((ExprKind::Call(id, arguments), signature.returns));
            }
        };
        self.report(syntax.span(), message)
    }

    fn make_record(&mut self, syntax: Syntax<'s>, ty: TypeId, arguments: &[Syntax<'s>]) -> Checked<Typed> {
        let mut missing = self.module.types.record(ty).ok_or(Reported)?.fields.clone();
        let mut parts = vec![];
        for argument in arguments {
            if argument.kind() != "labeled" {
                let example = missing.first().and_then(|field| field.name.clone()).unwrap_or("field".into());
                return self
                    .report(argument.span(), format!("say which field this is, as in `{example}: …`"));
            }
            let (name, field) = (argument.field("name"), self.field(ty, argument.field("name"))?);
            if missing.extract_if(.., |other| other.name == field.name).count() == 0 {
                return self.report(name.span(), format!("`{}` is given twice; leave one out", name.text()));
            }
            parts.push((field.offset, self.expecting(argument.field("value"), field.ty)?));
        }
        match missing.first().and_then(|field| field.name.as_ref()) {
            Some(name) => {
                self.report(syntax.span(), format!("the field `{name}` has no value; add `{name}: …`"))
            }
            None => Ok((ExprKind::Parts(parts), ty)),
        }
    }
}
