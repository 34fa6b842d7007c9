//! A source that is compiled as a part of another, as in a unity build.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use pathlens_c::Includer;

use super::resolve::Resolver;
use super::units::{Compiled, Recipe};
use super::{Build, Part, chosen_functions};
use crate::files::TEST_FOLDERS;

/// A source with one of these in its name includes another in order to try it out, and is not how that is built.
const DRIVERS: [&str; 4] = ["test", "fuzz", "bench", "harness"];

impl Build<'_> {
    /// The unit, and whether it needed the source that includes it.
    pub(super) fn compile_source(&self, mut recipe: Recipe, text: Arc<str>) -> (Arc<Compiled>, bool) {
        let compile = |recipe| self.compile(recipe, text.clone());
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
        // An `#if` may leave the `#include` out.
        let has_functions = |unit: &Compiled| !chosen_functions(&unit.alone, &[]).is_empty();
        let is_included = has_functions(&whole) || !has_functions(&alone);
        // On its own, the file can be given tests.
        let is_alike = alone.unit().problems.is_empty() && self.code(&alone) == self.code(&whole);
        if is_included && !is_alike { (whole, true) } else { (alone, false) }
    }

    /// All that the file's functions reach once it is linked, whichever unit holds it, and whether each is written.
    fn code(&self, main: &Arc<Compiled>) -> BTreeSet<(String, bool)> {
        let program = Part::link(&Resolver::parts(self, main.clone()).0);
        let reached: BTreeSet<_> =
            chosen_functions(&program, &[]).into_iter().flat_map(|at| program.closure(at)).collect();
        reached.into_iter().map(|at| (program.unit(at).symbol_text(at.id), program.is_written(at))).collect()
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
        || source.parent().is_some_and(|it| TEST_FOLDERS.iter().any(|name| it.ends_with(name)))
}
