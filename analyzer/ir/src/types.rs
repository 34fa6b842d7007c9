//! Source-level types. Code runs on [`Scalar`]s alone; these say what an input looks like and how a
//! test must declare it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{FileId, Layout, Name, Scalar, digest_of, index_type};

index_type!(
    /// A type in one unit's [`Types`].
    TypeId
);
index_type!(
    /// An index into [`Types::records`].
    RecordId
);
index_type!(
    /// An index into [`Types::enums`].
    EnumId
);

/// The top of a type. Its parts are ids in the same [`Types`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// No value.
    Void,
    /// One byte that holds 0 or 1.
    Bool,
    /// `name` is the full spelling, such as `unsigned long`. Only plain `char` is named `char`.
    Int {
        /// As C spells it.
        name: Name,
        /// Whether it has negative values.
        signed: bool,
        /// Its size and alignment.
        layout: Layout,
    },
    /// A floating type.
    Float {
        /// As C spells it.
        name: Name,
        /// Its size and alignment.
        layout: Layout,
        /// Those of its [`Scalar::Float`]. `None` for a format that has no operations.
        bits: Option<u32>,
    },
    /// One of [`Types::enums`].
    Enum(EnumId),
    /// A pointer to this type.
    Pointer(TypeId),
    /// `length` is `None` when it is not given, or not constant.
    Array {
        /// The type of each element.
        element: TypeId,
        /// In elements.
        length: Option<u64>,
    },
    /// One of [`Types::records`].
    Record(RecordId),
    /// A function, which has no size.
    Function(Signature),
    /// A `typedef`, kept so that tests and messages use the programmer's word. `align` overrides that of `of`.
    Alias {
        /// The name that it declares.
        name: Name,
        /// What it stands for.
        of: TypeId,
        /// In bytes, if an attribute gives it.
        align: Option<u64>,
    },
    /// A `const`, `volatile` or `_Atomic` type.
    Qualified {
        /// The type without them.
        of: TypeId,
        /// Those that are added here.
        qualifiers: Qualifiers,
    },
    /// A type with a layout and no operations here, such as a vector or a complex number.
    Opaque {
        /// As C spells it.
        name: Name,
        /// Its size and alignment.
        layout: Layout,
    },
}

/// The qualifiers that bear on the analysis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers {
    /// `const`.
    pub constant: bool,
    /// `volatile`.
    pub volatile: bool,
    /// `_Atomic`.
    pub atomic: bool,
}

/// What a function takes and gives.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The type of its result, which may be `void`.
    pub returns: TypeId,
    /// The types of the named ones.
    pub parameters: Vec<TypeId>,
    /// Whether it ends in `...`.
    pub variadic: bool,
    /// False for `int f()`, which says nothing of its parameters.
    pub prototyped: bool,
}

/// A struct or a union.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Record {
    /// The name after `struct` or `union`.
    pub tag: Option<Name>,
    /// Whether its fields share their bytes.
    pub is_union: bool,
    /// `None` while the type is incomplete.
    pub layout: Option<Layout>,
    /// In the order of their declarations.
    pub fields: Vec<Field>,
    /// Where its members are declared. `None` if they are not, or are built in.
    pub file: Option<FileId>,
}

impl Record {
    /// Whether a `va_list` is made of it.
    pub fn is_argument_list(&self) -> bool {
        self.tag.as_deref() == Some("__va_list_tag")
    }
}

/// A member of a record.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Field {
    /// `None` for an anonymous struct or union. Unnamed bit-fields are not listed.
    pub name: Option<Name>,
    /// Its declared type.
    pub ty: TypeId,
    /// In bytes. For a bit-field, the first byte that it touches.
    pub offset: u64,
    /// Set for a bit-field.
    pub bits: Option<BitField>,
    /// The member that counts the elements of this array, or those that this pointer leads to.
    pub counted_by: Option<Name>,
}

/// `width` bits of the number that the bytes it touches make, in the target's byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BitField {
    /// Counted from the least significant bit, and less than 8.
    pub shift: u32,
    /// At least 1.
    pub width: u32,
}

impl BitField {
    /// How many bits of its first byte come before it, in the order in which fields are laid out.
    pub fn lead(self, is_big_endian: bool) -> u32 {
        if is_big_endian { self.bytes() as u32 * 8 - self.shift - self.width } else { self.shift }
    }

    /// How many bytes the field touches.
    pub fn bytes(self) -> u64 {
        u64::from(self.shift + self.width).div_ceil(8)
    }
}

/// An enumeration.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Enum {
    /// The name after `enum`.
    pub tag: Option<Name>,
    /// The integer type that holds its values.
    pub underlying: TypeId,
    /// Each name with its value, in order.
    pub constants: Vec<(Name, i128)>,
}

/// The types of one unit. Equal types have equal ids, unless made [`Types::distinct`].
#[derive(Clone, Debug)]
pub struct Types {
    /// By [`RecordId`].
    pub records: Vec<Record>,
    /// By [`EnumId`].
    pub enums: Vec<Enum>,
    pointer: Layout,
    types: Vec<Type>,
    ids: FxHashMap<Type, TypeId>,
}

