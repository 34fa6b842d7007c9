//! What a comparison took for granted, and which of that its result needs.
//!
//! It is run again with every hazard allowed. Those that a difference may be due to are ruled out until none is
//! left, and then let back in as far as they can be.

use std::collections::BTreeSet;

use pathlens_change::Side;
use pathlens_search::{Budget, FaultKind, Route};

use crate::contrast::{Agreement, Contrast, Hazard, Hazards, Merge, Premises, Witness};
use crate::verdict::trial::Trial;

const MOST_ROUNDS: usize = 24;
/// How many runs may go to finding fewer conditions.
const MOST_RETRIES: usize = 48;
/// Hazards open paths of their own, but one that opens this many times more is better assumed away.
const PATHS_PER_PATH: usize = 8;
const SPARE_PATHS: usize = 64;
/// All that the first comparison rests on, for when the others come to no end.
pub(super) const ANY_HAZARD: &str =
    "pointers overlap or are null, or an outside call uses more than it is given";

/// A comparison that found no difference with no hazard allowed.
pub(crate) struct Search<'a> {
    pub(crate) trial: &'a Trial<'a>,
    pub(crate) premises: &'a Premises<'a>,
    pub(crate) agreement: Agreement,
    /// If not, the sizes of inputs cut it.
    pub(crate) is_whole: bool,
}

/// The cases in which the versions may differ after all, or else witnesses that they do.
pub(crate) fn conditions_of(search: &Search) -> Result<Vec<String>, Vec<Witness>> {
    let mut excluded = BTreeSet::new();
    for _ in 0..MOST_ROUNDS {
        let found = search.without(&excluded);
        if search.holds(&found) {
            search.shrink(&mut excluded);
            search.seek_witnesses(&excluded)?;
            return Ok(clauses(&excluded));
        }
        let count = excluded.len();
        excluded.extend(if found.suspects.is_empty() { found.met } else { found.suspects });
        // With no proof to be had, the exact conditions are not worth the time.
        if excluded.len() == count || search.trial.edit.is_spent() || (!search.is_whole && count > 0) {
            break;
        }
    }
    search.seek_witnesses(&excluded)?;
    Ok(vec![ANY_HAZARD.into()])
}

impl Search<'_> {
    fn without(&self, excluded: &BTreeSet<Hazard>) -> Contrast {
        let budget = self.trial.edit.means.budget;
        let max_paths = budget.max_paths.min(self.agreement.paths * PATHS_PER_PATH + SPARE_PATHS);
        let premises = Premises { hazards: Hazards::AllBut(excluded), ..self.premises.clone() };
        self.trial.search(&premises, &[], Some(Budget { max_paths, ..budget.clone() })).unwrap_or_default()
    }

    fn holds(&self, found: &Contrast) -> bool {
        found.agreement.is_some() && if self.is_whole { found.is_whole() } else { found.has_only_size_cuts() }
    }

    /// Lets hazards back in, many at a time while that works.
    fn shrink(&self, excluded: &mut BTreeSet<Hazard>) {
        let mut pending = halves(excluded.iter().cloned().collect());
        for _ in 0..MOST_RETRIES {
            let Some(group) = pending.pop().filter(|_| !self.trial.edit.is_spent()) else { return };
            let rest: BTreeSet<_> = excluded.iter().filter(|it| !group.contains(it)).cloned().collect();
            if !rest.is_empty() && self.holds(&self.without(&rest)) {
                *excluded = rest;
            } else {
                pending.extend(halves(group));
            }
        }
    }

    /// Where the code itself shows that a hazard can happen, a difference that needs it has a witness.
    fn seek_witnesses(&self, hazards: &BTreeSet<Hazard>) -> Result<(), Vec<Witness>> {
        // A guessed length that leaves the old version no path is surely wrong.
        let is_evident =
            |it: &&Hazard| it.is_evident() || (it.is_about_length() && self.agreement.paths == 0);
        let evident: BTreeSet<_> = hazards.iter().filter(is_evident).cloned().collect();
        if !evident.is_empty() {
            let premises = Premises { hazards: Hazards::Only(&evident), ..self.premises.clone() };
            self.trial.search(&premises, &[], None)?;
        }
        let overlaps = || hazards.iter().filter_map(Hazard::overlap);
        self.trial.merge_parameters(self.premises, |pair| {
            overlaps().any(|it| it == pair)
                || hazards.iter().filter_map(Hazard::reached).any(|it| pair.contains(&it))
                || (!self.is_whole && !hazards.is_empty())
        })?;
        overlaps().flat_map(|[one, other]| [[one, other], [other, one]]).try_for_each(|[loose, anchor]| {
            let Route::Target(pointer) = anchor.route() else { return Ok(()) };
            let (Route::Parameter(anchor), false) = (pointer.route(), self.is_whole) else { return Ok(()) };
            self.seek_misuse(Merge { loose: loose.clone(), anchor: *anchor, offset: 0 })
        })
    }

    /// An overlap that only the types allow is no cause for alarm, unless the edit has made it a misuse of the library.
    fn seek_misuse(&self, merge: Merge) -> Result<(), Vec<Witness>> {
        let new = self.trial.edit.version(Side::New);
        let calls = |name| new.reach().iter().any(|at| &*new.program.symbol(*at).name == name);
        let types = &new.program.unit(new.function).types;
        let pointee = new.body().and_then(|body| types.pointee(body.parameters[merge.anchor].ty));
        let stride = pointee.and_then(|id| types.size(id)).unwrap_or(1);
        let is_misuse = |witness: &Witness| {
            let kind = witness.after.as_ref().err().map(|fault| fault.kind);
            matches!(kind, Some(FaultKind::UseAfterFree | FaultKind::DoubleFree | FaultKind::OverlappingCopy))
        };
        for (_, offset) in
            [("free", 0), ("memcpy", stride as i64)].into_iter().filter(|(name, _)| calls(*name))
        {
            let premises =
                Premises { merge: Some(Merge { offset, ..merge.clone() }), ..self.premises.clone() };
            if let Err(witnesses) = self.trial.search(&premises, &[], None)
                && witnesses.iter().all(is_misuse)
            {
                return Err(witnesses);
            }
        }
        Ok(())
    }
}

fn halves(mut group: Vec<Hazard>) -> Vec<Vec<Hazard>> {
    if group.len() < 2 { vec![] } else { vec![group.split_off(group.len() / 2), group] }
}

/// In order, each once.
fn clauses(hazards: &BTreeSet<Hazard>) -> Vec<String> {
    let mut clauses: Vec<_> = hazards.iter().map(|hazard| hazard.clause().to_owned()).collect();
    clauses.sort_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
    clauses.dedup();
    clauses
}
