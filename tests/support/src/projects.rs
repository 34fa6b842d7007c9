//! Projects in which a callee is hard to see.

use super::Project;

impl Project {
    /// In `main.c`, `all` calls into as many files as can be linked, and `top` calls `last` in one more.
    pub fn with_many_callees() -> Self {
        let project = Self::new(&[("last.c", "int last(void) { return 1; }\n")]);
        let (mut declarations, mut calls) = (String::new(), String::new());
        for number in 0..128 {
            project.write(&format!("f{number}.c"), &format!("int f{number}(void) {{ return 0; }}\n"));
            declarations += &format!("int f{number}(void);\n");
            calls += &format!("f{number}() + ");
        }
        let top = "int last(void);\nunsigned top(unsigned x) { return last() + x; }\n";
        project.write("main.c", &format!("{declarations}int all(void) {{ return {calls}0; }}\n{top}"));
        project
    }

    /// `f` in `a.c` calls `g` in the submodule's `lib/lib.c`.
    pub fn with_submodule() -> Self {
        let project = Self::new(&[
            ("a.c", "int g(void);\nint f(void) { return g(); }\n"),
            ("lib/lib.c", "int g(void) { return 1; }\n"),
        ]);
        for step in ["-C lib init", "-C lib add -A", "-C lib commit -m work", "init -b main"] {
            project.git(step);
        }
        project.git("submodule add ./lib lib");
        project.git("submodule absorbgitdirs");
        project.commit();
        project
    }
}
