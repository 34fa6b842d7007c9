//! Splits the difference between two releases of a library into edits of one function each, and measures the text that
//! `pathlens diff` prints for each.
//!
//!     cargo bench --bench reports -- [--each N] [--effort N] [--keep DIR]

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::process::Command;

use clap::Parser;
use pathlens_support::libraries::{Library, SourceFile, releases};
use pathlens_support::{Run, checkout, function, mutation, text};
use rayon::prelude::*;

#[derive(Parser)]
struct Arguments {
    /// At most this many edits for each library, evenly spaced.
    #[arg(long, default_value_t = usize::MAX, hide_default_value = true)]
    each: usize,
    /// The effort for each function.
    #[arg(long, default_value = "1")]
    effort: String,
    /// A folder to keep each report in.
    #[arg(long)]
    keep: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

struct Edit<'a> {
    /// That of the release whose other functions and headers surround it.
    file: &'a SourceFile,
    function: String,
    texts: [String; 2],
}

struct Measure {
    lines: usize,
    /// In characters.
    messages: Vec<usize>,
}

fn main() {
    let arguments = Arguments::parse();
    println!(
        "| Library | Edits | Median lines | At most 40 lines | Longest | Witnesses | At most 120 characters |"
    );
    println!("| --- |{}", " ---: |".repeat(6));
    let mut all = vec![];
    for pair in &releases() {
        let edits = edits(pair);
        let chosen = Vec::from_iter(edits.iter().step_by(edits.len().div_ceil(arguments.each).max(1)));
        let measures: Vec<_> =
            chosen.par_iter().with_max_len(1).filter_map(|edit| measure(edit, &arguments)).collect();
        print_row(pair[0].name, &measures);
        all.extend(measures);
    }
    print_row("**all**", &all);
}

/// Each function whose body differs, put into whichever release it compiles in.
fn edits([earlier, later]: &[Library; 2]) -> Vec<Edit<'_>> {
    let mut all = vec![];
    for old in &earlier.files {
        let Some(new) = later.files.iter().find(|it| it.path.file_name() == old.path.file_name()) else {
            continue;
        };
        let [(old_text, olds), (new_text, news)] = [old, new].map(bodies);
        for (name, was, is) in olds.iter().filter_map(|(name, was)| Some((name, was, news.get(name)?))) {
            let with = |text: &str, place: &Range<usize>, body: &str| {
                [&text[..place.start], body, &text[place.end..]].concat()
            };
            let (before, after) = (&old_text[was.clone()], &new_text[is.clone()]);
            let ways = [
                (new, [with(&new_text, is, before), new_text.clone()]),
                (old, [old_text.clone(), with(&old_text, was, after)]),
            ];
            let mut ways =
                ways.into_iter().filter(|_| !before.split_whitespace().eq(after.split_whitespace()));
            let way = ways.find(|(file, texts)| texts.iter().all(|text| compiles(file, text)));
            all.extend(way.map(|(file, texts)| Edit { file, function: name.clone(), texts }));
        }
    }
    all
}

/// A file's text, and where the body of each function lies in it.
fn bodies(file: &SourceFile) -> (String, BTreeMap<String, Range<usize>>) {
    let text = pathlens_project::read(&file.path).unwrap();
    let unit = mutation::compile(&file.path, &text, &file.flags);
    let bodies = unit.symbols.iter().filter_map(|symbol| {
        let span = Some(symbol.function()?.source.span()).filter(|it| it.file.index() == 0)?;
        let (start, end) = (span.start as usize, span.end as usize);
        Some((symbol.name.to_string(), start + text[start..end].find('{')?..end))
    });
    (text.to_string(), bodies.collect())
}

fn compiles(file: &SourceFile, text: &str) -> bool {
    let (project, name) = checkout::copy(file);
    project.write(name, text);
    let flags = [
        "-fsyntax-only",
        "-Werror=implicit-function-declaration",
        "-Werror=int-conversion",
        "-Werror=incompatible-pointer-types",
    ];
    Run::of(Command::new("gcc").args(flags).args(&file.flags).arg(project.path(name))).status == 0
}

/// `None` for an edit that changes no code.
fn measure(
    Edit { file, function: edited, texts: [old, new] }: &Edit,
    arguments: &Arguments,
) -> Option<Measure> {
    let (project, name) = checkout::copy(file);
    project.write(&format!("old/{name}"), old);
    project.write(name, new);
    let command = format!(
        "diff old/{name} {name} {} --jobs 1 --store none --effort {}",
        file.flags.join(" "),
        arguments.effort
    );
    let run =
        Some(project.run(&command)).filter(|it| !it.stdout.starts_with("The change reaches no function"))?;
    let report = run.stderr + &run.stdout;
    arguments
        .keep
        .iter()
        .for_each(|folder| std::fs::write(folder.join(format!("{name}-{edited}.txt")), &report).unwrap());
    let messages = report.contains("behavior differs").then(|| {
        let json = project.run(&format!("{command} --function {edited} --format json")).json();
        let behavior = &function(&json, edited)["behavior"];
        let witnesses =
            std::iter::once(behavior).chain(behavior["other_differences"].as_array().into_iter().flatten());
        Vec::from_iter(witnesses.filter_map(|it| it.get("message")).map(|it| text(it).chars().count()))
    });
    Some(Measure { lines: report.lines().count(), messages: messages.unwrap_or_default() })
}

fn print_row(name: &str, measures: &[Measure]) {
    let mut lines = Vec::from_iter(measures.iter().map(|it| it.lines));
    lines.sort_unstable();
    let messages = Vec::from_iter(measures.iter().flat_map(|it| it.messages.iter().copied()));
    let within = |all: &[usize], limit| {
        100.0 * all.iter().filter(|it| **it <= limit).count() as f64 / all.len() as f64
    };
    let (median, longest) = (lines[lines.len() / 2], lines[lines.len() - 1]);
    println!(
        "| {name} | {} | {median} | {:.0}% | {longest} | {} | {:.0}% |",
        lines.len(),
        within(&lines, 40),
        messages.len(),
        within(&messages, 120)
    );
}
