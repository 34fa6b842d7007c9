//! Each test is a pair of small C files. In a fixture, `«old|new»` marks what the edit replaces.

mod bounded;
mod causes;
mod faults;
mod fingerprints;
mod nodes;
mod paths;
mod reuse;

use std::sync::Arc;

use pathlens_change::{
    Analysis, Change, Comparison, Location, Means, ProgramMatch, Rulings, Version, analyze,
};
use pathlens_ir::{Program, SymbolRef, verify};
use pathlens_search::{Budget, Stop};

/// The two versions that a fixture describes.
fn versions(fixture: &str) -> [Program; 2] {
    [0, 1].map(|side| {
        let parts = fixture.split(['«', '»']).enumerate();
        let text: String =
            parts.map(|(at, part)| if at % 2 == 0 { part } else { choose(part, side) }).collect();
        let unit = pathlens_c::compile_text(&text);
        assert_eq!(unit.problems, []);
        verify(&unit).unwrap();
        Program::link(Arc::new(unit), [])
    })
}

/// Splits at the `|` that is no part of a `||`.
fn choose(both: &str, side: usize) -> &str {
    let at = both.replace("||", "  ").find('|').unwrap();
    [&both[..at], &both[at + 1..]][side]
}

fn subject(program: &Program) -> SymbolRef {
    program.find("f").unwrap()
}

/// The function `f` of a fixture, before and after the edit.
struct Edit {
    new: Program,
    before: Analysis,
    after: Analysis,
    comparison: Comparison,
}

impl Edit {
    fn new(fixture: &str) -> Self {
        Self::within(fixture, &Budget::default(), &Budget::default())
    }

    fn within(fixture: &str, old_budget: &Budget, new_budget: &Budget) -> Self {
        let [old_program, new_program] = versions(fixture);
        let (stop, cache) = (Stop::default(), Arc::default());
        let programs = ProgramMatch::new(&old_program, &new_program);
        let old = Version { program: &old_program, function: programs.old_function("f").unwrap() };
        let new = Version { program: &new_program, function: subject(&new_program) };
        let before = analyze(old, &[], Means::new(old_budget, &stop, &cache));
        let (renames, means) =
            (programs.renames(old.function, new.function), Means::new(new_budget, &stop, &cache));
        let edit = pathlens_change::Edit::new([old, new], &before, &programs, &renames, means);
        let (after, comparison) = edit.classify(edit.explore(), Rulings::default());

        let ids: std::collections::HashSet<_> = after.ids.iter().collect();
        assert_eq!((ids.len(), comparison.paths.len()), (after.exploration.paths.len(), ids.len()));
        if after.exploration.cuts.is_empty() {
            let decisions =
                |of: &Analysis| Vec::from_iter(of.exploration.paths.iter().map(|path| path.course.hash()));
            let rest = |Analysis { exploration: it, .. }: &Analysis| {
                let faults =
                    Vec::from_iter(it.faults.iter().map(|it| (it.kind, it.place.origin, it.severity)));
                (faults, it.branches.reached.clone())
            };
            let afresh = analyze(new, &[], Means::new(new_budget, &stop, &cache));
            assert_eq!((decisions(&after), rest(&after)), (decisions(&afresh), rest(&afresh)));
        }
        Self { new: new_program, before, after, comparison }
    }

    fn count(&self, change: Change) -> usize {
        self.comparison.paths.iter().filter(|path| path.change == change).count()
    }

    /// Such as `2 kept, 1 new`.
    fn summary(&self) -> String {
        let changes = [Change::Kept, Change::Invalid, Change::New, Change::Unknown];
        let lost =
            [(self.comparison.removed.len(), "removed"), (self.comparison.unresolved.len(), "unresolved")];
        let counts = changes.map(|change| (self.count(change), change.name())).into_iter().chain(lost);
        Vec::from_iter(counts.filter(|(count, _)| *count > 0).map(|(count, name)| format!("{count} {name}")))
            .join(", ")
    }

    fn text_at(&self, location: &Location) -> &str {
        let (function, span) = location.resolve(&self.new).unwrap();
        self.new.unit(function).file(span.file).text[span.start as usize..span.end as usize]
            .trim_end_matches(';')
    }
}
