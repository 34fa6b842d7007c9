//! Making shared objects, and bringing them into a state.

use pathlens_ir::{Definition, Scalar, SymbolRef, Type, TypeRef};

use super::casts::note_cast;
use super::tables::follow_table;
use crate::faults::Check;
use crate::inputs::{Kind, Provenance, Shared, Variable};
use crate::machine::{Detail, Flow, Halt, Machine, is_input_driven};
use crate::memory::outside::guesses::{has_initial_value, suspect_null};
use crate::state::{Block, Extent, State, Storage, is_within_reach};
use crate::value::{Bits, Calculator, ObjectId, Pointer, Value};
use crate::{CutReason, FaultKind, Label, Root, Route};

/// Of one type in one object. Every read of it looks at them all.
const MOST_VIEWS: usize = 8;

impl<'p> Machine<'p> {
    /// The object of a function or a global.
    pub fn symbol_object(&mut self, at: SymbolRef) -> ObjectId {
        if let Some(id) = self.inputs.symbols.get(&at) {
            return *id;
        }
        let (symbol, element) = (self.program.symbol(at), self.program.type_of(at));
        let types = self.program.types(element);
        let own_prefix = format!("{}::", self.program.symbol(self.entry).name);
        let label = Label {
            input: Route::Global(self.program.key(at).clone()).into(),
            name: symbol.name.strip_prefix(&own_prefix).unwrap_or(&symbol.name).into(),
        };
        let mut hazards = vec![];
        let kind = match &symbol.definition {
            _ if types.signature(element.id).is_some() => Kind::Function(at),
            Definition::Data(data) if data.is_read_only => Kind::Constant { symbol: at, is_writable: false },
            Definition::Data(_)
                if !types.qualifiers(element.id).volatile
                    && has_initial_value(self, at, &label, &mut hazards) =>
            {
                Kind::Constant { symbol: at, is_writable: true }
            }
            _ => Kind::Variable(Root::Global(self.program.key(at).clone())),
        };
        let data_size =
            if let Definition::Data(data) = &symbol.definition { data.bytes.len() as u64 } else { 0 };
        let size = types.size(element.id).map(|size| size.max(data_size));
        let extent = size.map_or(Extent::Unknown, |size| Extent::Sized(Bits::Known(size)));
        let id = self.add_object(Shared {
            extent,
            hazards,
            ..Shared::new(&label, kind, element, Provenance::State)
        });
        self.inputs.symbols.insert(at, id);
        id
    }

    /// An input that is a root, and is the same wherever it is asked for.
    pub(crate) fn variable_object(
        &mut self,
        label: &Label,
        root: Root,
        ty: TypeRef,
        provenance: Provenance,
    ) -> ObjectId {
        self.known_or_new(Shared::new(label, Kind::Variable(root), ty, provenance))
    }

    pub(crate) fn known_or_new(&mut self, mut shared: Shared) -> ObjectId {
        let is_same = |id: &&ObjectId| {
            self.inputs.object(**id).is_some_and(|known| {
                (&known.kind, known.element, known.is_raw, known.origin)
                    == (&shared.kind, shared.element, shared.is_raw, shared.origin)
            })
        };
        if let Some(id) = self.inputs.objects_of(&shared.input).iter().find(is_same) {
            return *id;
        }
        while self.inputs.object_names.contains(&shared.name) {
            shared.name = format!("{}'", shared.name).into();
        }
        self.add_object(shared)
    }

    /// Whether only an array's bytes can be told apart: it has no other type, or is a block of device registers.
    pub fn is_raw(&self, element: TypeRef) -> bool {
        let types = self.program.types(element);
        let is_register = |field: &pathlens_ir::Field| {
            let name = field.name.as_deref().unwrap_or("reserved").to_lowercase();
            types.qualifiers(field.ty).volatile
                || ["reserved", "rsvd", "pad"].iter().any(|word| name.contains(word))
        };
        let is_device = |record: &pathlens_ir::Record| {
            let has_volatile = record.fields.iter().any(|field| types.qualifiers(field.ty).volatile);
            types.qualifiers(element.id).volatile || (has_volatile && record.fields.iter().all(is_register))
        };
        let record = types.record(element.id).filter(|record| record.layout.is_some());
        record.map_or(matches!(types.size(element.id), None | Some(1)), is_device)
    }

