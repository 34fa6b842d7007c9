//! What a test file needs for the user's notes and settings: `setup`, `allocators` and `ignore-calls`.

use pathlens_ir::{Program, StandIn, SymbolRef};

use crate::Result;
use crate::interpose::{diversion, diverted, failure_plan};
use crate::outside::{Header, Section, allocator, allow_array_parameters, is_missing, mentioned};
use crate::tokens::{Kind, tokens};

/// What comes before a function's name in that of the one which runs its `setup` notes.
pub(crate) const PREPARED: &str = "pl_prepared_";

/// A function that runs the `setup` notes of another, and then calls that as `callee`. `None` if it has none.
pub(crate) fn prepared(program: &Program, at: SymbolRef, callee: &str) -> Result<Option<Section>> {
    let Some(function) = program.function(at) else { return Ok(None) };
    let (header, name) = (Header::of(program, at)?, format!("{PREPARED}{}", program.symbol(at).name));
    let statement = |text: &str| {
        let end = tokens(text)
            .iter()
            .rfind(|it| it.kind != Kind::Comment && it.text != ";")
            .map_or(0, |it| it.end());
        format!("    {};\n", &text[..end])
    };
    let setup: String = function.setup().map(statement).collect();
    if setup.is_empty() {
        return Ok(None);
    }
    let header = header.naming(function.parameters.iter().map(|it| it.name.to_string()).collect());
    let (start, arguments) =
        (if header.returns().is_some() { "return " } else { "" }, header.parameters.join(", "));
    let text = format!("{} {{\n{setup}    {start}{callee}({arguments});\n}}\n", header.declare(&name)?);
    Ok(Some(Section::new(name, text)))
}

pub(crate) fn is_stood_in_for(program: &Program, function: &str) -> bool {
    let mut all = program.main().symbol_ids().filter_map(|id| allocator(program, SymbolRef { unit: 0, id }));
    all.any(|it| *it.function == *function)
}

/// One for each allocator that the source uses.
pub(crate) fn allocator_stubs(program: &Program) -> Result<Vec<Section>> {
    let (used, declared) = (mentioned(program, 0), program.symbols_of(0));
    let all = declared.filter(|at| used.contains(&program.resolve(0, at.id)));
    all.filter_map(|at| Some(allocator_stub(program, at, allocator(program, at)?))).collect()
}

/// Hands the source's calls to a project's allocator on to the C library.
fn allocator_stub(program: &Program, declared: SymbolRef, stand_in: &StandIn) -> Result<Section> {
    let (name, header, function) =
        (&*program.symbol(declared).name, Header::of(program, declared)?, &stand_in.function);
    let arguments = stand_in.arguments.iter().filter_map(|at| header.parameters.get(*at).cloned());
    let is_declared = program.find(function).is_some_and(|at| at.unit == 0);
    let call = format!(
        "{}{function}({})",
        if is_declared { "" } else { "__builtin_" },
        Vec::from_iter(arguments).join(", ")
    );
    let (plan, mut text) = (failure_plan(function), String::new());
    let mut body: String = header.parameters.iter().map(|it| format!("    (void){it};\n")).collect();
    body += &match header.returns() {
        None => format!("    {call};\n"),
        Some(_) if &**function == "free" => format!("    {call};\n    return 0;\n"),
        // A stub for the library's function then makes it fail.
        Some(_) if is_declared => format!("    return {call};\n"),
        Some(_) => {
            text += &format!("unsigned long long {plan};\n");
            format!(
                "    int pl_fails = {plan} & 1;\n    {plan} >>= 1;\n    return pl_fails ? NULL : {call};\n"
            )
        }
    };
    let (defines, is_alone) =
        (format!("pl_allocator_{name}"), is_missing(program, program.resolve(0, declared.id)));
    let (own, symbol) = (header.declare(&defines)?, if is_alone { name.to_owned() } else { diverted(name) });
    text += &format!("{own} __asm__(\"{symbol}\");\n{own} {{\n{body}}}\n");
    let preludes = Vec::from_iter((!is_alone).then(|| Section::new(symbol, diversion(name))));
    Ok(Section { defines, text: allow_array_parameters(program, declared, text), preludes })
}
