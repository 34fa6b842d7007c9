//! What a pointer is a handle to, and what a function does with one, going by types and names.

use pathlens_ir::{
    Function, Instruction, Name, Operand, Program, Register, Scalar, SymbolRef, Type, TypeId, Types, is_among,
};
use rustc_hash::FxHashMap;

use super::is_source;
use crate::calls::{Argument, NamedCall, calls_in};

const STARTS: &str = "init initialize initialise setup create open new begin start make construct";
const ENDS: &str = "end free destroy delete del close fini finish final finalize deinit uninit cleanup release dispose term \
    terminate unref teardown shutdown done exit";
const LAST_WORDS: &str = "close destroy fini final finalize finish deinit cleanup dispose shutdown teardown";
const COPIES: &str = "copy clone dup";
const TARGETS: &str = "dest dst destination target to out";
/// How many calls away a look behind a pointer is looked for.
const FARTHEST_CALL: u32 = 2;

/// The same in every file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sort {
    /// A struct by its tag, or a pointer to bytes by its `typedef`.
    Named(Name),
    /// A plain pointer with a header before it, by its type.
    Inner(String),
}

/// A position is that of a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It returns a new one, or the struct itself.
    Returns,
    /// It stores a new one through a pointer to a pointer.
    Stores(usize),
    /// It sets up a struct that its caller has.
    Initializes(usize),
    /// It takes one, and may change it.
    Changes(usize),
    /// It takes one as `const`.
    Reads(usize),
    /// It takes one, which cannot be used afterward.
    Destroys(usize),
}

impl Role {
    /// Whether it gives one that can be used.
    pub fn constructs(self) -> bool {
        matches!(self, Self::Returns | Self::Stores(_) | Self::Initializes(_))
    }
}

impl Sort {
    /// That of a parameter, if it may be a handle.
    pub fn of_parameter(program: &Program, function: SymbolRef, position: usize) -> Option<Self> {
        let (types, ty) =
            (&program.unit(function).types, program.function(function)?.parameters.get(position)?.ty);
        Self::named(types, ty).or_else(|| {
            Self::inner(types, ty).filter(|_| looks_behind(program, function, position, FARTHEST_CALL))
        })
    }

    /// Whether a pointer of this type may be one.
    pub fn suits(&self, types: &Types, ty: TypeId) -> bool {
        let inner = || matches!(self, Self::Inner(_)).then(|| Self::inner(types, ty))?;
        Self::named(types, ty).or_else(inner).as_ref() == Some(self)
    }

    /// The names by which a unit may spell it.
    pub fn spellings<'t>(&'t self, types: &'t Types) -> Vec<&'t Name> {
        let Self::Named(own) = self else { return vec![] };
        let alias = |id| match &types[id] {
            Type::Alias { name, .. } if self.suits(types, id) || record_name(types, id) == Some(own) => {
                Some(name)
            }
            _ => None,
        };
        types.ids().filter_map(alias).chain([own]).collect()
    }

    /// Whether its name has this word. The first of several is the whole library's.
    fn has_word(&self, word: &str) -> bool {
        let own = if let Self::Named(name) = self { words(name) } else { vec![] };
        let own = Vec::from_iter(own.iter().filter(|it| it.len() > 1));
        own.iter().skip(usize::from(own.len() > 1)).any(|it| *it == word)
    }

    fn named(types: &Types, ty: TypeId) -> Option<Self> {
        let pointee = types.pointee(ty)?;
        let is_bytes = types.record(pointee).is_none()
            && types.signature(pointee).is_none()
            && types.size(pointee).unwrap_or(1) == 1;
        let opaque = || aliases(types, pointee).next().filter(|_| *types.bare(pointee) == Type::Void);
        let name = record_name(types, pointee)
            .or_else(|| aliases(types, ty).next().filter(|_| is_bytes).or_else(opaque));
        name.cloned().map(Self::Named)
    }

    fn inner(types: &Types, ty: TypeId) -> Option<Self> {
        Some(Self::Inner(types.declare(types.bare_id(types.pointee(ty)?), "")?))
    }
}

/// `None` if a function has nothing to do with a sort.
pub fn role(program: &Program, function: SymbolRef, sort: &Sort) -> Option<Role> {
    let (body, symbol, types) =
        (program.function(function)?, program.symbol(function), &program.unit(function).types);
    let (returns, parameters) = (types.signature(symbol.ty)?.returns, &body.parameters);
    let takes = |at: &usize| {
        sort.suits(types, parameters[*at].ty)
            && Sort::of_parameter(program, function, *at).as_ref() == Some(sort)
    };
    // A function that copies one works on its source.
    let is_target = |at: &usize| is_among(&parameters[*at].name, TARGETS) && has_word(&symbol.name, COPIES);
    let Some(position) = (0..parameters.len()).filter(takes).min_by_key(is_target) else {
        let is_value = matches!(sort, Sort::Named(name) if record_name(types, returns) == Some(name));
        let is_place = |at: &usize| {
            matches!(sort, Sort::Named(_))
                && types.pointee(parameters[*at].ty).is_some_and(|it| sort.suits(types, it))
        };
        let stores = || {
            (0..parameters.len()).find(is_place).filter(|_| is_named_to_start(&symbol.name)).map(Role::Stores)
        };
        return (is_value || sort.suits(types, returns)).then_some(Role::Returns).or_else(stores);
    };
    let pointee = types.pointee(parameters[position].ty)?;
    let returns_an_object = types.pointee(returns).is_some_and(|it| types.record(it).is_some());
    // An `init` in another module starts that module's part of the struct.
    let unit = program.unit(function);
    let is_home = |file| {
        file == symbol.declared_in || is_source(unit.file(symbol.declared_in)) || is_source(unit.file(file))
    };
    let is_named_for_it = || words(&symbol.name).iter().any(|it| sort.has_word(it));
    let is_struct = types
        .record(pointee)
        .is_some_and(|it| it.layout.is_some() && (it.file.is_none_or(is_home) || is_named_for_it()));
    Some(if types.qualifiers(pointee).constant {
        Role::Reads(position)
    } else if is_struct && position == 0 && initializes(&symbol.name, body, returns_an_object) {
        Role::Initializes(position)
    } else if is_named_to_end(&symbol.name) && ends_it(program, function, position) {
        Role::Destroys(position)
    } else {
        Role::Changes(position)
    })
}

