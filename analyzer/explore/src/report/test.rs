//! A test: a path's inputs and effects, under one choice of values.

use pathlens_ir::{Definition, Name, Scalar, TypeRef};
use pathlens_solver::{Constraints, Model, Node, Notation, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Effect, Effects};
use crate::inputs::{Kind, Provenance, Variable, has_open_end, leaves};
use crate::machine::Machine;
use crate::memory::{Cell, Extent, LARGEST_OBJECT, Storage};
use crate::state::{Argument, State};
use crate::trail::Event;
use crate::value::{BYTE, Bits, ObjectId, Pointer, Value};
use crate::{
    Binding, Datum, Object, ObjectKind, Outcome, OutsideCall, Root, Seed, Step, Test, VolatileWrite,
};

/// A buffer is given its whole length up to this many bytes, and past that only what the path touches.
const LARGEST_BUFFER: i64 = 1 << 16;
const MOST_PARAMETER_SCALARS: usize = 64;

/// What a path read, in order.
pub(crate) struct PathInputs {
    scalars: Vec<u32>,
    variables: Vec<Var>,
}

/// A test in the making.
struct Draft<'a, 'p> {
    state: &'a State<'p>,
    effects: &'a Effects,
    model: &'a Model,
    /// The objects that the test has to mention, with the offsets that pointers into them have.
    objects: Vec<(ObjectId, i64, i64)>,
    /// The index of each among them.
    indices: FxHashMap<ObjectId, usize>,
    /// For each answer of the outside, the index of the call that gave it.
    askers: FxHashMap<ObjectId, usize>,
}

impl<'p> Machine<'p> {
    pub(crate) fn path_inputs(&mut self, state: &mut State<'p>) -> PathInputs {
        // A record or an array that is passed by value is listed even where it is not read.
        for object in self.inputs.parameters.clone() {
            let Some(ty) = self.inputs.object(object).map(|shared| shared.element) else { continue };
            if self.program.types(ty).is_aggregate(ty.id) {
                let size = self.program.types(ty).size(ty.id).unwrap_or(0) as i64;
                for leaf in leaves(self.program, ty, (0, false), 0..size, MOST_PARAMETER_SCALARS) {
                    let ty = if leaf.bits.is_some() { BYTE } else { leaf.scalar };
                    self.read_initial(state, object, leaf.offset, ty);
                }
            }
        }
        let events = self.trails.events(state.trail);
        let mut scalars: Vec<_> =
            events.filter_map(|event| if let Event::Input(id) = event { Some(id) } else { None }).collect();
        scalars.reverse();
        let mut seen = FxHashSet::default();
        scalars.retain(|id| seen.insert(*id) && !self.is_ambient(self.inputs.scalar(*id).object));
        // Parameters in their order, and the scalars of one object together.
        let (parameters, mut others) = (&self.inputs.parameters, FxHashMap::default());
        scalars.sort_by_cached_key(|id| {
            let (input, next) = (self.inputs.scalar(*id), parameters.len() + others.len());
            let position = (parameters.iter().position(|object| *object == input.object))
                .unwrap_or_else(|| *others.entry(input.object).or_insert(next));
            (position, input.leaf.offset)
        });
        let mut variables: Vec<_> =
            scalars.iter().filter_map(|id| self.inputs.scalar(*id).variable).collect();
        let mut listed = vec![false; self.terms.variable_count()];
        variables.iter().for_each(|var| listed[var.index()] = true);
        let offsets = state
            .memory
            .aliases
            .iter()
            .filter_map(|(_, to)| if let Bits::Term(term) = to.offset { Some(term) } else { None });
        for term in state.constraints.iter().chain(offsets) {
            variables.extend(
                self.terms
                    .variables(term)
                    .iter()
                    .filter(|var| !std::mem::replace(&mut listed[var.index()], true)),
            );
        }
        PathInputs { scalars, variables }
    }

