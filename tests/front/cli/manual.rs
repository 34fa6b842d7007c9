//! The manual is true: its sessions print what it shows, where `…` stands for any text, and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Project, Run, around_pathlens, examples};

fn fits(printed: &str, shown: &str) -> bool {
    let Some((start, rest)) = shown.split_once('…') else { return printed == shown };
    let Some(printed) = printed.strip_prefix(start) else { return false };
    (0..=printed.len()).any(|at| printed.get(at..).is_some_and(|printed| fits(printed, rest)))
}

fn docs() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("docs")
}

fn page(name: &str) -> String {
    fs::read_to_string(docs().join(name)).unwrap()
}

/// Runs a guide's commands in a copy of a folder. A block of C that starts with a file's name is written there first.
fn play(name: &str, folder: &Path) {
    let (project, page) = (Project::new(&[]), page(&format!("guides/{name}.md")));
    for file in folder.read_dir().unwrap().flatten().filter(|file| file.path().is_file()) {
        fs::copy(file.path(), project.path(file.file_name().to_str().unwrap())).unwrap();
    }
    let blocks = |start| page.split(start).skip(1).map(|rest| rest.split_once("```").unwrap().0);
    for block in blocks("```c\n// ") {
        project.write(block.lines().next().unwrap(), &format!("// {block}"));
    }
    let steps: Vec<_> = blocks("```console\n").flat_map(|block| block.split("$ ").skip(1)).collect();
    assert!(steps.len() > 1);
    for (command, shown) in steps.iter().map(|step| step.split_once('\n').unwrap()) {
        let mut shell = around_pathlens("sh", &project.path(""));
        for role in ["AUTHOR", "COMMITTER"] {
            shell
                .env(format!("GIT_{role}_NAME"), "pathlens")
                .env(format!("GIT_{role}_EMAIL"), "pathlens@example.com");
        }
        let run = Run::of(shell.args(["-c", command]));
        assert!(
            fits(&run.stdout, shown) && run.stderr.is_empty(),
            "$ {command}\n{}{}",
            run.stdout,
            run.stderr
        );
    }
}

#[test]
fn the_guides_show_what_their_commands_print() {
    for guide in ["install", "first-save", "refactoring", "pull-request", "suite", "property", "firmware"] {
        play(guide, &examples());
    }
    play("mini", &examples().join("mini"));
}

#[test]
fn every_command_and_flag_is_in_the_manual() {
    let (project, manual) =
        (Project::new(&[]), page("reference/command-line.md") + &page("reference/tests.md"));
    assert_eq!(project.run("man pages").status, 0);
    let commands = [
        "check",
        "diff",
        "test",
        "run",
        "watch",
        "init",
        "accept",
        "merge",
        "store",
        "doctor",
        "completions",
        "man",
        "lsp",
    ];
    let pages = project.path("pages").read_dir().unwrap().flatten();
    assert_eq!(
        pages.filter(|page| page.file_name().to_str().unwrap().matches('-').count() == 1).count(),
        commands.len()
    );
    for command in commands {
        assert!(manual.contains(&format!("`pathlens {command}")), "{command}");
        let help = project.run(&format!("{command} --help")).stdout;
        let words = help.split(|letter: char| !letter.is_alphanumeric() && letter != '-');
        for flag in words.filter(|word| word.starts_with("--") && *word != "--help") {
            assert!(manual.contains(flag), "{command} {flag}");
        }
    }
}

#[test]
fn links_lead_to_pages_and_headings() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
    };
    let parts = ["guides", "reference", "internals"].map(|part| docs().join(part).read_dir().unwrap());
    let pages =
        parts.into_iter().flatten().flatten().map(|page| page.path()).chain([docs().join("../README.md")]);
    for page in pages.filter(|page| page.extension().is_some_and(|ending| ending == "md")) {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(target.exists() && (heading.is_empty() || has_heading()), "{link} in {}", page.display());
        }
    }
}
