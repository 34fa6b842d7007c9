//! What must be proved once the invariants stand: equal outcomes, no new fault, and that a loop which runs alone ends.

use pathlens_ir::{BitField, Scalar, Type, TypeId, Types};

use super::{Depth, Edge, Node, Obstacle, Pair, Product, Snag};
use crate::body::{Holder, Site};
use crate::decide::Goal;
use crate::logic::{ANY, Op, Sort, Term, Truth};
use crate::run::{Check, Danger, Place};

/// A larger record that is returned must be made in the same way.
const MOST_MEMBERS: usize = 64;

pub(super) struct Duty {
    from: Node,
    facts: Vec<Truth>,
    goals: Vec<(Truth, Claim)>,
}

#[derive(Clone, Copy)]
pub(super) enum Claim {
    Safe(Check),
    NoWrap,
    Events,
    Result,
    Memory,
}

impl Product<'_, '_> {
    pub(super) fn owe(
        &mut self,
        from: Node,
        facts: &[Truth],
        goal: Truth,
        claim: Claim,
    ) -> Result<(), Obstacle> {
        match self.findings.duties.last_mut() {
            _ if goal == Truth::TRUE => {}
            _ if self.depth == Depth::Terms => return Err(self.failure(from, goal, claim)),
            Some(duty) if duty.facts == facts => duty.goals.push((goal, claim)),
            _ => self.findings.duties.push(Duty { from, facts: facts.to_vec(), goals: vec![(goal, claim)] }),
        }
        Ok(())
    }

    /// A loop may never end, so the events must agree at every round.
    pub(super) fn owe_at_loop(&mut self, from: Node, pair: &Pair) -> Result<(), Obstacle> {
        let [old, new] = [0, 1].map(|side| self.world(pair, side));
        let agree = self.agree(pair.states[0].guard, old, new);
        self.owe(from, &pair.facts, agree, Claim::Events)?;
        // An address that wraps is no matter where the old version is bound to run off its object before it ends.
        if self.cut(pair.node, 0).is_some_and(|it| it.has_exit) {
            return Ok(());
        }
        let is_unwrapped = self.logic.is_zero(pair.has_wrapped);
        self.owe(from, &pair.facts, is_unwrapped, Claim::NoWrap)
    }

    pub(super) fn owe_outcome(&mut self, from: Node, pair: &Pair) -> Result<(), Obstacle> {
        self.owe_at_loop(from, pair)?;
        if pair.node[0] != Place::Returned {
            return Ok(());
        }
        let guard = pair.states[0].guard;
        let result = self
            .results_agree(pair)
            .ok_or_else(|| self.obstacle(Snag::Outcome("the result".into()), Some(from)))?;
        self.owe(from, &pair.facts, result, Claim::Result)?;
        let [old, new] = [0, 1].map(|side| {
            self.logic.restrict(pair.states[side].values[self.versions[side].body.memory()], guard)
        });
        let [old, new] =
            if old == new { [old; 2] } else { [old, new].map(|it| self.logic.without_locals(it)) };
        let memory = self.agree(guard, old, new);
        self.owe(from, &pair.facts, memory, Claim::Memory)
    }

    pub(super) fn discharge(&mut self) -> Result<(), Obstacle> {
        // The last are those of the outcome, which are the likeliest to fail.
        for Duty { from, facts, goals } in std::mem::take(&mut self.findings.duties).into_iter().rev() {
            let asked: Vec<_> =
                goals.iter().map(|(holds, _)| Goal { holds: *holds, is_vital: true }).collect();
            let proved = self.decider.prove(self.logic, &facts, &asked, self.limit);
            for ((goal, claim), _) in goals.into_iter().zip(proved).filter(|(_, holds)| !holds) {
                if self.logic.work >= self.limit || !self.is_waived(claim) {
                    return Err(self.failure(from, goal, claim));
                }
            }
        }
        Ok(())
    }

