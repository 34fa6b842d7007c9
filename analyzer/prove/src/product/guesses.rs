//! What may hold at a node, going by the values on entry and by the code of its loops. Nothing here needs to be true.

use std::collections::BTreeSet;

use pathlens_ir::{BinaryOp, Instruction, Operand, Register};

use super::invariant::{Guess, Key, Variable};
use super::{Depth, Pair, Product};
use crate::logic::{Atom, Node, Op, Sort, Substitution, Term, Truth};
use crate::run::{Danger, Place};

/// Of the facts that hold on entry, the latest are carried along.
const MOST_INHERITED: usize = 80;
/// With more numbers that change, only their equalities are guessed.
const MOST_RELATED: usize = 14;
const MOST_CONDITIONS: usize = 40;

/// What the loops of a node do in one round, in terms of its symbols.
#[derive(Default)]
struct Round {
    conditions: BTreeSet<Atom>,
    /// What the new version needs in order not to fault, and not to compare an address that wraps.
    needs: BTreeSet<(bool, Truth)>,
    /// With the version that computes each.
    terms: BTreeSet<(Term, usize)>,
    /// The constants that a variable of a version may be set to.
    states: BTreeSet<(usize, usize, i128)>,
}

struct Guesser<'g, 'p, 'a> {
    product: &'g mut Product<'p, 'a>,
    variables: &'g [Variable],
    /// By variable.
    on_entry: Vec<Term>,
    made: Vec<(Key, Guess)>,
}

impl Product<'_, '_> {
    /// Those that are best to replace a variable come first.
    pub(super) fn guesses(&mut self, number: u32, variables: &[Variable], entry: &Pair) -> Vec<(Key, Guess)> {
        let (depth, guard) = (self.depth, entry.states[0].guard);
        let on_entry = variables.iter().map(|it| self.logic.restrict(it.value(entry), guard)).collect();
        let mut guesser = Guesser { product: self, variables, on_entry, made: vec![] };
        let changing = guesser.kept(number);
        guesser.equalities(&changing);
        entry.facts.iter().rev().take(MOST_INHERITED).for_each(|it| guesser.holds(*it));
        if depth == Depth::Relations {
            let is_counted = |at: &usize| variables[*at].sort <= Sort::Pointer && !variables[*at].is_flag;
            let numbers: Vec<_> = (0..variables.len())
                .filter(is_counted)
                .filter(|at| variables[*at].is_assigned || changing.contains(at))
                .collect();
            if numbers.len() <= MOST_RELATED {
                let round = guesser.round(entry);
                guesser.ratios(&numbers, entry);
                guesser.copies(&round, &changing);
                guesser.bounds(&numbers, &round);
            }
        }
        guesser.made
    }
}

