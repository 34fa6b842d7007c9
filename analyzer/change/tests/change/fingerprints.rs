//! Which edits make a function run again.

use crate::{subject, versions};

fn is_rerun(fixture: &str) -> bool {
    let [old, new] = versions(fixture);
    old.fingerprint(subject(&old)) != new.fingerprint(subject(&new))
}

#[test]
fn an_edit_out_of_reach_changes_nothing() {
    for fixture in [
        "«|/* a note */\n\n» int f(int x) { return «x|  x»; }",
        "«|struct t { long n; } t; char *h(void) { return \"h\"; }» struct s { struct s *next; };
         int g(struct s *p) { return !p->next; } char *f(struct s *p) { return g(p) ? \"a\" : 0; }",
        "int f(void) { return 1; } int g(void) { return f() + «1|2»; }",
    ] {
        assert!(!is_rerun(fixture), "{fixture}");
    }
}

#[test]
fn an_edit_to_anything_it_reaches_does() {
    for fixture in [
        "int h(void) { return «1|2»; } int g(void) { return h(); } int f(void) { return g(); }",
        "const int t[] = {1, «2|3»}; int f(int i) { return t[i]; }",
        "int g; int f(void) { return g; } «|void set(void) { g = 1; }»",
        "struct t { «int|long» n; }; struct s { struct s *next; struct t *t; }; int f(struct s *p) { return !p; }",
        "int f(int «a|b») { return «a|b»; }",
        "int g(void)«;|{ return 0; }» int f(void) { return g(); }",
        "char *f(void) { return \"«a|b»\"; }",
    ] {
        assert!(is_rerun(fixture), "{fixture}");
    }
}
