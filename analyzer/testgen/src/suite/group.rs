//! One test function of a suite, which holds one case or several.

use std::ops::Range;

use pathlens_ir::Program;

use super::helpers::{HELPER, expanded};
use super::lists::{joined, parted};
use super::members::{gathered, scattered};
use super::tables::{fit, folded, is_one_check, shape, unfolded};
use crate::layout::{self, Dialect, statements};
use crate::marks::{Piece, test_mark};
use crate::reading::syntax::{calls, statement};
use crate::tokens::{Kind, tokens};
use crate::wrap::wrapped;
use crate::{Framework, mini};

/// How the name of a test ends whose rows are different cases.
pub(super) const CASES: &str = "_cases";

/// One input, and what is checked of it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Row {
    /// A statement each.
    pub lines: Vec<String>,
    /// What is said above it if it stands alone, and what beside it in a table.
    pub heading: String,
    pub choice: String,
    /// What its mark has to say of its input, since its lines do not.
    pub input: String,
}

#[derive(Clone, Default)]
pub(super) struct Group {
    pub name: String,
    pub function: String,
    /// `None` for one that has been removed.
    pub rows: Vec<Option<Row>>,
    pub is_fresh: bool,
    pub is_edited: bool,
    pub is_changed: bool,
    /// How many sides the function's tests left out when this one was added.
    pub leaves: usize,
    /// Where it stands and where it is run, unless it is new.
    pub piece: Option<Piece>,
    pub run: Option<Range<usize>>,
}

/// What a piece's code comes to.
pub(super) struct Content {
    pub name: String,
    pub rows: Vec<Row>,
    /// The lines of the functions above the test's own.
    pub stubs: Vec<String>,
}

impl Group {
    pub(super) fn live_rows(&self) -> Vec<&Row> {
        self.rows.iter().flatten().collect()
    }

    /// Whether its name is this one, with or without a number.
    pub(super) fn is_named(&self, base: &str) -> bool {
        let rest = self.name.strip_prefix(base);
        rest.is_some_and(|it| it.is_empty() || it.trim_start_matches([' ', '#', '_']).parse::<u32>().is_ok())
    }

    /// Whether a case of this name could be one of its rows.
    pub(super) fn takes(&self, row: &Row, name: &str) -> bool {
        let (rows, own) = (self.live_rows(), shape(row, &self.function));
        let is_current = self.piece.as_ref().is_none_or(Piece::is_short) || self.is_changed;
        let is_open = !self.is_edited && !self.is_fresh && is_current;
        let is_its_name = self.is_named(name) || self.is_named(&format!("test_{}{CASES}", self.function));
        let is_alike = own.is_some() && rows.first().is_none_or(|it| shape(it, &self.function) == own);
        is_open
            && is_its_name
            && is_alike
            && (rows.is_empty() || fit(&[&rows[..], &[row]].concat(), &self.function))
    }

    /// With its mark. `lines` take the place of those of its only row.
    pub(super) fn text(
        &self,
        dialect: Dialect,
        framework: Framework,
        program: &Program,
        lines: Option<Vec<String>>,
        lists_members: bool,
    ) -> String {
        let (rows, are_named) = (self.live_rows(), self.is_named(&format!("test_{}{CASES}", self.function)));
        let (heading, lines) = match rows[..] {
            [only] if dialect == Dialect::Mini => (&*only.heading, only.lines.clone()),
            [only] => (&*only.heading, joined(lines.unwrap_or_else(|| only.lines.clone()))),
            _ => (
                if are_named { "" } else { &rows[0].choice },
                folded(&rows, (&self.function, program), are_named),
            ),
        };
        let lines = if lists_members { gathered(lines) } else { lines };
        let (name, body) = (&self.name, lines.join("\n    "));
        let code = match dialect {
            Dialect::Mini if heading.is_empty() => format!("test \"{name}\" {{\n    {body}\n}}\n"),
            Dialect::Mini => format!("// {heading}\ntest \"{name}\" {{\n    {body}\n}}\n"),
            Dialect::C => {
                let heading = if heading.is_empty() { String::new() } else { format!("/* {heading} */\n") };
                // Ceedling's runner is another file.
                let scope = if framework == Framework::Ceedling { "" } else { "static " };
                wrapped(&format!("{heading}{scope}void {name}(void) {{\n    {body}\n}}\n"))
            }
        };
        let body = program.find(&self.function).and_then(|at| program.function(at));
        let parameters =
            Vec::from_iter(body.into_iter().flat_map(|it| &it.parameters).map(|it| it.name.to_string()));
        test_mark(&code, self.leaves, &parameters, &rows[0].input)
    }
}

impl Content {
    /// `helper` gives the code of a helper by its name. `None` if the code has no test.
    pub(super) fn of(
        dialect: Dialect,
        code: &str,
        mut helper: impl FnMut(&str) -> Option<String>,
    ) -> Option<Self> {
        let all = tokens(code);
        let heading = all
            .first()
            .filter(|it| it.kind == Kind::Comment)
            .map(|it| it.remark().unwrap_or_else(|| it.text[2..].trim().to_owned()));
        let row = |(lines, own): (Vec<String>, Option<String>)| {
            let lines = lines.into_iter().flat_map(scattered).collect();
            let heading = own.or(heading.clone()).unwrap_or_default();
            Row { lines, choice: heading.clone(), heading, input: String::new() }
        };
        if dialect == Dialect::Mini {
            let lines = layout::lines(dialect, code)
                .into_iter()
                .filter(|(it, _)| it.starts_with(' '))
                .map(|(it, _)| it.trim().to_owned());
            return Some(Self {
                name: mini::name_in(code)?.to_owned(),
                rows: vec![row((lines.collect(), None))],
                stubs: vec![],
            });
        }
        let is_start = |at: &usize| {
            all[*at].text == "void"
                && all[at + 2..at + 6].iter().map(|it| it.text).eq(["(", "void", ")", "{"])
        };
        let start = (0..all.len().saturating_sub(6)).rfind(is_start)?;
        let body = &code[all[start + 5].end()..all.last()?.start];
        let mut expand = |line: String| {
            let own = calls(&line).into_iter().find(|it| it.name.starts_with(HELPER));
            own.and_then(|it| Some(expanded(&helper(it.name)?, &it.arguments)))
                .unwrap_or_else(|| vec![line.clone()])
        };
        let plain =
            || vec![(statements(body).into_iter().flat_map(parted).flat_map(&mut expand).collect(), None)];
        let rows = unfolded(body).filter(|it| !it.is_empty()).unwrap_or_else(plain);
        let stubs = statements(&code[..all[start].start]);
        Some(Self { name: all[start + 1].text.to_owned(), rows: rows.into_iter().map(row).collect(), stubs })
    }

    /// Takes each line for a case of its own, if all are assertions on calls of the function.
    pub(super) fn part_checks(&mut self, function: &str) {
        let [only] = &self.rows[..] else { return };
        if only.lines.len() > 1 && only.lines.chunks(1).all(|it| is_one_check(it, function)) {
            let row = |line: &String| {
                let heading =
                    tokens(line).last().and_then(|it| it.remark()).unwrap_or_else(|| only.heading.clone());
                Row {
                    lines: vec![format!("{};", statement(line))],
                    choice: heading.clone(),
                    heading,
                    input: String::new(),
                }
            };
            self.rows = only.lines.iter().map(row).collect();
        }
    }
}
