//! Carries out the plans for a source's functions on its suite, and notes what that changed.

use pathlens_ir::{Program, SymbolRef};
use pathlens_search::Path;
use rustc_hash::{FxHashMap, FxHashSet};

use super::features::{Features, entry};
use super::plan::{Plan, Step};
use super::settle::settle;
use super::subject::reason;
use super::{Skipped, SuiteUpdate, TestChange, doubt};
use crate::naming::other_names;
use crate::{Case, Stored, Suite, Written, write_ktest};

/// Each plan is for another function.
pub fn carry_out(mut plans: Vec<Plan>, suite: &mut Suite, program: &Program, update: &mut SuiteUpdate) {
    let covered = settle(&mut plans, suite, program);
    for plan in plans {
        let name = plan.function.map_or("", |at| &program.symbol(at).name);
        Worker { suite, program, update, name }.carry_out(plan, &covered);
    }
    update.changes.sort_by_key(TestChange::rank);
}

struct Worker<'a, 's> {
    suite: &'a mut Suite<'s>,
    program: &'a Program,
    update: &'a mut SuiteUpdate,
    /// That of the function. It is empty for those that are gone.
    name: &'a str,
}

impl Worker<'_, '_> {
    fn carry_out(&mut self, mut plan: Plan, covered: &Features) {
        let mut additions = vec![];
        for (function, path) in
            plan.function.into_iter().cycle().zip(plan.choice.candidates.drain(..).map(|it| it.path))
        {
            match self.suite.write(&Case { program: self.program, function, path: &path }) {
                Ok(written) if additions.iter().any(|(_, it): &(_, Written)| it.is_like(&written)) => {}
                Ok(written) => additions.push((path, written)),
                Err(error) => plan.skipped.push(reason(error)),
            }
        }
        let may_remove = doubt::of_removals(self.program).is_none();
        for step in plan.steps {
            self.take(match step {
                Step::Remove(index, _) if !may_remove => {
                    Step::Unchecked(index, "a header has an error".into())
                }
                Step::Remove(index, why) => {
                    match additions.iter().position(|(_, it)| succeeds(it, &self.suite.tests()[index])) {
                        Some(at) => {
                            let (path, written) = additions.remove(at);
                            Step::Repair(index, path, written)
                        }
                        None => Step::Remove(index, why),
                    }
                }
                step => step,
            });
        }
        plan.function.into_iter().for_each(|function| self.tell_apart(function, &mut additions));
        let (paths, written): (Vec<_>, Vec<_>) = additions.into_iter().unzip();
        for (name, path) in self.suite.add(written).iter().zip(&paths) {
            self.update.tests.added += 1;
            self.note_input(name, path);
            self.update.note_change_in(self.name);
        }
        let Some(function) = plan.function else { return };
        if plan.is_unsteady {
            self.suite.leave_sides(self.name, plan.all_sides.difference(covered).count());
        }
        let missed =
            plan.choice.refusals.into_iter().filter(|(_, sides)| !sides.is_subset(covered)).map(|it| it.0);
        self.update
            .skipped
            .extend(missed.chain(plan.skipped).map(|reason| Skipped { function: self.name.into(), reason }));
        self.update.timed_out.extend(plan.timed_out.then(|| self.name.to_owned()));
        self.update.functions.analyzed += 1;
        self.update.functions.tested += usize::from(covered.contains(&entry(self.program, function)));
    }

    /// Offers each case the names of the decisions that the fewest of the others share, since many end alike.
    fn tell_apart(&self, function: SymbolRef, cases: &mut [(Path, Written)]) {
        let mut takers = FxHashMap::<u64, usize>::default();
        for (path, _) in &*cases {
            FxHashSet::from_iter(path.course.backward().map(|it| it.hash))
                .into_iter()
                .for_each(|it| *takers.entry(it).or_default() += 1);
        }
        for (path, written) in cases.iter_mut().filter(|_| self.suite.is_c()) {
            let mut seen = FxHashSet::default();
            let mut decisions = Vec::from_iter(path.course.backward().filter(|it| seen.insert(it.hash)));
            decisions.sort_by_key(|it| (takers[&it.hash], it.context.caller.is_some()));
            written.other_names = other_names(&Case { program: self.program, function, path }, &decisions);
        }
    }

    fn take(&mut self, step: Step) {
        let (Step::Keep(index, _)
        | Step::Repair(index, ..)
        | Step::Remove(index, _)
        | Step::Leave(index, _)
        | Step::Unchecked(index, _)) = step;
        let old = self.suite.tests()[index].clone();
        if !step.stays() {
            self.update.note_change_in(&old.function);
        }
        match step {
            Step::Keep(_, now) => {
                self.update.tests.kept += 1;
                match now {
                    Some((path, written)) => {
                        self.note_input(&old.name, &path);
                        self.suite.keep(&old, written);
                    }
                    None => self.suite.leave_unchecked(),
                }
            }
            Step::Repair(_, path, written) => {
                self.update.tests.repaired += 1;
                self.update.changes.push(TestChange::new(
                    &old.name,
                    "repaired",
                    "",
                    [old.lines(), written.lines()],
                ));
                self.note_input(&old.name, &path);
                self.suite.replace(&old, written);
            }
            Step::Remove(_, why) => {
                self.update.tests.removed += 1;
                self.update.changes.push(TestChange::new(&old.name, "removed", &why, [old.lines(), &[]]));
                self.suite.remove(&old);
            }
            Step::Leave(_, why) => {
                self.update.changes.push(TestChange::new(
                    &old.name,
                    "outdated",
                    &format!("{why}; it is left as it is"),
                    [&[]; 2],
                ));
            }
            Step::Unchecked(_, reason) => {
                self.update.tests.unchecked += 1;
                self.update.unchecked.push(Skipped { function: old.function, reason });
                self.suite.leave_unchecked();
            }
        }
    }

    /// A `.ktest` file cannot hold calls.
    fn note_input(&mut self, test: &str, path: &Path) {
        let inputs = &mut self.update.inputs;
        let name =
            crate::naming::numbered(test, ".").find(|name| inputs.iter().all(|(known, _)| known != name));
        inputs.extend(
            name.filter(|_| path.tests[0].seed.scene().is_none())
                .map(|it| (it, write_ktest(self.program, self.name, &path.tests[0]))),
        );
    }
}

/// Whether a new case is for the path that an old one was for: it has its condition, or its result.
fn succeeds(new: &Written, old: &Stored) -> bool {
    let result = |name: &str| {
        Some(name.split(['_', ' ']).take_while(|it| *it != "when").collect::<String>())
            .filter(|it| it.contains("returns"))
    };
    new.has_heading(old.heading()) || (result(&new.name).is_some() && result(&new.name) == result(&old.name))
}
