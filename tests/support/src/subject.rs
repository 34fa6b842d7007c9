//! The benchmark's subjects, and the two ways to analyze an edit to one: from cold, and on save.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::{Editor, NO_HURRY, Project, function, items};

/// One C file, whose first line reads `// edit: "OLD" => "NEW"`.
pub struct Subject {
    /// The name of the file and of its entry function.
    pub name: String,
    /// Less its first line, which the edit would also match.
    source: String,
    old: String,
    new: String,
    /// Whether a sample counts even if the solver gave up on some query.
    pub may_give_up: bool,
}

/// One analysis of a subject's entry function.
pub struct Sample {
    pub paths: usize,
    /// The queries that neither a seed, the input in hand nor the cache answered.
    pub open_queries: u64,
    pub solver_calls: u64,
    pub time: Duration,
    pub gave_up: bool,
}

const FILE: &str = "subject.c";
const MAX_PATHS: u32 = 100_000;
const LOOP_BOUND: u32 = 1000;

/// The sample with the middle time of several.
pub fn median(runs: usize, run: impl FnMut() -> Sample) -> Sample {
    middle(std::iter::repeat_with(run).take(runs).collect())
}

pub fn middle(mut samples: Vec<Sample>) -> Sample {
    samples.sort_by_key(|sample| sample.time);
    samples.swap_remove(samples.len() / 2)
}

impl Subject {
    /// Those in a folder under `bench/`, in order of name.
    pub fn all_in(folder: &str) -> Vec<Self> {
        let folder = crate::root().join("bench").join(folder);
        let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        files.sort();
        files.iter().map(|file| Self::read(file)).collect()
    }

    pub fn edited(&self) -> String {
        self.source.replacen(&self.old, &self.new, 1)
    }

    /// Those of its entry function, as written.
    pub fn parameters(&self) -> &str {
        let rest = self.source.rsplit_once(&format!(" {}(", self.name)).expect("an entry function").1;
        rest.split_once(')').expect("a list of parameters").0
    }

    pub fn has_float_inputs(&self) -> bool {
        ["float", "double"].iter().any(|name| self.parameters().contains(name))
    }

    /// A whole `pathlens check` process on the edited version.
    pub fn cold(&self) -> Sample {
        self.run(&format!("check {FILE}"))
    }

    /// A whole process, in a folder with the original as `old/subject.c` and the edited version as `subject.c`.
    pub fn run(&self, command: &str) -> Sample {
        let project = Project::new(&[(FILE, &self.edited()), (&format!("old/{FILE}"), &self.source)]);
        let command = format!(
            "{command} --function {} --format json --jobs 1 --store none \
             --max-paths {MAX_PATHS} --loop-bound {LOOP_BOUND} --effort {NO_HURRY} --timeout {NO_HURRY}",
            self.name
        );
        let start = Instant::now();
        let run = project.run(&command);
        let time = start.elapsed();
        self.sample(&run.json(), time)
    }

    /// A fresh server opens the original, and is then told of the edit and its save. Gives both reports.
    pub fn open_and_save(&self) -> [Sample; 2] {
        self.open_and_save_with(None)
    }

    /// The same, with only some of the solver's layers.
    pub fn open_and_save_with(&self, layers: Option<&str>) -> [Sample; 2] {
        let options = json!({
            "function": [self.name], "jobs": 1, "store": ["none"], "layers": layers,
            "maxPaths": MAX_PATHS, "loopBound": LOOP_BOUND, "effort": NO_HURRY, "timeout": NO_HURRY,
        });
        let mut editor = Editor::with(&[(FILE, &self.source)], json!({}), options);
        let opened = self.report_after(&mut editor, Editor::open);
        editor.edit(FILE, &self.old, &self.new);
        [opened, self.report_after(&mut editor, Editor::save)]
    }

    fn read(file: &Path) -> Self {
        let text = fs::read_to_string(file).unwrap();
        let (header, source) = text.split_once('\n').unwrap();
        let edit = header.strip_prefix("// edit: \"").and_then(|rest| rest.strip_suffix('"'));
        let (old, new) = edit.and_then(|edit| edit.split_once("\" => \"")).expect("an edit on line 1");
        assert_eq!(source.matches(old).count(), 1, "`{old}` should occur once in {}", file.display());
        let name = file.file_stem().unwrap().to_str().unwrap().to_owned();
        Self { name, source: source.to_owned(), old: old.to_owned(), new: new.to_owned(), may_give_up: false }
    }

    fn report_after(&self, editor: &mut Editor, action: fn(&mut Editor, &str)) -> Sample {
        let start = Instant::now();
        action(editor, FILE);
        let report = editor.report(FILE);
        self.sample(&report, editor.client.heard_at - start)
    }

    fn sample(&self, report: &Value, time: Duration) -> Sample {
        let entry = function(report, &self.name);
        let is_whole = entry["reason"]
            .as_str()
            .is_none_or(|reason| reason.ends_with("(--directed)") && !reason.contains(';'));
        let gave_up = entry["reason"].as_str().is_some_and(|reason| reason.starts_with("the solver gave up"));
        assert!(is_whole || (gave_up && self.may_give_up), "{}: {}", self.name, entry["reason"]);
        let count = |name: &str| report["stats"][name].as_u64().unwrap();
        Sample {
            paths: items(&entry["paths"]).len(),
            open_queries: count("queries") - count("seed_hits") - count("store_hits"),
            solver_calls: count("solver_calls"),
            time,
            gave_up,
        }
    }
}