    /// An input for the same path that is easier to read.
    pub(crate) fn tidy(&mut self, state: &State<'p>, inputs: &PathInputs, model: &Model) -> Model {
        let (mut distinct, mut text) = (vec![], vec![]);
        for input in inputs.scalars.iter().map(|id| self.inputs.scalar(*id)) {
            let Some((var, variable)) = input.variable.map(|var| (var, self.inputs.variable(var))) else {
                continue;
            };
            match (variable.provenance, self.notation(variable)) {
                (_, Notation::Char { .. }) => text.push(var),
                (Provenance::Plain, Notation::Signed | Notation::Unsigned) => distinct.push(var),
                _ => {}
            }
        }
        let (mut constraints, mut model) = (state.constraints.clone(), model.clone());
        for object in state.memory.ids() {
            self.shorten_string(state, object, &mut constraints, &mut model);
        }
        pathlens_solver::tidy(&self.terms, &constraints, &model, &distinct, &text)
    }

    /// Ends a string early where the path allows, since a model reads every byte that it may have.
    fn shorten_string(
        &mut self,
        state: &State<'p>,
        object: ObjectId,
        constraints: &mut Constraints,
        model: &mut Model,
    ) {
        const READABLE: i64 = 3;
        let Some(block) = state.memory.get(object).filter(|block| block.extent == Extent::Terminated) else {
            return;
        };
        for cell in block.initial.all().iter().filter(|cell| cell.start >= READABLE) {
            let Some(Value::Bits(Bits::Term(byte))) = cell.whole() else { continue };
            let Node::Variable(var) = self.terms.node(byte) else { continue };
            let mut shorter = model.clone();
            shorter.set(var, 0);
            if constraints.iter().all(|holds| self.terms.eval(holds, &shorter) != 0) {
                let zero = self.terms.constant(self.terms.bits(byte), 0);
                let is_end = self.terms.eq(byte, zero);
                constraints.push(&mut self.terms, is_end);
                *model = shorter;
                return;
            }
        }
    }

    pub(crate) fn test(
        &mut self,
        state: &mut State<'p>,
        inputs: &PathInputs,
        effects: &Effects,
        model: &Model,
    ) -> Test {
        let mut draft = Draft::new(state, effects, model);
        let mut bindings = Vec::with_capacity(inputs.scalars.len());
        for id in &inputs.scalars {
            let input = self.inputs.scalar(*id);
            let (name, steps, ty, object) =
                (input.name.to_string(), input.leaf.steps.clone(), input.leaf.ty, input.object);
            let value = match (input.value, input.variable) {
                (Value::Bits(_), Some(var)) => self.inputs.variable(var).datum(model.get(&self.terms, var)),
                (_, None) => continue,
                (pointer, _) => self.datum(&mut draft, pointer, Scalar::Pointer),
            };
            bindings.push(Binding { name, root: self.root(&mut draft, object), steps, ty, value });
        }
        let outcome = self.outcome(&mut draft);
        let objects: Vec<_> =
            draft.objects.iter().filter_map(|mention| self.object(&draft, *mention)).collect();
        // A model reads ahead, past the end that these values give a string or a buffer.
        bindings.retain(|binding| match (&binding.root, &binding.steps[..]) {
            (Root::Object(object), [Step::Index(index), ..]) => {
                objects.get(*object).is_none_or(|object| *index < object.first + object.count as i64)
            }
            _ => true,
        });
        bindings.extend(self.failed_allocations(&draft));
        let values = inputs.variables.iter().map(|var| {
            (self.terms.name(*var).clone(), self.inputs.variable(*var).datum(model.get(&self.terms, *var)))
        });
        let uses_address =
            inputs.variables.iter().any(|var| matches!(self.inputs.provenance(*var), Provenance::Address(_)));
        let is_far =
            draft.objects.iter().any(|(_, low, high)| high.saturating_sub(*low) > LARGEST_BUFFER << 8);
        let is_library_object = (state.memory.aliases.iter())
            .any(|(loose, to)| self.is_ambient(*loose) || self.is_ambient(to.object));
        let caveat = (state.world.caveat.clone())
            .or_else(|| uses_address.then(|| "the path depends on where objects lie in memory".into()))
            .or_else(|| {
                state
                    .world
                    .allocations
                    .iter()
                    .find_map(|(fails, size)| self.allocation_caveat(*fails, *size, model))
            })
            .or_else(|| is_far.then(|| "the path needs an object of more than 16 MB".into()))
            .or_else(|| is_library_object.then(|| "an input has to be an object of the C library".into()));
        let seed = Seed(values.collect());
        Test { seed, inputs: bindings, objects, outcome, caveat, ..Test::default() }
    }

