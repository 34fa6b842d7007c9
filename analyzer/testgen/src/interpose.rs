//! Stubs for functions that have code elsewhere: in the C library, or in another file. Each hands its
//! call on to the real function, unless a test steers it.

use pathlens_ir::{Program, SymbolRef};

use crate::outside::{Header, Section, allow_array_parameters, hook};
use crate::{Result, depends_on, unwritable};

/// The library's variadic functions that take at most one more argument, which a stub can hand on.
const ONE_MORE_ARGUMENT: [&str; 4] = ["open", "openat", "fcntl", "ioctl"];
/// How many pointers the stub for a function like `scanf` hands on.
const MOST_TARGETS: usize = 16;

/// The library's functions that take a format, each with the one that takes a `va_list`.
const FORMATTERS: [(&str, &str); 3] =
    [("printf", "vprintf"), ("fprintf", "vfprintf"), ("dprintf", "vdprintf")];
/// A compiler may turn a call to one of these into a call to another, or into nothing.
pub(crate) const REWRITTEN: [&str; 5] = ["printf", "fprintf", "fputs", "puts", "fwrite"];
/// The prelude that keeps the library's headers from going past a stub.
pub(crate) const PLAIN_LIBRARY: &str = "pl_plain_library";
/// The variable in which a stub finds the length of the text that it was to print.
pub(crate) const PRINTED: &str = "pl_printed";

const READS_PAST_ARGUMENTS: &str = "__attribute__((no_sanitize(\"address\")))\n";
const SIZE: &str = "__SIZE_TYPE__ ";
const DLSYM: &str = "    extern void *dlsym(void *, const char *);\n";

pub(crate) fn is_formatter(name: &str) -> bool {
    FORMATTERS.iter().any(|(formatter, _)| *formatter == name)
}

pub(crate) fn is_scanner(name: &str) -> bool {
    matches!(name, "scanf" | "fscanf")
}

/// Takes the place of a function of the C library: in the source if it takes a format, or else in every file.
pub(crate) fn library_stub(program: &Program, at: SymbolRef) -> Result<Section> {
    let (name, header) = (&*program.symbol(at).name, Header::of(program, at)?);
    let (hook, is_variadic) = (hook(name), header.signature.variadic);
    let formatter = FORMATTERS.iter().find(|(formatter, _)| *formatter == name).filter(|_| is_variadic);
    if name.starts_with('_')
        || !header.signature.prototyped
        || (is_variadic && formatter.is_none() && !ONE_MORE_ARGUMENT.contains(&name) && !is_scanner(name))
    {
        return Err(depends_on(name, "a library function that a test cannot stand in for"));
    }
    let mut text = format!("{};\n", header.declare(&format!("(*{hook})"))?);
    let body = match formatter {
        Some((_, with_list)) => {
            text += &format!("int {PRINTED};\n");
            formatting(&header, &hook, with_list)?
        }
        None => forwarding(&header, name, program.symbol(at).never_returns)?,
    };
    let unchecked = if is_variadic && formatter.is_none() { READS_PAST_ARGUMENTS } else { "" };
    text += &format!("{unchecked}{} {{\n{body}}}\n", header.declare(&format!("({name})"))?);
    let mut preludes = vec![Section::new(PLAIN_LIBRARY, include_str!("support/library.c"))];
    if formatter.is_some() || REWRITTEN.contains(&name) {
        preludes.push(made_local(&header, name)?);
        if formatter.is_none() {
            let elsewhere = header.declare(&format!("pl_elsewhere_{name}"))?;
            let call = format!("({name})({})", header.parameters.join(", "));
            text += &format!("{elsewhere} __asm__(\"{name}\");\n{elsewhere} {{ return {call}; }}\n");
        }
    }
    Ok(Section { defines: hook, text: allow_array_parameters(program, at, text), preludes })
}

