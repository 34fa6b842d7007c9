//! Setup that several tests share, as a function, and back.

use crate::layout::statements;
use crate::reading::last_call;
use crate::reading::syntax::{Declaration, LASTING, calls, counted, declaration, replaced, statement};
use crate::tokens::tokens;

/// How the name of each starts.
pub(super) const HELPER: &str = "set_up_";
/// So many tests have to share so many statements. Two will do if one is a stub's answer or a long constant.
pub(super) const FEWEST: usize = 3;
/// How the statements start that prepare a call, and work from any function.
const SCRIPTED: [&str; 7] =
    ["PL_ANSWER", "PL_EXPECT", "PL_ANY_", "PL_FILL", "PL_SET", "pl_ignore_leaks", "pl_set_errno"];

/// Some statements of a test as a function, whose name is left as [`HELPER`].
pub(super) struct Helper {
    pub text: String,
    /// What it is about.
    pub subject: String,
    /// The test's lines with a call in their place.
    pub lines: Vec<String>,
}

/// Those that could take over the statements which follow a test's declarations, the longest first.
pub(super) fn candidates(lines: &[String], function: &str) -> Vec<Helper> {
    let is_plain = |it: &Declaration| it.is_allocated() || it.value.is_none_or(|it| calls(it).is_empty());
    let declared = Vec::from_iter(lines.iter().map_while(|it| declaration(statement(it)).filter(is_plain)));
    let (start, end) = (declared.len(), last_call(lines, function).map_or(0, |it| it.0));
    let is_made = |at: &usize| declaration(statement(&lines[*at])).is_some();
    let made = (start..end).find(is_made);
    let may_move = |at: &usize| {
        let line = &lines[*at];
        let is_special = (line.contains("PL_") && !line.starts_with("PL_CHECK_INT"))
            || ["pl_", "switch", "__builtin"].iter().any(|it| line.starts_with(it));
        (is_scripted(line) || !is_special) && (Some(*at) == made || !is_made(at))
    };
    let count = (start..end).take_while(may_move).count();
    // An answer stays with the call that asks for it.
    let counts = (1..=count).rev().filter(|count| !is_scripted(&lines[start + count - 1]));
    counts.filter_map(|count| helper(lines, &declared, count)).collect()
}

fn is_scripted(line: &str) -> bool {
    let line = counted(line).map_or(line, |it| it.body);
    SCRIPTED.iter().any(|it| line.starts_with(it))
}

fn helper(lines: &[String], declared: &[Declaration], count: usize) -> Option<Helper> {
    let (start, end) = (declared.len(), declared.len() + count);
    let is_its_own = |at: &usize| {
        let mentions = |line: &String| tokens(line).iter().any(|it| it.text == declared[*at].name);
        lines[*at].starts_with(LASTING)
            && (0..start).chain(end..lines.len()).all(|other| other == *at || !mentions(&lines[other]))
    };
    let (constants, kept): (Vec<_>, Vec<_>) = (0..start).partition(is_its_own);
    let hides_more = !constants.is_empty() || lines[start..end].iter().any(|it| is_scripted(it));
    (count >= FEWEST || hides_more).then_some(())?;
    let constants = constants.iter().map(|at| lines[*at].clone());
    let mut body = Vec::from_iter(constants.chain(lines[start..end].iter().cloned())).join("\n    ");
    let (mut parameters, mut arguments) = (vec![], vec![]);
    for own in kept.iter().map(|at| &declared[*at]) {
        let (name, is_single) = (own.name, !own.is_array() && !own.is_allocated());
        let marked = replaced(&body, |it| (it == name).then(|| "\0".into()));
        if marked == body {
            continue;
        }
        (!own.ty[0].contains('(') && own.ty[1].matches('[').count() <= 1).then_some(())?;
        if is_single {
            body = marked
                .replace("&\0.", &format!("&{name}->"))
                .replace("&\0", name)
                .replace("\0.", &format!("{name}->"));
            (!body.contains('\0')).then_some(())?;
        }
        parameters.push(format!("{}{}{name}", own.ty[0], if own.is_allocated() { "" } else { "*" }));
        arguments.push(format!("{}{name}", if is_single { "&" } else { "" }));
    }
    let made = lines[start..end].iter().find_map(|it| declaration(statement(it)));
    let (returns, end_line) =
        made.as_ref().map_or(("void ", String::new()), |it| (it.ty[0], format!("    return {};\n", it.name)));
    let list = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
    let target = made.as_ref().map(|it| format!("{}{} = ", it.ty[0], it.name)).unwrap_or_default();
    let call = format!("{target}{HELPER}({});", arguments.join(", "));
    let subject = made
        .map(|it| it.name.to_owned())
        .or(arguments.first().map(|it| it.replace('&', "")))
        .unwrap_or("globals".into());
    let text = format!("static {returns}{HELPER}({list}) {{\n    {body}\n{end_line}}}\n");
    let rest = kept.iter().map(|at| lines[*at].clone()).chain([call]).chain(lines[end..].iter().cloned());
    Some(Helper { text, subject, lines: rest.collect() })
}

/// The statements of the helper whose code this is, in place of a line that calls it with these arguments.
pub(super) fn expanded(code: &str, arguments: &[&str]) -> Vec<String> {
    let all = tokens(code);
    let open = all.iter().find(|it| it.text == "{").map_or(0, |it| it.end());
    let mut body = code[open..all.last().map_or(0, |it| it.start).max(open)].to_owned();
    for name in arguments.iter().filter_map(|it| it.strip_prefix('&')) {
        body = replaced(&body, |it| (it == name).then(|| "\0".into()))
            .replace("\0->", &format!("{name}."))
            .replace('\0', &format!("&{name}"));
    }
    statements(&body).into_iter().filter(|it| !it.starts_with("return ")).collect()
}
