//! Finds the tests that a file has, and where more can go.

use std::collections::HashSet;

use pathlens_ir::Program;

use super::text::{ending_of, without_bare_returns};
use super::{Stored, Suite};
use crate::body::SOURCE_MAIN;
use crate::file::{frame, include_path};
use crate::layout::Dialect;
use crate::marks::{Piece, pieces, unescaped};
use crate::outside::definitions;
use crate::scan::{Damage, Outline, outline};
use crate::told::allocator_stubs;
use crate::{Destination, Error, Framework, Result, mini};

impl<'a> Suite<'a> {
    /// `existing` is the file's text: empty if there is none yet. Only then does `framework` matter.
    pub fn open(
        program: &'a Program,
        destination: Destination<'a>,
        existing: &str,
        framework: Framework,
    ) -> Result<Self> {
        let (ending, existing) = (ending_of(existing), &*without_bare_returns(existing));
        let (include, file) = (include_path(&destination)?, || destination.test_file.to_owned());
        let refuse = |reason: String| Error::Refused { file: file(), reason };
        // Another file must not take over from this source's suite only because that is broken.
        let is_its_suite = existing.contains("pl_check")
            && ["", "./"].iter().any(|start| existing.contains(&format!("\"{start}{include}\"")));
        let damaged = |(at, reason): Damage| {
            let line = existing.bytes().take(at).filter(|byte| *byte == b'\n').count() + 1;
            if is_its_suite {
                Error::Damaged { file: file(), line, reason: reason.into() }
            } else {
                refuse(format!("line {line}: {reason}"))
            }
        };
        let found = outline(existing).map_err(damaged)?;
        let (text, framework) = if found.uses.is_empty() && found.includes.is_empty() {
            // The blank line also ends a last line that has a backslash.
            let gap = if existing.is_empty() { "" } else { "\n\n" };
            let frame = format!("{gap}{}", frame(program, &destination, framework)?);
            (format!("{existing}{}", frame.replace('\n', ending_of(existing))), framework)
        } else {
            (existing.to_owned(), Framework::used_in(existing).unwrap_or_default())
        };
        let found = outline(&text).map_err(damaged)?;
        let included = found.includes.iter().find(|(path, _)| path.trim_start_matches("./") == include);
        let included = match included {
            _ if !is_its_suite && !found.top_level_names.contains("pl_check") => {
                return Err(refuse("pathlens did not write it".into()));
            }
            None => return Err(refuse(format!("it does not include \"{include}\""))),
            Some((_, at)) => *at,
        };
        let anchors = anchors(&found, included, framework, text.len()).map_err(damaged)?;
        let stored = |piece: &Piece| {
            let name = unescaped(piece.field("test")?);
            let run = found.runs.get(&*name).cloned();
            // Its definition, and the statement that runs it.
            let is_ours =
                found.top_level_names.contains(&*name) && found.uses.get(&*name) == Some(&2) && run.is_some();
            Some(Stored { is_edited: piece.is_edited || !is_ours, ..Stored::new(name, piece.clone(), run) })
        };
        let all = pieces(Dialect::C, &text);
        Ok(Self {
            framework,
            ending,
            original_length: existing.len(),
            tests: all.iter().filter_map(stored).collect(),
            shared: all.iter().filter(|piece| piece.field("shared").is_some()).cloned().collect(),
            definitions: allocator_stubs(program)?.into_iter().chain(definitions(program)?).collect(),
            names: found.uses.keys().map(|name| (*name).to_owned()).collect(),
            top_level_names: found.top_level_names.iter().map(|name| (*name).to_owned()).collect(),
            prelude: prelude(&text[..included]),
            anchors,
            ..Self::unread(Dialect::C, program, destination, text)
        })
    }

    /// The `test` blocks of a Mini source, whose present text is `existing`. The test file has to be that source.
    pub fn open_blocks(
        program: &'a Program,
        destination: Destination<'a>,
        existing: &str,
        is_source: bool,
    ) -> Result<Self> {
        if !is_source {
            let reason = "a Mini file holds its own tests, so --output and --faults do not apply".into();
            return Err(Error::Refused { file: destination.test_file.to_owned(), reason });
        }
        let (ending, existing) = (ending_of(existing), &*without_bare_returns(existing));
        let stored = |piece: Piece| {
            let name = piece.field("function").and(mini::name_in(&existing[piece.bytes.clone()]))?;
            Some(Stored::new(name.to_owned(), piece, None))
        };
        Ok(Self {
            ending,
            tests: pieces(Dialect::Mini, existing).into_iter().filter_map(stored).collect(),
            names: existing.lines().filter_map(mini::name_in).map(str::to_owned).collect(),
            ..Self::unread(Dialect::Mini, program, destination, existing.to_owned())
        })
    }

    /// One that knows nothing of its text, and takes tests at its end.
    fn unread(dialect: Dialect, program: &'a Program, destination: Destination<'a>, text: String) -> Self {
        Self {
            dialect,
            program,
            destination,
            framework: Framework::Plain,
            ending: "\n",
            original_length: text.len(),
            tests: vec![],
            shared: vec![],
            definitions: vec![],
            names: HashSet::new(),
            top_level_names: HashSet::new(),
            anchors: (text.len(), None),
            prelude: 0,
            edits: vec![],
            sections: vec![],
            has_unchecked: false,
            text,
        }
    }
}

fn prelude(above_source: &str) -> usize {
    above_source.trim_end().strip_suffix(&format!("#define main {SOURCE_MAIN}")).unwrap_or(above_source).len()
}

/// Where tests go in a C file that includes the source at an offset, and where they are run.
fn anchors(
    found: &Outline,
    included: usize,
    framework: Framework,
    end: usize,
) -> std::result::Result<(usize, Option<usize>), Damage> {
    match (found.main, found.report) {
        _ if !found.top_level_names.contains("pl_check") => {
            Err((included, "`pl_check` has to be defined below this"))
        }
        _ if framework == Framework::Criterion => Ok((end, None)),
        (Some(main), Some(report)) if included < main => Ok((main, Some(report))),
        (main, _) => Err((
            main.unwrap_or(included),
            "the suite needs a `main` below the source's `#include`, ending in `return pl_report();`",
        )),
    }
}

impl Stored {
    fn new(name: String, piece: Piece, run: Option<std::ops::Range<usize>>) -> Self {
        let [function, path, version] =
            ["function", "path", "version"].map(|name| unescaped(piece.field(name).unwrap_or_default()));
        Self { name, function, path, version, is_edited: piece.is_edited, piece, run }
    }
}
