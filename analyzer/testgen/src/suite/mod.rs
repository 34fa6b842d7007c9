//! A test file, and the changes to make to it. Nothing that a person wrote or edited is ever among them.

mod command;
mod open;
mod shared;
mod text;

use std::collections::HashSet;
use std::ops::Range;

use pathlens_ir::{Function, Program, Span};
use pathlens_search::Seed;

pub use self::command::{flag_and_path, stated_arguments};
pub use self::text::applied;
use self::text::{line_before, with_its_line, with_the_gap_above};
use crate::body::{TestText, write_test};
use crate::file::arguments;
use crate::layout::{self, Dialect};
use crate::marks::{Piece, checksum, marked, spell_seed, word};
use crate::naming::{numbered, test_name};
use crate::outside::Section;
use crate::scan::has_definition;
use crate::{Case, Destination, Error, Framework, Result, mini};

/// A test that pathlens wrote.
#[derive(Clone, Debug)]
pub struct Stored {
    /// That of its C function, or of its Mini block.
    pub name: String,
    /// The name of the function that it tests.
    pub function: String,
    /// The id that its path had then.
    pub path: String,
    /// What the run that wrote it knew the function as, if that wrote all its tests.
    pub version: String,
    /// Whether a person has changed it, or uses it elsewhere in the file.
    pub is_edited: bool,
    piece: Piece,
    /// The statement that runs it.
    run: Option<Range<usize>>,
}

/// A test that is ready to go into the file.
pub struct Written {
    /// That of its C function, or of its Mini block.
    pub name: String,
    text: String,
    holds: String,
    sections: Vec<Section>,
}

/// An open test file. It collects changes, and [`Suite::edits`] gives them.
pub struct Suite<'a> {
    dialect: Dialect,
    program: &'a Program,
    destination: Destination<'a>,
    framework: Framework,
    /// The file as it was, and then a new frame if it needs one.
    text: String,
    original_length: usize,
    /// The file's own line break.
    ending: &'static str,
    tests: Vec<Stored>,
    shared: Vec<Piece>,
    definitions: Vec<Section>,
    names: HashSet<String>,
    top_level_names: HashSet<String>,
    /// Where tests go, and where they are run. Criterion runs each where it stands.
    anchors: (usize, Option<usize>),
    /// Where what must come before the source goes.
    prelude: usize,
    edits: Vec<(Range<usize>, String)>,
    sections: Vec<Section>,
    /// Whether some tests are for code that is not compiled now, and may need stubs that the rest does not.
    has_unchecked: bool,
}

impl Stored {
    /// Its input, under the names that `function` now gives its parameters.
    pub fn seed(&self, function: &Function) -> Seed {
        self.piece.seed(function)
    }

    /// Whether it gives the same input and checks the same outcome, as it was written.
    pub fn is_like(&self, other: &Written) -> bool {
        self.piece.field("holds") == Some(&other.holds)
    }
}

impl Written {
    /// Its lines, less the mark.
    pub fn code(&self) -> &str {
        self.text.split_once('\n').map_or("", |(_, code)| code)
    }
}

impl<'a> Suite<'a> {
    /// Those of the file as it was opened.
    pub fn tests(&self) -> &[Stored] {
        &self.tests
    }

    /// A test's lines as they stand in the file, less the mark.
    pub fn code_of(&self, test: &Stored) -> &str {
        &self.text[test.piece.code..test.piece.bytes.end]
    }

    /// The same, laid out as a new test's are.
    pub(crate) fn plain_code_of(&self, test: &Stored) -> String {
        layout::lines(self.dialect, self.code_of(test)).into_iter().map(|(line, _)| line).collect()
    }

    /// The bytes of the tests and stubs that no person has edited.
    pub fn unedited(&self) -> Vec<Range<usize>> {
        let pieces = self.tests.iter().map(|test| &test.piece).chain(&self.shared);
        pieces.filter(|piece| !piece.is_edited).map(|piece| piece.bytes.clone()).collect()
    }

    /// Whether the source defines a function in text that an `#if` leaves out.
    pub(crate) fn is_switched_off(&self, function: &str) -> bool {
        let unit = self.program.main();
        let text = |span: &Span| unit.file(span.file).text.get(span.start as usize..span.end as usize);
        let mut texts = unit.inactive.iter().filter_map(text);
        texts.any(|text| text.contains(function) && has_definition(text, function))
    }

    /// Notes that a test stays though it could not be run, so that its stubs stay too.
    pub(crate) fn leave_unchecked(&mut self) {
        self.has_unchecked = true;
    }

    /// The arguments of `cc` that build the file, in its folder. Mini needs none.
    pub fn command(&self) -> Vec<String> {
        if self.dialect == Dialect::Mini {
            return vec![];
        }
        let libraries = self.framework.libraries().iter().map(|word| (*word).to_owned());
        arguments(self.program, &self.destination).into_iter().chain(libraries).collect()
    }

