//! Prints how much faster two threads are than one, for a whole `pathlens check` process on one large function.

use std::time::Instant;

use pathlens_support::{NO_HURRY, Project};

const RUNS: usize = 5;
const SUBJECTS: [(&str, &str); 2] =
    [("sort", include_str!("large/sort.c")), ("buckets", include_str!("large/buckets.c"))];

fn main() {
    println!(
        "| Subject | Paths | One thread (s) | Two threads (s) | Ratio |\n| --- | ---: | ---: | ---: | ---: |"
    );
    for (name, source) in SUBJECTS {
        let (project, mut times, mut summary) =
            (Project::new(&[("a.c", source)]), [vec![], vec![]], String::new());
        for jobs in [1, 2].repeat(RUNS) {
            let start = Instant::now();
            let flags = format!("--jobs {jobs} --store none --max-paths 100000 --effort {NO_HURRY}");
            summary = project.run(&format!("check a.c --function {name} {flags}")).stdout;
            times[jobs - 1].push(start.elapsed().as_secs_f64());
            assert!(summary.lines().next().is_some_and(|line| line.ends_with("complete")), "{summary}");
        }
        let [one, two] = times.map(|mut times| {
            times.sort_by(f64::total_cmp);
            times[RUNS / 2]
        });
        let paths = summary.split_whitespace().nth(2).unwrap();
        println!("| {name} | {paths} | {one:.2} | {two:.2} | {:.2} |", one / two);
    }
}
