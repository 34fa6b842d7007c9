//! `test`: its flags, the files that it reads and writes, and what it prints.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use pathlens_project::{
    Error, Format, Language, Settings, Snapshot, TEST_FOLDERS, identity, is_generated, read, read_bytes,
    replace, test_files,
};
use pathlens_report::{count, listed};
use pathlens_session::{Analyzer, is_interrupted};
use pathlens_testgen::{SUPPORT_FILE, Skipped, SuiteRequest, SuiteUpdate, read_ktest};
use serde_json::{Value, json};

use crate::build_file::BuildTool;
use crate::commands::start;
use crate::status::{Failure, Status, status_if_clean};
use crate::test_file::TestFile;
use crate::{output, run, text};

/// Each try but the last has lost to a writer that got its way, so this many runs can share a suite.
const MOST_TRIES: usize = 64;
const NAMES_SHOWN: usize = 8;

#[derive(Clone, clap::Args)]
pub(crate) struct Options {
    /// The file to test, or a folder of them
    #[arg(value_name = "FILE|DIR")]
    file: PathBuf,
    /// The test file [default: tests/test_<stem>.c under the workspace root; for Mini, the source]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Only add a test that reaches this line
    #[arg(long, value_name = "N", conflicts_with = "affected")]
    line: Option<u32>,
    /// Write a test for every path, however many there are
    #[arg(long)]
    all_paths: bool,
    /// Also write a reproducer for each fault, to <test file's stem>_faults.c
    #[arg(long)]
    faults: bool,
    /// Change nothing, and exit with 1 if the tests are out of date
    #[arg(long)]
    check: bool,
    /// Then build and run the suite, and exit with 1 if a test fails
    #[arg(long, conflicts_with = "affected")]
    run: bool,
    /// Also write the file that adds the suites to this tool's build
    #[arg(long, value_name = "TOOL", conflicts_with = "affected")]
    register: Option<BuildTool>,
    /// Only list the tests that run any of the change since OLD, a file or a git revision
    #[arg(long, value_name = "OLD")]
    affected: Option<String>,
    /// Give a test to the input in this .ktest file, or to each in this folder (repeatable)
    #[arg(long, value_name = "PATH")]
    ktest: Vec<PathBuf>,
    /// Write each test's input to this folder, as a .ktest file
    #[arg(long, value_name = "DIR")]
    write_ktests: Option<PathBuf>,
}

pub(crate) fn test(options: &Options, flags: Settings) -> Result<Status, Failure> {
    let (analyzer, settings) = start(&options.file, flags, &Snapshot::default())?;
    let test = if options.file.is_dir() { test_folder } else { test_file };
    let (mut status, mut report) = test(&analyzer, options, &settings)?;
    if let Some((tool, report)) = options.register.zip(report.as_mut()).filter(|_| !is_interrupted()) {
        status = status.max(register(tool, report, options.check, &settings)?);
    }
    if let Some(report) = report.filter(|_| settings.format == Some(Format::Json)) {
        output::print_json(&report, false)?;
    }
    Ok(status)
}

/// For each folder that holds one of the report's C suites.
fn register(
    tool: BuildTool,
    report: &mut Value,
    only_checks: bool,
    settings: &Settings,
) -> Result<Status, Failure> {
    let suites = report["suites"].as_array().map_or(std::slice::from_ref(report), Vec::as_slice);
    let files = suites.iter().filter_map(|it| Some(resolved(it["file"].as_str()?.as_ref())));
    let files = files.filter(|it| it.exists() && !Language::of(it).is_self_contained());
    let (mut status, mut registered) = (Status::Clean, vec![]);
    for folder in BTreeSet::from_iter(files.filter_map(|it| Some(it.parent()?.to_owned()))) {
        let mut done = tool.register(&folder, only_checks)?;
        done.file = output::spelled_from_here(&done.file);
        let state = match (done.was_out_of_date, only_checks) {
            (false, _) => String::new(),
            (true, false) => format!("; your build needs {}", tool.inclusion(&done.file)),
            (true, true) => {
                status = Status::Failed;
                " (out of date; nothing was changed)".to_owned()
            }
        };
        if settings.format != Some(Format::Json) {
            output::print(&text::plain(&[format!(
                "{}: {}{state}",
                done.file.display(),
                count(done.suites, "suite")
            )]))?;
        }
        registered.push(json!({"file": done.file.to_string_lossy(), "suites": done.suites, "was_out_of_date": done.was_out_of_date}));
    }
    report["registered"] = registered.into();
    Ok(status)
}

