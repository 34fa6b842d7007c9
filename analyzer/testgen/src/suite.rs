//! A test file, and the changes to make to it. Nothing that a person wrote or edited is ever among them.

use std::collections::HashSet;
use std::ops::Range;

use pathlens_explore::Seed;
use pathlens_ir::{Function, Program};

use crate::body::write_test;
use crate::file::{COMMAND, arguments, frame, include_path};
use crate::marks::{Piece, checksum, marked, pieces, spell_seed, unescaped, word};
use crate::naming::{numbered, test_name};
use crate::outside::{Section, definitions, exit_support};
use crate::scan::outline;
use crate::{Case, Destination, Error, Framework, Result, literal};

/// A test that pathlens wrote.
#[derive(Clone, Debug)]
pub struct Stored {
    pub name: String,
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
    pub name: String,
    text: String,
    holds: String,
    sections: Vec<Section>,
}

pub struct Suite<'a> {
    program: &'a Program,
    destination: Destination<'a>,
    framework: Framework,
    /// The file as it was, and then a new frame if it needs one.
    text: String,
    original_length: usize,
    tests: Vec<Stored>,
    shared: Vec<Piece>,
    definitions: Vec<Section>,
    names: HashSet<String>,
    top_level_names: HashSet<String>,
    /// Where tests go, and where they are run. Criterion runs each where it stands.
    anchors: (usize, Option<usize>),
    edits: Vec<(Range<usize>, String)>,
    sections: Vec<Section>,
}

impl Stored {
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
    /// `existing` is the file's text: empty if there is none yet. Only then does `framework` matter.
    pub fn open(
        program: &'a Program,
        destination: Destination<'a>,
        existing: &str,
        framework: Framework,
    ) -> Result<Self> {
        let refuse = |reason: String| Error::Refused { file: destination.test_file.to_owned(), reason };
        let found = outline(existing).map_err(|reason| refuse(reason.into()))?;
        let (text, framework) = if found.names.is_empty() && found.includes.is_empty() {
            // The blank line also ends a last line that has a backslash.
            let frame = format!(
                "{}{}",
                if existing.is_empty() { "" } else { "\n\n" },
                frame(program, &destination, framework)?
            );
            (format!("{existing}{}", with_endings_of(existing, frame)), framework)
        } else {
            (existing.to_owned(), Framework::used_in(existing).unwrap_or_default())
        };
        let (found, include) =
            (outline(&text).map_err(|reason| refuse(reason.into()))?, include_path(&destination)?);
        let included = found.includes.iter().find(|(path, _)| path.trim_start_matches("./") == include);
        let anchors = match (included, found.main, found.report) {
            _ if !found.top_level_names.contains("pl_check") => Err("pathlens did not write it".into()),
            (None, ..) => Err(format!("it does not include \"{include}\"")),
            _ if framework == Framework::Criterion => Ok((text.len(), None)),
            (Some((_, at)), Some(main), Some(report)) if *at < main => Ok((main, Some(report))),
            _ => Err("it needs a `main` below the `#include`, ending in `return pl_report();`".into()),
        };
        let stored = |piece: &Piece| {
            let (name, field) =
                (unescaped(piece.field("test")?), |name| unescaped(piece.field(name).unwrap_or_default()));
            let run = found.runs.get(&*name).cloned();
            // Its definition, and the statement that runs it.
            let is_ours =
                found.top_level_names.contains(&*name) && found.uses.get(&*name) == Some(&2) && run.is_some();
            let is_edited = piece.is_edited || !is_ours;
            Some(Stored {
                name,
                function: field("function"),
                path: field("path"),
                version: field("version"),
                is_edited,
                piece: piece.clone(),
                run,
            })
        };
        let (all, owned) =
            (pieces(&text), |names: &HashSet<&str>| names.iter().map(|name| (*name).to_owned()).collect());
        Ok(Self {
            program,
            destination,
            framework,
            original_length: existing.len(),
            tests: all.iter().filter_map(stored).collect(),
            shared: all.iter().filter(|piece| piece.field("shared").is_some()).cloned().collect(),
            definitions: definitions(program)?,
            names: owned(&found.names),
            top_level_names: owned(&found.top_level_names),
            anchors: anchors.map_err(refuse)?,
            edits: vec![],
            sections: vec![],
            text,
        })
    }

