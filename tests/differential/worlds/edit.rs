//! Random edits. Only the native run says whether a risky one changes behavior.

use fastrand::Rng;

use super::generate::{ARITHMETIC, COMPARISONS, Generator};
use super::program::{Allocation, Expression, Program, RENAMES, Statement, Vocabulary};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Equivalent, with the same accesses and calls in the same order.
    Faithful,
    Risky,
}

type Change = fn(&mut Program, &mut Generator) -> Option<()>;

#[derive(Clone, Copy)]
pub(super) struct Edit {
    pub(super) name: &'static str,
    pub(super) kind: Kind,
    change: Change,
}

const FAITHFUL: [(&str, Change); 11] = [
    ("swap the branches", swap_branches),
    ("De Morgan", de_morgan),
    ("name a condition", name_condition),
    ("name a value", name_value),
    ("nest two conditions", nest_conditions),
    ("turn ?: into if", expand_choice),
    ("add a neutral operation", add_neutral),
    ("turn for into while", switch_loop),
    ("rename", rename),
    ("rename", rename),
    ("reorder members", reorder_members),
];
const RISKY: [(&str, Change); 19] = [
    ("swap two statements", swap_statements),
    ("swap two statements", swap_statements),
    ("swap two statements", swap_statements),
    ("read earlier", read_earlier),
    ("read earlier", read_earlier),
    ("read earlier", read_earlier),
    ("change an expression", change_expression),
    ("change an expression", change_expression),
    ("make a near miss", near_miss),
    ("make a near miss", near_miss),
    ("delete a statement", delete),
    ("insert a statement", insert),
    ("repeat a statement", repeat),
    ("move a statement out of its if", unguard),
    ("store and restore", store_and_restore),
    ("go through static storage", use_scratch),
    ("change data", change_data),
    ("change data", change_data),
    ("change data", change_data),
];
const NEAR_MISSES: [(&str, &str); 24] = [
    ("i < len", "i <= len"),
    ("i < len", "i != len"),
    ("i < 3", "i < 4"),
    ("i = 0", "i = 1"),
    ("len < 2", "len < 1"),
    ("len > 2", "len > 1"),
    ("len - 1", "len"),
    ("memmove", "memcpy"),
    ("& 3]", "& 7]"),
    ("& 1]", "& 2]"),
    ("[0]", "[1]"),
    ("p->", "q->"),
    ("(p)", "(q)"),
    (".lo", ".hi"),
    ("p && ", ""),
    ("k ? *k : 0", "*k"),
    ("if (p->next) ", ""),
    (" free(it);", ""),
    ("(x < 1.5f)", "!(x >= 1.5f)"),
    ("x == x", "1"),
    ("x + 0.0f", "x"),
    ("-x", "0.0f - x"),
    ("= port;", "= port; (void)port;"),
    ("tick();", "tick(); tick();"),
];

/// The next version, which has another text.
pub(super) fn edit(old: &Program, generator: &mut Generator) -> (Program, Edit) {
    loop {
        let (kind, all) = if generator.random.u8(..4) == 0 {
            (Kind::Faithful, &FAITHFUL[..])
        } else {
            (Kind::Risky, &RISKY[..])
        };
        let (name, change) = generator.pick(all);
        let edit = Edit { name, kind, change };
        if let Some(mut new) = (0..8).find_map(|_| edit.apply(old, generator)) {
            // Other changes in the same save must not hide this one.
            if generator.random.u8(..8) == 0 {
                rename(&mut new, generator);
            }
            new.comments += usize::from(generator.random.u8(..8) == 0);
            return (new, edit);
        }
    }
}

impl Edit {
    fn apply(self, old: &Program, generator: &mut Generator) -> Option<Program> {
        let mut new = old.clone();
        (self.change)(&mut new, generator)?;
        let used = Vocabulary::of(&[old.clone(), new.clone()]);
        let still_returns = matches!(new.body.last(), Some(Statement::Use(text, ..)) if text == "return ");
        (still_returns && new.source(&used) != old.source(&used)).then_some(new)
    }
}

/// A block, and the index of one of its statements.
fn spot<'a>(block: &'a mut Vec<Statement>, random: &mut Rng) -> Option<(&'a mut Vec<Statement>, usize)> {
    let index = random.choice(0..block.len())?;
    if random.bool() || matches!(block[index], Statement::Fixed(_) | Statement::Use(..)) {
        return Some((block, index));
    }
    match &mut block[index] {
        Statement::If(_, _, otherwise) if !otherwise.is_empty() && random.bool() => spot(otherwise, random),
        Statement::If(_, inner, _) | Statement::Loop { body: inner, .. } => spot(inner, random),
        _ => None,
    }
}