/// One that takes a second object or an index may end only that, as `list_delete(list, at)` does.
fn ends_it(program: &Program, function: SymbolRef, position: usize) -> bool {
    let is_alone = program.function(function).is_some_and(|it| it.parameters.len() == 1);
    let name = words(&program.symbol(function).name).pop().unwrap_or_default();
    is_alone || (position == 0 && is_among(&name, LAST_WORDS))
}

/// One that is not called `init` must set its struct without reading any that it has not set, and make no other.
fn initializes(name: &str, body: &Function, returns_another: bool) -> bool {
    has_word(name, "init initialize initialise")
        || (is_named_to_start(name) && writes_memory(body) && !reads_earlier_state(body) && !returns_another)
}

pub(super) fn writes_memory(body: &Function) -> bool {
    body.instructions().any(|it| {
        matches!(
            it,
            Instruction::Store { .. } | Instruction::CopyBytes { .. } | Instruction::ZeroBytes { .. }
        )
    })
}

fn reads_earlier_state(body: &Function) -> bool {
    // For each register that holds a member's address, its base and its offset.
    let (mut members, mut set) = (FxHashMap::default(), vec![]);
    body.instructions().any(|instruction| {
        let place = |at: &Register| members.get(at).copied().unwrap_or((*at, 0i128));
        match instruction {
            Instruction::Offset {
                to,
                base: Operand::Register(base),
                index: Operand::Constant(index),
                scale,
                ..
            } => {
                let (root, offset) = place(base);
                members
                    .insert(*to, (root, offset.wrapping_add((*index as i128).wrapping_mul((*scale).into()))));
            }
            Instruction::Store { address: Operand::Register(at), .. } => set.push(place(at)),
            Instruction::Load { address: Operand::Register(at), .. } => return !set.contains(&place(at)),
            _ => {}
        }
        false
    })
}

pub(super) fn is_named_to_start(name: &str) -> bool {
    has_word(name, STARTS)
}

pub(super) fn is_named_to_end(name: &str) -> bool {
    has_word(name, ENDS) || ["free", "close", "destroy"].iter().any(|it| name.ends_with(it))
}

fn has_word(name: &str, list: &str) -> bool {
    words(name).iter().any(|word| is_among(word, list))
}

/// Those of `BZ2_bzCompressInit2` are `bz`, `bz`, `compress` and `init`.
pub(super) fn words(name: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), '_');
    for letter in name.chars() {
        if letter.is_alphabetic() {
            words.extend(
                (!previous.is_alphabetic() || (previous.is_lowercase() && letter.is_uppercase()))
                    .then(String::new),
            );
            words.last_mut().into_iter().for_each(|word| word.push(letter.to_ascii_lowercase()));
        }
        previous = letter;
    }
    words
}

/// From the outermost on.
fn aliases(types: &Types, ty: TypeId) -> impl Iterator<Item = &Name> {
    let inward = std::iter::successors(Some(ty), |id| {
        if let Type::Alias { of, .. } | Type::Qualified { of, .. } = types[*id] { Some(of) } else { None }
    });
    inward.filter_map(|id| if let Type::Alias { name, .. } = &types[id] { Some(name) } else { None })
}

fn record_name(types: &Types, ty: TypeId) -> Option<&Name> {
    types.record(ty)?.tag.as_ref().or_else(|| aliases(types, ty).last())
}

/// Whether a function steps back from a parameter by a constant before it steps on.
fn looks_behind(program: &Program, function: SymbolRef, position: usize, reach: u32) -> bool {
    let Some((body, parameter)) =
        program.function(function).and_then(|it| Some((it, it.parameters.get(position)?)))
    else {
        return false;
    };
    let (mut copies, width): (Vec<Register>, _) = (vec![parameter.register], program.target().pointer.bits());
    for instruction in body.instructions() {
        let is_copy = |operand: &Operand| matches!(operand, Operand::Register(it) if copies.contains(it));
        match instruction {
            Instruction::Copy { to, value } if is_copy(value) => copies.push(*to),
            Instruction::Offset { base, index: Operand::Constant(index), index_ty, scale, .. }
                if is_copy(base) =>
            {
                let bits = if let Scalar::Int { bits, .. } = index_ty { *bits } else { width };
                return (*scale < 0) != (index_ty.is_signed() && index >> (bits - 1) == 1);
            }
            other => copies.retain(|it| other.result() != Some(*it)),
        }
    }
    let passes = |call: &NamedCall| {
        (0..call.arguments.len()).any(|at| {
            call.argument(at) == Argument::Parameter(position)
                && looks_behind(program, call.callee, at, reach - 1)
        })
    };
    reach > 0 && calls_in(program, function).iter().any(passes)
}
