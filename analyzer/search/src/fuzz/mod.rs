//! A search on the concrete engine, guided by coverage. It changes typed inputs, so it needs no harness.

mod corpus;
mod exchange;
mod mutate;
mod operands;
mod scribe;
mod shrink;

use fastrand::Rng;
use pathlens_exec::concrete::{Comparison, Edge, End, Engine, Reading, Sample};
use pathlens_ir::{BlockId, SymbolRef};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::corpus::Lane;
use self::corpus::{Corpus, Cover, Entry};
use self::mutate::Mutator;
use self::operands::Operands;
pub(crate) use self::scribe::{Elements, Scribe, value_of};
pub(crate) use self::shrink::shrink;
use crate::focus::Focus;
use crate::{Relations, Request, Seed, Stop};

/// In elements, unless the user sets less.
const LONGEST_INPUT: usize = 5000;
/// The work that one entry of the corpus gets at a time, and that passes between looks at what is left.
const TURN: u64 = 600;
/// Those turns get at least one unit in so many.
const SPENT_PER_TURN: u64 = 4;
const LOOK: u64 = 50_000;
/// With no side left to take, a search goes on for this long after its last find.
const LEAST_PATIENCE: u64 = 60_000;
/// Each such side adds a part of the whole allowance, up to so many.
const PATIENCE_PER_SIDE: u64 = 100;
const MOST_OPEN_SIDES: u64 = 50;
const LARGEST_ALLOWANCE: u64 = 1 << 32;
/// A pointer that is used is tried again as not null, for so many in one input.
const MOST_REPAIRS: usize = 4;
const SPARE_STEPS: u64 = 3000;
/// One in so many long runs goes on all the same.
const LONG_RUNS: u32 = 16;
/// Fewer do where it takes more than so many for one to end, as in an interpreter that is given no way out.
const TRIES_PER_END: u32 = 4;
/// How many comparisons of a padded input are mended.
const MOST_BOUNDS: usize = 6;
const MOST_SUSPECTS: usize = 10;
const SHRINKING: u64 = 200_000;

/// A function, its block that branches, and the block that this leads to.
pub(crate) type Side = (SymbolRef, BlockId, BlockId);

/// Looks at every run, for a search that wants more than coverage.
pub trait Judge<'p> {
    /// The lane that a run's coverage counts in, and if it is suspect, a hash of how.
    fn look(&mut self, engine: &mut Engine<'p>, sample: &Sample, end: End) -> (Lane, Option<u64>);
    fn take_work(&mut self) -> u64;
    /// More constants that may matter.
    fn numbers(&self) -> &[u64];
    /// After so many, a search stops for no more.
    fn most_suspects(&self) -> usize {
        MOST_SUSPECTS
    }
}

/// An input that is to be listed.
pub(crate) struct Find {
    pub seed: Seed,
    /// What a symbolic run of it may take.
    pub cost: u64,
    pub is_fault: bool,
}

pub struct Fuzzer<'a, 'p> {
    engine: Engine<'p>,
    judge: Option<&'a mut dyn Judge<'p>>,
    corpus: Corpus,
    operands: Operands,
    random: Rng,
    longest: usize,
    stop: Stop,
    spent: u64,
    /// What had been spent when something was last found, and what stretching and sweeping have taken.
    last_find: u64,
    stretching: u64,
    sweeping: u64,
    /// What random changes have taken.
    turns: u64,
    /// How many long runs have gone on, and how many of those came to an end.
    long_runs: (u32, u32),
    /// Whether the last search ended for want of finds.
    pub(crate) is_idle: bool,
    /// If so, it leaves work for that.
    lists_finds: bool,
    suspect: Option<(Sample, u64)>,
    suspicions: FxHashMap<u64, usize>,
}

/// The most steps for a variant of an input that takes so many.
fn steps_after(steps: u64) -> u64 {
    2 * steps + SPARE_STEPS
}

