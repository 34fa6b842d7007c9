//! A header that is opened on its own, seen as a source that includes it sees it.

use std::cmp::Reverse;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pathlens_c::Files;

use super::index::Chain;
use super::units::{Compiled, Recipe};
use super::{Build, Index};
use crate::files::{shared_depth, source_files};
use crate::snapshot::Snapshot;

/// With no database, a workspace with more sources than this is not searched for an includer.
const MOST_SOURCES_SEARCHED: usize = 2000;

/// Some files cut short, over the rest.
struct Beginnings<'a> {
    texts: Vec<(PathBuf, Arc<str>)>,
    rest: &'a Snapshot,
}

impl Build<'_> {
    /// The unit, and whether it needed what comes before it in the source.
    pub(super) fn compile_header(&self, mut recipe: Recipe, text: Arc<str>) -> (Arc<Compiled>, bool) {
        let mut indexes = self.indexes().to_vec();
        if self.project.database.is_none() && self.best_chain(&indexes).is_none() {
            indexes = vec![self.whole_workspace()];
        }
        let Some(chain) = self.best_chain(&indexes) else {
            return (self.compile(recipe, text), false);
        };
        recipe.flags = self.project.flags(chain[0].0);
        let alone = self.compile(recipe.clone(), text.clone());
        if alone.unit().problems.is_empty() && !chain.iter().any(|(_, include)| include.follows_define) {
            return (alone, false);
        }
        let texts: Vec<_> = (chain.iter())
            .filter_map(|(path, include)| {
                let before = self.snapshot.read(path).ok()?.get(..include.offset)?.to_owned();
                Some((self.project.spelled(path), (before + &"#endif\n".repeat(include.open_groups)).into()))
            })
            .collect();
        recipe.flags.options.forced_includes.extend(texts.iter().map(|(path, _)| path.clone()));
        let in_context =
            self.caches.units.compile(recipe, text, &Beginnings { texts, rest: self.snapshot }, self.is_open);
        if merit(&in_context) > merit(&alone) { (in_context, true) } else { (alone, false) }
    }

    fn best_chain<'a>(&self, indexes: &'a [Arc<Index>]) -> Option<Chain<'a>> {
        let merit = |chain: &Chain| {
            let (source, include) = chain[0];
            let is_namesake = source.file_stem() == self.file.file_stem();
            (Reverse(chain.len()), is_namesake, include.follows_define, shared_depth(source, &self.file))
        };
        indexes.iter().flat_map(|index| index.chains_to(&self.file)).min_by_key(|chain| Reverse(merit(chain)))
    }

    fn whole_workspace(&self) -> Arc<Index> {
        let sources =
            || Some(source_files(&self.project.root)).filter(|all| all.len() <= MOST_SOURCES_SEARCHED);
        self.index(self.project.root.join("**"), || sources().unwrap_or_default())
    }
}

impl Files for Beginnings<'_> {
    fn read(&self, path: &Path) -> io::Result<Arc<str>> {
        let cut = self.texts.iter().find(|(cut, _)| cut == path);
        cut.map_or_else(|| self.rest.read(path), |(_, text)| Ok(text.clone()))
    }
}

/// Few errors, then many of the header's own functions, then few warnings.
fn merit(header: &Compiled) -> impl Ord + use<> {
    let unit = header.unit();
    let errors = unit.problems.iter().filter(|problem| problem.is_error).count();
    let functions = unit.symbols.iter().filter(|it| it.function().is_some() && it.span.file.index() == 0);
    (Reverse(errors), functions.count(), Reverse(unit.problems.len()))
}
