//! Source-level types. Code runs on [`Scalar`]s alone; these say what an input looks like and how a
//! test must declare it.

use rustc_hash::FxHashMap;

use crate::{Layout, Name, Scalar, index_type};

index_type!(
    /// A type in one unit's [`Types`].
    TypeId
);
index_type!(RecordId);
index_type!(EnumId);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// One byte that holds 0 or 1.
    Bool,
    /// `name` is the full spelling, such as `unsigned long`. Only plain `char` is named `char`.
    Int {
        name: Name,
        signed: bool,
        layout: Layout,
    },
    Float {
        name: Name,
        layout: Layout,
    },
    Enum(EnumId),
    Pointer(TypeId),
    /// `length` is `None` when it is not given, or not constant.
    Array {
        element: TypeId,
        length: Option<u64>,
    },
    Record(RecordId),
    Function(Signature),
    /// A `typedef`, kept so that tests and messages use the programmer's word. `align` overrides that of `of`.
    Alias {
        name: Name,
        of: TypeId,
        align: Option<u64>,
    },
    Qualified {
        of: TypeId,
        qualifiers: Qualifiers,
    },
    /// A type with a layout and no operations here, such as a vector or a complex number.
    Opaque {
        name: Name,
        layout: Layout,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers {
    pub constant: bool,
    pub volatile: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub returns: TypeId,
    pub parameters: Vec<TypeId>,
    pub variadic: bool,
    /// False for `int f()`, which says nothing of its parameters.
    pub prototyped: bool,
}

/// A struct or a union.
#[derive(Clone, Debug)]
pub struct Record {
    pub tag: Option<Name>,
    pub is_union: bool,
    /// `None` while the type is incomplete.
    pub layout: Option<Layout>,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug)]
pub struct Field {
    /// `None` for an anonymous struct or union. Unnamed bit-fields are not listed.
    pub name: Option<Name>,
    pub ty: TypeId,
    /// In bytes. For a bit-field, the byte that holds its lowest bit.
    pub offset: u64,
    pub bits: Option<BitField>,
}

/// `width` bits, starting `shift` bits (less than 8) into a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BitField {
    pub shift: u32,
    pub width: u32,
}

impl BitField {
    /// How many bytes the field touches.
    pub fn bytes(self) -> u64 {
        u64::from(self.shift + self.width).div_ceil(8)
    }
}

#[derive(Clone, Debug)]
pub struct Enum {
    pub tag: Option<Name>,
    /// The integer type that holds its values.
    pub underlying: TypeId,
    pub constants: Vec<(Name, i128)>,
}

/// The types of one unit. Equal types have equal ids, unless made [`Types::distinct`].
#[derive(Clone, Debug)]
pub struct Types {
    pub records: Vec<Record>,
    pub enums: Vec<Enum>,
    pointer: Layout,
    types: Vec<Type>,
    ids: FxHashMap<Type, TypeId>,
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.types[id.index()]
    }
}

impl Types {
    pub fn new(pointer: Layout) -> Self {
        Self { records: vec![], enums: vec![], pointer, types: vec![], ids: FxHashMap::default() }
    }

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

    pub fn size(&self, id: TypeId) -> Option<u64> {
        self.layout(id).map(|layout| layout.size)
    }

    /// How a value of this type is held in a register, if it can be.
    pub fn scalar(&self, id: TypeId) -> Option<Scalar> {
        match self.bare(id) {
            Type::Bool => Some(Scalar::Int { bits: 8, signed: false }),
            Type::Int { signed, layout, .. } => Some(Scalar::Int { bits: layout.bits(), signed: *signed }),
            Type::Float { layout, .. } if matches!(layout.size, 4 | 8) => {
                Some(Scalar::Float { bits: layout.bits() })
            }
            Type::Enum(id) => self.scalar(self.enums[id.index()].underlying),
            Type::Pointer(_) => Some(Scalar::Pointer),
            _ => None,
        }
    }

    pub fn pointee(&self, id: TypeId) -> Option<TypeId> {
        match self.bare(id) {
            Type::Pointer(to) => Some(*to),
            _ => None,
        }
    }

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

    pub fn signature(&self, id: TypeId) -> Option<&Signature> {
        match self.bare(id) {
            Type::Function(signature) => Some(signature),
            _ => None,
        }
    }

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
                return self.declare_qualified(*of, declarator, &format!("{qualifiers}{constant}{volatile}"));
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
