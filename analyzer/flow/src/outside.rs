//! What a call to a function with no body may do, going by the library's table and by its declaration.

use std::ops::BitOr;

use pathlens_ir::{
    ASSEMBLY, Attributes, CLOBBERS_MEMORY, FENCE, Program, Purity, Record, SymbolRef, Type, TypeId, TypeRef,
    Types,
};

use crate::library::{entry, is_library_function};

/// All that one call may do to memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effects {
    /// What it can get at beyond its arguments.
    pub reach: Reach,
    /// A call that is not impure changes nothing, and is no event.
    pub purity: Purity,
    /// One for each argument.
    pub arguments: Vec<Use>,
    /// The positions of the integers that it may take for addresses.
    pub addresses: Vec<usize>,
}

/// Each takes in those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Nothing else.
    Arguments,
    /// The library's own variables, and what it has returned pointers to.
    Library,
    /// Public globals, and every object whose address is known outside.
    Escaped,
    /// What the functions that it can call back touch.
    Callbacks,
    /// All that is not local.
    Everything,
}

/// What a call does with the memory behind one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// The part that it gets at.
    pub span: Span,
    /// Whether it may look at that.
    pub reads: bool,
    /// Whether it may change that.
    pub writes: bool,
    /// Whether it may hold on to the address.
    pub keeps: bool,
    /// What it does through the pointers that it finds there, whatever its [`Reach`].
    pub behind: Touch,
}

/// A part of an object, from a pointer on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    /// The argument is a number or a handle.
    Nothing,
    /// Up to a terminator.
    Text,
    /// One of what it points to.
    Element,
    /// As many elements as this argument says, or the product of two.
    Counted(usize, Option<usize>),
    /// The whole object, before the pointer too.
    Whole,
}

/// What some code may do to an object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Touch {
    /// Whether it may look at it.
    pub reads: bool,
    /// Whether it may change it.
    pub writes: bool,
}

impl Touch {
    /// Neither reads nor writes.
    pub const NONE: Self = Self { reads: false, writes: false };
    /// Reads and writes.
    pub const ALL: Self = Self { reads: true, writes: true };
}

impl BitOr for Touch {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { reads: self.reads || other.reads, writes: self.writes || other.writes }
    }
}

impl Use {
    const NONE: Self =
        Self { span: Span::Nothing, reads: false, writes: false, keeps: false, behind: Touch::NONE };

    fn of(span: Span, writes: bool) -> Self {
        Self { span, reads: true, writes, ..Self::NONE }
    }
}

impl Effects {
    /// `callee` is the declaration that the caller sees, or `None` for a pointer that is an input.
    pub fn of_call(program: &Program, callee: Option<SymbolRef>, arguments: &[TypeRef]) -> Self {
        let (unknown, symbol) = (Attributes::default(), callee.map(|at| program.symbol(at)));
        let (name, attributes) = symbol.map_or(("", &unknown), |symbol| (&*symbol.name, &symbol.attributes));
        let listed = entry(name).filter(|_| callee.is_some_and(|at| is_library_function(program, at)));
        let is_assembly = name.starts_with(ASSEMBLY);
        let mut reach = match listed {
            Some((reach, _)) => reach,
            None if name == FENCE || (is_assembly && name.ends_with(CLOBBERS_MEMORY)) => Reach::Everything,
            None if is_assembly => Reach::Arguments,
            None if attributes.is_leaf => Reach::Escaped,
            None => Reach::Callbacks,
        };
        let is_getter = listed.is_some() && name.ends_with("getenv");
        let purity = if is_getter { Purity::Pure } else { attributes.purity };
        let signature = callee.map(|at| program.type_of(at));
        let named = signature.and_then(|ty| program.types(ty).signature(ty.id)).filter(|it| it.variadic);
        let mut words = listed.into_iter().flat_map(|(_, words)| words.split(' '));
        let (mut uses, mut addresses) = (vec![], vec![]);
        for (index, ty) in arguments.iter().enumerate() {
            let (types, word) = (program.types(*ty), words.next().unwrap_or("-"));
            let is_extra = named.is_some_and(|signature| index >= signature.parameters.len());
            let format = attributes.format.as_ref().map(|format| format.is_scanf).or_else(|| {
                let is_printf = name.ends_with("printf")
                    || ["syslog", "warn", "err"].iter().any(|it| name.starts_with(it));
                (listed.is_some() && (is_printf || name.ends_with("scanf"))).then_some(!is_printf)
            });
            let is_format = attributes.format.as_ref().is_some_and(|format| format.text == index);
            let declared =
                attributes.accesses.iter().find(|access| access.pointer == index).map(|access| Use {
                    span: access.size.map_or(Span::Whole, |count| Span::Counted(count, None)),
                    reads: access.reads,
                    writes: access.writes,
                    keeps: true,
                    behind: Touch::NONE,
                });
            let used = match (types.pointee(ty.id), from_word(word)) {
                // glibc wraps a socket's address in a transparent union.
                (None, Some(Use { reads, writes, .. })) if types.is_aggregate(ty.id) => {
                    Use { behind: Touch { reads, writes }, ..Use::of(Span::Whole, false) }
                }
                // A record that is passed by value comes as the address of a copy.
                (None, _) if types.is_aggregate(ty.id) => Use::of(Span::Whole, false),
                (None, word) => {
                    let is_free = (listed.is_none() && format.is_none()) || word.is_some_and(|it| it.keeps);
                    let is_wide = types.size(ty.id) >= Some(program.target().pointer.size);
                    addresses.extend((is_free && is_wide).then_some(index));
                    Use::NONE
                }
                (Some(pointee), _) if matches!(types.bare(pointee), Type::Function(_)) => {
                    reach = reach.max(Reach::Callbacks);
                    Use { keeps: true, ..Use::NONE }
                }
                (_, Some(used)) => used,
                (Some(pointee), _) if is_format || (is_extra && format == Some(false)) => {
                    // Only the format says whether any other is more than an address, as it is for `%ls`.
                    Use::of(if types.size(pointee) == Some(1) { Span::Text } else { Span::Nothing }, false)
                }
                (Some(pointee), _) if listed.is_some() || (is_extra && format.is_some()) => {
                    by_library_custom(types, pointee)
                }
                (Some(pointee), _) => declared.unwrap_or(Use {
                    keeps: true,
                    ..Use::of(Span::Whole, !types.qualifiers(pointee).constant)
                }),
            };
            uses.push(used);
        }
        Self { reach, purity, arguments: uses, addresses }.with_purity(purity)
    }

