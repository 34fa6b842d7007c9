//! The functions that play a test's expected calls. A suite has one for each outside function and each callback.

use pathlens_ir::{Program, Scalar, TypeRef};

use crate::interpose::{PRINTED, is_formatter, is_scanner};
use crate::marks::checksum;
use crate::naming::last_identifier;
use crate::outside::{Header, Section, hook};
use crate::values::{declare, declare_writable};
use crate::{Result, unwritable};

/// What comes before the name under which a test expects the call.
pub(crate) const FAKE: &str = "pl_fake_";
const MOST_ARGUMENTS: usize = 16;

/// Whose calls a fake takes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Caller {
    /// Those through a pointer.
    Pointer,
    /// Those that the stub of its name hands on.
    Stub,
    /// The same, for a function of the C library.
    Library,
}

pub(crate) fn fake(program: &Program, name: &str, ty: TypeRef, caller: Caller) -> Result<Section> {
    let header = Header::new(program, ty)?;
    if header.parameters.len() > MOST_ARGUMENTS {
        return Err(unwritable(format!("`{name}` has more than {MOST_ARGUMENTS} parameters")));
    }
    let takes_more = caller == Caller::Library && header.signature.variadic;
    let (mut before, mut after, mut values) = (vec![], vec![], vec!["0".to_owned()]);
    if let Some(ty) = header.returns() {
        let usual = if takes_more && is_formatter(name) { PRINTED } else { "0" };
        let start = if program.types(ty).record(ty.id).is_some() { "{0}" } else { usual };
        before.push(format!("{} = {start};", declare_writable(program, ty, "pl_result")?));
        after.push("return pl_result;".to_owned());
        values[0] = "(pl_value)&pl_result".into();
    }
    for (parameter, ty) in header.typed_parameters() {
        values.push(match program.types(ty).scalar(ty.id) {
            Some(Scalar::Float { .. }) => format!("pl_bits({parameter})"),
            Some(_) => format!("(pl_value){parameter}"),
            None => format!("((void){parameter}, 0)"),
        });
    }
    if let Some(last) = header.parameters.last().filter(|_| takes_more && is_scanner(name)) {
        before.push(format!("__builtin_va_start(pl_targets, {last});"));
        after.insert(0, "__builtin_va_end(pl_targets);".into());
    }
    let hook = if caller == Caller::Pointer { "NULL".into() } else { format!("&{}", hook(name)) };
    let lines = [before, vec![format!("PL_PLAY({name}, {hook}, {});", values.join(", "))], after].concat();
    let own = format!("{FAKE}{name}");
    let text = format!("{} {{\n    {}\n}}\n", header.declare(&own)?, lines.join("\n    "));
    Ok(Section::new(own, text))
}

/// That of the pointer, with a hash of its type unless the source has only one type for that name.
pub(crate) fn callback_name(program: &Program, pointer: &str, ty: TypeRef) -> String {
    let (name, unit) = (last_identifier(pointer), program.main());
    let fields =
        unit.types.records.iter().flat_map(|it| &it.fields).filter_map(|it| Some((it.name.as_ref()?, it.ty)));
    let parameters = unit.symbols.iter().filter_map(|it| it.function()).flat_map(|it| &it.parameters);
    let symbols = unit.symbols.iter().map(|it| (&it.name, it.ty));
    let namesakes = fields
        .chain(parameters.map(|it| (&it.name, it.ty)))
        .chain(symbols)
        .filter(|(own, _)| ***own == *name);
    let is_its_own = |id| {
        ty.unit == 0
            && unit.types.pointee(id).is_some_and(|to| unit.types.bare_id(to) == unit.types.bare_id(ty.id))
    };
    let mut namesakes = namesakes.peekable();
    if namesakes.peek().is_some() && namesakes.all(|(_, id)| is_its_own(id)) {
        return name.to_owned();
    }
    let bare = ty.with(program.types(ty).bare_id(ty.id));
    format!("{name}_{}", &checksum(&declare(program, bare, "").unwrap_or_default())[..4])
}
