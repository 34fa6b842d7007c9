//! The frame of a test file: how it includes the source, and the command that builds it.

use std::path::{Component, Path};

use pathlens_ir::Program;

use crate::body::SOURCE_MAIN;
use crate::outside::linked_units;
use crate::{Destination, Framework, Result, literal, unwritable};

/// What starts the line of the first comment that has the command.
pub(crate) const COMMAND: &str = " *     cc ";

/// The arguments of `cc`, in the test file's folder, less the libraries.
pub(crate) fn arguments(program: &Program, destination: &Destination) -> Vec<String> {
    let word = |path: &Path| {
        let path = relative(destination.test_file, path);
        if path.starts_with('-') { format!("./{path}") } else { path }
    };
    let units = linked_units(program).into_iter();
    let others = units.filter_map(|unit| Some(word(&program.units()[unit as usize].files.first()?.path)));
    destination.flags.iter().cloned().chain([word(destination.test_file)]).chain(others).collect()
}

/// A file with no test.
pub(crate) fn frame(program: &Program, destination: &Destination, framework: Framework) -> Result<String> {
    let include = include_path(destination)?;
    let arguments: Vec<_> =
        arguments(program, destination).iter().map(|it| literal::shell_word(it)).collect();
    Ok(format!(
        "/* Tests for {}, written by pathlens. It keeps them up to date, and leaves your edits alone.
 * Build and run them from this folder:
 *
{COMMAND}{} {} && ./a.out
 */

#define main {SOURCE_MAIN}
#include \"{include}\"
#undef main

{}
{}",
        literal::comment(&include),
        arguments.join(" "),
        framework.libraries().join(" "),
        framework.support(),
        framework.main(),
    ))
}

/// `#include` has no escapes, so some paths cannot be written in one.
pub(crate) fn include_path(destination: &Destination) -> Result<String> {
    let path = relative(destination.test_file, destination.source_file);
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

fn components(path: &Path) -> Vec<Component<'_>> {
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
