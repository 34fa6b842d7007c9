//! Turns the nodes and origins of findings into places in the present text.

use std::sync::Arc;

use pathlens_ir::{
    Block, FileId, Function, Instruction, NodeId, NodeKind, Origin, Program, SymbolRef, Terminator,
};
use pathlens_search::{Context, Decision, Path, Place, Way};
use rustc_hash::FxHashMap;

use crate::analyzed::Analyzed;
use crate::data::{Site, Step};
use crate::location::Location;
use crate::text::{count, on_one_line, shorten};

/// A loop can make a million decisions, whose words would take more memory than the search.
const STEPS_AT_EACH_END: usize = 1000;

const LONGEST_QUOTE: usize = 60;

/// The places of one function and all that it calls.
#[derive(Clone, Copy)]
pub(super) struct Places<'a> {
    pub(super) program: &'a Program,
    root: SymbolRef,
}

pub(super) fn places_of(analyzed: &Analyzed) -> Places<'_> {
    Places { program: &analyzed.program, root: analyzed.function }
}

impl<'a> Places<'a> {
    pub(super) fn name(self) -> Location {
        Location::of(self.program, self.root, self.program.symbol(self.root).span)
    }

    pub(super) fn instruction(self, place: &Place) -> Location {
        let locate =
            |(at, body): (_, &Function)| Location::of(self.program, at, body.source.span_of(place.origin));
        self.body(&place.context.function).map_or_else(|| self.name(), locate)
    }

    pub(super) fn fault_site(self, place: &Place) -> Site {
        let calls = callers(place).map(|(context, call)| self.node(&context.function, *call));
        self.site(self.instruction(place), calls)
    }

    pub(super) fn cause_site(self, cause: &pathlens_change::Location) -> Site {
        let Some((owner, span)) = cause.resolve(self.program) else {
            return self.site(self.name(), []);
        };
        let calls = self.program.calls(self.root).filter_map(|call| {
            let reach = self.program.closure(self.program.callee(self.root, call)?);
            reach.contains(&owner).then(|| self.node(self.program.key(self.root), call.site))
        });
        self.site(Location::of(self.program, owner, span), calls)
    }

    /// `lead` holds the places that lead to `location`, best first.
    pub(super) fn site(self, location: Location, lead: impl IntoIterator<Item = Location>) -> Site {
        let anchor = std::iter::once(location.clone()).chain(lead).find(|at| at.is_in_main_file);
        Site { anchor: anchor.unwrap_or_else(|| self.name()), location }
    }

    pub(super) fn steps(self, decisions: &[&Decision]) -> Vec<Step> {
        let step = |decision: &&Decision| {
            let function = &decision.context.function;
            let location = self.node(function, decision.site);
            let way = match &decision.way {
                Way::True => "is true".to_owned(),
                Way::False => "is false".to_owned(),
                Way::Case(label) => format!("goes to {}", quote(self.node(function, *label).text())),
                Way::NoCase => "matches no case".to_owned(),
                Way::Callee(name) => format!("calls `{name}`"),
            };
            Step { text: format!("{} {way}", quote(location.text())), location, decisions: 1 }
        };
        if decisions.len() <= 2 * STEPS_AT_EACH_END + 1 {
            return decisions.iter().map(step).collect();
        }
        let (first, rest) = decisions.split_at(STEPS_AT_EACH_END);
        let (skipped, last) = rest.split_at(rest.len() - STEPS_AT_EACH_END);
        let text = format!("… {}", count(skipped.len(), "more decision"));
        let gap = Step { text, decisions: skipped.len(), ..step(&skipped[0]) };
        first.iter().map(step).chain([gap]).chain(last.iter().map(step)).collect()
    }

    /// Such as `true` or `case 3`.
    pub(super) fn way(self, function: &str, way: &Way) -> String {
        match way {
            Way::True => "true".to_owned(),
            Way::False => "false".to_owned(),
            Way::Case(label) => first_label(self.node(function, *label).text()),
            Way::NoCase => "no case".to_owned(),
            Way::Callee(name) => format!("calls {name}").trim_end().to_owned(),
        }
    }

