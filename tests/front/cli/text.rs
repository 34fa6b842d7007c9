//! Reports as text. The snapshots hold for any solver: their code leaves no choice of input, or the values are masked.

use std::process::Stdio;

use super::DAYS;
use crate::support::{NO_HURRY, Project, Run, examples, pathlens, run_in};

/// Replaces the values in each sentence about a call, and the padding that depends on them.
fn masked(output: &str, function: &str) -> String {
    let is_value = |word: &str| word.trim_end_matches([',', ')']).parse::<i64>().is_ok();
    let mask = |word: &str| {
        if is_value(word) {
            format!("N{}", word.trim_start_matches(|c| !",)".contains(c)))
        } else {
            word.into()
        }
    };
    let line = |line: &str| match line.split_once(&format!("  {function}(")) {
        Some((indent, rest)) => {
            format!(
                "{indent}  {function}({}\n",
                rest.split_whitespace().map(mask).collect::<Vec<_>>().join(" ")
            )
        }
        None => format!("{line}\n"),
    };
    output.lines().map(line).collect()
}

fn example(arguments: &str) -> String {
    let run = run_in(&examples(), &format!("{arguments} --timeout {NO_HURRY}"));
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    run.stdout
}

#[test]
fn check_of_an_example() {
    insta::assert_snapshot!(masked(&example("check mid_v1.c"), "mid"));
}

#[test]
fn diff_of_an_example() {
    let new = crate::support::example("mid_v1.c").replace("else return y", "else return -7");
    let project = Project::new(&[("old.c", &crate::support::example("mid_v1.c")), ("new.c", &new)]);
    insta::assert_snapshot!(masked(&project.run("diff old.c new.c").stdout, "mid"));
    assert!(example("diff mid_v1.c mid_v2.c").contains(", now returns "));
    assert_eq!(example("diff mid_v1.c mid_v1.c"), "The change reaches no function.\n");
}

#[test]
fn a_fault_has_an_excerpt() {
    let source = format!("{DAYS}\nint days_in_next(short month) {{ return days_in(month + 1); }}\n");
    let output = Project::new(&[("a.c", &source)]).run("check a.c").stdout;
    assert_eq!(output.matches("[out-of-bounds]").count(), 1, "{output}");
    let fault: Vec<_> = output.lines().skip_while(|line| !line.contains("[out-of-bounds]")).take(7).collect();
    insta::assert_snapshot!(fault.join("\n"));
}

#[test]
fn many_paths_are_a_few_cases() {
    let cases = example("check brake_v1.c").matches("  brake(").count();
    assert!((2..10).contains(&cases), "{cases}");
    assert_eq!(example("check brake_v1.c --all").matches("  brake(").count(), 21);
}

#[test]
fn strings_and_assumptions() {
    let source = "int is_hi(const char *s) { return s[0] == 'h' && s[1] == '\"' && s[2] == 27 && !s[3]; }\n";
    let output = Project::new(&[("a.c", source)]).run("check a.c").stdout;
    assert!(output.contains(r#"is_hi(s = "h\"\33") returns 1"#) && output.contains("  assumes "), "{output}");
}

#[test]
fn control_characters_are_escaped_and_carets_still_line_up() {
    let project =
        Project::new(&[("a.c", "int f(void) { /* \x1b[2J\t語 */ int zero = 0; return 1 / zero; }\n")]);
    let output = project.run("check a.c").stdout;
    assert!(!output.contains(['\x1b', '\t']), "{output:?}");
    let column = |part: &str| {
        output.lines().find_map(|line| Some(line[..line.find(part)?].chars().count())).expect(part)
    };
    // The ideograph takes two columns.
    assert_eq!(column("^"), column("1 / zero; }") + 1, "{output}");
}

#[test]
fn color_is_for_those_who_want_it() {
    let is_colored = |variables: &[&str]| {
        let variables = variables.iter().map(|name| (name, "1"));
        Run::of(pathlens(&examples()).args(["check", "mid_v1.c"]).envs(variables)).stdout.contains('\x1b')
    };
    assert!(!is_colored(&[]));
    assert!(is_colored(&["CLICOLOR_FORCE"]));
    assert!(!is_colored(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn a_closed_pipe_is_no_failure() {
    for format in ["text", "json"] {
        let (_, writer) = std::io::pipe().unwrap();
        let run = Run::of(
            pathlens(&examples()).args(["check", "mid_v1.c", "--format", format]).stdout(Stdio::from(writer)),
        );
        assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    }
}

#[test]
fn a_very_long_path_is_counted_whole_and_told_by_its_ends() {
    let project = Project::new(&[("a.c", "int f(void) { int n = 5000; while (n) n--; return 1 / n; }")]);
    assert!(project.run("check a.c").stdout.contains("… 499"));
    let all = project.run("check a.c --all").stdout;
    assert!(all.contains("… 3001 more decisions") && all.matches("`n` is").count() == 2000);
}
