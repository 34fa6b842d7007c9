//! The terms of a proof: whole numbers, unknown functions and memory, each held once in a normal form.
//!
//! Both versions build their values here, so most that are equal are the same term, and need no solver. A number is
//! its mathematical value. Signed arithmetic that overflows leaves its type, which matters only after a fault.

mod homes;
mod lemmas;
mod memory;
mod numbers;
mod substitute;
mod sums;
mod truth;

use std::rc::Rc;

use pathlens_ir::{BinaryOp, Name, Program, ShiftOp};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::homes::{Assumption, Home, HomeId, Homes, Kind, Permits};
pub(crate) use self::memory::Cell;
pub(crate) use self::numbers::Width;
pub(crate) use self::substitute::Substitution;
pub(crate) use self::truth::{Atom, Truth};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Term(u32);

/// Inclusive bounds. The extremes of `i128` stand for none.
pub(crate) type Range = (i128, i128);
pub(crate) const ANY: Range = (i128::MIN, i128::MAX);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    /// Multiples of terms that are no sums, in order, and a constant.
    Sum(Rc<[(Term, i128)]>, i128),
    Product(Rc<[Term]>),
    /// The number of this width that has the same low bits.
    Wrap(Width, Term),
    /// The quotient by a positive constant, rounded down.
    Floor(Term, i128),
    /// The conditions exclude one another, and cover every case.
    Choice(Rc<[(Truth, Term)]>),
    Apply(Op, Rc<[Term]>, Range),
}

/// A function of which a proof knows only its range and its lemmas. The operands are in brackets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// What a variable holds at the head of a loop.
    Variable {
        node: u32,
        index: u32,
        home: Option<HomeId>,
        sort: Sort,
    },
    /// A pointer parameter, or the address of an object.
    Address(HomeId),
    /// Anything else that is told apart by its name alone.
    Named(Name, Sort),
    /// [memory, address, value]
    Store(Cell),
    /// [memory, address, the memory that is read, its address]
    Copy(u64),
    /// [memory, address]
    Clear(u64),
    /// [memory, address] of a local whose scope ends.
    Expire(u64),
    /// [memory, address]
    Load(Cell),
    /// [memory, address], as 1 or 0. Only bytes that are set can be read.
    Readable(u64),
    Writable(u64),
    /// The same for a whole struct, of which any member may then be read.
    Whole(u64),
    /// [offset] in an object that never changes.
    Table(HomeId, Cell),
    /// [world, memory, arguments]: the world after something that others can observe.
    Event(Name),
    /// [world]: the memory that its last event left.
    After,
    /// [world]: the event that did not return, or 0.
    Stopped,
    /// [what gave it]: a pointer.
    Answer(HomeId),
    /// [memory, arguments] of a library function that reads only what this many first arguments point to.
    Scan(Name, usize),
    /// [a call that is no event], as 1 if it has no fault.
    Succeeds,
    Bits(BinaryOp, Width),
    Shift(ShiftOp, Width),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Sort {
    Number,
    Pointer,
    /// Floats and the like, which are only ever equal or not.
    Opaque,
    Memory,
    World,
}

/// What a walk over terms has seen.
#[derive(Default)]
pub(crate) struct Met {
    pub(crate) terms: FxHashSet<Term>,
    truths: FxHashSet<Truth>,
}

struct Entry {
    node: Node,
    range: Range,
    /// A bit for each product node whose variables may occur in it.
    filter: u64,
    is_pointer: bool,
}

pub(crate) struct Logic<'a> {
    entries: Vec<Entry>,
    interned: FxHashMap<Node, Term>,
    truths: truth::Diagram,
    pub(crate) homes: Homes<'a>,
    /// That of pointers.
    pub(crate) address: Width,
    /// In the units of effort.
    pub(crate) work: u64,
}

impl<'a> Logic<'a> {
    pub(crate) fn new(program: &'a Program, permits: Permits) -> Self {
        let address = Width { bits: program.target().pointer.bits(), signed: false };
        let (entries, interned, truths) = Default::default();
        Self { entries, interned, truths, homes: Homes::new(program, permits), address, work: 0 }
    }

