//! The inputs that are kept, what each has reached, and whose turn it is.

use std::collections::{BTreeMap, BinaryHeap, VecDeque};
use std::rc::Rc;

use fastrand::Rng;
use pathlens_exec::concrete::{Comparison, Edge, End, Engine, Key, Read, Reading, Sample};
use pathlens_ir::SymbolRef;
use rustc_hash::FxHashSet;

use crate::FaultKind;

const MOST_ENTRIES: usize = 1 << 13;
/// Of an entry's reads, the last count.
const MOST_READS: usize = 256;
/// So many edges are drawn for a turn, and the one that has had least work wins.
const RIVALS: usize = 4;
/// A contrived entry counts as so many times slower.
const CONTRIVED: u64 = 8;
/// Of so many finds, from the last, the quickest is studied first.
const RECENT: usize = 32;
/// So many faults are listed before any path, even if they are contrived.
const FIRST_FAULTS: usize = 16;
/// Listing a side of the function itself is worth so many of its callees'.
const OWN_SIDE: u64 = 8;

/// Coverage is new if it is new in the run's lane.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    Plain,
    /// It came to a marked block.
    Marked,
    /// The states of two versions have parted.
    Parted,
    Suspect,
}

pub(super) struct Entry {
    pub sample: Sample,
    pub reads: Rc<[Read]>,
    pub sequences: Vec<Read>,
    /// How far it has read into a sequence.
    pub cursor: Option<(Key, usize)>,
    edges: Vec<Edge>,
    /// For one that comes to no end, the useful ones.
    pub steps: u64,
    pub is_contrived: bool,
}

#[derive(Clone, Copy, Default)]
struct Record {
    /// For each lane, one bit for each range of counts.
    counts: [u16; 4],
    /// That of all runs which took it.
    work: u64,
    /// The quickest entry that takes it in the highest lane, and the quickest that then ends cleanly. Each has its steps.
    nearest: Option<(Lane, u64, usize)>,
    clean: Option<(u64, usize)>,
    /// For a listed path that takes it, whether all such are contrived.
    listed: Option<bool>,
    /// Whether a run that is not contrived took it. Such an input is more real, and far easier to change.
    is_plain: bool,
    /// Whether it is a bystander's.
    is_aside: Option<bool>,
}

#[derive(Default)]
pub(super) struct Corpus {
    pub entries: Vec<Entry>,
    pub reached: Vec<Edge>,
    /// How many runs have taken a new edge, or found a new fault.
    pub finds: u64,
    /// By edge.
    records: Vec<Record>,
    /// By place, with the entry unless the fault is listed.
    faults: BTreeMap<(u32, FaultKind), Option<usize>>,
    /// The entries that have not been studied: those with a new edge, and those with only a new count.
    fresh: [VecDeque<usize>; 2],
    /// What a run does in these functions counts only if it has come to a marked block.
    bystanders: FxHashSet<SymbolRef>,
}

/// An input to be listed, and what for.
pub(super) struct Cover {
    pub sample: Sample,
    pub fault: Option<(u32, FaultKind)>,
    edges: Vec<Edge>,
    steps: u64,
    is_contrived: bool,
}

/// In units, for a symbolic run of an input that takes so many concrete steps.
pub(super) fn replay_cost(steps: u64) -> u64 {
    3000 + steps * 8
}

fn range_of(count: u32) -> u16 {
    1 << match count {
        ..=8 => count - 1,
        9..=12 => 8,
        13..=16 => 9,
        17..=32 => 10,
        33..=128 => 11,
        _ => 12,
    }
}

impl Cover {
    /// That of shrinking and listing it.
    pub(super) fn cost(&self) -> u64 {
        replay_cost(self.steps) / 4 * 5
    }

    pub(super) fn holds_of(&self, engine: &Engine, end: End) -> bool {
        (self.is_contrived || !engine.is_contrived())
            && match self.fault {
                Some(_) => engine.fault(end) == self.fault,
                None => {
                    end.is_clean() && self.edges.iter().all(|edge| engine.coverage.counts[edge.index()] > 0)
                }
            }
    }
}

impl Corpus {
    pub(super) fn without(bystanders: FxHashSet<SymbolRef>) -> Self {
        Self { bystanders, ..Self::default() }
    }

    fn is_aside(&mut self, engine: &Engine, edge: Edge) -> bool {
        let find = || engine.function_of(edge).is_some_and(|it| self.bystanders.contains(&it));
        !self.bystanders.is_empty() && *self.records[edge.index()].is_aside.get_or_insert_with(find)
    }

