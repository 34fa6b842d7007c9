//! Prints what ten times the functions, and ten times the paths, cost a server in time and memory.

use std::time::Instant;

use pathlens_support::{Editor, NO_HURRY};
use pathlens_support::{sized, usage};
use serde_json::json;

const RUNS: usize = 15;

fn main() {
    println!("| From | To | Open | Save | Memory |\n| --- | --- | ---: | ---: | ---: |");
    for (what, size) in [("functions", 300), ("paths", 1000)] {
        let source = if what == "paths" { sized::paths } else { sized::functions };
        let [small, large] = least([size, 10 * size].map(source));
        let cell = |at: usize, unit| {
            format!("{:.0} to {:.0} {unit} ({:.1}×)", small[at], large[at], large[at] / small[at])
        };
        println!(
            "| {size} {what} | {} | {} | {} | {} |",
            10 * size,
            cell(0, "ms"),
            cell(1, "ms"),
            cell(2, "MB")
        );
    }
}

/// The sources take turns, so that a slow spell of the machine falls on both.
fn least(sources: [String; 2]) -> [[f64; 3]; 2] {
    let mut least = [[f64::INFINITY; 3]; 2];
    for _ in 0..RUNS {
        for (best, source) in least.iter_mut().zip(&sources) {
            let next = measure(source);
            *best = std::array::from_fn(|at| best[at].min(next[at]));
        }
    }
    least
}

/// The time to the report on opening and after an edit, and the most memory.
fn measure(source: &str) -> [f64; 3] {
    let options = json!({"jobs": 1, "store": ["none"], "maxPaths": 1_000_000, "effort": NO_HURRY});
    let mut editor = Editor::with(&[("a.c", source)], json!({}), options);
    let report_after = |editor: &mut Editor, action: fn(&mut Editor, &str)| {
        let start = Instant::now();
        action(editor, "a.c");
        editor.report("a.c");
        (editor.client.heard_at - start).as_secs_f64() * 1000.0
    };
    let open = report_after(&mut editor, Editor::open);
    editor.edit("a.c", sized::EDIT[0], sized::EDIT[1]);
    [open, report_after(&mut editor, Editor::save), usage::memory(editor.client.process())[1]]
}
