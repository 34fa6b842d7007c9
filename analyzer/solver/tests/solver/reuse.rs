//! Stores, the paper's example, and solvers in child processes.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use pathlens_solver::{
    Answer, Cache, Constraints, LayerKind, Model, Setup, Shelf, Solver, SolverProgram, Store,
};

use crate::fixture::Fixture;
use crate::random::{Generator, seeds};

#[derive(Default)]
pub(crate) struct Table(Mutex<HashMap<(Shelf, u128), Vec<u8>>>);

impl Store for Table {
    fn get(&self, shelf: Shelf, key: u128) -> Option<Vec<u8>> {
        self.0.lock().unwrap().get(&(shelf, key)).cloned()
    }

    fn put(&self, shelf: Shelf, key: u128, value: Vec<u8>) {
        self.0.lock().unwrap().insert((shelf, key), value);
    }
}

fn green(store: &Arc<Table>) -> Arc<Cache> {
    let layers = vec![LayerKind::Slice, LayerKind::Cache, LayerKind::Store, LayerKind::Z3];
    Arc::new(Cache::new(Setup { layers, store: Some(store.clone()), program: None }))
}

/// Asks about both sides of each branch of `examples/magnitude_v1.c`, as the paper does. Gives queries and calls.
fn magnitude(store: &Arc<Table>, limit: u32) -> (u64, u64) {
    let (mut fixture, mut solver) = (Fixture::default(), Solver::new(green(store)));
    let mut branch = |(path, model): &(Constraints, Model), text: &str| {
        let holds = fixture.condition(text);
        [holds, fixture.terms.not(holds)].map(|goal| {
            let Answer::Sat(found) = solver.check(&mut fixture.terms, path, goal, model) else {
                panic!("{text}")
            };
            assert_eq!(fixture.terms.eval(goal, &found), 1);
            let mut path = path.clone();
            path.push(&mut fixture.terms, goal);
            (path, found)
        })
    };
    for (state, x) in branch(&Default::default(), "x < 0").iter().zip(["0 - x", "x"]) {
        for (state, y) in branch(state, "y < 0").iter().zip(["0 - y", "y"]) {
            let [_, large] = branch(state, &format!("{x} < 10"));
            branch(&large, &format!("{limit} < {y}"));
        }
    }
    (solver.stats().queries, solver.stats().solver_calls)
}

fn with_program(name: &str, warnings: &Arc<Mutex<Vec<String>>>) -> Solver {
    let warnings = warnings.clone();
    let program = SolverProgram::new(name, &[], move |text| warnings.lock().unwrap().push(text.to_owned()));
    Solver::new(Arc::new(Cache::new(Setup {
        layers: vec![LayerKind::Z3],
        store: None,
        program: Some(program.into()),
    })))
}

#[test]
fn magnitude_takes_the_papers_six_calls_and_four_after_its_edit() {
    let store = Arc::default();
    assert_eq!([9, 9, 10].map(|limit| magnitude(&store, limit)), [(22, 6), (22, 0), (22, 4)]);
}

#[test]
fn a_stored_model_is_checked() {
    let store = Arc::<Table>::default();
    magnitude(&store, 9);
    for value in store.0.lock().unwrap().values_mut() {
        value[4] ^= 0x80;
    }
    assert_eq!(magnitude(&store, 9), (22, 6));
}

#[test]
fn cvc5_agrees_with_z3() {
    let (warnings, mut compared) = (Arc::default(), [0; 2]);
    for seed in seeds(70) {
        let mut random = Generator::new(seed, &[1, 4, 8]);
        random.has_floats = seed % 5 == 0;
        let parts = [0, if random.has_floats { 0 } else { 2 }]
            .map(|depth| random.condition(depth).build(&mut random.terms));
        let goal = random.terms.and(parts[0], parts[1]);
        let solvers =
            [with_program("cvc5", &warnings), Solver::with_layers(Arc::default(), &[LayerKind::Z3])];
        match solvers
            .map(|mut it| it.check(&mut random.terms, &Constraints::default(), goal, &Model::default()))
        {
            [Answer::Sat(_), Answer::Sat(_)] => compared[0] += 1,
            [Answer::Unsat, Answer::Unsat] => compared[1] += 1,
            [Answer::Unknown, _] | [_, Answer::Unknown] => {}
            answers => panic!("seed {seed}: {answers:?}"),
        }
    }
    assert_eq!(*warnings.lock().unwrap(), [""; 0]);
    assert!(compared[0] >= 15 && compared[1] >= 15, "{compared:?}");
}

#[test]
fn z3_takes_over_from_a_program_that_is_no_solver() {
    for name in ["no-such-solver", "true", "cat"] {
        let (warnings, mut fixture) = (Arc::default(), Fixture::default());
        let (mut solver, goal) = (with_program(name, &warnings), fixture.condition("x * 3 == 21"));
        for _ in 0..2 {
            let answer = solver.check(&mut fixture.terms, &Constraints::default(), goal, &Model::default());
            assert!(matches!(answer, Answer::Sat(_)), "{name}");
        }
        assert!(matches!(&warnings.lock().unwrap()[..], [only] if only.contains(name)));
    }
}
