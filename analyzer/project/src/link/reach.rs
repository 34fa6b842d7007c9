//! Which sources a change cannot reach. Only those are compiled that use an edit to a file that they hold, or that
//! mention a definition which turns out to have changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pathlens_c::Files;
use pathlens_ir::{Name, SymbolRef};
use rustc_hash::{FxHashMap, FxHashSet};

use super::header_edits::users_of_edit;
use super::names::{Names, Word};
use super::resolve::spellings;
use super::system::SystemHeaders;
use super::vocabulary::Vocabulary;
use super::{Build, Caches, Index};
use crate::files::{is_linked, is_same_text};
use crate::settings::Settings;
use crate::snapshot::Snapshot;

/// The identities of those `sources` that need no comparison.
pub fn unreached(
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
            (reached_by_indexes.entry(key).or_insert_with(|| versions.changed().reached), &builds[1].file);
        if !reached.contains(file) && !versions.is_edited(file) && !versions.is_built_otherwise(file) {
            unreached.insert(file.clone());
        }
    }
    unreached
}

/// What a change does to some sources.
#[derive(Default)]
pub struct Changed {
    /// The sources that it may reach.
    pub reached: FxHashSet<PathBuf>,
    /// The public definitions that it reaches, each with its source.
    pub definitions: FxHashMap<Name, PathBuf>,
    /// The sources, and the headers that they plainly include.
    pub searched: FxHashSet<PathBuf>,
}

/// For all of a past's sources as if they were one program, whether or not they are linked. `file` gives the project.
pub fn changed_in_tree(file: &Path, given: &Settings, snapshots: [&Snapshot; 2], caches: &Caches) -> Changed {
    Versions(&whole_tree(file, given, snapshots, caches)).changed()
}

/// Those of `names` whose own source has another definition than it had. It follows no calls between sources, and so is
/// quick enough for each save.
pub fn edited_definitions(
    names: &[&Name],
    file: &Path,
    given: &Settings,
    snapshots: [&Snapshot; 2],
    caches: &Caches,
) -> BTreeMap<Name, PathBuf> {
    let builds = whole_tree(file, given, snapshots, caches);
    let (versions, index) = (Versions(&builds), &builds[0].indexes()[0]);
    let edited: FxHashSet<_> = index.sources_where(|path, _| versions.is_edited(path)).into_iter().collect();
    let editor = |name: &&Name| {
        let differs = |source: &&Path| {
            let [old, new] = builds.each_ref().map(|build| build.compile_other(source)?.fingerprint(name));
            old != new || (old.is_some() && versions.is_in_doubt(source))
        };
        let definers = index.may_define(&[Word::of(name)]).into_iter();
        Some(((*name).clone(), definers.filter(|source| edited.contains(source)).find(differs)?.to_owned()))
    };
    names.iter().filter_map(editor).collect()
}

fn whole_tree<'a>(
    file: &Path,
    given: &Settings,
    snapshots: [&'a Snapshot; 2],
    caches: &'a Caches,
) -> [Build<'a>; 2] {
    let Some(past) = &snapshots[0].past else { unreachable!("the first snapshot is of the past") };
    snapshots.map(|snapshot| {
        let build = Build::new(file, None, given, snapshot, caches);
        let index = build.index(past.root().join("*/**"), || past.files_under(past.root(), is_linked));
        Build { indexes: vec![index].into(), ..build }
    })
}

