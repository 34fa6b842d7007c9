//! What a save costs a server with one thread and the default effort, beside `gcc -O0 -c` of the same file.
//!
//! Arguments name the files to measure. `PATHLENS_EDITS` and `PATHLENS_REPORTS` are the sizes of the samples.
//! The times of each edit, and a count of what the whole reports say, go to standard error.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use pathlens_c::{Disk, Frontend, Options, Toolchain};
use pathlens_ir::Program;
use pathlens_support::libraries::crate_folder;
use pathlens_support::mutation::{self, Mutant};
use pathlens_support::{Client, Editor, Project, Run, function, items, setting, text, usage};
use serde_json::{Value, json};

/// In milliseconds: what gcc is taken to need at least.
const LEAST_GCC: f64 = 200.0;
/// How the lens of a function that has a verdict starts.
const VERDICTS: [&str; 5] =
    ["behavior ", "same behavior", "not proved", "edit not reached", "signature changed"];

struct Subject {
    file: PathBuf,
    /// What is put before its text.
    switches: &'static str,
    /// Whether all its functions are explored before the first save.
    is_settled: bool,
}

/// What the whole reports say, so that speed is not bought with silence.
#[derive(Default)]
struct Told {
    verdicts: usize,
    decided: usize,
    real: usize,
    alarms: usize,
}

impl Told {
    fn add(&mut self, report: &Value, edited: &str) {
        let functions = Vec::from_iter(items(&report["files"]).iter().flat_map(|it| items(&it["functions"])));
        let compared = functions
            .iter()
            .filter(|it| it["paths"].as_array().into_iter().flatten().any(|it| it["affected"] == true));
        for verdict in compared.filter_map(|it| it["behavior"]["verdict"].as_str()) {
            self.verdicts += 1;
            self.decided += usize::from(["differs", "same", "same-unless"].contains(&verdict));
        }
        let origin = &function(report, edited)["behavior"]["origin"];
        self.real += usize::from(origin == "built" || origin == "example");
        let mut faults = functions.iter().flat_map(|it| it["faults"].as_array().into_iter().flatten());
        self.alarms += usize::from(faults.any(|it| it["severity"] != "hint" && it["new"] == true));
    }
}

fn main() {
    let wanted = Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with('-')));
    let subjects = [
        ("/usr/include/jsmn.h".into(), "", true),
        (crate_folder("libz-sys").join("src/zlib/deflate.c"), "", true),
        ("/usr/include/stb/stb_image.h".into(), "#define STB_IMAGE_IMPLEMENTATION\n", true),
        (crate_folder("libsqlite3-sys").join("sqlite3/sqlite3.c"), "", false),
    ];
    println!(
        "| File | gcc | Verdict: median | 80th percentile | Decisive | Retracted | Whole report | Reopening | Peak memory |"
    );
    println!("| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: |");
    for (file, switches, is_settled) in subjects {
        if wanted.is_empty() || wanted.iter().any(|name| file.to_string_lossy().contains(name)) {
            Subject { file, switches, is_settled }.measure();
        }
    }
}

impl Subject {
    fn measure(&self) {
        let (name, project) = (&format!("{}.c", self.file.file_stem().unwrap().display()), self.project());
        let source = self.switches.to_owned() + &std::fs::read_to_string(&self.file).unwrap();
        project.write(name, &source);
        let gcc = percentile((0..3).map(|_| compile(&project, name)).collect(), 50).max(LEAST_GCC);
        let mutants = edits(&project.path(name), &source);

        let (mut editor, cold) = self.open(project, name);
        let mut reopening = String::new();
        if self.is_settled {
            editor.client.request("shutdown", Value::Null).unwrap();
            editor.client.exit();
            let warm;
            (editor, warm) = self.open(editor.project, name);
            reopening = format!("{:.3} of {:.1} s", warm / cold, cold / 1000.0);
        }
        editor.command("pathlens.baseline.pin", json!([])).unwrap();
        let (mut firsts, mut wholes, mut decisive, mut retracted) = (vec![], vec![], 0, 0);
        let mut told = Told::default();
        let reports = if self.is_settled { setting("PATHLENS_REPORTS", 15) } else { 0 };
        for (number, mutant) in (0..).zip(&mutants) {
            editor.replace_all(name, &mutant.apply(&source));
            let (start, title) = save(&mut editor, name, mutant);
            firsts.push(since(start, &editor));
            let claim = ["behavior differs", "same behavior"].iter().position(|it| title.starts_with(it));
            decisive += usize::from(claim.is_some());
            if number < reports {
                let report = editor.report(name);
                wholes.push(since(start, &editor));
                told.add(&report, &mutant.function);
                let verdict = text(&function(&report, &mutant.function)["behavior"]["verdict"]);
                retracted +=
                    usize::from(claim.is_some_and(|it| !verdict.starts_with(["differs", "same"][it])));
            }
            let whole =
                wholes.get(number as usize).map(|it| format!(", then {it:.0} ms")).unwrap_or_default();
            eprintln!(
                "{name}:{} in {}: {:.0} ms{whole}: {title}",
                mutant.line,
                mutant.function,
                firsts[firsts.len() - 1]
            );
        }
        let ratio = |times: &[f64], rank| format!("{:.3}", percentile(times.to_vec(), rank) / gcc);
        let (middle, high) = (ratio(&firsts, 50), ratio(&firsts, 80));
        let whole = if wholes.is_empty() {
            " | ".into()
        } else {
            format!("{retracted} of {} | {}", wholes.len(), ratio(&wholes, 50))
        };
        let (file, memory) =
            (self.file.file_name().unwrap().display(), usage::memory(editor.client.process())[1]);
        println!(
            "| {file} | {gcc:.0} ms | {middle} | {high} | {decisive} of {} | {whole} | {reopening} | {memory:.0} MB |",
            firsts.len()
        );
        let Told { verdicts, decided, real, alarms } = told;
        eprintln!(
            "{file}: {decided} of {verdicts} verdicts are decisive, {real} edits have a real witness, and {alarms} a new alarm"
        );
    }