    /// What a pointer input leads to, and the variable that says whether it is null.
    pub(crate) fn pointee_object(
        &mut self,
        label: &Label,
        parent: ObjectId,
        ty: TypeRef,
        starts_null: bool,
    ) -> Shared {
        let truth = Variable::new(Scalar::TRUTH, Provenance::Shape);
        let null = self.variable(&label.then(Route::IsNull, " == NULL"), truth, starts_null.into());
        let is_text = self.program.types(ty).is_plain_char(ty.id);
        let provenance = match self.inputs.object(parent).map(|parent| parent.provenance) {
            Some(inherited @ (Provenance::Outside | Provenance::Received)) => inherited,
            _ => Provenance::State,
        };
        Shared {
            extent: if is_text { Extent::Terminated } else { Extent::Unknown },
            null: Bits::Term(self.terms.term_of(null)),
            parent: Some(parent),
            is_indexed: true,
            is_raw: self.is_raw(ty),
            ..Shared::new(label, Kind::Pointee, ty, provenance)
        }
    }

    pub(crate) fn add_object(&mut self, mut shared: Shared) -> ObjectId {
        // A global may have a parameter's name, and two files may each have a static of one name.
        while shared.kind != Kind::Pointee && self.inputs.object_names.contains(&shared.name) {
            shared.name = format!("::{}", shared.name).into();
        }
        let id = ObjectId::Shared(self.inputs.objects.len() as u32);
        self.inputs.object_names.extend((shared.kind != Kind::Pointee).then(|| shared.name.clone()));
        self.inputs.object_ids.entry(shared.input.clone()).or_default().push(id);
        self.inputs.objects.push(shared);
        id
    }

    pub(crate) fn shared_mut(&mut self, object: ObjectId) -> Option<&mut Shared> {
        let ObjectId::Shared(index) = object else { return None };
        self.inputs.objects.get_mut(index as usize)
    }

