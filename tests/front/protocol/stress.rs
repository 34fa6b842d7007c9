//! A thousand things that an editor may do, faster than the analysis can follow.

use std::fs;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Client, Editor, NO_HURRY, Project, items, setting, text};

const ACTIONS: usize = 1000;
const ACTIONS_PER_CHECK: usize = 125;

/// Each file's two names, and the choices for each of its lines, between bars. Some fault and some do not parse.
const FILES: [([&str; 2], &str); 5] = [
    (
        ["a.c", "first é.c"],
        "#include \"limit.h\"
int scale(int);
static int days[4] = {1, 2, 3, 4};|static int days[3] = {1, 2, 3};
int pick(int i) {|int choose(int i) {
if (i < 0) return -1;|/* 😀 */ if (i < -1) return -1;|if (i < 0 return -1;|
if (i >= LIMIT) return 0;|if (i > LIMIT) return 0;
return days[i] + scale(i);|return days[i];
}
int other(int x) { return x ? 1 : 2; }|int other(int x) { return 9 / x; }|int other(int x) {|",
    ),
    (
        ["b.c", "second.c"],
        "int scale(int x) {
if (x == 2) return 7;|if (x == 1) return 7 / (x - 1);|if (x ==|
return x & 3;|return x & 1;
}",
    ),
    (["limit.h", "unused.h"], "#define LIMIT 3|#define LIMIT 4|#define LIMIT 5|#if"),
    (
        ["slow.c", "third.c"],
        "int count(const int a[7]) {
int n = 0;|int n = 1;|int n;
for (int i = 0; i < 7; i++)|for (int i = 0; i < 6; i++)
if (a[i] > i) n++;|if (a[i] >= i) n += 2;
return n;|return 70 / n;
}",
    ),
    (
        ["m.mini", "n.mini"],
        "fn half(x: int) -> int {
if x < 0 { return 0; }|if x < { return 0; }|if x == 3 { return 1; }
return x / 2;|return 2 / x;
}",
    ),
];

const REQUESTS: [&str; 7] = [
    "textDocument/codeLens",
    "textDocument/hover",
    "textDocument/codeAction",
    "textDocument/inlayHint",
    "textDocument/documentSymbol",
    "pathlens/report",
    "pathlens/paths",
];

const MALFORMED: [&[u8]; 6] = [
    b"{\"id\": ",
    b"\xff\xfe",
    b"[1]",
    br#"{"jsonrpc": "2.0", "method": "textDocument/didChange", "params": {"textDocument": 3}}"#,
    br#"{"jsonrpc": "2.0", "method": "textDocument/didSave", "params": {"textDocument": {"uri": "file:///none.c"}}}"#,
    br#"{"jsonrpc": "2.0", "id": 99999999, "result": null}"#,
];

struct Stress {
    editor: Editor,
    random: Rng,
    /// Which name each file has now.
    names: [usize; FILES.len()],
    asked: Vec<u64>,
}

fn first_text(choices: &str) -> String {
    choices.lines().map(|line| format!("{}\n", line.split('|').next().unwrap())).collect()
}

impl Stress {
    fn act(&mut self) {
        let index = self.random.usize(..FILES.len());
        let (name, choices) = (FILES[index].0[self.names[index]], FILES[index].1);
        let (editor, path) = (&mut self.editor, |editor: &Editor| editor.project.path(name));
        match self.random.u32(..100) {
            0..6 => editor.client.send_body(self.random.choice(MALFORMED).unwrap()),
            6..20 => self.ask(name),
            _ if !editor.is_open(name) => {
                if !path(editor).exists() {
                    editor.project.write(name, &first_text(choices));
                    self.announce(name);
                }
                self.editor.open(name);
            }
            20..24 => editor.close(name),
            24..27 if path(editor).exists() => {
                self.names[index] ^= 1;
                let new = FILES[index].0[self.names[index]];
                fs::rename(path(editor), editor.project.path(new)).unwrap();
                editor.close(name);
                editor.open(new);
                self.announce(name);
            }
            27..30 if path(editor).exists() => {
                fs::remove_file(path(editor)).unwrap();
                if self.random.bool() {
                    editor.close(name);
                }
                self.announce(name);
            }
            30..33 => drop(editor.report(name)),
            33..62 => editor.save(name),
            _ => {
                let mut lines: Vec<_> = editor.buffer(name).lines().collect();
                let (at, line) = self.random.choice(Vec::from_iter(choices.lines().enumerate())).unwrap();
                lines[at] = self.random.choice(Vec::from_iter(line.split('|'))).unwrap();
                let text = lines.join("\n") + "\n";
                editor.replace_all(name, &text);
            }
        }
    }

    /// About any place, even in a document that is not open.
    fn ask(&mut self, name: &str) {
        let position = json!({"line": self.random.u32(..11), "character": self.random.u32(..30)});
        let mut params = self.editor.params(name);
        params["range"] = json!({"start": position, "end": position});
        (params["position"], params["context"]) = (position, json!({"diagnostics": []}));
        self.asked.push(self.editor.client.ask(self.random.choice(REQUESTS).unwrap(), params));
        if self.random.bool() {
            let id = self.random.choice(self.asked.iter().rev().take(3));
            self.editor.client.notify("$/cancelRequest", json!({"id": id}));
        }
    }

    fn announce(&mut self, name: &str) {
        let changes = json!({"changes": [{"uri": self.editor.uri(name), "type": 2}]});
        self.editor.client.notify("workspace/didChangeWatchedFiles", changes);
    }

    /// Saves what is unsaved, and compares with a new server on a copy of the files.
    fn check(&mut self) {
        let (editor, all) = (&mut self.editor, FILES.iter().flat_map(|(names, _)| *names));
        let (open, closed): (Vec<_>, Vec<_>) = all.clone().partition(|name| editor.is_open(name));
        for name in &open {
            if fs::read_to_string(editor.project.path(name)).ok().as_deref() != Some(editor.buffer(name)) {
                editor.save(name);
            }
        }
        let mut fresh = Editor::new(&[]);
        all.filter(|name| editor.project.path(name).exists())
            .for_each(|name| fresh.project.write(name, &editor.project.read(name)));
        for name in &open {
            fresh.open(name);
            assert_eq!(
                findings(&editor.report(name)),
                findings(&fresh.report(name)),
                "{name}:\n{}",
                editor.buffer(name)
            );
            assert_eq!(
                marks(editor, name, false),
                marks(&mut fresh, name, false),
                "{name}:\n{}",
                editor.buffer(name)
            );
        }
        // With nothing left to compare, even the marks of changes must be gone.
        for name in &open {
            editor.save(name);
            editor.report(name);
            editor.save(name);
            assert_eq!(
                marks(editor, name, true),
                marks(&mut fresh, name, true),
                "{name}:\n{}",
                editor.buffer(name)
            );
        }
        drop(editor.client.request("pathlens/nothing", json!({})));
        for uri in closed.iter().map(|name| editor.uri(name)) {
            let last = editor
                .client
                .log
                .iter()
                .rfind(|it| it["params"]["uri"] == uri && it["params"]["diagnostics"].is_array());
            assert!(last.is_none_or(|last| last["params"]["diagnostics"] == json!([])), "{last:?}");
        }
    }
}

/// All of a report that depends neither on a baseline nor on the choice of inputs.
fn findings(report: &Value) -> Value {
    let file = &report["files"][0];
    let sorted = |list: &Value, fields: &[&str]| {
        let mut all: Vec<_> = items(list)
            .iter()
            .map(|it| format!("{:?}", Vec::from_iter(fields.iter().map(|name| it[name].to_string()))))
            .collect();
        all.sort();
        all
    };
    let function = |it: &Value| {
        let (paths, faults) =
            (sorted(&it["paths"], &["lines"]), sorted(&it["faults"], &["kind", "line", "column"]));
        json!([it["name"], it["line"], it["status"], it["branches"], paths, faults])
    };
    let present = items(&file["functions"]).iter().filter(|it| it["deleted"] != true);
    json!([sorted(&file["errors"], &["line", "column", "message"]), Vec::from_iter(present.map(function))])
}

/// Unless they are `whole`, without those that a baseline decides.
fn marks(editor: &mut Editor, name: &str, whole: bool) -> Vec<String> {
    const LASTING: [&str; 2] = ["syntax-error", "source-warning"];
    let faults: Vec<_> = items(&editor.report(name)["files"][0]["functions"])
        .iter()
        .flat_map(|it| items(&it["faults"]).to_vec())
        .collect();
    let is_own_fault = |it: &Value| {
        !text(&it["message"]).contains("(at ") && faults.iter().any(|fault| fault["kind"] == it["code"])
    };
    let kept = editor
        .diagnostics(name)
        .into_iter()
        .filter(|it| whole || LASTING.contains(&text(&it["code"])) || is_own_fault(it));
    let mut marks: Vec<_> = kept
        .map(|it| {
            format!("{} {} {}", it["range"], it["code"], if whole { &it["severity"] } else { &Value::Null })
        })
        .collect();
    marks.sort();
    marks
}

#[test]
fn a_thousand_rapid_actions_end_in_a_fresh_run_s_results() {
    let seed = setting("PATHLENS_SEED", 6);
    let (project, logs) = (Project::new(&[]), Project::new(&[]));
    FILES.iter().for_each(|(names, choices)| project.write(names[0], &first_text(choices)));
    let client = Client::of(
        crate::support::pathlens(&project.path("")).stderr(fs::File::create(logs.path("errors")).unwrap()),
    );
    let capabilities =
        json!({"window": {"workDoneProgress": true}, "workspace": {"codeLens": {"refreshSupport": true}}});
    let editor = Editor::of(client, project, capabilities, json!({"timeout": NO_HURRY}));
    let mut stress =
        Stress { editor, random: Rng::with_seed(seed), names: Default::default(), asked: vec![] };
    for _ in 0..ACTIONS / ACTIONS_PER_CHECK {
        (0..ACTIONS_PER_CHECK).for_each(|_| stress.act());
        stress.check();
    }

    let client = &mut stress.editor.client;
    for id in stress.asked {
        let is_answer = |message: &Value| message["id"] == id && message["method"].is_null();
        assert_ne!(client.find(is_answer)["error"]["code"], -32603, "an internal error");
        assert_eq!(client.log.iter().filter(|message| is_answer(message)).count(), 1);
    }
    client.request("shutdown", Value::Null).unwrap();
    assert_eq!((client.exit(), &*logs.read("errors")), (Some(0), ""));
}