    /// The test of a path that has run to its end.
    pub(super) fn finished_test(
        &mut self,
        state: &mut State<'p>,
        inputs: &PathInputs,
        effects: &Effects,
        model: &Model,
    ) -> Test {
        let test = self.test(state, inputs, effects, model);
        if state.world.allocations.is_empty() {
            return test;
        }
        let blocks = state.memory.ids().into_iter().filter_map(|object| state.memory.get(object));
        let live = blocks.filter(|block| {
            matches!(block.storage, Storage::Heap(_))
                && [block.null, block.freed].iter().all(|is_gone| is_gone.eval(&self.terms, model) == 0)
        });
        let handed_back = test.objects.iter().filter(|it| it.kind == ObjectKind::Allocated && !it.is_freed);
        Test { strands_memory: live.count() > handed_back.count(), ..test }
    }

    fn failed_allocations(&self, draft: &Draft<'_, 'p>) -> Vec<Binding> {
        let failed = draft.state.world.allocations.iter().filter_map(|(fails, _)| match *fails {
            Bits::Term(term) if self.terms.eval(term, draft.model) != 0 => {
                self.terms.variables(term).first().copied()
            }
            _ => None,
        });
        let ty = self.result_type(self.entry);
        let name = |var| self.terms.name(var).trim_end_matches(" == NULL").to_owned();
        failed
            .map(|var| Binding {
                name: name(var),
                root: Root::Environment,
                steps: vec![],
                ty,
                value: Datum::Null,
            })
            .collect()
    }

    fn allocation_caveat(&self, fails: Bits, size: Bits, model: &Model) -> Option<Name> {
        let is_large = fails.eval(&self.terms, model) == 0 && size.eval(&self.terms, model) > 1 << 28;
        is_large.then(|| "the path allocates more than 256 MB".into())
    }

    fn outcome(&mut self, draft: &mut Draft<'_, 'p>) -> Outcome {
        let effects = draft.effects;
        let mut bind = |machine: &mut Self, object: Option<ObjectId>, effect: &Effect| Binding {
            name: effect.name.clone(),
            root: object.map_or(Root::Returned, |object| machine.root(draft, object)),
            steps: effect.leaf.steps.clone(),
            ty: effect.leaf.ty,
            value: machine.datum(draft, effect.value, effect.leaf.scalar),
        };
        let returned = effects.returned.iter().map(|effect| bind(self, None, effect)).collect();
        let writes =
            effects.writes.iter().map(|(object, effect)| bind(self, Some(*object), effect)).collect();
        let (mut volatile_writes, mut after_calls) = (vec![], 0);
        for call in &effects.calls {
            after_calls += usize::from(call.is_call());
            if call.is_write {
                let value = self.argument_datum(draft, &call.arguments[0]);
                volatile_writes.push(VolatileWrite { name: call.callee.clone(), value, after_calls });
            }
        }
        let calls = (effects.calls.iter().filter(|call| call.is_call()))
            .map(|call| {
                let arguments = call.arguments.iter().map(|argument| {
                    let stream = self.standard_stream(argument).filter(|_| self.is_library(&call.callee));
                    stream.unwrap_or_else(|| self.argument_datum(draft, argument))
                });
                OutsideCall {
                    callee: call.callee.clone(),
                    signature: call.signature,
                    arguments: arguments.collect(),
                }
            })
            .collect();
        let int = Scalar::Int { bits: self.program.target().int.bits(), signed: true };
        let goes_round = draft.state.world.has_gone_round;
        let exit = effects.exit.filter(|_| !goes_round).map(|status| self.datum(draft, status, int));
        Outcome { returned, exit, writes, calls, volatile_writes, goes_round }
    }

    fn root(&self, draft: &mut Draft<'_, 'p>, object: ObjectId) -> Root {
        match self.inputs.object(object).map(|shared| &shared.kind) {
            Some(Kind::Variable(root)) => {
                let call = draft.askers.get(&object).copied().unwrap_or(0);
                match *root {
                    Root::CallResult(_) => Root::CallResult(call),
                    Root::CallOutput { argument, element, .. } => {
                        Root::CallOutput { call, argument, element }
                    }
                    _ => root.clone(),
                }
            }
            Some(Kind::Constant { symbol, .. } | Kind::Function(symbol)) => {
                Root::Global(self.program.key(*symbol).clone())
            }
            Some(Kind::Pointee) | None => Root::Object(draft.mention(object, 0)),
        }
    }

