//! Writes scenes, and changes them at random or toward a comparison.

use fastrand::Rng;
use pathlens_exec::concrete::Comparison;
use pathlens_exec::scene::{Act, Argument, Deed, Scene, Storage, Variable, Yield};
use pathlens_ir::{Program, Real, Scalar};

use super::plan::{Gift, Plan, Wish};
use super::planner::invent_lengths;
use crate::fuzz::{Elements, Scribe, value_of};

/// The handle that a scene is about.
pub(super) const SUBJECT: Variable = Variable(0);
pub(super) const MOST_TIMES: u32 = 1100;
/// Rounds that take a counter of eight bits past its limit, from 0 or from 1.
const WRAPPING: [u32; 4] = [127, 128, 255, 256];
const MOST_ACTS: usize = 14;
const SMALL: [u64; 10] = [0, 1, 1, 2, 2, 3, 4, 5, 8, 16];
/// How long an attached buffer starts.
const ROOM: usize = 64;
const MODES: u64 = 5;
const AMPLE_ROOM: usize = 512;
/// The variables up to this are for the subject and its contexts.
pub(super) const LAST_CONTEXT: u32 = 32;
const MOST_MENDED: usize = 12;

pub(super) struct Author<'a> {
    pub program: &'a Program,
    pub plan: &'a Plan,
    pub random: Rng,
    /// For each player that constructs, arguments with which it succeeds, and how that shows.
    pub habits: Vec<Option<Act>>,
    /// The constants of the code, and what its comparisons have asked for.
    pub numbers: Vec<u64>,
    pub words: Vec<Vec<u8>>,
    pub last_variable: u32,
}

