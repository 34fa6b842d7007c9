//! What each function of a cast can be given.

use pathlens_exec::concrete::{Opening, Sketch};
use pathlens_exec::placed_members;
use pathlens_exec::scene::{Act, Argument, Deed, LARGEST_BUFFER, Scene, Storage, Yield};
use pathlens_flow::{Cast, Certainty, Role, Shape, Sort, constructors, names_a_length, role, shapes};
use pathlens_ir::{
    Function, Instruction, LayoutUse, Name, Operand, Program, Scalar, SymbolRef, Type, TypeId, Types,
};
use rustc_hash::FxHashSet;

use super::author::SUBJECT;
use super::shrink::shrink;

/// In elements: what a pointer leads to where nothing gives its length.
const GUESSED_LENGTH: u64 = 256;
/// An argument may need a constructor, and that one another.
const DEEPEST: u32 = 2;
const MOST_HELPERS: usize = 24;
/// What a length, or a member that is set by hand, is searched as. It is cut to its own width.
const ANY_NUMBER: Scalar = Scalar::Int { bits: 64, signed: true };

/// Functions are known by their places in `players`.
pub(crate) struct Plan {
    pub cast: Cast,
    pub(super) players: Vec<Player>,
    pub constructors: Vec<usize>,
    pub mutators: Vec<usize>,
    pub target: usize,
    /// The pointer and the length of each buffer that the caller is to put in the struct.
    pub attachments: Vec<[Name; 2]>,
    /// The functions whose sides make a scene worth listing.
    pub counted: FxHashSet<SymbolRef>,
    /// Whether the last call may get null, or arguments that are made up. A fault would then be the scene's own.
    pub is_for_tests: bool,
    /// Set if only the scenes that call one of these are searched, since the others have been.
    pub edited: Option<FxHashSet<Name>>,
}

pub(super) struct Player {
    pub function: SymbolRef,
    pub key: Name,
    pub wishes: Vec<Wish>,
    pub gift: Gift,
}

/// What its result means for the state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gift {
    Nothing,
    /// The new handle, which may have moved. With whether it points past a header.
    Handle(bool),
    /// Whether a constructor has succeeded.
    Status(Scalar),
}

#[derive(Clone)]
pub(super) enum Wish {
    /// The handle that the scene is about.
    Subject,
    /// The place for what the function constructs.
    Place,
    /// With its constants, if it has few values.
    Number(Scalar, Vec<u64>),
    Length(Vec<usize>),
    Buffer(Storage),
    /// That of the buffer before it.
    End,
    /// Another object, from one of these constructors or, if it may be a result, unset.
    Object(Vec<usize>, bool),
    /// With none, it is null.
    Function(Vec<SymbolRef>),
    /// No call makes one, so a search has to.
    Invented,
}

impl Wish {
    pub(super) fn is_bytes(&self) -> bool {
        matches!(self, Self::Buffer(Storage { stride: 1, .. }))
    }
}

impl Plan {
    /// `None` if the function has no state that calls can build, or cannot be called.
    pub(super) fn of(program: &Program, function: SymbolRef) -> Option<Self> {
        Self::with(program, function, Cast::of(program, function)?)
    }

    /// That of a function's tests, which may call it even if it is private.
    pub(crate) fn for_tests(program: &Program, function: SymbolRef) -> Option<Self> {
        Self::new(program, function, Cast::for_tests(program, function)?, true)
    }

    pub(super) fn with(program: &Program, function: SymbolRef, cast: Cast) -> Option<Self> {
        Self::new(program, function, cast, false)
    }

    fn new(program: &Program, function: SymbolRef, cast: Cast, is_for_tests: bool) -> Option<Self> {
        let units = vec![function.unit, cast.constructors.first().unwrap_or(&function).unit];
        // A test is read as a scene only where a constructor comes first.
        let invents = is_for_tests && !cast.constructors.is_empty();
        let mut planner = Planner { program, players: vec![], units, is_for_tests, invents };
        let mut all = |functions: &[SymbolRef], constructs| {
            Vec::from_iter(
                functions.iter().filter_map(|at| planner.add(*at, cast.sort.as_ref(), constructs, 0)),
            )
        };
        let (target, constructors, mutators) =
            (all(&[function], false).pop()?, all(&cast.constructors, true), all(&cast.mutators, false));
        let attachments = cast
            .sort
            .as_ref()
            .zip(cast.constructors.first())
            .map(|(sort, at)| attachments(program, *at, sort))
            .unwrap_or_default();
        (constructors.is_empty() == cast.constructors.is_empty()).then_some(Self {
            cast,
            players: planner.players,
            constructors,
            mutators,
            target,
            attachments,
            counted: FxHashSet::from_iter([function]),
            is_for_tests,
            edited: None,
        })
    }

    /// Those of all that a scene may call or pass, by key.
    pub(super) fn fingerprints(&self, program: &Program) -> Vec<(Name, u128)> {
        let wishes = self.players.iter().flat_map(|it| &it.wishes);
        let callbacks = wishes.flat_map(|it| if let Wish::Function(all) = it { &all[..] } else { &[] });
        let all = self.players.iter().map(|it| &it.function).chain(callbacks);
        all.map(|at| (program.key(*at).clone(), program.fingerprint(*at))).collect()
    }

    pub(super) fn wish(&self, act: &Act, position: usize) -> Option<Wish> {
        let key = match (&act.deed, &act.arguments[position]) {
            (Deed::Call(key, _), _) => key,
            (_, Argument::Number(_)) => return Some(Wish::Number(ANY_NUMBER, vec![])),
            _ => return Some(Wish::Buffer(Storage::ATTACHED)),
        };
        self.players.iter().find(|it| it.key == *key)?.wishes.get(position).cloned()
    }

