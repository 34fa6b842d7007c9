//! Tells what one input runs, which ways it goes, and what it assigns.

use pathlens_ir::{
    BlockId, Instruction, Name, NodeId, NodeKind, Operand, Origin, Register, Scalar, SymbolRef, Terminator,
};
use rustc_hash::FxHashMap;

use super::code::UNSET;
use super::inputs::object_of;
use super::memory::split;
use super::{End, Engine};
use crate::inputs::Kind;
use crate::{Datum, Seed, Way};

/// One moment of a run. The terminator comes last in a block.
pub struct Moment {
    pub function: SymbolRef,
    pub block: BlockId,
    pub index: usize,
    pub happening: Happening,
}

pub enum Happening {
    Begins,
    Goes(NodeId, Way),
    Assigns(Shown),
}

/// A value that was assigned, as far as it can be told.
pub enum Shown {
    /// A number, with its type.
    Number(Datum, Scalar),
    Null,
    /// `index` elements past a pointer input.
    Input {
        name: Name,
        index: i64,
    },
    /// The start of a variable or a function.
    Address(Name),
    /// Any other pointer that is not null.
    Elsewhere,
    /// It is unset, or depends on an address.
    Unknown,
}

/// What an operation that serves only a trace stands for.
#[derive(Clone, Copy)]
pub(super) struct Probe {
    pub function: SymbolRef,
    pub block: BlockId,
    pub index: usize,
    pub sight: Sight,
}

#[derive(Clone, Copy)]
pub(super) enum Sight {
    Start,
    /// It is given what decides.
    Decision,
    Value(Scalar),
}

#[derive(Default)]
pub(super) struct Tracer {
    /// Each probe that has run, with its operand.
    pub seen: Vec<(u32, u64)>,
    /// By an object's number, the local that it is.
    pub locals: FxHashMap<usize, Name>,
}

/// What an instruction gives to a variable or stores, or what it reads for a condition. A bit-field keeps only part of what it is given.
pub fn assigned(
    function: &pathlens_ir::Function,
    (instruction, origin): &(Instruction, Origin),
) -> Option<(Operand, Scalar)> {
    let named = |register: Register| {
        function.registers[register.index()]
            .name
            .as_ref()
            .map(|_| (Operand::Register(register), function.registers[register.index()].ty))
    };
    let is_tested = || function.source.node(function.source.node_of(*origin)).kind == NodeKind::Condition;
    match instruction {
        Instruction::Unset { .. } => None,
        Instruction::Store { value, access, .. } if access.bits.is_none() => Some((*value, access.ty)),
        Instruction::Load { to, access, .. } if is_tested() => Some((Operand::Register(*to), access.ty)),
        Instruction::Compare { left: Operand::Register(left), .. } if is_tested() => named(*left),
        other => named(other.result()?),
    }
}

impl Shown {
    /// For a pointer to the start of an object.
    pub fn address(name: Option<&Name>) -> Self {
        let is_identifier = |name: &&Name| name.chars().all(|it| it.is_alphanumeric() || it == '_');
        name.filter(is_identifier).cloned().map_or(Self::Elsewhere, Self::Address)
    }

    /// For a pointer that lies `offset` bytes past an input whose elements have this size.
    pub fn element(name: &Name, offset: i64, size: Option<u64>) -> Self {
        let stride = size.unwrap_or(1).max(1) as i64;
        if offset % stride == 0 {
            Self::Input { name: name.clone(), index: offset / stride }
        } else {
            Self::Elsewhere
        }
    }
}

impl Engine<'_> {
    /// With whether it returned or exited. `None` for an input that only the symbolic engine holds.
    pub fn trace(mut self, seed: &Seed) -> Option<(Vec<Moment>, bool)> {
        (self.code.probes, self.most_steps) = (Some(vec![]), 4 * self.most_steps);
        let end = self.import(seed).1;
        let probes = self.code.probes.as_ref().filter(|_| self.has_held(seed, end))?;
        let moment = |&(probe, operand): &(u32, u64)| {
            let probe @ Probe { function, block, index, sight } = probes[probe as usize];
            let happening = match sight {
                Sight::Start => Happening::Begins,
                Sight::Decision => self.way(probe, operand)?,
                Sight::Value(ty) => Happening::Assigns(self.shown(operand, ty)),
            };
            Some(Moment { function, block, index, happening })
        };
        let has_ended = !matches!(end, End::Fault(kind) if !kind.leaves_path_standing());
        Some((self.tracer.seen.iter().filter_map(moment).collect(), has_ended))
    }

    fn way(&self, probe: Probe, operand: u64) -> Option<Happening> {
        let block = &self.program.function(probe.function)?.blocks[probe.block.index()];
        Some(match (block.instructions.get(probe.index), &block.terminator.0) {
            (Some((Instruction::Call(call), _)), _) => {
                Happening::Goes(call.site, Way::Callee(self.program.key(self.function_at(operand)?).clone()))
            }
            (None, Terminator::Branch { site, .. }) => {
                Happening::Goes((*site)?, if operand == 0 { Way::False } else { Way::True })
            }
            (None, Terminator::Switch { arms, site, .. }) => {
                // A signed range may go through zero.
                let holds = |&(first, last): &(u128, u128)| {
                    u128::from(operand).wrapping_sub(first) <= last.wrapping_sub(first)
                };
                let arm = arms.iter().find(|arm| arm.values.iter().any(holds)).or(arms.last())?;
                Happening::Goes(*site, arm.label.map_or(Way::NoCase, Way::Case))
            }
            _ => return None,
        })
    }

    fn shown(&self, value: u64, ty: Scalar) -> Shown {
        let (number, offset) = split(value);
        let (offset, shared) = (i64::from(offset as i32), self.inputs.vm.inputs.object(object_of(number)));
        let is_address = number > 0 && number < self.memory.objects.len() && (0..1 << 24).contains(&offset);
        match ty {
            _ if value == UNSET => Shown::Unknown,
            Scalar::Pointer if value == 0 => Shown::Null,
            Scalar::Pointer => match shared {
                Some(input) if input.kind == Kind::Pointee => Shown::element(
                    &input.name,
                    offset,
                    self.program.types(input.element).size(input.element.id),
                ),
                _ => Shown::address(
                    shared.map(|it| &it.name).or(self.tracer.locals.get(&number)).filter(|_| offset == 0),
                ),
            },
            Scalar::Int { bits: 64, .. } if is_address => Shown::Unknown,
            _ => Shown::Number(Datum::number(ty, self.number(value, ty)), ty),
        }
    }
}
