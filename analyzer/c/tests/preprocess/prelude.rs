//! The cache of leading includes: when it is used, and that it changes no result.

use std::io;
use std::path::Path;
use std::sync::Arc;

use pathlens_c::token::Preprocessed;
use pathlens_c::{Define, Disk, Files, Preprocessor, Toolchain, limits};

use crate::support::{Fixture, texts};

const HEADERS: &str = "//- inc/a.h\n#define A 1\nint a = __COUNTER__;\n//- inc/name.h\n__BASE_FILE__\n";

fn fixture(main: &str) -> Fixture {
    let mut fixture = Fixture::new(&format!("{main}{HEADERS}"));
    fixture.options.include_dirs = vec![fixture.path("inc")];
    fixture
}

/// Asserts whether the prelude outlasts an edit, and that the result is the one from cold.
#[track_caller]
fn check(main: &str, edit: impl FnOnce(&mut Fixture), is_reused: bool) {
    let mut fixture = fixture(main);
    let before = fixture.run();
    edit(&mut fixture);
    let after = fixture.run();
    assert_eq!(Arc::ptr_eq(&before.prelude, &after.prelude), is_reused);
    fixture.preprocessor = Preprocessor::new(Toolchain::host());
    assert_eq!(format!("{after:?}"), format!("{:?}", fixture.run()));
}

#[test]
fn edits_below_the_includes_reuse_it() {
    let edit =
        |fixture: &mut Fixture| fixture.write("main.c", "#include <a.h>\n#define B 2\nA B __COUNTER__");
    check("#include <a.h>\n#undef A\nA __COUNTER__\n", edit, true);
}

#[test]
fn comments_among_the_includes_reuse_it_and_move_its_spans() {
    let main = "#ifndef GUARD\n#define GUARD\n#define X_IMPLEMENTATION\n#if 0\n#define Z\n#endif\n#include \"gone.h\"\n\
        #if 1 +\n#endif\n#include <a.h>\n#ifdef _WIN32\n#include <windows.h>\nskipped\n#endif\nA __LINE__\n";
    let commented = format!("/* é\n */ {}", main.replace('\n', " // note\r\n\n  "));
    check(main, |fixture| fixture.write("main.c", &commented), true);
    check(&commented, |fixture| fixture.write("main.c", main), true);
}

#[test]
fn whatever_it_was_made_from_renews_it() {
    let main = "#define X 1\n#include \"a.h\"\n#include \"gone.h\"\nA X\n";
    check(main, |fixture| fixture.write("main.c", &main.replace('1', "2")), false);
    check(main, |fixture| fixture.write("inc/a.h", "#define A 2"), false);
    check(main, |fixture| fixture.write("a.h", "#define A 3"), false);
    check(main, |fixture| fixture.write("inc/gone.h", "found"), false);
    check(main, |fixture| std::fs::remove_file(fixture.path("inc/a.h")).unwrap(), false);
    check(main, |fixture| fixture.options.defines.push(Define::Set("Y".into())), false);
}

#[test]
fn one_that_depends_on_the_main_files_place_is_not_kept() {
    let main = "#if __LINE__ == 1\n#include <a.h>\n#endif\nA\n";
    check(main, |fixture| fixture.write("main.c", &format!("\n{main}")), false);
    check("#include <name.h>\n", |_| {}, false);
}

#[test]
fn the_users_headers_come_from_files_and_the_systems_from_disk() {
    struct Buffer;
    impl Files for Buffer {
        fn read(&self, path: &Path) -> io::Result<Arc<str>> {
            if path.ends_with("inc/a.h") {
                Ok("#define A unsaved".into())
            } else {
                Err(io::ErrorKind::NotFound.into())
            }
        }
    }
    let fixture = fixture("");
    let run = |files: &dyn Files| -> Preprocessed {
        let text = "#include <a.h>\n#include <stdbool.h>\nA true".into();
        fixture.preprocessor.run(&fixture.path("main.c"), text, &fixture.options, files)
    };
    let saved = run(&Disk);
    assert_eq!(texts(&run(&Buffer)), ["unsaved", "1"]);
    assert!(Arc::ptr_eq(&saved.prelude, &run(&Disk).prelude));
}

#[test]
fn the_cache_is_bounded() {
    let main = "#include <a.h>\n";
    let fill = |fixture: &mut Fixture| {
        for count in 0..limits::PRELUDES {
            fixture.write("main.c", &format!("#define N {count}\n{main}"));
            fixture.run();
        }
        fixture.write("main.c", main);
    };
    check(main, fill, false);
}
