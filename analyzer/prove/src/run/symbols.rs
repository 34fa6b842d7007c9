//! What the functions and globals of two versions stand for. Those that are known to be the same share their terms.

use std::cell::RefCell;

use pathlens_change::{ProgramMatch, Side, without_positions};
use pathlens_ir::{CallResult, Definition, Instruction, Operand, Program, SymbolRef, Terminator};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::body::is_taken_to_end;
use crate::logic::{Home, Kind, Logic, Term};

/// What a call depends on besides its arguments. Only one that acts is an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Purity {
    Computes,
    ReadsMemory,
    ReadsWorld,
    Acts,
}

pub(crate) struct Symbols<'a> {
    pub(crate) programs: &'a ProgramMatch<'a>,
    /// The old symbols that may stand for their counterparts.
    same: &'a FxHashSet<SymbolRef>,
    purities: RefCell<FxHashMap<SymbolRef, Purity>>,
}

impl<'a> Symbols<'a> {
    pub(crate) fn new(programs: &'a ProgramMatch<'a>, same: &'a FxHashSet<SymbolRef>) -> Self {
        Self { programs, same, purities: RefCell::default() }
    }

    /// The old symbol that stands for both.
    pub(crate) fn shared(&self, side: Side, at: SymbolRef) -> Option<SymbolRef> {
        let twin = |side, at| self.programs.counterpart(side, self.programs.program(side).key(at));
        let old = if side == Side::Old {
            at
        } else {
            twin(side, at).filter(|it| twin(Side::Old, *it) == Some(at))?
        };
        self.same.contains(&old).then_some(old)
    }

    pub(crate) fn key(&self, side: Side, at: SymbolRef) -> String {
        match self.shared(side, at) {
            Some(old) => self.programs.program(Side::Old).key(old).to_string(),
            None => format!("{side:?} {}", self.programs.program(side).key(at)),
        }
    }

    pub(crate) fn purity(&self, side: Side, at: SymbolRef) -> Purity {
        let Some(old) = self.shared(side, at) else { return Purity::Acts };
        let [before, after] = [Side::Old, Side::New].map(|side| self.programs.program(side));
        let of_both = || {
            purity(before, old).max(
                self.programs
                    .counterpart(Side::Old, before.key(old))
                    .map_or(Purity::Acts, |it| purity(after, it)),
            )
        };
        *self.purities.borrow_mut().entry(old).or_insert_with(of_both)
    }

    pub(crate) fn address(&self, logic: &mut Logic, side: Side, at: SymbolRef) -> Term {
        self.address_within(logic, side, at, 2)
    }

    /// Pointers in constant data are followed to this depth.
    fn address_within(&self, logic: &mut Logic, side: Side, at: SymbolRef, depth: u32) -> Term {
        let program = self.programs.program(side);
        let (symbol, ty) = (program.symbol(at), program.type_of(at));
        let data = if let Definition::Data(data) = &symbol.definition { Some(data) } else { None };
        let is_weak = !symbol.attributes.others.is_empty();
        let constant =
            data.filter(|it| !is_weak && (it.is_read_only || !(symbol.is_public || program.is_written(at))));
        let key = match constant.filter(|it| symbol.name.starts_with(".str") && it.addresses.is_empty()) {
            Some(text) => format!(
                "text {:?} {:?}",
                Vec::from_iter(without_positions(text)),
                program.types(ty).size(ty.id).filter(|_| text.positions.is_empty())
            ),
            None => format!("symbol {} {}", self.key(side, at), constant.is_some()),
        };
        if let Some(home) = logic.homes.find(&key) {
            return logic.address_of(home);
        }
        let size = program.types(ty).size(ty.id).filter(|_| !is_weak);
        let kind = match constant.zip(size) {
            Some((data, size)) => {
                let mut pointers = vec![];
                for it in &data.addresses {
                    let target = (depth > 0).then(|| {
                        self.address_within(logic, side, program.resolve(at.unit, it.symbol), depth - 1)
                    });
                    pointers.push((it.at, target.map(|target| logic.advance(target, it.addend.into()))));
                }
                Kind::Constant { size: size.max(data.bytes.len() as u64), data: data.clone(), pointers }
            }
            None => {
                let twin = self.programs.counterpart(side, program.key(at));
                Kind::Static {
                    size: size.or(symbol.function().filter(|_| !is_weak).map(|_| 1)),
                    may_be_longer: data
                        .is_none_or(|it| size.is_some_and(|size| it.bytes.len() as u64 > size)),
                    is_exposed: self.programs.flow(side).is_exposed(at)
                        || twin.is_some_and(|it| self.programs.flow(side.other()).is_exposed(it)),
                    is_writable: symbol.function().is_none()
                        && !program.types(ty).qualifiers(ty.id).constant
                        && data.is_none_or(|it| !it.is_read_only),
                }
            }
        };
        let element = self.shared(side, at).map(|old| self.programs.program(Side::Old).type_of(old));
        let name = symbol.name.rsplit("::").next().unwrap_or_default().into();
        let home = logic.homes.intern(&key, Home { kind, name, element });
        logic.address_of(home)
    }
}

/// A function that writes nothing is a value, not an event, if its loops may be taken to end.
fn purity(program: &Program, function: SymbolRef) -> Purity {
    let (mut pending, mut seen, mut most) = (vec![function], FxHashSet::default(), Purity::Computes);
    while let Some(at) = pending.pop().filter(|_| most != Purity::Acts) {
        let symbol = program.symbol(at);
        let Some(body) =
            symbol.function().filter(|_| symbol.stands_for.is_none() && symbol.attributes.others.is_empty())
        else {
            most = most.max(match symbol.attributes.purity {
                _ if symbol.function().is_some() => Purity::Acts,
                pathlens_ir::Purity::Const => Purity::Computes,
                pathlens_ir::Purity::Pure => Purity::ReadsWorld,
                pathlens_ir::Purity::Impure => Purity::Acts,
            });
            continue;
        };
        let has_other_end = body
            .blocks
            .iter()
            .any(|it| matches!(it.terminator.0, Terminator::Fail { .. } | Terminator::Unsupported(_)));
        for instruction in body.instructions() {
            most = most.max(match instruction {
                Instruction::Load { access, .. } | Instruction::Store { access, .. } if access.volatile => {
                    Purity::Acts
                }
                Instruction::Load { address: Operand::Slot(_), .. }
                | Instruction::Store { address: Operand::Slot(_), .. } => Purity::Computes,
                Instruction::Load { .. } | Instruction::CopyBytes { to: Operand::Slot(_), .. } => {
                    Purity::ReadsMemory
                }
                Instruction::Call(call) if !matches!(call.result, CallResult::Memory(_)) => {
                    match program.callee(at, call) {
                        Some(callee) => {
                            pending.extend(seen.insert(callee).then_some(callee));
                            Purity::Computes
                        }
                        None => Purity::Acts,
                    }
                }
                Instruction::Call(_)
                | Instruction::Store { .. }
                | Instruction::CopyBytes { .. }
                | Instruction::ZeroBytes { .. }
                | Instruction::Allocate { .. }
                | Instruction::StartArguments { .. }
                | Instruction::NextArgument { .. } => Purity::Acts,
                _ => Purity::Computes,
            });
        }
        if most != Purity::Acts && (has_other_end || !body.loops().iter().all(|it| is_taken_to_end(body, it)))
        {
            most = Purity::Acts;
        }
    }
    most
}
