//! Finding source files, and the workspace that they belong to.

mod disk;
mod overlay;
mod spelling;
mod walk;

use std::path::{Path, PathBuf};

pub(crate) use pathlens_c::files::find_program;
pub use pathlens_c::files::{normalized, read_bytes};

use crate::language::{Language, has_extension};
pub(crate) use disk::{Decoded, is_absent, with_plain_lines};
pub use disk::{is_same_text, read, replace};
pub use overlay::{Overlay, SavedText};
pub use spelling::{identity, spelled_from};
pub(crate) use spelling::{shared_depth, with_slashes};
pub(crate) use walk::{bounded_walk, own_sources, walk};
pub use walk::{is_ignored_under, source_files};

pub(crate) const SETTINGS_FILE: &str = "pathlens.toml";
pub(crate) const ACCEPTED_FILE: &str = "pathlens-accepted.jsonl";
pub(crate) const DATABASE: &str = "compile_commands.json";
pub(crate) const FLAGS_FILE: &str = "compile_flags.txt";
/// Where a project keeps its tests.
pub const TEST_FOLDERS: [&str; 2] = ["tests", "test"];

const C_EXTENSIONS: [&str; 5] = ["c", "h", "inc", "inl", "def"];
const MAX_TEST_FILES: usize = 20;
const ROOT_MARKERS: [&str; 3] = [SETTINGS_FILE, DATABASE, ".git"];

/// Where the tests of a source file go: `tests/test_<stem>.c` or, while a file is someone else's, the next of these.
pub fn test_files(source: &Path, editor_folders: &[PathBuf]) -> Vec<PathBuf> {
    if Language::of(source).is_self_contained() {
        return vec![source.to_owned()];
    }
    let root = workspace_root(source, editor_folders);
    let folder = root.join(if is_ceedling_project(&root) { "test" } else { "tests" });
    let stem = source.file_stem().unwrap_or_default().to_string_lossy();
    let suffixes =
        std::iter::once(String::new()).chain((2..=MAX_TEST_FILES).map(|number| format!("_{number}")));
    suffixes.map(|suffix| folder.join(format!("test_{stem}{suffix}.c"))).collect()
}

/// Whether Ceedling builds the tests of the project in this folder.
pub fn is_ceedling_project(root: &Path) -> bool {
    read(&root.join("project.yml")).is_ok_and(|it| it.lines().any(|line| line.trim_end() == ":project:"))
}

/// The innermost of the editor's folders that holds a file; else the nearest folder upward that looks
/// like a project's; else the file's own.
pub fn workspace_root(file: &Path, editor_folders: &[PathBuf]) -> PathBuf {
    let file = normalized(&std::path::absolute(file).unwrap_or_else(|_| file.to_owned()));
    let own = file.parent().unwrap_or(&file);
    let is_open = |folder: &&Path| editor_folders.iter().any(|open| open == folder);
    let is_marked = |folder: &&Path| ROOT_MARKERS.iter().any(|marker| folder.join(marker).exists());
    own.ancestors().find(is_open).or_else(|| own.ancestors().find(is_marked)).unwrap_or(own).to_owned()
}

/// Whether its name is that of a source, a header or a file of settings.
pub(crate) fn is_analyzed(path: &Path) -> bool {
    C_EXTENSIONS.iter().any(|known| has_extension(path, known))
        || is_source(path)
        || [SETTINGS_FILE, DATABASE, FLAGS_FILE, ACCEPTED_FILE].iter().any(|name| path.ends_with(name))
}

/// Whether it is compiled, and not just included.
pub(crate) fn is_source(path: &Path) -> bool {
    is_linked(path) || Language::of(path).is_self_contained()
}

/// Whether it is a source that others may call into.
pub(crate) fn is_linked(path: &Path) -> bool {
    has_extension(path, "c")
}

/// The folders that hold a file, innermost first, as far as the top of its repository.
pub(crate) fn folders_upward(file: &Path) -> impl Iterator<Item = &Path> {
    std::iter::successors(file.parent(), |folder| folder.parent().filter(|_| !folder.join(".git").is_dir()))
}

/// Whether a text is a suite that pathlens wrote.
pub fn is_generated(text: &str) -> bool {
    let first_line = text.lines().next().unwrap_or_default();
    first_line.starts_with("/* Tests for ") && first_line.contains("written by pathlens")
}

/// The source that a generated suite includes, or else the one that it is linked with. `None` for any other text.
pub fn tested_source(test_file: &Path, text: &str) -> Option<PathBuf> {
    let mut lines =
        text.lines().take_while(|_| is_generated(text)).skip_while(|line| !line.starts_with("#define main"));
    let included = lines.find_map(|line| line.trim_end().strip_prefix("#include \"")?.strip_suffix('"'));
    let name = included.or_else(|| {
        Some(text.lines().next()?.strip_prefix("/* Tests for ")?.split_once(", written by pathlens")?.0)
    })?;
    Some(normalized(&test_file.parent()?.join(name)))
}
