//! The inputs for which two paths' outcomes differ, part by part.

use std::collections::BTreeMap;

use pathlens_exec::hazard::Harm;
use pathlens_exec::inputs::{Kind, Shared};
use pathlens_exec::machine::{Halt, hazard, minds_hazards};
use pathlens_exec::memory::outside::overlap::{overlap_hazard, overlap_of};
use pathlens_exec::memory::outside::visit::{global_of, sight};
use pathlens_exec::models::errno::errno_cell;
use pathlens_exec::models::int;
use pathlens_exec::run::frames::result_type;
use pathlens_exec::state::Extent;
use pathlens_exec::value::{Bits, Calculator, Pointer, Value};
use pathlens_ir::Scalar;
use pathlens_search::{Input, Root};
use rustc_hash::FxHashMap;

use super::carry::has_value;
use super::comparer::{Comparer, Difference, Holder, NEW, OLD};
use super::pointers::{Item, View};
use super::twins::{End, Twins};
use super::{Hazard, Part};

/// What comparing one scalar counts as.
const UNITS_PER_SCALAR: u64 = 10;

impl<'a> Twins<'a> {
    /// Each part of the outcome that may differ.
    pub(super) fn differences(&mut self, before: &mut End<'a>, after: &mut End<'a>) -> Vec<Difference> {
        let sights = [sight(&mut self.old, &mut before.state), sight(&mut self.new, &mut after.state)];
        let least = self.pair.least;
        let mut comparer = Comparer {
            twins: self,
            ends: [before, after],
            sights: sights.clone(),
            aliases: FxHashMap::default(),
            differences: vec![],
            hazard: None,
            guard: Bits::TRUE,
            part: Part::Call,
            alike: Bits::TRUE,
            partners: vec![],
            earlier_partners: vec![],
            work: 0,
        };
        if comparer.agree_on_aliases() {
            let have_same_events = comparer.events();
            let at_events = std::mem::take(&mut comparer.differences);
            comparer.look_at(sights);
            comparer.part = Part::Result;
            if comparer.results() && (have_same_events || least == Part::Write) {
                comparer.part = Part::Write;
                comparer.memory();
            }
            // The result tells most.
            comparer.differences.extend(at_events);
            comparer.part = Part::Write;
            comparer.overlapping_writes();
            comparer.demands();
        }
        let (alike, work, mut differences) = (comparer.alike, comparer.work, comparer.differences);
        self.pair.new.request.stop.work.spend(work as u64 * UNITS_PER_SCALAR);
        differences.retain(|it| it.part <= least);
        if !differences.is_empty() {
            let alike = self.widened().into_iter().fold(alike, |all, (var, value)| {
                let is_equal = has_value(&mut self.new, var, value);
                self.new.terms.both(all, is_equal)
            });
            differences.iter_mut().for_each(|it| it.differs = self.new.terms.both(it.differs, alike));
        }
        differences
    }
}

impl Comparer<'_, '_> {
    /// False if the versions know one object by different names, so that its contents cannot be compared.
    fn agree_on_aliases(&mut self) -> bool {
        for side in [OLD, NEW] {
            for (loose, Pointer { object, offset }) in self.ends[side].state.memory.aliases.clone() {
                let holders = [loose, object].map(|object| Holder::of(side, object));
                let [Some(loose), Some(anchor)] = holders.map(|holder| self.input_of(holder)) else {
                    continue;
                };
                let other = self.counterpart_of(holders[0]);
                let is_used =
                    !other.is_pristine && self.ends[other.side].state.memory.get(other.object).is_some();
                let is_at_odds = self.aliases.get(&loose).is_some_and(|(known, _)| *known != anchor)
                    || self.aliases.get(&anchor).is_some_and(|(known, _)| *known == loose);
                if is_used || is_at_odds {
                    let name = |it| self.shared(it).map(Shared::pointer_name).unwrap_or_default();
                    let [loose, anchor] = holders.map(name);
                    self.twins.doubt(format!("the versions relate `{loose}` and `{anchor}` differently"));
                    return false;
                }
                let offset = self.bits(side, offset);
                self.aliases.insert(loose, (anchor, offset));
            }
        }
        true
    }

