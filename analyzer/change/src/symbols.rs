//! Finds the functions, globals and members that an edit renamed: one name is gone, and a new one is used in its place,
//! or names a like thing.

use std::cmp::Reverse;

use pathlens_ir::{Definition, Function, Program, SymbolRef};
use rustc_hash::FxHashSet;

use crate::Renames;
use crate::function::local_names;
use crate::members::ChangedRecords;
use crate::moves::Moves;
use crate::pairing::best_first;
use crate::tree::{hash_of, words};
use crate::uses::Votes;

/// The share of two bodies, in percent, that must agree for one to be the other under a new name.
const MIN_LIKENESS: usize = 50;

pub(crate) fn infer_renames(old: &Program, new: &Program) -> (Renames, Moves) {
    let (gone, added, records) =
        (Unmatched::new(old, new), Unmatched::new(new, old), ChangedRecords::new(old, new));
    let mut renames = Renames::default();
    for (from, to) in renamed_functions(&gone, &added) {
        record(&mut renames, (old, from), (new, to));
    }
    let data = gone.data().map(|at| old.symbol(at)).chain(added.data().map(|at| new.symbol(at)));
    let data = data.map(|symbol| spelling(&symbol.name).into());
    let votes = Votes::new([old, new], &renames, &data.chain(records.unmatched_words()).collect());
    let mut candidates = vec![];
    for from in gone.data() {
        let name = with_owner_renamed(&renames, &old.symbol(from).name);
        for to in added.data() {
            let other = &new.symbol(to).name;
            let is_namesake = **other == *name;
            // Statics of different functions are apart, however they are spelled.
            let may_meet = owner(&name).zip(owner(other)).is_none_or(|(one, other)| one == other);
            let uses = if may_meet { votes.count(spelling(&name), spelling(other), false) } else { 0 };
            let is_like = owner(other) == owner(&name) && initial_state(old, from) == initial_state(new, to);
            if is_namesake || uses > 0 || is_like {
                candidates.push(((!is_namesake, Reverse(uses)), from, to));
            }
        }
    }
    for (from, to) in best_first(candidates) {
        record(&mut renames, (old, from), (new, to));
    }
    let (members, member_words, moves) = records.pair(&votes);
    (Renames { members, member_words, ..renames }, moves)
}

fn record(renames: &mut Renames, (old, from): (&Program, SymbolRef), (new, to): (&Program, SymbolRef)) {
    renames.symbols.insert(old.key(from).clone(), new.key(to).clone());
    renames.words.insert(spelling(&old.symbol(from).name).into(), spelling(&new.symbol(to).name).into());
}

/// A symbol's name as the source has it.
fn spelling(name: &str) -> &str {
    let own = name.rsplit("::").next().unwrap_or(name);
    own.split('.').next().unwrap_or(own)
}

/// The function that a static local belongs to.
fn owner(name: &str) -> Option<&str> {
    name.split_once("::").map(|(function, _)| function)
}

fn with_owner_renamed(renames: &Renames, name: &str) -> String {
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
        let is_unmatched = |at: &SymbolRef| {
            let key = program.key(*at);
            !key.starts_with('.') && other.find(key).is_none()
        };
        Self { program, symbols: program.symbols().filter(is_unmatched).collect() }
    }

    fn data(&self) -> impl Iterator<Item = SymbolRef> {
        let is_data = |at: &SymbolRef| matches!(self.program.symbol(*at).definition, Definition::Data(_));
        self.symbols.iter().copied().filter(is_data)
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
    best_first(candidates)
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