    pub fn framework(&self) -> Framework {
        self.framework
    }

    /// Those of the file as it was opened.
    pub fn tests(&self) -> &[Stored] {
        &self.tests
    }

    pub fn code_of(&self, test: &Stored) -> &str {
        self.text[test.piece.bytes.clone()].split_once('\n').map_or("", |(_, code)| code)
    }

    /// The arguments of `cc` that build the file, in its folder.
    pub fn command(&self) -> Vec<String> {
        let libraries = self.framework.libraries().iter().map(|word| (*word).to_owned());
        arguments(self.program, &self.destination).into_iter().chain(libraries).collect()
    }

    /// Writes a test under a name that is free, or that `earlier` has and that still suits it.
    pub fn write(&self, case: &Case, version: &str, earlier: Option<&Stored>) -> Result<Written> {
        let base = test_name(case);
        let is_free = |name: &String| {
            earlier.is_some_and(|it| it.name == *name)
                || (!self.names.contains(name) && self.program.find(name).is_none())
        };
        self.write_as(case, version, numbered(&base).find(is_free).unwrap_or_default())
    }

    pub fn write_as(&self, case: &Case, version: &str, name: String) -> Result<Written> {
        let test = write_test(case, &name)?;
        let is_taken = |hook: &&String| {
            let stub = self.definitions.iter().find(|section| section.text.contains(&format!("(*{hook})")));
            !self.top_level_names.contains(*hook)
                && stub.is_some_and(|it| self.top_level_names.contains(&it.defines))
        };
        if let Some(hook) = test.hooks.iter().find(is_taken) {
            let reason = format!("it has a stub of its own in place of the one that `{hook}` steers");
            return Err(Error::Refused { file: self.destination.test_file.to_owned(), reason });
        }
        // The condition in its heading may change while the test still holds.
        let holds = checksum(test.text.split_once('\n').map_or("", |(_, code)| code));
        let parameters = self.program.function(case.function).into_iter().flat_map(|body| &body.parameters);
        let parameters = parameters.map(|it| word(&it.name)).collect::<Vec<_>>().join(",");
        let fields = [
            ("function", &*word(&self.program.symbol(case.function).name)),
            ("path", &word(case.id)),
            ("test", &word(&name)),
            ("parameters", &parameters),
            ("version", version),
            ("holds", &holds),
        ];
        let text = marked(&fields, Some(("input", &spell_seed(&case.path.tests[0].seed))), &test.text);
        Ok(Written { name, text, holds, sections: test.sections })
    }

