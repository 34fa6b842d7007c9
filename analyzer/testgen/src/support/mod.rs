//! The header that lies beside the suites, and the parts of it that a suite asks for.

use std::sync::LazyLock;

use crate::layout::Dialect;
use crate::marks::{pieces, shared_mark};
use crate::outside::Section;

/// The name of its file.
pub const SUPPORT_FILE: &str = "pathlens.h";
pub(crate) const INCLUSION: &str = "#include \"pathlens.h\"\n";

const START: &str = r#"#ifndef PL_OWN
/* Built-in functions and symbols stand in for the standard headers, whose names could clash with a source's. */
#define PL_OWN static __attribute__((unused))
#define PL_QUOTED(text) #text
#define PL_PREFIX(prefix) PL_QUOTED(prefix)
#define PL_SYMBOL(name) __asm__(PL_PREFIX(__USER_LABEL_PREFIX__) #name)
typedef unsigned long long pl_value;

/* A suite may have checks and a runner of its own. */
#ifndef PL_CHECK
"#;

static TEXT: LazyLock<String> = LazyLock::new(|| {
    let parts =
        [include_str!("base.h"), include_str!("calls.h"), include_str!("extras.h"), include_str!("device.h")];
    let [base, calls, extras, device] = parts;
    let code = format!("{START}{base}#endif\n\n{calls}#endif\n\n{extras}\n{device}");
    format!("/* Support for the tests here, written by pathlens. */\n{}", shared_mark(SUPPORT_FILE, &code))
});

/// What to write in place of the header whose text is `existing`. `None` if that is up to date, or a person's by now.
pub fn support_update(existing: &str) -> Option<&'static str> {
    let own = pieces(Dialect::C, existing).into_iter().next();
    let now = pieces(Dialect::C, &TEXT).pop()?;
    let is_stale = own.is_some_and(|own| {
        !own.is_edited && existing[own.bytes.end..].trim().is_empty() && own.field("sum") != now.field("sum")
    });
    (is_stale || existing.trim().is_empty()).then_some(&TEXT)
}

fn part(defines: &str, switch: &str) -> Section {
    Section::new(defines, format!("#define PL_USES_{switch}\n{INCLUSION}"))
}

pub(crate) fn errno_support() -> Section {
    part("pl_set_errno", "ERRNO")
}

/// Lets a test go on after the source ends the process.
pub(crate) fn exit_support() -> Section {
    part("pl_exit", "EXIT")
}

pub(crate) fn leak_support() -> Section {
    part("pl_ignore_leaks", "LEAKS")
}

pub(crate) fn register_support() -> Section {
    part("pl_registers", "REGISTERS")
}
