//! Follows a file's references into the workspace's other sources, compiling only those that they lead to.

use std::collections::{BTreeSet, VecDeque};
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pathlens_ir::{Definition, Name, SymbolId, Type};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::builders::builders;
use super::names::Word;
use super::tokens::last_name;
use super::units::Compiled;
use super::unseen::Rivals;
use super::{Build, Part};
use crate::files::{identity, is_source};

pub(super) struct Resolver<'a> {
    pub(super) build: &'a Build<'a>,
    /// The file under analysis comes first.
    pub(super) parts: Vec<Part>,
    /// `None` for a source that cannot be read, or is no part of this program.
    others: FxHashMap<PathBuf, Option<Arc<Compiled>>>,
    /// For each public name that was looked for, the part and the symbol that define it.
    owners: FxHashMap<Name, Option<(usize, SymbolId)>>,
    /// The sources that are never linked, since they hold the file itself or another version of it.
    excluded: Option<FxHashSet<&'a Path>>,
    rivals: Rivals,
}

impl<'a> Resolver<'a> {
    pub(super) fn parts(build: &'a Build<'a>, main: Arc<Compiled>) -> (Vec<Part>, Rivals) {
        let chosen = super::chosen_functions(&main.alone, &build.project.settings.functions);
        let mut resolver = Self::new(build, main);
        resolver.link(chosen.iter().map(|at| (0, at.id)).collect());
        let (needed, builders) = (resolver.parts.len(), builders(&mut resolver, &chosen));
        resolver.link(builders);
        resolver.parts[needed..].iter_mut().for_each(|part| part.only_builds_states = true);
        resolver.finish()
    }

    /// For a test, which is compiled apart from the file.
    pub(super) fn with_test(build: &'a Build<'a>, main: Arc<Compiled>, test: Arc<Compiled>) -> Vec<Part> {
        let mut resolver = Self::new(build, main);
        let part =
            if Arc::ptr_eq(&resolver.parts[0].compiled, &test) { 0 } else { resolver.part_of(test.clone()) };
        for (name, id) in test.public_definitions() {
            resolver.owners.entry(name.clone()).or_insert(Some((part, id)));
        }
        resolver.link(
            test.unit()
                .symbol_ids()
                .filter(|id| test.unit().symbol(*id).span.file.index() == 0)
                .map(|id| (part, id))
                .collect(),
        );
        resolver.finish().0
    }

    fn new(build: &'a Build<'a>, main: Arc<Compiled>) -> Self {
        let owners = main.public_definitions().map(|(name, id)| (name.clone(), Some((0, id)))).collect();
        Self {
            build,
            parts: vec![Part::new(main)],
            others: FxHashMap::default(),
            owners,
            excluded: None,
            rivals: Rivals::new(),
        }
    }

    fn link(&mut self, roots: VecDeque<(usize, SymbolId)>) {
        for (part, id) in self.reach(roots) {
            if !self.parts[part].written.contains(&id) && self.is_written_elsewhere(part, id) {
                self.parts[part].written.insert(id);
            }
        }
    }

    fn finish(mut self) -> (Vec<Part>, Rivals) {
        self.hide_rivals();
        (self.parts, self.rivals)
    }

    pub(super) fn part_of(&mut self, compiled: Arc<Compiled>) -> usize {
        self.parts.iter().position(|part| Arc::ptr_eq(&part.compiled, &compiled)).unwrap_or_else(|| {
            self.parts.push(Part::new(compiled));
            self.parts.len() - 1
        })
    }

    /// All that the roots can reach, nearest first.
    fn reach(&mut self, mut pending: VecDeque<(usize, SymbolId)>) -> Vec<(usize, SymbolId)> {
        let (mut seen, mut reached) = (FxHashSet::default(), vec![]);
        let mut is_linked = FxHashSet::default();
        while let Some((part, id)) = pending.pop_front() {
            if seen.insert((part, id)) {
                reached.push((part, id));
                let compiled = self.parts[part].compiled.clone();
                pending.extend(compiled.references(id).map(|id| (part, id)));
                pending.extend(self.owner(&compiled, id));
                if is_linked.insert(part) {
                    pending.extend(compiled.alone.constructors().into_iter().map(|at| (part, at.id)));
                }
            }
        }
        reached
    }

    /// Where a symbol that its own unit only declares is defined.
    fn owner(&mut self, user: &Compiled, id: SymbolId) -> Option<(usize, SymbolId)> {
        let symbol = user.unit().symbol(id);
        if !symbol.is_public || !matches!(symbol.definition, Definition::Missing) {
            return None;
        }
        if let Some(known) = self.owners.get(&symbol.name) {
            return *known;
        }
        let is_stub = self.build.project.settings.stubs.iter().any(|it| **it == *symbol.name);
        let is_foreign = user.unit().file(symbol.span.file).is_system || &*symbol.name == "main" || is_stub;
        let definer = if is_foreign { None } else { self.only_definer(user, id) };
        let owner = definer.and_then(|definer| {
            let id = definer.definition(&symbol.name)?;
            Some((self.part_of(definer), id))
        });
        self.owners.insert(symbol.name.clone(), owner);
        owner
    }

