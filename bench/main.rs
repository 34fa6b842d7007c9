//! Prints what each subject's edit costs from cold and on save, as a Markdown table.

mod subject;
#[path = "../tests/front/support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "shared with the tests")]
mod support;

use std::time::Duration;

use subject::{Sample, Subject};

const RUNS: usize = 7;

fn main() {
    println!("| Subject | Paths | Cold (ms) | Save (ms) | Solver calls, cold | Solver calls, save |");
    println!("| --- | ---: | ---: | ---: | ---: | ---: |");
    let (mut colds, mut saves) = (vec![], vec![]);
    for subject in Subject::all() {
        let cold = median(|| subject.cold());
        let save = median(|| {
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
    let saved = 100.0 * (1.0 - save.solver_calls as f64 / cold.solver_calls as f64);
    println!("\nThe edits take {saved:.1}% fewer solver calls than cold. Times are medians of {RUNS} runs.");
}

fn median(run: impl FnMut() -> Sample) -> Sample {
    let mut samples: Vec<_> = std::iter::repeat_with(run).take(RUNS).collect();
    samples.sort_by_key(|sample| sample.time);
    samples.swap_remove(RUNS / 2)
}

fn total(samples: &[Sample]) -> Sample {
    Sample {
        paths: samples.iter().map(|sample| sample.paths).sum(),
        solver_calls: samples.iter().map(|sample| sample.solver_calls).sum(),
        time: samples.iter().map(|sample| sample.time).sum(),
    }
}

fn print_row(name: &str, cold: &Sample, save: &Sample) {
    let [cold_time, save_time] = [cold.time, save.time].map(milliseconds);
    println!(
        "| {name} | {} | {cold_time:.1} | {save_time:.1} | {} | {} |",
        cold.paths, cold.solver_calls, save.solver_calls
    );
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}
