//! A random program, as a tree. An [`Id`] survives edits, so the test knows which site is which.

pub(super) type Id = u32;

/// The entry function `f`, and the function `helper(m, n)` that it may call.
#[derive(Clone)]
pub(super) struct Program {
    pub(super) inputs: Vec<Input>,
    pub(super) helper: Function,
    pub(super) entry: Function,
}

/// A parameter of `f`, or the global [`STATE`].
#[derive(Clone, Copy)]
pub(super) struct Input {
    pub(super) name: &'static str,
    pub(super) ty: &'static str,
    pub(super) least: i64,
    pub(super) bits: u32,
}

/// A global that is read and written.
pub(super) const STATE: &str = "state";
/// A global that is only written.
pub(super) const OUT: &str = "out";

#[derive(Clone)]
pub(super) struct Function {
    /// The lines before the first statement: the signature, and declarations that cannot fault.
    pub(super) head: Vec<String>,
    pub(super) scope: Scope,
    pub(super) body: Block,
    /// The `return` after the label `done`.
    pub(super) last: Statement,
}

/// What the code at one place may use.
#[derive(Clone, Default)]
pub(super) struct Scope {
    pub(super) is_entry: bool,
    pub(super) readable: Vec<&'static str>,
    pub(super) writable: Vec<&'static str>,
    pub(super) depth: usize,
    pub(super) is_in_loop: bool,
}

pub(super) type Block = Vec<Statement>;

#[derive(Clone)]
pub(super) struct Statement {
    pub(super) id: Id,
    pub(super) kind: Kind,
}

#[derive(Clone)]
pub(super) enum Kind {
    /// The operator is empty for plain assignment.
    Assign(Expr, &'static str, Expr),
    /// `++` or `--`, by its sign.
    Step(Expr, &'static str),
    If(Condition, Block, Block),
    /// With the variable that counts its iterations.
    Loop(Form, &'static str, Condition, Block),
    Switch(Expr, Vec<Arm>),
    Assert(Expr),
    Return(Expr),
    Jump(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    For,
    While,
    Do,
    Goto,
}

#[derive(Clone)]
pub(super) struct Arm {
    pub(super) id: Id,
    /// `None` is `default`.
    pub(super) labels: Vec<Option<i64>>,
    /// Keeps the arm from being empty, which would merge it with the next.
    pub(super) first: Statement,
    pub(super) rest: Block,
    pub(super) falls_through: bool,
}

#[derive(Clone)]
pub(super) enum Condition {
    Site(Id, Box<Expr>),
    /// `&&` or `||`.
    Join(&'static str, Box<Condition>, Box<Condition>),
    /// Of a `Join`.
    Not(Box<Condition>),
}

#[derive(Clone)]
pub(super) enum Expr {
    Constant(String),
    Variable(&'static str),
    Element(&'static str, Box<Expr>),
    Unary(&'static str, Box<Expr>),
    Cast(&'static str, Box<Expr>),
    Binary(&'static str, Box<Expr>, Box<Expr>),
    Choice(Condition, Box<Expr>, Box<Expr>),
    /// The value of a `Join`.
    Truth(Condition),
    Call(Id, Box<Expr>, Box<Expr>),
}

/// A part of the tree that an edit can take hold of.
pub(super) enum Node<'a> {
    Block(&'a mut Block),
    Arms(&'a mut Vec<Arm>),
    Statement(&'a mut Statement),
    Condition(&'a mut Condition),
    /// One that is read, not assigned to.
    Expr(&'a mut Expr),
}

pub(super) type Visitor<'a> = dyn FnMut(Node, &Scope) + 'a;

impl Program {
    /// Shows each node to `visitor`, children first.
    pub(super) fn walk(&mut self, visitor: &mut Visitor) {
        for function in [&mut self.helper, &mut self.entry] {
            walk_block(&mut function.body, &function.scope, visitor);
            function.last.walk(&function.scope, visitor);
        }
    }
}

impl Scope {
    pub(super) fn nested(&self) -> Self {
        Self { depth: self.depth + 1, ..self.clone() }
    }

    pub(super) fn in_loop(&self, form: Form, counter: &'static str) -> Self {
        let mut scope = self.nested();
        scope.readable.push(counter);
        scope.is_in_loop |= form != Form::Goto;
        scope
    }
}

fn walk_block(block: &mut Block, scope: &Scope, visitor: &mut Visitor) {
    block.iter_mut().for_each(|statement| statement.walk(scope, visitor));
    visitor(Node::Block(block), scope);
}

impl Statement {
    fn walk(&mut self, scope: &Scope, visitor: &mut Visitor) {
        match &mut self.kind {
            // C leaves the order of the two sides open, so only one of them may be able to fault.
            Kind::Assign(Expr::Element(_, value), ..) | Kind::Step(Expr::Element(_, value), _) => {
                value.walk(scope, visitor)
            }
            Kind::Assign(_, _, value) | Kind::Assert(value) | Kind::Return(value) => {
                value.walk(scope, visitor)
            }
            Kind::If(condition, then, otherwise) => {
                condition.walk(scope, visitor);
                walk_block(then, &scope.nested(), visitor);
                walk_block(otherwise, &scope.nested(), visitor);
            }
            Kind::Loop(form, counter, condition, body) => {
                let scope = scope.in_loop(*form, counter);
                condition.walk(&scope, visitor);
                walk_block(body, &scope, visitor);
            }
            Kind::Switch(value, arms) => {
                value.walk(scope, visitor);
                for arm in arms.iter_mut() {
                    arm.first.walk(&scope.nested(), visitor);
                    walk_block(&mut arm.rest, &scope.nested(), visitor);
                }
                visitor(Node::Arms(arms), scope);
            }
            Kind::Step(..) | Kind::Jump(_) => {}
        }
        visitor(Node::Statement(self), scope);
    }
}

impl Condition {
    fn walk(&mut self, scope: &Scope, visitor: &mut Visitor) {
        match self {
            Self::Site(_, value) => value.walk(scope, visitor),
            Self::Join(_, left, right) => {
                [left, right].into_iter().for_each(|side| side.walk(scope, visitor))
            }
            Self::Not(inner) => inner.walk(scope, visitor),
        }
        visitor(Node::Condition(self), scope);
    }
}

impl Expr {
    fn walk(&mut self, scope: &Scope, visitor: &mut Visitor) {
        if let Self::Choice(condition, ..) | Self::Truth(condition) = self {
            condition.walk(scope, visitor);
        }
        match self {
            Self::Element(_, inner) | Self::Unary(_, inner) | Self::Cast(_, inner) => {
                inner.walk(scope, visitor)
            }
            Self::Binary(_, left, right) | Self::Choice(_, left, right) | Self::Call(_, left, right) => {
                [left, right].into_iter().for_each(|side| side.walk(scope, visitor));
            }
            Self::Constant(_) | Self::Variable(_) | Self::Truth(_) => {}
        }
        visitor(Node::Expr(self), scope);
    }
}
