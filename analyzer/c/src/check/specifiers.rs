//! The part of a declaration before its declarators.

use pathlens_ir::{Layout, Qualifiers, Type, TypeId};

use super::attributes::Attributes;
use super::scopes::Binding;
use super::types::Rank;
use super::{Checked, Checker, error, promises};
use crate::syntax::{Kind, Node};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Storage {
    None,
    Typedef,
    Extern,
    Static,
}

#[derive(Clone)]
pub(super) struct Specified {
    pub ty: TypeId,
    pub storage: Storage,
    pub attributes: Attributes,
    /// `__auto_type`, or `auto` alone: the type is that of the initializer.
    pub is_inferred: bool,
    pub is_constexpr: bool,
    /// Whether `signed` is written, here or in a typedef.
    pub says_signed: bool,
}

pub(super) fn add_qualifier(qualifiers: &mut Qualifiers, keyword: &str) {
    match keyword.trim_matches('_') {
        "const" | "constexpr" => qualifiers.constant = true,
        "volatile" => qualifiers.volatile = true,
        "Atomic" => qualifiers.atomic = true,
        _ => {}
    }
}

impl<'a> Checker<'a> {
    /// With no specifiers, the type is `int`.
    pub(super) fn specifiers(&mut self, node: Option<Node<'a>>) -> Checked<Specified> {
        let mut specified = Specified {
            ty: self.types.int,
            storage: Storage::None,
            attributes: Attributes::default(),
            is_inferred: false,
            is_constexpr: false,
            says_signed: false,
        };
        let Some(node) = node else { return Ok(specified) };
        let (mut qualifiers, mut keywords, mut named) = (Qualifiers::default(), vec![], vec![]);
        self.read_attributes(node, node.extent().start, &mut specified.attributes)?;
        for part in node.children() {
            match part.kind() {
                Kind::Storage | Kind::Qualifier => {
                    add_qualifier(&mut qualifiers, part.text());
                    specified.add_storage(part.text());
                }
                Kind::BasicType => keywords.push(part.text().trim_matches('_')),
                Kind::TypedefName => named.push(self.typedef_name(part)?),
                Kind::Record => named.push(self.record(part)?),
                Kind::Enum => named.push(self.enumeration(part)?),
                _ => named.push(self.type_of(part)?),
            }
            // Attributes after a closing brace belong to the type that it ends.
            if &**part.word(part.extent().end - 1) != "}" {
                self.read_attributes(part, part.extent().end, &mut specified.attributes)?;
            }
        }
        let is_bare_auto =
            keywords.is_empty() && named.is_empty() && node.words().iter().any(|word| &*word.text == "auto");
        specified.is_inferred = keywords == ["auto_type"] || is_bare_auto;
        specified.says_signed =
            keywords.contains(&"signed") || named.iter().any(|ty| self.signed_aliases.contains(ty));
        let ty = self.combine(keywords, &named).ok_or_else(|| {
            error(node, "these types cannot be combined; a `;` may be missing between them")
        })?;
        specified.ty = self.types.qualify(ty, qualifiers);
        Ok(specified)
    }

    pub(super) fn type_name(&mut self, node: Node<'a>) -> Checked<TypeId> {
        Ok(self.sole_declarator(node)?.ty)
    }

    /// The type of an operand that is either a type's name or an expression.
    fn operand_type(&mut self, node: Node<'a>) -> Checked<TypeId> {
        if node.kind() == Kind::TypeName {
            return self.type_name(node);
        }
        let (operand, effects) = self.operand(node, Self::is_variably_modified)?;
        self.with_lengths(effects, node.extent());
        Ok(operand.ty)
    }

    fn type_of(&mut self, node: Node<'a>) -> Checked<TypeId> {
        let ty = self.operand_type(node.child(0))?;
        let mut qualifiers = Qualifiers::default();
        add_qualifier(&mut qualifiers, node.text());
        Ok(if node.text().contains("unqual") {
            self.types.unqualified(ty)
        } else {
            self.types.qualify(ty, qualifiers)
        })
    }

    fn typedef_name(&mut self, node: Node<'a>) -> Checked<TypeId> {
        match self.lookup(node.text()) {
            Some(Binding::Type(ty)) => Some(ty),
            _ => self.built_in_type(node.text()),
        }
        .ok_or_else(|| error(node, format!("the declaration of `{}` has an error", node.text())))
    }

    fn combine(&mut self, mut keywords: Vec<&str>, named: &[TypeId]) -> Option<TypeId> {
        let mut take = |keyword: &str| {
            let before = keywords.len();
            keywords.retain(|other| !other.eq_ignore_ascii_case(keyword));
            before - keywords.len()
        };
        let is_complex = take("complex") > 0;
        let [signed, unsigned, ints, longs] = ["signed", "unsigned", "int", "long"].map(&mut take);
        let is_plain = signed + unsigned + ints == 0;
        let types = &self.types;
        let integer =
            |rank| (signed + unsigned <= 1 && ints <= 1).then(|| types.integer(rank, unsigned == 0));
        let ty = match (named, keywords.as_slice(), longs) {
            ([ty], [], 0) if is_plain => *ty,
            ([], ["void"], 0) if is_plain => types.void,
            ([], ["Bool"], 0) if is_plain => types.bool,
            ([], ["char"], 0) if is_plain => types.char,
            ([], ["float"], 0) if is_plain => types.float,
            ([], ["double"], 0) if is_plain => types.double,
            ([], ["double"], 1) if is_plain => types.long_double,
            ([], [], 0) if is_plain && is_complex => types.double,
            ([], ["char"], 0) if ints == 0 => integer(Rank::Char)?,
            ([], ["short"], 0) => integer(Rank::Short)?,
            ([], ["int128"], 0) => integer(Rank::Int128)?,
            ([], [] | ["auto_type"], 0) => integer(Rank::Int)?,
            ([], [], 1) => integer(Rank::Long)?,
            ([], [], 2) => integer(Rank::LongLong)?,
            _ => return None,
        };
        if is_complex { self.complex(ty) } else { Some(ty) }
    }

    pub(super) fn complex(&mut self, part: TypeId) -> Option<TypeId> {
        let Layout { size, align } = self.types.layout(part)?;
        let name = format!("_Complex {}", self.types.declare(part, "")?).into();
        Some(self.types.intern(Type::Opaque { name, layout: Layout { size: size.checked_mul(2)?, align } }))
    }
}

impl Specified {
    fn add_storage(&mut self, keyword: &str) {
        match keyword {
            "typedef" => self.storage = Storage::Typedef,
            "extern" => self.storage = Storage::Extern,
            "static" => self.storage = Storage::Static,
            "constexpr" => (self.storage, self.is_constexpr) = (Storage::Static, true),
            "_Thread_local" | "thread_local" | "__thread" => {
                self.attributes.of_symbol.merge(&promises::other("thread_local"))
            }
            "_Noreturn" => self.attributes.never_returns = true,
            _ => {}
        }
    }
}
