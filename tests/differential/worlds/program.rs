//! One version of a random program, and its text.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

/// Each name that an edit may change, and what it becomes.
pub(super) const RENAMES: [(&str, &str); 14] = [
    ("a", "amount"),
    ("p", "head"),
    ("k", "factor"),
    ("buf", "data"),
    ("r", "result"),
    ("s", "span"),
    ("level", "depth"),
    ("hits", "visits"),
    ("table", "codes"),
    ("v", "value"),
    ("lo", "low"),
    ("hi", "high"),
    ("next", "link"),
    ("in", "inner"),
];
const PARAMETERS: [(&str, &str); 11] = [
    ("a", "int "),
    ("b", "int "),
    ("u", "unsigned "),
    ("x", "float "),
    ("p", "struct node *"),
    ("q", "struct node *"),
    ("out", "int *"),
    ("k", "const int *"),
    ("src", "const unsigned char *"),
    ("buf", "unsigned char *"),
    ("len", "unsigned short "),
];
pub(super) const MEMBERS: [&str; 6] =
    ["int v;", "unsigned char tag;", "struct pair in;", "int slot[2];", "float w;", "struct node *next;"];
const PROTOTYPES: [(&str, &str); 14] = [
    ("ask", "int ask(int);"),
    ("tick", "void tick(void);"),
    ("fill", "void fill(struct pair *);"),
    ("touch", "void touch(struct node *);"),
    ("look", "void look(const struct node *);"),
    ("fetch", "void fetch(int *);"),
    ("emit", "void emit(const unsigned char *, unsigned);"),
    ("each", "void each(void (*)(void));"),
    ("malloc", "void *malloc(unsigned long);"),
    ("calloc", "void *calloc(unsigned long, unsigned long);"),
    ("free", "void free(void *);"),
    ("memset", "void *memset(void *, int, unsigned long);"),
    ("memmove", "void *memmove(void *, const void *, unsigned long);"),
    ("memcpy", "void *memcpy(void *, const void *, unsigned long);"),
];
const LOCALS: [(&str, &str); 6] = [
    ("r", "int r = 0;"),
    ("t", "int t = 1;"),
    ("i", "int i = 0;"),
    ("s", "struct pair s = {.lo = 1, .hi = 2};"),
    ("bytes", "unsigned char bytes[4] = {1, 0, 2, 3};"),
    ("it", "struct node *it = 0;"),
];
/// They get a suffix, so that one compilation holds many versions.
const FILE_SCOPE: [&str; 17] = [
    "f",
    "node",
    "pair",
    "mode",
    "level",
    "depth",
    "hits",
    "visits",
    "table",
    "codes",
    "port",
    "bump",
    "combine",
    "set_level",
    "get_level",
    "scratch",
    "call",
];

