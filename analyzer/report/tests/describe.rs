//! From findings to words, with no project and no session.

use std::sync::Arc;

use pathlens_change::{Means, Version, analyze};
use pathlens_ir::Program;
use pathlens_report::{
    Analyzed, FileReport, FunctionReport, Limits, Report, Status, Stowage, describe, merge, parse_report,
};
use pathlens_search::{Budget, Stop};

fn report(source: &str, budget: Budget) -> FunctionReport {
    let program = Arc::new(Program::link(pathlens_c::compile_text(source).into(), []));
    let version = Version { program: &program, function: program.find("f").unwrap() };
    let analysis = analyze(version, &[], Means::new(&budget, &Stop::default(), &Arc::default()));
    let found = Stowage::default().stow(
        Analyzed::new(&program, version.function, analysis),
        Default::default(),
        Default::default(),
    );
    let mut report = describe::alone(&found, &Limits { budget, effort: 1.0, seconds: 60.0 });
    describe::finish(&mut report, &program, None, &[]);
    report
}

#[test]
fn paths_have_their_lines_and_their_tests_in_words() {
    let report = report("int f(int x) {\n if (x == 7)\n  return 1;\n return 2;\n}", Budget::default());
    let paths = report.paths.list();
    assert_eq!((report.status, report.tally()), (Status::Complete, "2 paths".into()));
    assert_eq!((paths[0].example.story(), &paths[0].lines[..]), ("f(x = 7) returns 1".into(), &[2, 3][..]));
    assert_eq!(paths[1].lines, [2, 4]);
}

#[test]
fn a_cut_names_its_limit_its_place_and_its_flag() {
    let source = "unsigned f(unsigned n) {\n while (n > 9) n -= 9;\n return n;\n}";
    let report = report(source, Budget { loop_bound: 2, ..Budget::default() });
    assert_eq!(report.reason.as_deref(), Some("the loop bound of 2 was reached at line 2 (--loop-bound)"));
}

#[test]
fn a_comment_silences_only_the_kind_that_it_names() {
    let faults = |kind| {
        let source = format!("unsigned f(unsigned d) {{\n return 9 / d; // pathlens: ignore {kind}\n}}");
        report(&source, Budget::default()).faults.len()
    };
    assert_eq!([faults("division-by-zero"), faults("null-dereference")], [0, 1]);
}

#[test]
fn its_json_is_read_back_and_a_whole_run_is_no_shard() {
    let functions = vec![report("int f(int x) { return x; }", Budget::default()).into()];
    let whole = Report::new(vec![FileReport { functions, ..FileReport::default() }], false);
    let read = parse_report(&serde_json::to_string(&whole).unwrap()).unwrap();
    assert!(merge(&[read]).unwrap_err().to_string().ends_with("one was not made with --shard"));
}
