//! A scratch copy of a library's file, with those beside it.

use std::fs;

use crate::Project;
use crate::libraries::SourceFile;

/// The project, and the file's name in it.
pub fn copy(file: &SourceFile) -> (Project, &str) {
    let (project, name) = (Project::new(&[]), file.path.file_name().unwrap().to_str().unwrap());
    let folder = file.path.parent().unwrap();
    let is_wanted = |entry: &fs::DirEntry| {
        entry.path().is_file() && (!folder.ends_with("include") || entry.file_name() == name)
    };
    for entry in folder.read_dir().unwrap().flatten().filter(is_wanted) {
        fs::copy(entry.path(), project.path(entry.file_name().to_str().unwrap())).unwrap();
    }
    (project, name)
}
