//! Carries inputs between the searches of a caller and a callee.

use std::collections::BTreeMap;

use pathlens_exec::concrete::{Captured, Edge, Engine, Reading, View};
use pathlens_ir::SymbolRef;
use rustc_hash::FxHashSet;

use super::Fuzzer;
use super::mutate::edit_sequence;
use crate::{Relations, Route};

/// Of one run's calls, so many are captured, from the first to the last.
const CALLS_PER_RUN: u32 = 4;
const MOST_RUNS: usize = 32;
/// The share of a caller's work that is kept for capturing.
const CAPTURING: f64 = 0.2;
/// A callee with fewer open sides is not worth a search of its own.
const LEAST_OPEN_SIDES: usize = 4;
/// In bytes.
const LONGEST_WORD: usize = 32;

impl<'p> Fuzzer<'_, 'p> {
    /// Whether the function has a side that no run has taken on its way to a clean end.
    pub(crate) fn has_open_sides(&self) -> bool {
        self.engine.own_sides().any(|edge| !self.corpus.has_clean_run(edge))
    }

    /// Those that have been entered, and have the most sides that no run has taken.
    pub(crate) fn hardest_callees(&self, most: usize) -> Vec<SymbolRef> {
        let mut open = BTreeMap::<_, usize>::new();
        for (_, function) in self.engine.sides().filter(|(edge, _)| !self.corpus.has_reached(*edge)) {
            *open.entry(function).or_default() += 1;
        }
        let mut open = Vec::from_iter(open);
        open.retain(|(function, count)| *function != self.engine.entry() && *count >= LEAST_OPEN_SIDES);
        // By name, since the files that are linked decide the order of symbols.
        open.sort_by_key(|(at, count)| (std::cmp::Reverse(*count), &self.engine.program().symbol(*at).name));
        open.into_iter().take(most).map(|(function, _)| function).collect()
    }

    /// Starts from the state that an initializer leaves behind the parameter at a position. False if it is none.
    pub(crate) fn learn_from_initializer(&mut self, initializer: SymbolRef, position: usize) -> bool {
        let Some(mut other) =
            Engine::new(self.engine.program(), initializer, &Relations::default(), FxHashSet::default())
        else {
            return false;
        };
        let state =
            other.run_initializer(position).map(|call| self.engine.capture(call, self.longest).sample);
        self.stop.work.spend(other.take_work());
        let Some(state) = state else { return false };
        for (key, part) in state.0 {
            if self.engine.gene(key).input.ancestry().any(|it| *it.route() == Route::Parameter(position)) {
                *self.engine.usual.edit(key, &part) = part.to_vec();
            }
        }
        true
    }

    /// Searches a caller, and takes what that passes.
    pub(crate) fn learn_from_caller(&mut self, mut caller: Fuzzer<'_, 'p>) {
        caller.lists_finds = false;
        caller.search(1.0 - CAPTURING);
        let reached = self.reached();
        let is_new = |edge: &Edge| caller.engine.side(*edge).is_some_and(|side| !reached.contains(&side));
        let mut edges = caller.sides_taken_in(self.engine.entry());
        edges.sort_by_key(|edge| !is_new(edge));
        for entry in caller.entries_for(&edges) {
            if caller.stop.reason().is_none() {
                self.take_calls(&mut caller, entry);
            }
        }
    }

    /// Searches a callee from what this function passes it. Where that gets further, its sequences are put back where
    /// they came from, and its values are offered to the mutator.
    pub(crate) fn learn_from_callee(&mut self, mut callee: Fuzzer<'_, 'p>) {
        callee.lists_finds = false;
        let (function, mut views) = (callee.engine.entry(), BTreeMap::new());
        for entry in self.entries_for(&self.sides_taken_in(function)) {
            for (part, whole, offset) in callee.take_calls(self, entry) {
                views.entry(part).or_insert((entry, whole, offset));
            }
        }
        callee.search(1.0);
        let (reached, mut edges) = (self.reached(), callee.sides_taken_in(function));
        edges.retain(|edge| callee.engine.side(*edge).is_some_and(|side| !reached.contains(&side)));
        for found in callee.entries_for(&edges).into_iter().map(|entry| &callee.corpus.entries[entry]) {
            let numbers = found.reads.iter().filter(|it| it.reading == Reading::Integer);
            let numbers = numbers.map(|it| found.sample.number(*it, &callee.engine.gene(it.key).initial));
            self.operands.offer_numbers(numbers);
            for (key, part) in found.sample.0.iter().filter(|(key, _)| callee.engine.gene(*key).stride > 0) {
                self.operands.offer_word(&part[..part.len().min(LONGEST_WORD)]);
                let Some(&(entry, whole, offset)) = views.get(key) else { continue };
                if self.engine.gene(whole).stride > 0 && !self.is_interrupted() {
                    let mut sample = self.corpus.entries[entry].sample.clone();
                    edit_sequence(&self.engine, &mut sample, whole, self.longest, |bytes| {
                        bytes.resize(bytes.len().max(offset + part.len()), 0);
                        bytes[offset..offset + part.len()].copy_from_slice(part);
                    });
                    self.try_sample(sample, None);
                }
            }
        }
    }

    /// The latest first.
    fn sides_taken_in(&self, function: SymbolRef) -> Vec<Edge> {
        let is_own = |edge: &Edge| self.engine.side(*edge).is_some_and(|(own, ..)| own == function);
        self.corpus.reached.iter().copied().rev().filter(is_own).collect()
    }

    fn entries_for(&self, edges: &[Edge]) -> Vec<usize> {
        let (mut seen, entries) =
            (FxHashSet::default(), edges.iter().filter_map(|it| self.corpus.entry_for(*it)));
        entries.filter(|entry| seen.insert(*entry)).take(MOST_RUNS).collect()
    }

    /// Tries what one entry of a caller passes.
    fn take_calls(&mut self, caller: &mut Fuzzer<'_, 'p>, entry: usize) -> Vec<View> {
        let (function, sample) = (self.engine.entry(), &caller.corpus.entries[entry].sample);
        let mut all = vec![];
        if self.stop.reason().is_some() {
            return all;
        }
        caller.engine.run(sample);
        let calls = caller.engine.calls_to(function);
        let tried = calls.min(CALLS_PER_RUN);
        for skipped in (0..tried).map(|it| it * (calls - 1) / (tried - 1).max(1)) {
            let Some(call) = caller.engine.run_to_call(sample, function, skipped) else { continue };
            let Captured { sample, views, .. } = self.engine.capture(call, self.longest);
            all.extend(views);
            self.try_sample(sample, None);
        }
        caller.pay();
        all
    }
}
