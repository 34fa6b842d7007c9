//! Random programs. Each has a few themes and few places, so that its statements bear on each other.

use fastrand::Rng;

use super::program::{Allocation, Expression, MEMBERS, Program, Statement};

pub(super) const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];
pub(super) const ARITHMETIC: [&str; 5] = ["+", "-", "&", "|", "^"];

struct Theme {
    places: &'static [&'static str],
    /// They can only be read.
    values: &'static [&'static str],
    statements: &'static [&'static str],
    calls: &'static [&'static str],
    /// Each a header, and a place that the body can use.
    loops: &'static [([&'static str; 3], &'static str)],
}

const PLAIN: Theme = Theme { places: &[], values: &[], statements: &[], calls: &[], loops: &[] };
const THEMES: [Theme; 10] = [
    Theme {
        places: &["p->v", "q->v", "p->tag", "p->in.lo", "q->in.hi", "p->slot[0]", "p->slot[u & 1]"],
        values: &["(p == q)", "(p && p->v)"],
        calls: &["touch(p);", "look(p);", "fill(&p->in);", "fetch(&p->v);"],
        ..PLAIN
    },
    Theme {
        places: &["p->v", "p->next->v", "p->next->in.lo", "q->v"],
        values: &["(p->next != 0)", "(p->next && p->next->v > 2)"],
        statements: &[
            "p->next = q;",
            "p->next = 0;",
            "q->next = p->next;",
            "if (p->next) p->next = p->next->next;",
            "if ((it = p->next)) { p->next = it->next; free(it); }",
        ],
        calls: &["touch(p);", "look(p);", "touch(p->next);"],
        loops: &[(["it = p", "it", "it = it->next"], "it->v")],
    },
    Theme {
        places: &["*out", "*out", "p->v", "mode"],
        values: &["*k", "*k", "(k ? *k : 0)"],
        calls: &["fetch(out);"],
        ..PLAIN
    },
    Theme {
        places: &["buf[0]", "buf[1]"],
        values: &["len", "src[0]", "(len > 2 ? buf[2] : 0)", "(len ? buf[len - 1] : 0)"],
        statements: &[
            "if (len < 2) return -2;",
            "if (len > 2) memmove(buf + 1, buf, 2);",
            "if (len > 1) memmove(buf, src, 2);",
            "memset(buf, 0, len);",
        ],
        calls: &["emit(buf, len);"],
        loops: &[(["i = 0", "i < len", "i++"], "buf[i]")],
    },
    Theme { places: &["mode", "level", "hits"], calls: &["each(bump);", "tick();"], ..PLAIN },
    Theme { places: &["level", "hits"], calls: &["each(bump);", "tick();"], ..PLAIN },
    Theme {
        places: &["bytes[0]", "bytes[3]", "bytes[u & 3]"],
        values: &["table[u & 3]", "table[1]"],
        calls: &["emit(table, 4);", "emit(bytes, 4);"],
        loops: &[(["i = 0", "i < 3", "i++"], "bytes[i]")],
        ..PLAIN
    },
    Theme {
        places: &["t"],
        statements: &["t = port;", "r = port;", "(void)port;", "port = r;", "port = 1;"],
        ..PLAIN
    },
    Theme {
        values: &["(x < 1.5f)", "(x == x)", "(p->w > x)", "(p->w == 0.0f)"],
        statements: &["p->w = x;", "p->w = x + 0.0f;", "p->w = -x;", "x = p->w;"],
        ..PLAIN
    },
    Theme {
        places: &["s.lo", "s.hi", "t"],
        calls: &["fill(&s);", "fetch(&t);"],
        loops: &[(["i = 0", "i < (a & 3)", "i++"], "t")],
        ..PLAIN
    },
];

pub(super) struct Generator {
    pub(super) random: Rng,
    themes: Vec<&'static Theme>,
    places: Vec<&'static str>,
    values: Vec<&'static str>,
    calls: Vec<&'static str>,
    allocation: Allocation,
}

