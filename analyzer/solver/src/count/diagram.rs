//! Binary decision diagrams of conditions. Ranges, bit patterns, orders and sums have small ones.

use batsat::Lit;
use biodivine_lib_bdd::{Bdd, BddVariable, BddVariableSet, op_function};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Group, Share};
use crate::layers::Gates;
use crate::term::Dag;
use crate::work::Meter;
use crate::{Node, Term, Terms};

const MOST_BITS: u32 = 4096;
const MOST_NODES: usize = 1 << 16;
/// The nodes that may be read and made for one condition, and for all those of a group.
const CONDITION_WORK: usize = 1 << 20;
const GROUP_WORK: usize = 1 << 21;
/// Bounds one operation's time, which can be the product of its operands' sizes.
const MOST_PAIRS: usize = 1 << 26;

/// The order in which a diagram reads the bits. High bits come first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Layout {
    /// Bits of one weight together, which suits variables that are compared or added.
    Interleaved,
    /// One variable after another, which suits many that are each tested alone.
    Sequential,
}

/// The diagrams of terms over one list of variables. A literal is one of them, or its complement.
pub(super) struct Diagrams {
    /// For each level, the variable's place in the group, and its bit.
    levels: Vec<(usize, u32)>,
    /// The first is "true".
    made: Vec<Bdd>,
    gates: FxHashMap<(Gate, Lit, Lit), Lit>,
    words: FxHashMap<Term, Vec<Lit>>,
    too_large: FxHashSet<Term>,
    work_left: usize,
    /// Once this is set, gates give nonsense, and nothing is remembered.
    has_failed: bool,
    /// That of the group in hand.
    meter: Meter,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Gate {
    And,
    Xor,
}

/// The values that satisfy those conditions of a group whose diagrams are small.
pub(super) struct Solutions {
    /// Whether the other conditions, if any, make no difference.
    pub(super) is_whole: bool,
    diagram: Bdd,
    /// For each node, the share of values that lead from it to "true".
    shares: Vec<f64>,
    levels: Vec<(usize, u32)>,
}

impl Layout {
    pub(super) fn worth_trying(group: &Group) -> impl Iterator<Item = Self> + use<> {
        [Self::Interleaved, Self::Sequential].into_iter().take(group.variables.len())
    }
}

impl Diagrams {
    /// `None` if there are too many bits.
    pub(super) fn new(group: &Group, layout: Layout) -> Option<Self> {
        let set = BddVariableSet::new_anonymous(Some(group.bits()).filter(|bits| *bits <= MOST_BITS)? as u16);
        let variables = group.variables.iter().enumerate();
        let mut levels: Vec<_> =
            variables.flat_map(|(place, it)| (0..it.bits).rev().map(move |bit| (place, bit))).collect();
        if layout == Layout::Interleaved {
            levels.sort_by_key(|(_, bit)| std::cmp::Reverse(*bit));
        }
        let mut made = vec![set.mk_true()];
        let mut words: FxHashMap<Term, Vec<Lit>> = FxHashMap::default();
        for (level, (place, _)) in levels.iter().enumerate().rev() {
            let word = words.entry(group.terms.term_of(group.variables[*place].var)).or_default();
            word.push(literal(made.len()));
            made.push(set.mk_var(BddVariable::from_index(level)));
        }
        group.meter.charge(5 * levels.len() as u64);
        let (gates, too_large, work_left, has_failed) = Default::default();
        Some(Self { levels, made, gates, words, too_large, work_left, has_failed, meter: group.meter.rest() })
    }

    pub(super) fn solve(&mut self, group: &Group) -> Solutions {
        self.meter = group.meter.rest();
        let mut conjuncts = group.conjuncts.to_vec();
        conjuncts.sort_by_key(|&holds| group.terms.tree_size(holds));
        let (mut all, mut is_whole, mut work) = (self.constant(true), true, GROUP_WORK);
        for holds in conjuncts {
            let allowed = work.min(CONDITION_WORK);
            (self.work_left, self.has_failed) = (allowed, false);
            let both = self.condition(group.terms, holds).map(|holds| self.and(all, holds));
            match both.filter(|_| !self.has_failed) {
                Some(both) => all = both,
                None => is_whole = false,
            }
            work -= allowed - self.work_left;
        }
        let diagram = if all.sign() { self.diagram(all).clone() } else { self.diagram(all).not() };
        let mut shares = vec![0.0, 1.0];
        for node in diagram.pointers().skip(2) {
            let [low, high] = [diagram.low_link_of(node), diagram.high_link_of(node)];
            shares.push((shares[low.to_index()] + shares[high.to_index()]) / 2.0);
        }
        group.meter.absorb(&self.meter);
        group.meter.charge_tenths(shares.len(), 2);
        Solutions { is_whole: is_whole || diagram.is_false(), diagram, shares, levels: self.levels.clone() }
    }

