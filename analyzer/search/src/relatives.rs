//! A function's callers, callees and initializers, run for the sake of its own search.
//!
//! Each is searched afresh, from the function's own effort, so nothing depends on which functions are analyzed or in
//! what order. They only suggest inputs, so a finding stays true when a caller is edited.

use std::sync::Arc;

use pathlens_exec::machine::Forking;
use pathlens_flow::is_library_function;
use pathlens_ir::{Definition, Function, Instruction, Parameter, Program, SymbolRef, TypeId};
use pathlens_solver::Cache;
use rustc_hash::FxHashSet;

use crate::explorer::list_paths;
use crate::fuzz::Fuzzer;
use crate::strategy::{Crossing, compose};
use crate::{Budget, Request, Stats};

/// Of the work that is left, the shares for all the callers and for all the callees.
const CALLERS: f64 = 0.3;
const CALLEES: f64 = 0.15;
const MOST_INITIALIZERS: usize = 4;
const MOST_CALLEES: usize = 2;
/// How far up the callers of callers are looked at.
const MOST_CALLERS: usize = 64;
/// A relative's symbolic search only has to show how its pointers relate, and to give a start.
const SYMBOLIC: f64 = 0.2;
const MOST_PATHS: usize = 32;

/// Has the search start from what an initializer makes of each struct, as `parser_init(&p)` does.
pub(crate) fn initialize<'p>(request: &Request<'p>, fuzzer: &mut Fuzzer<'_, 'p>) {
    for (position, candidates) in initializers(request.program, request.function).into_iter().enumerate() {
        candidates.into_iter().any(|at| fuzzer.learn_from_initializer(at, position));
    }
}

/// The functions, apart from those that it reaches, that may lend inputs to a search that is not complete.
pub fn lenders(program: &Program, function: SymbolRef) -> Vec<SymbolRef> {
    [initializers(program, function).concat(), callers(program, function)].concat()
}

/// For each parameter.
fn initializers(program: &Program, function: SymbolRef) -> Vec<Vec<SymbolRef>> {
    let (types, reach) = (&program.unit(function).types, program.closure(function).into_iter().collect());
    let record = |it: &Parameter| {
        types.pointee(it.ty).filter(|to| types.record(*to).is_some()).map(|to| types.bare_id(to))
    };
    let candidates = |wanted: Option<TypeId>| {
        let only_writes = |body: &Function| {
            let mut instructions = body.blocks.iter().flat_map(|block| &block.instructions);
            matches!(&body.parameters[..], [only] if wanted.is_some() && record(only) == wanted)
                && !instructions.any(|(it, _)| matches!(it, Instruction::Load { .. }))
        };
        let suits = |at: &SymbolRef| {
            *at != function
                && program.function(*at).is_some_and(only_writes)
                && is_always_linked(program, *at, &reach)
        };
        program.symbols_of(function.unit).filter(suits).take(MOST_INITIALIZERS).collect()
    };
    program.function(function).iter().flat_map(|it| &it.parameters).map(record).map(candidates).collect()
}

/// Gives the work of the relatives' symbolic searches.
pub(crate) fn consult<'p>(request: &Request<'p>, fuzzer: &mut Fuzzer<'_, 'p>, cache: &Arc<Cache>) -> Stats {
    let mut stats = Stats::default();
    let mut relative = |function, share| {
        let budget = Budget { max_paths: MOST_PATHS, ..request.budget.clone() };
        let own = Request {
            budget,
            stop: request.stop.after_share(share),
            ..Request::new(request.program, function)
        };
        let brief = Request { stop: own.stop.after_share(SYMBOLIC), ..own.clone() };
        let vm = brief.machine(cache, Forking::Eager);
        let found = list_paths(vm, compose(&brief, Crossing::AsSeeded), true, None);
        stats += found.stats;
        let mut other = Fuzzer::new(&own, (&found.relations, found.seeds()), FxHashSet::default(), None)?;
        found.seeds().for_each(|seed| _ = other.add(seed, false));
        Some(other)
    };
    let has_work = || request.stop.reason().is_none();
    let callers = if has_work() && fuzzer.has_open_sides() {
        callers(request.program, request.function)
    } else {
        vec![]
    };
    for caller in &callers {
        if let Some(other) = relative(*caller, CALLERS / callers.len() as f64) {
            fuzzer.learn_from_caller(other);
        }
    }
    let callees = if has_work() { fuzzer.hardest_callees(MOST_CALLEES) } else { vec![] };
    for callee in &callees {
        if let Some(other) = relative(*callee, CALLEES / callees.len() as f64) {
            fuzzer.learn_from_callee(other);
        }
    }
    stats
}

/// The nearest that needs no state of its own, and so builds a real one, and the nearest of all.
fn callers(program: &Program, function: SymbolRef) -> Vec<SymbolRef> {
    let mut users = vec![function];
    for next in 0..MOST_CALLERS {
        let Some(used) = users.get(next).copied() else { break };
        let is_new = |at: &_| program.distinct_references(*at).contains(&used) && !users.contains(at);
        users.extend(Vec::from_iter(program.symbols_of(function.unit).filter(is_new)));
    }
    let reach = program.closure(function).into_iter().collect();
    let mut callers = (users.into_iter().skip(1).take(MOST_CALLERS))
        .filter(|at| program.function(*at).is_some() && is_always_linked(program, *at, &reach));
    let nearest = callers.next();
    let builder = nearest
        .filter(|at| takes_state(program, *at))
        .and_then(|_| callers.find(|at| !takes_state(program, *at)));
    builder.into_iter().chain(nearest).collect()
}

/// Whether all that a function needs is in its file, the library or `linked`. With `--function`, nothing else is at hand.
fn is_always_linked(program: &Program, function: SymbolRef, linked: &FxHashSet<SymbolRef>) -> bool {
    program.closure(function).into_iter().all(|at| match program.symbol(at).definition {
        _ if linked.contains(&at) => true,
        Definition::Missing => is_library_function(program, at),
        _ => at.unit == function.unit,
    })
}

fn takes_state(program: &Program, function: SymbolRef) -> bool {
    let types = &program.unit(function).types;
    let mut parameters = program.function(function).into_iter().flat_map(|it| &it.parameters);
    parameters.any(|it| types.pointee(it.ty).is_some_and(|pointee| types.record(pointee).is_some()))
}
