//! When two values are the same. Pointers are if they lead to one input or global, or to objects of each version's
//! own that hold the same.

use pathlens_exec::hazard::Harm;
use pathlens_exec::inputs::Kind;
use pathlens_exec::machine::hazard;
use pathlens_exec::memory::outside::guesses::is_written;
use pathlens_exec::memory::outside::visit::global_of;
use pathlens_exec::state::Storage;
use pathlens_exec::value::{Bits, Calculator, OFFSET_BITS, Pointer, Value};
use pathlens_ir::{Scalar, TypeRef};
use pathlens_search::Input;
use pathlens_solver::BinaryOp;

use super::Hazard;
use super::comparer::{Comparer, Holder, Subject};
use super::contents::Stretch;

/// Links that are followed from one pointer.
const MOST_PARTNERS: usize = 1500;

/// The types that two pointers are declared to lead to.
pub(super) type Pointees = [Option<TypeRef>; 2];

/// A value of one version.
#[derive(Clone, Copy)]
pub(super) struct Item {
    pub side: usize,
    pub value: Value,
    pub scalar: Scalar,
    /// Its declared type.
    pub ty: Option<TypeRef>,
}

/// How much is seen behind a pointer.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    /// Only where it leads.
    Nothing,
    /// A string, or its first bytes.
    Text(Option<usize>),
    /// This many bytes, in the old version.
    Bytes(Bits),
    Whole,
}

#[derive(Clone)]
pub(super) struct View {
    pub depth: Depth,
    /// Whether it goes to a call. Inputs and globals are compared at the return anyway.
    pub is_argument: bool,
    /// Whether it lies in what the call is given, which makes an input that it leads to none of the arguments' own objects.
    pub is_nested: bool,
    /// Whether the callee is likely to write it before it reads it, or only to read a string.
    pub is_lenient: bool,
    /// That it does otherwise.
    pub peeks: Option<Hazard>,
    /// That it holds on to the address, if it can.
    pub keeps: Option<Option<Hazard>>,
    /// That it writes there, if it can.
    pub writes: Option<Hazard>,
}

/// An object of each version's own.
#[derive(Clone)]
pub(super) struct Partners {
    pub holders: [Holder; 2],
    /// How much further into the second the same contents lie.
    pub shift: i64,
    pub pointees: Pointees,
    pub keeps: Option<Option<Hazard>>,
}

impl View {
    /// That of one who is handed a pointer in a result or in memory.
    pub(super) const PLAIN: Self = Self {
        depth: Depth::Whole,
        is_argument: false,
        is_nested: false,
        is_lenient: false,
        peeks: None,
        keeps: None,
        writes: None,
    };
}

/// A pointer of each version.
#[derive(Clone, Copy)]
struct Targets {
    holders: [Holder; 2],
    offsets: [Bits; 2],
    pointees: Pointees,
}

impl Comparer<'_, '_> {
    /// A value of a declared type. A record is passed by its address.
    pub(super) fn typed(&self, side: usize, value: Value, ty: TypeRef) -> Item {
        let scalar = self.machine(side).program.types(ty).scalar(ty.id).unwrap_or(Scalar::Pointer);
        Item { side, value, scalar, ty: Some(ty) }
    }