    /// `stderr` and its like are no objects of a test, but it matters which one the library is given.
    fn standard_stream(&self, argument: &Argument) -> Option<Datum> {
        let Value::Pointer(Pointer { object, .. }) = argument.value else { return None };
        let stream = self.inputs.pointee(object).filter(|_| self.is_ambient(object))?;
        Some(Datum::Pointer { object: stream.name.clone(), offset: 0 })
    }

    fn argument_datum(&mut self, draft: &mut Draft<'_, 'p>, argument: &Argument) -> Datum {
        let types = self.program.types(argument.ty);
        let datum = types
            .scalar(argument.ty.id)
            .map_or(Datum::Indeterminate, |ty| self.datum(draft, argument.value, ty));
        let is_text = types.pointee(argument.ty.id).is_some_and(|to| types.is_plain_char(to));
        let bytes: Vec<_> = argument
            .contents
            .iter()
            .map_while(|byte| Some((*byte)?.eval(&self.terms, draft.model) as u8))
            .collect();
        match bytes.iter().position(|byte| *byte == 0) {
            Some(length) if is_text && datum == Datum::Indeterminate => Datum::Text(bytes[..length].to_vec()),
            _ => datum,
        }
    }

    fn datum(&mut self, draft: &mut Draft<'_, 'p>, value: Value, ty: Scalar) -> Datum {
        let value = if ty == Scalar::Pointer { self.resolve(draft.state, value) } else { value };
        match (value, ty) {
            (Value::Pointer(pointer), Scalar::Pointer) => self.pointer_datum(draft, pointer),
            (Value::Bits(bits), _) if !self.depends_on_an_address(bits) => {
                match bits.eval(&self.terms, draft.model) {
                    0 if ty == Scalar::Pointer => Datum::Null,
                    value => Variable { ty, declared: None, provenance: Provenance::Plain }.datum(value),
                }
            }
            _ => Datum::Indeterminate,
        }
    }

    fn pointer_datum(&self, draft: &mut Draft<'_, 'p>, pointer: Pointer) -> Datum {
        let offset = pointer.offset.eval(&self.terms, draft.model) as i64;
        if draft
            .state
            .memory
            .get(pointer.object)
            .is_some_and(|block| block.null.eval(&self.terms, draft.model) != 0)
        {
            return Datum::Null;
        }
        let Some(shared) = self.inputs.object(pointer.object).filter(|_| !self.is_ambient(pointer.object))
        else {
            return draft.effects.allocations.get(&pointer.object).map_or(Datum::Indeterminate, |name| {
                draft.mention(pointer.object, offset);
                Datum::Pointer { object: name.clone(), offset }
            });
        };
        match &shared.kind {
            Kind::Pointee if shared.null.eval(&self.terms, draft.model) != 0 => Datum::Null,
            Kind::Pointee => {
                draft.mention(pointer.object, offset);
                Datum::Pointer { object: shared.name.clone(), offset }
            }
            Kind::Constant { symbol, .. } if shared.name.starts_with('.') => {
                match &self.program.symbol(*symbol).definition {
                    Definition::Data(data) if self.is_char_array(shared.element) => {
                        let text = data.bytes.get(offset as usize..).unwrap_or_default();
                        Datum::Text(text.iter().copied().take_while(|byte| *byte != 0).collect())
                    }
                    _ => Datum::Indeterminate,
                }
            }
            Kind::Constant { symbol, .. } | Kind::Function(symbol) => {
                Datum::Symbol { key: self.program.key(*symbol).clone(), offset }
            }
            Kind::Variable(Root::Global(key)) => Datum::Symbol { key: key.clone(), offset },
            Kind::Variable(_) => Datum::Indeterminate,
        }
    }

    pub(crate) fn is_char_array(&self, ty: TypeRef) -> bool {
        let types = self.program.types(ty);
        matches!(types.bare(ty.id), pathlens_ir::Type::Array { element, .. } if types.is_plain_char(*element))
    }

