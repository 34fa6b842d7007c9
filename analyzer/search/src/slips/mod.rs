//! Which inputs tell a function from the likely mistakes in it. Each mistake is run on the concrete engine.

mod mutants;
mod vary;

use std::hash::BuildHasher;

use fastrand::Rng;
use pathlens_exec::concrete::{End, Engine, Outcome};
use pathlens_ir::{BlockId, Function, Program, SymbolRef, Terminator};
use rustc_hash::{FxBuildHasher, FxHashSet};

use self::mutants::slips;
use self::vary::varied;
use crate::{FaultKind, Request, Seed};

/// How many changed copies of the first seeds join the others.
const VARIATIONS: usize = 160;
/// How many inputs one mistake is tried on, beyond the first seeds.
const MOST_TRIES: usize = 256;
/// So many times its share of the work may go to those, since most mistakes need none.
const FAIR_SHARES: f64 = 3.0;
/// In units of work, for each block.
const COPYING: u64 = 8;

/// What the mistakes are sought with.
pub struct Trial<'a> {
    /// Those to put mistakes in.
    pub functions: &'a [SymbolRef],
    /// How many of the request's seeds, from the first, are tests already.
    pub settled: usize,
    /// Whether a test of a scene sees what the blocks behind its variables hold.
    pub sees_blocks: bool,
}

/// An input, with the mistakes that it is the first to show. Those are known by hashes.
pub struct Catch {
    pub seed: Seed,
    pub slips: Vec<u64>,
}

struct Tried {
    catch: Catch,
    /// `None` unless it runs clean.
    outcome: Option<(End, Outcome)>,
    blocks: FxHashSet<(SymbolRef, BlockId)>,
}

/// One for each of the settled seeds, and then one for each other input that shows a mistake which those do not.
pub fn catches(request: &Request, trial: &Trial) -> Vec<Catch> {
    let mut original = Runner { request, trial, substitute: None, engines: [None, None] };
    let (settled, mut random) = (&request.seeds[..trial.settled], Rng::with_seed(0));
    let variations = settled.iter().cycle().take(VARIATIONS).filter_map(|it| varied(it, &mut random));
    let inputs = request.seeds.iter().cloned().chain(variations).enumerate();
    let sampling = request.stop.after_share(0.3);
    let inputs = inputs.take_while(|(at, _)| *at < trial.settled || sampling.reason().is_none());
    let mut samples = Vec::from_iter(inputs.map(|(_, seed)| original.sample(seed)));
    let bodies = trial.functions.iter().filter_map(|at| Some((*at, request.program.function(*at)?)));
    for (at, body) in bodies {
        let slips = slips(body);
        for (number, slip) in slips.iter().enumerate().take_while(|_| request.stop.reason().is_none()) {
            let runs_it = |it: &Tried| it.outcome.is_some() && it.blocks.contains(&(at, slip.block));
            // Only where no test builds its state may one that is made up be added.
            let is_built = samples[..trial.settled]
                .iter()
                .any(|it| runs_it(it) && it.catch.seed.scene().is_some_and(|it| !it.meddles()));
            let may_try = |index: usize, it: &Tried| {
                index < trial.settled || !is_built || it.catch.seed.scene().is_some()
            };
            let mut tried = samples
                .iter_mut()
                .enumerate()
                .filter(|(index, it)| runs_it(it) && may_try(*index, it))
                .peekable();
            if tried.peek().is_none() {
                continue;
            }
            let changed = slip.applied(body);
            request.stop.work.spend(COPYING * body.blocks.len() as u64);
            let mut mutant =
                Runner { request, trial, substitute: Some((at, &changed)), engines: [None, None] };
            // A mistake that no input shows must leave work for those after it.
            let own = request.stop.after_share((FAIR_SHARES / (slips.len() - number) as f64).min(1.0));
            let is_due = |(index, _): &(usize, _)| *index < trial.settled || own.reason().is_none();
            let mut best = None;
            for (_, sample) in tried.take(trial.settled + MOST_TRIES).take_while(is_due) {
                let run = mutant.run(&sample.catch.seed);
                if run.as_ref().is_some_and(|it| is_silent(it.0)) {
                    best.get_or_insert(sample);
                } else if run != sample.outcome {
                    best = Some(sample);
                    break;
                }
            }
            let slip = FxBuildHasher.hash_one((request.program.key(at), number));
            best.into_iter().for_each(|it| it.catch.slips.push(slip));
        }
    }
    let catches = samples.into_iter().map(|it| it.catch).enumerate();
    catches.filter(|(index, it)| *index < trial.settled || !it.slips.is_empty()).map(|(_, it)| it).collect()
}

/// Whether a compiled test may well pass all the same, unless it has a sanitizer.
fn is_silent(end: End) -> bool {
    use FaultKind::{AssertionFailure, DivisionByZero, NullDereference};
    match end {
        End::Fault(kind) => !matches!(kind, AssertionFailure | DivisionByZero | NullDereference),
        _ => end == End::Unsupported,
    }
}

struct Runner<'a> {
    request: &'a Request<'a>,
    trial: &'a Trial<'a>,
    substitute: Option<(SymbolRef, &'a Function)>,
    /// For invented states, and for scenes.
    engines: [Option<Engine<'a>>; 2],
}

impl<'a> Runner<'a> {
    fn engine(&mut self, seed: &Seed) -> Option<&mut Engine<'a>> {
        let (request, engine) = (self.request, &mut self.engines[usize::from(seed.scene().is_some())]);
        if engine.is_none() {
            let mut new = Engine::for_seed(request.program, request.function, &request.relations, seed)?;
            new.relate(request.seeds.iter());
            self.substitute.into_iter().for_each(|(at, body)| new.substitute(at, body));
            *engine = Some(new);
        }
        engine.as_mut()
    }

    fn run(&mut self, seed: &Seed) -> Option<(End, Outcome)> {
        let (sees_all, stop) = (self.trial.sees_blocks || seed.scene().is_none(), &self.request.stop);
        let engine = self.engine(seed)?;
        let end = engine.import(seed).1;
        let outcome = if sees_all { engine.outcome(end) } else { engine.outward_outcome(end) };
        stop.work.spend(engine.take_work());
        seed.scene().is_none_or(|it| engine.has_set_up(it) || is_silent(end)).then_some((end, outcome))
    }

    fn sample(&mut self, seed: Seed) -> Tried {
        let (outcome, program) = (self.run(&seed).filter(|it| it.0.is_clean()), self.request.program);
        let mut starts = Vec::from_iter(self.trial.functions.iter().map(|at| (*at, BlockId(0))));
        if let Some(engine) = self.engine(&seed) {
            starts.extend(
                engine.coverage.edges.iter().filter_map(|it| engine.side(*it)).map(|(at, _, to)| (at, to)),
            );
        }
        Tried { catch: Catch { seed, slips: vec![] }, outcome, blocks: with_what_follows(program, starts) }
    }
}

/// These blocks, and those that they lead to with no choice.
fn with_what_follows(
    program: &Program,
    mut pending: Vec<(SymbolRef, BlockId)>,
) -> FxHashSet<(SymbolRef, BlockId)> {
    let mut all = FxHashSet::default();
    while let Some((at, block)) = pending.pop() {
        let end = program
            .function(at)
            .filter(|_| all.insert((at, block)))
            .map(|it| &it.blocks[block.index()].terminator.0);
        if let Some(Terminator::Jump(next) | Terminator::Require { body: next, .. }) = end {
            pending.push((at, *next));
        }
    }
    all
}
