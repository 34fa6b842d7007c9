//! How two versions are given the same arguments, when their parameters are not the same.

use pathlens_change::{ProgramMatch, Side, Version};
use pathlens_flow::{Callers, constant_arguments};
use pathlens_ir::{Function, Scalar, Signature, SymbolRef, TypeId};
use serde::{Deserialize, Serialize};

use crate::logic::{Width, is_within};

/// The case in which a function with a changed signature was compared.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Adaptation {
    /// For each version, by position.
    pub(super) arguments: [Vec<Argument>; 2],
    /// The parameters that only one version has, each with the value that all calls at hand pass.
    pub fixed: Vec<(String, String)>,
    /// The parameters and members that are now wider, each with its old type.
    pub widened: Vec<(String, String)>,
    /// Those of them that are now unsigned, and so were compared only where they were not negative.
    pub(super) unsigned: Vec<String>,
    /// Whether calls that are not at hand may pass other values.
    pub has_unknown_callers: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Argument {
    /// What the old version gets at this position.
    Old(usize),
    /// The same, if that is not negative.
    Natural(usize),
    Constant(i128),
    Any,
}

/// Whether a call that suits one version suits the other.
pub(super) fn is_called_alike(programs: &ProgramMatch, functions: [SymbolRef; 2]) -> bool {
    let [old, new] = versions(programs, functions).map(|version| {
        let (signature, body) = (signature(version)?, version.body()?);
        let parts = std::iter::once(signature.returns).chain(body.parameters.iter().map(|it| it.ty));
        let symbol = version.program.symbol(version.function);
        Some((
            Vec::from_iter(parts.map(|it| shape(version, it))),
            signature.variadic,
            &symbol.stands_for,
            &symbol.attributes.others,
        ))
    });
    old.is_some() && old == new
}

/// The ways to try, with the fewest assumptions first. `None` is that for parameters which are as they were.
pub(super) fn adaptations(programs: &ProgramMatch, functions: [SymbolRef; 2]) -> Vec<Option<Adaptation>> {
    let versions = versions(programs, functions);
    let Some(matched) = programs.function(Side::New, versions[1].program.key(functions[1])) else {
        return vec![];
    };
    if is_called_alike(programs, functions) && matched.parameters.iter().all(|(from, to)| from == to) {
        return vec![None];
    }
    let Some(free) = paired(versions, &matched.parameters) else { return vec![] };
    let mut bound = free.clone();
    for (side, version) in versions.into_iter().enumerate() {
        let passed = constant_arguments(version.program, version.function);
        for (position, parameter) in
            version.body().into_iter().flat_map(|it| it.parameters.iter().enumerate())
        {
            let is_alone = matched.parameters.iter().all(|pair| [pair.0, pair.1][side] != position);
            let value = match (
                shape(version, parameter.ty).0,
                passed.get(position).copied().flatten().filter(|_| is_alone),
            ) {
                (Some(Scalar::Int { bits: bits @ ..=64, signed }), Some(value)) => {
                    Width { bits, signed }.wrap(value as i128)
                }
                (Some(Scalar::Pointer), Some(0)) => 0,
                _ => continue,
            };
            bound.arguments[side][position] = Argument::Constant(value);
            let is_pointer = shape(version, parameter.ty).0 == Some(Scalar::Pointer);
            bound.fixed.push((
                parameter.name.to_string(),
                if is_pointer { "NULL".into() } else { value.to_string() },
            ));
            bound.has_unknown_callers |= Callers::of(version.program, version.function).are_unknown;
        }
    }
    [Some(free), Some(bound).filter(|it| !it.fixed.is_empty())].into_iter().flatten().map(Some).collect()
}

/// `None` if a parameter has a type that cannot hold all that it did, or the result is of another kind.
fn paired(versions @ [old, new]: [Version; 2], pairs: &[(usize, usize)]) -> Option<Adaptation> {
    let (before, after) = (old.body()?, new.body()?);
    let widths = |from: TypeId, to: TypeId| match [shape(old, from).0, shape(new, to).0] {
        [
            Some(Scalar::Int { bits: narrow @ ..=64, signed: was }),
            Some(Scalar::Int { bits: bits @ ..=64, signed }),
        ] => Some([Width { bits: narrow, signed: was }, Width { bits, signed }]),
        _ => None,
    };
    let [was, is] = versions.map(signature);
    let (was, is) = was.zip(is).filter(|(was, is)| !was.variadic && !is.variadic)?;
    let arguments = [
        (0..before.parameters.len()).map(Argument::Old).collect(),
        vec![Argument::Any; after.parameters.len()],
    ];
    let mut adaptation = Adaptation { arguments, ..Adaptation::default() };
    for &(from, to) in pairs {
        let (narrow, wide) = (&before.parameters[from], &after.parameters[to]);
        let types = &old.program.unit(old.function).types;
        adaptation.arguments[1][to] = Argument::Old(from);
        if shape(old, narrow.ty) == shape(new, wide.ty) {
            (from == to || !types.is_aggregate(narrow.ty)).then_some(())?;
            continue;
        }
        let [was, is] = widths(narrow.ty, wide.ty).filter(|[was, is]| was.range().1 <= is.range().1)?;
        adaptation.widened.push((wide.name.to_string(), types.declare(narrow.ty, "")?.trim().to_owned()));
        if !is_within(was.range(), is.range()) {
            (adaptation.arguments[0][from], adaptation.arguments[1][to]) =
                (Argument::Natural(from), Argument::Natural(from));
            adaptation.unsigned.push(wide.name.to_string());
        }
    }
    // Results are compared as numbers.
    let returns_alike =
        shape(old, was.returns) == shape(new, is.returns) || widths(was.returns, is.returns).is_some();
    let records = |version: Version, body: &Function| {
        body.parameters.iter().filter(|it| shape(version, it.ty).0.is_none()).count()
    };
    let paired_records =
        pairs.iter().filter(|(from, _)| shape(old, before.parameters[*from].ty).0.is_none()).count();
    (returns_alike && [records(old, before), records(new, after)] == [paired_records; 2])
        .then_some(adaptation)
}

fn versions<'a>(programs: &ProgramMatch<'a>, functions: [SymbolRef; 2]) -> [Version<'a>; 2] {
    [Side::Old, Side::New]
        .map(|side| Version { program: programs.program(side), function: functions[side as usize] })
}

fn signature(Version { program, function }: Version<'_>) -> Option<&Signature> {
    program.unit(function).types.signature(program.symbol(function).ty)
}

fn shape(version: Version, id: TypeId) -> (Option<Scalar>, Option<u64>) {
    let types = &version.program.unit(version.function).types;
    (types.scalar(id), types.size(id))
}