    /// The same input or global in the other version.
    fn counterpart_of(&mut self, holder: Holder) -> Holder {
        let twin = self.twins.twin(holder.side);
        let global = global_of(self.machine(holder.side), holder.object).and_then(|at| twin.counterpart(at));
        let input = self.shared(holder).map(|shared| shared.input.renamed(twin.own().naming));
        let (other, end) = self.side(1 - holder.side);
        let object = input.and_then(|input| {
            global.map(|at| other.symbol_object(at)).or_else(|| other.object_in(&end.state, &input))
        });
        object.map_or(Holder { is_pristine: true, ..holder }, |object| Holder::of(1 - holder.side, object))
    }

    /// False if nothing is left to see of memory.
    fn results(&mut self) -> bool {
        let [old, new] = [OLD, NEW].map(|side| {
            let (machine, end) = self.side(side);
            let ty = result_type(machine, machine.entry);
            let scalar = machine.program.types(ty).scalar(ty.id).unwrap_or(Scalar::Pointer);
            match end.halt {
                Halt::Returned(value) => (!machine.is_main(), Item { side, value, scalar, ty: Some(ty) }),
                Halt::Exited(Some(status)) => {
                    (false, Item { side, value: status.into(), scalar: int(machine), ty: None })
                }
                _ => (false, Item { side, value: Value::Unset, scalar, ty: None }),
            }
        });
        let [before, after] = [OLD, NEW].map(|side| {
            let world = &self.ends[side].state.world;
            (world.is_cut_short, world.has_jumped_out, world.has_gone_round)
        });
        if old.0 != new.0 || before != after {
            let subject = if old.0 != new.0 { "whether it returns" } else { "how it exits" };
            self.add(&|| subject.into(), Bits::TRUE);
            return false;
        }
        let subject = if old.0 { "the result" } else { "the exit status" };
        self.items(&|| subject.into(), [old.1, new.1], &View::PLAIN);
        let goes_on = old.0 || before.1 || before.2;
        if !goes_on {
            self.exit_handlers();
        }
        goes_on
    }

    fn memory(&mut self) {
        for holders in self.written_inputs() {
            self.whole_input(holders);
        }
        self.unpaired_globals();
        self.frees(|_, _| Some(None));
        for partners in self.earlier_partners.clone() {
            let [old, new] = [0, 1].map(|at| {
                let lives = self.lives(partners.holders[at]);
                if self.is_heap(partners.holders[at]) { lives } else { Bits::FALSE }
            });
            let block = self.sights[OLD].memory.get(partners.holders[0].object);
            let null = self.bits(OLD, block.map_or(Bits::FALSE, |block| block.null));
            let exists = self.terms().negate(null);
            self.provided(exists, |this| {
                this.truths(&|| "whether a block that was handed on is freed".into(), old, new)
            });
            let live = self.terms().both(old, new);
            self.provided(live, |this| {
                this.under(partners.keeps.clone().flatten(), |this| this.kept(&partners))
            });
        }
        let cells = [OLD, NEW].map(|side| {
            let (machine, end) = self.side(side);
            errno_cell(machine, &mut end.state)
        });
        self.errno(&|| "`errno`".into(), cells);
    }

    /// The inputs and globals that either version has written and that later code can read, each with its counterpart.
    pub(super) fn written_inputs(&mut self) -> Vec<[Holder; 2]> {
        let mut found = BTreeMap::new();
        for holder in self.written_objects() {
            let global = global_of(self.machine(holder.side), holder.object);
            let Some(input) = self.input_of(holder).filter(|input| !found.contains_key(input)) else {
                continue;
            };
            let other = self.counterpart_of(holder);
            if global.is_none()
                || (!other.is_pristine && (self.is_observed(holder) || self.is_observed(other)))
            {
                found.insert(input, if holder.side == OLD { [holder, other] } else { [other, holder] });
            }
        }
        found.into_values().collect()
    }

