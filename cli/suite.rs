//! `test`: its flags, the files that it reads and writes, and what it prints.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use pathlens_workspace::{
    Analyzer, Error, Format, NoTest, Settings, Snapshot, SuiteRequest, SuiteUpdate, count, identity, read,
    read_bytes, read_ktest, replace, spelled_from, test_files,
};
use serde_json::json;

use crate::commands::{FOUND_FAULTS, Failure, start};
use crate::test_file::TestFile;
use crate::{output, text};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The file to test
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

pub(crate) fn test(options: &Options, flags: Settings) -> Result<ExitCode, Failure> {
    let (analyzer, settings) = start(&options.file, flags, &Snapshot::default())?;
    let as_json = settings.format == Some(Format::Json);
    let candidates = options.output.clone().map_or_else(|| test_files(&options.file, &[]), |file| vec![file]);
    let mut attempts =
        candidates.iter().map(|file| (file, attempt(&analyzer, options, &resolved(file), as_json)));
    let is_taken = |result: &Result<_, Failure>| matches!(result, Err(Failure::NoTest(cause)) if cause.is_about_the_file());
    let Some(first) = attempts.next() else { return Ok(ExitCode::SUCCESS) };
    let (file, updates) = if is_taken(&first.1) {
        attempts.find(|(_, result)| !is_taken(result)).unwrap_or(first)
    } else {
        first
    };
    let updates = updates?;
    let Some((update, faults)) = updates.split_first() else { return Ok(ExitCode::SUCCESS) };
    if as_json {
        let mut report = json!({"schema": 1, "file": file.to_string_lossy()});
        report
            .as_object_mut()
            .into_iter()
            .zip(json!(update).as_object())
            .for_each(|(all, more)| all.extend(more.clone()));
        faults.iter().for_each(|faults| report["faults"] = json!(faults));
        output::print_json(&report, false)?;
    } else {
        for (update, file) in updates.iter().zip([file.clone(), faults_file(file)]) {
            let shown = options
                .output
                .as_ref()
                .map_or_else(|| spelled_from(&identity(Path::new(".")), &file), |_| file.clone());
            output::print(&text::plain(&lines(update, &shown, options.check)))?;
        }
    }
    let is_stale = options.check && updates.iter().any(SuiteUpdate::is_out_of_date);
    Ok(if is_stale { FOUND_FAULTS.into() } else { ExitCode::SUCCESS })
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
        seeds: seeds.collect::<Result<_, _>>()?,
        ..SuiteRequest::default()
    };
    let mut planned = vec![];
    for (file, reproduces_faults) in [(file.to_owned(), false), (faults_file(file), true)]
        .into_iter()
        .take(1 + usize::from(options.faults))
    {
        let existing = TestFile::read(&file)?;
        let update = match options.line.filter(|_| !reproduces_faults) {
            Some(line) => at_line(analyzer, &options.file, line, (&file, &existing.text))?,
            None => {
                let (source, request) = (
                    (&*options.file, read(&options.file)?),
                    SuiteRequest { reproduces_faults, ..request.clone() },
                );
                analyzer.update_suite(source, (&file, &existing.text), &Snapshot::default(), &request)?
            }
        };
        planned.push((existing, update));
    }
    let mut updates = vec![];
    for (existing, update) in planned {
        if !options.check && !update.edits.is_empty() {
            existing.edit(&update.edits)?;
        }
        for folder in options.write_ktests.iter().filter(|_| !options.check) {
            update.inputs.iter().try_for_each(|(name, bytes)| {
                replace(&folder.join(format!("{}.ktest", name.replace(['/', '\\'], "_"))), bytes)
            })?;
        }
        updates.push(update);
    }
    Ok(updates)
}

fn at_line(
    analyzer: &Analyzer,
    source: &Path,
    line: u32,
    (file, existing): (&Path, &str),
) -> Result<SuiteUpdate, NoTest> {
    let mut update = SuiteUpdate::default();
    match analyzer.test_at_line(source, line)?.insertions(file, existing) {
        Err(NoTest::AlreadyThere(_)) => update.tests.kept = 1,
        insertions => {
            (update.edits, update.tests.added) =
                (insertions?.into_iter().map(|(at, text)| (at..at, text)).collect(), 1)
        }
    }
    Ok(update)
}

fn lines(update: &SuiteUpdate, file: &Path, only_checks: bool) -> Vec<String> {
    let mut skipped: BTreeMap<_, usize> = BTreeMap::new();
    update.skipped.iter().for_each(|it| *skipped.entry((&it.function, &it.reason)).or_default() += 1);
    let skipped = skipped
        .into_iter()
        .map(|((name, reason), number)| format!("left out {} of {name}: {reason}", count(number, "test")));
    let state =
        if only_checks && update.is_out_of_date() { " (out of date; nothing was changed)" } else { "" };
    let summary = format!("{}: {}{state}", file.display(), update.summary());
    update.changes.iter().flat_map(|change| change.lines()).chain(skipped).chain([summary]).collect()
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
