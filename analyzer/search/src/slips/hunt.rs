//! Seeks inputs for the slips that no test shows: among those at hand, and then with the search guided by coverage.

use std::cell::RefCell;
use std::cmp::Reverse;

use fastrand::Rng;
use pathlens_exec::concrete::{End, Engine, Outcome, Sample, Sketch, Slip};
use pathlens_exec::scene::Scene;

use super::tally::{Tally, grouped, sift};
use super::vary::varied;
use super::{Bench, Court, run};
use crate::fuzz::{Fuzzer, Judge, Lane, shrink};
use crate::scenes::Plan;
use crate::{Request, Seed, Test};

/// How many changed copies of the tests' inputs are tried.
const VARIATIONS: usize = 160;
/// The share of the work for those and the request's seeds.
const AT_HAND: f64 = 0.35;
/// How many scenes have their arguments searched.
const MOST_SKETCHES: usize = 6;
/// An input is shrunk for so many of the slips that it shows.
const MOST_PURSUED: usize = 12;
/// In units, for an invented input that was at hand.
const SHRINKING: u64 = 50_000;
const SLIPS_PER_UNIT: u64 = 32;

impl Court<'_> {
    pub(super) fn hunt(&mut self, settled: &[&Test]) {
        let (request, mut random) = (self.request.clone(), Rng::with_seed(0));
        let variations =
            settled.iter().cycle().take(VARIATIONS).filter_map(|it| varied(&it.seed, &mut random));
        let mut at_hand = Vec::from_iter(variations.chain(request.seeds[settled.len()..].iter().cloned()));
        at_hand.sort_by_key(|it| it.scene().is_none());
        let has_scenes = request.seeds.iter().any(|it| it.scene().is_some());
        let plan = has_scenes.then(|| Plan::for_tests(request.program, request.function)).flatten();
        let stop = request.stop.after_share(AT_HAND);
        for seed in at_hand.iter().take_while(|_| stop.reason().is_none()) {
            self.try_seed(seed, plan.as_ref());
        }
        let (mut scenes, invented): (Vec<_>, Vec<_>) =
            settled.iter().map(|it| &it.seed).partition(|it| it.scene().is_some());
        scenes
            .retain(|it| plan.iter().zip(it.scene()).any(|(plan, it)| !plan.sketch(it).openings.is_empty()));
        let wants_invented = invented.iter().any(|it| self.quarry_of(it) > 0);
        for left in (1..=MOST_SKETCHES.min(scenes.len())).rev() {
            scenes.sort_by_cached_key(|it| Reverse(self.quarry_of(it)));
            if request.stop.reason().is_some() || self.quarry_of(scenes[0]) == 0 {
                break;
            }
            let sketch = plan.as_ref().zip(scenes[0].scene()).map(|(plan, scene)| plan.sketch(scene));
            self.search(&[scenes.remove(0)], sketch, 1.0 / (left + 2 * usize::from(wants_invented)) as f64);
        }
        if wants_invented && request.stop.reason().is_none() {
            self.search(&invented, None, 1.0);
        }
    }

    fn quarry_of(&mut self, seed: &Seed) -> usize {
        let tally = self.tally;
        let bench = self.bench_after(seed);
        bench.map_or(0, |(it, _)| tally.borrow().quarry(&it.engine, &it.slips, seed.scene().is_some()).len())
    }

    fn try_seed(&mut self, seed: &Seed, plan: Option<&Plan>) -> Option<()> {
        let (tally, stop, is_scene) = (self.tally, &self.request.stop.clone(), seed.scene().is_some());
        let with_blocks = !is_scene || self.trial.sees_blocks;
        let (Bench { engine, slips }, end) = self.bench_after(seed)?;
        let quarry = tally.borrow().quarry(engine, slips, is_scene);
        let mut pursued = shown(engine, (end, with_blocks), slips, &quarry, |engine| run(engine, seed));
        pursued.truncate(MOST_PURSUED);
        pursued.first()?;
        let plain = if let Some(scene) = seed.scene() {
            let answered = |scene: &Scene| Seed([&seed.0[..seed.0.len() - 1], &scene.seed().0].concat());
            answered(&plan?.shrunk(scene.clone(), |scene| {
                let seed = answered(scene);
                stop.work.spend(engine.take_work());
                stop.reason().is_none()
                    && shows_all(engine, with_blocks, slips, &pursued, |it| run(it, &seed))
            }))
        } else {
            let sample = engine.import(seed).0;
            let sample = shrink(engine, sample, (SHRINKING, stop), |engine, sample, _| {
                (shows_all(engine, true, slips, &pursued, |it| it.run(sample)), 0)
            });
            engine.export(&sample)
        };
        self.add(&plain, &pursued);
        Some(())
    }

    /// Makes a test of an input that seems to show some slips. They are not sought again, whatever comes of that.
    fn add(&mut self, seed: &Seed, slips: &[usize]) {
        if let Some(path) = (self.trial.test_of)(seed, &self.request.stop.with_grace()) {
            let catch =
                self.try_test(&path.tests[0], &self.request.stop.with_grace(), true).unwrap_or_default();
            self.added.iter_mut().for_each(|(_, it)| it.slips.retain(|it| !catch.slips.contains(it)));
            self.added.push((path, catch));
            self.added.retain(|(_, it)| !it.slips.is_empty());
        }
        self.tally.borrow_mut().skip(slips);
    }

    /// Starts from one scene, whose calls it keeps, or from invented inputs.
    fn search(&mut self, seeds: &[&Seed], sketch: Option<Sketch>, share: f64) -> Option<()> {
        let request = Request { stop: self.request.stop.after_share(share), ..self.request.clone() };
        let (Bench { mut engine, slips }, is_scene) = (self.new_bench(seeds[0])?, sketch.is_some());
        sketch.into_iter().for_each(|it| engine.open_scene(it));
        let pursued = &RefCell::default();
        let with_blocks = !is_scene || self.trial.sees_blocks;
        let mut hunter = Hunter { tally: self.tally, slips, pursued, is_scene, with_blocks, work: 0 };
        let mut fuzzer = Fuzzer::on(engine, &request, Some(&mut hunter))?;
        for seed in seeds.iter().filter(|_| !is_scene) {
            fuzzer.add(seed, false);
        }
        loop {
            let seed = fuzzer.search(1.0)?;
            self.add(&seed, &pursued.take());
        }
    }
}

