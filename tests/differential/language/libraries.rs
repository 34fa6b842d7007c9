//! The survey's libraries give the tokens of `cc -E`, and every function of theirs is lowered.

use pathlens_c::{Define, Disk, Files, Frontend, Options, Preprocessor, Toolchain};
use pathlens_ir::{Terminator, verify};

use crate::support::tokens::check_tokens;

#[test]
fn real_libraries() {
    let (preprocessor, frontend) = (Preprocessor::new(Toolchain::host()), Frontend::new(Toolchain::host()));
    for library in crate::support::libraries::libraries() {
        let mut functions = 0;
        for file in library.files {
            let defines = file.flags.iter().map(|flag| Define::Set(flag.strip_prefix("-D").unwrap().into()));
            let (options, path) = (Options { defines: defines.collect(), ..Options::default() }, &file.path);
            check_tokens(
                &[preprocessor.run(path, Disk.read(path).unwrap(), &options, &Disk)],
                path,
                &options,
            );

            let unit = frontend.compile(path, Disk.read(path).unwrap(), &options, &Disk);
            assert!(unit.problems.iter().all(|problem| !problem.is_error), "{path:?}: {:?}", unit.problems);
            verify(&unit).unwrap();
            for (name, function) in unit.symbols.iter().filter_map(|it| Some((&it.name, it.function()?))) {
                functions += 1;
                for block in &function.blocks {
                    // Every computed `goto` has such a way out, which no sound program takes.
                    if let Terminator::Unsupported(what) = &block.terminator.0 {
                        assert_eq!(&**what, "computed `goto` to an unknown address", "in {name}");
                    }
                }
            }
        }
        println!("{}: {functions} functions", library.name);
        assert!(functions > 0, "{}", library.name);
    }
}
