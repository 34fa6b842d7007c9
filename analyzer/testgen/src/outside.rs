//! What the source needs before it links: stubs for functions with no body, and `extern` objects.

use std::collections::BTreeSet;

use pathlens_ir::{
    ASSEMBLY, Definition, FENCE, Function, Program, Signature, StandIn, SymbolRef, Terminator, Type, TypeId,
    TypeRef, Types, is_among,
};

use crate::values::declare;
use crate::{Result, literal, unwritable};

/// Library functions that small programs declare for themselves, or use with no declaration.
const WELL_KNOWN: &str = "abort abs atoi calloc exit fprintf free getchar labs malloc memchr memcmp memcpy memmove \
    memset printf putchar puts realloc snprintf sprintf strcat strchr strcmp strcpy strlen strncmp strncpy";

/// Top-level code that all the tests of a file share.
#[derive(Clone)]
pub(crate) struct Section {
    /// A file that has this name at its top level needs no such section.
    pub(crate) defines: String,
    pub(crate) text: String,
    /// What it needs above the source's `#include`.
    pub(crate) preludes: Vec<Section>,
}

impl Section {
    pub(crate) fn new(defines: impl Into<String>, text: impl Into<String>) -> Self {
        Self { defines: defines.into(), text: text.into(), preludes: vec![] }
    }

    /// It ends a macro, so that a test can use its name.
    pub(crate) fn freeing(name: &str) -> Self {
        Self::new(format!("pl_freed_{name}"), format!("#undef {name}\n"))
    }
}

/// Whether linking with the C library supplies it.
pub(crate) fn is_from_library(program: &Program, at: SymbolRef) -> bool {
    let at = program.resolve(at.unit, at.id);
    let symbol = program.symbol(at);
    let is_known = symbol.name.starts_with("__builtin_") || is_among(&symbol.name, WELL_KNOWN);
    matches!(symbol.definition, Definition::Missing)
        && (is_known || program.unit(at).file(symbol.span.file).is_system)
}

/// The variable through which a test says what a stub does.
pub(crate) fn hook(function: &str) -> String {
    format!("pl_stub_{function}")
}

/// The other units that the first one must be linked with, where its tests call into those `called`.
pub(crate) fn linked_units(program: &Program, called: &[u32]) -> BTreeSet<u32> {
    let mut units = BTreeSet::from_iter(called.iter().copied().filter(|it| *it != 0));
    let mut pending = Vec::from_iter(units.iter().copied().chain([0]));
    while let Some(unit) = pending.pop() {
        let defined = mentioned(program, unit).into_iter().filter(|at| !is_missing(program, *at));
        pending.extend(defined.map(|at| at.unit).filter(|unit| *unit != 0 && units.insert(*unit)));
    }
    units
}

/// A definition for everything that would otherwise be an undefined reference, but for the project's allocators.
pub(crate) fn definitions(program: &Program, called: &[u32]) -> Result<Vec<Section>> {
    let units = std::iter::once(0).chain(linked_units(program, called));
    let mut used: BTreeSet<_> = units.flat_map(|unit| mentioned(program, unit)).collect();
    for id in
        program.main().symbol_ids().filter(|id| allocator(program, SymbolRef { unit: 0, id: *id }).is_some())
    {
        used.remove(&program.resolve(0, id));
    }
    let mut sections = vec![];
    for at in used.into_iter().filter(|at| is_missing(program, *at) && !is_from_library(program, *at)) {
        sections.push(definition(program, at)?);
    }
    sections.extend(program.main().symbols.iter().filter_map(|symbol| {
        // An `inline` definition makes no code to call until it is declared `extern`.
        let header = &symbol.function().filter(|_| symbol.is_public)?.source.nodes[0].words;
        let name = &symbol.name;
        let text = format!("extern __typeof__({name}) {name};\n");
        header.iter().any(|word| &**word == "inline").then(|| Section::new(&**name, text))
    }));
    Ok(sections)
}

/// The pieces of a function definition with a given signature.
pub(crate) struct Header<'a> {
    program: &'a Program,
    ty: TypeRef,
    pub(crate) signature: &'a Signature,
    pub(crate) parameters: Vec<String>,
}

impl<'a> Header<'a> {
    pub(crate) fn new(program: &'a Program, ty: TypeRef) -> Result<Self> {
        let signature =
            program.types(ty).signature(ty.id).ok_or_else(|| unwritable("it calls what is no function"))?;
        let parameters = (1..=signature.parameters.len()).map(|number| format!("argument{number}")).collect();
        Ok(Self { program, ty, signature, parameters })
    }

    pub(crate) fn of(program: &'a Program, function: SymbolRef) -> Result<Self> {
        Self::new(program, program.type_of(function))
    }

