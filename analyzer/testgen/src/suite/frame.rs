//! What a test file has around its tests: how it comes by the source, and where tests go and are run.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use pathlens_ir::Program;

use super::Suite;
use super::command::stated_arguments;
use super::text::{line_before, line_range};
use crate::draft::SOURCE_MAIN;
use crate::file::{includable, relative};
use crate::literal::{comment, shell_word};
use crate::marks::summed;
use crate::naming::Scope;
use crate::scan::{Damage, Outline};
use crate::support::SUPPORT_FILE;
use crate::tokens::tokens;
use crate::{Destination, Framework, Result};

/// The number of tokens and the checksum of each framework's support code, as format 1 had it in every suite.
const OLD_SUPPORT: [(usize, &str); 5] =
    [(510, "14119bf9"), (397, "9afbc483"), (498, "fe70faf1"), (366, "f01fa987"), (518, "5ab9b117")];

#[derive(Clone, Default)]
pub(super) struct Frame {
    /// Where tests go.
    pub tests: usize,
    /// Where those that need a process of their own are run, and where the others. Criterion runs each where it stands.
    pub runs: Option<[usize; 2]>,
    /// Where what must come before the source goes.
    pub prelude: usize,
    /// The lines that include the source. `None` if it is linked.
    pub inclusion: Option<Range<usize>>,
    /// Whether the header is its runner.
    pub has_header: bool,
    /// The support code of format 1, if no person has changed that.
    pub old_support: Option<Range<usize>>,
}

/// Whether a text is a C suite, whoever has edited it.
pub fn is_suite(text: &str) -> bool {
    text.contains("pl_check") || text.contains(&format!("\"{SUPPORT_FILE}\""))
}

/// A file with no test.
pub(super) fn blank(program: &Program, destination: &Destination, framework: Framework) -> Result<String> {
    let (include, own) = (
        includable(destination.test_file, destination.source_file)?,
        super::command::argument(destination, destination.test_file),
    );
    let words = destination.flags.iter().chain([&own]).map(|it| shell_word(it));
    // Under another name, `main` may no longer run into its closing brace.
    let has_main = program.find("main").is_some_and(|at| at.unit == 0);
    let quiet = if has_main { "#pragma GCC diagnostic ignored \"-Wreturn-type\"\n\n" } else { "" };
    Ok(format!(
        "/* Tests for {}, written by pathlens.
 * It keeps them up to date, and leaves your edits alone. Build and run them from this folder:
 *
 *     cc {} {} && ./a.out
 */

{quiet}{}
{}
{}",
        comment(&include),
        Vec::from_iter(words).join(" "),
        framework.libraries().join(" "),
        inclusion(&include),
        framework.support(&Scope::new(program.main())),
        framework.main(),
    ))
}

fn inclusion(path: &str) -> String {
    format!("#define main {SOURCE_MAIN}\n#include \"{path}\"\n#undef main\n")
}

/// Whether a suite names a source in its command, as its own and not as one that its own needs.
pub(super) fn links(text: &str, source: &str) -> bool {
    let is_named =
        text.lines().next().is_some_and(|it| it.starts_with(&format!("/* Tests for {},", comment(source))));
    is_named
        && format!(" {} ", stated_arguments(text, text.find("*/").unwrap_or(0)))
            .contains(&format!(" {} ", shell_word(source)))
}

/// The text of a suite for a source that has moved, and that moves along with it. `with_header` if the header of its name has too.
pub fn moved_suite(
    text: &str,
    [old_suite, new_suite]: [&Path; 2],
    [old, new]: [&Path; 2],
    with_header: bool,
) -> String {
    let (old, new) = (relative(old_suite, old), relative(new_suite, new));
    let [old_name, new_name] = [old_suite, new_suite].map(|it| shell_word(&relative(it, it)));
    let (head, rest) = text.split_at(text.find("*/").unwrap_or(0));
    let head = head.replacen(&format!("for {},", comment(&old)), &format!("for {},", comment(&new)), 1);
    let head = [(shell_word(&old), shell_word(&new)), (old_name, new_name)]
        .iter()
        .fold(head, |head, (old, new)| head.replace(&format!(" {old} "), &format!(" {new} ")));
    let mut rest = rest.replace(&format!("\"{old}\""), &format!("\"{new}\""));
    let [old_header, new_header] = [old, new].map(|it| format!("{}.h", it.strip_suffix(".c").unwrap_or(&it)));
    if with_header {
        rest = rest.replace(&format!("\"{old_header}\""), &format!("\"{new_header}\""));
    }
    head + &rest
}

