//! The driver that lists a function's paths and faults.

use std::collections::BTreeSet;

use pathlens_exec::describe::assumptions::collect_assumptions;
use pathlens_exec::describe::{Ending, collect_cuts, paths};
use pathlens_exec::faults::guesses::drop_overrun_lengths;
use pathlens_exec::machine::{Faults, Forking, Halt, Machine};
use pathlens_ir::NodeId;

use crate::driver::{Driver, Finish, cut};
use crate::exploration::{all_sides, sort_paths};
use crate::run::Run;
use crate::strategy::{Boxed, Listing};
use crate::{Allowance, Branches, CutReason, Exploration, Stats, Way};

struct Explorer<'a, 'p> {
    vm: Machine<'p>,
    driver: Driver<'p>,
    paths: Vec<Ending>,
    earlier: Earlier<'p>,
    pause: Option<Pause<'a>>,
}

/// A break for another search, which is shown the paths so far.
pub(crate) struct Pause<'a> {
    /// It comes once this is spent.
    pub after: Allowance,
    pub take: &'a mut dyn FnMut(&Exploration),
}

/// What was found before two inputs turned out to be related. It still holds, and stands in for what the budget
/// leaves no room to find again.
#[derive(Default)]
struct Earlier<'p> {
    paths: Vec<Ending>,
    faults: Faults<'p>,
    reached: BTreeSet<(NodeId, Way)>,
}

/// `is_alone` if no other thread or shard explores any of the paths.
pub(crate) fn list_paths<'p>(
    vm: Machine<'p>,
    strategy: Boxed<'p>,
    is_alone: bool,
    pause: Option<Pause>,
) -> Exploration {
    let (forking, (paths, earlier)) = (vm.forking, Default::default());
    let mut this = Explorer { vm, driver: Driver::new(strategy), paths, earlier, pause };
    loop {
        let finish = this.search();
        let has_guessed_wrong = matches!(finish, Finish::Done | Finish::Exhausted(CutReason::Steps))
            && this.paths.is_empty()
            && is_alone
            && forking != Forking::Never
            && drop_overrun_lengths(&mut this.vm);
        if this.driver.wind_up(&mut this.vm, if has_guessed_wrong { Finish::Restart } else { finish }) {
            return this.conclude();
        }
        let Explorer { vm, earlier, paths, .. } = &mut this;
        earlier.paths.append(paths);
        earlier.faults.add_earlier(std::mem::take(&mut vm.faults));
        earlier.reached.append(&mut vm.reached);
        (vm.cuts, vm.forking) = (vec![], forking);
        if has_guessed_wrong {
            *earlier = Earlier::default();
        }
    }
}

impl<'p> Explorer<'_, 'p> {
    fn search(&mut self) -> Finish {
        self.driver.begin(&mut self.vm);
        loop {
            let pauses = || self.pause.as_ref().is_some_and(|it| it.after.left() == 0);
            let (mut run, end) = match self.driver.next_end_unless(&mut self.vm, pauses) {
                Ok(Some(end)) => end,
                Ok(None) => {
                    let (paths, relations) =
                        (paths(&self.vm, self.paths.clone()), self.vm.inputs.found.clone());
                    let found = Exploration { paths, relations, ..Exploration::default() };
                    self.pause.take().into_iter().for_each(|pause| (pause.take)(&found));
                    continue;
                }
                Err(finish) => return finish,
            };
            let (known, limit) =
                (self.driver.paths.get(&run.state.path_hash).copied(), self.driver.path_limit(&self.vm));
            let is_full = known.is_none() && self.paths.len() >= limit;
            let strategy = &mut self.driver.strategy;
            match if is_full { Listing::Full } else { strategy.list(&run, known.is_none(), limit) } {
                Listing::Full => {
                    cut(&mut self.vm, &run.state, CutReason::MaxPaths);
                    return Finish::Exhausted(CutReason::MaxPaths);
                }
                Listing::Repeat => cut(&mut self.vm, &run.state, CutReason::Directed),
                Listing::Elsewhere => self.vm.note_survival(run.state.trail),
                Listing::Listed => self.add_path(&mut run, &end, known),
            }
        }
    }

    fn add_path(&mut self, Run { state, .. }: &mut Run<'p>, end: &Halt, known: Option<usize>) {
        self.vm.note_survival(state.trail);
        if let Some(index) = known {
            return self.paths[index].add(&mut self.vm, state, end);
        }
        self.driver.seeded_paths += usize::from(!state.seeds.is_empty());
        self.driver.paths.insert(state.path_hash, self.paths.len());
        self.paths.push(Ending::new(&mut self.vm, state, end));
    }

    fn conclude(self) -> Exploration {
        let Self { mut vm, mut driver, mut paths, mut earlier, .. } = self;
        let cuts = collect_cuts(&mut vm);
        let is_thorough =
            cuts.iter().all(|cut| matches!(cut.reason, CutReason::LoopBound | CutReason::InputSize));
        if !is_thorough {
            let room = driver.path_limit(&vm).saturating_sub(paths.len());
            let lost =
                earlier.paths.into_iter().rev().filter(|path| driver.paths.insert(path.hash, 0).is_none());
            paths.extend(lost.take(room));
            vm.faults.add_earlier(earlier.faults);
            vm.reached.append(&mut earlier.reached);
        }
        let mut paths = self::paths(&vm, paths);
        sort_paths(&mut paths);
        let mut found = Exploration { paths, cuts, ..Exploration::default() };
        driver.strategy.conclude(&mut found);
        found.part.iter_mut().for_each(|part| part.refuted = vm.refutations());
        // Describing faults takes time, and the next run is waiting.
        if !vm.stop.is_abandoned() || found.cuts.is_empty() {
            found.faults = vm.collect_faults(is_thorough, found.part.is_some());
        }
        let all = vm.program.function(vm.entry).map(|it| all_sides(it, &vm.reached)).unwrap_or_default();
        let solver = vm.solver.stats();
        Exploration {
            assumptions: collect_assumptions(&vm),
            branches: Branches { all, reached: vm.reached },
            relations: vm.inputs.found,
            stats: Stats { store_hits: solver.cache_hits, solver_calls: solver.solver_calls, ..vm.stats },
            ..found
        }
    }
}
