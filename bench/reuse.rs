//! Prints what slicing, the canonical form and the store each save, with no other layer before the solver.

use pathlens_support::subject::{Sample, Subject};

const GREEN: &str = "slice,cache,store,smt";

fn main() {
    println!("Each pair is solver calls / milliseconds, of one run.\n");
    println!("| Subject | No reuse | Slicing | Canonical form | Store | Reuse | On save |");
    println!("| --- | ---: | ---: | ---: | ---: | ---: | ---: |");
    let mut totals = [(0, 0); 5];
    for mut subject in ["operations", "subjects"].into_iter().flat_map(Subject::all_in) {
        subject.may_give_up = true;
        let samples = measure(&subject);
        let mark = if samples.iter().any(|sample| sample.gave_up) { " (Z3 gave up)" } else { "" };
        let row = samples.map(|sample| (sample.solver_calls, sample.time.as_millis()));
        print_row(&format!("{}{mark}", subject.name), row);
        totals = std::array::from_fn(|at| (totals[at].0 + row[at].0, totals[at].1 + row[at].1));
    }
    print_row("**total**", totals);
}

fn measure(subject: &Subject) -> [Sample; 5] {
    let store = tempfile::tempdir().unwrap();
    let stored = format!("{GREEN} --store {}", store.path().display());
    let [none, sliced, canonical, again] = ["smt", "slice,smt", &stored, &stored]
        .map(|layers| subject.run(&format!("check subject.c --layers {layers}")));
    let [_, saved] = subject.open_and_save_with(Some(GREEN));
    let samples = [none, sliced, canonical, again, saved];
    let paths: Vec<_> = samples.iter().filter(|it| !it.gave_up).map(|it| it.paths).collect();
    assert!(paths.is_sorted_by(|a, b| a == b), "{}", subject.name);
    samples
}

fn print_row(name: &str, row: [(u64, u128); 5]) {
    let reuse = 100.0 * (1.0 - row[2].0 as f64 / row[0].0 as f64);
    let [none, sliced, canonical, stored, saved] = row.map(|(calls, time)| format!("{calls} / {time}"));
    println!("| {name} | {none} | {sliced} | {canonical} | {stored} | {reuse:.0}% | {saved} |");
}
