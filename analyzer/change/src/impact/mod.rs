//! What an edit may affect, by the four rules of directed incremental symbolic execution:
//!
//! 1. Code that an affected branch controls is affected.
//! 2. So is code that uses an affected value.
//! 3. So are the branches that control any of that.
//! 4. So is the code that supplies its values.
//!
//! A callee is analyzed once for each way that impact enters it. What removed code affected is found in the
//! other version, and carried over.

mod bearings;
mod flow;
mod graph;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use pathlens_ir::{BlockId, NodeId, NodeKind, Program, SymbolRef};
use pathlens_search::{Bearing, Context, Impact};
use rustc_hash::{FxHashMap, FxHashSet};

use self::bearings::{Demand, bearings};
use self::flow::{Entry, Flow};
use self::graph::{Accesses, Graph, accesses_in};
use crate::partings::{changed_symbols, partings};
use crate::{ProgramMatch, Side};

/// Dependence takes time with the square of a function's size, so all of a larger one counts as affected.
const MOST_BLOCKS: usize = 2000;
const MOST_POINTS: usize = 10_000;

/// The impact of an edit on one version of a function, and on all that it calls. It is worked out when asked for.
pub struct EditImpact<'a> {
    programs: &'a ProgramMatch<'a>,
    side: Side,
    root: SymbolRef,
    /// The other version's, with nothing carried over from this one.
    other: Option<Box<EditImpact<'a>>>,
    seeds: OnceCell<Seeds>,
    graphs: RefCell<FxHashMap<SymbolRef, Rc<Graph>>>,
    accesses: RefCell<FxHashMap<SymbolRef, Accesses>>,
    /// `None` while it is being worked out.
    flows: RefCell<FxHashMap<Entered, Option<Rc<Flow>>>>,
    /// How many are being worked out.
    depth: Cell<usize>,
    /// By the hash of the context: what enters the function at each of its calls.
    calls: RefCell<FxHashMap<u64, Calls>>,
}

/// What the edit changed outside the syntax trees.
struct Seeds {
    /// The functions that lead to any change.
    lead_there: FxHashSet<SymbolRef>,
    /// Data and declarations that changed.
    symbols: FxHashSet<SymbolRef>,
    partings: Vec<(SymbolRef, BlockId)>,
}

type Entered = (SymbolRef, Entry);
type Calls = FxHashMap<NodeId, (Entry, Demand)>;

impl<'a> EditImpact<'a> {
    /// For the function `root` of one side. Does no work yet.
    pub fn new(programs: &'a ProgramMatch<'a>, side: Side, root: SymbolRef) -> Self {
        let alone = |side, root| {
            let (other, seeds, graphs, accesses, flows, depth, calls) = Default::default();
            Self { programs, side, root, other, seeds, graphs, accesses, flows, depth, calls }
        };
        let counterpart = programs.counterpart(side, programs.program(side).key(root));
        Self { other: counterpart.map(|root| alone(side.other(), root).into()), ..alone(side, root) }
    }

