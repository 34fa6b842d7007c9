//! What was assumed about the inputs, as sentences.

use crate::Input;
use crate::inputs::Kind;
use crate::machine::Machine;
use crate::state::Extent;

/// Names listed in one sentence.
const MOST_NAMES: usize = 6;

pub fn collect_assumptions(vm: &Machine) -> Vec<String> {
    let relations = &vm.inputs.found;
    let used =
        || vm.inputs.used.iter().filter(|id| !vm.is_ambient(**id)).filter_map(|id| vm.inputs.object(*id));
    let pointees = || used().filter(|shared| shared.kind == Kind::Pointee);
    let is_shared =
        |input: &Input| relations.share_object.iter().any(|(one, other)| one == input || other == input);
    let names = |(one, other): &(Input, Input)| -> Option<Vec<&str>> {
        let name = |input| Some(&*vm.inputs.object(*vm.inputs.objects_of(input).first()?)?.name);
        Some(vec![name(one)?, name(other)?])
    };
    let mut sentences = vec![];
    let mut say = |names: Vec<&str>, one: &str, many: &str| sentences.extend(sentence(names, one, many));

    let strings =
        pointees().filter(|shared| shared.extent == Extent::Terminated && !is_shared(&shared.input));
    say(strings.map(|shared| &*shared.name).collect(), "is a terminated string", "are terminated strings");
    for (shared, length) in pointees().filter_map(|shared| Some((shared, shared.length_name.as_ref()?))) {
        let or_string = matches!(shared.extent, Extent::Counted { or_terminated: true, .. });
        let rest = if or_string { ", or is a longer string" } else { "" };
        say(vec![&shared.name], &format!("has `{length}` elements{rest}"), "");
    }
    let non_null = pointees().filter(|shared| !relations.may_be_null.contains_key(&shared.input));
    say(non_null.map(|shared| &*shared.name).collect(), "is not null", "are not null");
    let separate: Vec<_> =
        pointees().filter(|shared| !is_shared(&shared.input)).map(|shared| &*shared.name).collect();
    if separate.len() > 1 {
        let rest = if relations.may_be_equal.is_empty() { "" } else { ", except where compared" };
        say(separate, "", &format!("point to separate objects{rest}"));
    }
    for pair in relations.may_be_equal.iter().filter_map(names).take(MOST_NAMES) {
        say(pair, "", "may be the same");
    }
    for pair in relations.share_object.iter().filter_map(names).take(MOST_NAMES) {
        say(pair, "", "point into one object");
    }
    let constants = used().filter(|shared| {
        matches!(shared.kind, Kind::Constant { symbol, is_writable: true } if !vm.program.is_written(symbol))
            && !shared.name.starts_with('.')
    });
    let constants = constants.map(|shared| &*shared.name).collect();
    say(constants, "is constant, since nothing writes it", "are constant, since nothing writes them");
    sentences.extend(vm.assumptions.iter().cloned());
    sentences
}

fn sentence(mut names: Vec<&str>, one: &str, many: &str) -> Option<String> {
    names.sort_by_key(|name| (name.len(), *name));
    let mut listed: Vec<_> = names.iter().take(MOST_NAMES).map(|name| format!("`{name}`")).collect();
    if names.len() > MOST_NAMES {
        listed.push(format!("{} more", names.len() - MOST_NAMES));
    }
    let last = listed.pop()?;
    let others = listed.join(", ");
    Some(if others.is_empty() { format!("{last} {one}") } else { format!("{others} and {last} {many}") })
}
