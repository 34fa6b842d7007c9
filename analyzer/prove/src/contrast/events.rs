//! When two paths meet the outside alike: the same calls and `volatile` accesses, shown the same memory.

use std::rc::Rc;

use pathlens_exec::hazard::Harm;
use pathlens_exec::machine::hazard;
use pathlens_exec::memory::outside::visit::{callee_name, known_as, touch_by_given_functions, use_by};
use pathlens_exec::models::int;
use pathlens_exec::state::{CallRecord, Cell, Contact, Content, Sight, Visit, Window};
use pathlens_exec::value::{Bits, Calculator, Value};
use pathlens_flow::{Reach, Span};
use pathlens_ir::Scalar;
use pathlens_search::Input;
use pathlens_solver::BinaryOp;

use super::comparer::{Comparer, Holder, NEW, OLD, Subject};
use super::contents::Stretch;
use super::pointers::{Depth, Item, Partners, View};

/// One event, or calls in a row that send to one stream.
pub(super) type Group = Vec<Rc<CallRecord>>;

impl Comparer<'_, '_> {
    /// False if the sequences differ, which leaves nothing else to compare.
    pub(super) fn events(&mut self) -> bool {
        let [old, new] = [OLD, NEW].map(|side| groups(&self.ends[side].state.world.calls));
        let outline = |group: &Group| (group.len(), group[0].kind, group[0].arguments.len());
        let is_alike = |(old, new): (&Group, &Group)| {
            (printed(&old[0]) && printed(&new[0]))
                || (outline(old) == outline(new)
                    && self.in_new_version(OLD, &old[0].subject) == new[0].subject)
        };
        if old.len() != new.len() || !old.iter().zip(&new).all(is_alike) {
            let has_accesses = old.iter().chain(&new).any(|group| group[0].kind != Contact::Call);
            let what = if has_accesses { "volatile accesses and outside calls" } else { "outside calls" };
            self.add(&|| format!("the sequence of {what}"), Bits::TRUE);
            return false;
        }
        let has_onlookers = self.has_onlookers();
        for (old, new) in old.iter().zip(&new) {
            if has_onlookers {
                self.onlookers([old, new]);
            }
            if let (Some(before), Some(after)) = (&old[0].visit, &new[0].visit) {
                self.errno(&|| format!("`errno` at {}", callee_name(&new[0])), [before.errno, after.errno]);
            }
            if printed(&old[0]) && printed(&new[0]) {
                self.output([old, new])
            } else {
                self.event([&old[0], &new[0]])
            }
        }
        self.queries();
        true
    }

    /// Goes on to another moment.
    pub(super) fn look_at(&mut self, sights: [Rc<Sight>; 2]) {
        self.sights = sights;
        let mut partners = std::mem::take(&mut self.partners);
        partners.retain(|it| {
            it.keeps.is_some() && !self.earlier_partners.iter().any(|known| known.holders == it.holders)
        });
        self.earlier_partners.append(&mut partners);
    }

    pub(super) fn errno(&mut self, subject: Subject, cells: [Option<Cell>; 2]) {
        let [Some(old), Some(new)] = cells else { return };
        // What the last call left there is the same, since the calls are.
        if [old, new].iter().all(|cell| matches!(cell.content, Content::Initial { .. })) {
            return;
        }
        let scalar = int(&self.twins.new);
        let items = [(OLD, old), (NEW, new)].map(|(side, cell)| {
            let (machine, end) = self.side(side);
            Item { side, value: machine.assemble(&mut end.state, &[cell], scalar), scalar, ty: None }
        });
        self.items(subject, items, &View::PLAIN);
    }

    /// Two queries that were given one answer must have been asked about the same memory.
    fn queries(&mut self) {
        let [old, new] = [OLD, NEW].map(|side| self.ends[side].state.world.calls.clone());
        let call = |record: &CallRecord| {
            Some(record.visit.as_ref().filter(|_| record.kind == Contact::Query)?.call.input.clone())
        };
        for after in new.iter().filter(|it| call(it).is_some()) {
            let is_same = |before: &&Rc<CallRecord>| {
                call(before).map(|it| self.in_new_version(OLD, &it)) == call(after)
            };
            if let Some(before) = old.iter().find(is_same) {
                self.event([before, after]);
            }
        }
    }

    fn event(&mut self, calls: [&CallRecord; 2]) {
        let visits = calls[0].visit.as_ref().zip(calls[1].visit.as_ref());
        if let Some((old, new)) = visits {
            self.look_at([old.sight.clone(), new.sight.clone()]);
        }
        let subject = || match calls[1].kind {
            Contact::Write => format!("what is written to `{}`", calls[1].callee),
            _ => format!("what {} is given", callee_name(calls[1])),
        };
        for position in 0..calls[0].arguments.len() {
            let items = [OLD, NEW].map(|side| {
                let argument = &calls[side].arguments[position];
                self.typed(side, argument.value, argument.ty)
            });
            match visits {
                Some((old, _)) => self.argument(&subject, calls[0], position, old.windows[position], items),
                None => self.items(&subject, items, &View::PLAIN),
            }
        }
        let goes_further = |visit: &Visit| visit.reach > Reach::Arguments || !visit.behind.is_empty();
        if let Some((old, new)) = visits.filter(|(old, new)| goes_further(old) || goes_further(new)) {
            self.beyond_arguments(calls, [old, new]);
        }
    }