/// Each source that is no test itself. One that fails does not stop the others.
fn test_folder(
    analyzer: &Analyzer,
    options: &Options,
    settings: &Settings,
) -> Result<(Status, Option<Value>), Failure> {
    let for_a_file = [
        ("--output", options.output.is_some()),
        ("--line", options.line.is_some()),
        ("--affected", options.affected.is_some()),
        ("--ktest", !options.ktest.is_empty()),
        ("--function", !settings.functions.is_empty()),
    ];
    if let Some((flag, _)) = for_a_file.into_iter().find(|(_, is_given)| *is_given) {
        return Err(Failure::NotForFolders(flag));
    }
    let is_test = |file: &PathBuf| {
        let mut folders = file.strip_prefix(&options.file).unwrap_or(file).parent().into_iter().flatten();
        folders.any(|folder| TEST_FOLDERS.iter().any(|it| folder == *it))
            || read(file).is_ok_and(|it| is_generated(&it))
    };
    let (mut worst, mut reports) = (Status::Clean, vec![]);
    for file in analyzer
        .sources(&options.file, &Snapshot::default())?
        .into_iter()
        .filter(|it| !is_test(it))
        .take_while(|_| !is_interrupted())
    {
        let source = file.display().to_string();
        let (status, report) = test_file(analyzer, &Options { file, ..options.clone() }, settings)
            .unwrap_or_else(|failure| {
                output::complain(&text::failure(&format!("{source}: {failure}")));
                (Status::CouldNotRun, Some(json!({"error": failure.to_string()})))
            });
        worst = status.max(worst);
        reports.extend(report.map(|mut report| {
            report["source"] = source.into();
            report
        }));
    }
    Ok((worst, Some(json!({"schema": 1, "suites": reports}))))
}

/// The exit status, and the report as JSON. As text, it is printed here.
fn test_file(
    analyzer: &Analyzer,
    options: &Options,
    settings: &Settings,
) -> Result<(Status, Option<Value>), Failure> {
    let as_json = settings.format == Some(Format::Json);
    let print = |lines: &[String]| if as_json { Ok(()) } else { output::print(&text::plain(lines)) };
    let problems = analyzer.source_problems(&options.file)?;
    output::complain(&text::problems(&problems.errors, &problems.warnings));
    let candidates = options.output.clone().map_or_else(|| test_files(&options.file, &[]), |file| vec![file]);
    let mut attempts =
        candidates.iter().map(|file| (file, attempt(analyzer, options, &resolved(file), as_json)));
    let is_taken = |result: &Result<_, Failure>| matches!(result, Err(Failure::NoTest(cause)) if cause.is_about_the_file());
    let Some(first) = attempts.next() else { return Ok((Status::Clean, None)) };
    let (file, updates) = if is_taken(&first.1) {
        attempts.find(|(_, result)| !is_taken(result)).unwrap_or(first)
    } else {
        first
    };
    let updates = updates?;
    let Some((update, faults)) = updates.split_first() else { return Ok((Status::Clean, None)) };
    let mut report = json!({"schema": 1, "file": file.to_string_lossy()});
    if let (Value::Object(all), Value::Object(more)) = (&mut report, json!(update)) {
        all.extend(more);
    }
    faults.iter().for_each(|faults| report["faults"] = json!(faults));
    if !problems.warnings.is_empty() {
        report["warnings"] = json!(problems.warnings);
    }
    for (update, file) in updates.iter().zip([file.clone(), faults_file(file)]) {
        let shown = if options.output.is_some() { file } else { output::spelled_from_here(&file) };
        print(&lines(update, &shown, options.check))?;
    }
    let mut status = status(&updates, options.check);
    if options.run && file.exists() && !is_interrupted() {
        let run = run::suite(&resolved(file), settings)?;
        print(&Vec::from_iter(run.output.lines().filter(|it| !it.starts_with("ok  ")).map(str::to_owned)))?;
        status = status.max(if run.passed { Status::Clean } else { Status::Failed });
        report["run"] = json!(run);
    }
    Ok((status, Some(report)))
}

