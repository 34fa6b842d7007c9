//! `--format sarif`, against the schema that the crate serde-sarif carries.

use std::process::Command;

use serde_json::{Value, json};

use super::DAYS;
use crate::support::libraries::crate_folder;
use crate::support::{Project, Run, items, run_in};

/// The log's one run, once the log has proved valid.
pub(super) fn validated(run: &Run) -> Value {
    let scratch = Project::new(&[("log.json", &run.stdout)]);
    let mut validator = Command::new("/usr/bin/python3");
    validator.args(["-m", "jsonschema", "--instance"]).arg(scratch.path("log.json"));
    let verdict = Run::of(validator.arg(crate_folder("serde-sarif").join("src/schema.json")));
    assert_eq!(verdict.status, 0, "{}", verdict.stderr);
    let run = run.json()["runs"][0].clone();
    for result in items(&run["results"]) {
        let index = result["ruleIndex"].as_u64().unwrap() as usize;
        assert_eq!(run["tool"]["driver"]["rules"][index]["id"], result["ruleId"]);
    }
    run
}

#[test]
fn a_fault_has_a_place_a_flow_and_a_lasting_fingerprint() {
    let project = Project::new(&[("src/my days[1].c", DAYS), ("src/broken.c", "int f( {\n")]);
    project.commit();
    let check = || run_in(&project.path("src"), "check . absent.c --format sarif");
    let run = validated(&check());
    let result = &run["results"][0];
    assert_eq!((&result["ruleId"], &result["level"]), (&json!("out-of-bounds"), &json!("warning")));
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"], json!({"uri": "src/my%20days%5B1%5D.c", "uriBaseId": "%SRCROOT%"}));
    assert_eq!(place["region"]["startLine"], 5);
    assert_eq!(items(&result["codeFlows"][0]["threadFlows"][0]["locations"]).len(), 3);
    let invocation = &run["invocations"][0];
    let notifications = invocation["toolExecutionNotifications"].to_string();
    assert_eq!(invocation["executionSuccessful"], true);
    assert!(notifications.contains("src/broken.c") && notifications.contains("absent.c"), "{notifications}");

    project.write("src/my days[1].c", &format!("// Moved.\n\n{DAYS}"));
    assert_eq!(check().json()["runs"][0]["results"][0]["partialFingerprints"], result["partialFingerprints"]);
}

#[test]
fn a_diff_tells_what_the_change_brought() {
    let project =
        Project::new(&[("days.c", &DAYS.replace("> 12", "> 11")), ("gone.c", "int g(void) { return 1; }\n")]);
    project.commit();
    project.write("days.c", &DAYS.replace("-1", "-2"));
    project.git("rm gone.c");
    let printed = project.run("diff --git HEAD --format sarif");
    let run = validated(&printed);
    let has = |rule: &str| {
        items(&run["results"]).iter().any(|it| it["ruleId"] == rule && it["baselineState"] == "new")
    };
    assert!(["out-of-bounds", "invalid-path", "removed-path"].into_iter().all(has), "{run}");
    assert_eq!(printed.status, 1);
}