    /// Keeps the engine's last run if it did something new, or something old much faster.
    pub(super) fn consider(&mut self, engine: &Engine, sample: &Sample, (end, lane): (End, Lane), work: u64) {
        let (coverage, index) = (&engine.coverage, self.entries.len());
        if end == End::Endless && index > 0 && coverage.edges.iter().all(|edge| self.has_reached(*edge)) {
            return self.charge(engine, work);
        }
        self.records.resize(coverage.counts.len(), Record::default());
        let steps = coverage.steps + sample.0.iter().map(|(_, part)| part.len() as u64).sum::<u64>();
        let is_contrived = engine.is_contrived();
        // The program has a real one in place of what this run made up.
        let is_invented = (is_contrived && !engine.usual.0.is_empty())
            || engine.reads().iter().any(|it| matches!(it.reading, Reading::Table(_, false)));
        let steps = steps * if is_contrived { CONTRIVED } else { 1 }
            + if is_invented { engine.most_steps } else { 0 };
        let is_faster = |known: u64| steps + steps / 2 + 32 < known;
        let (mut is_find, mut is_kept) = (false, false);
        for edge in &coverage.edges {
            if lane == Lane::Plain && self.is_aside(engine, *edge) {
                continue;
            }
            let (record, range) = (&mut self.records[edge.index()], range_of(coverage.counts[edge.index()]));
            let counts = record.counts[lane as usize];
            record.work += work;
            is_find |= counts == 0
                || !(is_contrived || record.is_plain)
                || (end.is_clean() && record.clean.is_none());
            is_kept |= counts & range == 0
                || (end.is_clean() && record.clean.is_some_and(|(known, _)| is_faster(known)));
        }
        if let Some(fault) = engine.fault(end).filter(|_| self.bystanders.is_empty() || lane > Lane::Plain) {
            is_find |= *self.faults.entry(fault).or_insert(Some(index)) == Some(index);
        }
        if !is_find && (!is_kept || index >= MOST_ENTRIES) {
            return;
        }
        for edge in &coverage.edges {
            if lane == Lane::Plain && self.is_aside(engine, *edge) {
                continue;
            }
            let record = &mut self.records[edge.index()];
            record.counts[lane as usize] |= range_of(coverage.counts[edge.index()]);
            record.is_plain |= !is_contrived;
            self.reached.extend(record.nearest.is_none().then_some(*edge));
            if record.nearest.is_none_or(|(own, known, _)| own < lane || (own == lane && steps < known)) {
                record.nearest = Some((lane, steps, index));
            }
            if end.is_clean() && record.clean.is_none_or(|(known, _)| steps < known) {
                record.clean = Some((steps, index));
            }
        }
        self.finds += u64::from(is_find);
        self.fresh[usize::from(!is_find)].push_back(index);
        let reads = engine.reads()[engine.reads().len().saturating_sub(MOST_READS)..].iter();
        let sequences = engine.reads().iter().rev().skip(MOST_READS).filter(|it| it.size == 0);
        let (reads, edges) = (sequences.chain(reads).copied().collect(), coverage.edges.clone());
        self.entries.push(Entry {
            sample: sample.clone(),
            reads,
            sequences: engine.reads().iter().copied().filter(|it| it.reading == Reading::Sequence).collect(),
            cursor: None,
            edges,
            steps: if matches!(end, End::Endless | End::Unsupported) {
                coverage.useful_steps
            } else {
                coverage.steps
            },
            is_contrived,
        });
    }

    /// Counts a run that came to no end against its edges.
    pub(super) fn charge(&mut self, engine: &Engine, work: u64) {
        self.records.resize(engine.coverage.counts.len(), Record::default());
        engine.coverage.edges.iter().for_each(|edge| self.records[edge.index()].work += work);
    }

    /// Notes that the engine's last run is that of a listed path or fault.
    pub(super) fn list(&mut self, engine: &Engine, end: End) {
        if let Some(fault) = engine.fault(end) {
            self.faults.insert(fault, None);
        }
        self.records.resize(engine.coverage.counts.len(), Record::default());
        let is_contrived = engine.is_contrived();
        for edge in engine.coverage.edges.iter().filter(|_| end.is_clean()) {
            *self.records[edge.index()].listed.get_or_insert(true) &= is_contrived;
        }
    }

    pub(super) fn has_reached(&self, edge: Edge) -> bool {
        self.records.get(edge.index()).is_some_and(|it| it.nearest.is_some())
    }

    pub(super) fn has_clean_run(&self, edge: Edge) -> bool {
        self.records.get(edge.index()).is_some_and(|it| it.clean.is_some())
    }

    /// One that takes it, and if possible ends cleanly.
    pub(super) fn entry_for(&self, edge: Edge) -> Option<usize> {
        let record = self.records.get(edge.index())?;
        record.clean.map(|(_, entry)| entry).or(record.nearest.map(|(.., entry)| entry))
    }

