//! Prints the IR of C files: `cargo run -p pathlens-c --example ir -- [--quiet] FILE...`

use std::path::Path;
use std::time::Instant;

use pathlens_c::{Disk, Files, Frontend, Options, Toolchain};
use pathlens_ir::verify;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (flags, paths): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|argument| argument == "--quiet");
    let toolchain = Toolchain::host();
    for path in paths.iter().map(Path::new) {
        let (frontend, text) = (Frontend::new(toolchain.clone()), Disk.read(path)?);
        let [(_, cold), (unit, again)] = [(); 2].map(|()| {
            let start = Instant::now();
            (frontend.compile(path, text.clone(), &Options::default(), &Disk), start.elapsed())
        });
        if flags.is_empty() {
            unit.symbol_ids().for_each(|id| println!("{}", unit.symbol_text(id)));
        }
        for problem in &unit.problems {
            let file = unit.file(problem.span.file).path.display();
            eprintln!("{file}:{}: {}", unit.line(problem.span), problem.message);
        }
        eprintln!("{}: {} symbols in {cold:.1?}, again in {again:.1?}", path.display(), unit.symbols.len());
        verify(&unit)?;
    }
    Ok(())
}
