//! Runs the commands of the tutorial, and compares what they print. There, `…` stands for any text.

use std::path::Path;
use std::process::Command;

use crate::support::{Project, Run, examples, pathlens};

const TUTORIAL: &str = include_str!("../../../docs/tutorial.md");

fn fits(printed: &str, shown: &str) -> bool {
    let Some((start, rest)) = shown.split_once('…') else { return printed == shown };
    let Some(printed) = printed.strip_prefix(start) else { return false };
    (0..=printed.len()).any(|at| printed.get(at..).is_some_and(|printed| fits(printed, rest)))
}

#[test]
fn the_tutorial_shows_what_its_commands_print() {
    let project = Project::new(&[]);
    for file in examples().join("mini").read_dir().unwrap().flatten() {
        std::fs::copy(file.path(), project.path(file.file_name().to_str().unwrap())).unwrap();
    }
    let usual = pathlens(&project.path(""));
    let folder = Path::new(usual.get_program()).parent().unwrap();
    let search_path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let blocks = TUTORIAL.split("```console\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let steps: Vec<_> = blocks.flat_map(|block| block.split("$ ").skip(1)).collect();
    assert!(steps.len() > 10);
    for (command, shown) in steps.iter().map(|step| step.split_once('\n').unwrap()) {
        let mut shell = Command::new("sh");
        shell
            .envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .env("PATH", &search_path);
        let run = Run::of(shell.args(["-c", command]).current_dir(project.path("")));
        assert!(
            fits(&run.stdout, shown) && run.stderr.is_empty(),
            "$ {command}\n{}{}",
            run.stdout,
            run.stderr
        );
    }
}
