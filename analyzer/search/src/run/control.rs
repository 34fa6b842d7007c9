//! Branches, and the bound on loops.

use pathlens_ir::{Arm, BlockId, CompareOp, NodeId, SETUP, Scalar, Terminator};

use crate::faults::Detail;
use crate::fork::Fork;
use crate::machine::{Flow, Halt, Machine};
use crate::queue::Turn;
use crate::state::{LoopCount, State};
use crate::trail::{Event, mix};
use crate::value::{Bits, Calculator};
use crate::{CutReason, FaultKind, Way};

/// One way out of a block.
struct Side {
    target: BlockId,
    decision: Option<u32>,
}

impl<'p> Machine<'p> {
    pub(super) fn terminate(&mut self, state: &mut State<'p>, terminator: &'p Terminator) -> Flow {
        match terminator {
            Terminator::Jump(target) => self.jump(state, *target),
            Terminator::Branch { condition, then, otherwise, site } => {
                let condition = self.number(state, *condition, Scalar::TRUTH)?;
                self.branch(state, condition, [*then, *otherwise], *site)
            }
            Terminator::Switch { ty, value, arms, site } => {
                let value = self.number(state, *value, *ty)?;
                self.switch(state, (value, *ty), arms, *site)
            }
            Terminator::Return(value) => self.finish_call(state, *value),
            Terminator::Require { body, .. } if state.frame.caller.is_some() => self.jump(state, *body),
            Terminator::Require { check, body, texts } => {
                for text in texts {
                    self.assumptions.insert(match text.strip_prefix(SETUP) {
                        Some(call) => {
                            state.world_mut().caveat = Some(format!("it starts from `{call}`").into());
                            format!("`{call}` has run first")
                        }
                        None => format!("`{text}` is required of the inputs"),
                    });
                }
                state.frame.body_start = *body;
                self.jump(state, *check)
            }
            Terminator::Fail { .. } if state.frame.is_in_requirement() => Err(Halt::Gone),
            Terminator::Fail { precondition: true }
                if state.frame.caller.is_none() && !self.is_later_twin() =>
            {
                self.assumptions.insert(format!("`{}` holds at entry", self.quote(state.frame.spot())));
                Err(Halt::Gone)
            }
            Terminator::Fail { precondition: false } if self.is_dropped_claim(state) => {
                Err(self.end_at_claim(state))
            }
            Terminator::Fail { .. } => Err(self.fail(state, FaultKind::AssertionFailure, Detail::None)),
            // An input that ran clean in the earlier version is no longer defined.
            Terminator::Unreachable if self.is_later_twin() => {
                Err(self.fail(state, FaultKind::AssertionFailure, Detail::Unreachable))
            }
            Terminator::Unreachable => {
                let remark = state.frame.function.source.remark(state.frame.origin());
                self.assumptions.insert(
                    remark.map_or("no input gets to code that is marked unreachable", |it| it).into(),
                );
                Err(Halt::Gone)
            }
            Terminator::Unsupported(construct) => Err(Halt::Cut(CutReason::Unsupported(construct.clone()))),
        }
    }

    /// Whether a loop or a recursion that an input keeps going is under way.
    pub(crate) fn is_input_driven(&self, state: &State<'p>) -> bool {
        state.frame.stack().any(|frame| {
            let mut loops = self.codes[frame.code].loops.iter().zip(&frame.loops);
            frame.recursions > 0
                || loops.any(|(cycle, count)| count.decided > 0 && cycle.contains(frame.block))
        })
    }

    /// Adds a decision to a state's path. False if the guide wants no such path, or another thread has it.
    pub(super) fn record_decision(&mut self, state: &mut State<'p>, id: u32) -> bool {
        if state.frame.is_called_back {
            return true;
        }
        let decision = self.trails.decision(id);
        if let Some(guide) = self.guide {
            let Some(position) = guide.step(state.guide_position, decision) else { return false };
            state.guide_position = position;
        }
        state.path_hash = mix(state.path_hash, decision.hash);
        if self.worker.as_ref().is_some_and(|worker| !worker.keeps(state)) {
            return false;
        }
        self.note_decision(state, id);
        state.decisions += 1;
        self.trails.push(&mut state.trail, Event::Decision(id));
        true
    }

    /// Counts a decision among the branches reached.
    pub(super) fn note_reached(&mut self, state: &State<'p>, id: u32) {
        if self.codes[state.frame.code].symbol == self.entry {
            let decision = self.trails.decision(id);
            self.reached.insert((decision.site, decision.way.clone()));
        }
    }

    pub(super) fn take_side(
        &mut self,
        state: &mut State<'p>,
        target: BlockId,
        decision: Option<u32>,
    ) -> Flow {
        if let Some(decision) = decision {
            self.note_reached(state, decision);
            if self.ranges.is_some() && self.parks(state, target, decision) {
                return Err(Halt::Gone);
            }
        }
        self.jump(state, target)
    }

    pub(crate) fn arrive(&mut self, state: &mut State<'p>, block: BlockId) {
        let facts = &mut self.codes[state.frame.code].blocks[block.index()];
        facts.has_run = true;
        state.has_passed_focus |= facts.is_focus;
        (state.frame.block, state.frame.index) = (block, 0);
        self.trails.visit(&mut state.trail, state.frame.context, block);
        if self.director.is_some() {
            self.note_arrival(state);
        }
    }

