//! C expressions for the values of one test, and the statements that set and check them.

use pathlens_ir::{Field, Program, Real, Scalar, SymbolRef, Type, TypeId, TypeRef, Types};
use pathlens_search::{Binding, Datum, Known, Object, Test};

use crate::check::Check;
use crate::storage::{Form, Storage};
use crate::unnamed::declare_by_example;
use crate::{Framework, Result, depends_on, literal, unwritable};

#[derive(Clone, Copy)]
pub(crate) struct Values<'a> {
    pub(crate) program: &'a Program,
    pub(crate) test: &'a Test,
    /// One for each of the test's objects.
    pub(crate) storage: &'a [Storage],
    pub(crate) framework: Framework,
    /// Whether every scalar is set and checked, as opposed to what a person would.
    pub(crate) is_exhaustive: bool,
}

impl Values<'_> {
    /// A statement that checks a part of the outcome, as far as C fixes its value.
    pub(crate) fn check_binding(
        &self,
        actual: &str,
        expected: &Binding,
        ty: Option<TypeRef>,
    ) -> Option<String> {
        let relation = match self.known_of(expected) {
            None => return self.check(actual, &expected.value, ty),
            Some(Known::Negative) => "<",
            Some(Known::Positive) => ">",
            Some(Known::Nonzero) => "!=",
            Some(Known::Nothing) => return None,
        };
        Some(self.holds(&format!("{actual} {relation} 0")))
    }

    /// `None` unless C leaves the exact value open.
    pub(crate) fn known_of(&self, binding: &Binding) -> Option<Known> {
        self.test.open.iter().find(|(name, _)| *name == binding.name).map(|(_, known)| *known)
    }

    /// A statement that compares `actual` with its expected value, unless that is nothing to check.
    pub(crate) fn check(&self, actual: &str, expected: &Datum, ty: Option<TypeRef>) -> Option<String> {
        let pointee = ty.and_then(|ty| self.pointee(ty));
        let is_function = pointee.is_some_and(|to| self.types(to).signature(to.id).is_some());
        let check = match expected {
            Datum::Indeterminate => return None,
            Datum::Unsigned(_) if pointee.is_some() => Check::Pointer,
            Datum::Signed(value) if i64::try_from(*value).is_ok() => Check::Int,
            Datum::Unsigned(value) if u64::try_from(*value).is_ok() => Check::Unsigned,
            Datum::Signed(_) | Datum::Unsigned(_) => Check::True,
            Datum::Float(_) | Datum::Double(_) => Check::Float,
            Datum::Extended(_) | Datum::Quad(_) if expected.real()?.is_nan() => {
                return Some(self.holds(&format!("__builtin_isnan({actual})")));
            }
            _ if expected.lacks_literal() => return None,
            Datum::Extended(_) | Datum::Quad(_) => Check::True,
            Datum::Text(text) => return Some(self.check_text(actual, text, pointee)),
            _ if is_function => Check::True,
            _ => Check::Pointer,
        };
        let is_wide = ty.is_some_and(|ty| self.types(ty).size(ty.id) > Some(8));
        Some(match self.value(expected, ty) {
            Ok(expected) if check == Check::True || is_wide => self.holds(&format!("{actual} == {expected}")),
            Ok(expected) if check == Check::Pointer && self.framework == Framework::Plain => {
                // Its macro has the cast.
                let bare = expected
                    .strip_prefix("(void *)")
                    .filter(|it| it.starts_with(|it: char| it == '&' || it.is_alphabetic()));
                check.spelled(self.framework, &[actual, bare.unwrap_or(&expected)])
            }
            Ok(expected) => check.spelled(self.framework, &[actual, &expected]),
            // It points to something that only the source can name.
            Err(_) => self.holds(&format!("{actual} != NULL")),
        })
    }

    /// `start` points to an `element`.
    pub(crate) fn check_text(&self, start: &str, text: &[u8], element: Option<TypeRef>) -> String {
        let is_plain = element.is_some_and(|it| self.types(it).is_plain_char(it.id));
        let cast = if is_plain || self.framework == Framework::Plain { "" } else { "(const char *)" };
        Check::Text.spelled(self.framework, &[&format!("{cast}{start}"), &literal::string(text)])
    }

    fn holds(&self, condition: &str) -> String {
        Check::True.spelled(self.framework, &[condition])
    }

    /// An expression that converts to `ty` with no warning.
    pub(crate) fn value(&self, value: &Datum, ty: Option<TypeRef>) -> Result<String> {
        let types = ty.map_or(&self.program.main().types, |ty| self.types(ty));
        let id = ty.filter(|ty| ty.unit == 0).map(|ty| ty.id);
        let pointee = ty.and_then(|ty| self.pointee(ty));
        Ok(match value {
            // Another member of a union has put a number there.
            Datum::Unsigned(value) if pointee.is_some() => format!("(void *){value:#x}"),
            Datum::Signed(value) if ty.is_none() => (*value as u8).to_string(),
            Datum::Signed(value) => literal::signed(types, id, *value),
            Datum::Unsigned(value) => literal::unsigned(types, id, *value),
            _ if value.lacks_literal() => {
                return Err(unwritable("it needs a `long double` that no constant spells"));
            }
            Datum::Float(_) | Datum::Double(_) | Datum::Extended(_) | Datum::Quad(_) => {
                value.real().map(Real::literal).unwrap_or_default()
            }
            Datum::Null => "NULL".into(),
            Datum::Indeterminate | Datum::Scene(_) => "0".into(),
            Datum::Text(text) if pointee.is_some_and(|to| types.is_plain_char(to.id)) => {
                literal::string(text)
            }
            Datum::Text(text) => format!("(void *){}", literal::string(text)),
            // The function casts it back.
            Datum::Pointer { object, offset }
                if ty.is_some_and(|ty| matches!(types.scalar(ty.id), Some(Scalar::Int { .. }))) =>
            {
                format!("(__UINTPTR_TYPE__){}", self.object_address(object, *offset, None)?)
            }
            Datum::Pointer { object, offset } => self.object_address(object, *offset, pointee)?,
            Datum::Symbol { key, offset } => {
                let (name, at) = self.global(key)?;
                let own = self.program.type_of(at);
                match self.types(own).bare(own.id) {
                    Type::Function(_) => name.to_owned(),
                    Type::Array { element, .. } => {
                        self.address(name, Some(own.with(*element)), *offset, pointee)
                    }
                    _ => self.address(&format!("&{name}"), Some(own), *offset, pointee),
                }
            }
        })
    }

    /// The name that the test's file has for a symbol, and the symbol as that file declares it.
    pub(crate) fn global(&self, key: &str) -> Result<(&str, SymbolRef)> {
        if let Some((function, local)) = key.split_once("::") {
            return Err(depends_on(local, &format!("a static local of `{function}`")));
        }
        let mut declared = self.program.symbols_of(0);
        match declared.find(|at| **self.program.key(*at) == *key && !key.starts_with('.')) {
            Some(at) => Ok((&self.program.symbol(at).name, at)),
            None => Err(depends_on(key, "which this file cannot name")),
        }
    }

    /// The source's declaration of a function that another file defines.
    pub(crate) fn neighbor(&self, name: &str) -> Option<SymbolRef> {
        let own = self.program.main();
        let id = own.symbol_ids().find(|id| *own.symbol(*id).name == *name)?;
        let definer = self.program.resolve(0, id);
        (definer.unit != 0 && self.program.function(definer).is_some()).then_some(SymbolRef { unit: 0, id })
    }

    pub(crate) fn object(&self, name: &str) -> Option<(usize, &Object)> {
        self.test.objects.iter().enumerate().find(|(_, object)| *object.name == *name)
    }

    pub(crate) fn declare_writable(&self, ty: TypeRef, name: &str) -> Result<String> {
        declare_writable(self.program, ty, name)
    }

    pub(crate) fn pointer_declarator(&self, element: Option<TypeRef>, name: &str) -> String {
        let is_array = element.is_some_and(|ty| matches!(self.types(ty).bare(ty.id), Type::Array { .. }));
        if is_array { format!("(*{name})") } else { format!("*{name}") }
    }

    pub(crate) fn element_size(&self, element: Option<TypeRef>) -> i64 {
        element.and_then(|ty| self.types(ty).size(ty.id)).map_or(1, |size| size.max(1) as i64)
    }

    pub(crate) fn types(&self, of: TypeRef) -> &Types {
        self.program.types(of)
    }

    pub(crate) fn pointee(&self, ty: TypeRef) -> Option<TypeRef> {
        self.types(ty).pointee(ty.id).map(|to| ty.with(to))
    }

    /// A pointer to the start of an object's storage.
    pub(crate) fn start(&self, index: usize) -> String {
        let Storage { name, form, .. } = &self.storage[index];
        if *form == Form::Single { format!("&{name}") } else { name.clone() }
    }

    fn object_address(&self, name: &str, offset: i64, pointee: Option<TypeRef>) -> Result<String> {
        let unknown = || unwritable(format!("it points to `{name}`, which a test cannot make"));
        let (index, object) = self.object(name).ok_or_else(unknown)?;
        let storage = &self.storage[index];
        let offset = offset - object.first * self.element_size(storage.element);
        match storage.form {
            Form::Function => Ok(storage.name.clone()),
            Form::Unreached => Err(unknown()),
            _ => Ok(self.address(&self.start(index), storage.element, offset, pointee)),
        }
    }

    /// `offset` bytes past `start`, which points to an `element`, as a pointer `to` some type.
    fn address(&self, start: &str, element: Option<TypeRef>, offset: i64, to: Option<TypeRef>) -> String {
        let size = self.element_size(element);
        let fits = element.zip(to).is_some_and(|(own, wanted)| {
            let types = self.types(own);
            let loses_qualifier = own != wanted && types.qualifiers(own.id) != Default::default();
            own.unit == wanted.unit && types.bare_id(own.id) == types.bare_id(wanted.id) && !loses_qualifier
        });
        match (offset, offset % size == 0) {
            (0, _) if fits => start.to_owned(),
            (0, _) => format!("(void *){start}"),
            (_, true) if fits => format!("{start} + {}", offset / size),
            _ => {
                let variable = start.strip_prefix('&').zip(element).filter(|_| (0..size).contains(&offset));
                let member = variable
                    .and_then(|(name, ty)| self.member_address(name.to_owned(), ty, offset as u64, to));
                member.unwrap_or_else(|| format!("(void *)((char *){start} + {offset})"))
            }
        }
    }

    /// That of the outermost part of a place which begins at an offset.
    fn member_address(&self, place: String, ty: TypeRef, offset: u64, to: Option<TypeRef>) -> Option<String> {
        let types = self.types(ty);
        match types.bare(ty.id) {
            Type::Array { element, .. }
                if offset.is_multiple_of(types.size(*element).filter(|it| *it > 0)?) =>
            {
                Some(self.address(&place, Some(ty.with(*element)), offset as i64, to))
            }
            Type::Array { element, .. } => {
                let size = types.size(*element)?;
                self.member_address(
                    format!("{place}[{}]", offset / size),
                    ty.with(*element),
                    offset % size,
                    to,
                )
            }
            _ if offset == 0 => Some(self.address(&format!("&{place}"), Some(ty), 0, to)),
            _ => {
                let holds = |it: &&Field| {
                    it.bits.is_none()
                        && (it.offset..it.offset + types.size(it.ty).unwrap_or(0)).contains(&offset)
                };
                let field = types.record(ty.id).filter(|_| ty.unit == 0)?.fields.iter().find(holds)?;
                self.member_address(
                    format!("{place}.{}", field.name.as_ref()?),
                    ty.with(field.ty),
                    offset - field.offset,
                    to,
                )
            }
        }
    }
}

