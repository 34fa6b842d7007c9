//! Constant tables that hold both numbers and addresses, of which a function may use only the numbers.

use rustc_hash::FxHashSet;

use crate::{Definition, Instruction, Operand, Program, Register, Scalar, SymbolRef};

impl Program {
    /// Whether `user` is a function that cannot get at any address in `table`, and so at nothing that those lead to.
    pub(crate) fn reads_only_numbers(&self, user: SymbolRef, table: SymbolRef) -> bool {
        let has_addresses = matches!(&self.symbol(table).definition, Definition::Data(it) if it.is_read_only && !it.addresses.is_empty());
        let Some(body) = self.function(user).filter(|_| has_addresses) else { return false };
        let is_inside = |inside: &FxHashSet<Register>, operand: &Operand| match operand {
            Operand::Symbol(id) => self.resolve(user.unit, *id) == table,
            Operand::Register(register) => inside.contains(register),
            _ => false,
        };
        // The registers that point into it at the end of any block.
        let mut carried = FxHashSet::default();
        loop {
            let known = carried.len();
            for block in &body.blocks {
                let mut inside = carried.clone();
                for (instruction, _) in &block.instructions {
                    match instruction {
                        Instruction::Copy { to, value: from }
                        | Instruction::Offset { to, base: from, .. }
                            if is_inside(&inside, from) =>
                        {
                            inside.insert(*to);
                            continue;
                        }
                        Instruction::Load { access, .. } if self.is_too_narrow_for_an_address(access.ty) => {}
                        other if other.operands().iter().any(|it| is_inside(&inside, it)) => return false,
                        _ => {}
                    }
                    instruction.result().map(|it| inside.remove(&it));
                }
                if block.terminator.0.operand().is_some_and(|it| is_inside(&inside, &it)) {
                    return false;
                }
                carried.extend(inside);
            }
            if carried.len() == known {
                return true;
            }
        }
    }

    fn is_too_narrow_for_an_address(&self, ty: Scalar) -> bool {
        matches!(ty, Scalar::Int { bits, .. } | Scalar::Float { bits } if bits < self.target().pointer.bits())
    }
}
