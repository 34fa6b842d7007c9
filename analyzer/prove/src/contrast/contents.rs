//! When two objects hold the same: member by member, or byte by byte where bytes are what is seen.

use pathlens_exec::hazard::Harm;
use pathlens_exec::inputs::{Hop, Part, Shape};
use pathlens_exec::machine::hazard;
use pathlens_exec::memory::outside::visit::element_of;
use pathlens_exec::models::outside::span_at;
use pathlens_exec::state::{Block, Cell, Content};
use pathlens_exec::value::{BYTE, Bits, Calculator, ObjectId, Value};
use pathlens_ir::{BitField, Scalar, Type, TypeRef};
use pathlens_search::Input;
use pathlens_solver::BinaryOp;
use rustc_hash::FxHashSet;

use super::comparer::{Comparer, Difference, Holder, OLD, Subject};
use super::objects::FAR;
use super::pointers::{Depth, Item, Pointees, View};

/// The scalars that one pair of outcomes may have to compare.
const MOST_WORK: usize = 1 << 16;
/// So many scalars are compared even when the effort is spent.
const LEAST_WORK: usize = 1 << 8;
/// Past so many, scalars are mostly inputs that have to be made first, for this many units more.
const USUAL_WORK: usize = 1 << 12;
const SURCHARGE: u64 = 200;
/// With so many scalars that may differ, one surely does, and the rest would only cost memory.
const MOST_DIFFERENCES: usize = 1 << 10;

/// Two objects, and how their bytes correspond.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub holders: [Holder; 2],
    /// `None` where only bytes can be told apart.
    pub shapes: [Option<Shape>; 2],
    /// Whether members lie in other places, and so have to be paired.
    pub is_mapped: bool,
    /// If not, how much further into the second object the same contents lie.
    pub shift: i64,
    /// Whether they are one input or global, so that only what was written can differ.
    pub is_named: bool,
    /// Whether they are seen through `void *` or `char *`.
    pub is_bytes: bool,
    /// Whether they are seen through `const char *`.
    pub is_text: bool,
}

/// The same scalar in both objects.
struct Spot {
    starts: [i64; 2],
    scalars: [Scalar; 2],
    bits: [Option<BitField>; 2],
    types: [Option<TypeRef>; 2],
}

/// Where a comparison of contents stops.
struct Limits {
    /// In the old object, as terms.
    ends: Vec<Bits>,
    /// In each object, as far as it is known.
    until: [i64; 2],
    /// Where the string starts whose terminator ends it.
    text_start: Option<i64>,
}

impl Comparer<'_, '_> {
    /// For objects that are seen through pointers to these types.
    pub(super) fn stretch(&self, holders: [Holder; 2], pointees: Pointees, is_named: bool) -> Stretch {
        let types = |at: usize, ty: TypeRef| self.machine(holders[at].side).program.types(ty);
        let is_bytes = pointees[0].is_some_and(|ty| {
            matches!(types(0, ty).bare(ty.id), Type::Void)
                || (types(0, ty).size(ty.id) == Some(1) && types(0, ty).record(ty.id).is_none())
        });
        let is_text = pointees[0]
            .is_some_and(|ty| types(0, ty).is_plain_char(ty.id) && types(0, ty).qualifiers(ty.id).constant);
        let shapes = [0, 1].map(|at| {
            let (machine, Holder { side, object, .. }) = (self.machine(holders[at].side), holders[at]);
            let mut element = element_of(machine, &self.sights[side].memory, object).or(pointees[at])?;
            while let Type::Array { element: inner, .. } = types(at, element).bare(element.id) {
                element = element.with(*inner);
            }
            let is_raw = self.shared(holders[at]).is_some_and(|shared| shared.is_raw);
            let has_size = types(at, element).size(element.id).is_some_and(|size| size > 0);
            (has_size && !is_raw).then_some(Shape { element, is_indexed: true })
        });
        let is_mapped = match shapes {
            [Some(old), Some(new)] => {
                let [old, new] = [(0, old.element), (1, new.element)].map(|(at, ty)| {
                    (self.machine(holders[at].side).layouts.key(ty), types(at, ty).record(ty.id).is_some())
                });
                old.0 != new.0 && old.1 == new.1 && (is_named || !is_bytes)
            }
            _ => false,
        };
        Stretch { holders, shapes, is_mapped, shift: 0, is_named, is_bytes, is_text }
    }

