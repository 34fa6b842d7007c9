//! The two ways in: from scratch, and against a baseline.

use std::cell::OnceCell;
use std::sync::Arc;

use pathlens_ir::{BlockId, Function, Name, NodeId, NodeKind, Program, SymbolRef};
use pathlens_search::{
    Budget, Direction, Exploration, Guide, Order, Path, Request, Seed, Shard, Stop, explore, explore_isolated,
};
use pathlens_solver::Cache;
use rustc_hash::FxHashMap;

use crate::behavior::judge;
use crate::classify::classify;
use crate::faults::compare_faults;
use crate::ids::{Ids, decisions_hash};
use crate::outcome::Rulings;
use crate::partings::partings;
use crate::projection::Projector;
use crate::trim::trim;
use crate::{Comparison, EditImpact, Location, Mark, ProgramMatch, Renames, Side};

/// The share of the work that the first exploration may take. The rest is for the verdict, and for open paths.
const FIRST_SHARE: f64 = 0.45;

/// A function in one version of a program.
#[derive(Clone, Copy, Debug)]
pub struct Version<'a> {
    /// The whole version.
    pub program: &'a Program,
    /// The function in it.
    pub function: SymbolRef,
}

/// What is known of one version of a function, and the baseline for the next.
#[derive(Clone, Debug, Default)]
pub struct Analysis {
    /// The first test of each path is that path's own.
    pub exploration: Exploration,
    /// One for each path, in order.
    pub ids: Vec<String>,
}

/// What a comparison may use.
#[derive(Clone, Copy)]
pub struct Means<'a> {
    /// The limits on the work of each search.
    pub budget: &'a Budget,
    /// The limit on the work of all searches together.
    pub stop: &'a Stop,
    /// The solver's setup, and the answers that it has.
    pub cache: &'a Arc<Cache>,
    /// The order of a search that keeps to one path for each sequence of affected nodes.
    pub directed: Option<Order>,
    /// The index, from 0, and the count.
    pub shard: Option<(u32, u32)>,
    /// The user's own inputs, which are run in every version.
    pub samples: &'a [Seed],
}

impl<'a> Means<'a> {
    /// For a whole search.
    pub fn new(budget: &'a Budget, stop: &'a Stop, cache: &'a Arc<Cache>) -> Self {
        Self { budget, stop, cache, directed: None, shard: None, samples: &[] }
    }

    fn request<'r>(&self, version: Version<'r>) -> Request<'r> {
        Request {
            budget: self.budget.clone(),
            stop: self.stop.clone(),
            shard: self.shard(None, None),
            ..Request::new(version.program, version.function)
        }
    }

    fn shard<'r>(&self, depth: Option<u32>, key: Option<&'r dyn Guide>) -> Option<Shard<'r>> {
        self.shard.map(|(index, count)| Shard { index, count, depth, key })
    }
}

/// Explores a function with no baseline. The paths of the `seeds` are found with no solver.
pub fn analyze(version: Version, seeds: &[Seed], means: Means) -> Analysis {
    let seeds = &[seeds, means.samples].concat();
    let mut exploration = explore(&Request { seeds, ..means.request(version) }, means.cache);
    exploration.paths.iter_mut().for_each(|path| path.tests.truncate(1));
    Analysis::of(exploration)
}

/// Explores a function apart from the other files that it calls.
pub fn analyze_isolated(version: Version, means: Means) -> Analysis {
    Analysis::of(explore_isolated(&means.request(version), means.cache))
}

/// Explores an old version that is needed only to be compared with, so its budget goes to the edit first.
pub fn analyze_baseline(old: Version, new: Version, programs: &ProgramMatch, means: Means) -> Analysis {
    let impact = EditImpact::new(programs, Side::Old, old.function);
    let (focus, renames) =
        (programs.touched_nodes(Side::Old, old.function), programs.renames(old.function, new.function));
    let projector = Projector::new(programs, Side::Old, &renames);
    // Paths that may match must fall to one shard, and after a move their first decisions do not tell which may.
    let has_moved = |(key, node): &(Name, NodeId)| {
        let body = old.program.find(key).and_then(|at| old.program.function(at));
        let decides = |body: &Function| {
            let inside =
                body.source.nodes[node.index() + 1..].iter().take_while(|it| it.parent >= Some(*node));
            inside
                .chain([body.source.node(*node)])
                .any(|it| matches!(it.kind, NodeKind::Condition | NodeKind::Call))
        };
        programs
            .function(Side::Old, key)
            .is_some_and(|matched| matched.marks(Side::Old)[node.index()] == Mark::Moved)
            && body.is_some_and(decides)
    };
    let seeds: Vec<_> = means.samples.iter().map(|sample| renames.reversed().seed(sample)).collect();
    let request = Request {
        seeds: &seeds,
        focus: &focus,
        direction: means.directed.map(|order| Direction { impact: &impact, order }),
        shard: means.shard(focus.iter().any(has_moved).then_some(0), Some(&projector)),
        ..means.request(old)
    };
    let mut exploration = explore(&request, means.cache);
    exploration.paths.iter_mut().for_each(|path| path.tests.truncate(1));
    Analysis::of(exploration)
}

