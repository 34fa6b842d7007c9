//! Edits programs at random. No edit takes anything away: a case gets removals by swapping its versions.

use super::generate::{ARITHMETIC, COMPARISONS, Generator, TYPES};
use super::syntax::*;

#[derive(Clone, Copy)]
enum Edit {
    Operator,
    Leaf,
    Operand,
    Connective,
    Conjunct,
    Guard,
    Statement,
    Wrap,
    Arm,
    FallThrough,
}

const EDITS: [Edit; 13] = [
    Edit::Operator,
    Edit::Operator,
    Edit::Leaf,
    Edit::Leaf,
    Edit::Operand,
    Edit::Connective,
    Edit::Conjunct,
    Edit::Guard,
    Edit::Guard,
    Edit::Statement,
    Edit::Wrap,
    Edit::Arm,
    Edit::FallThrough,
];

impl Generator {
    /// A copy with one edit. It may be the same, if the edit chosen fits nowhere.
    pub(super) fn edited(&mut self, program: &Program) -> Program {
        let (edit, mut edited) = (self.pick(&EDITS), program.clone());
        let mut places = 0;
        edited.walk(&mut |node, _| places += i32::from(edit.fits(&node)));
        let mut remaining = self.rng.i32(1..=places.max(1));
        edited.walk(&mut |node, scope| {
            if edit.fits(&node) {
                remaining -= 1;
                if remaining == 0 {
                    self.apply(edit, node, scope);
                }
            }
        });
        edited
    }

    fn apply(&mut self, edit: Edit, node: Node, scope: &Scope) {
        match (edit, node) {
            (Edit::Operator, Node::Expr(Expr::Binary(operator, ..))) => {
                *operator =
                    self.pick(if COMPARISONS.contains(operator) { &COMPARISONS } else { &ARITHMETIC });
            }
            (Edit::Operator, Node::Expr(Expr::Cast(ty, _))) => *ty = self.pick(&TYPES),
            (Edit::Leaf, Node::Expr(leaf)) => *leaf = self.leaf(scope),
            (Edit::Operand, Node::Expr(value)) => {
                *value = Expr::Binary(self.pick(&ARITHMETIC), value.clone().into(), self.leaf(scope).into());
            }
            (Edit::Connective, Node::Condition(Condition::Join(operator, ..))) => {
                *operator = if *operator == "&&" { "||" } else { "&&" };
            }
            (Edit::Conjunct, Node::Condition(condition)) => {
                let mut sides = [condition.clone(), self.site(scope, 0)];
                self.rng.shuffle(&mut sides);
                let [left, right] = sides.map(Box::new);
                *condition = Condition::Join(self.pick(&["&&", "||"]), left, right);
            }
            (Edit::Guard, Node::Block(block)) => {
                block.insert(self.rng.usize(..=block.len()), self.guard(scope))
            }
            (Edit::Statement, Node::Block(block)) => {
                block.insert(self.rng.usize(..=block.len()), self.statement(scope));
            }
            (Edit::Wrap, Node::Block(block)) => {
                let at = self.rng.usize(..block.len());
                block[at] = self.guarded(block[at].clone(), scope);
            }
            (Edit::Arm, Node::Arms(arms)) => {
                arms.insert(self.rng.usize(..=arms.len()), self.arm(scope, arms))
            }
            (Edit::FallThrough, Node::Arms(arms)) => {
                let at = self.rng.usize(..arms.len());
                arms[at].falls_through ^= true;
            }
            _ => unreachable!("the edit should fit the node"),
        }
    }
}

impl Edit {
    fn fits(self, node: &Node) -> bool {
        match (self, node) {
            (Self::Wrap, Node::Block(block)) => !block.is_empty(),
            (Self::Operator, Node::Expr(Expr::Binary(..) | Expr::Cast(..)))
            | (Self::Leaf, Node::Expr(Expr::Constant(_) | Expr::Variable(_)))
            | (Self::Operand, Node::Expr(_))
            | (Self::Connective, Node::Condition(Condition::Join(..)))
            | (Self::Conjunct, Node::Condition(_))
            | (Self::Guard | Self::Statement, Node::Block(_))
            | (Self::Arm | Self::FallThrough, Node::Arms(_)) => true,
            _ => false,
        }
    }
}
