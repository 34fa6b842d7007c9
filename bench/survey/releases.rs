//! Asks the prover about the edited functions between two releases of a library, where GCC emits the same code, callees
//! and data at `-O1`. Each that is not proved goes to standard error.
//!
//!     cargo bench --bench releases

mod alone;

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use pathlens_change::{ProgramMatch, Side};
use pathlens_support::libraries::{Library, SourceFile, releases};
use pathlens_support::{Project, Run};
use rayon::prelude::*;

use self::alone::{Units, proof};

/// The words of each symbol's assembly, by file and name. A public symbol has no file.
type Assembly = BTreeMap<(String, String), Vec<String>>;

fn main() {
    println!(
        "| Library | Edited | Alike for GCC | Proved | With conditions |\n| --- | ---: | ---: | ---: | ---: |"
    );
    releases().into_iter().for_each(compare);
}

/// Each release is copied to one place in turn, since a path is part of a symbol's key.
fn compare(releases: [Library; 2]) {
    let (project, name) = (Project::new(&[]), releases[0].name);
    let copy = |library: &Library| {
        for entry in library.files[0]
            .path
            .parent()
            .unwrap()
            .read_dir()
            .unwrap()
            .map(|it| it.unwrap().path())
            .filter(|it| it.is_file())
        {
            std::fs::copy(&entry, project.path("").join(entry.file_name().unwrap())).unwrap();
        }
    };
    let moved =
        |file: &SourceFile| SourceFile { path: project.path(&file_name(file)), flags: file.flags.clone() };
    let library = Library { name, files: releases[0].files.iter().map(moved).collect() };
    let [(old_units, old_code), (new_units, new_code)] = releases.each_ref().map(|release| {
        copy(release);
        (Units::of(&library), library.files.iter().flat_map(assembly).collect::<Assembly>())
    });
    let of_file = |file: &SourceFile| {
        let (old, new) = (old_units.link(file, None), new_units.link(file, None));
        let (programs, proofs, mut counts) = (ProgramMatch::new(&old, &new), Default::default(), [0; 4]);
        for at in old.symbols_of(0).filter(|at| old.function(*at).is_some()) {
            let twin = programs.counterpart(Side::Old, old.key(at)).filter(|it| new.function(*it).is_some());
            if twin.is_none_or(|it| new.fingerprint(it) == old.fingerprint(at)) {
                continue;
            }
            counts[0] += 1;
            if is_alike([&old_code, &new_code], &file_name(file), &old.symbol(at).name) {
                counts[1] += 1;
                match proof(&programs, at, &proofs) {
                    Ok(conditions) => {
                        (counts[2], counts[3]) =
                            (counts[2] + 1, counts[3] + usize::from(!conditions.is_empty()))
                    }
                    Err(obstacle) => eprintln!("{}: {}: {obstacle:?}", file_name(file), old.symbol(at).name),
                }
            }
        }
        counts
    };
    let counts = library
        .files
        .par_iter()
        .map(of_file)
        .reduce(|| [0; 4], |one, other| std::array::from_fn(|at| one[at] + other[at]));
    println!("| {name} | {} |", counts.map(|it| it.to_string()).join(" | "));
}

fn file_name(file: &SourceFile) -> String {
    file.path.file_name().unwrap().to_str().unwrap().to_owned()
}

/// Labels are numbered afresh in each function, and a constant's label gives way to its contents.
fn assembly(file: &SourceFile) -> Assembly {
    let flags =
        ["-O1", "-w", "-S", "-o-", "-fno-asynchronous-unwind-tables", "-fno-pie", "-fkeep-static-functions"];
    let text = Run::of(Command::new("gcc").args(flags).args(&file.flags).arg(&file.path)).stdout;
    let words = |line: &str| {
        Vec::from_iter(
            line.split(|it: char| it.is_whitespace() || ",()$:+".contains(it))
                .filter(|it| !it.is_empty())
                .map(str::to_owned),
        )
    };
    let (mut bodies, mut public, mut owners) =
        (BTreeMap::<String, Vec<String>>::new(), BTreeSet::new(), [String::new(), String::new()]);
    for line in text.lines() {
        match &words(line)[..] {
            [directive, name] if directive == ".globl" => drop(public.insert(name.clone())),
            [label] if line.ends_with(':') && label.starts_with(".LC") => owners[1].clone_from(label),
            [label] if line.ends_with(':') && !label.starts_with('.') => {
                owners = [label.clone(), label.clone()]
            }
            [directive, ..]
                if [
                    ".text",
                    ".section",
                    ".align",
                    ".type",
                    ".size",
                    ".ident",
                    ".internal",
                    ".hidden",
                    ".data",
                    ".local",
                ]
                .contains(&&**directive) =>
            {
                owners[1] = owners[0].clone()
            }
            all => bodies.entry(owners[1].clone()).or_default().extend_from_slice(all),
        }
    }
    let renamed = |body: &Vec<String>| {
        let mut labels = vec![];
        let rename = |word: &String| match word.strip_prefix(".L") {
            Some(rest) if rest.starts_with('C') => {
                bodies.get(word).map(|it| it.join(" ")).unwrap_or_default()
            }
            Some(_) => {
                labels.extend((!labels.contains(word)).then(|| word.clone()));
                format!("label {:?}", labels.iter().position(|it| it == word))
            }
            None => word.clone(),
        };
        body.iter().map(rename).collect()
    };
    let key =
        |name: &String| (if public.contains(name) { String::new() } else { file_name(file) }, name.clone());
    bodies.iter().map(|(name, body)| (key(name), renamed(body))).collect()
}

/// False for a function that GCC does not emit.
fn is_alike([old, new]: [&Assembly; 2], file: &str, name: &str) -> bool {
    let find = |file: &str, name: &str| {
        [file, ""].into_iter().map(|it| (it.to_owned(), name.to_owned())).find(|key| old.contains_key(key))
    };
    let Some(root) = find(file, name) else { return false };
    let (mut pending, mut seen) = (vec![root], BTreeSet::new());
    while let Some(key) = pending.pop() {
        if seen.insert(key.clone()) {
            if old.get(&key) != new.get(&key) {
                return false;
            }
            let named =
                |word: &String| old.keys().filter(|(_, name)| name == word).cloned().collect::<Vec<_>>();
            pending.extend(BTreeSet::from_iter(&old[&key]).into_iter().flat_map(named));
        }
    }
    true
}
