//! What holds for all that a front end makes.

use std::sync::Arc;

use pathlens_ir::{Definition, Problem, SourceFile, Span, Unit, verify};

/// Its IR verifies, and its spans lie in their files.
pub fn check_unit(unit: &Unit) {
    verify(unit).unwrap_or_else(|error| panic!("the IR is not sound: {error}"));
    check_problems(&unit.files, &unit.problems);
    let mut spans: Vec<_> =
        unit.notes.iter().map(|note| note.span).chain(unit.inactive.iter().copied()).collect();
    for symbol in &unit.symbols {
        spans.push(symbol.span);
        match &symbol.definition {
            Definition::Function(function) => {
                let source = &function.source;
                spans.push(source.name_span);
                spans.extend(source.nodes.iter().map(|node| node.span));
                spans.extend(source.origins.iter().map(|(_, span)| *span));
            }
            Definition::Broken { span, .. } => spans.push(*span),
            Definition::Missing | Definition::Data(_) => {}
        }
    }
    spans.into_iter().for_each(|span| check_span(&unit.files, span));
}

pub(super) fn check_problems(files: &[Arc<SourceFile>], problems: &[Problem]) {
    for problem in problems {
        // The C front end reports its own panics so.
        assert!(!problem.message.is_empty() && !problem.message.starts_with("cannot compile"), "{problem:?}");
        check_span(files, problem.span);
    }
}

/// It lies inside its file, and splits no character.
pub(super) fn check_span(files: &[Arc<SourceFile>], span: Span) {
    let text =
        files.get(span.file.index()).and_then(|file| file.text.get(span.start as usize..span.end as usize));
    assert!(text.is_some(), "{span:?} is no part of its file");
}
