//! Inline assembly, as calls to the outside that are given its inputs and return its outputs.

use pathlens_ir::{ASSEMBLY, CLOBBERS_MEMORY, Qualifiers, TypeId};

use super::{Checked, Checker, error};
use crate::syntax::{Attribute, Extent, Node};
use crate::typed::{Expr, ExprKind, StatementKind};

impl<'a> Checker<'a> {
    pub(super) fn assembly(&mut self, node: Node<'a>) -> Checked<StatementKind> {
        let at = node.extent();
        let found = node.attributes_before(at.start).find_map(|attribute| match attribute {
            Attribute::Assembly(assembly) => Some(assembly),
            _ => None,
        });
        let Some(assembly) = found else {
            return Ok(StatementKind::Unsupported("inline assembly inside an operand".into()));
        };
        if assembly.may_jump {
            return Ok(StatementKind::Unsupported("inline assembly that may jump".into()));
        }
        let operand =
            |index: usize| node.attribute_argument(index).ok_or_else(|| error(node, "expected an operand"));
        let updated = assembly.outputs.iter().filter(|(constraint, _)| constraint.contains('+'));
        let mut inputs = vec![];
        for (_, index) in updated.chain(&assembly.inputs) {
            let mut value = self.value(operand(*index)?)?;
            if self.types.pointee(value.ty).is_some() && !assembly.clobbers_memory {
                let void = self.types.void;
                let read_only =
                    self.types.qualify(void, Qualifiers { constant: true, ..Qualifiers::default() });
                let pointer = self.types.pointer_to(read_only);
                value = self.convert(value, pointer)?;
            }
            inputs.push(value);
        }
        let text = assembly.text.split_whitespace().collect::<Vec<_>>().join(" ");
        let name =
            format!("{ASSEMBLY}\"{text}\"{}", if assembly.clobbers_memory { CLOBBERS_MEMORY } else { "" });
        let mut effects = vec![];
        let mut last = self.outside_call(&name, self.types.void, inputs, at)?;
        for (number, (_, index)) in assembly.outputs.iter().enumerate() {
            let target = self.expression(operand(*index)?)?;
            if self.types.decayed(target.ty).is_some() {
                return Ok(StatementKind::Unsupported("inline assembly that writes a whole array".into()));
            }
            let ty = self.types.unqualified(target.ty);
            let output = self.outside_call(&format!("{ASSEMBLY}\"{text}\" %{number}"), ty, vec![], at)?;
            effects.push(std::mem::replace(&mut last, self.assign(target, output, at)?));
        }
        let whole = last.after(effects);
        self.note_writes(&whole, false);
        Ok(StatementKind::Expression(whole))
    }

    fn outside_call(
        &mut self,
        name: &str,
        returns: TypeId,
        arguments: Vec<Expr>,
        at: Extent,
    ) -> Checked<Expr> {
        let ty = self.types.unprototyped(returns);
        let id = self.implicit_symbol(&name.into(), ty, at.span(self.here.words));
        self.entity(id).symbol.is_public = false;
        let callee = self.read(Expr { kind: ExprKind::Global(id), ty, at });
        self.apply(callee, arguments, at)
    }
}
