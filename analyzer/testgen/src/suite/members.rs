//! Checks of numbers and pointers as one statement, and back.

use crate::reading::syntax::{call, calls, split, statement};
use crate::tokens::is_in_word;

/// The header's name for such a statement.
const MEMBERS_CHECK: &str = "PL_CHECK_MEMBERS";
/// That for places which are not all in one object.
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

/// What one statement checks: each place with its value.
struct Checks<'a>(Vec<[&'a str; 2]>);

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
    let each = lines.iter().map(|line| (&**line, Checks::of(line))).collect();
    let all = joined(joined(each, |one, other| one.object() == other.object()), |_, _| true);
    let text = |(line, checks): (&str, Option<Checks>)| match checks.filter(|it| it.0.len() > 1) {
        Some(checks) => format!("{}{}", &line[..line.len() - line.trim_start().len()], checks.text()),
        None => line.to_owned(),
    };
    all.into_iter().map(text).collect()
}

fn joined<'a>(
    lines: Vec<(&'a str, Option<Checks<'a>>)>,
    may_join: fn(&Checks, &Checks) -> bool,
) -> Vec<(&'a str, Option<Checks<'a>>)> {
    let (mut all, mut first_open) = (Vec::<(&str, Option<Checks>)>::new(), 0);
    for (line, own) in lines {
        let mut open = all[first_open..].iter_mut().filter_map(|(_, it)| it.as_mut());
        if own.as_ref().is_some_and(|own| open.any(|it| may_join(it, own) && it.takes(own))) {
            continue;
        }
        all.push((line, own));
        if !line.trim_start().starts_with("PL_CHECK") || calls(line).len() > 1 {
            first_open = all.len();
        }
    }
    all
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
        // An unsigned number that no signed one holds would be shown as negative.
        let is_plain = !place.contains(['(', ' ']) && !value.ends_with('u') && line.ends_with(';');
        (is_plain && place.starts_with(is_in_word)).then(|| Self(vec![[place, value]]))
    }

    /// The variable that all its places lie in. It is empty if there is none, or if they are variables themselves.
    fn object(&self) -> &'a str {
        let holder = |[place, _]: &[&'a str; 2]| &place[..place.find(|it| !is_in_word(it)).unwrap_or(0)];
        Some(holder(&self.0[0]))
            .filter(|first| self.0.iter().all(|it| holder(it) == *first))
            .unwrap_or_default()
    }

    /// True if it has taken the other's places.
    fn takes(&mut self, other: &Self) -> bool {
        let both = Self([&self.0[..], &other.0].concat());
        let fits = both.0.len() <= MOST_MEMBERS && both.text().len() <= LONGEST_LINE;
        fits.then(|| *self = both).is_some()
    }

    fn text(&self) -> String {
        let object = self.object();
        let pair = |[place, value]: &[&str; 2]| format!("({}, {value})", &place[object.len()..]);
        let pairs = Vec::from_iter(self.0.iter().map(pair)).join(", ");
        match object {
            "" => format!("{VARIABLES_CHECK}({pairs});"),
            _ => format!("{MEMBERS_CHECK}({object}, {pairs});"),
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
    fn places_in_several_variables_share_a_line() {
        let apart = lines("PL_CHECK_FLOAT(p->x, 1.5);\nPL_CHECK_POINTER(end, text + 2);");
        assert_eq!(gathered(apart.clone()), ["PL_CHECK_EACH((p->x, 1.5), (end, text + 2));"]);
        assert_eq!(
            scattered(gathered(apart.clone()).concat()),
            Vec::from_iter(apart.iter().map(|it| untyped(it)))
        );
    }
}
