//! Picks the node that best explains why a path changed.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use pathlens_ir::{Block, FunctionSource, Instruction, Name, NodeId, NodeKind};
use pathlens_search::{Context, Course, Decision, Fault, Path, Way};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Edit, Location, Mark, Side};

/// Finds the node of the edit that best explains a change.
pub struct Explainer<'a> {
    edit: &'a Edit<'a>,
    paths: [&'a [Path]; 2],
    /// Every position along each side's paths.
    positions: [OnceCell<FxHashSet<u64>>; 2],
    touched: [RefCell<FxHashMap<Name, TouchedBlocks>>; 2],
}

/// For each block of a function, the touched nodes that it runs. Empty if the edit left it alone.
type TouchedBlocks = Rc<[BTreeSet<(Rank, NodeId)>]>;

/// Lower explains more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Edited,
    /// A call whose result is not used, such as a line of logging.
    BareCall,
    /// In a function that only one version has, so the call to it says more.
    InUnmatchedFunction,
    Moved,
}

impl<'a> Explainer<'a> {
    /// `new_paths` are all that the new version is known to have.
    pub fn new(edit: &'a Edit<'a>, new_paths: &'a [Path]) -> Self {
        let paths = [&edit.baseline.exploration.paths[..], new_paths];
        Self { edit, paths, positions: Default::default(), touched: Default::default() }
    }

    /// For a path that only one side has.
    pub(crate) fn unmatched(&self, side: Side, path: &Path) -> Location {
        let other = side.other();
        let taken = self.positions[other as usize].get_or_init(|| {
            let paths = self.paths[other as usize].iter();
            paths.flat_map(|path| self.edit.projector(other).along(&path.course)).collect()
        });
        let decisions = path.course.decisions();
        let parting = self.edit.projector(side).departure(&decisions, taken);
        let lead = &decisions[..parting.map_or(decisions.len(), |at| at + 1)];
        (self.last_edited_site(side, lead))
            .or_else(|| self.touched_statement(side, path))
            .or_else(|| parting.map(|at| self.site(side, decisions[at])))
            .unwrap_or_else(|| self.end(side, path))
    }

    /// For a path whose old test now follows `taken`, or no path at all.
    pub(crate) fn other_way(&self, old: &Path, new: &Path, taken: Option<&Path>) -> Location {
        let decisions = new.course.decisions();
        let parting = taken.and_then(|taken| {
            decisions.iter().zip(taken.course.decisions()).position(|(a, b)| a.hash != b.hash)
        });
        let Some(parting) = parting else { return self.other_outcome(old, new) };
        (self.last_edited_site(Side::New, &decisions[..=parting]))
            .or_else(|| self.touched_in_either(old, new))
            .unwrap_or_else(|| self.site(Side::New, decisions[parting]))
    }

    /// For a path whose old test still follows it, with another outcome.
    pub(crate) fn other_outcome(&self, old: &Path, new: &Path) -> Location {
        (self.touched_in_either(old, new))
            .or_else(|| self.last_edited_site(Side::New, &new.course.decisions()))
            .unwrap_or_else(|| self.end(Side::New, new))
    }

    /// The edited call that explains why an input makes other calls, if there is one.
    pub fn other_call(&self, before: &Path, after: &Path) -> Option<Location> {
        let is_call = |(rank, ..): &(Rank, Name, NodeId)| *rank == Rank::BareCall;
        [(Side::New, after), (Side::Old, before)].into_iter().find_map(|(side, path)| {
            let (_, function, node) = self.touched(side, path).into_iter().filter(is_call).min()?;
            Some(self.in_new_version(side, &function, node))
        })
    }

    /// An edited statement of the new run, or else of the old, that has this word: a member's name, or `return`.
    pub fn statement_with(&self, word: &str, before: &Path, after: &Path) -> Option<Location> {
        [(Side::New, after), (Side::Old, before)].into_iter().find_map(|(side, path)| {
            let program = self.edit.programs.program(side);
            let has_word = |(rank, key, node): &(Rank, Name, NodeId)| {
                let body = program.find(key).and_then(|at| program.function(at));
                *rank == Rank::Edited
                    && body.is_some_and(|it| it.source.node(*node).words.iter().any(|own| **own == *word))
            };
            let (_, function, node) = self.touched(side, path).into_iter().filter(has_word).max()?;
            Some(self.in_new_version(side, &function, node))
        })
    }

    /// For each version, the edited decision at which an input turns away from its course in the other.
    pub fn turns(&self, courses: [&Course; 2]) -> [Option<Decision>; 2] {
        [Side::Old, Side::New].map(|side| {
            let (own, decisions) = (self.edit.projector(side), courses[side as usize].decisions());
            let others =
                FxHashSet::from_iter(self.edit.projector(side.other()).along(courses[side.other() as usize]));
            let parting = own.departure(&decisions, &others);
            let lead = &decisions[..parting.map_or(decisions.len(), |at| at + 1)];
            let (at, turn) = lead.iter().enumerate().rfind(|(_, it)| own.project(it).is_edited)?;
            // A check that only this version has, and that the input passed, is no turn.
            let is_turn = parting == Some(at) || (own.project(turn).is_alone() && turn.way != Way::False);
            is_turn.then(|| (*turn).clone())
        })
    }

