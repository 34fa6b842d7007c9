//! A source that is compiled as a part of another, as in a unity build.

use std::path::Path;
use std::sync::Arc;

use pathlens_c::Includer;
use pathlens_ir::{Name, SymbolRef};

use super::Build;
use super::units::{Compiled, Recipe};

/// A source with one of these in its name includes another in order to try it out, and is not how that is built.
const DRIVERS: [&str; 4] = ["test", "fuzz", "bench", "harness"];

impl Build<'_> {
    /// The unit, and whether it needed the source that includes it.
    pub(super) fn compile_source(&self, mut recipe: Recipe, text: Arc<str>) -> (Arc<Compiled>, bool) {
        let compile = |recipe| self.caches.units.compile(recipe, text.clone(), self.snapshot);
        let is_listed = self.project.database.as_ref().is_some_and(|database| database.lists(&self.file));
        let Some(source) = (!is_listed).then(|| self.outermost_includer()).flatten() else {
            return (compile(recipe), false);
        };
        if self.project.database.is_some() {
            recipe.flags = self.project.flags(source);
        }
        let alone = compile(recipe.clone());
        if is_driver(source) && alone.unit().problems.is_empty() {
            return (alone, false);
        }
        recipe.flags.options.includer =
            Some(Includer { source: self.project.spelled(source), part: self.file.clone() });
        let whole = compile(recipe);
        let (own, in_context) = (functions(&alone), functions(&whole));
        // An `#if` may leave the `#include` out.
        let is_included = !in_context.is_empty() || own.is_empty();
        let is_alike = own == in_context && alone.unit().problems.is_empty();
        if is_included && !is_alike { (whole, true) } else { (alone, false) }
    }

    fn outermost_includer(&self) -> Option<&Path> {
        let nearest = |file: &Path| {
            let chains = self.indexes().iter().flat_map(|index| index.chains_to(file));
            chains.min_by_key(|chain| (is_driver(chain[0].0), chain.len())).map(|chain| chain[0].0)
        };
        let mut sources = vec![nearest(&self.file)?];
        while let Some(next) =
            nearest(sources.last()?).filter(|it| !is_driver(it) && *it != self.file && !sources.contains(it))
        {
            sources.push(next);
        }
        sources.pop()
    }
}

fn is_driver(source: &Path) -> bool {
    let name = source.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    DRIVERS.iter().any(|word| name.contains(word))
        || source.parent().is_some_and(|it| it.ends_with("tests") || it.ends_with("test"))
}

/// The file's own functions, each with the fingerprint of all that it reaches.
fn functions(compiled: &Compiled) -> Vec<(&Name, u128)> {
    let (program, unit) = (&compiled.alone, compiled.unit());
    let own = crate::session::chosen_functions(program, &[]).into_iter();
    own.map(|at: SymbolRef| (&unit.symbol(at.id).name, program.fingerprint(at))).collect()
}
