//! Globals and inputs. A symbolic machine says what each one is, once, and the sample says what it holds.

use std::ops::Range;
use std::rc::Rc;

use pathlens_ir::{Access, Data, Definition, Function, Scalar, SymbolRef, Type};
use pathlens_solver::{Model, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::{Life, Mark, NO_LIMIT, Object, SHARED, address, address_of, moved, split};
use super::sample::{Source, number_in};
use super::seeds::Pending;
use super::spans::Spans;
use super::{End, Engine, Flow, Gene, Key, Read, Reading, Sample};
use crate::inputs::{Kind, Provenance, Shared};
use crate::machine::Machine;
use crate::memory::inputs::tables::tables_for;
use crate::memory::outside::visit::global_of;
use crate::run::preludes::first_state;
use crate::state::{Extent, State};
use crate::value::{Bits, ObjectId, Pointer, Value};
use crate::{Input, Root, Route, price};

/// Constant data up to this size may be what an input is compared with.
const LONGEST_WORD: usize = 40;
const LONGEST_LIST: usize = 300;

pub(super) struct Inputs<'p> {
    pub vm: Machine<'p>,
    /// It stays at the entry, and has read every pointer that any run has.
    pub state: State<'p>,
    pub genes: Vec<Gene>,
    keys: FxHashMap<Input, Key>,
    /// By the object's number.
    nodes: Vec<Option<Node>>,
    /// What the pointer at an address of an input leads to.
    targets: FxHashMap<u64, Option<Pointer>>,
    pub tables: FxHashMap<Key, Vec<SymbolRef>>,
    truths: FxHashMap<u64, bool>,
    views: FxHashSet<(u64, pathlens_ir::TypeRef)>,
    pub spans: Spans,
    pub texts: Vec<&'p [u8]>,
    lengths: Model,
    pub sample: Sample,
    /// The values of a seed that have yet to become parts of the sample.
    pub pending: Pending,
    /// Whether the last seed had one with no place here, as a member of a type that its object is only cast to.
    pub has_lost_a_value: bool,
    pub reads: Vec<Read>,
    pub last_null: Option<Key>,
    /// By the number of the object that it would lead to, each pointer that this run has read.
    pointers: FxHashMap<usize, u64>,
    links: u64,
    links_key: Option<Key>,
}

#[derive(Clone, Copy)]
struct Node {
    key: Key,
    extent: Extent,
    /// The parameter that `extent` goes by.
    length: Option<Var>,
    /// Whether the pointer that leads to it is null, and whether it is so where no part says. `None` for a link.
    null: Option<(Key, Option<bool>)>,
    data: Option<SymbolRef>,
    /// The part that chooses among the constants which it may be.
    table: Option<Key>,
    is_input: bool,
}

pub(super) fn object_of(number: usize) -> ObjectId {
    ObjectId::Shared((number as u32).wrapping_sub(1))
}

impl<'p> Inputs<'p> {
    pub(super) fn new(mut vm: Machine<'p>, function: &'p Function) -> Self {
        let state = first_state(&mut vm, function);
        let (genes, keys, nodes, targets, truths, views, spans, texts, lengths) = Default::default();
        let (sample, pending, reads, last_null, pointers, links, links_key, tables) = Default::default();
        Self {
            vm,
            state,
            genes,
            keys,
            nodes,
            targets,
            tables,
            truths,
            views,
            spans,
            texts,
            lengths,
            sample,
            pending,
            has_lost_a_value: false,
            reads,
            last_null,
            pointers,
            links,
            links_key,
        }
    }

    pub(super) fn reset(&mut self) {
        self.reads.clear();
        self.pointers.clear();
        (self.last_null, self.links) = (None, 0);
    }

    pub(super) fn key(&mut self, input: &Input) -> Key {
        *self.keys.entry(input.clone()).or_insert_with(|| {
            let (input, initial) = (input.clone(), Rc::default());
            self.genes.push(Gene {
                input,
                source: Source::Links,
                stride: 0,
                is_text: false,
                length: None,
                initial,
                layout: None,
            });
            Key(self.genes.len() as u32 - 1)
        })
    }