fn any_statement<'a>(program: &'a mut Program, random: &mut Rng) -> Option<&'a mut Statement> {
    spot(&mut program.body, random).map(|(block, index)| &mut block[index])
}

fn part<'a>(statement: &'a mut Statement, random: &mut Rng) -> Option<&'a mut Expression> {
    let (Statement::Use(_, whole, _) | Statement::If(whole, ..)) = statement else { return None };
    Some(descend(whole, random))
}

fn descend<'a>(expression: &'a mut Expression, random: &mut Rng) -> &'a mut Expression {
    if random.u8(..3) == 0 {
        return expression;
    }
    match expression {
        Expression::Not(inner) => descend(inner, random),
        Expression::Binary(left, _, right)
        | Expression::Combine(left, right)
        | Expression::Choice(left, right, _) => descend(if random.bool() { left } else { right }, random),
        other => other,
    }
}

fn not(expression: &Expression) -> Expression {
    Expression::Not(expression.clone().into())
}

/// Stores a value in a variable, and reads that in its place.
fn extract(value: &mut Expression, variable: String) -> Statement {
    Statement::Use(format!("{variable} = "), std::mem::replace(value, Expression::Leaf(variable)), ";")
}

fn temporary(program: &mut Program) -> String {
    program.temporaries += 1;
    format!("t{}", program.temporaries)
}

fn swap_branches(program: &mut Program, generator: &mut Generator) -> Option<()> {
    let Statement::If(condition, then, otherwise) = any_statement(program, &mut generator.random)? else {
        return None;
    };
    *condition = not(condition);
    std::mem::swap(then, otherwise);
    Some(())
}

fn de_morgan(program: &mut Program, generator: &mut Generator) -> Option<()> {
    let Statement::If(condition, ..) = any_statement(program, &mut generator.random)? else { return None };
    let Expression::Binary(left, operator @ ("&&" | "||"), right) = condition else { return None };
    let dual = if *operator == "&&" { "||" } else { "&&" };
    *condition = not(&Expression::Binary(not(left).into(), dual, not(right).into()));
    Some(())
}

fn name_condition(program: &mut Program, generator: &mut Generator) -> Option<()> {
    let variable = temporary(program);
    let (block, index) = spot(&mut program.body, &mut generator.random)?;
    let Statement::If(condition, ..) = &mut block[index] else { return None };
    let naming = extract(condition, variable);
    block.insert(index, naming);
    Some(())
}

fn name_value(program: &mut Program, generator: &mut Generator) -> Option<()> {
    let variable = temporary(program);
    route_through(program, generator, variable)
}

fn use_scratch(program: &mut Program, generator: &mut Generator) -> Option<()> {
    route_through(program, generator, "scratch".into())
}

fn route_through(program: &mut Program, generator: &mut Generator, variable: String) -> Option<()> {
    let (block, index) = spot(&mut program.body, &mut generator.random)?;
    let Statement::Use(_, value, _) = &mut block[index] else { return None };
    let naming = extract(value, variable);
    block.insert(index, naming);
    Some(())
}

fn nest_conditions(program: &mut Program, generator: &mut Generator) -> Option<()> {
    let statement = any_statement(program, &mut generator.random)?;
    let Statement::If(Expression::Binary(left, "&&", right), then, otherwise) = statement.clone() else {
        return None;
    };
    *statement = Statement::If(*left, vec![Statement::If(*right, then, otherwise.clone())], otherwise);
    Some(())
}

fn expand_choice(program: &mut Program, generator: &mut Generator) -> Option<()> {
    let statement = any_statement(program, &mut generator.random)?;
    let Statement::Use(before, Expression::Choice(test, yes, no), after) = statement.clone() else {
        return None;
    };
    let [then, otherwise] = [yes, no].map(|value| vec![Statement::Use(before.clone(), *value, after)]);
    *statement = Statement::If(*test, then, otherwise);
    Some(())
}

fn add_neutral(program: &mut Program, generator: &mut Generator) -> Option<()> {
    let value = part(any_statement(program, &mut generator.random)?, &mut generator.random)?;
    let (operator, neutral) = generator.pick(&[("+", 0), ("^", 0), ("*", 1), ("&", -1)]);
    *value = Expression::Binary(value.clone().into(), operator, Expression::Constant(neutral).into());
    Some(())
}

fn switch_loop(program: &mut Program, generator: &mut Generator) -> Option<()> {
    let Statement::Loop { is_for, .. } = any_statement(program, &mut generator.random)? else { return None };
    *is_for = !*is_for;
    Some(())
}

