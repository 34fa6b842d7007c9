//! What shared objects hold at the start: constant data, or inputs made on first reading.

use std::borrow::Cow;
use std::ops::Range;

use pathlens_flow::names_a_length;
use pathlens_ir::{Data, Definition, Instruction, Operand, Scalar, SymbolRef, Terminator, Type, TypeRef};
use pathlens_solver::{Node, Var, mask};

use super::sentinels::follow_sentinel;
use crate::inputs::{InputScalar, Kind, Leaf, Provenance, Shared, Variable, leaves, spell_steps};
use crate::machine::{Machine, Start, start};
use crate::memory::outside::guesses::{doubt_extent, may_be_set, merged_into};
use crate::state::{Cell, Cells, Content, Extent, State};
use crate::tree::trail::Event;
use crate::value::{BYTE, Bits, Calculator, ObjectId, Pointer, Value};
use crate::{Label, Root, Route, Step};

/// More than any union offers for a few bytes.
const MOST_CANDIDATES: usize = 256;

impl<'p> Machine<'p> {
    pub fn read_initial(
        &mut self,
        state: &mut State<'p>,
        object: ObjectId,
        offset: i64,
        ty: Scalar,
    ) -> Value {
        let size = self.size_of(ty);
        if let Some(Kind::Constant { symbol, .. }) = self.inputs.kind(object) {
            return self.read_constant(state, *symbol, offset, ty);
        }
        let end = offset + size as i64;
        loop {
            let initial = state.memory.get(object).map(|block| &block.initial);
            if let Some(value) = initial.and_then(|cells| cells.exact(offset, size)) {
                return value;
            }
            let whole = vec![Cell { start: offset, end, content: Content::Unset }];
            let cells = initial.map_or(whole, |cells| cells.cover(offset, end, |_| Content::Unset));
            let Some(gap) = cells.iter().find(|cell| matches!(cell.content, Content::Unset)) else {
                return self.assemble(state, &cells, ty);
            };
            let cell = self.make_cell(state, object, gap.start..gap.end, ty);
            let Some(block) = self.block_mut(state, object) else { return Value::Unset };
            block.initial.put(cell);
        }
    }

    /// The scalars of an object in a range, the likeliest reading of its bytes first.
    pub fn leaves_of(
        &self,
        state: &State<'p>,
        object: ObjectId,
        range: Range<i64>,
        limit: usize,
    ) -> Vec<Leaf> {
        let (element, indexed) = match (self.inputs.object(object), state.memory.get(object)) {
            (Some(shared), _) => (Some(shared.element), shared.is_indexed),
            (None, block) => (block.and_then(|block| block.element), true),
        };
        let mut found = element
            .map_or(vec![], |element| leaves(self.program, element, (0, indexed), range.clone(), limit));
        let declared = found.len();
        let object = self.inputs.object(object).and_then(|shared| shared.origin).unwrap_or(object);
        for (_, offset, element) in state.memory.views.iter().rev().filter(|(viewed, ..)| *viewed == object) {
            for mut leaf in leaves(self.program, *element, (*offset, true), range.clone(), limit) {
                leaf.steps.insert(0, Step::View { offset: *offset, element: *element });
                found.push(leaf);
            }
        }
        if found.len() > declared {
            // A cast to a larger struct explains an offset better than a later element of the smaller one.
            found.sort_by_key(|leaf| matches!(leaf.steps[..], [Step::View { .. }, Step::Index(index), ..] | [Step::Index(index), ..] if index != 0));
        }
        found
    }

    /// The C expression for a scalar of an object.
    pub fn leaf_name(&self, shared: &Shared, steps: &[Step]) -> String {
        let pointer = shared.pointer_name();
        let (base, steps) = match steps {
            [Step::Byte(offset)] => return format!("((unsigned char *){pointer})[{offset}]"),
            [Step::View { offset, element }, rest @ ..] => {
                let ty =
                    self.program.types(*element).declare(element.id, "*").unwrap_or_else(|| "void *".into());
                let base = if *offset == 0 { pointer } else { format!("((char *){pointer} + {offset})") };
                (format!("(({ty}){base})"), rest)
            }
            _ if shared.kind == Kind::Pointee => (pointer, steps),
            _ => return format!("{}{}", shared.name, spell_steps(steps)),
        };
        match steps {
            [Step::Index(0)] if shared.is_single => format!("*{base}"),
            [Step::Index(0), Step::Field(field), rest @ ..] if shared.length_name.is_none() => {
                format!("{base}->{field}{}", spell_steps(rest))
            }
            _ => format!("{base}{}", spell_steps(steps)),
        }
    }

