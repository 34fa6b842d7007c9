//! The state that a scene builds, as plain inputs. A reader of reports can then run the function without the calls.

use pathlens_exec::concrete::Engine;

use crate::{Relations, Request, Test, replay_all};

/// Does nothing to a test that is no scene.
pub fn flatten(test: &mut Test, request: &Request) {
    let (program, function, stop) = (request.program, request.function, request.stop.with_grace());
    test.flat = test.seed.scene().and_then(|scene| {
        let mut stage = Engine::at_start_up(program, function, Default::default())?;
        let mut callee = Engine::new(program, function, &Relations::default(), Default::default())?;
        let seeds = [stage.state_after(scene, &mut callee)?];
        stop.work.spend(stage.take_work() + callee.take_work());
        let found = replay_all(&Request { seeds: &seeds, stop, ..Request::new(program, function) });
        let faulting = found.faults.into_iter().filter(|it| !it.seeds.is_empty()).map(|it| it.test);
        let mut runs = found.paths.into_iter().flat_map(|it| it.tests).chain(faulting);
        let numbers = |test: &Test| Vec::from_iter(test.outcome.returned.iter().map(|it| it.value.bits()));
        runs.find(|it| numbers(it) == numbers(test)).map(Box::new)
    });
}
