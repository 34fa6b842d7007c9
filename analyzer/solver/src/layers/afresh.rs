//! The costly layers, whose answers are shared. They see only the canonical form, and keep nothing between queries.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Layer, Query, bisect, enumerate, sat, verdict, z3};
use crate::cache::{Slot, Source};
use crate::key::Canonical;
use crate::work::Meter;
use crate::{Answer, Cache, Constraints, LayerKind, Model, Shelf};

/// Some layers of one effort, asked in turn.
pub(super) struct Afresh {
    kinds: Vec<LayerKind>,
    cache: Arc<Cache>,
    in_memory: bool,
    in_store: bool,
    /// The keys on which this solver has seen them give up.
    hopeless: FxHashSet<u128>,
}

impl Afresh {
    /// Those of the `chosen` layers that go with `first`.
    pub(super) fn new(first: LayerKind, chosen: &[LayerKind], cache: &Arc<Cache>) -> Self {
        Self {
            kinds: chosen.iter().copied().filter(|kind| kind.goes_with(first)).collect(),
            cache: cache.clone(),
            in_memory: chosen.contains(&LayerKind::Cache),
            in_store: chosen.contains(&LayerKind::Store) && first.is_solver(),
            hopeless: FxHashSet::default(),
        }
    }

    /// The verdict, and the layer that gave it.
    fn solve(&self, asked: &Query, meter: &Meter) -> (Vec<u8>, LayerKind) {
        let Canonical { terms, conjuncts } = asked.form().rebuild(asked.terms);
        meter.charge_tenths(terms.len(), 60);
        let (constraints, model) = (Constraints::default(), Model::default());
        let listed = conjuncts.iter().map(|it| it.1).collect();
        let mut query = Query::new(&terms, &constraints, listed, &model, meter);
        let (mut answer, mut last) = (Answer::Unknown, self.kinds[0]);
        for &kind in &self.kinds {
            if !matches!(answer, Answer::Unknown) || meter.is_overdrawn() {
                break;
            }
            last = kind;
            answer = match (kind, &self.cache.setup().program) {
                _ if query.variables().next().is_none() => {
                    if query.holds(&model) {
                        Answer::Sat(model.clone())
                    } else {
                        Answer::Unsat
                    }
                }
                (LayerKind::Enumerate, _) => enumerate::decide(&mut query),
                (LayerKind::Bisect, _) => bisect::decide(&mut query),
                (LayerKind::Sat, _) => sat::decide(&mut query),
                (_, Some(program)) => program.decide(&query).unwrap_or_else(|| z3::decide(&query)),
                (_, None) => z3::decide(&query),
            };
        }
        let blamed = conjuncts.iter().filter(|(_, t)| query.core.iter().flatten().any(|it| it == t));
        (verdict::write(&terms, terms.all_variables(), &(answer, blamed.map(|it| it.0).collect())), last)
    }

    fn method(&self) -> String {
        let mut words: Vec<String> = self.kinds.iter().map(|kind| kind.name().into()).collect();
        if self.kinds.contains(&LayerKind::Z3) {
            words.push(
                self.cache
                    .setup()
                    .program
                    .as_ref()
                    .and_then(|it| it.command())
                    .unwrap_or_else(z3::z3_version),
            );
        }
        words.join(" ")
    }
}

impl Layer for Afresh {
    fn decide(&mut self, query: &mut Query) -> Answer {
        let (key, method) = (query.key().hash, self.method());
        if self.hopeless.contains(&key) {
            query.answered_by = Some(LayerKind::Cache);
            return Answer::Unknown;
        }
        let Self { ref cache, in_memory, in_store, .. } = *self;
        let slot = Slot { cache, shelf: Shelf::Answers, key, method: &method, in_memory, in_store };
        let mut by = LayerKind::Cache;
        let (verdict, source) = slot.recall_or(
            query.meter,
            |bytes| verdict::read(query, bytes),
            |meter| {
                let bytes;
                (bytes, by) = self.solve(query, meter);
                bytes
            },
        );
        query.answered_by = Some(if source == Source::Store { LayerKind::Store } else { by });
        let Some((answer, core)) = verdict else { return Answer::Unknown };
        if matches!(answer, Answer::Unknown) && in_memory && !query.meter.is_disturbed.get() {
            self.hopeless.insert(key);
        }
        let numbered = query.conjuncts().iter().zip(&query.key().conjuncts);
        let core: Vec<_> = numbered.filter(|(_, number)| core.contains(number)).map(|(&t, _)| t).collect();
        query.core = Some(core).filter(|core| !core.is_empty());
        answer
    }
}
