//! Which tests tell a function from the likely mistakes in it, and more inputs for the mistakes that none does.

mod hunt;
mod tally;
mod vary;

use std::cell::RefCell;

use pathlens_exec::concrete::{End, Engine, Slip};
use pathlens_exec::scene::Inner;
use pathlens_ir::SymbolRef;

use self::tally::{Tally, sift};
use crate::strategy::ISOLATED;
use crate::{Binding, FaultKind, Given, Path, Request, Seed, Stop, Test};

/// The request's work is for so many slips. More get more, up to so many times, to be tried on the tests that are settled.
const USUAL_SLIPS: u64 = 100;
const MOST_FOR_SETTLED: u64 = 24;
/// So many times its own share of that may go to one test.
const FAIR_SHARES: f64 = 4.0;
/// The same for the search for those that no test shows.
const USUAL_QUARRY: u64 = 25;
const MOST_FOR_HUNT: u64 = 6;
/// How many of the writes that a slip changes are named.
const MOST_TELLING: usize = 12;
/// How many members behind its handles one test looks at.
const MOST_INNER: usize = 12;

/// What the mistakes are sought with.
pub struct Trial<'a> {
    /// Those to put mistakes in.
    pub functions: &'a [SymbolRef],
    /// Whether a test of a scene may see what the blocks behind its variables hold.
    pub sees_blocks: bool,
    /// Whether a test can check one of its writes.
    pub can_check: &'a dyn Fn(&Test, &Binding) -> bool,
    /// Whether a member behind a handle is worth a check.
    pub may_look_at: &'a dyn Fn(&Inner) -> bool,
    /// The run of an input, if that can be a test.
    pub test_of: &'a dyn Fn(&Seed, &Stop) -> Option<Path>,
}

/// The mistakes that a test is the first to show.
#[derive(Default)]
pub struct Catch {
    /// By their hashes.
    pub slips: Vec<u64>,
    /// As in a [`Test`].
    pub telling: Vec<Vec<String>>,
    /// Those that it would show if it looked behind its handles, each with where.
    pub inner: Vec<(u64, Inner)>,
}

impl Catch {
    /// The one of some members that it looks at already, or else the first, if it has room for that.
    fn place_among(&self, mut members: Vec<Inner>) -> Option<Inner> {
        let known = members.iter().position(|it| self.inner.iter().any(|(_, known)| known == it));
        let is_first = |at: &usize| self.inner[..*at].iter().all(|it| it.1 != self.inner[*at].1);
        let has_room = || (0..self.inner.len()).filter(is_first).count() < MOST_INNER;
        known.or((!members.is_empty() && has_room()).then_some(0)).map(|at| members.swap_remove(at))
    }
}

/// How a slip shows in a test.
enum Sign {
    /// In its end, its result or its outside calls.
    Plain,
    /// In these of its writes.
    Writes(Vec<usize>),
    /// In memory that a caller does not see, or that nothing has set. That may be in these members behind its handles.
    Faint(Vec<Inner>),
}

/// One for each of the `settled` tests, and then further tests that show more. The request's seeds are the first to be tried for those.
pub fn catches(request: &Request, trial: &Trial, settled: &[&Test]) -> (Vec<Catch>, Vec<(Path, Catch)>) {
    let units = request.stop.work.left();
    let scaled = |count: usize, usual: u64, most: u64| {
        request.stop.with_left(units.saturating_mul((count as u64 / usual).clamp(1, most)))
    };
    let (tally, benches) = (&RefCell::default(), [None, None]);
    let mut court = Court { request: request.clone(), trial, tally, benches, added: vec![] };
    settled.iter().take(1).for_each(|it| _ = court.bench_after(&it.seed));
    let trying = scaled(tally.borrow().len(), USUAL_SLIPS, MOST_FOR_SETTLED);
    let own = |(done, test): (usize, &&Test)| {
        let stop = trying.after_share((FAIR_SHARES / (settled.len() - done) as f64).min(1.0));
        court.try_test(test, &stop, false).unwrap_or_default()
    };
    let catches = settled.iter().enumerate().map(own).collect();
    court.request.stop = scaled(tally.borrow().wanted(), USUAL_QUARRY, MOST_FOR_HUNT);
    // The concrete engine follows the calls that such a test stubs, so it cannot tell what that one misses.
    let is_isolated = |it: &Given| *it.name == *ISOLATED && it.value.bits() != Some(0);
    if !settled.iter().flat_map(|it| &it.seed.0).any(is_isolated) {
        court.hunt(settled);
    }
    (catches, court.added)
}

struct Court<'a> {
    request: Request<'a>,
    trial: &'a Trial<'a>,
    tally: &'a RefCell<Tally>,
    /// For invented states, and for scenes.
    benches: [Option<Bench<'a>>; 2],
    added: Vec<(Path, Catch)>,
}

