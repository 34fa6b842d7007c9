//! What the IR records for a verdict: attributes, positions, fences, and code that it leaves out.

use std::path::Path;
use std::sync::Arc;

use pathlens_c::{Dialect, Disk, Frontend, Options, Toolchain};
use pathlens_ir::{Data, Definition, FENCE, Instruction, Operand, Program, Unit};

use crate::{compile, compile_cleanly, function, symbol};

fn attributes(text: &str) -> String {
    symbol(&compile_cleanly(text), "f").attributes.to_string().trim().to_owned()
}

fn fingerprint(unit: Unit) -> u128 {
    let program = Program::link(Arc::new(unit), []);
    program.fingerprint(program.find("f").unwrap())
}

fn data(unit: &Unit) -> Vec<&Data> {
    let definitions = unit.symbols.iter().map(|symbol| &symbol.definition);
    definitions.filter_map(|it| if let Definition::Data(data) = it { Some(&**data) } else { None }).collect()
}

#[test]
fn attributes_are_merged_over_declarations() {
    for (text, expected) in [
        (
            "int f(int) __attribute__((pure)); [[gnu::const, gnu::leaf]] int f(int x) { return x; }",
            "[const] [leaf]",
        ),
        ("void f(int, char *, ...) __attribute__((__format__(__printf__, (2), 3)));", "[printf(1, 2)]"),
        ("void f(char *, void *) __attribute__((format(gnu_scanf, 1, 0)));", "[scanf(0)]"),
        (
            "__attribute__((access(write_only, 1, 2), access(none, 3))) void f(int *, int, int *);",
            "[writes(0, 1)] [none(2)]",
        ),
        ("__attribute__((format(printf, 4, 5), access(read_only, 9))) void f(char *);", ""),
        (
            "__attribute__((unused, cold, deprecated(\"no\"), visibility(\"hidden\"))) inline void f(void) {}",
            "",
        ),
        (
            "void f(int *) __attribute__((weak, nonnull(0x1), section(\".a\")));",
            "[nonnull(1)] [section(\".a\")] [weak]",
        ),
        ("void f(void) __asm__(\"g\") __attribute__((weak));", "[asm(\"g\")] [weak]"),
        ("#pragma weak g\n#pragma weak f\nvoid f(void);", "[#pragma weak f]"),
        ("#pragma GCC optimize \"wrapv\"\nvoid f(void) {}", "[#pragma GCC optimize \"wrapv\"]"),
        ("_Thread_local _Alignas(8 * 2) int f;", "[aligned(16)] [thread_local]"),
        ("__weak void f(void) __interrupt(3) {}", "[interrupt(3)] [weak]"),
        ("void f(void); __asm__(\"f:\\n\\tret\");", "[assembly(\"f:\\n\\tret\")]"),
    ] {
        assert_eq!(attributes(text), expected, "{text}");
    }
    let unit = compile_cleanly("#include <string.h>\nint f(char *s) { return strlen(s); }");
    assert!(symbol(&unit, "strlen").attributes.to_string().starts_with(" [pure]"));
}

#[test]
fn constructors_are_ordered_and_belong_to_the_data_that_they_reach() {
    let text = "static int v, w; static void set(void) { v = 1; }
        __attribute__((constructor)) void late(void) { set(); }
        __attribute__((constructor(200))) void early(void) { w = 1; }
        int f(void) { return v; }";
    let program = Program::link(Arc::new(compile_cleanly(text)), []);
    let keys = |all: Vec<_>| all.into_iter().map(|at| program.key(at).to_string()).collect::<Vec<_>>();
    assert_eq!(keys(program.constructors()), ["early", "late"]);
    assert_eq!(keys(program.closure(program.find("f").unwrap())), ["f", "v", "late", "set"]);
}

#[test]
fn parameters_and_members_keep_their_promises() {
    let unit = compile_cleanly(
        "typedef int *restrict only; struct s { int n; int a[] __attribute__((counted_by(n))); };
         void f(int n, int *__restrict a, int b[restrict n], int *restrict *c, only d, int e[static n], int g[n + 1]) {}",
    );
    let parameters = function(&unit, "f").parameters.iter();
    let found: Vec<_> = parameters.map(|it| (it.is_restricted, it.length_parameter)).collect();
    let (plain, only) = ((false, None), (true, None));
    assert_eq!(found, [plain, only, (true, Some(0)), plain, only, (false, Some(0)), plain]);
    assert_eq!(unit.types.records[0].fields[1].counted_by.as_deref(), Some("n"));
}

#[test]
fn a_line_is_marked_wherever_it_is_evaluated() {
    let lines = |body: &str| {
        let macros = "#define CAT_(a, b) a ## b\n#define CAT(a, b) CAT_(a, b)\n#define HERE (__LINE__)";
        let unit = compile_cleanly(&format!("{macros}\nlong f(int x) {{ {body} }}"));
        function(&unit, "f")
            .instructions()
            .filter(|it| matches!(it, Instruction::Line { line: 4, .. }))
            .count()
    };
    assert_eq!(lines("return HERE + 1 + CAT(__LINE__, U) + (char)__builtin_LINE() + 4;"), 3);
    assert_eq!(lines("enum { A = __LINE__ }; char a[__LINE__]; return A + sizeof a;"), 0);
    assert_eq!(lines("x = __LINE__; switch (x) { case __LINE__: return 1; } return 0;"), 0);
}

