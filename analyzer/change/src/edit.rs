//! One function against its baseline: exploring it with the old tests, and classifying what is found.

use std::cell::OnceCell;

use pathlens_ir::{BlockId, Name, NodeId, SymbolRef};
use pathlens_search::{CutReason, Direction, Exploration, Extent, Path, Request, Reuse, Seed, explore};
use rustc_hash::FxHashMap;

use crate::classify::classify;
use crate::faults::compare_faults;
use crate::outcome::Rulings;
use crate::partings::partings;
use crate::projection::Projector;
use crate::trim::trim;
use crate::untouched::edited_blocks;
use crate::{Analysis, Comparison, EditImpact, Location, Means, ProgramMatch, Renames, Side, Version};

/// The share of the work that the first exploration may take. The rest is for the verdict, and for open paths.
const FIRST_SHARE: f64 = 0.45;
/// A caller is large if it reaches more.
const MANY_BLOCKS: usize = 300;
const SAMPLE_MATCHING_SHARE: f64 = 0.04;

/// All that the steps of one comparison share.
pub struct Edit<'a> {
    versions: [Version<'a>; 2],
    projectors: [Projector<'a>; 2],
    /// An analysis of the old version, or of any with its fingerprint.
    pub baseline: &'a Analysis,
    /// From the old version to the new.
    pub renames: &'a Renames,
    /// From the new version to the old.
    pub backward: Renames,
    /// How the two versions match.
    pub programs: &'a ProgramMatch<'a>,
    /// What all its searches may use.
    pub means: Means<'a>,
    /// For each version, the nodes that the edit touched.
    pub focus: [Vec<(Name, NodeId)>; 2],
    /// For each version, the blocks in which it may part from the other.
    pub partings: [Vec<(SymbolRef, BlockId)>; 2],
    /// The same by block, since a number is looked up faster than a name.
    parting_blocks: [FxHashMap<BlockId, Vec<Name>>; 2],
    /// Set once there is a verdict.
    pub(crate) rulings: OnceCell<Rulings>,
}

impl<'a> Edit<'a> {
    /// `renames` are those that `programs` gives for the old and the new version.
    pub fn new(
        versions @ [old, new]: [Version<'a>; 2],
        baseline: &'a Analysis,
        programs: &'a ProgramMatch<'a>,
        renames: &'a Renames,
        means: Means<'a>,
    ) -> Self {
        let partings = partings(programs, old.function);
        Self {
            versions,
            programs,
            baseline,
            renames,
            means,
            backward: renames.reversed(),
            projectors: [Side::Old, Side::New].map(|side| Projector::new(programs, side, renames)),
            focus: [programs.touched_nodes(Side::Old, old.function), programs.changed_nodes(new.function)],
            parting_blocks: [(old, &partings[0]), (new, &partings[1])].map(|(version, blocks)| {
                let mut functions = FxHashMap::<_, Vec<_>>::default();
                for (at, block) in blocks {
                    functions.entry(*block).or_default().push(version.program.key(*at).clone());
                }
                functions
            }),
            partings,
            rulings: OnceCell::new(),
        }
    }

    /// Explores the part of the new version that the edit can reach, with the old tests as seeds.
    pub fn explore(&self) -> Exploration {
        let (Exploration { paths, part, .. }, means) = (&self.baseline.exploration, self.means);
        let clues = means.hindsight.clues.iter().filter(|_| self.is_sampled());
        let renamed = self.baseline.exploration.seeds().chain(clues).map(|seed| self.renames.seed(seed));
        let seeds: Vec<_> = renamed.chain(means.samples.iter().cloned()).collect();
        let mut request = self.request(Side::New, &seeds, FIRST_SHARE);
        request.examples = means.samples.len();
        // A baseline that is over the budget must not leave the edit without its spare paths.
        request.budget.max_paths = means.budget.max_paths.max(paths.len());
        let impact = EditImpact::new(self.programs, Side::New, self.version(Side::New).function);
        request.direction = means.directed.map(|order| Direction { impact: &impact, order });
        request.shard = means.shard(part.as_ref().map(|part| part.depth), Some(self.projector(Side::New)));
        let edited = edited_blocks(self);
        let (earlier, units) = (&self.baseline.exploration, request.stop.work.left());
        let reuse = |extent| edited.as_ref().map(|edited| Reuse { earlier, edited, extent });
        if self.is_sampled() && edited.is_some() {
            let extent = if means.is_caller { Extent::Rerun } else { Extent::NearEdit };
            let found = explore(&Request { reuse: reuse(extent), ..request.clone() }, means.cache);
            if means.is_caller || means.stop.is_abandoned() || !self.leaves_news(&found) {
                return found;
            }
        }
        explore(
            &Request { reuse: reuse(Extent::Whole), stop: request.stop.with_left(units), ..request },
            means.cache,
        )
    }

    /// Whether the baseline has outgrown its budget, which another whole search would only do again.
    fn is_sampled(&self) -> bool {
        self.means.has_searched && self.has_outgrown_its_budget()
    }

    /// Whether a short search has not come to the edit, or has left more sides untaken than the baseline.
    fn leaves_news(&self, found: &Exploration) -> bool {
        let open = |it: &Exploration| it.branches.all.difference(&it.branches.reached).count();
        open(found) > open(&self.baseline.exploration) || !self.is_reached_by(found)
    }

    /// Whether some path of the new version runs code that the old one may not.
    pub fn is_reached_by(&self, found: &Exploration) -> bool {
        found.paths.iter().any(|path| self.runs_a_parting(Side::New, path))
    }

    fn has_outgrown_its_budget(&self) -> bool {
        use CutReason::{Effort, MaxPaths, Memory, Steps};
        self.baseline
            .exploration
            .cuts
            .iter()
            .any(|it| matches!(it.reason, Effort | MaxPaths | Steps | Memory))
    }

    /// Of the work that the verdict leaves, the share for finding paths' counterparts. Two samples of very many paths
    /// have few, so a user is not kept waiting for those.
    pub fn matching_share(&self) -> f64 {
        if self.means.is_awaited && self.has_outgrown_its_budget() { SAMPLE_MATCHING_SHARE } else { 1.0 }
    }

    /// Whether it is a sampled caller of much code, for which a verdict that comes at all mostly comes soon.
    pub fn is_a_large_caller(&self) -> bool {
        let new = self.version(Side::New);
        let blocks =
            || new.reach().into_iter().filter_map(|at| new.program.function(at)).map(|it| it.blocks.len());
        self.means.is_caller && self.is_sampled() && blocks().sum::<usize>() > MANY_BLOCKS
    }

    /// Says what became of each path and fault, given what [`Self::explore`] found.
    pub fn classify(&self, found: Exploration, rulings: Rulings) -> (Analysis, Comparison) {
        self.rulings.get_or_init(|| rulings);
        let (mut analysis, mut comparison) = classify(self, found);
        (comparison.is_fault_new, comparison.fixed) = compare_faults(self, &analysis.exploration);
        for (path, change) in analysis.exploration.paths.iter().zip(&mut comparison.paths) {
            change.is_affected |= self.runs_a_parting(Side::New, path);
        }
        trim(&mut analysis, &mut comparison, self.baseline, self.means.budget.max_paths);
        (analysis, comparison)
    }

    /// The old or the new.
    pub fn version(&self, side: Side) -> Version<'a> {
        self.versions[side as usize]
    }

    /// From one version to the other.
    pub fn renames_from(&self, side: Side) -> &Renames {
        if side == Side::Old { self.renames } else { &self.backward }
    }

    pub(crate) fn projector(&self, side: Side) -> &Projector<'a> {
        &self.projectors[side as usize]
    }

    /// Whether a path of one version runs code that the other may not.
    pub fn runs_a_parting(&self, side: Side, path: &Path) -> bool {
        let partings = &self.parting_blocks[side as usize];
        path.course.blocks().any(|(key, block)| partings.get(&block).is_some_and(|all| all.contains(key)))
    }

    /// A place for an edit that touched no node, as when a table changed: the first code that uses it.
    pub fn first_parting(&self) -> Location {
        let new = self.version(Side::New);
        let locate = |(at, block): &(SymbolRef, BlockId)| {
            let body = new.program.function(*at)?;
            let node = body.source.node_of(body.blocks[block.index()].origins().next()?);
            Some(Location { function: new.program.key(*at).clone(), node })
        };
        let whole = || Location { function: new.program.key(new.function).clone(), node: NodeId(0) };
        self.partings[1].iter().min().and_then(locate).unwrap_or_else(whole)
    }

    /// Whether no work is left.
    pub fn is_spent(&self) -> bool {
        self.means.stop.reason().is_some()
    }

    /// A request to explore either version, in a share of the work that is left.
    pub fn request<'r>(&'r self, side: Side, seeds: &'r [Seed], share: f64) -> Request<'r> {
        let (stop, focus) = (self.means.stop.after_share(share), &self.focus[side as usize]);
        Request { stop, seeds, focus, ..self.means.request(self.version(side)) }
    }
}
