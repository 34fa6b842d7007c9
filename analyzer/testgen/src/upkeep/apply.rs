//! Carries out one function's plan on a suite, and notes what that changed.

use pathlens_ir::{Program, SymbolRef};

use super::plan::{Plan, Step};
use super::subject::reason;
use super::{Skipped, SuiteUpdate, TestChange, doubt};
use crate::{Case, Suite, write_ktest};

impl Plan {
    /// `function` is the one that it is for.
    pub fn carry_out(
        self,
        suite: &mut Suite,
        program: &Program,
        function: Option<SymbolRef>,
        update: &mut SuiteUpdate,
    ) {
        let (inputs_before, mut skipped) = (update.inputs.len(), self.skipped);
        let name = function.map_or("", |at| &program.symbol(at).name);
        let may_remove = doubt::of_removals(program).is_none();
        for step in self.steps {
            let step = &match step {
                Step::Remove(index, _) if !may_remove => {
                    Step::Unchecked(index, "a header has an error".into())
                }
                step => step,
            };
            let (old, new) = match step {
                Step::Keep(index, path) => (Some(*index), Some((path, ""))),
                Step::Repair(index, path, id) => (Some(*index), Some((path, &**id))),
                Step::Remove(index, _) | Step::Leave(index, _) | Step::Unchecked(index, _) => {
                    (Some(*index), None)
                }
                Step::Add(path, id) => (None, Some((path, &**id))),
            };
            let old = old.map(|index| suite.tests()[index].clone());
            let written = new.zip(function).and_then(|((path, id), function)| {
                let case = Case { program, function, path, id };
                let written = match (step, &old) {
                    (Step::Keep(..), Some(old)) => suite.write_as(&case, "", old.name.clone()),
                    _ => suite.write(&case, &self.version, old.as_ref()),
                };
                let written = written.map_err(|error| skipped.push(reason(error))).ok()?;
                update.inputs.push((written.name.clone(), write_ktest(program, name, &path.tests[0])));
                Some(written)
            });
            let is_change = matches!(step, Step::Remove(..) | Step::Leave(..))
                || (written.is_some() && !matches!(step, Step::Keep(..)));
            let changed = old.as_ref().map_or(name, |it| &it.function).to_owned();
            update
                .changed_functions
                .extend((is_change && !update.changed_functions.contains(&changed)).then_some(changed));
            match (step, old, written) {
                (Step::Keep(..), _, Some(written)) => {
                    update.tests.kept += 1;
                    suite.keep(written);
                }
                (Step::Repair(..), Some(old), Some(written)) => {
                    update.tests.repaired += 1;
                    let codes = [&suite.plain_code_of(&old), written.code()];
                    update.changes.push(TestChange::new(&old.name, "repaired", "", codes));
                    suite.replace(&old, written);
                }
                (Step::Remove(_, why), Some(old), _) => {
                    update.tests.removed += 1;
                    let code = suite.plain_code_of(&old);
                    update.changes.push(TestChange::new(&old.name, "removed", why, [&code, ""]));
                    suite.remove(&old);
                }
                (Step::Leave(_, why), Some(old), _) => {
                    let why = format!("{why}; it is left as it is");
                    update.changes.push(TestChange::new(&old.name, "outdated", &why, [""; 2]));
                }
                (Step::Unchecked(_, why), Some(old), _) => {
                    update.tests.unchecked += 1;
                    update.unchecked.push(Skipped { function: old.function, reason: why.clone() });
                    suite.leave_unchecked();
                }
                (Step::Add(..), _, Some(written)) => {
                    update.tests.added += 1;
                    suite.add(written);
                }
                _ => {}
            }
        }
        update.timed_out.extend(self.timed_out.then(|| name.to_owned()));
        update.functions.analyzed += usize::from(function.is_some());
        update.functions.tested += usize::from(update.inputs.len() > inputs_before);
        update.skipped.extend(skipped.into_iter().map(|reason| Skipped { function: name.into(), reason }));
    }
}