    /// The state's own copy of an object. `None` if its scope has ended.
    pub(crate) fn block_mut<'s>(&mut self, state: &'s mut State, object: ObjectId) -> Option<&'s mut Block> {
        if let (Some(shared), None) = (self.inputs.object(object), state.memory.get(object)) {
            let extent = if state.memory.spanned.contains(&object) { Extent::Unknown } else { shared.extent };
            let block = Block::new(Some(shared.name.clone()), Storage::Shared, extent, Some(shared.element));
            state.memory.insert(object, Block { null: shared.null, ..block });
            self.inputs.used.insert(object);
        }
        state.memory.get_mut(object)
    }

    /// Checks a shared object before a path's first access to it. False if it turns out to be part of another.
    pub(crate) fn first_touch(&mut self, state: &mut State<'p>, object: ObjectId) -> Flow<bool> {
        if self.inputs.pointee(object).is_some() {
            self.require_non_null(state, object)?;
            if self.links_to(object) > self.most_links() && is_input_driven(self, state) {
                return Err(Halt::Cut(CutReason::InputSize));
            }
            if follow_table(self, state, object)? || self.apply_known_relations(state, object)? {
                return Ok(false);
            }
        }
        if let Some(Kind::Variable(Root::Global(key))) = self.inputs.kind(object)
            && let Some(at) = self.program.find(key)
            && let Definition::Broken { reason, .. } = &self.program.symbol(at).definition
        {
            let name = &self.program.symbol(at).name;
            return Err(Halt::unsupported(&format!("the initial value of `{name}` ({reason})")));
        }
        if let Some(block) = self.block_mut(state, object) {
            block.null = Bits::FALSE;
        }
        Ok(true)
    }

    pub(crate) fn require_non_null(&mut self, state: &mut State<'p>, object: ObjectId) -> Flow {
        let null = self.is_null(state, object);
        let is_set = self.terms.negate(null);
        suspect_null(self, state, object, null);
        match (object, is_set) {
            (ObjectId::Shared(_), _) => self
                .require(state, Check::new(FaultKind::NullDereference, is_set, Detail::NullInput(object)))?,
            (ObjectId::Made(_), Bits::FALSE) => {
                return Err(self.fail(state, FaultKind::NullDereference, Detail::None));
            }
            (ObjectId::Made(_), _) => self.assume(state, is_set)?,
        }
        if let Some(block) = state.memory.get_mut(object) {
            block.null = Bits::FALSE;
        }
        Ok(())
    }

    /// Notes what a cast says of the object behind a pointer.
    pub fn view(&mut self, state: &mut State<'p>, pointer: Value, ty: TypeRef) {
        let Pointer { object, offset } = match self.resolve(state, pointer) {
            Value::Pointer(pointer) => pointer,
            Value::Bits(Bits::Term(number)) => return note_cast(self, state, number, ty),
            _ => return,
        };
        let Bits::Known(offset) = self.simplify(state, offset) else { return };
        if !is_within_reach(offset as i64) {
            return;
        }
        let types = self.program.types(ty);
        match (self.inputs.object(object), state.memory.get(object)) {
            (Some(shared), _) if matches!(shared.kind, Kind::Pointee | Kind::Variable(_)) => {
                let declared = self.program.types(shared.element);
                let is_typed = declared.size(shared.element.id).is_some();
                let is_same = shared.element.unit == ty.unit
                    && declared.bare_id(shared.element.id) == types.bare_id(ty.id);
                let says_nothing = is_typed && (is_same || types.size(ty.id) == Some(1));
                let alike = state.memory.views.iter().filter(|(viewed, _, known)| {
                    (*viewed, known.unit) == (object, ty.unit)
                        && types.bare_id(known.id) == types.bare_id(ty.id)
                });
                let distances = Vec::from_iter(alike.map(|(_, at, _)| (offset as i64).wrapping_sub(*at)));
                // A loop that casts at every step is walking an array, which the earlier views cover.
                let stride = types.size(ty.id).filter(|it| *it > 0 && distances.len() >= MOST_VIEWS);
                let is_element =
                    |it: &i64| stride.is_some_and(|size| *it > 0 && (*it as u64).is_multiple_of(size));
                let is_known = distances.iter().any(|it| *it == 0 || is_element(it));
                if !says_nothing && !is_known {
                    let unqualified = if let Type::Qualified { of, .. } = types[ty.id] { of } else { ty.id };
                    state.memory.views.push((object, offset as i64, ty.with(unqualified)));
                }
            }
            (None, Some(block)) if block.element.is_none() && offset == 0 => {
                if let Some(block) = state.memory.get_mut(object) {
                    block.element = Some(ty);
                }
            }
            _ => {}
        }
    }

    pub(crate) fn is_callback(&self, object: ObjectId) -> bool {
        let is_function = |ty: TypeRef| matches!(self.program.types(ty).bare(ty.id), Type::Function(_));
        self.inputs.pointee(object).is_some_and(|shared| is_function(shared.element))
    }

    /// An object, then those that lead to it.
    pub(crate) fn ancestry(&self, object: ObjectId) -> impl Iterator<Item = &Shared> {
        std::iter::successors(self.inputs.object(object), |shared| self.inputs.object(shared.parent?))
    }

    /// How many objects of its own type lead to an object.
    pub(crate) fn links_to(&self, object: ObjectId) -> usize {
        let bare = |shared: &Shared| {
            shared.element.with(self.program.types(shared.element).bare_id(shared.element.id))
        };
        let own = self.inputs.object(object).map(bare);
        self.ancestry(object).skip(1).filter(|shared| Some(bare(shared)) == own).count()
    }

    fn most_links(&self) -> usize {
        let size = self.budget.input_size as usize;
        size.saturating_sub(1).min((size / 4).max(3))
    }

    /// Whether an object is `stdin`, `stdout` or `stderr`, or the stream that one leads to.
    pub(crate) fn is_standard_stream(&self, object: ObjectId) -> bool {
        self.inputs.object(object).is_some_and(|it| matches!(&*it.name, "stdin" | "stdout" | "stderr"))
            && self.is_ambient(object)
    }

    /// Whether an object is the library's own, as `stderr` is, or is reached through such. A test leaves those alone.
    pub(crate) fn is_ambient(&self, object: ObjectId) -> bool {
        let Some(Kind::Variable(Root::Global(key))) = self.ancestry(object).last().map(|shared| &shared.kind)
        else {
            return false;
        };
        self.program.find(key).is_some_and(|at| {
            let symbol = self.program.symbol(at);
            matches!(symbol.definition, Definition::Missing)
                && self.program.unit(at).file(symbol.span.file).is_system
        })
    }
}
