//! Many paths as a few cases: where the function ends, and which of its own branches leads there.

use std::collections::BTreeMap;

use pathlens_ir::{Function, NodeId, NodeKind, Program, SymbolRef, Terminator};
use pathlens_search::{Decision, Path, Way};
use rustc_hash::{FxHashMap, FxHashSet};

use super::places::{own_node, places_of};
use super::when::holding;
use crate::analyzed::{Analyzed, Group};
use crate::data::{Case, Change, FunctionReport, PathMarks, PathReport, Status, WITNESS_ID, Witness};
use crate::stowed::Stowed;

/// Up to this many paths of a complete function are told one by one.
const FEW_PATHS: usize = 12;

/// How a path ends, and what the function itself decided on the way.
struct Ending<'a> {
    end: NodeId,
    /// The last decision at which another end could still be reached.
    gate: Option<&'a Decision>,
    /// For each statement of the function's body after that, the last decision in it, unless it is a loop.
    later: BTreeMap<NodeId, &'a Decision>,
}

impl FunctionReport {
    /// Whether its paths are told as cases, since they are many or only a sample.
    pub fn has_cases(&self) -> bool {
        !self.paths.is_empty() && (self.paths.len() > FEW_PATHS || self.status == Status::Bounded)
    }

    /// How many cases it has, and how many of those have the witness, or a new or an invalid path.
    pub(crate) fn case_counts(&self) -> (usize, usize) {
        let groups = self.analyzed.as_ref().map_or(&[][..], groups);
        let is_changed = |group: &&Group| {
            self.witness_in(group).is_some() || group.paths.iter().any(|at| self.change_of(*at).is_some())
        };
        (groups.len(), groups.iter().filter(is_changed).count())
    }

    /// In source order. Each is shown by the path with the `chosen` id, or else the witness, or a changed path, or the plainest.
    pub(super) fn cases(&self, chosen: Option<&str>) -> Vec<Case> {
        let Some(stowed) = &self.analyzed else { return vec![] };
        let (summary, listing) = (stowed.summary(), std::cell::LazyCell::new(|| stowed.listing()));
        let (places, ids, key) =
            (places_of(&summary), &summary.findings.analysis.ids, stowed.program.key(stowed.function));
        let case = |group: &Group| {
            let changed = || group.paths.iter().copied().filter(|at| self.change_of(*at).is_some());
            let shown = group.paths.iter().copied().find(|at| Some(&*ids[*at]) == chosen);
            let shown = shown.or_else(|| changed().min_by_key(|at| listing.findings.shown(*at).call.len()));
            let (index, example) =
                shown.map_or_else(|| group.plainest.clone(), |at| (at, listing.findings.shown(at).clone()));
            let condition = |it: &Decision| {
                holding(&stowed.program, it)
                    .unwrap_or_else(|| places.steps(&[it]).remove(0).text.replace('`', ""))
            };
            let case = Case {
                id: ids[index].clone(),
                condition: group.decision.as_ref().map(condition).unwrap_or_default(),
                end: places.node(key, group.end),
                example,
                change: self.change_of(index).or(self.paths.marks[index]
                    .change
                    .filter(|_| changed().next().is_none())
                    .map(|_| Change::Kept)),
                before: self.paths.marks[index].before.clone().filter(|_| !self.is_proved()),
                paths: group.paths.clone(),
            };
            match self.witness_in(group).filter(|_| Some(&*case.id) != chosen) {
                Some(witness) => Case {
                    id: WITNESS_ID.to_owned(),
                    example: witness.example.clone(),
                    change: case.change.filter(|it| *it == Change::New).or(Some(Change::Invalid)),
                    before: Some(witness.old_example.clone()),
                    ..case
                },
                None => case,
            }
        };
        groups(stowed).iter().map(case).collect()
    }

    /// Its cases if it has them, or else one for each path.
    pub fn rows(&self, chosen: Option<&str>) -> Vec<Case> {
        if self.has_cases() {
            return self.cases(chosen);
        }
        let Some(listing) = self.analyzed.as_ref().map(Stowed::listing) else { return vec![] };
        let row = |(index, path): (usize, PathReport)| Case {
            id: path.id,
            condition: if matches!(&*path.condition, "1" | "true") { String::new() } else { path.condition },
            end: places_of(&listing).fault_site(&listing.exploration().paths[index].end).anchor,
            example: path.example,
            change: self.shown_change(&path.marks),
            before: path.marks.before.filter(|_| !self.is_proved()),
            paths: vec![index],
        };
        self.paths.list().into_iter().enumerate().map(row).collect()
    }

    /// The listed paths are a sample, which the witness need not be in.
    fn witness_in(&self, group: &Group) -> Option<&Witness> {
        let (witness, (end, decisions)) = self.witness().and_then(|it| Some((it, it.ending.as_ref()?)))?;
        let fits = |other: &&Group| {
            other.end == *end
                && other.decision.as_ref().is_none_or(|it| decisions.contains(&(it.site, it.way.clone())))
        };
        let own = groups(self.analyzed.as_ref()?).iter().rfind(fits)?;
        std::ptr::eq(own, group).then_some(witness)
    }