    /// Each such loop needs a variable that moves one way in every round. Its type bounds it.
    pub(super) fn show_that_solos_end(&mut self) -> Result<(), Obstacle> {
        let mut solos = std::mem::take(&mut self.findings.solos);
        solos.retain(|it| self.order(it.to.node) <= self.order(it.from));
        solos.sort_by_key(|it| it.from);
        for edges in solos.chunk_by(|one, other| one.from == other.from) {
            let node = edges[0].from;
            if edges.iter().any(|it| it.to.node != node) {
                return Err(self.obstacle(Snag::OutOfStep, Some(node)));
            }
            let side = self.lagging(node).unwrap_or(0);
            let variables = self.findings.invariants[&node].numbers_of(side);
            let mut ways = variables.into_iter().flat_map(|it| [(it, 1), (it, -1)]);
            if !ways.any(|(variable, sign)| edges.iter().all(|edge| self.moves(edge, side, variable, sign))) {
                let quote = self
                    .cut(node, side)
                    .map(|it| it.site.quote(self.versions[side].body.program))
                    .unwrap_or_default();
                // That is a fair condition only for a loop that the other version leaves sooner.
                let [old, new] = [0, 1].map(|side| self.versions[side].body.code.loops().len());
                let is_shared = old == new
                    && self.cut(node, side).is_some_and(|own| {
                        self.versions[1 - side].nest.cuts.iter().any(|it| it.rank == own.rank)
                    });
                if self.logic.work >= self.limit
                    || !is_shared
                    || !self.logic.homes.rule_out(|_| format!("the loop with `{quote}` never ends"))
                {
                    return Err(self.obstacle(Snag::Endless, Some(node)));
                }
            }
        }
        Ok(())
    }

    fn moves(&mut self, edge: &Edge, side: usize, (variable, before): (usize, Term), sign: i128) -> bool {
        let after = edge.to.states[side].values[variable];
        let range = self.logic.values_of(self.versions[side].body.code.registers[variable].ty);
        let gain = self.logic.sum(&[(before, sign), (after, -sign)], 0);
        let (moves, is_bounded) = (self.logic.is_negative(gain), self.logic.is_between(after, range));
        let holds = self.logic.and(moves, is_bounded);
        holds != Truth::FALSE && self.proves(&edge.to.facts, Goal { holds, is_vital: false })
    }

    /// An access may be assumed to be possible if it was moved out of a loop, or lies past where the old one stopped.
    fn is_waived(&mut self, claim: Claim) -> bool {
        let program = self.versions[1].body.program;
        match claim {
            Claim::Safe(Check {
                danger: danger @ (Danger::Access | Danger::FurtherAccess),
                site,
                holds,
                ..
            }) => {
                let is_counter = |it: &Term| {
                    let op = self.logic.application(*it).map(|(op, _)| op);
                    matches!(op, Some(Op::Variable { sort: Sort::Number | Sort::Pointer, .. }))
                };
                // With no address, it is a call that reads a string.
                let addresses = self.logic.accessed(holds);
                let tested = self.logic.atoms([holds]).into_iter().map(|it| it.term());
                let roots = if addresses.is_empty() { tested.collect() } else { addresses.clone() };
                let is_moved = !self.logic.cone(roots).iter().any(is_counter)
                    && addresses.iter().all(|it| self.findings.accessed.contains(it));
                let clause = |_: &_| {
                    format!("`{}` is invalid where the old version did not use it", site.quote(program))
                };
                let goes_on = self.findings.solos.iter().any(|it| self.lagging(it.from) == Some(1));
                (is_moved || (danger == Danger::FurtherAccess && goes_on))
                    && self.logic.homes.rule_out(clause)
            }
            Claim::NoWrap => self.findings.wrapping.is_some_and(|site| {
                self.logic
                    .homes
                    .rule_out(|_| format!("an address in `{}` has wrapped around", site.quote(program)))
            }),
            _ => false,
        }
    }

