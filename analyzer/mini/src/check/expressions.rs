//! Expressions, other than calls.

use pathlens_ir::{BinaryOp, CompareOp, Field, ShiftOp, Span, Type, TypeId};

use super::functions::Context;
use super::names::Meaning;
use super::{Checked, Checker, all};
use crate::syntax::Syntax;
use crate::typed::{Expr, ExprKind, Operator};

/// How many of a record's fields a message lists.
const FIELDS_NAMED: usize = 16;

pub(super) type Typed = (ExprKind, TypeId);

impl<'s> Checker<'s> {
    pub(super) fn expecting(&mut self, syntax: Syntax<'s>, ty: TypeId) -> Checked<Expr> {
        let expr = self.value(syntax)?;
        let advice = match (ty, expr.ty) {
            (wanted, found) if wanted == found => return Ok(expr),
            pair if pair == (self.module.bool, self.module.int) => "; compare it, as in `x != 0`",
            pair if pair == (self.module.int, self.module.bool) => "; choose a number with `if`",
            _ => "",
        };
        self.report(
            expr.span,
            format!("expected {}, but this is {}{advice}", self.a_value_of(ty), self.a_value_of(expr.ty)),
        )
    }

    pub(super) fn value(&mut self, syntax: Syntax<'s>) -> Checked<Expr> {
        match self.expression(syntax)? {
            expr if expr.ty == self.void => {
                self.report(expr.span, "this call has no result; make it a statement of its own")
            }
            expr => Ok(expr),
        }
    }

    pub(super) fn expression(&mut self, syntax: Syntax<'s>) -> Checked<Expr> {
        let span = syntax.span();
        self.nested(span, |checker| {
            let (kind, ty) = match syntax.kind() {
                "group" => return checker.expression(syntax.field("value")),
                "number" => checker.number(syntax.text(), false, span)?,
                "boolean" => (ExprKind::Constant((syntax.text() == "true").into()), checker.module.bool),
                "name" => checker.variable(span)?,
                "unary" => checker.unary(syntax)?,
                "binary" => checker.binary(syntax)?,
                "call" => checker.call(syntax)?,
                "index" => checker.index(syntax)?,
                "field" => {
                    let record = checker.value(syntax.field("value"))?;
                    let Field { offset, ty, .. } = checker.field(record.ty, syntax.field("name"))?;
                    (ExprKind::Field { record: record.into(), offset }, ty)
                }
                "array" => checker.array(syntax)?,
                "repeat" => {
                    let (element, length) =
                        (checker.value(syntax.field("element"))?, checker.length(syntax.field("length"))?);
                    let ty = checker.array_of(element.ty, length, span)?;
                    (ExprKind::Repeat(element.into(), length), ty)
                }
                _ => {
                    return checker
                        .report(span, "only the fields of a record have labels; leave this one out");
                }
            };
            Ok(Expr { kind, ty, span })
        })
    }

    pub(super) fn field(&mut self, ty: TypeId, name: Syntax<'s>) -> Checked<Field> {
        let owner = self.spelled(ty);
        let fields = self.module.types.record(ty).map_or(&[][..], |record| &record.fields);
        if let Some(at) = fields.iter().position(|field| field.name.as_deref() == Some(name.text())) {
            let survey = &mut self.module.survey;
            let declared =
                survey.declarations.iter().find(|it| it.name == owner).and_then(|it| it.parts.get(at));
            survey.references.extend(declared.map(|field| (name.span(), field.name_span)));
            return Ok(fields[at].clone());
        }
        let names: Vec<_> = fields
            .iter()
            .take(FIELDS_NAMED)
            .filter_map(|field| Some(format!("`{}`", field.name.as_ref()?)))
            .collect();
        let advice = match self.module.types[ty] {
            Type::Array { .. } => "for its length, write `len(…)`".to_owned(),
            _ if names.is_empty() => "only a record has fields".to_owned(),
            _ if fields.len() > FIELDS_NAMED => format!("it has {} and more", names.join(", ")),
            _ => format!("it has {}", names.join(", ")),
        };
        self.report(name.span(), format!("`{owner}` has no field `{}`; {advice}", name.text()))
    }

    /// "an `int`".
    pub(super) fn a_value_of(&self, ty: TypeId) -> String {
        let name = self.spelled(ty);
        let has_vowel = name.trim_start_matches('[').to_lowercase().starts_with(['a', 'e', 'i', 'o']);
        format!("{} `{name}`", if has_vowel { "an" } else { "a" })
    }