    /// Setting what used to be left unset is no difference.
    pub(super) fn items(&mut self, subject: Subject, items: [Item; 2], view: &View) {
        let [old, new] = items.map(|item| {
            let (machine, end) = self.side(item.side);
            if item.scalar == Scalar::Pointer { machine.resolve(&end.state, item.value) } else { item.value }
        });
        match (old, new) {
            (Value::Unset, _) => {}
            (_, Value::Unset) if view.is_lenient => self.differs_under(view.peeks.clone(), subject),
            (_, Value::Unset) => self.add(subject, Bits::TRUE),
            (Value::Bits(old), Value::Bits(new)) => {
                let (old, new) = (self.bits(items[0].side, old), self.bits(items[1].side, new));
                self.numbers(subject, (old, items[0].scalar), (new, items[1].scalar));
            }
            (Value::Pointer(pointer), Value::Bits(bits)) | (Value::Bits(bits), Value::Pointer(pointer)) => {
                let [with_pointer, with_bits] =
                    if old == pointer.into() { items } else { [items[1], items[0]] };
                let bits = self.bits(with_bits.side, bits);
                if with_bits.scalar != Scalar::Pointer && matches!(bits, Bits::Term(_)) {
                    return self.twins.doubt(format!("{} depends on an address", subject()));
                }
                let null = self.null(Holder::of(with_pointer.side, pointer.object));
                let width = self.twins.new.width(with_bits.scalar);
                let is_zero = self.terms().equals(width, bits, 0);
                let is_same = self.terms().both(null, is_zero);
                self.truths(subject, is_same, Bits::TRUE);
            }
            (Value::Pointer(old), Value::Pointer(new)) => self.pointers(subject, items, [old, new], view),
        }
    }

    fn pointers(&mut self, subject: Subject, items: [Item; 2], pointers: [Pointer; 2], view: &View) {
        let holders = [0, 1].map(|at| Holder::of(items[at].side, pointers[at].object));
        let [old_null, new_null] = holders.map(|holder| self.null(holder));
        self.truths(subject, old_null, new_null);
        let offsets = [0, 1].map(|at| self.bits(holders[at].side, pointers[at].offset));
        let pointees = items.map(|item| {
            let ty = item.ty?;
            let types = self.machine(item.side).program.types(ty);
            types.pointee(ty.id).map(|id| ty.with(id)).or(types.is_aggregate(ty.id).then_some(ty))
        });
        let is_either_null = self.terms().either(old_null, new_null);
        let exist = self.terms().negate(is_either_null);
        let targets = Targets { holders, offsets, pointees };
        self.provided(exist, |this| match holders.map(|holder| this.is_named(holder)) {
            [Some(_), Some(_)] | [Some(true), _] | [_, Some(true)] => this.named(subject, targets, view),
            _ => this.own(subject, targets, view),
        });
    }

    /// Whether where the pointers lead is what matters, and not only what lies there. `None` for an object of a
    /// version's own, and false for a constant, which a literal can stand for.
    fn is_named(&self, holder: Holder) -> Option<bool> {
        let (machine, shared) = (self.machine(holder.side), self.shared(holder)?);
        let is_unshared = |at| machine.scrutiny.as_ref().is_some_and(|it| it.is_unshared(at));
        match global_of(machine, holder.object) {
            Some(at) if shared.name.starts_with('.') || is_unshared(at) => None,
            Some(at) => Some(!matches!(shared.kind, Kind::Constant { .. }) || is_written(machine, at)),
            None => Some(true),
        }
    }

    fn named(&mut self, subject: Subject, targets: Targets, view: &View) {
        let Targets { holders, offsets, pointees } = targets;
        let [old, new] = [0, 1].map(|at| {
            let (mut input, mut offset) = (self.input_of(holders[at])?, offsets[at]);
            for _ in 0..self.aliases.len() {
                let Some((anchor, by)) = self.aliases.get(&input).cloned() else { break };
                (input, offset) = (anchor, self.terms().on_offsets(BinaryOp::Add, offset, by));
            }
            Some((input, offset))
        });
        let Some(((_, old), (_, new))) = old.zip(new).filter(|(old, new)| old.0 == new.0) else {
            return self.add(subject, Bits::TRUE);
        };
        let stretch = self.stretch(holders, pointees, true);
        let is_same_place = self.is_same_place(&stretch, [old, new]);
        self.truths(subject, is_same_place, Bits::TRUE);
        let is_constant = self.is_named(holders[0]) == Some(false);
        if self.input_of(holders[0]) != self.input_of(holders[1]) {
            return;
        }
        if is_constant && self.has_changed(holders[0]) {
            self.own(subject, targets, view);
        } else if view.is_argument && !view.is_nested {
            self.provided(is_same_place, |this| this.contents(subject, stretch, offsets, view));
        }
    }