    /// The key of a part that is no object.
    pub(super) fn define(&mut self, input: &Input, source: Source, stride: usize) -> Key {
        let key = self.key(input);
        let gene = &mut self.genes[key.0 as usize];
        (gene.source, gene.stride, gene.layout) = (source, stride, Some(stride as u64));
        key
    }

    pub(super) fn part(&mut self, key: Key) -> &Rc<Vec<u8>> {
        if !self.pending.is_empty() {
            self.settle_pending(key);
        }
        self.sample.get(key).unwrap_or(&self.genes[key.0 as usize].initial)
    }

    /// A small part that is no object.
    pub(super) fn number(&mut self, key: Key, size: u8, reading: Reading) -> u64 {
        self.reads.push(Read { key, offset: 0, size, reading });
        number_in(self.part(key), 0, size.into())
    }

    /// A parameter that is only read once needs no place in memory.
    pub(super) fn integer(&mut self, address: u64, size: u8) -> Flow<u64> {
        let key = self.node(split(address).0)?.key;
        let bytes = self.number(key, size, Reading::Integer).to_le_bytes();
        Ok(self.vm.program.target().number(bytes.into_iter().take(size.into())) as u64)
    }

    fn known(&self, number: usize) -> Option<&Node> {
        self.nodes.get(number)?.as_ref()
    }

    pub(super) fn is_text(&self, number: usize) -> bool {
        self.known(number).is_some_and(|node| node.extent == Extent::Terminated)
    }

    pub(super) fn place_of(&self, address: u64) -> Option<(Key, usize)> {
        let (number, offset) = split(address);
        Some((self.known(number)?.key, offset as usize))
    }

    /// What an object held when the run began.
    pub(super) fn initial(&self, number: usize) -> &[u8] {
        self.known(number)
            .map_or(&[], |node| self.sample.get(node.key).unwrap_or(&self.genes[node.key.0 as usize].initial))
    }

    /// The pointer that was at an address when the run began, if the run has read it.
    pub(super) fn initial_pointer(&self, address: u64) -> Option<u64> {
        let target = address_of((*self.targets.get(&address)?)?.object).ok()?;
        Some(self.pointers.get(&split(target).0).copied().unwrap_or(target))
    }

    pub(super) fn note_sequence(&mut self, number: usize) {
        let key = self.known(number).map(|node| node.key).filter(|key| self.genes[key.0 as usize].stride > 0);
        self.reads.extend(key.map(|key| Read { key, offset: 0, size: 0, reading: Reading::Sequence }));
    }

    /// True for a `bool`.
    pub(super) fn note_number(&mut self, address: u64, size: u8, access: Access) -> Flow<bool> {
        let ((key, offset), vm) = (self.place_of(address).ok_or(End::Unsupported)?, &self.vm);
        let is_truth = size == 1
            && access.bits.is_none()
            && *self.truths.entry(address).or_insert_with(|| {
                let leaves = vm.leaves_of(
                    &self.state,
                    object_of(split(address).0),
                    offset as i64..offset as i64 + 1,
                    1,
                );
                leaves.first().is_some_and(|it| {
                    it.bits.is_none() && *vm.program.types(it.ty).bare(it.ty.id) == Type::Bool
                })
            });
        let number = match access.ty {
            Scalar::Float { bits: bits @ 65.. } => Reading::WideFloat(bits as u8),
            Scalar::Float { .. } => Reading::Float,
            _ => Reading::Integer,
        };
        if size > 8 && number == Reading::Integer {
            self.reads.push(Read { key, offset: offset as u32 + 8, size: size - 8, reading: number });
        }
        self.reads.push(Read {
            key,
            offset: offset as u32,
            size: size.min(8),
            reading: if is_truth { Reading::Truth } else { number },
        });
        Ok(is_truth)
    }