impl<'a, 'p> Fuzzer<'a, 'p> {
    /// `seeds` show how pointer inputs relate. `None` if the budget leaves out the concrete engine.
    pub fn new<'s>(
        request: &Request<'p>,
        (relations, seeds): (&Relations, impl Iterator<Item = &'s Seed>),
        marked: FxHashSet<(SymbolRef, BlockId)>,
        judge: Option<&'a mut dyn Judge<'p>>,
    ) -> Option<Self> {
        request.budget.concrete?;
        let mut engine = Engine::new(request.program, request.function, relations, marked)?;
        engine.relate(seeds);
        Self::on(engine, request, judge)
    }

    /// The same for an engine that has not run yet.
    pub fn on(
        engine: Engine<'p>,
        request: &Request<'p>,
        judge: Option<&'a mut dyn Judge<'p>>,
    ) -> Option<Self> {
        let longest = LONGEST_INPUT.min(request.budget.concrete?.input_size as usize);
        let corpus = Corpus::without(
            Focus::new(request.program, request.function, engine.marked().clone()).bystanders(),
        );
        let (operands, spent, last_find, stretching, suspect, suspicions) = Default::default();
        let (random, stop) = (Rng::with_seed(0), request.stop.clone());
        Some(Self {
            engine,
            lists_finds: judge.is_none(),
            judge,
            corpus,
            operands,
            random,
            longest,
            stop,
            spent,
            last_find,
            stretching,
            sweeping: 0,
            turns: 0,
            long_runs: (0, 0),
            is_idle: false,
            suspect,
            suspicions,
        })
    }

    /// It leaves no work for symbolic runs of its finds.
    pub(crate) fn unlisted(self) -> Self {
        Self { lists_finds: false, ..self }
    }

    /// What a seed that `is_listed` reaches needs no other input. True if it reaches something new.
    pub fn add(&mut self, seed: &Seed, is_listed: bool) -> bool {
        if self.stop.reason().is_some() {
            return false;
        }
        let ((sample, end), finds) = (self.engine.import(seed), self.corpus.finds);
        let original = self.judge.is_some().then(|| (sample.clone(), self.engine.reads().to_vec()));
        self.consider(sample, end);
        let has_table = self.engine.reads().iter().any(|it| matches!(it.reading, Reading::Table(..)));
        if is_listed && has_table == seed.uses_a_table() {
            self.corpus.list(&self.engine, end);
        }
        let is_new = self.corpus.finds > finds;
        // A narrowed count shows only beside the right elements, which stretching may not get to.
        if let Some((sample, reads)) =
            original.filter(|_| is_new && self.spent < 4 * LOOK && !self.is_interrupted())
            && let Some(long) = self.mutator().padded(&sample, &reads, mutate::WRAPPING)
        {
            self.try_sample(long, None);
        }
        is_new
    }

    /// Whether [`Self::search`] has an input to give at once.
    pub fn has_a_suspect(&self) -> bool {
        self.suspect.is_some()
    }

