//! What holds at a node: the guesses that every way into it keeps.

use pathlens_ir::Scalar;

use super::{Depth, Node, Pair, Product};
use crate::decide::Goal;
use crate::logic::{ANY, HomeId, Op, Range, Sort, Substitution, Term, Truth};
use crate::run::State;

/// A variable of one version, or with no side the flag for wrapped addresses.
#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub(super) side: Option<usize>,
    pub(super) index: usize,
    /// That of a register.
    pub(super) ty: Option<Scalar>,
    pub(super) sort: Sort,
    /// Whether it only says if another is set.
    pub(super) is_flag: bool,
    pub(super) is_assigned: bool,
    pub(super) symbol: Term,
    pub(super) home: Option<HomeId>,
}

/// Tells a guess from the others of its node, in every pass. Numbers are positions among the variables.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    /// It stays in the object that it points into on entry.
    Home(usize),
    /// It keeps the value that it has on entry.
    Kept(usize),
    Equal(usize, Term),
    /// The first moves by this multiple of what the second does.
    Ratio(usize, usize, Term),
    Holds(Truth),
}

/// Over the symbols of a node, and over terms that keep their meaning there.
#[derive(Clone, Copy)]
pub(super) enum Guess {
    Equal(usize, Term),
    Holds(Truth),
}

pub(super) struct Invariant {
    pub(super) number: u32,
    pub(super) variables: Vec<Variable>,
    guesses: Vec<(Key, Guess)>,
    /// Those that replace a variable.
    definitions: Vec<Key>,
    /// What each variable is taken to be.
    pub(super) values: Vec<Term>,
}

impl Variable {
    pub(super) fn value(&self, pair: &Pair) -> Term {
        self.side.map_or(pair.has_wrapped, |side| pair.states[side].values[self.index])
    }
}

impl Invariant {
    /// The integer and pointer registers that one version changes, with their values.
    pub(super) fn numbers_of(&self, side: usize) -> Vec<(usize, Term)> {
        let is_wanted = |it: &Variable| {
            it.side == Some(side) && it.is_assigned && !it.is_flag && it.sort <= Sort::Pointer
        };
        self.variables
            .iter()
            .zip(&self.values)
            .filter(|(it, _)| is_wanted(it))
            .map(|(it, value)| (it.index, *value))
            .collect()
    }
}

impl Product<'_, '_> {
    /// The state that stands for these arrivals at a node, and for all that keep its invariant.
    pub(super) fn generalize(&mut self, arrivals: &[Pair]) -> Pair {
        let (first, nodes) = (&arrivals[0], &mut self.findings.nodes);
        let number = nodes.iter().position(|it| *it == first.node).unwrap_or_else(|| {
            nodes.push(first.node);
            nodes.len() - 1
        }) as u32;
        loop {
            let variables = self.variables(number, first);
            let mut guesses = self.guesses(number, &variables, first);
            guesses.retain(|(key, _)| !self.findings.refuted.contains(&(number, *key)));
            let mut invariant = Invariant { number, variables, guesses, definitions: vec![], values: vec![] };
            let refuted: Vec<_> = arrivals.iter().flat_map(|it| self.refute(&mut invariant, it)).collect();
            // Some guesses are made only once a stronger one has failed.
            if !refuted.iter().any(|it| matches!(it, Key::Home(_) | Key::Kept(_))) {
                let pair = self.instantiate(&mut invariant, first);
                self.findings.invariants.insert(first.node, invariant);
                return pair;
            }
        }
    }

    pub(super) fn keeps_invariant(&mut self, arrival: &Pair) -> bool {
        let Some(mut invariant) = self.findings.invariants.remove(&arrival.node) else { return false };
        let is_kept = self.refute(&mut invariant, arrival).is_empty();
        self.findings.invariants.insert(arrival.node, invariant);
        is_kept
    }