    fn only_definer(&mut self, user: &Compiled, id: SymbolId) -> Option<Arc<Compiled>> {
        let (name, spellings) = (&user.unit().symbol(id).name, spellings(user, id));
        for index in self.build.indexes() {
            let mut found: Option<(Arc<Compiled>, SymbolId)> = None;
            for source in index.may_define(&spellings) {
                let Some(other) = self.other(source) else { continue };
                match (other.definition(name), &found) {
                    (Some(id), None) => found = Some((other, id)),
                    // Two sources may include one definition.
                    (Some(id), Some((first, first_id))) if place(&other, id) != place(first, *first_id) => {
                        let digest = self.digest_of_rivals(name, &index.may_define(&spellings));
                        self.rivals.insert(name.clone(), Some(digest));
                        return None;
                    }
                    _ => {}
                }
            }
            if let Some((definer, own)) = found {
                return (is_function(&definer, own) == is_function(user, id)).then_some(definer);
            }
        }
        None
    }

    fn digest_of_rivals(&mut self, name: &str, sources: &[&Path]) -> u64 {
        FxBuildHasher
            .hash_one(BTreeSet::from_iter(sources.iter().filter_map(|it| self.other(it)?.fingerprint(name))))
    }

    /// Whether another source may write this global, which its own unit takes for a constant.
    fn is_written_elsewhere(&mut self, part: usize, id: SymbolId) -> bool {
        let owner = self.parts[part].compiled.clone();
        let symbol = owner.unit().symbol(id);
        let is_variable = matches!(&symbol.definition, Definition::Data(data) if !data.is_read_only);
        if !symbol.is_public || symbol.is_written || !is_variable {
            return false;
        }
        let writes = |other: &Compiled| {
            let theirs = other.declaration(&symbol.name).filter(|id| other.unit().symbol(*id).is_written);
            theirs.is_some_and(|theirs| {
                other.definition(&symbol.name).is_none() || place(other, theirs) == place(&owner, id)
            })
        };
        let spellings = spellings(&owner, id);
        let mut users = self.build.indexes().iter().flat_map(|index| index.may_use(&spellings));
        users.any(|source| self.other(source).is_some_and(|other| writes(&other)))
    }

    /// A file that is linked for one name may also hold one of several definitions of another.
    fn hide_rivals(&mut self) {
        for (position, part) in self.parts.iter_mut().enumerate().skip(1) {
            let is_rival = |name: &Name| {
                self.owners.get(name).is_some_and(|owner| owner.is_none_or(|(owner, _)| owner != position))
            };
            let rivals = part.compiled.public_definitions().filter(|(name, _)| is_rival(name));
            part.hidden = rivals.map(|(_, id)| id).collect();
        }
    }

    pub(super) fn other(&mut self, source: &Path) -> Option<Arc<Compiled>> {
        if self.is_excluded(source) {
            return None;
        }
        if let Some(known) = self.others.get(source) {
            return known.clone();
        }
        let compiled = self.build.compile_other(source).filter(|other| !self.is_another_version(other));
        self.others.insert(source.to_owned(), compiled.clone());
        compiled
    }

    fn is_excluded(&mut self, source: &Path) -> bool {
        let build = self.build;
        let excluded = self.excluded.get_or_insert_with(|| {
            let holders = build.indexes().iter().flat_map(|index| index.holding(&build.file));
            holders.filter(|_| is_source(&build.file)).chain(build.versions.iter().map(|it| &**it)).collect()
        });
        excluded.contains(source)
    }

    /// Whether it has definitions of its own for most of the file's public functions, as `parse_old.c` has.
    fn is_another_version(&self, other: &Compiled) -> bool {
        let main = &self.parts[0].compiled;
        let functions =
            main.public_definitions().filter(|(name, id)| &***name != "main" && is_function(main, *id));
        let (shared, own): (Vec<_>, Vec<_>) = functions.partition(|(name, id)| {
            other.definition(name).is_some_and(|theirs| place(other, theirs) != place(main, *id))
        });
        shared.len() > own.len()
    }
}

/// How a symbol may be written: by its name, or as the macro in its declaration has it.
pub(super) fn spellings(compiled: &Compiled, id: SymbolId) -> Vec<Word> {
    let symbol = compiled.unit().symbol(id);
    let text = &compiled.unit().file(symbol.span.file).text;
    let written = text.get(symbol.span.start as usize..symbol.span.end as usize).and_then(last_name);
    [Some(&*symbol.name), written].into_iter().flatten().map(Word::of).collect()
}

fn place(compiled: &Compiled, id: SymbolId) -> (PathBuf, u32) {
    let span = compiled.unit().symbol(id).span;
    (identity(&compiled.unit().file(span.file).path), span.start)
}

fn is_function(compiled: &Compiled, id: SymbolId) -> bool {
    let unit = compiled.unit();
    matches!(unit.types.bare(unit.symbol(id).ty), Type::Function(_))
}