/// It also tells of what keeps the tests from being checked.
fn status(updates: &[SuiteUpdate], only_checks: bool) -> Status {
    if only_checks && updates.iter().any(SuiteUpdate::is_out_of_date) {
        return Status::Failed;
    }
    let obstacles: Vec<_> = updates.iter().filter_map(|update| update.obstacle.as_deref()).collect();
    let tell = if only_checks { text::failure } else { text::warning };
    obstacles.iter().for_each(|obstacle| output::complain(&tell(obstacle)));
    let late = updates.iter().flat_map(|update| &update.timed_out).map(String::as_str);
    if only_checks && !obstacles.is_empty() {
        Status::CouldNotRun
    } else {
        status_if_clean(late, only_checks)
    }
}

/// The update to a test file, and then any to its reproducers.
fn attempt(
    analyzer: &Analyzer,
    options: &Options,
    file: &Path,
    as_json: bool,
) -> Result<Vec<SuiteUpdate>, Failure> {
    if let Some(old) = &options.affected {
        let names = analyzer.affected_tests(&options.file, old, file)?;
        if as_json {
            output::print_json(&json!({"schema": 1, "affected": names}), false)?
        } else {
            output::print(&text::plain(&names))?
        }
        return Ok(vec![]);
    }
    let seeds = options.ktest.iter().map(|path| ktests(path)).collect::<Result<Vec<_>, _>>()?.concat();
    let seeds = seeds.iter().map(|path| {
        let bad = |cause: String| Error::Unreadable { path: path.clone(), cause };
        read_ktest(&read_bytes(path).map_err(|cause| bad(cause.to_string()))?)
            .map_err(|cause| bad(cause.into()))
    });
    let request = SuiteRequest {
        all_paths: options.all_paths,
        only_checks: options.check,
        seeds: seeds.collect::<Result<_, _>>()?,
        ..SuiteRequest::default()
    };
    for _ in 0..MOST_TRIES {
        let planned = plan(analyzer, options, file, &request)?;
        if options.check || write(&planned)? {
            let updates: Vec<_> = planned.into_iter().map(|(_, update)| update).collect();
            if let Some(folder) = options.write_ktests.as_ref().filter(|_| !options.check) {
                updates.iter().flat_map(|update| &update.inputs).try_for_each(|(name, bytes)| {
                    replace(&folder.join(format!("{}.ktest", name.replace(['/', '\\'], "_"))), bytes)
                })?;
            }
            return Ok(updates);
        }
        if is_interrupted() {
            break;
        }
    }
    Err(Error::Unwritable { path: file.to_owned(), cause: "it was changed in the meantime".into() }.into())
}

