//! What each parameter of a function can be given, going by its type and its use.

use pathlens_exec::placed_members;
use pathlens_exec::scene::{Argument, LARGEST_BUFFER, Storage};
use pathlens_flow::{Cast, Certainty, Role, Shape, Sort, constructors, names_a_length, role, shapes};
use pathlens_ir::{
    Function, Instruction, LayoutUse, Name, Operand, Program, Scalar, SymbolRef, Type, TypeId, Types,
};

use super::plan::{Gift, Player, Wish};

/// In elements: what a pointer leads to where nothing gives its length.
const GUESSED_LENGTH: u64 = 256;
/// An argument may need a constructor, and that one another.
const DEEPEST: u32 = 2;
const MOST_HELPERS: usize = 24;

pub(super) struct Planner<'p> {
    pub program: &'p Program,
    pub players: Vec<Player>,
    pub units: Vec<u32>,
    pub is_for_tests: bool,
    /// Whether the next function to be added may be given what a search makes up.
    pub invents: bool,
}

impl Planner<'_> {
    pub(super) fn add(
        &mut self,
        function: SymbolRef,
        sort: Option<&Sort>,
        constructs: bool,
        depth: u32,
    ) -> Option<usize> {
        let (program, invents) = (self.program, std::mem::take(&mut self.invents));
        let (body, types, role) = (
            program.function(function)?,
            &program.unit(function).types,
            sort.and_then(|it| role(program, function, it)),
        );
        let (returns, shapes) =
            (types.signature(program.symbol(function).ty)?.returns, shapes(program, function));
        let wish = |position: usize| match role {
            Some(Role::Stores(at) | Role::Initializes(at)) if at == position => Some(Wish::Place),
            Some(Role::Changes(at) | Role::Reads(at) | Role::Destroys(at)) if at == position => {
                Some(Wish::Subject)
            }
            _ => match self.wish(function, (body, position), &shapes, depth) {
                Some(Wish::Object(helpers, may_be_result)) if !helpers.is_empty() => {
                    Some(Wish::Object(helpers, may_be_result))
                }
                None | Some(Wish::Object(..)) if invents && can_be_invented(program, function, position) => {
                    Some(Wish::Invented)
                }
                wish => wish,
            },
        };
        let mut wishes: Vec<_> = (0..body.parameters.len()).map(wish).collect::<Option<_>>()?;
        for at in 0..wishes.len() {
            let is_counted = |pointer: &usize| matches!((&wishes[*pointer], shapes[*pointer]), (Wish::Buffer(_), Shape::Counted { length, .. }) if length == at);
            let buffers = Vec::from_iter((0..wishes.len()).filter(is_counted));
            if !buffers.is_empty() {
                wishes[at] = Wish::Length(buffers);
            }
        }
        let may_move = || {
            program
                .closure(function)
                .iter()
                .any(|at| matches!(&*program.symbol(*at).name, "malloc" | "calloc" | "realloc" | "free"))
        };
        let gift = match (sort, types.scalar(returns)) {
            (Some(sort), _)
                if role == Some(Role::Returns)
                    || (!constructs && sort.suits(types, returns) && may_move()) =>
            {
                Gift::Handle(matches!(sort, Sort::Inner(_)))
            }
            (_, Some(ty @ Scalar::Int { bits: ..=64, .. })) if constructs => Gift::Status(ty),
            _ => Gift::Nothing,
        };
        self.players.push(Player { function, key: program.key(function).clone(), wishes, gift });
        Some(self.players.len() - 1)
    }

    fn wish(
        &mut self,
        function: SymbolRef,
        (body, position): (&Function, usize),
        shapes: &[Shape],
        depth: u32,
    ) -> Option<Wish> {
        let (program, ty) = (self.program, body.parameters[position].ty);
        let types = &program.unit(function).types;
        let Some(pointee) = types.pointee(ty) else { return value(types, ty) };
        let (is_constant, null) = (
            types.qualifiers(pointee).constant,
            Cast::expects_null(body, position).then(|| Wish::Function(vec![])),
        );
        if types.signature(pointee).is_some() {
            return Some(Cast::callbacks(program, function, position))
                .filter(|it| !it.is_empty())
                .map(Wish::Function)
                .or(null);
        }
        // Only a variadic function can make one.
        types.record(pointee).is_none_or(|it| !it.is_argument_list()).then_some(())?;
        let helpers = Sort::of_parameter(program, function, position)
            .filter(|_| depth < DEEPEST)
            .map(|sort| self.helpers(&sort, depth))
            .unwrap_or_default();
        let (is_void, size) = (types.is_void(pointee), types.size(pointee));
        if !helpers.is_empty() || !(is_void || is_plain(types, pointee)) {
            let may_be_result = !is_constant && size.is_some_and(|it| it <= LARGEST_BUFFER);
            return (may_be_result || !helpers.is_empty())
                .then_some(Wish::Object(helpers, may_be_result))
                .or(null);
        }
        if is_an_end(body, position) {
            return Some(Wish::End);
        }
        let is_cast = is_void && is_cast_to_more_than_numbers(types, body, position);
        let (stride, is_char) = (size.unwrap_or(1).max(1), types.is_plain_char(pointee));
        let (length, is_text, is_guessed) = match shapes[position] {
            _ if is_an_end(body, position + 1) => (None, is_char, true),
            Shape::Counted { or_terminated, certainty, .. } => {
                (None, or_terminated, certainty < Certainty::Indexed)
            }
            Shape::Fixed(length) => (Some(length), false, false),
            Shape::Default if is_char && is_constant => (None, true, false),
            _ if is_char && is_constant => (None, true, true),
            _ if types.record(pointee).is_some() || (shapes[position] == Shape::Single && !is_void) => {
                (Some(1), false, true)
            }
            _ => (Some(GUESSED_LENGTH), false, true),
        };
        let size = length.map(|it| it.saturating_mul(stride));
        (!is_cast && size.unwrap_or(stride) <= LARGEST_BUFFER).then(|| {
            Wish::Buffer(Storage {
                stride: stride as usize,
                size: size.map(|it| it as usize),
                is_text,
                is_literal: self.is_for_tests && is_constant && stride == 1 && !is_an_end(body, position + 1),
                is_guessed,
            })
        })
    }

    fn helpers(&mut self, sort: &Sort, depth: u32) -> Vec<usize> {
        let found = constructors(self.program, sort, &self.units);
        let add = |at: SymbolRef| {
            let known = self.players.iter().position(|it| it.function == at);
            known.or_else(|| {
                (self.players.len() < 2 * MOST_HELPERS).then(|| self.add(at, Some(sort), true, depth + 1))?
            })
        };
        found.into_iter().take(MOST_HELPERS / 2).filter_map(add).collect()
    }
}

