//! What a file's functions do not call, and yet need for a real input: the constructors of their handles, and their public callers.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use pathlens_flow::{
    Cast, Sort, brings, constructors, is_entry_point, role, users, wanted_states, writer_names,
};
use pathlens_ir::{Program, SourceFile, SymbolId, SymbolRef};

use super::names::Word;
use super::resolve::{Resolver, spellings};
use super::units::Compiled;

/// How many sources that name a type are searched for its constructors.
const MOST_SEARCHED: usize = 40;
/// How many are searched for callers: in all, and for the functions of one file.
const MOST_CALLING: usize = 12;
const MOST_CALLING_ONE: usize = 4;

struct Search<'r, 'a> {
    resolver: &'r mut Resolver<'a>,
    /// The other sources that have constructors for a sort.
    makers: BTreeMap<Sort, Vec<Arc<Compiled>>>,
    roots: VecDeque<(usize, SymbolId)>,
}

/// Each is given by its part.
pub(super) fn builders(resolver: &mut Resolver, chosen: &[SymbolRef]) -> VecDeque<(usize, SymbolId)> {
    let main = resolver.parts[0].compiled.clone();
    let mut search = Search { resolver, makers: BTreeMap::new(), roots: VecDeque::new() };
    let mut pending = VecDeque::from([(main, chosen.to_vec())]);
    let mut seen = vec![];
    while let Some((unit, reached)) = pending.pop_front() {
        let functions = [users(&unit.alone, &reached), reached].concat();
        let words = search.add(&unit, &functions);
        let indexes = search.resolver.build.indexes().iter().filter(|_| !words.is_empty());
        let sources = Vec::from_iter(indexes.flat_map(|index| index.may_name(&words)));
        let sources = Vec::from_iter(sources.into_iter().filter(|it| !seen.contains(it)));
        for source in sources.into_iter().take(MOST_CALLING_ONE.min(MOST_CALLING - seen.len())) {
            seen.push(source);
            let Some(other) = search.resolver.other(source).filter(|it| is_library(it)) else { continue };
            let declared = functions.iter().filter_map(|at| other.declaration(&unit.alone.symbol(*at).name));
            let declared = Vec::from_iter(declared.map(|id| SymbolRef { unit: 0, id }));
            pending.push_back((other, declared));
        }
    }
    search.roots
}

impl Search<'_, '_> {
    /// Takes the public ones among a unit's functions, with what builds their states. Gives the names of those that users cannot call.
    fn add(&mut self, unit: &Arc<Compiled>, functions: &[SymbolRef]) -> Vec<Word> {
        let program = &unit.alone;
        let bodies = || functions.iter().copied().filter(|at| program.function(*at).is_some());
        let mut has_state = false;
        for sort in BTreeSet::from_iter(bodies().filter_map(|at| Sort::of_parameter(program, at, 0))) {
            let own = constructors(program, &sort, &[0]);
            let contexts = own.iter().flat_map(|it| wanted_states(program, *it));
            contexts.for_each(|it| drop(self.makers(unit, &it)));
            has_state |= !own.is_empty() || !self.makers(unit, &sort).is_empty();
        }
        let is_public = |at: &SymbolRef| {
            program.symbol(*at).is_public || program.function(*at).is_some_and(|it| it.is_property)
        };
        let (mut roots, mut inner, mut headers) =
            (Vec::from_iter(bodies().filter(is_public)), vec![], BTreeMap::new());
        for at in roots.iter().copied() {
            let name = &program.symbol(at).name;
            writer_names(name).iter().for_each(|it| self.add_writer(unit, it));
            let is_built = |sort: Sort| {
                let declared =
                    headers.entry(sort).or_insert_with_key(|it| self.constructors_headers(unit, it));
                declared.iter().any(|it| brings(it, header(program, at)))
            };
            if name.starts_with('_') || !wanted_states(program, at).into_iter().all(is_built) {
                inner.extend(spellings(unit, at.id));
            }
        }
        let others = Vec::from_iter(
            program.symbols_of(0).filter(|at| is_entry_point(program, *at) && !roots.contains(at)),
        );
        if !others.is_empty() && (has_state || bodies().any(|at| Cast::of(program, at).is_some())) {
            roots.extend(others);
        }
        if !roots.is_empty() {
            let part = self.resolver.part_of(unit.clone());
            self.roots.extend(roots.into_iter().map(|at| (part, at.id)));
        }
        inner
    }

    /// Links the function of this name, if there is one, and the constructors beside it.
    fn add_writer(&mut self, reader: &Arc<Compiled>, name: &str) {
        let sources = Vec::from_iter(
            self.resolver.build.indexes().iter().flat_map(|it| it.may_define(&[Word::of(name)])),
        );
        let mut others =
            sources.into_iter().filter_map(|it| self.resolver.other(it)).filter(|it| is_library(it));
        let defines = |it: &Arc<Compiled>| it.definition(name).is_some();
        let Some(unit) = Some(reader.clone()).filter(defines).or_else(|| others.find(defines)) else {
            return;
        };
        let (part, program) = (self.resolver.part_of(unit.clone()), &unit.alone);
        self.roots
            .extend(program.symbols_of(0).filter(|at| is_entry_point(program, *at)).map(|at| (part, at.id)));
    }

    /// The files that declare a sort's constructors. Users call only what those bring.
    fn constructors_headers(&mut self, unit: &Arc<Compiled>, sort: &Sort) -> Vec<Arc<SourceFile>> {
        let declared = |maker: Arc<Compiled>| {
            Vec::from_iter(
                constructors(&maker.alone, sort, &[0]).into_iter().map(|it| header(&maker.alone, it).clone()),
            )
        };
        self.makers(unit, sort).into_iter().chain([unit.clone()]).flat_map(declared).collect()
    }

    /// None are looked for where the unit has a constructor of its own.
    fn makers(&mut self, unit: &Compiled, sort: &Sort) -> Vec<Arc<Compiled>> {
        if let Some(known) = self.makers.get(sort) {
            return known.clone();
        }
        let is_wanted = constructors(&unit.alone, sort, &[0]).is_empty();
        let words = Vec::from_iter(sort.spellings(&unit.unit().types).into_iter().map(|it| Word::of(it)));
        let indexes = self.resolver.build.indexes().iter().filter(|_| is_wanted && !words.is_empty());
        let sources = Vec::from_iter(indexes.flat_map(|index| index.may_name(&words)).take(MOST_SEARCHED));
        let mut makers = Vec::from_iter(sources.into_iter().filter_map(|it| self.resolver.other(it)));
        makers.retain(|it| is_library(it) && !constructors(&it.alone, sort, &[0]).is_empty());
        for maker in &makers {
            let (part, program) = (self.resolver.part_of(maker.clone()), &maker.alone);
            let plays = |at: &SymbolRef| is_entry_point(program, *at) && role(program, *at, sort).is_some();
            self.roots.extend(program.symbols_of(0).filter(plays).map(|at| (part, at.id)));
        }
        self.makers.insert(sort.clone(), makers.clone());
        makers
    }
}

fn is_library(source: &Compiled) -> bool {
    source.definition("main").is_none()
}

fn header(program: &Program, at: SymbolRef) -> &Arc<SourceFile> {
    &program.unit(at).files[program.symbol(at).declared_in.index()]
}
