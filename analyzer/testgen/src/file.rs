//! The frame of a test file: how it includes the source, and the command that builds it.

use std::path::{Component, Path};

use pathlens_ir::Program;

use crate::body::SOURCE_MAIN;
use crate::naming::Scope;
use crate::outside::linked_units;
use crate::{Destination, Framework, Result, literal, unwritable};

/// The arguments of `cc`, in the test file's folder, less the libraries.
pub(crate) fn arguments(program: &Program, destination: &Destination) -> Vec<String> {
    let word = |path: &Path| argument(destination, path);
    let units = linked_units(program).into_iter();
    let others = units.filter_map(|unit| Some(word(&program.units()[unit as usize].files.first()?.path)));
    destination.flags.iter().cloned().chain([own_argument(destination)]).chain(others).collect()
}

pub(crate) fn own_argument(destination: &Destination) -> String {
    argument(destination, destination.test_file)
}

fn argument(destination: &Destination, file: &Path) -> String {
    let path = relative(destination.test_file, file);
    if path.starts_with('-') { format!("./{path}") } else { path }
}

/// A file with no test.
pub(crate) fn frame(program: &Program, destination: &Destination, framework: Framework) -> Result<String> {
    let include = include_path(destination)?;
    let arguments: Vec<_> =
        arguments(program, destination).iter().map(|it| literal::shell_word(it)).collect();
    // Under another name, `main` may no longer run into its closing brace.
    let has_main = program.find("main").is_some_and(|at| at.unit == 0);
    let quiet = if has_main { "#pragma GCC diagnostic ignored \"-Wreturn-type\"\n\n" } else { "" };
    Ok(format!(
        "/* Tests for {}, written by pathlens. It keeps them up to date, and leaves your edits alone.
 * Build and run them from this folder:
 *
 *     cc {} {} && ./a.out
 */

{quiet}#define main {SOURCE_MAIN}
#include \"{include}\"
#undef main

{}
{}",
        literal::comment(&include),
        arguments.join(" "),
        framework.libraries().join(" "),
        framework.support(&Scope::new(program.main())),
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
