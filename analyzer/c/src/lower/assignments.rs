//! Assignments and updates, and the fences around what is `_Atomic`.

use pathlens_ir::{Call, CallResult, Instruction, NodeKind, Operand};

use super::Lowerer;
use super::places::Place;
use super::values::NOTHING;
use crate::syntax::Extent;
use crate::typed::{Expr, ExprKind};

impl Lowerer<'_> {
    pub(super) fn assign(&mut self, target: &Expr, value: &Expr, is_used: bool) -> Operand {
        let (place, operand) = self.target_and_value(target, value);
        self.atomically(target, |lowerer| {
            lowerer.finish_assignment(place, operand, target, value.at, is_used)
        })
    }

    /// The operand comes first, since a call in it may change the target.
    pub(super) fn update(&mut self, expr: &Expr, is_used: bool) -> Operand {
        let ExprKind::Update { target, operand, value, yields_previous } = &expr.kind else { return NOTHING };
        let (operand, place) = (self.value(operand), self.place(target, true));
        let (place, ty) = (self.settle(place, target.at), self.scalar(target.ty, target.at));
        let keeps_previous = is_used && *yields_previous;
        self.atomically(target, |lowerer| {
            let previous = match place {
                Place::Variable(_, register) if keeps_previous => {
                    lowerer.copy(Operand::Register(register), ty, target.at)
                }
                Place::Variable(_, register) => Operand::Register(register),
                Place::Memory { .. } => lowerer.load(place, target.ty, target.at),
            };
            (lowerer.previous, lowerer.operand) = (previous, operand);
            let updated = lowerer.value(value);
            let result =
                lowerer.finish_assignment(place, updated, target, expr.at, is_used && !keeps_previous);
            if keeps_previous { previous } else { result }
        })
    }

    fn finish_assignment(
        &mut self,
        place: Place,
        value: Operand,
        target: &Expr,
        source: Extent,
        is_used: bool,
    ) -> Operand {
        if !is_used {
            self.store_last(place, value, target.ty, target.at, source);
            return NOTHING;
        }
        let at = if matches!(place, Place::Variable(..)) { source } else { target.at };
        self.store(place, value, target.ty, at);
        match place {
            // The field cut the value.
            Place::Memory { bits: Some(_), .. } => self.load(place, self.types.bare_id(target.ty), target.at),
            _ => value,
        }
    }

    /// Puts fences around the use of a place, if it is `_Atomic`.
    pub(super) fn atomically(&mut self, place: &Expr, work: impl FnOnce(&mut Self) -> Operand) -> Operand {
        if !self.types.qualifiers(place.ty).atomic {
            return work(self);
        }
        self.fence(place.at);
        let result = work(self);
        self.fence(place.at);
        result
    }

    /// Its node has no words, since the source has no call.
    pub(super) fn fence(&mut self, at: Extent) {
        let Some((id, signature)) = self.body.tables.fence else { return };
        self.in_node(NodeKind::Call, Extent { end: at.start, ..at }, |lowerer| {
            let (callee, site) = (Operand::Symbol(id), lowerer.source.current());
            let call = Call { callee, signature, arguments: vec![], result: CallResult::Ignored, site };
            lowerer.emit(Instruction::Call(Box::new(call)), at);
        });
    }
}
