//! A comparison that goes on past the first difference, and adds up the inputs on which the versions differ.

use std::sync::Arc;

use pathlens_exec::machine::Forking;
use pathlens_exec::state::State;
use pathlens_exec::value::{Bits, Calculator};
use pathlens_search::share::{EXPLORING, Region, Space};
use pathlens_solver::{Answer, Cache, Effort, Share, Term};

use super::Pair;
use super::comparer::Difference;
use super::twins::{End, Twins};

/// The inputs that differ, in the later version's terms.
#[derive(Default)]
pub(super) struct Tally {
    space: Space,
    /// Those under the paths of the earlier version that are done with. No two overlap.
    settled: Vec<Region>,
    /// Those under the path at hand that fault or have another outcome. No two overlap.
    differing: Vec<Region>,
    /// Whether some differences went uncounted, since they depend on an address.
    is_partial: bool,
}

/// The share of all inputs that run clean in the earlier version, and fault or have another outcome in the later.
pub(crate) fn differing_share(pair: &Pair, cache: &Arc<Cache>) -> Share {
    let mut hurried = pair.clone();
    for request in [&mut hurried.old.request, &mut hurried.new.request] {
        request.stop = request.stop.after_share(EXPLORING);
    }
    let Some(mut twins) = Twins::new(&hurried, cache, Forking::Eager) else {
        return Share::NONE.at_least_if(true);
    };
    (twins.tally, twins.new.faults.log) = (Some(Tally::default()), Some(vec![]));
    twins.explore();
    let tally = twins.tally.take().unwrap_or_default();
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
            } else if let Some(tally) = &mut self.tally {
                tally.is_partial = true;
            }
        }

        self.part_of(&after.state, Bits::TRUE);
        if let (Some(region), Some(tally)) = (self.part_of(&after.state, any), &mut self.tally) {
            tally.differing.push(region);
        }
    }

    /// Ends the work under one path of the earlier version, or drops it if it has to be done again.
    pub(super) fn settle_tally(&mut self, is_done: bool) {
        let Some(mut differing) = self.tally.as_mut().map(|tally| std::mem::take(&mut tally.differing))
        else {
            return;
        };
        // Inputs that leak run on, so they may be among the others too.
        let mut leaking = vec![];
        for (kind, state, trigger) in self.new.faults.log.replace(vec![]).unwrap_or_default() {
            if kind.leaves_path_standing() { &mut leaking } else { &mut differing }
                .extend(self.part_of(&state, trigger));
        }
        let (leaks, mut uncounted, terms) = (leaking.len(), Vec::<Term>::new(), &mut self.new.terms);
        for (index, mut region) in leaking.into_iter().chain(differing).enumerate().filter(|_| is_done) {
            let own = region.conjuncts.len();
            region.conjuncts.extend(&uncounted);
            if index < leaks {
                let inside =
                    region.conjuncts[..own].iter().fold(terms.truth(true), |all, it| terms.and(all, *it));
                uncounted.push(terms.not(inside));
            }
            self.tally.get_or_insert_default().settled.push(region);
        }
    }

    /// A state's inputs that meet a condition, if there may be any. They are admitted to the space.
    fn part_of(&mut self, state: &State<'a>, condition: Bits) -> Option<Region> {
        let mut region = Region::of(&self.new, state);
        match self.new.find_with(state, condition, Effort::Full) {
            Answer::Unsat => return None,
            Answer::Sat(model) => region.example = model,
            Answer::Unknown => {}
        }
        region.conjuncts.push(self.new.terms.lift(1, condition));
        self.tally.as_mut()?.space.admit(&self.new, &region);
        Some(region)
    }
}
