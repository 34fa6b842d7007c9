//! A test file, and the changes to make to it. Nothing that a person wrote or edited is ever among them.

mod command;
mod edits;
mod frame;
mod group;
mod helpers;
mod lists;
mod members;
mod open;
mod shared;
mod tables;
mod text;
mod written;

use std::collections::HashSet;
use std::ops::Range;

use pathlens_ir::{Program, Span};

pub use self::command::{flag_and_path, joined_flags, stated_arguments};
pub use self::edits::Finish;
use self::frame::Frame;
pub use self::frame::{is_suite, moved_suite};
use self::group::{CASES, Group, Row};
pub use self::members::{lists_members, serves};
use self::tables::shape;
pub use self::text::applied;
pub use self::written::Written;
use crate::draft::Needs;
use crate::layout::Dialect;
use crate::marks::Piece;
use crate::naming::numbered;
use crate::reading::callee;
use crate::reading::syntax::replaced;
use crate::scan::has_definition;
use crate::{Destination, Framework};

/// So many cases of one shape, under so many names, make one table.
const FEWEST_IN_A_TABLE: usize = 7;
const FEWEST_NAMES: usize = 4;

/// A case that pathlens wrote: a test, or a row of one.
#[derive(Clone, Debug)]
pub struct Stored {
    /// That of its C function, or of its Mini block.
    pub name: String,
    /// The name of the function that it tests.
    pub function: String,
    /// Whether a person has changed it, or uses it elsewhere in the file.
    pub is_edited: bool,
    /// Its group, and its row there.
    place: (usize, usize),
    row: Row,
    /// See [`crate::reading::Code`].
    stubs: Vec<String>,
}

/// An open test file. It collects changes, and [`Suite::edits`] gives them.
#[derive(Clone)]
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
    groups: Vec<Group>,
    shared: Vec<Piece>,
    names: HashSet<String>,
    top_level_names: HashSet<String>,
    frame: Frame,
    edits: Vec<(Range<usize>, String)>,
    /// What the tests that stay or come need.
    needs: Needs,
    /// Whether some tests are for code that is not compiled now, and may need stubs that the rest does not.
    has_unchecked: bool,
    /// Whether what is of format 1 is written anew.
    migrates: bool,
}

impl Stored {
    /// Its statements, with those of its helper and its row in their places.
    pub fn lines(&self) -> &[String] {
        &self.row.lines
    }

    /// What is said of its case.
    pub(crate) fn heading(&self) -> &str {
        &self.row.heading
    }

    /// The same, once a function has another name.
    pub(crate) fn renamed(&self, old: &str, new: &str) -> Self {
        let lines = self.row.lines.iter().map(|it| with_name(it, old, new)).collect();
        let function = if self.function == old { new } else { &self.function }.to_owned();
        Self { function, row: Row { lines, ..self.row.clone() }, ..self.clone() }
    }
}

fn with_name(text: &str, old: &str, new: &str) -> String {
    replaced(text, |word| {
        (callee(word) == old && word.ends_with(old))
            .then(|| format!("{}{new}", &word[..word.len() - old.len()]))
    })
}

