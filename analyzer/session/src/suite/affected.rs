//! Which of a suite's tests an edit can affect.

use std::path::Path;

use pathlens_change::ProgramMatch;
use pathlens_ir::{Name, on_large_stack};
use pathlens_project::{Past, Snapshot, read};
use pathlens_search::replay;
use pathlens_testgen::{Destination, Framework, Stored};

use super::{NoTest, open_suite};
use crate::analyzer::Analyzer;
use crate::older::older_version;

impl Analyzer {
    /// The names of the tests that run any of the edit since `old`, which is a file or else a git revision.
    pub fn affected_tests(&self, source: &Path, old: &str, test_file: &Path) -> Result<Vec<String>, NoTest> {
        let snapshot = Snapshot::default();
        let (new, existing) = (self.link(source, read(source)?, &snapshot)?, read(test_file)?);
        let old = match Path::new(old) {
            file if file.is_file() => self.link_older(source, read(file)?, &snapshot, &new)?,
            _ => {
                older_version(self, &Past::Revision(self.revision(source, old)?), source, &new, &snapshot)?.0
            }
        };
        let select = || {
            let destination =
                Destination { test_file, source_file: &pathlens_project::identity(source), flags: &[] };
            let suite = open_suite(&new.program, destination, &existing, Framework::Plain)?;
            let programs = ProgramMatch::new(&old.program, &new.program);
            let is_unaffected = |test: &Stored| {
                let (at, earlier) =
                    (new.program.find(&test.function)?, programs.old_function(&test.function)?);
                let (partings, stop) =
                    (programs.parting_blocks(earlier), new.settings.limits().stop(&Default::default()));
                let seed = suite.seed(test, at)?;
                let calls = Vec::from_iter(
                    seed.scene().into_iter().flat_map(|it| &it.0).filter_map(|it| it.function()),
                );
                let is_edited = |key: &&Name| {
                    programs.old_function(key).is_none_or(|it| !programs.parting_blocks(it).is_empty())
                };
                // The calls that build a state leave no course.
                if calls.iter().rev().skip(1).any(is_edited) {
                    return None;
                } else if partings.is_empty() {
                    return Some(true);
                }
                let path = replay(&new.program, at, &seed, &stop)?;
                Some(!path.course.blocks().any(|(key, block)| partings.contains(&(key.clone(), block))))
            };
            let affected = suite.tests().iter().filter(|test| is_unaffected(test) != Some(true));
            let mut names = Vec::from_iter(affected.map(|test| test.name.clone()));
            names.dedup();
            Ok(names)
        };
        on_large_stack(select).map_err(NoTest::Internal)?
    }
}