impl Author<'_> {
    /// A constructor, some mutators each so many times, and the function at hand.
    pub(super) fn scene(&mut self, constructor: Option<usize>, middle: &[(usize, u32)]) -> Scene {
        let mut acts = constructor.map(|it| self.call(it, SUBJECT)).unwrap_or_default();
        for members in &self.plan.attachments {
            let buffer = Storage::ATTACHED.holding(vec![0; ROOM]);
            acts.push(Act {
                deed: Deed::Attach(SUBJECT, members.clone()),
                arguments: vec![Argument::Buffer(buffer)],
                times: 1,
            });
        }
        for (mutator, times) in middle {
            acts.extend(self.repeated(*mutator, *times));
        }
        acts.extend(self.call(self.plan.target, SUBJECT));
        acts.last_mut().into_iter().for_each(drop_result);
        Scene(acts)
    }

    /// One with no mutator, these bytes in the first buffer that is attached, and ample room in the others.
    pub(super) fn with_input(&mut self, constructor: Option<usize>, bytes: &[u8]) -> Scene {
        let mut scene = self.scene(constructor, &[]);
        let contents = std::iter::once(bytes).chain(std::iter::repeat(&[0; AMPLE_ROOM][..]));
        for (act, bytes) in scene.0.iter_mut().filter(|it| it.function().is_none()).zip(contents) {
            act.arguments = vec![Argument::Buffer(Storage::ATTACHED.holding(bytes.into()))];
        }
        scene
    }

    /// Varied letters, and noise that starts again after more bytes than one can count.
    pub(super) fn typical_inputs(&mut self) -> [Vec<u8>; 2] {
        let noise = Vec::from_iter(std::iter::repeat_with(|| self.random.u8(..)).take(AMPLE_ROOM / 2 + ROOM));
        [(0..ROOM).map(|at| b'a' + (at * at % 23) as u8).collect(), [&noise[..], &noise[..ROOM]].concat()]
    }

    /// It comes after the calls that make its arguments. `variable` is what it constructs or works on.
    pub(super) fn call(&mut self, index: usize, variable: Variable) -> Vec<Act> {
        let (player, habit, mut acts) = (&self.plan.players[index], self.habits[index].clone(), vec![]);
        let mut arguments = vec![];
        for (position, wish) in player.wishes.iter().enumerate() {
            arguments.push(match (wish, &habit) {
                (Wish::Subject, _) => Argument::Handle(variable),
                (Wish::Place, _) => Argument::Fresh(variable),
                (Wish::End, _) => Argument::End,
                (Wish::Invented, _) => Argument::Invented,
                // An argument that is made from a handle is made from this one.
                (Wish::Object(helpers, _), _)
                    if variable != SUBJECT && self.plan.makes_the_subject(helpers) =>
                {
                    Argument::Handle(SUBJECT)
                }
                (Wish::Object(helpers, may_be_result), _) => match self.context(helpers) {
                    Some(context) if self.plan.constructors.contains(&index) && variable == SUBJECT => {
                        self.object(context, helpers, false, &mut acts)
                    }
                    Some(context) => Argument::Handle(context),
                    None => self.new_object(helpers, *may_be_result, &mut acts),
                },
                (_, Some(habit)) => habit.arguments[position].clone(),
                (Wish::Length(buffers), _) => Argument::Length(buffers.clone()),
                (Wish::Number(ty, constants), _) => Argument::Number(self.number(*ty, constants, None)),
                (Wish::Buffer(storage), _) => Argument::Buffer(storage.holding(vec![
                    b'a';
                    if storage.stride == 1 {
                        self.random.usize(1..4)
                    } else {
                        0
                    }
                ])),
                (Wish::Function(all), _) => self
                    .random
                    .choice(all)
                    .map_or(Argument::Null, |at| Argument::Function(self.program.key(*at).clone())),
            });
        }
        if arguments.contains(&Argument::Invented) {
            invent_lengths(self.program, player.function, &mut arguments);
        }
        let yielded = match (player.gift, habit.map(|it| it.deed)) {
            (Gift::Handle(_), _) => Yield::Kept(variable),
            (Gift::Status(_), Some(Deed::Call(_, success))) => success,
            _ => Yield::Dropped,
        };
        acts.push(Act {
            deed: Deed::Call(self.program.key(player.function).clone(), yielded),
            arguments,
            times: 1,
        });
        acts
    }

    pub(super) fn mutated(&mut self, scene: &Scene, other: &Scene) -> Scene {
        let mut scene = scene.clone();
        for _ in 0..self.random.usize(1..4) {
            let (count, first) = (scene.0.len(), self.plan.first_free(&scene));
            let (any, gap) = (self.random.usize(..count), self.random.usize(first.min(count - 1)..count));
            match (self.random.u32(..12), self.random.choice(&self.plan.mutators)) {
                (0..3, Some(mutator)) if count < MOST_ACTS => {
                    let times = if self.random.bool() { 1 } else { self.times() };
                    scene.0.splice(gap..gap, self.repeated(*mutator, times));
                }
                (3, _) if gap + 1 < count => drop(scene.0.remove(gap)),
                (4 | 5, _) if gap + 1 < count && can_repeat(&scene.0[gap]) => {
                    scene.0[gap].times = self.times()
                }
                (6, _) if count < MOST_ACTS => {
                    let borrowed = self
                        .random
                        .choice(&other.0[self.plan.first_free(other).min(other.0.len() - 1)..])
                        .filter(|it| self.may_come_between(it));
                    scene.0.splice(
                        gap..gap,
                        borrowed.filter(|it| can_repeat(it) || it.function().is_none()).cloned(),
                    );
                }
                (7, _) => self.change_argument(&mut scene, count - 1, other),
                _ => self.change_argument(&mut scene, any, other),
            }
        }
        scene
    }

    /// The same, with one argument of its last call changed.
    pub(super) fn with_another_argument(&mut self, scene: &Scene, other: &Scene) -> Scene {
        let mut changed = scene.clone();
        self.change_argument(&mut changed, scene.0.len() - 1, other);
        changed
    }

    /// Puts one operand of a comparison wherever the scene has the other.
    pub(super) fn mended(&mut self, scene: &Scene, comparison: &Comparison) -> Vec<Scene> {
        let (mut found, width) = (vec![], comparison.operands[0].len().clamp(1, 8) * 8);
        for [has, wants] in [[0, 1], [1, 0]].map(|order| order.map(|at| &comparison.operands[at])) {
            let offsets = if comparison.is_order { &[0, 1, u64::MAX][..] } else { &[0] };
            let wanted = Vec::from_iter(
                offsets.iter().filter(|_| !comparison.is_text).map(|it| value_of(wants).wrapping_add(*it)),
            );
            let length = if comparison.is_text {
                has.len()
            } else {
                [has, wants].iter().filter_map(|it| it.iter().rposition(|byte| *byte != 0)).max().unwrap_or(0)
                    + 1
            };
            for (index, act) in scene.0.iter().enumerate() {
                for (position, argument) in act.arguments.iter().enumerate() {
                    let replacements: Vec<_> = match (argument, self.plan.wish(act, position)) {
                        (Argument::Number(own), Some(Wish::Number(_, constants)))
                            if (own ^ value_of(has)) << (64 - width) == 0 =>
                        {
                            wanted
                                .iter()
                                .filter(|it| constants.is_empty() || constants.contains(it))
                                .map(|it| Argument::Number(*it))
                                .collect()
                        }
                        (Argument::Buffer(buffer), Some(Wish::Buffer(storage))) => {
                            let padded = [&buffer.bytes[..], &vec![0; length]].concat();
                            let places = (0..=buffer.bytes.len())
                                .filter(|at| padded[*at..].starts_with(&has[..length]))
                                .take(3);
                            let piece = if comparison.is_text { &wants[..] } else { &wants[..length] };
                            let replaced = |at: usize| {
                                [&padded[..at], piece, buffer.bytes.get(at + length..).unwrap_or_default()]
                                    .concat()
                            };
                            let resized = wanted.iter().filter(|it| {
                                value_of(has) == (buffer.bytes.len() / storage.stride) as u64
                                    && **it <= MOST_TIMES.into()
                            });
                            let resized = resized.map(|count| {
                                Vec::from_iter(
                                    buffer
                                        .bytes
                                        .iter()
                                        .copied()
                                        .chain(std::iter::repeat(storage.filler()))
                                        .take(*count as usize * storage.stride),
                                )
                            });
                            places
                                .map(replaced)
                                .chain(resized)
                                .map(|bytes| Argument::Buffer(storage.holding(bytes)))
                                .collect()
                        }
                        _ => vec![],
                    };
                    found.extend(replacements.into_iter().filter(|it| it != argument).map(|replacement| {
                        let mut scene = scene.clone();
                        scene.0[index].arguments[position] = replacement;
                        scene
                    }));
                }
            }
            self.words.extend((comparison.is_text && !self.words.contains(wants)).then(|| wants.clone()));
            self.numbers
                .extend(wanted.first().filter(|it| **it <= MOST_TIMES.into() && !self.numbers.contains(it)));
        }
        found.drain(..found.len().saturating_sub(MOST_MENDED));
        found
    }

    /// Whether an argument is a number that may be anything, as opposed to a letter or one of a few constants.
    pub(super) fn is_quantity(&self, act: &Act, position: usize) -> bool {
        matches!(self.plan.wish(act, position), Some(Wish::Number(Scalar::Int { bits: 16.., .. }, constants)) if constants.is_empty())
    }

    fn may_come_between(&self, act: &Act) -> bool {
        act.function().is_none_or(|key| self.plan.cast.mutators.iter().any(|at| self.program.key(*at) == key))
    }

    fn repeated(&mut self, mutator: usize, times: u32) -> Vec<Act> {
        let mut acts = self.call(mutator, SUBJECT);
        for act in acts.last_mut().into_iter().filter(|it| can_repeat(it) && times > 1) {
            let quantities = Vec::from_iter((0..act.arguments.len()).filter(|at| self.is_quantity(act, *at)));
            act.times = times;
            self.random
                .choice(quantities)
                .filter(|_| self.random.bool())
                .into_iter()
                .for_each(|at| act.arguments[at] = Argument::Counter(0));
        }
        acts
    }

    fn context(&self, helpers: &[usize]) -> Option<Variable> {
        Some(Variable(self.plan.context(helpers)? as u32 + 1)).filter(|it| it.0 <= LAST_CONTEXT)
    }

    fn new_object(&mut self, helpers: &[usize], may_be_result: bool, acts: &mut Vec<Act>) -> Argument {
        self.last_variable += 1;
        self.object(Variable(self.last_variable), helpers, may_be_result, acts)
    }

    fn object(
        &mut self,
        variable: Variable,
        helpers: &[usize],
        may_be_result: bool,
        acts: &mut Vec<Act>,
    ) -> Argument {
        let ready = Vec::from_iter(helpers.iter().copied().filter(|it| self.habits[*it].is_some()));
        match self.random.choice(ready).filter(|_| !may_be_result || self.random.bool()) {
            Some(helper) => {
                acts.extend(self.call(helper, variable));
                Argument::Handle(variable)
            }
            None if may_be_result => Argument::Blank(variable),
            // Nothing has set it, so the scene is no input.
            None => Argument::Handle(variable),
        }
    }

    fn change_argument(&mut self, scene: &mut Scene, index: usize, other: &Scene) {
        let act = &scene.0[index];
        let open = (0..act.arguments.len()).filter(|at| {
            matches!(self.plan.wish(act, *at), Some(Wish::Number(..) | Wish::Buffer(_) | Wish::Object(..)))
        });
        let Some(position) = self.random.choice(Vec::from_iter(open)) else { return };
        let mut before = vec![];
        scene.0[index].arguments[position] = match (self.plan.wish(act, position), &act.arguments[position]) {
            (Some(Wish::Number(..)), _)
                if act.times > 1 && self.is_quantity(act, position) && self.random.bool() =>
            {
                Argument::Counter(self.random.u64(..3))
            }
            (Some(Wish::Number(ty, constants)), own) => Argument::Number(self.number(
                ty,
                &constants,
                if let Argument::Number(it) = own { Some(*it) } else { None },
            )),
            (Some(Wish::Buffer(storage)), Argument::Buffer(buffer)) => {
                Argument::Buffer(storage.holding(self.bytes(buffer.bytes.clone(), &storage, other)))
            }
            (Some(Wish::Object(helpers, may_be_result)), _)
                if scene.0.len() < MOST_ACTS && self.context(&helpers).is_none() =>
            {
                self.new_object(&helpers, may_be_result, &mut before)
            }
            (_, own) => own.clone(),
        };
        scene.0.splice(index..index, before);
    }

    fn number(&mut self, ty: Scalar, constants: &[u64], own: Option<u64>) -> u64 {
        let small = SMALL[self.random.usize(..SMALL.len())];
        let number = match (own.map(|own| (own, self.random.u32(..10))), ty) {
            _ if !constants.is_empty() => constants[self.random.usize(..constants.len())],
            (None, Scalar::Int { bits: 8, .. }) => b'a'.into(),
            (None | Some((_, 0..3)), _) => small,
            (Some((own, 3)), _) => own.wrapping_add(1),
            (Some((own, 4)), _) => own.wrapping_sub(1),
            (Some((_, 5)), _) => self.random.u64(..256),
            _ => self
                .random
                .choice(&self.numbers)
                .map_or(small, |it| it.wrapping_add(self.random.u64(..3)).wrapping_sub(1)),
        };
        if let Scalar::Float { bits } = ty {
            Real::from_f64(bits, number as i16 as f64).bits() as u64
        } else {
            number
        }
    }

    fn times(&mut self) -> u32 {
        if self.random.u32(..6) == 0 {
            return WRAPPING[self.random.usize(..WRAPPING.len())];
        }
        (self.number(Scalar::Pointer, &[], Some(3)) % u64::from(MOST_TIMES)).max(1) as u32
    }

    /// `other` is a scene to splice with.
    fn bytes(&mut self, mut bytes: Vec<u8>, storage: &Storage, other: &Scene) -> Vec<u8> {
        let Storage { stride, is_text, .. } = *storage;
        let buffers = other.0.iter().flat_map(|act| &act.arguments).filter_map(|it| match it {
            Argument::Buffer(buffer) if stride == 1 => Some(&buffer.bytes[..]),
            _ => None,
        });
        let other = self.random.choice(Vec::from_iter(buffers)).unwrap_or_default();
        bytes.resize(bytes.len().next_multiple_of(stride), 0);
        match self.random.u32(..8) {
            0 => bytes.resize(self.times() as usize * stride, storage.filler()),
            // The elements are structs.
            1.. if !matches!(stride, 1 | 2 | 4 | 8) => {
                let (at, byte) =
                    (self.random.usize(..=bytes.len()), self.number(Scalar::Pointer, &[], Some(1)));
                bytes.resize(bytes.len().max(at + 1), 0);
                bytes[at] = byte as u8;
            }
            _ => {
                let Self { random, words, numbers, .. } = self;
                let mut scribe = Scribe {
                    random,
                    words,
                    texts: &[],
                    numbers: [numbers, &[]],
                    longest: MOST_TIMES as usize,
                };
                scribe.change(&mut bytes, Elements { stride, is_text }, None, other);
            }
        }
        bytes
    }
}

