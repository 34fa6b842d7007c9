//! Reduces one version's decisions to those at the sites that both versions have, in terms that are
//! the same for both.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use pathlens_ir::{Instruction, Name, NodeId, Program, SymbolRef, Terminator};
use pathlens_search::{Context, Course, Cut, Decision, Guide, Path, Place, Way};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::tree::hash_of;
use crate::{FunctionMatch, Mark, ProgramMatch, Renames, Side};

/// What a decision is to the other version.
#[derive(Clone, Copy)]
pub(crate) struct Projected {
    /// Hashes of the site and of the way, if the other version has the site.
    shared: Option<(u64, u64)>,
    /// The other version has the site, but not this way out of it.
    pub(crate) is_one_sided: bool,
    /// The edit touched the site, the way or a call that leads there.
    pub(crate) is_edited: bool,
}

impl Projected {
    /// Whether the other version lacks the site, or this way out of it.
    pub(crate) fn is_alone(self) -> bool {
        self.shared.is_none() || self.is_one_sided
    }

    fn advance(self, position: u64) -> u64 {
        self.shared.map_or(position, |(site, way)| hash_of((position, site, way)))
    }
}

/// What paths are matched on.
#[derive(Clone, Copy)]
pub(crate) struct Trace {
    /// A rolling hash of the projected decisions.
    pub(crate) sequence: u64,
    /// The last statement, if the other version has it.
    pub(crate) end: Option<u64>,
    /// False if it takes a way that the other version lacks.
    pub(crate) can_match: bool,
    /// Whether the other version has every site that it passes.
    pub(crate) is_whole: bool,
}

pub(crate) struct Projector<'a> {
    programs: &'a ProgramMatch<'a>,
    side: Side,
    /// From the old version to the new.
    renames: &'a Renames,
    decisions: RefCell<FxHashMap<u64, Projected>>,
    contexts: RefCell<FxHashMap<u64, Option<u64>>>,
    functions: RefCell<FxHashMap<Name, Option<Rc<SharedFunction>>>>,
}

/// A function that both versions have.
struct SharedFunction {
    matched: Arc<FunctionMatch>,
    /// A hash of its key in the new version.
    identity: u64,
    own: FxHashMap<NodeId, Site>,
    other: FxHashMap<NodeId, Site>,
}

enum Site {
    Branch,
    /// Its arms' labels. The last is for the values that no other takes.
    Switch(Vec<Option<NodeId>>),
    /// The callee, unless a pointer decides it.
    Call(Option<SymbolRef>),
}

impl<'a> Projector<'a> {
    pub(crate) fn new(programs: &'a ProgramMatch<'a>, side: Side, renames: &'a Renames) -> Self {
        let (decisions, contexts, functions) = Default::default();
        Self { programs, side, renames, decisions, contexts, functions }
    }

    pub(crate) fn project(&self, decision: &Decision) -> Projected {
        let alone = Projected { shared: None, is_one_sided: false, is_edited: true };
        let mut known = self.decisions.borrow_mut();
        *known.entry(decision.hash).or_insert_with(|| self.project_shared(decision).unwrap_or(alone))
    }

    /// The position after a decision. One at a site that the other version lacks leaves it as it was.
    pub(crate) fn advance(&self, position: u64, decision: &Decision) -> u64 {
        self.project(decision).advance(position)
    }

    /// The position at the start, and after each decision.
    fn positions(&self, decisions: &[&Decision]) -> impl Iterator<Item = u64> {
        let later = decisions.iter().scan(0, |position, decision| {
            *position = self.advance(*position, decision);
            Some(*position)
        });
        std::iter::once(0).chain(later)
    }

    /// The index of the first decision that leads away from all of these positions.
    pub(crate) fn departure(&self, decisions: &[&Decision], known: &FxHashSet<u64>) -> Option<usize> {
        self.positions(decisions).skip(1).position(|position| !known.contains(&position))
    }

    pub(crate) fn along(&self, course: &Course) -> Vec<u64> {
        self.positions(&course.decisions()).collect()
    }

    /// The position before each decision, up to the first at a site that the other version lacks.
    pub(crate) fn positions_left_whole(&self, decisions: &[&Decision]) -> impl Iterator<Item = u64> {
        let steps = self.positions(decisions).zip(decisions);
        steps.map_while(|(position, decision)| self.project(decision).shared.map(|_| position))
    }

