//! The functions that write some state, and which clauses all of them keep.

use pathlens_change::{Means, Version};
use pathlens_flow::{Cast, Flow, Role, is_library_function, role};
use pathlens_ir::{CompareOp, Function, Guard, Instruction, Operand, Program, Scalar, SymbolRef, Terminator};
use pathlens_search::{Budget, Request, explore};

use super::clause::{Clause, Handle};
use crate::proof::open_claims;

const MOST_ROUNDS: usize = 40;
const MOST_PATHS: usize = 64;

/// Those of one version.
pub(super) struct Writers<'a> {
    program: &'a Program,
    /// Each with what it does to the handle, or else `None` for one that uses a static.
    all: Vec<(SymbolRef, Option<Role>)>,
}

impl<'a> Writers<'a> {
    /// `None` if code that is not at hand may write one of the statics.
    pub(super) fn of(version: Version<'a>, flow: &Flow, clauses: &[Clause]) -> Option<Self> {
        let (program, mut all) = (version.program, vec![]);
        for key in clauses.iter().filter_map(|it| it.0.data.as_ref()) {
            let data = program.find(key).filter(|at| !flow.is_exposed(*at))?;
            all.extend(
                flow.users(data).filter(|user| flow.touch(*user, data).writes).map(|user| (user, None)),
            );
        }
        all.sort_unstable_by_key(|(at, _)| *at);
        all.dedup();
        if clauses.iter().any(|it| it.0.data.is_none()) {
            let cast = Cast::of(program, version.function)?;
            all.extend(
                cast.members()
                    .map(|at| Some((at, Some(role(program, at, cast.sort.as_ref()?)?))))
                    .collect::<Option<Vec<_>>>()?,
            );
        }
        Some(Self { program, all })
    }

    /// Those that their code compares with, divides by or masks with, in order.
    pub(super) fn constants(&self) -> Vec<i128> {
        let code =
            self.all.iter().filter_map(|(at, _)| self.program.function(*at)).flat_map(Function::instructions);
        let code = code.filter(|it| {
            matches!(
                it,
                Instruction::Compare { .. }
                    | Instruction::Binary { .. }
                    | Instruction::Store { .. }
                    | Instruction::CheckIndex { .. }
            )
        });
        let mut all = Vec::from_iter(code.flat_map(Instruction::operands).filter_map(|it| {
            if let Operand::Constant(value @ 1..=0xffff_ffff) = it { Some(value as i128) } else { None }
        }));
        all.sort_unstable();
        all.dedup();
        all
    }

    /// Drops each clause that a search finds some writer to break, given the rest. False if the work ran out first.
    pub(super) fn sift(&self, clauses: &mut Vec<Clause>, means: Means) -> bool {
        clauses.retain(|it| it.holds_at_start(self.program));
        let budget = Budget { max_paths: MOST_PATHS, ..Budget::default() };
        for _ in 0..MOST_ROUNDS {
            let count = clauses.len();
            for &(function, role) in &self.all {
                let program = &guarded(Version { program: self.program, function }, role, clauses, true);
                let found = explore(
                    &Request {
                        budget: budget.clone(),
                        stop: means.stop.after_share(0.25),
                        ..Request::new(program, function)
                    },
                    means.cache,
                );
                clauses.retain(|clause| found.faults.iter().all(|fault| fault.message != clause.breach()));
            }
            if clauses.len() == count || clauses.is_empty() {
                return means.stop.reason().is_none();
            }
        }
        false
    }

