//! Which inputs get a test: those that calls build before those that are made up, and then those that show a likely slip.

use std::cmp::Reverse;
use std::collections::HashSet;

use pathlens_search::scene::Inner;
use pathlens_search::{Catch, Path, Scene, Seed, Sharpened};

use super::features::{Features, answer, identity, own_identity};
use super::subject::Subject;

/// A function with at most this many paths gets a test for each, unless calls build its state.
const FEW_PATHS: usize = 16;
/// How many paths may turn out to have no test before the rest are given up.
const MOST_REFUSALS: usize = 200;
/// How many further invented inputs are tried against slips.
const MOST_SPARE: usize = 256;

/// A test that a suite may get.
pub(super) struct Candidate {
    pub path: Path,
    /// The functions that it enters, and their sides that it takes.
    pub sides: Features,
    /// Whether it is the first for a path or an answer that is to have a test of its own.
    pub is_listed: bool,
    /// The slips that no test before it shows.
    pub slips: Vec<u64>,
    /// Those that it would show by a look behind its handles.
    pub inner: Vec<(u64, Inner)>,
}

impl Candidate {
    pub(super) fn new(subject: &Subject, path: Path, is_listed: bool) -> Self {
        Self { sides: subject.sides(&path), path, is_listed, slips: vec![], inner: vec![] }
    }

    fn take(&mut self, Catch { slips, telling, inner }: Catch) {
        (self.slips, self.path.tests[0].telling, self.inner) = (slips, telling, inner);
    }

    pub(super) fn is_built(&self) -> bool {
        self.path.tests[0].seed.scene().is_some()
    }
}

#[derive(Default)]
pub(super) struct Choice {
    pub candidates: Vec<Candidate>,
    /// The slips that the held tests show.
    pub caught: Vec<u64>,
    /// Why a path has no test, with the sides that it would have been the first to take.
    pub refusals: Vec<(String, Features)>,
    /// Whether calls build the function's state.
    pub is_built: bool,
    /// Whether a test was given up after it had been chosen.
    pub has_gaps: bool,
}

struct Chooser<'a> {
    subject: &'a Subject<'a>,
    covered: Features,
    choice: Choice,
    /// Inputs that are no test as yet.
    spare: Vec<Seed>,
}

/// Chooses tests to add to those that are `held`. Slips are sought only if there are any, or if the function `has_lost` a test.
pub(super) fn choose(subject: &Subject, held: &[&Path], all_paths: bool, has_lost: bool) -> Choice {
    let covered = held
        .iter()
        .flat_map(|it| subject.sides(it).into_iter().chain([identity(it), own_identity(it)]))
        .collect();
    let mut chooser = Chooser { subject, covered, choice: Choice::default(), spare: vec![] };
    chooser.add_built();
    chooser.choice.is_built |= held.iter().any(|it| it.tests[0].seed.scene().is_some());
    let wants_each = !chooser.choice.is_built && subject.found.exploration.paths.len() <= FEW_PATHS;
    let invented = chooser.invented(all_paths, wants_each);
    chooser.add_sharpened(held, invented);
    if has_lost || !chooser.choice.candidates.is_empty() {
        chooser.add_catches(held);
        chooser.drop_fickle();
        chooser.drop_idle(held);
    }
    chooser.choice
}

impl<'a> Chooser<'a> {
    fn add(&mut self, path: Path, is_listed: bool, catch: Catch) {
        self.covered.extend([identity(&path), own_identity(&path)]);
        let mut candidate = Candidate::new(self.subject, path, is_listed);
        candidate.take(catch);
        self.covered.extend(&candidate.sides);
        self.choice.candidates.push(candidate);
    }

    fn add_built(&mut self) {
        let Some(built) = self.subject.built() else { return };
        self.spare.extend(built.others);
        let stop = self.subject.allowance(2.0);
        for path in built.covering.iter().filter_map(|seed| self.subject.test_of(seed, &stop)) {
            self.choice.is_built = true;
            if !self.subject.sides(&path).is_subset(&self.covered) {
                self.add(path, false, Catch::default());
            }
        }
    }

    /// The listed paths that take what nothing else does, each with whether it is wanted for itself.
    fn invented(&mut self, all_paths: bool, wants_each: bool) -> Vec<(&'a Path, bool)> {
        let (subject, mut covered) = (self.subject, self.covered.clone());
        let wish = |path: &Path| match all_paths || path.tests[0].from_seed.is_some() {
            true => Some(identity(path)),
            false => wants_each.then(|| own_identity(path)),
        };
        let features =
            |path: &'a Path| (path, Features::from_iter(subject.sides(path).into_iter().chain(wish(path))));
        let (mut open, mut chosen) =
            (Vec::from_iter(subject.found.exploration.paths.iter().map(features)), vec![]);
        let mut refused = vec![];
        while all_paths || refused.len() < MOST_REFUSALS {
            open.iter_mut().for_each(|(_, features)| features.retain(|it| !covered.contains(it)));
            open.retain(|(_, features)| !features.is_empty());
            let merit = |at: &usize| {
                let ((path, features), test) = (&open[*at], &open[*at].0.tests[0]);
                // A long test has to be worth its lines. Beside built ones, the fewer that are made up the better.
                let length = (test.inputs.len() + test.outcome.writes.len() + 2 * test.outcome.calls.len())
                    .max(4)
                    .ilog2();
                let worth = if self.choice.is_built { features.len() } else { 0 };
                (
                    test.caveat.is_none(),
                    wish(path).is_some(),
                    worth,
                    Reverse(length),
                    features.len(),
                    Reverse(*at),
                )
            };
            let Some((path, features)) = (0..open.len()).max_by_key(merit).map(|best| open.remove(best))
            else {
                break;
            };
            match subject.refusal(path) {
                Some(reason) => refused.push((reason, features)),
                None => {
                    chosen.push((path, wish(path).is_some_and(|it| features.contains(&it))));
                    covered.extend(features);
                }
            }
        }
        // A path is missed only if no other took its place.
        for (reason, mut features) in refused {
            features.retain(|it| covered.insert(*it));
            self.choice.refusals.extend((!features.is_empty()).then_some((reason, features)));
        }
        self.spare.extend(
            subject
                .found
                .exploration
                .paths
                .iter()
                .filter(|it| it.tests[0].caveat.is_none())
                .take(MOST_SPARE)
                .map(|it| it.tests[0].seed.clone()),
        );
        chosen.sort_by_key(|(path, _)| std::ptr::from_ref(*path));
        chosen
    }

