//! A comparison that goes on past the first difference, and adds up the inputs on which the versions differ.

use std::sync::Arc;

use pathlens_solver::{Answer, Cache, Effort, Share, Term};

use super::Pair;
use super::comparer::Difference;
use super::twins::{End, Twins};
use crate::machine::{Forking, Machine};
use crate::share::{EXPLORING, Region, Space};
use crate::state::State;
use crate::value::{Bits, Calculator};

/// The inputs that differ, in the later version's terms.
#[derive(Default)]
pub(crate) struct Tally {
    space: Space,
    /// Those under the paths of the earlier version that are done with. No two overlap.
    settled: Vec<Region>,
    /// Those under the path at hand that fault or have another outcome. No two overlap.
    differing: Vec<Region>,
    /// Those under it that leak. They run on, so they may be among the above too.
    leaking: Vec<Region>,
    is_partial: bool,
}

/// The share of all inputs that run clean in the earlier version, and fault or have another outcome in the later.
pub fn differing_share(pair: &Pair, cache: &Arc<Cache>) -> Share {
    let mut hurried = pair.clone();
    for request in [&mut hurried.old.request, &mut hurried.new.request] {
        request.stop = request.stop.after_share(EXPLORING);
    }
    let Some(mut twins) = Twins::new(&hurried, cache, Forking::Eager) else {
        return Share::NONE.at_least_if(true);
    };
    twins.new.twin.iter_mut().for_each(|twin| twin.tally = Some(Tally::default()));
    twins.explore();
    let tally = twins.new.tally().map(std::mem::take).unwrap_or_default();
    let is_cut = !(twins.old.cuts.is_empty() && twins.new.cuts.is_empty() && twins.found.doubts.is_empty());
    let mut measure = tally.space.measure(&twins.new, &pair.new.request.stop, cache);
    let share: Share = tally.settled.iter().map(|region| measure.of(region)).sum();
    share.at_least_if(is_cut || tally.is_partial)
}

impl<'a> Twins<'a> {
    pub(super) fn tally_differences(&mut self, before: &mut End<'a>, after: &mut End<'a>) {
        let mut any = Bits::FALSE;
        for Difference { differs, .. } in self.differences(before, after) {
            if !self.new.depends_on_an_address(differs) {
                any = self.new.terms.either(any, differs);
            } else if let Some(tally) = self.new.tally() {
                tally.is_partial = true;
            }
        }
        let whole = self.new.region(&after.state);
        self.new.admit(&whole);
        self.new.tally_difference(&after.state, any);
    }
}

impl<'p> Machine<'p> {
    /// `None` unless it is the later version in a comparison that counts.
    pub(super) fn tally(&mut self) -> Option<&mut Tally> {
        self.twin.as_mut()?.tally.as_mut()
    }

    /// Counts the inputs of a state that are about to fail a check.
    pub(crate) fn tally_fault(&mut self, state: &State<'p>, holds: Bits) {
        if self.tally().is_some() {
            let fails = self.terms.negate(holds);
            self.tally_difference(state, fails);
        }
    }

    pub(crate) fn tally_leak(&mut self, state: &State<'p>, leaks: Bits) {
        if let (Some(region), Some(tally)) = (self.part_of(state, leaks), self.tally()) {
            tally.leaking.push(region);
        }
    }

    /// Ends the work under one path of the earlier version, or drops it if it has to be done again.
    pub(super) fn settle_tally(&mut self, is_done: bool) {
        let Some(tally) = self.tally() else { return };
        let (leaking, differing) = (std::mem::take(&mut tally.leaking), std::mem::take(&mut tally.differing));
        let (mut settled, mut uncounted) = (vec![], Vec::<Term>::new());
        let leaks = leaking.len();
        for (index, mut region) in leaking.into_iter().chain(differing).enumerate().filter(|_| is_done) {
            let own = region.conjuncts.len();
            region.conjuncts.extend(&uncounted);
            if index < leaks {
                let always = self.terms.truth(true);
                let inside = region.conjuncts[..own].iter().fold(always, |all, it| self.terms.and(all, *it));
                uncounted.push(self.terms.not(inside));
            }
            settled.push(region);
        }
        self.tally().into_iter().for_each(|tally| tally.settled.append(&mut settled));
    }

    /// For when the earlier version starts over.
    pub(super) fn clear_tally(&mut self) {
        self.tally().into_iter().for_each(|tally| *tally = Tally::default());
    }

    fn tally_difference(&mut self, state: &State<'p>, differs: Bits) {
        if let (Some(region), Some(tally)) = (self.part_of(state, differs), self.tally()) {
            tally.differing.push(region);
        }
    }

    /// A state's inputs that meet a condition, if they are being counted and there may be any.
    fn part_of(&mut self, state: &State<'p>, condition: Bits) -> Option<Region> {
        // The state that a doubt was copied from has run the same instruction.
        self.tally().filter(|_| !state.is_doubt)?;
        let mut region = self.region(state);
        match self.find_with(state, condition, Effort::Full) {
            Answer::Unsat => return None,
            Answer::Sat(model) => region.example = model,
            Answer::Unknown => {}
        }
        region.conjuncts.push(self.terms.lift(1, condition));
        self.admit(&region);
        Some(region)
    }

    fn admit(&mut self, region: &Region) {
        let Some(mut space) = self.tally().map(|tally| std::mem::take(&mut tally.space)) else { return };
        space.admit(self, region);
        self.tally().into_iter().for_each(|tally| tally.space = std::mem::take(&mut space));
    }
}