    pub(super) fn written_objects(&self) -> Vec<Holder> {
        let all =
            |side: usize| self.sights[side].memory.ids().into_iter().map(move |id| Holder::of(side, id));
        let is_written = |holder: &Holder| {
            let (kind, block) = (self.shared(*holder).map(|shared| &shared.kind), self.block(*holder));
            matches!(kind, Some(Kind::Pointee | Kind::Constant { .. } | Kind::Variable(Root::Global(_))))
                && block.is_some_and(|it| !it.written.all().is_empty() && it.freed != Bits::TRUE)
        };
        all(OLD).chain(all(NEW)).filter(is_written).collect()
    }

    /// Whether a global may be read before it is next written.
    fn is_observed(&self, holder: Holder) -> bool {
        let (machine, twin) = (self.machine(holder.side), self.twins.twin(holder.side));
        let Some(at) = global_of(machine, holder.object) else { return true };
        machine.program.symbol(at).is_public
            || (twin.own().flow.is_live(at) && !twin.own().scratch.contains(&at))
    }

    pub(super) fn whole_input(&mut self, holders: [Holder; 2]) {
        let [old, new] =
            holders.map(|holder| if holder.is_pristine { Bits::TRUE } else { self.lives(holder) });
        let (stretch, mut live) = (self.stretch(holders, [None; 2], true), self.terms().both(old, new));
        // A call that was given null wrote nothing.
        for holder in holders {
            let null = self.null(holder);
            let exists = self.terms().negate(null);
            live = self.terms().both(live, exists);
        }
        let name = self.shared(holders[1]).map(Shared::whole_name).unwrap_or_default();
        self.provided(live, |this| {
            this.contents(&|| format!("`{name}`"), stretch, [Bits::Known(0); 2], &View::PLAIN)
        });
    }

    /// A global that only one version has matters to this function only through its own reads, and to others if they read it.
    fn unpaired_globals(&mut self) {
        for holder in self.written_objects() {
            let (machine, twin) = (self.machine(holder.side), self.twins.twin(holder.side));
            let Some((at, shared)) = global_of(machine, holder.object).zip(self.shared(holder)) else {
                continue;
            };
            if twin.counterpart(at).is_some() || !self.is_observed(holder) {
                continue;
            }
            let reach = machine.program.closure(machine.entry);
            let has_readers = machine.program.symbol(at).is_public
                || twin.own().flow.users(at).any(|user| !reach.contains(&user));
            let name = format!("`{}`", shared.name);
            let hazard =
                hazard(machine, Harm::Read(shared.input.clone()), || format!("other code reads {name}"));
            self.twins.found.has_own_state = true;
            self.differs_under(hazard.filter(|_| has_readers), &|| name.clone());
        }
    }

    /// Compares which inputs are freed. `seen` says if anyone can tell for one, and under which hazard.
    pub(super) fn frees(&mut self, seen: impl Fn(&Self, Holder) -> Option<Option<Hazard>>) {
        let mut freed: BTreeMap<Input, (Holder, [Bits; 2])> = BTreeMap::new();
        for side in [OLD, NEW] {
            let sight = self.sights[side].clone();
            for object in sight.memory.ids() {
                let (machine, end) = self.side(side);
                let block = sight.memory.get(object).filter(|_| machine.inputs.pointee(object).is_some());
                let Some(is_freed) = block.map(|block| block.freed).filter(|it| *it != Bits::FALSE) else {
                    continue;
                };
                let null = machine.is_null(&end.state, object);
                let exists = machine.terms.negate(null);
                let is_freed = machine.terms.both(is_freed, exists);
                let (holder, is_freed) = (Holder::of(side, object), self.bits(side, is_freed));
                if let Some(input) = self.input_of(holder) {
                    freed.entry(input).or_insert((holder, [Bits::FALSE; 2])).1[side] = is_freed;
                }
            }
        }
        for (holder, [old, new]) in freed.into_values() {
            let name = self.shared(holder).map(|it| it.name.clone()).unwrap_or_default();
            let compare = |this: &mut Self| this.truths(&|| format!("whether `{name}` is freed"), old, new);
            match seen(self, holder) {
                Some(None) => compare(self),
                hazard => self.under(hazard.flatten(), compare),
            }
        }
    }

