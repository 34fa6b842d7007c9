//! Where two versions may first do something different. Their code is walked in step, instruction by
//! instruction, so an input whose path runs no parting is proved to behave alike, however long it loops.

use crate::members::Moves;
use pathlens_ir::Scalar;
use std::rc::Rc;

use pathlens_ir::{
    Address, BlockId, Data, Definition, Function, Instruction, Operand, Program, Register, SlotId, SymbolId,
    SymbolRef, Terminator, TypeId, TypeRef,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::function::callee_of;
use crate::tree::words;
use crate::{ProgramMatch, Side};

/// Each place has its own map of registers. Past this many entries held at once, or read in all, the versions
/// are taken to part at the entry, which is always safe.
const MOST_HELD: usize = 1 << 21;
const MOST_WORK: usize = 1 << 26;

/// The blocks in which the versions part, in a function and all that it reaches: the old, then the new.
pub fn partings(programs: &ProgramMatch, old_root: SymbolRef) -> [Vec<(SymbolRef, BlockId)>; 2] {
    let [old, new] = [Side::Old, Side::New].map(|side| programs.program(side));
    let reach = old.closure(old_root);
    let changed = changed_symbols(programs, &reach);
    let mut found = [vec![], vec![]];
    for from in reach {
        let Some(to) = programs.counterpart(Side::Old, old.key(from)) else { continue };
        let mentions_a_change = || old.distinct_references(from).iter().any(|at| changed.contains(at));
        if let (Some(before), Some(after)) = (old.function(from), new.function(to))
            && (programs.is_edited(Side::Old, from) || mentions_a_change())
        {
            if depends_on_a_move(programs, from, before) {
                found[0].push((from, BlockId(0)));
                found[1].push((to, BlockId(0)));
            }
            let mut walk = Walk {
                programs,
                changed: &changed,
                symbols: [from, to],
                bodies: [before, after],
                slots: [before, after].map(|body| vec![None; body.slots.len()]),
                work: 0,
            };
            for [one, other] in walk.partings().unwrap_or_else(|| FxHashSet::from_iter([[BlockId(0); 2]])) {
                found[0].push((from, one));
                found[1].push((to, other));
            }
        }
    }
    found
}

/// The old symbols that cannot stand for their counterparts. Two bodies always can, since they are walked.
pub fn changed_symbols(programs: &ProgramMatch, reach: &[SymbolRef]) -> FxHashSet<SymbolRef> {
    let [old, new] = [Side::Old, Side::New].map(|side| programs.program(side));
    let is_alike = |from: SymbolRef, changed: &FxHashSet<SymbolRef>| {
        let Some(to) = programs.counterpart(Side::Old, old.key(from)) else { return false };
        match (&old.symbol(from).definition, &new.symbol(to).definition) {
            (Definition::Function(_), Definition::Function(_)) => true,
            (Definition::Missing, Definition::Missing) => {
                old.key(from) == new.key(to)
                    && old.symbol(from).never_returns == new.symbol(to).never_returns
                    && !programs.moves().bear_on(old, old.type_of(from), false)
            }
            (Definition::Data(before), Definition::Data(after)) => {
                let is_same_address = |(one, other): (&Address, &Address)| {
                    (one.at, one.addend) == (other.at, other.addend)
                        && correspond(programs, changed, [(from, one.symbol), (to, other.symbol)])
                };
                without_positions(before).eq(without_positions(after))
                    && before.is_read_only == after.is_read_only
                    && !programs.moves().bear_on(old, old.type_of(from), false)
                    && !has_other_constructors(programs, from)
                    && shape(old, old.type_of(from)) == shape(new, new.type_of(to))
                    && before.addresses.len() == after.addresses.len()
                    && before.addresses.iter().zip(&after.addresses).all(is_same_address)
            }
            _ => false,
        }
    };
    let mut changed = FxHashSet::default();
    loop {
        let more: Vec<_> =
            reach.iter().filter(|at| !changed.contains(*at) && !is_alike(**at, &changed)).collect();
        if more.is_empty() {
            return changed;
        }
        changed.extend(more);
    }
}

/// Each symbol comes with one of the unit that mentions it.
fn correspond(
    programs: &ProgramMatch,
    changed: &FxHashSet<SymbolRef>,
    symbols: [(SymbolRef, SymbolId); 2],
) -> bool {
    let resolve =
        |side: Side| programs.program(side).resolve(symbols[side as usize].0.unit, symbols[side as usize].1);
    let from = resolve(Side::Old);
    let counterpart = programs.counterpart(Side::Old, programs.program(Side::Old).key(from));
    let literal = |side: Side| {
        let symbol = programs.program(side).symbol(resolve(side));
        let Definition::Data(data) = &symbol.definition else { return None };
        (symbol.name.starts_with('.') && !data.positions.is_empty() && data.addresses.is_empty())
            .then(|| without_positions(data))
    };
    (!changed.contains(&from) && counterpart == Some(resolve(Side::New)))
        || literal(Side::Old).zip(literal(Side::New)).is_some_and(|(old, new)| old.eq(new))
}

/// The bytes of some data, with one `None` for each stretch that only says where the code stands.
pub fn without_positions(data: &Data) -> impl Iterator<Item = Option<u8>> {
    let bytes = (0..).zip(&data.bytes);
    bytes.filter_map(|(at, byte)| match data.positions.iter().find(|range| range.contains(&at)) {
        Some(range) => (range.start == at).then_some(None),
        None => Some(Some(*byte)),
    })
}

/// Whether what runs before `main`, and can reach some data of the old version, is not as it was.
pub fn has_other_constructors(programs: &ProgramMatch, from: SymbolRef) -> bool {
    let [old, new] = [Side::Old, Side::New].map(|side| programs.program(side));
    let to = programs.counterpart(Side::Old, old.key(from));
    let (Definition::Data(_), Some(to)) = (&old.symbol(from).definition, to) else { return false };
    let [before, after] = [(old, from), (new, to)].map(|(program, data)| {
        let used = program.distinct_references(data).iter();
        let constructors = used.filter(|at| program.symbol(**at).attributes.is_constructor);
        constructors.map(|at| program.fingerprint(*at)).collect::<Vec<_>>()
    });
    before != after
}

/// Whether the same instructions may mean other members. They can only if the function names one that moved, or
/// has to do with the bytes of a whole struct that holds one.
fn depends_on_a_move(programs: &ProgramMatch, at: SymbolRef, body: &Function) -> bool {
    let (program, moves) = (programs.program(Side::Old), programs.moves());
    let mut all_words = (0..body.source.nodes.len()).flat_map(|node| words(&body.source, node));
    let types = &program.unit(at).types;
    !moves.words.is_empty()
        && (all_words.any(|(word, is_member)| is_member && moves.may_name(types, word))
            || sees_moved_bytes(program, moves, at, body))
}

/// Whether a function of either version holds such a struct, or may take one for bytes.
pub(crate) fn sees_moved_bytes(program: &Program, moves: &Moves, at: SymbolRef, body: &Function) -> bool {
    let own = program.type_of(at);
    let result = |id| program.types(own).signature(id).map(|signature| signature.returns);
    let parameters = || body.parameters.iter().map(|it| it.ty).chain(result(own.id));
    let mut values = parameters().chain(body.slots.iter().map(|slot| slot.ty));
    if values.any(|id| moves.bear_on(program, own.with(id), false)) {
        return true;
    }
    let sees_bytes = |instruction: &Instruction| match instruction {
        Instruction::Call(call) => {
            callee_of(program, at, call).is_none_or(|callee| program.function(callee).is_none())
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

fn shape(program: &Program, ty: TypeRef) -> impl PartialEq + use<> {
    (program.types(ty).scalar(ty.id), program.types(ty).size(ty.id))
}

type Position = (BlockId, usize);
/// For each old register, the new one that is known to hold the same value.
type Registers = FxHashMap<Register, Register>;

struct Walk<'a> {
    programs: &'a ProgramMatch<'a>,
    changed: &'a FxHashSet<SymbolRef>,
    symbols: [SymbolRef; 2],
    bodies: [&'a Function; 2],
    /// For each version, the partner of each slot that has been met.
    slots: [Vec<Option<SlotId>>; 2],
    work: usize,
}

impl Walk<'_> {
    /// `None` if the signatures differ, or the functions are too large.
    fn partings(&mut self) -> Option<FxHashSet<[BlockId; 2]>> {
        let mut known: FxHashMap<[Position; 2], Registers> = FxHashMap::default();
        let mut pending = vec![([(BlockId(0), 0); 2], Rc::new(self.parameters()?))];
        let (mut partings, mut held) = (FxHashSet::default(), 0);
        while let Some((from, registers)) = pending.pop() {
            let mut registers = Rc::unwrap_or_clone(registers);
            self.work += registers.len();
            // Where ways join, only what holds on all of them is known.
            if let Some(earlier) = known.get(&from) {
                registers.retain(|old, new| earlier.get(old) == Some(new));
                if registers.len() == earlier.len() {
                    continue;
                }
            } else {
                held += registers.len();
            }
            known.insert(from, registers.clone());
            let mut at = from;
            match self.follow(&mut at, &mut registers) {
                Some(next) => pending.extend(next.into_iter().zip(std::iter::repeat(Rc::new(registers)))),
                None => drop(partings.insert(at.map(|(block, _)| block))),
            }
            if held > MOST_HELD || self.work > MOST_WORK {
                return None;
            }
        }
        Some(partings)
    }

    fn parameters(&self) -> Option<Registers> {
        let [old, new] = self.bodies;
        let results = [Side::Old, Side::New].map(|side| {
            let program = self.programs.program(side);
            let ty = program.type_of(self.symbols[side as usize]);
            program.types(ty).signature(ty.id).map(|it| (shape(program, ty.with(it.returns)), it.variadic))
        });
        let pairs = old.parameters.iter().zip(&new.parameters);
        let is_alike = results[0] == results[1]
            && old.parameters.len() == new.parameters.len()
            && pairs.clone().all(|(one, other)| self.have_one_shape(one.ty, other.ty));
        is_alike.then(|| pairs.map(|(one, other)| (one.register, other.register)).collect())
    }

    /// Goes on to the next branch or jump, and gives the places after it. `None` if the versions part on the
    /// way. `at` is then just past the last code that they share, which says more than a join after it.
    fn follow(&mut self, at: &mut [Position; 2], registers: &mut Registers) -> Option<Vec<[Position; 2]>> {
        let (bodies, mut is_first) = (self.bodies, true);
        loop {
            let next = [0, 1].map(|side| next_code(bodies[side], at[side]));
            if !std::mem::take(&mut is_first) && next[0].0 != at[0].0 {
                return Some(vec![*at]);
            }
            let [old, new] = [0, 1].map(|side| &bodies[side].blocks[next[side].0.index()]);
            match (old.instructions.get(next[0].1), new.instructions.get(next[1].1)) {
                (Some((old, _)), Some((new, _)))
                    if self.work <= MOST_WORK && self.agree(old, new, registers) =>
                {
                    *at = next.map(|(block, index)| (block, index + 1));
                }
                (None, None) if self.end_alike(&old.terminator.0, &new.terminator.0, registers) => {
                    let successors =
                        old.terminator.0.successors().into_iter().zip(new.terminator.0.successors());
                    return Some(successors.map(|(old, new)| [(old, 0), (new, 0)]).collect());
                }
                _ => return None,
            }
        }
    }

    fn agree(&mut self, old: &Instruction, new: &Instruction, registers: &mut Registers) -> bool {
        let (mut old, mut new) = (old.clone(), new.clone());
        let blank = |code: &mut Instruction| {
            let take = |it| std::mem::replace(it, Operand::Constant(0));
            let operands: Vec<_> = code.operands_mut().into_iter().map(take).collect();
            (operands, code.result_mut().map(|result| std::mem::replace(result, Register(0))))
        };
        let ((before, old_result), (after, new_result)) = (blank(&mut old), blank(&mut new));
        let is_same_kind = match (&old, &new) {
            (Instruction::Call(old), Instruction::Call(new)) => {
                let mut arguments = old.arguments.iter().zip(&new.arguments);
                std::mem::discriminant(&old.result) == std::mem::discriminant(&new.result)
                    && old.arguments.len() == new.arguments.len()
                    && arguments.all(|(one, other)| self.have_one_shape(one.1, other.1))
            }
            (Instruction::Line { .. }, Instruction::Line { .. }) => true,
            (Instruction::EndScope { slot: old }, Instruction::EndScope { slot: new }) => {
                self.is_same_slot(*old, *new)
            }
            _ => old == new,
        };
        if !is_same_kind
            || !before.into_iter().zip(after).all(|(old, new)| self.is_same_value(old, new, registers))
        {
            return false;
        }
        let Some((old, new)) = old_result.zip(new_result) else { return true };
        self.work += registers.len();
        registers.retain(|_, known| *known != new);
        registers.insert(old, new);
        self.bodies[0].registers[old.index()].ty == self.bodies[1].registers[new.index()].ty
    }

    fn end_alike(&mut self, old: &Terminator, new: &Terminator, registers: &Registers) -> bool {
        let is_same_kind = match (old, new) {
            (Terminator::Switch { ty, arms, .. }, Terminator::Switch { ty: other, arms: others, .. }) => {
                ty == other && arms.iter().map(|arm| &arm.values).eq(others.iter().map(|arm| &arm.values))
            }
            // Its text is not in the IR, and may be what the edit changed.
            (Terminator::Unsupported(_), _) => false,
            _ => std::mem::discriminant(old) == std::mem::discriminant(new),
        };
        is_same_kind
            && match (old.operand(), new.operand()) {
                (Some(old), Some(new)) => self.is_same_value(old, new, registers),
                (old, new) => old == new,
            }
    }

    fn is_same_value(&mut self, old: Operand, new: Operand, registers: &Registers) -> bool {
        match (old, new) {
            (Operand::Register(old), Operand::Register(new)) => registers.get(&old) == Some(&new),
            (Operand::Slot(old), Operand::Slot(new)) => self.is_same_slot(old, new),
            (Operand::Symbol(old), Operand::Symbol(new)) => {
                correspond(self.programs, self.changed, [(self.symbols[0], old), (self.symbols[1], new)])
            }
            _ => old == new,
        }
    }

    fn is_same_slot(&mut self, old: SlotId, new: SlotId) -> bool {
        let [new_of, old_of] = &mut self.slots;
        if new_of[old.index()].is_none() && old_of[new.index()].is_none() {
            (new_of[old.index()], old_of[new.index()]) = (Some(new), Some(old));
        }
        new_of[old.index()] == Some(new)
            && self.have_one_shape(self.bodies[0].slots[old.index()].ty, self.bodies[1].slots[new.index()].ty)
    }

    fn have_one_shape(&self, old: TypeId, new: TypeId) -> bool {
        let of = |side: Side, id| {
            shape(self.programs.program(side), TypeRef { unit: self.symbols[side as usize].unit, id })
        };
        of(Side::Old, old) == of(Side::New, new)
    }
}

/// The next place that does anything. A cycle of jumps ends at one of them.
fn next_code(body: &Function, (mut block, mut index): Position) -> Position {
    for _ in 0..body.blocks.len() {
        let code = &body.blocks[block.index()];
        let is_hint = |(instruction, _): &&(Instruction, _)| matches!(instruction, Instruction::View { .. });
        index += code.instructions[index..].iter().take_while(is_hint).count();
        match code.terminator.0 {
            Terminator::Jump(target) if index == code.instructions.len() => (block, index) = (target, 0),
            _ => break,
        }
    }
    (block, index)
}