    /// After a proof, every path counts as kept.
    pub fn shown_change(&self, marks: &PathMarks) -> Option<Change> {
        marks.change.map(|it| if self.is_proved() { Change::Kept } else { it })
    }

    /// `New` or `Invalid`, if that is worth telling.
    pub(super) fn change_of(&self, path: usize) -> Option<Change> {
        self.paths.marks[path]
            .change
            .filter(|it| matches!(it, Change::New | Change::Invalid) && !self.is_proved())
    }
}

pub(super) fn groups(stowed: &Stowed) -> &[Group] {
    stowed.findings.groups.get_or_init(|| grouped(&stowed.listing()))
}

fn grouped(analyzed: &Analyzed) -> Vec<Group> {
    let Some(body) = analyzed.program.function(analyzed.function) else { return vec![] };
    let (paths, mut open_sites) = (&analyzed.exploration().paths, FxHashMap::default());
    let mut by_gate: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let key = |decision: Option<&Decision>| decision.map(|it| (it.site, it.way.clone()));
    for (index, path) in paths.iter().enumerate() {
        let ending = ending(body, path, &mut open_sites);
        by_gate.entry((key(ending.gate), ending.end)).or_default().push((index, ending));
    }
    let mut cases: BTreeMap<_, (Option<&Decision>, Vec<usize>)> = BTreeMap::new();
    for endings in by_gate.values() {
        let mut arms: BTreeMap<NodeId, FxHashSet<_>> = BTreeMap::new();
        for (statement, decision) in endings.iter().flat_map(|(_, it)| &it.later) {
            arms.entry(*statement).or_default().insert((decision.site, &decision.way));
        }
        // Among several plain `if`s in a row, none says what the case is.
        let widest =
            arms.iter().max_by_key(|(_, it)| it.len()).filter(|(_, it)| it.len() > 2 || arms.len() == 1);
        for (index, Ending { end, gate, later }) in endings {
            let decision = widest.and_then(|(statement, _)| later.get(statement).copied()).or(*gate);
            cases.entry((key(decision), *end)).or_insert((decision, vec![])).1.push(*index);
        }
    }
    let group = |((_, end), (decision, paths)): ((_, NodeId), (Option<&Decision>, Vec<usize>))| {
        let shown = |at: usize| analyzed.findings.shown(at);
        let plainest = paths
            .iter()
            .copied()
            .min_by_key(|at| (std::cmp::Reverse(shown(*at).origin), shown(*at).call.len()))?;
        Some(Group { end, decision: decision.cloned(), paths, plainest: (plainest, shown(plainest).clone()) })
    };
    cases.into_iter().filter_map(group).collect()
}

/// What holds at the function's own last choice on a path, in the words of the source. Loops and callees make none.
pub fn last_choice(program: &Program, function: SymbolRef, path: &Path) -> Option<String> {
    let Ending { gate, later, .. } = ending(program.function(function)?, path, &mut FxHashMap::default());
    holding(program, later.into_values().next_back().or(gate)?)
}

/// Where a path ends, and the decisions that may name its case.
pub(super) fn ending_of(body: &Function, path: &Path) -> (NodeId, Vec<(NodeId, Way)>) {
    let Ending { end, gate, later } = ending(body, path, &mut FxHashMap::default());
    (end, gate.into_iter().chain(later.into_values()).map(|it| (it.site, it.way.clone())).collect())
}

fn ending<'a>(
    body: &Function,
    path: &'a Path,
    open_sites: &mut FxHashMap<NodeId, FxHashSet<NodeId>>,
) -> Ending<'a> {
    let source = &body.source;
    let end = own_node(body, &path.end);
    let open = open_sites.entry(end).or_insert_with(|| sites_with_other_ends(body, end));
    let mut ending = Ending { end, gate: None, later: BTreeMap::new() };
    for decision in
        path.course.backward().filter(|it| it.context.caller.is_none() && !matches!(it.way, Way::Callee(_)))
    {
        if open.contains(&decision.site) {
            ending.gate = Some(decision);
            break;
        }
        let holders = source.lineage(decision.site).take_while(|it| it.index() > 0);
        if holders.clone().all(|it| source.node(it).kind != NodeKind::Loop) {
            ending.later.entry(holders.last().unwrap_or(decision.site)).or_insert(decision);
        }
    }
    ending
}

/// The branch sites from which the function can end at some other place.
fn sites_with_other_ends(body: &Function, end: NodeId) -> FxHashSet<NodeId> {
    let is_other_end = |at: &usize| {
        let block = &body.blocks[*at];
        matches!(block.terminator.0, Terminator::Return(_) | Terminator::Unreachable)
            && block.origins().all(|it| body.source.node_of(it) != end)
    };
    let (mut pending, predecessors) =
        (Vec::from_iter((0..body.blocks.len()).filter(is_other_end)), body.predecessors());
    let mut reached = FxHashSet::default();
    while let Some(at) = pending.pop() {
        if reached.insert(at) {
            pending.extend(predecessors[at].iter().map(|it| it.index()));
        }
    }
    reached.into_iter().filter_map(|at| body.blocks[at].terminator.0.site()).collect()
}