/// Explores the new version with the old tests as seeds, and says what became of each path.
///
/// `baseline` is an analysis of `old`, or of any version with its fingerprint. `programs` matches the
/// programs of `old` and `new`. After a cancel, the result means nothing.
pub fn reanalyze(
    old: Version,
    baseline: &Analysis,
    new: Version,
    programs: &ProgramMatch,
    means @ Means { budget, stop, cache, directed, shard, samples }: Means,
) -> (Analysis, Comparison) {
    let renames = programs.renames(old.function, new.function);
    let Exploration { paths, faults, .. } = &baseline.exploration;
    let old_tests = paths.iter().map(|path| &path.tests[0]).chain(faults.iter().map(|fault| &fault.test));
    let seeds: Vec<_> =
        old_tests.map(|test| renames.seed(&test.seed)).chain(samples.iter().cloned()).collect();
    let partings = partings(programs, old.function);
    let edit = Edit {
        programs,
        samples,
        is_directed: directed.is_some(),
        shard,
        versions: [old, new],
        projectors: [Side::Old, Side::New].map(|side| Projector::new(programs, side, &renames)),
        baseline,
        renames: &renames,
        backward: renames.reversed(),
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
        budget,
        stop,
        cache,
    };
    let mut request = edit.request(Side::New, &seeds, FIRST_SHARE);
    // A baseline that is over the budget must not leave the edit without its spare paths.
    request.budget.max_paths = budget.max_paths.max(paths.len());
    let impact = EditImpact::new(programs, Side::New, new.function);
    request.direction = directed.map(|order| Direction { impact: &impact, order });
    request.shard = means
        .shard(baseline.exploration.part.as_ref().map(|part| part.depth), Some(edit.projector(Side::New)));
    let found = explore(&request, cache);
    if stop.canceled.load(std::sync::atomic::Ordering::Relaxed) {
        return Default::default();
    }
    let (behavior, breakages) = judge(&edit, &found);
    let (mut analysis, mut comparison) = classify(&edit, found);
    (comparison.behavior, comparison.breakages) = (behavior, breakages);
    (comparison.is_fault_new, comparison.fixed) = compare_faults(&edit, &analysis.exploration);
    for (path, change) in analysis.exploration.paths.iter().zip(&mut comparison.paths) {
        change.is_affected |= edit.runs_a_parting(Side::New, path);
    }
    trim(&mut analysis, &mut comparison, baseline, budget.max_paths);
    (analysis, comparison)
}

impl Analysis {
    /// Gives the paths that an earlier analysis of this version has the ids that they have there.
    pub fn inherit_ids(&mut self, earlier: &Self) {
        let known: FxHashMap<_, _> =
            earlier.exploration.paths.iter().map(decisions_hash).zip(&earlier.ids).collect();
        let mut ids = Ids::avoiding(&earlier.ids);
        let id = |path: &Path| {
            known.get(&decisions_hash(path)).map_or_else(|| ids.fresh(path), |id| (*id).clone())
        };
        self.ids = self.exploration.paths.iter().map(id).collect();
    }

    fn of(exploration: Exploration) -> Self {
        let mut ids = Ids::avoiding(&[]);
        Self { ids: exploration.paths.iter().map(|path| ids.fresh(path)).collect(), exploration }
    }
}

impl<'a> Version<'a> {
    pub(crate) fn body(self) -> Option<&'a Function> {
        self.program.function(self.function)
    }
}

/// All that the steps of one comparison share.
pub(crate) struct Edit<'a> {
    versions: [Version<'a>; 2],
    projectors: [Projector<'a>; 2],
    pub(crate) baseline: &'a Analysis,
    /// From the old version to the new.
    pub(crate) renames: &'a Renames,
    pub(crate) backward: Renames,
    pub(crate) programs: &'a ProgramMatch<'a>,
    pub(crate) samples: &'a [Seed],
    pub(crate) is_directed: bool,
    pub(crate) shard: Option<(u32, u32)>,
    /// For each version: the nodes that the edit touched, and the blocks in which it may part from the other.
    pub(crate) focus: [Vec<(Name, NodeId)>; 2],
    pub(crate) partings: [Vec<(SymbolRef, BlockId)>; 2],
    /// The same by block, since a number is looked up faster than a name.
    parting_blocks: [FxHashMap<BlockId, Vec<Name>>; 2],
    /// Set once there is a verdict.
    pub(crate) rulings: OnceCell<Rulings>,
    pub(crate) budget: &'a Budget,
    pub(crate) stop: &'a Stop,
    pub(crate) cache: &'a Arc<Cache>,
}

impl<'a> Edit<'a> {
    pub(crate) fn version(&self, side: Side) -> Version<'a> {
        self.versions[side as usize]
    }

    pub(crate) fn projector(&self, side: Side) -> &Projector<'a> {
        &self.projectors[side as usize]
    }

    pub(crate) fn runs_a_parting(&self, side: Side, path: &Path) -> bool {
        let partings = &self.parting_blocks[side as usize];
        path.blocks
            .iter()
            .any(|(function, block)| partings.get(block).is_some_and(|all| all.contains(function)))
    }

    /// A place for an edit that touched no node, as when a table changed: the first code that uses it.
    pub(crate) fn first_parting(&self) -> Location {
        let new = self.version(Side::New);
        let locate = |(at, block): &(SymbolRef, BlockId)| {
            let body = new.program.function(*at)?;
            let node = body.source.node_of(body.blocks[block.index()].origins().next()?);
            Some(Location { function: new.program.key(*at).clone(), node })
        };
        let whole = || Location { function: new.program.key(new.function).clone(), node: NodeId(0) };
        self.partings[1].iter().min().and_then(locate).unwrap_or_else(whole)
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.stop.reason().is_some()
    }

    /// A request to explore either version, in a share of the work that is left.
    pub(crate) fn request<'r>(&'r self, side: Side, seeds: &'r [Seed], share: f64) -> Request<'r> {
        let version = self.version(side);
        Request {
            budget: self.budget.clone(),
            stop: self.stop.after_share(share),
            seeds,
            focus: &self.focus[side as usize],
            ..Request::new(version.program, version.function)
        }
    }
}
