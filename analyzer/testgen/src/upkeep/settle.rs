//! Which of the tests that each function could get its suite needs, given all the others.

use std::cmp::Reverse;

use pathlens_ir::Program;

use super::choose::Candidate;
use super::features::{Features, entry, possible_sides};
use super::plan::{Plan, Step};
use crate::Suite;
use crate::sight::{is_hidden, sets_hidden_state};

/// Leaves each plan the candidates that are to be added, and puts callers first. Gives all that the suite then covers.
pub(super) fn settle(plans: &mut [Plan], suite: &Suite, program: &Program) -> Features {
    let rank = |plan: &Plan| {
        plan.function.map(|at| (!program.symbol(at).is_public).then(|| Reverse(program.closure(at).len())))
    };
    plans.sort_by_cached_key(rank);
    let mut covered = Features::from_iter(
        plans.iter().flat_map(|it| it.held_sides.iter().chain(&it.choice.caught)).copied(),
    );
    // No state is made up for what another public function's test will do on one that is built.
    let public = plans.iter().filter(|it| it.function.is_some_and(|at| program.symbol(at).is_public));
    let built = public.flat_map(|it| &it.choice.candidates).filter(|it| it.is_built());
    let promised = Features::from_iter(built.flat_map(|it| it.sides.iter().chain(&it.slips)).copied());
    let is_private = |plan: &Plan| plan.function.is_some_and(|at| !program.symbol(at).is_public);
    // What the added tests take, and whether any test calls a private function itself.
    let mut added = Features::default();
    let mut looks_inside = plans.iter().any(|it| is_private(it) && !it.steps.is_empty());
    let mut latecomers = vec![];
    for (position, plan) in plans.iter_mut().enumerate() {
        let Some(function) = plan.function else { continue };
        let (symbol, has_changed) = (program.symbol(function), !plan.steps.iter().all(Step::stays));
        let is_old = !suite.is_migrating()
            && suite.tests().iter().any(|it| it.function == *symbol.name && suite.is_old(it));
        // A search that varies must not make a suite that is up to date grow.
        let left = if is_old { usize::MAX } else { suite.sides_left(&symbol.name) };
        let is_done = plan.is_unsteady
            && !plan.steps.is_empty()
            && !has_changed
            && plan.all_sides.difference(&covered).count() <= left;
        // A private function is tested through its callers, as far as they get.
        let is_led = !symbol.is_public && !plan.is_asked_for && covered.contains(&entry(program, function));
        let own = (is_old && !has_changed).then(|| possible_sides(program, &[function]));
        let is_open = |it: &Candidate, feature: &u64, covered: &Features| {
            !covered.contains(feature) && (it.is_built() || !promised.contains(feature))
        };
        let is_needed = |it: &Candidate, covered: &Features| {
            let mut news = it.sides.iter().filter(|side| is_open(it, side, covered));
            let is_news = news.any(|side| own.as_ref().is_none_or(|own| own.contains(side)));
            is_news || (it.is_listed && !is_led)
        };
        let candidates = &mut plan.choice.candidates;
        if (is_done && !plan.is_asked_for)
            || (!has_changed && !candidates.iter().any(|it| is_needed(it, &covered)))
        {
            let spare = std::mem::take(candidates);
            // Only along with its callers' tests, so that a suite which is up to date does not grow.
            let has_new_callers =
                is_led && plan.steps.is_empty() && added.contains(&entry(program, function));
            latecomers.extend(has_new_callers.then_some((position, spare)));
        }
        candidates.retain(|it| {
            let is_wanted =
                is_needed(it, &covered) || it.slips.iter().any(|slip| is_open(it, slip, &covered));
            covered.extend(it.sides.iter().chain(&it.slips).filter(|_| is_wanted));
            is_wanted
        });
        added.extend(candidates.iter().flat_map(|it| &it.sides));
        looks_inside |= !symbol.is_public && !candidates.is_empty();
    }
    // A suite that can link its source is not made to include it for a slip.
    for (position, mut candidates) in latecomers.into_iter().filter(|_| looks_inside) {
        candidates.retain(|it| it.slips.iter().filter(|slip| covered.insert(**slip)).count() > 0);
        plans[position].choice.candidates = candidates;
    }
    // Nor does one that leaves hidden state to the library come to look behind a handle.
    looks_inside |= plans.iter().any(|plan| {
        let held = plan.steps.iter().filter_map(Step::path);
        let mut paths = held.chain(plan.choice.candidates.iter().map(|it| &it.path));
        plan.function.is_some_and(|at| paths.any(|it| sets_hidden_state(program, at, &it.tests[0])))
    });
    for plan in plans {
        for (function, candidate) in plan.function.into_iter().cycle().zip(&mut plan.choice.candidates) {
            let test = &mut candidate.path.tests[0];
            for (slip, member) in candidate.inner.drain(..) {
                let is_open = |scene| !is_hidden(program, function, scene, (member.variable, &member.links));
                let is_wanted =
                    (looks_inside || test.seed.scene().is_some_and(is_open)) && covered.insert(slip);
                test.inner.extend((is_wanted && !test.inner.contains(&member)).then_some(member));
            }
        }
    }
    covered
}