    pub(super) fn strides(&self, stretch: &Stretch) -> [i64; 2] {
        [0, 1].map(|at| {
            let program = self.machine(stretch.holders[at].side).program;
            stretch.shapes[at].and_then(|it| program.types(it.element).size(it.element.id)).unwrap_or(1)
                as i64
        })
    }

    /// Whether two offsets lead to the same element or member.
    pub(super) fn is_same_place(&mut self, stretch: &Stretch, [old, new]: [Bits; 2]) -> Bits {
        let [old_stride, new_stride] = if stretch.is_mapped { self.strides(stretch) } else { [1, 1] };
        if let (Some(old), Some(new), true) = (self.known(old), self.known(new), stretch.is_mapped) {
            let parts = self.parts(stretch, 0, old);
            let moved = |part| Some(self.counterpart(stretch, 0, part)?.start + old - part.start);
            let member = parts.first().and_then(moved);
            let is_same_element = old % old_stride == 0 && old / old_stride * new_stride == new;
            return Bits::Known((is_same_element || member == Some(new)).into());
        }
        let old = self.terms().on_offsets(BinaryOp::Mul, old, Bits::offset(new_stride));
        let new = self.terms().on_offsets(BinaryOp::Mul, new, Bits::offset(old_stride));
        self.terms().on_offsets(BinaryOp::Eq, old, new)
    }

    /// Compares what a view shows of two objects, through pointers at these offsets.
    pub(super) fn contents(&mut self, subject: Subject, stretch: Stretch, offsets: [Bits; 2], view: &View) {
        let starts = self.known(offsets[0]).zip(self.known(offsets[1])).map(|(old, new)| [old, new]);
        let is_onward = view.depth != Depth::Whole || (stretch.is_text && !stretch.is_named);
        let from = starts.filter(|_| is_onward).unwrap_or([-FAR; 2]);
        let length = match (view.depth, starts) {
            (Depth::Nothing, _) => return,
            (Depth::Bytes(size), Some(_)) => Some(size),
            (Depth::Text(Some(limit)), Some(_)) => Some(Bits::Known(limit as u64)),
            _ => None,
        };
        let size = self.size(stretch.holders[0]).filter(|_| !stretch.is_named);
        let ends = length.map(|length| self.terms().on_offsets(BinaryOp::Add, Bits::offset(from[0]), length));
        let ends: Vec<_> = ends.into_iter().chain(size).collect();
        let until = [0, 1].map(|at| {
            let own_size = self.size(stretch.holders[at]).and_then(|size| self.known(size));
            let window = length.and_then(|it| self.known(it)).filter(|it| *it >= 0);
            let window = window.map(|it| from[at].saturating_add(it));
            own_size.into_iter().chain(window).fold(FAR, i64::min)
        });
        let text_start = starts.filter(|_| matches!(view.depth, Depth::Text(_))).map(|starts| starts[0]);
        let limits = Limits { ends, until, text_start };
        if let (true, Some(starts)) = (stretch.is_mapped && stretch.is_bytes, starts) {
            // The callee sees members in other places, though none was written.
            let (machine, element) =
                (self.machine(stretch.holders[0].side), stretch.shapes[0].map(|it| it.element));
            let untyped = machine.program.type_of(machine.entry);
            let member = span_at(machine, element, starts[0], untyped).1.map(|size| size as i64);
            let span = length.and_then(|it| self.known(it)).or(member).unwrap_or(self.strides(&stretch)[0]);
            let bytes = Stretch { is_mapped: false, shift: starts[1] - starts[0], ..stretch };
            let ranges = [vec![(starts[0], starts[0].saturating_add(span))], vec![]];
            self.ranges(subject, &bytes, ranges, &limits, view);
            if starts == [0, 0] || is_onward {
                return;
            }
        }
        let [old, new] = stretch.holders;
        let is_one_block = old.object == new.object
            && stretch.shift == 0
            && stretch.holders.iter().all(|it| self.is_heap(*it) && self.at_start(*it, view).is_some());
        let is_one = stretch.is_named || is_one_block;
        let ranges = [0, 1].map(|at| {
            if at == 1 && !is_one {
                return vec![];
            }
            let written = self.written(stretch.holders[at], is_one, view);
            written.into_iter().map(|(start, end)| (start.max(from[at]), end)).collect()
        });
        self.ranges(subject, &stretch, ranges, &limits, view);
    }

    /// Compares some bytes of one input or global.
    pub(super) fn range(&mut self, holders: [Holder; 2], ranges: [(i64, i64); 2]) {
        let stretch = self.stretch(holders, [None; 2], true);
        let limits = Limits { ends: vec![], until: [FAR; 2], text_start: None };
        self.ranges(&|| "a write".into(), &stretch, ranges.map(|range| vec![range]), &limits, &View::PLAIN);
    }

