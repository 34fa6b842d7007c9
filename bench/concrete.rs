//! Prints how many times as long as `gcc -O0`'s code the concrete engine takes, on loops of arithmetic and array accesses.

use std::process::Command;
use std::time::Instant;

use pathlens_exec::concrete::{End, Engine, Sample};
use pathlens_ir::Program;
use tempfile::TempDir;

const RUNS: usize = 5;
const LOOPS: [(&str, &str); 3] = [
    (
        "mix",
        "unsigned a[256] = {0}, h = 1;
        for (unsigned i = 0; i < 20000000; i++) { h = h * 31 + a[i & 255]; a[h >> 24] ^= h + i; }
        return h;",
    ),
    (
        "sieve",
        "char a[50000]; unsigned n = 0;
        for (int round = 0; round < 100; round++) {
            for (int i = 0; i < 50000; i++) a[i] = 1;
            for (int i = 2; i < 50000; i++) if (a[i]) { n++; for (int j = 2 * i; j < 50000; j += i) a[j] = 0; }
        }
        return n;",
    ),
    (
        "matrix",
        "int a[40][40], b[40][40]; unsigned n = 0;
        for (int i = 0; i < 40; i++) for (int j = 0; j < 40; j++) { a[i][j] = i + j; b[i][j] = i - j; }
        for (int round = 0; round < 300; round++) for (int i = 0; i < 40; i++) for (int j = 0; j < 40; j++) {
            int sum = round;
            for (int k = 0; k < 40; k++) sum += a[i][k] * b[k][j];
            n += sum;
        }
        return n;",
    ),
];

fn main() {
    println!("| Loop | `gcc -O0` | Concrete engine | Ratio |\n| --- | ---: | ---: | ---: |");
    for (name, body) in LOOPS {
        let [native, ours] = measure(&format!("unsigned f(void) {{ {body} }}\n"));
        println!("| {name} | {native:.0} ms | {ours:.0} ms | {:.1} |", ours / native);
    }
}

/// The least time of each, in milliseconds. They take turns, so that a busy moment falls on both.
fn measure(source: &str) -> [f64; 2] {
    let folder = TempDir::new().unwrap();
    let main = "#include <stdio.h>\nint main(void) { printf(\"%u\", f()); }";
    std::fs::write(folder.path().join("a.c"), format!("{source}{main}")).unwrap();
    assert!(Command::new("gcc").args(["-O0", "a.c"]).current_dir(&folder).status().unwrap().success());
    let program = Program::link(pathlens_c::compile_text(source).into(), []);
    let mut engine =
        Engine::new(&program, program.find("f").unwrap(), &Default::default(), Default::default()).unwrap();
    engine.most_steps = 1 << 40;
    let mut least = [f64::INFINITY; 2];
    for _ in 0..RUNS {
        let start = Instant::now();
        let printed = Command::new(folder.path().join("a.out")).output().unwrap().stdout;
        let native = start.elapsed();
        assert_eq!(engine.run(&Sample::default()), End::Returned);
        let times = [native, start.elapsed() - native];
        assert_eq!(engine.outcome(End::Returned).result.to_string().as_bytes(), printed);
        least = std::array::from_fn(|at| least[at].min(times[at].as_secs_f64() * 1000.0));
    }
    least
}
