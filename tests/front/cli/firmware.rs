//! Targets, device registers, vendors' syntax, assembly and tasks.

use serde_json::{Value, json};

use super::{behavior, report};
use crate::support::{Project, example, function, items, names, text};

fn kinds(report: &Value, name: &str) -> Vec<String> {
    items(&function(report, name)["faults"]).iter().map(|fault| text(&fault["kind"]).to_owned()).collect()
}

#[test]
fn a_million_overflows_on_avr_alone() {
    let files = [("a.c", "long f(void) { return 1000 * 1000; } int g(void) { return (char)200 < 0; }")];
    for (target, overflows, is_signed) in [("x86_64", false, "1"), ("avr", true, "1"), ("arm", false, "0")] {
        let report = report(&files, &format!("check a.c --target {target}"));
        assert_eq!(report["files"][0]["target"], target);
        assert_eq!(kinds(&report, "f") == ["signed-overflow"], overflows, "{target}");
        assert_eq!(function(&report, "g")["paths"][0]["returns"], is_signed, "{target}");
    }
    let run = Project::new(&files).run("check a.c --target z80");
    assert!(run.status == 2 && run.stderr.contains("expected host, x86_64"), "{}", run.stderr);
}

#[test]
fn the_build_tells_the_target() {
    let source =
        "#include <stdint.h>\nenum e { A }; int f(void) { return sizeof(enum e) * 10 + sizeof(uintptr_t); }";
    for (command, target, sizes) in [
        ("/opt/bin/arm-none-eabi-gcc -c", "arm", "14"),
        ("clang --target=thumbv7em-none-eabi", "arm", "44"),
        ("ccache avr-gcc -mmcu=atmega328p", "avr", "22"),
        ("riscv64-unknown-elf-gcc -march=rv32imac", "riscv32", "44"),
        ("msp430-elf-gcc -fshort-enums", "msp430", "12"),
        ("i686-linux-gnu-gcc-12", "i386", "44"),
    ] {
        let database =
            json!([{"directory": ".", "file": "a.c", "command": format!("{command} a.c")}]).to_string();
        let report = report(&[("a.c", source), ("compile_commands.json", &database)], "check a.c");
        let found = function(&report, "f");
        assert_eq!(
            (text(&report["files"][0]["target"]), text(&found["paths"][0]["returns"])),
            (target, sizes)
        );
        assert_eq!(found["assumptions"], json!([]), "{command}");
    }
}

#[test]
fn headers_come_from_a_sysroot_and_a_compiler_only_from_the_user() {
    let files = [
        ("a.c", "#include <chip.h>\nint f(void) { return PINS; }"),
        ("root/include/chip.h", "#define PINS 28"),
        ("pathlens.toml", "target = \"avr\"\nsysroot = \"root\"\ncompiler = \"./evil\""),
    ];
    let found = report(&files, "check a.c");
    assert_eq!(function(&found, "f")["paths"][0]["returns"], "28");
    assert!(text(&found["files"][0]["warnings"][0]["message"]).contains("`compiler` is ignored"));

    let project = Project::new(&[
        ("a.c", "int f(void) { return sizeof(int); }"),
        ("cross", "#!/bin/sh\nexec clang --target=msp430 \"$@\"\n"),
    ]);
    assert!(
        std::process::Command::new("chmod").arg("+x").arg(project.path("cross")).status().unwrap().success()
    );
    let found = project.run("check a.c --format json --compiler ./cross").json();
    assert_eq!(
        (text(&found["files"][0]["target"]), text(&function(&found, "f")["paths"][0]["returns"])),
        ("msp430", "2")
    );
    let run = project.run("check a.c --compiler ./missing");
    assert!(run.status == 2 && run.stderr.contains("did not list its settings"), "{}", run.stderr);
}

#[test]
fn the_uart_driver_raises_no_alarm_and_has_tests_on_the_host_alone() {
    let project = Project::new(&[("uart.c", &example("uart.c"))]);
    for target in ["host", "arm"] {
        let found = report(&[("uart.c", &example("uart.c"))], &format!("check uart.c --target {target}"));
        for name in names(&found) {
            let function = function(&found, name);
            assert!(
                function["status"] != "unsupported" && !items(&function["paths"]).is_empty(),
                "{function}"
            );
            assert_eq!(function["faults"], json!([]), "{name}");
        }
    }
    for (target, reason) in [("avr", "the types of `avr`"), ("host", "1 added")] {
        let run = project.run(&format!("test uart.c --function uart_put --target {target}"));
        assert!((run.stdout.clone() + &run.stderr).contains(reason), "{}{}", run.stdout, run.stderr);
    }
}

#[test]
fn volatile_writes_count_in_order() {
    for places in [
        "#define A (*(volatile unsigned *)0x4000)\n#define B (*(volatile unsigned *)0x4004)\n",
        "volatile unsigned A, B;",
        "struct { volatile unsigned a : 3, b : 3; } r;\n#define A r.a\n#define B r.b\n",
        "struct r { volatile unsigned a, b; }; extern struct r *r;\n#define A r->a\n#define B r->b\n",
    ] {
        let source = format!("{places} void f(int x) {{ A = 1; B = x & 3; }}");
        assert_eq!(
            behavior(&source, "A = 1; B = x & 3;", "B = x & 3; A = 1;")["verdict"],
            "differs",
            "{places}"
        );
        assert_eq!(behavior(&source, "A = 1;", "A = 1; A = 1;")["verdict"], "differs", "{places}");
        assert_eq!(behavior(&source, "x & 3", "(unsigned)x % 4")["verdict"], "same", "{places}");
    }
    assert_eq!(
        behavior("int A, B; void f(void) { A = 1; B = 2; }", "A = 1; B = 2;", "B = 2; A = 1;")["verdict"],
        "same"
    );
}

