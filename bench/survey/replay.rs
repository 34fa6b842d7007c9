//! Replays a witness that is a list of calls natively, from its JSON alone. The old version has to run clean, and the
//! new one has to show something else.

use std::process::Command;

use pathlens_ir::Program;
use pathlens_support::checkout::copy;
use pathlens_support::libraries::SourceFile;
use pathlens_support::{Run, items, text};
use serde_json::Value;

use crate::confirm::{Confirmation, Objects, SANITIZED, first_with};

/// An address is not the same from run to run, so only whether it is null is shown, or the constant text there.
const SHOW: &str = r#"
#include <stdio.h>
#define SHOW(x) ({ __auto_type shown = (x); printf("%a %s\n", __builtin_classify_type(shown) == 5 ? !shown \
    : (double)__builtin_choose_expr(__builtin_classify_type(shown) == 5, 0, shown), \
    _Generic(shown, const char *: shown ? (const char *)(size_t)shown : "", default: "")); })
#define DUMP(x) for (size_t i = 0; i < sizeof *x; i++) printf("%02x", ((const unsigned char *)x)[i])
"#;

pub(crate) fn replay(
    file: &SourceFile,
    versions: [&str; 2],
    witness: &Value,
    (objects, program): (&Objects, &Program),
) -> Confirmation {
    let (project, name) = copy(file);
    let (mut buffers, mut body) = (vec![], String::new());
    for line in ["variables", "setup"]
        .iter()
        .filter(|it| !witness[**it].is_null())
        .flat_map(|it| items(&witness[*it]))
    {
        let line = match text(line).split_once(" = (") {
            Some((member, buffer)) => {
                format!("{member} = {}", named(&format!("({buffer}"), "attached", &mut buffers, &mut body))
            }
            None => text(line).to_owned(),
        };
        body += &format!("    {line};\n");
    }
    let (function, arguments) = split_call(text(&witness["last_call"]));
    let called = program
        .symbols()
        .filter(|at| *program.symbol(*at).name == *function)
        .find(|at| program.function(*at).is_some())
        .unwrap();
    let parameters = &program.function(called).unwrap().parameters;
    let passed = arguments
        .iter()
        .zip(parameters)
        .map(|(it, parameter)| named(it, &parameter.name, &mut buffers, &mut body));
    let call = format!("{function}({})", Vec::from_iter(passed).join(","));
    let types = &program.unit(called).types;
    let has_result = types.scalar(types.signature(program.symbol(called).ty).unwrap().returns).is_some();
    body += &if has_result { format!("    SHOW({call});\n") } else { format!("    {call};\n") };
    body.extend(buffers.iter().map(|it| format!("    DUMP({it});\n")));
    let outcomes = [text(&witness["before"]), text(&witness["after"])];
    let places = outcomes.iter().filter_map(|it| it.split_once("sets ")?.1.split_once(" = ").map(|it| it.0));
    let run = |source: &str, ending: &str| {
        // Lua's constructor is declared apart from the rest.
        let include = format!(
            "#include \"{name}\"\n#if __has_include(\"lauxlib.h\")\n#include \"lauxlib.h\"\n#endif\n"
        );
        project.write("replay.c", &format!("{include}{SHOW}int main(void) {{\n{body}{ending}\n}}\n"));
        project.write(name, source);
        let mut cc = Command::new("cc");
        cc.args(&file.flags).args(SANITIZED).args(["-w", "replay.c"]).args(objects.beside(file)).arg("-lm");
        let built = Run::of(cc.current_dir(project.path("")));
        let mut command = Command::new("timeout");
        command.args(["10", "./a.out"]).env("ASAN_OPTIONS", "detect_leaks=0").current_dir(project.path(""));
        if built.status == 0 { Ok(Run::of(&mut command)) } else { Err(built) }
    };
    // A member that only the library knows cannot be read from here.
    let ending = String::from_iter(places.map(|it| format!("SHOW({it});")));
    let (old, ending) =
        run(versions[0], &ending).map_or_else(|_| (run(versions[0], ""), ""), |it| (Ok(it), &ending));
    match (old, run(versions[1], ending)) {
        (Err(run), _) | (_, Err(run)) => {
            Confirmation::Failed(format!("it does not build: {}", first_with(&run.stderr, &["error"])))
        }
        (Ok(old), _) if old.status != 0 => Confirmation::Failed(format!(
            "on the old version: {}",
            first_with(&old.stderr, &["error", "SUMMARY", "PANIC"])
        )),
        (Ok(old), Ok(new)) if new.status == 0 && old.stdout == new.stdout => {
            Confirmation::Failed("both versions show the same".into())
        }
        _ => Confirmation::Confirmed,
    }
}

/// An outcome calls a buffer by its parameter's name, so each gets a variable of that name. `buffers` gets its address.
fn named(argument: &str, name: &str, buffers: &mut Vec<String>, body: &mut String) -> String {
    let (argument, whole) = (argument.trim(), format!("buffer_{}", buffers.len()));
    let (address, passed) = match argument {
        _ if argument.starts_with("&(") => (argument.to_owned(), whole.clone()),
        _ if argument.starts_with('(') && argument.contains("]){") => {
            (format!("&{argument}"), format!("*{whole}"))
        }
        _ => return argument.to_owned(),
    };
    *body += &format!("    __auto_type {whole} = {address};\n");
    body.extend((name != "attached").then(|| format!("    __auto_type {name} = {passed};\n")));
    buffers.push(whole);
    passed
}

/// Gives the function and the arguments.
fn split_call(call: &str) -> (&str, Vec<&str>) {
    let (name, rest) = call.strip_suffix(')').unwrap().split_once('(').unwrap();
    let (mut depth, mut is_text, mut is_escaped) = (0, false, false);
    let arguments = rest.split(|letter| {
        let was_escaped = std::mem::replace(&mut is_escaped, false);
        match letter {
            _ if was_escaped => {}
            '\\' => is_escaped = true,
            '"' => is_text = !is_text,
            '(' | '{' if !is_text => depth += 1,
            ')' | '}' if !is_text => depth -= 1,
            _ => {}
        }
        letter == ',' && depth == 0 && !is_text
    });
    (name, arguments.collect())
}
