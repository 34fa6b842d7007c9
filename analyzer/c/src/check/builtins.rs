//! The compiler's own functions and types.

use pathlens_ir::{Field, Layout, Real, Type, TypeId};

use super::expressions::unsupported;
use super::scopes::Binding;
use super::types::Rank;
use super::{Checked, Checker};
use crate::syntax::{Extent, Node};
use crate::typed::{Expr, ExprKind};

const VA_LIST: &str = "__builtin_va_list";

impl<'a> Checker<'a> {
    pub(super) fn built_in_type(&mut self, name: &str) -> Option<TypeId> {
        let target = &self.types.target;
        let (size, bits) = match name {
            "bool" => return Some(self.types.bool),
            "__int128_t" | "__uint128_t" => {
                return Some(self.types.integer(Rank::Int128, name == "__int128_t"));
            }
            "_Float32" => (4, Some(32)),
            "_Float64" | "_Float32x" => (8, Some(64)),
            "_Float64x" | "__float80" => (target.long_double.size, target.long_double_bits()),
            "_Float16" => (2, None),
            "_Float128" | "__float128" | "_Decimal128" => (16, None),
            "_Decimal32" => (4, None),
            "_Decimal64" => (8, None),
            VA_LIST => return Some(self.va_list()),
            _ => return None,
        };
        let is_decimal = name.starts_with("_Decimal");
        let (name, layout) = (name.into(), Layout { size, align: 1 << size.trailing_zeros() });
        Some(self.types.intern(if is_decimal {
            Type::Opaque { name, layout }
        } else {
            Type::Float { name, layout, bits }
        }))
    }