    pub(super) fn view(&mut self, address: u64, ty: pathlens_ir::TypeRef) {
        let (number, offset) = split(address);
        if self.views.len() < SHARED && self.views.insert((address, ty)) {
            let pointer = Pointer { object: object_of(number), offset: Bits::offset((offset as i32).into()) };
            self.vm.view(&mut self.state, pointer.into(), ty);
        }
    }

    fn node(&mut self, number: usize) -> Flow<Node> {
        if let Some(node) = self.known(number) {
            return Ok(*node);
        }
        let (object, program) = (object_of(number), self.vm.program);
        let shared = self.vm.inputs.object(object).ok_or(End::Unsupported)?.clone();
        let data = global_of(&self.vm, object);
        let is_anchor = self.spans.ends.contains_key(&shared.input) && shared.kind == Kind::Pointee;
        let extent = if is_anchor { Extent::Unknown } else { shared.extent };
        let length = if let Extent::Counted { total: Bits::Term(total), .. } = extent {
            self.vm.terms.variables(total).first().copied()
        } else {
            None
        };
        let (key, null) = (self.key(&shared.input), self.null_of(object, &shared)?);
        let tables = tables_for(&self.vm, object);
        let table = (!tables.is_empty())
            .then(|| self.define(&shared.input.then(Route::Address), Source::Table(object), 0));
        self.tables.extend(table.zip(Some(tables)));
        let node = Node { table, key, extent, length, null, data, is_input: self.vm.inputs.is_input(object) };
        let (types, length) = (program.types(shared.element), self.length_of(&shared, length));
        let is_number =
            matches!(types.scalar(shared.element.id), Some(Scalar::Int { .. } | Scalar::Float { .. }));
        let is_bytes = shared.provenance == Provenance::Byte
            || (shared.is_raw && matches!(shared.kind, Kind::Variable(Root::CallOutput { .. })));
        let is_sequence = shared.is_indexed && !shared.is_single && (is_number || is_bytes);
        self.genes[key.0 as usize] = Gene {
            input: shared.input.clone(),
            source: Source::Object(object),
            stride: if is_sequence {
                types.size(shared.element.id).unwrap_or(1).clamp(1, 8) as usize
            } else {
                0
            },
            is_text: extent == Extent::Terminated,
            length,
            initial: data
                .and_then(|at| data_of(&self.vm, at))
                .map(|it| it.bytes.clone())
                .unwrap_or_default()
                .into(),
            layout: Some(self.vm.layouts.key(shared.element)),
        };
        self.nodes.resize(self.nodes.len().max(number + 1), None);
        Ok(*self.nodes[number].insert(node))
    }

    fn null_of(&mut self, object: ObjectId, shared: &Shared) -> Flow<Option<(Key, Option<bool>)>> {
        let links = self.vm.links_to(object);
        if links > LONGEST_LIST {
            return Err(End::Unsupported);
        }
        let is_null = (links == 0).then(|| shared.null.eval(&self.vm.terms, &Model::default()) != 0);
        Ok(shared
            .null
            .term()
            .map(|_| (self.define(&shared.input.then(Route::IsNull), Source::Null, 0), is_null)))
    }

    /// The parameter that counts an object's elements, or else how far into it a second pointer leads.
    fn length_of(&mut self, shared: &Shared, parameter: Option<Var>) -> Option<Read> {
        let (key, size) = match parameter {
            Some(var) => (
                self.key(&self.vm.inputs.identity(var).clone()),
                self.vm.size_of(self.vm.inputs.variable(var).ty).min(8),
            ),
            None => {
                let loose = self.spans.ends.get(&shared.input)?;
                (
                    self.define(
                        &Route::Distance(loose.clone(), shared.input.clone()).into(),
                        Source::Distance,
                        0,
                    ),
                    4,
                )
            }
        };
        Some(Read { key, offset: 0, size: size as u8, reading: Reading::Integer })
    }

