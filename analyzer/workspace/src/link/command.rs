//! The flags with which one `cc` command builds a test of a program.

use pathlens_c::Define;
use pathlens_ir::Name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Linked;

/// A test has a `main` of its own, which it shields from this.
const RENAME_MAIN: &str = "-Dmain=pl_linked_main";

impl Linked {
    /// Those of all its files together, or why they cannot be built together.
    pub(crate) fn test_flags(&self) -> Result<Vec<String>, String> {
        if self.needs_includer {
            return Err("this header does not compile on its own".into());
        }
        let mut definers: FxHashMap<&Name, usize> = FxHashMap::default();
        let mut macros: FxHashMap<&str, (usize, &Define)> = FxHashMap::default();
        let both = |one: usize, other: usize| {
            let [one, other] = [one, other].map(|part| self.parts[part].compiled.recipe.path.display());
            format!("it needs both {one} and {other}")
        };
        for (position, part) in self.parts.iter().enumerate() {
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
                let name = crate::project::macro_name(define);
                let (earlier, first) = *macros.entry(name).or_insert((position, define));
                if first != define {
                    return Err(format!(
                        "{}, which are built with different `{name}`",
                        both(earlier, position)
                    ));
                }
            }
        }
        let mut seen = FxHashSet::default();
        let words = self.parts.iter().flat_map(|part| part.compiled.recipe.flags.words());
        let rename = definers.keys().any(|name| &***name == "main").then(|| RENAME_MAIN.to_owned());
        Ok(words.filter(|word| seen.insert(word.clone())).chain(rename).collect())
    }
}
