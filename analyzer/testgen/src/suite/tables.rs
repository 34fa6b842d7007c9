//! Cases that differ only in values, as the rows of one test, and back.

use std::ops::Range;

use pathlens_ir::Program;

use super::group::Row;
use super::lists::{joined, parted};
use super::members::untyped;
use crate::check::Check;
use crate::layout::statements;
use crate::naming::{last_identifier, numbered};
use crate::reading::syntax::{LASTING, call, calls, split, statement};
use crate::reading::{callee, last_call, subject_of};
use crate::tokens::{Kind, Token, tokens};

const MOST_COLUMNS: usize = 6;
/// In characters, for a table that stands on one.
const LONGEST_LINE: usize = 116;
const LOOP: &str = "PL_FOR_EACH(row, rows) {";

/// A value in the lines of a case.
#[derive(Clone, PartialEq)]
struct Hole {
    line: usize,
    bytes: Range<usize>,
}

/// Whether a case is one assertion, so that a row needs no table around it.
pub(super) fn is_one_check(line: &[String], function: &str) -> bool {
    matches!(line, [only] if call(statement(only)).is_some_and(|it| Check::named(it.name).is_some()))
        && last_call(line, function).is_some()
}

/// Equal for cases that can share a table.
pub(super) fn shape(row: &Row, function: &str) -> Option<Vec<String>> {
    if !row.input.is_empty()
        || row.lines.iter().flat_map(|it| tokens(it)).any(|it| matches!(it.text, "row" | "rows" | "switch"))
    {
        return None;
    }
    let blank = |hole: &Hole| if text(row, hole).starts_with('"') { "$".into() } else { "0".into() };
    Some(if is_one_check(&row.lines, function) {
        vec![]
    } else {
        filled(row, blank).iter().map(|it| untyped(&it.replace(' ', ""))).collect()
    })
}

/// Whether these cases, which have one shape, differ in few enough values.
pub(super) fn fit(rows: &[&Row], function: &str) -> bool {
    is_one_check(&rows[0].lines, function) || (1..=MOST_COLUMNS).contains(&columns(rows).len())
}

/// The lines of their test. With `are_named`, each row says its case.
pub(super) fn folded(rows: &[&Row], (function, program): (&str, &Program), are_named: bool) -> Vec<String> {
    let remark = |row: &Row| {
        if are_named && !row.choice.is_empty() { format!(" /* {} */", row.choice) } else { String::new() }
    };
    if is_one_check(&rows[0].lines, function) {
        return rows.iter().map(|row| format!("{}{}", row.lines[0], remark(row))).collect();
    }
    let (first, columns, mut names) = (rows[0], columns(rows), Vec::<String>::new());
    let holes = holes(first);
    for (at, _) in &columns {
        let wish = column_name(first, &holes[*at], function, program);
        names.extend(numbered(&wish, "_").find(|it| !names.contains(it)));
    }
    let members = columns.iter().zip(&names).map(|((_, values), name)| {
        format!("{}{name};", if values[0].starts_with('"') { "const char *" } else { "int " })
    });
    let head = format!("const struct {{ {} }} rows[] = {{", Vec::from_iter(members).join(" "));
    let cells =
        |index: usize| format!("{{{}}}", Vec::from_iter(columns.iter().map(|(_, it)| it[index])).join(", "));
    let whole = format!("{head}{}}};", Vec::from_iter((0..rows.len()).map(cells)).join(", "));
    let mut lines = if whole.len() <= LONGEST_LINE && rows.iter().all(|it| remark(it).is_empty()) {
        vec![whole]
    } else {
        let each =
            rows.iter().enumerate().map(|(index, row)| format!("    {},{}", cells(index), remark(row)));
        [head].into_iter().chain(each).chain(["};".into()]).collect()
    };
    let all = values(rows);
    let cell = |hole: &Hole| {
        let own = holes.iter().position(|it| it == hole).map(|at| &all[at]);
        columns
            .iter()
            .position(|(_, it)| Some(it) == own)
            .map_or_else(|| text(first, hole).to_owned(), |at| format!("row->{}", names[at]))
    };
    lines.push(LOOP.into());
    lines.extend(joined(filled(first, cell)).into_iter().map(|it| format!("    {it}")));
    lines.push("}".into());
    lines
}

/// The cases in the body of a test that has a table, each with its comment.
pub(super) fn unfolded(body: &str) -> Option<Vec<(Vec<String>, Option<String>)>> {
    let all = tokens(body);
    let starts = |at: usize, words: &[&str]| {
        all[at..].iter().map(|it| it.text).take(words.len()).eq(words.iter().copied())
    };
    let table = (0..all.len())
        .find(|at| starts(*at, &["rows", "[", "]", "=", "{"]))
        .filter(|_| starts(0, &["const", "struct", "{"]))?;
    let head = (table..all.len())
        .find(|at| starts(*at, &["}", ";", "PL_FOR_EACH", "(", "row", ",", "rows", ")", "{"]))?;
    let names = Vec::from_iter(all[..table].windows(2).filter(|it| it[1].text == ";").map(|it| it[0].text));
    let (inside, mut rows) = (all.get(head + 9..all.len() - 1)?, Vec::<(Vec<String>, Option<String>)>::new());
    let mut open = None;
    for token in all.get(table + 5..head)? {
        match (token.text, open) {
            ("{", None) => open = Some(token.end()),
            ("}", Some(start)) => {
                let code = with_cells(body, inside, &names, &split(&body[start..token.start], ","))?;
                rows.push((statements(&code).into_iter().flat_map(parted).collect(), None));
                open = None;
            }
            _ if token.kind == Kind::Comment => rows.last_mut()?.1 = token.remark(),
            _ => {}
        }
    }
    Some(rows)
}