    /// An object as a scene's earlier calls or a `setup` left it.
    fn at_start(&self, holder: Holder, view: &View) -> Option<&Block> {
        self.ends[holder.side]
            .state
            .world
            .history
            .started
            .as_ref()
            .filter(|_| !view.is_argument)?
            .get(holder.object)
    }

    /// The bytes that may differ from the other version's, or lead to a block that may.
    fn written(&self, holder: Holder, is_named: bool, view: &View) -> Vec<(i64, i64)> {
        let is_shared = matches!(holder.object, ObjectId::Shared(_));
        if is_shared && (!is_named || (view.is_argument && self.has_changed(holder))) {
            return vec![(0, FAR)];
        }
        let Some(block) = self.block(holder).filter(|_| !holder.is_pristine) else { return vec![] };
        let at_start = self.at_start(holder, view).filter(|_| is_named);
        let is_own = |cell: &&Cell| {
            at_start.is_none_or(|block| !block.written.within(cell.start, cell.end).contains(cell))
                || matches!(cell.whole(), Some(Value::Pointer(to)) if self.is_heap(Holder::of(holder.side, to.object)))
        };
        block.written.all().iter().filter(is_own).map(|cell| (cell.start, cell.end)).collect()
    }

    fn ranges(
        &mut self,
        subject: Subject,
        stretch: &Stretch,
        ranges: [Vec<(i64, i64)>; 2],
        limits: &Limits,
        view: &View,
    ) {
        let (mut seen, mut text) = (FxHashSet::default(), limits.text_start.map(|start| (start, Bits::TRUE)));
        for (at, ranges) in ranges.into_iter().enumerate() {
            let shift = if at == 0 { 0 } else { stretch.shift };
            for (mut start, end) in ranges {
                let end = end.min(limits.until[at]).min(self.last_of_interest(stretch, at, start, limits));
                while start < end {
                    if !self.can_afford_a_scalar() {
                        return self.twins.doubt(format!("{} is too large to compare", subject()));
                    }
                    let (spots, next) = match stretch.is_mapped {
                        true => self.members_at(stretch, at, start, view),
                        false => self.bytes_at(stretch, start - shift, end - shift, text.is_some()),
                    };
                    start = if stretch.is_mapped { next } else { next + shift };
                    for spot in spots.into_iter().filter(|spot| seen.insert((spot.starts[0], spot.bits[0]))) {
                        if (0..2).any(|at| spot.starts[at] >= limits.until[at]) && text.is_none() {
                            continue;
                        }
                        let count = self.differences.len();
                        let is_inside = limits.ends.iter().fold(Bits::TRUE, |all, end| {
                            let is_inside =
                                self.terms().on_offsets(BinaryOp::SLt, Bits::offset(spot.starts[0]), *end);
                            self.terms().both(all, is_inside)
                        });
                        self.provided(is_inside, |this| this.spot(subject, stretch, &spot, view));
                        if let Some(text) = text.as_mut().filter(|_| self.differences.len() > count) {
                            let goes_on = self.has_no_terminator(stretch.holders[0], text, spot.starts[0]);
                            for mut it in self.differences.split_off(count) {
                                it.differs = self.terms().both(it.differs, goes_on);
                                self.differences.extend((it.differs != Bits::FALSE).then_some(it));
                            }
                            if goes_on == Bits::FALSE {
                                return;
                            }
                        }
                        let is_sure = |it: &Difference| it.differs == Bits::TRUE && it.hazard == self.hazard;
                        if self.differences[count..].iter().any(is_sure) {
                            return;
                        }
                    }
                }
            }
        }
    }

    fn can_afford_a_scalar(&mut self) -> bool {
        self.work += 1;
        let effort = &self.machine(OLD).stop.work;
        if self.work > USUAL_WORK {
            effort.spend(SURCHARGE);
        }
        self.work <= LEAST_WORK
            || (self.work <= MOST_WORK && effort.left() > 0 && self.differences.len() < MOST_DIFFERENCES)
    }