/// The old and the new.
struct Versions<'a>(&'a [Build<'a>; 2]);

impl<'a> Versions<'a> {
    fn indexes(&self) -> impl Iterator<Item = &'a Arc<Index>> + use<'a> {
        self.0.iter().flat_map(Build::indexes)
    }

    fn changed(&self) -> Changed {
        let vocabulary = self.vocabulary();
        let mut pending: BTreeSet<&Path> = BTreeSet::new();
        // The index does not know all that these read or use.
        let mut obscure: FxHashSet<&Path> = FxHashSet::default();
        for (build, index) in
            self.0.iter().flat_map(|build| build.indexes().iter().map(move |it| (build, it)))
        {
            obscure.extend(index.sources_where(|_, names| vocabulary.hides_something(names)));
            if self.is_edited_through_the_system(build, index) {
                pending.extend(index.sources());
            }
            for (file, _, is_listed) in index.all().filter(|(file, ..)| self.is_edited(file)) {
                let is_plain = !is_listed && !self.is_in_doubt(file);
                let users = is_plain.then(|| users_of_edit(file, self.0, index, &vocabulary)).flatten();
                pending.extend(users.unwrap_or_else(|| index.holding(file)));
            }
            obscure.extend(index.sources().filter(|source| self.is_built_otherwise(source)));
        }
        pending.extend(&obscure);
        let mut obscure_users = FxHashMap::<Name, Vec<&Path>>::default();
        let (mut reached, mut changed) = (FxHashSet::default(), FxHashMap::<Name, PathBuf>::default());
        while let Some(source) = pending.pop_first() {
            reached.insert(source.to_owned());
            let units = self.0.each_ref().map(|build| build.compile_other(source));
            let (mut words, mut can_be_pasted, is_in_doubt) = (vec![], false, self.is_in_doubt(source));
            if obscure.remove(source) {
                for unit in units.iter().flatten() {
                    let used =
                        FxHashSet::from_iter(unit.unit().symbol_ids().flat_map(|id| unit.references(id)));
                    for symbol in used.into_iter().map(|id| unit.unit().symbol(id)).filter(|it| it.is_public)
                    {
                        obscure_users.entry(symbol.name.clone()).or_default().push(source);
                    }
                }
            }
            for (unit, other) in [(&units[0], &units[1]), (&units[1], &units[0])] {
                let Some(unit) = unit else { continue };
                for (name, id) in unit.public_definitions() {
                    let (program, at) = (&unit.alone, SymbolRef { unit: 0, id });
                    let theirs = other.as_ref().and_then(|other| other.fingerprint(name));
                    let is_changed = |at: &SymbolRef| changed.contains_key(&program.symbol(*at).name);
                    let differs = is_in_doubt
                        || theirs != Some(program.fingerprint(at))
                        || program.closure(at).iter().any(is_changed);
                    if differs && !changed.contains_key(name) {
                        changed.insert(name.clone(), source.to_owned());
                        pending.extend(obscure_users.remove(name).into_iter().flatten());
                        words.extend(spellings(unit, id));
                        can_be_pasted |= vocabulary.can_paste(name);
                    }
                }
            }
            for index in self.indexes().filter(|_| !words.is_empty()) {
                pending.extend(index.may_use(&words));
                let is_in_flags = words.iter().any(|word| vocabulary.is_in_flags(*word));
                let may_hide_it = |names: &Names| is_in_flags || (can_be_pasted && names.pastes_names);
                pending.extend(index.sources_where(|_, names| may_hide_it(names)));
            }
        }
        let searched =
            self.indexes().flat_map(|index| index.all()).map(|(file, ..)| file.to_owned()).collect();
        Changed { reached, definitions: changed, searched }
    }

    /// Whether a system header includes an edited file, which any source may then read.
    fn is_edited_through_the_system(&self, build: &Build, index: &Index) -> bool {
        let lists_folders = |source: &&Path| {
            let options = build.project.flags(source).options;
            !options.include_dirs.is_empty() || !options.quote_dirs.is_empty()
        };
        SystemHeaders::of(&Vec::from_iter(index.sources().filter(lists_folders)), build, index)
            .is_none_or(|system| system.own_headers(build).iter().any(|file| self.is_edited(file)))
    }

    fn vocabulary(&self) -> Vocabulary {
        let mut vocabulary = Vocabulary::default();
        for index in self.indexes() {
            index.all().for_each(|(_, names, _)| vocabulary.add_file(names));
            index.sources().for_each(|source| vocabulary.add_flags(&self.0[1].project.flags(source)));
        }
        vocabulary
    }

    fn is_edited(&self, file: &Path) -> bool {
        let known =
            self.0.each_ref().map(|build| build.indexes().iter().find_map(|index| index.names_of(file)));
        if let [Some(old), Some(new)] = known
            && std::ptr::eq(old, new)
            && new.is_ascii
        {
            return self.is_in_doubt(file);
        }
        let [then, now] = self.0.each_ref().map(|build| build.snapshot);
        match [then.read(file), now.read(file)] {
            [Ok(old), Ok(new)] if is_same_text(&old, &new) => {
                self.is_in_doubt(file) || (!new.is_ascii() && then.is_latin1(file) != now.is_latin1(file))
            }
            _ => true,
        }
    }

    fn is_in_doubt(&self, file: &Path) -> bool {
        self.0[0].snapshot.past.as_ref().is_some_and(|past| past.doubt(file).is_some())
    }

    /// The index does not follow `-include`, so a source with that flag is always looked at.
    fn is_built_otherwise(&self, source: &Path) -> bool {
        let [old, new] = self.0.each_ref().map(|build| build.project.flags(source));
        old != new || !new.options.forced_includes.is_empty()
    }
}
