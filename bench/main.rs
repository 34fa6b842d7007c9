//! Prints what each subject's edit costs from cold and on save, as a Markdown table.

mod subject;
#[path = "../tests/front/support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "shared with the tests")]
mod support;

use std::time::Duration;

use subject::{Sample, Subject, median};

const RUNS: usize = 7;

fn main() {
    println!("Each pair is from cold / on save. Times are medians of {RUNS} runs.");
    ["subjects", "hard"].into_iter().for_each(print_table);
}

fn print_table(folder: &str) {
    println!("\n| `bench/{folder}` | Paths | Cold (ms) | Save (ms) | Open queries | Solver calls |");
    println!("| --- | ---: | ---: | ---: | ---: | ---: |");
    let (mut colds, mut saves) = (vec![], vec![]);
    for subject in Subject::all_in(folder) {
        let cold = median(RUNS, || subject.cold());
        let save = median(RUNS, || {
            let [_, saved] = subject.open_and_save();
            saved
        });
        assert_eq!(cold.paths, save.paths, "{}", subject.name);
        print_row(&subject.name, &cold, &save);
        colds.push(cold);
        saves.push(save);
    }
    let (cold, save) = (total(&colds), total(&saves));
    print_row("**total**", &cold, &save);
    let (queries, calls) =
        (saving(cold.open_queries, save.open_queries), saving(cold.solver_calls, save.solver_calls));
    println!("| **saved** | | | | {queries} | {calls} |");
}

fn saving(cold: u64, save: u64) -> String {
    match cold {
        0 => "none to save".to_owned(),
        _ => format!("{:.0}%", 100.0 * (1.0 - save as f64 / cold as f64)),
    }
}

fn total(samples: &[Sample]) -> Sample {
    Sample {
        paths: samples.iter().map(|sample| sample.paths).sum(),
        open_queries: samples.iter().map(|sample| sample.open_queries).sum(),
        solver_calls: samples.iter().map(|sample| sample.solver_calls).sum(),
        time: samples.iter().map(|sample| sample.time).sum(),
        gave_up: samples.iter().any(|sample| sample.gave_up),
    }
}

fn print_row(name: &str, cold: &Sample, save: &Sample) {
    let [cold_time, save_time] = [cold.time, save.time].map(milliseconds);
    println!(
        "| {name} | {} | {cold_time:.1} | {save_time:.1} | {} / {} | {} / {} |",
        cold.paths, cold.open_queries, save.open_queries, cold.solver_calls, save.solver_calls
    );
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}
