//! A first `pathlens.toml`, from what a project's folder shows.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use pathlens_report::{Limits, count};
use pathlens_testgen::Framework;
use serde_json::Value;

use crate::Error;
use crate::build::{Project, TO_GET_A_DATABASE};
use crate::files::{SETTINGS_FILE, identity, is_linked, read, spelled_from, walk, with_slashes};
use crate::language::has_extension;
use crate::settings::Settings;
use crate::snapshot::Snapshot;

/// Folders with these names, in lower case, usually hold other people's code or a build's.
const FOREIGN: [&str; 11] = [
    "vendor",
    "third_party",
    "third-party",
    "3rdparty",
    "external",
    "deps",
    "_deps",
    "cmsis",
    "middlewares",
    "build",
    "node_modules",
];
const KNOWN_ALLOCATORS: [(&str, &str); 6] = [
    ("pvPortMalloc", "malloc"),
    ("vPortFree", "free"),
    ("k_malloc", "malloc"),
    ("k_free", "free"),
    ("mem_malloc", "malloc"),
    ("mem_free", "free"),
];
const MOST_FILES_READ: usize = 2000;

/// Writes the settings for a folder, unless it has some, and gives their path and any advice.
pub fn init(folder: &Path) -> Result<(PathBuf, Option<String>), Error> {
    let (path, (text, advice)) = (folder.join(SETTINGS_FILE), draft(&identity(folder))?);
    let written = File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|cause| Error::unwritable(&path, &cause))?;
    Ok((path, advice))
}

fn draft(root: &Path) -> Result<(String, Option<String>), Error> {
    let found = walk(root, |path| is_linked(path) || has_extension(path, "h"))?;
    let spelled = |path: &Path| with_slashes(&spelled_from(root, path));
    let is_foreign = |path: &Path| {
        path != root
            && path.file_name().is_some_and(|name| FOREIGN.contains(&&*name.to_string_lossy().to_lowercase()))
    };
    let lies_in_foreign =
        |path: &Path| path.ancestors().skip(1).take_while(|above| above.starts_with(root)).any(is_foreign);
    let outermost = found.folders.iter().filter(|folder| is_foreign(folder) && !lies_in_foreign(folder));
    let excluded = outermost.map(|folder| spelled(folder));

    let source = found.files.iter().filter(|file| is_linked(file)).min_by_key(|file| lies_in_foreign(file));
    let source = source.ok_or_else(|| Error::NoSources(root.to_owned()))?;
    let project = Project::of(source, &Settings::default(), &Snapshot::default(), &Default::default());
    let (database, flags) = (project.database.as_ref().map(|it| spelled(&it.path)), project.flags(source));
    let has_flags = database.is_some() || flags.header_folders().next().is_some();
    let headers = found.files.iter().filter(|file| !is_linked(file) && !has_flags);
    let (plain, rivals) = header_folders(headers.map(PathBuf::as_path), root);
    let advice = (rivals > 0).then(|| {
        format!(
            "Headers of the same names, as in ports, keep {} off the include line: only the build knows which it uses. \
             For a compile_commands.json, run {TO_GET_A_DATABASE}.",
            count(rivals, "folder")
        )
    });
    let includes = plain.into_iter().map(spelled);
    let about_includes = advice
        .iter()
        .fold("Folders to look for headers in, besides the build's.".to_owned(), |all, it| all + "\n# " + it);

    let texts: Vec<_> = found.files.iter().take(MOST_FILES_READ).filter_map(|file| read(file).ok()).collect();
    let assertions = texts.iter().flat_map(|text| text.lines()).filter_map(assertion_macro);
    let is_called = |name: &str| texts.iter().any(|text| text.contains(&format!("{name}(")));
    let called = KNOWN_ALLOCATORS.into_iter().filter(|(name, _)| is_called(name));
    let allocators = called.map(|(name, it)| format!("{name} = {it}"));
    let framework =
        texts.iter().find_map(|text| Framework::used_in(text)).map(|it| format!("{it:?}").to_lowercase());

    let Limits { budget, effort, .. } = Settings::default().limits();
    let paragraphs = [
        "# Settings for pathlens. Paths start at this folder. A line that is commented out shows a default or an example.".to_owned(),
        suggested("The build's flags come from here. It is also found without this line.", "compile-commands", database, "build"),
        list(&about_includes, "include", includes, "include"),
        list("Macros, besides the build's.", "define", [].into_iter(), "NDEBUG"),
        suggested("Type sizes. The compiler's name and flags tell them, where there is a compile database.", "target", flags.platform.target.map(Into::into), "arm"),
        list("Left out of `check` and `diff`. Calls into them are still followed.", "exclude", excluded, "vendor"),
        list("Macros that mean `assert` of their first argument.", "assertions", assertions, "ASSERT"),
        list("Functions that do what the library's allocators do.", "allocators", allocators, "pool_get(pool, size) = malloc(size)"),
        suggested("What runs generated tests.", "framework", framework, "unity"),
        format!(
            "# Budgets for one function.\n# max-paths = {}\n# loop-bound = {}\n# input-size = {}\n# effort = {effort}",
            budget.max_paths, budget.loop_bound, budget.input_size
        ),
        "# An edit is checked in each configuration that compiles it.\n# [configurations.small]\n# target = \"avr\"\n# define = [\"BOARD=1\"]".to_owned(),
    ];
    Ok((paragraphs.join("\n\n") + "\n", advice))
}

/// The folders whose headers no other folder has, and how many have a rival.
fn header_folders<'a>(headers: impl Iterator<Item = &'a Path>, root: &Path) -> (Vec<&'a Path>, usize) {
    let mut holders = HashMap::<_, Vec<_>>::new();
    headers.for_each(|header| holders.entry(header.file_name()).or_default().extend(header.parent()));
    let folders = |are_rivals| -> BTreeSet<_> {
        let alike = holders.values().filter(|it| (it.len() > 1) == are_rivals);
        alike.flatten().copied().filter(|folder| *folder != root).collect()
    };
    let (plain, rivals) = (folders(false), folders(true));
    (plain.difference(&rivals).copied().collect(), rivals.len())
}

/// The name in `#define MY_ASSERT(condition)`. Those of test frameworks and of compile time are other things.
fn assertion_macro(line: &str) -> Option<String> {
    let directive = line.trim_start().strip_prefix('#')?.trim_start();
    let (name, rest) = directive.strip_prefix("define")?.trim_start().split_once('(')?;
    let (upper, has_one_argument) = (name.to_uppercase(), !rest.split(')').next()?.contains(','));
    let is_other = ["STATIC", "COMPILE", "BUILD", "TEST", " "].iter().any(|part| upper.contains(part));
    (upper.ends_with("ASSERT") && name != "assert" && has_one_argument && !is_other).then(|| name.to_owned())
}

/// What was found is what pathlens takes anyway, so it stays a comment.
fn suggested(comment: &str, name: &str, found: Option<String>, example: &str) -> String {
    let remark = if found.is_some() { "  # found" } else { "" };
    let value = Value::from(found.as_deref().unwrap_or(example));
    format!("# {comment}\n# {name} = {value}{remark}")
}

fn list(comment: &str, name: &str, found: impl Iterator<Item = String>, example: &str) -> String {
    let items = Vec::from_iter(BTreeSet::from_iter(found).into_iter().map(|it| Value::from(it).to_string()));
    match items.is_empty() {
        true => format!("# {comment}\n# {name} = [\"{example}\"]"),
        false => format!("# {comment}\n{name} = [{}]", items.join(", ")),
    }
}
