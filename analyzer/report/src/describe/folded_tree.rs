//! A function's cases as a picture. It follows the source, so each loop and each branch appears once.

use pathlens_ir::{FunctionSource, NodeId, NodeKind};
use pathlens_search::{Decision, Way};
use rustc_hash::FxHashMap;

use super::cases::groups;
use super::places::{Places, places_of, unquoted};
use crate::data::{FunctionReport, TreeNode};

/// A statement or a condition on the way to a case, and the way on from it.
struct Stop {
    node: NodeId,
    way: String,
    follows_else: bool,
}

pub(super) fn folded_tree(report: &FunctionReport, chosen: Option<&str>) -> Vec<TreeNode> {
    let Some(stowed) = &report.analyzed else { return vec![] };
    let (summary, key) = (stowed.summary(), stowed.program.key(stowed.function));
    let (places, mut nodes, mut known) = (places_of(&summary), vec![], FxHashMap::default());
    let Some((_, body)) = places.body(key) else { return nodes };
    for (group, case) in groups(stowed).iter().zip(report.cases(chosen)) {
        let (mut parent, mut way) = (None, None);
        for stop in group.decision.iter().flat_map(|it| stops(places, &body.source, it)) {
            parent = Some(*known.entry(stop.node).or_insert_with(|| {
                let (location, is_loop) =
                    (places.node(key, stop.node), body.source.node(stop.node).kind == NodeKind::Loop);
                let label = format!(
                    "{}{}",
                    if stop.follows_else { "else " } else { "" },
                    head(&body.source, stop.node, location.text())
                );
                nodes.push(TreeNode {
                    parent,
                    way: way.take(),
                    label,
                    location: Some(location),
                    is_loop,
                    ..TreeNode::default()
                });
                nodes.len() - 1
            }));
            way = Some(stop.way).filter(|it| !it.is_empty());
        }
        nodes.push(TreeNode {
            parent,
            way,
            label: case.example.outcome(),
            input: Some(case.example.call.clone()),
            location: Some(case.end),
            path: Some(case.id),
            change: case.change,
            before: case
                .before
                .filter(|it| it.outcome() != case.example.outcome())
                .map(|it| it.past_outcome()),
            is_loop: false,
        });
    }
    nodes
}

/// From the outermost. An `else if` stands beside its `if`, so that a chain of them does not nest.
fn stops(places: Places, source: &FunctionSource, decision: &Decision) -> Vec<Stop> {
    let (kind, function) = (|id: NodeId| source.node(id).kind, &decision.context.function);
    let own_way = places.way(function, &decision.way);
    let is_choice = |id: &NodeId| matches!(kind(*id), NodeKind::If | NodeKind::Loop | NodeKind::Switch);
    let is_head = source.node(decision.site).parent.is_some_and(|it| is_choice(&it));
    let mut stops = Vec::from_iter((!is_head).then(|| Stop {
        node: decision.site,
        way: own_way.clone(),
        follows_else: false,
    }));
    for (part, node) in source
        .lineage(decision.site)
        .zip(source.lineage(decision.site).skip(1))
        .filter(|(_, it)| is_choice(it))
    {
        let is_alone = source.children(node).filter(|it| kind(*it) == NodeKind::Condition).count() == 1;
        let label = || {
            source.children(node).take_while(|it| *it <= part).filter(|it| kind(*it) == NodeKind::Case).last()
        };
        let way = match (kind(node), kind(part)) {
            _ if part == decision.site && !is_alone => {
                format!("{} {own_way}", unquoted(places.node(function, part).text()))
            }
            (NodeKind::Loop, _) if part == decision.site && decision.way == Way::False => "ends".to_owned(),
            _ if part == decision.site => own_way.clone(),
            (NodeKind::If, NodeKind::Else)
                if source.children(part).count() == 1
                    && stops.last().is_some_and(|it| kind(it.node) == NodeKind::If) =>
            {
                if let Some(inner) = stops.last_mut() {
                    inner.follows_else = true;
                }
                continue;
            }
            (NodeKind::If, NodeKind::Then) => "true".to_owned(),
            (NodeKind::If, NodeKind::Else) => "false".to_owned(),
            (NodeKind::Switch, _) => {
                label().map(|it| places.way(function, &Way::Case(it))).unwrap_or_default()
            }
            _ => String::new(),
        };
        stops.push(Stop { node, way, follows_else: false });
    }
    stops.reverse();
    stops
}

/// A statement up to its body. Of an `if`, only the condition.
fn head(source: &FunctionSource, node: NodeId, text: &str) -> String {
    let own = source.node(node);
    let is_body = |id: &NodeId| matches!(source.node(*id).kind, NodeKind::Then | NodeKind::Case);
    let length = source
        .children(node)
        .find(is_body)
        .map(|it| source.node(it).span.start.saturating_sub(own.span.start) as usize);
    let head = length.filter(|it| *it > 0).and_then(|it| text.get(..it)).unwrap_or(text);
    let head = head.rfind(')').filter(|_| own.kind != NodeKind::Condition).map_or(head, |end| &head[..=end]);
    let condition =
        head.strip_prefix("if").and_then(|it| it.trim_start().strip_prefix('(')?.strip_suffix(')'));
    unquoted(condition.unwrap_or(head).trim_end_matches(['{', ' ']))
}
