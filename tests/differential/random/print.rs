//! Prints a program as plain C, or as its twin: the same lines, in the macros of `twin.c`.

use super::syntax::*;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Plain,
    Twin,
}

/// From the loosest to the tightest.
const LEVELS: [&[&str]; 11] = [
    &["?"],
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const PREFIX: usize = LEVELS.len();

impl Style {
    pub(super) fn program(self, program: &Program) -> String {
        let mut page = Page { style: self, lines: vec![], depth: 0 };
        page.line(if self == Style::Plain { "#include <assert.h>" } else { "" });
        page.line("typedef unsigned short word;");
        page.line("static const int table[4] = {5, 0, -7, 2147483647};");
        page.line(format!("int {OUT};"));
        let state = program.inputs.iter().find(|input| input.name == STATE);
        page.line(format!("{} {STATE};", state.map_or("int", |input| input.ty)));
        // A global that nothing writes would be a constant, not an input.
        page.line(format!("void reset(void) {{ {STATE} = 0; }}"));
        page.function(&program.helper);
        page.function(&program.entry);
        page.lines.join("\n") + "\n"
    }

    /// In parentheses only if it binds more loosely than `level`, which puts the parser to the test.
    pub(super) fn expression(self, expression: &Expr, level: usize) -> String {
        let is_twin = self == Self::Twin;
        let whole = |inner| self.expression(inner, 0);
        let (text, own) = match expression {
            Expr::Constant(text) => return text.clone(),
            Expr::Variable(name) => return (*name).to_owned(),
            Expr::Element(array, index) if is_twin => return format!("{array}[INDEX({})]", whole(index)),
            Expr::Element(array, index) => return format!("{array}[{}]", whole(index)),
            Expr::Call(id, m, n) if is_twin => return format!("CALL({id}, {}, {})", whole(m), whole(n)),
            Expr::Call(_, m, n) => return format!("helper({}, {})", whole(m), whole(n)),
            Expr::Truth(condition) => return self.condition(condition, level),
            Expr::Unary("-", inner) if is_twin => return checked("-", "0", &whole(inner)),
            Expr::Unary(operator, inner) => {
                (format!("{operator}{}", self.expression(inner, PREFIX + 1)), PREFIX)
            }
            Expr::Cast(ty, inner) => (format!("({ty}){}", self.expression(inner, PREFIX)), PREFIX),
            Expr::Binary(operator, left, right) if is_twin => {
                return checked(operator, &whole(left), &whole(right));
            }
            Expr::Binary(operator, left, right) => {
                let own = level_of(operator);
                (
                    format!("{} {operator} {}", self.expression(left, own), self.expression(right, own + 1)),
                    own,
                )
            }
            Expr::Choice(condition, yes, no) => {
                (format!("{} ? {} : {}", self.condition(condition, 1), whole(yes), whole(no)), 0)
            }
        };
        parenthesized(text, own < level)
    }

    pub(super) fn condition(self, condition: &Condition, level: usize) -> String {
        match condition {
            Condition::Site(id, value) if self == Self::Twin => {
                format!("decide({id}, ({}) != 0)", self.expression(value, 0))
            }
            Condition::Site(_, value) => self.expression(value, level),
            Condition::Not(inner) => format!("!{}", self.condition(inner, PREFIX)),
            Condition::Join(operator, left, right) => {
                let own = level_of(operator);
                let text =
                    format!("{} {operator} {}", self.condition(left, own), self.condition(right, own + 1));
                parenthesized(text, own < level)
            }
        }
    }
}

fn level_of(operator: &str) -> usize {
    LEVELS.iter().position(|level| level.contains(&operator)).unwrap()
}

fn parenthesized(text: String, is_needed: bool) -> String {
    if is_needed { format!("({text})") } else { text }
}

/// The twin's form of a binary operation.
fn checked(operator: &str, left: &str, right: &str) -> String {
    let start = match operator {
        "+" => "ARITHMETIC(add".to_owned(),
        "-" => "ARITHMETIC(sub".to_owned(),
        "*" => "ARITHMETIC(mul".to_owned(),
        "/" | "%" => format!("DIVIDE({operator}"),
        "<<" => "SHIFT(<<, 1".to_owned(),
        ">>" => "SHIFT(>>, 0".to_owned(),
        _ => format!("IN_ORDER({operator}"),
    };
    format!("{start}, {left}, {right})")
}

struct Page {
    style: Style,
    lines: Vec<String>,
    depth: usize,
}

impl Page {
    fn line(&mut self, text: impl AsRef<str>) {
        self.lines.push("    ".repeat(self.depth) + text.as_ref());
    }

    /// A line that differs between the styles.
    fn either(&mut self, plain: String, twin: String) {
        self.line(if self.style == Style::Plain { plain } else { twin });
    }

    fn function(&mut self, function: &Function) {
        function.head.iter().for_each(|line| self.line(line));
        self.block(&function.body);
        self.line("done:");
        self.block(std::slice::from_ref(&function.last));
        self.line("}");
    }

    fn block(&mut self, block: &[Statement]) {
        self.depth += 1;
        block.iter().for_each(|statement| self.statement(statement));
        self.depth -= 1;
    }

    fn statement(&mut self, Statement { id, kind }: &Statement) {
        let style = self.style;
        let print = |value| style.expression(value, 0);
        let update = |target, operator, value: &str| {
            let result = checked(operator, "*place_", value);
            format!("{{ __auto_type place_ = &{}; *place_ = {result}; }}", print(target))
        };
        match kind {
            Kind::Assign(target, "", value) => self.line(format!("{} = {};", print(target), print(value))),
            Kind::Assign(target, operator, value) => self.either(
                format!("{} {operator}= {};", print(target), print(value)),
                update(target, operator, &print(value)),
            ),
            Kind::Step(target, sign) => {
                self.either(format!("{sign}{sign}{};", print(target)), update(target, sign, "1"));
            }
            Kind::If(condition, then, otherwise) => {
                self.line(format!("if ({}) {{", style.condition(condition, 0)));
                self.block(then);
                if !otherwise.is_empty() {
                    self.line("} else {");
                    self.block(otherwise);
                }
                self.line("}");
            }
            Kind::Loop(form, counter, condition, body) => {
                let (start, end) = loop_lines(*id, *form, counter, &style.condition(condition, 0));
                self.line(start);
                self.block(body);
                self.line(end);
            }
            Kind::Switch(value, arms) => self.switch(*id, &print(value), arms),
            // One on the parameters alone would be a precondition.
            Kind::Assert(value) => self.line(format!("assert(table[0] && ({}));", print(value))),
            Kind::Return(value) => {
                self.either(
                    format!("return {};", print(value)),
                    format!("return END({id}, {});", print(value)),
                );
            }
            Kind::Jump(text) => self.line(format!("{text};")),
        }
    }

    fn switch(&mut self, id: Id, value: &str, arms: &[Arm]) {
        self.either(format!("switch ({value}) {{"), format!("switch (SELECT({id}, {value})) {{"));
        for arm in arms {
            let label = |label: &Option<i64>| label.map_or("default:".to_owned(), |it| format!("case {it}:"));
            let labels = arm.labels.iter().map(label).collect::<Vec<_>>().join(" ");
            self.either(labels.clone(), format!("{labels} arrive({});", arm.id));
            self.block(std::slice::from_ref(&arm.first));
            self.block(&arm.rest);
            if !arm.falls_through {
                self.line("    break;");
            }
        }
        self.either("}".to_owned(), "} arrive(0);".to_owned());
    }
}

fn loop_lines(id: Id, form: Form, counter: &str, condition: &str) -> (String, String) {
    match form {
        Form::For => (format!("for ({counter} = 0; {condition}; {counter}++) {{"), "}".to_owned()),
        Form::While => (format!("{counter} = 0; while ({condition}) {{ {counter}++;"), "}".to_owned()),
        Form::Do => (format!("{counter} = 0; do {{ {counter}++;"), format!("}} while ({condition});")),
        Form::Goto => {
            (format!("{counter} = 0; again{id}: {counter}++;"), format!("if ({condition}) goto again{id};"))
        }
    }
}