    /// An input that covers the start of a gap, and overlaps none that the path has already read.
    fn make_cell(
        &mut self,
        state: &mut State<'p>,
        object: ObjectId,
        gap: Range<i64>,
        wanted: Scalar,
    ) -> Cell {
        let mut candidates = self.leaves_of(state, object, gap.start..gap.start + 1, MOST_CANDIDATES);
        let taken = state.memory.get(object).map(|block| &block.initial);
        let is_free =
            |leaf: &Leaf| taken.is_none_or(|cells| cells.within(leaf.offset, leaf.end()).is_empty());
        candidates.retain(|leaf| leaf.bits.is_some() || is_free(leaf));
        let is_text = self.inputs.object(object).is_some_and(|shared| {
            shared.extent == Extent::Terminated || shared.provenance == Provenance::Byte
        });
        let is_pointer = |leaf: &Leaf| leaf.scalar == Scalar::Pointer && leaf.offset == gap.start;
        if wanted == Scalar::Pointer && !is_text && !candidates.iter().any(is_pointer) {
            candidates.extend(self.untyped_pointer(gap.clone()));
        }
        // Of a union's pointers, a string is taken only for use as one: it can hold no pointer, and ends at a zero.
        let wants_text = candidates.iter().filter(|it| is_pointer(it)).count() > 1 && self.loads_text(state);
        let best = candidates.iter().min_by_key(|leaf| {
            let fits = leaf.offset == gap.start && leaf.end() == gap.end && leaf.bits.is_none();
            let is_other_class = std::mem::discriminant(&leaf.scalar) != std::mem::discriminant(&wanted);
            let is_other_use =
                wanted == Scalar::Pointer && is_pointer(leaf) && self.is_string(leaf.ty) != wants_text;
            (
                (leaf.scalar == Scalar::Pointer) != (wanted == Scalar::Pointer),
                !fits,
                is_other_class,
                is_other_use,
            )
        });
        match best.cloned() {
            Some(leaf) if leaf.bits.is_some() => {
                let byte = self.bit_field_byte(state, object, gap.start, &candidates);
                Cell::holding(gap.start, 1, byte.into())
            }
            Some(leaf) => Cell::holding(leaf.offset, leaf.size, self.use_input(state, object, leaf)),
            None => {
                let Some(ty) = self.inputs.object(object).map(|shared| shared.element) else {
                    return Cell::holding(gap.start, 1, Value::ZERO);
                };
                let steps = vec![Step::Byte(gap.start)];
                let leaf = Leaf { offset: gap.start, size: 1, ty, scalar: BYTE, bits: None, steps };
                Cell::holding(gap.start, 1, self.use_input(state, object, leaf))
            }
        }
    }

    fn is_string(&self, ty: TypeRef) -> bool {
        let types = self.program.types(ty);
        types.pointee(ty.id).is_some_and(|to| types.is_plain_char(to))
    }

