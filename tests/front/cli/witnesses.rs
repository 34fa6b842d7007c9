//! Witnesses that call a library as its users do.

use serde_json::Value;

use super::{behavior, report};
use crate::support::{function, items, text};

const COUNTER: &str = "#include <stdlib.h>
struct counter { int total, *log; };
struct counter *counter_new(void) {
    struct counter *c = calloc(1, sizeof *c);
    if (c && !(c->log = calloc(4, sizeof *c->log))) abort();
    return c;
}
void f(struct counter *c, int n) { c->log[n & 3] = 5; }
";

const STREAM: &str = "struct stream { const unsigned char *next_in; unsigned avail_in;
    unsigned char *next_out; unsigned avail_out; unsigned sum; };
void rle_init(struct stream *s);
int rle_encode(struct stream *s);
int rle_decode(struct stream *s);
unsigned sum_of(const unsigned char *bytes, unsigned count);
";

/// The sum is read in pieces, so that no comparison shows it.
const ENCODER: &str = "#include \"rle.h\"
void rle_init(struct stream *s) { s->sum = 0; }
unsigned sum_of(const unsigned char *bytes, unsigned count) {
    unsigned sum = 7;
    for (unsigned i = 0; i < count; i++) sum = (sum ^ sum >> 13 ^ bytes[i]) * 2654435761u;
    return sum;
}
int rle_encode(struct stream *s) {
    if (s->avail_in < 40 || s->avail_in > 255 || s->avail_out < s->avail_in + 5) return -1;
    unsigned sum = sum_of(s->next_in, s->avail_in);
    *s->next_out++ = s->avail_in;
    for (unsigned i = 0; i < s->avail_in; i++) *s->next_out++ = s->next_in[i];
    for (int i = 0; i < 4; i++) *s->next_out++ = sum >> 8 * i;
    return 0;
}
";

const DECODER: &str = "#include \"rle.h\"
int rle_decode(struct stream *s) {
    if (s->avail_in < 45 || s->next_in[0] < 40 || s->avail_in < s->next_in[0] + 5u) return -1;
    unsigned count = s->next_in[0], sum = sum_of(s->next_in + 1, count), wrong = 0;
    for (int i = 0; i < 4; i++) wrong |= s->next_in[1 + count + i] ^ (sum >> 8 * i & 255);
    if (wrong) return -2;
    return count + 100;
}
";

fn calls(found: &Value) -> Vec<&str> {
    let all = items(&found["setup"]).iter().chain([&found["last_call"]]);
    all.filter_map(|it| text(it).split('(').next()).collect()
}

/// The verdict on a function of `edited.c`, which lies beside some other files.
fn among(others: &[(&str, &str)], source: &str, [old, new]: [&str; 2], name: &str) -> Value {
    let edited = source.replace(old, new);
    let files = [others, &[("old/edited.c", source), ("edited.c", &edited)]].concat();
    function(&report(&files, "diff old/edited.c edited.c"), name)["behavior"].clone()
}

#[test]
fn a_write_to_a_block_that_the_constructor_made_is_a_difference() {
    let found = behavior(COUNTER, "= 5", "= 6");
    assert_eq!(calls(&found), ["c = counter_new", "f"], "{found}");
    assert!(text(&found["message"]).contains("c->log["), "{found}");
}

#[test]
fn such_a_write_is_not_proved_the_same_after_a_setup() {
    let source = "#include <stdlib.h>
        static int *cell;
        static void start(void) { cell = calloc(1, sizeof *cell); if (!cell) abort(); }
        int get(void) { return *cell; }
        // pathlens: setup start()
        void f(void) { *cell = 5; }";
    assert_eq!(behavior(source, "= 5", "= 6")["verdict"], "differs");
}

#[test]
fn a_function_that_a_library_keeps_to_itself_differs_through_a_caller_in_another_file() {
    let inner = "#include \"inner.h\"\nint step(struct state *s, int by) { return s->rooms[0] + by > 9; }";
    let others = [
        ("inner.h", "struct state { int *rooms; };\nint step(struct state *s, int by);"),
        ("middle.c", "#include \"inner.h\"\nint twice(struct state *s, int by) { return step(s, 2 * by); }"),
        (
            "api.c",
            "#include \"inner.h\"\nint twice(struct state *, int);
            int fits(unsigned char by) { int rooms = 1; struct state s = {&rooms}; return twice(&s, by); }",
        ),
    ];
    let found = among(&others, inner, ["> 9", ">= 9"], "step");
    assert_eq!([&found["origin"], &found["last_call"]], ["built", "fits(4)"], "{found}");
}

#[test]
fn a_fault_in_a_static_function_is_shown_through_its_caller() {
    let source = "struct row { int cells[4]; unsigned at; };
        static int f(struct row *r) { return r->at < 4 ? r->cells[r->at] : 0; }
        int cell(unsigned char at) { struct row r = {{1, 2, 3, 4}, at}; return f(&r); }";
    let found = report(&[("old.c", source), ("new.c", &source.replace("< 4", "<= 4"))], "diff old.c new.c");
    let new =
        Vec::from_iter(items(&function(&found, "f")["faults"]).iter().filter(|it| it["severity"] != "hint"));
    assert!(
        matches!(new[..], [only] if only["origin"] == "built" && only["last_call"] == "cell(4)"),
        "{new:?}"
    );
}

#[test]
fn a_decoder_is_given_what_its_encoder_writes() {
    let found = among(&[("rle.h", STREAM), ("encode.c", ENCODER)], DECODER, ["+ 100", "+ 101"], "rle_decode");
    assert_eq!([&found["verdict"], &found["origin"]], ["differs", "built"], "{found}");
}

#[test]
fn later_calls_get_the_context_that_the_constructor_got() {
    let source = "#include <stdlib.h>
        struct pool { int used; void *spare; };
        struct list { struct pool *pool; int length; };
        struct pool *pool_new(void) { return calloc(1, sizeof(struct pool)); }
        struct list *list_new(struct pool *pool) {
            struct list *list = calloc(1, sizeof *list);
            if (list) list->pool = pool;
            return list;
        }
        int f(struct list *list, struct pool *pool) { return list->pool == pool ? pool->used + 1 : -1; }";
    for source in [
        source,
        &source.replace("f(struct list *list, struct pool *pool)", "f(struct pool *pool, struct list *list)"),
    ] {
        assert_eq!(calls(&behavior(source, "+ 1", "+ 2")), ["pool = pool_new", "list = list_new", "f"]);
    }
}

#[test]
fn what_makes_an_object_in_a_pool_does_not_start_the_pool() {
    let source = "#include <stdlib.h>
        struct pool { int *spare; };
        struct item { int value; };
        struct pool *pool_new(void) { struct pool *p = malloc(sizeof *p); if (p) p->spare = malloc(8); return p; }
        static void *take(struct pool *pool) { return pool->spare; }
        struct item *item_new(struct pool *pool) { struct item *it = take(pool); if (it) it->value = 1; return it; }
        int f(struct pool *pool) { return pool->spare ? 5 : 0; }";
    assert_eq!(calls(&behavior(source, "? 5", "? 6")), ["pool = pool_new", "f"]);
}

#[test]
fn output_that_parts_late_is_quoted_from_there() {
    let source = format!(
        "#include <stdio.h>\nvoid f(void) {{ fputs(\"{} one\", stdout); putchar(10); }}",
        "a".repeat(70)
    );
    let found = behavior(&source, "one\", stdout); putchar(10)", "two\\n\", stdout)");
    assert!(text(&found["message"]).contains("one") && text(&found["message"]).contains("two"), "{found}");
}
