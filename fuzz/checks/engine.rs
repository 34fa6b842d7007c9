//! Notes, and the symbolic and concrete engines, on whatever C compiles.

use std::sync::{Arc, LazyLock};

use pathlens_c::Frontend;
use pathlens_ir::{Program, SymbolRef};
use pathlens_search::{Allowance, Bounds, Budget, Request, Stop, explore};

use super::files;
use super::preprocessor::{Input, TOOLCHAINS};

const EFFORT: f64 = 0.005;
const MOST_FUNCTIONS: usize = 3;

const NOTES: &str = "// pathlens: invariant self->len <= 4
struct list { unsigned len; int items[4]; };
void list_init(struct list *l) { l->len = 0; }
// pathlens: setup list_init(l)
// pathlens: size from = 2 * n
// pathlens: requires n > 0
// pathlens: example fill(_, {1, 2}, 1)
void fill(struct list *l, const int *from, int n) { while (n--) l->items[l->len++] = from[2 * n]; }
// pathlens: property
void holds(int x) { struct list l = {0}; fill(&l, (int[]){x, x}, 1); } // pathlens: ignore out-of-bounds -- why
";

/// Each search ends, and each path that it lists has an input. Tight bounds leave most of the work to the concrete engine.
pub fn check(bytes: &[u8]) {
    static SHARED: LazyLock<[Frontend; 3]> = LazyLock::new(|| TOOLCHAINS.clone().map(Frontend::new));
    let input = Input::new(bytes);
    let unit = SHARED[input.toolchain].compile(Input::path(), input.main(), &input.options, &input);
    let program = Program::link(unit.into(), []);
    let concrete = Some(Bounds { loop_bound: u32::MAX, input_size: 300 });
    let budget = Budget { max_paths: 4, loop_bound: 2, input_size: 2, concrete, builds_states: true };
    let symbols = program.symbols_of(0);
    let functions = Vec::from_iter(symbols.filter(|at| program.function(*at).is_some()));
    for function in functions.into_iter().rev().take(MOST_FUNCTIONS) {
        let stop = Stop { work: Allowance::of(EFFORT), ..Stop::default() };
        let request = Request { budget: budget.clone(), stop, ..Request::new(&program, function) };
        assert!(explore(&request, &Arc::default()).paths.iter().all(|path| !path.tests.is_empty()));
    }
}

/// One with every note, and the C of the examples and the tests.
pub fn seeds() -> Vec<Vec<u8>> {
    let folders = ["examples", "tests/differential/language", "tests/library", "bench/subjects"];
    [vec![NOTES.into()], files::contents(&folders, "c")].concat()
}