    /// Past the last write to either object, one element with no end in sight stands for all.
    fn last_of_interest(&self, stretch: &Stretch, at: usize, start: i64, limits: &Limits) -> i64 {
        if limits.until[at] < FAR && matches!(stretch.holders[at].object, ObjectId::Shared(_)) {
            return FAR;
        }
        let edges = stretch.holders.iter().filter_map(|holder| {
            let last = self.block(*holder)?.written.all().last()?;
            Some(if last.end >= FAR / 2 { last.start } else { last.end })
        });
        let [old, new] = self.strides(stretch);
        let scale = if stretch.is_mapped { (old.max(new) + old.min(new) - 1) / old.min(new) } else { 1 };
        let last = edges.fold(start.max(0), i64::max).saturating_mul(scale);
        last.saturating_add(old.max(new).max(8) * 2).saturating_add(stretch.shift.saturating_abs())
    }

    /// The next scalar of objects whose bytes correspond, and where the one after it starts.
    fn bytes_at(&mut self, stretch: &Stretch, start: i64, end: i64, is_text: bool) -> (Vec<Spot>, i64) {
        let starts = [start, start + stretch.shift];
        let cells = [0, 1].map(|at| self.cell(stretch.holders[at], starts[at]));
        let end = end.min(cells[0].end).min(cells[1].end - stretch.shift);
        if matches!(cells[0].content, Content::Unset) || self.is_same_run(stretch, cells, false) {
            return (vec![], end);
        }
        let parts = self.parts(stretch, 0, start);
        let part = parts.first().filter(|part| part.bits.is_none());
        let is_pointer = |cell: &Cell| {
            matches!(cell.whole(), Some(Value::Pointer(_))) && cell.end - cell.start <= end - start
        };
        let (scalar, ty) = match part {
            _ if is_text => (BYTE, None),
            Some(part @ Part { ty: None, .. }) => return (vec![], part.end),
            Some(Part { scalar: Some(scalar), start: own, end: own_end, ty, .. })
                if *own == start
                    && *own_end <= end
                    && (*scalar == Scalar::Pointer || !cells.iter().any(is_pointer)) =>
            {
                (*scalar, *ty)
            }
            _ if cells.iter().any(is_pointer) => (Scalar::Pointer, None),
            _ => {
                let has_bits = parts.iter().any(|part| part.bits.is_some());
                let end = if has_bits { start + 1 } else { part.map_or(end, |it| end.min(it.end)) };
                let size =
                    [8, 4, 2].into_iter().find(|size| start % size == 0 && start + size <= end).unwrap_or(1);
                (Scalar::Int { bits: size as u32 * 8, signed: false }, None)
            }
        };
        let other = self.parts(stretch, 1, starts[1]).pop();
        let other = other.filter(|part| ty.is_some() && part.scalar == Some(scalar)).and_then(|part| part.ty);
        let spot = Spot { starts, scalars: [scalar; 2], bits: [None; 2], types: [ty, other] };
        let next = start + self.twins.new.size_of(scalar) as i64;
        // One byte of a fill stands for the rest, unless the object may end among them.
        let are_fills = cells.iter().all(|cell| matches!(cell.content, Content::Fill(_)));
        (vec![spot], if are_fills { end.max(next) } else { next })
    }

    /// The members at a byte of one of the objects, each with its counterpart, and where the next starts.
    fn members_at(&mut self, stretch: &Stretch, at: usize, start: i64, view: &View) -> (Vec<Spot>, i64) {
        let (mut spots, mut next) = (vec![], start + 1);
        for part in self.parts(stretch, at, start) {
            let is_whole = part.bits.is_none() && (part.scalar.is_some() || part.ty.is_none());
            next = if is_whole { part.end } else { start + 1 };
            let Some(other) = part.ty.and_then(|_| self.counterpart(stretch, at, &part)) else {
                self.unpaired(stretch.holders[at], &part, view);
                continue;
            };
            let mut pair = [part, other];
            let within = start - pair[0].start;
            if at == 1 {
                pair.swap(0, 1);
            }
            let mut spot = match (pair[0].scalar, pair[1].scalar) {
                (Some(old), Some(new)) => Spot {
                    starts: [pair[0].start, pair[1].start],
                    scalars: [old, new],
                    bits: [pair[0].bits, pair[1].bits],
                    types: [pair[0].ty, pair[1].ty],
                },
                _ if pair.iter().any(|part| part.start + within >= part.end) => continue,
                _ => Spot {
                    starts: [pair[0].start + within, pair[1].start + within],
                    scalars: [BYTE; 2],
                    bits: [None; 2],
                    types: [None; 2],
                },
            };
            let cells = [0, 1].map(|at| self.cell(stretch.holders[at], spot.starts[at]));
            if spot.types[0].is_none()
                && cells.iter().any(|cell| matches!(cell.whole(), Some(Value::Pointer(_))))
            {
                (spot.scalars, next) =
                    ([Scalar::Pointer; 2], start + self.twins.new.size_of(Scalar::Pointer) as i64);
            }
            let is_covered = (0..2).all(|at| cells[at].end >= pair[at].end);
            spots.extend((!is_covered || !self.is_same_run(stretch, cells, true)).then_some(spot));
        }
        (spots, next)
    }