    /// In bytes.
    fn size_of(&mut self, node: Node) -> u32 {
        let text =
            |this: &mut Self| this.part(node.key).iter().take_while(|byte| **byte != 0).count() as i64 + 1;
        let size = match node.extent {
            Extent::Sized(total) | Extent::Counted { total, .. } => {
                if let Some((var, length)) = node.length.zip(self.genes[node.key.0 as usize].length) {
                    let target = self.vm.program.target();
                    let value = target.number(
                        number_in(self.part(length.key), 0, 8)
                            .to_le_bytes()
                            .into_iter()
                            .take(length.size.into()),
                    );
                    self.lengths.set(var, value);
                }
                let may_go_on = matches!(node.extent, Extent::Counted { or_terminated: true, .. });
                (total.eval(&self.vm.terms, &self.lengths) as i64).max(if may_go_on { text(self) } else { 0 })
            }
            Extent::Terminated => text(self),
            Extent::Unknown => NO_LIMIT.into(),
        };
        size.min(NO_LIMIT.into()) as u32
    }

    /// The address of the constant that an object is, if it is one.
    fn table(&mut self, node: Node) -> Flow<Option<u64>> {
        let Some(key) = node.table else { return Ok(None) };
        let choice = number_in(self.part(key), 0, 1) as usize;
        let (table, count) = (self.tables[&key].get(choice).copied(), self.tables[&key].len() as u8);
        self.reads.push(Read { key, offset: 0, size: 1, reading: Reading::Table(count, table.is_some()) });
        table.map(|it| address_of(self.vm.symbol_object(it))).transpose()
    }

    /// Whether a stream has no more lines. That is no null pointer which a later fault could be put down to.
    pub(super) fn is_at_end(&mut self, key: Key) -> bool {
        let (last_null, is_at_end) = (self.last_null, self.is_null(key, None));
        self.last_null = last_null;
        is_at_end
    }

    fn is_null(&mut self, key: Key, usually: Option<bool>) -> bool {
        let is_null = self.part(key).first().map(|it| it & 1 == 1).or(usually).unwrap_or_else(|| {
            let links =
                self.links_key.unwrap_or_else(|| self.define(&Input::outside("links"), Source::Links, 0));
            (self.links_key, self.links) = (Some(links), self.links + 1);
            self.links
                > if self.links == 1 {
                    self.number(links, 2, Reading::Links)
                } else {
                    number_in(self.part(links), 0, 2)
                }
        });
        self.reads.push(Read { key, offset: 0, size: 1, reading: Reading::Null(is_null) });
        self.last_null = if is_null { Some(key) } else { self.last_null };
        is_null
    }
}

fn data_of<'p>(vm: &Machine<'p>, at: SymbolRef) -> Option<&'p Data> {
    if let Definition::Data(data) = &vm.program.symbol(at).definition { Some(data) } else { None }
}

