//! The members that an edit moved, and the code whose instructions may therefore mean other members than they did.

use pathlens_ir::{
    BlockId, Function, Instruction, LayoutUse, Name, Program, Scalar, SymbolRef, Type, TypeId, TypeRef, Types,
};
use pathlens_search::record_label;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::tree::words;
use crate::{ProgramMatch, Side};

/// Where members are no longer in the same places.
#[derive(Default)]
pub(crate) struct Moves {
    /// The labels of those structs, in both versions.
    pub(crate) records: FxHashSet<u64>,
    /// By the label of each struct that the edit changed, what it was.
    pub(crate) earlier: FxHashMap<u64, TypeRef>,
    /// The names of those members, in either version, each with the labels of its structs.
    pub(crate) words: FxHashMap<Name, FxHashSet<u64>>,
}

impl Moves {
    /// Whether a member's name may be that of a moved one, in an old unit with these types.
    fn may_name(&self, types: &Types, word: &str) -> bool {
        let is_known = |labels: &FxHashSet<u64>| {
            types
                .ids()
                .any(|id| matches!(types[id], Type::Record(_)) && labels.contains(&record_label(types, id)))
        };
        self.words.get(word).is_some_and(is_known)
    }

    /// Whether a type is itself such a struct.
    fn include(&self, types: &Types, id: TypeId) -> bool {
        types.record(id).is_some() && self.records.contains(&label(types, id))
    }

    /// Whether a type holds such a struct, or with `follows_pointers` leads to one.
    pub(crate) fn bear_on(&self, program: &Program, ty: TypeRef, follows_pointers: bool) -> bool {
        let (types, mut pending, mut seen) = (program.types(ty), vec![ty.id], FxHashSet::default());
        while let Some(id) = pending.pop().filter(|_| !self.records.is_empty()).map(|id| types.bare_id(id)) {
            match &types[id] {
                _ if !seen.insert(id) => {}
                Type::Record(_) if self.records.contains(&record_label(types, id)) => return true,
                Type::Record(record) => {
                    pending.extend(types.records[record.index()].fields.iter().map(|it| it.ty))
                }
                Type::Array { element, .. } => pending.push(*element),
                Type::Pointer(to) if follows_pointers => pending.push(*to),
                _ => {}
            }
        }
        false
    }
}

/// Whether the same instructions may mean other members. They can only if the function names one that moved, or
/// has to do with the bytes of a whole struct that holds one.
pub(crate) fn depends_on_a_move(programs: &ProgramMatch, at: SymbolRef, body: &Function) -> bool {
    let (program, moves) = (programs.program(Side::Old), programs.moves());
    let mut all_words = (0..body.source.nodes.len()).flat_map(|node| words(&body.source, node));
    let types = &program.unit(at).types;
    !moves.words.is_empty()
        && (all_words.any(|(word, is_member)| is_member && moves.may_name(types, word))
            || sees_moved_bytes(program, moves, at, body))
}

/// Whether a function of either version holds such a struct, or may take one for bytes.
fn sees_moved_bytes(program: &Program, moves: &Moves, at: SymbolRef, body: &Function) -> bool {
    let own = program.type_of(at);
    let result = |id| program.types(own).signature(id).map(|signature| signature.returns);
    let parameters = || body.parameters.iter().map(|it| it.ty).chain(result(own.id));
    let mut values = parameters().chain(body.slots.iter().map(|slot| slot.ty));
    if values.any(|id| moves.bear_on(program, own.with(id), false)) {
        return true;
    }
    let sees_bytes = |instruction: &Instruction| match instruction {
        Instruction::Call(call) => {
            program.callee(at, call).is_none_or(|callee| program.function(callee).is_none())
                || call.arguments.iter().any(|(_, ty)| {
                    program
                        .types(own)
                        .pointee(*ty)
                        .is_some_and(|to| program.types(own).size(to).is_none_or(|size| size == 1))
                })
        }
        Instruction::View { pointee, .. } => !moves.include(program.types(own), *pointee),
        _ => matches!(
            instruction,
            Instruction::CopyBytes { .. } | Instruction::Convert { from: Scalar::Pointer, .. }
        ),
    };
    let casts = body.instructions().filter_map(|it| match it {
        Instruction::View { pointee, .. } => Some(*pointee),
        Instruction::Call(call) => result(call.signature),
        _ => None,
    });
    let globals = program.distinct_references(at).iter().map(|it| program.type_of(*it));
    let mut types = parameters().chain(casts).map(|id| own.with(id)).chain(globals);
    body.instructions().any(sees_bytes) && types.any(|ty| moves.bear_on(program, ty, true))
}

/// Whether a function may take such a struct for bytes, or lays one over memory that is not known to hold a struct.
pub(crate) fn may_mean_bytes(program: &Program, moves: &Moves, at: SymbolRef, body: &Function) -> bool {
    let (own, types) = (program.type_of(at), &program.unit(at).types);
    let leads_to_a_struct = |block: BlockId, index: usize| {
        body.layout_uses.iter().any(|(own, place, used)| {
            let LayoutUse::Access(member) = used else { return false };
            (*own, *place + 1) == (block, index)
                && types.pointee(member.ty).is_some_and(|it| types.record(it).is_some())
        })
    };
    let overlays = body.blocks.iter().enumerate().any(|(number, block)| {
        block.instructions.iter().enumerate().any(|(index, (it, _))| {
            let Instruction::View { pointee, .. } = it else { return false };
            moves.bear_on(program, own.with(*pointee), true)
                && !leads_to_a_struct(BlockId::new(number), index)
        })
    });
    overlays || sees_moved_bytes(program, moves, at, body)
}

/// That of a struct, through any alias or qualifier.
pub(crate) fn label(types: &Types, id: TypeId) -> u64 {
    record_label(types, types.bare_id(id))
}
