//! The flags with which one `cc` command builds a test of a program.

use pathlens_c::{Define, Toolchain};
use pathlens_ir::Name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Linked;
use super::units::Compiled;

/// A test has a `main` of its own, which it shields from this.
const RENAME_MAIN: &str = "-Dmain=pl_linked_main";

impl Linked {
    /// Those of all its files together, or why they cannot be built together.
    pub fn test_flags(&self) -> Result<Vec<String>, String> {
        if self.needs_includer {
            let is_header = self.parts[0].compiled.recipe.flags.options.includer.is_none();
            return Err(match is_header {
                true => "this header does not compile on its own".into(),
                false => "this file is built only as a part of another".into(),
            });
        }
        let mut definers: FxHashMap<&Name, usize> = FxHashMap::default();
        let mut macros: FxHashMap<&str, (usize, &Define)> = FxHashMap::default();
        let both = |one: usize, other: usize| {
            let [one, other] = [one, other].map(|part| self.parts[part].compiled.recipe.path.display());
            format!("it needs both {one} and {other}")
        };
        for (position, part) in self.parts.iter().enumerate().filter(|(_, part)| !part.only_builds_states) {
            let compiled = &part.compiled;
            for (name, id) in compiled.public_definitions() {
                // The source's own `main` is renamed, and what a header defines is `inline` or else guarded.
                let is_shielded =
                    (position == 0 && &**name == "main") || compiled.unit().symbol(id).span.file.index() != 0;
                if let Some(earlier) = (!is_shielded).then(|| definers.insert(name, position)).flatten() {
                    return Err(format!("{}, which each define `{name}`", both(earlier, position)));
                }
            }
            for define in &compiled.recipe.flags.options.defines {
                let name = crate::build::macro_name(define);
                let (earlier, first) = *macros.entry(name).or_insert((position, define));
                if first != define {
                    let both = both(earlier, position);
                    return Err(format!("{both}, which are built with different `{name}`"));
                }
            }
        }
        let mut seen = FxHashSet::default();
        let units = self.parts.iter().filter(|part| !part.only_builds_states).map(|part| &part.compiled);
        let words = units.flat_map(|unit| [unit.recipe.flags.words(), macro_flags(unit)].concat());
        let rename = definers.keys().any(|name| &***name == "main").then(|| RENAME_MAIN.to_owned());
        Ok(words.filter(|word| seen.insert(word.clone())).chain(rename).collect())
    }
}

/// Flags such as `-O2` and `-mavx`, if the code asks about a macro that they change. Otherwise a test is better off
/// without them.
fn macro_flags(compiled: &Compiled) -> Vec<String> {
    let Some(toolchain) = &compiled.toolchain else { return vec![] };
    let host = Toolchain::host();
    let mut own_files = compiled.unit().files.iter().filter(|file| !file.is_system);
    let signs: Vec<_> =
        toolchain.macros_unlike(&host).filter(|name| name.starts_with('_')).chain(["intrin.h"]).collect();
    match own_files.any(|file| signs.iter().any(|sign| file.text.contains(sign))) {
        true => compiled.recipe.flags.platform.macro_flags(toolchain),
        false => vec![],
    }
}