    /// A member that only one version has was written.
    fn unpaired(&mut self, holder: Holder, part: &Part, view: &View) {
        let is_written = part.ty.is_some()
            && !matches!(self.cell(holder, part.start).content, Content::Initial { .. } | Content::Unset);
        let name =
            self.place_name(holder, part.start, part.bits).unwrap_or_else(|| "a member that is gone".into());
        let place = part.within(&Input::outside("a member"));
        let hazard =
            hazard(self.machine(holder.side), Harm::Read(place), || format!("other code reads {name}"));
        if is_written && view.depth != Depth::Nothing {
            self.differs_under(hazard, &|| name.clone());
        }
    }

    fn parts(&self, stretch: &Stretch, at: usize, offset: i64) -> Vec<Part> {
        let layouts = &self.machine(stretch.holders[at].side).layouts;
        stretch.shapes[at].map_or(vec![], |shape| layouts.parts_at(shape, offset))
    }

    fn counterpart(&self, stretch: &Stretch, at: usize, part: &Part) -> Option<Part> {
        let other = self.machine(stretch.holders[1 - at].side);
        let naming = self.twins.twin(stretch.holders[at].side).own().naming;
        let is_one_version = stretch.holders[0].side == stretch.holders[1].side;
        let rename = |hop: &Hop| if is_one_version { hop.clone() } else { hop.renamed(naming) };
        other.layouts.locate(stretch.shapes[1 - at]?, part.hops.iter().map(rename).collect())
    }

    /// Whether two cells are the same part of one input, which shows that they are equal without reading it.
    fn is_same_run(&self, stretch: &Stretch, cells: [Cell; 2], is_member: bool) -> bool {
        let (Content::Initial { object: old, offset: from }, Content::Initial { object: new, offset: to }) =
            (cells[0].content, cells[1].content)
        else {
            return false;
        };
        let sources = [Holder::of(stretch.holders[0].side, old), Holder::of(stretch.holders[1].side, new)];
        if self.input_of(sources[0]) != self.input_of(sources[1]) || self.has_changed(sources[0]) {
            return false;
        }
        match self.stretch(sources, [None; 2], true).is_mapped {
            true => is_member && (from, to) == (cells[0].start, cells[1].start),
            false => from == to,
        }
    }

    fn spot(&mut self, subject: Subject, stretch: &Stretch, spot: &Spot, view: &View) {
        let items = [0, 1].map(|at| {
            let (holder, scalar) = (stretch.holders[at], spot.scalars[at]);
            let value = self.read(holder, spot.starts[at], scalar, spot.bits[at]);
            Item { side: holder.side, value, scalar, ty: spot.types[at] }
        });
        let is_plainly_same = matches!((items[0].value, items[1].value), (Value::Bits(old), Value::Bits(new))
            if items[0].scalar == items[1].scalar && self.bits(items[0].side, old) == self.bits(items[1].side, new));
        if is_plainly_same {
            return;
        }
        let at = usize::from(stretch.holders[1].side != OLD && stretch.is_named);
        let name = self.place_name(stretch.holders[at], spot.starts[at], spot.bits[at]);
        let subject = || match &name {
            Some(name) if stretch.is_named && !view.is_argument => name.clone(),
            Some(name) => format!("{name} in {}", subject()),
            None => format!("byte {} of {}", spot.starts[0], subject()),
        };
        self.items(&subject, items, &View { depth: Depth::Whole, is_nested: true, ..view.clone() });
    }

    /// Whether a string goes on to a byte. `text` has how far that has been worked out, and the answer there.
    fn has_no_terminator(&mut self, holder: Holder, text: &mut (i64, Bits), until: i64) -> Bits {
        while text.0 < until && text.1 != Bits::FALSE && self.work <= MOST_WORK {
            if let Value::Bits(byte) = self.read(holder, text.0, BYTE, None) {
                let byte = self.bits(holder.side, byte);
                let goes_on = self.terms().is_nonzero(8, byte);
                text.1 = self.terms().both(text.1, goes_on);
            }
            (text.0, self.work) = (text.0 + 1, self.work + 1);
        }
        text.1
    }
}
