//! What a solver must be told of the functions that it takes as unknown. Each lemma holds whether or not there is a fault.

use std::collections::BTreeMap;

use pathlens_ir::{BinaryOp, Scalar};

use super::memory::Write;
use super::{ANY, Atom, Cell, HomeId, Kind, Logic, Node, Op, Sort, Term, Truth, is_within};

/// A larger table is an unknown function.
const MOST_ENTRIES: u64 = 300;
const BYTE: Cell = Cell { ty: Scalar::Int { bits: 8, signed: false }, size: 1, bits: None };

impl Logic<'_> {
    /// Those of one term. They may bring terms that have lemmas of their own.
    pub(crate) fn lemmas(&mut self, term: Term) -> Vec<Truth> {
        let Node::Apply(op, operands, _) = self.node(term).clone() else { return vec![] };
        let first = operands.first().map(|it| self.node(*it).clone());
        if let (
            Op::Load(_) | Op::Readable(_) | Op::Writable(_) | Op::Whole(_) | Op::Stopped,
            Some(Node::Choice(cases)),
        ) = (&op, first)
        {
            let lemma = |&(when, value): &(Truth, Term)| {
                let own = self.rebuild(op.clone(), &[&[value], &operands[1..]].concat(), ANY);
                let is_equal = self.equal(term, own);
                self.implies(when, is_equal)
            };
            return cases.iter().map(lemma).collect();
        }
        match op {
            Op::Load(cell) => self.of_load(term, operands[0], operands[1], cell),
            Op::Readable(size) | Op::Writable(size) | Op::Whole(size) => {
                let (is_there, is_placed) =
                    (self.is_set(term), self.is_between(operands[1], self.addresses(size)));
                let mut lemmas = vec![self.implies(is_there, is_placed)];
                if op == Op::Readable(size) {
                    lemmas.extend(self.of_readable(is_there, operands[0], operands[1], size));
                }
                lemmas
            }
            Op::Stopped => self.of_stopped(term, operands[0]),
            Op::Table(home, cell) => {
                let entries = self.entries(home, operands[0], cell).unwrap_or_default();
                let lemma = |(at, value)| {
                    let (is_at, is_equal) = (self.equal(operands[0], at), self.equal(term, value));
                    self.implies(is_at, is_equal)
                };
                entries.into_iter().map(lemma).collect()
            }
            Op::Bits(BinaryOp::Rem, width) => {
                let is_natural = self.is_between(operands[0], (0, width.range().1));
                let is_positive = self.is_between(operands[1], (1, width.range().1));
                let (is_negative, is_less) = (self.is_negative(term), self.is_below(term, 1, operands[1]));
                let (applies, holds) =
                    (self.and(is_natural, is_positive), self.and_not(is_less, is_negative));
                vec![self.implies(applies, holds)]
            }
            _ => vec![],
        }
    }

    /// Each offset that a read of a table can have, with what lies there.
    pub(crate) fn entries(&mut self, home: HomeId, offset: Term, cell: Cell) -> Option<Vec<(Term, Term)>> {
        let Kind::Constant { size, .. } = self.homes.get(home).kind else { return None };
        let plain = self.unwrapped(self.address.bits, offset);
        let (parts, constant) = self.as_sum(plain);
        let step = parts.iter().fold(0, |all, (_, factor)| num_integer::gcd(all, *factor));
        let step = u64::try_from(step).ok().filter(|it| *it > 0 && size / it <= MOST_ENTRIES)?;
        let offsets = (constant.rem_euclid(step.into()) as u64..size).step_by(step as usize);
        Some(offsets.filter_map(|at| Some((self.number(at.into()), self.entry(home, at, cell)?))).collect())
    }

    /// Two memories, if an atom says that they are equal.
    pub(crate) fn compared_memories(&self, atom: Atom) -> Option<[Term; 2]> {
        let Atom::IsZero(term) = atom else { return None };
        let Node::Sum(parts, 0) = self.node(term) else { return None };
        let [(one, 1), (other, -1)] = parts[..] else { return None };
        (self.is_memory(one) && self.is_memory(other)).then_some([one, other])
    }

    /// Memories are equal if they have one start, and agree wherever either has written since.
    pub(crate) fn extensionality(&mut self, memories: [Term; 2]) -> Truth {
        let (mut breaks, mut starts) = (vec![], vec![]);
        for memory in memories {
            // Whatever a memory is made from is older, so each is met after all that lead to it.
            let (mut pending, mut roots) = (BTreeMap::from([(memory, Truth::TRUE)]), vec![]);
            while let Some((memory, when)) = pending.pop_last() {
                let below = match (self.write(memory), self.node(memory).clone()) {
                    (Some(Write { op: Op::Store(cell), address, below, .. }), _) => {
                        let [one, other] = memories.map(|it| self.load(it, address, cell.unsigned()));
                        let is_equal = self.equal(one, other);
                        let is_broken = self.and_not(when, is_equal);
                        breaks.push((self.count(is_broken), 1));
                        vec![(Truth::TRUE, below)]
                    }
                    (_, Node::Choice(cases)) => cases.to_vec(),
                    _ => {
                        roots.push((when, memory));
                        vec![]
                    }
                };
                for (also, below) in below {
                    let (both, known) = (self.and(when, also), pending.entry(below).or_insert(Truth::FALSE));
                    *known = self.or(*known, both);
                }
            }
            starts.push(self.choose(&roots));
        }
        let broken = self.sum(&breaks, 0);
        let (agree, has_one_start) = (self.is_zero(broken), self.equal(starts[0], starts[1]));
        let (premise, are_equal) = (self.and(agree, has_one_start), self.equal(memories[0], memories[1]));
        self.implies(premise, are_equal)
    }

    /// What `strlen` says of a byte that is read, or that may be.
    pub(crate) fn string_lemmas(&mut self, length: Term, address: Term) -> Vec<Truth> {
        let Some((_, &[memory, start])) = self.application(length) else { return vec![] };
        let (is_string, end) = (self.succeeds(length), self.add(start, length));
        let bounds = [self.is_below(start, 0, address), self.is_below(address, 0, end)];
        let is_inside = bounds.into_iter().fold(is_string, |all, it| self.and(all, it));
        let byte = self.load(memory, address, BYTE);
        let (is_last, is_null) = (self.equal(address, end), self.is_zero(byte));
        let is_other = self.not(is_null);
        let (agrees, is_there) =
            (self.either_way(is_last, is_null, is_other), self.is_readable(memory, address, 1, None));
        let is_placed = self.is_between(end, self.addresses(1));
        vec![
            self.implies(is_inside, agrees),
            self.implies(is_inside, is_there),
            self.implies(is_string, is_placed),
        ]
    }

    pub(crate) fn is_memory(&self, term: Term) -> bool {
        match self.node(term) {
            Node::Choice(cases) => self.is_memory(cases[0].1),
            Node::Apply(Op::Variable { sort, .. } | Op::Named(_, sort), ..) => *sort == Sort::Memory,
            Node::Apply(Op::After, ..) => true,
            _ => self.write(term).is_some(),
        }
    }

    fn of_load(&mut self, term: Term, memory: Term, address: Term, cell: Cell) -> Vec<Truth> {
        let Some(write) = self.write(memory) else { return vec![] };
        let (misses, lies_inside) = self.placement(&write, address, cell.size);
        let below = self.load(write.below, address, cell);
        let is_kept = self.equal(term, below);
        let written = match write.op {
            Op::Store(stored) if self.is_alike(stored, cell) => Some(write.rest[0]),
            Op::Store(Cell { size: 2..=8, bits: None, ty })
                if cell.bits.is_none() && self.width(ty).is_some() =>
            {
                let gap = self.subtract(address, write.address);
                let gap = self.wrap(self.address.with_sign(true), gap);
                let room = i128::from(write.size) - i128::from(cell.size);
                let at = self.constant(gap).filter(|at| (0..=room).contains(at));
                let at = at.map(|at| if self.homes.is_big_endian() { room - at } else { at });
                at.map(|at| self.floor(write.rest[0], 1 << (8 * at)))
            }
            Op::Clear(_) => self.width(cell.ty).map(|_| self.number(0)),
            Op::Copy(_) => {
                let from = self.sum(&[(write.rest[1], 1), (address, 1), (write.address, -1)], 0);
                let from = self.wrap(self.address, from);
                Some(self.load(write.rest[0], from, cell))
            }
            _ => None,
        };
        let mut lemmas = vec![self.implies(misses, is_kept)];
        if let Some(value) = written {
            let value = self.width(cell.ty).map_or(value, |width| self.wrap(width, value));
            let is_written = self.equal(term, value);
            lemmas.push(self.implies(lies_inside, is_written));
        }
        lemmas
    }

    fn of_readable(&mut self, holds: Truth, memory: Term, address: Term, size: u64) -> Vec<Truth> {
        let Some(write) = self.write(memory) else { return vec![] };
        let (misses, lies_inside) = self.placement(&write, address, size);
        let below = self.is_readable(write.below, address, size, None);
        let (loses, gains) = (self.implies(below, holds), self.implies(holds, below));
        let mut lemmas = vec![self.implies(misses, loses), self.implies(misses, gains)];
        if matches!(write.op, Op::Store(Cell { bits: None, .. }) | Op::Clear(_)) {
            let is_placed = self.is_between(address, self.addresses(size));
            let is_written = self.and(lies_inside, is_placed);
            lemmas.extend([loses, self.implies(is_written, holds)]);
        }
        lemmas
    }

    fn of_stopped(&mut self, term: Term, world: Term) -> Vec<Truth> {
        let Some((_, &[before, ..])) = self.application(world) else { return vec![] };
        let (earlier, zero) = (self.stopped(before), self.number(0));
        let returns = self.named("returns", Sort::Number, &[world], (0, 1));
        let (returns, was_alive) = (self.is_set(returns), self.is_zero(earlier));
        let own = self.select(returns, zero, world);
        let value = self.select(was_alive, own, earlier);
        debug_assert!(!is_within((0, 0), self.range(world)));
        vec![self.equal(term, value)]
    }

    /// Whether an access shares no byte with a write, and whether it has no other.
    fn placement(&mut self, write: &Write, address: Term, size: u64) -> (Truth, Truth) {
        let (size, written) = (i128::from(size), i128::from(write.size));
        let (before, after) =
            (self.is_below(address, size, write.address), self.is_below(write.address, written, address));
        let gap = self.subtract(address, write.address);
        (
            self.or(before, after),
            if size == written { self.is_zero(gap) } else { self.is_between(gap, (0, written - size)) },
        )
    }
}
