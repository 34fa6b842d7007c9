//! Ties each note to the function that it stands above.

use std::sync::Arc;

use pathlens_ir::{Definition, FileId, Note, Problem, SourceFile, Span, Symbol, SymbolId};

use crate::preprocess::notes::{Written, find};

pub(crate) fn collect(files: &[Arc<SourceFile>], inactive: &[Span], symbols: &[Symbol]) -> Vec<Note> {
    let is_inactive = |note: Span| {
        inactive.iter().any(|span| span.file == note.file && (span.start..span.end).contains(&note.start))
    };
    let attach = |written: Written| {
        let function = symbols.iter().position(|symbol| {
            matches!(symbol.definition, Definition::Function(_) | Definition::Broken { .. })
                && written.is_above(symbol.span)
        });
        Note { function: function.map(SymbolId::new), ..written.note }
    };
    (files.iter().enumerate().filter(|(_, file)| !file.is_system))
        .flat_map(|(index, file)| find(&file.text, FileId::new(index)))
        .filter(|written| !is_inactive(written.note.span))
        .map(attach)
        .collect()
}

pub(crate) fn misplaced_requirements(notes: &[Note]) -> impl Iterator<Item = Problem> {
    let misplaced = notes.iter().filter(|note| {
        matches!(&*note.word, "requires" | "setup" | "example" | "examples") && note.function.is_none()
    });
    misplaced.map(|note| Problem {
        span: note.span,
        message: format!(
            "this `{}` has no effect: put it on its own line above a function's definition",
            note.word
        ),
        is_error: false,
    })
}
