//! Random loops. Two styles of one loop are often the same, and only the native run says whether they are.

use fastrand::Rng;

pub(crate) const PRELUDE: &str = "typedef unsigned long size_t; size_t strlen(const char *);
struct node { struct node *next; int v; }; struct box { int len; int *data; long sum; };
extern int g; int ext(int); void note(int);\n";

/// `E` is the element, `I` its index, `X` what may be hoisted, and `M` a member that may be kept in a local.
const STATEMENTS: [&[&str]; 16] = [
    &["r += E;", "r = E + r;", "r -= -(unsigned)E;"],
    &["r = r * 31 + E;", "r = (r << 5) - r + E;"],
    &["r ^= (unsigned)E << (I & 7);", "r = r ^ (unsigned)E * (1u << I % 8);"],
    &["if (E > t) t = E;", "t = E > t ? E : t;", "if (!(t >= E)) t = E;"],
    &["if (E & 1) r++;", "r += E & 1;", "r += E % 2 != 0;"],
    &["t += E;", "t = t + E;", "t -= -E;"],
    &["t = E / 2;", "t = E >> 1;", "t = (E + (E < 0)) >> 1;"],
    &["r += X;", "r += (unsigned)X;"],
    &["if (E == X) t = I;", "t = X != E ? t : I;"],
    &["b[I] = E ^ X;", "*(b + I) = X ^ E;"],
    &["if (E > 0) b[j++] = E;", "if (E >= 1) { b[j] = E; j++; }", "b[j] = E; j += E > 0;"],
    &["M += E;", "M = M + E;"],
    &["note(E);", "{ int c = E; note(c); }"],
    &["if (E < 0) t = ext(I); else r++;", "if (E >= 0) ++r; else t = ext(I);"],
    &[
        "if (E == 1) r += 5; else if (E == 2 || E == 3) r += 7;",
        "switch (E) { case 3: case 2: r += 7; break; case 1: r += 5; }",
        "{ static const char w[4] = {0, 5, 7, 7}; if ((unsigned)E < 4) r += w[E]; }",
    ],
    &[
        "for (int m = 0; m < (k & 3); m++) r += r + E;",
        "for (int m = k & 3; m--;) r = 2 * r + E;",
        "{ int m = 0; while (m != (k & 3)) { r += E + r; m++; } }",
    ],
];
const WRITES: [&[&str]; 2] =
    [&["E = t;", "if (E != t) E = t;"], &["{ int c = E; E = t; t = c; }", "{ int c = t; t = E; E = c; }"]];
const EXITS: [&str; 5] = ["E == k", "E < 0", "r > 40", "E == X", "ext(E) < 0"];
const INVARIANTS: [&str; 6] = ["(k ^ 5)", "(k + 1)", "*b", "g", "v->len", "(100 / k)"];
const NEAR_MISSES: [(&str, &str); 30] = [
    (" < ", " <= "),
    (" > ", " >= "),
    (" < ", " != "),
    (" >= ", " > "),
    (" == ", " >= "),
    (" != ", " < "),
    ("i = 0", "i = 1"),
    ("r + ", "r - "),
    ("r + ", "r | "),
    ("++", "--"),
    (" && ", " || "),
    (" && ", " & "),
    ("int i", "signed char i"),
    ("int i", "unsigned i"),
    ("size_t i", "unsigned char i"),
    ("unsigned r", "unsigned short r"),
    ("unsigned r", "int r"),
    ("int t", "short t"),
    ("(unsigned)", ""),
    ("[i]", "[i & 255]"),
    ("[i]", "[i + 0 * a[i + 1]]"),
    ("; break;", ";"),
    ("done = 1;", ";"),
    ("r += ", "if (r != 12) r += "),
    (") t = ", ") if (t != 4) t = "),
    ("note(", "if (k) note("),
    ("return ", "if (n == 129) t++; return "),
    ("return ", "g = g; *b = *b; return "),
    ("return ", "while (k == 3) {} return "),
    ("if (!k) note(0);", ""),
];

#[derive(Clone, Copy, PartialEq)]
enum Walk {
    Array,
    Member,
    Text,
    List,
}

/// What both versions do.
struct Task {
    walk: Walk,
    statements: Vec<&'static [&'static str]>,
    exit: Option<&'static str>,
    invariant: &'static str,
    before: &'static str,
    after: &'static str,
}

/// The old version and the new, and whether that has a near miss.
pub(crate) fn versions(seed: u64) -> ([String; 2], bool) {
    let random = &mut Rng::with_seed(seed);
    let walk = pick(random, &[Walk::Array, Walk::Array, Walk::Member, Walk::Text, Walk::List]);
    let mut statements: Vec<_> = (0..random.usize(1..=2)).map(|_| pick(random, &STATEMENTS)).collect();
    statements.extend((walk != Walk::Text && random.u8(..5) == 0).then(|| pick(random, &WRITES)));
    let task = Task {
        walk,
        statements,
        exit: (random.u8(..5) < 2).then(|| pick(random, &EXITS)),
        invariant: pick(random, &INVARIANTS),
        before: pick(random, &["", "", "if (n <= 0) return 0;", "if (!k) note(0);", "t = k;"]),
        after: pick(random, &["", "", "note(t);", "g = t;", "while (t > 8) t -= 3 + t / 2;"]),
    };
    let styles = [(); 7].map(|()| random.u64(..));
    // Most choices of style are shared, as in one step of a refactoring.
    let others = styles.map(|it| if random.u8(..3) == 0 { random.u64(..) } else { it });
    let (old, mut new) = (task.write(styles), task.write(others));
    let has_near_miss = random.bool() || old == new;
    if has_near_miss {
        let places = NEAR_MISSES
            .iter()
            .flat_map(|(from, to)| new.match_indices(from).map(move |(at, _)| (at..at + from.len(), *to)));
        let (range, to) = random.choice(Vec::from_iter(places)).unwrap();
        new.replace_range(range, to);
    }
    ([old, new], has_near_miss)
}