    /// With the files that lie beside a source.
    fn project(&self) -> Project {
        let (project, is_c) =
            (Project::new(&[]), |path: &Path| path.extension().is_some_and(|it| it == "c" || it == "h"));
        let beside = self.file.parent().unwrap().read_dir().unwrap().map(|entry| entry.unwrap().path());
        for path in beside.filter(|path| self.file.ends_with("deflate.c") && is_c(path)) {
            project.write_bytes(path.file_name().unwrap().to_str().unwrap(), &std::fs::read(&path).unwrap());
        }
        project
    }

    /// Also gives the time until the whole report is there, or else the first diagnostics.
    fn open(&self, project: Project, name: &str) -> (Editor, f64) {
        let options = json!({"jobs": 1, "store": [project.path(".store")]});
        let abilities = json!({"workspace": {"codeLens": {"refreshSupport": true}}});
        let (start, client) = (Instant::now(), Client::start(&project.path("")));
        let mut editor = Editor::of(client, project, abilities, options);
        editor.open(name);
        if self.is_settled {
            editor.report(name);
        } else {
            while editor.lenses(name).is_empty() {}
        }
        let time = since(start, &editor);
        (editor, time)
    }
}

/// Seeded ones that change the code of their function.
fn edits(path: &Path, source: &str) -> Vec<Mutant> {
    let (frontend, mut draft) = (Frontend::new(Toolchain::host()), None);
    let mut compile = |text: &str| {
        let unit;
        (unit, draft) =
            frontend.compile_with((path, text.into()), &Options::default(), &Disk, &[], draft.take());
        Program::link(unit.into(), [])
    };
    let original = compile(source);
    let mut mutants = mutation::mutants(original.main());
    fastrand::Rng::with_seed(1).shuffle(&mut mutants);
    let (mut last, code) = (String::new(), |program: &Program, name: &str| {
        program.find(name).filter(|at| program.function(*at).is_some()).map(|at| program.own_fingerprint(at))
    });
    let is_fit = |mutant: &Mutant| {
        let edited = code(&compile(&mutant.apply(source)), &mutant.function);
        // The lens of the save before would be taken for this one's.
        edited.is_some()
            && edited != code(&original, &mutant.function)
            && std::mem::replace(&mut last, mutant.function.clone()) != mutant.function
    };
    mutants.into_iter().filter(is_fit).take(setting("PATHLENS_EDITS", 100) as usize).collect()
}

/// Waits until the edited function's lens has a verdict, of any kind. Gives the time of the save, and that lens.
fn save(editor: &mut Editor, name: &str, mutant: &Mutant) -> (Instant, String) {
    let verdict = |lenses: &[Value]| {
        let own = lenses.iter().filter(|lens| lens["command"]["arguments"][1] == *mutant.function);
        let mut titles = own.map(|lens| text(&lens["command"]["title"]));
        titles.find(|title| VERDICTS.iter().any(|start| title.starts_with(start))).map(str::to_owned)
    };
    // A function's last whole result stays on its lens until it has another.
    let stale = verdict(&editor.lenses(name)).filter(|it| it.contains(" · "));
    editor.client.log.clear();
    // The server watches the disk, so it may start before it is told.
    let start = Instant::now();
    editor.project.write(name, editor.buffer(name));
    editor.client.notify("textDocument/didSave", editor.params(name));
    let (mut params, mut asked) = (editor.params(name), None);
    (params["brief"], params["function"]) = (json!(true), json!(mutant.function));
    loop {
        let is_done = editor.client.log.iter().any(|it| it["method"].is_null() && it["id"] == json!(asked));
        let title = verdict(&editor.lenses(name)).filter(|it| is_done || Some(it) != stale.as_ref());
        if is_done || title.is_some() {
            return (start, title.unwrap_or_default());
        }
        asked.get_or_insert_with(|| editor.client.ask("pathlens/paths", params.clone()));
        std::thread::sleep(start.elapsed() / 20);
    }
}

fn since(start: Instant, editor: &Editor) -> f64 {
    (editor.client.heard_at - start).as_secs_f64() * 1000.0
}

fn compile(project: &Project, name: &str) -> f64 {
    let start = Instant::now();
    let run = Run::of(Command::new("gcc").current_dir(project.path("")).args(["-O0", "-c", name]));
    assert_eq!(run.status, 0, "{}", run.stderr);
    start.elapsed().as_secs_f64() * 1000.0
}

fn percentile(mut times: Vec<f64>, rank: usize) -> f64 {
    times.sort_by(f64::total_cmp);
    times[(times.len() * rank).div_ceil(100) - 1]
}