    pub(crate) fn cut_positions(&self, cuts: &[Cut]) -> FxHashSet<u64> {
        cuts.iter().filter_map(|cut| self.along(&cut.course).pop()).collect()
    }

    pub(crate) fn trace(&self, path: &Path) -> Trace {
        self.traces(std::iter::once(path)).next().expect("one for each path")
    }

    /// Neighbors in path order begin alike, and that part is worked out once.
    pub(crate) fn traces<'p>(&self, paths: impl Iterator<Item = &'p Path>) -> impl Iterator<Item = Trace> {
        let mut along = vec![Trace { sequence: 0, end: None, can_match: true, is_whole: true }];
        let mut previous: Vec<&Decision> = vec![];
        paths.map(move |path| {
            let decisions = path.course.decisions();
            let shared = previous.iter().zip(&decisions).take_while(|(a, b)| a.hash == b.hash).count();
            along.truncate(shared + 1);
            let mut trace = along[shared];
            for decision in &decisions[shared..] {
                let projected = self.project(decision);
                trace.sequence = projected.advance(trace.sequence);
                trace.can_match &= !projected.is_one_sided;
                trace.is_whole &= projected.shared.is_some();
                along.push(trace);
            }
            previous = decisions;
            Trace { end: self.statement(&path.end), ..trace }
        })
    }

    /// A hash of the ways taken at each site, whatever the order among the sites, which a move changes.
    pub(crate) fn unordered(&self, path: &Path) -> u64 {
        let mut shared: Vec<_> =
            path.course.decisions().iter().filter_map(|decision| self.project(decision).shared).collect();
        shared.sort_by_key(|(site, _)| *site);
        hash_of(shared)
    }

    /// The node that holds a place, with the calls that lead to it, if the other version has them.
    pub(crate) fn statement(&self, place: &Place) -> Option<u64> {
        Some(hash_of((self.context(&place.context)?, self.bare_statement(place)?)))
    }

    /// The same, whatever the calls.
    pub(crate) fn bare_statement(&self, place: &Place) -> Option<u64> {
        let function = self.function(&place.context.function)?;
        Some(hash_of((function.identity, self.new_node(&function, self.node_of(place)?)?)))
    }

    pub(crate) fn node_of(&self, place: &Place) -> Option<NodeId> {
        let program = self.programs.program(self.side);
        Some(program.function(program.find(&place.context.function)?)?.source.node_of(place.origin))
    }

    /// Whether the other version reaches this function by the same calls.
    pub(crate) fn is_shared(&self, context: &Context) -> bool {
        self.context(context).is_some()
    }

    fn project_shared(&self, decision: &Decision) -> Option<Projected> {
        let context = self.context(&decision.context)?;
        let function = self.function(&decision.context.function)?;
        let marks = function.matched.marks(self.side);
        let partner = function.matched.partner(self.side, decision.site)?;
        let way = match (&decision.way, function.own.get(&decision.site)?, function.other.get(&partner)?) {
            (way, Site::Branch, Site::Branch) => Some(hash_of(way)),
            (way, Site::Switch(own), Site::Switch(other)) => self.arm(&function, way, own, other),
            (Way::Callee(name), Site::Call(None), Site::Call(None)) => {
                // Any other name is that of a pointer input, which a rename may have changed.
                let program = self.programs.program(self.side);
                let is_function =
                    |at| program.types(program.type_of(at)).signature(program.symbol(at).ty).is_some();
                let key = if self.side == Side::Old { self.renames.key(name) } else { name };
                Some(hash_of(program.find(name).is_some_and(is_function).then_some(key)))
            }
            _ => return None,
        };
        let is_label_edited =
            matches!(decision.way, Way::Case(label) if marks[label.index()] == Mark::Changed);
        let site = hash_of((context, self.new_node(&function, decision.site)?));
        Some(Projected {
            shared: Some((site, way.unwrap_or_else(|| hash_of((self.side == Side::Old, decision.hash))))),
            is_one_sided: way.is_none(),
            is_edited: way.is_none() || is_label_edited || marks[decision.site.index()] == Mark::Changed,
        })
    }

    /// Writing a `default` that was implied makes no new way, just as writing an `else` makes none.
    fn arm(
        &self,
        function: &SharedFunction,
        way: &Way,
        own: &[Option<NodeId>],
        other: &[Option<NodeId>],
    ) -> Option<u64> {
        let label = if let Way::Case(label) = way { Some(*label) } else { None };
        let is_shared = |side, label: Option<NodeId>, among: &[Option<NodeId>]| {
            let partner = label.and_then(|label| function.matched.partner(side, label));
            partner.is_some() && among.contains(&partner)
        };
        if is_shared(self.side, label, other) {
            return Some(hash_of(Way::Case(self.new_node(function, label?)?)));
        }
        let is_fallback = own.last() == Some(&label) && !is_shared(self.side.other(), *other.last()?, own);
        is_fallback.then(|| hash_of(Way::NoCase))
    }

    fn new_node(&self, function: &SharedFunction, node: NodeId) -> Option<NodeId> {
        let partner = function.matched.partner(self.side, node)?;
        Some(if self.side == Side::Old { partner } else { node })
    }

    fn context(&self, context: &Context) -> Option<u64> {
        // Calls may nest deeply, so this climbs to a known context and works back down.
        let chain =
            std::iter::successors(Some(context), |inner| inner.caller.as_ref().map(|(outer, _)| &**outer));
        let unknown: Vec<_> = chain.take_while(|at| !self.contexts.borrow().contains_key(&at.hash)).collect();
        for at in unknown.into_iter().rev() {
            let identity = self.context_under_known(at);
            self.contexts.borrow_mut().insert(at.hash, identity);
        }
        self.contexts.borrow()[&context.hash]
    }

    fn context_under_known(&self, context: &Context) -> Option<u64> {
        let callee = self.function(&context.function)?;
        let Some((outer, call)) = &context.caller else { return Some(callee.identity) };
        let outer_identity = self.contexts.borrow()[&outer.hash]?;
        let caller = self.function(&outer.function)?;
        let Site::Call(target) = caller.other.get(&caller.matched.partner(self.side, *call)?)? else {
            return None;
        };
        let leads_there =
            target.is_none() || *target == self.programs.counterpart(self.side, &context.function);
        let call = self.new_node(&caller, *call)?;
        leads_there.then(|| hash_of((outer_identity, call, callee.identity)))
    }

    fn function(&self, key: &Name) -> Option<Rc<SharedFunction>> {
        let share = || {
            let (programs, side) = (self.programs, self.side);
            Some(Rc::new(SharedFunction {
                matched: programs.function(side, key)?,
                identity: hash_of(if side == Side::Old { self.renames.key(key) } else { key }),
                own: sites(programs.program(side), programs.program(side).find(key)?)?,
                other: sites(programs.program(side.other()), programs.counterpart(side, key)?)?,
            }))
        };
        self.functions.borrow_mut().entry(key.clone()).or_insert_with(share).clone()
    }
}

