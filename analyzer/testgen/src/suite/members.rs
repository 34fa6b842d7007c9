//! Checks of the numbers and pointers in one object, or of plain variables, as one statement, and back.

use crate::reading::syntax::{call, calls, split, statement};

/// The header's name for such a statement.
const MEMBERS_CHECK: &str = "PL_CHECK_MEMBERS";
/// That for plain variables.
const VARIABLES_CHECK: &str = "PL_CHECK_EACH";
/// Its name for the check of one.
const ANY_CHECK: &str = "PL_CHECK_EQUAL";
/// What only a header has whose lists take pointers and floats too.
const TAKES_ANY: &str = "PL_NUMBER";
const LISTED: [&str; 5] = [ANY_CHECK, "PL_CHECK_INT", "PL_CHECK_UINT", "PL_CHECK_FLOAT", "PL_CHECK_POINTER"];
/// As many as that takes.
const MOST_MEMBERS: usize = 6;
/// In characters, with room for the indent of a table's loop.
const LONGEST_LINE: usize = 112;

/// What one statement checks: a variable, and each way into it with its value. With no variable, each is one.
struct Checks<'a> {
    object: &'a str,
    members: Vec<[&'a str; 2]>,
}

/// Whether a header has all that the lists of members need.
pub fn lists_members(header: &str) -> bool {
    header.contains(TAKES_ANY)
}

/// Whether a header has what the lists of a suite that was written beside some header may need.
pub fn serves(header: &str, suite: &str) -> bool {
    lists_members(header) || [MEMBERS_CHECK, VARIABLES_CHECK, ANY_CHECK].iter().all(|it| !suite.contains(it))
}

/// With the same name for each check that a list could hold.
pub(super) fn untyped(line: &str) -> String {
    LISTED.iter().fold(line.to_owned(), |line, it| line.replace(it, ANY_CHECK))
}

/// A check joins an earlier one only across others that call nothing and cannot end the test.
pub(super) fn gathered(lines: Vec<String>) -> Vec<String> {
    let (mut all, mut first_open) = (Vec::<(&str, Option<Checks>)>::new(), 0);
    for line in &lines {
        let own = Checks::of(line);
        let mut open = all[first_open..].iter_mut().filter_map(|(_, it)| it.as_mut());
        if own.as_ref().is_some_and(|own| open.any(|it| it.takes(own))) {
            continue;
        }
        all.push((line, own));
        if !line.trim_start().starts_with("PL_CHECK") || calls(line).len() > 1 {
            first_open = all.len();
        }
    }
    let text = |(line, checks): (&str, Option<Checks>)| match checks.filter(|it| it.members.len() > 1) {
        Some(checks) => format!("{}{}", &line[..line.len() - line.trim_start().len()], checks.text()),
        None => line.to_owned(),
    };
    all.into_iter().map(text).collect()
}

/// A check for each member that a line lists. Any other line stays whole.
pub(super) fn scattered(line: String) -> Vec<String> {
    let each = || {
        let own = call(statement(&line))?;
        let (object, pairs) = match own.name {
            MEMBERS_CHECK => own.arguments.split_first()?,
            VARIABLES_CHECK => (&"", &own.arguments[..]),
            _ => return None,
        };
        let check = |pair: &&str| match split(pair.strip_prefix('(')?.strip_suffix(')')?, ",")[..] {
            [member, value] => Some(format!("{ANY_CHECK}({object}{member}, {value});")),
            _ => None,
        };
        pairs.iter().map(check).collect::<Option<_>>()
    };
    each().unwrap_or_else(|| vec![line.clone()])
}

impl<'a> Checks<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let own = call(statement(line)).filter(|it| LISTED.contains(&it.name))?;
        let [place, value] = own.arguments[..] else { return None };
        let start = match place.find(|it: char| !it.is_alphanumeric() && it != '_') {
            Some(0) => return None,
            end => end.unwrap_or(0),
        };
        // An unsigned number that no signed one holds would be shown as negative.
        let is_plain = !place.contains(['(', ' ']) && !value.ends_with('u') && line.ends_with(';');
        is_plain.then(|| Self { object: &place[..start], members: vec![[&place[start..], value]] })
    }

    /// True if it has taken the other's member.
    fn takes(&mut self, other: &Self) -> bool {
        self.members.push(other.members[0]);
        let fits = self.object == other.object
            && self.members.len() <= MOST_MEMBERS
            && self.text().len() <= LONGEST_LINE;
        self.members.pop_if(|_| !fits).is_none()
    }

    fn text(&self) -> String {
        let pairs = Vec::from_iter(self.members.iter().map(|[member, value]| format!("({member}, {value})")))
            .join(", ");
        match self.object {
            "" => format!("{VARIABLES_CHECK}({pairs});"),
            object => format!("{MEMBERS_CHECK}({object}, {pairs});"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(text: &str) -> Vec<String> {
        text.lines().map(|it| it.trim().to_owned()).collect()
    }

    #[test]
    fn checks_are_gathered_up_to_a_call_or_a_requirement() {
        let apart = "PL_CHECK_INT(p.x, 1);
            PL_CHECK_POINTER(p.next, NULL);
            PL_CHECK_INT(p.rows[2], -MAX);
            PL_REQUIRE(p.name != NULL);
            PL_CHECK_INT(p.name[0], 'a');
            PL_CHECK_INT(step(&p), 0);
            PL_CHECK_INT(p.x, 2);";
        let all = gathered(lines(apart));
        assert_eq!(all[0], "PL_CHECK_MEMBERS(p, (.x, 1), (.next, NULL), (.rows[2], -MAX));");
        assert_eq!(all[1..], lines(apart)[3..]);
        assert_eq!(scattered(all[0].clone()), [0, 1, 2].map(|at| untyped(&lines(apart)[at])));
    }

    #[test]
    fn plain_variables_share_a_line() {
        let apart = lines("PL_CHECK_INT(x, 1);\nPL_CHECK_POINTER(end, text + 2);");
        assert_eq!(gathered(apart.clone()), ["PL_CHECK_EACH((x, 1), (end, text + 2));"]);
        assert_eq!(
            scattered(gathered(apart.clone()).concat()),
            Vec::from_iter(apart.iter().map(|it| untyped(it)))
        );
    }
}