#[test]
fn data_knows_which_bytes_are_positions() {
    let positions = |text: &str| {
        let unit = compile_cleanly(&format!("#define S_(x) #x\n#define S(x) S_(x)\n{text}"));
        let all = data(&unit).into_iter().map(|data| format!("{} {:?}", data.is_position, data.positions));
        all.collect::<Vec<_>>().join(", ")
    };
    assert_eq!(
        positions("void g(char *, char *); void f(void) { g(__FILE__, \"input.c\"); }"),
        "true [0..7], false []"
    );
    assert_eq!(positions("const char *f(void) { return __func__; }"), "true [0..1]");
    assert_eq!(positions("char *f(void) { return __DATE__ __TIME__; }"), "true [0..19]");
    assert_eq!(
        positions("char *f(void) { return __FILE__ \":\" S(__LINE__) \" failed\"; }"),
        "false [0..7, 8..9]"
    );
    assert_eq!(positions("char *f(void) { return S(code __LINE__); }"), "false []");
    assert_eq!(
        positions(
            "struct { int a, b, c; char d[9]; } f = { __LINE__, __LINE__, __LINE__ + 1, __FILE__, .a = 1 };"
        ),
        "false [4..8, 12..19]"
    );
}

#[test]
fn atomic_operations_stand_between_fences() {
    let steps = |body: &str| {
        let unit = compile_cleanly(&format!(
            "#include <stdatomic.h>\natomic_int a; _Atomic(int) b; int n; void f(void) {{ {body}; }}"
        ));
        let step = |instruction: &Instruction| match instruction {
            Instruction::Call(call) if matches!(call.callee, Operand::Symbol(id) if &*unit.symbol(id).name == FENCE) => {
                Some('|')
            }
            Instruction::Load { address: Operand::Slot(_), .. }
            | Instruction::Store { address: Operand::Slot(_), .. } => None,
            Instruction::Load { .. } => Some('r'),
            Instruction::Store { .. } => Some('w'),
            _ => None,
        };
        function(&unit, "f").instructions().filter_map(step).collect::<String>()
    };
    for (body, expected) in [
        ("n = a", "|r|w"),
        ("b = n", "r|w|"),
        ("a++", "|rw|"),
        ("atomic_fetch_add(&a, n)", "r|rw|"),
        ("atomic_fetch_add_explicit(&a, 1, memory_order_relaxed)", "rw"),
        ("__atomic_store_n(&n, 1, __ATOMIC_RELEASE)", "|w|"),
        ("__c11_atomic_store(&a, 1, __ATOMIC_RELEASE)", "|w|"),
        ("__sync_lock_release(&n)", "|w|"),
        ("atomic_thread_fence(memory_order_acquire); __sync_synchronize()", "||"),
    ] {
        assert_eq!(steps(body), expected, "{body}");
    }
}

#[test]
fn an_edit_to_what_the_ir_leaves_out_changes_the_fingerprint() {
    for text in [
        "int f(void) { _Float128 x = EDIT; return x + __LINE__; }",
        "int f(void) { __asm__ goto(\"jmp EDIT\" :::: out); out: return 0; }",
        "int f(void) { int x = ; return EDIT; }",
        "_Float128 g = 1.0L * EDIT; void *f(void) { return &g; }",
    ] {
        let of =
            |edit: &str, above: &str| fingerprint(compile(&format!("{above}{}", text.replace("EDIT", edit))));
        assert_ne!(of("1", ""), of("2", ""), "{text}");
        assert_eq!(of("1", ""), of("1", "/* A comment. */\n"), "{text}");
    }
}

#[test]
fn a_function_that_reads_only_a_table_s_numbers_does_not_depend_on_its_functions() {
    let of = |body: &str, [result, number]: [u8; 2]| {
        fingerprint(compile(&format!(
            "static int g(void) {{ return {result}; }}
            typedef struct {{ int n; union {{ int (*run)(void); long bits; }}; }} row;
            static const row rows[] = {{{{{number}, {{g}}}}, {{0, {{g}}}}}};
            int use(const void *);
            int f(int *i) {{ {body} }}"
        )))
    };
    let numbers = "const row *r = rows + i[0]; if (i[1]) r = rows; i[2] = rows[1].n; return r->n;";
    assert_eq!(of(numbers, [1, 1]), of(numbers, [2, 1]));
    assert_ne!(of(numbers, [1, 1]), of(numbers, [1, 2]));
    for body in [
        "return rows[*i].run();",
        "return use((void *)rows[*i].bits);",
        "return use(&rows[*i].n);",
        "row r = rows[*i]; return r.run();",
        "const row *r = 0; for (;;) { if (r) return r->run(); r = rows; }",
    ] {
        assert_ne!(of(body, [1, 1]), of(body, [2, 1]), "{body}");
    }
}

#[test]
fn the_dialect_is_in_the_fingerprint() {
    let frontend = Frontend::new(Toolchain::host());
    let of = |dialect| {
        let options = Options { dialect, ..Options::default() };
        fingerprint(frontend.compile(Path::new("a.c"), "int f(int x) { return -x; }".into(), &options, &Disk))
    };
    let plain = Dialect::default();
    assert_ne!(of(plain), of(Dialect { wraps: true, ..plain }));
    assert_ne!(of(plain), of(Dialect { aliases_freely: true, ..plain }));
}
