//! A call that is not inlined is an unknown function of its arguments and of what it can see.

use pathlens_ir::{Call, CallResult, Scalar};

use super::{Danger, Purity, Runner};
use crate::logic::{ANY, Home, Kind, Op, Sort, Term};

impl Runner<'_, '_> {
    pub(super) fn call(&mut self, call: &Call) -> Option<()> {
        let (program, side) = (self.body.program, self.version.side);
        let types = &program.unit(self.site.function).types;
        let returns = types.signature(call.signature)?.returns;
        let (mut arguments, mut kinds) = (vec![], String::new());
        for &(operand, ty) in &call.arguments {
            let scalar = types.scalar(ty);
            // The same number may be passed in another way.
            kinds += &match scalar {
                Some(Scalar::Int { bits, .. }) => format!("i{bits}"),
                Some(Scalar::Float { bits }) => format!("f{bits}"),
                Some(Scalar::Pointer) => "p".into(),
                None => format!("r{}", types.size(ty)?),
            };
            arguments.push(match scalar {
                Some(scalar) => self.exact(operand, scalar),
                None if types.is_aggregate(ty) => {
                    let from = self.bytes(operand, types.size(ty)?);
                    let operands = [self.source(from), from.address];
                    self.logic.named("record", Sort::Opaque, &operands, ANY)
                }
                None => return None,
            });
        }
        let callee = program.callee(self.site.function, call);
        let shown = callee.map_or_else(
            || self.site.quote(program).split('(').next().unwrap_or_default().to_owned(),
            |it| program.symbol(it).name.to_string(),
        );
        let is_library = callee.is_some_and(|at| {
            program.function(at).is_none() && pathlens_flow::is_library_function(program, at)
        });
        if is_library && let Some(value) = self.compute(&shown, call, &arguments) {
            if let CallResult::Register(to) = call.result {
                self.assign(to, value);
            }
            return Some(());
        }
        if callee.is_none() {
            arguments.push(self.exact(call.callee, Scalar::Pointer));
        }
        let name = format!("{}({kinds})", callee.map(|at| self.symbols.key(side, at)).unwrap_or_default());
        let purity = callee.map_or(Purity::Acts, |at| self.symbols.purity(side, at));
        let is_quiet = is_library && self.is_quiet(&shown, call, &arguments);
        let cause = if purity == Purity::Acts {
            if callee.is_none_or(|at| program.function(at).is_none()) && !is_library {
                self.logic.homes.outside.entry(name.as_str().into()).or_insert_with(|| shown.as_str().into());
            }
            let world = self.event(&name, &arguments, !is_quiet);
            if is_quiet {
                self.set_errno(world);
            }
            world
        } else {
            let seen = [(Purity::ReadsMemory, self.body.memory()), (Purity::ReadsWorld, self.body.world())];
            arguments.extend(
                seen.into_iter().filter(|(least, _)| purity >= *least).map(|(_, it)| self.variable(it)),
            );
            let cause = self.logic.named(&name, Sort::Opaque, &arguments, ANY);
            self.must_succeed(cause, Danger::Fault);
            cause
        };
        match call.result {
            CallResult::Ignored => {}
            CallResult::Register(to) => {
                let value = self.answer(&shown, cause, self.body.code.registers[to.index()].ty, is_quiet);
                self.assign(to, value);
            }
            CallResult::Memory(to) => {
                let to = self.bytes(to, types.size(returns)?);
                let from = [self.logic.named("returned", Sort::Memory, &[cause], ANY), self.logic.origin()];
                self.fill(to, Some(from));
            }
        }
        Some(())
    }

    /// What an event or a call gives. A pointer that `is_fresh` leads to a new block.
    pub(super) fn answer(&mut self, name: &str, cause: Term, ty: Scalar, is_fresh: bool) -> Term {
        if ty != Scalar::Pointer {
            return self.unknown(("answer", ty), &[cause], ty);
        }
        let home = Home {
            kind: if is_fresh { Kind::Fresh } else { Kind::Found },
            name: format!("{name}()").into(),
            element: None,
        };
        let home = self.logic.homes.intern(&format!("from {name} {is_fresh}"), home);
        self.logic.apply(Op::Answer(home), &[cause], self.logic.address.range())
    }
}
