//! Finds the functions, globals and members that an edit renamed: one name is gone, and a like thing
//! has a name that was not there.

use std::cmp::Reverse;

use pathlens_ir::{Definition, Function, Name, Program, Record, SymbolRef};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Renames;
use crate::function::local_names;
use crate::tree::{hash_of, words};

/// The share of two bodies, in percent, that must agree for one to be the other under a new name.
const MIN_LIKENESS: usize = 50;

pub(crate) fn infer_renames(old: &Program, new: &Program) -> Renames {
    let (gone, added) = (Unmatched::new(old, new), Unmatched::new(new, old));
    let mut renames = Renames { members: renamed_members(old, new), ..Renames::default() };
    for (from, to) in renamed_functions(&gone, &added) {
        record(&mut renames, (old, from), (new, to));
    }
    let mut candidates: Vec<_> = added.data().collect();
    for from in gone.data() {
        let name = renames_owner(&renames, &old.symbol(from).name);
        let is_like = |to: &SymbolRef| {
            owner(&new.symbol(*to).name) == owner(&name)
                && initial_state(old, from) == initial_state(new, *to)
        };
        let same_name = candidates.iter().position(|to| *new.symbol(*to).name == *name);
        if let Some(at) = same_name.or_else(|| candidates.iter().position(is_like)) {
            record(&mut renames, (old, from), (new, candidates.remove(at)));
        }
    }
    renames
}

fn record(renames: &mut Renames, (old, from): (&Program, SymbolRef), (new, to): (&Program, SymbolRef)) {
    renames.symbols.insert(old.key(from).clone(), new.key(to).clone());
    let (from, to) = (&old.symbol(from).name, &new.symbol(to).name);
    renames.roots.insert(from.clone(), to.clone());
    if let (Some((_, from)), Some((_, to))) = (from.split_once("::"), to.split_once("::")) {
        renames.roots.insert(from.into(), to.into());
    }
}

/// The function that a static local belongs to.
fn owner(name: &str) -> Option<&str> {
    name.split_once("::").map(|(function, _)| function)
}

fn renames_owner(renames: &Renames, name: &str) -> String {
    match name.split_once("::") {
        Some((function, local)) => format!("{}::{local}", renames.word(function, false)),
        None => name.to_owned(),
    }
}

fn initial_state(program: &Program, at: SymbolRef) -> (u128, Option<&[u8]>) {
    let bytes = match &program.symbol(at).definition {
        Definition::Data(data) => Some(&data.bytes[..]),
        _ => None,
    };
    (program.type_fingerprint(program.type_of(at)), bytes)
}

/// The named symbols of one version that the other lacks.
struct Unmatched<'a> {
    program: &'a Program,
    symbols: Vec<SymbolRef>,
}

impl<'a> Unmatched<'a> {
    fn new(program: &'a Program, other: &Program) -> Self {
        let units = program.units().iter().zip(0..);
        let all =
            units.flat_map(|(symbols, unit)| symbols.symbol_ids().map(move |id| SymbolRef { unit, id }));
        let is_unmatched = |at: &SymbolRef| {
            let key = program.key(*at);
            !key.starts_with('.') && other.find(key).is_none()
        };
        Self { program, symbols: all.filter(is_unmatched).collect() }
    }

    fn data(&self) -> impl Iterator<Item = SymbolRef> {
        self.symbols
            .iter()
            .copied()
            .filter(|at| matches!(self.program.symbol(*at).definition, Definition::Data(_)))
    }

    fn profiles(&self) -> Vec<(SymbolRef, Vec<u64>)> {
        let names: FxHashSet<&str> = self.symbols.iter().map(|at| &*self.program.symbol(*at).name).collect();
        let with_profile = |at: &SymbolRef| {
            let mut profile = profile(self.program.function(*at)?, &names);
            profile.push(self.program.type_fingerprint(self.program.type_of(*at)) as u64);
            profile.sort_unstable();
            Some((*at, profile))
        };
        self.symbols.iter().filter_map(with_profile).collect()
    }
}

/// The pairs of neighboring words in a body, with the names that may have changed blanked.
fn profile(function: &Function, unmatched: &FxHashSet<&str>) -> Vec<u64> {
    let locals = local_names(function);
    let mut pairs = vec![];
    for (at, node) in function.source.nodes.iter().enumerate().skip(1) {
        let mut previous = "";
        for (word, is_member) in words(&function.source, at) {
            let is_blank = !is_member && (locals.contains(word) || unmatched.contains(word));
            let word = if is_blank { "_" } else { word };
            pairs.push(hash_of((node.kind, previous, word)));
            previous = word;
        }
    }
    pairs
}

fn renamed_functions(gone: &Unmatched, added: &Unmatched) -> Vec<(SymbolRef, SymbolRef)> {
    if gone.symbols.is_empty() || added.symbols.is_empty() {
        return vec![];
    }
    let (olds, news) = (gone.profiles(), added.profiles());
    let mut candidates = vec![];
    for (from, old) in &olds {
        let scored = news.iter().map(|(to, new)| (Reverse(likeness(old, new)), *from, *to));
        candidates.extend(scored.filter(|(likeness, ..)| likeness.0 >= MIN_LIKENESS));
    }
    candidates.sort_unstable();
    best_first(candidates.into_iter().map(|(_, from, to)| (from, to)))
}

/// Takes each pair whose members are both still free.
pub(crate) fn best_first<T: Copy + Eq + std::hash::Hash>(
    candidates: impl Iterator<Item = (T, T)>,
) -> Vec<(T, T)> {
    let (mut olds, mut news) = (FxHashSet::default(), FxHashSet::default());
    candidates.filter(|(old, new)| !olds.contains(old) && news.insert(*new) && olds.insert(*old)).collect()
}

/// The share of two sorted lists that they have in common, in percent.
fn likeness(old: &[u64], new: &[u64]) -> usize {
    let mut rest = new.iter().peekable();
    let is_shared = |item: &&u64| {
        while rest.next_if(|other| other < item).is_some() {}
        rest.next_if_eq(item).is_some()
    };
    200 * old.iter().filter(is_shared).count() / (old.len() + new.len())
}

/// Seeds do not say which record a member belongs to, so only a name that is gone from all of them counts.
fn renamed_members(old: &Program, new: &Program) -> FxHashMap<Name, Name> {
    let (olds, news) = (&old.main().types.records, &new.main().types.records);
    let (old_names, new_names) = (member_names(olds), member_names(news));
    let mut renamed = FxHashMap::default();
    for record in olds {
        for field in &record.fields {
            let Some(from) = field.name.as_ref().filter(|name| !new_names.contains(name)) else { continue };
            let same_records =
                news.iter().filter(|other| (&other.tag, other.layout) == (&record.tag, record.layout));
            let same_places = (same_records.flat_map(|other| &other.fields))
                .filter(|other| (other.offset, other.bits) == (field.offset, field.bits));
            if let Some(to) =
                same_places.filter_map(|other| other.name.as_ref()).find(|to| !old_names.contains(to))
            {
                renamed.insert(from.clone(), to.clone());
            }
        }
    }
    renamed
}

fn member_names(records: &[Record]) -> FxHashSet<&Name> {
    records.iter().flat_map(|record| &record.fields).filter_map(|field| field.name.as_ref()).collect()
}
