//! Takes turns with an earlier build on the subjects, and prints our times over its own. It fails if a path count differs.
//!
//!     cargo bench --bench earlier -- /path/to/pathlens

use std::path::PathBuf;

use pathlens_support::subject::{Sample, Subject, middle};
use pathlens_support::{binary, with_binary};

const RUNS: usize = 15;

fn main() {
    let earlier =
        std::env::args().skip(1).find(|it| !it.starts_with('-')).expect("the path of an earlier build");
    let (builds, subjects) = ([binary(), earlier.into()], Subject::all_in("subjects"));
    println!("| Subject | Paths | Cold | Save |\n| --- | ---: | ---: | ---: |");
    let mut products = [1.0; 2];
    for subject in &subjects {
        let (paths, cold) = ratio(&builds, || subject.cold());
        let (_, save) = ratio(&builds, || subject.open_and_save().into_iter().next_back().unwrap());
        println!("| {} | {paths} | {cold:.2} | {save:.2} |", subject.name);
        products = [products[0] * cold, products[1] * save];
    }
    let [cold, save] = products.map(|it: f64| it.powf(1.0 / subjects.len() as f64));
    println!("| **Geometric mean** | | {cold:.2} | {save:.2} |");
}

/// The count of paths, and the ratio of the median times.
fn ratio(builds: &[PathBuf; 2], run: impl Fn() -> Sample) -> (usize, f64) {
    let turns = (0..RUNS).map(|_| builds.each_ref().map(|build| with_binary(build, &run)).into());
    let (ours, theirs): (Vec<_>, Vec<_>) = turns.unzip();
    let [ours, theirs] = [ours, theirs].map(middle);
    assert_eq!(ours.paths, theirs.paths);
    (ours.paths, ours.time.as_secs_f64() / theirs.time.as_secs_f64())
}
