//! The arena of terms. The builders that simplify are in `simplify`.

mod dag;
mod op;

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub(crate) use dag::{Dag, Step};
pub use op::{BinaryOp, FloatConversion, FloatOp, mask, to_signed};
pub(crate) use op::{decode_float, encode_float, to_integer};

use crate::domain::Domain;

/// A bit-vector expression of 1 to 128 bits. A truth value has one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Term(u32);

/// An unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Var(u32);

/// The top of a term. `ULe` and `SLe` never occur: `a <= b` is built as `Not(b < a)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Node {
    /// A value, zero above the term's width.
    Constant(u128),
    /// An unknown.
    Variable(Var),
    /// The operand with every bit flipped.
    Not(Term),
    /// An operator on two terms of one width.
    Binary(BinaryOp, Term, Term),
    /// The operand, widened with zeros.
    ZeroExtend(Term),
    /// The operand, widened with copies of its top bit.
    SignExtend(Term),
    /// Some adjacent bits of a wider term.
    Extract {
        /// The wider term.
        of: Term,
        /// The lowest bit that is taken.
        low: u32,
    },
    /// Two terms, side by side.
    Concat {
        /// The more significant bits.
        high: Term,
        /// The less significant bits.
        low: Term,
    },
    /// The second operand if the first is 1, and otherwise the third.
    Ite(Term, Term, Term),
    /// An operator on two floating-point numbers.
    Float(FloatOp, Term, Term),
    /// A conversion from or to floating point, or a square root.
    FloatConvert(FloatConversion, Term),
}

/// Holds each distinct term once. Every builder simplifies.
#[derive(Default)]
pub struct Terms {
    entries: Vec<Entry>,
    interned: FxHashMap<(Node, u32), Term>,
    variables: Vec<VarInfo>,
    named: FxHashMap<(Arc<str>, u32), Var>,
    domains: Vec<Domain>,
    interned_domains: FxHashMap<Domain, DomainId>,
    scratch: RefCell<dag::Scratch>,
    /// How many rewrites are under way, one inside another.
    pub(crate) rewrite_depth: u32,
}

pub(crate) struct VarInfo {
    pub(crate) name: Arc<str>,
    pub(crate) bits: u32,
    pub(crate) signed: bool,
    pub(crate) preferred: u128,
    /// Whether a floating-point operator has read it.
    pub(crate) is_float: bool,
    term: Term,
}

/// A domain that the arena holds, so that a path condition can be copied as plain bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DomainId(u32);

struct Entry {
    node: Node,
    bits: u32,
    tree_size: u32,
    domain: DomainId,
    variable_filter: u64,
    variables: OnceCell<Box<[Var]>>,
}

impl Term {
    /// Terms are numbered from 0 in order of creation, so operands come before their users.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Var {
    /// Variables are numbered from 0 in order of creation.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Node {
    /// The operands, from left to right.
    pub fn operands(self) -> impl DoubleEndedIterator<Item = Term> + ExactSizeIterator {
        let (operands, count) = match self {
            Self::Constant(_) | Self::Variable(_) => ([Term(0); 3], 0),
            Self::Not(a)
            | Self::ZeroExtend(a)
            | Self::SignExtend(a)
            | Self::Extract { of: a, .. }
            | Self::FloatConvert(_, a) => ([a; 3], 1),
            Self::Binary(_, a, b) | Self::Concat { high: a, low: b } | Self::Float(_, a, b) => ([a, b, b], 2),
            Self::Ite(c, a, b) => ([c, a, b], 3),
        };
        operands.into_iter().take(count)
    }

    pub(crate) fn with_operands(self, new: impl Fn(Term) -> Term) -> Self {
        match self {
            Self::Constant(_) | Self::Variable(_) => self,
            Self::Not(a) => Self::Not(new(a)),
            Self::Binary(op, a, b) => Self::Binary(op, new(a), new(b)),
            Self::ZeroExtend(a) => Self::ZeroExtend(new(a)),
            Self::SignExtend(a) => Self::SignExtend(new(a)),
            Self::Extract { of, low } => Self::Extract { of: new(of), low },
            Self::Concat { high, low } => Self::Concat { high: new(high), low: new(low) },
            Self::Ite(c, a, b) => Self::Ite(new(c), new(a), new(b)),
            Self::Float(op, a, b) => Self::Float(op, new(a), new(b)),
            Self::FloatConvert(how, a) => Self::FloatConvert(how, new(a)),
        }
    }
}

impl Terms {
    /// The low `bits` bits of `value`.
    pub fn constant(&mut self, bits: u32, value: u128) -> Term {
        self.intern(Node::Constant(value & mask(bits)), bits)
    }

    /// A constant of one bit.
    pub fn truth(&mut self, value: bool) -> Term {
        self.constant(1, value.into())
    }

    /// The variable of this name and width. `signed` only guides which values look small.
    pub fn variable(&mut self, name: &str, bits: u32, signed: bool, preferred: u128) -> Var {
        let name: Arc<str> = name.into();
        let fresh = Var(self.variables.len() as u32);
        let var = *self.named.entry((name.clone(), bits)).or_insert(fresh);
        if var == fresh {
            let term = self.intern(Node::Variable(var), bits);
            let preferred = preferred & mask(bits);
            self.variables.push(VarInfo { name, bits, signed, preferred, is_float: false, term });
        }
        var
    }

    /// The variable of this name and width, if there is one.
    pub fn find_variable(&self, name: &str, bits: u32) -> Option<Var> {
        self.named.get(&(name.into(), bits)).copied()
    }