/// Those of some slips that change the last run, which came to this end. `run` does that again.
fn shown<'p>(
    engine: &mut Engine<'p>,
    (end, with_blocks): (End, bool),
    slips: &[Slip],
    quarry: &[usize],
    run: impl Fn(&mut Engine<'p>) -> End,
) -> Vec<usize> {
    let Some(right) = (!quarry.is_empty()).then(|| seen(engine, end, with_blocks)) else { return vec![] };
    let (steps, mut differs) = (engine.coverage.steps, differs((end, with_blocks), right, run));
    let signs =
        grouped(quarry, slips).into_iter().flat_map(|it| sift(engine, steps, slips, &it, &mut differs));
    let mut shown = Vec::from_iter(signs.map(|it| it.0));
    shown.sort_unstable();
    shown
}

/// Whether a run is clean, and each of some slips changes it.
fn shows_all<'p>(
    engine: &mut Engine<'p>,
    with_blocks: bool,
    slips: &[Slip],
    pursued: &[usize],
    run: impl Fn(&mut Engine<'p>) -> End,
) -> bool {
    let end = run(engine);
    let Some(right) = end.is_clean().then(|| seen(engine, end, with_blocks)) else { return false };
    let (steps, mut differs) = (engine.coverage.steps, differs((end, with_blocks), right, &run));
    pursued.chunks(1).all(|it| !sift(engine, steps, slips, it, &mut differs).is_empty())
}

fn differs<'p>(
    (end, with_blocks): (End, bool),
    right: Outcome,
    run: impl Fn(&mut Engine<'p>) -> End,
) -> impl FnMut(&mut Engine<'p>) -> Option<()> {
    move |engine| {
        let own = run(engine);
        (own != end || seen(engine, own, with_blocks) != right).then_some(())
    }
}

fn seen(engine: &mut Engine, end: End, with_blocks: bool) -> Outcome {
    if with_blocks { engine.outcome(end) } else { engine.outward_outcome(end) }
}

struct Hunter<'a> {
    tally: &'a RefCell<Tally>,
    slips: Vec<Slip>,
    /// The slips of the input that is being shrunk.
    pursued: &'a RefCell<Vec<usize>>,
    is_scene: bool,
    with_blocks: bool,
    work: u64,
}

impl<'p> Judge<'p> for Hunter<'_> {
    fn look(&mut self, engine: &mut Engine<'p>, sample: &Sample, end: End) -> (Lane, Option<u64>) {
        if !end.is_clean() || !engine.has_begun() {
            return (Lane::Plain, None);
        }
        let (mut pursued, mut quarry) =
            (self.pursued.borrow_mut(), self.tally.borrow().quarry(engine, &self.slips, self.is_scene));
        self.work += self.slips.len() as u64 / SLIPS_PER_UNIT;
        quarry.retain(|it| pursued.is_empty() || pursued.contains(it));
        if quarry.len() < pursued.len().max(1) {
            return (Lane::Plain, None);
        }
        let run = |engine: &mut Engine| engine.run(sample);
        let is_suspect = if pursued.is_empty() {
            *pursued = shown(engine, (end, self.with_blocks), &self.slips, &quarry, run);
            pursued.truncate(MOST_PURSUED);
            !pursued.is_empty()
        } else {
            shows_all(engine, self.with_blocks, &self.slips, &pursued, run)
        };
        // The search reads what the right code has done.
        run(engine);
        (Lane::Marked, pursued.first().filter(|_| is_suspect).map(|it| *it as u64))
    }

    fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.work)
    }

    fn numbers(&self) -> &[u64] {
        &[]
    }

    fn most_suspects(&self) -> usize {
        usize::MAX
    }
}
