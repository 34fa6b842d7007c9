//! Adds the calls of the compiled invariants to the other functions.

use std::sync::Arc;

use pathlens_ir::{
    Access, Call, CallResult, CompareOp, Definition, Function, Guard, INVARIANT, Instruction, LayoutUse,
    Name, NodeId, Operand, Scalar, Span, Symbol, SymbolId, Terminator, TypeId, Types, Unit,
};

use super::PREFIX;

/// A function with one of these in its name may leave nothing to check.
const ENDS: [&str; 9] =
    ["free", "destroy", "release", "close", "deinit", "fini", "delete", "cleanup", "dispose"];

struct Invariant {
    function: SymbolId,
    signature: TypeId,
    pointer: TypeId,
    record: TypeId,
    text: String,
    span: Span,
}

/// Code that leaves the address of a struct, and whether that may be null.
#[derive(Clone)]
struct Subject {
    code: Vec<Instruction>,
    address: Operand,
    may_be_null: bool,
}

/// Hides the invariants' functions, and has every other one call them.
pub(crate) fn enforce(unit: &mut Unit) {
    let invariants = Vec::from_iter(unit.symbol_ids().filter_map(|id| hide(unit, id)));
    for index in (0..unit.symbols.len()).filter(|_| !invariants.is_empty()) {
        let symbol = &unit.symbols[index];
        let Some(mut function) = symbol.function().filter(|_| !symbol.name.starts_with('.')).cloned() else {
            continue;
        };
        if guard(unit, symbol, &mut function, &invariants) {
            unit.symbols[index].definition = Definition::Function(Arc::new(function));
        }
    }
}

fn hide(unit: &mut Unit, id: SymbolId) -> Option<Invariant> {
    let symbol = &mut unit.symbols[id.index()];
    symbol.name = format!(".invariant{}", symbol.name.strip_prefix(PREFIX)?).into();
    let Definition::Function(function) = &mut symbol.definition else { return None };
    // Its branches are no decisions.
    for block in &mut Arc::make_mut(function).blocks {
        if let Terminator::Branch { site, .. } = &mut block.terminator.0 {
            *site = None;
        }
    }
    let (pointer, span) = (function.parameters.first()?.ty, symbol.span);
    let text = unit.notes.iter().find(|it| it.span == span)?.text.trim_end_matches(';').to_owned();
    Some(Invariant {
        function: id,
        signature: symbol.ty,
        pointer,
        record: unit.types.bare_id(unit.types.pointee(pointer)?),
        text,
        span,
    })
}

/// False if it has nothing to do with any of them.
fn guard(unit: &Unit, symbol: &Symbol, function: &mut Function, invariants: &[Invariant]) -> bool {
    let (types, mut start, mut entry, mut exit, mut texts) =
        (&unit.types, vec![], vec![], vec![], Vec::<Name>::new());
    let returns = types.signature(symbol.ty).map(|it| it.returns);
    let is_checked = symbol.is_public && !ENDS.iter().any(|it| symbol.name.to_lowercase().contains(it));
    let mut globals = Vec::from_iter(
        function
            .instructions()
            .flat_map(Instruction::operands)
            .filter_map(|it| if let Operand::Symbol(id) = it { Some(id) } else { None }),
    );
    globals.sort_unstable();
    globals.dedup();
    let mut roots = Vec::from_iter(globals.into_iter().map(|id| {
        (unit.symbol(id).ty, Subject { code: vec![], address: Operand::Symbol(id), may_be_null: false })
    }));
    for parameter in function.parameters.clone() {
        let (own, ty) =
            (Operand::Register(parameter.register), types.pointee(parameter.ty).unwrap_or(parameter.ty));
        if types.record(ty).is_some() {
            // The body may assign to the parameter.
            let to = function.temporary(Scalar::Pointer);
            let may_be_null = function.instructions().any(|it| match it {
                Instruction::Compare { left, right: Operand::Constant(0), .. } => *left == own,
                _ => false,
            });
            start.push(Instruction::Copy { to, value: own });
            roots.push((ty, Subject { code: vec![], address: Operand::Register(to), may_be_null }));
        }
    }
    for invariant in invariants {
        for (ty, root) in &roots {
            for subject in subjects(unit, function, (*ty, root), invariant.record) {
                let guard = invariant.guard(function, &symbol.name, subject);
                exit.extend((is_checked && !types.qualifiers(*ty).constant).then(|| guard.clone()));
                entry.push(guard);
                texts.extend(Some(Name::from(&*invariant.text)).filter(|it| !texts.contains(it)));
            }
        }
    }
    let returned = |it: &&Invariant| {
        is_checked && returns.is_some_and(|ty| types.bare_id(types.pointee(ty).unwrap_or(ty)) == it.record)
    };
    if entry.is_empty() && !invariants.iter().any(|it| returned(&it)) {
        return false;
    }
    function.guard((texts, start), &entry, |function, value| {
        let result = value.filter(|it| *it != Operand::Constant(0)).map(|address| Subject {
            code: vec![],
            address,
            may_be_null: !matches!(address, Operand::Slot(_)),
        });
        let more = invariants
            .iter()
            .filter(returned)
            .filter_map(|it| Some(it.guard(function, &symbol.name, result.clone()?)));
        exit.iter().cloned().chain(Vec::from_iter(more)).collect()
    });
    true
}