fn plan(
    analyzer: &Analyzer,
    options: &Options,
    file: &Path,
    request: &SuiteRequest,
) -> Result<Vec<(TestFile, SuiteUpdate)>, Failure> {
    let files = [(file.to_owned(), false), (faults_file(file), true)];
    let plan = |(file, reproduces_faults): (PathBuf, bool)| {
        let mut existing = TestFile::read(&file)?;
        if let Some(moved) = existing
            .text
            .is_empty()
            .then(|| analyzer.moved_suite(&options.file, &file))
            .flatten()
            .filter(|_| !reproduces_faults)
        {
            existing.inherit(moved)?;
        }
        let update = match options.line.filter(|_| !reproduces_faults) {
            Some(line) => analyzer.add_test_at_line((&options.file, line), (&file, &existing.text))?,
            None => {
                let (source, request) = (
                    (&*options.file, read(&options.file)?),
                    SuiteRequest { reproduces_faults, ..request.clone() },
                );
                analyzer.update_suite(source, (&file, &existing.text), &Snapshot::default(), &request)?
            }
        };
        let moved_from =
            existing.former.as_ref().map(|it| output::spelled_from_here(&it.path).display().to_string());
        Ok((existing, SuiteUpdate { moved_from, ..update }))
    };
    files.into_iter().take(1 + usize::from(options.faults)).map(plan).collect()
}

/// Says whether the files were still as the plan found them. If not, it writes none.
fn write(planned: &[(TestFile, SuiteUpdate)]) -> Result<bool, Error> {
    let changed: Vec<_> = planned.iter().filter(|(_, update)| update.has_edits()).collect();
    let _lock = changed.first().and_then(|(file, _)| file.lock());
    for (file, _) in &changed {
        if !file.is_current()? {
            return Ok(false);
        }
    }
    for (file, update) in changed {
        if let Some(text) = update.support {
            replace(&file.path.with_file_name(SUPPORT_FILE), text.as_bytes())?;
        }
        file.edit(&update.edits)?;
    }
    Ok(true)
}

fn lines(update: &SuiteUpdate, file: &Path, only_checks: bool) -> Vec<String> {
    let told = |verb: &str, tests: &[Skipped]| {
        let mut counts: BTreeMap<_, usize> = BTreeMap::new();
        tests.iter().for_each(|it| *counts.entry((&it.function, &it.reason)).or_default() += 1);
        let line = |((name, reason), number)| format!("{verb} {} of {name}: {reason}", count(number, "test"));
        counts.into_iter().map(line).collect::<Vec<_>>()
    };
    let skipped = [told("left out", &update.skipped), told("did not check", &update.unchecked)].concat();
    let stale = Vec::from_iter(update.changed_functions.iter().map(String::as_str));
    let state = match &stale[..] {
        _ if !only_checks || !update.is_out_of_date() => String::new(),
        [] => " (out of date; nothing was changed)".to_owned(),
        names => format!(" (out of date for {}; nothing was changed)", listed(names, NAMES_SHOWN)),
    };
    let moved = update.moved_from.iter().map(|old| format!("{old} moves along with its source"));
    let migrated =
        update.migrated.then(|| format!("migrated to format 2, with its support code in {SUPPORT_FILE}"));
    let summary = format!("{}: {}{state}", file.display(), update.summary());
    update
        .changes
        .iter()
        .flat_map(|change| change.lines())
        .chain(skipped)
        .chain(moved)
        .chain(migrated)
        .chain([summary])
        .collect()
}

fn faults_file(file: &Path) -> PathBuf {
    file.with_file_name(format!("{}_faults.c", file.file_stem().unwrap_or_default().display()))
}

/// With the links in it followed, as far as it exists, so that `..` in an `#include` means what it seems to.
fn resolved(file: &Path) -> PathBuf {
    let absolute = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    match (absolute.exists(), absolute.parent().zip(absolute.file_name())) {
        (false, Some((folder, name))) => resolved(folder).join(name),
        _ => identity(&absolute),
    }
}

fn ktests(path: &Path) -> Result<Vec<PathBuf>, Error> {
    let Ok(entries) = path.read_dir() else { return Ok(vec![path.to_owned()]) };
    let mut files: Vec<_> = entries
        .flatten()
        .map(|it| it.path())
        .filter(|it| it.extension().is_some_and(|it| it == "ktest"))
        .collect();
    files.sort();
    let none = || Error::Unreadable { path: path.to_owned(), cause: "it holds no `.ktest` file".into() };
    Some(files).filter(|files| !files.is_empty()).ok_or_else(none)
}
