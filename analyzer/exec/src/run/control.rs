//! Branches, and the bound on loops.

use pathlens_ir::{Arm, BlockId, CompareOp, NodeId, SETUP, SIZE, Scalar, Terminator};

use super::endless::check_progress;
use super::frames::finish_call;
use super::tasks::come_to_task;
use crate::machine::{Detail, Flow, Forking, Halt, Machine, answers_for_all, end_at_claim, is_outcome};
use crate::state::{LoopCount, Side, State};
use crate::tree::trail::{Event, mix};
use crate::value::{Bits, Calculator};
use crate::{CutReason, FaultKind, Way};

/// In arms.
const WIDE_SWITCH: usize = 16;

pub(crate) fn terminate<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, terminator: &'p Terminator) -> Flow {
    match terminator {
        Terminator::Jump(target) => jump(vm, state, *target),
        Terminator::Branch { .. } | Terminator::Switch { .. } => Ok(()),
        Terminator::Return(value) => finish_call(vm, state, *value),
        Terminator::Require { body, .. } if state.frame.caller.is_some() => jump(vm, state, *body),
        Terminator::Require { check, body, texts } => {
            for text in texts {
                vm.assumptions.insert(match text.strip_prefix(SETUP) {
                    Some(call) => {
                        format!("`{call}` has run first")
                    }
                    None => match text.strip_prefix(SIZE).and_then(|it| it.split_once('=')) {
                        Some((pointer, count)) => format!(
                            "`{}` has the `{}` elements that its note gives",
                            pointer.trim(),
                            count.trim()
                        ),
                        None => format!("`{text}` is required of the inputs"),
                    },
                });
            }
            state.frame.body_start = *body;
            jump(vm, state, *check)
        }
        Terminator::Fail { .. } if state.frame.is_in_requirement() => Err(Halt::Impossible),
        Terminator::Fail { precondition: true } if state.frame.caller.is_none() && !answers_for_all(vm) => {
            vm.assumptions.insert(format!("`{}` holds at entry", vm.quote(state.frame.spot())));
            Err(Halt::Impossible)
        }
        Terminator::Fail { precondition: false } if is_outcome(vm, &state.frame) => {
            Err(end_at_claim(vm, state))
        }
        Terminator::Fail { .. } => Err(vm.fail(state, FaultKind::AssertionFailure, Detail::None)),
        Terminator::Unreachable if answers_for_all(vm) => {
            Err(vm.fail(state, FaultKind::AssertionFailure, Detail::Unreachable))
        }
        Terminator::Unreachable => {
            let remark = state.frame.function.source.remark(state.frame.origin());
            vm.assumptions
                .insert(remark.map_or("no input gets to code that is marked unreachable", |it| it).into());
            Err(Halt::Impossible)
        }
        Terminator::Unsupported(construct) => Err(Halt::Cut(CutReason::Unsupported(construct.clone()))),
    }
}

/// Adds a decision to a state's path. False where the library or a requirement runs, since they make none.
pub fn record_decision(vm: &mut Machine, state: &mut State, id: u32) -> bool {
    if !state.frame.is_called_back {
        state.path_hash = mix(state.path_hash, vm.trails.decision(id).hash);
        state.decisions += 1;
        vm.trails.push(&mut state.trail, Event::Decision(id));
    }
    !state.frame.is_called_back
}

/// Counts a decision among the branches reached.
pub fn note_reached(vm: &mut Machine, state: &State, id: u32) {
    if state.frame.symbol == vm.entry {
        let decision = vm.trails.decision(id);
        vm.reached.insert((decision.site, decision.way.clone()));
    }
}

pub(crate) fn arrive(vm: &mut Machine, state: &mut State, block: BlockId) {
    (state.frame.block, state.frame.index) = (block, 0);
    vm.trails.visit(&mut state.trail, state.frame.context, block);
}

/// One side of the branch that a state stands at.
pub fn branch_side(
    vm: &mut Machine,
    state: &mut State,
    targets: [BlockId; 2],
    site: Option<NodeId>,
    holds: bool,
) -> Side {
    let frame = &mut state.frame;
    if site.is_none() {
        let node = frame.function.source.node_of(frame.origin());
        if frame.assertion.is_none_or(|(current, _)| current != node) {
            frame.assertion = Some((node, frame.block));
        }
    }
    let way = if holds { Way::True } else { Way::False };
    let decision = site.map(|site| vm.trails.decision_id(frame.context, site, way));
    Side { target: targets[usize::from(!holds)], decision }
}