impl Guesser<'_, '_, '_> {
    fn holds(&mut self, truth: Truth) {
        if truth != Truth::TRUE
            && truth != Truth::FALSE
            && !self.made.iter().any(|(key, _)| *key == Key::Holds(truth))
        {
            self.made.push((Key::Holds(truth), Guess::Holds(truth)));
        }
    }

    fn equal(&mut self, at: usize, term: Term) {
        self.made.push((Key::Equal(at, term), Guess::Equal(at, term)));
    }

    /// Gives the variables that are not taken to keep their values.
    fn kept(&mut self, number: u32) -> Vec<usize> {
        let mut changing = vec![];
        for (at, variable) in self.variables.iter().enumerate() {
            let is_constant = self.product.logic.constant(self.on_entry[at]).is_some();
            let may_stay = variable.is_flag
                || variable.sort >= Sort::Memory
                || (is_constant && self.product.depth == Depth::Relations);
            if (!variable.is_assigned || may_stay)
                && !self.product.findings.refuted.contains(&(number, Key::Kept(at)))
            {
                self.made.push((Key::Kept(at), Guess::Equal(at, self.on_entry[at])));
            } else {
                changing.push(at);
            }
        }
        changing
    }

    fn equalities(&mut self, changing: &[usize]) {
        for (position, &at) in changing.iter().enumerate() {
            for &other in &changing[..position] {
                let (own, theirs) = (self.variables[at], self.variables[other]);
                let is_likely = self.product.are_namesakes(own, theirs)
                    || (own.side != theirs.side && self.product.depth == Depth::Relations);
                let is_equal = self.on_entry[at] == self.on_entry[other];
                if (own.sort, own.is_flag) != (theirs.sort, theirs.is_flag)
                    || !(is_equal || (is_likely && self.product.depth > Depth::Terms))
                {
                    continue;
                }
                self.equal(at, theirs.symbol);
                if let Some(width) = own
                    .ty
                    .filter(|_| own.ty != theirs.ty && self.product.depth == Depth::Relations)
                    .and_then(|it| self.product.logic.width(it))
                {
                    let bits = self.product.logic.wrap(width, theirs.symbol);
                    self.equal(at, bits);
                }
            }
        }
    }

    /// Counters and pointers that move in proportion.
    fn ratios(&mut self, numbers: &[usize], entry: &Pair) {
        let steps: Vec<_> = numbers.iter().map(|at| self.steps(self.variables[*at], entry)).collect();
        for (position, &at) in numbers.iter().enumerate() {
            for (rank, &other) in numbers.iter().enumerate().filter(|(rank, _)| *rank != position) {
                let mut ratios = BTreeSet::new();
                for (own, theirs) in
                    steps[position].iter().flat_map(|own| steps[rank].iter().map(move |it| (*own, *it)))
                {
                    let logic = &mut *self.product.logic;
                    let Some(unit) = logic.constant(theirs).filter(|it| *it != 0) else { continue };
                    let (parts, constant) = logic.as_sum(own);
                    if parts.iter().map(|it| it.1).chain([constant]).all(|it| it % unit == 0) {
                        let parts: Vec<_> =
                            parts.into_iter().map(|(it, factor)| (it, factor / unit)).collect();
                        ratios.insert(logic.sum(&parts, constant / unit));
                    }
                }
                // A flag may be the opposite of another.
                let starts = [at, other].map(|it| self.product.logic.constant(self.on_entry[it]));
                if matches!(starts, [Some(0), Some(1)] | [Some(1), Some(0)]) {
                    ratios.insert(self.product.logic.number(-1));
                }
                for ratio in ratios {
                    let logic = &mut *self.product.logic;
                    let (own, theirs) = (self.variables[at], self.variables[other]);
                    if (rank > position && logic.constant(ratio).is_some_and(|it| it.abs() <= 1))
                        || own.sort < theirs.sort
                    {
                        continue;
                    }
                    let gone = logic.subtract(theirs.symbol, self.on_entry[other]);
                    let moved = logic.multiply(ratio, gone);
                    let value = logic.add(self.on_entry[at], moved);
                    self.made.push((Key::Ratio(at, other, ratio), Guess::Equal(at, value)));
                    if let Some(width) = own
                        .ty
                        .filter(|it| own.sort == Sort::Number && !it.is_signed())
                        .and_then(|it| logic.width(it))
                    {
                        let (wrapped, mark) = (
                            logic.wrap(width, value),
                            logic.named("wrapped", Sort::Number, &[ratio], (0, 1)),
                        );
                        self.made.push((Key::Ratio(at, other, mark), Guess::Equal(at, wrapped)));
                    }
                }
            }
        }
    }

    /// What the loop may add to a register in one round.
    fn steps(&mut self, variable: Variable, entry: &Pair) -> BTreeSet<Term> {
        let side = variable.side.unwrap_or(0);
        let (body, mut steps) = (self.product.versions[side].body, BTreeSet::new());
        let blocks: Vec<_> =
            self.product.cut(entry.node, side).into_iter().flat_map(|it| it.blocks.blocks()).collect();
        let (depth, cuts) = (
            self.product.cut(entry.node, side).map_or(0, |it| it.rank.len()),
            &self.product.versions[side].nest.cuts,
        );
        let (logic, mut scales) = (&mut *self.product.logic, BTreeSet::new());
        for block in blocks {
            // A variable may get its value through a temporary.
            let mut targets = vec![variable.index];
            for (instruction, _) in body.code.blocks[block.index()].instructions.iter().rev() {
                let (amount, ty, factor) = match *instruction {
                    Instruction::Offset { index, index_ty, scale, .. } if variable.sort == Sort::Pointer => {
                        scales.insert(i128::from(scale));
                        (index, index_ty, i128::from(scale))
                    }
                    Instruction::Binary {
                        op: op @ (BinaryOp::Add | BinaryOp::Sub), ty, left, right, ..
                    } => {
                        let is_swapped =
                            op == BinaryOp::Add && right == Operand::Register(Register::new(variable.index));
                        (if is_swapped { left } else { right }, ty, if op == BinaryOp::Add { 1 } else { -1 })
                    }
                    Instruction::Copy { to, value: Operand::Register(from) }
                    | Instruction::Convert { to, value: Operand::Register(from), .. } => {
                        targets.extend(targets.contains(&to.index()).then_some(from.index()));
                        continue;
                    }
                    _ => continue,
                };
                let Some(position) =
                    targets.iter().position(|it| instruction.result().is_some_and(|to| to.index() == *it))
                else {
                    continue;
                };
                if position > 0 {
                    targets.remove(position);
                }
                let amount = match amount {
                    Operand::Constant(bits) => logic
                        .width(ty)
                        .map(|it| it.with_sign(true).wrap(bits as i128))
                        .map(|it| logic.number(it)),
                    Operand::Register(it) => self
                        .variables
                        .iter()
                        .find(|own| (own.side, own.index) == (variable.side, it.index()) && !own.is_assigned)
                        .map(|it| it.value(entry)),
                    _ => None,
                };
                let amount = amount.unwrap_or_else(|| logic.number(1));
                let step = logic.sum(&[(amount, factor)], 0);
                steps.insert(step);
                // An inner loop takes it as often as some bound says.
                if cuts.iter().filter(|it| it.blocks.contains(block)).count() > depth {
                    let bounds = self.variables.iter().filter(|it| {
                        it.side == variable.side && it.sort == Sort::Number && !it.is_assigned && !it.is_flag
                    });
                    steps.extend(bounds.map(|it| logic.multiply(step, it.value(entry))));
                }
            }
        }
        if steps.is_empty() {
            scales.extend((variable.sort == Sort::Number).then_some(1));
            steps.extend(scales.into_iter().map(|it| logic.number(it)));
        }
        steps
    }

    fn round(&mut self, entry: &Pair) -> Round {
        let symbols: Vec<_> = self.variables.iter().map(|it| it.symbol).collect();
        let (pair, mut round) = (self.product.with_values(entry, self.variables, &symbols), Round::default());
        let Product { logic, symbols, versions, limit, .. } = self.product;
        for (side, version) in versions.iter().enumerate() {
            let Place::Loop(cut) = entry.node[side] else { continue };
            let cut = &version.nest.cuts[cut];
            for start in BTreeSet::from([cut.block, cut.blocks.header]) {
                let Some(segment) = version.run(logic, symbols, start, pair.states[side].clone(), *limit)
                else {
                    continue;
                };
                let guards = segment
                    .exits
                    .iter()
                    .map(|(_, it)| it.guard)
                    .chain(segment.checks.iter().map(|it| it.guard));
                let conditions = logic.atoms(guards);
                let values = segment
                    .exits
                    .iter()
                    .flat_map(|(place, state)| version.live(*place).into_iter().map(|it| state.values[it]));
                round.terms.extend(
                    logic
                        .cone(values.chain(conditions.iter().map(|it| it.term())))
                        .into_iter()
                        .map(|it| (it, side)),
                );
                for (place, state) in segment.exits.iter().filter(|(place, _)| *place == entry.node[side]) {
                    for variable in version.live(*place) {
                        let Node::Choice(cases) = logic.node(state.values[variable]) else { continue };
                        round.states.extend(
                            cases.iter().filter_map(|(_, it)| Some((side, variable, logic.constant(*it)?))),
                        );
                    }
                }
                round.conditions.extend(conditions.into_iter().take(MOST_CONDITIONS));
                let needs = segment.checks.iter().filter(|_| side == 1).take(MOST_CONDITIONS);
                round.needs.extend(needs.map(|it| (it.danger == Danger::Wraps, it.holds)));
            }
        }
        round
    }

    /// A variable that holds what the other version reads or computes again, or writes to memory in every round.
    fn copies(&mut self, round: &Round, changing: &[usize]) {
        let symbols = self.variables.iter().map(|it| it.symbol);
        let mut on_entry = Substitution::new(self.product.logic, symbols.zip(self.on_entry.iter().copied()));
        let memories = [0, 1].map(|side| {
            let memory = self.product.versions[side].body.memory();
            self.variables.iter().position(|it| (it.side, it.index) == (Some(side), memory)).unwrap_or(0)
        });
        // Memory is put in terms of a variable sooner than the other way round.
        let (stores, others): (Vec<_>, Vec<_>) =
            round.terms.iter().partition(|(term, _)| self.product.logic.is_memory(*term));
        for &(term, side) in stores.into_iter().chain(others) {
            let logic = &mut *self.product.logic;
            match logic.application(term).map(|(op, operands)| (op.clone(), operands.to_vec())) {
                Some((Op::Store(cell), operands)) => {
                    let holders = changing
                        .iter()
                        .map(|at| self.variables[*at])
                        .filter(|it| it.side == Some(1 - side) && it.ty == Some(cell.ty));
                    for holder in holders {
                        let value = if holder.sort == Sort::Pointer {
                            self.product.logic.wrap(self.product.logic.address, holder.symbol)
                        } else {
                            holder.symbol
                        };
                        let stored = self.product.logic.store(
                            self.variables[memories[1 - side]].symbol,
                            operands[1],
                            value,
                            cell,
                        );
                        self.equal(memories[side], stored);
                    }
                }
                Some((Op::Variable { .. } | Op::Event(_), _)) => {}
                // Ratios cover the sums.
                _ if matches!(logic.node(term), Node::Sum(..)) || logic.is_memory(term) => {}
                _ => {
                    let value = on_entry.term(logic, term);
                    let holds_it = |at: &usize| {
                        let Variable { side: own, ty, .. } = self.variables[*at];
                        self.on_entry[*at] == value && ty.is_some() && own == Some(1 - side)
                    };
                    Vec::from_iter((0..self.variables.len()).filter(holds_it))
                        .into_iter()
                        .for_each(|at| self.equal(at, term));
                }
            }
        }
    }

    fn bounds(&mut self, numbers: &[usize], round: &Round) {
        let (zero, mut truths) = (self.product.logic.number(0), vec![]);
        let logic = &mut *self.product.logic;
        for &at in numbers {
            let Variable { symbol, sort, side, index, .. } = self.variables[at];
            let states = round.states.iter().filter(|it| (Some(it.0), it.1) == (side, index)).map(|it| it.2);
            let ends = states
                .chain(logic.constant(self.on_entry[at]))
                .fold((0, 1), |(low, high), it| (it.min(low), it.max(high)));
            truths.extend(
                [(self.on_entry[at], symbol), (symbol, self.on_entry[at]), (zero, symbol)]
                    .map(|(low, high)| logic.is_below(low, 0, high)),
            );
            if sort == Sort::Pointer {
                truths.push(logic.is_between(symbol, logic.address.range()));
            } else {
                truths.push(logic.is_between(symbol, ends));
            }
            for other in numbers
                .iter()
                .filter(|it| **it != at)
                .map(|it| self.variables[*it])
                .filter(|it| (it.sort, it.side) == (sort, side))
            {
                truths.extend([-1, 0, 1].map(|gap| logic.is_below(symbol, gap, other.symbol)));
            }
        }
        for atom in &round.conditions {
            let opposite = logic.sum(&[(atom.term(), -1)], 0);
            let [below, above] =
                [atom.term(), opposite].map(|it| [0, 1].map(|gap| logic.is_below(it, gap, zero)));
            truths.extend(below.into_iter().chain(above));
            match atom {
                Atom::IsZero(term) => truths.extend([logic.is_zero(*term), logic.is_set(*term)]),
                Atom::IsNegative(_) => truths.push(logic.is_below(opposite, -1, zero)),
            }
        }
        let has_wrapped = self
            .variables
            .iter()
            .find(|it| it.side.is_none())
            .map_or(Truth::FALSE, |it| logic.is_set(it.symbol));
        for &(wraps, holds) in &round.needs {
            truths.push(holds);
            if wraps {
                let fails = logic.not(holds);
                truths.push(logic.implies(has_wrapped, fails));
            }
        }
        truths.into_iter().for_each(|it| self.holds(it));
    }
}