impl Engine<'_> {
    /// Brings a shared object into the run.
    pub(super) fn touch(&mut self, number: usize) -> Flow {
        if self.progress.is_past_inventions && self.is_invented(number) {
            return Err(End::Invalid);
        }
        let node = self.inputs.node(number)?;
        let (size, gene) = (self.inputs.size_of(node), self.gene(node.key));
        let (is_sequence, shared) = (gene.stride > 0, self.inputs.vm.inputs.object(object_of(number)));
        let element = shared.map(|it| it.element);
        let data =
            node.data.filter(|_| !node.is_input).and_then(|at| Some((at, data_of(&self.inputs.vm, at)?)));
        if let Some((_, data)) = data.filter(|(at, data)| data.is_read_only || !self.program.is_written(*at))
        {
            let (start, text) = (self.memory.constant(number, size)?, &data.bytes[..]);
            let text = text.strip_suffix(&[0]).unwrap_or(text);
            self.inputs.texts.extend(
                ((1..=LONGEST_WORD).contains(&text.len()) && data.addresses.is_empty()).then_some(text),
            );
            return self.fill(number, start, 0..size as usize);
        }
        if !node.is_input && data.is_none() {
            return Err(End::Unsupported);
        }
        // Arguments of two types may have one input.
        self.inputs.genes[node.key.0 as usize].source = Source::Object(object_of(number));
        let has_unread = node.is_input && !is_sequence;
        let rest = if has_unread { Mark::UNREAD } else { Mark::SET };
        self.memory.objects[number] =
            Object { size, life: Life::Shared, rest, is_sequence, has_unread, element, ..Object::default() };
        self.memory.touched.push(number);
        Ok(())
    }

    /// Gives some bytes of a shared object, which starts at this place in the array, their first values.
    pub(super) fn fill(&mut self, number: usize, start: usize, range: Range<usize>) -> Flow {
        let node = self.inputs.node(number)?;
        let part = self.inputs.part(node.key);
        let given = part.get(range.start..range.end.min(part.len())).unwrap_or_default();
        self.memory.bytes[start + range.start..][..given.len()].copy_from_slice(given);
        let Some((at, data)) =
            node.data.filter(|_| !node.is_input).and_then(|at| Some((at, data_of(&self.inputs.vm, at)?)))
        else {
            return Ok(());
        };
        let size = self.inputs.vm.size_of(Scalar::Pointer) as usize;
        for pointer in data.addresses.iter().filter(|it| range.contains(&(it.at as usize + size - 1))) {
            let target =
                address_of(self.inputs.vm.symbol_object(self.program.resolve(at.unit, pointer.symbol)))?;
            self.put(start + pointer.at as usize, moved(target, pointer.addend), Scalar::Pointer);
        }
        Ok(())
    }

    /// The value of the pointer at an address of an input.
    pub(super) fn pointer_input(&mut self, place: u64) -> Flow<u64> {
        let (inputs, (number, offset)) = (&mut self.inputs, split(place));
        let target = *inputs.targets.entry(place).or_insert_with(|| {
            self.work += price::CONCRETE_INPUT;
            let value =
                inputs.vm.read_initial(&mut inputs.state, object_of(number), offset.into(), Scalar::Pointer);
            if let Value::Pointer(target) = value { Some(target) } else { None }
        });
        let Some(Pointer { object, offset: Bits::Known(offset) }) = target else {
            return Err(End::Unsupported);
        };
        Ok(moved(self.pointer_to(split(address_of(object)?).0)?, offset as i64))
    }

    fn pointer_to(&mut self, number: usize) -> Flow<u64> {
        if let Some(known) = self.inputs.pointers.get(&number) {
            return Ok(*known);
        }
        let node = self.inputs.node(number)?;
        let Some((null, usually)) = node.null else { return Ok(address(number)) };
        let own = &self.inputs.genes[node.key.0 as usize].input;
        let pointer = match self.inputs.spans.anchors.get(own).cloned() {
            Some(anchor) => self.pointer_into(number, own.clone(), anchor)?,
            None if self.inputs.is_null(null, usually) => 0,
            None => self.inputs.table(node)?.unwrap_or(address(number)),
        };
        self.inputs.pointers.insert(number, pointer);
        Ok(pointer)
    }

    fn pointer_into(&mut self, number: usize, own: Input, anchor: Input) -> Flow<u64> {
        let start = match (self.inputs.vm.inputs.objects_of(&anchor).first(), anchor.route()) {
            (Some(object), _) => self.pointer_to(split(address_of(*object)?).0)?,
            (None, Route::Target(pointer)) => self
                .inputs
                .address_in_object(pointer)
                .map_or(Err(End::Unsupported), |it| self.pointer_input(it))?,
            (None, _) => return Err(End::Unsupported),
        };
        let key = self.inputs.define(&Route::Distance(own, anchor).into(), Source::Distance, 0);
        let stride = self.inputs.vm.stride_of(&self.inputs.state, object_of(number));
        let distance = self.inputs.number(key, 4, Reading::Integer) as i32;
        self.work += price::CONCRETE_RUN;
        Ok(if start == 0 { 0 } else { moved(start, i64::from(distance).saturating_mul(stride as i64)) })
    }
}