    /// The states in which each variable has one of these values.
    pub(super) fn with_values(&mut self, like: &Pair, variables: &[Variable], values: &[Term]) -> Pair {
        let zero = self.logic.number(0);
        let states = like
            .states
            .each_ref()
            .map(|it| State { guard: Truth::TRUE, values: vec![zero; it.values.len()] });
        let mut pair = Pair { node: like.node, states, has_wrapped: zero, facts: vec![] };
        for (variable, value) in variables.iter().zip(values) {
            *variable
                .side
                .map_or(&mut pair.has_wrapped, |side| &mut pair.states[side].values[variable.index]) = *value;
        }
        pair
    }

    /// Integers come first, so that pointers are put in their terms.
    fn variables(&mut self, number: u32, arrival: &Pair) -> Vec<Variable> {
        let (node, symbol): (Node, _) = (arrival.node, arrival.has_wrapped);
        let mut all = vec![Variable {
            side: None,
            index: 0,
            ty: None,
            sort: Sort::Number,
            is_flag: true,
            is_assigned: true,
            symbol,
            home: None,
        }];
        for side in [0, 1] {
            let (body, moves) = (self.versions[side].body, self.lagging(node).is_none_or(|it| it == side));
            for index in self.versions[side].live(node[side]) {
                let ty = body.code.registers.get(index).map(|it| it.ty);
                let is_flag = ty.is_none() && index < 2 * body.code.registers.len();
                let sort = match ty {
                    Some(Scalar::Pointer) => Sort::Pointer,
                    Some(Scalar::Int { bits: ..=64, .. }) => Sort::Number,
                    Some(_) => Sort::Opaque,
                    None if is_flag => Sort::Number,
                    None if index == body.world() => Sort::World,
                    None => Sort::Memory,
                };
                let is_assigned = moves && self.cut(node, side).is_some_and(|it| it.assigned.contains(index));
                all.push(Variable { side: Some(side), index, ty, sort, is_flag, is_assigned, ..all[0] });
            }
        }
        all.sort_by_key(|it| it.sort);
        for (index, variable) in all.iter_mut().enumerate() {
            if variable.sort == Sort::Pointer && !self.findings.refuted.contains(&(number, Key::Home(index)))
            {
                variable.home = self.logic.home(variable.value(arrival));
            }
            let op =
                Op::Variable { node: number, index: index as u32, home: variable.home, sort: variable.sort };
            variable.symbol = self.logic.apply(op, &[], self.range(variable));
        }
        all
    }

    fn range(&self, variable: &Variable) -> Range {
        match variable.ty {
            _ if variable.is_flag => (0, 1),
            Some(ty) if ty != Scalar::Pointer => self.logic.values_of(ty),
            _ => ANY,
        }
    }

    /// Drops the guesses that are not shown to hold on an arrival, and gives their keys.
    fn refute(&mut self, invariant: &mut Invariant, arrival: &Pair) -> Vec<Key> {
        let (guard, variables) = (arrival.states[0].guard, &invariant.variables);
        let values: Vec<_> = variables.iter().map(|it| self.logic.narrow(it.value(arrival), guard)).collect();
        let strays =
            |at: &usize| variables[*at].home.is_some() && self.logic.home(values[*at]) != variables[*at].home;
        let mut refuted: Vec<_> = (0..variables.len()).filter(strays).map(Key::Home).collect();
        // Every guess was made with the homes in mind.
        if refuted.is_empty() {
            let mut on_arrival = Substitution::new(
                self.logic,
                variables.iter().map(|it| it.symbol).zip(values.iter().copied()),
            );
            let (mut keys, mut goals) = (vec![], vec![]);
            for &(key, guess) in &invariant.guesses {
                let (holds, is_vital) = match guess {
                    Guess::Equal(at, term) => {
                        let is_twin =
                            variables.iter().any(|it| it.symbol == term && it.side != variables[at].side);
                        let is_on_bits =
                            matches!(self.logic.application(term), Some((Op::Bits(..) | Op::Shift(..), _)));
                        let term = on_arrival.term(self.logic, term);
                        let holds = self.agree(guard, values[at], term);
                        let is_false = holds != Truth::TRUE && self.is_hopeless(values[at], term);
                        (if is_false { Truth::FALSE } else { holds }, is_twin || is_on_bits)
                    }
                    Guess::Holds(truth) => (on_arrival.truth(self.logic, truth), false),
                };
                if holds == Truth::FALSE || (holds != Truth::TRUE && self.depth == Depth::Terms) {
                    refuted.push(key);
                } else if holds != Truth::TRUE {
                    keys.push(key);
                    goals.push(Goal { holds, is_vital });
                }
            }
            if !goals.is_empty() {
                let proved = self.decider.prove(self.logic, &arrival.facts, &goals, self.limit);
                refuted.extend(keys.into_iter().zip(proved).filter(|(_, holds)| !holds).map(|(key, _)| key));
            }
            // A wrong definition can hide from the solver that two products are equal, so namesakes get another chance.
            let are_namesakes = |key: &Key| {
                let Key::Equal(at, term) = *key else { return false };
                variables.iter().any(|it| it.symbol == term && self.are_namesakes(*it, variables[at]))
            };
            if self.depth > Depth::Terms
                && refuted.iter().any(|it| invariant.definitions.contains(it) && !are_namesakes(it))
            {
                refuted.retain(|it| !are_namesakes(it));
            }
        }
        self.findings.refuted.extend(refuted.iter().map(|key| (invariant.number, *key)));
        invariant.guesses.retain(|(key, _)| !self.findings.refuted.contains(&(invariant.number, *key)));
        refuted
    }