    /// `None` if the undeclared `callee` is no built-in function.
    pub(super) fn built_in_call(
        &mut self,
        callee: Node<'a>,
        nodes: &[Node<'a>],
        at: Extent,
    ) -> Checked<Option<Expr>> {
        let full_name = &**callee.text();
        if ["__atomic_", "__sync_", "__c11_atomic_"].iter().any(|prefix| full_name.starts_with(prefix)) {
            return self.atomic(full_name, nodes, at).map(Some);
        }
        let Some(name) =
            full_name.strip_prefix("__builtin_").or((full_name == "alloca").then_some(full_name))
        else {
            return Ok(None);
        };
        if let Some(special) = self.special_form(name, nodes, at)? {
            return Ok(Some(special));
        }
        let arguments = self.values(nodes)?;
        let declared = self.library_function(name, callee.span()).or_else(|| match self.lookup(name) {
            Some(Binding::Global(id)) if self.symbol(id).is_public => Some(id),
            _ => None,
        });
        let own = self.compiler_function(name, &arguments, callee.span());
        match own.or(declared.map(|id| (id, self.symbol(id).ty))) {
            Some((id, ty)) => {
                let function = self.read(Expr { kind: ExprKind::Global(id), ty, at });
                self.apply(function, arguments, at).map(Some)
            }
            None => {
                arguments.iter().for_each(|argument| self.note_escape(argument));
                Ok(Some(unsupported(&format!("call to `{full_name}`"), self.types.int, at)))
            }
        }
    }

    pub(super) fn next_argument(&mut self, node: Node<'a>) -> Checked<Expr> {
        let (list, ty) = (self.argument_list(node.child(0))?, self.type_name(node.child(1))?);
        self.layout_of(ty, node.extent())?;
        let ty = self.types.unqualified(ty);
        Ok(Expr { kind: ExprKind::NextArgument(Box::new(list)), ty, at: node.extent() })
    }

    fn special_form(&mut self, name: &str, nodes: &[Node<'a>], at: Extent) -> Checked<Option<Expr>> {
        let void = self.types.void;
        let of_type = |kind, ty| Expr { kind, ty, at };
        Ok(Some(match (name, nodes) {
            ("expect" | "expect_with_probability", [value, _, ..]) => self.expected_value(*value)?,
            ("assume_aligned", [pointer, _, ..]) => {
                let pointer = self.value(*pointer)?;
                self.convert(pointer, self.types.void_pointer)?
            }
            ("LINE" | "FILE", []) => {
                let span = at.span(self.here.words);
                let file = &self.files[span.file.index()];
                match name {
                    "LINE" => of_type(
                        ExprKind::Line(self.wrap(file.line(span.start).into(), self.types.int)),
                        self.types.int,
                    ),
                    _ => self.position_string(&file.path.to_string_lossy(), at),
                }
            }
            ("FUNCTION", []) => self.function_name(at),
            ("unreachable", []) => of_type(ExprKind::Unreachable, void),
            ("constant_p", [value]) => {
                let value = self.unevaluated(|checker| checker.value(*value))?;
                self.int(self.is_constant(&value).into(), self.types.int, at)
            }
            ("choose_expr", [condition, then, otherwise]) => {
                let chosen = if self.integer_constant(*condition)? != 0 { then } else { otherwise };
                self.expression(*chosen)?
            }
            ("object_size" | "dynamic_object_size", [_, kind]) => {
                let unknown = if self.integer_constant(*kind)? < 2 { -1 } else { 0 };
                self.int(unknown, self.types.pointer_sized(false), at)
            }
            ("va_start" | "c23_va_start", [list, ..]) => {
                of_type(ExprKind::StartArguments(Box::new(self.argument_list(*list)?)), void)
            }
            ("va_end" | "prefetch", [operand, ..]) => {
                self.value(*operand).and_then(|it| self.convert(it, void))?
            }
            ("va_copy", [to, from]) => {
                let to = self.argument_list(*to).and_then(|list| self.dereference(list, at))?;
                let from = self.argument_list(*from).and_then(|list| self.dereference(list, at))?;
                let from = self.read(from);
                self.assign(to, from, at).and_then(|copy| self.convert(copy, void))?
            }
            ("alloca", [size]) => {
                let size = self.value(*size)?;
                let size = self.convert(size, self.types.pointer_sized(false))?;
                of_type(ExprKind::Allocate(Box::new(size)), self.types.void_pointer)
            }
            _ => return Ok(self.special_float(name).map(|(value, ty)| of_type(ExprKind::Float(value), ty))),
        }))
    }

    /// The conditions inside `__builtin_expect(a && b, 1)` stay the only ones.
    fn expected_value(&mut self, node: Node<'a>) -> Checked<Expr> {
        let (value, ty) = (self.value(node)?, self.types.integer(Rank::Long, true));
        match value.kind {
            ExprKind::Logical { .. } | ExprKind::Not(_) | ExprKind::Compare(..) => Ok(Expr { ty, ..value }),
            _ => self.convert(value, ty),
        }
    }

    fn special_float(&self, name: &str) -> Option<(Real, TypeId)> {
        let values = [("huge_val", f64::INFINITY), ("inf", f64::INFINITY), ("nan", f64::NAN)];
        let (suffix, value) =
            values.into_iter().find_map(|(stem, value)| Some((name.strip_prefix(stem)?, value)))?;
        let ty = match suffix {
            "" => self.types.double,
            "f" => self.types.float,
            "l" => self.types.long_double,
            _ => return None,
        };
        Some((Real::from_f64(self.types.constant_width(ty), value), ty))
    }

    /// The address of a `va_list`, which on some targets is an array and so decays to it.
    fn argument_list(&mut self, node: Node<'a>) -> Checked<Expr> {
        let (list, ty) = (self.expression(node)?, self.va_list());
        let passed = self.types.decayed(ty);
        let is_list = [Some(ty), passed].into_iter().flatten().any(|ty| self.types.are_alike(ty, list.ty));
        self.require(is_list, &list, "a `va_list`")?;
        if passed.is_some() { Ok(self.read(list)) } else { self.address_of(list, node.extent()) }
    }

    /// It has the size that the target's compiler gives it. The analysis uses only its first word.
    fn va_list(&mut self) -> TypeId {
        if let Some(Binding::Type(ty)) = self.file_scope.names.get(VA_LIST) {
            return *ty;
        }
        let pointer = self.types.void_pointer;
        let of = match self.types.target.name.as_str() {
            "x86_64" => {
                let element = self.record_of_words(pointer, 3);
                self.types.array_of(element, Some(1))
            }
            "aarch64" => self.record_of_words(pointer, 4),
            _ => pointer,
        };
        let ty = self.types.intern(Type::Alias { name: VA_LIST.into(), of, align: None });
        self.file_scope.names.insert(VA_LIST.into(), Binding::Type(ty));
        ty
    }

    fn record_of_words(&mut self, word: TypeId, count: u64) -> TypeId {
        let (ty, Layout { size, align }) = (self.new_record(None, false), self.types.target.pointer);
        let field = |index| Field {
            name: Some(format!("word{index}").into()),
            ty: word,
            offset: index * size,
            bits: None,
            counted_by: None,
        };
        if let Some(record) = self.types.records.last_mut() {
            record.tag = Some("__va_list_tag".into());
            record.layout = Some(Layout { size: size * count, align });
            record.fields = (0..count).map(field).collect();
        }
        ty
    }
}
