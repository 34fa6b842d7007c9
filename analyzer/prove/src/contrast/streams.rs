//! When two runs of output calls send the same bytes to the same stream, whichever functions they are.

use std::rc::Rc;

use pathlens_exec::models::int;
use pathlens_exec::models::output::render_field;
use pathlens_exec::state::{Field, Run, Sight, Stream};
use pathlens_exec::value::{BYTE, Bits, Calculator, Value};
use pathlens_search::Route;
use pathlens_solver::{Answer, BinaryOp, Effort, Model};

use super::comparer::{Comparer, Holder, NEW, OLD};
use super::events::Group;
use super::pointers::{Depth, Item, View};

const LONGEST_TEXT: usize = 4096;
const SUBJECT: &str = "the output";

/// Each with the memory at the call that sends it.
type Runs = Vec<(Run, Rc<Sight>)>;

/// Both texts in quotes, from a little before where they first differ.
fn excerpts(texts @ [old, new]: [&[u8]; 2]) -> [String; 2] {
    const LONGEST: usize = 60;
    let shared = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let start = if shared < LONGEST { 0 } else { shared - LONGEST / 2 };
    let lead = if start > 0 { "…" } else { "" };
    texts.map(|it| format!("{lead}{:?}", String::from_utf8_lossy(&it[start..it.len().min(start + LONGEST)])))
}

impl Comparer<'_, '_> {
    pub(super) fn output(&mut self, groups: [&Group; 2]) {
        let visits = groups.map(|group| Vec::from_iter(group.iter().filter_map(|call| call.visit.as_ref())));
        let last = |side: usize| visits[side].last()?.printed.as_ref();
        let (Some(old), Some(new)) = (last(OLD), last(NEW)) else { return };
        let stream = || "the stream that is written to".to_owned();
        match (&old.stream, &new.stream) {
            (Stream::Other(old, from), Stream::Other(new, to)) => {
                let item = |side, value, scalar| Item { side, value, scalar, ty: None };
                let items = [item(OLD, *old, *from), item(NEW, *new, *to)];
                self.items(&stream, items, &View { depth: Depth::Nothing, ..View::PLAIN });
            }
            (old, new) => self.add(&stream, Bits::Known((old != new).into())),
        }
        if let (Some(old), Some(new)) = (old.fails, new.fails) {
            self.equate([old.into(), new.into()], 1);
        }
        let errnos = [OLD, NEW].map(|side| {
            let input = visits[side].last().map(|visit| visit.call.input.then(Route::Errno));
            let (machine, end) = self.side(side);
            let object = input.and_then(|input| machine.object_in(&end.state, &input));
            let object = object.filter(|it| end.state.memory.get(*it).is_some());
            object.map_or(Value::Unset, |it| machine.read_initial(&mut end.state, it, 0, int(machine)))
        });
        self.equate(errnos, self.twins.new.width(int(&self.twins.new)));

        let runs: [Runs; 2] = visits.map(|visits| {
            let each = visits.into_iter().filter_map(|visit| Some((visit.printed.as_ref()?, &visit.sight)));
            each.flat_map(|(printed, sight)| printed.runs.iter().map(|run| (run.clone(), sight.clone())))
                .collect()
        });
        let is_aligned = runs[0].len() == runs[1].len()
            && runs[0].iter().zip(&runs[1]).all(|((old, _), (new, _))| match (old, new) {
                (Run::Field(old), Run::Field(new)) => old.is_like(new),
                (old, new) => matches!((old, new), (Run::Byte(_), Run::Byte(_))),
            });
        if is_aligned && !self.twins.is_replay() { self.run_by_run(runs) } else { self.text_by_text(&runs) }
    }

    fn run_by_run(&mut self, [old, new]: [Runs; 2]) {
        for ((old, old_sight), (new, new_sight)) in old.into_iter().zip(new) {
            self.sights = [old_sight, new_sight];
            let depth = match &old {
                Run::Field(field) if field.is_text() => Depth::Text(field.limit()),
                _ => Depth::Nothing,
            };
            let items = [self.item(OLD, &old), self.item(NEW, &new)];
            self.items(&|| SUBJECT.into(), items, &View { depth, is_argument: true, ..View::PLAIN });
        }
    }