fn forwarding(header: &Header, name: &str, never_returns: bool) -> Result<String> {
    let (mut body, mut arguments) = (DLSYM.to_owned(), header.parameters.clone());
    if let Some(last) = header.parameters.last().filter(|_| header.signature.variadic) {
        body +=
            &take_extra_arguments(last, (0, if is_scanner(name) { MOST_TARGETS } else { 1 }), &mut arguments);
    }
    body += &format!("    {} = {};\n", header.declare("(*pl_target)")?, hook(name));
    body += &format!(
        "    if (!pl_target) *(void **)&pl_target = dlsym((void *)-1 /* RTLD_NEXT */, \"{name}\");\n"
    );
    Ok(body + &hand_on(header, "pl_target", &arguments, never_returns))
}

/// The hook is off while it runs, since a failure is printed too.
fn formatting(header: &Header, hook: &str, with_list: &str) -> Result<String> {
    let (arguments, format) = (header.parameters.join(", "), header.parameters.last().map_or("", |it| it));
    let types: String = header.parameters.iter().map(|it| format!("__typeof__({it}), ")).collect();
    Ok(format!(
        "{DLSYM}    {} = {hook};
    int (*pl_real)({types}__builtin_va_list);
    *(void **)&pl_real = dlsym((void *)-1 /* RTLD_NEXT */, \"{with_list}\");
    __builtin_va_list pl_rest;
    __builtin_va_start(pl_rest, {format});
    int pl_result = pl_target ? __builtin_vsnprintf(NULL, 0, {format}, pl_rest) : pl_real({arguments}, pl_rest);
    __builtin_va_end(pl_rest);
    {PRINTED} = pl_result;
    {hook} = NULL;
    if (pl_target) pl_result = pl_target({arguments});
    {hook} = pl_target;
    return pl_result;\n",
        header.declare("(*pl_target)")?
    ))
}

/// Takes the place of another file's function, for the calls of the source alone. `at` is its declaration there.
pub(crate) fn neighbor_stub(program: &Program, at: SymbolRef) -> Result<Section> {
    let (name, header) = (&*program.symbol(at).name, Header::of(program, at)?);
    if !header.signature.prototyped {
        return Err(unwritable(format!(
            "it needs a stub for `{name}` of another file, whose arguments a stub cannot hand on"
        )));
    }
    let (hook, definer) = (hook(name), program.resolve(at.unit, at.id));
    let never_returns = program.symbol(at).never_returns || program.symbol(definer).never_returns;
    let (mut body, mut arguments) = (String::new(), header.parameters.clone());
    if let Some(last) = header.parameters.last().filter(|_| header.signature.variadic) {
        body += &take_extra_arguments(last, (8, 24), &mut arguments);
    }
    body += &hand_on(&header, &format!("({hook} ? {hook} : pl_real_{name})"), &arguments, never_returns);
    let text = format!(
        "{};\n{}{}{} {{\n{body}}}\n",
        header.declare(&format!("(*{hook})"))?,
        real(&header, name)?,
        if header.signature.variadic { READS_PAST_ARGUMENTS } else { "" },
        header.declare(&diverted(name))?,
    );
    let preludes = vec![Section::new(diverted(name), diversion(name))];
    Ok(Section { defines: hook, text: allow_array_parameters(program, at, text), preludes })
}

/// Lets a test choose which of the source's calls to an allocating function fail.
pub(crate) fn failing_allocator(program: &Program, at: SymbolRef) -> Result<Section> {
    let (name, header) = (&*program.symbol(at).name, Header::of(program, at)?);
    let plan = failure_plan(name);
    let body = format!(
        "    int pl_fails = {plan} & 1;\n    {plan} >>= 1;\n    if (pl_fails) pl_set_errno(ENOMEM);
    return pl_fails ? NULL : pl_real_{name}({});\n",
        header.parameters.join(", ")
    );
    let text = format!(
        "/* One bit for each coming call, the lowest first: whether it fails. */\nunsigned long long {plan};\n{}{} {{\n{body}}}\n",
        real(&header, name)?,
        header.declare(&format!("({name})"))?
    );
    Ok(Section { defines: plan, text, preludes: vec![made_local(&header, name)?] })
}

/// The same for the calls of every file, which the linker sends there.
pub(crate) fn wrapped_allocator(name: &str) -> Section {
    let types: &[&str] = match name {
        "malloc" => &[SIZE],
        "realloc" => &["void *", SIZE],
        "reallocarray" => &["void *", SIZE, SIZE],
        "strdup" => &["const char *"],
        "strndup" => &["const char *", SIZE],
        _ => &[SIZE, SIZE],
    };
    let names = ["pl_a", "pl_b", "pl_c"];
    let parameters =
        Vec::from_iter(types.iter().zip(names).map(|(ty, name)| format!("{ty}{name}"))).join(", ");
    Section::new(
        failure_plan(name),
        format!("PL_WRAP({name}, ({parameters}), ({}))\n", names[..types.len()].join(", ")),
    )
}

/// What `cc` needs for that.
pub(crate) fn wrapping_flags(name: &str) -> [String; 2] {
    [format!("-Wl,--wrap={name}"), format!("-fno-builtin-{name}")]
}

/// The variable through which a test makes allocations fail.
pub(crate) fn failure_plan(allocator: &str) -> String {
    format!("pl_failing_{allocator}")
}

/// The function whose stub a variable steers.
pub(crate) fn steered_function(variable: &str) -> Option<&str> {
    [hook(""), failure_plan("")].iter().find_map(|start| variable.strip_prefix(start))
}

/// The symbol that the source's calls go to in place of a function.
pub(crate) fn diverted(name: &str) -> String {
    format!("pl_diverted_{name}")
}

/// Clang heeds this only above the calls.
pub(crate) fn diversion(name: &str) -> String {
    format!("#pragma redefine_extname {name} {}\n", diverted(name))
}

fn real(header: &Header, name: &str) -> Result<String> {
    Ok(format!("{} __asm__(\"{name}\");\n", header.declare(&format!("pl_real_{name}"))?))
}

/// A compiler drops and rewrites calls to the library functions that it knows, but not to `static` ones of those
/// names. Once a header of the library has been read, it is too late for that.
fn made_local(header: &Header, name: &str) -> Result<Section> {
    let (tags, declaration) = (header.declare_early(name).filter(|_| header.signature.prototyped))
        .ok_or_else(|| {
            unwritable(format!("it needs a stub for `{name}`, which has an unusual declaration"))
        })?;
    let (symbol, diversion) = (diverted(name), diversion(name));
    let local = format!("{tags}static {declaration} __asm__(\"{symbol}\") __attribute__((unused));\n");
    let quiet = "#ifdef __clang__\n#pragma clang diagnostic ignored \"-Wstatic-in-inline\"\n#endif\n";
    Ok(Section::new(symbol, format!("#ifdef _FEATURES_H\n{diversion}#else\n{local}#endif\n{quiet}")))
}

/// Code that takes whatever lies where extra arguments would, so that passing it on in the same order puts it
/// there again. Floating-point registers go first, since all that is left then comes from the stack in order.
fn take_extra_arguments(last: &str, (reals, words): (usize, usize), arguments: &mut Vec<String>) -> String {
    let mut text = format!("    __builtin_va_list pl_rest;\n    __builtin_va_start(pl_rest, {last});\n");
    for (name, ty, count) in
        [("pl_reals", "double ", reals), ("pl_words", "void *", words)].into_iter().filter(|it| it.2 > 0)
    {
        arguments.extend((0..count).map(|at| format!("{name}[{at}]")));
        text += &format!(
            "    {ty}{name}[{count}];
    for (int pl_at = 0; pl_at < {count}; pl_at++) {name}[pl_at] = __builtin_va_arg(pl_rest, {});\n",
            ty.trim_end()
        );
    }
    text + "    __builtin_va_end(pl_rest);\n"
}

fn hand_on(header: &Header, target: &str, arguments: &[String], never_returns: bool) -> String {
    let call = format!("{target}({})", arguments.join(", "));
    match header.returns() {
        _ if never_returns => format!("    {call};\n    pl_exit(0);\n"),
        Some(_) => format!("    return {call};\n"),
        None => format!("    {call};\n"),
    }
}