fn with_cells(body: &str, inside: &[Token], names: &[&str], cells: &[&str]) -> Option<String> {
    let (mut text, mut end) = (String::new(), inside.first()?.start);
    for cell in inside.windows(4).filter(|it| [it[0].text, it[1].text, it[2].text] == ["row", "-", ">"]) {
        text.extend([
            body.get(end..cell[0].start)?,
            cells.get(names.iter().position(|it| *it == cell[3].text)?)?,
        ]);
        end = cell[3].end();
    }
    Some(text + body.get(end..inside.last()?.end())?)
}

/// The numbers that fit an `int`, and the strings that are arguments.
fn holes(row: &Row) -> Vec<Hole> {
    let mut all = vec![];
    for (line, text) in row.lines.iter().enumerate() {
        let (tokens, own) = (tokens(text), call(statement(text)));
        let check = own.as_ref().and_then(|it| Check::named(it.name)).map(|it| it.0);
        let is_fixed = match own.map(|it| it.name) {
            Some("cr_assert_eq") => true,
            Some(name) if name.starts_with("PL_") || check.is_some() => {
                matches!(check, None | Some(Check::True | Check::Bytes))
            }
            _ => ["for ", "__builtin", "pl_", LASTING].iter().any(|it| text.starts_with(it)),
        };
        for at in (1..tokens.len()).filter(|_| !is_fixed) {
            let end = at + usize::from(tokens[at].text == "-");
            let Some((last, next)) = tokens.get(end).zip(tokens.get(end + 1)) else { continue };
            let (before, bytes) = (tokens[at - 1].text, tokens[at].start..last.end());
            let is_number = text[bytes.clone()].parse::<i32>().is_ok() || last.text.starts_with('\'');
            let is_alone = matches!(before, "(" | "," | "=" | "{")
                && matches!(next.text, "," | ")" | ";" | "}")
                && [before, next.text] != ["{", "}"];
            let is_size = at > 1 && tokens[at - 2].text == "_Alignas";
            if is_alone && !is_size && (is_number || (last.kind == Kind::Text && matches!(before, "(" | ",")))
            {
                all.push(Hole { line, bytes });
            }
        }
    }
    all
}

fn text<'a>(row: &'a Row, hole: &Hole) -> &'a str {
    &row.lines[hole.line][hole.bytes.clone()]
}

fn filled(row: &Row, other: impl Fn(&Hole) -> String) -> Vec<String> {
    let mut lines = row.lines.clone();
    holes(row).iter().rev().for_each(|hole| lines[hole.line].replace_range(hole.bytes.clone(), &other(hole)));
    lines
}

/// For each hole, what each case has there.
fn values<'a>(rows: &[&'a Row]) -> Vec<Vec<&'a str>> {
    let own =
        Vec::from_iter(rows.iter().map(|row| Vec::from_iter(holes(row).iter().map(|it| text(row, it)))));
    (0..own[0].len()).map(|at| own.iter().map(|it| it.get(at).copied().unwrap_or("0")).collect()).collect()
}

/// Each with the first hole that it fills.
fn columns<'a>(rows: &[&'a Row]) -> Vec<(usize, Vec<&'a str>)> {
    let mut columns: Vec<(usize, Vec<&str>)> = vec![];
    for (at, values) in values(rows).into_iter().enumerate() {
        if values.iter().any(|it| *it != values[0]) && columns.iter().all(|(_, known)| *known != values) {
            columns.push((at, values));
        }
    }
    columns
}

/// That of the parameter, member or variable which gets the value, or is compared with it.
fn column_name(row: &Row, hole: &Hole, function: &str, program: &Program) -> String {
    let (line, start) = (&row.lines[hole.line], hole.bytes.start);
    let before = line[..start].trim_end();
    let Some(own) = calls(line).into_iter().rfind(|it| it.bytes.contains(&start)) else {
        return last_identifier(before.rsplit_once('=').map_or(before, |it| it.0)).to_owned();
    };
    if Check::named(own.name).is_some() {
        let subject = subject_of(line);
        let is_result = subject == "result" || last_call(std::slice::from_ref(line), function).is_some();
        let named = calls(subject).first().map_or_else(|| last_identifier(subject), |it| it.name);
        return if is_result { "expected" } else { named }.to_owned();
    }
    let position =
        own.arguments.iter().position(|it| it.as_bytes().as_ptr_range().end > line[start..].as_ptr());
    let body = program.find(callee(own.name)).and_then(|at| program.function(at));
    body.zip(position).and_then(|(it, at)| it.parameters.get(at)).map_or("argument", |it| &it.name).to_owned()
}
