//! The facts about small C files.

use pathlens_flow::{Effects, Flow, Reach, Span, Touch};
use pathlens_ir::{Instruction, Operand, Program, Purity, SymbolRef, TypeRef};

fn program(text: &str) -> Program {
    Program::link(pathlens_c::compile_text(text).into(), [])
}

fn holds(fact: fn(&Flow, SymbolRef) -> bool, code: &str) -> bool {
    let program =
        program(&format!("#include <string.h>\nstatic int g; void out(int *); void tick(void); {code}"));
    fact(&Flow::new(&program), program.find("g").unwrap())
}

/// Those of the first call in `f`.
fn effects(text: &str) -> Effects {
    let program = program(text);
    let blocks = &program.function(program.find("f").unwrap()).unwrap().blocks;
    let mut code = blocks.iter().flat_map(|block| &block.instructions);
    let call =
        code.find_map(|(it, _)| if let Instruction::Call(call) = it { Some(call) } else { None }).unwrap();
    let Operand::Symbol(id) = call.callee else { panic!("an indirect call") };
    let types: Vec<_> = call.arguments.iter().map(|(_, id)| TypeRef { unit: 0, id: *id }).collect();
    Effects::of_call(&program, Some(SymbolRef { unit: 0, id }), &types)
}

#[test]
fn an_address_escapes_only_where_it_may_be_kept() {
    let escapes = |code| holds(|flow, at| flow.has_escaped(at), code);
    assert!(escapes("void f(void) { out(&g); }"));
    assert!(escapes("int *f(int k) { int *p = k ? &g : 0; return p; }"));
    assert!(escapes("int *table[] = {&g};"));
    assert!(escapes("void f(void) { out(memset(&g, 0, 4)); }"));
    assert!(!escapes("int f(void) { int *p = &g; return *p; }"));
    assert!(!escapes("void f(void) { memset(&g, 0, 4); }"));
}

#[test]
fn a_global_is_live_if_some_read_may_come_first() {
    let is_live = |code| holds(|flow, at| flow.is_live(at), code);
    assert!(is_live("int f(void) { return g++; }"));
    assert!(is_live("int f(int k) { if (k) g = 1; return g; }"));
    assert!(is_live("int f(void) { g = 1; tick(); return g; }"));
    assert!(!is_live("int f(int k) { if (k) g = 1; else g = 2; return g; }"));
    assert!(!is_live("void f(int k) { g = k; }"));
}

#[test]
fn the_outside_touches_a_static_through_what_it_can_call() {
    let program = program(
        "static int a, b; static void set(void) { a = b; } void api(void) { set(); } int main(void) { b = 1; }",
    );
    let (flow, at) = (Flow::new(&program), |name| program.find(name).unwrap());
    assert_eq!(flow.touch_by_callbacks(at("a")), Touch { reads: false, writes: true });
    assert_eq!(flow.touch_by_callbacks(at("b")), Touch { reads: true, writes: false });
    assert_eq!(flow.touch(at("main"), at("a")), Touch::default());
}

#[test]
fn the_table_serves_only_the_librarys_own_functions() {
    let call = "void f(char *b) { write(1, b, 4); }";
    let library = effects(&format!("#include <unistd.h>\n{call}"));
    assert_eq!((library.reach, library.arguments[1].span), (Reach::Arguments, Span::Counted(2, None)));
    let own = effects(&format!("int write(int, void *, int); {call}"));
    assert_eq!(
        (own.reach, own.arguments[1].span, own.arguments[1].keeps),
        (Reach::Callbacks, Span::Whole, true)
    );
}

#[test]
fn attributes_narrow_a_call() {
    let with = |attribute| {
        effects(&format!("__attribute__(({attribute})) int g(char *, ...); void f(char *s) {{ g(s, s); }}"))
    };
    assert_eq!((with("const").reach, with("const").arguments[0].span), (Reach::Arguments, Span::Nothing));
    assert_eq!((with("pure").purity, with("pure").arguments[0].writes), (Purity::Pure, false));
    assert_eq!(with("format(printf, 1, 2)").arguments[1].span, Span::Text);
    assert!(!with("access(read_only, 1)").arguments[0].writes);
    assert_eq!(with("leaf").reach, Reach::Escaped);
}
