//! Calls by name, and what they pass as far as that shows with no run.

use pathlens_ir::{Function, Instruction, Operand, Program, Register, Scalar, SymbolRef, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

/// Who calls a function.
pub struct Callers {
    /// Whether code that is not at hand may call it too: it is public, or its address is taken.
    pub are_unknown: bool,
    /// Those of a function that is not public.
    pub(crate) calls: Vec<NamedCall>,
}

pub(crate) struct NamedCall {
    pub caller: SymbolRef,
    pub callee: SymbolRef,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Argument {
    /// The caller's own, as it came in.
    Parameter(usize),
    /// The start of a variable of this many bytes.
    Object {
        size: u64,
    },
    Number(u128),
    Other,
}

impl Callers {
    /// Looks through the function's own unit.
    pub fn of(program: &Program, function: SymbolRef) -> Self {
        let mut callers = Self { are_unknown: program.symbol(function).is_public, calls: vec![] };
        if callers.are_unknown {
            return callers;
        }
        for (user, mut calls) in calls_to(program, function) {
            let mentions = program.references(user).into_iter().filter(|it| *it == function);
            callers.are_unknown |= mentions.count() > calls.len();
            callers.calls.append(&mut calls);
        }
        callers
    }

    /// Whether other functions call it, and are all at hand.
    pub fn are_all_known(&self) -> bool {
        !self.are_unknown && self.calls.iter().any(|call| call.caller != call.callee)
    }
}

/// For each parameter, the constant that every call in the function's own unit passes, if there is such a call.
pub fn constant_arguments(program: &Program, function: SymbolRef) -> Vec<Option<u128>> {
    let calls: Vec<_> = calls_to(program, function).flat_map(|(_, calls)| calls).collect();
    let constant = |position: usize| {
        let is_passed_on = |call: &&NamedCall| {
            call.caller == function && call.argument(position) == Argument::Parameter(position)
        };
        let mut passed = calls.iter().filter(|it| !is_passed_on(it)).map(|it| it.argument(position));
        let first @ Argument::Number(value) = passed.next()? else { return None };
        passed.all(|it| it == first).then_some(value)
    };
    (0..program.function(function).map_or(0, |it| it.parameters.len())).map(constant).collect()
}

/// Each symbol of a function's own unit that mentions it, with the calls that it makes to it.
fn calls_to(program: &Program, function: SymbolRef) -> impl Iterator<Item = (SymbolRef, Vec<NamedCall>)> {
    let symbols = program.symbols_of(function.unit);
    symbols.filter(move |user| program.distinct_references(*user).contains(&function)).map(move |user| {
        let mut calls = calls_in(program, user);
        calls.retain(|call| call.callee == function);
        (user, calls)
    })
}

impl Argument {
    fn converted(self, from: Scalar, to: Scalar) -> Self {
        let Self::Number(number) = self else { return self };
        match (from, to) {
            (Scalar::Float { .. }, _) | (_, Scalar::Float { .. }) => Self::Other,
            (Scalar::Int { bits, signed }, Scalar::Int { bits: width, .. }) => {
                let is_negative = signed && number >> (bits - 1) == 1;
                let extended = if is_negative { number | u128::MAX << (bits - 1) } else { number };
                Self::Number(extended & u128::MAX >> (128 - width))
            }
            _ => self,
        }
    }
}

impl NamedCall {
    pub(crate) fn argument(&self, position: usize) -> Argument {
        self.arguments.get(position).copied().unwrap_or(Argument::Other)
    }
}

pub(crate) fn calls_in(program: &Program, caller: SymbolRef) -> Vec<NamedCall> {
    let Some(function) = program.function(caller) else { return vec![] };
    let object = |ty: TypeId| {
        program.unit(caller).types.size(ty).map_or(Argument::Other, |size| Argument::Object { size })
    };
    let (parameters, mut calls) = (unchanged_parameters(function), vec![]);
    for block in &function.blocks {
        let mut known = parameters.clone();
        for (instruction, _) in &block.instructions {
            let argument = |operand: Operand| match operand {
                Operand::Register(register) => known.get(&register).copied().unwrap_or(Argument::Other),
                Operand::Constant(number) => Argument::Number(number),
                Operand::Slot(slot) => object(function.slots[slot.index()].ty),
                Operand::Symbol(id) => object(program.unit(caller).symbol(id).ty),
            };
            let mut result = Argument::Other;
            match instruction {
                Instruction::Copy { value, .. } => result = argument(*value),
                Instruction::Convert { to, from, value } => {
                    result = argument(*value).converted(*from, function.registers[to.index()].ty)
                }
                Instruction::Call(call) => {
                    if let Some(callee) = program.callee(caller, call) {
                        let arguments = call.arguments.iter().map(|(it, _)| argument(*it)).collect();
                        calls.push(NamedCall { caller, callee, arguments });
                    }
                }
                _ => {}
            }
            known.extend(instruction.result().map(|register| (register, result)));
        }
    }
    calls
}

fn unchanged_parameters(function: &Function) -> FxHashMap<Register, Argument> {
    let positions = function.parameters.iter().enumerate();
    let mut parameters: FxHashMap<_, _> =
        positions.map(|(at, it)| (it.register, Argument::Parameter(at))).collect();
    for register in function.instructions().filter_map(Instruction::result) {
        parameters.remove(&register);
    }
    parameters
}

/// All else that can reach one of these symbols, nearest first.
pub fn users(program: &Program, used: &[SymbolRef]) -> Vec<SymbolRef> {
    let mut direct = FxHashMap::<SymbolRef, Vec<SymbolRef>>::default();
    for user in program.symbols() {
        program.distinct_references(user).iter().for_each(|at| direct.entry(*at).or_default().push(user));
    }
    let (mut all, mut seen, mut next) = (used.to_vec(), FxHashSet::from_iter(used.iter().copied()), 0);
    while let Some(at) = all.get(next).copied() {
        all.extend(direct.get(&at).into_iter().flatten().filter(|user| seen.insert(**user)));
        next += 1;
    }
    all.split_off(used.len())
}