/// An engine, with its form of each slip.
struct Bench<'a> {
    engine: Engine<'a>,
    slips: Vec<Slip>,
}

impl<'a> Court<'a> {
    fn new_bench(&self, seed: &Seed) -> Option<Bench<'a>> {
        let Request { program, function, relations, seeds, .. } = &self.request;
        let mut engine = Engine::for_seed(program, *function, relations, seed)?;
        engine.relate(seeds.iter());
        let all =
            Vec::from_iter(self.trial.functions.iter().map(|at| (program.key(*at), engine.slips_in(*at))));
        self.tally.borrow_mut().enroll(all.iter().map(|(key, slips)| (*key, slips.len())));
        Some(Bench { engine, slips: all.into_iter().flat_map(|it| it.1).collect() })
    }

    /// The one for this kind of seed, once it has run that cleanly.
    fn bench_after(&mut self, seed: &Seed) -> Option<(&mut Bench<'a>, End)> {
        let kind = usize::from(seed.scene().is_some());
        if self.benches[kind].is_none() {
            self.benches[kind] = self.new_bench(seed);
        }
        let bench = self.benches[kind].as_mut()?;
        let end = run(&mut bench.engine, seed);
        self.request.stop.work.spend(bench.engine.take_work());
        end.is_clean().then_some((bench, end))
    }

    /// Strikes the slips that it shows. One that `is_added` takes over those of others that were, so that fewer are needed.
    fn try_test(&mut self, test: &Test, stop: &Stop, is_added: bool) -> Option<Catch> {
        let (trial, tally, seed) = (self.trial, self.tally, &test.seed);
        let (Bench { engine, slips }, end) = self.bench_after(seed)?;
        let (is_scene, writes) = (seed.scene().is_some(), &test.outcome.writes);
        let sight = engine.sight(test, (0..writes.len()).filter(|at| (trial.can_check)(test, &writes[*at])));
        let soiled = (!is_scene).then(|| engine.soiled(&sight, |at| test.is_hollow(&writes[at])));
        let soiled = soiled.filter(|it| engine.run(it) == end && engine.changes_in(&sight).next().is_none());
        let run = |engine: &mut Engine| match &soiled {
            Some(sample) => engine.run(sample),
            None => run(engine, seed),
        };
        run(engine);
        let (right, mut tally) = (engine.outcome(end), tally.borrow_mut());
        let interior = engine.interior(test).unwrap_or_default();
        let groups = tally.groups_for_test(engine, slips, seed.scene().is_some_and(|it| !it.meddles()));
        let (steps, mut catch) = (engine.coverage.steps, Catch::default());
        for group in groups {
            if stop.reason().is_some() {
                tally.skip(&group);
                continue;
            }
            let signs = sift(engine, steps, slips, &group, &mut |engine| {
                let own = run(engine);
                let wrong = engine.outcome(own);
                let changes = Vec::from_iter(engine.changes_in(&sight).take(MOST_TELLING));
                // A test that expects no calls lets any through.
                let has_other_calls = wrong.calls != right.calls && !test.outcome.calls.is_empty();
                match (own, wrong.result) == (end, right.result) && !has_other_calls {
                    // No build that a suite is run in stops at that.
                    _ if own == End::Fault(FaultKind::UninitializedRead) => Some(Sign::Faint(vec![])),
                    false => Some(Sign::Plain),
                    _ if wrong == right => None,
                    _ if changes.is_empty() => Some(Sign::Faint(engine.changes_inside(&interior))),
                    _ => Some(Sign::Writes(changes)),
                }
            });
            stop.work.spend(engine.take_work());
            for (slip, sign) in signs {
                catch.slips.extend(match sign {
                    Sign::Faint(_) if is_scene && !trial.sees_blocks => None,
                    // An accessor may tell what the test cannot look at.
                    Sign::Faint(_) => tally.note_faint(slip).filter(|_| is_scene),
                    _ => Some(tally.strike(slip, is_added)),
                });
                match sign {
                    Sign::Writes(changes) => {
                        let names = Vec::from_iter(changes.into_iter().map(|it| writes[it].name.clone()));
                        catch.telling.extend((!catch.telling.contains(&names)).then_some(names));
                    }
                    Sign::Faint(mut members) => {
                        members.retain(trial.may_look_at);
                        let place = catch.place_among(members);
                        catch.inner.extend(place.and_then(|it| Some((tally.note_inside(slip)?, it))));
                    }
                    Sign::Plain => {}
                }
            }
        }
        Some(catch)
    }
}

/// A scene that does not get to its last call is no input.
fn run(engine: &mut Engine, seed: &Seed) -> End {
    let end = engine.import(seed).1;
    if seed.scene().is_none_or(|it| engine.has_set_up(it)) { end } else { End::Invalid }
}
