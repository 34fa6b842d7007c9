//! What the IR says beyond the results of running it.

use insta::assert_snapshot;
use pathlens_ir::{Instruction, Operand, Terminator};

use crate::{compile_cleanly, function};

fn text_of_f(source: &str) -> String {
    let unit = compile_cleanly(source);
    unit.symbol_text(unit.symbol_ids().find(|id| &*unit.symbol(*id).name == "f").unwrap())
}

/// The source text of each instruction that `picks`.
fn quoted(source: &str, picks: fn(&Instruction) -> bool) -> Vec<&str> {
    let unit = compile_cleanly(source);
    let function = function(&unit, "f");
    let all = function.blocks.iter().flat_map(|block| &block.instructions);
    let spans =
        all.filter(|(instruction, _)| picks(instruction)).map(|(_, origin)| function.source.span_of(*origin));
    spans.map(|span| &source[span.start as usize..span.end as usize]).collect()
}

#[test]
fn variables_and_temporaries() {
    assert_snapshot!(text_of_f("int f(char c, int x) { int y; c += x; y = x + (x = 1, 2); return y++; }"));
}

#[test]
fn scopes_end_on_every_way_out() {
    assert_snapshot!(text_of_f(
        "void f(int n) { while (1) { int a[1]; if (n) break; { int b[1]; if (n) continue; goto out; } } out:; }"
    ));
}

#[test]
fn cases_that_share_a_target_are_one_arm() {
    assert_snapshot!(text_of_f(
        "int f(int n) { switch (n) { case 1: default: n++; case -1: case 3 ... 5: return 1; case 2:; } return n; }"
    ));
}

#[test]
fn constants_that_fault_are_not_folded() {
    let source = "int f(void) { return (2147483647 + 1) + 2 * 3 + 1 / 0 + (1 << 31) + (1u << 31); }";
    let has_constants = |instruction: &Instruction| {
        instruction.operands().iter().all(|operand| matches!(operand, Operand::Constant(_)))
    };
    assert_eq!(quoted(source, has_constants), ["2147483647 + 1", "1 / 0", "1 << 31"]);
}

#[test]
fn indices_are_checked_when_elements_are_used() {
    let source = "struct s { int a[1], b[2], last[1]; }; int m[2][3];
        int *f(struct s *s, int *p, int i) { s->a[i] = s->b[i] + s->last[i] + p[i] + m[i][2]; p = m[i]; return &s->b[2]; }";
    let checks = quoted(source, |instruction| matches!(instruction, Instruction::CheckIndex { .. }));
    assert_eq!(checks, ["s->a[i]", "s->b[i]", "m[i]", "m[i][2]"]);
}

#[test]
fn pointers_are_viewed_as_other_complete_types() {
    let source = "struct hidden; void f(void *v, int *i) {
        char *c = v; const int *same = i; struct hidden *h = v; v = i; long *null = 0; c = (char *)i; }";
    assert_eq!(
        quoted(source, |instruction| matches!(instruction, Instruction::View { .. })),
        ["v", "(char *)i"]
    );
}

#[test]
fn what_is_not_lowered_cuts_only_its_own_path() {
    for (statement, reason) in [
        ("__asm__ goto(\"nop\" :::: out); out:;", "inline assembly that may jump"),
        ("_Float128 d = n;", "value of type `_Float128`"),
        ("_Complex float z = n;", "value of type `_Complex float`"),
        ("__builtin_cpu_init();", "call to `__builtin_cpu_init`"),
    ] {
        let unit = compile_cleanly(&format!("int f(int n) {{ if (n) {{ {statement} }} end: return 1; }}"));
        let ends: Vec<_> = function(&unit, "f").blocks.iter().map(|block| &block.terminator.0).collect();
        assert!(
            matches!(ends[1], Terminator::Unsupported(what) if &**what == reason),
            "{statement} {ends:?}"
        );
        assert!(matches!(ends.last(), Some(Terminator::Return(_))), "{statement}");
    }
}