    /// For an input that has another outcome, or faults.
    pub fn difference(&self, before: &Path, after: Result<&Path, &Fault>) -> Location {
        let decisions = &after.map_or_else(|fault| &fault.course, |path| &path.course).decisions();
        let [old, new] = [Side::Old, Side::New].map(|side| self.edit.projector(side));
        let earlier = FxHashSet::from_iter(old.along(&before.course));
        let parting = new.departure(decisions, &earlier);
        let statement = || match after {
            Ok(path) => self.touched_in_either(before, path),
            Err(_) => self.touched_statement(Side::Old, before),
        };
        (parting.and_then(|at| self.last_edited_site(Side::New, &decisions[..=at])))
            .or_else(statement)
            .or_else(|| self.last_edited_site(Side::New, decisions))
            .or_else(|| self.last_edited_site(Side::Old, &before.course.decisions()))
            .unwrap_or_else(|| self.edit.first_parting())
    }

    fn touched_in_either(&self, old: &Path, new: &Path) -> Option<Location> {
        let found =
            [(Side::New, new), (Side::Old, old)].map(|(side, path)| self.ranked_statement(side, path));
        found.into_iter().flatten().min_by_key(|(rank, _)| *rank).map(|(_, location)| location)
    }

    fn last_edited_site(&self, side: Side, decisions: &[&Decision]) -> Option<Location> {
        let edited =
            decisions.iter().rev().find(|decision| self.edit.projector(side).project(decision).is_edited)?;
        Some(self.site(side, edited))
    }

    fn site(&self, side: Side, decision: &Decision) -> Location {
        let mark = |node| self.edit.programs.mark(side, &decision.context.function, node);
        let is_touched = |node| mark(node).is_some_and(|it| it != Mark::Same);
        let node = match decision.way {
            Way::Case(label) if is_touched(label) && !is_touched(decision.site) => label,
            _ => decision.site,
        };
        self.locate(side, &decision.context, node)
    }

    fn end(&self, side: Side, path: &Path) -> Location {
        let node = self.edit.projector(side).node_of(&path.end);
        self.locate(side, &path.end.context, node.unwrap_or(NodeId(0)))
    }

    /// A node under a call that only one version makes is shown at that call.
    pub(crate) fn locate(&self, side: Side, mut context: &Context, mut node: NodeId) -> Location {
        let projector = self.edit.projector(side);
        while let Some((outer, call)) = context.caller.as_ref().filter(|_| !projector.is_shared(context)) {
            (context, node) = (outer, *call);
        }
        self.in_new_version(side, &context.function, node)
    }

    fn in_new_version(&self, side: Side, function: &Name, node: NodeId) -> Location {
        if side == Side::New {
            return Location { function: function.clone(), node };
        }
        let new = self.edit.version(Side::New);
        match self.edit.programs.function(side, function) {
            Some(matched) => Location {
                function: self.edit.renames.key(function).clone(),
                node: matched.nearest_survivor(node),
            },
            None => Location { function: new.program.key(new.function).clone(), node: NodeId(0) },
        }
    }

    fn touched_statement(&self, side: Side, path: &Path) -> Option<Location> {
        self.ranked_statement(side, path).map(|(_, location)| location)
    }

    fn ranked_statement(&self, side: Side, path: &Path) -> Option<(Rank, Location)> {
        let (rank, function, node) = self.touched(side, path).into_iter().min()?;
        Some((rank, self.in_new_version(side, &function, node)))
    }

    /// The touched statements that a path runs.
    fn touched(&self, side: Side, path: &Path) -> Vec<(Rank, Name, NodeId)> {
        let (mut known, mut found) = (self.touched[side as usize].borrow_mut(), vec![]);
        let mut last: Option<(&Name, TouchedBlocks)> = None;
        for (function, block) in path.course.blocks() {
            last.take_if(|(own, _)| !Name::ptr_eq(own, function));
            let (_, blocks) = last.get_or_insert_with(|| {
                let find = || self.touched_blocks(side, function).unwrap_or_default();
                (function, known.entry(function.clone()).or_insert_with(find).clone())
            });
            let nodes = blocks.get(block.index()).into_iter().flatten();
            found.extend(nodes.map(|(rank, node)| (*rank, function.clone(), *node)));
        }
        found
    }

    fn touched_blocks(&self, side: Side, key: &Name) -> Option<TouchedBlocks> {
        let programs = self.edit.programs;
        let at = programs.program(side).find(key).filter(|at| programs.is_edited(side, *at))?;
        let (function, matched) = (programs.program(side).function(at)?, programs.function(side, key));
        let rank = |node: NodeId| {
            // Conditions are weighed as sites, and the jumps of a compound statement explain nothing.
            let kind = function.source.node(node).kind;
            let rank = match matched.as_ref().map(|matched| matched.marks(side)[node.index()]) {
                Some(Mark::Same) => return None,
                Some(Mark::Moved) => Rank::Moved,
                Some(_) if is_bare_call(&function.source, node) => Rank::BareCall,
                Some(_) => Rank::Edited,
                None => Rank::InUnmatchedFunction,
            };
            matches!(kind, NodeKind::Statement | NodeKind::Return | NodeKind::Call).then_some((rank, node))
        };
        let nodes = |block: &Block| {
            let code = block
                .instructions
                .iter()
                .filter(|(it, _)| !matches!(it, Instruction::Unset { .. } | Instruction::EndScope { .. }));
            code.map(|(_, at)| *at)
                .chain([block.terminator.1])
                .filter_map(|at| rank(function.source.node_of(at)))
                .collect()
        };
        Some(function.blocks.iter().map(nodes).collect())
    }
}

/// Whether a node is a statement that is one call, or that call.
fn is_bare_call(source: &FunctionSource, node: NodeId) -> bool {
    let own = source.node(node);
    let statement =
        own.parent.filter(|_| own.kind == NodeKind::Call).map_or(own, |parent| source.node(parent));
    statement.kind == NodeKind::Statement
        && statement.words.iter().all(|word| matches!(&**word, ";" | "(" | "void" | ")"))
}
