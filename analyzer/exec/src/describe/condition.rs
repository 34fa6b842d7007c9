//! What is kept of trails, so that their conditions can be worded later.

use std::sync::Arc;

use pathlens_ir::{Scalar, Type};
use pathlens_solver::{Excerpt, Notation, Term};
use rustc_hash::FxHashMap;

use super::source_text::decision_text;
use crate::inputs::{Provenance, Variable};
use crate::machine::Machine;
use crate::state::State;
use crate::tree::Mark;
use crate::tree::condition::{Note, Notes, Writer};
use crate::tree::pruned::Pruned;
use crate::tree::trail::{Event, mix};
use crate::value::Bits;

const MOST_GUARDED_EVENTS: usize = 256;

/// With where each of the trails ends in them.
pub(super) fn notes(vm: &Machine, ends: &[Mark]) -> (Arc<Notes>, Vec<Mark>) {
    let (tree, ends) = Pruned::of(&vm.trails.tree, ends, |before, event| match *event {
        Event::Condition(term) => Some(Note::Condition(term)),
        Event::Variant(term) => Some(Note::Variant(term)),
        Event::Decision(id) => Some(Note::Decision(id)),
        _ => matches!(before, Some(Event::Condition(_))).then_some(Note::Break),
    });
    let (mut terms, mut sites) = (vec![], FxHashMap::default());
    for note in tree.distinct() {
        match *note {
            Note::Condition(term) | Note::Variant(term) => terms.push(term),
            Note::Decision(id) => {
                let decision = vm.trails.decision(id);
                sites.insert(
                    id,
                    (mix(decision.context.hash, decision.site.0.into()), decision_text(vm.program, decision)),
                );
            }
            Note::Break => {}
        }
    }
    (Arc::new(Notes { tree, terms: excerpt(vm, &terms), sites }), ends)
}

/// Whether something that is no decision, such as an index, parted this state from others before its last decision.
pub(super) fn is_one_of_several(vm: &Machine, state: &State) -> bool {
    let mut events = vm.trails.events(state.trail).skip_while(|event| !matches!(event, Event::Decision(_)));
    let mut is_at_decision = false;
    events.any(|event| {
        !std::mem::replace(&mut is_at_decision, matches!(event, Event::Decision(_)))
            && matches!(event, Event::Condition(_))
    })
}

/// The opposite of a path's conditions and a trigger, if only scalar parameters take part.
pub(crate) fn guard(vm: &Machine, state: &State, trigger: Bits) -> Option<String> {
    let mut terms: Vec<_> =
        vm.trails.events(state.trail).take(MOST_GUARDED_EVENTS).filter_map(parting_term).collect();
    terms.reverse();
    terms.extend(trigger.term());
    let parameters: Vec<_> =
        [Provenance::Plain, Provenance::Length].into_iter().flat_map(|it| vm.scalar_parameters(it)).collect();
    terms.retain(|term| vm.terms.variables(*term).iter().all(|var| parameters.contains(var)));
    let is_decisive =
        matches!(trigger, Bits::Known(_)) || terms.last().is_some_and(|last| Bits::Term(*last) == trigger);
    let text = is_decisive.then(|| Writer::short(&excerpt(vm, &terms), &terms))??;
    Some(format!("!({text})"))
}

fn parting_term(event: Event) -> Option<Term> {
    if let Event::Condition(term) | Event::Variant(term) = event { Some(term) } else { None }
}

fn excerpt(vm: &Machine, terms: &[Term]) -> Excerpt {
    Excerpt::of(&vm.terms, terms, |var| notation(vm, vm.inputs.variable(var)))
}

pub(super) fn notation(vm: &Machine, variable: Variable) -> Notation {
    let signed = variable.ty.is_signed();
    let is_flag = matches!(variable.provenance, Provenance::Shape | Provenance::Allocation);
    let declared = variable.declared.map(|ty| (vm.program.types(ty), ty.id));
    match (variable.ty, declared.map(|(types, id)| (types, types.bare(id)))) {
        (Scalar::Float { .. }, _) => Notation::Float,
        (Scalar::TRUTH, None) if is_flag => Notation::Truth,
        (_, Some((types, Type::Enum(id)))) => {
            Notation::Enum { signed, names: types.enums[id.index()].constants.clone() }
        }
        (Scalar::Int { bits: 8, .. }, _) if declared.is_some_and(|(types, id)| types.is_plain_char(id)) => {
            Notation::Char { signed }
        }
        _ if signed => Notation::Signed,
        _ => Notation::Unsigned,
    }
}
