//! Memory is a chain of writes over an unknown start. A read skips those that surely miss it, and lemmas say the rest.

use pathlens_ir::{BitField, Scalar};
use rustc_hash::FxHashMap;

use super::{ANY, Atom, HomeId, Kind, Logic, Node, Op, Range, Sort, Term, Truth, Width};

/// On a 64-bit machine, nothing lies this near to either end of the addresses.
const PAGE: i128 = 4096;

/// How some bytes are read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Cell {
    pub(crate) ty: Scalar,
    pub(crate) size: u64,
    pub(crate) bits: Option<BitField>,
}

/// A step of the chain.
#[derive(Clone)]
pub(super) struct Write {
    pub(super) op: Op,
    pub(super) below: Term,
    pub(super) address: Term,
    pub(super) size: u64,
    /// The operands after those.
    pub(super) rest: Vec<Term>,
}

/// Where a read lies, for a write.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Overlap {
    Apart,
    /// From this byte on.
    Inside(i128),
    Unknown,
}

impl Write {
    pub(super) fn cell(&self) -> Option<Cell> {
        if let Op::Store(cell) = self.op { Some(cell) } else { None }
    }
}

impl Cell {
    /// The same bits, read without a sign.
    pub(super) fn unsigned(self) -> Self {
        let Scalar::Int { bits, .. } = self.ty else { return self };
        Self { ty: Scalar::Int { bits: self.bits.map_or(bits, |it| it.width), signed: false }, ..self }
    }
}

