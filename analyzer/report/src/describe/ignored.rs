//! `// pathlens: ignore`.

use std::ops::Range;
use std::sync::Arc;

use pathlens_ir::{Definition, Note, Program, SourceFile, Unit};

use crate::data::{FaultKind, FunctionReport, IMPOSSIBLE_BRANCH};
use crate::location::{Location, Problem};

/// The text that one comment silences.
struct Silence<'a> {
    file: &'a Arc<SourceFile>,
    bytes: Range<usize>,
    /// Empty for all.
    kinds: Vec<&'a str>,
    is_for_function: bool,
}

/// A fault is silenced where it lies, at the call that leads to another file, or by its function's comment.
pub(super) fn remove_ignored(report: &mut FunctionReport, program: &Program) {
    let notes = program.units().iter().flat_map(|unit| unit.notes.iter().map(move |note| (&**unit, note)));
    for (unit, note) in notes.filter(|(_, note)| &*note.word == "ignore") {
        let silence = Silence::of(unit, note);
        let is_all_silent = silence.is_for_function && silence.covers(&report.location);
        let silences = |kind: &str, places: &[&Location]| {
            (silence.kinds.is_empty() || silence.kinds.contains(&kind))
                && (is_all_silent || places.iter().any(|place| silence.covers(place)))
        };
        report.faults.retain(|it| !silences(it.kind.name(), &[&it.site.location, &it.site.anchor]));
        report.impossible.retain(|side| !silences(IMPOSSIBLE_BRANCH, &[&side.location]));
    }
}

/// A warning for each `pathlens:` comment that does not do what its writer meant.
pub fn note_problems(program: &Program) -> Vec<Problem> {
    let known: Vec<_> = FaultKind::ALL.iter().map(|kind| kind.name()).chain([IMPOSSIBLE_BRANCH]).collect();
    let problem = |note: &Note| {
        let message = match &*note.word {
            "ignore" => {
                let unknown = kinds(note).find(|kind| !known.contains(kind))?;
                format!("`{unknown}` is nothing to ignore; the kinds are {}", known.join(", "))
            }
            // The last two start the marks in a generated suite.
            "requires" | "setup" | "size" | "invariant" | "property" | "example" | "examples"
            | "function" | "shared" => return None,
            // The mark of a generated test is a checksum.
            word if word.len() == 6 && word.bytes().all(|it| it.is_ascii_hexdigit()) => return None,
            word => format!(
                "`pathlens: {word}` has no effect; expected `ignore`, `requires`, `size`, `invariant`, `property`, `setup`, `example` or `examples`"
            ),
        };
        Some(Problem::at(Location::in_unit(program, 0, note.span), message))
    };
    program.main().notes.iter().filter_map(problem).collect()
}

impl<'a> Silence<'a> {
    fn of(unit: &'a Unit, note: &'a Note) -> Self {
        let file = &unit.files[note.span.file.index()];
        let function =
            note.function.filter(|_| !note.follows_code).and_then(|id| match &unit.symbol(id).definition {
                Definition::Function(function) => Some(function.source.span()),
                _ => None,
            });
        let line = file.line(if note.follows_code { note.span.start } else { note.next_code });
        let (start, end) =
            function.map_or((file.line_start(line), file.line_start(line + 1)), |it| (it.start, it.end));
        let bytes = start as usize..end as usize;
        Self { file, bytes, kinds: kinds(note).collect(), is_for_function: function.is_some() }
    }

    fn covers(&self, place: &Location) -> bool {
        Arc::ptr_eq(self.file, &place.file) && self.bytes.contains(&place.bytes.start)
    }
}

/// The words up to a reason, which starts with `--`, `:` or `(`.
fn kinds(note: &Note) -> impl Iterator<Item = &str> {
    let list = note.text.split([':', '(', '\n']).next().unwrap_or_default();
    let words = list.split([' ', '\t', ',', '[', ']']).filter(|word| !word.is_empty());
    words.take_while(|word| word.starts_with(char::is_alphanumeric))
}
