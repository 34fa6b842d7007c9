//! Confirms a witness natively: its generated test must pass on the new version and fail a check on the old.

use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;

use pathlens_support::checkout::copy;
use pathlens_support::libraries::{Library, SourceFile};
use pathlens_support::{Editor, Project, Run, items};
use serde_json::json;

pub(crate) const SANITIZED: [&str; 2] = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"];

pub(crate) enum Confirmation {
    Confirmed,
    /// With the reason, such as that the new version faults on it.
    NoTest(String),
    Failed(String),
}

/// A library's files, each compiled when a test first links with it.
pub(crate) struct Objects<'a> {
    files: Vec<(&'a SourceFile, OnceLock<()>)>,
    folder: Project,
}

impl<'a> Objects<'a> {
    pub(crate) fn of(library: &'a Library) -> Self {
        Self {
            files: library.files.iter().map(|file| (file, OnceLock::new())).collect(),
            folder: Project::new(&[]),
        }
    }

    /// Those of the files that are linked with one. A library of single headers has none.
    pub(crate) fn beside(&self, file: &SourceFile) -> Vec<String> {
        let others = self
            .files
            .iter()
            .map(|(it, _)| &it.path)
            .filter(|it| **it != file.path && it.extension().is_some_and(|it| it == "c"));
        others.map(|it| self.in_place_of(&it.display().to_string())).collect()
    }

    /// The object in place of a source that the library has, and any other word as it is.
    fn in_place_of(&self, word: &str) -> String {
        let name = Path::new(word).file_name();
        let Some((file, built)) = self.files.iter().find(|(file, _)| file.path.file_name() == name) else {
            return word.into();
        };
        let object = self.folder.path(&format!("{}.o", name.unwrap().display()));
        built.get_or_init(|| {
            let run = Run::of(
                Command::new("cc").args(&file.flags).arg("-c").arg(&file.path).arg("-o").arg(&object),
            );
            assert_eq!(run.status, 0, "{}", run.stderr);
        });
        object.display().to_string()
    }
}

pub(crate) fn confirm(
    file: &SourceFile,
    function: &str,
    new: &str,
    effort: &str,
    objects: &Objects,
) -> Confirmation {
    let (project, name) = copy(file);
    project.commit();
    project.write(name, new);
    let defines: Vec<_> = file.flags.iter().filter_map(|flag| flag.strip_prefix("-D")).collect();
    let options =
        json!({"baseline": "HEAD", "function": [function], "D": defines, "jobs": 1, "effort": effort});
    let client = pathlens_support::Client::start(&project.path(""));
    let mut editor = Editor::of(client, project, json!({"workspace": {"applyEdit": true}}), options);
    let test = match write_test(&mut editor, name, function) {
        Ok(test) => test,
        Err(reason) => return Confirmation::NoTest(reason),
    };
    let passes = |version| {
        run(&editor.project, [name, &test], objects)
            .map_err(|trouble| format!("on the {version} version, {trouble}"))
    };
    let attempt = || {
        passes("new")?.then_some(()).ok_or("its test fails on the new version")?;
        editor.project.git(&format!("checkout -- {name}"));
        if passes("old")? { Err("its test passes on both versions".to_owned()) } else { Ok(()) }
    };
    attempt().map_or_else(Confirmation::Failed, |()| Confirmation::Confirmed)
}

/// Gives the test file's name.
fn write_test(editor: &mut Editor, name: &str, function: &str) -> Result<String, String> {
    editor.open(name);
    let listed = editor.client.request("pathlens/paths", editor.params(name))?;
    let witness =
        items(&listed["functions"]).iter().find(|it| it["name"] == function).map(|it| &it["witness"]);
    let witness = witness.filter(|it| !it.is_null()).ok_or("the server found no witness")?;
    editor.command("pathlens.generateTest", json!([editor.uri(name), function, witness["id"]]))?;
    let request = editor.client.find(|message| message["method"] == "workspace/applyEdit");
    editor.apply(&request["params"]["edit"]);
    Ok(format!("test_{}.c", Path::new(name).file_stem().unwrap().display()))
}

/// Whether it passes. A crash or a sanitizer's report is neither a pass nor a failed check.
fn run(project: &Project, [source, test]: [&str; 2], objects: &Objects) -> Result<bool, String> {
    let (text, folder) = (project.read(&format!("tests/{test}")), project.path("tests"));
    let command =
        text.lines().find_map(|line| line.strip_prefix(" *     cc ")).ok_or("its test names no command")?;
    // A suite may link its own source, of which the object is the original.
    let built_once =
        |word: &str| if Path::new(word).ends_with(source) { word.into() } else { objects.in_place_of(word) };
    let words = command.split(" && ").next().unwrap().split_whitespace().map(built_once);
    let built = Run::of(
        Command::new("cc").args(words).args(SANITIZED).args(["-w", "-o", "a.out"]).current_dir(&folder),
    );
    if built.status != 0 {
        return Err(format!(
            "its test does not build: {}",
            first_with(&built.stderr, &["error", " reference"])
        ));
    }
    let mut command = Command::new("timeout");
    let ran =
        Run::of(command.args(["10", "./a.out"]).env("ASAN_OPTIONS", "detect_leaks=0").current_dir(&folder));
    let printed = ran.stdout + &ran.stderr;
    match ran.status {
        0 if printed.contains("1 passed, 0 failed") => Ok(true),
        1 if printed.contains("0 passed, 1 failed") => Ok(false),
        status => Err(format!(
            "its test ends with {status}: {}",
            first_with(&printed, &["runtime error", "SUMMARY"])
        )),
    }
}

pub(crate) fn first_with<'a>(text: &'a str, signs: &[&str]) -> &'a str {
    text.lines().find(|line| signs.iter().any(|sign| line.contains(sign))).unwrap_or_default()
}
