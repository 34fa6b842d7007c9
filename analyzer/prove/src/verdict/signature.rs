//! Whether two versions of a function can be called with the same arguments.

use pathlens_change::{ProgramMatch, Side, Version};
use pathlens_ir::{Scalar, TypeRef};

/// Both declarations, if they differ in more than names and qualifiers.
pub(crate) fn changed_signature(programs: &ProgramMatch, versions: [Version; 2]) -> Option<[String; 2]> {
    let matched = programs.function(Side::New, versions[1].program.key(versions[1].function))?;
    let is_reordered = matched.parameters.iter().any(|(from, to)| from != to);
    (is_reordered || outline(versions[0]) != outline(versions[1])).then(|| versions.map(declaration))
}

/// The result and each parameter, as the scalars that it leads through. A record or `void` is `None`.
fn outline(version: Version) -> Option<(Vec<Vec<Option<Scalar>>>, bool)> {
    let ty = version.program.type_of(version.function);
    let types = version.program.types(ty);
    let signature = types.signature(ty.id)?;
    let parts = std::iter::once(signature.returns).chain(version.body()?.parameters.iter().map(|it| it.ty));
    let scalars =
        |id| std::iter::successors(Some(id), |id| types.pointee(*id)).map(|id| types.scalar(id)).collect();
    Some((parts.map(scalars).collect(), signature.variadic))
}

fn declaration(version: Version) -> String {
    let ty @ TypeRef { id, .. } = version.program.type_of(version.function);
    let (types, name) = (version.program.types(ty), &version.program.symbol(version.function).name);
    let declare = |id, name: &str| types.declare(id, name).unwrap_or_else(|| name.to_owned());
    let declared = version.body().into_iter().flat_map(|body| &body.parameters);
    let mut parameters: Vec<_> = declared.map(|it| declare(it.ty, &it.name)).collect();
    let Some(signature) = types.signature(id) else { return name.to_string() };
    parameters.extend(signature.variadic.then(|| "...".to_owned()));
    let list = if parameters.is_empty() { "void".to_owned() } else { parameters.join(", ") };
    declare(signature.returns, &format!("{name}({list})"))
}