    fn program(&self) -> &'a Program {
        self.programs.program(self.side)
    }

    fn seeds(&self) -> &Seeds {
        self.seeds.get_or_init(|| {
            let (program, old) = (self.program(), self.programs.program(Side::Old));
            let old_root = self.programs.counterpart(Side::New, program.key(self.root));
            let old_root = old_root.filter(|_| self.side == Side::New).unwrap_or(self.root);
            let own = |at| match self.side {
                Side::Old => Some(at),
                Side::New => self.programs.counterpart(Side::Old, old.key(at)),
            };
            let symbols =
                changed_symbols(self.programs, &old.closure(old_root)).into_iter().filter_map(own).collect();
            let lead_there = self.leading_to_changes();
            let partings = std::mem::take(&mut partings(self.programs, old_root)[self.side as usize]);
            Seeds { lead_there, symbols, partings }
        })
    }

    fn leading_to_changes(&self) -> FxHashSet<SymbolRef> {
        let (program, mut users) = (self.program(), FxHashMap::<_, Vec<_>>::default());
        let mut pending = program.closure(self.root);
        for at in &pending {
            for used in program.distinct_references(*at) {
                users.entry(*used).or_default().push(*at);
            }
        }
        pending.retain(|at| self.programs.is_edited(self.side, *at));
        let mut found = FxHashSet::default();
        while let Some(at) = pending.pop() {
            found.insert(at);
            pending.extend(users.remove(&at).unwrap_or_default());
        }
        found
    }

    fn is_too_large(&self, at: SymbolRef) -> bool {
        self.program().function(at).is_some_and(|body| {
            let points: usize = body.blocks.iter().map(|block| block.instructions.len() + 1).sum();
            body.blocks.len() > MOST_BLOCKS || points > MOST_POINTS
        })
    }

    /// `None` if there is no body, or it is too large.
    fn graph(&self, at: SymbolRef) -> Option<Rc<Graph>> {
        let (program, mut graphs) = (self.program(), self.graphs.borrow_mut());
        let body = program.function(at).filter(|_| !self.is_too_large(at))?;
        let build = || Graph::new(program, at, body, |callee| self.accesses(callee)).into();
        Some(graphs.entry(at).or_insert_with(build).clone())
    }

    /// Those of a function and all that it reaches.
    fn accesses(&self, callee: SymbolRef) -> Accesses {
        let (program, mut all, mut known) = (self.program(), Accesses::default(), self.accesses.borrow_mut());
        for at in program.closure(callee) {
            let own = known.entry(at).or_insert_with(|| {
                let (mut own, blocks) =
                    (Accesses::default(), program.function(at).into_iter().flat_map(|body| &body.blocks));
                blocks.flat_map(|block| accesses_in(program, at, block)).for_each(|found| own.add(found));
                own
            });
            all.add(own.clone());
        }
        all
    }
}

impl Impact for EditImpact<'_> {
    fn in_context(&self, context: &Context) -> Rc<[Bearing]> {
        let Some(at) = self.program().find(&context.function) else { return Rc::default() };
        let Some(body) = self.program().function(at) else { return Rc::default() };
        let (entry, demand) = match &context.caller {
            None => (Entry::default(), Demand::Unrelated),
            Some((caller, call)) => {
                if !self.calls.borrow().contains_key(&caller.hash) {
                    self.in_context(caller);
                }
                let known = self.calls.borrow().get(&caller.hash).and_then(|calls| calls.get(call).cloned());
                known.unwrap_or((Entry::default(), Demand::Relevant))
            }
        };
        let mut nodes = vec![Bearing::Unrelated; body.source.nodes.len()];
        let mut calls = FxHashMap::default();
        if let Some((graph, flow)) = self.graph(at).zip(self.flow(at, &entry)) {
            for (index, (bearing, demand)) in bearings(&graph, &flow, demand).into_iter().enumerate() {
                let point = &graph.points[index];
                nodes[point.node.index()] = nodes[point.node.index()].max(bearing);
                // What is called through a pointer, or by the library, is affected as a whole or not at all.
                let entry = Entry { is_controlled: flow.affected[index], ..Entry::default() };
                let entry = flow.calls.get(&index).cloned().unwrap_or(entry);
                let demand =
                    if point.callee.is_some() { demand } else { demand.max(bearing.min(Bearing::Relevant)) };
                calls.extend(point.is_call.then_some((point.node, (entry, demand))));
            }
        } else {
            nodes.fill(Bearing::Affected);
            let whole = (Entry { is_controlled: true, ..Entry::default() }, Demand::Affected);
            let sites =
                (0..nodes.len()).map(NodeId::new).filter(|at| body.source.node(*at).kind == NodeKind::Call);
            calls.extend(sites.map(|site| (site, whole.clone())));
        }
        self.calls.borrow_mut().insert(context.hash, calls);
        nodes.into()
    }
}
