//! The public functions with which a caller looks at a handle, and ends it.

use pathlens_ir::{Instruction, Operand, Parameter, Program, Scalar, SymbolRef};

use super::{Cast, Role, Sort, entry_points, is_declared_with, is_named_to_end, kinship, role};

/// A function whose first parameter is a handle.
pub struct Aide {
    /// It has a body.
    pub function: SymbolRef,
    /// That of the handle.
    pub sort: Sort,
    /// What it is for.
    pub service: Service,
}

/// What an [`Aide`] is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Service {
    /// It returns a number or a string, and changes nothing.
    Tells,
    /// The same, given an index too.
    TellsAt,
    /// It is a destructor.
    Ends,
}

/// Those that are declared along with a function, in its unit or in these others, and any destructor. The nearest by name come first.
pub fn aides(program: &Program, function: SymbolRef, units: &[u32]) -> Vec<Aide> {
    let aide = |at: SymbolRef| {
        let (sort, types) = (Sort::of_parameter(program, at, 0)?, &program.unit(at).types);
        let signature = types.signature(program.symbol(at).ty)?;
        let is_whole = |ty| matches!(types.scalar(ty), Some(Scalar::Int { bits: ..=64, .. }));
        let tells = || {
            let is_text = types.pointee(signature.returns).is_some_and(|it| types.is_plain_char(it));
            (is_text || is_whole(signature.returns))
                && !program.closure(at).iter().any(|it| stores(program, *it))
        };
        let service = match (role(program, at, &sort)?, &signature.parameters[..]) {
            (Role::Destroys(0), [_]) => Service::Ends,
            (Role::Reads(0) | Role::Changes(0), [_]) if tells() => Service::Tells,
            (Role::Reads(0) | Role::Changes(0), [_, index]) if is_whole(*index) && tells() => {
                Service::TellsAt
            }
            _ => return None,
        };
        Some(Aide { function: at, sort, service })
    };
    let mut units = [&[function.unit], units].concat();
    units.sort_unstable();
    // A constructor may only wrap one in another file, where the destructor is too.
    let others =
        Vec::from_iter((0..program.units().len() as u32).filter(|it| units.len() > 1 && !units.contains(it)));
    let ends = entry_points(program, &others).filter(|at| is_named_to_end(&program.symbol(*at).name));
    let near =
        entry_points(program, &units).chain(ends).filter(|at| is_declared_with(program, *at, function));
    let mut all = Vec::from_iter(near.filter_map(aide));
    all.sort_by_cached_key(|it| std::cmp::Reverse(kinship(program, it.function, function)));
    all
}

struct HasEffects(bool);

/// Whether a call may change anything, as one that only answers a question does not.
pub(super) fn has_effects(program: &Program, function: SymbolRef) -> bool {
    let acts = |at: SymbolRef| {
        let is_outside = |call| program.callee(at, call).is_none_or(|it| program.function(it).is_none());
        let clears = |it: &Instruction| matches!(it, Instruction::ZeroBytes { .. });
        let results = if at == function { results(program, at) } else { vec![] };
        stores_past(program, at, results)
            || program.calls(at).any(is_outside)
            || program.instructions(at).any(clears)
    };
    let find = || acts(function) || Cast::called_by_name(program, function).into_iter().any(acts);
    program.remembered(function, || HasEffects(find())).0
}

/// Whether a function may write to memory that is not its own.
pub fn stores(program: &Program, at: SymbolRef) -> bool {
    stores_past(program, at, vec![])
}

/// Its parameters that point to a number, are no handle, and are never assigned. What it stores there is an answer.
fn results(program: &Program, at: SymbolRef) -> Vec<Operand> {
    let (Some(body), types) = (program.function(at), &program.unit(at).types) else { return vec![] };
    let is_result = |(position, it): &(usize, &Parameter)| {
        matches!(
            types.pointee(it.ty).and_then(|to| types.scalar(to)),
            Some(Scalar::Int { .. } | Scalar::Float { .. })
        ) && Sort::of_parameter(program, at, *position).is_none()
            && body.instructions().all(|code| code.result() != Some(it.register))
    };
    body.parameters
        .iter()
        .enumerate()
        .filter(is_result)
        .map(|(_, it)| Operand::Register(it.register))
        .collect()
}

/// The same as [`stores`], where what these point to counts as its own.
fn stores_past(program: &Program, at: SymbolRef, mut own: Vec<Operand>) -> bool {
    let Some(function) = program.function(at) else { return false };
    let is_own = |own: &[_], address: &Operand| matches!(address, Operand::Slot(_)) || own.contains(address);
    function.instructions().any(|instruction| match instruction {
        Instruction::Offset { to, base, .. } if is_own(&own, base) => {
            own.push(Operand::Register(*to));
            false
        }
        Instruction::Store { address, .. } | Instruction::CopyBytes { to: address, .. } => {
            !is_own(&own, address)
        }
        other => {
            // A temporary is used again for other addresses.
            own.retain(|it| other.result().is_none_or(|result| *it != Operand::Register(result)));
            false
        }
    })
}