    fn jump(&mut self, state: &mut State<'p>, target: BlockId) -> Flow {
        if self.codes[state.frame.code].blocks[target.index()].is_endless {
            self.come_to_task(state, target)?;
        }
        let code = &self.codes[state.frame.code];
        if let Some(index) = code.blocks[target.index()].heads {
            let count = &mut state.frame.loops[index];
            let is_repeat = code.loops[index].contains(state.frame.block);
            let decided = if is_repeat { count.decided + u32::from(count.is_deciding) } else { 0 };
            *count = LoopCount { decided, is_deciding: false, forks_at_start: state.forks };
            if decided > self.budget.loop_bound {
                return Err(Halt::Cut(CutReason::LoopBound));
            }
        }
        self.arrive(state, target);
        if self.twin.is_some() && self.is_beyond_the_edit(state) { Err(Halt::Gone) } else { Ok(()) }
    }

    fn branch(
        &mut self,
        state: &mut State<'p>,
        condition: Bits,
        targets: [BlockId; 2],
        site: Option<NodeId>,
    ) -> Flow {
        if site.is_none() {
            let node = state.frame.function.source.node_of(state.frame.origin());
            if state.frame.assertion.is_none_or(|(current, _)| current != node) {
                state.frame.assertion = Some((node, state.frame.block));
            }
        }
        let context = state.frame.context;
        let side = |machine: &mut Self, holds: bool| Side {
            target: targets[usize::from(!holds)],
            decision: site.map(|site| {
                machine.trails.decision_id(context, site, if holds { Way::True } else { Way::False })
            }),
        };
        let forks = state.forks;
        if self.guide.is_some() {
            let sides = [side(self, true), side(self, false)];
            if let Some(wanted) = self.only_wanted(state, &sides) {
                let condition = if wanted == 0 { condition } else { self.terms.negate(condition) };
                self.steer(state, condition)?;
                return self.proceed(state, &sides[wanted], forks);
            }
        }
        let Fork { holds, other } = self.fork(state, condition, site.is_some());
        if let Some(other) = other {
            let (own_side, other_side) = (side(self, holds), side(self, !holds));
            if self.yields_to(state, [own_side.target, other_side.target], holds) {
                self.defer(state.clone(), &own_side, forks);
                self.defer(other, &other_side, forks);
                return Err(Halt::Gone);
            }
            self.defer(other, &other_side, forks);
        }
        let side = side(self, holds);
        self.proceed(state, &side, forks)
    }

    /// The side that the guide leaves, if it rules out the other. Not asking about that one saves a query.
    fn only_wanted(&self, state: &State<'p>, sides: &[Side; 2]) -> Option<usize> {
        let guide = self.guide.filter(|_| !state.frame.is_called_back)?;
        let unwanted = sides.iter().position(|side| {
            side.decision
                .is_some_and(|id| guide.step(state.guide_position, self.trails.decision(id)).is_none())
        })?;
        Some(1 - unwanted)
    }

    fn steer(&mut self, state: &mut State<'p>, condition: Bits) -> Flow {
        if let Bits::Term(term) = self.simplify(state, condition) {
            self.trails.push(&mut state.trail, Event::Condition(term));
        }
        self.assume(state, condition)
    }

    fn switch(
        &mut self,
        state: &mut State<'p>,
        (value, ty): (Bits, Scalar),
        arms: &[Arm],
        site: NodeId,
    ) -> Flow {
        let value = self.simplify(state, value);
        let matches: Vec<_> = arms.iter().map(|arm| self.arm_matches(arm, value, ty)).collect();
        let own = matches.iter().position(|matches| matches.eval(&self.terms, self.witness(state)) != 0);
        let own = own.unwrap_or(arms.len() - 1);
        let (context, forks) = (state.frame.context, state.forks);
        let side = |machine: &mut Self, arm: &Arm| Side {
            target: arm.target,
            decision: Some(machine.trails.decision_id(
                context,
                site,
                arm.label.map_or(Way::NoCase, Way::Case),
            )),
        };
        if matches!(value, Bits::Term(_)) {
            let any = matches.iter().fold(Bits::FALSE, |any, matches| self.terms.either(any, *matches));
            let mut conditions = matches;
            conditions[arms.len() - 1] = self.terms.negate(any);
            for (arm, other) in self.fork_many(state, &conditions, own) {
                let side = side(self, &arms[arm]);
                self.defer(other, &side, forks);
            }
        }
        let side = side(self, &arms[own]);
        self.proceed(state, &side, forks)
    }

    fn arm_matches(&mut self, arm: &Arm, value: Bits, ty: Scalar) -> Bits {
        let width = self.width(ty);
        arm.values.iter().fold(Bits::FALSE, |any, (low, high)| {
            let matches = if low == high {
                self.terms.equals(width, value, *low)
            } else {
                let (low, high) = (self.terms.number(width, *low), self.terms.number(width, *high));
                let (above, below) = (
                    self.compare(CompareOp::Ge, ty, value, low),
                    self.compare(CompareOp::Le, ty, value, high),
                );
                self.terms.both(above, below)
            };
            self.terms.either(any, matches)
        })
    }

    fn proceed(&mut self, state: &mut State<'p>, side: &Side, forks_before: u32) -> Flow {
        if !self.commit_to(state, side, forks_before) {
            return Err(Halt::Gone);
        }
        self.take_side(state, side.target, side.decision)
    }

    fn defer(&mut self, mut state: State<'p>, side: &Side, forks_before: u32) {
        if self.commit_to(&mut state, side, forks_before) {
            state.side = Some((side.target, side.decision));
            self.enqueue(state, Turn::Side(side.target));
        }
    }

    fn commit_to(&mut self, state: &mut State<'p>, side: &Side, forks_before: u32) -> bool {
        for exit in &self.codes[state.frame.code].blocks[state.frame.block.index()].exits {
            let count = &mut state.frame.loops[exit.of];
            count.is_deciding |=
                state.forks != if exit.is_indirect { count.forks_at_start } else { forks_before };
        }
        side.decision.is_none_or(|decision| self.record_decision(state, decision))
    }
}
