//! A path's condition, in the programmer's names. A term that is too large to read, or that holds for only
//! one way through a library model, gives way to the source text of its decision.

use pathlens_ir::{Scalar, Type};
use pathlens_solver::{BinaryOp, Model, Notation, Printer, Term, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::inputs::{Provenance, Variable};
use crate::machine::Machine;
use crate::models::class_with;
use crate::state::State;
use crate::trail::Event;
use crate::value::{Bits, Calculator};

/// A term of at most this many nodes is always shown as it is.
const SMALL_TERM: u32 = 9;
const LONGEST_TERM: usize = 100;
const MOST_GUARDED_EVENTS: usize = 256;
const MOST_RANGES: usize = 3;

#[derive(Default)]
pub(crate) struct Conditions {
    printer: Printer,
    declared: Vec<bool>,
    shown: FxHashMap<Term, Shown>,
}

#[derive(Clone)]
enum Shown {
    Term(Term),
    Text(String),
    /// Its length as text, which makes the source text worth a look.
    Large(Term, usize),
}

/// A decision, with the condition that it parted on if any.
struct Step {
    decision: Option<u32>,
    condition: Option<Term>,
    /// Whether a model has forked since the decision before.
    follows_variant: bool,
}

impl<'p> Machine<'p> {
    /// With `quotes_indexes`, an index or an alias is treated as a model's fork is, and so holds for all its values.
    pub(super) fn condition(&mut self, state: &State<'p>, quotes_indexes: bool) -> String {
        let (steps, varied) = self.steps(state, quotes_indexes);
        if let Some(terms) = self.plain_terms(&steps) {
            return self.conditions.printer.conjunction(&self.terms, &terms);
        }
        let site = |machine: &Self, id: u32| {
            let decision = machine.trails.decision(id);
            (decision.context.hash, decision.site)
        };
        let mut visits: FxHashMap<_, (u32, u32)> = FxHashMap::default();
        for id in steps.iter().filter_map(|step| step.decision) {
            visits.entry(site(self, id)).or_default().1 += 1;
        }
        let (mut parts, mut terms, mut has_varied) = (vec![], vec![], false);
        for Step { decision, condition, follows_variant } in steps {
            has_varied |= follows_variant;
            let (visit, total) =
                decision.and_then(|id| visits.get_mut(&site(self, id))).map_or((1, 1), |count| {
                    count.0 += 1;
                    *count
                });
            let is_varied = has_varied
                && condition
                    .is_none_or(|term| self.terms.variables(term).iter().any(|var| varied.contains(var)));
            let shown = condition.map(|term| self.shown(term));
            let wants_source = match &shown {
                Some(Shown::Large(..)) => true,
                None => follows_variant || (has_varied && total == 1),
                Some(_) => is_varied && total == 1,
            };
            let source = decision.filter(|_| wants_source).and_then(|id| self.decision_text(id));
            let source = source.filter(|source| match shown {
                Some(Shown::Large(_, length)) => {
                    is_varied || length > LONGEST_TERM || (source.has_call && length > source.text.len())
                }
                _ => true,
            });
            let text = match (source, shown) {
                (Some(source), _) if total > 1 => format!("{} /* #{visit} */", source.text),
                (Some(source), _) => source.text,
                _ if decision.is_none() && has_varied => continue,
                (_, Some(Shown::Text(text))) => text,
                (_, Some(Shown::Term(term) | Shown::Large(term, _))) => {
                    terms.push(term);
                    continue;
                }
                (_, None) => continue,
            };
            parts.extend(self.conjunction(&std::mem::take(&mut terms), true));
            parts.push(text);
        }
        parts.extend(self.conjunction(&terms, !parts.is_empty()));
        if parts.is_empty() { "1".into() } else { parts.join(" && ") }
    }

    /// Whether something that is no decision, such as an index, parted this state from others before its last decision.
    pub(super) fn is_one_of_several(&self, state: &State<'p>) -> bool {
        self.steps(state, false).0.iter().any(|step| step.decision.is_none())
    }

    /// The conditions, if none has to give way to text.
    fn plain_terms(&mut self, steps: &[Step]) -> Option<Vec<Term>> {
        let mut terms = Vec::with_capacity(steps.len());
        for step in steps {
            match step.condition.map(|term| self.shown(term)) {
                _ if step.follows_variant => return None,
                Some(Shown::Term(term)) => terms.push(term),
                Some(_) => return None,
                None => {}
            }
        }
        Some(terms)
    }

    /// The opposite of a path's conditions and a trigger, if only scalar parameters take part.
    pub(crate) fn guard(&mut self, state: &State<'p>, trigger: Bits) -> Option<String> {
        let mut terms: Vec<_> = (self.trails.events(state.trail).take(MOST_GUARDED_EVENTS))
            .filter_map(|event| {
                if let Event::Condition(term) | Event::Variant(term) = event { Some(term) } else { None }
            })
            .collect();
        terms.reverse();
        terms.extend(if let Bits::Term(term) = trigger { Some(term) } else { None });
        let parameters: Vec<_> = [Provenance::Plain, Provenance::Length]
            .into_iter()
            .flat_map(|it| self.scalar_parameters(it))
            .collect();
        terms.retain(|term| self.terms.variables(*term).iter().all(|var| parameters.contains(var)));
        let is_decisive = matches!(trigger, Bits::Known(_))
            || terms.last().is_some_and(|last| Bits::Term(*last) == trigger);
        let is_short = terms.iter().all(|term| !matches!(self.shown(*term), Shown::Large(_, LONGEST_TERM..)));
        let text = (is_decisive && is_short).then(|| self.conjunction(&terms, false))??;
        (text.len() <= LONGEST_TERM).then(|| format!("!({text})"))
    }

    /// Oldest first, with the variables that models have forked on.
    fn steps(&self, state: &State<'p>, quotes_indexes: bool) -> (Vec<Step>, FxHashSet<Var>) {
        let (mut steps, mut varied) = (Vec::<Step>::with_capacity(state.decisions), FxHashSet::default());
        let mut is_at_decision = false;
        for event in self.trails.events(state.trail) {
            match (event, steps.last_mut()) {
                (Event::Decision(id), _) => {
                    steps.push(Step { decision: Some(id), condition: None, follows_variant: false });
                }
                // After the last decision, an index or an alias only parts states of one path.
                (Event::Condition(_), None) => {}
                (Event::Condition(term), Some(step)) if is_at_decision => step.condition = Some(term),
                (Event::Condition(term), _) if !quotes_indexes => {
                    steps.push(Step { decision: None, condition: Some(term), follows_variant: false });
                }
                (Event::Variant(term) | Event::Condition(term), step) => {
                    varied.extend(self.terms.variables(term).iter());
                    step.into_iter().for_each(|step| step.follows_variant = true);
                }
                _ => {}
            }
            is_at_decision = matches!(event, Event::Decision(_));
        }
        steps.reverse();
        (steps, varied)
    }

    fn conjunction(&mut self, terms: &[Term], is_operand: bool) -> Option<String> {
        let text = self.conditions.printer.conjunction(&self.terms, terms);
        (text != "1").then(|| if is_operand { super::source_text::as_operand(text) } else { text })
    }

    fn shown(&mut self, term: Term) -> Shown {
        if let Some(shown) = self.conditions.shown.get(&term) {
            return shown.clone();
        }
        self.conditions.declared.resize(self.terms.variable_count(), false);
        for var in self.terms.variables(term).iter() {
            if !std::mem::replace(&mut self.conditions.declared[var.index()], true) {
                let notation = self.notation(self.inputs.variable(*var));
                self.conditions.printer.declare(*var, self.terms.name(*var), notation);
            }
        }
        let shown = match self.terms.tree_size(term) {
            ..=SMALL_TERM => Shown::Term(term),
            _ => self.as_characters(term).unwrap_or_else(|| {
                let text = self.conditions.printer.conjunction(&self.terms, &[term]);
                Shown::Large(term, if text.contains('…') { usize::MAX } else { text.len() })
            }),
        };
        self.conditions.shown.insert(term, shown.clone());
        shown
    }

    /// A condition on one byte, as the values that it allows. That is what a look into a table comes to.
    fn as_characters(&mut self, term: Term) -> Option<Shown> {
        let [var] = self.terms.variables(term)[..] else { return None };
        let byte = Some(self.terms.term_of(var)).filter(|byte| self.terms.bits(*byte) == 8)?;
        let (mut model, mut ranges): (_, [Vec<(u8, u8)>; 2]) = (Model::default(), Default::default());
        for value in 0..=u8::MAX {
            model.set(var, value.into());
            let side = &mut ranges[usize::from(self.terms.eval(term, &model) != 0)];
            match side.last_mut() {
                Some((_, high)) if *high + 1 == value => *high = value,
                _ => side.push((value, value)),
            }
        }
        // The side with no byte above 127 reads the same whether `char` is signed or not.
        let holds = ranges[0].last().is_some_and(|(_, high)| *high == u8::MAX);
        let ranges = &ranges[usize::from(holds)];
        if let Some(class) = class_with(ranges) {
            return Some(Shown::Text(format!(
                "{}{class}({})",
                if holds { "" } else { "!" },
                self.terms.name(var)
            )));
        }
        if ranges.len() > MOST_RANGES || ranges.iter().any(|(_, high)| !high.is_ascii()) {
            return None;
        }
        let at_most = if self.inputs.variable(var).ty.is_signed() { BinaryOp::SLe } else { BinaryOp::ULe };
        let is_member = ranges.iter().fold(Bits::FALSE, |any, (low, high)| {
            let [low, high, byte] =
                [Bits::Known((*low).into()), Bits::Known((*high).into()), Bits::Term(byte)];
            let is_inside = if low == high {
                self.terms.apply(BinaryOp::Eq, 8, byte, low)
            } else {
                let (above, below) =
                    (self.terms.apply(at_most, 8, low, byte), self.terms.apply(at_most, 8, byte, high));
                self.terms.both(above, below)
            };
            self.terms.either(any, is_inside)
        });
        let condition = if holds { is_member } else { self.terms.negate(is_member) };
        Some(Shown::Term(self.terms.lift(1, condition)))
    }

    pub(super) fn notation(&self, variable: Variable) -> Notation {
        let signed = variable.ty.is_signed();
        let declared = variable.declared.map(|ty| (self.program.types(ty), ty.id));
        match (variable.ty, declared.map(|(types, id)| (types, types.bare(id)))) {
            (Scalar::Float { .. }, _) => Notation::Float,
            (Scalar::TRUTH, None)
                if matches!(variable.provenance, Provenance::Shape | Provenance::Allocation) =>
            {
                Notation::Truth
            }
            (_, Some((types, Type::Enum(id)))) => {
                Notation::Enum { signed, names: types.enums[id.index()].constants.clone() }
            }
            (Scalar::Int { bits: 8, .. }, _)
                if declared.is_some_and(|(types, id)| types.is_plain_char(id)) =>
            {
                Notation::Char { signed }
            }
            _ if signed => Notation::Signed,
            _ => Notation::Unsigned,
        }
    }
}
