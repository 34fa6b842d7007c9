//! The inputs for which two paths' outcomes differ, part by part.

use std::rc::Rc;

use pathlens_ir::Scalar;
use pathlens_solver::BinaryOp;
use rustc_hash::FxHashMap;

use super::item::Item;
use super::twins::{End, Twins};
use crate::machine::Machine;
use crate::report::Effect;
use crate::state::{Argument, CallRecord};
use crate::value::{Bits, Calculator, ObjectId, Pointer, Value};

/// What a pointer into a local is said to point into. Only what lies there can be compared.
const LOCAL: &str = "a local";

struct Comparer<'t, 'a> {
    twins: &'t mut Twins<'a>,
    /// The earlier version's, then the later one's.
    ends: [&'t mut End<'a>; 2],
    /// The pointers that either version has found to lead into another object.
    aliases: FxHashMap<String, (String, Bits)>,
    differences: Vec<(String, Bits)>,
}

const OLD: usize = 0;
const NEW: usize = 1;

impl<'a> Twins<'a> {
    /// Each part of the outcome that may differ, with the condition for that.
    pub(super) fn differences(&mut self, before: &mut End<'a>, after: &mut End<'a>) -> Vec<(String, Bits)> {
        let mut comparer = Comparer {
            twins: self,
            ends: [before, after],
            aliases: FxHashMap::default(),
            differences: vec![],
        };
        if comparer.agree_on_aliases() {
            comparer.results();
            comparer.calls();
            if comparer.ends.iter().all(|end| end.effects.exit.is_none() || end.state.world.has_jumped_out) {
                comparer.writes();
                comparer.frees();
                comparer.errno();
            }
        }
        let (alike, mut differences) = (comparer.allocate_alike(), comparer.differences);
        differences.iter_mut().for_each(|(_, differs)| *differs = self.new.terms.both(*differs, alike));
        differences
    }
}