    /// Whether the running instruction loads a pointer that its block goes on to use as a string.
    fn loads_text(&self, state: &State<'p>) -> bool {
        let frame = &state.frame;
        let Some(block) = frame.function.blocks.get(frame.block.index()) else { return false };
        let mut rest = block.instructions.iter().skip(frame.index).map(|(it, _)| it);
        let Some(&Instruction::Load { to, .. }) = rest.next() else { return false };
        let (mut pointer, own) = (Operand::Register(to), self.program.type_of(frame.symbol));
        for instruction in rest {
            match instruction {
                Instruction::Copy { to, value: from } | Instruction::Offset { to, base: from, .. }
                    if *from == pointer =>
                {
                    pointer = Operand::Register(*to)
                }
                Instruction::Load { address, access, .. } | Instruction::Store { address, access, .. }
                    if *address == pointer =>
                {
                    return self.size_of(access.ty) == 1;
                }
                Instruction::Call(call) if instruction.operands().contains(&pointer) => {
                    return call
                        .arguments
                        .iter()
                        .any(|(it, ty)| *it == pointer && self.is_string(own.with(*ty)));
                }
                _ => {}
            }
        }
        let returns = self.program.types(own).signature(own.id).map(|it| own.with(it.returns));
        matches!(block.terminator.0, Terminator::Return(Some(it)) if it == pointer)
            && returns.is_some_and(|it| self.is_string(it))
    }

    /// One byte, made of the parts of the bit-fields that lie in it.
    fn bit_field_byte(&mut self, state: &mut State<'p>, object: ObjectId, at: i64, leaves: &[Leaf]) -> Bits {
        let (mut byte, mut filled) = (Bits::Known(0), 0);
        let is_big_endian = self.program.target().is_big_endian;
        let mut fields: Vec<_> = leaves.iter().filter_map(|leaf| Some((leaf, leaf.bits?))).collect();
        if is_big_endian {
            fields.reverse();
        }
        for (leaf, field) in fields {
            let rank =
                if is_big_endian { at + 1 - leaf.offset - field.bytes() as i64 } else { leaf.offset - at };
            let first_bit = rank * 8 + i64::from(field.shift);
            let (low, high) = (first_bit.max(0) as u32, (first_bit + i64::from(field.width)).min(8) as u32);
            if let (true, Value::Bits(value)) = (low >= filled, self.use_input(state, object, leaf.clone())) {
                let part =
                    self.terms.slice(value, field.width, (i64::from(low) - first_bit) as u32, high - low);
                byte = self.terms.join(Bits::Known(0), low - filled, byte, filled);
                byte = self.terms.join(part, high - low, byte, low);
                filled = high;
            }
        }
        self.terms.cast(byte, filled.max(1), 8, false)
    }

    fn use_input(&mut self, state: &mut State<'p>, object: ObjectId, leaf: Leaf) -> Value {
        let key = (object, leaf.steps.clone());
        let id = match self.inputs.scalar_ids.get(&key) {
            Some(id) => *id,
            None => {
                let Some(shared) = self.inputs.object(object).cloned() else { return Value::Unset };
                let input = self.make_input(state, object, &shared, leaf);
                self.inputs.scalars.push(input);
                *self.inputs.scalar_ids.entry(key).or_insert(self.inputs.scalars.len() as u32 - 1)
            }
        };
        self.trails.push(&mut state.trail, Event::Input(id));
        let value = self.inputs.scalar(id).value;
        follow_sentinel(self, state, value);
        value
    }