/// It has no side effect, so the order of evaluation does not matter.
#[derive(Clone, PartialEq)]
pub(super) enum Expression {
    Constant(i32),
    /// A variable, a place in memory, or a fixed phrase with an integer value.
    Leaf(String),
    Not(Box<Self>),
    Binary(Box<Self>, &'static str, Box<Self>),
    Choice(Box<Self>, Box<Self>, Box<Self>),
    /// The helper function.
    Combine(Box<Self>, Box<Self>),
}

#[derive(Clone, PartialEq)]
pub(super) enum Statement {
    Fixed(String),
    /// The text around a value that is converted to an integer type: an assignment, a call or a `return`.
    Use(String, Expression, &'static str),
    If(Expression, Vec<Self>, Vec<Self>),
    Loop {
        header: [String; 3],
        is_for: bool,
        body: Vec<Self>,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Allocation {
    None,
    /// `h`, with so many elements.
    Integers(u32),
    /// `n`
    Node,
}

#[derive(Clone, PartialEq)]
pub(super) struct Program {
    pub(super) body: Vec<Statement>,
    pub(super) allocation: Allocation,
    /// The body of `combine`, over `m` and `o`.
    pub(super) helper: Expression,
    /// Of `mode`, which is public, `level`, which has a getter and a setter, and `hits`, which has neither.
    pub(super) initial: [i32; 3],
    pub(super) table: [i32; 4],
    pub(super) members: [&'static str; 6],
    pub(super) is_pair_swapped: bool,
    pub(super) renamed: BTreeSet<&'static str>,
    pub(super) temporaries: usize,
    pub(super) comments: usize,
}

/// The names that any version of a case uses. All versions declare these, and no others.
pub(super) struct Vocabulary(BTreeSet<String>);

impl Vocabulary {
    pub(super) fn of(versions: &[Program]) -> Self {
        let mut words = BTreeSet::new();
        for version in versions {
            replace_words(&version.statements(), |word| {
                words.insert(word.to_owned());
                String::new()
            });
        }
        Self(words)
    }

    pub(super) fn has(&self, words: &str) -> bool {
        words.split(' ').any(|word| self.0.contains(word))
    }

    fn pick<'a>(&self, all: &'a [(&'a str, &'a str)]) -> impl Iterator<Item = &'a (&'a str, &'a str)> {
        all.iter().filter(|(name, _)| self.has(name))
    }
}

impl Program {
    /// What pathlens reads.
    pub(super) fn source(&self, used: &Vocabulary) -> String {
        let prototypes: String = used.pick(&PROTOTYPES).map(|(_, text)| format!("{text}\n")).collect();
        let types = if used.has("p q n it s") { self.types() } else { String::new() };
        self.rename(&[types, prototypes, self.definitions(used)].concat())
    }

    /// The same code, with the `struct version` that describes it to the judge.
    pub(super) fn native(&self, used: &Vocabulary, number: usize) -> String {
        let arguments: Vec<_> = used.pick(&PARAMETERS).map(|(name, _)| format!("given->{name}")).collect();
        let call = format!(
            "static int call(const struct arguments *given) {{ return f({}); }}\n",
            arguments.join(", ")
        );
        let leaves = ["v", "tag", "in.lo", "in.hi", "slot[0]", "slot[1]", "w", "next"];
        let offsets = leaves.map(|leaf| format!("offsetof(struct node, {leaf})")).join(", ");
        let address = |users, name| if used.has(users) { name } else { "0" };
        let description = format!(
            "static const struct version version_{number} = {{call, sizeof(struct node), {{{offsets}}}, \
             {{offsetof(struct pair, lo), offsetof(struct pair, hi)}}, {{{}, {}, {}}}, {}}};\n",
            address("mode", "&mode"),
            address("level", "&level"),
            address("hits bump", "&hits"),
            address("table", "table"),
        );
        let text = [self.rename(&(self.types() + &self.definitions(used))), call, self.rename(&description)];
        let suffix =
            |word: &str| if FILE_SCOPE.contains(&word) { format!("{word}_{number}") } else { word.into() };
        replace_words(&text.concat(), suffix)
    }

    pub(super) fn has_loop(&self) -> bool {
        let text = self.statements();
        // A size that an input decides is a loop inside the library.
        ["for (", "while (", ", len);"].iter().any(|sign| text.contains(sign))
    }

    fn rename(&self, text: &str) -> String {
        replace_words(text, |word| {
            let renamed = RENAMES.iter().find(|(old, _)| *old == word && self.renamed.contains(old));
            renamed.map_or(word, |(_, new)| new).to_owned()
        })
    }

    fn types(&self) -> String {
        let pair = if self.is_pair_swapped { "hi, lo" } else { "lo, hi" };
        format!("struct pair {{ int {pair}; }};\nstruct node {{ {} }};\n", self.members.join(" "))
    }

    fn definitions(&self, used: &Vocabulary) -> String {
        let ([mode, level, hits], table) = (self.initial, self.table.map(|it| it.to_string()).join(", "));
        let accessors = "void set_level(int to) { level = to; }\nint get_level(void) { return level; }";
        let globals = [
            ("mode", format!("int mode = {mode};\n")),
            ("level", format!("static int level = {level};\n{accessors}\n")),
            ("hits bump", format!("static int hits = {hits};\n")),
            ("bump", "static void bump(void) { hits = (hits & 7) + 1; }\n".into()),
            ("table", format!("static const unsigned char table[4] = {{{table}}};\n")),
            ("port", "volatile int port;\n".into()),
            ("scratch", "static int scratch;\n".into()),
            ("combine", format!("static int combine(int m, int o) {{ return {}; }}\n", self.helper)),
        ];
        let globals: String =
            globals.into_iter().filter(|(users, _)| used.has(users)).map(|it| it.1).collect();
        let parameters: Vec<_> = used.pick(&PARAMETERS).map(|(name, ty)| format!("{ty}{name}")).collect();
        let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        let temporaries = (1..=self.temporaries).map(|number| format!("    int t{number} = 0;\n"));
        let locals: String =
            used.pick(&LOCALS).map(|(_, text)| format!("    {text}\n")).chain(temporaries).collect();
        let comments = "/* A remark. */\n".repeat(self.comments);
        format!("{globals}{comments}int f({parameters}) {{\n{locals}{}}}\n", self.statements())
    }

    fn statements(&self) -> String {
        let mut text = match self.allocation {
            Allocation::None => String::new(),
            Allocation::Integers(count) => {
                format!("    int *h = malloc({count} * sizeof *h);\n    if (!h) return -1;\n")
            }
            Allocation::Node => "    struct node *n = calloc(1, sizeof *n);\n    if (!n) return -1;\n".into(),
        };
        print_block(&self.body, 1, &mut text);
        text
    }
}

fn print_block(block: &[Statement], depth: usize, text: &mut String) {
    let line = |text: &mut String, line: &str| *text += &format!("{}{line}\n", "    ".repeat(depth));
    for statement in block {
        match statement {
            Statement::Fixed(fixed) => line(text, fixed),
            Statement::Use(before, value, after) => line(text, &format!("{before}{value}{after}")),
            Statement::If(condition, then, otherwise) => {
                line(text, &format!("if ({condition}) {{"));
                print_block(then, depth + 1, text);
                if !otherwise.is_empty() {
                    line(text, "} else {");
                    print_block(otherwise, depth + 1, text);
                }
                line(text, "}");
            }
            Statement::Loop { header: [start, condition, step], is_for: true, body } => {
                line(text, &format!("for ({start}; {condition}; {step}) {{"));
                print_block(body, depth + 1, text);
                line(text, "}");
            }
            Statement::Loop { header: [start, condition, step], is_for: false, body } => {
                line(text, &format!("{start};"));
                line(text, &format!("while ({condition}) {{"));
                print_block(body, depth + 1, text);
                line(text, &format!("    {step};"));
                line(text, "}");
            }
        }
    }
}

impl Display for Expression {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let operand = |it: &Self| match it {
            Self::Binary(..) | Self::Choice(..) => format!("({it})"),
            _ => it.to_string(),
        };
        match self {
            Self::Constant(value) => write!(out, "{value}"),
            Self::Leaf(text) => write!(out, "{text}"),
            Self::Not(inner) => write!(out, "!{}", operand(inner)),
            Self::Binary(left, operator, right) => {
                write!(out, "{} {operator} {}", operand(left), operand(right))
            }
            Self::Choice(test, yes, no) => {
                write!(out, "{} ? {} : {}", operand(test), operand(yes), operand(no))
            }
            Self::Combine(left, right) => write!(out, "combine({left}, {right})"),
        }
    }
}

pub(super) fn replace_words(text: &str, mut replace: impl FnMut(&str) -> String) -> String {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let (mut result, mut rest) = (String::new(), text);
    while let Some(start) = rest.find(is_word) {
        let end = rest[start..].find(|letter| !is_word(letter)).map_or(rest.len(), |length| start + length);
        result += &rest[..start];
        result += &replace(&rest[start..end]);
        rest = &rest[end..];
    }
    result + rest
}