impl<'a> Comparer<'_, 'a> {
    fn side(&mut self, side: usize) -> (&mut Machine<'a>, &mut End<'a>) {
        (if side == OLD { &mut self.twins.old } else { &mut self.twins.new }, self.ends[side])
    }

    fn name(&self, side: usize, name: &str) -> String {
        if side == OLD { (self.twins.pair.to_new)(name) } else { name.to_owned() }
    }

    fn bits(&mut self, side: usize, bits: Bits) -> Bits {
        let bits = if side == OLD { self.twins.carry(bits) } else { bits };
        self.twins.new.simplify(&self.ends[NEW].state, bits)
    }

    fn object_name(&mut self, side: usize, object: ObjectId) -> String {
        let (machine, end) = self.side(side);
        let allocation = end.effects.allocations.get(&object);
        match (machine.inputs.object(object).map(|shared| shared.pointer_name()), allocation) {
            (Some(name), _) => self.name(side, &name),
            (None, allocation) => allocation.map_or(LOCAL, |name| name).to_owned(),
        }
    }

    fn object_named(&mut self, side: usize, name: &str) -> Option<ObjectId> {
        let name = if side == OLD { (self.twins.pair.to_old)(name) } else { name.to_owned() };
        let (machine, end) = self.side(side);
        let allocation = end.effects.allocations.iter().find(|(_, known)| ***known == name);
        allocation.map(|(object, _)| *object).or_else(|| machine.inputs.behind(&name))
    }

    /// Whether the same allocations fail in both, whichever functions make them.
    fn allocate_alike(&mut self) -> Bits {
        let [old, new] = [OLD, NEW].map(|side| self.ends[side].state.world.allocations.clone());
        old.into_iter().zip(new).fold(Bits::TRUE, |all, ((old, _), (new, _))| {
            let (old, new) = (self.bits(OLD, old), self.bits(NEW, new));
            let is_alike = self.twins.new.terms.apply(BinaryOp::Eq, 1, old, new);
            self.twins.new.terms.both(all, is_alike)
        })
    }

    /// False if the versions know one object by different names, so that its contents cannot be compared.
    fn agree_on_aliases(&mut self) -> bool {
        for side in [OLD, NEW] {
            for (loose, Pointer { object, offset }) in self.ends[side].state.memory.aliases.clone() {
                let (loose, anchor) = (self.object_name(side, loose), self.object_name(side, object));
                let other = self.object_named(1 - side, &loose);
                let is_used =
                    other.is_some_and(|other| self.ends[1 - side].state.memory.get(other).is_some());
                let is_at_odds = self.aliases.get(&loose).is_some_and(|(known, _)| *known != anchor)
                    || self.aliases.get(&anchor).is_some_and(|(known, _)| *known == loose);
                if is_used || is_at_odds {
                    self.doubt(format!("the versions relate `{loose}` and `{anchor}` differently"));
                    return false;
                }
                let offset = self.bits(side, offset);
                self.aliases.insert(loose, (anchor, offset));
            }
        }
        true
    }

    fn item(&mut self, side: usize, value: Value, ty: Scalar) -> Item {
        let (machine, end) = self.side(side);
        let Pointer { object, offset } =
            match if ty == Scalar::Pointer { machine.resolve(&end.state, value) } else { value } {
                Value::Unset => return Item::Unset,
                Value::Bits(bits) => return Item::Number(self.bits(side, bits), ty),
                Value::Pointer(pointer) => pointer,
            };
        let null = machine.is_null(&end.state, object);
        // A literal may become a named constant.
        let text = machine.literal_text(object).map(|bytes| format!("{bytes:?}"));
        let (mut object, mut offset) =
            (text.unwrap_or_else(|| self.object_name(side, object)), self.bits(side, offset));
        for _ in 0..self.aliases.len() {
            let Some((anchor, by)) = self.aliases.get(&object).cloned() else { break };
            (object, offset) = (anchor, self.twins.new.terms.on_offsets(BinaryOp::Add, offset, by));
        }
        let offset = if object == LOCAL { Bits::Known(0) } else { offset };
        Item::Pointer { object, offset, null: self.bits(side, null) }
    }

    fn add(&mut self, subject: impl FnOnce() -> String, differs: Bits) {
        if differs != Bits::FALSE {
            self.differences.push((subject(), differs));
        }
    }

    fn doubt(&mut self, clause: String) {
        self.twins.found.doubts.insert(clause);
    }

    fn compare(&mut self, subject: impl FnOnce() -> String, old: Item, new: Item) {
        match self.twins.new.are_same(old, new) {
            Ok(is_same) => {
                let differs = self.twins.new.terms.negate(is_same);
                self.add(subject, differs);
            }
            Err(obstacle) => self.doubt(format!("{} {obstacle}", subject())),
        }
    }

    fn results(&mut self) {
        let int = self.twins.new.int();
        match [OLD, NEW].map(|side| self.ends[side].effects.exit.map(|status| self.item(side, status, int))) {
            [Some(old), Some(new)] => return self.compare(|| "the exit status".into(), old, new),
            [None, None] => {}
            _ => return self.add(|| "whether it returns".into(), Bits::TRUE),
        }
        let [old, new] = [OLD, NEW].map(|side| {
            let parts: Vec<_> = self.ends[side]
                .effects
                .returned
                .iter()
                .map(|it| (it.name.clone(), it.value, it.leaf.scalar))
                .collect();
            let item =
                |(name, value, ty): (String, _, _)| (self.name(side, &name), self.item(side, value, ty));
            parts.into_iter().map(item).collect::<Vec<_>>()
        });
        let is_scalar = old.len() == 1 && new.len() == 1;
        for (at, (name, before)) in old.into_iter().enumerate() {
            // Members mostly keep their places.
            match new.get(at).into_iter().chain(&new).find(|(other, _)| is_scalar || *other == name) {
                Some((_, after)) => self.compare(|| "the result".into(), before, after.clone()),
                None => self.doubt("the result has other members".into()),
            }
        }
    }

    fn calls(&mut self) {
        let [old, new] = [OLD, NEW].map(|side| self.ends[side].effects.calls.clone());
        let is_alike = |(old, new): (&Rc<CallRecord>, &Rc<CallRecord>)| {
            self.name(OLD, &old.callee) == *new.callee && old.arguments.len() == new.arguments.len()
        };
        if old.len() != new.len() || !old.iter().zip(&new).all(is_alike) {
            let has_writes = old.iter().chain(&new).any(|call| call.is_write);
            let what = if has_writes { "volatile writes and outside calls" } else { "outside calls" };
            return self.add(|| format!("the sequence of {what}"), Bits::TRUE);
        }
        for (old, new) in old.iter().zip(&new) {
            for (before, after) in old.arguments.iter().zip(&new.arguments) {
                self.argument(&new.callee, [before, after]);
            }
        }
    }

    fn argument(&mut self, callee: &str, arguments: [&Argument; 2]) {
        let subject = || format!("what `{callee}` is given");
        let [old, new] = [OLD, NEW].map(|side| {
            let (Argument { value, ty, exposed, .. }, (machine, _)) = (arguments[side], self.side(side));
            match *value {
                Value::Pointer(to) if !exposed.is_empty() && machine.literal_text(to.object).is_some() => {
                    Item::Pointer { object: LOCAL.into(), offset: Bits::Known(0), null: Bits::FALSE }
                }
                _ => {
                    let scalar = machine.program.types(*ty).scalar(ty.id).unwrap_or(Scalar::Pointer);
                    self.item(side, *value, scalar)
                }
            }
        });
        self.compare(subject, old, new);
        let [old, new] = arguments.map(|argument| &argument.exposed);
        let mut differs = Bits::FALSE;
        for at in 0..old.len().max(new.len()) {
            match [old, new].map(|bytes| bytes.get(at).copied().flatten()) {
                [Some(old), Some(new)] => {
                    let (old, new) = (self.bits(OLD, old), self.bits(NEW, new));
                    let terms = &mut self.twins.new.terms;
                    let is_same = terms.apply(BinaryOp::Eq, 8, old, new);
                    let is_other = terms.negate(is_same);
                    differs = terms.either(differs, is_other);
                }
                [None, None] => {}
                _ => self.doubt(format!("{} is set in only one version", subject())),
            }
        }
        self.add(subject, differs);
    }

    fn writes(&mut self) {
        let lists = [OLD, NEW].map(|side| std::mem::take(&mut self.ends[side].effects.writes));
        let names = [OLD, NEW]
            .map(|side| lists[side].iter().map(|(_, it)| self.name(side, &it.name)).collect::<Vec<_>>());
        let mut later: FxHashMap<&str, &(ObjectId, Effect)> =
            names[NEW].iter().map(String::as_str).zip(&lists[NEW]).collect();
        for (name, (object, effect)) in names[OLD].iter().zip(&lists[OLD]) {
            let old = self.item(OLD, effect.value, effect.leaf.scalar);
            let new = match later.remove(&**name) {
                Some((_, effect)) => self.item(NEW, effect.value, effect.leaf.scalar),
                None => self.left_by_other(OLD, *object, effect),
            };
            self.compare(|| format!("`{name}`"), old, new);
        }
        for (name, (object, effect)) in
            names[NEW].iter().zip(&lists[NEW]).filter(|(name, _)| later.contains_key(name.as_str()))
        {
            let (old, new) =
                (self.left_by_other(NEW, *object, effect), self.item(NEW, effect.value, effect.leaf.scalar));
            self.compare(|| format!("`{name}`"), old, new);
        }
        self.ends.iter_mut().zip(lists).for_each(|(end, list)| end.effects.writes = list);
    }

    /// What the other version leaves in a place that only this one lists as written.
    fn left_by_other(&mut self, side: usize, object: ObjectId, Effect { leaf, .. }: &Effect) -> Item {
        let name = self.object_name(side, object);
        let other = self.object_named(1 - side, &name).filter(|other| {
            let block = self.ends[1 - side].state.memory.get(*other);
            block.is_some_and(|block| !block.written.within(leaf.offset, leaf.end()).is_empty())
        });
        let (side, object) = other.map_or((side, object), |other| (1 - side, other));
        let (machine, End { state, .. }) = self.side(side);
        let hidden = state
            .memory
            .get_mut(object)
            .filter(|_| other.is_none())
            .map(|block| std::mem::take(&mut block.written));
        let value = machine.read_leaf(state, object, leaf);
        if let Some((block, written)) = state.memory.get_mut(object).zip(hidden) {
            block.written = written;
        }
        self.item(side, value, leaf.scalar)
    }

    fn frees(&mut self) {
        let mut freed: std::collections::BTreeMap<String, [Bits; 2]> = Default::default();
        for side in [OLD, NEW] {
            for object in self.ends[side].state.memory.ids() {
                let (machine, end) = self.side(side);
                let block = end.state.memory.get(object).filter(|_| machine.inputs.pointee(object).is_some());
                let Some(is_freed) = block.map(|block| block.freed).filter(|it| *it != Bits::FALSE) else {
                    continue;
                };
                let null = machine.is_null(&end.state, object);
                let exists = machine.terms.negate(null);
                let is_freed = machine.terms.both(is_freed, exists);
                let (name, is_freed) = (self.object_name(side, object), self.bits(side, is_freed));
                freed.entry(name).or_insert([Bits::FALSE; 2])[side] = is_freed;
            }
        }
        for (name, [old, new]) in freed {
            let differs = self.twins.new.terms.apply(BinaryOp::Xor, 1, old, new);
            self.add(|| format!("whether `{name}` is freed"), differs);
        }
    }

    fn errno(&mut self) {
        let values = [OLD, NEW].map(|side| {
            let (machine, end) = self.side(side);
            machine.final_errno(&mut end.state)
        });
        // A version that never mentions `errno` does not follow what the library does to it.
        let is_followed =
            |value: Value| values.iter().all(Option::is_some) || matches!(value, Value::Bits(Bits::Known(_)));
        if values.iter().flatten().any(|(value, is_set)| *is_set && is_followed(*value)) {
            let int = self.twins.new.int();
            let [old, new] =
                [OLD, NEW].map(|side| self.item(side, values[side].map_or(Value::ZERO, |it| it.0), int));
            self.compare(|| "`errno`".into(), old, new);
        }
    }
}