    /// Goes on until it finds nothing new for long, or until listing its finds will use up this share of the work.
    /// It stops early, with the shrunk input, at a run that the judge suspects.
    pub fn search(&mut self, share: f64) -> Option<Seed> {
        let (allowance, start) = (self.stop.work.left().min(LARGEST_ALLOWANCE), self.spent);
        let (mut next_look, mut patience, mut reserve) = (0, 0, 0);
        let kept = self.stop.work.left() - (allowance as f64 * share) as u64;
        (self.last_find, self.is_idle) = (start, true);
        self.try_sample(self.engine.usual.clone(), None);
        while self.suspect.is_none() && self.stop.work.left() > kept + reserve && self.stop.reason().is_none()
        {
            let is_idle = |this: &Self, patience| {
                this.spent - this.last_find > patience && !this.corpus.has_fresh_finds()
            };
            if self.spent >= next_look || is_idle(self, patience) {
                let open = self.corpus.open_sides(&self.engine)
                    + if self.judge.is_some() { MOST_OPEN_SIDES / 5 } else { 0 };
                patience = LEAST_PATIENCE
                    + allowance / PATIENCE_PER_SIDE * open.min(MOST_OPEN_SIDES)
                    + if open > 0 { self.last_find - start } else { 0 };
                let most = if self.lists_finds { (allowance as f64 * share) as u64 / 2 } else { 0 };
                reserve = if most > 0 { self.listing_cost().min(most) } else { 0 };
                next_look = self.spent + LOOK.max(allowance / 64);
                if is_idle(self, patience) {
                    return None;
                }
            }
            // Where every study finds more to study, random changes would else never be made.
            let is_due = self.turns < self.spent / SPENT_PER_TURN;
            match if is_due { None } else { self.corpus.next_fresh(&mut self.random) } {
                Some(entry) => self.study(entry),
                None => self.take_turn()?,
            }
        }
        self.is_idle = false;
        let (sample, suspicion) = self.suspect.take()?;
        let judge = self.judge.as_mut()?;
        let sample = shrink(&mut self.engine, sample, (SHRINKING, &self.stop), |engine, sample, end| {
            (judge.look(engine, sample, end).1 == Some(suspicion), judge.take_work())
        });
        Some(self.export(&sample))
    }

    /// Shrunk inputs that together reach all that no listed one does.
    pub(crate) fn take_unlisted(&mut self, most_paths: usize) -> Vec<Find> {
        let (mut seeds, mut left, mut paths) = (vec![], self.stop.work.left(), 0);
        for cover in self.corpus.covers(&self.engine) {
            paths += usize::from(cover.fault.is_none());
            if cover.cost() > left || (paths > most_paths && cover.fault.is_none()) {
                continue;
            }
            let keeps = |engine: &mut Engine, _: &Sample, end| (cover.holds_of(engine, end), 0);
            let sample =
                shrink(&mut self.engine, cover.sample.clone(), (cover.cost() / 3, &self.stop), keeps);
            let (seed, end) = (self.export(&sample), self.engine.run(&sample));
            self.corpus.list(&self.engine, end);
            let cost = corpus::replay_cost(self.engine.coverage.steps);
            left = left.saturating_sub(cover.cost() / 3 + cost);
            seeds.push(Find { seed, cost, is_fault: cover.fault.is_some() });
        }
        seeds
    }

    /// Shrunk inputs that end cleanly, and together take each wanted side that any such run has taken.
    pub(crate) fn inputs_for(&mut self, is_wanted: impl Fn(Side) -> bool, stop: &Stop) -> Vec<Seed> {
        let mut open = self.corpus.reached.clone();
        open.retain(|it| self.corpus.has_clean_run(*it) && self.engine.side(*it).is_some_and(&is_wanted));
        let mut seeds = vec![];
        // A late find takes many of the sides before it.
        while let Some((edge, entry)) = open.pop().and_then(|it| Some((it, self.corpus.entry_for(it)?))) {
            let takes = |engine: &Engine, edge: Edge| engine.coverage.counts[edge.index()] > 0;
            let keeps =
                |engine: &mut Engine, _: &Sample, end: End| (end.is_clean() && takes(engine, edge), 0);
            let work = SHRINKING.min(stop.work.left() / (open.len() as u64 / 4 + 1));
            let sample =
                shrink(&mut self.engine, self.corpus.entries[entry].sample.clone(), (work, stop), keeps);
            seeds.push(self.export(&sample));
            open.retain(|it| !takes(&self.engine, *it));
        }
        seeds
    }

    /// About what it will take to list all that has been found.
    pub(crate) fn listing_cost(&self) -> u64 {
        self.corpus.covers(&self.engine).iter().map(Cover::cost).sum()
    }

    /// How many runs have taken a new edge, or found a new fault.
    pub(crate) fn finds(&self) -> u64 {
        self.corpus.finds
    }

    /// The sides that some run has taken.
    pub(crate) fn reached(&self) -> FxHashSet<Side> {
        self.corpus.reached.iter().filter_map(|edge| self.engine.side(*edge)).collect()
    }

