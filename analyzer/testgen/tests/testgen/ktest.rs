//! Inputs as KLEE's files.

use pathlens_search::{Datum, Seed};
use pathlens_testgen::{read_ktest, write_ktest};

use crate::Subject;

#[test]
fn a_member_of_an_anonymous_struct_is_at_its_offset() {
    let source = "struct s { char a; struct { char b, c; }; };
        int f(struct s *p) { if (p->c == 7) return 1; return 0; }";
    let subject = Subject::new(source, "f");
    let path =
        subject.exploration.paths.iter().find(|path| path.condition.to_string().contains("== 7")).unwrap();
    let seed = read_ktest(&write_ktest(&subject.program, "f", &path.tests[0])).unwrap();
    assert_eq!(seed, Seed::spelled([("p".into(), Datum::Text(vec![0, 0, 7]))]));
}

#[test]
fn objects_are_in_the_order_of_the_parameters_and_then_of_reading() {
    let source = "int late, early; void set(void) { late = early = 1; }
        int f(int z, short *unread, char *p, int a) {
        if (late && early && *p == 3 && a > z) return unread != 0; return 2; }";
    let subject = Subject::new(source, "f");
    let is_whole =
        |path: &&pathlens_search::Path| path.tests[0].outcome.returned[0].value == Datum::Signed(1);
    let path = subject.exploration.paths.iter().find(is_whole).unwrap();
    let bytes = write_ktest(&subject.program, "f", &path.tests[0]);
    let objects = ["z", "unread", "p", "a", "late", "early"];
    let places = objects.map(|name| {
        let named = [&[0, name.len() as u8], name.as_bytes(), &[0; 3]].concat();
        bytes.windows(named.len()).position(|window| window == named).expect(name)
    });
    assert!(places.is_sorted(), "{places:?}");
}
