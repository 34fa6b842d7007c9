//! Projects of many files.

use serde_json::{Value, json};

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

impl Project {
    /// Sources in folders of fifty, with a compile database. All include `all.h`, and only `d0/f0.c` uses its `LIMIT`.
    pub fn of_size(sources: usize) -> Self {
        let header = "#ifndef ALL_H\n#define ALL_H\n#include <stddef.h>\n#define LIMIT 10\n#define STEP 3\n\
            struct item { int key; size_t size; };\nint helper(int x);\n#endif\n";
        let project = Self::new(&[("include/all.h", header)]);
        let source = |number: usize| {
            let (file, limit) =
                (format!("d{}/f{number}.c", number / 50), if number == 0 { "LIMIT" } else { "20" });
            let function = |part: usize| {
                let limit = if part == 0 { limit } else { "30" };
                format!(
                    "int f{number}_{part}(int x) {{\n    if (x > {limit}) return {part};\n    return x < STEP ? -1 : 7;\n}}\n"
                )
            };
            project.write(&file, &format!("#include \"all.h\"\n{}", String::from_iter((0..8).map(function))));
            json!({"directory": project.path(""), "file": file, "arguments": ["cc", "-Iinclude", "-c", file]})
        };
        project.write("compile_commands.json", &Value::from_iter((0..sources).map(source)).to_string());
        project
    }
}