/// An object that a call may have taken over is not given to another.
pub(super) fn can_repeat(act: &Act) -> bool {
    let has_another = |it: &Argument| {
        matches!(it, Argument::Fresh(_))
            || matches!(it, Argument::Handle(variable) if variable.0 > LAST_CONTEXT)
    };
    !act.arguments.iter().any(|it| has_another(it) || matches!(it, Argument::Blank(_) | Argument::Invented))
        && matches!(act.deed, Deed::Call(_, Yield::Dropped | Yield::Kept(SUBJECT)))
}

/// With each of the first few numbers for the last number of its last call, which mostly says whether to flush.
pub(super) fn in_each_mode(scene: Scene) -> impl Iterator<Item = Scene> {
    let last = scene.0.len() - 1;
    let position = scene.0[last].arguments.iter().rposition(|it| matches!(it, Argument::Number(_)));
    (0..if position.is_some() { MODES } else { 1 }).map(move |mode| {
        let mut scene = scene.clone();
        position.inspect(|at| scene.0[last].arguments[*at] = Argument::Number(mode));
        scene
    })
}

/// The last call's result is its outcome.
pub(super) fn drop_result(act: &mut Act) {
    if let Deed::Call(_, yielded) = &mut act.deed {
        *yielded = Yield::Dropped;
    }
}
