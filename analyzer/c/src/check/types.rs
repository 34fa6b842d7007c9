//! C's rules for types: the basic ones, promotions and compatibility.

use std::ops::{Deref, DerefMut};

use pathlens_ir::{Layout, Qualifiers, Scalar, Signature, Target, Type, TypeId, Types};

use crate::fold::IntType;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Char,
    Short,
    Int,
    Long,
    LongLong,
    Int128,
}

pub(super) struct TypeTable {
    pub all: Types,
    pub target: Target,
    pub void: TypeId,
    pub void_pointer: TypeId,
    pub bool: TypeId,
    pub char: TypeId,
    pub int: TypeId,
    pub float: TypeId,
    pub double: TypeId,
    pub long_double: TypeId,
    /// By rank, the unsigned type and the signed one.
    integers: [[TypeId; 2]; 6],
}

impl Rank {
    pub(super) const ALL: [Self; 6] =
        [Self::Char, Self::Short, Self::Int, Self::Long, Self::LongLong, Self::Int128];

    fn describe(self, target: &Target) -> ([&'static str; 2], Layout) {
        match self {
            Self::Char => (["unsigned char", "signed char"], Layout::natural(1)),
            Self::Short => (["unsigned short", "short"], target.short),
            Self::Int => (["unsigned int", "int"], target.int),
            Self::Long => (["unsigned long", "long"], target.long),
            Self::LongLong => (["unsigned long long", "long long"], target.long_long),
            Self::Int128 => (["unsigned __int128", "__int128"], Layout::natural(16)),
        }
    }
}

impl Deref for TypeTable {
    type Target = Types;

    fn deref(&self) -> &Types {
        &self.all
    }
}

impl DerefMut for TypeTable {
    fn deref_mut(&mut self) -> &mut Types {
        &mut self.all
    }
}

impl TypeTable {
    pub(super) fn new(target: &Target) -> Self {
        let mut all = Types::new(target.pointer);
        let mut int =
            |name: &str, signed, layout| all.intern(Type::Int { name: name.into(), signed, layout });
        let char = int("char", target.char_is_signed, Layout::natural(1));
        let integers = Rank::ALL.map(|rank| {
            let ([unsigned, signed], layout) = rank.describe(target);
            [int(unsigned, false, layout), int(signed, true, layout)]
        });
        let mut real = |name: &str, layout, bits| all.intern(Type::Float { name: name.into(), layout, bits });
        let float = real("float", target.float, Some(target.float.bits()));
        let double = real("double", target.double, Some(target.double.bits()));
        let long_double = real("long double", target.long_double, target.long_double_bits());
        let (void, bool) = (all.intern(Type::Void), all.intern(Type::Bool));
        // An input may hold a pointer where none of the file's own types has one.
        let void_pointer = all.intern(Type::Pointer(void));
        let int = integers[Rank::Int as usize][1];
        Self {
            all,
            target: target.clone(),
            void,
            void_pointer,
            bool,
            char,
            int,
            float,
            double,
            long_double,
            integers,
        }
    }

    pub(super) fn integer(&self, rank: Rank, signed: bool) -> TypeId {
        self.integers[rank as usize][usize::from(signed)]
    }

    /// The first integer type of this many bytes, trying `int` before `short`.
    pub(super) fn integer_of_size(&self, size: u64, signed: bool) -> Option<TypeId> {
        let ranks = std::iter::once(Rank::Int).chain(Rank::ALL);
        ranks.map(|rank| self.integer(rank, signed)).find(|ty| self.size(*ty) == Some(size))
    }

    /// `ptrdiff_t` or `size_t`.
    pub(super) fn pointer_sized(&self, signed: bool) -> TypeId {
        self.integer_of_size(self.target.pointer.size, signed).unwrap_or(self.integer(Rank::Long, signed))
    }

