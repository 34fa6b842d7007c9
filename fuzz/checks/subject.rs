//! Two small programs and their paths, to write tests for.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use pathlens_c::{Disk, Frontend, Options, Toolchain};
use pathlens_ir::{Program, SymbolRef, Target, Unit};
use pathlens_search::{Request, explore};
use pathlens_testgen::{Case, Destination};

/// It needs a stub, a global and an exit, so that its tests share some code.
pub(super) static C: LazyLock<Subject> = LazyLock::new(|| {
    let text = "int sense(int); void exit(int); extern int total;
        int f(int x, const char *name) {
            if (x == 7) exit(2);
            if (name[0] == 'a') return sense(x) > 3;
            return total = x;
        }";
    let frontend = Frontend::new(Toolchain::built_in(Target::x86_64()));
    Subject::new(
        frontend.compile(Path::new("a.c"), text.into(), &Options::default(), &Disk),
        "tests/test_a.c",
    )
});

pub(super) static MINI: LazyLock<Subject> =
    LazyLock::new(|| Subject::new(pathlens_mini::compile(Path::new("a.mini"), MINI_TEXT.into()), "a.mini"));

pub(super) const MINI_TEXT: &str = "fn f(x: int, a: [int; 2]) -> int {
    if x == 7 { return a[1]; } else if a[0] > x { return 1; }
    return 0;
}

test \"mine\" { assert f(7, [1, 2]) == 2; }
";

pub(super) struct Subject {
    pub(super) program: Program,
    pub(super) function: SymbolRef,
    paths: Vec<pathlens_search::Path>,
    test_file: &'static str,
}

impl Subject {
    fn new(unit: Unit, test_file: &'static str) -> Self {
        assert_eq!(unit.problems, []);
        let program = Program::link(Arc::new(unit), []);
        let function = program.find("f").unwrap();
        let paths = explore(&Request::new(&program, function), &Arc::default()).paths;
        assert!(paths.len() >= 3);
        Self { program, function, paths, test_file }
    }

    pub(super) fn cases(&self) -> impl Iterator<Item = Case<'_>> + Clone {
        self.paths.iter().map(|path| Case { program: &self.program, function: self.function, path })
    }

    pub(super) fn destination(&self) -> Destination<'_> {
        let source_file = &self.program.units()[0].files[0].path;
        Destination { test_file: Path::new(self.test_file), source_file, flags: &[] }
    }
}
