//! A path's condition, in the programmer's names. A term that is too large to read, or that holds for only
//! one way through a library model, gives way to the source text of its decision.

use std::fmt;
use std::sync::Arc;

use pathlens_solver::{BinaryOp, Excerpt, Model, Reading, Term, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::Mark;
use super::expression::{as_operand, either};
use super::pruned::Pruned;
use crate::characters::class_with;
use crate::value::{Bits, Calculator};

/// A term of at most this many nodes is always shown as it is.
const SMALL_TERM: u32 = 9;
const LONGEST_TERM: usize = 100;
const MOST_RANGES: usize = 3;
/// Past this length, or with so many states on one path, the source text of the decisions says more than their union.
const LONGEST_UNION: usize = 400;
pub(crate) const MOST_STATES: usize = 64;

/// It is put in words when it is shown. For many, a [`Wording`] is faster.
#[derive(Clone, Serialize, Deserialize)]
pub enum Condition {
    /// One for each state that has ended on the path, as when an index is tried one value at a time.
    Union(#[serde(with = "super::once::each")] Vec<(Arc<Notes>, Mark)>),
    /// It needs no wording.
    Text(String),
}

/// All that the conditions of one search are worded from.
#[derive(Serialize, Deserialize)]
pub struct Notes {
    pub(crate) tree: Pruned<Note>,
    pub(crate) terms: Excerpt,
    /// By the number of a decision: a hash of its site, and its text.
    pub(crate) sites: FxHashMap<u32, (u64, Option<SourceText>)>,
}

/// The events of a trail that bear on its condition.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Note {
    Decision(u32),
    Condition(Term),
    Variant(Term),
    /// Something else came between a condition and the next decision, so they do not belong together.
    Break,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SourceText {
    /// It can stand as an operand of `&&`.
    pub text: String,
    pub has_call: bool,
}

/// Words conditions, and remembers the parts that they share.
#[derive(Default)]
pub struct Wording(Vec<(Arc<Notes>, Writer)>);

pub(crate) struct Writer {
    reading: Reading,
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

impl Condition {
    /// Makes it hold for the other's inputs too.
    pub fn widen(&mut self, other: &mut Self) {
        if let (Self::Union(own), Self::Union(more)) = (self, other) {
            own.append(more);
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&Wording::default().of(self))
    }
}

impl fmt::Debug for Condition {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.to_string().fmt(formatter)
    }
}

impl Wording {
    /// As C.
    pub fn of(&mut self, condition: &Condition) -> String {
        let states = match condition {
            Condition::Union(states) => states,
            Condition::Text(text) => return text.clone(),
        };
        let mut each = vec![self.state(&states[0], false)];
        for state in &states[1..] {
            each.push(self.state(state, false));
            if states.len() >= MOST_STATES || either(&each).len() > LONGEST_UNION {
                return self.state(state, true);
            }
        }
        if each.len() > 1 { either(&each) } else { each.remove(0) }
    }

    fn state(&mut self, (notes, end): &(Arc<Notes>, Mark), quotes_indexes: bool) -> String {
        let at = self.0.iter().rposition(|(known, _)| Arc::ptr_eq(known, notes)).unwrap_or_else(|| {
            self.0.push((notes.clone(), Writer::new(&notes.terms)));
            self.0.len() - 1
        });
        self.0[at].1.condition(notes, *end, quotes_indexes)
    }
}

impl Writer {
    pub(crate) fn new(excerpt: &Excerpt) -> Self {
        Self { reading: Reading::of(excerpt), shown: FxHashMap::default() }
    }

    /// The conjunction of some terms, if it is short.
    pub(crate) fn short(excerpt: &Excerpt, terms: &[Term]) -> Option<String> {
        let mut this = Self::new(excerpt);
        let is_short =
            terms.iter().all(|term| !matches!(this.shown(excerpt, *term), Shown::Large(_, LONGEST_TERM..)));
        let terms: Vec<_> = terms.iter().map(|term| this.reading.read(excerpt, *term)).collect();
        is_short.then(|| this.conjunction(&terms, false))?.filter(|text| text.len() <= LONGEST_TERM)
    }

    /// With `quotes_indexes`, an index or an alias is treated as a model's fork is, and so holds for all its values.
    fn condition(&mut self, notes: &Notes, end: Mark, quotes_indexes: bool) -> String {
        let (steps, variants) = steps(notes, end, quotes_indexes);
        if let Some(terms) = self.plain_terms(&notes.terms, &steps) {
            return self.reading.printer.conjunction(&self.reading.terms, &terms);
        }
        let varied: FxHashSet<_> = variants.iter().flat_map(|term| self.variables(notes, *term)).collect();
        let mut visits: FxHashMap<_, (u32, u32)> = FxHashMap::default();
        for id in steps.iter().filter_map(|step| step.decision) {
            visits.entry(notes.sites[&id].0).or_default().1 += 1;
        }

        let (mut parts, mut terms, mut has_varied) = (vec![], vec![], false);
        for Step { decision, condition, follows_variant } in steps {
            has_varied |= follows_variant;
            let site = decision.map(|id| &notes.sites[&id]);
            let (visit, total) = site.and_then(|(site, _)| visits.get_mut(site)).map_or((1, 1), |count| {
                count.0 += 1;
                *count
            });
            let is_varied = has_varied
                && condition
                    .is_none_or(|term| self.variables(notes, term).iter().any(|var| varied.contains(var)));
            let shown = condition.map(|term| self.shown(&notes.terms, term));
            let source = site.and_then(|(_, source)| source.as_ref()).filter(|source| match shown {
                Some(Shown::Large(_, length)) => {
                    is_varied || length > LONGEST_TERM || (source.has_call && length > source.text.len())
                }
                None => follows_variant || (has_varied && total == 1),
                Some(_) => is_varied && total == 1,
            });
            let text = match (source, shown) {
                (Some(source), _) if total > 1 => format!("{} /* #{visit} */", source.text),
                (Some(source), _) => source.text.clone(),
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

    /// The conditions, if none has to give way to text.
    fn plain_terms(&mut self, excerpt: &Excerpt, steps: &[Step]) -> Option<Vec<Term>> {
        let mut terms = Vec::with_capacity(steps.len());
        for step in steps {
            match step.condition.map(|term| self.shown(excerpt, term)) {
                _ if step.follows_variant => return None,
                Some(Shown::Term(term)) => terms.push(term),
                Some(_) => return None,
                None => {}
            }
        }
        Some(terms)
    }

    fn variables(&mut self, notes: &Notes, term: Term) -> Vec<Var> {
        let term = self.reading.read(&notes.terms, term);
        self.reading.terms.variables(term).to_vec()
    }

    fn conjunction(&mut self, terms: &[Term], is_operand: bool) -> Option<String> {
        let text = self.reading.printer.conjunction(&self.reading.terms, terms);
        (text != "1").then(|| if is_operand { as_operand(text) } else { text })
    }

    fn shown(&mut self, excerpt: &Excerpt, term: Term) -> Shown {
        let Self { reading, shown } = self;
        let show = || match reading.read(excerpt, term) {
            term if reading.terms.tree_size(term) <= SMALL_TERM => Shown::Term(term),
            term => as_characters(reading, term).unwrap_or_else(|| {
                let text = reading.printer.conjunction(&reading.terms, &[term]);
                Shown::Large(term, if text.contains('…') { usize::MAX } else { text.len() })
            }),
        };
        shown.entry(term).or_insert_with(show).clone()
    }
}

/// Oldest first, with the terms that models have forked on.
fn steps(notes: &Notes, end: Mark, quotes_indexes: bool) -> (Vec<Step>, Vec<Term>) {
    let (mut steps, mut variants, mut is_at_decision) = (Vec::<Step>::new(), vec![], false);
    for note in notes.tree.back_from(end) {
        match (*note, steps.last_mut()) {
            (Note::Decision(id), _) => {
                steps.push(Step { decision: Some(id), condition: None, follows_variant: false });
            }
            // After the last decision, an index or an alias only parts states of one path.
            (Note::Condition(_), None) => {}
            (Note::Condition(term), Some(step)) if is_at_decision => step.condition = Some(term),
            (Note::Condition(term), _) if !quotes_indexes => {
                steps.push(Step { decision: None, condition: Some(term), follows_variant: false });
            }
            (Note::Variant(term) | Note::Condition(term), step) => {
                variants.push(term);
                step.into_iter().for_each(|step| step.follows_variant = true);
            }
            (Note::Break, _) => {}
        }
        is_at_decision = matches!(note, Note::Decision(_));
    }
    steps.reverse();
    (steps, variants)
}

/// A condition on one byte, as the values that it allows. That is what a look into a table comes to.
fn as_characters(reading: &mut Reading, term: Term) -> Option<Shown> {
    let [var] = reading.terms.variables(term)[..] else { return None };
    let byte = Some(reading.terms.term_of(var)).filter(|byte| reading.terms.bits(*byte) == 8)?;
    let (mut model, mut ranges): (_, [Vec<(u8, u8)>; 2]) = (Model::default(), Default::default());
    for value in 0..=u8::MAX {
        model.set(var, value.into());
        let side = &mut ranges[usize::from(reading.terms.eval(term, &model) != 0)];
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
            reading.terms.name(var)
        )));
    }
    if ranges.len() > MOST_RANGES || ranges.iter().any(|(_, high)| !high.is_ascii()) {
        return None;
    }
    let at_most = if reading.is_signed(var) { BinaryOp::SLe } else { BinaryOp::ULe };
    let is_member = ranges.iter().fold(Bits::FALSE, |any, (low, high)| {
        let [low, high, byte] = [Bits::Known((*low).into()), Bits::Known((*high).into()), Bits::Term(byte)];
        let is_inside = if low == high {
            reading.terms.apply(BinaryOp::Eq, 8, byte, low)
        } else {
            let (above, below) =
                (reading.terms.apply(at_most, 8, low, byte), reading.terms.apply(at_most, 8, byte, high));
            reading.terms.both(above, below)
        };
        reading.terms.either(any, is_inside)
    });
    let condition = if holds { is_member } else { reading.terms.negate(is_member) };
    Some(Shown::Term(reading.terms.lift(1, condition)))
}