    fn condition(&mut self, terms: &Terms, holds: Term) -> Option<Lit> {
        let is_met = |t| self.words.contains_key(&t) || self.too_large.contains(&t);
        let had_full_budget = self.work_left == CONDITION_WORK;
        for step in Dag::pruned(terms, &[holds], is_met).steps {
            if self.words.contains_key(&step.term) {
                continue;
            }
            if self.too_large.contains(&step.term)
                || matches!(step.node, Node::Float(..) | Node::FloatConvert(..))
            {
                return None;
            }
            let operands: Vec<_> = step.node.operands().map(|t| self.words[&t].clone()).collect();
            let operands: Vec<_> = operands.iter().map(Vec::as_slice).collect();
            let word = self.word(step.node, step.bits as usize, &operands);
            if self.has_failed {
                self.too_large.extend(had_full_budget.then_some(step.term));
                return None;
            }
            self.words.insert(step.term, word);
        }
        Some(self.words[&holds][0])
    }

    fn diagram(&self, of: Lit) -> &Bdd {
        &self.made[of.var().idx() as usize]
    }

    fn gate(&mut self, gate: Gate, a: Lit, b: Lit) -> Lit {
        let key = (gate, a.min(b), a.max(b));
        if let Some(&known) = self.gates.get(&key) {
            return known;
        }
        let Some(result) = self.apply(gate, a, b) else {
            self.has_failed = true;
            return self.constant(false);
        };
        self.work_left = self.work_left.saturating_sub(result.size());
        let out = if result.is_true() || result.is_false() {
            self.constant(result.is_true())
        } else {
            self.made.push(result);
            literal(self.made.len() - 1)
        };
        self.gates.insert(key, out);
        out
    }

    fn apply(&mut self, gate: Gate, a: Lit, b: Lit) -> Option<Bdd> {
        let [left, right] = [a, b].map(|operand| self.diagram(operand).size());
        if self.has_failed
            || left.saturating_mul(right) > MOST_PAIRS
            || self.meter.is_overdrawn()
            || self.meter.stop.is_due()
        {
            return None;
        }
        self.work_left = self.work_left.checked_sub(left + right)?;
        let operator = if gate == Gate::And { op_function::and } else { op_function::xor };
        let on_leaves =
            |x: Option<bool>, y: Option<bool>| operator(x.map(|x| x == a.sign()), y.map(|y| y == b.sign()));
        let result = Bdd::binary_op_with_limit(MOST_NODES, self.diagram(a), self.diagram(b), on_leaves);
        self.meter.charge(5 + (left + right + result.as_ref().map_or(MOST_NODES, Bdd::size)) as u64 * 3 / 4);
        result
    }
}

impl Gates for Diagrams {
    fn constant(&self, value: bool) -> Lit {
        literal(0) ^ !value
    }

    /// Every variable has its bits from the start, so this is a value that no diagram describes.
    fn input(&mut self) -> Lit {
        self.has_failed = true;
        self.constant(false)
    }

    fn and(&mut self, a: Lit, b: Lit) -> Lit {
        let (a, b, one) = (a.min(b), a.max(b), self.constant(true));
        match () {
            () if a == !one || a == !b => !one,
            () if a == one || a == b => b,
            () => self.gate(Gate::And, a, b),
        }
    }

    fn xor(&mut self, a: Lit, b: Lit) -> Lit {
        let (a, b, one) = (a.min(b), a.max(b), self.constant(true));
        if a.var() == one.var() { b ^ (a == one) } else { self.gate(Gate::Xor, a, b) }
    }

    fn choice(&mut self, c: Lit, a: Lit, b: Lit) -> Lit {
        if a == b {
            return a;
        }
        let (taken, other) = (self.and(c, a), self.and(!c, b));
        self.or(taken, other)
    }

    fn majority(&mut self, [a, b, c]: [Lit; 3]) -> Lit {
        let (both, one_of) = (self.and(a, b), self.xor(a, b));
        let carried = self.and(one_of, c);
        self.or(both, carried)
    }
}

impl Solutions {
    pub(super) fn share(&self) -> Share {
        match self.shares[self.diagram.root_pointer().to_index()] {
            _ if self.diagram.is_false() => Share::NONE,
            _ if self.diagram.is_true() => Share::ALL,
            fraction => Share::positive(fraction.min(1.0f64.next_down())),
        }
    }

    /// Turns uniformly random values into a uniformly random solution.
    pub(super) fn steer(&self, input: &mut [u128], random: &mut fastrand::Rng) {
        let mut node = self.diagram.root_pointer();
        while !node.is_terminal() {
            let (low, high) = (self.diagram.low_link_of(node), self.diagram.high_link_of(node));
            let is_set = random.f64() * 2.0 * self.shares[node.to_index()] < self.shares[high.to_index()];
            let (place, bit) = self.levels[self.diagram.var_of(node).to_index()];
            input[place] = input[place] & !(1 << bit) | u128::from(is_set) << bit;
            node = if is_set { high } else { low };
        }
    }
}

fn literal(index: usize) -> Lit {
    Lit::new(batsat::Var::unsafe_from_idx(index as u32), true)
}
