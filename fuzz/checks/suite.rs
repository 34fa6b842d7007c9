//! The updater of test files, on a file that a person has done anything to.

use std::sync::LazyLock;

use pathlens_c::decode;
use pathlens_testgen::{Finish, Framework, Suite, applied};

use super::subject::{C, MINI, MINI_TEXT, Subject};

/// What to do to a file's tests, in turn.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Keep,
    Repair,
    Remove,
}

/// Whatever is added, repaired or removed, no text that a person wrote is lost, and the file opens again.
pub fn check(bytes: &[u8]) {
    let text = decode(bytes);
    for subject in [&*C, &*MINI] {
        for steps in [&[Step::Keep][..], &[Step::Repair, Step::Remove], &[Step::Remove, Step::Repair]] {
            if let Some(updated) = update(subject, &text, Framework::Plain, steps) {
                assert!(
                    open(subject, &updated, Framework::Plain).is_some(),
                    "it no longer opens:\n{updated}"
                );
            }
        }
    }
}

/// The files that pathlens writes, for Mini and for each framework.
pub fn seeds() -> Vec<Vec<u8>> {
    let frameworks =
        ["plain", "unity", "cmocka", "criterion", "check", "ceedling"].map(|name| name.parse().unwrap());
    let files = frameworks.map(|framework| (&*C, "", framework)).into_iter();
    let written = (files.chain([(&*MINI, MINI_TEXT, Framework::Plain)]))
        .map(|(subject, text, framework)| update(subject, text, framework, &[Step::Keep]).unwrap());
    written
        .flat_map(|text| ["\n", "\r\n", "\r"].map(|ending| text.replace('\n', ending)))
        .map(String::into_bytes)
        .collect()
}

fn open<'a>(subject: &'a Subject, text: &str, framework: Framework) -> Option<Suite<'a>> {
    let (program, destination) = (&subject.program, subject.destination());
    if destination.test_file == destination.source_file {
        Suite::open_blocks(program, destination, text, true).ok()
    } else {
        Suite::open(program, destination, text, framework).ok()
    }
}

/// Takes the steps, and adds a test for every path. `None` if the file is refused.
fn update(subject: &Subject, text: &str, framework: Framework, steps: &[Step]) -> Option<String> {
    let mut suite = open(subject, text, framework)?;
    suite.migrate();
    let tests = suite.tests().to_vec();
    for ((old, step), case) in tests.iter().zip(steps.iter().cycle()).zip(subject.cases().cycle()) {
        suite.seed(old, subject.function);
        match (step, suite.write(&case)) {
            (Step::Keep, Ok(new)) if suite.holds(old, &case, &new) => suite.keep(old, new),
            (Step::Keep, _) => {}
            (Step::Repair, Ok(new)) => suite.replace(old, new),
            _ => suite.remove(old),
        }
    }
    let written = subject.cases().filter_map(|case| suite.write(&case).ok()).collect();
    suite.add(written);
    let edits =
        suite.edits(Finish { mends: steps != [Step::Keep], links: false, lists_members: true }).ok()?;
    assert!(edits.windows(2).all(|pair| pair[0].0.end <= pair[1].0.start), "edits overlap: {edits:?}");
    for (bytes, _) in &edits {
        assert!(is_generated(&text[bytes.clone()]), "this is lost: {:?}", &text[bytes.clone()]);
    }
    Some(applied(text, &edits))
}

/// Whether it is blank, a statement that runs a test, or a mark and code that pathlens wrote, however that is spaced.
fn is_generated(text: &str) -> bool {
    static WRITTEN: LazyLock<String> = LazyLock::new(|| squeezed(&decode(&seeds().concat())));
    let text = squeezed(text);
    if let Some(name) = text
        .strip_prefix("PL_RUN(")
        .or(text.strip_prefix("PL_RUN_FRESH("))
        .and_then(|rest| rest.strip_suffix(");"))
    {
        return !name.contains([';', '(', ')']);
    }
    let code = text.strip_prefix("/*pathlens:").and_then(|rest| rest.split_once("*/"));
    text.is_empty() || code.is_some_and(|(_, code)| WRITTEN.contains(&format!("*/{code}")))
}

fn squeezed(text: &str) -> String {
    text.replace(|letter: char| letter.is_whitespace() || letter == '\u{feff}', "")
}