    pub(crate) fn naming(self, parameters: Vec<String>) -> Self {
        Self { parameters, ..self }
    }

    pub(crate) fn typed_parameters(&self) -> impl Iterator<Item = (&String, TypeRef)> {
        self.parameters.iter().zip(self.signature.parameters.iter().map(|id| self.ty.with(*id)))
    }

    pub(crate) fn returns(&self) -> Option<TypeRef> {
        let is_void = self.program.types(self.ty).is_void(self.signature.returns);
        (!is_void).then(|| self.ty.with(self.signature.returns))
    }

    pub(crate) fn declare(&self, name: &str) -> Result<String> {
        let mut list = vec![];
        for (name, ty) in self.typed_parameters() {
            let parameter = declare(self.program, ty, name)?;
            let is_list = parameter.contains("__va_list_tag");
            list.push(if is_list { format!("__builtin_va_list {name}") } else { parameter });
        }
        list.extend(self.signature.variadic.then(|| "...".into()));
        let list = if list.is_empty() && self.signature.prototyped { "void".into() } else { list.join(", ") };
        declare(self.program, self.ty.with(self.signature.returns), &format!("{name}({list})"))
    }

    /// A declaration that can stand above every header, after those of the tags that it names.
    pub(crate) fn declare_early(&self, name: &str) -> Option<(String, String)> {
        let (types, mut tags) = (self.program.types(self.ty), BTreeSet::new());
        let mut spell = |id| without_aliases(types, id, &mut tags);
        let mut list: Vec<_> =
            self.signature.parameters.iter().map(|id| spell(*id)).collect::<Option<_>>()?;
        list.extend(self.signature.variadic.then(|| "...".into()));
        let returns = spell(self.signature.returns)?;
        let gap = if returns.ends_with('*') { "" } else { " " };
        let tags = tags.into_iter().map(|tag| tag + ";\n").collect();
        Some((tags, format!("{returns}{gap}{name}({})", list.join(", "))))
    }

    /// The statements that end a call which no test expects.
    fn unexpected(&self, callee: &str) -> Result<String> {
        let callee = literal::string(callee.as_bytes());
        let report = format!("    PL_FAIL(__LINE__, \"unexpected call to %s\", {callee});\n");
        Ok(report + &self.return_zero()?)
    }

    fn return_zero(&self) -> Result<String> {
        Ok(match self.returns() {
            None => String::new(),
            Some(ty) if self.program.types(ty).record(ty.id).is_none() => "    return 0;\n".into(),
            Some(ty) => format!("    return ({}){{0}};\n", declare(self.program, ty, "")?),
        })
    }
}

fn without_aliases(types: &Types, id: TypeId, tags: &mut BTreeSet<String>) -> Option<String> {
    match types.bare(id) {
        Type::Pointer(to) => {
            let constant = if types.qualifiers(*to).constant { "const " } else { "" };
            Some(format!("{constant}{} *", without_aliases(types, *to, tags)?))
        }
        Type::Record(_) => types.declare(types.bare_id(id), "").inspect(|tag| _ = tags.insert(tag.clone())),
        Type::Void | Type::Int { .. } => types.declare(types.bare_id(id), ""),
        _ => None,
    }
}

pub(crate) fn is_missing(program: &Program, at: SymbolRef) -> bool {
    matches!(program.symbol(at).definition, Definition::Missing)
}

/// The symbols that a unit's compiled code may refer to.
pub(crate) fn mentioned(program: &Program, unit: u32) -> Vec<SymbolRef> {
    let own = &program.units()[unit as usize];
    let all = || own.symbol_ids().map(|id| (own.symbol(id), SymbolRef { unit, id }));
    let mut used: Vec<_> = all().flat_map(|(_, at)| program.distinct_references(at)).copied().collect();

    // Code that the front end could not follow has references that it did not record.
    let has_broken = all().any(|(symbol, _)| matches!(symbol.definition, Definition::Broken { span, .. } if !own.file(span.file).is_system));
    let partial = all().filter_map(|(symbol, _)| symbol.function()).filter(|function| is_partial(function));
    let words: BTreeSet<_> =
        partial.flat_map(|function| &function.source.nodes).flat_map(|node| node.words.iter()).collect();
    let unseen = all().filter(|(symbol, _)| has_broken || words.contains(&symbol.name));
    used.extend(unseen.map(|(_, at)| program.resolve(unit, at.id)));
    used.retain(|at| !program.symbol(*at).name.starts_with(ASSEMBLY) && &*program.symbol(*at).name != FENCE);
    used
}

fn is_partial(function: &Function) -> bool {
    function.blocks.iter().any(|block| matches!(block.terminator.0, Terminator::Unsupported(_)))
}

