//! Ties each note to the function that it stands above.

pub(crate) mod invariants;
pub(crate) mod told;

use std::sync::Arc;

use pathlens_ir::{Definition, FileId, Note, Problem, SourceFile, Span, Symbol, SymbolId};

use crate::preprocess::notes::{Written, find};
use crate::problem::warning;

/// `symbols` are in the order of the source.
pub(crate) fn collect(files: &[Arc<SourceFile>], inactive: &[Span], symbols: &[Symbol]) -> Vec<Note> {
    let mut inactive = inactive.to_vec();
    inactive.sort();
    // A header that is read twice may have one inactive group inside another.
    inactive.dedup_by(|inner, outer| inner.file == outer.file && inner.end <= outer.end);
    let is_inactive = |note: Span| {
        let before =
            &inactive[..inactive.partition_point(|span| (span.file, span.start) <= (note.file, note.start))];
        before.last().is_some_and(|span| span.file == note.file && note.start < span.end)
    };
    let attach = |written: Written| {
        let Span { file, end, .. } = written.note.span;
        let first = symbols.partition_point(|symbol| (symbol.span.file, symbol.span.start) < (file, end));
        let function =
            (symbols[first..].iter().take_while(|symbol| written.is_above(symbol.span))).position(|symbol| {
                matches!(symbol.definition, Definition::Function(_) | Definition::Broken { .. })
            });
        Note { function: function.map(|offset| SymbolId::new(first + offset)), ..written.note }
    };
    (files.iter().enumerate().filter(|(_, file)| !file.is_system))
        .flat_map(|(index, file)| find(&file.text, FileId::new(index)))
        .filter(|written| !is_inactive(written.note.span))
        .map(attach)
        .collect()
}

pub(crate) fn misplaced_requirements(notes: &[Note]) -> impl Iterator<Item = Problem> {
    let misplaced = notes.iter().filter(|note| {
        matches!(&*note.word, "requires" | "setup" | "size" | "property" | "example" | "examples")
            && note.function.is_none()
    });
    misplaced.map(|note| {
        let advice = "put it on its own line above a function's definition";
        // A check that is passed over in silence would look as if it held.
        let is_error = matches!(&*note.word, "size" | "property");
        Problem { is_error, ..warning(note.span, format!("this `{}` has no effect: {advice}", note.word)) }
    })
}