    fn argument(
        &mut self,
        subject: Subject,
        call: &CallRecord,
        position: usize,
        window: Window,
        items: [Item; 2],
    ) {
        let depth = match (window.used.span, window.size) {
            (Span::Nothing, _) => Depth::Nothing,
            (Span::Text, _) => Depth::Text(None),
            (_, Some(size)) => Depth::Bytes(self.bits(OLD, size)),
            (_, None) => Depth::Whole,
        };
        let (machine, callee) = (self.machine(OLD), callee_name(call));
        let given = window.object.zip(call.visit.as_ref());
        let known = given.and_then(|(object, visit)| known_as(machine, &visit.sight.memory, object));
        let types = machine.program.types(call.arguments[position].ty);
        let is_text = types.pointee(call.arguments[position].ty.id).is_some_and(|to| types.is_plain_char(to));
        let peeks =
            hazard(machine, Harm::Sees(call.subject.clone(), position), || match window.used.writes {
                true => {
                    format!("{callee} reads what argument {} points to, or leaves it as it was", position + 1)
                }
                false => format!("{callee} reads past the end of a string"),
            });
        let keeps = window.used.keeps.then(|| {
            let (object, name) = known?;
            hazard(machine, Harm::Uses(call.subject.clone(), object), || {
                format!("{callee} keeps or frees {name}")
            })
        });
        let is_lenient = window.used.writes || is_text;
        let argument = || format!("argument {}", position + 1);
        let writes = window.used.writes.then(|| {
            let harm = Harm::Uses(call.subject.clone(), Input::outside(&argument()));
            hazard(machine, harm, || format!("{callee} writes through {}", argument()))
        });
        let writes = writes.flatten();
        let view = View { depth, is_argument: true, is_nested: false, is_lenient, peeks, keeps, writes };
        // An integer may hold an address.
        let is_address = depth == Depth::Whole && window.object.is_some();
        let items = items.map(|it| if is_address { Item { scalar: Scalar::Pointer, ..it } } else { it });
        if window.used.reads || depth == Depth::Nothing {
            return self.items(subject, items, &view);
        }
        // It may write less than it has room for.
        self.items(subject, items, &View { depth: Depth::Nothing, ..view.clone() });
        self.under(view.peeks.clone(), |this| this.items(subject, items, &view));
    }

    /// Compares the memory that a call can reach by other ways.
    fn beyond_arguments(&mut self, calls: [&CallRecord; 2], visits: [&Visit; 2]) {
        let at_call = |name: &str| format!("{name} at {}", callee_name(calls[1]));
        let used = |this: &Self, it: Holder| {
            use_by(this.machine(it.side), calls[it.side], &this.ends[it.side].state, it.object)
        };
        for holders in self.written_inputs() {
            let touch =
                |it: Holder| touch_by_given_functions(self.machine(it.side), visits[it.side], it.object);
            let is_given = holders.iter().any(|it| touch(*it).reads);
            let hazard = holders.iter().rev().find_map(|it| used(self, *it));
            let count = self.differences.len();
            if is_given {
                self.whole_input(holders)
            } else {
                self.under(hazard, |this| this.whole_input(holders))
            }
            self.differences[count..].iter_mut().for_each(|it| it.subject = at_call(&it.subject));
        }
        for partners in self.earlier_partners.clone() {
            let hazard = partners.holders.iter().find_map(|it| used(self, *it));
            self.under(hazard, |this| this.kept(&partners));
        }
        self.frees(|this, holder| used(this, holder).map(Some));
    }

    /// Compares objects of each version's own that the outside was shown before.
    pub(super) fn kept(&mut self, partners: &Partners) {
        let subject = || "memory that an earlier call was given".to_owned();
        let [old, new] = partners.holders.map(|holder| self.lives(holder));
        self.truths(&subject, old, new);
        let stretch =
            Stretch { shift: partners.shift, ..self.stretch(partners.holders, partners.pointees, false) };
        let (live, offsets) = (self.terms().both(old, new), [Bits::Known(0), Bits::offset(partners.shift)]);
        self.provided(live, |this| this.contents(&subject, stretch, offsets, &View::PLAIN));
    }

    /// Confines the comparison to the inputs in which two answers of the outside are equal.
    pub(super) fn equate(&mut self, values: [Value; 2], width: u32) {
        if let [Value::Bits(old), Value::Bits(new)] = values {
            let (old, new) = (self.bits(OLD, old), self.bits(NEW, new));
            let is_equal = self.terms().apply(BinaryOp::Eq, width, old, new);
            self.alike = self.twins.new.terms.both(self.alike, is_equal);
        }
    }
}

fn printed(call: &CallRecord) -> bool {
    call.visit.as_ref().is_some_and(|visit| visit.printed.is_some())
}

fn groups(calls: &[Rc<CallRecord>]) -> Vec<Group> {
    let mut groups: Vec<Group> = vec![];
    let output = |call: &CallRecord| {
        let printed = call.visit.as_ref()?.printed.as_ref()?;
        Some((printed.stream.clone(), printed.fails.is_some(), printed.runs.is_empty()))
    };
    for call in calls.iter().filter(|call| call.kind != Contact::Query) {
        match (groups.last().and_then(|group| output(group.last()?)), output(call)) {
            (_, Some((_, false, true))) => {}
            (Some((stream, false, _)), Some((same, ..))) if stream == same => {
                groups.last_mut().into_iter().for_each(|it| it.push(call.clone()))
            }
            _ => groups.push(vec![call.clone()]),
        }
    }
    groups
}
