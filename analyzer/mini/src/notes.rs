//! The comments that speak to pathlens.

use pathlens_ir::{Note, Span, Symbol, SymbolId};
use rustc_hash::FxHashMap;

use crate::syntax::Source;

pub(crate) fn collect(source: &Source, symbols: &[Symbol]) -> Vec<Note> {
    let ids: FxHashMap<_, _> = symbols.iter().enumerate().map(|(index, it)| (it.span, index)).collect();
    let note = |&span: &Span| {
        let rest = source.text_of(span).strip_prefix("//")?.trim_start().strip_prefix("pathlens:")?.trim();
        let (word, text) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        let (before, after) =
            source.tokens.split_at(source.tokens.partition_point(|it| it.start < span.start));
        let gap = before.last().map(|last| source.text_of(Span { start: last.end, end: span.start, ..span }));
        let function = match after {
            [keyword, name, ..] if source.text_of(*keyword) == "fn" => ids.get(name).copied(),
            _ => None,
        };
        Some(Note {
            word: word.into(),
            text: text.trim().to_owned(),
            span,
            follows_code: gap.is_some_and(|gap| !gap.contains(['\n', '\r'])),
            next_code: after.first().map_or(source.text.len() as u32, |next| next.start),
            function: function.map(SymbolId::new),
        })
    };
    source.comments.iter().filter_map(note).collect()
}
