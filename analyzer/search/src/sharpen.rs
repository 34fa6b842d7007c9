//! Better inputs for a test's path: those that a slip in a condition would send another way.

use std::sync::Arc;

use pathlens_solver::{Answer, BinaryOp, Cache, Effort, Model, Node, Term};

use crate::isolation::Crossing;
use crate::machine::{Forking, Halt, Machine};
use crate::queue::Turn;
use crate::report::Effects;
use crate::search::Search;
use crate::state::State;
use crate::trail::Event;
use crate::value::{Bits, Value};
use crate::{Request, Seed};

/// How many comparisons of one path are tried at their boundary, from its end.
const MOST_EDGES: usize = 24;

/// Other inputs that follow one seed's path. Each comes with the decisions that it takes only just.
#[derive(Clone, Debug, Default)]
pub struct Sharpened {
    /// Those of the seed itself.
    pub edges: Vec<u64>,
    /// At the boundary of comparisons with constants. Variables stay apart, so that mixing them up shows.
    pub at_constants: Option<(Seed, Vec<u64>)>,
    /// At as many boundaries as can hold together.
    pub at_all: Option<(Seed, Vec<u64>)>,
    /// If the path returns a comparison, an input for the answer that the seed does not give.
    pub other_answer: Option<Seed>,
}

/// A decision's hash, the condition that holds at its boundary, and whether that is a constant.
type Edge = (u64, Term, bool);

/// One for each of the request's seeds. One that does not run to the end gets nothing.
pub fn sharpen(request: &Request, cache: &Arc<Cache>) -> Vec<Sharpened> {
    let mut found = vec![Sharpened::default(); request.seeds.len()];
    let Some(function) = request.program.function(request.function) else { return found };
    let mut machine =
        Machine { crossing: Crossing::AsSeeded, ..Machine::new(request, cache, Forking::Never) };
    loop {
        let (state, mut search) = (machine.first_state(function), Search::default());
        machine.enqueue(state, Turn::Variant);
        let finish = loop {
            match machine.next_end(&mut search) {
                Ok((state, end)) => {
                    machine.forking = Forking::Eager;
                    for seed in &state.seeds {
                        found[*seed as usize] =
                            machine.sharpened(State { seeds: vec![*seed], ..state.clone() }, &end);
                    }
                    machine.forking = Forking::Never;
                }
                Err(finish) => break finish,
            }
        };
        if machine.wind_up(finish) {
            return found;
        }
    }
}

impl<'p> Machine<'p> {
    fn sharpened(&mut self, mut state: State<'p>, end: &Halt) -> Sharpened {
        (state.model, state.seeds) = (self.witness(&state).clone(), vec![]);
        let edges = self.edges(&state);
        let taken = |machine: &Self, model: &Model| -> Vec<u64> {
            edges
                .iter()
                .filter(|(_, holds, _)| machine.terms.eval(*holds, model) != 0)
                .map(|(hash, ..)| *hash)
                .collect()
        };
        let at_boundaries = |machine: &mut Self, state: &State<'p>, only_constants: bool| {
            let (mut state, before) = (state.clone(), taken(machine, &state.model).len());
            for (_, holds, _) in edges.iter().filter(|(.., is_constant)| *is_constant || !only_constants) {
                machine.narrow(&mut state, *holds);
            }
            machine.narrow_answer(&mut state, end);
            let (seed, model) = machine.tidy_seed(&mut state);
            Some((seed, taken(machine, &model))).filter(|(_, edges)| edges.len() > before)
        };
        let other_answer = self.other_answer(&state, end).map(|mut other| self.tidy_seed(&mut other).0);
        Sharpened {
            edges: taken(self, &state.model),
            at_constants: at_boundaries(self, &state, true),
            at_all: at_boundaries(self, &state, false),
            other_answer,
        }
    }

    fn other_answer(&mut self, state: &State<'p>, end: &Halt) -> Option<State<'p>> {
        let Halt::Returned(Value::Bits(Bits::Term(result))) = *end else { return None };
        let zero = self.terms.constant(self.terms.bits(result), 0);
        let is_zero = self.terms.eq(result, zero);
        let other =
            if self.terms.eval(is_zero, &state.model) == 0 { is_zero } else { self.terms.not(is_zero) };
        let mut state = state.clone();
        (self.terms.unsigned_range(result) == (0, 1) && self.narrow(&mut state, other)).then(|| {
            self.narrow_answer(&mut state, end);
            state
        })
    }

    /// Moves to the boundary of a returned comparison, on the side of the present answer.
    fn narrow_answer(&mut self, state: &mut State<'p>, end: &Halt) {
        let Halt::Returned(Value::Bits(Bits::Term(result))) = *end else { return };
        let Node::ZeroExtend(answer) = self.terms.node(result) else { return };
        if self.terms.bits(answer) == 1 {
            let holds =
                if self.terms.eval(answer, &state.model) == 0 { self.terms.not(answer) } else { answer };
            self.narrow(state, holds);
            self.boundary(holds).map(|(edge, _)| self.narrow(state, edge));
        }
    }

    /// The last decisions first.
    fn edges(&mut self, state: &State<'p>) -> Vec<Edge> {
        let (mut edges, mut decision) = (vec![], None);
        for event in self.trails.events(state.trail).collect::<Vec<_>>() {
            match event {
                Event::Decision(id) => decision = Some(self.trails.decision(id).hash),
                Event::Condition(holds) if edges.len() < MOST_EDGES => {
                    let edge = decision.take().zip(self.boundary(holds));
                    edges.extend(edge.map(|(hash, (holds, is_constant))| (hash, holds, is_constant)));
                }
                _ => {}
            }
        }
        edges
    }

    /// What holds when an order only just does, and whether one side of it is a constant.
    fn boundary(&mut self, holds: Term) -> Option<(Term, bool)> {
        let (comparison, is_strict) =
            if let Node::Not(inner) = self.terms.node(holds) { (inner, false) } else { (holds, true) };
        let Node::Binary(BinaryOp::ULt | BinaryOp::SLt, low, high) = self.terms.node(comparison) else {
            return None;
        };
        let gap = self.terms.constant(self.terms.bits(low), is_strict.into());
        let next = self.terms.binary(BinaryOp::Add, low, gap);
        Some((
            self.terms.eq(next, high),
            [low, high].iter().any(|side| self.terms.as_constant(*side).is_some()),
        ))
    }

    /// Adds a condition to a path, if that is quickly seen to be possible.
    fn narrow(&mut self, state: &mut State<'p>, condition: Term) -> bool {
        let Answer::Sat(model) = self.find_with(state, Bits::Term(condition), Effort::Quick) else {
            return false;
        };
        state.model = model;
        state.constraints.push(&mut self.terms, condition);
        true
    }

    fn tidy_seed(&mut self, state: &mut State<'p>) -> (Seed, Model) {
        let inputs = self.path_inputs(state);
        let model = self.tidy(state, &inputs, &state.model);
        (self.test(state, &inputs, &Effects::default(), &model).seed, model)
    }
}