fn definition(program: &Program, at: SymbolRef) -> Result<Section> {
    let (name, ty) = (&program.symbol(at).name, program.type_of(at));
    let types = program.types(ty);
    let text = match types.bare(ty.id) {
        Type::Function(_) if at.unit == 0 => stub(program, at)?,
        Type::Function(_) if may_come_unseen(program, at) => format!("long {name}(void) {{ return 0; }}\n"),
        Type::Function(_) => format!("void {name}(void) {{ __builtin_abort(); }}\n"),
        Type::Array { element, length: None } if at.unit == 0 => {
            format!("{};\n", declare(program, ty.with(*element), &format!("{name}[{UNKNOWN_LENGTH}]"))?)
        }
        _ if at.unit == 0 && types.size(ty.id).is_some() => {
            declare(program, ty, name).unwrap_or_else(|_| format!("__typeof__({name}) {name}")) + ";\n"
        }
        // Its type cannot be spelled or completed here, so only the linker learns its name.
        _ => {
            let size = types.size(ty.id).unwrap_or(UNKNOWN_LENGTH);
            let text = format!("_Alignas(16) char pl_object_{name}[{size}] __asm__(\"{name}\");\n");
            return Ok(Section::new(format!("pl_object_{name}"), text));
        }
    };
    Ok(Section::new(&**name, text))
}

/// The elements given to an `extern` array whose declaration has no length.
const UNKNOWN_LENGTH: u64 = 1024;

fn stub(program: &Program, at: SymbolRef) -> Result<String> {
    let symbol = program.symbol(at);
    let header = Header::of(program, at)?;
    let (name, hook) = (&symbol.name, hook(&symbol.name));
    let call = format!("{hook}({})", header.parameters.join(", "));
    let body = match header.returns() {
        _ if symbol.never_returns => format!("    if ({hook}) {call};\n    pl_exit(0);\n"),
        None if may_come_unseen(program, at) => format!("    if ({hook}) {call};\n"),
        Some(_) if may_come_unseen(program, at) => {
            format!("    if ({hook}) return {call};\n{}", header.return_zero()?)
        }
        Some(_) => format!("    if ({hook}) return {call};\n{}", header.unexpected(name)?),
        None => format!("    if ({hook}) {call};\n    else {}", header.unexpected(name)?.trim_start()),
    };
    let definition = format!("{} {{\n{body}}}\n", header.declare(name)?);
    let definition = allow_array_parameters(program, at, definition);
    Ok(format!("{};\n{definition}", header.declare(&format!("(*{hook})"))?))
}

/// The declaration's `int a[4]` has become a pointer in a stub, which GCC remarks on.
pub(crate) fn allow_array_parameters(program: &Program, at: SymbolRef, definition: String) -> String {
    let span = program.symbol(at).span;
    let declaration = program.unit(at).file(span.file).text.get(span.end as usize..).unwrap_or_default();
    if !declaration.split(';').next().is_some_and(|parameters| parameters.contains('[')) {
        return definition;
    }
    let quiet = ["pragmas", "unknown-warning-option", "array-parameter", "vla-parameter"]
        .map(|warning| format!("#pragma GCC diagnostic ignored \"-W{warning}\"\n"));
    format!("#pragma GCC diagnostic push\n{}{definition}#pragma GCC diagnostic pop\n", quiet.concat())
}

/// The function of the C library that one which the source declares is taken for.
pub(crate) fn allocator(program: &Program, declared: SymbolRef) -> Option<&StandIn> {
    let symbol = program.symbol(program.resolve(declared.unit, declared.id));
    let is_elsewhere = declared.unit == 0 && is_missing(program, declared);
    symbol.stands_for.as_ref().filter(|it| is_elsewhere && it.function != symbol.name)
}

/// Whether a call that is not behavior may lead to a function, so that no test knows to expect it.
fn may_come_unseen(program: &Program, function: SymbolRef) -> bool {
    let ignored = program.main().symbol_ids().filter(|id| program.main().symbol(*id).attributes.is_ignored);
    ignored.into_iter().any(|id| program.closure(program.resolve(0, id)).contains(&function))
}

/// The functions that a path runs, with all that a scene's earlier calls can reach.
pub(crate) fn on_path(case: &crate::Case) -> impl Iterator<Item = SymbolRef> {
    let acts = case.path.tests[0].seed.scene().into_iter().flat_map(|it| &it.0[..it.0.len() - 1]);
    let earlier =
        acts.filter_map(|it| case.program.find(it.function()?)).flat_map(|at| case.program.closure(at));
    let own = case.path.course.blocks().filter_map(|(key, _)| case.program.find(key));
    std::collections::BTreeSet::from_iter(own.chain([case.function]).chain(earlier)).into_iter()
}
