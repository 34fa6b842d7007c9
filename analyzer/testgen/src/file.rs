//! Puts a test into a new file, or into one that is there.

use std::path::{Component, Path};

use xxhash_rust::xxh3::xxh3_64;

use crate::body::{SOURCE_MAIN, TestText, write_test};
use crate::naming::{numbered, test_name};
use crate::outside::{definitions, exit_support, linked_units};
use crate::scan::{Outline, outline};
use crate::{Addition, Case, Destination, Error, Result, literal, unwritable};

/// Adds a `plain` test for a path to a test file. `existing` is the file's text: empty if there is none yet.
pub fn add_test(case: &Case, destination: &Destination, existing: &str) -> Result<Addition> {
    let refuse = |reason: String| Error::Refused { file: destination.test_file.to_owned(), reason };
    let outline = outline(existing).map_err(|reason| refuse(reason.into()))?;
    let include = include_path(destination)?;
    let anchors = anchors(&outline, &include).map_err(refuse)?;

    let base = test_name(case);
    for name in outline.top_level_names.iter().filter(|name| name.starts_with(&base)) {
        if existing.contains(&checksum(&write_test(case, name)?.text)) {
            return Ok(Addition { name: name.to_string(), insertions: vec![] });
        }
    }
    let is_free = |name: &String| !outline.names.contains(&**name) && case.program.find(name).is_none();
    let name = numbered(&base).find(is_free).unwrap_or_default();
    let test = write_test(case, &name)?;
    let function = &case.program.symbol(case.function).name;
    let marker = literal::comment(&format!("pathlens: function {function} path {}", case.id));
    let tests = format!("/* {marker} {} */\n{}\n", checksum(&test.text), test.text);
    let tests = shared_code(case, test, &outline, refuse)? + &tests;

    let mut insertions = match anchors {
        Some((main, report)) => {
            vec![
                (main, format!("{}{tests}", line_break(existing, main))),
                (report, run_statement(existing, report, &name)),
            ]
        }
        None => {
            // The blank line also ends a last line that has a backslash.
            let gap = if existing.is_empty() { "" } else { "\n\n" };
            let main = format!("int main(void) {{\n    PL_RUN({name});\n    return pl_report();\n}}\n");
            vec![(existing.len(), format!("{gap}{}{tests}{main}", preamble(case, destination, &include)))]
        }
    };
    if existing.contains("\r\n") {
        insertions.iter_mut().for_each(|(_, text)| *text = text.replace('\n', "\r\n"));
    }
    Ok(Addition { name, insertions })
}

/// Where tests go and where they are run, or `None` if the file has neither tests nor code yet.
fn anchors(outline: &Outline, include: &str) -> std::result::Result<Option<(usize, usize)>, String> {
    if outline.names.is_empty() && outline.includes.is_empty() {
        return Ok(None);
    }
    if !outline.top_level_names.contains("pl_run") {
        return Err("pathlens did not write it".into());
    }
    let included = outline.includes.iter().find(|(path, _)| path.trim_start_matches("./") == include);
    match (included, outline.main, outline.report) {
        (None, ..) => Err(format!("it does not include \"{include}\"")),
        (Some((_, at)), Some(main), Some(report)) if *at < main => Ok(Some((main, report))),
        _ => Err("it needs a `main` below the `#include`, ending in `return pl_report();`".into()),
    }
}

/// Tells later runs whether a person has edited a test.
fn checksum(text: &str) -> String {
    format!("sum {:08x}", xxh3_64(text.as_bytes()) as u32)
}

/// The stubs and definitions that the file does not have yet.
fn shared_code(
    case: &Case,
    test: TestText,
    outline: &Outline,
    refuse: impl Fn(String) -> Error,
) -> Result<String> {
    let mut sections = definitions(case.program)?;
    sections.extend(test.sections);
    if sections.iter().any(|section| section.text.contains("pl_exit(")) {
        sections.insert(0, exit_support());
    }
    sections.retain(|section| !outline.top_level_names.contains(&*section.defines));
    let code: String = sections.iter().map(|section| format!("{}\n", section.text)).collect();
    let is_missing =
        |hook: &&String| !outline.top_level_names.contains(&***hook) && !code.contains(&format!("(*{hook})"));
    match test.hooks.iter().find(is_missing) {
        Some(hook) => {
            Err(refuse(format!("it has a stub of its own in place of the one that `{hook}` steers")))
        }
        None => Ok(code),
    }
}

fn preamble(case: &Case, destination: &Destination, include: &str) -> String {
    let word = |path: &Path| {
        let path = relative(destination.test_file, path);
        literal::shell_word(&if path.starts_with('-') { format!("./{path}") } else { path })
    };
    let units = linked_units(case.program).into_iter();
    let others =
        units.filter_map(|unit| Some(word(&case.program.units()[unit as usize].files.first()?.path)));
    let flags = destination.flags.iter().map(|flag| literal::shell_word(flag));
    let arguments: Vec<_> = flags.chain([word(destination.test_file)]).chain(others).collect();
    format!(
        "/* Tests for {}, written by pathlens. It adds to this file and leaves your edits alone.
 * Build and run them from this folder:
 *
 *     cc {} -lm && ./a.out
 */

#define main {SOURCE_MAIN}
#include \"{include}\"
#undef main

{}
",
        literal::comment(include),
        arguments.join(" "),
        include_str!("support.c"),
    )
}

/// `#include` has no escapes, so some paths cannot be written in one.
fn include_path(destination: &Destination) -> Result<String> {
    let path = relative(destination.test_file, destination.source_file);
    let is_writable = !path.contains(|c: char| c.is_control() || matches!(c, '"' | '\u{fffd}'))
        && !path.contains("??")
        && !path.ends_with('\\');
    if is_writable { Ok(path) } else { Err(unwritable(format!("`#include` cannot name the file {path:?}"))) }
}

/// The way from the folder that holds `file` to `target`.
fn relative(file: &Path, target: &Path) -> String {
    let (from, to) = (components(file.parent().unwrap_or(file)), components(target));
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let up = from[shared..].iter().map(|_| "..".into());
    up.chain(to[shared..].iter().map(|part| part.as_os_str().to_string_lossy())).collect::<Vec<_>>().join("/")
}

fn components(path: &Path) -> Vec<Component<'_>> {
    let mut parts = vec![];
    for part in path.components() {
        match (part, parts.last()) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts
}

/// What stands on the line before an offset.
fn line_before(text: &str, at: usize) -> &str {
    text[..at].rsplit('\n').next().unwrap_or_default()
}

fn line_break(text: &str, at: usize) -> &'static str {
    if line_before(text, at).trim().is_empty() { "" } else { "\n" }
}

/// Goes in at the start of a statement, and keeps its indentation.
fn run_statement(text: &str, at: usize, name: &str) -> String {
    let indent = line_before(text, at);
    if indent.trim().is_empty() { format!("PL_RUN({name});\n{indent}") } else { format!("PL_RUN({name}); ") }
}