/// Declares a variable that can be assigned to.
pub(crate) fn declare_writable(program: &Program, ty: TypeRef, name: &str) -> Result<String> {
    let (types, mut id) = (program.types(ty), ty.id);
    while let Type::Alias { of, .. } | Type::Qualified { of, .. } = types[id]
        && types.qualifiers(id).constant
        && types.declare(of, "").is_some()
    {
        id = of;
    }
    declare(program, ty.with(id), name)
}

/// Declares `name` in the test's file, which sees only the first unit's types.
pub(crate) fn declare(program: &Program, ty: TypeRef, name: &str) -> Result<String> {
    let types = program.types(ty);
    let by_example = || declare_by_example(program.main(), (ty.unit == 0).then_some(ty.id)?, name);
    let declaration = types.declare(ty.id, name).or_else(by_example);
    let declaration = declaration.ok_or_else(|| unwritable("it needs a type that has no name"))?;
    let own = &program.main().types;
    let is_same =
        |id| own.size(id) == types.size(ty.id) && own.declare(id, name).as_ref() == Some(&declaration);
    if ty.unit != 0 && !own.ids().any(is_same) {
        return without_aliases(types, ty.id, name)
            .ok_or_else(|| unwritable(format!("only another file can declare `{declaration}`")));
    }
    Ok(declaration)
}

/// Declares a number, or a pointer to one, in C's own words.
fn without_aliases(types: &Types, id: TypeId, name: &str) -> Option<String> {
    let is_plain = |id| types.qualifiers(id) == Default::default();
    match types.pointee(id) {
        Some(to) => without_aliases(types, to, &format!("*{name}")).filter(|_| is_plain(to)),
        None => types.declare(types.bare_id(id), name).filter(|_| matches!(types.bare(id), Type::Int { .. })),
    }
}