    fn failure(&mut self, from: Node, goal: Truth, claim: Claim) -> Obstacle {
        let quote = |site: Site| Snag::Fault(site.quote(self.versions[1].body.program));
        let snag = match claim {
            _ if self.logic.work >= self.limit => return self.obstacle(Snag::Effort, Some(from)),
            _ if self.depth == Depth::Terms => return self.obstacle(Snag::OutOfStep, Some(from)),
            Claim::Safe(check) => quote(check.site),
            Claim::NoWrap => self.findings.wrapping.map_or(Snag::OutOfStep, quote),
            Claim::Events => Snag::Outcome("the outside calls".into()),
            Claim::Result => Snag::Outcome("the result".into()),
            Claim::Memory => Snag::Outcome("what it writes".into()),
        };
        self.explain(from, &[goal], snag)
    }

    /// What the old version left unset may be anything.
    fn results_agree(&mut self, pair: &Pair) -> Option<Truth> {
        let (guard, bodies) = (pair.states[0].guard, [0, 1].map(|side| self.versions[side].body));
        let value = |side: usize, variable: usize| pair.states[side].values[variable];
        let parts: Vec<[[Term; 2]; 2]> = match bodies.map(|it| it.result) {
            [None, None] => vec![],
            [Some(Holder::Register(old)), Some(Holder::Register(new))] => {
                let mut values = [value(0, old.index()), value(1, new.index())];
                if bodies[0].code.registers[old.index()].ty == Scalar::Pointer && values[0] != values[1] {
                    values = values
                        .map(|it| self.logic.restrict(it, guard))
                        .map(|it| self.logic.wrap(self.logic.address, it));
                }
                vec![[[value(0, bodies[0].is_set(old)), value(1, bodies[1].is_set(new))], values]]
            }
            [Some(Holder::Record(old)), Some(Holder::Record(new))] => {
                let memories = [value(0, bodies[0].local(old)), value(1, bodies[1].local(new))];
                let ty = bodies[0].locals[old.index()].ty;
                let mut members = vec![];
                if self.agree(guard, memories[0], memories[1]) == Truth::TRUE {
                    return Some(Truth::TRUE);
                }
                if gather_members(bodies[0].program.types(ty), ty.id, (0, None), &mut members).is_none() {
                    let [old, new] = memories.map(|it| self.logic.named("record", Sort::Opaque, &[it], ANY));
                    return Some(self.logic.equal(old, new));
                }
                let mut member = |(offset, ty, bits)| {
                    let (origin, cell) = (self.logic.origin(), self.logic.cell(ty, bits));
                    let address = self.logic.advance(origin, i128::from(offset));
                    let are_set =
                        memories.map(|it| self.logic.is_readable(it, address, cell.size, Some(cell)));
                    [
                        are_set.map(|it| self.logic.count(it)),
                        memories.map(|it| self.logic.load(it, address, cell)),
                    ]
                };
                members.into_iter().map(&mut member).collect()
            }
            _ => return None,
        };
        let mut breaks = vec![];
        for [are_set, [old, new]] in parts {
            let ([was_set, is_set], are_equal) =
                (are_set.map(|it| self.logic.is_set(it)), self.agree(guard, old, new));
            let holds = self.logic.and(is_set, are_equal);
            let is_broken = self.logic.and_not(was_set, holds);
            if self.logic.and(guard, is_broken) != Truth::FALSE {
                breaks.push((self.logic.count(is_broken), 1));
            }
        }
        let broken = self.logic.sum(&breaks, 0);
        Some(self.logic.is_zero(broken))
    }
}

type Member = (u64, Scalar, Option<BitField>);

/// Every member of a union is taken, so that no byte of it is missed.
fn gather_members(
    types: &Types,
    id: TypeId,
    (offset, bits): (u64, Option<BitField>),
    found: &mut Vec<Member>,
) -> Option<()> {
    match (types.bare(id), types.record(id)) {
        _ if found.len() >= MOST_MEMBERS => None,
        (_, Some(record)) => record
            .fields
            .iter()
            .try_for_each(|it| gather_members(types, it.ty, (offset + it.offset, it.bits), found)),
        (&Type::Array { element, length }, _) => {
            let size = types.size(element).filter(|it| *it > 0)?;
            (0..length?).try_for_each(|at| gather_members(types, element, (offset + at * size, None), found))
        }
        _ => types.scalar(id).map(|it| found.push((offset, it, bits))),
    }
}
