//! Whether a suite compiles once it is updated. The system's compiler is asked, since it is the one that will build it.

use std::io::{self, Seek, Write};
use std::ops::Range;
use std::path::Path;
use std::process::{Command, Stdio};

use pathlens_ir::SourceFile;
use pathlens_project::Language;
use pathlens_testgen::{Error, Suite, applied};

/// The flags that are taken from a suite's own command. They can only make a compiler read.
const READING_FLAGS: [&str; 6] = ["-I", "-D", "-U", "-isystem", "-iquote", "-include"];
/// How GCC's and Clang's messages on syntax start.
const SYNTAX: [&str; 8] = [
    "expected ",
    "stray ",
    "extraneous ",
    "missing terminating",
    "unterminated ",
    "invalid preprocessing",
    "#endif without",
    "#else without",
];

pub(super) struct Verifier<'a> {
    file: &'a Path,
    existing: &'a str,
    flags: Vec<String>,
    unedited: Vec<Range<usize>>,
}

struct Complaint {
    /// `None` if it is about another file, which the message then names.
    line: Option<u32>,
    message: String,
}

impl<'a> Verifier<'a> {
    pub(super) fn new(suite: &Suite, file: &'a Path, existing: &'a str) -> Self {
        let mut stated = shlex::Shlex::new(&suite.stated_arguments()).collect::<Vec<_>>().into_iter();
        let mut flags = vec![];
        while let Some(word) = stated.next() {
            match READING_FLAGS.iter().find(|flag| word.starts_with(**flag)) {
                Some(flag) if word == *flag => flags.extend(stated.next().map(|value| word + &value)),
                Some(_) => flags.push(word),
                None => {}
            }
        }
        let is_flag = |word: &String| word.starts_with('-') && !word.starts_with("-l");
        flags.extend(suite.command().into_iter().filter(is_flag));
        Self { file, existing, flags, unedited: suite.unedited() }
    }

    /// Why the file does not compile after these edits. A syntax error in a person's own text is an `Err`.
    pub(super) fn obstacle(&self, edits: &[(Range<usize>, String)]) -> Result<Option<String>, Error> {
        if self.existing.trim().is_empty() {
            return Ok(None);
        }
        let updated = SourceFile::new(self.file.to_owned(), applied(self.existing, edits).into(), false);
        let complaints = match Language::of(self.file) {
            Language::Mini => of_blocks(&updated),
            Language::C => match self.compile(&updated.text) {
                Ok(complaints) => complaints,
                Err(cause) => {
                    return Ok(Some(format!("`cc` could not be run to compile the suite: {cause}")));
                }
            },
        };
        let Some(first) = complaints.first() else { return Ok(None) };
        let syntax = complaints.iter().filter(|it| SYNTAX.iter().any(|start| it.message.starts_with(start)));
        let own = syntax.filter(|_| first.line.is_some()).find_map(|complaint| {
            let at = before(edits, updated.line_start(complaint.line?) as usize)?;
            (!self.unedited.iter().any(|bytes| bytes.contains(&at))).then_some((at, complaint))
        });
        if let Some((at, complaint)) = own {
            let line = SourceFile::new(self.file.to_owned(), self.existing.into(), false).line(at as u32);
            let (file, reason) = (self.file.to_owned(), complaint.message.clone());
            return Err(Error::Damaged { file, line: line as usize, reason });
        }
        let place = first.line.map(|line| format!("{}:{line}: ", self.file.display())).unwrap_or_default();
        Ok(Some(format!("the suite does not compile: {place}{}", first.message)))
    }

    fn compile(&self, text: &str) -> io::Result<Vec<Complaint>> {
        let mut input = tempfile::tempfile()?;
        input.write_all(text.trim_end_matches('\u{1a}').as_bytes())?;
        input.rewind()?;
        let output = Command::new("cc")
            .args(["-fsyntax-only", "-fdiagnostics-color=never", "-Wimplicit-function-declaration"])
            .args(&self.flags)
            .args(["-x", "c", "-"])
            .current_dir(self.file.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new(".")))
            .env("LC_ALL", "C")
            .stdin(input)
            .stdout(Stdio::null())
            .output()?;
        let log = String::from_utf8_lossy(&output.stderr);
        let mut complaints = complaints(&log);
        if complaints.is_empty() && !output.status.success() {
            complaints
                .push(Complaint { line: None, message: log.lines().next().unwrap_or("`cc` failed").into() });
        }
        Ok(complaints)
    }
}

/// The errors, and the suite's calls to functions that are not declared, which older compilers leave to the linker.
fn complaints(log: &str) -> Vec<Complaint> {
    let (mut all, mut is_about_last) = (Vec::<Complaint>::new(), false);
    for text in log.lines().filter(|text| !text.starts_with(' ')) {
        let line = text.strip_prefix("<stdin>:").and_then(|rest| rest.split(':').next()?.parse().ok());
        let undeclared = text
            .split_once("warning: ")
            .filter(|(_, message)| line.is_some() && message.ends_with("[-Wimplicit-function-declaration]"));
        if let Some((_, message)) = undeclared.or(text.split_once("error: ")) {
            all.push(Complaint { line, message: if line.is_some() { message } else { text }.into() });
            is_about_last = true;
        } else if text.contains("warning: ") {
            is_about_last = false;
        } else if let Some(last) =
            all.last_mut().filter(|_| is_about_last && text.contains("in expansion of"))
        {
            last.line = line.or(last.line);
        }
    }
    all
}

fn of_blocks(file: &SourceFile) -> Vec<Complaint> {
    let (_, blocks) = pathlens_mini::compile_with_tests(&file.path, file.text.clone());
    let problems = blocks.into_iter().filter_map(|block| block.function.err());
    problems.map(|it| Complaint { line: Some(file.line(it.span.start)), message: it.message }).collect()
}

/// Where an offset of the edited text was. `None` within new text.
fn before(edits: &[(Range<usize>, String)], mut at: usize) -> Option<usize> {
    let mut end = 0;
    for (bytes, new) in edits {
        let Some(past) = at.checked_sub(bytes.start.saturating_sub(end)) else { break };
        (at, end) = (past.checked_sub(new.len())?, bytes.end.max(end));
    }
    Some(end + at)
}
