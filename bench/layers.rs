//! Prints what the solver's layers contribute: each row has the layers of the rows above it, and then SAT and Z3.

use pathlens_support::subject::Subject;

const STEPS: [&str; 9] = [
    "model,slice,cache",
    "value-sets",
    "repair",
    "intervals",
    "linear",
    "cores",
    "search",
    "enumerate",
    "bisect",
];

fn main() {
    let mut subjects: Vec<_> = ["subjects", "shapes", "hard"].into_iter().flat_map(Subject::all_in).collect();
    subjects.iter_mut().for_each(|subject| subject.may_give_up = true);
    println!(
        "| With | Solver calls | Milliseconds | Subjects on which Z3 gave up |\n| --- | ---: | ---: | ---: |"
    );
    for (index, added) in STEPS.iter().enumerate() {
        let command = format!("check subject.c --layers {},sat,smt", STEPS[..=index].join(","));
        let samples: Vec<_> = subjects.iter().map(|subject| subject.run(&command)).collect();
        let calls: u64 = samples.iter().map(|sample| sample.solver_calls).sum();
        let time: u128 = samples.iter().map(|sample| sample.time.as_millis()).sum();
        println!("| `{added}` | {calls} | {time} | {} |", samples.iter().filter(|it| it.gave_up).count());
    }
}