    fn make_input(
        &mut self,
        state: &mut State<'p>,
        object: ObjectId,
        shared: &Shared,
        leaf: Leaf,
    ) -> InputScalar {
        let label = Label {
            input: self.input_at(shared, leaf.offset, leaf.size, leaf.bits),
            name: self.leaf_name(shared, &leaf.steps),
        };
        let global = match &shared.kind {
            Kind::Variable(Root::Global(key)) => self.program.find(key),
            _ => None,
        };
        let storage =
            leaf.bits.map_or(leaf.scalar, |_| Scalar::Int { bits: leaf.size as u32 * 8, signed: false });
        let initial =
            global.map_or(Value::Unset, |global| self.read_constant(state, global, leaf.offset, storage));
        let initial_target =
            if let Value::Pointer(to) = initial { self.inputs.kind(to.object) } else { None };
        let is_function = matches!(initial_target, Some(Kind::Function(_)));
        let starts_anew = global.zip(self.scrutiny.as_ref()).is_some_and(|(global, scrutiny)| {
            start(self) == Start::BeforeAnyWrite && scrutiny.starts_anew(&self.layouts, global, &leaf)
        });
        let (value, variable) = match (leaf.scalar, self.program.types(leaf.ty).pointee(leaf.ty.id)) {
            _ if starts_anew => match (initial, leaf.bits) {
                (Value::Bits(bits), Some(field)) => {
                    (self.terms.slice(bits, self.width(storage), field.shift, field.width).into(), None)
                }
                _ => (initial, None),
            },
            (Scalar::Pointer, _) if is_function && !may_be_set(self, object, &label) => {
                self.assumptions.insert(format!("`{}` keeps its initial target", label.name));
                (initial, None)
            }
            (Scalar::Pointer, Some(pointee)) => {
                let target = label.then(Route::Target, "");
                match merged_into(self, state, &target.input) {
                    Some(pointer) => (pointer.into(), None),
                    None => {
                        let pointee = self.completed(leaf.ty.with(pointee));
                        let mut target =
                            self.pointee_object(&target, object, pointee, initial == Value::ZERO);
                        if target.extent == Extent::Terminated && self.has_length_beside(shared, &leaf) {
                            target.extent = Extent::Unknown;
                        }
                        doubt_extent(self, &mut target);
                        if self.is_standard_stream(object) {
                            target.null = Bits::FALSE;
                        }
                        let null = target.null.term().map(|term| self.terms.node(term));
                        let variable = if let Some(Node::Variable(var)) = null { Some(var) } else { None };
                        (Pointer::to(self.add_object(target)).into(), variable)
                    }
                }
            }
            _ => {
                // What lies before a caller's pointer is a header, which the program's own code has filled.
                let is_header = leaf.offset < 0
                    && matches!(shared.provenance, Provenance::Byte | Provenance::Plain)
                    && !state.memory.spanned.contains(&object);
                let provenance = if is_header { Provenance::State } else { shared.provenance };
                let (bits, variable) = self.number_input(&label, shared, &leaf, initial, provenance);
                (bits.into(), variable)
            }
        };
        InputScalar { input: label.input, name: label.name.into(), object, leaf, value, variable }
    }

    /// The same bits of untyped memory, made of a variable for each byte, whatever pieces another version reads.
    fn split_into_bytes(&mut self, label: &Label, provenance: Provenance) -> Option<Bits> {
        let Route::Bits(of, first, width) = label.input.route() else { return None };
        self.scrutiny.as_ref().filter(|scrutiny| scrutiny.premises().splits_bytes)?;
        let (mut joined, mut filled) = (Bits::Known(0), 0);
        for byte in first.div_euclid(8)..=(first + i64::from(*width) - 1).div_euclid(8) {
            let name = format!("{}#{}", label.name, filled / 8);
            let label = Label { input: Route::Bits(of.clone(), byte * 8, 8).into(), name };
            let byte = self.plain_variable(&label, 8, false, provenance);
            joined = self.append((joined, filled), (byte, 8));
            filled += 8;
        }
        Some(self.terms.slice(joined, filled, first.rem_euclid(8) as u32, *width))
    }

    fn number_input(
        &mut self,
        label: &Label,
        shared: &Shared,
        leaf: &Leaf,
        initial: Value,
        provenance: Provenance,
    ) -> (Bits, Option<Var>) {
        if let Some(bits) = self.split_into_bytes(label, provenance) {
            return (bits, None);
        }
        let is_byte = matches!(leaf.steps[..], [Step::Byte(_)]);
        let stored_width = leaf.bits.map_or(self.width(leaf.scalar), |field| field.width);
        let ty = match leaf.scalar {
            _ if !is_byte && *self.program.types(leaf.ty).bare(leaf.ty.id) == Type::Bool => Scalar::TRUTH,
            Scalar::Int { signed, .. } => Scalar::Int { bits: stored_width, signed },
            other => other,
        };
        let preferred = match initial {
            Value::Bits(bits) => {
                bits.constant(&self.terms).unwrap_or(0) >> leaf.bits.map_or(0, |field| field.shift)
            }
            _ => 0,
        };
        let variable = Variable { ty, declared: (!is_byte).then_some(leaf.ty), provenance };
        let var = self.variable(label, variable, preferred & mask(self.width(ty)));
        self.inputs.seeding.give_from_images(shared, leaf, var);
        let term = Bits::Term(self.terms.term_of(var));
        (self.terms.cast(term, self.width(ty), stored_width, false), Some(var))
    }