    fn export(&mut self, sample: &Sample) -> Seed {
        let seed = self.engine.export(sample);
        self.pay();
        seed
    }

    fn pay(&mut self) -> u64 {
        let work = self.engine.take_work() + self.judge.as_mut().map_or(0, |judge| judge.take_work());
        self.spent += work;
        self.stop.work.spend(work);
        work
    }

    fn is_interrupted(&self) -> bool {
        self.suspect.is_some() || self.stop.work.left() == 0
    }

    /// One that runs much longer than its `parent` is mostly given up, unless it has done something new by then.
    fn try_sample(&mut self, mut sample: Sample, parent: Option<usize>) {
        let most = self.engine.most_steps;
        self.engine.most_steps =
            parent.map_or(most, |it| steps_after(self.corpus.entries[it].steps).min(most));
        let mut end = self.run_repaired(&mut sample);
        if std::mem::replace(&mut self.engine.most_steps, most) < most && end == End::Endless {
            let is_new = self.engine.coverage.edges.iter().any(|edge| !self.corpus.has_reached(*edge));
            let odds = if is_new { 1 } else { LONG_RUNS } * self.odds_against_an_end();
            // A judge would take one that is cut short for one that never ends.
            if self.random.u32(..odds) > 0 && !(is_new && self.judge.is_some()) {
                if is_new {
                    return self.consider(sample, end);
                }
                let work = self.pay();
                return self.corpus.charge(&self.engine, work);
            }
            end = self.run_repaired(&mut sample);
            self.long_runs.0 += 1;
            self.long_runs.1 += u32::from(!matches!(end, End::Endless | End::Unsupported));
        }
        self.consider(sample, end);
    }

    /// 1, unless long runs have seldom ended.
    fn odds_against_an_end(&self) -> u32 {
        let (tried, ended) = self.long_runs;
        (tried / (TRIES_PER_END * (ended + 1))).max(1)
    }

    fn run_repaired(&mut self, sample: &mut Sample) -> End {
        let mut end = self.engine.run(sample);
        for _ in 0..MOST_REPAIRS {
            let End::Null(key) = end else { break };
            *sample.edit(key, &self.engine.gene(key).initial) = vec![0];
            end = self.engine.run(sample);
        }
        end
    }

    fn consider(&mut self, sample: Sample, end: End) {
        let (lane, suspicion) =
            self.judge.as_mut().map_or((Lane::Plain, None), |it| it.look(&mut self.engine, &sample, end));
        let (work, finds) = (self.pay(), self.corpus.finds);
        self.corpus.consider(&self.engine, &sample, (end, lane), work);
        let is_new = self.corpus.finds > finds;
        if is_new {
            self.last_find = self.spent;
        }
        let most = self.judge.as_ref().map_or(0, |it| it.most_suspects());
        if let Some(suspicion) =
            suspicion.filter(|_| self.suspect.is_none() && self.suspicions.values().sum::<usize>() < most)
        {
            let count = self.suspicions.entry(suspicion).or_default();
            if *count == 0 || is_new {
                (*count, self.suspect) = (*count + 1, Some((sample, suspicion)));
            }
        }
    }

    fn mutator(&mut self) -> Mutator<'_, 'p> {
        self.mutator_and_entries().0
    }

    fn mutator_and_entries(&mut self) -> (Mutator<'_, 'p>, &[Entry]) {
        let Self { engine, judge, operands, random, longest, corpus, .. } = self;
        let numbers = [
            engine.numbers(),
            judge.as_ref().map(|it| it.numbers()).filter(|it| !it.is_empty()).unwrap_or(&operands.numbers),
        ];
        (Mutator { engine, random, words: &operands.words, numbers, longest: *longest }, &corpus.entries)
    }

