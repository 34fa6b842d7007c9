//! The ways from a test file to other files.

use std::path::{Component, Path};

use crate::{Result, unwritable};

/// `#include` has no escapes, so some paths cannot be written in one.
pub(crate) fn includable(test_file: &Path, file: &Path) -> Result<String> {
    let path = relative(test_file, file);
    let is_writable = !path.contains(|c: char| c.is_control() || matches!(c, '"' | '\u{fffd}'))
        && !path.contains("??")
        && !path.ends_with('\\');
    if is_writable { Ok(path) } else { Err(unwritable(format!("`#include` cannot name the file {path:?}"))) }
}

/// The way from the folder that holds `file` to `target`.
pub fn relative(file: &Path, target: &Path) -> String {
    let (from, to) = (components(file.parent().unwrap_or(file)), components(target));
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let up = from[shared..].iter().map(|_| "..".into());
    up.chain(to[shared..].iter().map(|part| part.as_os_str().to_string_lossy())).collect::<Vec<_>>().join("/")
}

pub(crate) fn components(path: &Path) -> Vec<Component<'_>> {
    let mut parts = vec![];
    for part in path.components() {
        match (part, parts.last()) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts
}
