//! `watch`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::Value;

use crate::support::{Project, changes, function, items, pathlens};

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

struct Watch {
    process: Child,
    lines: Receiver<String>,
}

impl Watch {
    fn start(project: &Project) -> Self {
        let mut command = pathlens(&project.path(""));
        command.args(["watch", "--format", "json"]).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let mut greeting = String::new();
        BufReader::new(process.stderr.as_mut().unwrap()).read_line(&mut greeting).unwrap();
        assert!(greeting.starts_with("Watching"), "{greeting}");
        let (output, (sender, lines)) = (BufReader::new(process.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { process, lines }
    }

    fn next(&self) -> Value {
        serde_json::from_str(&self.lines.recv_timeout(PATIENCE).unwrap()).unwrap()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn each_change_on_disk_is_one_line_against_the_last_good_version() {
    let source = |body: &str| format!("#include \"n.h\"\nint f(void) {{ return {body}; }}\n");
    let project = Project::new(&[("src/a.c", &source("N")), ("src/n.h", "#define N 1\n")]);
    let save_by_rename = |name: &str, text: &str| {
        project.write("swap~", text);
        fs::rename(project.path("swap~"), project.path(name)).unwrap();
    };
    let results = |report: Value| {
        let path = &function(&report, "f")["paths"][0];
        format!("{} {}", path["before"]["returns"], path["returns"])
    };
    let watch = Watch::start(&project);
    project.read("src/a.c");
    save_by_rename("src/a.c", &source("N + 1"));
    assert_eq!(results(watch.next()), r#""1" "2""#);
    save_by_rename("src/n.h", "#define N 5\n");
    assert_eq!(results(watch.next()), r#""2" "6""#);
    save_by_rename("src/a.c", &source("N +"));
    assert!(!items(&watch.next()["files"][0]["errors"]).is_empty());
    save_by_rename("src/a.c", &source("N + 2"));
    assert_eq!(results(watch.next()), r#""6" "7""#);

    fs::create_dir_all(project.path("new/deep")).unwrap();
    save_by_rename("new/deep/b.c", "int g(void) { return 1; }\n");
    assert_eq!(changes(&watch.next(), "g"), "1 new");
    save_by_rename("new/deep/b.c", "int g(void) { return 2; }\n");
    assert_eq!(changes(&watch.next(), "g"), "1 invalid");
}

#[test]
fn a_missing_folder_is_named() {
    let run = Project::new(&[]).run("watch nowhere");
    assert!(run.status == 2 && run.stderr.contains("cannot read nowhere"), "{}", run.stderr);
}