/// Whether a parameter leads to more than numbers, or to a function, so that no buffer can stand for it.
pub fn can_be_invented(program: &Program, function: SymbolRef, position: usize) -> bool {
    let (Some(body), types) = (program.function(function), &program.unit(function).types) else {
        return false;
    };
    types.pointee(body.parameters[position].ty).is_some_and(|pointee| match types.record(pointee) {
        Some(record) if record.is_argument_list() => false,
        _ if types.is_void(pointee) => is_cast_to_more_than_numbers(types, body, position),
        _ => !is_plain(types, pointee),
    })
}

/// Leaves the length of each invented argument to the search that makes it up.
pub fn invent_lengths(program: &Program, function: SymbolRef, arguments: &mut [Argument]) {
    for (pointer, shape) in shapes(program, function).into_iter().enumerate() {
        if let (Shape::Counted { length, .. }, Some(Argument::Invented)) = (shape, arguments.get(pointer)) {
            arguments[length] = Argument::Invented;
        }
    }
}

fn is_cast_to_more_than_numbers(types: &Types, body: &Function, position: usize) -> bool {
    let own = Operand::Register(body.parameters[position].register);
    body.instructions().any(|it| match *it {
        Instruction::View { pointer, pointee } => pointer == own && !is_plain(types, pointee),
        _ => false,
    })
}