    /// Whether the struct that holds a `char *` also holds a length or a position for it.
    fn has_length_beside(&self, shared: &Shared, leaf: &Leaf) -> bool {
        let Some((Step::Field(pointer), path)) = leaf.steps.split_last() else { return false };
        let mut ty: TypeRef = shared.element;
        for step in &path[usize::from(shared.is_indexed && matches!(path, [Step::Index(_), ..]))..] {
            let types = self.program.types(ty);
            match (step, types.bare(ty.id)) {
                (Step::View { element, .. }, _) => ty = *element,
                (Step::Index(_), Type::Array { element, .. }) => ty = ty.with(*element),
                (Step::Field(name), Type::Record(record)) => {
                    let fields = &types.records[record.index()].fields;
                    let field = fields.iter().find(|field| field.name.as_ref() == Some(name));
                    ty = field.map_or(ty, |field| ty.with(field.ty));
                }
                _ => {}
            }
        }
        let types = self.program.types(ty);
        types.record(ty.id).into_iter().flat_map(|record| &record.fields).any(|field| {
            matches!(types.scalar(field.ty), Some(Scalar::Int { .. }))
                && field.name.as_ref().is_some_and(|name| names_a_length(name, pointer))
        })
    }

    /// Where the code stands is no behavior, so a comparison reads the same in its place in both versions.
    pub fn without_positions(&self, at: SymbolRef, data: &'p Data) -> Cow<'p, Data> {
        if self.scrutiny.is_none() || data.positions.is_empty() {
            return Cow::Borrowed(data);
        }
        let (mut data, is_literal) = (data.clone(), self.program.symbol(at).name.starts_with('.'));
        for range in std::mem::take(&mut data.positions).into_iter().rev() {
            let range = range.start as usize..(range.end as usize).min(data.bytes.len());
            let zeros =
                if is_literal && data.addresses.is_empty() { 0 } else { range.len().saturating_sub(1) };
            if !range.is_empty() {
                data.bytes.splice(range, std::iter::once(b'?').chain(std::iter::repeat_n(0, zeros)));
            }
        }
        Cow::Owned(data)
    }

    fn read_constant(&mut self, state: &mut State<'p>, at: SymbolRef, offset: i64, ty: Scalar) -> Value {
        let Definition::Data(data) = &self.program.symbol(at).definition else { return Value::Unset };
        let data = &*self.without_positions(at, data);
        let (end, pointer_size) = (offset + self.size_of(ty) as i64, self.size_of(Scalar::Pointer));
        let (mut cells, target) = (Cells::default(), self.program.target());
        let overlaps = |at: u64| (at as i64) < end && (at + pointer_size) as i64 > offset;
        for address in data.addresses.iter().filter(|address| overlaps(address.at)) {
            let object = self.symbol_object(self.program.resolve(at.unit, address.symbol));
            let pointer = Pointer { object, offset: Bits::offset(address.addend) };
            cells.put(Cell::holding(address.at as i64, pointer_size, pointer.into()));
        }
        if cells.all().is_empty() {
            let number = number_at(target, data, offset..end);
            return self.terms.number(self.size_of(ty) as u32 * 8, number).into();
        }
        let mut cells = cells.cover(offset, end, |_| Content::Unset);
        for cell in cells.iter_mut().filter(|cell| matches!(cell.content, Content::Unset)) {
            let size = (cell.end - cell.start) as u64;
            let bytes = self.terms.number(size as u32 * 8, number_at(target, data, cell.start..cell.end));
            *cell = Cell::holding(cell.start, size, bytes.into());
        }
        self.assemble(state, &cells, ty)
    }
}

pub fn number_at(target: &pathlens_ir::Target, data: &Data, range: Range<i64>) -> u128 {
    target.number(range.map(|at| data.bytes.get(at as usize).copied().unwrap_or(0)))
}
