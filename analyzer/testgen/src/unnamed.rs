//! Types that have no name of their own. `__typeof__` names them by something that has the type.

use std::collections::{HashSet, VecDeque};

use pathlens_ir::{Type, TypeId, Types, Unit};

/// Declares `name` with a type that is, or points to, a record with no tag.
pub(crate) fn declare_by_example(unit: &Unit, ty: TypeId, name: &str) -> Option<String> {
    let types = &unit.types;
    let wanted = types.bare_id(ty);
    let mut aliases = types.ids().filter(|id| matches!(types[*id], Type::Alias { of, .. } if of == wanted));
    let base = match (aliases.next(), types.pointee(ty)) {
        (Some(alias), _) => return types.declare(alias, name),
        (None, Some(to)) => return declare_by_example(unit, to, &format!("*{name}")),
        (None, None) => example(unit, wanted)?,
    };
    Some(format!("__typeof__({base}) {name}").trim_end().to_owned())
}

/// The shortest expression of a type, starting from the types and globals that have names.
fn example(unit: &Unit, wanted: TypeId) -> Option<String> {
    let types = &unit.types;
    let named = types.ids().filter(|id| matches!(types[*id], Type::Alias { .. } | Type::Record(_)));
    let named = named.filter_map(|id| Some((id, format!("(*({})0)", types.declare(id, "*")?))));
    let globals = unit.symbols.iter().filter(|symbol| !symbol.name.contains(['.', ':']));
    let mut pending: VecDeque<_> =
        globals.map(|symbol| (symbol.ty, symbol.name.to_string())).chain(named).collect();
    let mut seen = HashSet::new();
    while let Some((id, text)) = pending.pop_front() {
        if types.bare_id(id) == wanted && !types.qualifiers(id).constant {
            return Some(text);
        }
        if seen.insert(id) {
            add_parts(types, id, &text, &mut pending);
        }
    }
    None
}

fn add_parts(types: &Types, id: TypeId, text: &str, parts: &mut VecDeque<(TypeId, String)>) {
    match types.bare(id) {
        Type::Pointer(element) | Type::Array { element, .. } => {
            parts.push_back((*element, format!("{text}[0]")))
        }
        _ => {
            for field in types.record(id).into_iter().flat_map(|record| &record.fields) {
                match &field.name {
                    Some(name) => parts.push_back((field.ty, format!("{text}.{name}"))),
                    None => add_parts(types, field.ty, text, parts),
                }
            }
        }
    }
}