fn rename(program: &mut Program, generator: &mut Generator) -> Option<()> {
    for (name, _) in generator.random.choose_multiple(RENAMES, 5) {
        if !program.renamed.remove(name) {
            program.renamed.insert(name);
        }
    }
    Some(())
}

fn reorder_members(program: &mut Program, generator: &mut Generator) -> Option<()> {
    generator.random.shuffle(&mut program.members);
    program.is_pair_swapped = generator.random.bool();
    Some(())
}

fn swap_statements(program: &mut Program, generator: &mut Generator) -> Option<()> {
    let (block, index) = spot(&mut program.body, &mut generator.random)?;
    block.swap(index, index.checked_sub(1)?);
    Some(())
}

fn read_earlier(program: &mut Program, generator: &mut Generator) -> Option<()> {
    let variable = temporary(program);
    let (block, index) = spot(&mut program.body, &mut generator.random)?;
    let value = part(&mut block[index], &mut generator.random)?;
    let reading =
        matches!(value, Expression::Leaf(name) if name.len() > 1).then(|| extract(value, variable))?;
    block.insert(generator.random.choice(0..index)?, reading);
    Some(())
}

fn change_expression(program: &mut Program, generator: &mut Generator) -> Option<()> {
    let is_in_helper = generator.random.u8(..4) == 0;
    let target = match is_in_helper {
        true => descend(&mut program.helper, &mut generator.random),
        false => part(any_statement(program, &mut generator.random)?, &mut generator.random)?,
    };
    match target {
        Expression::Constant(value) => *value += 1,
        Expression::Leaf(_) if !is_in_helper => *target = generator.leaf(),
        Expression::Binary(_, operator, _) if COMPARISONS.contains(operator) => {
            *operator = generator.pick(&COMPARISONS)
        }
        Expression::Binary(left, "&&" | "||", right) | Expression::Combine(left, right) => {
            std::mem::swap(left, right)
        }
        Expression::Binary(_, operator, _) => *operator = generator.pick(&ARITHMETIC),
        _ => return None,
    }
    Some(())
}

fn near_miss(program: &mut Program, generator: &mut Generator) -> Option<()> {
    let random = &mut generator.random;
    let text = match any_statement(program, random)? {
        Statement::Loop { header, .. } => &mut header[random.usize(..2)],
        Statement::Fixed(text) => text,
        other => match part(other, random)? {
            Expression::Leaf(text) => text,
            _ => return None,
        },
    };
    let fitting: Vec<_> = NEAR_MISSES.iter().filter(|(old, _)| text.contains(old)).collect();
    let (old, new) = random.choice(fitting)?;
    *text = text.replacen(old, new, 1);
    Some(())
}

fn delete(program: &mut Program, generator: &mut Generator) -> Option<()> {
    spot(&mut program.body, &mut generator.random).map(|(block, index)| drop(block.remove(index)))
}

fn insert(program: &mut Program, generator: &mut Generator) -> Option<()> {
    spot(&mut program.body, &mut generator.random)
        .map(|(block, index)| block.insert(index, generator.statement(0)))
}

fn repeat(program: &mut Program, generator: &mut Generator) -> Option<()> {
    let (block, index) = spot(&mut program.body, &mut generator.random)?;
    block.insert(generator.random.usize(index..block.len()), block[index].clone());
    Some(())
}

fn unguard(program: &mut Program, generator: &mut Generator) -> Option<()> {
    let (block, index) = spot(&mut program.body, &mut generator.random)?;
    let Statement::If(_, then, _) = &mut block[index] else { return None };
    let last = then.pop()?;
    block.insert(index + 1, last);
    Some(())
}

/// Only an outside call or an overlap can see the value in between.
fn store_and_restore(program: &mut Program, generator: &mut Generator) -> Option<()> {
    let (variable, place) = (temporary(program), generator.place());
    let (block, index) = spot(&mut program.body, &mut generator.random)?;
    block.insert(index + generator.random.usize(..2), Statement::Fixed(format!("{place} = {variable};")));
    block.insert(index, Statement::Fixed(format!("{variable} = {place}; {place} = 0;")));
    Some(())
}

fn change_data(program: &mut Program, generator: &mut Generator) -> Option<()> {
    match (generator.random.u8(..3), &mut program.allocation) {
        (0, Allocation::Integers(count)) => *count = generator.random.u32(1..=4),
        (1, _) => program.table[generator.random.usize(..4)] += 1,
        _ => program.initial[generator.random.usize(..3)] ^= 1,
    }
    Some(())
}