fn pick<T: Copy>(random: &mut Rng, all: &[T]) -> T {
    all[random.usize(..all.len())]
}

impl Task {
    fn write(&self, styles: [u64; 7]) -> String {
        let [access, form, words, leaving, hoisting, keeping, extracting] = &mut styles.map(Rng::with_seed);
        let [start, mut test, step, element, index] = self.header(access);
        let mut body: String = self.statements.iter().map(|it| pick(words, it)).collect::<Vec<_>>().join(" ");
        if let Some(exit) = self.exit {
            match leaving.u8(..5) {
                0 => {
                    (body, test) =
                        (format!("if ({exit}) done = 1; else {{ {body} }}"), format!("!done && {test}"))
                }
                1 => body = format!("if (!done && {exit}) done = 1; if (!done) {{ {body} }}"),
                2 => test = format!("{test} && !({exit})"),
                _ => body = format!("if ({exit}) goto out; {body}"),
            }
        }
        let repeat = match form.u8(..6) {
            0 => format!("while ({test}) {{ {body} {step}; }}"),
            1 => format!("if ({test}) do {{ {body} {step}; }} while ({test});"),
            2 => format!("again: if ({test}) {{ {body} {step}; goto again; }}"),
            3 => format!("for (;;) {{ if (!({test})) break; {body} {step}; }}"),
            _ => format!("for (; {test}; {step}) {{ {body} }}"),
        };
        let is_hoisted = repeat.contains('X') && hoisting.u8(..3) == 0;
        let is_kept = repeat.contains('M') && keeping.u8(..3) == 0;
        let hoist = if is_hoisted { format!("int x = {};", self.invariant) } else { String::new() };
        let (load, store) = if is_kept { ("long sum = v->sum;", "v->sum = sum;") } else { ("", "") };
        let repeat = repeat
            .replace('X', if is_hoisted { "x" } else { self.invariant })
            .replace('M', if is_kept { "sum" } else { "v->sum" });
        let code = format!(
            "{hoist} {load} {start} {} out: {store};",
            repeat.replace('E', &element).replace('I', &index)
        );
        let (parameters, Self { before, after, .. }) =
            ("int *a, int *b, const char *s, int n, int k, struct node *p, struct box *v", self);
        let (state, end) = ("unsigned r = 0; int j = 0, done = 0;", "return (long)r * 8 + j;");
        if extracting.u8(..6) == 0 {
            format!(
                "static long helper({parameters}, int *u) {{ {state} int t = *u; {code} *u = t; {end} }}\n\
                 long f({parameters}) {{ int t = 0; {before} long all = helper(a, b, s, n, k, p, v, &t); {after} return all ^ t; }}"
            )
        } else {
            format!(
                "long f({parameters}) {{ {state} int t = 0; {before} {code} {after} return ((long)r * 8 + j) ^ t; }}"
            )
        }
    }

    /// The declarations, the test, the step, the element and its index.
    fn header(&self, random: &mut Rng) -> [String; 5] {
        let ways: &[[&str; 5]] = match self.walk {
            Walk::Array | Walk::Member => &[
                ["int i = 0;", "i < N", "i++", "A[i]", "i"],
                ["int i = 0, len = N;", "i < len", "i++", "A[i]", "i"],
                ["long i = 1;", "i <= N", "i++", "A[i - 1]", "(int)(i - 1)"],
                ["size_t i = 0;", "(long)i < N", "i++", "A[i]", "(int)i"],
                ["int left = N, *e = A;", "left > 0", "left--, e++", "(*e)", "(N - left)"],
                ["int *first = A, *e = first, *end = e + N;", "e < end", "e++", "(*e)", "(int)(e - first)"],
            ],
            Walk::Text => &[
                ["size_t i = 0;", "s[i]", "i++", "s[i]", "(int)i"],
                ["size_t i = 0;", "i < strlen(s)", "i++", "s[i]", "(int)i"],
                ["size_t i = 0, len = strlen(s);", "i < len", "i++", "s[i]", "(int)i"],
                ["const char *e = s;", "*e != 0", "e++", "(*e)", "(int)(e - s)"],
            ],
            Walk::List => &[
                ["int i = 0;", "p != 0", "p = p->next, i++", "p->v", "i"],
                ["int i = 0; struct node *q = p;", "q != 0", "i++, q = q->next", "q->v", "i"],
                [
                    "int i = 0; struct node **link = &p;",
                    "*link != 0",
                    "link = &(*link)->next, i++",
                    "(*link)->v",
                    "i",
                ],
            ],
        };
        let (array, count) = if self.walk == Walk::Member { ("v->data", "v->len") } else { ("a", "n") };
        pick(random, ways).map(|it| it.replace('A', array).replace('N', count))
    }
}
