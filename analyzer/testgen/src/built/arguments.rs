//! The numbers and buffers of a scene, as C.

use pathlens_ir::{Program, Real, Scalar, TypeRef};
use pathlens_search::placed_members;
use pathlens_search::scene::Buffer;
use pathlens_solver::to_signed;

use super::declare;
use crate::reading::syntax::LASTING;
use crate::{Result, literal};

/// An initializer with more characters is worth sharing between tests, for which it has to outlast a helper.
const LONG: usize = 40;

pub(super) enum Contents {
    Literal(String),
    /// `count` is `None` for a plain variable, and `element` for bytes.
    Declared {
        element: Option<TypeRef>,
        count: Option<usize>,
        initializer: String,
        is_by_value: bool,
        /// Whether its parameter points to `const`.
        is_only_read: bool,
    },
}

pub(super) fn number(program: &Program, ty: TypeRef, bits: u64) -> String {
    let (types, own) = (program.types(ty), (ty.unit == 0).then_some(ty.id));
    match types.scalar(ty.id) {
        Some(Scalar::Float { bits: width }) => Real::new(width, bits.into()).literal(),
        Some(Scalar::Int { bits: width @ ..=64, signed }) => {
            let bits = u128::from(bits << (64 - width) >> (64 - width));
            literal::signed(types, own, if signed { to_signed(width, bits) } else { bits as i128 })
        }
        _ => bits.to_string(),
    }
}

/// `parameter` is the type that it is passed as.
pub(super) fn contents(
    program: &Program,
    buffer: &Buffer,
    parameter: TypeRef,
    needs_a_name: bool,
) -> Contents {
    let types = program.types(parameter);
    let pointee = types.pointee(parameter.id);
    let id = pointee.unwrap_or(parameter.id);
    let (element, stride) =
        (types.size(id).map(|_| parameter.with(id)), types.size(id).unwrap_or(1).max(1) as usize);
    let is_bytes = stride == 1 && types.record(id).is_none();
    if is_bytes && types.qualifiers(id).constant && buffer.padding <= 1 && !needs_a_name {
        let cast = if types.is_plain_char(id) || element.is_none() { "" } else { "(const void *)" };
        return Contents::Literal(format!("{cast}{}", literal::string(&buffer.bytes)));
    }
    let used = &buffer.bytes[..buffer.bytes.iter().rposition(|it| *it != 0).map_or(0, |last| last + 1)];
    let scalar = |bytes: &[u8], offset: u64, id| {
        let own = (offset..offset + types.size(id).unwrap_or(1))
            .map(|at| bytes.get(at as usize).copied().unwrap_or(0));
        number(program, parameter.with(id), program.target().number(own) as u64)
    };
    let one = |bytes: &[u8]| match types.record(id) {
        None if element.is_none() => bytes.first().copied().unwrap_or(0).to_string(),
        None => scalar(bytes, 0, id),
        Some(_) => {
            let members = placed_members(types, id)
                .into_iter()
                .map(|it| (it.names.join("."), scalar(bytes, it.offset, it.ty)));
            let set = Vec::from_iter(
                members.filter(|(_, value)| value != "0").map(|(name, value)| format!(".{name} = {value}")),
            );
            if set.is_empty() { "{0}".into() } else { format!("{{{}}}", set.join(", ")) }
        }
    };
    let count = (buffer.size() / stride).max(1);
    let count = Some(count).filter(|it| *it > 1 || is_bytes || needs_a_name);
    let initializer = match count {
        None => one(used),
        Some(_) if used.is_empty() => "{0}".into(),
        Some(count) if is_bytes && used.len() < count => literal::string(used),
        Some(_) => format!("{{{}}}", Vec::from_iter(used.chunks(stride).map(one)).join(", ")),
    };
    let is_only_read = pointee.is_some() && types.qualifiers(id).constant;
    Contents::Declared { element, count, initializer, is_by_value: pointee.is_none(), is_only_read }
}

impl Contents {
    pub(super) fn declaration(
        &self,
        program: &Program,
        name: &str,
        is_unchanged: bool,
    ) -> Result<Option<String>> {
        let Self::Declared { element, count, initializer, is_only_read, .. } = self else { return Ok(None) };
        let declarator = count.map_or_else(|| name.to_owned(), |count| format!("{name}[{count}]"));
        let declaration = match element {
            Some(ty) => declare(program, *ty, &declarator)?,
            None => format!("_Alignas(16) unsigned char {declarator}"),
        };
        let is_shared = is_unchanged && *is_only_read && element.is_some() && initializer.len() > LONG;
        Ok(Some(format!("{}{declaration} = {initializer};", if is_shared { LASTING } else { "" })))
    }

    pub(super) fn passed(&self, name: &str) -> String {
        let is_single = matches!(self, Self::Declared { count: None, is_by_value: false, .. });
        format!("{}{name}", if is_single { "&" } else { "" })
    }
}