/// Stands for a table of [`Types`].
#[derive(Clone, Debug, PartialEq, Hash, serde::Serialize, serde::Deserialize)]
pub struct TypesStamp {
    lengths: [usize; 3],
    digest: u128,
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.types[id.index()]
    }
}

impl Types {
    /// An empty table, for a target with this layout of pointers.
    pub fn new(pointer: Layout) -> Self {
        Self { records: vec![], enums: vec![], pointer, types: vec![], ids: FxHashMap::default() }
    }

    /// The id of a type, which is added if it is new.
    pub fn intern(&mut self, ty: Type) -> TypeId {
        *self.ids.entry(ty).or_insert_with_key(|ty| {
            self.types.push(ty.clone());
            TypeId::new(self.types.len() - 1)
        })
    }

    /// A type with an id of its own, such as an array whose length is known only when the code runs.
    pub fn distinct(&mut self, ty: Type) -> TypeId {
        self.types.push(ty);
        TypeId::new(self.types.len() - 1)
    }

    /// Whether every id of an earlier table means the same in this one.
    pub fn extends(&self, earlier: &Self) -> bool {
        self.types.starts_with(&earlier.types)
            && self.records.starts_with(&earlier.records)
            && self.enums.starts_with(&earlier.enums)
    }

    /// What it takes to ask the same once the table is gone.
    pub fn stamp(&self) -> TypesStamp {
        self.stamp_of([self.types.len(), self.records.len(), self.enums.len()]).expect("it has all of itself")
    }

    /// [`Self::extends`], for the table that has this stamp.
    pub fn extends_stamped(&self, stamp: &TypesStamp) -> bool {
        self.stamp_of(stamp.lengths).as_ref() == Some(stamp)
    }

    fn stamp_of(&self, lengths @ [types, records, enums]: [usize; 3]) -> Option<TypesStamp> {
        let start = (self.types.get(..types)?, self.records.get(..records)?, self.enums.get(..enums)?);
        Some(TypesStamp { lengths, digest: digest_of(start) })
    }

    /// Every type, in order of creation.
    pub fn ids(&self) -> impl Iterator<Item = TypeId> {
        (0..self.types.len()).map(TypeId::new)
    }

    /// The type under any aliases and qualifiers.
    pub fn bare_id(&self, mut id: TypeId) -> TypeId {
        while let Type::Alias { of, .. } | Type::Qualified { of, .. } = self[id] {
            id = of;
        }
        id
    }

    /// What [`Self::bare_id`] stands for.
    pub fn bare(&self, id: TypeId) -> &Type {
        &self[self.bare_id(id)]
    }

    /// The qualifiers of a type, through aliases. An array has those of its elements.
    pub fn qualifiers(&self, id: TypeId) -> Qualifiers {
        match self[id] {
            Type::Alias { of, .. } | Type::Array { element: of, .. } => self.qualifiers(of),
            Type::Qualified { of, qualifiers } => {
                let inner = self.qualifiers(of);
                Qualifiers {
                    constant: qualifiers.constant || inner.constant,
                    volatile: qualifiers.volatile || inner.volatile,
                    atomic: qualifiers.atomic || inner.atomic,
                }
            }
            _ => Qualifiers::default(),
        }
    }

    /// `None` for `void`, functions and incomplete types.
    pub fn layout(&self, id: TypeId) -> Option<Layout> {
        match &self[id] {
            Type::Void | Type::Function(_) => None,
            Type::Bool => Some(Layout::natural(1)),
            Type::Int { layout, .. } | Type::Float { layout, .. } | Type::Opaque { layout, .. } => {
                Some(*layout)
            }
            Type::Enum(id) => self.layout(self.enums[id.index()].underlying),
            Type::Pointer(_) => Some(self.pointer),
            Type::Array { element, length } => {
                let element = self.layout(*element)?;
                Some(Layout { size: element.size.checked_mul((*length)?)?, align: element.align })
            }
            Type::Record(id) => self.records[id.index()].layout,
            Type::Alias { of, align, .. } => {
                self.layout(*of).map(|layout| Layout { align: align.unwrap_or(layout.align), ..layout })
            }
            Type::Qualified { of, .. } => self.layout(*of),
        }
    }

    /// In bytes. `None` if it has no [`Self::layout`].
    pub fn size(&self, id: TypeId) -> Option<u64> {
        self.layout(id).map(|layout| layout.size)
    }

    /// How a value of this type is held in a register, if it can be.
    pub fn scalar(&self, id: TypeId) -> Option<Scalar> {
        match self.bare(id) {
            Type::Bool => Some(Scalar::Int { bits: 8, signed: false }),
            Type::Int { signed, layout, .. } => Some(Scalar::Int { bits: layout.bits(), signed: *signed }),
            Type::Float { bits, .. } => bits.map(|bits| Scalar::Float { bits }),
            Type::Enum(id) => self.scalar(self.enums[id.index()].underlying),
            Type::Pointer(_) => Some(Scalar::Pointer),
            _ => None,
        }
    }