    pub(crate) fn node(&self, term: Term) -> &Node {
        &self.entries[term.0 as usize].node
    }

    pub(crate) fn range(&self, term: Term) -> Range {
        self.entries[term.0 as usize].range
    }

    pub(crate) fn constant(&self, term: Term) -> Option<i128> {
        match self.node(term) {
            Node::Sum(parts, constant) if parts.is_empty() => Some(*constant),
            _ => None,
        }
    }

    pub(crate) fn application(&self, term: Term) -> Option<(&Op, &[Term])> {
        if let Node::Apply(op, operands, _) = self.node(term) { Some((op, operands)) } else { None }
    }

    pub(crate) fn number(&mut self, value: i128) -> Term {
        self.intern(Node::Sum(Rc::default(), value), (value, value))
    }

    /// As it stands, with no rewriting.
    pub(crate) fn apply(&mut self, op: Op, operands: &[Term], range: Range) -> Term {
        self.intern(Node::Apply(op, operands.into(), range), range)
    }

    pub(crate) fn named(&mut self, name: &str, sort: Sort, operands: &[Term], range: Range) -> Term {
        self.apply(Op::Named(name.into(), sort), operands, range)
    }

    /// The terms and the atoms that these are made of, and that have not been met before.
    pub(crate) fn meet(
        &self,
        met: &mut Met,
        mut terms: Vec<Term>,
        mut truths: Vec<Truth>,
    ) -> (Vec<Term>, Vec<Atom>) {
        let (mut found, mut atoms) = (vec![], vec![]);
        while !terms.is_empty() || !truths.is_empty() {
            if let Some((atom, then, otherwise)) =
                truths.pop().filter(|it| met.truths.insert(*it)).and_then(|it| self.split(it))
            {
                atoms.push(atom);
                terms.push(atom.term());
                truths.extend([then, otherwise]);
            }
            let Some(term) = terms.pop().filter(|it| met.terms.insert(*it)) else { continue };
            found.push(term);
            match self.node(term) {
                Node::Sum(parts, _) => terms.extend(parts.iter().map(|(it, _)| *it)),
                Node::Product(parts) | Node::Apply(_, parts, _) => terms.extend_from_slice(parts),
                Node::Wrap(_, only) | Node::Floor(only, _) => terms.push(*only),
                Node::Choice(cases) => {
                    terms.extend(cases.iter().map(|(_, it)| *it));
                    truths.extend(cases.iter().map(|(when, _)| *when));
                }
            }
        }
        (found, atoms)
    }

    /// Each once and in order, with all that they are made of.
    pub(crate) fn cone(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let (mut terms, _) = self.meet(&mut Met::default(), Vec::from_iter(roots), vec![]);
        terms.sort_unstable();
        terms
    }

    fn filter(&self, term: Term) -> u64 {
        self.entries[term.0 as usize].filter
    }

    fn intern(&mut self, node: Node, range: Range) -> Term {
        self.work += 2;
        if let Some(known) = self.interned.get(&node) {
            return *known;
        }
        let filter = match &node {
            Node::Apply(Op::Variable { node, .. }, ..) => 1 << (node % 64),
            Node::Sum(parts, _) => parts.iter().fold(0, |all, (it, _)| all | self.filter(*it)),
            Node::Product(parts) | Node::Apply(_, parts, _) => {
                parts.iter().fold(0, |all, it| all | self.filter(*it))
            }
            Node::Wrap(_, only) | Node::Floor(only, _) => self.filter(*only),
            Node::Choice(cases) => {
                cases.iter().fold(0, |all, (when, it)| all | self.truth_filter(*when) | self.filter(*it))
            }
        };
        let term = Term(self.entries.len() as u32);
        self.entries.push(Entry { node: node.clone(), range, filter, is_pointer: self.makes_pointer(&node) });
        self.interned.insert(node, term);
        term
    }
}

pub(crate) fn is_within(inner: Range, outer: Range) -> bool {
    outer.0 <= inner.0 && inner.1 <= outer.1
}