    /// What is done once for each entry: its failed comparisons are mended, and it is stretched.
    fn study(&mut self, index: usize) {
        let (sample, reads) =
            (self.corpus.entries[index].sample.clone(), self.corpus.entries[index].reads.clone());
        let most = self.engine.most_steps;
        self.engine.most_steps = steps_after(self.corpus.entries[index].steps).min(most);
        let comparisons = self.engine.comparisons(&sample);
        self.engine.most_steps = most;
        self.corpus.entries[index].cursor =
            comparisons.iter().filter_map(|it| it.cursor).max_by_key(|(_, offset)| *offset);
        self.stop.work.spend(comparisons.len() as u64 * 2);
        self.spent += comparisons.len() as u64 * 2;
        let start = self.spent;
        for comparison in comparisons {
            let is_open = self.corpus.is_open_for(&comparison, index);
            // Where each run is slow, one entry would else take the whole search.
            if self.spent - start > if is_open { 8 * LOOK } else { LOOK } {
                continue;
            }
            if self.operands.is_worth_a_try(&comparison, is_open, self.corpus.entries[index].is_contrived)
                && !self.is_interrupted()
            {
                self.mutator()
                    .mended(&sample, &reads, &comparison)
                    .into_iter()
                    .for_each(|it| self.try_sample(it, Some(index)));
            }
            self.sweep(index, &comparison);
        }
        let can_grow = reads.iter().any(|it| matches!(it.reading, Reading::Sequence | Reading::Links));
        if can_grow && self.stretching <= self.spent / 8 + 2 * LOOK {
            let before = self.spent;
            self.stretch(index);
            self.stretching += self.spent - before;
        }
        self.pay();
    }

    /// Tries every byte where no operand can be copied into the input.
    fn sweep(&mut self, index: usize, comparison: &Comparison) {
        if !self.corpus.is_open_for(comparison, index) || self.sweeping > self.spent / 8 + LOOK {
            return;
        }
        let (before, (mutator, entries)) = (self.spent, self.mutator_and_entries());
        let (samples, is_contrived) =
            (mutator.swept(&entries[index].sample, comparison), entries[index].is_contrived);
        for sample in
            samples.filter(|_| self.operands.is_worth_a_sweep(comparison, is_contrived)).into_iter().flatten()
        {
            if !self.is_interrupted() && self.spent - before < LOOK {
                self.try_sample(sample, Some(index));
            }
        }
        self.sweeping += self.spent - before;
    }

    /// Tries an entry at the sizes that matter.
    fn stretch(&mut self, index: usize) {
        let Entry { sample, reads, cursor, .. } = &self.corpus.entries[index];
        let (sample, reads, cursor, before) = (sample.clone(), reads.clone(), *cursor, self.spent);
        let mut samples = self.mutator().stretched(&sample, &reads, cursor);
        // A count among the elements has to grow with them, and so has what is read past the end of a short input.
        if let Some(long) = self.mutator().padded(&sample, &reads, mutate::PADDED) {
            let mut comparisons = self.engine.comparisons(&long);
            let mut seen = FxHashSet::default();
            let is_open = |it: &Comparison| self.corpus.is_open_for(it, index);
            comparisons.retain(|it| (is_open(it) || it.is_order) && seen.insert(it.place));
            comparisons.sort_by_key(|it| !is_open(it));
            for comparison in comparisons.iter().take(MOST_BOUNDS) {
                samples.extend(self.mutator().mended(&long, &reads, comparison));
            }
        }
        for sample in samples.into_iter().rev() {
            if !self.is_interrupted() && self.spent - before < 2 * LOOK + self.spent / 16 {
                self.try_sample(sample, (self.odds_against_an_end() > 1).then_some(index));
            }
        }
    }

    /// `None` if no input gets anywhere.
    fn take_turn(&mut self) -> Option<()> {
        let (index, start) = (self.corpus.choose(&self.engine, &mut self.random)?, self.spent);
        while self.spent < start + TURN && !self.is_interrupted() {
            let other = self.random.usize(..self.corpus.entries.len());
            let (mut mutator, entries) = self.mutator_and_entries();
            let sample = mutator.mutated(&entries[index], &entries[other].sample);
            self.try_sample(sample, Some(index));
        }
        self.turns += self.spent - start;
        Some(())
    }
}
