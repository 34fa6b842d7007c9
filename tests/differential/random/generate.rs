//! Writes random programs.

use fastrand::Rng;

use super::syntax::*;

pub(super) const ARITHMETIC: [&str; 14] =
    ["+", "+", "-", "-", "*", "/", "%", "&", "&", "|", "^", "^", "<<", ">>"];
pub(super) const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];
pub(super) const TYPES: [&str; 15] = [
    "_Bool",
    "char",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "int",
    "int",
    "unsigned",
    "long",
    "unsigned long",
    "long long",
    "unsigned long long",
    "word",
];
const EXTREMES: [&str; 16] = [
    "127",
    "128",
    "255",
    "'a'",
    "32767",
    "0xffff",
    "16777216",
    "2147483600",
    "2147483647",
    "0x80000000",
    "4294967295u",
    "3u",
    "5L",
    "4294967296",
    "9223372036854775800LL",
    "0xffffffffffffffffULL",
];
/// One for each depth.
const COUNTERS: [&str; 2] = ["i", "j"];

pub(super) struct Generator {
    pub(super) rng: Rng,
    last_id: Id,
}

impl Generator {
    pub(super) fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), last_id: 0 }
    }

    pub(super) fn program(&mut self) -> Program {
        let inputs = self.inputs();
        Program { helper: self.helper(), entry: self.entry(&inputs), inputs }
    }

    pub(super) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    pub(super) fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    pub(super) fn statement(&mut self, scope: &Scope) -> Statement {
        let can_nest = scope.depth < COUNTERS.len();
        let kind = match self.rng.u32(..16) {
            0..3 if can_nest => {
                let (condition, then) = (self.condition(scope, 2), self.block(&scope.nested(), 2));
                let otherwise = if self.rng.bool() { self.block(&scope.nested(), 2) } else { vec![] };
                Kind::If(condition, then, otherwise)
            }
            3..5 if can_nest => self.repetition(scope),
            5 if can_nest => self.switch(scope),
            6..8 => return self.guard(scope),
            // An assertion at the entry would be a precondition.
            8 if scope.depth > 0 => Kind::Assert(self.comparison(scope, 0)),
            _ => return self.assignment(scope),
        };
        self.numbered(kind)
    }

    /// An `if` that leaves.
    pub(super) fn guard(&mut self, scope: &Scope) -> Statement {
        let exit = match self.rng.u32(..4) {
            0 => Kind::Jump("goto done"),
            1 | 2 if scope.is_in_loop => Kind::Jump(self.pick(&["break", "continue"])),
            _ => Kind::Return(self.expression(scope, 1)),
        };
        let exit = self.numbered(exit);
        self.guarded(exit, scope)
    }

    pub(super) fn guarded(&mut self, statement: Statement, scope: &Scope) -> Statement {
        let kind = Kind::If(self.condition(scope, 1), vec![statement], vec![]);
        self.numbered(kind)
    }

    pub(super) fn site(&mut self, scope: &Scope, depth: u32) -> Condition {
        let value = match self.rng.u32(..8) {
            0 => Expr::Binary("&", self.variable(scope).into(), self.constant().into()),
            1 => Expr::Unary("!", self.variable(scope).into()),
            _ => self.comparison(scope, depth),
        };
        Condition::Site(self.id(), value.into())
    }

    /// An arm whose labels `others` lack.
    pub(super) fn arm(&mut self, scope: &Scope, others: &[Arm]) -> Arm {
        let labels = (-2..12).map(Some).filter(|label| others.iter().all(|arm| !arm.labels.contains(label)));
        let (labels, count) = (labels.collect::<Vec<_>>(), self.rng.usize(1..=2));
        let scope = scope.nested();
        Arm {
            id: self.id(),
            labels: self.rng.choose_multiple(labels, count),
            first: self.assignment(&scope),
            rest: if self.one_in(3) { self.block(&scope, 1) } else { vec![] },
            falls_through: self.one_in(3),
        }
    }

    pub(super) fn leaf(&mut self, scope: &Scope) -> Expr {
        if self.one_in(3) { self.constant() } else { self.variable(scope) }
    }

    pub(super) fn variable(&mut self, scope: &Scope) -> Expr {
        Expr::Variable(self.pick(&scope.readable))
    }

    pub(super) fn constant(&mut self) -> Expr {
        Expr::Constant(match self.rng.u32(..8) {
            0 | 1 => self.pick(&EXTREMES).to_owned(),
            2 | 3 => self.rng.u32(..130).to_string(),
            _ => self.rng.u32(..9).to_string(),
        })
    }

    fn id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    fn numbered(&mut self, kind: Kind) -> Statement {
        Statement { id: self.id(), kind }
    }

    /// At most 16 bits in all.
    fn inputs(&mut self) -> Vec<Input> {
        let input = |name, (ty, least, bits)| Input { name, ty, least, bits };
        let bytes = [("signed char", -128, 8), ("unsigned char", 0, 8)];
        let (first, second) = (input("a", self.pick(&bytes)), self.pick(&bytes));
        match self.rng.u32(..8) {
            0 => vec![input("a", self.pick(&[("short", -32768, 16), ("unsigned short", 0, 16)]))],
            1 => vec![first, input("b", ("_Bool", 0, 1)), input("c", ("_Bool", 0, 1))],
            2 | 3 => vec![first, input(STATE, second)],
            _ => vec![first, input("b", second)],
        }
    }

    fn helper(&mut self) -> Function {
        let [result, m, n] = [(); 3].map(|()| self.pick(&TYPES));
        let head = vec![format!("static {result} helper({m} m, {n} n) {{")];
        let scope =
            Scope { readable: vec!["m", "n"], writable: vec!["m", "n"], depth: 1, ..Scope::default() };
        self.function(head, scope, 2)
    }

    fn entry(&mut self, inputs: &[Input]) -> Function {
        let names: Vec<_> = inputs.iter().map(|input| input.name).collect();
        let parameters = inputs.iter().filter(|input| input.name != STATE);
        let parameters: Vec<_> = parameters.map(|input| format!("{} {}", input.ty, input.name)).collect();
        let [result, x, y, low, high, element] = [(); 6].map(|()| self.pick(&TYPES[1..]));
        let [first, second, third] = [(); 3].map(|()| self.pick(&names));
        let (target, pointee) = self.pick(&[("y", y), ("pair.high", high), ("cells[1]", element)]);
        let head = vec![
            format!("{result} f({}) {{", parameters.join(", ")),
            format!("    {x} x = {first};"),
            format!("    {y} y = {};", self.rng.i32(-3..40)),
            format!("    struct {{ {low} low; {high} high; }} pair = {{{second}, 7}};"),
            format!("    {element} cells[4] = {{1, {third}, 60}};"),
            format!("    {pointee} *p = &{target};"),
        ];
        let writable = [&names[..], &["x", "y", "pair.low", "pair.high", "*p"]].concat();
        let readable = [&names[..], &names, &writable].concat();
        self.function(head, Scope { is_entry: true, readable, writable, ..Scope::default() }, 8)
    }

    fn function(&mut self, mut head: Vec<String>, scope: Scope, most: usize) -> Function {
        head.push(format!("    int {};", COUNTERS.join(", ")));
        let body = self.block(&scope, most);
        let last = Kind::Return(self.expression(&scope, 2));
        Function { head, body, last: self.numbered(last), scope }
    }

    fn block(&mut self, scope: &Scope, most: usize) -> Block {
        (0..self.rng.usize(most.div_ceil(2)..=most)).map(|_| self.statement(scope)).collect()
    }

    fn assignment(&mut self, scope: &Scope) -> Statement {
        let operator = if self.rng.bool() { self.pick(&ARITHMETIC) } else { "" };
        let target = Expr::Variable(self.pick(&scope.writable));
        let kind = match self.rng.u32(..8) {
            0 if scope.is_entry => Kind::Assign(self.element("cells", scope), operator, self.leaf(scope)),
            1 if scope.is_entry => Kind::Assign(Expr::Variable(OUT), "", self.expression(scope, 2)),
            2 => Kind::Step(target, self.pick(&["+", "-"])),
            _ => Kind::Assign(target, operator, self.operand(operator, scope, 2)),
        };
        self.numbered(kind)
    }

    fn repetition(&mut self, scope: &Scope) -> Kind {
        let (form, counter) =
            (self.pick(&[Form::For, Form::While, Form::Do, Form::Goto]), COUNTERS[scope.depth]);
        let limit = match self.rng.bool() {
            true => Expr::Constant(self.rng.u32(2..5).to_string()),
            false => masked(self.variable(scope), 3),
        };
        let bound = Expr::Binary("<", Expr::Variable(counter).into(), limit.into());
        let (mut condition, scope) = (Condition::Site(self.id(), bound.into()), scope.in_loop(form, counter));
        if self.one_in(3) {
            condition = Condition::Join("&&", condition.into(), self.site(&scope, 0).into());
        }
        Kind::Loop(form, counter, condition, self.block(&scope, 2))
    }

    fn switch(&mut self, scope: &Scope) -> Kind {
        let value = self.expression(scope, 1);
        let value = if self.rng.bool() { masked(value, 7) } else { value };
        let mut arms = vec![];
        for _ in 0..self.rng.usize(2..=4) {
            arms.push(self.arm(scope, &arms));
        }
        if self.rng.bool() {
            let at = self.rng.usize(..arms.len());
            arms[at].labels[0] = None;
        }
        Kind::Switch(value, arms)
    }

    fn condition(&mut self, scope: &Scope, depth: u32) -> Condition {
        if depth > 0 && self.one_in(3) { self.join(scope, depth - 1) } else { self.site(scope, depth.min(1)) }
    }

    fn join(&mut self, scope: &Scope, depth: u32) -> Condition {
        let (left, right) = (self.condition(scope, depth), self.condition(scope, depth));
        let join = Condition::Join(self.pick(&["&&", "||"]), left.into(), right.into());
        if self.one_in(5) { Condition::Not(join.into()) } else { join }
    }

    fn comparison(&mut self, scope: &Scope, depth: u32) -> Expr {
        let left = if depth > 0 { self.expression(scope, depth) } else { self.variable(scope) };
        // A threshold inside the range of a byte lets the inputs go both ways.
        let right = match self.rng.u32(..4) {
            0 | 1 => Expr::Constant(self.rng.u32(..128).to_string()),
            2 => self.constant(),
            _ => self.expression(scope, depth),
        };
        Expr::Binary(self.pick(&COMPARISONS), left.into(), right.into())
    }

    fn expression(&mut self, scope: &Scope, depth: u32) -> Expr {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(scope) };
        let inner = |this: &mut Self| Box::new(this.expression(scope, depth));
        match self.rng.u32(..24) {
            0..4 => self.variable(scope),
            4 | 5 => Expr::Unary(self.pick(&["-", "-", "~", "!", "+"]), self.variable(scope).into()),
            6 | 7 => Expr::Cast(self.pick(&TYPES), inner(self)),
            8 | 9 => Expr::Choice(self.condition(scope, depth), inner(self), inner(self)),
            10 => Expr::Truth(self.join(scope, 0)),
            11 => self.comparison(scope, depth),
            12 => self.element("table", scope),
            13 if scope.is_entry => self.element("cells", scope),
            14 | 15 if scope.is_entry => Expr::Call(self.id(), inner(self), inner(self)),
            _ => {
                let operator = self.pick(&ARITHMETIC);
                Expr::Binary(operator, inner(self), self.operand(operator, scope, depth).into())
            }
        }
    }

    /// A right operand. Most shifts are kept short, so that some inputs get past them.
    fn operand(&mut self, operator: &str, scope: &Scope, depth: u32) -> Expr {
        let value = self.expression(scope, depth);
        if matches!(operator, "<<" | ">>") && !self.one_in(4) { masked(value, 31) } else { value }
    }

    fn element(&mut self, array: &'static str, scope: &Scope) -> Expr {
        let index = self.variable(scope);
        Expr::Element(array, if self.one_in(4) { index } else { masked(index, self.pick(&[3, 3, 7])) }.into())
    }
}

fn masked(value: Expr, mask: u32) -> Expr {
    Expr::Binary("&", value.into(), Expr::Constant(mask.to_string()).into())
}
