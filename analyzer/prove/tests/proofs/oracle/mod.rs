//! Random loops over inputs, each written in two styles, and half of them with a near miss. Both versions run natively
//! in many worlds, and the prover, asked alone, must not prove a pair that differs in one.
//!
//! `PATHLENS_CASES` sets the number of cases, and `PATHLENS_SEED` the seed of the first.

mod generate;

use std::process::Command;

use pathlens_support::{Project, Run, setting};
use rayon::prelude::*;

use self::generate::{PRELUDE, versions};

const DEFAULT_CASES: u64 = 100;
/// Those that share one compilation.
const BATCH: usize = 50;
/// Enough for most proofs. Most of the time goes to attempts that fail.
const EFFORT: f64 = 0.15;
const CHECKED: &str = "-w -O0 -fsanitize=signed-integer-overflow,integer-divide-by-zero,shift,array-bounds,pointer-overflow \
    -fsanitize-trap=all -fsanitize-coverage=trace-pc,no-prune";

struct Ruling {
    seed: u64,
    conditions: Option<Vec<String>>,
    differs: bool,
    /// In a world with separate objects of the stated sizes, and calls that change nothing.
    differs_when_tame: bool,
}

#[test]
fn no_pair_that_differs_natively_is_proved() {
    let (first, count) = (setting("PATHLENS_SEED", 0), setting("PATHLENS_CASES", DEFAULT_CASES));
    let judge = Project::new(&[("judge.c", include_str!("judge.c"))]);
    clang(&judge, "-O1 -fno-strict-aliasing -Wall -Werror -c judge.c");
    let rulings: Vec<_> = Vec::from_iter(first..first + count)
        .par_chunks(BATCH)
        .flat_map(|seeds| rule(seeds, &judge))
        .collect();

    let is_false = |it: &&Ruling| {
        it.conditions.as_ref().is_some_and(|all| it.differs_when_tame || (it.differs && all.is_empty()))
    };
    let describe = |it: &Ruling| {
        format!("PATHLENS_SEED={} {:?}\n{}", it.seed, it.conditions, versions(it.seed).0.join("\n"))
    };
    let false_proofs: Vec<_> = rulings.iter().filter(is_false).map(describe).collect();
    let faithful: Vec<_> = rulings.iter().filter(|it| !it.differs && !versions(it.seed).1).collect();
    let proved = faithful.iter().filter(|it| it.conditions.is_some()).count();
    let different = rulings.iter().filter(|it| it.differs).count() as u64;
    println!("{count} cases: {different} differ, {} proofs are false", false_proofs.len());
    println!("{proved} of {} pairs that are alike and have no near miss are proved", faithful.len());
    assert!(false_proofs.is_empty(), "{}", false_proofs.join("\n\n"));
    if count >= DEFAULT_CASES {
        assert!((count / 4..count * 3 / 4).contains(&different), "the judge must see both kinds of pair");
        assert!(proved * 2 >= faithful.len());
    }
}

fn rule(seeds: &[u64], judge: &Project) -> Vec<Ruling> {
    let pairs: Vec<_> = seeds.iter().map(|seed| versions(*seed).0).collect();
    // An address that wraps is undefined in the old version. In the new one, it counts for what it then does.
    let named = |(at, text): (usize, &String)| {
        let checks = if at % 2 == 0 { "noinline" } else { "no_sanitize(\"pointer-overflow\")" };
        format!(
            "#define f f{at}\n#define helper helper{at}\n#pragma clang attribute push(__attribute__(({checks})), apply_to = function)\n\
             {text}\n#pragma clang attribute pop\n#undef f\n#undef helper\n"
        )
    };
    let (code, count): (String, _) =
        (pairs.iter().flatten().enumerate().map(named).collect(), 2 * pairs.len());
    let list: String = (0..count).map(|at| format!("f{at}, ")).collect();
    let project =
        Project::new(&[("all.c", &format!("{PRELUDE}{code}void *const versions[] = {{{list}0}};\n"))]);
    clang(&project, &format!("{CHECKED} -c all.c"));
    clang(&project, &format!("all.o {} -o judge", judge.path("judge.o").display()));
    let run = Run::of(&mut Command::new(project.path("judge")));
    assert_eq!((run.status, run.stdout.lines().count()), (0, seeds.len()), "{}", run.stderr);

    let rule = |((seed, [old, new]), line): ((&u64, &[String; 2]), &str)| {
        // A near miss that no world shows can be held neither against a proof nor against a failure.
        let is_telling = line != "alike" || !versions(*seed).1;
        let prove = || crate::proof(&format!("{PRELUDE}{old}"), &format!("{PRELUDE}{new}"), EFFORT).ok();
        let conditions = is_telling.then(prove).flatten();
        Ruling {
            seed: *seed,
            conditions,
            differs: line != "alike",
            differs_when_tame: line == "differs when tame",
        }
    };
    seeds.iter().zip(&pairs).zip(run.stdout.lines()).map(rule).collect()
}

fn clang(project: &Project, arguments: &str) {
    let run = Run::of(Command::new("clang").args(arguments.split_whitespace()).current_dir(project.path("")));
    assert_eq!(run.status, 0, "{}", run.stderr);
}
