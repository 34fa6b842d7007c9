//! What the parts of a comparison of two outcomes share. All terms that it makes are the later version's.

use std::rc::Rc;

use pathlens_exec::inputs::Shared;
use pathlens_exec::machine::Machine;
use pathlens_exec::state::{Block, Sight};
use pathlens_exec::value::{Bits, Calculator, ObjectId};
use pathlens_ir::Scalar;
use pathlens_search::Input;
use pathlens_solver::BinaryOp;
use rustc_hash::FxHashMap;

use super::pointers::Partners;
use super::twins::{End, Twins};
use super::{Hazard, Part};

pub(super) const OLD: usize = 0;
pub(super) const NEW: usize = 1;
const WIDEST: u32 = 128;

/// A noun phrase, which is seldom wanted.
pub(super) type Subject<'s> = &'s dyn Fn() -> String;

type Number = (Bits, Scalar);

/// A part of the outcome that may differ.
pub(super) struct Difference {
    pub subject: String,
    pub part: Part,
    /// The inputs for which it does.
    pub differs: Bits,
    /// What has to happen for anyone to see it.
    pub hazard: Option<Hazard>,
    /// What it was and is, if it is a number.
    pub values: Option<[Number; 2]>,
}

/// An object of one version.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Holder {
    pub side: usize,
    pub object: ObjectId,
    /// Whether it stands, without its writes, for a counterpart that the other version never came across.
    pub is_pristine: bool,
}

pub(super) struct Comparer<'t, 'a> {
    pub twins: &'t mut Twins<'a>,
    /// The earlier version's, then the later one's.
    pub ends: [&'t mut End<'a>; 2],
    /// The memories at the moment that is being compared.
    pub sights: [Rc<Sight>; 2],
    /// The pointers that either version has found to lead into another object.
    pub aliases: FxHashMap<Input, (Input, Bits)>,
    pub differences: Vec<Difference>,
    /// What the differences that are found now need, and which inputs they are confined to.
    pub hazard: Option<Hazard>,
    pub guard: Bits,
    pub part: Part,
    /// The inputs in which the outside treats both versions alike, where they have different variables for that.
    pub alike: Bits,
    /// The objects of each version's own that have been shown in the same place: at this moment, and before.
    pub partners: Vec<Partners>,
    pub earlier_partners: Vec<Partners>,
    /// How many scalars have been compared.
    pub work: usize,
}

impl Holder {
    pub(super) fn of(side: usize, object: ObjectId) -> Self {
        Self { side, object, is_pristine: false }
    }
}