    pub fn add(&mut self, test: Written) {
        let (place, run) = self.anchors;
        let statement = format!("PL_RUN({});", test.name);
        let own_run = if run.is_none() { format!("{statement}\n") } else { String::new() };
        let is_first = self.edits.iter().all(|(bytes, _)| bytes.start != place);
        let gap = if is_first && !line_before(&self.text, place).trim().is_empty() { "\n" } else { "" };
        self.edits.push((place..place, format!("{gap}{}{own_run}\n", test.text)));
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

    pub fn replace(&mut self, old: &Stored, new: Written) {
        if let Some(run) = old.run.clone().filter(|_| !old.is_edited) {
            self.edits.extend([
                (old.piece.bytes.clone(), new.text.clone()),
                (run, format!("PL_RUN({});", new.name)),
            ]);
            self.keep(new);
        }
    }

    pub fn remove(&mut self, old: &Stored) {
        if let Some(run) = old.run.clone().filter(|_| !old.is_edited) {
            self.edits.extend(
                [old.piece.bytes.clone(), run].map(|bytes| (self.with_its_line(bytes), String::new())),
            );
        }
    }

    /// What to replace in the file as it was, in order. With `mends`, stubs that no longer fit the source are
    /// rewritten or dropped too. Without, and with no test replaced or removed, these only insert.
    pub fn edits(mut self, mends: bool) -> Vec<(Range<usize>, String)> {
        if self.edits.is_empty() && self.text.len() > self.original_length {
            return vec![];
        }
        self.share(mends);
        self.complete_command();
        let mut edits = self.edits;
        edits.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
        let edits: Vec<_> =
            edits.into_iter().map(|(bytes, text)| (bytes, with_endings_of(&self.text, text))).collect();
        if self.text.len() == self.original_length {
            return edits;
        }
        vec![(
            self.original_length..self.original_length,
            applied(&self.text, &edits).split_off(self.original_length),
        )]
    }

    /// Puts what the tests share above the first of them.
    fn share(&mut self, mends: bool) {
        let mut wanted = std::mem::take(&mut self.definitions);
        wanted.append(&mut self.sections);
        if wanted.iter().any(|section| section.text.contains("pl_exit(")) {
            wanted.insert(0, exit_support());
        }
        let mut seen = HashSet::new();
        wanted.retain(|section| seen.insert(section.defines.clone()));
        let text = |section: &Section| marked(&[("shared", &word(&section.defines))], None, &section.text);
        for piece in self.shared.iter().filter(|piece| mends && !piece.is_edited) {
            let name = unescaped(piece.field("shared").unwrap_or_default());
            match wanted.iter().find(|section| section.defines == name) {
                Some(section) if piece.field("sum") == Some(&checksum(&section.text)) => {}
                Some(section) => self.edits.push((piece.bytes.clone(), text(section))),
                // The source now defines it, or no longer declares what it needs.
                None if !name.starts_with("pl_") && self.is_in_the_way(&name) => {
                    self.edits.push((self.with_its_line(piece.bytes.clone()), String::new()));
                }
                None => {}
            }
        }
        let missing = wanted.iter().filter(|section| !self.top_level_names.contains(&section.defines));
        let first =
            self.tests.first().map_or(self.anchors.0, |test| test.piece.bytes.start.min(self.anchors.0));
        let gap = if line_before(&self.text, first).trim().is_empty() { "" } else { "\n" };
        self.edits.splice(0..0, missing.map(|section| (first..first, format!("{gap}{}\n", text(section)))));
    }

    fn is_in_the_way(&self, stub: &str) -> bool {
        self.program.find(stub).is_none_or(|at| !crate::outside::is_from_library(self.program, at))
    }

    /// Adds the files and flags that the source has come to need to the command in the first comment.
    fn complete_command(&mut self) {
        let Some(start) = self.text.find(&format!("\n{COMMAND}")).map(|at| at + 1 + COMMAND.len()) else {
            return;
        };
        let line = format!(" {} ", self.text[start..].lines().next().unwrap_or_default());
        let words = arguments(self.program, &self.destination).into_iter().map(|it| literal::shell_word(&it));
        let missing: String =
            words.filter(|word| !line.contains(&format!(" {word} "))).map(|word| word + " ").collect();
        self.edits.extend((!missing.is_empty()).then_some((start..start, missing)));
    }

    /// A statement with its line if it has that to itself, or a piece with the blank line after it.
    fn with_its_line(&self, bytes: Range<usize>) -> Range<usize> {
        let (before, after) =
            (line_before(&self.text, bytes.start), self.text[bytes.end..].split_inclusive('\n').next());
        match after.filter(|after| before.trim().is_empty() && after.trim().is_empty()) {
            Some(after) => bytes.start - before.len()..bytes.end + after.len(),
            None => bytes,
        }
    }
}

/// A text with replacements, which are in order.
pub fn applied(text: &str, edits: &[(Range<usize>, String)]) -> String {
    let (mut result, mut end) = (String::new(), 0);
    for (bytes, new) in edits {
        result.extend([&text[end..bytes.start.max(end)], new]);
        end = bytes.end.max(end);
    }
    result + &text[end..]
}

fn with_endings_of(file: &str, text: String) -> String {
    if file.split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n")) {
        text.replace('\n', "\r\n")
    } else {
        text
    }
}

/// What stands on the line before an offset.
fn line_before(text: &str, at: usize) -> &str {
    text[..at].rsplit('\n').next().unwrap_or_default()
}
