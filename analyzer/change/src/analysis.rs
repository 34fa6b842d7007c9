//! What is known of one version of a function, and how it is found with no baseline.

use std::sync::Arc;

use pathlens_ir::{Function, Name, NodeId, NodeKind, Origin, Program, SymbolRef, TypesStamp};
use pathlens_search::{
    Budget, Direction, Exploration, Guide, Order, Path, Request, Seed, Shard, Stop, explore,
    explore_isolated, restage,
};
use pathlens_solver::Cache;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::ids::Ids;
use crate::projection::Projector;
use crate::{EditImpact, Hindsight, Mark, ProgramMatch, Side};

/// A function in one version of a program.
#[derive(Clone, Copy, Debug)]
pub struct Version<'a> {
    /// The whole version.
    pub program: &'a Program,
    /// The function in it.
    pub function: SymbolRef,
}

/// What is known of one version of a function, and the baseline for the next.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Analysis {
    /// The first test of each path is that path's own.
    pub exploration: Exploration,
    /// One for each path, in order.
    pub ids: Vec<String>,
    /// The assertions that are proved for every input, where the search could not run them all.
    pub proved: Vec<Origin>,
    /// For each unit, the table that the types in its tests are of.
    pub types: Vec<TypesStamp>,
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
    /// Whether the baseline has had a search of its own, which the result may depend on.
    pub has_searched: bool,
    /// Whether that is so, and the edit lies in callees that are compared too.
    pub is_caller: bool,
    /// Whether a user waits for the result after a save.
    pub is_awaited: bool,
    /// What that save has shown so far.
    pub hindsight: &'a Hindsight,
}

impl<'a> Means<'a> {
    /// For a whole search.
    pub fn new(budget: &'a Budget, stop: &'a Stop, cache: &'a Arc<Cache>) -> Self {
        Self {
            budget,
            stop,
            cache,
            directed: None,
            shard: None,
            samples: &[],
            has_searched: false,
            is_caller: false,
            is_awaited: false,
            hindsight: Hindsight::NONE,
        }
    }

    /// A request to explore all paths of a version, whatever the shard.
    pub fn request<'r>(&self, version: Version<'r>) -> Request<'r> {
        let (budget, stop) = (self.budget.clone(), self.stop.clone());
        Request { budget, stop, ..Request::new(version.program, version.function) }
    }

    pub(crate) fn shard<'r>(&self, depth: Option<u32>, key: Option<&'r dyn Guide>) -> Option<Shard<'r>> {
        self.shard.map(|(index, count)| Shard { index, count, depth, key })
    }
}

/// Explores a function with no baseline. The paths of the `seeds` are found with no solver.
pub fn analyze(version: Version, seeds: &[Seed], means: Means) -> Analysis {
    let seeds = &[seeds, means.samples].concat();
    Analysis::explored(
        &Request {
            seeds,
            examples: means.samples.len(),
            shard: means.shard(None, None),
            ..means.request(version)
        },
        means,
    )
}

/// `earlier` is of the same code, whose state other code built. `None` if it takes [`analyze`] to bring that up to date.
/// `may_differ` unless that code has been proved the same, or does not come to its edit.
pub fn analyze_states(
    version: Version,
    earlier: &Analysis,
    may_differ: bool,
    means: Means,
) -> Option<Analysis> {
    (means.shard.is_none() && earlier.has_types_of(version.program)).then_some(())?;
    let found = restage(&means.request(version), &earlier.exploration, may_differ, means.cache)?;
    let mut analysis = Analysis { proved: earlier.proved.clone(), ..Analysis::of(version.program, found) };
    analysis.inherit_ids(earlier);
    Some(analysis)
}

/// Explores a function apart from the other files that it calls.
pub fn analyze_isolated(version: Version, means: Means) -> Analysis {
    let request = Request { shard: means.shard(None, None), ..means.request(version) };
    Analysis::of(version.program, explore_isolated(&request, means.cache))
}

/// Explores an old version that is needed only to be compared with, so its budget goes to the edit first.
pub fn analyze_baseline(old: Version, new: Version, programs: &ProgramMatch, means: Means) -> Analysis {
    let impact = EditImpact::new(programs, Side::Old, old.function);
    let focus = programs.touched_nodes(Side::Old, old.function);
    let renames = programs.renames(old.function, new.function);
    let projector = Projector::new(programs, Side::Old, &renames);
    // Paths that may match must fall to one shard, and after a move their first decisions do not tell which may.
    let has_moved = |(key, node): &(Name, NodeId)| {
        let body = old.program.find(key).and_then(|at| old.program.function(at));
        let decides = |body: &Function| {
            let inside =
                body.source.nodes[node.index() + 1..].iter().take_while(|it| it.parent >= Some(*node));
            let mut nodes = inside.chain([body.source.node(*node)]);
            nodes.any(|it| matches!(it.kind, NodeKind::Condition | NodeKind::Call))
        };
        programs.mark(Side::Old, key, *node) == Some(Mark::Moved) && body.is_some_and(decides)
    };
    let seeds: Vec<_> = means.samples.iter().map(|sample| renames.reversed().seed(sample)).collect();
    let request = Request {
        seeds: &seeds,
        examples: seeds.len(),
        focus: &focus,
        direction: means.directed.map(|order| Direction { impact: &impact, order }),
        shard: means.shard(focus.iter().any(has_moved).then_some(0), Some(&projector)),
        ..means.request(old)
    };
    Analysis::explored(&request, means)
}

impl Analysis {
    /// Gives the paths that an earlier analysis of this version has the ids that they have there.
    pub fn inherit_ids(&mut self, earlier: &Self) {
        let known: FxHashMap<_, _> =
            earlier.exploration.paths.iter().map(|path| path.course.hash()).zip(&earlier.ids).collect();
        let mut ids = Ids::avoiding(&earlier.ids);
        let id =
            |path: &Path| known.get(&path.course.hash()).map_or_else(|| ids.fresh(path), |id| (*id).clone());
        self.ids = self.exploration.paths.iter().map(id).collect();
    }

    /// Whether the types in its tests mean the same in this program.
    pub fn has_types_of(&self, program: &Program) -> bool {
        let units = program.units();
        self.types.len() == units.len()
            && units.iter().zip(&self.types).all(|(unit, stamp)| unit.types.extends_stamped(stamp))
    }

    fn explored(request: &Request, means: Means) -> Self {
        let mut exploration = explore(request, means.cache);
        exploration.paths.iter_mut().for_each(|path| path.tests.truncate(1));
        Self::of(request.program, exploration)
    }

    fn of(program: &Program, exploration: Exploration) -> Self {
        let mut ids = Ids::avoiding(&[]);
        Self {
            ids: exploration.paths.iter().map(|path| ids.fresh(path)).collect(),
            exploration,
            proved: vec![],
            types: program.type_stamps().to_vec(),
        }
    }
}

impl<'a> Version<'a> {
    /// `None` if it has none.
    pub fn body(self) -> Option<&'a Function> {
        self.program.function(self.function)
    }

    /// The function, and all that it reaches.
    pub fn reach(self) -> Vec<SymbolRef> {
        self.program.closure(self.function)
    }
}