    fn item(&self, side: usize, run: &Run) -> Item {
        match run {
            Run::Byte(byte) => Item { side, value: (*byte).into(), scalar: BYTE, ty: None },
            Run::Field(field) => self.typed(side, field.value, field.ty),
        }
    }

    /// Prints both for the input in hand, and then for others that give each number more digits or a sign.
    fn text_by_text(&mut self, runs: &[Runs; 2]) {
        let mut wishes = vec![Bits::TRUE];
        let all = [OLD, NEW].into_iter().flat_map(|side| runs[side].iter().map(move |(run, _)| (side, run)));
        for (side, run) in all.filter(|(_, run)| matches!(run, Run::Field(_))) {
            if !self.twins.is_replay()
                && let Item { value: Value::Bits(bits), scalar, .. } = self.item(side, run)
            {
                let (bits, width) = (self.bits(side, bits), self.twins.new.width(scalar));
                wishes.push(self.terms().apply(BinaryOp::SLt, width, Bits::Known(99), bits));
                wishes.push(self.terms().apply(BinaryOp::SLt, width, bits, Bits::Known(0)));
            }
        }
        for wish in wishes {
            let answer = self.twins.new.find_with(&self.ends[NEW].state, wish, Effort::Quick);
            let Answer::Sat(model) = answer else { continue };
            let mut pinned = Bits::TRUE;
            let [old, new] = [OLD, NEW].map(|side| self.text(side, &runs[side], &model, &mut pinned));
            if old != new {
                let [old, new] = excerpts([&old, &new]);
                return self.add(&|| format!("{SUBJECT}, which was {old} and is {new}"), pinned);
            }
        }
        if !self.twins.is_replay() {
            self.twins.doubt(format!("{SUBJECT} is put together in another way"));
        }
    }

    /// What some runs send for one input. `pinned` gains that all they depend on is as in that input.
    fn text(&mut self, side: usize, runs: &Runs, model: &Model, pinned: &mut Bits) -> Vec<u8> {
        let mut text = vec![];
        for (run, sight) in runs {
            self.sights[side] = sight.clone();
            let item = self.item(side, run);
            let width = self.twins.new.width(item.scalar);
            match (run, item.value) {
                (Run::Byte(byte), _) => text.push(self.pin(side, *byte, 8, model, pinned) as u8),
                (Run::Field(field), Value::Bits(bits)) => {
                    let value = self.pin(side, bits, width, model, pinned);
                    let (machine, end) = self.side(side);
                    let number = machine.terms.number(width, value);
                    let shown = (!field.is_text()).then(|| render_field(machine, &end.state, field, number));
                    text.extend(shown.flatten().unwrap_or_else(|| format!("{value:#x}").into_bytes()));
                }
                (Run::Field(field), _) if field.is_text() => {
                    text.extend(self.string(side, field, model, pinned))
                }
                // An address, which no two runs share.
                (Run::Field(_), _) => text.push(b'?'),
            }
        }
        text
    }

    fn string(&mut self, side: usize, field: &Field, model: &Model, pinned: &mut Bits) -> Vec<u8> {
        let (machine, end) = self.side(side);
        let Value::Pointer(pointer) = machine.resolve(&end.state, field.value) else { return vec![] };
        let (start, mut bytes) = (self.pin(side, pointer.offset, 64, model, pinned) as i64, vec![]);
        while bytes.len() < field.limit().unwrap_or(LONGEST_TEXT).min(LONGEST_TEXT) {
            let at = start.wrapping_add(bytes.len() as i64);
            let Value::Bits(byte) = self.read(Holder::of(side, pointer.object), at, BYTE, None) else {
                break;
            };
            match self.pin(side, byte, 8, model, pinned) as u8 {
                0 => break,
                byte => bytes.push(byte),
            }
        }
        field.padded(bytes)
    }

    fn pin(&mut self, side: usize, bits: Bits, width: u32, model: &Model, pinned: &mut Bits) -> u128 {
        let bits = self.bits(side, bits);
        let value = bits.eval(&self.twins.new.terms, model);
        let is_so = self.terms().equals(width, bits, value);
        *pinned = self.terms().both(*pinned, is_so);
        value
    }
}
