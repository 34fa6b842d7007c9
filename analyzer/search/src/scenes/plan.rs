//! The functions that may take part in a scene, and which scenes of them are fair.

use pathlens_exec::concrete::{Opening, Sketch};
use pathlens_exec::scene::{Act, Argument, Deed, Scene, Storage, Yield};
use pathlens_flow::Cast;
use pathlens_ir::{Name, Program, Scalar, SymbolRef};
use rustc_hash::FxHashSet;

use super::author::SUBJECT;
use super::planner::{Planner, attachments};
use super::shrink::shrink;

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

/// What is left of a small whole number's bits is no float that anyone writes.
fn is_tiny(float: u64, bits: u32) -> bool {
    float != 0 && float >> (bits - 12) == 0
}