impl Frame {
    /// `included` is where the text includes the source, if it does.
    pub(super) fn new(
        text: &str,
        found: &Outline,
        included: Option<usize>,
        framework: Framework,
    ) -> std::result::Result<Self, Damage> {
        let has_own_checks = found.top_level_names.contains("pl_check");
        let start = included.or(found.includes.first().map(|it| it.1)).unwrap_or(0);
        if !has_own_checks && found.includes.iter().all(|it| it.0 != SUPPORT_FILE) {
            return Err((start, "the suite has to include \"pathlens.h\" below this"));
        }
        let (tests, runs) = match (found.main, found.report) {
            _ if framework == Framework::Criterion => (text.len(), None),
            (Some(main), Some(report)) if start < main => {
                let first =
                    found.runs.values().map(|it| it.start).filter(|it| *it > main).fold(report, usize::min);
                (main, Some([first, report]))
            }
            (main, _) => {
                let reason =
                    "the suite needs a `main` below the source's `#include`, ending in `return pl_report();`";
                return Err((main.unwrap_or(start), reason));
            }
        };
        let above = text[..start].trim_end().strip_suffix(&format!("#define main {SOURCE_MAIN}"));
        let prelude = above.map_or(start - line_before(text, start).len(), str::len);
        let inclusion = included.map(|at| {
            let end = line_range(text, at).end;
            prelude..if text[end..].starts_with("#undef main") { line_range(text, end).end } else { end }
        });
        let old_support =
            inclusion.as_ref().filter(|_| has_own_checks).and_then(|it| old_support(text, it.end));
        Ok(Self { tests, runs, prelude, inclusion, has_header: !has_own_checks, old_support })
    }
}

fn old_support(text: &str, start: usize) -> Option<Range<usize>> {
    let tokens = tokens(&text[start..]);
    let end = OLD_SUPPORT
        .iter()
        .find_map(|(count, sum)| Some(summed(&tokens, *count)).filter(|it| it.1 == *sum)?.0)?;
    let rest = line_range(text, start + end - 1);
    text[start + end..rest.end].trim().is_empty().then(|| start + tokens[0].start..rest.end)
}

impl Suite<'_> {
    /// Whether it is built with the source, as opposed to including that.
    pub fn is_linked(&self) -> bool {
        self.dialect == crate::layout::Dialect::C && self.frame.inclusion.is_none()
    }

    /// The `#include` lines for the headers that declare the source's functions. `None` if a suite that has only those
    /// might see other code than the source does.
    pub(super) fn public_headers(&self) -> Option<String> {
        let unit = self.program.main();
        let own = unit
            .symbols
            .iter()
            .filter(|it| it.is_public && it.function().is_some() && it.span.file.index() == 0);
        let headers = BTreeSet::from_iter(
            own.map(|it| it.declared_in).filter(|it| it.index() != 0 && !unit.file(*it).is_system),
        );
        let source = &unit.files[0].text;
        let is_configured = tokens(&source[..source.rfind("#include \"").unwrap_or(0)])
            .iter()
            .any(|it| it.text.replace(' ', "").starts_with("#define") && !it.text.contains("_SOURCE"));
        let is_plain = self.destination.source_file.extension().is_some_and(|it| it == "c")
            && self.program.find("main").is_none();
        let lines = headers.iter().map(|it| {
            Some(format!(
                "#include \"{}\"\n",
                includable(self.destination.test_file, &unit.file(*it).path).ok()?
            ))
        });
        lines.collect::<Option<String>>().filter(|it| {
            !it.is_empty() && is_plain && !is_configured && self.framework != Framework::Ceedling
        })
    }

    /// Has the file include the source, or only its headers, and puts the header in the place of old support code.
    pub(super) fn reframe(&mut self, links: bool) {
        let headers = self.public_headers().unwrap_or_default();
        match self.frame.inclusion.clone() {
            Some(lines) if links => self.edits.push((lines, headers)),
            None if !links => {
                let source = inclusion(&relative(self.destination.test_file, self.destination.source_file));
                let own = headers
                    .lines()
                    .filter_map(|line| self.text.find(line))
                    .map(|at| (line_range(&self.text, at), String::new()));
                let edits =
                    Vec::from_iter([(self.frame.prelude..self.frame.prelude, source)].into_iter().chain(own));
                self.edits.extend(edits);
            }
            _ => {}
        }
        if let Some(bytes) = self.frame.old_support.clone().filter(|_| self.migrates) {
            self.edits.push((bytes, self.framework.support(&Scope::new(self.program.main()))));
            self.frame.has_header = true;
        }
    }
}
