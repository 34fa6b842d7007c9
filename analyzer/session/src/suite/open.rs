//! Opening a test file: the framework that a project uses, and what building with it takes.

use std::path::{Path, PathBuf};

use pathlens_ir::Program;
use pathlens_project::{
    Language, Linked, TEST_FOLDERS, identity, is_ceedling_project, read, source_files, workspace_root,
};
use pathlens_testgen::{Destination, Framework, Suite, flag_and_path, is_suite, relative};

use super::NoTest;

const MOST_FILES_READ: usize = 200;

/// That of the test file, or else of the settings, or else of the project's other tests; and its flags.
pub(crate) fn framework(linked: &Linked, test_file: &Path, existing: &str) -> (Framework, Vec<String>) {
    let root = workspace_root(&linked.program.main().files[0].path, &[]);
    let in_project = || {
        if is_ceedling_project(&root) {
            return Some(Framework::Ceedling);
        }
        let folders = TEST_FOLDERS.map(|name| root.join(name));
        let files = folders.iter().flat_map(|folder| source_files(folder));
        files.take(MOST_FILES_READ).find_map(|file| Framework::used_in(&read(&file).ok()?))
    };
    let own = is_suite(existing).then(|| Framework::used_in(existing).unwrap_or_default());
    let framework = own.or(linked.settings.framework).or_else(in_project).unwrap_or_default();
    let unity =
        matches!(framework, Framework::Unity | Framework::Ceedling).then(|| unity_source(&root)).flatten();
    let absolute = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let flags = unity.map(|file| {
        let file = relative(&absolute(test_file), &absolute(&file));
        let folder = file.rsplit_once('/').map_or(".", |(folder, _)| folder);
        vec![format!("-I{folder}"), format!("./{file}")]
    });
    (framework, flags.unwrap_or_default())
}

/// Those that the source needs. Paths in the workspace lead from the suite's folder, so that it builds in any checkout.
pub(crate) fn source_flags(linked: &Linked, test_file: &Path) -> Result<Vec<String>, NoTest> {
    let root = workspace_root(&linked.program.main().files[0].path, &[]);
    let portable = |word: String| match flag_and_path(&word) {
        Some((flag, path)) if test_file.starts_with(&root) && Path::new(path).starts_with(&root) => {
            let path = relative(test_file, path.as_ref());
            format!("{flag}{}{path}", if path.starts_with("..") { "" } else { "./" })
        }
        _ => word,
    };
    Ok(linked.test_flags().map_err(NoTest::CannotBuild)?.into_iter().map(portable).collect())
}

/// Unity comes as source: in the workspace, or else where `UNITY_DIR` says.
fn unity_source(root: &Path) -> Option<PathBuf> {
    let named = std::env::var_os("UNITY_DIR").map(PathBuf::from);
    let mut files =
        [Some(root.to_owned()), named].into_iter().flatten().flat_map(|folder| source_files(&folder));
    files.find(|file| file.ends_with("unity.c"))
}

/// The tests of a program, in a file whose text is `existing`.
pub(crate) fn open_suite<'a>(
    program: &'a Program,
    destination: Destination<'a>,
    existing: &str,
    framework: Framework,
) -> Result<Suite<'a>, pathlens_testgen::Error> {
    match Language::of(destination.source_file) {
        Language::C => Suite::open(program, destination, existing, framework),
        Language::Mini => {
            let is_source = identity(destination.test_file) == identity(destination.source_file);
            Suite::open_blocks(program, destination, existing, is_source)
        }
    }
}
