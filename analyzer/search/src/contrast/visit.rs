//! What an outside call can see and change, in a comparison.

use std::rc::Rc;

use pathlens_flow::{Effects, Reach, Span, Touch, Use};
use pathlens_ir::{ASSEMBLY, FENCE, Purity, SymbolRef, TypeRef};

use super::Hazard;
use super::hazard::Kind as Harm;
use crate::inputs::{Kind, Label};
use crate::machine::Machine;
use crate::memory::{Cell, Cells, Content, Escape, Extent, LARGEST_OBJECT, Memory, Storage};
use crate::models::{Printed, Site};
use crate::state::{CallRecord, State};
use crate::value::{Bits, ObjectId, Value};
use crate::{Input, Root, Route, Start};

/// One outside call.
#[derive(Clone)]
pub(crate) struct Visit {
    pub(super) call: Label,
    pub(super) reach: Reach,
    pub(super) purity: Purity,
    /// One for each argument.
    pub(super) windows: Vec<Window>,
    pub(super) sight: Rc<Sight>,
    /// What `errno` held.
    pub(super) errno: Option<Cell>,
    pub printed: Option<Printed>,
}

/// What a call is shown through one argument.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub used: Use,
    pub object: Option<ObjectId>,
    /// In bytes, if it ends before the object may.
    pub size: Option<Bits>,
}

/// Memory at one moment.
pub(super) struct Sight {
    pub memory: Memory,
    /// How many events came before.
    pub events: usize,
}

impl<'p> Machine<'p> {
    /// `None` outside a comparison.
    pub(crate) fn visit(
        &mut self,
        state: &mut State<'p>,
        site: &Site,
        call: &Label,
        effects: Effects,
    ) -> Option<Visit> {
        self.twin.as_ref()?;
        if self.minds_hazards() && effects.reach >= Reach::Escaped {
            self.note_stored_addresses(state, call);
        }
        let mut windows = vec![];
        for (position, ((value, ty), used)) in site.arguments.iter().zip(effects.arguments).enumerate() {
            let pointer = if let Value::Pointer(to) = self.resolve(state, *value) { Some(to) } else { None };
            // The library keeps to the member that a typed pointer leads to.
            let member = pointer.filter(|_| used.span == Span::Whole && !used.keeps).and_then(|to| {
                let Bits::Known(offset) = to.offset else { return None };
                let pointee = ty.with(self.program.types(*ty).pointee(ty.id)?);
                self.program.types(pointee).scalar(pointee.id)?;
                self.span_at(self.element_of(&state.memory, to.object), offset as i64, pointee).1
            });
            let size = self.bytes_in(state, site, position, used.span).or(member.map(Bits::Known));
            windows.push(Window { used, object: pointer.map(|to| to.object), size });
        }
        let (errno, sight) = (self.errno_cell(state), self.sight(state));
        Some(Visit {
            call: call.clone(),
            reach: effects.reach,
            purity: effects.purity,
            windows,
            sight,
            errno,
            printed: None,
        })
    }

    pub(super) fn sight(&mut self, state: &mut State<'p>) -> Rc<Sight> {
        Rc::new(Sight { memory: self.with_overlaps(state), events: state.world.calls.len() })
    }

    pub(super) fn element_of(&self, memory: &Memory, object: ObjectId) -> Option<TypeRef> {
        self.inputs.object(object).map(|shared| shared.element).or_else(|| memory.get(object)?.element)
    }

    /// Gives other contents to all that a call is allowed to change.
    pub(crate) fn let_meddle(&mut self, state: &mut State<'p>, call: &CallRecord) {
        let Some(visit) = call.visit.as_ref().filter(|_| self.minds_hazards()) else { return };
        for object in state.memory.ids() {
            let Some(hazard) = self.change_by(call, visit, Some(state), object) else { continue };
            // For a shared object, `left_by` gives what is there from now on.
            let mut written = Cells::default();
            if let (ObjectId::Made(_), Some(block)) = (object, state.memory.get(object)) {
                let end =
                    if let Extent::Sized(Bits::Known(size)) = block.extent { size } else { LARGEST_OBJECT };
                let by = vec![visit.call.input.clone()];
                let Some(source) = self.changed_object(state, object, by, &visit.call.name, vec![hazard])
                else {
                    continue;
                };
                written.put(Cell {
                    start: 0,
                    end: end as i64,
                    content: Content::Initial { object: source, offset: 0 },
                });
            }
            state.memory.get_mut(object).into_iter().for_each(|block| block.written = written.clone());
        }
    }

