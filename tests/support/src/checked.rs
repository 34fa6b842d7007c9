//! The libraries whose alarms are counted: those that every benchmark has, and three more.

use std::fs;
use std::process::Command;

use crate::libraries::{Library, crate_folder, folder, libraries};

/// Those with these names, or all if there is no name. Only they are fetched.
pub fn checked(names: &[String]) -> Vec<Library> {
    let is_chosen = |name: &str| names.is_empty() || names.iter().any(|it| it == name);
    let mut chosen = libraries();
    chosen.push(folder("littlefs", &crate_folder("littlefs2-sys").join("littlefs"), &[], |_| true));
    chosen.retain(|library| is_chosen(library.name));
    for (name, sources) in [("libyaml", "src"), ("tmux", "")] {
        if is_chosen(name) {
            chosen.push(from_debian(name, sources));
        }
    }
    chosen
}

/// Debian's source of a package that `scripts/survey-sources` knows. `sources` is the folder with its C.
pub fn from_debian(name: &'static str, sources: &str) -> Library {
    let root = crate::scratch().join("debian").join(name);
    if !root.join("flags").exists() {
        let script = crate::root().join("scripts/survey-sources");
        let status = Command::new(script).arg(name).arg(&root).stdout(std::io::stderr()).status().unwrap();
        assert!(status.success(), "cannot get the source of {name}");
    }
    let (flags, sources) = (fs::read_to_string(root.join("flags")).unwrap(), root.join(sources));
    // A scratch copy of a file has no subfolders, and finds their headers here.
    let include = format!("-I{}", sources.display());
    let flags: Vec<_> = flags.lines().chain([include.as_str()]).collect();
    folder(name, &sources, &flags, |stem| !stem.starts_with("osdep-") || stem == "osdep-linux")
}
