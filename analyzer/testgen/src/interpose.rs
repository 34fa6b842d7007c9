//! Stubs for functions that have code elsewhere: in the C library, or in another file. Each hands its
//! call on to the real function, unless a test steers it.

use pathlens_ir::{Program, SymbolRef};

use crate::outside::{Header, Section, hook};
use crate::{Result, unwritable};

/// The library's variadic functions that take at most one more argument, which a stub can hand on.
const ONE_MORE_ARGUMENT: [&str; 4] = ["open", "openat", "fcntl", "ioctl"];

/// Takes the place of a function of the C library in every file, by defining it.
pub(crate) fn library_stub(program: &Program, at: SymbolRef) -> Result<Section> {
    let (name, header) = (&*program.symbol(at).name, Header::new(program, program.type_of(at))?);
    let is_variadic = header.signature.variadic;
    if name.starts_with('_')
        || !header.signature.prototyped
        || (is_variadic && !ONE_MORE_ARGUMENT.contains(&name))
    {
        return Err(unwritable(format!(
            "it depends on `{name}`, a library function that a test cannot stand in for"
        )));
    }
    let mut body = "    extern void *dlsym(void *, const char *);\n".to_owned();
    let mut arguments = header.parameters.clone();
    if let Some(last) = header.parameters.last().filter(|_| is_variadic) {
        body += &format!(
            "    __builtin_va_list pl_rest;
    __builtin_va_start(pl_rest, {last});
    void *pl_more = __builtin_va_arg(pl_rest, void *);
    __builtin_va_end(pl_rest);\n"
        );
        arguments.push("pl_more".into());
    }
    body += &format!("    {} = {};\n", header.declare("(*pl_target)")?, hook(name));
    body += &format!(
        "    if (!pl_target) *(void **)&pl_target = dlsym((void *)-1 /* RTLD_NEXT */, \"{name}\");\n"
    );
    body += &hand_on(&header, "pl_target", &arguments, program.symbol(at).never_returns);
    let variable = header.declare(&format!("(*{})", hook(name)))?;
    let text = format!("{variable};\n{} {{\n{body}}}\n", header.declare(&format!("({name})"))?);
    Ok(Section { defines: hook(name), text: allow_array_parameters(program, at, text) })
}

/// Takes the place of another file's function, for the calls of the source alone. `at` is its declaration there.
pub(crate) fn neighbor_stub(program: &Program, at: SymbolRef) -> Result<Section> {
    let (name, header) = (&*program.symbol(at).name, Header::new(program, program.type_of(at))?);
    if !header.signature.prototyped {
        return Err(unwritable(format!(
            "it needs a stub for `{name}` of another file, whose arguments a stub cannot hand on"
        )));
    }
    let (hook, definer) = (hook(name), program.resolve(at.unit, at.id));
    let never_returns = program.symbol(at).never_returns || program.symbol(definer).never_returns;
    let (mut body, mut arguments) = (String::new(), header.parameters.clone());
    if let Some(last) = header.parameters.last().filter(|_| header.signature.variadic) {
        body += &take_extra_arguments(last, &mut arguments);
    }
    body += &hand_on(&header, &format!("({hook} ? {hook} : pl_real_{name})"), &arguments, never_returns);
    let text = format!("{};\n{}", header.declare(&format!("(*{hook})"))?, diverted(&header, name, &body)?);
    Ok(Section { defines: hook, text })
}

/// Lets a test choose which of the source's calls to an allocating function fail.
pub(crate) fn failing_allocator(program: &Program, at: SymbolRef) -> Result<Section> {
    let (name, header) = (&*program.symbol(at).name, Header::new(program, program.type_of(at))?);
    let plan = failure_plan(name);
    let body = format!(
        "    int pl_fails = {plan} & 1;\n    {plan} >>= 1;\n    if (pl_fails) pl_set_errno(ENOMEM);
    return pl_fails ? NULL : pl_real_{name}({});\n",
        header.parameters.join(", ")
    );
    let text = format!(
        "/* One bit for each coming call, the lowest first: whether it fails. */\nunsigned long long {plan};\n{}",
        diverted(&header, name, &body)?
    );
    Ok(Section { defines: plan, text })
}

/// The variable through which a test makes allocations fail.
pub(crate) fn failure_plan(allocator: &str) -> String {
    format!("pl_failing_{allocator}")
}

pub(crate) fn errno_support() -> Section {
    let text = "#include <errno.h>\n\nvoid pl_set_errno(int pl_code) { errno = pl_code; }\n";
    Section { defines: "pl_set_errno".into(), text: text.into() }
}

pub(crate) fn leak_support() -> Section {
    Section { defines: "pl_ignore_leaks".into(), text: include_str!("support/leaks.c").into() }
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

/// Sends this file's calls to a function with this body, in which `pl_real_NAME` is the real one.
fn diverted(header: &Header, name: &str, body: &str) -> Result<String> {
    Ok(format!(
        "#pragma redefine_extname {name} pl_diverted_{name}\n{} __asm__(\"{name}\");\n{}{} {{\n{body}}}\n",
        header.declare(&format!("pl_real_{name}"))?,
        // It reads past the arguments that it was given.
        if header.signature.variadic { "__attribute__((no_sanitize(\"address\")))\n" } else { "" },
        header.declare(&format!("pl_diverted_{name}"))?,
    ))
}

/// Code that takes whatever lies where extra arguments would, so that passing it on in the same order puts it
/// there again. Floating-point registers go first, since all that is left then comes from the stack in order.
fn take_extra_arguments(last: &str, arguments: &mut Vec<String>) -> String {
    const REALS: usize = 8;
    const WORDS: usize = 24;
    arguments.extend((0..REALS).map(|at| format!("pl_reals[{at}]")));
    arguments.extend((0..WORDS).map(|at| format!("pl_words[{at}]")));
    format!(
        "    double pl_reals[{REALS}];
    void *pl_words[{WORDS}];
    __builtin_va_list pl_rest;
    __builtin_va_start(pl_rest, {last});
    for (int pl_at = 0; pl_at < {REALS}; pl_at++) pl_reals[pl_at] = __builtin_va_arg(pl_rest, double);
    for (int pl_at = 0; pl_at < {WORDS}; pl_at++) pl_words[pl_at] = __builtin_va_arg(pl_rest, void *);
    __builtin_va_end(pl_rest);\n"
    )
}

fn hand_on(header: &Header, target: &str, arguments: &[String], never_returns: bool) -> String {
    let call = format!("{target}({})", arguments.join(", "));
    match header.returns() {
        _ if never_returns => format!("    {call};\n    pl_exit(0);\n"),
        Some(_) => format!("    return {call};\n"),
        None => format!("    {call};\n"),
    }
}