    /// Whether two variables are one, in the two versions.
    pub(super) fn are_namesakes(&self, one: Variable, other: Variable) -> bool {
        let names = [one, other].map(|it| it.side.and_then(|side| self.versions[side].body.name(it.index)));
        one.side != other.side && names[0] == names[1]
    }

    /// Whether two numbers differ in their lowest bits.
    fn is_hopeless(&mut self, one: Term, other: Term) -> bool {
        let difference = self.logic.subtract(one, other);
        let low = self.logic.unwrapped(8, difference);
        self.logic.constant(low).is_some_and(|it| it != 0)
    }

    /// An equality replaces its variable where it can, so that equal values stay one term.
    fn instantiate(&mut self, invariant: &mut Invariant, like: &Pair) -> Pair {
        let symbols: Vec<_> = invariant.variables.iter().map(|it| it.symbol).collect();
        let (mut values, mut rest) = (symbols.clone(), vec![]);
        for &(key, guess) in &invariant.guesses {
            let (at, term) = match guess {
                Guess::Equal(at, term) if values[at] == symbols[at] => (at, term),
                _ => {
                    rest.push(guess);
                    continue;
                }
            };
            let term = match symbols.iter().position(|it| *it == term) {
                Some(other) => values[other],
                None if !self.logic.may_mention(term, invariant.number) => term,
                None => Substitution::new(self.logic, symbols.iter().copied().zip(values.clone()))
                    .term(self.logic, term),
            };
            if self.logic.may_mention(term, invariant.number)
                && self.logic.cone([term]).contains(&symbols[at])
            {
                rest.push(guess);
                continue;
            }
            invariant.definitions.push(key);
            let mut replacement = Substitution::new(self.logic, [(symbols[at], term)]);
            let is_compound = |value: &&mut Term| **value == symbols[at] || !symbols.contains(value);
            values.iter_mut().filter(is_compound).for_each(|it| *it = replacement.term(self.logic, *it));
        }
        let mut pair = self.with_values(like, &invariant.variables, &values);
        if self.depth > Depth::Terms {
            let mut defined = Substitution::new(self.logic, symbols.into_iter().zip(values.clone()));
            for guess in rest {
                pair.facts.push(match guess {
                    Guess::Equal(at, term) => {
                        let term = defined.term(self.logic, term);
                        self.logic.equal(values[at], term)
                    }
                    Guess::Holds(truth) => defined.truth(self.logic, truth),
                });
            }
            for (variable, value) in invariant.variables.iter().zip(&values) {
                pair.facts.push(if variable.sort == Sort::World {
                    self.logic.is_alive(*value)
                } else {
                    self.logic.is_between(*value, self.range(variable))
                });
            }
            pair.facts.retain(|it| *it != Truth::TRUE);
            pair.facts.sort_unstable();
            pair.facts.dedup();
        }
        invariant.values = values;
        pair
    }
}