    pub(super) fn pointer_to(&mut self, ty: TypeId) -> TypeId {
        self.intern(Type::Pointer(ty))
    }

    pub(super) fn array_of(&mut self, element: TypeId, length: Option<u64>) -> TypeId {
        self.intern(Type::Array { element, length })
    }

    pub(super) fn function(&mut self, returns: TypeId, parameters: Vec<TypeId>, variadic: bool) -> TypeId {
        self.intern(Type::Function(Signature { returns, parameters, variadic, prototyped: true }))
    }

    /// `returns f()`
    pub(super) fn unprototyped(&mut self, returns: TypeId) -> TypeId {
        self.intern(Type::Function(Signature {
            returns,
            parameters: vec![],
            variadic: false,
            prototyped: false,
        }))
    }

    pub(super) fn qualify(&mut self, of: TypeId, qualifiers: Qualifiers) -> TypeId {
        let present = self.qualifiers(of);
        let qualifiers = Qualifiers {
            constant: qualifiers.constant && !present.constant,
            volatile: qualifiers.volatile && !present.volatile,
            atomic: qualifiers.atomic && !present.atomic,
        };
        if qualifiers == Qualifiers::default() { of } else { self.intern(Type::Qualified { of, qualifiers }) }
    }

    /// Keeps as many aliases as it can.
    pub(super) fn unqualified(&self, mut ty: TypeId) -> TypeId {
        while self.qualifiers(ty) != Qualifiers::default()
            && let Type::Alias { of, .. } | Type::Qualified { of, .. } = self.all[ty]
        {
            ty = of;
        }
        ty
    }

    /// An array's element, with the array's qualifiers, and its length.
    pub(super) fn array(&mut self, ty: TypeId) -> Option<(TypeId, Option<u64>)> {
        let &Type::Array { element, length } = self.bare(ty) else { return None };
        Some((self.qualify(element, self.qualifiers(ty)), length))
    }

    /// The pointer that an array or a function stands for.
    pub(super) fn decayed(&mut self, ty: TypeId) -> Option<TypeId> {
        let pointee = self.array(ty).map(|(element, _)| element).or(self.signature(ty).map(|_| ty))?;
        Some(self.pointer_to(pointee))
    }

    pub(super) fn is_array(&self, ty: TypeId) -> bool {
        matches!(self.bare(ty), Type::Array { .. })
    }

    pub(super) fn is_union(&self, ty: TypeId) -> bool {
        self.record(ty).is_some_and(|record| record.is_union)
    }

    /// Whether this is an array with a length that is missing, or not constant.
    pub(super) fn is_unsized_array(&self, ty: TypeId) -> bool {
        self.is_array(ty) && self.layout(ty).is_none()
    }

    pub(super) fn is_opaque(&self, ty: TypeId) -> bool {
        matches!(self.bare(ty), Type::Opaque { .. })
    }

    pub(super) fn is_integer(&self, ty: TypeId) -> bool {
        matches!(self.bare(ty), Type::Bool | Type::Int { .. } | Type::Enum(_))
    }

    /// The width of a floating constant. Even one of a type with no operations may be cast, as `DBL_MAX` is.
    pub(super) fn constant_width(&self, ty: TypeId) -> u32 {
        if let Some(Scalar::Float { bits }) = self.scalar(ty) { bits } else { 128 }
    }

    pub(super) fn is_float(&self, ty: TypeId) -> bool {
        matches!(self.bare(ty), Type::Float { .. })
    }

    pub(super) fn is_arithmetic(&self, ty: TypeId) -> bool {
        self.is_integer(ty) || self.is_float(ty)
    }

    pub(super) fn is_pointer(&self, ty: TypeId) -> bool {
        self.pointee(ty).is_some()
    }

    pub(super) fn is_scalar(&self, ty: TypeId) -> bool {
        self.is_arithmetic(ty) || self.is_pointer(ty) || self.is_opaque(ty)
    }

