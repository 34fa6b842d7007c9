//! The faults that an exploration has recorded, graded and described.

use std::collections::BTreeSet;

use pathlens_ir::{BlockId, Origin};

use super::message::describe;
use crate::evidence::{Evidence, Ground, Guess, Guesses};
use crate::faults::grounds::inevitability;
use crate::faults::sources::path_sources;
use crate::machine::{Detail, Finding, Machine};
use crate::tree::trail::{ContextId, Spot, mix};
use crate::{Claim, Fault, FaultKind, Severity};

impl<'p> Machine<'p> {
    /// One fault for each place and kind. `is_thorough` says that no path was left for lack of budget, and
    /// `keeps_nulls` that a test for null may yet be found elsewhere.
    pub fn collect_faults(&mut self, is_thorough: bool, keeps_nulls: bool) -> Vec<Fault> {
        let mut faults: Vec<Fault> = vec![];
        self.faults.bytes_to_describe = 0;

        for ((_, origin, kind, null), mut record) in std::mem::take(&mut self.faults.records) {
            let null = null.and_then(|object| self.inputs.object(object));
            let untested = null.filter(|shared| !self.inputs.found.may_be_null.contains_key(&shared.input));
            let null_input = untested.map(|shared| shared.name.clone());
            if null_input.is_some() && !keeps_nulls {
                continue;
            }
            let otherwise = record.severity().unwrap_or(Severity::Hint);
            let inevitable = record.certain.into_iter().find(|(block, finding)| {
                let context = finding.state.frame.context;
                !record.uncertain.contains(&context)
                    && !self.faults.survived.contains(&(context, *block))
                    && inevitability(self, kind, finding, is_thorough).severity() == Severity::Error
            });
            let mut claim = inevitable.as_ref().map(|(block, finding)| {
                let context = finding.state.frame.context;
                let unless = [self.survival(context, *block), self.uncertainty(context, origin, kind)];
                Claim { unless, otherwise }
            });
            let evidence = Evidence::new(Ground::Inevitable, Guesses::default());
            let inevitable = inevitable.map(|(_, finding)| Finding { evidence, ..finding });
            let Some(mut finding) = inevitable.or(record.best) else { continue };
            // The callees that were left out may rule it out.
            finding.evidence = finding.evidence.with(Guess::Answer, finding.state.world.has_skipped_a_body);
            if let Detail::Leak(lost) = finding.detail
                && path_sources(self, &finding.state).state
            {
                finding.evidence =
                    finding.evidence.with(Guess::State, self.faults.keepers.contains(&lost.owner));
                claim = Some(Claim { unless: [self.keeping(lost.owner); 2], otherwise: Severity::Hint });
            }
            let mut fault = Fault { claim, null_input, ..describe(self, kind, finding) };
            let same = faults.pop_if(|last| {
                (last.kind, last.place.origin, &last.place.context.function, &last.null_input)
                    == (kind, fault.place.origin, &fault.place.context.function, &fault.null_input)
            });
            if let Some(mut same) = same {
                record.seeds.append(&mut same.seeds);
                fault = if same.severity >= fault.severity { same } else { fault };
            }
            faults.push(Fault { seeds: record.seeds, ..fault });
        }
        Fault::tell_each_cause_once(&mut faults);
        faults
    }

    /// The facts that would refute another part's [`Claim`].
    pub fn refutations(&self) -> BTreeSet<u64> {
        let uncertain = self.faults.records.iter().flat_map(|((_, origin, kind, _), record)| {
            record.uncertain.iter().map(|context| self.uncertainty(*context, *origin, *kind))
        });
        let survived = self.faults.survived.iter().map(|(context, block)| self.survival(*context, *block));
        survived.chain(uncertain).chain(self.faults.keepers.iter().map(|spot| self.keeping(*spot))).collect()
    }

    pub(crate) fn survival(&self, context: ContextId, block: BlockId) -> u64 {
        mix(self.trails.context(context).hash, block.0.into())
    }

    pub(crate) fn keeping(&self, call: Spot) -> u64 {
        self.uncertainty(call.context, call.origin, FaultKind::MemoryLeak)
    }

    pub(crate) fn uncertainty(&self, context: ContextId, origin: Origin, kind: FaultKind) -> u64 {
        mix(mix(self.trails.context(context).hash, origin.0.into()), kind as u64)
    }
}
