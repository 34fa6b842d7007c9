//! KLEE on a subject, with a harness that makes every parameter symbolic.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use pathlens_support::subject::{Sample, Subject};
use pathlens_support::{Project, Run};

pub(crate) struct Klee {
    binary: PathBuf,
    /// A compiler for the version of LLVM that it was built with.
    clang: PathBuf,
}

impl Klee {
    pub(crate) fn from_environment() -> Option<Self> {
        let clang = std::env::var_os("KLEE_CLANG").unwrap_or("clang-14".into()).into();
        let binary = PathBuf::from(std::env::var_os("KLEE")?);
        let is_path = binary.components().count() > 1;
        Some(Self { binary: if is_path { std::path::absolute(binary).unwrap() } else { binary }, clang })
    }

    /// Compiles the edited version, explores it and writes a test for each path. `None` for a subject with
    /// floating-point inputs, which KLEE gives one value each.
    pub(crate) fn run(&self, subject: &Subject) -> Option<Sample> {
        if subject.has_float_inputs() {
            return None;
        }
        let project = Project::new(&[("main.c", &harness(subject))]);
        let run = |program: &Path, arguments: &str| {
            let run = Run::of(Command::new(program).current_dir(project.path("")).args(arguments.split(' ')));
            assert_eq!(run.status, 0, "{}: {}", subject.name, run.stderr);
        };
        let start = Instant::now();
        run(&self.clang, "-O0 -emit-llvm -c main.c -o main.bc");
        run(
            &self.binary,
            "--solver-backend=stp --use-forked-solver=false --search=dfs --output-dir=out main.bc",
        );
        let (time, info) = (start.elapsed(), project.read("out/info"));
        let count = |name: &str| {
            let line = info.lines().find_map(|line| line.strip_prefix(&format!("KLEE: done: {name} = ")));
            line.and_then(|number| number.parse::<u64>().ok())
                .unwrap_or_else(|| panic!("no {name} in {info}"))
        };
        let (paths, calls) = (count("completed paths") as usize, count("total queries"));
        Some(Sample { paths, open_queries: calls, solver_calls: calls, time, gave_up: false })
    }
}

fn harness(subject: &Subject) -> String {
    let (source, name) = (subject.edited(), &subject.name);
    let (mut body, mut arguments) = (String::new(), vec![]);
    for declaration in subject.parameters().split(',') {
        let input = declaration.split_whitespace().last().expect("a named parameter");
        body += &format!("{declaration}; klee_make_symbolic(&{input}, sizeof {input}, \"{input}\");\n");
        arguments.push(input);
    }
    let declaration = "void klee_make_symbolic(void *, unsigned long, const char *);";
    format!(
        "{source}\n{declaration}\nint main(void) {{\n{body}return {name}({});\n}}\n",
        arguments.join(", ")
    )
}
