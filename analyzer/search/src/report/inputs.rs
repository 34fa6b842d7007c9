//! The inputs that a path read, and values for them that are easy to read.

use pathlens_solver::{Constraints, Model, Node, Notation, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::inputs::{Provenance, leaves};
use crate::machine::Machine;
use crate::memory::Extent;
use crate::state::State;
use crate::trail::Event;
use crate::value::{BYTE, Bits, ObjectId, Value};

const MOST_PARAMETER_SCALARS: usize = 64;

/// What a path read, in order.
pub(crate) struct PathInputs {
    pub(super) scalars: Vec<u32>,
    pub(super) variables: Vec<Var>,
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
        let mut seen = FxHashSet::with_capacity_and_hasher(scalars.len(), Default::default());
        scalars.retain(|id| seen.insert(*id) && !self.is_ambient(self.inputs.scalar(*id).object));
        // Parameters in their order, and the scalars of one object together.
        let (parameters, mut others) = (&self.inputs.parameters, FxHashMap::default());
        scalars.sort_by_cached_key(|id| {
            let (input, next) = (self.inputs.scalar(*id), parameters.len() + others.len());
            let position = (parameters.iter().position(|object| *object == input.object))
                .unwrap_or_else(|| *others.entry(input.object).or_insert(next));
            (position, input.leaf.offset)
        });
        let (mut variables, mut listed) =
            (Vec::with_capacity(scalars.len()), vec![false; self.terms.variable_count()]);
        self.open_results.switch.into_iter().for_each(|var| listed[var.index()] = true);
        for input in scalars.iter().map(|id| self.inputs.scalar(*id)) {
            let own = match (&input.variable, input.value) {
                (None, Value::Bits(Bits::Term(term))) => self.terms.variables(term),
                (variable, _) => variable.as_slice(),
            };
            variables.extend(own.iter().filter(|var| !std::mem::replace(&mut listed[var.index()], true)));
        }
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
}
