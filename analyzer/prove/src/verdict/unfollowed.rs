//! Edits whose effects no run of the function shows.

use pathlens_change::{Edit, Side, has_other_constructors};
use pathlens_flow::{Effects, Reach};
use pathlens_ir::{Definition, Name, Operand, Program, Scalar, SymbolRef, is_among};
use rustc_hash::FxHashSet;

const FLOAT_ENVIRONMENT: &str =
    "fesetround fesetenv feupdateenv feholdexcept fetestexcept fegetexceptflag feenableexcept";
const BY_LOCALE: &str = "\
    setlocale isalnum isalpha isblank iscntrl isgraph islower isprint ispunct isspace isupper tolower toupper \
    __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc strcasecmp strncasecmp strcoll strtod strtof strtold atof";

/// An attribute that can change behavior, and that something in the function's reach has in only one version.
pub(crate) fn changed_attribute(edit: &Edit) -> Option<String> {
    let [old, new] = [Side::Old, Side::New].map(|side| edit.version(side).program);
    edit.programs.edited(Side::Old, edit.version(Side::Old).function).find_map(|at| {
        let (before, after) =
            (old.symbol(at), new.symbol(edit.programs.counterpart(Side::Old, old.key(at))?));
        let (own, others) = (&before.attributes, &after.attributes);
        let mut all = own.others.iter().chain(&others.others);
        let unshared = all.find(|it| !own.others.contains(it) || !others.others.contains(it)).map(|it| &**it);
        let flags = [
            (own.is_constructor != others.is_constructor, "constructor"),
            (before.never_returns != after.never_returns && before.function().is_some(), "noreturn"),
        ];
        let attribute = unshared.or(flags.into_iter().find(|(differs, _)| *differs).map(|(_, name)| name))?;
        let name = &after.name;
        Some(format!("only one version has `{attribute}` on `{name}`, and what that does is not followed"))
    })
}

/// A run from start-up shows only what the first call finds.
pub(crate) fn changed_constructor(edit: &Edit) -> Option<String> {
    let old = edit.version(Side::Old);
    let data = old.reach().into_iter().find(|at| has_other_constructors(edit.programs, *at))?;
    Some(format!("a constructor that can set `{}` has changed", old.program.symbol(data).name))
}

/// The cases that the edit has opened, whatever the function's paths do.
pub(crate) fn standing_conditions(edit: &Edit) -> Vec<String> {
    let [old, new] = [Side::Old, Side::New].map(|side| edit.version(side));
    let bodies = old.body().zip(new.body()).into_iter();
    let parameters = bodies.flat_map(|(old, new)| old.parameters.iter().zip(&new.parameters));
    let restricted = parameters.filter(|(before, after)| after.is_restricted && !before.is_restricted);
    let mut conditions: Vec<_> =
        restricted.map(|(_, it)| format!("another pointer leads to `*{}`", it.name)).collect();
    let (program, reach) = (old.program, old.reach());
    if !edit.partings[0].is_empty() && reach.iter().any(|at| may_call_back(program, *at)) {
        let parted: FxHashSet<_> = edit.partings[0].iter().map(|(at, _)| *at).collect();
        let mut handed: Vec<_> = reach.iter().flat_map(|at| program.addresses_taken(*at)).collect();
        handed.sort_unstable();
        handed.dedup();
        let is_edited =
            |at: &SymbolRef| *at != old.function && program.closure(*at).iter().any(|it| parted.contains(it));
        let edited = handed.into_iter().filter(|at| program.function(*at).is_some()).filter(is_edited);
        conditions.extend(edited.map(|at| format!("the outside calls `{}`", program.symbol(at).name)));
    }
    conditions.extend(lost_alignment(edit));
    if !edit.partings[0].is_empty() {
        conditions.extend(settings(edit).map(String::from));
    }
    conditions
}

/// A local that asks for less alignment than it did.
fn lost_alignment(edit: &Edit) -> Option<String> {
    let [old, new] = [Side::Old, Side::New].map(|side| {
        let (program, mut found) = (edit.version(side).program, vec![]);
        for at in edit.programs.edited(side, edit.version(side).function) {
            for slot in program.function(at).into_iter().flat_map(|body| &body.slots) {
                let of_type = program.unit(at).types.layout(slot.ty).map(|it| it.align);
                let align = slot.align.max(of_type.filter(|it| *it > program.target().largest_alignment()));
                found.extend(align.zip(slot.name.clone()));
            }
        }
        found
    });
    let count = |all: &[(u64, _)], least: u64| all.iter().filter(|(align, _)| *align >= least).count();
    let (align, name) = old.iter().find(|it| !new.contains(it) && count(&new, it.0) < count(&old, it.0))?;
    Some(format!("`{name}` has to be aligned to {align} bytes"))
}

/// Both engines compute in the C locale, round to nearest, and raise no floating-point flags.
fn settings(edit: &Edit) -> impl Iterator<Item = &'static str> {
    let has_floats = |side: Side| {
        let program = edit.version(side).program;
        let bodies = edit.partings[side as usize].iter().filter_map(|(at, _)| program.function(*at));
        bodies.flat_map(|body| body.registers.iter()).any(|it| matches!(it.ty, Scalar::Float { .. }))
    };
    let uses_environment = |side: Side| {
        let version = edit.version(side);
        version.reach().iter().any(|at| is_among(&version.program.symbol(*at).name, FLOAT_ENVIRONMENT))
    };
    let sides = [Side::Old, Side::New];
    let rounds = sides.into_iter().any(has_floats) && sides.into_iter().any(uses_environment);
    let translates = edit.version(Side::New).program.find("setlocale").is_some()
        && calls_by_locale(edit, Side::Old) != calls_by_locale(edit, Side::New);
    let clauses = [
        (rounds, "the rounding mode or the floating-point exception flags matter to the edit"),
        (translates, "`setlocale()` has chosen a locale other than \"C\""),
    ];
    clauses.into_iter().filter(|(holds, _)| *holds).map(|(_, clause)| clause)
}

/// The calls in edited functions that set the locale or go by it, in order.
fn calls_by_locale(edit: &Edit, side: Side) -> Vec<Name> {
    let (program, mut found) = (edit.version(side).program, vec![]);
    for at in edit.programs.edited(side, edit.version(side).function) {
        for call in program.calls(at) {
            let Some(callee) = program.callee(at, call) else { continue };
            let (name, types) = (&program.symbol(callee).name, &program.unit(at).types);
            let has_float =
                call.arguments.iter().any(|it| matches!(types.scalar(it.1), Some(Scalar::Float { .. })));
            if is_among(name, BY_LOCALE)
                || name.ends_with("sscanf")
                || (name.ends_with("printf") && has_float)
            {
                found.push(name.clone());
            }
        }
    }
    found
}

/// The library's sorting functions are run, and their callbacks with them.
fn may_call_back(program: &Program, at: SymbolRef) -> bool {
    program.calls(at).any(|call| {
        let Operand::Symbol(id) = call.callee else { return false };
        let (declared, callee) = (SymbolRef { id, ..at }, program.symbol(program.resolve(at.unit, id)));
        let types: Vec<_> = call.arguments.iter().map(|(_, ty)| program.type_of(at).with(*ty)).collect();
        matches!(callee.definition, Definition::Missing)
            && !matches!(&*callee.name, "qsort" | "bsearch")
            && Effects::of_call(program, Some(declared), &types).reach == Reach::Callbacks
            && types.iter().any(|ty| program.types(*ty).pointee(ty.id).is_some())
    })
}
