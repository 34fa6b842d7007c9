//! Gathers the attributes of a declaration, and applies those that change a type or a layout.

use pathlens_ir::{Layout, Name, Signature, SymbolId, Type, TypeId};

use super::{Checked, Checker, error, promises};
use crate::syntax::{Attribute, Kind, Node};
use crate::typed::{Expr, ExprKind, LocalId};

const LARGEST_ALIGNMENT: u64 = 1 << 28;

/// What may have an alignment other than its type's.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Aligned {
    /// By its record and its offset.
    Member(TypeId, u64),
    /// By the position of its function.
    Local(usize, LocalId),
    Global(SymbolId),
}

#[derive(Clone, Default)]
pub(super) struct Attributes {
    pub is_packed: bool,
    pub align: Option<u64>,
    /// The limit that `#pragma pack` puts on alignment.
    pub pack: Option<u64>,
    pub never_returns: bool,
    /// Which of the phrase's attribute arguments names the function.
    pub cleanup: Option<usize>,
    pub is_gnu_inline: bool,
    pub has_ms_layout: Option<bool>,
    pub counted_by: Option<Name>,
    /// Those that go to a function or to static data.
    pub of_symbol: pathlens_ir::Attributes,
    vector_size: Option<u64>,
    mode: Option<Name>,
}

impl<'a> Checker<'a> {
    /// Adds those that stand before a word of `node`'s phrase.
    pub(super) fn read_attributes(&mut self, node: Node<'a>, word: usize, into: &mut Attributes) -> Checked {
        for attribute in node.attributes_before(word) {
            match attribute {
                Attribute::Packed => into.is_packed = true,
                Attribute::Aligned(None) => {
                    into.align = into.align.max(Some(self.types.target.largest_alignment()));
                }
                Attribute::Aligned(Some(index)) => {
                    into.align = into.align.max(self.size_argument(node, *index)?)
                }
                Attribute::VectorSize(index) => into.vector_size = self.size_argument(node, *index)?,
                Attribute::Mode(mode) => into.mode = Some(mode.clone()),
                Attribute::NoReturn => into.never_returns = true,
                Attribute::Cleanup(index) => into.cleanup = Some(*index),
                Attribute::GnuInline => into.is_gnu_inline = true,
                Attribute::MsLayout(is) => into.has_ms_layout = Some(*is),
                Attribute::Pack(limit) => into.pack = Some(*limit),
                Attribute::Unsupported(name) => {
                    return Err(error(node, format!("the `{name}` attribute is not supported")));
                }
                Attribute::Named(name, arguments) => match (&**name, &arguments[..]) {
                    ("counted_by", [member]) => into.counted_by = Some(member.clone()),
                    // Types do not record it, so the whole unit does without the rule that it lifts.
                    ("may_alias", _) => {
                        self.dialect.aliases_freely = true;
                        self.note_lasting_declaration();
                    }
                    _ => into.of_symbol.merge(&promises::of_attribute(name, arguments)),
                },
                Attribute::Assembly(label) => {
                    into.of_symbol.merge(&promises::other(format!("asm(\"{}\")", label.text)))
                }
            }
        }
        Ok(())
    }

    pub(super) fn note_alignment(&mut self, of: Aligned, attributes: &Attributes) {
        self.alignments.extend(attributes.align.map(|align| (of, align)));
    }

    pub(super) fn own_alignment(&self, place: &Expr) -> Option<u64> {
        let key = match &place.kind {
            ExprKind::Member { base, offset, .. } => Aligned::Member(self.types.bare_id(base.ty), *offset),
            ExprKind::Local(id) => Aligned::Local(self.here.position, *id),
            ExprKind::Global(id) => Aligned::Global(*id),
            _ => return None,
        };
        self.alignments.get(&key).copied()
    }

    /// Applies `mode` and `vector_size`.
    pub(super) fn resized(&mut self, mut ty: TypeId, attributes: &Attributes) -> TypeId {
        if attributes.mode.is_none() && attributes.vector_size.is_none() {
            return ty;
        }
        let qualifiers = self.types.qualifiers(ty);
        if !self.types.is_arithmetic(ty) {
            let Some(vector_size) = attributes.vector_size else { return ty };
            // A vector is made of the innermost type.
            let inner = Attributes { vector_size: Some(vector_size), ..Attributes::default() };
            let derived = match self.types.bare(ty).clone() {
                Type::Pointer(to) => Type::Pointer(self.resized(to, &inner)),
                Type::Array { element, length } => {
                    Type::Array { element: self.resized(element, &inner), length }
                }
                Type::Function(it) => {
                    Type::Function(Signature { returns: self.resized(it.returns, &inner), ..it })
                }
                _ => return ty,
            };
            let derived = self.types.intern(derived);
            return self.types.qualify(derived, qualifiers);
        }
        if let Some(mode) = &attributes.mode {
            ty = self.with_mode(ty, mode).unwrap_or(ty);
        }
        if let Some(size) = attributes.vector_size {
            let element = self.types.declare(ty, "").unwrap_or_default();
            let name = format!("{element} __attribute__((vector_size({size})))").into();
            let target = &self.types.target;
            let align = if target.is_arm() { size.min(target.largest_alignment()) } else { size };
            ty = self.types.intern(Type::Opaque { name, layout: Layout { size, align } });
        }
        self.types.qualify(ty, qualifiers)
    }

    /// The type that holds an enum, once its `mode` is applied.
    pub(super) fn resized_enum(&mut self, underlying: TypeId, attributes: &Attributes) -> TypeId {
        let resized = attributes.mode.as_ref().and_then(|mode| self.with_mode(underlying, mode));
        resized.filter(|ty| self.types.is_integer(*ty)).unwrap_or(underlying)
    }

    fn with_mode(&mut self, ty: TypeId, mode: &str) -> Option<TypeId> {
        let size = match mode {
            "QI" | "byte" => 1,
            "HI" => 2,
            "SI" => 4,
            "DI" => 8,
            "TI" => 16,
            "word" | "pointer" | "unwind_word" => self.types.target.pointer.size,
            "SF" => return Some(self.types.float),
            "DF" => return Some(self.types.double),
            "TF" if self.types.target.long_double_bits() != Some(128) => {
                return self.built_in_type("_Float128");
            }
            "XF" | "TF" => return Some(self.types.long_double),
            _ => return None,
        };
        self.types.integer_of_size(size, self.types.int_type(ty)?.signed)
    }

    fn size_argument(&mut self, node: Node<'a>, index: usize) -> Checked<Option<u64>> {
        let Some(argument) = node.attribute_argument(index) else { return Ok(None) };
        if argument.kind() == Kind::TypeName {
            let ty = self.type_name(argument)?;
            return Ok(Some(self.layout_of(ty, argument.extent())?.align));
        }
        match u64::try_from(self.integer_constant(argument)?) {
            Ok(0) => Ok(None),
            Ok(size) if size.is_power_of_two() && size <= LARGEST_ALIGNMENT => Ok(Some(size)),
            _ => Err(error(argument, "expected a small power of two")),
        }
    }
}
