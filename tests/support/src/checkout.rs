//! A scratch copy of a library's file, with those beside it.

use std::fs;
use std::path::Path;

use crate::Project;
use crate::libraries::SourceFile;

/// The project, and the file's name in it.
pub fn copy(file: &SourceFile) -> (Project, &str) {
    let project = Project::new(&[]);
    let name = copy_into(file, &project.path(""));
    (project, name)
}

/// Gives the file's name.
pub fn copy_into<'a>(file: &'a SourceFile, target: &Path) -> &'a str {
    let (folder, name) = (file.path.parent().unwrap(), file.path.file_name().unwrap().to_str().unwrap());
    let is_wanted = |entry: &fs::DirEntry| {
        entry.path().is_file() && (!folder.ends_with("include") || entry.file_name() == name)
    };
    for entry in folder.read_dir().unwrap().flatten().filter(is_wanted) {
        fs::copy(entry.path(), target.join(entry.file_name())).unwrap();
    }
    name
}
