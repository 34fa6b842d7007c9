//! The code that a cursor means, and the best path through it.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use pathlens_ir::{BlockId, Function, Name, NodeId, NodeKind, SourceFile, Span};
use pathlens_report::describe::{is_written, status, written_origins};
use pathlens_report::{Analyzed, Limits};
use pathlens_search::{Budget, Decision, Exploration, Path, Request, Way, explore};
use pathlens_solver::Cache;

/// Not every path can be written as a test.
const MOST_CANDIDATES: usize = 12;

/// The code that a test should run.
pub struct Goal<'a> {
    function: &'a Name,
    node: NodeId,
    /// Any of these runs it.
    blocks: Vec<BlockId>,
}

/// Why no path runs some code.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum Unreached {
    #[error("no input reaches this code{0}")]
    Unreachable(String),
    #[error("no input that reaches this code was found: {0}")]
    NotFound(String),
}

impl<'a> Goal<'a> {
    /// The innermost code at the cursor. A cursor between pieces of code means the next on its line, else
    /// the last on its line, else the next in the function.
    pub fn at(function: &'a Name, body: &Function, file: &SourceFile, offset: u32) -> Option<Self> {
        let source = &body.source;
        let code: Vec<(BlockId, NodeId, Span)> = (body.blocks.iter().enumerate())
            .flat_map(|(index, block)| {
                written_origins(body, block).map(move |origin| (BlockId::new(index), origin))
            })
            .map(|(block, origin)| (block, source.node_of(origin), source.span_of(origin)))
            .filter(|(_, _, span)| span.file == source.name_span.file)
            .collect();
        let statements = source.nodes.iter().filter(|node| is_written(node.kind)).map(|node| node.span);
        let distance = |span: &Span| match file.line(offset) {
            _ if (span.start..span.end).contains(&offset) => (0, span.end - span.start, 0),
            line if span.start > offset && file.line(span.start) == line => (1, span.start, !span.end),
            line if span.end <= offset && file.line(span.end) == line => (2, !span.end, span.start),
            _ if span.start > offset => (3, span.start, !span.end),
            _ => (4, !span.end, span.start),
        };
        let spans = code.iter().map(|(_, _, span)| *span).chain(statements);
        let chosen = spans.filter(|span| span.file == source.name_span.file).min_by_key(distance)?;
        let inside =
            || code.iter().filter(|(_, _, span)| chosen.start <= span.start && span.end <= chosen.end);
        let &(_, node, _) = inside().max_by_key(|(_, _, span)| span.end - span.start)?;
        let site = (0..source.nodes.len()).map(NodeId::new).rfind(|id| {
            source.node(*id).kind == NodeKind::Condition
                && (source.node(*id).span.start..source.node(*id).span.end).contains(&chosen.start)
        });
        let blocks = inside().map(|(block, ..)| *block).collect();
        Some(Self { function, node: site.unwrap_or(node), blocks })
    }

    /// The best paths through it, where no listed one will do. Unless those are all there are, it explores toward the code.
    pub fn search(
        &self,
        analyzed: &Analyzed,
        limits: &Limits,
        canceled: &Arc<AtomicBool>,
        cache: &Arc<Cache>,
    ) -> Result<Vec<Path>, Unreached> {
        let focused = (!analyzed.exploration().cuts.is_empty()).then(|| {
            // These paths are not listed, so a limit that was set to keep the list short does not apply.
            let max_paths = limits.budget.max_paths.max(Budget::default().max_paths);
            let request = Request {
                budget: Budget { max_paths, ..limits.budget.clone() },
                stop: limits.stop(canceled),
                focus: &[(self.function.clone(), self.node)],
                ..Request::new(&analyzed.program, analyzed.function)
            };
            explore(&request, cache)
        });
        let found = focused.as_ref().unwrap_or(analyzed.exploration());
        let paths = Vec::from_iter(self.best(found, |_| false).into_iter().map(|at| found.paths[at].clone()));
        match status(analyzed, &found.cuts, limits).1 {
            _ if !paths.is_empty() => Ok(paths),
            Some(reason) => Err(Unreached::NotFound(reason)),
            None => Err(Unreached::Unreachable(provisos(found))),
        }
    }

    /// On a condition, a path where it holds is best. Then one that a compiled run is sure to follow,
    /// a changed one, and a short one.
    pub fn best(&self, found: &Exploration, is_changed: impl Fn(usize) -> bool) -> Vec<usize> {
        let reaches = |path: &Path| {
            path.course.blocks().any(|(name, block)| name == self.function && self.blocks.contains(&block))
        };
        let holds = |it: &&Decision| {
            it.site == self.node && it.way == Way::True && it.context.function == *self.function
        };
        let merit = |index: &usize| {
            let path = &found.paths[*index];
            let (decisions, is_sure) = (path.course.decisions(), path.tests[0].caveat.is_none());
            (decisions.iter().any(holds), is_sure, is_changed(*index), Reverse((decisions.len(), *index)))
        };
        let mut all = Vec::from_iter((0..found.paths.len()).filter(|index| reaches(&found.paths[*index])));
        all.sort_by_cached_key(|index| Reverse(merit(index)));
        all.truncate(MOST_CANDIDATES);
        all
    }
}

/// What "no input" rests on.
fn provisos(found: &Exploration) -> String {
    let faults = if found.faults.is_empty() { "" } else { " and returns without a fault" };
    match &found.assumptions[..] {
        [] => faults.to_owned(),
        assumptions => format!("{faults} (assuming that {})", assumptions.join("; ")),
    }
}