impl Generator {
    pub(super) fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let themes: Vec<_> =
            (0..random.usize(1..=2)).map(|_| &THEMES[random.usize(..THEMES.len())]).collect();
        let mut some = |of: fn(&Theme) -> &'static [&'static str], count| -> Vec<_> {
            themes.iter().flat_map(|theme| random.choose_multiple(of(theme).iter().copied(), count)).collect()
        };
        let (mut places, mut values, mut calls) =
            (some(|it| it.places, 3), some(|it| it.values, 2), some(|it| it.calls, 2));
        places.push("r");
        values.extend(["a", "b"]);
        calls.push(if random.bool() { "tick();" } else { "r = ask(r);" });
        let allocation = match random.u8(..10) {
            0 => Allocation::Integers(random.u32(2..=3)),
            1 => Allocation::Node,
            _ => Allocation::None,
        };
        match allocation {
            Allocation::Integers(_) => (places.extend(["h[0]", "h[1]"]), calls.push("fetch(h);")),
            Allocation::Node => (places.extend(["n->v", "n->in.hi"]), calls.push("look(n);")),
            Allocation::None => ((), ()),
        };
        if random.u8(..3) == 0 {
            calls.clear();
        }
        Self { random, themes, places, values, calls, allocation }
    }

    pub(super) fn program(&mut self) -> Program {
        let mut body: Vec<_> = (0..self.random.usize(2..=5)).map(|_| self.statement(1)).collect();
        let loops: Vec<_> = self.themes.iter().flat_map(|theme| theme.loops).collect();
        if !loops.is_empty() && self.random.u8(..5) < 2 {
            let (header, place) = self.pick(&loops);
            body.insert(self.random.usize(..=body.len()), self.repetition(header, place));
        }
        body.push(Statement::Use("r ^= ".into(), self.value(1), ";"));
        let (start, ends): (&[&str], &[&str]) = match self.allocation {
            Allocation::None => (&[], &[]),
            Allocation::Integers(_) => (&["h[0] = a;", "h[1] = 0;"], &["free(h);", "fetch(h);"]),
            Allocation::Node => (&[], &["free(n);", "touch(n);", "n->next = p->next; p->next = n;"]),
        };
        body.splice(..0, start.iter().map(|text| Statement::Fixed(text.to_string())));
        body.extend(self.random.choice(ends).map(|text| Statement::Fixed(text.to_string())));
        body.push(Statement::Use("return ".into(), Expression::Leaf("r".into()), ";"));
        let [m, o] = ["m", "o"].map(|name| Box::new(Expression::Leaf(name.into())));
        let larger =
            Expression::Choice(Expression::Binary(m.clone(), ">", o.clone()).into(), m.clone(), o.clone());
        Program {
            body,
            allocation: self.allocation,
            helper: if self.random.bool() { larger } else { Expression::Binary(m, "^", o) },
            initial: [(); 3].map(|()| self.random.i32(0..4)),
            table: [(); 4].map(|()| self.random.i32(0..9)),
            members: MEMBERS,
            is_pair_swapped: false,
            renamed: Default::default(),
            temporaries: 0,
            comments: 0,
        }
    }

    pub(super) fn statement(&mut self, depth: u32) -> Statement {
        let fixed: Vec<_> = self.themes.iter().flat_map(|theme| theme.statements).collect();
        match self.random.u8(..12) {
            0..3 if !self.calls.is_empty() => match self.pick(&self.calls.clone()) {
                "r = ask(r);" => Statement::Use("r = ask(".into(), self.value(0), ");"),
                call => Statement::Fixed(call.into()),
            },
            3..6 if !fixed.is_empty() => Statement::Fixed(self.pick(&fixed).to_string()),
            6..9 if depth > 0 => {
                let mut then: Vec<_> =
                    (0..self.random.usize(1..=2)).map(|_| self.statement(depth - 1)).collect();
                if self.allocation == Allocation::None && self.random.u8(..4) == 0 {
                    then.push(Statement::Use("return ".into(), self.value(0), ";"));
                }
                let otherwise = (self.random.u8(..3) == 0).then(|| self.statement(depth - 1));
                Statement::If(self.condition(), then, otherwise.into_iter().collect())
            }
            _ => {
                let (place, operator) = (self.place(), self.pick(&["=", "=", "=", "=", "+=", "^=", "|="]));
                Statement::Use(format!("{place} {operator} "), self.value(1), ";")
            }
        }
    }

    pub(super) fn place(&mut self) -> &'static str {
        self.places[self.random.usize(..self.places.len())]
    }

    pub(super) fn leaf(&mut self) -> Expression {
        let index = self.random.usize(..self.places.len() + self.values.len());
        Expression::Leaf(self.places.iter().chain(&self.values).nth(index).unwrap().to_string())
    }

    pub(super) fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.random.usize(..all.len())]
    }

    fn repetition(&mut self, header: &[&str; 3], place: &'static str) -> Statement {
        let element = Expression::Leaf(place.into());
        let mut body = vec![match self.random.bool() {
            true => Statement::Use("r ^= ".into(), element, ";"),
            false => Statement::Use(format!("{place} = "), self.value(0), ";"),
        }];
        body.extend(self.random.bool().then(|| self.statement(0)));
        Statement::Loop { header: header.map(str::to_owned), is_for: true, body }
    }

    fn constant(&mut self) -> Expression {
        Expression::Constant(self.pick(&[0, 0, 1, 1, 2, 3, 5, 8, 100, 255]))
    }

    fn value(&mut self, depth: u32) -> Expression {
        let operand = |this: &mut Self| Box::new(this.value(depth - 1));
        match self.random.u8(..if depth == 0 { 4 } else { 12 }) {
            0 => self.constant(),
            1..6 => self.leaf(),
            6..9 => Expression::Binary(self.leaf().into(), self.pick(&ARITHMETIC), operand(self)),
            9 => {
                let operator = self.pick(&["*", "/", "%", ">>"]);
                Expression::Binary(
                    self.leaf().into(),
                    operator,
                    Expression::Constant(self.pick(&[2, 4])).into(),
                )
            }
            10 => Expression::Choice(self.comparison().into(), operand(self), operand(self)),
            _ => Expression::Combine(self.leaf().into(), operand(self)),
        }
    }

    fn comparison(&mut self) -> Expression {
        let right = if self.random.u8(..3) == 0 { self.leaf() } else { self.constant() };
        Expression::Binary(self.leaf().into(), self.pick(&COMPARISONS), right.into())
    }

    fn condition(&mut self) -> Expression {
        match self.random.u8(..6) {
            0 | 1 => Expression::Binary(
                self.comparison().into(),
                self.pick(&["&&", "||"]),
                self.comparison().into(),
            ),
            2 => self.leaf(),
            _ => self.comparison(),
        }
    }
}