impl Logic<'_> {
    /// `None` for a type that has no arithmetic here. A float is the number that its bits make.
    pub(crate) fn width(&self, ty: Scalar) -> Option<Width> {
        match ty {
            Scalar::Int { bits, signed } if bits <= 64 => Some(Width { bits, signed }),
            Scalar::Float { bits } if bits <= 64 => Some(Width { bits, signed: false }),
            Scalar::Pointer => Some(self.address),
            _ => None,
        }
    }

    pub(crate) fn values_of(&self, ty: Scalar) -> Range {
        self.width(ty).map_or(ANY, Width::range)
    }

    /// Where an object of this size can lie.
    pub(crate) fn addresses(&self, size: u64) -> Range {
        let margin = if self.address.bits == 64 { PAGE } else { 0 };
        (margin.max(1), (self.address.period() - margin - i128::from(size)).max(margin + 2))
    }

    /// The memory of a local that nothing has set.
    pub(crate) fn unset(&mut self) -> Term {
        self.named("unset", Sort::Memory, &[], ANY)
    }

    pub(crate) fn store(&mut self, memory: Term, address: Term, value: Term, cell: Cell) -> Term {
        let hidden = self.write(memory).filter(|it| it.address == address && it.op == Op::Store(cell));
        self.apply(Op::Store(cell), &[hidden.map_or(memory, |it| it.below), address, value], ANY)
    }

    pub(crate) fn load(&mut self, memory: Term, address: Term, cell: Cell) -> Term {
        if let Some(home) =
            self.home(address).filter(|it| matches!(self.homes.get(*it).kind, Kind::Constant { .. }))
        {
            let offset = self.offset_in(home, address);
            let bits = self.look_up(home, offset, cell.unsigned());
            return self.reread(bits, cell.unsigned(), cell);
        }
        let memory = self.skip(memory, (address, cell.size, Some(cell)), |op| matches!(op, Op::Expire(_)));
        if let Some(write) = self.write(memory) {
            match (self.overlap(&write, (address, cell.size, Some(cell))), &write.op) {
                (Overlap::Inside(0), Op::Store(stored)) if self.is_alike(*stored, cell) => {
                    return self.reread(write.rest[0], *stored, cell);
                }
                (Overlap::Inside(_), Op::Clear(_)) if self.width(cell.ty).is_some() => return self.number(0),
                (Overlap::Inside(at), Op::Copy(_)) => {
                    let from = self.advance(write.rest[1], at);
                    return self.load(write.rest[0], from, cell);
                }
                _ => {}
            }
        }
        let bits =
            self.apply(Op::Load(cell.unsigned()), &[memory, address], self.values_of(cell.unsigned().ty));
        self.reread(bits, cell.unsigned(), cell)
    }

    /// Whether the bytes exist and are set.
    pub(crate) fn is_readable(
        &mut self,
        memory: Term,
        address: Term,
        size: u64,
        cell: Option<Cell>,
    ) -> Truth {
        let (lies_in, may_be_longer) = self.placed(address, size, false);
        if !may_be_longer {
            return lies_in;
        }
        let memory = self.skip(memory, (address, size, cell), |_| false);
        if let Some(write) = self.write(memory) {
            match (self.overlap(&write, (address, size, cell)), &write.op) {
                (Overlap::Inside(_), Op::Store(_) | Op::Clear(_)) => return Truth::TRUE,
                (Overlap::Inside(at), Op::Copy(_)) => {
                    let from = self.advance(write.rest[1], at);
                    return self.is_readable(write.rest[0], from, size, cell);
                }
                _ => {}
            }
        }
        if memory == self.unset() {
            return Truth::FALSE;
        }
        let answer = self.apply(Op::Readable(size), &[memory, address], (0, 1));
        let is_there = self.is_set(answer);
        self.or(lies_in, is_there)
    }

    pub(crate) fn is_writable(&mut self, memory: Term, address: Term, size: u64) -> Truth {
        let (lies_in, may_be_longer) = self.placed(address, size, true);
        if !may_be_longer {
            return lies_in;
        }
        let memory = self.skip(memory, (address, size, None), |op| !matches!(op, Op::Expire(_)));
        let answer = self.apply(Op::Writable(size), &[memory, address], (0, 1));
        let is_there = self.is_set(answer);
        self.or(lies_in, is_there)
    }

    /// The addresses that a check says can be used.
    pub(crate) fn accessed(&self, check: Truth) -> Vec<Term> {
        let address = |atom: Atom| match self.application(atom.term())? {
            (Op::Readable(_) | Op::Writable(_) | Op::Whole(_), operands) => Some(operands[1]),
            _ => None,
        };
        self.atoms([check]).into_iter().filter_map(address).collect()
    }

    /// Whether all of the struct is there, if an access is to a member of one that the function was given.
    pub(crate) fn is_in_whole_record(&mut self, memory: Term, address: Term, size: u64) -> Option<Truth> {
        let (offset, whole) =
            self.place_in_record(address).filter(|(offset, whole)| offset + size <= *whole)?;
        let start = self.advance(address, -i128::from(offset));
        Some(self.is_whole(memory, start, whole))
    }

    pub(super) fn is_whole(&mut self, memory: Term, start: Term, size: u64) -> Truth {
        let memory = self.skip(memory, (start, size, None), |op| !matches!(op, Op::Expire(_)));
        let answer = self.apply(Op::Whole(size), &[memory, start], (0, 1));
        self.is_set(answer)
    }

    /// Whether an access lies in an object that always allows it, and whether it may be allowed even if not.
    fn placed(&mut self, address: Term, size: u64, writes: bool) -> (Truth, bool) {
        let Some(home) = self.home(address) else { return (Truth::FALSE, true) };
        let (whole, may_be_longer) = match self.homes.get(home).kind {
            Kind::Static { size: Some(whole), may_be_longer, is_writable, .. } if is_writable || !writes => {
                (whole, may_be_longer)
            }
            Kind::Constant { size, .. } if !writes => (size, false),
            Kind::Local { size, is_always_there: true } if writes => (size, false),
            _ => return (Truth::FALSE, true),
        };
        let offset = self.offset_in(home, address);
        let lies_in = self.is_between(offset, (0, i128::from(whole) - i128::from(size)));
        (lies_in, may_be_longer && lies_in != Truth::TRUE)
    }

    pub(crate) fn cell(&self, ty: Scalar, bits: Option<BitField>) -> Cell {
        let whole = match ty {
            Scalar::Int { bits, .. } | Scalar::Float { bits } => bits,
            Scalar::Pointer => self.address.bits,
        };
        Cell { ty, size: bits.map_or(whole.div_ceil(8).into(), BitField::bytes), bits }
    }

    /// Where a local starts in a memory of its own.
    pub(crate) fn origin(&mut self) -> Term {
        self.number(self.addresses(0).0.max(256))
    }

    /// Whether a call that is no event, or an operation that is not followed, has no fault.
    pub(crate) fn succeeds(&mut self, operation: Term) -> Truth {
        let answer = self.apply(Op::Succeeds, &[operation], (0, 1));
        self.is_set(answer)
    }

    pub(crate) fn address_of(&mut self, home: HomeId) -> Term {
        let range = match self.homes.get(home).kind {
            Kind::Local { size, .. }
            | Kind::Constant { size, .. }
            | Kind::Static { size: Some(size), .. } => self.addresses(size),
            _ => self.address.range(),
        };
        self.apply(Op::Address(home), &[], range)
    }

    pub(crate) fn advance(&mut self, address: Term, bytes: i128) -> Term {
        let moved = self.plus(address, bytes);
        self.wrap(self.address, moved)
    }

    /// A call of a library function that only reads what some pointers lead to.
    pub(crate) fn scan(&mut self, op: Op, memory: Term, arguments: &[Term], range: Range) -> Term {
        let pointers = &arguments[..if let Op::Scan(_, count) = op { count } else { 0 }];
        let is_seen = |logic: &mut Self, write: &Write| {
            pointers.iter().any(|it| !logic.lie_apart([(write.address, None), (*it, None)]))
        };
        let memory = self.with_only(memory, &is_seen, &mut FxHashMap::default());
        self.apply(op, &[&[memory], arguments].concat(), range)
    }

    /// What the caller can see of memory, once the locals are gone.
    pub(crate) fn without_locals(&mut self, memory: Term) -> Term {
        let lasts = |logic: &mut Self, write: &Write| {
            logic.home(write.address).is_none_or(|it| !matches!(logic.homes.get(it).kind, Kind::Local { .. }))
        };
        self.with_only(memory, &lasts, &mut FxHashMap::default())
    }

    /// The event that did not return, or 0 if all did.
    pub(crate) fn stopped(&mut self, world: Term) -> Term {
        match self.node(world) {
            Node::Apply(Op::Event(_), ..) | Node::Choice(_) => self.apply(Op::Stopped, &[world], ANY),
            _ => self.number(0),
        }
    }

    pub(crate) fn is_alive(&mut self, world: Term) -> Truth {
        let stopped = self.stopped(world);
        self.is_zero(stopped)
    }

    /// Whether a world is another, or comes before it, wherever a guard holds.
    pub(crate) fn is_no_later(&mut self, world: Term, mut other: Term, guard: Truth) -> bool {
        let world = self.restrict(world, guard);
        while let Some((Op::Event(_), &[before, ..])) = self.application(other).filter(|_| other > world) {
            other = self.restrict(before, guard);
        }
        other == world || self.is_alive(world) == Truth::TRUE
    }

    pub(super) fn write(&self, memory: Term) -> Option<Write> {
        let (op, operands) = self.application(memory)?;
        let (Op::Store(Cell { size, .. }) | Op::Copy(size) | Op::Clear(size) | Op::Expire(size)) = *op else {
            return None;
        };
        Some(Write {
            op: op.clone(),
            below: operands[0],
            address: operands[1],
            size,
            rest: operands[2..].to_vec(),
        })
    }

    pub(super) fn overlap(
        &mut self,
        write: &Write,
        (address, size, cell): (Term, u64, Option<Cell>),
    ) -> Overlap {
        let difference = self.subtract(address, write.address);
        let gap = self.wrap(self.address.with_sign(true), difference);
        let ((low, high), size, written) = (self.range(gap), i128::from(size), i128::from(write.size));
        if low >= written || high <= -size {
            return Overlap::Apart;
        }
        if low != high {
            let lie_apart = self.lie_apart([(address, cell), (write.address, write.cell())]);
            return if lie_apart { Overlap::Apart } else { Overlap::Unknown };
        }
        match (write.cell().and_then(|it| it.bits), cell.and_then(|it| it.bits)) {
            (Some(own), Some(other)) => {
                let lead = |it: BitField| i128::from(it.lead(self.homes.is_big_endian()));
                let start = 8 * low + lead(other) - lead(own);
                match start {
                    0 if own == other => Overlap::Inside(0),
                    _ if start >= own.width.into() || start <= -i128::from(other.width) => Overlap::Apart,
                    _ => Overlap::Unknown,
                }
            }
            (None, _) if low >= 0 && low + size <= written => Overlap::Inside(low),
            _ => Overlap::Unknown,
        }
    }

    /// Whether one reads back just the bits that the other wrote.
    pub(super) fn is_alike(&self, one: Cell, other: Cell) -> bool {
        let has_widths = self.width(one.ty).is_some() && self.width(other.ty).is_some();
        (one.size, one.bits) == (other.size, other.bits) && (has_widths || one.unsigned() == other.unsigned())
    }

    /// The bytes of a constant object at an offset, without a sign.
    pub(super) fn look_up(&mut self, home: HomeId, offset: Term, cell: Cell) -> Term {
        let known = self.constant(offset).and_then(|at| self.entry(home, at.try_into().ok()?, cell));
        known.unwrap_or_else(|| self.apply(Op::Table(home, cell), &[offset], self.values_of(cell.ty)))
    }

    pub(super) fn entry(&mut self, home: HomeId, at: u64, cell: Cell) -> Option<Term> {
        let Kind::Constant { size, data, pointers } = &self.homes.get(home).kind else { return None };
        let end = at.checked_add(cell.size).filter(|end| end <= size && cell.size <= 8)?;
        let step = u64::from(self.address.bits / 8);
        if let Some((start, pointer)) = pointers.iter().find(|(start, _)| *start < end && at < start + step) {
            return pointer.filter(|_| *start == at && cell.ty == Scalar::Pointer);
        }
        if data.positions.iter().any(|it| it.start < end) {
            return None;
        }
        let mut bytes: Vec<_> =
            (at..end).map(|at| data.bytes.get(at as usize).copied().unwrap_or(0)).collect();
        if !self.homes.is_big_endian() {
            bytes.reverse();
        }
        let bits = bytes.into_iter().fold(0, |all, byte| all << 8 | i128::from(byte));
        Some(self.number(cell.bits.map_or(bits, |it| bits >> it.shift & ((1 << it.width) - 1))))
    }

    fn offset_in(&mut self, home: HomeId, address: Term) -> Term {
        let start = self.address_of(home);
        let difference = self.subtract(address, start);
        self.wrap(self.address.with_sign(true), difference)
    }

    fn reread(&mut self, value: Term, written: Cell, read: Cell) -> Term {
        let (Some(from), Some(to)) = (self.width(written.ty), self.width(read.ty)) else { return value };
        self.convert(value, from, Width { bits: read.bits.map_or(to.bits, |it| it.width), ..to })
    }

    /// The memory below the writes that miss an access or do not matter to it, and the calls that are assumed to.
    fn skip(
        &mut self,
        mut memory: Term,
        access: (Term, u64, Option<Cell>),
        is_moot: fn(&Op) -> bool,
    ) -> Term {
        loop {
            memory = match self.write(memory) {
                Some(write) if is_moot(&write.op) || self.overlap(&write, access) == Overlap::Apart => {
                    write.below
                }
                Some(_) => return memory,
                None => match self.before_harmless_call(memory, access.0) {
                    Some(before) => before,
                    None => return memory,
                },
            }
        }
    }

    fn before_harmless_call(&mut self, memory: Term, address: Term) -> Option<Term> {
        let (Op::After, &[world]) = self.application(memory)? else { return None };
        let (Op::Event(name), operands) = self.application(world)? else { return None };
        let (name, operands) = (self.homes.outside.get(name)?.clone(), operands.to_vec());
        let home = self.home(address)?;
        // A call that is given an object is likely to change it.
        let is_given = operands[2..].iter().any(|it| self.home(*it) == Some(home));
        (!is_given && self.homes.rule_out(|it| format!("`{name}()` changes `{}`", it.object(home))))
            .then_some(operands[1])
    }

    fn with_only(
        &mut self,
        memory: Term,
        is_kept: &dyn Fn(&mut Self, &Write) -> bool,
        known: &mut FxHashMap<Term, Term>,
    ) -> Term {
        let (mut kept, mut below) = (vec![], memory);
        while let Some(write) = self.write(below).filter(|_| !known.contains_key(&below)) {
            below = write.below;
            kept.extend(is_kept(self, &write).then_some(write));
        }
        let start = match (known.get(&below), self.node(below).clone()) {
            (Some(known), _) => *known,
            (None, Node::Choice(cases)) => {
                let cases: Vec<_> =
                    cases.iter().map(|(when, it)| (*when, self.with_only(*it, is_kept, known))).collect();
                let chosen = self.choose(&cases);
                *known.entry(below).or_insert(chosen)
            }
            _ => below,
        };
        kept.into_iter()
            .rfold(start, |below, it| self.apply(it.op, &[&[below, it.address], &it.rest[..]].concat(), ANY))
    }
}