    fn own(&mut self, subject: Subject, Targets { holders, offsets, pointees }: Targets, view: &View) {
        let is_same_constant = self.input_of(holders[0]).is_some()
            && self.input_of(holders[0]) == self.input_of(holders[1])
            && !self.has_changed(holders[0]);
        if is_same_constant && offsets[0] == offsets[1] {
            return;
        }
        let [old_lives, new_lives] = holders.map(|holder| self.lives(holder));
        self.truths(&|| format!("whether {} is still allocated", subject()), old_lives, new_lives);
        let [old_is_heap, new_is_heap] = holders.map(|holder| self.is_heap(holder));
        if old_is_heap != new_is_heap && old_lives != Bits::FALSE {
            let storage =
                |this: &mut Self| this.add(&|| format!("whether {} can be freed", subject()), Bits::TRUE);
            if view.is_argument { self.under(view.keeps.clone().flatten(), storage) } else { storage(self) }
        }
        self.provided(old_lives, |this| this.placement(subject, holders, pointees[1], view));
        let stretch = self.stretch(holders, pointees, false);
        let shift = match offsets.map(|offset| self.known(offset)) {
            [Some(old), Some(new)] if !stretch.is_mapped => new.wrapping_sub(old),
            _ => {
                let is_same_place = self.is_same_place(&stretch, offsets);
                self.truths(subject, is_same_place, Bits::TRUE);
                0
            }
        };
        if !self.pair_up(subject, Partners { holders, shift, pointees, keeps: view.keeps.clone() }, view) {
            return;
        }
        let live = self.terms().both(old_lives, new_lives);
        self.provided(live, |this| {
            if view.depth == Depth::Whole {
                this.sizes(subject, &stretch, shift, view);
            }
            this.contents(subject, Stretch { shift, ..stretch }, offsets, view);
        });
    }

    /// What the earlier object was fit for, and the later one is not: being kept, being written, or an aligned access.
    fn placement(&mut self, subject: Subject, holders: [Holder; 2], pointee: Option<TypeRef>, view: &View) {
        let [old, new] = holders;
        let is_local = self.block(new).is_some_and(|block| block.storage == Storage::Stack);
        if is_local && self.shared(old).is_some() {
            self.differs_under(view.keeps.clone().flatten(), &|| format!("how long {} lasts", subject()));
        }
        let machine = self.machine(new.side);
        let is_constant = pointee.is_some_and(|ty| machine.program.types(ty).qualifiers(ty.id).constant);
        let usual = Bits::Known(machine.program.target().largest_alignment());
        if !is_constant && !self.is_read_only(old) && self.is_read_only(new) {
            let harm = Harm::Read(Input::outside("a constant"));
            let later = || hazard(machine, harm, || format!("other code writes through {}", subject()));
            let writes = if view.is_argument { view.writes.clone() } else { later() };
            self.twins.found.is_exposed = true;
            self.differs_under(writes, &|| format!("whether {} can be written", subject()));
        }
        if let [Some(before), after] = holders.map(|it| self.block(it).and_then(|block| block.alignment)) {
            let (before, after) = (self.bits(old.side, before), self.bits(new.side, after.unwrap_or(usual)));
            let is_less = self.terms().on_offsets(BinaryOp::ULt, after, before);
            let size = Scalar::Int { bits: OFFSET_BITS, signed: false };
            self.provided(is_less, |this| {
                this.numbers(&|| format!("the alignment of {}", subject()), (before, size), (after, size))
            });
        }
    }

