//! Which tests tell a function from the likely mistakes in it, and more inputs for the mistakes that none does.

mod hunt;
mod tally;
mod vary;

use std::cell::RefCell;

use pathlens_exec::concrete::{End, Engine, Outcome, Slip};
use pathlens_ir::SymbolRef;

use self::tally::{Tally, sift};
use crate::strategy::ISOLATED;
use crate::{Binding, FaultKind, Given, Path, Request, Seed, Stop, Test};

/// The share of the work for the tests that are settled. So many times its own share of that may go to one.
const SETTLED_SHARE: f64 = 0.5;
const FAIR_SHARES: f64 = 4.0;
/// How many of the writes that a slip changes are named.
const MOST_TELLING: usize = 12;

/// What the mistakes are sought with.
pub struct Trial<'a> {
    /// Those to put mistakes in.
    pub functions: &'a [SymbolRef],
    /// Whether a test of a scene may see what the blocks behind its variables hold.
    pub sees_blocks: bool,
    /// Whether a test can check one of its writes.
    pub can_check: &'a dyn Fn(&Test, &Binding) -> bool,
    /// The run of an input, if that can be a test.
    pub test_of: &'a dyn Fn(&Seed) -> Option<Path>,
}

/// The mistakes that a test is the first to show.
#[derive(Default)]
pub struct Catch {
    /// By their hashes.
    pub slips: Vec<u64>,
    /// As in a [`Test`].
    pub telling: Vec<Vec<String>>,
}

/// How a slip shows in a test.
enum Sign {
    /// In its end, its result or its outside calls.
    Plain,
    /// In these of its writes.
    Writes(Vec<usize>),
    /// In memory that it cannot check, or that nothing has set.
    Faint,
}

/// One for each of the `settled` tests, and then further tests that show more. The request's seeds are the first to be tried for those.
pub fn catches(request: &Request, trial: &Trial, settled: &[&Test]) -> (Vec<Catch>, Vec<(Path, Catch)>) {
    let mut court =
        Court { request, trial, tally: &RefCell::default(), benches: [None, None], added: vec![] };
    let whole = request.stop.after_share(SETTLED_SHARE);
    let own = |(done, test): (usize, &&Test)| {
        let stop = whole.after_share((FAIR_SHARES / (settled.len() - done) as f64).min(1.0));
        court.try_test(test, &stop, false).unwrap_or_default()
    };
    let catches = settled.iter().enumerate().map(own).collect();
    // The concrete engine follows the calls that such a test stubs, so it cannot tell what that one misses.
    let is_isolated = |it: &Given| *it.name == *ISOLATED && it.value.bits() != Some(0);
    if !settled.iter().flat_map(|it| &it.seed.0).any(is_isolated) {
        court.hunt(settled);
    }
    (catches, court.added)
}

struct Court<'a> {
    request: &'a Request<'a>,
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
        let Request { program, function, relations, seeds, .. } = self.request;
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
        let (right, mut tally) = (seen(engine, end, !is_scene || trial.sees_blocks), tally.borrow_mut());
        let groups = tally.groups_for_test(engine, slips, seed.scene().is_some_and(|it| !it.meddles()));
        let (steps, mut catch) = (engine.coverage.steps, Catch::default());
        for group in groups {
            if stop.reason().is_some() {
                tally.skip(&group);
                continue;
            }
            let signs = sift(engine, steps, slips, &group, &mut |engine| {
                let own = run(engine);
                let wrong = seen(engine, own, !is_scene || trial.sees_blocks);
                let changes = Vec::from_iter(engine.changes_in(&sight).take(MOST_TELLING));
                match (own, wrong.result, wrong.calls) == (end, right.result, right.calls) {
                    // No build that a suite is run in stops at that.
                    _ if own == End::Fault(FaultKind::UninitializedRead) => Some(Sign::Faint),
                    false => Some(Sign::Plain),
                    _ if wrong == right => None,
                    _ if changes.is_empty() => Some(Sign::Faint),
                    _ => Some(Sign::Writes(changes)),
                }
            });
            stop.work.spend(engine.take_work());
            for (slip, sign) in signs {
                catch.slips.extend(match sign {
                    // An accessor may tell what the test cannot look at.
                    Sign::Faint => tally.note_faint(slip).filter(|_| is_scene),
                    _ => Some(tally.strike(slip, is_added)),
                });
                if let Sign::Writes(changes) = sign {
                    let names = Vec::from_iter(changes.into_iter().map(|it| writes[it].name.clone()));
                    catch.telling.extend((!catch.telling.contains(&names)).then_some(names));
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

fn seen(engine: &mut Engine, end: End, with_blocks: bool) -> Outcome {
    if with_blocks { engine.outcome(end) } else { engine.outward_outcome(end) }
}
