//! Replays a witness that is a list of calls natively, from its JSON alone. The old version has to run clean, and the
//! new one has to show something else.

use pathlens_ir::Unit;
use pathlens_support::mutation::compile;
use std::process::Command;

use pathlens_support::checkout::copy;
use pathlens_support::libraries::SourceFile;
use pathlens_support::{Run, text};
use serde_json::Value;

use crate::confirm::{Confirmation, Objects, SANITIZED, first_with};

/// An address is not the same from run to run, so only whether it is null is shown.
const SHOW: &str = r#"
#include <stdio.h>
#define SHOW(x) ({ __auto_type shown = (x); printf("%a\n", __builtin_classify_type(shown) == 5 ? !shown \
    : (double)__builtin_choose_expr(__builtin_classify_type(shown) == 5, 0, shown)); })
"#;

pub(crate) fn replay(
    file: &SourceFile,

    versions: [&str; 2],
    witness: &Value,
    objects: &Objects,
) -> Confirmation {
    let (project, name) = copy(file);
    let lines = |list: &str| {
        String::from_iter(
            witness[list].as_array().into_iter().flatten().map(|it| format!("    {};\n", text(it))),
        )
    };
    let (bindings, call) =
        with_named_buffers(text(&witness["last_call"]), &compile(&file.path, versions[1], &file.flags));
    let outcomes = [text(&witness["before"]), text(&witness["after"])];
    let places = outcomes.iter().filter_map(|it| it.split_once("sets ")?.1.split_once(" = ").map(|it| it.0));
    let ending = match String::from_iter(places.map(|it| format!("SHOW({it});"))) {
        shown if !shown.is_empty() || outcomes.iter().any(|it| it.contains(' ')) => {
            format!("{call}; {shown}")
        }
        _ => format!("SHOW({call});"),
    };
    let (variables, setup) = (lines("variables"), lines("setup"));
    // Lua's constructor is declared apart from the rest.
    let include =
        format!("#include \"{name}\"\n#if __has_include(\"lauxlib.h\")\n#include \"lauxlib.h\"\n#endif\n");
    project.write(
        "replay.c",
        &format!("{include}{SHOW}int main(void) {{\n{variables}{setup}{bindings}    {ending}\n}}\n"),
    );
    let [old, new] = versions.map(|source| {
        project.write(name, source);
        let mut cc = Command::new("cc");
        cc.args(&file.flags).args(SANITIZED).args(["-w", "replay.c"]).args(objects.beside(file)).arg("-lm");
        let built = Run::of(cc.current_dir(project.path("")));
        let mut command = Command::new("timeout");
        command.args(["10", "./a.out"]).env("ASAN_OPTIONS", "detect_leaks=0").current_dir(project.path(""));
        if built.status == 0 { Run::of(&mut command) } else { built }
    });
    match () {
        () if old.status != 0 => Confirmation::Failed(format!(
            "on the old version: {}",
            first_with(&old.stderr, &["error", "SUMMARY"])
        )),
        () if new.status == 0 && old.stdout == new.stdout => {
            Confirmation::Failed("both versions show the same".into())
        }
        () => Confirmation::Confirmed,
    }
}

/// An outcome calls a buffer by its parameter's name, so each gets a variable of that name.
fn with_named_buffers(call: &str, unit: &Unit) -> (String, String) {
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
    let function = unit.symbols.iter().find(|it| *it.name == *name).and_then(|it| it.function()).unwrap();
    let (mut bindings, mut passed) = (String::new(), vec![]);
    for (argument, parameter) in arguments.zip(&function.parameters) {
        let is_buffer = argument.contains('{');
        bindings.extend(is_buffer.then(|| format!("    __auto_type {} = {argument};\n", parameter.name)));
        passed.push(if is_buffer { &*parameter.name } else { argument });
    }
    (bindings, format!("{name}({})", passed.join(",")))
}