    /// Moves the chosen inputs to boundaries, and adds a test for each answer of a returned comparison.
    fn add_sharpened(&mut self, held: &[&Path], chosen: Vec<(&Path, bool)>) {
        let held = Vec::from_iter(held.iter().copied().filter(|it| it.tests[0].seed.scene().is_none()));
        let all = Vec::from_iter(chosen.iter().map(|it| it.0).chain(held.iter().copied()));
        let variants = self.subject.sharpen(&Vec::from_iter(all.iter().map(|it| it.tests[0].seed.clone())));
        let wish = |(path, Sharpened { at_constants, .. }): (&&'_ Path, &Sharpened)| {
            let at_constants = at_constants.iter().filter(|_| path.tests[0].from_seed.is_none());
            let seeds = at_constants.chain([&path.tests[0].seed]);
            (identity(path), seeds.flat_map(|it| cut_strings(it).into_iter().chain([it.clone()])).collect())
        };
        let runs = self.subject.runs_of(all.iter().zip(&variants).take(chosen.len()).map(wish).collect());
        let mut answers = Features::from_iter(held.iter().map(|it| answer(it)));
        for ((path, is_listed), run) in chosen.into_iter().zip(runs) {
            let path = run.unwrap_or_else(|| path.clone());
            answers.insert(answer(&path));
            self.add(path, is_listed, Catch::default());
        }
        let others =
            all.iter().zip(&variants).filter_map(|(path, it)| Some((*path, it.other_answer.clone()?)));
        let others = others.flat_map(|(path, other)| {
            [other, path.tests[0].seed.clone()].map(|seed| (identity(path), vec![seed]))
        });
        for path in self
            .subject
            .runs_of(others.collect())
            .into_iter()
            .flatten()
            .filter(|it| answers.insert(answer(it)))
        {
            self.add(path, true, Catch::default());
        }
        self.spare.splice(0..0, variants.into_iter().flat_map(|it| [it.at_constants, it.at_all]).flatten());
    }

    fn add_catches(&mut self, held: &[&Path]) {
        let settled = held.iter().copied().chain(self.choice.candidates.iter().map(|it| &it.path));
        let (catches, added) =
            self.subject.catches(&Vec::from_iter(settled.map(|it| &it.tests[0])), &self.spare);
        let mut catches = catches.into_iter();
        for Catch { slips, inner, .. } in catches.by_ref().take(held.len()) {
            self.choice.caught.extend(slips.into_iter().chain(inner.into_iter().map(|it| it.0)));
        }
        self.choice.candidates.iter_mut().zip(catches).for_each(|(it, catch)| it.take(catch));
        added.into_iter().for_each(|(path, catch)| self.add(path, false, catch));
    }

    /// Drops each made-up test that the next update would call out of date.
    fn drop_fickle(&mut self) {
        let Choice { candidates, refusals, has_gaps, .. } = &mut self.choice;
        let is_invented = |it: &Candidate| it.path.tests[0].seed.scene().is_none_or(Scene::has_inventions);
        let invented = Vec::from_iter(candidates.iter().filter(|it| is_invented(it)).map(|it| &it.path));
        let mut lasting = self.subject.are_lasting(&invented).into_iter();
        for lost in candidates.extract_if(.., |it| is_invented(it) && lasting.next() == Some(false)) {
            refusals.push(("its input cannot be read back from its test".into(), lost.sides));
            *has_gaps = true;
        }
    }

    /// Drops each test that shows no slip and whose sides the others take, made-up ones and long ones first.
    fn drop_idle(&mut self, held: &[&Path]) {
        let candidates = &mut self.choice.candidates;
        let kept = Features::from_iter(held.iter().flat_map(|it| self.subject.sides(it)));
        for at in (0..candidates.len()).rev() {
            let own = &candidates[at];
            let others = || {
                candidates
                    .iter()
                    .enumerate()
                    .filter(|(other, it)| *other != at && (it.is_built() || !own.is_built()))
            };
            let is_taken =
                |side: &u64| kept.contains(side) || others().any(|(_, it)| it.sides.contains(side));
            if !own.is_listed && own.slips.is_empty() && own.sides.iter().all(is_taken) {
                candidates.remove(at);
            }
        }
    }
}

/// An input without the filler behind each string's end, if it has any.
fn cut_strings(seed: &Seed) -> Option<Seed> {
    let (mut ended, mut cut) = (HashSet::new(), seed.clone());
    cut.0.retain(|given| {
        let Some((array, _)) = given.name.strip_suffix(']').and_then(|it| it.rsplit_once('[')) else {
            return true;
        };
        let is_filler = ended.contains(array) && given.value.bits() == Some(u128::from(b'a'));
        ended.extend((given.value.bits() == Some(0)).then(|| array.to_owned()));
        !is_filler
    });
    (cut != *seed).then_some(cut)
}
