//! The survey's targets, on a few files of each library.

use crate::support::libraries::libraries;
use crate::support::tally::Tally;
use crate::support::{NO_HURRY, function};

fn assert_on_target(library: &str, files: &[&str]) {
    let budget = ["--max-paths", "48", "--timeout", NO_HURRY];
    let library = libraries().into_iter().find(|found| found.name == library).unwrap();
    let mut tally = Tally::default();
    for name in files {
        tally.add(library.files.iter().find(|file| file.path.ends_with(name)).unwrap(), &budget);
    }
    assert_eq!(tally.failures, [""; 0]);
    assert!(tally.percent_with_path() >= 95.0, "{:?}", tally.reasons);
    assert!(tally.percent_reached() >= 60.0, "{}", tally.percent_reached());
    assert!(tally.alarms_per_hundred() <= 3.0, "{:?}", tally.alarms);
}

#[test]
fn stb_is_reached_and_quiet() {
    assert_on_target("stb", &["stb_rect_pack.h", "stb_c_lexer.h"]);
}

#[test]
fn zlib_is_reached_and_quiet() {
    assert_on_target("zlib", &["gzlib.c", "zutil.c"]);
}

#[test]
fn lua_is_reached_and_quiet() {
    assert_on_target("lua", &["lstring.c", "lzio.c"]);
}

/// Each function here runs much of the interpreter, through a struct that its own file cannot see into.
#[test]
fn lua_is_reached_through_its_other_files() {
    assert_on_target("lua", &["lutf8lib.c"]);
}

#[test]
fn bzip2_is_reached_and_quiet() {
    assert_on_target("bzip2", &["huffman.c"]);
}

#[test]
fn inflate_gets_past_its_state_check() {
    let zlib = libraries().into_iter().find(|library| library.name == "zlib").unwrap();
    let file = zlib.files.iter().find(|file| file.path.ends_with("inflate.c")).unwrap();
    let budget = ["--function", "inflate", "--max-paths", "100", "--timeout", NO_HURRY];
    let report = Tally::default().add(file, &budget);
    // Fewer than ten sides lie before the check.
    let reached = function(&report, "inflate")["branches"]["reached"].as_u64().unwrap();
    assert!(reached > 100, "{reached}");
}