    /// Every variable, in order of creation.
    pub fn all_variables(&self) -> impl Iterator<Item = Var> + use<> {
        self.variables_after(0)
    }

    /// All but the first so many. Skipping those would take time for each.
    pub fn variables_after(&self, count: usize) -> impl Iterator<Item = Var> + use<> {
        (count as u32..self.variables.len() as u32).map(Var)
    }

    /// The term that is just `var`.
    pub fn term_of(&self, var: Var) -> Term {
        self.info(var).term
    }

    /// The name that `var` was made with.
    pub fn name(&self, var: Var) -> &Arc<str> {
        &self.info(var).name
    }

    /// How many variables there are.
    pub fn variable_count(&self) -> usize {
        self.variables.len()
    }

    /// The top of `t`.
    #[inline]
    pub fn node(&self, t: Term) -> Node {
        self.entries[t.index()].node
    }

    /// The width of `t`.
    #[inline]
    pub fn bits(&self, t: Term) -> u32 {
        self.entries[t.index()].bits
    }

    /// The value of `t`, if it is a constant.
    #[inline]
    pub fn as_constant(&self, t: Term) -> Option<u128> {
        if let Node::Constant(value) = self.node(t) { Some(value) } else { None }
    }

    /// Inclusive bounds on `t` as an unsigned number.
    pub fn unsigned_range(&self, t: Term) -> (u128, u128) {
        self.domain(t).unsigned
    }

    /// Inclusive bounds on `t` as a signed number.
    pub fn signed_range(&self, t: Term) -> (i128, i128) {
        self.domain(t).signed
    }

    /// How many low bits of `t` are known to be 0.
    pub fn trailing_zeros(&self, t: Term) -> u32 {
        self.domain(t).zeros.trailing_ones()
    }

    /// The variables in `t`, sorted.
    pub fn variables(&self, t: Term) -> &[Var] {
        let listed = |t: Term| self.entries[t.index()].variables.get();
        self.entries[t.index()].variables.get_or_init(|| {
            let mut found = Vec::new();
            for step in Dag::pruned(self, &[t], |t| listed(t).is_some()).steps {
                match step.node {
                    Node::Variable(var) => found.push(var),
                    _ => found.extend(listed(step.term).into_iter().flatten()),
                }
            }
            found.sort_unstable();
            found.dedup();
            found.into()
        })
    }

    /// How many terms there are.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether no term was built yet.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(crate) fn info(&self, var: Var) -> &VarInfo {
        &self.variables[var.index()]
    }

    pub(crate) fn mark_float(&mut self, t: Term) {
        if let Node::Variable(var) = self.node(t) {
            self.variables[var.index()].is_float = true;
        }
    }

    /// The number of nodes in `t` if nothing were shared, saturating.
    pub fn tree_size(&self, t: Term) -> u32 {
        self.entries[t.index()].tree_size
    }

    /// Two terms share no variable if their filters share no bit.
    pub(crate) fn variable_filter(&self, t: Term) -> u64 {
        self.entries[t.index()].variable_filter
    }

    pub(crate) fn domain(&self, t: Term) -> &Domain {
        self.stored_domain(self.entries[t.index()].domain)
    }

    pub(crate) fn stored_domain(&self, id: DomainId) -> &Domain {
        &self.domains[id.0 as usize]
    }

    pub(crate) fn store_domain(&mut self, domain: Domain) -> DomainId {
        *self.interned_domains.entry(domain).or_insert_with(|| {
            self.domains.push(domain);
            DomainId(self.domains.len() as u32 - 1)
        })
    }

    /// Splits a truth value into what it negates, if anything, and whether that must hold.
    pub(crate) fn literal(&self, t: Term) -> (Term, bool) {
        if let Node::Not(atom) = self.node(t) { (atom, false) } else { (t, true) }
    }

    /// What building `node` gave before. Paths repeat each other's work, so this is the common case.
    pub(crate) fn recall(&self, node: Node, bits: u32) -> Option<Term> {
        self.interned.get(&(node, bits)).copied()
    }

    pub(crate) fn remember(&mut self, node: Node, bits: u32, simplified: Term) -> Term {
        debug_assert_eq!(self.bits(simplified), bits);
        self.interned.insert((node, bits), simplified);
        simplified
    }

    /// The term for `node` as it stands, or a constant if it can have only one value.
    pub(crate) fn intern(&mut self, node: Node, bits: u32) -> Term {
        debug_assert!((1..=128).contains(&bits));
        if let Some(known) = self.recall(node, bits) {
            return known;
        }
        let domain = Domain::of_node(node, bits, |i| node.operands().nth(i).map(|t| self.domain(t)));
        let term = match (node, domain.as_constant()) {
            (Node::Constant(_), _) | (_, None) => self.append(node, domain),
            (_, Some(value)) => self.constant(bits, value),
        };
        // The order first written stays, since it is the one that the user will recognize.
        if let Node::Binary(op, a, b) = node
            && op.is_commutative()
        {
            self.remember(Node::Binary(op, b, a), bits, term);
        }
        self.remember(node, bits, term)
    }

    fn append(&mut self, node: Node, domain: Domain) -> Term {
        let own_filter = if let Node::Variable(var) = node { 1 << (var.0 % 64) } else { 0 };
        let entry = Entry {
            node,
            bits: domain.bits,
            tree_size: node.operands().fold(1, |sum, t| sum.saturating_add(self.tree_size(t))),
            variable_filter: node.operands().fold(own_filter, |all, t| all | self.variable_filter(t)),
            domain: self.store_domain(domain),
            variables: OnceCell::new(),
        };
        self.entries.push(entry);
        Term(self.entries.len() as u32 - 1)
    }
}