    /// The same, where the integers at some positions are known to hold addresses.
    pub fn with_addresses(mut self, mut is_address: impl FnMut(usize) -> bool) -> Self {
        for at in self.addresses.iter().filter(|at| is_address(**at)) {
            self.arguments[*at] = Use { keeps: true, ..Use::of(Span::Whole, true) };
        }
        let purity = self.purity;
        self.with_purity(purity)
    }

    /// The same, with what another declaration of the function promises.
    pub fn narrowed_by(mut self, program: &Program, declaration: SymbolRef) -> Self {
        let (symbol, types) = (program.symbol(declaration), &program.unit(declaration).types);
        let parameters = types.signature(symbol.ty).into_iter().flat_map(|it| &it.parameters);
        for (used, ty) in self.arguments.iter_mut().zip(parameters) {
            used.writes &= types.pointee(*ty).is_none_or(|it| !types.qualifiers(it).constant);
        }
        let purity = self.purity.max(symbol.attributes.purity);
        self.with_purity(purity)
    }

    /// The same, for a function that is known to be this pure.
    pub fn with_purity(mut self, purity: Purity) -> Self {
        for used in self.arguments.iter_mut().filter(|_| purity != Purity::Impure) {
            *used = if purity == Purity::Const {
                Use::NONE
            } else {
                Use { writes: false, keeps: false, behind: Touch { writes: false, ..used.behind }, ..*used }
            };
        }
        Self { purity, reach: if purity == Purity::Const { Reach::Arguments } else { self.reach }, ..self }
    }
}

fn from_word(word: &str) -> Option<Use> {
    if let Some(own) = word.strip_suffix(['*', '!']) {
        return Some(Use { behind: Touch { reads: true, writes: word.ends_with('!') }, ..from_word(own)? });
    }
    let (verb, count) = word.split_at_checked(1)?;
    let mut factors = count.bytes().map(|digit| usize::from(digit - b'0'));
    let span = factors.next().map_or(Span::Element, |count| Span::Counted(count, factors.next()));
    Some(match verb {
        "x" => Use::NONE,
        "r" | "u" => Use::of(span, verb == "u"),
        "w" => Use { reads: false, ..Use::of(span, true) },
        "R" | "U" => Use::of(Span::Whole, verb == "U"),
        "k" => Use { keeps: true, ..Use::of(Span::Whole, true) },
        _ => return None,
    })
}

/// The library takes `const char *` for a string, and a pointer to anything else with a size for just one.
fn by_library_custom(types: &Types, pointee: TypeId) -> Use {
    let writes = !types.qualifiers(pointee).constant;
    let is_handle = |record: &Record| record.layout.is_none() || record.tag.as_deref() == Some("_IO_FILE");
    match types.size(pointee) {
        _ if types.record(pointee).is_some_and(is_handle) => Use::NONE,
        Some(1) if !writes => Use::of(Span::Text, false),
        None | Some(1) => Use::of(Span::Whole, writes),
        Some(_) => Use::of(Span::Element, writes),
    }
}
