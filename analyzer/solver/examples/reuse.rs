//! Asks one question in two spellings. The second time, the cache answers.

use std::sync::Arc;

use pathlens_solver::{Answer, BinaryOp, Cache, Constraints, LayerKind, Model, Setup, Solver, Terms};

fn main() {
    let layers = vec![LayerKind::Slice, LayerKind::Cache, LayerKind::Z3];
    let cache = Arc::new(Cache::new(Setup { layers, ..Setup::default() }));
    for (name, comparison, limit) in [("x", BinaryOp::ULt, 100), ("y", BinaryOp::ULe, 99)] {
        let (mut terms, mut solver) = (Terms::default(), Solver::new(cache.clone()));
        let var = terms.variable(name, 32, false, 0);
        let (number, limit, wanted) =
            (terms.term_of(var), terms.constant(32, limit), terms.constant(32, 1369));

        let mut path = Constraints::default();
        let is_small = terms.binary(comparison, number, limit);
        path.push(&mut terms, is_small);

        let square = terms.binary(BinaryOp::Mul, number, number);
        let goal = terms.eq(square, wanted);
        // The model must satisfy the path so far. The default one gives each variable its preferred value.
        match solver.check(&mut terms, &path, goal, &Model::default()) {
            Answer::Sat(model) => println!("{name} = {}", model.get(&terms, var)),
            Answer::Unsat => println!("there is no such {name}"),
            Answer::Unknown => println!("the solver gave up"),
        }
        println!("solver calls: {}", solver.stats().solver_calls);
    }
}
