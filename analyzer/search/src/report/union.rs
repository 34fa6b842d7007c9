//! The condition of a path that several states end on, as when an index is tried one value at a time.

use super::source_text::{as_operand, conjuncts};
use crate::machine::Machine;
use crate::state::State;

/// Past this length, the source text of the decisions says more.
const LONGEST_UNION: usize = 400;

impl<'p> Machine<'p> {
    /// Widens the condition of a path to hold for one more of its states. `known` has those of the states so far.
    pub(crate) fn widen_condition(
        &mut self,
        state: &State<'p>,
        condition: &mut String,
        known: &mut Vec<String>,
    ) {
        let is_quoted = known.first().is_some_and(String::is_empty);
        if is_quoted || !self.is_one_of_several(state) {
            return;
        }
        if known.is_empty() {
            known.push(condition.clone());
        }
        known.push(self.condition(state, false));
        *condition = either(&known.iter().map(String::as_str).collect::<Vec<_>>());
        if condition.len() > LONGEST_UNION {
            (*condition, *known) = (self.condition(state, true), vec![String::new()]);
        }
    }
}

/// Their disjunction, with what they all start and end with said once.
pub(crate) fn either(conditions: &[&str]) -> String {
    let mut all: Vec<Vec<&str>> = conditions.iter().map(|condition| conjuncts(condition)).collect();
    all.sort_unstable();
    all.dedup();
    let shortest = all.iter().map(Vec::len).min().unwrap_or(0);
    let head = (0..shortest).take_while(|at| all.iter().all(|it| it[*at] == all[0][*at])).count();
    let from_end = |parts: &[&str], back: usize| parts[parts.len() - 1 - back].to_owned();
    let tail = (0..shortest - head)
        .take_while(|back| all.iter().all(|it| from_end(it, *back) == from_end(&all[0], *back)))
        .count();
    let middles: Vec<_> = all.iter().map(|it| &it[head..it.len() - tail]).collect();
    let spelled =
        |parts: &&[&str]| if parts.len() > 1 { format!("({})", parts.join(" && ")) } else { parts.concat() };
    let is_any = middles.iter().any(|it| matches!(it, [] | ["1"]));
    let choice = (!is_any).then(|| middles.iter().map(spelled).collect::<Vec<_>>().join(" || "));
    let (start, end) = (&all[0][..head], &all[0][all[0].len() - tail..]);
    let choice = choice.map(|it| if head + tail > 0 { as_operand(it) } else { it });
    let parts: Vec<_> = start.iter().copied().chain(choice.as_deref()).chain(end.iter().copied()).collect();
    if parts.is_empty() { "1".into() } else { parts.join(" && ") }
}

#[cfg(test)]
mod tests {
    use super::either;

    #[test]
    fn what_all_share_is_said_once() {
        assert_eq!(
            either(&["a && i == 0 && z", "a && i == 2 && b && z"]),
            "a && (i == 0 || (i == 2 && b)) && z"
        );
        assert_eq!(either(&["i == 2", "i == 0"]), "i == 0 || i == 2");
        assert_eq!(either(&["a && b", "a"]), "a");
        assert_eq!(either(&["a && b || c", "a && d"]), "(a && d) || a && b || c");
    }
}