    /// Whether it, or any element or member in it, is an integer of one byte.
    pub(crate) fn holds_characters(&self, id: TypeId) -> bool {
        let (mut pending, mut seen) = (vec![id], FxHashSet::default());
        while let Some(id) = pending.pop() {
            match self.bare(id) {
                Type::Int { layout, .. } if layout.size == 1 => return true,
                Type::Array { element, .. } => pending.push(*element),
                Type::Record(record) if seen.insert(*record) => {
                    pending.extend(self.records[record.index()].fields.iter().map(|field| field.ty))
                }
                _ => {}
            }
        }
        false
    }

    /// Whether it is `void`, under any aliases and qualifiers.
    pub fn is_void(&self, id: TypeId) -> bool {
        matches!(self.bare(id), Type::Void)
    }

    /// What it points to, if it is a pointer.
    pub fn pointee(&self, id: TypeId) -> Option<TypeId> {
        match self.bare(id) {
            Type::Pointer(to) => Some(*to),
            _ => None,
        }
    }

    /// The bytes in one element behind a pointer: 1 where that has no size.
    pub fn stride(&self, pointer: TypeId) -> Option<u64> {
        Some(self.size(self.pointee(pointer)?).unwrap_or(1).max(1))
    }

    /// The struct or union that it is, if any.
    pub fn record(&self, id: TypeId) -> Option<&Record> {
        match self.bare(id) {
            Type::Record(id) => Some(&self.records[id.index()]),
            _ => None,
        }
    }

    /// Whether it is a record or an array, whose value is passed and returned by its address.
    pub fn is_aggregate(&self, id: TypeId) -> bool {
        matches!(self.bare(id), Type::Record(_) | Type::Array { .. })
    }

    /// The signature, if it is a function and no pointer to one.
    pub fn signature(&self, id: TypeId) -> Option<&Signature> {
        match self.bare(id) {
            Type::Function(signature) => Some(signature),
            _ => None,
        }
    }

    /// Whether it is `char`, as opposed to `signed char` or `unsigned char`.
    pub fn is_plain_char(&self, id: TypeId) -> bool {
        matches!(self.bare(id), Type::Int { name, .. } if &**name == "char")
    }

    /// Declares `name` with this type in C's notation; an empty name gives the type alone.
    /// `None` if the type involves a record with neither a tag nor an alias.
    pub fn declare(&self, id: TypeId, name: &str) -> Option<String> {
        self.declare_qualified(id, name.to_owned(), "")
    }

    fn declare_qualified(&self, id: TypeId, declarator: String, qualifiers: &str) -> Option<String> {
        let base = match &self[id] {
            Type::Void => "void".to_owned(),
            Type::Bool => "_Bool".to_owned(),
            Type::Int { name, .. }
            | Type::Float { name, .. }
            | Type::Alias { name, .. }
            | Type::Opaque { name, .. } => name.to_string(),
            Type::Enum(id) => match &self.enums[id.index()] {
                Enum { tag: Some(tag), .. } => format!("enum {tag}"),
                Enum { underlying, .. } => {
                    return self.declare_qualified(*underlying, declarator, qualifiers);
                }
            },
            Type::Record(id) => {
                let record = &self.records[id.index()];
                format!("{} {}", if record.is_union { "union" } else { "struct" }, record.tag.as_ref()?)
            }
            Type::Qualified { of, qualifiers: added } => {
                let constant = if added.constant { "const " } else { "" };
                let volatile = if added.volatile { "volatile " } else { "" };
                let atomic = if added.atomic { "_Atomic " } else { "" };
                return self.declare_qualified(
                    *of,
                    declarator,
                    &format!("{qualifiers}{constant}{volatile}{atomic}"),
                );
            }
            Type::Pointer(to) => {
                let pointer = format!("*{qualifiers}{declarator}").trim_end().to_owned();
                let binds_looser =
                    matches!(self[self.unqualified(*to)], Type::Array { .. } | Type::Function(_));
                return self.declare_qualified(
                    *to,
                    if binds_looser { format!("({pointer})") } else { pointer },
                    "",
                );
            }
            Type::Array { element, length } => {
                let length = length.map(|length| length.to_string()).unwrap_or_default();
                return self.declare_qualified(*element, format!("{declarator}[{length}]"), qualifiers);
            }
            Type::Function(signature) => {
                let parameters = self.parameter_list(signature)?;
                return self.declare_qualified(signature.returns, format!("{declarator}({parameters})"), "");
            }
        };
        Some(format!("{qualifiers}{base} {declarator}").trim_end().to_owned())
    }

    fn unqualified(&self, mut id: TypeId) -> TypeId {
        while let Type::Qualified { of, .. } = self[id] {
            id = of;
        }
        id
    }

    fn parameter_list(&self, signature: &Signature) -> Option<String> {
        let mut list =
            signature.parameters.iter().map(|ty| self.declare(*ty, "")).collect::<Option<Vec<_>>>()?;
        if signature.variadic {
            list.push("...".into());
        } else if list.is_empty() && signature.prototyped {
            list.push("void".into());
        }
        Some(list.join(", "))
    }
}
