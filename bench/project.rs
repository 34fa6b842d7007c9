//! What the size of a project adds to a save, and to the comparison of an edit to a header.

use std::time::{Duration, Instant};

use pathlens_support::{Client, Editor, Project, items};
use serde_json::json;

const RUNS: usize = 15;
const OPEN_FILES: usize = 30;

fn main() {
    let projects = [200, 2000].map(Project::of_size);
    projects[1].commit();
    // A file that has only just been written is read again, whatever its time stamp says.
    std::thread::sleep(Duration::from_secs(3));

    let edits = [("d0/f0.c", "x > LIMIT", "x > LIMIT + 1"), ("include/all.h", "LIMIT 10", "LIMIT 11")];
    let [body, header] = medians(|which| {
        let (project, (file, old, new)) = (&projects[1], edits[which]);
        project.replace(file, old, new);
        let start = Instant::now();
        let run = project.run("diff --git HEAD --jobs 1 --store .git/store --format json");
        let time = start.elapsed();
        project.replace(file, new, old);
        assert_eq!(items(&run.json()["files"][0]["functions"]).len(), 1, "{}", run.stderr);
        time
    });
    println!(
        "In 2,000 files, `diff --git` takes {body:.0} ms for a body and {header:.0} ms for a macro: {:.2} times.",
        header / body
    );

    let mut editors = projects.map(|project| {
        let mut editor = Editor::of(Client::start(&project.path("")), project, json!({}), json!({"jobs": 1}));
        for name in (0..OPEN_FILES).map(|number| format!("d0/f{number}.c")) {
            editor.open(&name);
            editor.report(&name);
        }
        editor
    });
    let mut limits = 100..;
    let [small, large] = medians(|which| {
        let editor = &mut editors[which];
        editor.edit("d0/f0.c", "if (x > ", &format!("if (x > {} + ", limits.next().unwrap()));
        let start = Instant::now();
        editor.save("d0/f0.c");
        (0..OPEN_FILES).for_each(|number| drop(editor.report(&format!("d0/f{number}.c"))));
        editor.client.heard_at - start
    });
    println!(
        "With 30 files open, all are settled {small:.1} ms after a save in 200 files, and {large:.1} ms in 2,000: {:.2} times.",
        large / small
    );
}

/// In milliseconds. The two take turns, so that a busy moment falls on both.
fn medians(mut run: impl FnMut(usize) -> Duration) -> [f64; 2] {
    let mut times = [vec![], vec![]];
    (0..2 * RUNS).for_each(|turn| times[turn % 2].push(run(turn % 2)));
    times.map(|mut times| {
        times.sort();
        times[RUNS / 2].as_secs_f64() * 1000.0
    })
}
