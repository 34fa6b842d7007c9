//! Paths that call the outside world. Each test spells out its path, so that only the writer is on trial.

use pathlens_ir::{Instruction, Operand, TypeRef};
use pathlens_search::{Binding, Datum, Object, ObjectKind, OutsideCall, Root, Step, Test};
use pathlens_testgen::Error;

use crate::Subject;

/// `f` takes `skip` first, and returns at once if that is set. Its path gets an empty test.
fn subject(source: &str) -> Subject {
    let mut subject = Subject::new(source, "f");
    subject.exploration.paths[0].tests[0] = Test::default();
    subject
}

impl Subject {
    fn test(&mut self) -> &mut Test {
        &mut self.exploration.paths[0].tests[0]
    }

    fn type_of(&self, name: &str) -> TypeRef {
        self.program.type_of(self.program.find(name).unwrap())
    }

    /// The type of a binding is told by its root and steps, but for the result, which is an `int`.
    fn binding(&self, root: Root, steps: &[Step], value: Datum) -> Binding {
        let ty = self.type_of("f");
        let int = ty.with(self.program.types(ty).signature(ty.id).unwrap().returns);
        Binding { name: String::new(), root, steps: steps.to_vec(), ty: int, value }
    }

    fn input(&mut self, root: Root, steps: &[Step], value: Datum) {
        let binding = self.binding(root, steps, value);
        self.test().inputs.push(binding);
    }

    fn environment(&mut self, name: &str, value: i128) {
        let binding = self.binding(Root::Environment, &[], Datum::Signed(value));
        self.test().inputs.push(Binding { name: name.into(), ..binding });
    }

    fn returns(&mut self, value: Datum) {
        self.test().outcome.returned = vec![self.binding(Root::Returned, &[], value)];
    }

    fn calls(&mut self, callee: &str, arguments: &[Datum]) {
        let signature = self.type_of("f");
        self.test().outcome.calls.push(OutsideCall {
            callee: callee.into(),
            signature,
            arguments: arguments.to_vec(),
        });
    }

    /// Adds one element with the type of the symbol `like`, and returns a pointer to it.
    fn object(&mut self, name: &str, kind: ObjectKind, like: &str, is_freed: bool) -> Datum {
        let element = self.type_of(like);
        self.test().objects.push(Object {
            name: name.into(),
            kind,
            element,
            is_cast: false,
            way: None,
            first: 0,
            count: 1,
            extra_bytes: 0,
            is_freed,
        });
        Datum::Pointer { object: name.into(), offset: 0 }
    }

    fn ends_at(&mut self, callee: &str) {
        let callee = Operand::Symbol(self.program.find(callee).unwrap().id);
        let mut instructions =
            self.program.function(self.function).unwrap().blocks.iter().flat_map(|block| &block.instructions);
        let call =
            instructions.find(|(code, _)| matches!(code, Instruction::Call(call) if call.callee == callee));
        self.exploration.paths[0].end.origin = call.unwrap().1;
    }

    /// The test passes, and it fails after each replacement in the source.
    #[track_caller]
    fn check(mut self, breakages: &[(&str, &str)]) {
        let (source, text) = (self.source.clone(), self.add(0, "").unwrap().apply(""));
        self.assert_passes(&text, 1);
        for (from, to) in breakages {
            self.source = source.replace(from, to);
            assert_eq!(self.run(&text).status.code(), Some(1), "{from} -> {to}\n{text}");
        }
    }
}

