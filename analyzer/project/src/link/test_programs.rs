//! The project's test programs, each linked with the file that it is to give inputs for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pathlens_c::Files;
use pathlens_ir::{Definition, Program, SymbolRef};

use super::resolve::Resolver;
use super::units::Recipe;
use super::{Build, Linked, Part};
use crate::Language;
use crate::files::{TEST_FOLDERS, bounded_walk, identity, is_linked, read_bytes};

const MOST_TEST_FILES: usize = 200;
const FUZZ_FOLDERS: [&str; 3] = ["fuzz", "fuzzing", "fuzzers"];
const MOST_CORPUS_FILES: usize = 256;
/// In bytes: a file of a corpus, and any that a test opens.
const LONGEST_SAMPLE: u64 = 4096;
const LONGEST_FILE: u64 = 1 << 20;

/// A test, with all that it calls. The file that it was linked for is in the first unit.
pub struct TestProgram {
    /// What is run.
    pub program: Program,
    /// The one that the test is in.
    pub unit: u32,
    /// The inputs that lie beside a fuzz target.
    pub corpus: Vec<Vec<u8>>,
    /// The folders that a relative path is tried in. The first is the workspace.
    folders: [PathBuf; 2],
}

impl TestProgram {
    /// Gives the contents of a file, unless it lies outside the workspace once links are followed.
    pub fn reader(&self) -> impl Fn(&str) -> Option<Vec<u8>> + use<> {
        let folders = self.folders.clone();
        move |path| {
            let file = folders.iter().find_map(|folder| folder.join(path).canonicalize().ok())?;
            let is_small = file.metadata().is_ok_and(|it| it.is_file() && it.len() <= LONGEST_FILE);
            (is_small && file.starts_with(folders[0].canonicalize().ok()?)).then(|| read_bytes(&file).ok())?
        }
    }

    /// Its functions that are the file's own, and that its code can reach.
    pub fn reached(&self, linked: &Linked) -> Vec<SymbolRef> {
        let roots = self.program.symbols_of(self.unit);
        let mut reached = Vec::from_iter(
            roots
                .filter(|at| self.program.symbol(*at).span.file.index() == 0)
                .flat_map(|at| self.program.closure(at)),
        );
        reached.retain(|at| {
            at.unit == 0
                && self.program.function(*at).is_some()
                && linked
                    .program
                    .find(self.program.key(*at))
                    .is_some_and(|own| linked.program.function(own).is_some())
        });
        reached.sort_unstable();
        reached.dedup();
        reached
    }
}

impl Build<'_> {
    /// The sources that may be tests or their helpers, each with a digest of its text. Generated suites are none.
    pub(super) fn test_sources(&self) -> Vec<(PathBuf, u64)> {
        let folders = TEST_FOLDERS
            .iter()
            .chain(&FUZZ_FOLDERS)
            .filter(|_| !Language::of(&self.file).is_self_contained())
            .map(|it| self.project.root.join(it));
        let found =
            folders.filter_map(|folder| bounded_walk(&folder, is_linked).ok()).flat_map(|found| found.files);
        let is_named_so = |file: &&Path| {
            file.file_stem().is_some_and(|it| {
                ["test", "fuzz"].iter().any(|word| it.to_string_lossy().to_lowercase().contains(word))
            })
        };
        let beside = self
            .indexes()
            .iter()
            .flat_map(|index| index.sources())
            .filter(|it| it.parent() == self.file.parent())
            .filter(is_named_so);
        let mut files = Vec::from_iter(
            found.chain(beside.map(Path::to_owned)).filter(|file| !self.versions.contains(file)),
        );
        files.sort();
        files.dedup();
        let digest = |file: PathBuf| {
            let names = self.caches.names.get(&file, self.snapshot)?;
            (!names.is_generated).then_some((file, names.digest))
        };
        files.into_iter().filter_map(digest).take(MOST_TEST_FILES).collect()
    }

    /// One of a version's [`Linked::tests`]. Fails with why it cannot be run.
    pub fn link_test(&self, linked: &Linked, test: &Path) -> Result<TestProgram, String> {
        let own = linked.parts[0].compiled.clone();
        let (mut flags, root) = (self.project.flags(test), &self.project.root);
        // With no database, a test finds its headers where the file does, and beside any other test source.
        if self.project.database.as_ref().is_none_or(|it| !it.lists(test)) {
            let holders = std::iter::once(&self.file)
                .chain(linked.tests.iter().map(|(file, _)| file))
                .filter_map(|it| it.parent());
            flags = own.recipe.flags.clone();
            for folder in holders
                .map(Path::to_owned)
                .chain([root.clone(), root.join("include")])
                .map(|it| self.project.spelled(&it))
            {
                flags
                    .options
                    .include_dirs
                    .extend((!flags.options.include_dirs.contains(&folder)).then_some(folder));
            }
        }
        let text = self.snapshot.read(test).map_err(|cause| cause.to_string())?;
        let compiled = self.compile(Recipe { path: self.project.spelled(test), flags, wanted: vec![] }, text);
        let unit = compiled.unit();
        let is_broken = unit
            .symbols
            .iter()
            .any(|it| matches!(it.definition, Definition::Broken { .. }) && it.span.file.index() == 0);
        if let Some(problem) = unit.problems.first().filter(|_| is_broken || unit.symbols.is_empty()) {
            return Err(format!(
                "it does not compile: {} (line {})",
                problem.message,
                unit.line(problem.span)
            ));
        }
        let includes_the_file =
            unit.files.iter().any(|file| !file.is_system && identity(&file.path) == self.file);
        let helpers =
            self.index(root.join("test*/**"), || linked.tests.iter().map(|(file, _)| file.clone()).collect());
        let build = Build {
            indexes: [self.indexes(), &[helpers]].concat().into(),
            project: self.project.clone(),
            file: self.file.clone(),
            versions: self.versions.clone(),
            ..*self
        };
        let parts = Resolver::with_test(
            &build,
            if includes_the_file { compiled.clone() } else { own },
            compiled.clone(),
        );
        let unit = parts.iter().position(|it| Arc::ptr_eq(&it.compiled, &compiled)).unwrap_or(0) as u32;
        let (program, folder) = (Part::link(&parts), test.parent().unwrap_or(root).to_owned());
        let corpus =
            if compiled.definition("LLVMFuzzerTestOneInput").is_some() { corpus(&folder) } else { vec![] };
        Ok(TestProgram { program, unit, corpus, folders: [root.clone(), folder] })
    }
}

/// The files in the folders under one that are named for a corpus or for seeds.
fn corpus(folder: &Path) -> Vec<Vec<u8>> {
    let is_sample = |file: &&PathBuf| {
        let holders = file
            .parent()
            .and_then(|it| it.strip_prefix(folder).ok())
            .map(|it| it.to_string_lossy().to_lowercase());
        holders.is_some_and(|it| ["corp", "seed", "input"].iter().any(|word| it.contains(word)))
            && file.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= LONGEST_SAMPLE)
    };
    let files = bounded_walk(folder, |_| true).unwrap_or_default().files;
    files.iter().filter(is_sample).filter_map(|file| read_bytes(file).ok()).take(MOST_CORPUS_FILES).collect()
}
