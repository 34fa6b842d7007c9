//! The suite of a source that has been renamed or moved.

use std::path::{Path, PathBuf};

use pathlens_project::{Snapshot, identity, read, source_files, tested_source};
use pathlens_testgen::{Destination, Framework, moved_suite};

use super::open_suite;
use crate::analyzer::Analyzer;

/// One whose source is gone.
pub struct MovedSuite {
    /// Where it is.
    pub file: PathBuf,
    /// Its text for the new source and the new test file.
    pub text: String,
}

impl Analyzer {
    /// The suite in a test file's folder whose source is gone, and most of whose functions this source defines.
    pub fn moved_suite(&self, source: &Path, test_file: &Path) -> Option<MovedSuite> {
        let source = &identity(source);
        let orphan = |file: PathBuf| {
            let text = read(&file).ok()?;
            let old = tested_source(&file, &text)
                .filter(|it| !it.exists() && !file.to_string_lossy().ends_with("_faults.c"))?;
            let has_header_moved = !old.with_extension("h").exists();
            let text = moved_suite(&text, [&file, test_file], [&old, source], has_header_moved);
            let program = self.link(source, read(source).ok()?, &Snapshot::default()).ok()?.program.clone();
            let destination = Destination { test_file, source_file: source, flags: &[] };
            let suite = open_suite(&program, destination, &text, Framework::Plain).ok()?;
            let is_defined = |name: &str| {
                program.find(name).is_some_and(|at| at.unit == 0 && program.function(at).is_some())
            };
            let defined = suite.tests().iter().filter(|it| is_defined(&it.function)).count();
            (defined * 2 > suite.tests().len()).then_some(MovedSuite { file, text })
        };
        let folder = test_file.parent()?;
        source_files(folder).into_iter().filter(|it| it.parent() == Some(folder)).find_map(orphan)
    }
}
