//! What one body does with the symbols of its unit, following their addresses through its registers.

use std::collections::BTreeSet;

use pathlens_ir::{
    Call, CallResult, Definition, Function, Instruction, Operand, Program, Register, SymbolId, SymbolRef,
    Terminator, TypeRef,
};

use crate::library::{entry, is_library_function};
use crate::{ERRNO_LOCATORS, Effects, Reach};

/// Leaves out what its callees do.
#[derive(Clone, Debug, Default)]
pub(crate) struct Summary {
    pub reads: BTreeSet<SymbolId>,
    pub writes: BTreeSet<SymbolId>,
    /// Those whose addresses it stores, returns or hands on. The function that locates `errno` stands for that.
    pub escapes: BTreeSet<SymbolId>,
    /// Those that it may read as other code left them.
    pub inherits: BTreeSet<SymbolId>,
}

/// What holds at a point in the body.
#[derive(Clone, Default, PartialEq)]
struct Facts {
    may_point: BTreeSet<(Register, SymbolId)>,
    /// The data that has surely been overwritten, with no call since.
    fresh: BTreeSet<SymbolId>,
}

struct Walk<'a> {
    program: &'a Program,
    unit: u32,
    summary: Summary,
}

pub(crate) fn summarize(program: &Program, unit: u32, function: &Function) -> Summary {
    let mut walk = Walk { program, unit, summary: Summary::default() };
    let mut at_starts: Vec<Option<Facts>> = vec![None; function.blocks.len()];
    at_starts[0] = Some(Facts::default());
    let mut pending = BTreeSet::from([0]);
    while let Some(index) = pending.pop_first() {
        let (block, mut facts) = (&function.blocks[index], at_starts[index].clone().unwrap_or_default());
        block.instructions.iter().for_each(|(instruction, _)| walk.step(&mut facts, instruction));
        if let Terminator::Return(Some(value)) = block.terminator.0 {
            walk.summary.escapes.extend(facts.targets(value));
        }
        for next in block.terminator.0.successors() {
            let known = &mut at_starts[next.index()];
            let joined = known.as_ref().map_or(facts.clone(), |known| Facts {
                may_point: &known.may_point | &facts.may_point,
                fresh: &known.fresh & &facts.fresh,
            });
            if known.as_ref() != Some(&joined) {
                *known = Some(joined);
                pending.insert(next.index());
            }
        }
    }
    let is_data = |id: &SymbolId| !walk.locates_errno(*id);
    let [reads, writes, inherits] = [&walk.summary.reads, &walk.summary.writes, &walk.summary.inherits]
        .map(|all| all.iter().copied().filter(is_data).collect());
    Summary { reads, writes, inherits, ..walk.summary }
}

impl Facts {
    fn targets(&self, operand: Operand) -> Vec<SymbolId> {
        match operand {
            Operand::Symbol(id) => vec![id],
            Operand::Register(at) => self
                .may_point
                .range((at, SymbolId(0))..=(at, SymbolId(u32::MAX)))
                .map(|(_, id)| *id)
                .collect(),
            _ => vec![],
        }
    }
}

impl Walk<'_> {
    fn step(&mut self, facts: &mut Facts, instruction: &Instruction) {
        let mut passed_on = vec![];
        match *instruction {
            Instruction::Load { address, .. } => self.read(facts, address),
            Instruction::Store { address, value, access } => {
                self.summary.escapes.extend(facts.targets(value));
                let symbol_type = |id| self.program.type_of(SymbolRef { unit: self.unit, id });
                let is_whole = matches!(address, Operand::Symbol(id)
                    if self.program.types(symbol_type(id)).scalar(symbol_type(id).id) == Some(access.ty));
                self.write(facts, address, is_whole);
            }
            Instruction::CopyBytes { to, from, size } => {
                self.read(facts, from);
                self.write(facts, to, self.has_size(to, size));
            }
            Instruction::ZeroBytes { to, size } => self.write(facts, to, self.has_size(to, size)),
            Instruction::Call(ref call) => passed_on = self.call(facts, call),
            Instruction::Compare { .. } | Instruction::Distance { .. } | Instruction::View { .. } => {}
            Instruction::StartArguments { list } | Instruction::NextArgument { list, .. } => {
                self.summary.escapes.extend(facts.targets(list));
            }
            _ => passed_on = instruction.operands().into_iter().flat_map(|it| facts.targets(it)).collect(),
        }
        if let Some(result) = instruction.result() {
            facts.may_point.retain(|(register, _)| *register != result);
            facts.may_point.extend(passed_on.into_iter().map(|id| (result, id)));
        }
    }

    /// Gives what its result may point into.
    fn call(&mut self, facts: &mut Facts, call: &Call) -> Vec<SymbolId> {
        let unit = self.unit;
        let declared =
            if let Operand::Symbol(id) = call.callee { Some(SymbolRef { unit, id }) } else { None };
        let outside = declared.filter(|at| {
            matches!(self.program.symbol(self.program.resolve(unit, at.id)).definition, Definition::Missing)
        });
        let types: Vec<_> = call.arguments.iter().map(|(_, id)| TypeRef { unit, id: *id }).collect();
        let effects = Effects::of_call(self.program, outside, &types).with_addresses(|_| true);
        let mut given = vec![];
        for ((operand, _), used) in call.arguments.iter().zip(&effects.arguments) {
            given.extend(facts.targets(*operand));
            if used.keeps || outside.is_none() {
                self.summary.escapes.extend(facts.targets(*operand));
            }
            if used.reads {
                self.read(facts, *operand);
            }
            if used.writes {
                self.write(facts, *operand, false);
            }
        }
        if let CallResult::Memory(address) = call.result {
            self.write(facts, address, false);
        }
        if effects.reach >= Reach::Callbacks {
            facts.fresh.clear();
        }
        let (types, name) = (&self.program.units()[unit as usize].types, |at| &*self.program.symbol(at).name);
        // What the library counts or compares is no address.
        if outside.is_some_and(|at| is_library_function(self.program, at) && entry(name(at)).is_some())
            && types.signature(call.signature).is_some_and(|it| types.pointee(it.returns).is_none())
        {
            given.clear();
        }
        given.extend(declared.map(|at| at.id).filter(|id| self.locates_errno(*id)));
        given
    }

    fn locates_errno(&self, id: SymbolId) -> bool {
        ERRNO_LOCATORS.contains(&&*self.program.symbol(SymbolRef { unit: self.unit, id }).name)
    }

    fn read(&mut self, facts: &Facts, address: Operand) {
        for id in facts.targets(address) {
            self.summary.reads.insert(id);
            self.summary.inherits.extend((!facts.fresh.contains(&id)).then_some(id));
        }
    }

    fn write(&mut self, facts: &mut Facts, address: Operand, is_whole: bool) {
        self.summary.writes.extend(facts.targets(address));
        if let (Operand::Symbol(id), true) = (address, is_whole) {
            facts.fresh.insert(id);
        }
    }

    fn has_size(&self, address: Operand, size: u64) -> bool {
        let Operand::Symbol(id) = address else { return false };
        let ty = self.program.type_of(SymbolRef { unit: self.unit, id });
        self.program.types(ty).size(ty.id) == Some(size)
    }
}
