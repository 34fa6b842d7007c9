//! Pairs the structs of two versions, and their members: by name, and by use where a name is gone.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use pathlens_ir::{Name, Program, Type, TypeId, TypeRef, Types};
use pathlens_search::{Member, Placed, layout_key, placed_members, record_label};
use rustc_hash::FxHashMap;

use crate::moves::Moves;
use crate::pairing::best_first;
use crate::uses::Votes;

/// By the old record's label and the old member's name.
pub(crate) type RenamedMembers = FxHashMap<(u64, Name), Member>;

/// The structs that the edit changed, each with what it has become.
pub(crate) struct ChangedRecords<'a>(Vec<[Record<'a>; 2]>);

#[derive(Clone)]
struct Record<'a> {
    types: &'a Types,
    ty: TypeRef,
    label: u64,
    /// Its tag, or else its first alias.
    name: Option<Name>,
    members: Vec<Placed>,
}

impl<'a> ChangedRecords<'a> {
    pub(crate) fn new(old: &'a Program, new: &'a Program) -> Self {
        let (olds, news) = (records(old, new), records(new, old));
        let gone: Vec<_> = olds.values().filter(|record| !news.contains_key(&record.label)).collect();
        let added: Vec<_> = news.values().filter(|record| !olds.contains_key(&record.label)).collect();
        let mut candidates = vec![];
        for (from, before) in gone.iter().enumerate() {
            for (to, after) in added.iter().enumerate() {
                let has_partner = |it: &&Placed| {
                    after.members.iter().any(|other| it.names == other.names || it.offset == other.offset)
                };
                let shared = before.members.iter().filter(has_partner).count();
                let is_namesake = before.name.is_some() && before.name == after.name;
                let is_taken = |own: &Record, others: &BTreeMap<u64, Record>| {
                    own.name.is_some() && others.values().any(|it| it.name == own.name)
                };
                if is_namesake
                    || (2 * shared > before.members.len()
                        && !is_taken(before, &news)
                        && !is_taken(after, &olds))
                {
                    candidates.push(((!is_namesake, Reverse(shared)), from, to));
                }
            }
        }
        let pairs = best_first(candidates);
        Self(pairs.into_iter().map(|(from, to)| [gone[from].clone(), added[to].clone()]).collect())
    }

    /// The words in the names of members that only one version has.
    pub(crate) fn unmatched_words(&self) -> impl Iterator<Item = Name> {
        let alone = self.0.iter().flat_map(|[old, new]| old.lacked_by(new).chain(new.lacked_by(old)));
        alone.flat_map(|(_, placed)| placed.names.iter().cloned())
    }

    /// The members that have other names, the words of those, and the members that have moved.
    pub(crate) fn pair(&self, votes: &Votes) -> (Arc<RenamedMembers>, FxHashMap<Name, Name>, Moves) {
        let (mut renamed, mut words, mut moves) =
            (FxHashMap::default(), FxHashMap::default(), Moves::default());
        for [old, new] in &self.0 {
            let by_use = by_use(old, new, votes);
            moves.earlier.insert(new.label, old.ty);
            for (at, before) in old.members.iter().enumerate() {
                let partner = by_use.iter().find(|(from, _)| *from == at).map(|(_, to)| &new.members[*to]);
                if let Some(after) = partner {
                    renamed.insert((old.label, before.member(old.label).name), after.member(new.label));
                    let facing = before.names.iter().rev().zip(after.names.iter().rev());
                    let changed = facing.filter(|(from, to)| from != to);
                    words.extend(changed.map(|(from, to)| (from.clone(), to.clone())));
                }
                let after = partner.or_else(|| new.members.iter().find(|it| it.names == before.names));
                let place =
                    |record: &Record, it: &Placed| (it.offset, it.bits, layout_key(record.types, it.ty));
                if after.is_none_or(|after| place(old, before) != place(new, after)) {
                    moves.records.extend([old.label, new.label]);
                    for word in [before].into_iter().chain(after).flat_map(|it| &it.names) {
                        moves.words.entry(word.clone()).or_default().insert(old.label);
                    }
                }
            }
        }
        (Arc::new(renamed), words, moves)
    }
}

impl Record<'_> {
    fn lacked_by<'r>(&'r self, other: &'r Self) -> impl Iterator<Item = (usize, &'r Placed)> {
        let is_lacked = |own: &Placed| other.members.iter().all(|it| it.names != own.names);
        self.members.iter().enumerate().filter(move |(_, own)| is_lacked(own))
    }
}

/// Pairs the members whose names are gone with those whose names are new: by use, then by their own names, then by place.
fn by_use(old: &Record, new: &Record, votes: &Votes) -> Vec<(usize, usize)> {
    let mut candidates = vec![];
    for (from, before) in old.lacked_by(new) {
        for (to, after) in new.lacked_by(old) {
            let (Some(word), Some(other)) = (before.names.last(), after.names.last()) else { continue };
            let facing = before.names.iter().rev().zip(after.names.iter().rev());
            let uses: usize = facing.map(|(from, to)| votes.count(from, to, true)).sum();
            let is_named_alike = word == other || votes.count(word, other, true) > 0;
            let is_in_place = (before.offset, before.bits) == (after.offset, after.bits)
                && layout_key(old.types, before.ty) == layout_key(new.types, after.ty);
            if is_named_alike || is_in_place {
                candidates.push(((!is_named_alike, Reverse(uses), !is_in_place), from, to));
            }
        }
    }
    best_first(candidates)
}

/// The structs of a program by label, less those of the units that the other one shares.
fn records<'a>(program: &'a Program, other: &Program) -> BTreeMap<u64, Record<'a>> {
    let mut found = BTreeMap::new();
    let units = (0..).zip(program.units());
    for (number, unit) in units.filter(|(_, unit)| other.units().iter().all(|it| !Arc::ptr_eq(it, unit))) {
        let types = &unit.types;
        let alias = |of: TypeId| {
            types.ids().find_map(|id| match &types[id] {
                Type::Alias { name, of: own, .. } if *own == of => Some(name.clone()),
                _ => None,
            })
        };
        for id in types.ids().filter(|id| matches!(types[*id], Type::Record(_))) {
            let label = record_label(types, id);
            let name = || types.record(id).and_then(|record| record.tag.clone()).or_else(|| alias(id));
            let record = || Record {
                types,
                ty: TypeRef { unit: number, id },
                label,
                name: name(),
                members: placed_members(types, id),
            };
            found.entry(label).or_insert_with(record);
        }
    }
    found.retain(|_, record| !record.members.is_empty());
    found
}