    /// An object that is large enough for all that the path does with it.
    fn object(&self, draft: &Draft<'_, 'p>, (id, low, high): (ObjectId, i64, i64)) -> Option<Object> {
        let (shared, block) = (self.inputs.object(id), draft.state.memory.get(id));
        let name = shared.map(|shared| &shared.name).or(draft.effects.allocations.get(&id))?.clone();
        let element = shared.map(|shared| shared.element).or(block.and_then(|block| block.element))?;
        let types = self.program.types(element);
        let stride = types.size(element.id).unwrap_or(1).max(1) as i64;
        let spanned = draft.state.memory.spanned.contains(&id).then_some(Extent::Unknown);
        let extent = block.map(|block| block.extent).or(spanned).or(shared.map(|shared| shared.extent))?;

        let cells =
            || block.into_iter().flat_map(|block| block.written.all().iter().chain(block.initial.all()));
        let start = cells().map(|cell| cell.start).fold(low, i64::min).max(-(LARGEST_BUFFER << 8));
        let touched = cells().map(needed_end).chain(block.map(|block| block.furthest)).max().unwrap_or(0);
        let viewed = draft.state.memory.views.iter().filter(|(viewed, ..)| *viewed == id);
        let viewed = viewed
            .filter_map(|(_, offset, ty)| Some(offset + self.program.types(*ty).size(ty.id)? as i64))
            .max();
        let needed = touched.max(high.min(LARGEST_BUFFER << 8));
        let length = |total: Bits| (total.eval(&self.terms, draft.model) as i64).max(0);
        let (kind, end) = match extent {
            // A union can make data of what its first member takes for a function.
            _ if self.is_callback(id) && needed == 0 && viewed.is_none() => (ObjectKind::Callback, stride),
            Extent::Sized(total) => (ObjectKind::Allocated, length(total)),
            Extent::Counted { total, or_terminated: false } if length(total) <= LARGEST_BUFFER => {
                (ObjectKind::Buffer, length(total))
            }
            Extent::Counted { total, or_terminated: false } => {
                (ObjectKind::Buffer, needed.max(stride).min(length(total)))
            }
            Extent::Counted { total, .. } => {
                (ObjectKind::Buffer, self.string_end(draft, id).max(length(total).min(LARGEST_BUFFER)))
            }
            Extent::Terminated => (ObjectKind::String, self.string_end(draft, id)),
            Extent::Unknown => (ObjectKind::Plain, needed.max(stride).max(viewed.unwrap_or(0))),
        };
        let first = start.div_euclid(stride);
        let (count, extra_bytes) = match has_open_end(types, element.id) {
            true => (1 - first, (end - stride).max(0)),
            false => ((end + stride - 1).div_euclid(stride) - first, 0),
        };
        let is_freed = block.is_some_and(|block| {
            block.freed.eval(&self.terms, draft.model) != 0 && block.null.eval(&self.terms, draft.model) == 0
        });
        Some(Object {
            name,
            kind,
            element,
            first,
            count: count as u64,
            extra_bytes: extra_bytes as u64,
            is_freed,
        })
    }

    /// The bytes that a string needs: through its terminator, or through the last that is written.
    fn string_end(&self, draft: &Draft<'_, 'p>, id: ObjectId) -> i64 {
        let Some(block) = draft.state.memory.get(id) else { return 1 };
        let byte = |at| match block.initial.exact(at, 1) {
            Some(Value::Bits(bits)) => bits.eval(&self.terms, draft.model),
            _ => 0,
        };
        let terminated = (0..).find(|at| byte(*at) == 0).unwrap_or(0) + 1;
        terminated.max(block.written.all().last().map_or(0, needed_end))
    }
}

/// What an outside call may write has no end, and asks for no more room than is read of it.
fn needed_end(cell: &Cell) -> i64 {
    if cell.end >= LARGEST_OBJECT as i64 { 1 } else { cell.end }
}

impl<'a, 'p> Draft<'a, 'p> {
    fn new(state: &'a State<'p>, effects: &'a Effects, model: &'a Model) -> Self {
        let mut askers = FxHashMap::default();
        for (index, call) in effects.calls.iter().filter(|call| call.is_call()).enumerate() {
            for answer in &call.answers {
                askers.entry(*answer).or_insert(index);
            }
        }
        Self { state, effects, model, objects: vec![], indices: FxHashMap::default(), askers }
    }

    /// The index of an object in the test.
    fn mention(&mut self, object: ObjectId, offset: i64) -> usize {
        let index = *self.indices.entry(object).or_insert_with(|| {
            self.objects.push((object, 0, 0));
            self.objects.len() - 1
        });
        let (_, low, high) = &mut self.objects[index];
        (*low, *high) = (offset.min(*low), offset.max(*high));
        index
    }
}
