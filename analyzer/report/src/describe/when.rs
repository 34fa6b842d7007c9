//! When something happens, in the words of the source.

use pathlens_ir::{Instruction, NodeId, NodeKind, Program, Scalar};
use pathlens_search::{Course, Decision, Way, comparison, negated};

use super::places::Places;

/// Each with the orders that it allows, as bits: less, equal and greater.
const OPERATORS: [(&str, u8); 6] = [("<", 4), ("<=", 6), ("==", 2), (">=", 3), (">", 1), ("!=", 5)];

const EQUAL: u8 = 2;
const ANY_ORDER: u8 = 7;

/// What holds where a decision is made.
pub fn holding(program: &Program, decision: &Decision) -> Option<String> {
    orders(program, decision).and_then(spelled).or_else(|| decision.text(program))
}

/// What holds where each version makes its own decision: `a == b`, for `a >= b` before and not `a > b` now.
pub(super) fn turned(programs: [&Program; 2], turns: &[Option<Decision>; 2]) -> Option<String> {
    let sides = [0, 1].map(|side| turns[side].as_ref().map(|turn| (programs[side], turn)));
    if let [Some((old, olds)), Some((new, news))] =
        sides.map(|side| side.and_then(|(program, turn)| orders(program, turn)))
    {
        if old == new {
            return spelled((new, olds & news));
        }
        // Being equal to one thing says more than differing from another.
        if old[0] == new[0] && olds.min(news) == EQUAL && olds.max(news) == ANY_ORDER ^ EQUAL {
            return spelled((if olds == EQUAL { old } else { new }, EQUAL));
        }
    }
    let mut texts =
        Vec::from_iter(sides.into_iter().flatten().filter_map(|(program, turn)| holding(program, turn)));
    texts.dedup();
    let is_at_odds = matches!(&texts[..], [old, new] if negated(old) == *new || negated(new) == *old);
    (!texts.is_empty() && !is_at_odds).then(|| texts.join(" && "))
}

/// The decision that leads straight to a statement.
pub(super) fn guard(
    places: Places,
    statement: &pathlens_change::Location,
    course: &Course,
) -> Option<String> {
    let source = &places.body(&statement.function)?.1.source;
    let is_choice =
        |id: &NodeId| matches!(source.node(*id).kind, NodeKind::If | NodeKind::Switch | NodeKind::Loop);
    let (arm, choice) = source
        .lineage(statement.node)
        .zip(source.lineage(statement.node).skip(1))
        .find(|(_, it)| is_choice(it))?;
    let label = source
        .children(choice)
        .take_while(|it| *it <= arm)
        .filter(|it| source.node(*it).kind == NodeKind::Case)
        .last();
    let way = match (source.node(choice).kind, source.node(arm).kind) {
        (NodeKind::If, NodeKind::Then) => Way::True,
        (NodeKind::If, NodeKind::Else) => Way::False,
        (NodeKind::Switch, _) => Way::Case(label?),
        _ => return None,
    };
    let is_guard = |it: &&Decision| {
        it.context.function == statement.function
            && source.node(it.site).parent == Some(choice)
            && it.way == way
    };
    holding(places.program, course.decisions().into_iter().rfind(is_guard)?)
}

/// The two sides of a comparison, and the orders between them that a decision leaves. A NaN has none of these.
fn orders(program: &Program, decision: &Decision) -> Option<([String; 2], u8)> {
    let body = program.function(program.find(&decision.context.function)?)?;
    let mut code = body.blocks.iter().flat_map(|block| &block.instructions);
    let has_floats = code.any(|(it, origin)| {
        matches!(it, Instruction::Compare { ty: Scalar::Float { .. }, .. })
            && body.source.node_of(*origin) == decision.site
    });
    let text = Decision { way: Way::True, ..decision.clone() }.text(program).filter(|_| !has_floats)?;
    let [left, operator, right] = comparison(&text)?;
    let allowed = OPERATORS.iter().find(|(own, _)| *own == operator)?.1;
    let allowed = match decision.way {
        Way::True => allowed,
        Way::False => ANY_ORDER ^ allowed,
        _ => return None,
    };
    Some(([left, right].map(str::to_owned), allowed))
}

fn spelled(([left, right], orders): ([String; 2], u8)) -> Option<String> {
    Some(format!("{left} {} {right}", OPERATORS.iter().find(|(_, own)| *own == orders)?.0))
}
