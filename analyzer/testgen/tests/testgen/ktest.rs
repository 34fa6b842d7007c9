//! Inputs as KLEE's files.

use pathlens_explore::Datum;
use pathlens_testgen::{read_ktest, write_ktest};

use crate::Subject;

#[test]
fn a_member_of_an_anonymous_struct_is_at_its_offset() {
    let source = "struct s { char a; struct { char b, c; }; };
        int f(struct s *p) { if (p->c == 7) return 1; return 0; }";
    let subject = Subject::new(source, "f");
    let path = subject.exploration.paths.iter().find(|path| path.condition.contains("== 7")).unwrap();
    let seed = read_ktest(&write_ktest(&subject.program, "f", &path.tests[0])).unwrap();
    assert_eq!(Vec::from_iter(seed.0), [("p".into(), Datum::Text(vec![0, 0, 7]))]);
}