    /// For each path, the lines of the root's file that it runs.
    pub(super) fn lines(self, paths: &[Path]) -> Vec<Vec<u32>> {
        let file = self.program.symbol(self.root).span.file;
        // With the last path that has run each block.
        let mut known: FxHashMap<*const str, (Arc<LinesByBlock>, Vec<usize>)> = FxHashMap::default();
        let mut all = vec![];
        for (number, path) in (1..).zip(paths) {
            let (mut lines, mut blocks) = (vec![], path.course.blocks().peekable());
            while let Some((function, _)) = blocks.peek().copied() {
                let (own, lasts) = known.entry(Arc::as_ptr(function)).or_insert_with(|| {
                    let own = self.lines_by_block(function);
                    let lasts = vec![0; own.0.len()];
                    (own, lasts)
                });
                while let Some((_, block)) = blocks.next_if(|(it, _)| Arc::ptr_eq(it, function)) {
                    if let Some(last) = lasts.get_mut(block.index()).filter(|last| **last != number) {
                        lines.extend(own.0[block.index()].iter().filter(|it| it.0 == file).map(|it| it.1));
                        *last = number;
                    }
                }
            }
            lines.sort_unstable();
            lines.dedup();
            all.push(lines);
        }
        all
    }

    fn lines_by_block(self, function: &str) -> Arc<LinesByBlock> {
        let Some((at, body)) = self.body(function).filter(|(at, _)| at.unit == self.root.unit) else {
            return Arc::default();
        };
        let unit = self.program.unit(at);
        let lines = |block| {
            let mut spans =
                Vec::from_iter(written_origins(body, block).map(|origin| body.source.span_of(origin)));
            spans.dedup();
            let mut lines = Vec::from_iter(spans.into_iter().map(|span| (span.file, unit.line(span))));
            lines.dedup();
            lines
        };
        self.program.remembered(at, || LinesByBlock(body.blocks.iter().map(lines).collect()))
    }

    pub(super) fn node(self, function: &str, node: NodeId) -> Location {
        let locate = |(at, body): (_, &Function)| Location::of(self.program, at, body.source.node(node).span);
        self.body(function).map_or_else(|| self.name(), locate)
    }

    pub(super) fn body(self, function: &str) -> Option<(SymbolRef, &'a Function)> {
        let at = self.program.find(function)?;
        Some((at, self.program.function(at)?))
    }
}

/// Many callers' paths run one function.
#[derive(Default)]
struct LinesByBlock(Vec<Vec<(FileId, u32)>>);

/// The calls that lead to a place, innermost first.
fn callers(place: &Place) -> impl Iterator<Item = &(Arc<Context>, NodeId)> {
    std::iter::successors(place.context.caller.as_ref(), |(context, _)| context.caller.as_ref())
}

/// The node of the function under analysis that is, or leads to, a place.
pub(super) fn own_node(body: &Function, place: &Place) -> NodeId {
    callers(place).last().map_or_else(|| body.source.node_of(place.origin), |(_, call)| *call)
}

/// The origins in a block that stand for code that the user wrote, as opposed to the joints between statements.
pub fn written_origins<'a>(body: &'a Function, block: &'a Block) -> impl Iterator<Item = Origin> + 'a {
    let kind = |origin: Origin| body.source.node(body.source.node_of(origin)).kind;
    let instructions =
        block.instructions.iter().filter(|(it, _)| !matches!(it, Instruction::EndScope { .. }));
    let (terminator, end) = &block.terminator;
    let is_joint = matches!(terminator, Terminator::Jump(_)) && kind(*end) != NodeKind::Statement;
    let origins = instructions.map(|(_, origin)| *origin).chain((!is_joint).then_some(*end));
    origins.filter(move |origin| is_written(kind(*origin)))
}

/// Whether such a node stands for code that the user wrote.
pub fn is_written(kind: NodeKind) -> bool {
    matches!(kind, NodeKind::Condition | NodeKind::Call | NodeKind::Return | NodeKind::Statement)
}

/// `case 1`, or `case 1, …` if more labels share its target.
fn first_label(labels: &str) -> String {
    let is_end = |at: &usize| !labels[at + 1..].starts_with('\'');
    let end = labels.match_indices(':').map(|(at, _)| at).find(is_end).unwrap_or(labels.len());
    let more = if labels[end..].matches(':').count() > 1 { ", …" } else { "" };
    format!("{}{more}", unquoted(&labels[..end]))
}

pub(super) fn unquoted(code: &str) -> String {
    quote(code).trim_matches('`').to_owned()
}

pub(super) fn quote(code: &str) -> String {
    format!("`{}`", shorten(&on_one_line(code), LONGEST_QUOTE))
}
