//! A test for the code under the cursor.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use pathlens_change::{Means, Version, analyze};
use pathlens_ir::{Program, SymbolRef, on_large_stack};
use pathlens_project::{Linked, Snapshot, chosen_functions, identity, read};
use pathlens_report::describe::alone;
use pathlens_report::{Analyzed, Change, FunctionReport, Subject};
use pathlens_search::{self as search, Stop, replay};
use pathlens_testgen::{Case, Destination, Goal, Suite, SuiteUpdate};

use super::verify::Verifier;
use super::{framework, open_suite, source_flags};
use crate::analyzer::Analyzer;
use crate::provenance::Provenance;

/// A path of the present version, ready to be written as a test.
pub struct ChosenTest {
    program: Arc<Program>,
    function: SymbolRef,
    path: search::Path,
    linked: Arc<Linked>,
}

/// Why there is no test for a place.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum NoTest {
    #[error("the file has an error on line {0}, so its tests would not build")]
    SourceHasError(u32),
    #[error("the function is not analyzed: {0}")]
    NotAnalyzed(String),
    #[error("the test would not build: {0}")]
    CannotBuild(String),
    #[error("this input faults, so no passing test can be written for it")]
    Faults,
    #[error("no code runs here")]
    NoCode,
    #[error(transparent)]
    Unreached(#[from] pathlens_testgen::Unreached),
    #[error("its path already has the test `{0}`")]
    AlreadyThere(String),
    #[error(transparent)]
    NotWritten(#[from] pathlens_testgen::Error),
    #[error("no function named `{0}` is defined")]
    NoSuchFunction(String),
    #[error("the test file is written for `{0}`, not `{1}`; name another with --output")]
    OtherFramework(&'static str, &'static str),
    #[error(transparent)]
    Unreadable(#[from] crate::Error),
    #[error("internal error: {0}")]
    Internal(String),
}

impl From<pathlens_project::Error> for NoTest {
    fn from(error: pathlens_project::Error) -> Self {
        Self::Unreadable(error.into())
    }
}

impl NoTest {
    /// Whether another file could take the test.
    pub fn is_about_the_file(&self) -> bool {
        matches!(self, Self::NotWritten(pathlens_testgen::Error::Refused { .. }))
    }
}

impl Analyzer {
    /// Chooses a path that runs the code at a byte of the function's file, a changed one if it can.
    /// If no listed path does, it explores toward that code.
    pub fn test_at(
        &self,
        report: &FunctionReport,
        offset: usize,
        canceled: &Arc<AtomicBool>,
    ) -> Result<ChosenTest, NoTest> {
        on_large_stack(|| self.choose(report, offset as u32, canceled)).map_err(NoTest::Internal)?
    }

    /// The same for the first code on a line of a file on disk.
    pub(super) fn test_at_line(&self, source: &Path, line: u32) -> Result<ChosenTest, NoTest> {
        let (source, snapshot) = (identity(source), Snapshot::default());
        let linked = self.link(&source, read(&source)?, &snapshot)?;
        let (program, file) = (&linked.program, &linked.program.main().files[0]);
        let holds_line = |at: &SymbolRef| {
            let span = program.function(*at).map(|body| body.source.span());
            span.is_some_and(|span| (file.line(span.start)..=file.line(span.end)).contains(&line))
        };
        require_no_error(program)?;
        let function = chosen_functions(program, &[]).into_iter().find(holds_line).ok_or(NoTest::NoCode)?;
        let (limits, canceled) = (&linked.settings.limits(), Stop::interruption().clone());
        let report = on_large_stack(|| {
            let stop = limits.stop(&canceled);
            let analysis =
                analyze(Version { program, function }, &[], Means::new(&limits.budget, &stop, self.cache()));
            let found = self.stowage().stow(
                Analyzed::new(program, function, analysis),
                Default::default(),
                Default::default(),
            );
            Provenance::finish(alone(&found, limits), &linked, limits.clone())
        });
        let text = file.line_text(line);
        let offset = file.line_start(line) as usize + text.len() - text.trim_start().len();
        self.test_at(&report.map_err(NoTest::Internal)?, offset, &canceled)
    }

    /// The input on which the edit changed the function's behavior, with its present outcome.
    pub fn witness_test(&self, report: &FunctionReport) -> Result<ChosenTest, NoTest> {
        let (analyzed, path) =
            report.witness().and_then(|witness| witness.path.as_deref()).ok_or(NoTest::NoCode)?;
        let test = ChosenTest::new(report, path.clone())?;
        Ok(ChosenTest {
            program: analyzed.program.clone(),
            function: analyzed.function,
            path: path.clone(),
            ..test
        })
    }

    /// The test for a listed path, or for the witness.
    pub fn test_of(
        &self,
        report: &FunctionReport,
        subject: Subject,
        canceled: &Arc<AtomicBool>,
    ) -> Result<ChosenTest, NoTest> {
        match subject {
            Subject::Path(index) => {
                on_large_stack(|| ChosenTest::listed(report, index, canceled)).map_err(NoTest::Internal)?
            }
            Subject::Witness if report.witness().is_some_and(|it| it.has_path()) => self.witness_test(report),
            Subject::Witness | Subject::Fault(_) => Err(NoTest::Faults),
        }
    }

    fn choose(
        &self,
        report: &FunctionReport,
        offset: u32,
        canceled: &Arc<AtomicBool>,
    ) -> Result<ChosenTest, NoTest> {
        let not_analyzed = || NoTest::NotAnalyzed(report.reason.clone().unwrap_or_default());
        let analyzed = &report.analyzed.as_ref().ok_or_else(not_analyzed)?.open();
        let linked = &Provenance::of(report).ok_or_else(not_analyzed)?.linked;
        let (program, function) = (&analyzed.program, analyzed.function);
        let body = program.function(function).ok_or_else(not_analyzed)?;
        let goal =
            Goal::at(program.key(function), body, &report.location.file, offset).ok_or(NoTest::NoCode)?;
        let is_changed =
            |index: usize| matches!(report.paths.marks[index].change, Some(Change::New | Change::Invalid));
        let listed = goal
            .best(analyzed.exploration(), is_changed)
            .into_iter()
            .map(|index| ChosenTest::listed(report, index, canceled));
        let searched = std::iter::once_with(|| {
            match goal.search(analyzed, &linked.settings.limits(), canceled, self.cache()) {
                Ok(paths) => Vec::from_iter(paths.into_iter().map(|path| ChosenTest::new(report, path))),
                Err(reason) => vec![Err(reason.into())],
            }
        });
        let mut refusal = None;
        for test in listed.chain(searched.flatten()) {
            match test.and_then(ChosenTest::if_writable) {
                Ok(test) => return Ok(test),
                Err(reason @ (NoTest::NotWritten(_) | NoTest::Internal(_))) => {
                    refusal = refusal.or(Some(reason))
                }
                Err(reason) => return Err(refusal.unwrap_or(reason)),
            }
        }
        Err(refusal.unwrap_or(NoTest::NoCode))
    }
}

impl ChosenTest {
    /// The listed test may have been found in an earlier version, whose types are gone, so it is run again.
    fn listed(report: &FunctionReport, index: usize, canceled: &Arc<AtomicBool>) -> Result<Self, NoTest> {
        let lost = || NoTest::Internal("the path's input no longer runs to its end".to_owned());
        let (analyzed, Provenance { limits, .. }) =
            report.analyzed.as_ref().zip(Provenance::of(report)).ok_or_else(lost)?;
        let analyzed = analyzed.open();
        let listed = &analyzed.exploration().paths[index];
        let run = |test: &search::Test| {
            let path = replay(
                &analyzed.program,
                analyzed.function,
                &test.seed,
                &limits.again(2.0, &limits.stop(canceled)),
            );
            Self::new(report, path.ok_or_else(lost)?)
        };
        let built = listed.real.as_deref().filter(|it| it.seed.scene().is_some());
        built
            .and_then(|it| run(it).and_then(Self::if_writable).ok())
            .map_or_else(|| run(&listed.tests[0]), Ok)
    }

    fn new(report: &FunctionReport, path: search::Path) -> Result<Self, NoTest> {
        let not_analyzed = || NoTest::NotAnalyzed(report.reason.clone().unwrap_or_default());
        let (analyzed, Provenance { linked, limits, .. }) =
            report.analyzed.as_ref().zip(Provenance::of(report)).ok_or_else(not_analyzed)?;
        let (program, function) = (analyzed.program.clone(), analyzed.function);
        require_no_error(&program)?;
        linked.test_flags().map_err(NoTest::CannotBuild)?;
        let again = program.as_included().filter(|_| path.tests[0].caveat.is_some()).and_then(|included| {
            let stop = limits.stop(Stop::interruption());
            let path = on_large_stack(|| replay(&included, function, &path.tests[0].seed, &stop)).ok()??;
            Some((included.into(), path))
        });
        let (program, path) = again.unwrap_or((program, path));
        Ok(Self { program, function, path, linked: linked.clone() })
    }

    /// Tries it in a suite of its own.
    fn if_writable(self) -> Result<Self, NoTest> {
        let source = &self.program.main().files[0].path;
        match self
            .with_suite(&source.with_file_name("test.c"), "", |suite| suite.write(&self.case()).map(drop))
        {
            Err(reason @ NoTest::NotWritten(pathlens_testgen::Error::Unwritable(_))) => Err(reason),
            _ => Ok(self),
        }
    }

    fn case(&self) -> Case<'_> {
        Case { program: &self.program, function: self.function, path: &self.path }
    }

    /// What adds it to a test file whose text is `existing`. No other test changes.
    pub fn addition(&self, test_file: &Path, existing: &str) -> Result<SuiteUpdate, NoTest> {
        let add = |mut suite: Suite| {
            let ((name, is_new), mut update) = (suite.add_once(&self.case())?, SuiteUpdate::default());
            update.tests.added = 1;
            is_new
                .then(|| Verifier::new(&suite, test_file, existing).finish(&suite, false, &mut update))
                .transpose()?;
            Ok(if is_new { Ok(update) } else { Err(NoTest::AlreadyThere(name)) })
        };
        self.with_suite(test_file, existing, add)?
    }

    pub(crate) fn with_suite<T: Send>(
        &self,
        test_file: &Path,
        existing: &str,
        work: impl FnOnce(Suite) -> Result<T, pathlens_testgen::Error> + Send,
    ) -> Result<T, NoTest> {
        let source_file = &self.program.main().files[0].path;
        let (framework, own_flags) = framework(&self.linked, test_file, existing);
        let destination = Destination {
            test_file,
            source_file,
            flags: &[source_flags(&self.linked, test_file)?, own_flags].concat(),
        };
        let open = || work(open_suite(&self.program, destination, existing, framework)?);
        Ok(on_large_stack(open).map_err(NoTest::Internal)??)
    }
}

pub(crate) fn require_no_error(program: &Program) -> Result<(), NoTest> {
    let error = program.main().problems.iter().find(|it| it.is_error && it.span.file.index() == 0);
    error.map_or(Ok(()), |error| Err(NoTest::SourceHasError(program.main().line(error.span))))
}
