//! What a test is good for, as hashes that are the same for every function of a source.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};

use pathlens_ir::{Block, Function, Instruction, NodeId, Operand, Program, SymbolRef, Terminator};
use pathlens_search::{Path, Way, all_sides};
use rustc_hash::{FxBuildHasher, FxHashSet};

/// How many of its private callees a function's tests answer for.
const MOST_CALLEES: usize = 32;

pub(super) type Features = FxHashSet<u64>;

/// A function, and the private ones of its file that it reaches through such alone.
pub(super) fn with_private_callees(program: &Program, function: SymbolRef) -> Vec<SymbolRef> {
    let (mut all, mut next) = (vec![function], 0);
    while let Some(&caller) = all.get(next) {
        let is_private = |at: &&SymbolRef| {
            at.unit == function.unit && !program.symbol(**at).is_public && program.function(**at).is_some()
        };
        let new = Vec::from_iter(
            program.distinct_references(caller).iter().filter(is_private).filter(|at| !all.contains(at)),
        );
        all.extend(new.into_iter().take(MOST_CALLEES + 1 - all.len()));
        next += 1;
    }
    all
}

pub(super) fn entry(program: &Program, function: SymbolRef) -> u64 {
    hash(program.key(function))
}

/// Those of these functions that a path enters, and their sides that it takes.
pub(super) fn sides(program: &Program, functions: &[SymbolRef], path: &Path) -> Features {
    let keys = FxHashSet::from_iter(functions.iter().map(|at| program.key(*at)));
    let entered = path.course.blocks().map(|(key, _)| key).filter(|key| keys.contains(key)).map(hash);
    let taken = path
        .course
        .backward()
        .filter(|it| keys.contains(&it.context.function) && !matches!(it.way, Way::Callee(_)));
    entered
        .chain(taken.map(|it| hash((&it.context.function, it.site, &it.way))))
        .chain([entry(program, functions[0])])
        .collect()
}

/// All the sides that these functions have, but for those that naming a condition would add.
pub(super) fn possible_sides(program: &Program, functions: &[SymbolRef]) -> Features {
    let own = |at: &SymbolRef| {
        let sides = program.function(*at).map(|body| all_sides(body, &BTreeSet::new())).unwrap_or_default();
        let (key, relays) = (program.key(*at), program.function(*at).map(relays).unwrap_or_default());
        sides
            .into_iter()
            .filter(move |(site, way)| !matches!(way, Way::Callee(_)) && !relays.contains(site))
            .map(move |(site, way)| hash((key, site, &way)))
    };
    functions.iter().flat_map(own).collect()
}

/// The branches on a value that every block before them has just set to a constant.
fn relays(body: &Function) -> FxHashSet<NodeId> {
    let source = |block: &Block, value: Operand| {
        block.instructions.iter().rev().try_fold(value, |value, (instruction, _)| match instruction {
            _ if instruction.result().is_none_or(|it| Operand::Register(it) != value) => Some(value),
            Instruction::Copy { value, .. }
            | Instruction::Convert { value, .. }
            | Instruction::Compare { left: value, right: Operand::Constant(_), .. } => Some(*value),
            _ => None,
        })
    };
    let mut earlier = vec![vec![]; body.blocks.len()];
    for block in &body.blocks {
        block.terminator.0.successors().into_iter().for_each(|it| earlier[it.index()].push(block));
    }
    let relay = |(block, earlier): (&Block, Vec<&Block>)| {
        let Terminator::Branch { condition, site, .. } = block.terminator.0 else { return None };
        let value = source(block, condition)?;
        let sets_it = |it: &&Block| matches!(source(it, value), Some(Operand::Constant(_)));
        site.filter(|_| earlier.len() > 1 && earlier.iter().all(sets_it))
    };
    body.blocks.iter().zip(earlier).filter_map(relay).collect()
}

/// The same for all the tests of one path.
pub(super) fn identity(path: &Path) -> u64 {
    hash(Vec::from_iter(path.course.backward().map(|it| it.hash)))
}

/// The same for the paths that differ only in their callees.
pub(super) fn own_identity(path: &Path) -> u64 {
    hash(Vec::from_iter(
        path.course.backward().filter(|it| it.context.caller.is_none()).map(|it| (it.site, &it.way)),
    ))
}

pub(super) fn answer(path: &Path) -> u64 {
    hash((identity(path), path.tests[0].outcome.returned.first().map(|result| &result.value)))
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}