impl<'a> Comparer<'_, 'a> {
    pub(super) fn side(&mut self, side: usize) -> (&mut Machine<'a>, &mut End<'a>) {
        (if side == OLD { &mut self.twins.old } else { &mut self.twins.new }, self.ends[side])
    }

    pub(super) fn machine(&self, side: usize) -> &Machine<'a> {
        if side == OLD { &self.twins.old } else { &self.twins.new }
    }

    /// `None` for a local or an allocation.
    pub(super) fn shared(&self, holder: Holder) -> Option<&Shared> {
        self.machine(holder.side).inputs.object(holder.object)
    }

    /// At the moment that is being compared.
    pub(super) fn block(&self, holder: Holder) -> Option<&Block> {
        self.sights[holder.side].memory.get(holder.object)
    }

    pub(super) fn terms(&mut self) -> &mut pathlens_solver::Terms {
        &mut self.twins.new.terms
    }

    pub(super) fn in_new_version(&self, side: usize, input: &Input) -> Input {
        if side == OLD { input.renamed(self.twins.pair.old.naming) } else { input.clone() }
    }

    /// In the later version's names. `None` for a local or an allocation.
    pub(super) fn input_of(&self, holder: Holder) -> Option<Input> {
        Some(self.in_new_version(holder.side, &self.shared(holder)?.input))
    }

    pub(super) fn bits(&mut self, side: usize, bits: Bits) -> Bits {
        let bits = if side == OLD { self.twins.carry(bits) } else { bits };
        self.twins.new.simplify(&self.ends[NEW].state, bits)
    }

    /// The value of an offset or a size, if the path fixes it. A replay is about one input, which fixes all.
    pub(super) fn known(&self, bits: Bits) -> Option<i64> {
        let machine = &self.twins.new;
        (matches!(bits, Bits::Known(_)) || self.twins.is_replay())
            .then(|| bits.eval(&machine.terms, machine.witness(&self.ends[NEW].state)) as i64)
    }

    pub(super) fn add(&mut self, subject: Subject, differs: Bits) {
        self.add_values(subject, differs, None);
    }

    /// Does some comparing whose differences need a hazard. With none, that cannot happen, and nothing is done.
    pub(super) fn under(&mut self, hazard: Option<Hazard>, compare: impl FnOnce(&mut Self)) {
        if let Some(hazard) = hazard {
            let outer = self.hazard.clone();
            self.hazard.get_or_insert(hazard);
            compare(self);
            self.hazard = outer;
        }
    }

    /// Adds a difference that every input shows, if a hazard can happen.
    pub(super) fn differs_under(&mut self, hazard: Option<Hazard>, subject: Subject) {
        self.under(hazard, |this| this.add(subject, Bits::TRUE));
    }

    /// Does some comparing whose differences count only for some inputs.
    pub(super) fn provided(&mut self, condition: Bits, compare: impl FnOnce(&mut Self)) {
        let outer = self.guard;
        self.guard = self.terms().both(outer, condition);
        if self.guard != Bits::FALSE {
            compare(self);
        }
        self.guard = outer;
    }

    pub(super) fn truths(&mut self, subject: Subject, old: Bits, new: Bits) {
        let differs = self.terms().apply(BinaryOp::Xor, 1, old, new);
        self.add(subject, differs);
    }

    pub(super) fn numbers(&mut self, subject: Subject, old: Number, new: Number) {
        match are_same_number(&mut self.twins.new, old, new) {
            Some(is_same) => {
                let differs = self.terms().negate(is_same);
                self.add_values(subject, differs, Some([old, new]));
            }
            None => self.twins.doubt(format!("{} has another type", subject())),
        }
    }

    fn add_values(&mut self, subject: Subject, differs: Bits, values: Option<[Number; 2]>) {
        let differs = self.twins.new.terms.both(differs, self.guard);
        if differs != Bits::FALSE {
            let hazard = self.hazard.clone();
            self.differences.push(Difference {
                subject: subject(),
                part: self.part,
                differs,
                hazard,
                values,
            });
        }
    }
}

/// By value, with all NaNs alike. `None` if the types cannot be compared.
fn are_same_number(vm: &mut Machine, (old, from): Number, (new, to): Number) -> Option<Bits> {
    let (old_width, new_width) = (vm.width(from), vm.width(to));
    match (from, to) {
        _ if (old, from) == (new, to) => Some(Bits::TRUE),
        (Scalar::Float { bits }, Scalar::Float { .. }) if from == to => {
            let [old_is_nan, new_is_nan] = [old, new].map(|value| vm.is_nan(bits, value));
            let is_equal = vm.terms.apply(BinaryOp::Eq, bits, old, new);
            let are_nan = vm.terms.both(old_is_nan, new_is_nan);
            Some(vm.terms.either(is_equal, are_nan))
        }
        (Scalar::Float { .. }, _) | (_, Scalar::Float { .. }) => None,
        _ if old_width == new_width => Some(vm.terms.apply(BinaryOp::Eq, old_width, old, new)),
        _ => {
            let old = vm.terms.cast(old, old_width, WIDEST, from.is_signed());
            let new = vm.terms.cast(new, new_width, WIDEST, to.is_signed());
            Some(vm.terms.apply(BinaryOp::Eq, WIDEST, old, new))
        }
    }
}
