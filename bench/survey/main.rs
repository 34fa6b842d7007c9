//! Runs `pathlens check` over real libraries, and prints how far it gets and how much it complains.
//!
//!     cargo bench --bench survey -- [--effort N] [--reports DIR] [LIBRARY...]

use std::path::PathBuf;

use clap::Parser;
use pathlens_support::checked;
use pathlens_support::tally::Tally;

#[derive(Parser)]
struct Arguments {
    /// Only these: jsmn, stb, zlib, lua, bzip2, littlefs, libyaml or tmux.
    libraries: Vec<String>,
    /// The effort for each function.
    #[arg(long, default_value = "0.5")]
    effort: String,
    /// A folder to keep each file's JSON report in.
    #[arg(long)]
    reports: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let arguments = Arguments::parse();
    let libraries = checked::checked(&arguments.libraries);
    println!(
        "| Library | Functions | Complete | Bounded | Unsupported | With a path | Sides reached | Only with stubs | Errors and warnings |"
    );
    println!("| --- | --- | --- | --- | --- | --- | --- | --- | --- |");
    let mut tallies = vec![];
    for library in libraries {
        let mut tally = Tally::default();
        for file in &library.files {
            let report = tally.add(file, &["--effort", &arguments.effort]);
            if let Some(folder) = &arguments.reports {
                let name = format!("{}-{}.json", library.name, file.path.file_stem().unwrap().display());
                std::fs::write(folder.join(name), report.to_string()).unwrap();
            }
        }
        print_row(library.name, &tally);
        tallies.push((library.name, tally));
    }
    for (name, tally) in &tallies {
        println!("\n{name}");
        tally.reasons.iter().for_each(|(reason, count)| println!("  {count:4} {reason}"));
        tally.alarms.iter().chain(&tally.failures).for_each(|line| println!("  {line}"));
    }
    std::process::exit(tallies.iter().any(|(_, tally)| !tally.failures.is_empty()).into());
}

fn print_row(name: &str, tally: &Tally) {
    let [complete, bounded, unsupported] =
        ["complete", "bounded", "unsupported"].map(|status| tally.statuses.get(status).unwrap_or(&0));
    println!(
        "| {name} | {} | {complete} | {bounded} | {unsupported} | {:.1}% | {:.1}% | {:.1}% | {} ({:.1} per 100) |",
        tally.functions,
        tally.percent_with_path(),
        tally.percent_reached(),
        tally.percent_stubbed(),
        tally.alarms.len(),
        tally.alarms_per_hundred(),
    );
}
