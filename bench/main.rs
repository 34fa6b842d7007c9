//! Prints what each subject's edit costs from cold and on save, beside KLEE if `KLEE` names its binary.

mod peer;

use pathlens_support::subject::{Sample, Subject, middle};
use peer::Klee;

const RUNS: usize = 5;

struct Row {
    cold: Sample,
    save: Sample,
    peer: Option<Sample>,
}

fn main() {
    let klee = Klee::from_environment();
    println!("Times are medians of {RUNS} runs, in milliseconds. Calls are from cold / on save.");
    print_table("subjects", klee.as_ref());
    print_table("shapes", klee.as_ref());
    // KLEE takes minutes on these.
    print_table("hard", None);
}

fn print_table(folder: &str, klee: Option<&Klee>) {
    let ours = ["Subject", "Paths", "Cold", "Save", "Solver calls"];
    let theirs =
        ["KLEE", "KLEE's calls", "KLEE / cold", "KLEE / save"].into_iter().filter(|_| klee.is_some());
    let heads: Vec<_> = ours.into_iter().chain(theirs).collect();
    println!("\n| {} |\n| --- |{}", heads.join(" | "), " ---: |".repeat(heads.len() - 1));
    let mut rows = vec![];
    for mut subject in Subject::all_in(folder) {
        subject.may_give_up = subject.has_float_inputs();
        let row = measure(&subject, klee);
        let mut cells = row.cells(&subject.name);
        cells.resize(heads.len(), String::new());
        println!("| {} |", cells.join(" | "));
        rows.push(row);
    }
    print_means(&rows);
}

/// The tools take turns, so that a busy moment falls on both.
fn measure(subject: &Subject, klee: Option<&Klee>) -> Row {
    let (mut colds, mut saves, mut peers) = (vec![], vec![], vec![]);
    for _ in 0..RUNS {
        peers.extend(klee.and_then(|klee| klee.run(subject)));
        colds.push(subject.cold());
        let [_, saved] = subject.open_and_save();
        saves.push(saved);
    }
    for sample in saves.iter().chain(&peers).filter(|_| !colds[0].gave_up) {
        assert_eq!(sample.paths, colds[0].paths, "the paths of {}", subject.name);
    }
    Row { cold: middle(colds), save: middle(saves), peer: (!peers.is_empty()).then(|| middle(peers)) }
}

impl Row {
    fn cells(&self, name: &str) -> Vec<String> {
        let Self { cold, save, peer } = self;
        let mut cells = vec![
            name.to_owned(),
            format!("{}{}", cold.paths, if cold.gave_up { " (Z3 gave up)" } else { "" }),
            format!("{:.1}", milliseconds(cold)),
            format!("{:.1}", milliseconds(save)),
            format!("{} / {}", cold.solver_calls, save.solver_calls),
        ];
        if let Some(peer) = peer {
            cells.extend([format!("{:.0}", milliseconds(peer)), peer.solver_calls.to_string()]);
            cells.extend([cold, save].map(|ours| format!("{:.1}", milliseconds(peer) / milliseconds(ours))));
        }
        cells
    }
}

fn print_means(rows: &[Row]) {
    let cold = geometric_mean(rows.iter().map(|row| milliseconds(&row.cold)));
    let save = geometric_mean(rows.iter().map(|row| milliseconds(&row.save)));
    println!("\nGeometric means: {cold:.1} ms from cold, {save:.1} ms on save.");
    let paired = || rows.iter().filter_map(|row| Some((row, row.peer.as_ref()?)));
    if paired().next().is_some() {
        let cold = geometric_mean(paired().map(|(row, peer)| milliseconds(peer) / milliseconds(&row.cold)));
        let save = geometric_mean(paired().map(|(row, peer)| milliseconds(peer) / milliseconds(&row.save)));
        let ours: u64 = paired().map(|(row, _)| row.save.solver_calls).sum();
        let theirs: u64 = paired().map(|(_, peer)| peer.solver_calls).sum();
        let fewer = 100.0 * (1.0 - ours as f64 / theirs as f64);
        println!(
            "KLEE takes {cold:.1} times as long as a cold check, and {save:.1} times as long as a save."
        );
        println!("The saves make {ours} solver calls and KLEE {theirs}: {fewer:.1}% fewer.");
    }
}

fn geometric_mean(values: impl Iterator<Item = f64>) -> f64 {
    let logarithms: Vec<_> = values.map(f64::ln).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}

fn milliseconds(sample: &Sample) -> f64 {
    sample.time.as_secs_f64() * 1000.0
}
