//! Whether a fault in a scene is the code's mistake, or the scene's own.

use pathlens_exec::scene::{Argument, Deed, Scene, Yield};
use pathlens_flow::{Service, aides};
use pathlens_ir::{Real, Scalar};

use super::author::SUBJECT;
use super::director::{Director, Spot};
use super::plan::Wish;
use crate::FaultKind;

/// A larger or a negative quantity is one that only a check could make the code answer for.
const LARGEST_TAME: u64 = 1 << 12;
/// No check on an index or a count lets these through. They fit in 16 bits, and in 8.
const WILD: [u64; 2] = [20_011, 30_002];
const WILD_BYTES: [u64; 2] = [201, 250];
/// Where so many functions fault on tame arguments, the code trusts its callers to know its rules.
const MANY_MISUSED: usize = 4;

impl<'a, 'p: 'a> Director<'a, 'p> {
    /// The scene is one that has been shrunk.
    pub(super) fn is_alarm(&mut self, scene: &Scene, spot @ (_, kind): Spot) -> bool {
        // A call that takes two objects may be meant to overwrite one, or to take it over.
        let is_a_second = |it: &Argument| matches!(it, Argument::Handle(variable) if *variable != SUBJECT);
        let has_two = scene.0.iter().flat_map(|act| &act.arguments).any(is_a_second);
        let is_unfair = (has_a_blank(scene) && kind == FaultKind::UninitializedRead)
            || ((has_two || self.is_like_a_constructor()) && kind == FaultKind::MemoryLeak)
            || !self.is_tame(scene);
        // What one call does with its buffers has nothing to do with state, and the other search grades that.
        let is_plain = matches!(&scene.0[..], [only] if only.arguments.iter().any(|it| matches!(it, Argument::Buffer(_))));
        if !self.author.plan.cast.is_closed || is_plain || is_unfair || self.comes_too_early(scene) {
            return false;
        }
        if self.fault_of(scene) != Some(spot)
            || self.engine.is_fault_excused(kind)
            || self.takes_another_variant()
        {
            return false;
        }
        if kind == FaultKind::MemoryLeak && self.has_a_fuller_destructor(scene) {
            return false;
        }
        let places = scene
            .0
            .iter()
            .enumerate()
            .flat_map(|(at, act)| (0..act.arguments.len()).map(move |position| (at, position)));
        let first = self.author.plan.first_free(scene);
        !places.into_iter().any(|place| match place.0 < first {
            true => self.is_degenerate(scene, spot, place),
            false => self.is_unchecked(scene, spot, place),
        })
    }

    /// Whether the faults of this kind need something that no scene has: a call's rules, or a member that its caller sets.
    pub(super) fn lacks_a_cue(&self, kind: FaultKind) -> bool {
        let is_unset = matches!(kind, FaultKind::NullDereference | FaultKind::DivisionByZero);
        self.misused.len() >= MANY_MISUSED || (is_unset && self.endings.is_empty())
    }

    pub(super) fn is_tame(&self, scene: &Scene) -> bool {
        let target = self.author.program.target();
        let is_tame = |act, (position, argument): (usize, &Argument)| match (
            argument,
            self.author.plan.wish(act, position),
        ) {
            (Argument::Number(number), Some(Wish::Number(Scalar::Float { bits }, _))) => {
                Real::new(bits, (*number).into()).to_f64().abs() <= LARGEST_TAME as f64
            }
            (Argument::Number(number), _) => {
                *number <= LARGEST_TAME || !self.author.is_quantity(act, position)
            }
            (Argument::Buffer(buffer), Some(Wish::Buffer(storage))) if storage.stride >= 4 => {
                buffer.bytes.chunks(4).all(|word| target.number(word.iter().copied()) <= LARGEST_TAME.into())
            }
            _ => true,
        };
        scene.0.iter().all(|act| act.arguments.iter().enumerate().all(|it| is_tame(act, it)))
    }

    /// Whether the last call, made first, uses a null pointer with no test at all. Then another is meant to come before it.
    fn comes_too_early(&mut self, scene: &Scene) -> bool {
        let mut bare = scene.clone();
        bare.0.drain(self.author.plan.first_free(scene).min(scene.0.len() - 1)..scene.0.len() - 1);
        let is_null = self.fault_of(&bare).is_some_and(|(_, kind)| kind == FaultKind::NullDereference);

        is_null && (self.author.plan.cast.sort.is_none() || !self.has_branched())
    }

    /// Whether the last call of the last scene used a struct with a union, and tested nothing. Its caller is to know the tag.
    fn takes_another_variant(&self) -> bool {
        let (program, target) = (self.author.program, &self.author.plan.players[self.author.plan.target]);
        let (types, body) = (&program.unit(target.function).types, program.function(target.function));
        let subject = target.wishes.iter().position(|it| matches!(it, Wish::Subject));
        let record =
            body.zip(subject).and_then(|(body, at)| types.record(types.pointee(body.parameters[at].ty)?));
        let has_union = record
            .is_some_and(|it| it.fields.iter().any(|it| types.record(it.ty).is_some_and(|it| it.is_union)));
        has_union && !self.has_branched()
    }

    fn has_branched(&self) -> bool {
        self.engine.coverage.edges.iter().any(|edge| self.engine.side(*edge).is_some())
    }

    /// Whether the last call is a destructor, and another in its place loses nothing, as a list's does beside a node's.
    fn has_a_fuller_destructor(&mut self, scene: &Scene) -> bool {
        let (program, target) =
            (self.author.program, self.author.plan.players[self.author.plan.target].function);
        let mut ends = aides(program, target, &[]);
        ends.retain(|it| {
            it.service == Service::Ends && Some(&it.sort) == self.author.plan.cast.sort.as_ref()
        });
        ends.iter().any(|it| it.function == target)
            && ends.iter().any(|other| {
                let mut changed = scene.clone();
                changed.0[scene.0.len() - 1].deed =
                    Deed::Call(program.key(other.function).clone(), Yield::Dropped);
                self.play(&changed).is_clean() && self.engine.remains().live_blocks == 0
            })
    }

    /// Whether the function at hand allocates, with nothing to go by but its state. Such a one is called once.
    fn is_like_a_constructor(&self) -> bool {
        let (program, target) = (self.author.program, &self.author.plan.players[self.author.plan.target]);
        let allocates = program
            .distinct_references(target.function)
            .iter()
            .any(|at| program.symbol(*at).name.contains("alloc"));
        allocates && target.wishes.iter().all(|it| matches!(it, Wish::Subject))
    }

    /// Whether the fault needs a constructor to be given zero.
    fn is_degenerate(&mut self, scene: &Scene, spot: Spot, (at, position): (usize, usize)) -> bool {
        let mut changed = scene.clone();
        let own = std::mem::replace(&mut changed.0[at].arguments[position], Argument::Number(1));
        let is_empty = matches!(&scene.0[at].arguments[position], Argument::Buffer(it) if it.size() == 0);
        is_empty
            || (own == Argument::Number(0)
                && self.author.is_quantity(&scene.0[at], position)
                && self.fault_of(&changed) != Some(spot))
    }

    /// Whether the fault depends on an argument, and remains however large that is.
    fn is_unchecked(&mut self, scene: &Scene, spot: Spot, (at, position): (usize, usize)) -> bool {
        let act = &scene.0[at];
        let values = match (self.author.plan.wish(act, position), &act.arguments[position]) {
            (
                Some(Wish::Number(Scalar::Int { bits, .. }, few)),
                Argument::Number(_) | Argument::Counter(_),
            ) if few.is_empty() => {
                if bits < 16 {
                    WILD_BYTES
                } else {
                    WILD
                }
            }
            _ => return false,
        };
        let mut run = |argument: Argument| {
            let mut changed = scene.clone();
            changed.0[at].arguments[position] = argument;
            let (end, engine) = (self.play(&changed), &self.engine);
            // A wild value may fault sooner, in the call that it is given to.
            let remains = engine.fault(end).is_some_and(|own| own == spot || !engine.has_set_up(&changed));
            remains.then(|| (self.engine.culprit(), self.signature()))
        };
        let (own, wild) = (run(act.arguments[position].clone()), values.map(|it| run(Argument::Number(it))));
        let is_fine_when_small = at + 1 == scene.0.len() && run(Argument::Number(1)).is_none();
        // An index that is reduced, as a hash is, gives no address far from the others.
        let is_far = |other: &Option<(u64, u64)>| {
            own.zip(*other)
                .is_some_and(|(own, other)| own.0.abs_diff(other.0) >= values[0] / 2 || own.1 != other.1)
        };
        wild.iter().all(Option::is_some) && (wild.iter().all(is_far) || is_fine_when_small)
    }
}

/// Whether some call is given a variable that nothing has set.
pub fn has_a_blank(scene: &Scene) -> bool {
    scene.0.iter().flat_map(|act| &act.arguments).any(|it| matches!(it, Argument::Blank(_)))
}