impl Suite<'_> {
    /// Those of the file as it was opened.
    pub fn tests(&self) -> &[Stored] {
        &self.tests
    }

    /// The bytes of the tests and stubs that no person has edited.
    pub fn unedited(&self) -> Vec<Range<usize>> {
        let pieces = self.groups.iter().filter_map(|it| it.piece.as_ref()).chain(&self.shared);
        pieces.filter(|piece| !piece.is_edited).map(|piece| piece.bytes.clone()).collect()
    }

    /// Has the tests and the support code of format 1 written anew, where no person has edited them.
    pub fn migrate(&mut self) {
        self.migrates = true;
    }

    /// Whether it has anything that [`Self::migrate`] would write anew.
    pub fn is_of_format_1(&self) -> bool {
        self.frame.old_support.is_some() || self.tests.iter().any(|it| !it.is_edited && self.is_old(it))
    }

    pub(crate) fn is_old(&self, test: &Stored) -> bool {
        self.groups[test.place.0].piece.as_ref().is_some_and(|it| !it.is_short())
    }

    pub(crate) fn is_c(&self) -> bool {
        self.dialect == Dialect::C
    }

    pub(crate) fn is_migrating(&self) -> bool {
        self.migrates
    }

    /// How many sides were out of reach when tests were last added for a function.
    pub(crate) fn sides_left(&self, function: &str) -> usize {
        self.groups.iter().filter(|it| it.function == function).map(|it| it.leaves).max().unwrap_or(0)
    }

    /// Notes that count with the function's tests that change.
    pub(crate) fn leave_sides(&mut self, function: &str, count: usize) {
        let is_its = |it: &&mut Group| it.function == function && !it.is_edited && !it.live_rows().is_empty();
        let mut own = Vec::from_iter(self.groups.iter_mut().filter(is_its));
        let Some(holder) = own.iter().position(|it| it.is_changed) else { return };
        for (at, group) in own.iter_mut().enumerate() {
            let leaves = if at == holder { count } else { 0 };
            (group.is_changed, group.leaves) = (group.is_changed || group.leaves != leaves, leaves);
        }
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

    /// Puts one function's cases after the others, or into tables that suit them. Gives the name of each one's test.
    pub fn add(&mut self, mut tests: Vec<Written>) -> Vec<String> {
        let shapes = Vec::from_iter(tests.iter().map(|it| self.shape_of(it)));
        let is_one_of_many = |own: &Option<_>| {
            let alike = Vec::from_iter(
                tests
                    .iter()
                    .zip(&shapes)
                    .filter(|(_, it)| own.is_some() && *it == own)
                    .map(|(it, _)| &it.name),
            );
            alike.len() >= FEWEST_IN_A_TABLE && HashSet::<_>::from_iter(alike).len() >= FEWEST_NAMES
        };
        for (is_row, test) in Vec::from_iter(shapes.iter().map(is_one_of_many)).into_iter().zip(&mut tests) {
            if is_row {
                test.name = format!("test_{}{CASES}", test.function);
            }
        }
        let place = |test: Written| {
            let takes = |it: &Group| {
                it.function == test.function && !it.live_rows().is_empty() && it.takes(&test.row, &test.name)
            };
            match self.groups.iter().position(takes).filter(|_| self.shape_of(&test).is_some()) {
                Some(at) => self.put(at, None, test),
                None => self.add_alone(test),
            }
        };
        tests.into_iter().map(place).collect()
    }

    /// Puts a case after the others as a test of its own, and gives the name of that.
    pub fn add_alone(&mut self, mut test: Written) -> String {
        let is_free = |name: &String| !self.names.contains(name);
        if let Some(other) = test.other_names.iter().find(|[name, _]| !is_free(&test.name) && is_free(name)) {
            test.rename(other.clone());
        }
        let (name, function) = (self.free_name(&test.name), test.function.clone());
        self.groups.push(Group { name, function, is_fresh: test.is_fresh, ..Group::default() });
        self.put(self.groups.len() - 1, None, test)
    }

    /// Notes what a case that holds needs of the file.
    pub fn keep(&mut self, old: &Stored, now: Written) {
        let group = &self.groups[old.place.0];
        if self.is_old(old) && !old.is_edited && (self.migrates || group.is_changed) {
            self.put(old.place.0, Some(old.place.1), now);
        } else {
            self.require(now.needs);
        }
    }

    /// Puts a case in the place of another, unless a person has edited that.
    pub fn replace(&mut self, old: &Stored, new: Written) {
        if old.is_edited {
            return;
        }
        self.remove(old);
        let (group, has_shape) = (&self.groups[old.place.0], self.shape_of(&new).is_some());
        let is_alone = group.live_rows().is_empty() && group.is_fresh == new.is_fresh;
        if is_alone && !group.is_named(&new.name) {
            self.groups[old.place.0].name = self.free_name(&new.name);
        } else if !(is_alone || has_shape && group.takes(&new.row, &new.name)) {
            return drop(self.add(vec![new]));
        }
        self.put(old.place.0, Some(old.place.1), new);
    }

    /// Takes a case out, unless a person has edited it.
    pub fn remove(&mut self, old: &Stored) {
        if !old.is_edited {
            let group = &mut self.groups[old.place.0];
            (group.rows[old.place.1], group.is_changed) = (None, true);
        }
    }

    /// Gives a function its new name in every test. In one that a person has edited, nothing else changes.
    pub(crate) fn rename(&mut self, old: &str, new: &str) {
        let is_called = |row: &Row| row.lines.iter().any(|it| with_name(it, old, new) != *it);
        for at in 0..self.groups.len() {
            let mut group = self.groups[at].clone();
            if !group.live_rows().into_iter().any(is_called) {
                continue;
            }
            if let Some(piece) = group.piece.as_ref().filter(|_| group.is_edited) {
                let code = piece.code..piece.bytes.end;
                let earlier = self.edits.extract_if(.., |it| it.0 == code).next();
                let text = earlier.map_or_else(|| self.text[code.clone()].replace("\r\n", "\n"), |it| it.1);
                self.edits.push((code, with_name(&text, old, new)));
            } else if group.function == old {
                group.name = self.free_name(&group.name.replacen(old, new, 1));
            }
            group
                .rows
                .iter_mut()
                .flatten()
                .flat_map(|it| &mut it.lines)
                .for_each(|it| *it = with_name(it, old, new));
            group.function = with_name(&group.function, old, new);
            self.groups[at] = Group { is_changed: !group.is_edited, ..group };
        }
        self.tests = self.tests.iter().map(|it| it.renamed(old, new)).collect();
    }

    fn shape_of(&self, test: &Written) -> Option<Vec<String>> {
        shape(&test.row, &test.function).filter(|_| self.dialect == Dialect::C && !test.is_fresh)
    }

    fn put(&mut self, at: usize, row: Option<usize>, test: Written) -> String {
        self.require(test.needs);
        let group = &mut self.groups[at];
        match row {
            Some(row) => group.rows[row] = Some(test.row),
            None => group.rows.push(Some(test.row)),
        }
        group.is_changed = true;
        group.name.clone()
    }

    fn require(&mut self, needs: Needs) {
        let Needs { sections, failing, units, .. } = &mut self.needs;
        let is_new = |it: &crate::outside::Section| sections.iter().all(|known| known.defines != it.defines);
        let new = Vec::from_iter(needs.sections.into_iter().filter(is_new));
        sections.extend(new);
        failing.extend(needs.failing);
        units.extend(needs.units);
    }

    fn free_name(&mut self, base: &str) -> String {
        let joint = if self.dialect == Dialect::C { "_" } else { " #" };
        numbered(base, joint)
            .find(|it| self.program.find(it).is_none() && self.names.insert(it.clone()))
            .unwrap_or_default()
    }
}
