//! Which sources a change cannot reach. Only those are compiled that hold an edited file, or that
//! mention a definition which turns out to have changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pathlens_c::Files;
use pathlens_ir::{Name, SymbolRef};
use rustc_hash::{FxHashMap, FxHashSet};

use super::resolve::spellings;
use super::units::{Compiled, Recipe};
use super::vocabulary::Vocabulary;
use super::{Build, Caches, Index};
use crate::files::is_same_text;
use crate::{Settings, Snapshot};

/// The identities of those `sources` that need no comparison.
pub(crate) fn unreached(
    sources: &[PathBuf],
    given: &Settings,
    snapshots: [&Snapshot; 2],
    caches: &Caches,
) -> FxHashSet<PathBuf> {
    let mut reached_by_indexes: FxHashMap<Vec<*const Index>, FxHashSet<PathBuf>> = FxHashMap::default();
    let mut unreached = FxHashSet::default();
    for source in sources {
        let builds = snapshots.map(|snapshot| Build::new(source, None, given, snapshot, caches));
        let versions = Versions(&builds);
        // A named function is reported even if nothing changed.
        if !builds[1].project.settings.functions.is_empty() {
            continue;
        }
        let key = versions.indexes().map(Arc::as_ptr).collect();
        let (reached, file) =
            (reached_by_indexes.entry(key).or_insert_with(|| versions.reached()), &builds[1].file);
        if !reached.contains(file) && !versions.is_edited(file) && !versions.is_built_otherwise(file) {
            unreached.insert(file.clone());
        }
    }
    unreached
}

/// The old and the new.
struct Versions<'a>(&'a [Build<'a>; 2]);

impl<'a> Versions<'a> {
    fn indexes(&self) -> impl Iterator<Item = &'a Arc<Index>> + use<'a> {
        self.0.iter().flat_map(Build::indexes)
    }

    fn reached(&self) -> FxHashSet<PathBuf> {
        let vocabulary = self.vocabulary();
        let mut pending: BTreeSet<&Path> = BTreeSet::new();
        for index in self.indexes() {
            pending.extend(
                index.sources_where(|path, names| {
                    vocabulary.computes_an_include(names) || self.is_edited(path)
                }),
            );
            pending.extend(index.sources().filter(|source| self.is_built_otherwise(source)));
        }
        let (mut reached, mut changed) = (FxHashSet::default(), FxHashSet::<Name>::default());
        while let Some(source) = pending.pop_first() {
            reached.insert(source.to_owned());
            let units = self.0.each_ref().map(|build| compile(build, source));
            let (mut words, mut can_be_pasted) = (vec![], false);
            for (unit, other) in [(&units[0], &units[1]), (&units[1], &units[0])] {
                let Some(unit) = unit else { continue };
                for (name, id) in unit.public_definitions() {
                    let (program, at) = (&unit.alone, SymbolRef { unit: 0, id });
                    let theirs = other.as_ref().and_then(|other| {
                        Some(other.alone.fingerprint(SymbolRef { unit: 0, id: other.definition(name)? }))
                    });
                    let is_changed = |at: &SymbolRef| changed.contains(&program.symbol(*at).name);
                    let differs =
                        theirs != Some(program.fingerprint(at)) || program.closure(at).iter().any(is_changed);
                    if differs && changed.insert(name.clone()) {
                        words.extend(spellings(unit, id));
                        can_be_pasted |= vocabulary.can_paste(name);
                    }
                }
            }
            for index in self.indexes().filter(|_| !words.is_empty()) {
                pending.extend(index.may_use(&words));
                let is_in_flags = words.iter().any(|word| vocabulary.is_in_flags(*word));
                pending.extend(
                    index.sources_where(|_, names| is_in_flags || (can_be_pasted && names.pastes_names)),
                );
            }
        }
        reached
    }

    fn vocabulary(&self) -> Vocabulary {
        let mut vocabulary = Vocabulary::default();
        for index in self.indexes() {
            index.names().for_each(|names| vocabulary.add_file(names));
            index.sources().for_each(|source| vocabulary.add_flags(&self.0[1].project.flags(source)));
        }
        vocabulary
    }

    fn is_edited(&self, file: &Path) -> bool {
        let [then, now] = self.0.each_ref().map(|build| build.snapshot);
        match [then.read(file), now.read(file)] {
            [Ok(old), Ok(new)] if is_same_text(&old, &new) => {
                !new.is_ascii() && then.is_latin1(file) != now.is_latin1(file)
            }
            _ => true,
        }
    }

    /// The index does not follow `-include`, so a source with that flag is always looked at.
    fn is_built_otherwise(&self, source: &Path) -> bool {
        let [old, new] = self.0.each_ref().map(|build| build.project.flags(source));
        old != new || !new.options.forced_includes.is_empty()
    }
}

fn compile(Build { project, snapshot, caches, .. }: &Build, source: &Path) -> Option<Arc<Compiled>> {
    let recipe = Recipe { path: project.spelled(source), flags: project.flags(source), wanted: vec![] };
    Some(caches.units.compile(recipe, snapshot.read(source).ok()?, *snapshot))
}