    /// Whether they are all about statics, and hold whenever any code that uses those begins.
    pub(super) fn are_proved(&self, clauses: &[Clause], flow: &Flow, means: Means) -> bool {
        let program = self.program;
        let users = Vec::from_iter(
            clauses
                .iter()
                .filter_map(|it| program.find(it.0.data.as_ref()?))
                .flat_map(|data| flow.users(data)),
        );
        // While a writer runs, they may not hold. So it must not lead to any other user.
        let is_apart = |at: SymbolRef| {
            // After a jump or an exit, other code runs while they may still be broken.
            let name = &*program.symbol(at).name;
            let leaves = name.contains("longjmp")
                || name.contains("exit")
                || matches!(name, "raise" | "kill" | "err" | "errx" | "error");
            !leaves
                && !users.contains(&at)
                && (program.function(at).is_some()
                    || is_library_function(program, at)
                    || program.unit(at).types.signature(program.symbol(at).ty).is_none())
        };
        let keeps_to_itself = |at: SymbolRef| {
            let calls = program
                .closure(at)
                .into_iter()
                .flat_map(|own| program.instructions(own).map(move |it| (own, it)));
            calls.into_iter().all(|(own, it)| {
                if let Instruction::Call(call) = it {
                    program.callee(own, call).is_some_and(is_apart)
                } else {
                    true
                }
            }) && program.closure(at)[1..].iter().all(|it| !users.contains(it))
        };
        let keeps_them = |function: SymbolRef| {
            let own = &guarded(Version { program, function }, None, clauses, true);
            let is_a_clause = |origin| {
                own.function(function)
                    .and_then(|it| it.source.remark(origin))
                    .is_some_and(|remark| clauses.iter().any(|it| it.breach() == **remark))
            };
            open_claims(Version { program: own, function }, means, means.stop)
                .is_some_and(|open| !open.into_iter().any(is_a_clause))
        };
        clauses.iter().all(|it| it.0.data.is_some())
            && self.all.iter().all(|(at, _)| keeps_to_itself(*at) && keeps_them(*at))
    }
}

/// The same program, in which one function takes the clauses for granted and, if it `answers`, has to keep them.
/// Those about the handle count only where it has a `role`.
pub(super) fn guarded(version: Version, role: Option<Role>, clauses: &[Clause], answers: bool) -> Program {
    version.program.rewritten(|at, body| {
        let (mut body, own) = ((at == version.function).then(|| body.clone())?, version.program.type_of(at));
        let (types, span, kept) =
            (version.program.types(own), body.source.name_span, body.temporary(Scalar::Pointer));
        let position = role.and_then(|it| {
            if let Role::Initializes(at) | Role::Changes(at) | Role::Reads(at) | Role::Destroys(at) = it {
                Some(at)
            } else {
                None
            }
        });
        let parameter = position.map(|at| body.parameters[at].clone());
        let start = Vec::from_iter(
            parameter.iter().map(|it| Instruction::Copy { to: kept, value: Operand::Register(it.register) }),
        );
        let given: Handle =
            parameter.and_then(|it| Some((Operand::Register(kept), own.with(types.pointee(it.ty)?))));
        let guards = |body: &mut Function, handle: Handle| -> Vec<Guard> {
            clauses.iter().filter_map(|it| it.guard(version, body, handle, span)).collect()
        };
        let entry = guards(&mut body, given.filter(|_| !role.is_some_and(Role::constructs)));
        let success = body.blocks.iter().rev().find_map(|it| {
            if let Terminator::Return(value) = it.terminator.0 { Some(value) } else { None }
        })?;
        body.guard((vec![], start), &entry, |body, value| match (role, value) {
            _ if !answers => vec![],
            (Some(Role::Initializes(_)), Some(Operand::Constant(_))) if value != success => vec![],
            (Some(Role::Returns), Some(result)) => {
                let returns = types.signature(own.id).map_or(own.id, |it| it.returns);
                let (to, mut all) = (
                    body.temporary(Scalar::TRUTH),
                    guards(body, Some((result, own.with(types.pointee(returns).unwrap_or(returns))))),
                );
                let is_there = Instruction::Compare {
                    to,
                    op: CompareOp::Ne,
                    ty: Scalar::Pointer,
                    left: result,
                    right: Operand::Constant(0),
                };
                all.iter_mut()
                    .for_each(|it| it.steps.insert(0, (vec![is_there.clone()], Operand::Register(to))));
                all
            }
            _ => guards(body, given),
        });
        Some(body)
    })
}
