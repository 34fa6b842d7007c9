//! A decision as the source spells it.

use pathlens_ir::{FunctionSource, NodeId, NodeKind};

use crate::Way;
use crate::machine::Machine;

pub(super) struct SourceText {
    /// It can stand as an operand of `&&`.
    pub text: String,
    pub has_call: bool,
}

impl Machine<'_> {
    /// `None` where the source has no text for it, as inside a macro.
    pub(super) fn decision_text(&self, id: u32) -> Option<SourceText> {
        let decision = self.trails.decision(id);
        let at = self.program.find(&decision.context.function)?;
        let source = &self.program.function(at)?.source;
        let file = |node: NodeId| &*self.program.unit(at).file(source.node(node).span.file).text;
        let spelled = |node: NodeId| {
            let span = source.node(node).span;
            let text = file(node).get(span.start as usize..span.end as usize)?;
            let has_comment = text.contains("//") || text.contains("/*");
            (!has_comment).then(|| text.lines().map(str::trim).collect::<Vec<_>>().join(" "))
        };
        let value =
            spelled(decision.site).filter(|_| is_written_out(source, decision.site, file(decision.site)))?;
        let has_call =
            value.as_bytes().windows(2).any(|pair| pair[0].is_ascii_alphanumeric() && pair[1] == b'(');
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
}

pub(super) fn as_operand(text: String) -> String {
    let outer = outermost(&text);
    if ["||", "?", " = ", ","].iter().any(|loose| outer.contains(loose)) { format!("({text})") } else { text }
}

/// Whether a site's span is the condition itself, and not the use of a macro that holds it.
fn is_written_out(source: &FunctionSource, site: NodeId, file: &str) -> bool {
    let node = source.node(site);
    let is_alone =
        source.nodes.iter().filter(|other| other.kind == node.kind && other.span == node.span).count() == 1;
    let (Some(before), Some(after)) =
        (file.get(..node.span.start as usize), file.get(node.span.end as usize..))
    else {
        return false;
    };
    let before = before.trim_end_matches(|c: char| c == '(' || c == '!' || c.is_whitespace());
    let after = after.trim_start_matches(|c: char| c == ')' || c.is_whitespace());
    let is_loop = node.parent.is_some_and(|parent| source.node(parent).kind == NodeKind::Loop);
    let is_opened = ["if", "while", "switch", "&&", "||"].iter().any(|word| before.ends_with(word));
    let is_closed = ["?", "&&", "||"].iter().any(|word| after.starts_with(word));
    is_alone && (is_opened || is_closed || (is_loop && before.ends_with(';') && after.starts_with(';')))
}

fn negated(text: &str) -> String {
    if is_tight(text) {
        return text.strip_prefix('!').map_or_else(|| format!("!{text}"), |rest| as_operand(rest.into()));
    }
    // An order is not turned around, since that is wrong for NaN.
    let outer = outermost(text);
    let flipped = [("==", "!="), ("!=", "==")].into_iter().find_map(|(from, to)| {
        let at = outer.find(from)?;
        let (left, right) = (&text[..at], &text[at + from.len()..]);
        (is_tight(left.trim()) && is_tight(right.trim())).then(|| format!("{left}{to}{right}"))
    });
    flipped.unwrap_or_else(|| format!("!({text})"))
}

/// Whether an expression has no infix operator outside brackets.
fn is_tight(text: &str) -> bool {
    let outer = outermost(text).replace("->", ".");
    outer
        .trim_start_matches(['!', '*', '-', '~'])
        .chars()
        .all(|c| c.is_alphanumeric() || matches!(c, '_' | '.'))
}

/// The text with every byte in brackets or quotes replaced by `_`.
fn outermost(text: &str) -> String {
    let (mut depth, mut quote, mut is_escaped) = (0, None, false);
    let mask = |byte: u8| {
        let was_outside = depth == 0 && quote.is_none();
        match (quote, byte) {
            (Some(_), _) if is_escaped || byte == b'\\' => is_escaped = !is_escaped,
            (Some(open), _) if open == byte => quote = None,
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'(' | b'[') => depth += 1,
            (None, b')' | b']') => depth -= 1,
            _ => {}
        }
        if was_outside && depth == 0 && quote.is_none() && byte.is_ascii() { char::from(byte) } else { '_' }
    };
    text.bytes().map(mask).collect()
}

/// The operands of an expression's outermost `&&`, or else the whole of it.
pub(super) fn conjuncts(text: &str) -> Vec<&str> {
    let outer = outermost(text);
    if outer.contains("||") || outer.contains('?') {
        return vec![text];
    }
    let ends = outer.match_indices(" && ").map(|(at, _)| at).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end + " && ".len())..end])).collect()
}