fn sites(program: &Program, at: SymbolRef) -> Option<FxHashMap<NodeId, Site>> {
    let function = program.function(at)?;
    let mut sites = FxHashMap::default();
    for block in &function.blocks {
        for (instruction, _) in &block.instructions {
            let Instruction::Call(call) = instruction else { continue };
            sites.insert(call.site, Site::Call(program.callee(at, call)));
        }
        sites.extend(match &block.terminator.0 {
            Terminator::Branch { site: Some(site), .. } => Some((*site, Site::Branch)),
            Terminator::Switch { site, arms, .. } => {
                Some((*site, Site::Switch(arms.iter().map(|arm| arm.label).collect())))
            }
            _ => None,
        });
    }
    Some(sites)
}

/// Confines an exploration of one version to what could match some paths of the other.
pub(crate) struct Corridor<'a> {
    pub(crate) projector: &'a Projector<'a>,
    /// Every position along those paths.
    pub(crate) positions: FxHashSet<u64>,
}

impl Guide for Corridor<'_> {
    fn step(&self, position: u64, decision: &Decision) -> Option<u64> {
        Some(self.projector.advance(position, decision)).filter(|next| self.positions.contains(next))
    }
}

/// Allows every path, and sums up the decisions that both versions have.
impl Guide for Projector<'_> {
    fn step(&self, position: u64, decision: &Decision) -> Option<u64> {
        Some(self.advance(position, decision))
    }
}
