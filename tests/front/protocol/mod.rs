//! `pathlens lsp`.

mod abilities;
mod baselines;
mod choice;
mod corpus;
mod firmware;
mod generate;
mod hover;
mod lasting;
mod lifecycle;
mod mini;
mod notes;
mod one_line;
mod other_files;
mod positions;
mod projects;
mod saves;
mod settings;
mod silence;
mod speed;
mod stress;
mod trust;
mod verdicts;
mod views;

use serde_json::Value;

use crate::support::{Editor, text};

const FEE: &str = "\
static int base(void) {
    return 7;
}

int fee(int age) {
    if (age < 18) return 0;
    if (age == 65) return base();
    return 10;
}

int sign(int x) {
    return x < 0 ? -1 : 1;
}
";

/// An editor that has `fee.c` open and analyzed.
fn editing_fee() -> Editor {
    let mut editor = Editor::new(&[("fee.c", FEE)]);
    editor.open("fee.c");
    editor.report("fee.c");
    editor
}

/// Each diagnostic as `LINE: CODE`, with lines from 1.
fn marks(editor: &mut Editor, name: &str) -> Vec<String> {
    let mark = |diagnostic: &Value| format!("{}: {}", line(diagnostic), text(&diagnostic["code"]));
    editor.diagnostics(name).iter().map(mark).collect()
}

/// Each lens as `LINE: TITLE`, with lines from 1.
fn titles(editor: &mut Editor, name: &str) -> Vec<String> {
    editor
        .lenses(name)
        .iter()
        .map(|lens| format!("{}: {}", line(lens), text(&lens["command"]["title"])))
        .collect()
}

fn line(placed: &Value) -> u64 {
    placed["range"]["start"]["line"].as_u64().unwrap() + 1
}