    /// Writes a test under a name that is free, or that `earlier` has and that still suits it.
    pub fn write(&self, case: &Case, version: &str, earlier: Option<&Stored>) -> Result<Written> {
        let (base, joint) = match self.dialect {
            Dialect::C => (test_name(case), "_"),
            Dialect::Mini => (mini::test_name(case), " #"),
        };
        let is_free = |name: &String| {
            earlier.is_some_and(|it| it.name == *name)
                || (!self.names.contains(name) && self.program.find(name).is_none())
        };
        self.write_as(case, version, numbered(&base, joint).find(is_free).unwrap_or_default())
    }

    /// Writes a test under this name, whether or not that is free.
    pub(crate) fn write_as(&self, case: &Case, version: &str, name: String) -> Result<Written> {
        let test = match self.dialect {
            Dialect::C => write_test(case, &name, self.framework)?,
            Dialect::Mini => {
                TestText { text: mini::write_test(case, &name)?, hooks: vec![], sections: vec![] }
            }
        };
        let is_taken = |hook: &&String| {
            let stub = self.definitions.iter().find(|section| section.text.contains(&format!("(*{hook})")));
            !self.top_level_names.contains(*hook)
                && stub.is_some_and(|it| self.top_level_names.contains(&it.defines))
        };
        if let Some(hook) = test.hooks.iter().find(is_taken) {
            let reason = format!("it has a stub of its own in place of the one that `{hook}` steers");
            return Err(Error::Refused { file: self.destination.test_file.to_owned(), reason });
        }
        // The condition in its heading may change while the test still holds, and so may a block's name.
        let (before_code, marked_name) =
            if self.dialect == Dialect::C { ("\n", word(&name)) } else { ("{\n", String::new()) };
        let holds = checksum(test.text.split_once(before_code).map_or("", |(_, code)| code));
        let parameters = self.program.function(case.function).into_iter().flat_map(|body| &body.parameters);
        let parameters = parameters.map(|it| word(&it.name)).collect::<Vec<_>>().join(",");
        let fields = [
            ("function", &*word(&self.program.symbol(case.function).name)),
            ("path", &word(case.id)),
            ("test", &marked_name),
            ("parameters", &parameters),
            ("version", version),
            ("holds", &holds),
        ];
        let text = marked(&fields, Some(("input", &spell_seed(&case.path.tests[0].seed))), &test.text);
        Ok(Written { name, text, holds, sections: test.sections })
    }

    /// Puts a test after the others, with the statement that runs it.
    pub fn add(&mut self, test: Written) {
        let (place, run) = self.anchors;
        let statement = format!("PL_RUN({});", test.name);
        let own_run = if run.is_none() { format!("{statement}\n") } else { String::new() };
        let is_first = self.edits.iter().all(|(bytes, _)| bytes.start != place);
        let gap = if is_first && !line_before(&self.text, place).trim().is_empty() { "\n" } else { "" };
        let text = match self.dialect {
            Dialect::C => format!("{gap}{}{own_run}\n", test.text),
            Dialect::Mini => format!("{gap}\n{}", test.text),
        };
        self.edits.push((place..place, text));
        if let Some(run) = run {
            let indent = line_before(&self.text, run);
            let after = if indent.trim().is_empty() { format!("\n{indent}") } else { " ".to_owned() };
            self.edits.push((run..run, statement + &after));
        }
        self.keep(test);
    }

    /// Notes what a test that stays as it is needs of the file.
    pub fn keep(&mut self, test: Written) {
        self.names.insert(test.name);
        self.sections.extend(test.sections);
    }

    /// Puts a test in the place of another, unless a person has edited that.
    pub fn replace(&mut self, old: &Stored, new: Written) {
        if !old.is_edited {
            self.edits.push((old.piece.bytes.clone(), new.text.clone()));
            self.edits.extend(old.run.clone().map(|run| (run, format!("PL_RUN({});", new.name))));
            self.keep(new);
        }
    }

    /// Takes a test out, unless a person has edited it.
    pub fn remove(&mut self, old: &Stored) {
        for bytes in [old.piece.bytes.clone()].into_iter().chain(old.run.clone()).filter(|_| !old.is_edited) {
            let bytes = match self.dialect {
                Dialect::C => with_its_line(&self.text, bytes),
                Dialect::Mini => with_the_gap_above(&self.text, bytes),
            };
            self.edits.push((bytes, String::new()));
        }
    }

    /// What to replace in the file as it was, in order. With `mends`, stubs that no longer fit the source are
    /// rewritten or dropped too. Without, and with no test replaced or removed, these only insert.
    pub fn edits(mut self, mends: bool) -> Vec<(Range<usize>, String)> {
        if self.edits.is_empty() && self.text.len() > self.original_length {
            return vec![];
        }
        if self.dialect == Dialect::C {
            self.share(mends);
            self.complete_command();
        }
        let mut edits = self.edits;
        edits.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
        edits.iter_mut().for_each(|(_, text)| *text = text.replace('\n', self.ending));
        if self.text.len() == self.original_length {
            return edits;
        }
        let end = self.original_length;
        vec![(end..end, applied(&self.text, &edits).split_off(end))]
    }
}