    /// The object that has what a shared object holds after some events, where the function has not written since.
    #[inline]
    pub(crate) fn left_by(&mut self, events: &[Rc<CallRecord>], object: ObjectId) -> ObjectId {
        let Some((_, visit, hazard)) = self.last_change(events, None, object) else { return object };
        self.changed_input(object, vec![visit.call.input.clone()], &visit.call.name, vec![hazard])
            .unwrap_or(object)
    }

    /// The last call that is allowed to have changed an object, with its place among the events.
    #[inline]
    pub(super) fn last_change<'e>(
        &self,
        events: &'e [Rc<CallRecord>],
        state: Option<&State<'p>>,
        object: ObjectId,
    ) -> Option<(usize, &'e Visit, Hazard)> {
        if !self.minds_hazards() {
            return None;
        }
        let visits =
            events.iter().enumerate().rev().filter_map(|(at, call)| Some((at, call, call.visit.as_ref()?)));
        let existed = |visit: &Visit| {
            self.inputs.object(object).is_none_or(|it| !it.input.comes_from(&visit.call.input))
        };
        visits
            .take_while(|(.., visit)| existed(visit))
            .find_map(|(at, call, visit)| Some((at, visit, self.change_by(call, visit, state, object)?)))
    }

    /// The hazard that a call reads or changes an object that it was not given.
    pub(super) fn use_by(&self, call: &CallRecord, state: &State<'p>, object: ObjectId) -> Option<Hazard> {
        let visit = call.visit.as_ref()?;
        if self.far_touch(visit, Some(state), object) == Touch::default() {
            return None;
        }
        let (input, name) = self.known_as(&visit.sight.memory, object)?;
        self.hazard(Harm::Uses(call.subject.clone(), input), || {
            meddling(call, visit, "reads or changes", &name)
        })
    }

    /// What stands for an object in a hazard, and its name there.
    pub(super) fn known_as(&self, memory: &Memory, object: ObjectId) -> Option<(Input, String)> {
        if let Some(shared) = self.inputs.object(object) {
            return Some((shared.input.clone(), format!("`{}`", shared.whole_name())));
        }
        let block = memory.get(object)?;
        let name = match (&block.name, block.storage) {
            (Some(name), _) => format!("`{name}`"),
            (None, Storage::Heap(spot)) => format!("the block from `{}`", self.quote(spot)),
            (None, _) => "a temporary".into(),
        };
        Some((block.escape.as_ref()?.input.clone(), name))
    }

    /// The symbol of a global.
    pub(super) fn global_of(&self, object: ObjectId) -> Option<SymbolRef> {
        match &self.inputs.object(object)?.kind {
            Kind::Constant { symbol, .. } => Some(*symbol),
            Kind::Variable(Root::Global(key)) => self.program.find(key),
            _ => None,
        }
    }

    /// Whether a pointee is that of a `restrict` parameter of the old version, so that nothing else leads to it.
    pub(super) fn is_restricted(&self, object: ObjectId) -> bool {
        let parameter = self.inputs.pointee(object).and_then(|shared| shared.parent);
        let position = self.inputs.parameters.iter().position(|it| Some(*it) == parameter);
        let old = self.twin.as_ref().map(|twin| &twin.pair.old.request);
        let parameter =
            old.zip(position).and_then(|(old, at)| old.program.function(old.function)?.parameters.get(at));
        parameter.is_some_and(|parameter| parameter.is_restricted)
    }

    fn change_by(
        &self,
        call: &CallRecord,
        visit: &Visit,
        state: Option<&State<'p>>,
        object: ObjectId,
    ) -> Option<Hazard> {
        let kind = self.inputs.object(object).map(|shared| &shared.kind);
        let is_fixed = matches!(kind, Some(Kind::Constant { is_writable, .. }) if !(*is_writable && self.is_at_start_up()));
        if visit.purity != Purity::Impure
            || is_fixed
            || self.keeps_changed_start(object)
            || matches!(kind, Some(Kind::Function(_)))
        {
            return None;
        }
        let is_given = |window: &Window| {
            let is_open = window.used.keeps || matches!(window.size, Some(Bits::Term(_)));
            window.object == Some(object) && window.used.writes && is_open
        };
        let is_near =
            visit.windows.iter().any(is_given) || self.touch_by_given_functions(visit, object).writes;
        if !is_near && !self.far_touch(visit, state, object).writes {
            return None;
        }
        let (object, name) = self.known_as(&visit.sight.memory, object)?;
        let callee = call.subject.clone();
        self.hazard(Harm::Changes { callee, object, is_near }, || meddling(call, visit, "changes", &name))
    }

    /// A changed initial value shows most if calls leave it alone, whatever else they change.
    fn keeps_changed_start(&self, object: ObjectId) -> bool {
        let twin = self.twin.as_ref().filter(|_| self.start() == Start::BeforeAnyWrite);
        twin.zip(self.global_of(object)).is_some_and(|(twin, at)| {
            let old = if twin.is_later { twin.counterpart(at) } else { Some(at) };
            old.is_some_and(|old| twin.pair.changed_data.contains(&old))
        })
    }

    pub(super) fn touch_by_given_functions(&self, visit: &Visit, object: ObjectId) -> Touch {
        let (Some(twin), Some(data)) = (&self.twin, self.global_of(object)) else { return Touch::default() };
        let kinds = visit.windows.iter().filter_map(|window| Some(&self.inputs.object(window.object?)?.kind));
        let functions = kinds.filter_map(|kind| if let Kind::Function(at) = kind { Some(*at) } else { None });
        functions.fold(Touch::default(), |all, function| all | twin.own().flow.touch(function, data))
    }

    /// What a call can do to an object by other ways than its arguments.
    fn far_touch(&self, visit: &Visit, state: Option<&State<'p>>, object: ObjectId) -> Touch {
        let all_if = |can_reach: bool| if can_reach { Touch::ALL } else { Touch::default() };
        let (Some(twin), Some(shared)) = (&self.twin, self.inputs.object(object)) else {
            let is_kept = state.is_some_and(|state| state.world.history.kept.contains(&object));
            let escape = visit.sight.memory.get(object).and_then(|block| block.escape.as_ref());
            let escape = escape.filter(|_| is_kept && visit.reach >= Reach::Escaped);
            return Touch { reads: escape.is_some(), writes: escape.is_some_and(|it| it.is_writable) };
        };
        let is_the_librarys = || {
            let root = shared.input.ancestry().last().map(Input::route);
            self.is_ambient(object) || matches!(root, Some(Route::Outside(callee)) if self.is_library(callee))
        };
        match (self.global_of(object), visit.reach) {
            _ if self.is_standard_stream(object) || self.is_restricted(object) => Touch::default(),
            (None, _) if shared.kind != Kind::Pointee => Touch::default(),
            (_, Reach::Arguments) => Touch::default(),
            (_, Reach::Library) => all_if(is_the_librarys()),
            (Some(at), _) if self.program.types(shared.element).qualifiers(shared.element.id).constant => {
                Touch { reads: twin.own().flow.is_exposed(at), writes: false }
            }
            (Some(at), Reach::Escaped) => all_if(twin.own().flow.is_exposed(at)),
            (Some(at), Reach::Callbacks) => {
                all_if(twin.own().flow.is_exposed(at)) | twin.own().flow.touch_by_callbacks(at)
            }
            _ => Touch::ALL,
        }
    }

    /// Locals and allocations whose addresses lie in memory that the outside can read have escaped too.
    fn note_stored_addresses(&mut self, state: &mut State<'p>, call: &Label) {
        let mut holders = state.memory.ids();
        holders.retain(|id| matches!(id, ObjectId::Shared(_)) || state.world.history.kept.contains(id));
        holders.sort_by_key(|id| self.inputs.object(*id).map(|shared| shared.input.clone()));
        let cells =
            holders.iter().filter_map(|id| state.memory.get(*id)).flat_map(|block| block.written.all());
        let values: Vec<_> = cells.filter_map(|cell| cell.whole()).collect();
        let mut found = self.made_behind(state, values);
        found.retain(|object| !state.world.history.kept.contains(object));
        for (number, object) in (0..).zip(found) {
            let input = Route::Answer(call.input.clone(), number).into();
            self.mark_escaped(state, object, Escape { input, is_writable: true }, true);
        }
    }
}

/// As in "`poll()`".
pub(super) fn callee_name(call: &CallRecord) -> String {
    match &*call.callee {
        FENCE => "an atomic operation".into(),
        name if name.starts_with(ASSEMBLY) => format!("`{name}`"),
        name => format!("`{name}()`"),
    }
}

fn meddling(call: &CallRecord, visit: &Visit, verb: &str, object: &str) -> String {
    match visit.reach {
        Reach::Everything => format!("other code {verb} {object} at {}", callee_name(call)),
        _ => format!("{} {verb} {object}", callee_name(call)),
    }
}