/// Whether a parameter is named for the end of what the one before it points to.
fn is_an_end(body: &Function, position: usize) -> bool {
    let pair = position.checked_sub(1).and_then(|first| body.parameters.get(first..=position));
    matches!(pair, Some([start, end]) if start.ty == end.ty && end.name.to_lowercase().ends_with("end"))
}

fn value(types: &Types, ty: TypeId) -> Option<Wish> {
    let constants = match types.bare(ty) {
        Type::Bool => vec![0, 1],
        Type::Enum(id) => types.enums[id.index()].constants.iter().map(|(_, it)| *it as u64).collect(),
        _ => vec![],
    };
    match types.scalar(ty) {
        _ if !is_plain(types, ty) => None,
        Some(scalar) => Some(Wish::Number(scalar, constants)),
        None => types.size(ty).map(|size| {
            Wish::Buffer(Storage {
                stride: size.max(1) as usize,
                size: Some(size as usize),
                is_text: false,
                is_literal: false,
                is_guessed: false,
            })
        }),
    }
}

/// Whether it is a number, or a struct of numbers, so that any bytes will do.
fn is_plain(types: &Types, ty: TypeId) -> bool {
    let is_number = |ty| {
        matches!(types.scalar(ty), Some(Scalar::Int { bits: ..=64, .. } | Scalar::Float { bits: ..=64 }))
    };
    let members = placed_members(types, ty);
    is_number(ty)
        || (!members.is_empty()
            && members
                .iter()
                .all(|it| is_number(it.ty) && it.bits.is_none() && *types.bare(it.ty) != Type::Bool))
}

/// A pointer to bytes with a length after it, neither of which an initializer sets, is its caller's to set.
pub(super) fn attachments(program: &Program, initializer: SymbolRef, sort: &Sort) -> Vec<[Name; 2]> {
    let (Some(Role::Initializes(position)), Some(body)) =
        (role(program, initializer, sort), program.function(initializer))
    else {
        return vec![];
    };
    let types = &program.unit(initializer).types;
    let Some(record) = types.pointee(body.parameters[position].ty) else { return vec![] };
    let clears =
        program.distinct_references(initializer).iter().any(|at| program.symbol(*at).name.contains("memset"))
            || body
                .instructions()
                .any(|it| matches!(it, Instruction::ZeroBytes { .. } | Instruction::CopyBytes { .. }));
    let mut stored = vec![];
    for (at, body) in Cast::called_by_name(program, initializer)
        .into_iter()
        .filter_map(|at| Some((at, program.function(at)?)))
    {
        let own = &program.unit(at).types;
        stored.extend(body.layout_uses.iter().filter_map(|(block, index, used)| {
            match (used, body.blocks[block.index()].instructions.get(*index)) {
                (LayoutUse::Access(member), Some((Instruction::Store { .. }, _)))
                    if own.size(member.record) == types.size(record) =>
                {
                    Some(member.offset)
                }
                _ => None,
            }
        }));
    }
    let pair = |pair: &[pathlens_exec::Placed]| {
        let ([pointer], [length]) = (&pair[0].names[..], &pair[1].names[..]) else { return None };
        let is_bytes = types.pointee(pair[0].ty).is_some_and(|it| types.size(it) == Some(1));
        let counts = matches!(types.scalar(pair[1].ty), Some(Scalar::Int { .. }))
            && (names_a_length(length, pointer) || length.starts_with("avail"));
        (is_bytes && counts && !clears && pair.iter().all(|it| !stored.contains(&it.offset)))
            .then(|| [pointer.clone(), length.clone()])
    };
    placed_members(types, record).windows(2).filter_map(pair).collect()
}