    /// Whether no run that is as plain as this entry has taken a comparison's other side.
    pub(super) fn is_open_for(&self, comparison: &Comparison, entry: usize) -> bool {
        let is_as_plain =
            |edge: Edge| self.entries[entry].is_contrived || self.records[edge.index()].is_plain;
        let is_aside = |edge: Edge| {
            self.records.get(edge.opposite().index()).is_some_and(|it| it.is_aside == Some(true))
        };
        comparison.other_side.is_some_and(|it| !(is_aside(it) || self.has_reached(it) && is_as_plain(it)))
    }

    /// Whether its branch has another side that no run has taken.
    fn is_open(&self, engine: &Engine, edge: Edge) -> bool {
        !self.has_reached(edge.opposite()) && engine.side(edge.opposite()).is_some()
    }

    /// Those next to a side that was taken, and a share of the function's own that lie behind them. Where there is an
    /// initializer, a contrived run leaves a side open.
    pub(super) fn open_sides(&self, engine: &Engine) -> u64 {
        let is_open = |edge: &Edge| {
            !self.has_clean_run(*edge) || !(engine.usual.0.is_empty() || self.records[edge.index()].is_plain)
        };
        let near = engine.sides_near(&self.reached).filter(is_open).count();
        (near + if near > 0 { engine.own_sides().filter(is_open).count() / 3 } else { 0 }) as u64
    }

    pub(super) fn has_fresh_finds(&self) -> bool {
        !self.fresh[0].is_empty()
    }

    /// One with only a new count waits for its turn.
    pub(super) fn next_fresh(&mut self, random: &mut Rng) -> Option<usize> {
        let slowness = |at: &usize| (self.entries[self.fresh[0][*at]].steps / 1024).checked_ilog2();
        match (0..self.fresh[0].len()).rev().take(RECENT).min_by_key(slowness) {
            Some(at) => self.fresh[0].remove(at),
            None => random.bool().then(|| self.fresh[1].pop_back())?,
        }
    }

    /// Mostly the entry for a rare edge, next to a side that is still open.
    pub(super) fn choose(&self, engine: &Engine, random: &mut Rng) -> Option<usize> {
        let count = self.entries.len();
        if random.u8(..4) == 0 || self.reached.is_empty() {
            return (count > 0).then(|| random.usize(..count).max(random.usize(..count)));
        }
        let rivals = std::iter::repeat_with(|| self.reached[random.usize(..self.reached.len())]).take(RIVALS);
        let cost = |edge: &Edge| {
            let record = &self.records[edge.index()];
            let lane = record.nearest.map_or(0, |(lane, ..)| lane as u32);
            (record.work * if self.is_open(engine, *edge) { 1 } else { 4 }) >> (3 * lane)
        };
        Some(self.records[rivals.min_by_key(cost)?.index()].nearest?.2)
    }

    /// Faults first, then those that reach most for their cost, and then any further faults that are contrived.
    pub(super) fn covers(&self, engine: &Engine) -> Vec<Cover> {
        let cover = |index: usize, fault, edges| Cover {
            sample: self.entries[index].sample.clone(),
            fault,
            edges,
            steps: self.entries[index].steps,
            is_contrived: self.entries[index].is_contrived,
        };
        let mut covers: Vec<_> = self
            .faults
            .iter()
            .filter_map(|(fault, entry)| Some(cover((*entry)?, Some(*fault), vec![])))
            .collect();
        covers.sort_by_key(|it| it.is_contrived);
        let later = covers
            .split_off(covers.partition_point(|it| !it.is_contrived).max(FIRST_FAULTS).min(covers.len()));
        let is_enough = |it: &Record| {
            it.listed.is_some_and(|is_contrived| {
                !is_contrived || it.clean.is_none_or(|(_, at)| self.entries[at].is_contrived)
            })
        };
        let mut is_covered: Vec<_> = self.records.iter().map(is_enough).collect();
        let mut candidates: Vec<_> = self
            .reached
            .iter()
            .filter(|edge| !is_covered[edge.index()])
            .filter_map(|edge| self.records[edge.index()].clean)
            .collect();
        candidates.sort_unstable();
        candidates.dedup();
        let mut queue: BinaryHeap<_> = candidates.into_iter().map(|(_, index)| (u64::MAX, index)).collect();
        let is_own = |edge| engine.side(edge).is_some_and(|(function, ..)| function == engine.entry());
        while let Some((claimed, index)) = queue.pop() {
            let edges: Vec<_> =
                self.entries[index].edges.iter().copied().filter(|it| !is_covered[it.index()]).collect();
            let gain: u64 = edges.iter().map(|edge| if is_own(*edge) { OWN_SIDE } else { 1 }).sum();
            match (gain << 32) / replay_cost(self.entries[index].steps) {
                0 => {}
                worth if worth < claimed => queue.push((worth, index)),
                _ => {
                    edges.iter().for_each(|edge| is_covered[edge.index()] = true);
                    covers.push(cover(index, None, edges));
                }
            }
        }
        covers.extend(later);
        covers
    }
}
