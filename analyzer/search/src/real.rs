//! Puts real inputs in the place of invented ones, and grades faults by what shows them.

use pathlens_exec::InputOrigin;
use pathlens_ir::INVARIANT;

use crate::exploration::sort_paths;
use crate::{Exploration, Fault, Given, Request, Route, Seed, Severity, Test, replay_all};

impl Exploration {
    /// With other numbers for its seeds.
    pub(crate) fn renumbered(mut self, number: impl Fn(usize) -> Option<usize>) -> Self {
        for test in self.paths.iter_mut().flat_map(|path| &mut path.tests) {
            test.from_seed = test.from_seed.and_then(&number);
        }
        for fault in &mut self.faults {
            fault.seeds = fault.seeds.iter().copied().filter_map(&number).collect();
        }
        self
    }

    /// Adds the run of a scene, whose faults have this severity. A path that is not listed is added only if `may_add`.
    pub(crate) fn add_real(&mut self, request: &Request, more: Self, severity: Severity, may_add: bool) {
        let depth = self.part.as_ref().map_or(0, |part| part.depth);
        for mut path in more.paths {
            let (hash, is_seeded) = (path.course.hash(), path.tests[0].from_seed.is_some());
            if let Some(known) = self.paths.iter_mut().find(|it| it.course.hash() == hash) {
                if known.real.is_none() && known.tests[0].origin() == InputOrigin::Invented {
                    known.real = Some(path.tests[0].clone().into());
                }
                known.tests.extend(path.tests.drain(..).filter(|_| is_seeded));
            } else if may_add
                && (is_seeded || (request.direction.is_none() && !self.cuts.is_empty()))
                && request.shard.is_none_or(|it| it.lists(&path.course, depth))
            {
                self.paths.push(path);
                sort_paths(&mut self.paths);
            }
        }
        self.branches.all.extend(more.branches.reached.iter().cloned());
        self.branches.absorb(crate::Branches { reached: more.branches.reached, ..Default::default() });
        // A run that the work cut short says nothing of its seed.
        self.cuts.extend(more.cuts.into_iter().filter(|_| self.paths.is_empty()).take(1).collect::<Vec<_>>());
        more.faults.into_iter().for_each(|fault| self.add_fault(Fault { severity, claim: None, ..fault }));
    }

    /// Of two for one place and kind, the graver is shown, or else the more real.
    fn add_fault(&mut self, mut fault: Fault) {
        let Some(known) = self.faults.iter_mut().find(|it| is_one_fault(it, &fault)) else {
            return self.faults.push(fault);
        };
        known.seeds.append(&mut fault.seeds);
        let rank = |it: &Fault| (it.severity > Severity::Hint, it.test.origin());
        if rank(&fault) > rank(known) {
            let (severity, seeds) = (known.severity.max(fault.severity), std::mem::take(&mut known.seeds));
            *known = Fault {
                severity,
                seeds,
                claim: known.claim,
                guard: known.guard.take(),
                note: known.note.take(),
                ..fault
            };
        }
    }

    /// Shows the request's examples wherever they lead. Every fault in a property is an error.
    pub(crate) fn graded(mut self, request: &Request) -> Self {
        let example =
            |seed: usize| request.seeds.get(seed).filter(|_| seed + request.examples >= request.seeds.len());
        for path in &mut self.paths {
            let is_shown =
                |test: &&Test| test.from_seed.and_then(example).is_some_and(|seed| covers(seed, test));
            path.real = path
                .tests
                .iter()
                .find(is_shown)
                .map(|it| Test { is_example: true, ..it.clone() }.into())
                .or(path.real.take());
        }
        for seed in Vec::from_iter(
            self.faults.iter().filter_map(|fault| fault.seeds.iter().copied().find_map(example)),
        ) {
            let own = Request {
                seeds: std::slice::from_ref(seed),
                stop: request.stop.with_grace(),
                ..Request::new(request.program, request.function)
            };
            for fault in replay_all(&own)
                .faults
                .into_iter()
                .filter(|it| !it.seeds.is_empty() && covers(seed, &it.test))
            {
                let severity = if fault.note.is_some() { Severity::Hint } else { Severity::Warning };
                self.add_fault(Fault {
                    severity,
                    seeds: vec![],
                    claim: None,
                    test: Test { is_example: true, ..fault.test },
                    ..fault
                });
            }
        }
        let Some(body) = request.program.function(request.function) else { return self };
        for fault in &mut self.faults {
            let breaks_an_invariant = fault.place.context.caller.is_none()
                && body.source.remark(fault.place.origin).is_some_and(|it| it.contains(INVARIANT));
            if body.is_property || breaks_an_invariant {
                (fault.severity, fault.claim) =
                    (if body.is_property { Severity::Error } else { Severity::Warning }, None);
            }
        }
        self
    }
}

/// Whether an example leaves nothing for a search to invent: it is a call that was seen, or it gives every argument.
pub fn covers(example: &Seed, test: &Test) -> bool {
    example.0.iter().any(marks_a_call) || !test.has_state()
}

pub(crate) fn is_one_fault(one: &Fault, other: &Fault) -> bool {
    let key = |it: &Fault| (it.kind, it.place.origin, it.place.context.function.clone());
    key(one) == key(other)
}

/// Only the seed of a call that was seen says of a pointer that it is not null.
pub(crate) fn marks_a_call(given: &Given) -> bool {
    given.value.bits() == Some(0)
        && given.input.as_ref().is_some_and(|it| matches!(it.route(), Route::IsNull(_)))
}
