//! A decision as the source spells it.

use pathlens_ir::{FunctionSource, NodeId, NodeKind, Program};

use crate::tree::condition::SourceText;
use crate::tree::expression::{as_operand, is_tight, negated};
use crate::{Decision, Way};

impl Decision {
    /// What holds where it is made, as C. `None` where the source has no text for it, as inside a macro.
    pub fn text(&self, program: &Program) -> Option<String> {
        decision_text(program, self).map(|it| it.text)
    }
}

pub(super) fn decision_text(program: &Program, decision: &Decision) -> Option<SourceText> {
    let at = program.find(&decision.context.function)?;
    let source = &program.function(at)?.source;
    let file = |node: NodeId| &*program.unit(at).file(source.node(node).span.file).text;
    let spelled = |node: NodeId| {
        let span = source.node(node).span;
        let text = file(node).get(span.start as usize..span.end as usize)?;
        let has_comment = text.contains("//") || text.contains("/*");
        (!has_comment).then(|| text.lines().map(str::trim).collect::<Vec<_>>().join(" "))
    };
    let value =
        spelled(decision.site).filter(|_| is_written_out(source, decision.site, file(decision.site)))?;
    let has_call = value.as_bytes().windows(2).any(|pair| pair[0].is_ascii_alphanumeric() && pair[1] == b'(');
    let text = match decision.way {
        Way::True => as_operand(value),
        Way::False => negated(&value),
        Way::Case(label) => {
            let label = spelled(label)?;
            let constant = label.strip_prefix("case ")?.trim_end_matches(':').trim();
            (is_tight(&value) && is_tight(constant) && !constant.contains([':', '.']))
                .then(|| format!("{value} == {constant}"))?
        }
        Way::NoCase | Way::Callee(_) => return None,
    };
    Some(SourceText { text, has_call })
}

/// Whether a site's span is the condition itself, and not the use of a macro that holds it.
fn is_written_out(source: &FunctionSource, site: NodeId, file: &str) -> bool {
    let node = source.node(site);
    let is_alone =
        source.nodes.iter().filter(|other| other.kind == node.kind && other.span == node.span).count() == 1;
    let Some(before) = file.get(..node.span.start as usize) else { return false };
    let Some(after) = file.get(node.span.end as usize..) else { return false };
    let before = before.trim_end_matches(|c: char| c == '(' || c == '!' || c.is_whitespace());
    let after = after.trim_start_matches(|c: char| c == ')' || c.is_whitespace());
    let is_loop = node.parent.is_some_and(|parent| source.node(parent).kind == NodeKind::Loop);
    let is_opened = ["if", "while", "switch", "&&", "||"].iter().any(|word| before.ends_with(word));
    let is_closed = ["?", "&&", "||"].iter().any(|word| after.starts_with(word));
    is_alone && (is_opened || is_closed || (is_loop && before.ends_with(';') && after.starts_with(';')))
}
