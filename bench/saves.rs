//! A server with default settings on stb_image.h: how soon a save is answered, and what it takes to keep running.

use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use pathlens_support::{Editor, Run};
use pathlens_support::{mutation, usage};
use serde_json::json;

const FILE: &str = "stb_image.c";
const TIMED_SAVES: usize = 100;
const ALL_SAVES: usize = 1000;
/// After a timed save the background gets up to this long, so that the next one meets it at any stage.
const LONGEST_PAUSE_MS: u64 = 1000;

fn main() {
    let header = std::fs::read_to_string("/usr/include/stb/stb_image.h").expect("Debian's libstb-dev");
    let source = format!("#define STB_IMAGE_IMPLEMENTATION\n{header}");
    let mut editor = Editor::with(&[(FILE, &source)], json!({}), json!({}));
    let gcc = percentile((0..5).map(|_| compile(&editor)).collect(), 50);
    let (server, mut random) = (editor.client.process(), fastrand::Rng::with_seed(1));
    let mutants = mutation::mutants(&mutation::compile(&editor.project.path(FILE), &source, &[]));
    let print_memory = |when: &str| {
        let [now, most] = usage::memory(server);
        println!("Memory {when}: {now:.0} MB, at most {most:.0} MB so far.");
    };

    let start = Instant::now();
    editor.open(FILE);
    let functions =
        editor.lenses(FILE).iter().filter(|it| it["command"]["command"] == "pathlens.showPaths").count();
    println!("Opening explores {functions} functions in {:.0} s.", start.elapsed().as_secs_f64());
    print_memory("after opening");
    sleep(Duration::from_secs(2));
    let busy = usage::processor_time(server);
    sleep(Duration::from_secs(5));
    println!("Five idle seconds take {} ticks of processor time.", usage::processor_time(server) - busy);

    let (mut firsts, mut answers) = (vec![], vec![]);
    for number in 1..=ALL_SAVES {
        // Each save also takes the last edit back, or the code would soon mean nothing.
        editor.replace_all(FILE, &random.choice(&mutants).unwrap().apply(&source));
        let [answer, first] = save(&mut editor);
        if number <= TIMED_SAVES {
            firsts.push(first);
            answers.push(answer);
            sleep(Duration::from_millis(random.u64(..LONGEST_PAUSE_MS)));
        }
        if number == TIMED_SAVES {
            let [middle, high, most] = [50, 95, 100].map(|rank| percentile(firsts.clone(), rank));
            println!(
                "First diagnostics: median {middle:.0} ms, 95th percentile {high:.0} ms, at most {most:.0} ms."
            );
            println!("`gcc -O0 -c` takes {gcc:.0} ms, so the 95th percentile is {:.2} of that.", high / gcc);
            println!("A request during a run: 95th percentile {:.1} ms.", percentile(answers.clone(), 95));
        }
        if number == TIMED_SAVES || number % (ALL_SAVES / 4) == 0 {
            print_memory(&format!("after {number} saves"));
        }
    }
}

/// How long until a request is answered, and until the first diagnostics for this save.
fn save(editor: &mut Editor) -> [Duration; 2] {
    let params = json!({"textDocument": {"uri": editor.uri(FILE)}});
    editor.client.request("textDocument/documentSymbol", params.clone()).unwrap();
    editor.client.log.clear();
    let start = Instant::now();
    editor.save(FILE);
    // Whatever comes after this answer is no longer from the run before.
    editor.client.request("textDocument/documentSymbol", params).unwrap();
    let answer = editor.client.heard_at - start;
    editor.client.wait_for(|message| message["method"] == "textDocument/publishDiagnostics");
    [answer, editor.client.heard_at - start]
}

fn compile(editor: &Editor) -> Duration {
    let start = Instant::now();
    let run = Run::of(Command::new("gcc").current_dir(editor.project.path("")).args(["-O0", "-c", FILE]));
    assert_eq!(run.status, 0, "{}", run.stderr);
    start.elapsed()
}

/// In milliseconds.
fn percentile(mut times: Vec<Duration>, rank: usize) -> f64 {
    times.sort();
    times[(times.len() * rank).div_ceil(100) - 1].as_secs_f64() * 1000.0
}
