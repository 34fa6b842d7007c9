//! A file's next version, compiled from the draft of the one before, is what compiling it whole gives.

use std::path::Path;

use pathlens_c::{Disk, Draft, Frontend, Options, Toolchain};
use pathlens_ir::{Program, SymbolRef, Unit, verify};
use pathlens_support::{mutation, setting};

struct Saves {
    frontend: Frontend,
    draft: Option<Draft>,
    latest: Program,
}

impl Saves {
    fn open(text: &str) -> Self {
        let frontend = Frontend::new(Toolchain::host());
        let (unit, draft) = compile(&frontend, text, None);
        Self { frontend, draft, latest: Program::link(unit.into(), []) }
    }

    /// Gives the functions whose code is not shared with the version before.
    #[track_caller]
    fn save(&mut self, text: &str) -> Vec<String> {
        described(&self.latest);
        let (unit, draft) = compile(&self.frontend, text, self.draft.take());
        verify(&unit).unwrap();
        let whole = Program::link(compile(&self.frontend, text, None).0.into(), []);
        let earlier = std::mem::replace(&mut self.latest, Program::link(unit.into(), []));
        self.latest.inherit(&earlier);
        self.draft = draft;
        let (found, expected) = (described(&self.latest), described(&whole));
        assert_eq!(found.iter().zip(&expected).find(|(one, other)| one != other), None);
        assert_eq!(found.len(), expected.len());
        let own = self.latest.main().symbols.iter().filter_map(|it| Some((&it.name, it.function()?)));
        let is_shared = |name: &str, body: &pathlens_ir::Function| {
            earlier
                .find(name)
                .and_then(|at| earlier.function(at))
                .is_some_and(|old| old.blocks.is(&body.blocks))
        };
        own.filter(|(name, body)| !is_shared(name, body)).map(|(name, _)| name.to_string()).collect()
    }
}

fn compile(frontend: &Frontend, text: &str, draft: Option<Draft>) -> (Unit, Option<Draft>) {
    frontend.compile_with((Path::new("a.c"), text.into()), &Options::default(), &Disk, &[], draft)
}

/// All that later stages can tell of a version.
fn described(program: &Program) -> Vec<String> {
    let unit = program.main();
    let symbol = |id| {
        let (at, symbol) = (SymbolRef { unit: 0, id }, unit.symbol(id));
        let places = symbol
            .function()
            .map(|it| Vec::from_iter(it.source.clone().spans_mut().map(|span| (span.start, span.end))));
        let span = (!symbol.name.starts_with(['.', '_'])).then_some(symbol.span);
        format!("{} {:x} {span:?} {:x}", symbol.name, program.fingerprint(at), pathlens_ir::digest_of(places))
    };
    let mut lines = Vec::from_iter(unit.symbol_ids().map(symbol));
    lines.sort();
    let notes = unit.notes.iter().map(|it| (it.span, it.function.map(|id| &unit.symbol(id).name)));
    lines.push(format!("{:?} {:?} {:?}", unit.problems, unit.inactive, Vec::from_iter(notes)));
    lines
}

const SOURCE: &str = r#"#include <assert.h>
#include <string.h>
#define STEP 1
static int count, limit = 3;
struct late;
int early();
int first(int x, struct late *p) {
    static int calls;
    calls++;
    return x + STEP; /* here */
}
#undef STEP
#define STEP 2
struct late { int n; };
typedef int Late;
int early(long x) { return x > limit; }
// pathlens: requires n > 0
int second(int n) {
#if STEP == 3
    n++;
#endif
    count = n;
    return strlen("abc") + STEP;
}
int third(int x) { return x + __LINE__; }
static int last(void) { return count + limit; }
"#;

fn with(statement: &str) -> String {
    SOURCE.replace("/* here */", statement)
}

#[test]
fn an_edit_within_a_body_lowers_that_body_alone() {
    let mut saves = Saves::open(SOURCE);
    assert_eq!(saves.save(&SOURCE.replace("x + STEP", "x * 77 - STEP")), ["first"]);
    assert_eq!(saves.save(&SOURCE.replace("count + limit", "limit = count")), ["first", "last"]);
    assert_eq!(saves.save(SOURCE), ["last"]);
    // A line's number is code too.
    assert_eq!(saves.save(&with("\n\n")), ["first", "third"]);
    assert_eq!(saves.save(&with("\n\n").replace("int third", "long third")).len(), 5);
}

#[test]
fn no_edit_is_taken_for_less_than_it_is() {
    let edits = [
        "limit++;",
        "const int *q = &limit; *(int *)q = 1;",
        "const int *q = &limit; return *q;",
        "return p->n;",
        "return sizeof(struct late);",
        "Late y = 1;",
        "Late * x;",
        "return last();",
        "return early(1);",
        "return unknown(1);",
        "extern int count2; count2++;",
        "struct own { int a; } o = {1}; return o.a;",
        "enum { A, B }; return B;",
        "typedef char T; T c = x;",
        "static int calls2 = 4; { static char calls; calls++; }",
        r#"return strcmp("abc", "new") + __builtin_popcount(x);"#,
        "assert(x);",
        "return __COUNTER__ + __builtin_LINE();",
        "\n#define limit 9\n",
        "\n#undef STEP\n#define STEP 1\n",
        "\n#if 0\n }\n#else\n x++;\n#endif\n",
        "\n#if 0\n",
        "\n#pragma pack(1)\n",
        "\n#line 70\n",
        "\n#include <stdio.h>\n",
        "} int extra(void) {",
        "/* open",
        "{",
        "x = ;",
        "// pathlens: ignore overflow\n",
        "// pathlens: requires x > 1\n",
        "__asm__(\"nop\"); _Float128 q = x;",
    ];
    let mut saves = Saves::open(SOURCE);
    for edit in edits {
        saves.save(&with(edit));
        saves.save(SOURCE);
    }
    edits.iter().for_each(|edit| drop(saves.save(&with(edit))));
}

#[test]
fn seeded_edits_to_a_real_library_each_cost_their_own_bodies() {
    let header = std::fs::read_to_string("/usr/include/stb/stb_image.h").unwrap();
    let source = format!("#define STB_IMAGE_IMPLEMENTATION\n#define STBI_NO_SIMD\n{header}");
    let (mut saves, mut random) = (Saves::open(&source), fastrand::Rng::with_seed(0));
    let (mutants, count) = (mutation::mutants(saves.latest.main()), setting("PATHLENS_CASES", 12) as usize);
    let lowered = (0..count).map(|_| saves.save(&random.choice(&mutants).unwrap().apply(&source)).len());
    // Each save also takes the edit before it back.
    assert!(lowered.filter(|bodies| *bodies <= 2).count() * 10 >= count * 8);
}
