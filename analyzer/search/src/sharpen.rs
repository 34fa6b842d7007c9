//! Better inputs for a test's path: those that a slip in a condition would send another way.

use std::sync::Arc;

use pathlens_exec::describe::effects::Effects;
use pathlens_exec::describe::inputs::{path_inputs, tidy};
use pathlens_exec::describe::test::test;
use pathlens_exec::machine::{Forking, Halt, Machine};
use pathlens_exec::state::State;
use pathlens_exec::tree::trail::Event;
use pathlens_exec::value::{Bits, Value};
use pathlens_solver::{Answer, BinaryOp, Cache, Effort, Model, Node, Term};

use crate::driver::Driver;
use crate::run::Run;
use crate::strategy::{Crossing, compose};
use crate::{Request, Seed};

/// How many comparisons of one path are tried at their boundary, from its end.
const MOST_EDGES: usize = 24;

/// Other inputs that follow one seed's path.
#[derive(Clone, Debug, Default)]
pub struct Sharpened {
    /// At the boundary of comparisons with constants. Variables stay apart, so that mixing them up shows.
    pub at_constants: Option<Seed>,
    /// At as many boundaries as can hold together.
    pub at_all: Option<Seed>,
    /// If the path returns a comparison, an input for the answer that the seed does not give.
    pub other_answer: Option<Seed>,
}

/// The condition that holds at the boundary of a decision, and whether that is a constant.
type Edge = (Term, bool);

/// One for each of the request's seeds. One that does not run to the end gets nothing.
pub fn sharpen(request: &Request, cache: &Arc<Cache>) -> Vec<Sharpened> {
    let mut found = vec![Sharpened::default(); request.seeds.len()];
    let mut vm = request.machine(cache, Forking::Never);
    Driver::new(compose(request, Crossing::AsSeeded)).visit_ends(&mut vm, |vm, end| {
        let Some((Run { state, .. }, end)) = end else { return };
        vm.forking = Forking::Eager;
        for seed in &state.seeds {
            found[*seed as usize] = sharpened(vm, State { seeds: vec![*seed], ..state.clone() }, &end);
        }
        vm.forking = Forking::Never;
    });
    found
}

fn sharpened<'p>(vm: &mut Machine<'p>, mut state: State<'p>, end: &Halt) -> Sharpened {
    (state.model, state.seeds) = (vm.witness(&state).clone(), vec![]);
    let edges = edges(vm, &state);
    let taken = |vm: &Machine<'p>, model: &Model| {
        edges.iter().filter(|(holds, _)| vm.terms.eval(*holds, model) != 0).count()
    };
    let at_boundaries = |vm: &mut Machine<'p>, state: &State<'p>, only_constants: bool| {
        let (mut state, before) = (state.clone(), taken(vm, &state.model));
        for (holds, _) in edges.iter().filter(|(_, is_constant)| *is_constant || !only_constants) {
            narrow(vm, &mut state, *holds);
        }
        narrow_answer(vm, &mut state, end);
        let (seed, model) = tidy_seed(vm, &mut state);
        (taken(vm, &model) > before).then_some(seed)
    };
    let other_answer = other_answer(vm, &state, end).map(|mut other| tidy_seed(vm, &mut other).0);
    Sharpened {
        at_constants: at_boundaries(vm, &state, true),
        at_all: at_boundaries(vm, &state, false),
        other_answer,
    }
}

fn other_answer<'p>(vm: &mut Machine<'p>, state: &State<'p>, end: &Halt) -> Option<State<'p>> {
    let Halt::Returned(Value::Bits(Bits::Term(result))) = *end else { return None };
    let zero = vm.terms.constant(vm.terms.bits(result), 0);
    let is_zero = vm.terms.eq(result, zero);
    let other = if vm.terms.eval(is_zero, &state.model) == 0 { is_zero } else { vm.terms.not(is_zero) };
    let mut state = state.clone();
    (vm.terms.unsigned_range(result) == (0, 1) && narrow(vm, &mut state, other)).then(|| {
        narrow_answer(vm, &mut state, end);
        state
    })
}

/// Moves to the boundary of a returned comparison, on the side of the present answer.
fn narrow_answer<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, end: &Halt) {
    let Halt::Returned(Value::Bits(Bits::Term(result))) = *end else { return };
    let Node::ZeroExtend(answer) = vm.terms.node(result) else { return };
    if vm.terms.bits(answer) == 1 {
        let holds = if vm.terms.eval(answer, &state.model) == 0 { vm.terms.not(answer) } else { answer };
        narrow(vm, state, holds);
        boundary(vm, holds).map(|(edge, _)| narrow(vm, state, edge));
    }
}

/// The last decisions first.
fn edges<'p>(vm: &mut Machine<'p>, state: &State<'p>) -> Vec<Edge> {
    let (mut edges, mut is_decided) = (vec![], false);
    for event in vm.trails.events(state.trail).collect::<Vec<_>>() {
        match event {
            Event::Decision(_) => is_decided = true,
            Event::Condition(holds) if edges.len() < MOST_EDGES => {
                edges.extend(boundary(vm, holds).filter(|_| is_decided));
                is_decided = false;
            }
            _ => {}
        }
    }
    edges
}

/// What holds when an order only just does, and whether one side of it is a constant.
fn boundary(vm: &mut Machine, holds: Term) -> Option<(Term, bool)> {
    let (comparison, is_strict) =
        if let Node::Not(inner) = vm.terms.node(holds) { (inner, false) } else { (holds, true) };
    let Node::Binary(BinaryOp::ULt | BinaryOp::SLt, low, high) = vm.terms.node(comparison) else {
        return None;
    };
    let gap = vm.terms.constant(vm.terms.bits(low), is_strict.into());
    let next = vm.terms.binary(BinaryOp::Add, low, gap);
    Some((vm.terms.eq(next, high), [low, high].iter().any(|side| vm.terms.as_constant(*side).is_some())))
}

/// Adds a condition to a path, if that is quickly seen to be possible.
fn narrow<'p>(vm: &mut Machine<'p>, state: &mut State<'p>, condition: Term) -> bool {
    let Answer::Sat(model) = vm.find_with(state, Bits::Term(condition), Effort::Quick) else {
        return false;
    };
    state.model = model;
    state.constraints.push(&mut vm.terms, condition);
    true
}

fn tidy_seed<'p>(vm: &mut Machine<'p>, state: &mut State<'p>) -> (Seed, Model) {
    let inputs = path_inputs(vm, state);
    let model = tidy(vm, state, &inputs, &state.model);
    (test(vm, state, &inputs, &Effects::default(), &model).seed, model)
}
