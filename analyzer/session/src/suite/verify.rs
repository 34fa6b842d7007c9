//! Whether a suite compiles once it is updated. The system's compiler is asked, since it is the one that will build it.

use std::io::{self, Seek, Write};
use std::ops::Range;
use std::path::Path;
use std::process::{Command, Stdio};

use pathlens_ir::SourceFile;
use pathlens_project::{Language, normalized, read};
use pathlens_testgen::{
    Error, Finish, SUPPORT_FILE, Suite, SuiteUpdate, applied, flag_and_path, joined_flags, lists_members,
    serves, support_update,
};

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
    /// The text for the header, if the one beside the suite is missing or stale.
    support: Option<&'static str>,
}

struct Complaint {
    /// `None` if it is about another file, which the message then names.
    line: Option<u32>,
    message: String,
}

impl<'a> Verifier<'a> {
    pub(super) fn new(suite: &Suite, file: &'a Path, existing: &'a str) -> Self {
        let stated = joined_flags(shlex::Shlex::new(&suite.stated_arguments()));
        let mut flags = Vec::from_iter(
            stated.into_iter().filter(|word| READING_FLAGS.iter().any(|flag| word.starts_with(flag))),
        );
        let is_flag =
            |word: &String| word.starts_with('-') && !word.starts_with("-l") && !word.starts_with("-Wl,");
        flags.extend(suite.command(false).unwrap_or_default().into_iter().filter(is_flag));
        Self { file, existing, flags, unedited: suite.unedited(), support: support(file) }
    }

    /// Gives an update its edits and its command. The suite is linked with its source if that compiles.
    pub(super) fn finish(&self, suite: &Suite, mends: bool, update: &mut SuiteUpdate) -> Result<(), Error> {
        let header = read(&self.file.with_file_name(SUPPORT_FILE)).unwrap_or_default();
        let lists_members = lists_members(self.support.unwrap_or(&header));
        let edits = |links| suite.edits(Finish { mends, links, lists_members });
        let compiles = |links| {
            edits(links).map(|it| self.compile(&applied(self.existing, &it)).ok().map(|it| it.is_empty()))
        };
        let links = match suite.may_link().then(|| compiles(true)).transpose()? {
            // An error that including the source does not mend is no reason to.
            Some(Some(false)) => suite.is_linked() && compiles(false)? != Some(true),
            Some(None) => suite.is_linked(),
            compiles => compiles.is_some(),
        };
        (update.edits, update.command) = (edits(links)?, suite.command(links)?);
        let text = applied(self.existing, &update.edits);
        // An earlier release's header will do for as long as its suite stays as it is.
        let will_do = update.edits.is_empty() && !header.trim().is_empty() && serves(&header, &text);
        update.support = self.support.filter(|_| !will_do && text.contains(&format!("\"{SUPPORT_FILE}\"")));
        Ok(())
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
        let (mut input, mut header) = (tempfile::tempfile()?, tempfile::NamedTempFile::new()?);
        header.write_all(self.support.unwrap_or_default().as_bytes())?;
        let own = self.support.map_or(SUPPORT_FILE.into(), |_| header.path().to_string_lossy());
        let text = text.replace(&format!("#include \"{SUPPORT_FILE}\""), &format!("#include \"{own}\""));
        let folder = self.file.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let stand_in = (!folder.is_dir()).then(tempfile::tempdir).transpose()?;
        let (text, flags) = match &stand_in {
            Some(_) => from_anywhere(folder, &text, &self.flags),
            None => (text, self.flags.clone()),
        };
        input.write_all(text.trim_end_matches('\u{1a}').as_bytes())?;
        input.rewind()?;
        let output = Command::new("cc")
            .args(["-fsyntax-only", "-fdiagnostics-color=never", "-Wimplicit-function-declaration"])
            .args(&flags)
            .args(["-x", "c", "-"])
            .current_dir(stand_in.as_ref().map_or(folder, |it| it.path()))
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

fn support(test_file: &Path) -> Option<&'static str> {
    let file = test_file.with_file_name(SUPPORT_FILE);
    support_update(&if file.exists() { read(&file).ok()? } else { "".into() })
}

/// A new suite and its flags, with no path that leads from its folder, which does not exist yet.
fn from_anywhere(folder: &Path, text: &str, flags: &[String]) -> (String, Vec<String>) {
    let whole = |path: &str| normalized(&folder.join(path)).display().to_string();
    let line = |line: &str| match line
        .strip_prefix("#include \"")
        .and_then(|it| it.strip_suffix('"'))
        .filter(|it| it.starts_with("../"))
    {
        Some(path) => format!("#include \"{}\"\n", whole(path)),
        None => format!("{line}\n"),
    };
    let flag = |word: &String| match flag_and_path(word).filter(|(_, path)| path.starts_with('.')) {
        Some((flag, path)) => format!("{flag}{}", whole(path)),
        None => word.clone(),
    };
    (text.lines().map(line).collect(), flags.iter().map(flag).collect())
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
