//! Finds the tests that a file has, and where more can go.

use std::collections::HashSet;
use std::ops::Range;

use pathlens_flow::aides;
use pathlens_ir::Program;

use super::frame::{Frame, blank, is_suite, links};
use super::group::{Content, Group};
use super::text::{ending_of, without_bare_returns};
use super::{Stored, Suite};
use crate::file::includable;
use crate::layout::Dialect;
use crate::marks::{Piece, pieces, unescaped};
use crate::reading::callee;
use crate::reading::syntax::calls;
use crate::scan::{Damage, Outline, outline};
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
        let (include, file) = (includable(destination.test_file, destination.source_file)?, || {
            destination.test_file.to_owned()
        });
        let refuse = |reason: String| Error::Refused { file: file(), reason };
        // Another file must not take over from this source's suite only because that is broken.
        let is_linked = links(existing, &include);
        let is_its_suite = is_suite(existing)
            && (is_linked
                || ["", "./"].iter().any(|start| existing.contains(&format!("\"{start}{include}\""))));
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
            let frame = format!("{gap}{}", blank(program, &destination, framework)?);
            (format!("{existing}{}", frame.replace('\n', ending_of(existing))), framework)
        } else {
            (existing.to_owned(), Framework::used_in(existing).unwrap_or_default())
        };
        let found = outline(&text).map_err(damaged)?;
        let included =
            found.includes.iter().find(|(path, _)| path.trim_start_matches("./") == include).map(|it| it.1);
        if !is_suite(&text) {
            return Err(refuse("pathlens did not write it".into()));
        } else if included.is_none() && !is_linked {
            return Err(refuse(format!("it does not include \"{include}\"")));
        }
        let (shared, tests): (Vec<_>, _) =
            pieces(Dialect::C, &text).into_iter().partition(|it| it.field("shared").is_some());
        let mut suite = Self {
            framework,
            ending,
            original_length: existing.len(),
            shared,
            names: found.uses.keys().map(|name| (*name).to_owned()).collect(),
            top_level_names: found.top_level_names.iter().map(|name| (*name).to_owned()).collect(),
            frame: Frame::new(&text, &found, included, framework).map_err(damaged)?,
            ..Self::unread(Dialect::C, program, destination, text.clone())
        };
        tests.into_iter().for_each(|piece| _ = suite.take_in(piece, Some(&found)));
        Ok(suite)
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
        let names = existing.lines().filter_map(mini::name_in).map(str::to_owned).collect();
        let mut suite =
            Self { ending, names, ..Self::unread(Dialect::Mini, program, destination, existing.to_owned()) };
        pieces(Dialect::Mini, existing).into_iter().for_each(|piece| _ = suite.take_in(piece, None));
        Ok(suite)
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
            groups: vec![],
            shared: vec![],
            names: HashSet::new(),
            top_level_names: HashSet::new(),
            frame: Frame { tests: text.len(), has_header: true, ..Frame::default() },
            edits: vec![],
            needs: Default::default(),
            has_unchecked: false,
            migrates: false,
            text,
        }
    }

    /// `None` if the piece is no test of any function by now.
    fn take_in(&mut self, piece: Piece, found: Option<&Outline>) -> Option<()> {
        let mut is_edited = piece.is_edited;
        let helper = |name: &str| {
            let own = self.shared.iter().find(|it| it.field("shared") == Some(name))?;
            is_edited |= own.is_edited;
            Some(self.text[own.code..own.bytes.end].to_owned())
        };
        let mut content = Content::of(self.dialect, &self.text[piece.code..piece.bytes.end], helper)?;
        let function =
            piece.field("function").map(unescaped).or_else(|| tested_function(self.program, &content))?;
        let (name, run) = (content.name.clone(), found.and_then(|it| it.runs.get(&*content.name)).cloned());
        let is_fresh =
            run.as_ref().is_some_and(|it: &Range<usize>| self.text[it.clone()].starts_with("PL_RUN_FRESH"));
        // Its definition, and the statement that runs it.
        is_edited |= found.is_some_and(|it| {
            !it.top_level_names.contains(&*name) || it.uses.get(&*name) != Some(&2) || run.is_none()
        });
        if !is_fresh && piece.is_short() && self.dialect == Dialect::C {
            content.part_checks(&function);
        }
        content.rows[0].input = piece.field("input").unwrap_or_default().to_owned();
        for (at, row) in content.rows.iter().enumerate() {
            let (place, stubs) = ((self.groups.len(), at), content.stubs.clone());
            self.tests.push(Stored {
                name: name.clone(),
                function: function.clone(),
                is_edited,
                place,
                row: row.clone(),
                stubs,
            });
        }
        let (rows, leaves) = (
            content.rows.into_iter().map(Some).collect(),
            piece.field("leaves").and_then(|it| it.parse().ok()).unwrap_or(0),
        );
        self.groups.push(Group {
            name,
            function,
            rows,
            is_fresh,
            is_edited,
            is_changed: false,
            leaves,
            piece: Some(piece),
            run,
        });
        Some(())
    }
}

/// Of the functions that a test calls, the one that it is named after. If a person has renamed it, that is the last which is
/// no accessor or destructor.
fn tested_function(program: &Program, content: &Content) -> Option<String> {
    let name = content.name.strip_prefix("test_").unwrap_or(&content.name);
    let is_namesake = |it: &&str| {
        name.strip_prefix(*it).is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', ' ']))
    };
    let called =
        Vec::from_iter(content.rows.first()?.lines.iter().flat_map(|it| calls(it)).map(|it| callee(it.name)));
    let own = called
        .iter()
        .filter_map(|it| program.find(it))
        .filter(|at| at.unit == 0 && program.function(*at).is_some());
    let is_aide = |at: &_| aides(program, *at, &[]).iter().any(|it| it.function == *at);
    let last = || own.max_by_key(|at| !is_aide(at)).map(|at| &*program.symbol(at).name);
    called.iter().copied().filter(is_namesake).max_by_key(|it| it.len()).or_else(last).map(str::to_owned)
}
