//! Macros that a source defines late, under the name of a member or a parameter. A test comes later still.

use pathlens_ir::{Name, Program, SymbolRef};
use rustc_hash::FxHashSet;

use crate::outside::Section;
use crate::tokens::{is_in_word, tokens};

struct Clashes(Vec<Name>);

/// What frees the names that a test of a function may use.
pub(crate) fn undefinitions(program: &Program, function: SymbolRef, lines: &[String]) -> Vec<Section> {
    let Some(first) = program.symbols_of(0).next() else { return vec![] };
    let parameters = program.function(function).map_or(&[][..], |it| &it.parameters);
    let is_used = |name: &&Name| {
        parameters.iter().any(|it| it.name == **name)
            || lines.iter().flat_map(|it| tokens(it)).any(|it| *it.text == ***name)
    };
    program
        .remembered(first, || clashes(program))
        .0
        .iter()
        .filter(is_used)
        .map(|it| Section::freeing(it))
        .collect()
}

fn clashes(program: &Program) -> Clashes {
    let unit = program.main();
    let lines = unit.files.iter().filter(|it| !it.is_system).flat_map(|it| it.text.lines());
    let macros = FxHashSet::from_iter(lines.filter_map(plain_macro));
    let fields = unit.types.ids().filter_map(|id| unit.types.record(id)).flat_map(|it| &it.fields);
    let parameters = unit.symbols.iter().filter_map(|it| it.function()).flat_map(|it| &it.parameters);
    let names = fields.filter_map(|it| it.name.as_ref()).chain(parameters.map(|it| &it.name));
    let mut all = Vec::from_iter(names.filter(|it| macros.contains(&***it)).cloned());
    all.sort();
    all.dedup();
    Clashes(all)
}

/// The name of the one that a line defines, unless that takes arguments.
fn plain_macro(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("define")?.trim_start();
    let (name, after) = rest.split_at(rest.find(|it| !is_in_word(it)).unwrap_or(rest.len()));
    (!after.starts_with('(')).then_some(name)
}
