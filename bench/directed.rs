//! Prints the paths and the time of `pathlens diff` on each subject, whole and directed, as a Markdown table.

use pathlens_support::subject::{Subject, median};

const RUNS: usize = 3;
const ORDERS: [&str; 3] = ["default", "random", "greedy"];

fn main() {
    println!("| Subject | Paths | Directed | Time: {} |", ORDERS.join(" | "));
    println!("| --- |{}", " ---: |".repeat(ORDERS.len() + 2));
    for subject in Subject::all_in("subjects") {
        let diff =
            |flags: &str| median(RUNS, || subject.run(&format!("diff old/subject.c subject.c {flags}")));
        let (whole, directed) = (diff(""), ORDERS.map(|order| diff(&format!("--directed --order {order}"))));
        assert!(directed.iter().all(|sample| sample.paths == directed[0].paths), "{}", subject.name);
        let ratios =
            directed.each_ref().map(|sample| format!("{:.2}", sample.time.div_duration_f64(whole.time)));
        println!("| {} | {} | {} | {} |", subject.name, whole.paths, directed[0].paths, ratios.join(" | "));
    }
}