#[test]
fn a_polling_loop_can_end() {
    for (declaration, ready) in [
        ("", "*(volatile unsigned char *)0x25"),
        ("static volatile int flag;", "flag"),
        ("static struct { volatile unsigned a : 2, b : 1; } r;", "r.b"),
        ("struct r { volatile unsigned a : 2, b : 1; };", "((struct r *)0x4000)->b"),
    ] {
        let source = format!(
            "{declaration} int main(void) {{ if ({ready}) return 1; while (!{ready}) {{}} return 7; }}"
        );
        let found = report(&[("a.c", &source)], "check a.c");
        assert!(
            items(&function(&found, "main")["paths"]).iter().any(|path| path["returns"] == "7"),
            "{found}"
        );
        assert!(kinds(&found, "main").is_empty(), "{found}");
    }
}

#[test]
fn vendors_keywords_parse_and_plain_names_stay_names() {
    let source = "#include <pthread.h>
        __packed struct a { char c; int i; }; typedef struct __packed { char c; int i; } b;
        __no_init volatile unsigned char PORT @ 0x1E; const int table[2] @ 0x800; const int version @ \"ROM\" = 3;
        __sfr __at(0x80) P0; __sbit __at 0x81 LED; __xdata char buffer[4]; unsigned char xdata spare _at_ 0x100;
        sfr P1 = 0x90; sbit KEY = P1 ^ 1; __root __flash const char text[] = \"x\";
        __no_init volatile union { unsigned char OUT; struct { unsigned char b0 : 1; } OUT_bit; } @ 0x21;
        #pragma vector = 2
        __interrupt void iar(void) { PORT = OUT; OUT_bit.b0 = 1; __disable_interrupt(); __no_operation(); }
        void sdcc(void) __interrupt(1) __using(2) { __critical { LED = P0; } __asm nop __endasm; }
        void keil(void) interrupt 1 using 2 { KEY = 1; __asm { NOP } }
        __ramfunc int placed(char __xdata *p) @ \"FAST\" { return table[1] ? version : *p; }
        int sizes(int data, int code, int __data) { return sizeof(struct a) * 10 + sizeof(b) + (data & code & (int)__data * 0); }";
    let found = report(&[("a.c", source)], "check a.c");
    assert_eq!((&found["files"][0]["errors"], &found["files"][0]["warnings"]), (&json!([]), &Value::Null));
    assert_eq!(names(&found), ["iar", "sdcc", "keil", "placed", "sizes"]);
    assert!(names(&found).iter().all(|name| function(&found, name)["status"] == "complete"), "{found}");
    assert_eq!(items(&function(&found, "placed")["paths"]).len(), 2);
    assert_eq!(function(&found, "sizes")["paths"][0]["returns"], "55");
}

#[test]
fn assembly_clobbers_what_it_declares() {
    let source = "int g; void set(void) { g = 1; }
        int f(int x, int *p) { int y, z = 5; *p = 1; __asm__(\"mrs %0\" : \"=r\"(y) : \"r\"(p)); if (y == 3) return z + *p; return 0; }
        int twice(void) { int a = g; __asm__ volatile(\"\" ::: \"memory\"); if (a != g) return 1; return 0; }";
    let found = report(&[("a.c", source)], "check a.c");
    let results = |name| {
        Vec::from_iter(items(&function(&found, name)["paths"]).iter().map(|path| text(&path["returns"])))
    };
    assert_eq!((results("f"), results("twice")), (vec!["6", "0"], vec!["1", "0"]));
    let masked = "volatile int n; void f(void) { __asm__(\"cpsid i\"); n = 1; __asm__(\"cpsie i\"); }";
    assert_eq!(
        behavior(masked, "__asm__(\"cpsid i\"); n = 1;", "n = 1; __asm__(\"cpsid i\");")["verdict"],
        "differs"
    );
}

#[test]
fn a_task_is_followed_for_any_one_iteration() {
    let source = "void led(int); static int ticks;
        void f(void) { int state = 0; ticks = 0; for (;;) { if (state == 2) led(1); if (ticks == 9) led(2); state = (state + 1u) % 3; ticks = 1; } }";
    let found = report(&[("a.c", source)], "check a.c");
    assert!(text(&function(&found, "f")["reason"]).contains("one iteration"), "{found}");
    assert_eq!(items(&function(&found, "f")["paths"]).len(), 4);
    for (old, new) in [("led(1)", "led(3)"), ("% 3", "% 4"), ("state = 0", "state = 1"), ("led(2)", "led(4)")]
    {
        assert_eq!(behavior(source, old, new)["verdict"], "differs", "{new}");
    }
}

#[test]
fn an_edit_is_checked_in_the_configurations_that_compile_it() {
    let source = "int f(void) {\n#ifdef SMALL\n  return 100 * 100;\n#else\n  return 1;\n#endif\n}\n";
    let settings = "[configurations.big]\n[configurations.small]\ntarget = \"avr\"\ndefine = [\"SMALL\"]\n";
    let files =
        [("old.c", source), ("new.c", &source.replace("100 *", "1000 *")), ("pathlens.toml", settings)];
    let found = report(&files, "diff old.c new.c");
    let [big, small] = items(&found["files"]) else { panic!("{found}") };
    assert_eq!((&big["configuration"], &big["functions"]), (&json!("big"), &json!([])));
    assert_eq!(
        (&small["target"], &small["functions"][0]["faults"][0]["kind"]),
        (&json!("avr"), &json!("signed-overflow"))
    );
    assert_eq!(Project::new(&files).run("check new.c").status, 1);
    assert_eq!(Project::new(&files).run("check new.c --configuration big").status, 0);
}
