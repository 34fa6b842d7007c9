//! What an update does to a suite, as the user reads it.

use std::ops::Range;

use serde::Serialize;

use crate::reading::subject_of;

/// The edits that bring a suite up to date, and what they amount to.
#[derive(Debug, Default, Serialize)]
pub struct SuiteUpdate {
    /// How many are kept, repaired, removed and added.
    pub tests: TestCounts,
    /// The tests that are repaired or removed, and those that are out of date but left alone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<TestChange>,
    /// One for each test that was wanted and cannot be written rightly.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<Skipped>,
    /// One for each test that stays though it could not be run, unless `obstacle` says why for all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<Skipped>,
    /// Why the updated file does not compile, or its tests could not be checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<String>,
    /// The functions that the clock cut short, so that they may lack tests.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub timed_out: Vec<String>,
    /// The functions whose tests are added to, repaired, removed or outdated.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed_functions: Vec<String>,
    /// The file that the suite was in, before its source got another name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
    /// Whether the suite was of format 1, and is written anew.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub migrated: bool,
    /// How many were analyzed, and how many of those have tests.
    pub functions: FunctionCounts,
    /// The arguments of `cc`, in the test file's folder.
    pub command: Vec<String>,
    /// What to replace in the file, in order.
    #[serde(skip)]
    pub edits: Vec<(Range<usize>, String)>,
    /// The text for the header beside the file, if that has to be written.
    #[serde(skip)]
    pub support: Option<&'static str>,
    /// Each test's name, and its input as a `.ktest` file.
    #[serde(skip)]
    pub inputs: Vec<(String, Vec<u8>)>,
}

#[derive(Debug, Default, Serialize)]
pub struct TestCounts {
    pub kept: usize,
    pub repaired: usize,
    pub removed: usize,
    pub added: usize,
    #[serde(skip_serializing_if = "is_zero")]
    pub unchecked: usize,
}

#[derive(Debug, Default, Serialize)]
pub struct FunctionCounts {
    pub analyzed: usize,
    pub tested: usize,
}

/// What becomes of one test that was there.
#[derive(Debug, Serialize)]
pub struct TestChange {
    /// Its name.
    pub test: String,
    /// `repaired`, `removed`, `renamed` or `outdated`.
    pub change: &'static str,
    /// Why, unless it is repaired.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// The statements that only the old test has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<String>,
    /// Those that only the new test has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
}

/// A test that is left out, or left alone.
#[derive(Debug, Serialize)]
pub struct Skipped {
    /// The one that it would test.
    pub function: String,
    /// What keeps it from being sure to pass.
    pub reason: String,
}

impl SuiteUpdate {
    /// `4 kept · 1 repaired · 0 removed · 1 added`.
    pub fn summary(&self) -> String {
        let TestCounts { kept, repaired, removed, added, unchecked } = self.tests;
        let rest = if unchecked > 0 { format!(" · {unchecked} not checked") } else { String::new() };
        format!("{kept} kept · {repaired} repaired · {removed} removed · {added} added{rest}")
    }

    pub(super) fn note_change_in(&mut self, function: &str) {
        if !self.changed_functions.iter().any(|it| it == function) {
            self.changed_functions.push(function.to_owned());
        }
    }

    /// Whether there is anything to change, or a person's test no longer holds.
    pub fn is_out_of_date(&self) -> bool {
        self.has_edits() || !self.changes.is_empty()
    }

    /// Whether any file is to be written.
    pub fn has_edits(&self) -> bool {
        !self.edits.is_empty() || self.support.is_some() || self.moved_from.is_some()
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl TestChange {
    /// Changed expectations come first, since they may be regressions.
    pub(super) fn rank(&self) -> usize {
        let inputs = |lines: &[String]| Vec::from_iter(lines.iter().map(|it| subject_of(it).to_owned()));
        match self.change {
            "repaired" => usize::from(inputs(&self.before) != inputs(&self.after)),
            "outdated" => 0,
            "removed" => 2,
            _ => 3,
        }
    }

    pub(super) fn new(test: &str, change: &'static str, reason: &str, [old, new]: [&[String]; 2]) -> Self {
        let is_same = |one: &str, other: &str| {
            one.split_whitespace().flat_map(str::chars).eq(other.split_whitespace().flat_map(str::chars))
        };
        let only_in = |own: &[String], other: &[String]| {
            own.iter().filter(|line| !other.iter().any(|it| is_same(it, line))).cloned().collect()
        };
        let (test, reason) = (test.to_owned(), reason.to_owned());
        Self { test, change, reason, before: only_in(old, new), after: only_in(new, old) }
    }

    /// A heading, then the old statements and the new.
    pub fn lines(&self) -> Vec<String> {
        let reason = if self.reason.is_empty() { String::new() } else { format!(": {}", self.reason) };
        let signed = [("-", &self.before), ("+", &self.after)]
            .into_iter()
            .flat_map(|(sign, lines)| lines.iter().map(move |line| format!("  {sign} {line}")));
        std::iter::once(format!("{} {}{reason}", self.change, self.test)).chain(signed).collect()
    }
}