    /// With an opening for each number that may be anything, and for each buffer of numbers.
    pub(crate) fn sketch(&self, scene: &Scene) -> Sketch {
        let opening = |act, position: usize| match (self.wish(act, position)?, &act.arguments[position]) {
            (Wish::Number(ty, constants), Argument::Number(_)) if constants.is_empty() => {
                Some(Opening::Number(ty))
            }
            // A test may give less than its buffer holds.
            (Wish::Length(_), Argument::Number(_)) if self.is_for_tests => Some(Opening::Number(ANY_NUMBER)),
            // Wider numbers with no length are mostly results.
            (Wish::Buffer(storage), Argument::Buffer(_))
                if storage.stride == 1 || (matches!(storage.stride, 2 | 4 | 8) && !storage.is_guessed) =>
            {
                Some(Opening::Buffer(storage))
            }
            _ => None,
        };
        let places =
            scene.0.iter().enumerate().flat_map(|(at, act)| (0..act.arguments.len()).map(move |it| (at, it)));
        let openings =
            places.filter_map(|place| Some((place, opening(&scene.0[place.0], place.1)?))).collect();
        Sketch { scene: scene.clone(), openings }
    }

    /// Whether all its arguments are what their parameters wish for.
    pub(super) fn is_fair(&self, scene: &Scene) -> bool {
        scene.0.iter().all(|act| {
            act.arguments.iter().enumerate().all(|(position, argument)| {
                match (argument, self.wish(act, position)) {
                    (Argument::Number(number), Some(Wish::Number(Scalar::Int { bits, .. }, constants))) => {
                        constants.is_empty() || constants.iter().any(|it| (it ^ number) << (64 - bits) == 0)
                    }
                    (Argument::Number(number), Some(Wish::Number(Scalar::Float { bits }, _))) => {
                        !is_tiny(*number, bits)
                    }
                    (Argument::Buffer(buffer), Some(Wish::Buffer(storage))) => {
                        storage.holding(buffer.bytes.clone()) == *buffer
                    }
                    (Argument::Blank(_), wish) => matches!(wish, Some(Wish::Object(_, true))),
                    (_, wish) => wish.is_some(),
                }
            })
        })
    }

    /// With zero for each float that is not fair.
    pub(super) fn with_plain_floats(&self, mut scene: Scene) -> Scene {
        for act in &mut scene.0 {
            for position in 0..act.arguments.len() {
                if let (Some(Wish::Number(Scalar::Float { bits }, _)), Argument::Number(number)) =
                    (self.wish(act, position), &mut act.arguments[position])
                    && is_tiny(*number, bits)
                {
                    *number = 0;
                }
            }
        }
        scene
    }

    /// The first place after the subject's constructor.
    pub(super) fn first_free(&self, scene: &Scene) -> usize {
        let constructs =
            |act: &Act| self.constructors.iter().any(|it| act.function() == Some(&self.players[*it].key));
        let is_subject = |act: &Act| {
            self.cast.sort.is_none()
                || act.arguments.contains(&Argument::Fresh(SUBJECT))
                || matches!(act.deed, Deed::Call(_, Yield::Kept(SUBJECT)))
        };
        scene.0.iter().position(|act| constructs(act) && is_subject(act)).map_or(0, |at| at + 1)
    }

    /// The plainest scene like this one that is fair, still has a constructor if this has, and of which something `holds`.
    pub(crate) fn shrunk(&self, scene: Scene, mut holds: impl FnMut(&Scene) -> bool) -> Scene {
        let constructs = self.first_free(&scene) > 0;
        shrink(scene, |it| (self.first_free(it) > 0) == constructs && self.is_fair(it) && holds(it))
    }

    pub(super) fn is_of_interest(&self, scene: &Scene) -> bool {
        let Some(edited) = &self.edited else { return true };
        let passes = |it: &Argument| matches!(it, Argument::Function(key) if edited.contains(key));
        scene.0.iter().any(|act| {
            act.function().is_some_and(|it| edited.contains(it)) || act.arguments.iter().any(passes)
        })
    }

    pub(super) fn makes_the_subject(&self, helpers: &[usize]) -> bool {
        helpers.iter().any(|it| self.cast.constructors.contains(&self.players[*it].function))
    }

    /// Which of the objects that every constructor takes this is, such as an arena. Later calls get that same one.
    pub(super) fn context(&self, helpers: &[usize]) -> Option<usize> {
        let position = |constructor: &usize| {
            let is_it = |it: &Wish| matches!(it, Wish::Object(own, _) if own == helpers && !own.is_empty());
            self.players[*constructor].wishes.iter().position(is_it)
        };
        self.constructors.iter().map(position).collect::<Option<Vec<_>>>()?.first().copied()
    }
}

struct Planner<'p> {
    program: &'p Program,
    players: Vec<Player>,
    units: Vec<u32>,
    is_for_tests: bool,
    /// Whether the next function to be added may be given what a search makes up.
    invents: bool,
}

impl Planner<'_> {
    fn add(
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

/// What is left of a small whole number's bits is no float that anyone writes.
fn is_tiny(float: u64, bits: u32) -> bool {
    float != 0 && float >> (bits - 12) == 0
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
fn attachments(program: &Program, initializer: SymbolRef, sort: &Sort) -> Vec<[Name; 2]> {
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