/// Keeps to the inputs that meet a branch's condition, without asking whether there are others.
pub fn steer<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, condition: Bits) -> Flow {
    if let Bits::Term(term) = vm.simplify(state, condition) {
        vm.trails.push(&mut state.trail, Event::Condition(term));
    }
    vm.assume(state, condition)
}

/// Parts a state at a `switch`. Gives its own side, and a state for each other.
pub fn fork_arms<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    (value, ty): (Bits, Scalar),
    arms: &[Arm],
    site: NodeId,
) -> (Side, Vec<(Side, State<'p>)>) {
    let value = vm.simplify(state, value);
    let wanted = arms_of_seeds(vm, state, (value, ty), arms);
    let is_wanted = |at: usize| wanted.as_ref().is_none_or(|it| it.contains(&at));
    let matches = |(at, arm)| if is_wanted(at) { arm_matches(vm, arm, value, ty) } else { Bits::FALSE };
    let mut matches: Vec<_> = arms.iter().enumerate().map(matches).collect();
    let own = matches.iter().position(|matches| matches.eval(&vm.terms, vm.witness(state)) != 0);
    let (own, mut others) = (own.unwrap_or(arms.len() - 1), vec![]);
    if matches!(value, Bits::Term(_)) {
        let any = matches.iter().fold(Bits::FALSE, |any, matches| vm.terms.either(any, *matches));
        matches[arms.len() - 1] = vm.terms.negate(any);
        others = vm.fork_many(state, &matches, own);
    }
    let mut side = |Arm { target, label, .. }: &Arm| {
        let way = label.map_or(Way::NoCase, Way::Case);
        Side { target: *target, decision: Some(vm.trails.decision_id(state.frame.context, site, way)) }
    };
    (side(&arms[own]), others.into_iter().map(|(arm, other)| (side(&arms[arm]), other)).collect())
}

/// Notes whether an input has decided a way out of a loop, given how often the state had forked before the branch.
pub fn note_exits(vm: &Machine, state: &mut State, forks_before: u32) {
    for exit in &vm.codes[state.frame.code].blocks[state.frame.block.index()].exits {
        let count = &mut state.frame.loops[exit.of];
        count.is_deciding |=
            state.forks != if exit.is_indirect { count.forks_at_start } else { forks_before };
    }
}

pub fn jump<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, target: BlockId) -> Flow {
    if vm.codes[state.frame.code].blocks[target.index()].is_endless {
        come_to_task(vm, state, target)?;
    }
    let code = &vm.codes[state.frame.code];
    if let Some(index) = code.blocks[target.index()].heads {
        let count = &mut state.frame.loops[index];
        let is_repeat = code.loops[index].contains(state.frame.block);
        let decided = if is_repeat { count.decided + u32::from(count.is_deciding) } else { 0 };
        let rounds = if is_repeat { count.rounds.saturating_add(1) } else { 0 };
        *count = LoopCount { rounds, decided, is_deciding: false, forks_at_start: state.forks };
        if decided > vm.loop_bound() {
            return Err(Halt::Cut(CutReason::LoopBound));
        }
        if vm.is_replay() && answers_for_all(vm) {
            check_progress(vm, state, index)?;
        }
    }
    arrive(vm, state, target);
    Ok(())
}

/// The only arms that a replay has to know the conditions of. `None` if that is all of them.
fn arms_of_seeds(
    vm: &mut Machine,
    state: &State,
    (value, ty): (Bits, Scalar),
    arms: &[Arm],
) -> Option<Vec<usize>> {
    if vm.forking != Forking::Never || arms.len() < WIDE_SWITCH || vm.width(ty) > 64 {
        return None;
    }
    let models = state.seeds.iter().map(|seed| vm.inputs.seed_model(*seed)).chain([vm.witness(state)]);
    let values: Vec<_> = models.map(|model| Bits::Known(value.eval(&vm.terms, model) as u64)).collect();
    let arm = |own| arms[..arms.len() - 1].iter().position(|arm| arm_matches(vm, arm, own, ty) == Bits::TRUE);
    values.into_iter().map(arm).collect()
}

fn arm_matches(vm: &mut Machine, arm: &Arm, value: Bits, ty: Scalar) -> Bits {
    let width = vm.width(ty);
    arm.values.iter().fold(Bits::FALSE, |any, (low, high)| {
        let matches = if low == high {
            vm.terms.equals(width, value, *low)
        } else {
            let (low, high) = (vm.terms.number(width, *low), vm.terms.number(width, *high));
            vm.is_within(ty, value, low, (CompareOp::Le, high))
        };
        vm.terms.either(any, matches)
    })
}
