//! All that one search found.

use std::collections::{BTreeMap, BTreeSet};

use pathlens_exec::tree::trail::mix;
use pathlens_ir::{Function, Instruction, Name, NodeId, Operand, Terminator};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::{Course, Cut, Decision, Fault, Path, Relations, Seed, Stats, Test, Way};

/// All that was found out about one function.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Exploration {
    /// In path order: true side first.
    pub paths: Vec<Path>,
    /// One for each place and kind.
    pub faults: Vec<Fault>,
    /// Where the search stopped short. With none, every path is listed.
    pub cuts: Vec<Cut>,
    /// Sentences, such as "`s` is a terminated string".
    pub assumptions: Vec<String>,
    /// Those that the paths allow for.
    pub relations: Relations,
    /// Which sides of its branches were taken.
    pub branches: Branches,
    /// Whether it followed a call into another file, and came to the end of no path.
    pub is_pathless_across_files: bool,
    /// The work that it took.
    pub stats: Stats,
    /// In a directed search, a hash of each path's affected nodes, by that of its decisions.
    pub sequences: BTreeMap<u64, u64>,
    /// Set if this is only a shard's.
    pub part: Option<Part>,
    /// The functions that its scenes could call, by key, with their fingerprints.
    pub builders: Vec<(Name, u128)>,
}

impl Exploration {
    /// That of each path, and then of each fault.
    pub fn seeds(&self) -> impl Iterator<Item = &Seed> {
        let tests = self.paths.iter().map(|path| &path.tests[0]).chain(self.faults.iter().map(|it| &it.test));
        tests.map(|test| &test.seed)
    }

    /// A copy whose paths have no tests and no conditions, which are the bulk.
    pub fn in_outline(&self) -> Self {
        let bare = |Path { course, end, real, .. }: &Path| Path {
            course: course.clone(),
            condition: crate::Condition::Text(String::new()),
            end: end.clone(),
            tests: vec![],
            real: real.clone(),
        };
        Self {
            paths: self.paths.iter().map(bare).collect(),
            faults: self.faults.clone(),
            cuts: self.cuts.clone(),
            assumptions: self.assumptions.clone(),
            relations: self.relations.clone(),
            branches: self.branches.clone(),
            sequences: self.sequences.clone(),
            part: self.part.clone(),
            builders: self.builders.clone(),
            ..*self
        }
    }

    /// Those of the more real inputs that some paths have beside their own.
    pub fn real_seeds(&self) -> impl Iterator<Item = &Seed> {
        self.paths.iter().filter_map(|path| Some(&path.real.as_ref()?.seed))
    }

    /// The tests of the faults, and then those of the paths that take a side which none before them does.
    pub fn leads(&self) -> Vec<&Test> {
        let mut taken = FxHashSet::default();
        let telling = self
            .paths
            .iter()
            .filter(|path| path.course.backward().filter(|it| taken.insert(it.hash)).count() > 0);
        self.faults.iter().map(|it| &it.test).chain(telling.map(|it| &it.tests[0])).collect()
    }

    /// Adds what a further exploration of the same function found, less the faults that are known.
    pub fn extend(&mut self, mut more: Self) {
        more.faults
            .retain(|new| self.faults.iter().all(|old| (old.kind, &old.place) != (new.kind, &new.place)));
        // These count the seeds of another request.
        more.faults.iter_mut().for_each(|fault| fault.seeds.clear());
        self.absorb(more);
    }

    /// Adds all that another exploration of the same function found.
    pub(crate) fn absorb(&mut self, mut other: Self) {
        self.paths.append(&mut other.paths);
        self.faults.append(&mut other.faults);
        self.cuts.append(&mut other.cuts);
        self.stats += other.stats;
        self.branches.absorb(other.branches);
        self.relations.absorb(other.relations);
        other.assumptions.retain(|sentence| !self.assumptions.contains(sentence));
        self.assumptions.append(&mut other.assumptions);
        if let (Some(own), Some(mut other)) = (&mut self.part, other.part) {
            own.refuted.append(&mut other.refuted);
        }
    }
}

/// What it takes to join one part of an exploration to the others.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Part {
    /// How many decisions made a range.
    pub depth: u32,
    /// Hashes of the code that some input has got through.
    pub refuted: BTreeSet<u64>,
}

/// The sides of the function's own branch sites.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Branches {
    /// Those that some input takes.
    pub reached: BTreeSet<(NodeId, Way)>,
    /// Those that the code has.
    pub all: BTreeSet<(NodeId, Way)>,
}

impl Branches {
    pub(crate) fn absorb(&mut self, mut other: Self) {
        self.reached.append(&mut other.reached);
        self.all.append(&mut other.all);
        // A call through a pointer has a side with no name only until a target is seen.
        for (site, _) in self.reached.iter().filter(|(_, way)| matches!(way, Way::Callee(_))) {
            self.all.remove(&(*site, Way::Callee("".into())));
        }
    }
}

/// The hashes of its first decisions, from none to all of them.
pub(crate) fn beginnings(course: &Course) -> impl Iterator<Item = u64> {
    let longer = course.decisions().into_iter().scan(0, |hash, decision| {
        *hash = mix(*hash, decision.hash);
        Some(*hash)
    });
    std::iter::once(0).chain(longer)
}

/// True side first.
pub(crate) fn sort_paths(paths: &mut Vec<Path>) {
    let decisions = Vec::from_iter(paths.iter().map(|path| path.course.decisions()));
    // Sites of two functions may have one number, where only one path follows a call.
    let order = |one: &[&Decision], other: &[&Decision]| match one
        .iter()
        .zip(other)
        .find(|(a, b)| a.hash != b.hash)
    {
        Some((a, b)) => (a.site, &a.way, a.hash).cmp(&(b.site, &b.way, b.hash)),
        None => one.len().cmp(&other.len()),
    };
    let mut places = Vec::from_iter(0..paths.len());
    places.sort_by(|one, other| order(&decisions[*one], &decisions[*other]));
    if !places.is_sorted() {
        let mut all = Vec::from_iter(paths.drain(..).map(Some));
        paths.extend(places.into_iter().filter_map(|at| all[at].take()));
    }
}

/// The sides of a function's branch sites. A constant condition has one, and a call through a pointer
/// has those that it was seen to take.
pub fn all_sides(function: &Function, reached: &BTreeSet<(NodeId, Way)>) -> BTreeSet<(NodeId, Way)> {
    let mut sides = reached.clone();
    let mut seen = vec![false; function.blocks.len()];
    let mut pending = vec![pathlens_ir::BlockId(0)];
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut seen[id.index()], true) {
            continue;
        }
        let block = &function.blocks[id.index()];
        for (instruction, _) in &block.instructions {
            if let Instruction::Call(call) = instruction
                && !matches!(call.callee, Operand::Symbol(_))
                && reached.iter().all(|(site, _)| *site != call.site)
            {
                sides.insert((call.site, Way::Callee("".into())));
            }
        }
        let mut successors = block.terminator.0.successors();
        match &block.terminator.0 {
            Terminator::Branch { condition: Operand::Constant(holds), site, .. } => {
                sides.extend(site.map(|site| (site, if *holds != 0 { Way::True } else { Way::False })));
                successors.remove(usize::from(*holds != 0));
            }
            Terminator::Branch { site: Some(site), .. } => {
                sides.extend([(*site, Way::True), (*site, Way::False)])
            }
            Terminator::Switch { arms, site, .. } => {
                sides.extend(arms.iter().map(|arm| (*site, arm.label.map_or(Way::NoCase, Way::Case))));
            }
            _ => {}
        }
        pending.extend(successors);
    }
    sides
}