    /// How an integer's or a pointer's bits are read.
    pub(super) fn int_type(&self, ty: TypeId) -> Option<IntType> {
        match self.scalar(ty)? {
            Scalar::Pointer => Some(IntType { bits: self.target.pointer.bits(), signed: false }),
            scalar => IntType::of(scalar),
        }
    }

    /// The integer promotions, for a value that came from a bit-field of this `width`, if any.
    pub(super) fn promoted(&self, ty: TypeId, width: Option<u32>) -> TypeId {
        let (Some((rank, signed)), Some(own)) = (self.rank(ty), self.int_type(ty)) else { return ty };
        let (bits, int_bits) = (width.unwrap_or(own.bits), self.target.int.bits());
        if rank >= Rank::Int && (width.is_none() || bits > int_bits) {
            return self.integer(rank, signed);
        }
        self.integer(Rank::Int, signed || bits < int_bits)
    }

    /// What an argument becomes when no parameter says.
    pub(super) fn promoted_argument(&self, ty: TypeId, width: Option<u32>) -> TypeId {
        if self.bare_id(ty) == self.float { self.double } else { self.promoted(ty, width) }
    }

    /// The usual arithmetic conversions, of promoted types.
    pub(super) fn common(&self, left: TypeId, right: TypeId) -> TypeId {
        let (Some(a), Some(b)) = (self.rank(left), self.rank(right)) else {
            let order = |ty| (self.is_float(ty), self.size(ty), self.bare_id(ty) == self.long_double);
            return self.bare_id(if order(left) >= order(right) { left } else { right });
        };
        let (high, low) = if a.0 >= b.0 { (a, b) } else { (b, a) };
        let size = |(rank, signed)| self.size(self.integer(rank, signed));
        self.integer(high.0, high.1 && (low.1 || size(high) > size(low)))
    }

    pub(super) fn are_compatible(&self, left: TypeId, right: TypeId) -> bool {
        self.qualifiers(left) == self.qualifiers(right) && self.are_alike(left, right)
    }

    /// Compatible but for their own qualifiers.
    pub(super) fn are_alike(&self, left: TypeId, right: TypeId) -> bool {
        match (self.bare(left), self.bare(right)) {
            (a, b) if a == b => true,
            (Type::Pointer(a), Type::Pointer(b)) => self.are_compatible(*a, *b),
            (Type::Array { element: a, length: m }, Type::Array { element: b, length: n }) => {
                (m == n || m.is_none() || n.is_none()) && self.are_alike(*a, *b)
            }
            (Type::Function(a), Type::Function(b)) => {
                let lists_match = || {
                    (a.variadic, a.parameters.len()) == (b.variadic, b.parameters.len())
                        && a.parameters.iter().zip(&b.parameters).all(|(a, b)| self.are_alike(*a, *b))
                };
                self.are_alike(a.returns, b.returns) && (!a.prototyped || !b.prototyped || lists_match())
            }
            (Type::Enum(_), Type::Int { .. }) | (Type::Int { .. }, Type::Enum(_)) => {
                self.rank(left) == self.rank(right)
            }
            _ => false,
        }
    }

    /// The type as a message shows it.
    pub(super) fn show(&self, ty: TypeId) -> String {
        self.declare(ty, "").map_or_else(|| "an unnamed struct".to_owned(), |text| format!("`{text}`"))
    }

    fn rank(&self, ty: TypeId) -> Option<(Rank, bool)> {
        let ty = self.bare_id(ty);
        match self.all[ty] {
            Type::Bool => Some((Rank::Char, false)),
            Type::Enum(id) => self.rank(self.enums[id.index()].underlying),
            Type::Int { signed, .. } => {
                let rank = Rank::ALL.into_iter().find(|rank| self.integer(*rank, signed) == ty);
                Some((rank.unwrap_or(Rank::Char), signed))
            }
            _ => None,
        }
    }
}