#[test]
fn stubs_answer_in_order_and_check_their_arguments() {
    let mut subject = subject(
        "#include <stdio.h>
         struct pair { int a, b; }; int cell;
         int next(void); void emit(const char *text, int *at, ...); struct pair both(int *out); int *lookup(void);
         int f(int skip, int *p) {
             if (skip) return 0;
             int n = next(), m = next(), out;
             emit(\"hit\", p, 1); puts(\"done\");
             n += both(&out).b;
             return n * 10 + m + out + *lookup();
         }",
    );
    let (p, found) = (
        subject.object("p", ObjectKind::Plain, "cell", false),
        subject.object("lookup()", ObjectKind::Plain, "cell", false),
    );
    subject.input(Root::Parameter(1), &[], p.clone());
    subject.calls("next", &[]);
    subject.calls("next", &[]);
    subject.calls("emit", &[Datum::Text(b"hit".into()), p, Datum::Signed(1)]);
    subject.calls("puts", &[Datum::Text(b"done".into())]);
    subject.calls("both", &[Datum::Indeterminate]);
    subject.calls("lookup", &[]);
    subject.input(Root::CallResult(0), &[], Datum::Signed(1));
    subject.input(Root::CallResult(1), &[], Datum::Signed(2));
    subject.input(Root::CallResult(4), &[Step::Field("b".into())], Datum::Signed(3));
    let element = subject.type_of("cell");
    subject.input(Root::CallOutput { call: 4, argument: 0, element }, &[Step::Index(0)], Datum::Signed(100));
    subject.input(Root::CallResult(5), &[], found);
    subject.input(Root::Object(1), &[Step::Index(0)], Datum::Signed(2000));
    subject.returns(Datum::Signed(2142));
    subject.check(&[("hit", "miss"), (", p, 1", ", p + 1, 1"), ("puts(\"done\")", "next()")]);
}

#[test]
fn a_callback_is_a_function_of_the_test() {
    let mut subject =
        subject("int like(int); int f(int skip, int (*ask)(int)) { if (skip) return 0; return ask(3); }");
    let ask = subject.object("ask", ObjectKind::Callback, "like", false);
    subject.input(Root::Parameter(1), &[], ask);
    subject.calls("ask", &[Datum::Signed(3)]);
    subject.input(Root::CallResult(0), &[], Datum::Signed(8));
    subject.returns(Datum::Signed(8));
    subject.check(&[("ask(3)", "ask(4)"), ("ask(3)", "ask ? 8 : 0")]);
}

#[test]
fn an_exit_is_caught() {
    let source = "#include <stdlib.h>\n_Noreturn void panic(int code);
                  int f(int skip, int fails) { if (skip) return 0; if (fails) panic(5); exit(3); }";
    let mut exits = subject(source);
    exits.test().outcome.exit = Some(Datum::Signed(3));
    exits.ends_at("exit");
    exits.check(&[("exit(3)", "exit(4)"), ("exit(3)", "return 3")]);

    let mut panics = subject(source);
    panics.input(Root::Parameter(1), &[], Datum::Signed(1));
    panics.calls("panic", &[Datum::Signed(5)]);
    panics.test().outcome.exit = Some(Datum::Indeterminate);
    panics.ends_at("panic");
    panics.check(&[("panic(5)", "panic(6)")]);
}

#[test]
fn memory_that_changes_hands_is_neither_leaked_nor_freed_twice() {
    let mut subject = subject(
        "#include <stdlib.h>\nint cell, *kept;
         int f(int skip, int *p) { if (skip) return 0; kept = malloc(4); *kept = *p + 1; free(p); return 0; }",
    );
    let (p, block) = (
        subject.object("p", ObjectKind::Plain, "cell", true),
        subject.object("new#1", ObjectKind::Allocated, "cell", false),
    );
    subject.input(Root::Parameter(1), &[], p);
    subject.input(Root::Object(0), &[Step::Index(0)], Datum::Signed(6));
    subject.test().outcome.writes = vec![
        subject.binding(Root::Object(1), &[Step::Index(0)], Datum::Signed(7)),
        subject.binding(Root::Global("kept".into()), &[], block),
    ];
    subject.check(&[("*p + 1", "*p + 2")]);
}

#[test]
fn a_library_function_with_effects_is_stubbed() {
    let mut subject =
        subject("#include <stdio.h>\nint f(int skip) { if (skip) return 0; remove(\"notes\"); return 1; }");
    subject.calls("remove", &[Datum::Text(b"notes".into())]);
    subject.check(&[("notes", "other")]);
}

#[test]
fn errno_on_entry_is_set() {
    let mut subject =
        subject("#include <errno.h>\nint f(int skip) { if (skip) return 0; return errno + 1; }");
    subject.environment("errno", 33);
    subject.returns(Datum::Signed(34));
    subject.check(&[("+ 1", "+ 2")]);
}

#[test]
fn output_calls_fail_where_the_path_says() {
    let (text, log) = (|text: &str| Datum::Text(text.into()), Datum::Indeterminate);
    for (call, arguments) in [
        ("printf(\"hit\\n\")", vec![text("hit\n")]),
        ("printf(\"hit %d\", skip)", vec![text("hit %d"), Datum::Signed(0)]),
        ("fprintf(stderr, \"hit\")", vec![log.clone(), text("hit")]),
        ("fputs(\"hit\", stdout)", vec![text("hit"), log.clone()]),
        ("fwrite(\"hit\", 1, 1, stdout)", vec![text("hit"), Datum::Unsigned(1), Datum::Unsigned(1), log]),
    ] {
        let name = call.split('(').next().unwrap();
        let mut subject = subject(&format!(
            "#include <errno.h>\n#include <stdio.h>\nint f(int skip) {{ if (skip) return 0; {call}; return errno; }}"
        ));
        subject.calls(name, &arguments);
        subject.input(Root::CallResult(0), &[], Datum::Signed(if name == "fwrite" { 0 } else { -1 }));
        subject.environment(&format!("{name}().errno"), 28);
        subject.returns(Datum::Signed(28));
        subject.check(&[("hit", "miss")]);
    }
}

#[test]
fn a_stub_for_printf_gives_the_length_unless_it_fails() {
    let mut subject = subject(
        "#include <stdio.h>
         int f(int skip) { if (skip) return 0; int n = printf(\"%d\", 1234); return n * 10 + printf(\"!\"); }",
    );
    subject.calls("printf", &[Datum::Text(b"%d".into())]);
    subject.calls("printf", &[Datum::Text(b"!".into())]);
    subject.input(Root::CallResult(1), &[], Datum::Signed(-1));
    subject.returns(Datum::Signed(39));
    subject.check(&[("1234", "123")]);
}

#[test]
fn what_a_test_cannot_control_is_left_out() {
    let mut subject = subject("int f(int skip) { return skip; }");
    subject.input(Root::Environment, &[], Datum::Signed(1));
    assert!(
        matches!(subject.add(0, ""), Err(Error::Unwritable(reason)) if reason.contains("cannot control"))
    );
    subject.test().caveat = Some("it depends on an address".into());
    assert_eq!(subject.add(0, ""), Err(Error::Unwritable("it depends on an address".into())));
}

#[test]
fn a_path_with_thousands_of_outside_calls_is_left_out() {
    let mut subject = subject("void note(int); int f(int skip) { if (skip) return 0; note(1); return 1; }");
    (0..2001).for_each(|number| subject.calls("note", &[Datum::Signed(number)]));
    assert!(matches!(subject.add(0, ""), Err(Error::Unwritable(reason)) if reason.contains("2000 calls")));
}