    /// False if they have been compared as a whole at this moment.
    fn pair_up(&mut self, subject: Subject, partners: Partners, view: &View) -> bool {
        let is_same = |known: &Partners| (known.holders, known.shift) == (partners.holders, partners.shift);
        if self.partners.iter().any(is_same) {
            return view.depth != Depth::Whole;
        }
        if self.partners.len() >= MOST_PARTNERS {
            self.twins.doubt(format!("{} leads to too many objects to compare", subject()));
            return false;
        }
        // Nobody can tell whether two constants with the same contents are one.
        let is_rival = |known: &&Partners| {
            (0..2).any(|at| known.holders[at] == partners.holders[at])
                && !is_same(known)
                && !known.holders.iter().chain(&partners.holders).any(|holder| self.is_read_only(*holder))
        };
        let is_at_odds = self.partners.iter().any(|known| is_rival(&known));
        let kept_before =
            self.earlier_partners.iter().filter(is_rival).find_map(|known| known.keeps.clone()?);
        let identity = |this: &mut Self| this.add(&|| format!("which object {} is", subject()), Bits::TRUE);
        if is_at_odds {
            identity(self)
        } else {
            self.under(kept_before, identity)
        }
        self.partners.extend((view.depth == Depth::Whole).then_some(partners));
        true
    }

    /// A block that only grows is no difference.
    fn sizes(&mut self, subject: Subject, stretch: &Stretch, shift: i64, view: &View) {
        let [Some(old), Some(new)] = stretch.holders.map(|holder| self.size(holder)) else { return };
        let [old_stride, new_stride] = self.strides(stretch).map(Bits::offset);
        let terms = self.terms();
        let needed = terms.on_offsets(BinaryOp::Add, old, Bits::offset(shift));
        let mut shrinks = terms.on_offsets(BinaryOp::SLt, new, needed);
        if stretch.is_mapped && old_stride != new_stride {
            // It holds elements, or one element and then bytes. It has not shrunk if it has as many of either.
            let parts = [(old, old_stride), (new, new_stride)];
            let [old_count, new_count] =
                parts.map(|(size, stride)| terms.on_offsets(BinaryOp::UDiv, size, stride));
            let [old_rest, new_rest] =
                parts.map(|(size, stride)| terms.on_offsets(BinaryOp::Sub, size, stride));
            let old_tail = terms.on_offsets(BinaryOp::URem, old, old_stride);
            let has_tail = terms.is_nonzero(OFFSET_BITS, old_tail);
            let has_fewer_elements = terms.on_offsets(BinaryOp::ULt, new_count, old_count);
            let has_fewer_bytes = terms.on_offsets(BinaryOp::SLt, new_rest, old_rest);
            let is_cut = terms.both(has_tail, has_fewer_bytes);
            let is_same_rest = terms.on_offsets(BinaryOp::Eq, new_rest, old_rest);
            let has_other_rest = terms.negate(is_same_rest);
            let has_lost_elements = terms.both(has_fewer_elements, has_other_rest);
            shrinks = terms.either(has_lost_elements, is_cut);
        }
        let size = Scalar::Int { bits: OFFSET_BITS, signed: false };
        let is_text = stretch.is_text && (view.is_argument || self.is_read_only(stretch.holders[0]));
        let compare = |this: &mut Self| {
            this.provided(shrinks, |this| {
                this.numbers(&|| format!("the size of {}", subject()), (old, size), (new, size))
            });
            // Where the type has grown and the block has not, the sizes are equal.
            let is_equal = this.terms().on_offsets(BinaryOp::Eq, old, new);
            let holds_less = this.terms().both(shrinks, is_equal);
            this.add(&|| format!("the room in {}", subject()), holds_less);
        };
        match is_text {
            true => self.under(view.peeks.clone().or_else(|| self.reading_past_the_end()), compare),
            false => compare(self),
        }
    }

    fn reading_past_the_end(&self) -> Option<Hazard> {
        let harm = Harm::Read(Input::outside("what follows a string"));
        hazard(&self.twins.new, harm, || "a constant string is read past its end".into())
    }
}