    /// Writes that inputs are named after, as in `overlap`, must agree in their values and their order.
    fn overlapping_writes(&mut self) {
        let [old, new] = [OLD, NEW].map(|side| self.ends[side].state.world.history.writes.clone());
        let mut matched: Vec<usize> = vec![];
        for before in &old {
            let Some((label, hazard)) = before.label.clone() else { continue };
            let label = self.in_new_version(OLD, &label);
            let found = new.iter().position(|it| it.label.as_ref().is_some_and(|(own, _)| *own == label));
            let Some(index) = found else { continue };
            let after = &new[index];
            for later in matched.iter().filter(|later| **later > index).map(|later| &new[*later]) {
                let state = &self.ends[NEW].state;
                let overlap =
                    overlap_of(&self.twins.new, state, later, after.object, (after.start, after.end));
                let is_same_place =
                    later.object == after.object && later.start < after.end && after.start < later.end;
                let overlap = if later.object == after.object {
                    is_same_place.then(|| hazard.clone())
                } else {
                    overlap
                };
                self.differs_under(overlap, &|| "the order of two writes".into());
            }
            matched.push(index);
            if !before.is_free {
                self.look_at([before.sight.clone(), after.sight.clone()]);
                let holders = [Holder::of(OLD, before.object), Holder::of(NEW, after.object)];
                self.under(Some(hazard), |this| {
                    this.range(holders, [(before.start, before.end), (after.start, after.end)])
                });
            }
        }
    }

    /// What the later version needs of its pointer inputs that the earlier one did not: room, and no overlap.
    fn demands(&mut self) {
        if !minds_hazards(&self.twins.new) {
            return;
        }
        let [old, new] = [OLD, NEW].map(|side| self.ends[side].state.clone());
        let names = |this: &Self, side, objects: &[_; 2]| {
            objects.map(|object| this.input_of(Holder::of(side, object)))
        };
        for objects in &new.world.history.disjoint {
            let mut known = old.world.history.disjoint.iter();
            if known.all(|known| names(self, OLD, known) != names(self, NEW, objects)) {
                let hazard = overlap_hazard(&self.twins.new, &new, [&new.memory; 2], *objects);
                self.differs_under(hazard, &|| "whether a copy overlaps".into());
            }
        }
        for object in new.memory.ids() {
            let machine = &self.twins.new;
            let Some((shared, block)) = machine.inputs.pointee(object).zip(new.memory.get(object)) else {
                continue;
            };
            let is_string =
                shared.length_name.is_none() && shared.hazards.iter().any(Hazard::is_about_length);
            if shared.extent != Extent::Unknown || is_string {
                continue;
            }
            let position = machine.inputs.parameters.iter().position(|it| Some(*it) == shared.parent);
            let declared = position
                .and_then(|at| machine.program.function(machine.entry)?.parameters[at].declared_length);
            let (stride, (low, high)) = (machine.stride_of(&new, object) as i64, block.touched);
            let hazard = hazard(machine, Harm::Shorter(shared.input.clone()), || match low < 0 {
                true => format!("`{}` points to the start of its object", shared.name),
                false => format!("`{}` has fewer than {} elements", shared.name, (high - 1) / stride + 1),
            });
            let other = self.counterpart_of(Holder::of(NEW, object));
            let (old_stride, (old_low, old_high)) =
                match old.memory.get(other.object).filter(|_| !other.is_pristine) {
                    Some(block) => (self.twins.old.stride_of(&old, other.object) as i64, block.touched),
                    None => (stride, (0, 0)),
                };
            let last = |high: i64, stride: i64| (high - 1).max(0) / stride;
            let is_further = low.div_euclid(stride) < old_low.div_euclid(old_stride)
                || last(high, stride) > last(old_high, old_stride).max(declared.unwrap_or(1) as i64 - 1);
            self.differs_under(hazard.filter(|_| is_further), &|| "how far it reads".into());
        }
    }
}