    fn number(&mut self, text: &str, is_negative: bool, span: Span) -> Checked<Typed> {
        let digits = text.replace('_', "");
        let (digits, radix) = digits.strip_prefix("0x").map_or((&*digits, 10), |rest| (rest, 16));
        if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
            return self.report(span, "this is not a number; write it as `255` or `0xff`");
        }
        match i64::from_str_radix(&format!("{}{digits}", if is_negative { "-" } else { "" }), radix) {
            Ok(value) => Ok((ExprKind::Constant(value), self.module.int)),
            Err(_) => self.report(span, format!("this does not fit in an `int`, which ends at {}", i64::MAX)),
        }
    }

    fn variable(&mut self, span: Span) -> Checked<Typed> {
        let name = self.source.text_of(span);
        let (kind, ty) = match self.look_up(span, &format!("declare it first, as in `let {name} = 0;`"))? {
            Meaning::Constant(value, ty) => return Ok((ExprKind::Constant(value), ty)),
            Meaning::Local(id) | Meaning::Counter(id) => (ExprKind::Local(id), self.frame.locals[id].ty),
            Meaning::Global(id) => (ExprKind::Global(id), self.module.symbols[id.index()].ty),
            Meaning::Function(_) => {
                return self.report(span, format!("`{name}` is a function; call it, as in `{name}(…)`"));
            }
            Meaning::Record(_) => {
                return self
                    .report(span, format!("`{name}` is a type; make a value with `{name}(field: …)`"));
            }
        };
        if self.frame.context != Context::Old {
            return Ok((kind, ty));
        }
        if name == "result" {
            return self.report(span, "`result` has no value at entry; use it outside `old`");
        }
        let known = self
            .frame
            .snapshots
            .iter()
            .find(|(_, of)| self.source.text_of(of.span) == name)
            .map(|(copy, _)| *copy);
        let copy = known.unwrap_or_else(|| {
            let copy = self.new_local(None, ty);
            self.frame.snapshots.push((copy, Expr { kind, ty, span }));
            copy
        });
        Ok((ExprKind::Local(copy), ty))
    }

    fn unary(&mut self, syntax: Syntax<'s>) -> Checked<Typed> {
        let (operand, span, int, bool) =
            (syntax.field("value"), syntax.span(), self.module.int, self.module.bool);
        match syntax.field("operator").text() {
            "!" => Ok((ExprKind::Not(self.expecting(operand, bool)?.into()), bool)),
            _ if operand.kind() == "number" => self.number(operand.text(), true, span),
            _ => {
                let operands =
                    [Expr { kind: ExprKind::Constant(0), ty: int, span }, self.expecting(operand, int)?];
                Ok((ExprKind::Binary(Operator::Arithmetic(BinaryOp::Sub), operands.into()), int))
            }
        }
    }

    fn binary(&mut self, syntax: Syntax<'s>) -> Checked<Typed> {
        let operator = operator(syntax.field("operator").text()).expect("the grammar has no other");
        let (left, int, bool) = (syntax.field("left"), self.module.int, self.module.bool);
        let is_comparison = |it: Syntax| {
            it.kind() == "binary"
                && matches!(self::operator(it.field("operator").text()), Some(Operator::Compare(_)))
        };
        let (left, ty) = match operator {
            Operator::Compare(_) if is_comparison(left) => {
                return self.report(
                    syntax.span(),
                    "comparisons do not chain; write `a < b && b < c`, or add parentheses",
                );
            }
            Operator::Compare(CompareOp::Eq | CompareOp::Ne) => (self.value(left)?, bool),
            Operator::Compare(_) => (self.expecting(left, int)?, bool),
            Operator::And | Operator::Or => (self.expecting(left, bool)?, bool),
            Operator::Arithmetic(_) | Operator::Shift(_) => (self.expecting(left, int)?, int),
        };
        let right = self.expecting(syntax.field("right"), left.ty)?;
        Ok((ExprKind::Binary(operator, [left, right].into()), ty))
    }

    fn index(&mut self, syntax: Syntax<'s>) -> Checked<Typed> {
        let (array, index) =
            (self.value(syntax.field("value"))?, self.expecting(syntax.field("index"), self.module.int)?);
        match self.module.types[array.ty] {
            Type::Array { element, length: Some(length) } => {
                Ok((ExprKind::Index { array: array.into(), index: index.into(), length }, element))
            }
            _ => self.report(
                array.span,
                format!("only an array has elements, and this is {}", self.a_value_of(array.ty)),
            ),
        }
    }

    fn array(&mut self, syntax: Syntax<'s>) -> Checked<Typed> {
        let elements = syntax.all("element");
        let first = self.value(elements[0])?;
        let (ty, size) =
            (self.array_of(first.ty, elements.len() as u64, syntax.span())?, self.size(first.ty));
        let rest = all(elements[1..].iter().map(|element| self.expecting(*element, first.ty)))?;
        Ok((ExprKind::Parts((0..).map(|at| at * size).zip([first].into_iter().chain(rest)).collect()), ty))
    }
}

pub(super) fn operator(text: &str) -> Option<Operator> {
    Some(match text {
        "+" => Operator::Arithmetic(BinaryOp::Add),
        "-" => Operator::Arithmetic(BinaryOp::Sub),
        "*" => Operator::Arithmetic(BinaryOp::Mul),
        "/" => Operator::Arithmetic(BinaryOp::Div),
        "%" => Operator::Arithmetic(BinaryOp::Rem),
        "&" => Operator::Arithmetic(BinaryOp::And),
        "|" => Operator::Arithmetic(BinaryOp::Or),
        "^" => Operator::Arithmetic(BinaryOp::Xor),
        "<<" => Operator::Shift(ShiftOp::Left),
        ">>" => Operator::Shift(ShiftOp::Right),
        "==" => Operator::Compare(CompareOp::Eq),
        "!=" => Operator::Compare(CompareOp::Ne),
        "<" => Operator::Compare(CompareOp::Lt),
        "<=" => Operator::Compare(CompareOp::Le),
        ">" => Operator::Compare(CompareOp::Gt),
        ">=" => Operator::Compare(CompareOp::Ge),
        "&&" => Operator::And,
        "||" => Operator::Or,
        _ => return None,
    })
}