/// The struct itself, those in it, and those that the members which the function reads point to.
fn subjects(
    unit: &Unit,
    function: &mut Function,
    (ty, root): (TypeId, &Subject),
    wanted: TypeId,
) -> Vec<Subject> {
    let types: &Types = &unit.types;
    if types.bare_id(ty) == wanted {
        return vec![root.clone()];
    }
    let mut found = vec![];
    for field in
        types.record(ty).filter(|it| !it.is_union && !root.may_be_null).into_iter().flat_map(|it| &it.fields)
    {
        let accesses_it = |used: &LayoutUse| match used {
            LayoutUse::Access(member) => types.bare_id(member.ty) == types.bare_id(field.ty),
            _ => false,
        };
        let leads_there = types.pointee(field.ty).is_some_and(|it| types.bare_id(it) == wanted)
            && function.layout_uses.iter().any(|(.., used)| accesses_it(used));
        if !leads_there && types.record(field.ty).is_none() {
            continue;
        }
        let (to, index_ty) = (function.temporary(Scalar::Pointer), unit.target.pointer_sized(true));
        let (mut code, address) = (root.code.clone(), Operand::Register(to));
        code.push(Instruction::Offset {
            to,
            base: root.address,
            index_ty,
            index: Operand::Constant(field.offset.into()),
            scale: 1,
        });
        code.extend(leads_there.then_some(Instruction::Load {
            to,
            address,
            access: Access { ty: Scalar::Pointer, bits: None, volatile: false },
        }));
        let member = Subject { code, address, may_be_null: leads_there };
        found.extend(if leads_there {
            vec![member]
        } else {
            subjects(unit, function, (field.ty, &member), wanted)
        });
    }
    found
}

impl Invariant {
    fn guard(
        &self,
        function: &mut Function,
        name: &str,
        Subject { mut code, address, may_be_null }: Subject,
    ) -> Guard {
        let (mut steps, truth, int) =
            (vec![], function.temporary(Scalar::TRUTH), Scalar::Int { bits: 8, signed: false });
        let is_set = |ty, left| Instruction::Compare {
            to: truth,
            op: CompareOp::Ne,
            ty,
            left,
            right: Operand::Constant(0),
        };
        if may_be_null {
            code.push(is_set(Scalar::Pointer, address));
            steps.push((std::mem::take(&mut code), Operand::Register(truth)));
        }
        let holds = function.temporary(int);
        let call = Call {
            callee: Operand::Symbol(self.function),
            signature: self.signature,
            arguments: vec![(address, self.pointer)],
            result: CallResult::Register(holds),
            site: NodeId(0),
        };
        code.extend([Instruction::Call(call.into()), is_set(int, Operand::Register(holds))]);
        steps.push((code, Operand::Register(truth)));
        Guard { steps, remark: format!("`{name}` {INVARIANT} `{}`", self.text).into(), span: self.span }
    }
}
