//! A function's paths as a tree of their decisions, with the removed ones where they used to branch off.

use std::collections::VecDeque;

use pathlens_change::{ProgramMatch, Side};
use pathlens_ir::{Name, NodeId};
use pathlens_search::{Decision, Path, Way};

use super::folded_tree::folded_tree;
use super::places::{Places, places_of, unquoted};
use crate::data::{Change, FunctionReport, TreeNode};
use crate::stowed::Stowed;
use crate::text::count;

/// A path's further decisions are one node, since a loop may make millions.
const DEEPEST: usize = 200;

/// A function's key, and a branch site in it.
type Site = (Name, NodeId);

/// Where a node hangs: its parent, and the way from there.
#[derive(Clone, Default, PartialEq)]
struct Hook(Option<usize>, Option<String>);

#[derive(Default)]
struct Tree {
    nodes: Vec<TreeNode>,
    sites: Vec<Option<(Side, Site)>>,
    children: rustc_hash::FxHashMap<Option<usize>, Vec<usize>>,
}

impl FunctionReport {
    /// Parents come first. A removed path whose first decision is gone makes a further root.
    /// A function with cases or a loop has a leaf for each case, and one of them shows the `chosen` path.
    pub fn tree(&self, chosen: Option<&str>) -> Vec<TreeNode> {
        let new = self.analyzed.as_ref().filter(|_| !self.has_cases()).map(Stowed::open);
        let Some(new) = &new.filter(|it| !it.exploration().paths.iter().any(goes_round)) else {
            return folded_tree(self, chosen);
        };
        let (mut tree, places) = (Tree::default(), places_of(new));
        for (path, found) in self.paths.list().iter().zip(&new.exploration().paths) {
            let hook = tree.extend(Hook::default(), &found.course.decisions(), places, Side::New);
            let leaf = TreeNode {
                label: path.example.outcome(),
                location: Some(places.fault_site(&found.end).anchor),
                path: Some(path.id.clone()),
                input: Some(path.example.call.clone()),
                change: self.shown_change(&path.marks),
                before: path
                    .marks
                    .before
                    .as_ref()
                    .filter(|_| !self.is_proved())
                    .map(|before| before.past_outcome()),
                ..TreeNode::default()
            };
            tree.add(hook, leaf, None);
        }
        let Some((old, comparison)) =
            self.baseline.as_ref().zip(self.comparison.as_ref()).filter(|_| !self.is_proved())
        else {
            return tree.nodes;
        };
        let old = &old.open();
        let programs = ProgramMatch::new(&old.program, &new.program);
        for removed in &comparison.removed {
            let Some(index) = old.findings.analysis.ids.iter().position(|id| *id == removed.id) else {
                continue;
            };
            let decisions = &old.exploration().paths[index].course.decisions()[..];
            let (hook, shared) = tree.follow_old(decisions, &programs, [places_of(old), places]);
            let hook = tree.extend(hook, &decisions[shared..], places_of(old), Side::Old);
            let (label, path) = (removed.example.past_outcome(), Some(removed.id.clone()));
            let leaf = TreeNode {
                label,
                path,
                input: Some(removed.example.call.clone()),
                change: Some(Change::Removed),
                ..TreeNode::default()
            };
            tree.add(hook, leaf, None);
        }
        tree.nodes
    }
}

impl Tree {
    fn add(&mut self, Hook(parent, way): Hook, node: TreeNode, site: Option<(Side, Site)>) -> usize {
        self.children.entry(parent).or_default().push(self.nodes.len());
        self.nodes.push(TreeNode { parent, way, ..node });
        self.sites.push(site);
        self.nodes.len() - 1
    }

    fn children(&self, parent: Option<usize>) -> impl Iterator<Item = usize> {
        self.children.get(&parent).into_iter().flatten().copied()
    }

    fn at(&self, hook: &Hook) -> impl Iterator<Item = usize> {
        self.children(hook.0).filter(move |child| self.nodes[*child].way == hook.1)
    }

    /// Goes along decisions, adding the nodes that are missing.
    fn extend(&mut self, mut hook: Hook, decisions: &[&Decision], places: Places, side: Side) -> Hook {
        let change = (side == Side::Old).then_some(Change::Removed);
        for decision in decisions.iter().take(DEEPEST) {
            let function = &decision.context.function;
            let site = Some((side, (function.clone(), decision.site)));
            let known = self.at(&hook).find(|child| self.sites[*child] == site);
            let node = known.unwrap_or_else(|| {
                let location = places.node(function, decision.site);
                let label = unquoted(location.text());
                let location = (side == Side::New).then_some(location);
                self.add(hook.clone(), TreeNode { label, location, change, ..TreeNode::default() }, site)
            });
            hook = Hook(Some(node), Some(places.way(function, &decision.way)));
        }
        if decisions.len() > DEEPEST {
            let label = format!("… {}", count(decisions.len() - DEEPEST, "more decision"));
            let rest = self.add(hook, TreeNode { label, change, ..TreeNode::default() }, None);
            hook = Hook(Some(rest), Some("then".into()));
        }
        hook
    }

    /// How far an old path runs along the present tree, and how many of its decisions that takes.
    fn follow_old(
        &self,
        decisions: &[&Decision],
        programs: &ProgramMatch,
        [old, new]: [Places; 2],
    ) -> (Hook, usize) {
        let partner = |side, (function, node): (&Name, NodeId)| -> Option<Site> {
            let other = programs.program(Side::other(side)).key(programs.counterpart(side, function)?);
            Some((other.clone(), programs.function(side, function)?.partner(side, node)?))
        };
        let step = |hook: &Hook, decision: &Decision| {
            let function = &decision.context.function;
            let wanted = partner(Side::Old, (function, decision.site))?;
            let mut candidates: VecDeque<_> = self.at(hook).collect();
            while let Some(node) = candidates.pop_front() {
                let Some((Side::New, site)) = &self.sites[node] else { continue };
                if *site == wanted {
                    let way = if let Way::Case(label) = decision.way
                        && let Some((function, label)) = partner(Side::Old, (function, label))
                    {
                        new.way(&function, &Way::Case(label))
                    } else {
                        old.way(function, &decision.way)
                    };
                    return Some(Hook(Some(node), Some(way)));
                }
                // The old path knew nothing of a site that the edit added.
                if partner(Side::New, (&site.0, site.1)).is_none() {
                    candidates.extend(self.children(Some(node)));
                }
            }
            None
        };
        let hooks = decisions.iter().scan(Hook::default(), |hook, decision| {
            *hook = step(hook, decision)?;
            Some(hook.clone())
        });
        hooks.zip(1..).last().unwrap_or_default()
    }
}

/// Whether a path comes to one branch site twice in one call.
fn goes_round(path: &Path) -> bool {
    let mut seen = rustc_hash::FxHashSet::default();
    !path.course.backward().all(|it| {
        seen.insert((it.site, it.context.function.clone(), it.context.caller.as_ref().map(|(_, call)| *call)))
    })
}
