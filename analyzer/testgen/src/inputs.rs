//! The statements that build a test's input.

use std::collections::{BTreeMap, HashMap};

use pathlens_ir::{Definition, Function, Program, Record, Scalar, SymbolRef, Type, TypeRef};
use pathlens_search::{Binding, Datum, Object, ObjectKind, Root, Step};

use crate::naming::Scope;
use crate::outside::is_from_library;
use crate::places::{Place, keep_one_member_each};
use crate::storage::{Form, Storage};
use crate::tokens::{closing, tokens};
use crate::values::Values;
use crate::{Result, depends_on, literal};

/// A struct with more members to set lists only those that are not zero.
const MOST_ZEROS_SHOWN: usize = 4;
/// Bytes are written as a string if so many are not zero, and those are at least one in so many.
const FEWEST_IN_A_LITERAL: usize = 8;
const SPARSEST_LITERAL: i64 = 4;

/// One that no function of the test's makes is never read, so an empty one will do.
pub(crate) fn is_argument_list(program: &Program, object: &Object) -> bool {
    let record = program.types(object.element).record(object.element.id);
    record.is_some_and(Record::is_argument_list)
}

/// How many elements the function's declaration asks of the object that a parameter points to.
pub(crate) fn declared_length(function: &Function, object: &Object) -> u64 {
    let parameter = function.parameters.iter().find(|parameter| parameter.name == object.name);
    parameter.and_then(|parameter| parameter.declared_length).unwrap_or(0)
}

/// Whether a parameter is like `int a[n][n]`, which the IR takes for a pointer to `int`.
pub(crate) fn has_variable_rows(program: &Program, at: SymbolRef, index: usize) -> bool {
    let Some(function) = program.function(at) else { return false };
    let (unit, parameter, name) = (program.unit(at), &function.parameters[index], function.source.name_span);
    let header = unit.file(name.file).text.get(name.end as usize..).and_then(|rest| rest.split('{').next());
    let tokens = tokens(header.unwrap_or_default());
    let after_name = tokens.iter().position(|token| *token.text == *parameter.name);
    let (mut rest, mut levels) = (after_name.map_or(&[][..], |at| &tokens[at + 1..]), 0);
    while let Some(length) =
        rest.first().filter(|it| matches!(it.text, "[" | ")")).and_then(|_| closing(rest))
    {
        (rest, levels) = (&rest[length + 1..], levels + 1);
    }
    // The last is the list's own `)`.
    levels -= i32::from(rest.is_empty());
    let row =
        |id: &_| if let Type::Array { element, .. } = unit.types.bare(*id) { Some(*element) } else { None };
    let known = std::iter::successors(unit.types.pointee(parameter.ty), row).count() as i32;
    known > 0 && levels > known
}

/// Writes declarations, then what their initializers could not say.
pub(crate) struct Setup<'a> {
    values: Values<'a>,
    is_declared: Vec<bool>,
    declarations: Vec<String>,
    assignments: Vec<String>,
}

impl<'a> Setup<'a> {
    pub(crate) fn new(values: Values<'a>) -> Self {
        let is_declared = values
            .storage
            .iter()
            .map(|it| matches!(it.form, Form::Function | Form::Stream | Form::Literal))
            .collect();
        Self { values, is_declared, declarations: vec![], assignments: vec![] }
    }

    pub(crate) fn into_lines(self) -> Vec<String> {
        [self.declarations, self.assignments].concat()
    }

    /// Objects are listed as they were reached, so going backward declares most before what points to them.
    pub(crate) fn objects(&mut self) -> Result<()> {
        let objects = &self.values.test.objects;
        let is_input =
            |at: &usize| !matches!(objects[*at].kind, ObjectKind::Allocated | ObjectKind::Callback);
        let inputs = (0..objects.len()).filter(is_input).filter(|at| !self.is_declared[*at]);
        let is_pointer = |binding: &Binding| matches!(binding.value, Datum::Pointer { .. });
        let (linked, mut plain): (Vec<_>, Vec<_>) =
            inputs.partition(|at| self.bindings(&Root::Object(*at)).any(is_pointer));
        // Neighbors of one type can share a declaration.
        let mut firsts = HashMap::new();
        plain
            .sort_by_cached_key(|at| *firsts.entry(self.values.declare_element(*at, "").ok()).or_insert(*at));
        plain.into_iter().chain(linked.into_iter().rev()).try_for_each(|at| self.object(at, &objects[at]))
    }

    /// The expression for a parameter, or for the result of an outside call.
    pub(crate) fn value(
        &mut self,
        root: &Root,
        name: &str,
        ty: TypeRef,
        scope: &mut Scope,
    ) -> Result<String> {
        if self.values.types(ty).scalar(ty.id).is_some() {
            let value = self.bindings(root).next().map_or(&Datum::Indeterminate, |binding| &binding.value);
            return self.values.value(value, Some(ty));
        }
        let name = scope.claim(name);
        let places = self.bindings(root).map(|it| Ok((self.values.in_variable(&name, ty, &it.steps)?, it)));
        let initializer = self.initializer(places.collect::<Result<_>>()?)?;
        self.declarations.push(format!("{} = {initializer};", self.values.declare_writable(ty, &name)?));
        Ok(name)
    }

    pub(crate) fn globals(&mut self) -> Result<()> {
        let values = self.values;
        for binding in values.test.inputs.iter().filter(|binding| binding.value != Datum::Indeterminate) {
            let Root::Global(key) = &binding.root else { continue };
            let (name, at) = values.global(key)?;
            let ty = values.program.type_of(at);
            if is_constant(values.program, ty) {
                return Err(depends_on(name, "a constant that a test cannot set"));
            }
            if !is_from_library(values.program, at) {
                let place = values.in_variable(name, ty, &binding.steps)?;
                self.assignments.push(values.assignment(&place, binding)?);
            } else if !is_standard_stream(name) {
                return Err(depends_on(name, "which belongs to the C library"));
            }
        }
        Ok(())
    }

    /// `main` counts on initial values, which earlier tests may have overwritten.
    pub(crate) fn reset_globals(&mut self, main: SymbolRef) -> Result<()> {
        let program = self.values.program;
        for at in program.closure(main).into_iter().filter(|at| program.is_written(*at)) {
            let Definition::Data(data) = &program.symbol(at).definition else { continue };
            let (name, _) = self.values.global(program.key(at))?;
            self.assignments.push(format!("__builtin_memset((void *)&{name}, 0, sizeof {name});"));
            if let Some(last) = data.bytes.iter().rposition(|byte| *byte != 0) {
                let bytes = literal::string(&data.bytes[..=last]);
                self.assignments.push(format!("__builtin_memcpy((void *)&{name}, {bytes}, {});", last + 1));
            }
            for address in &data.addresses {
                let target = program.resolve(at.unit, address.symbol);
                let start = match &program.symbol(target).definition {
                    Definition::Data(text) if program.key(target).starts_with('.') && text.is_read_only => {
                        literal::string(&text.bytes)
                    }
                    _ => format!("(char *)&{}", self.values.global(program.key(target))?.0),
                };
                self.assignments.push(format!(
                    "*(const void **)((char *)&{name} + {}) = &({start})[{}];",
                    address.at, address.addend
                ));
            }
        }
        Ok(())
    }

    fn bindings<'r>(&self, root: &'r Root) -> impl Iterator<Item = &'a Binding> + use<'a, 'r> {
        let inputs = self.values.test.inputs.iter();
        inputs.filter(move |binding| binding.root == *root && binding.value != Datum::Indeterminate)
    }

    fn object(&mut self, index: usize, object: &Object) -> Result<()> {
        let (values, root) = (self.values, Root::Object(index));
        let Storage { name, element, form } = &values.storage[index];
        let places =
            self.bindings(&root).map(|binding| Ok((values.in_object(index, &binding.steps)?, binding)));
        let mut places: Vec<_> = places.collect::<Result<_>>()?;
        self.is_declared[index] = true;
        let count = object.count.max(1);
        let declaration = match form {
            _ if is_argument_list(values.program, object) => {
                self.assignments.push(format!("__builtin_memset(&{name}, 0, sizeof {name});"));
                format!("__builtin_va_list {name};")
            }
            Form::Heap => {
                places.iter_mut().for_each(|(place, _)| place.designator = None);
                self.initializer(places)?;
                let extra =
                    if object.extra_bytes > 0 { format!(" + {}", object.extra_bytes) } else { String::new() };
                let pointer = values.declare_pointer(index)?;
                let factor = if count > 1 { format!("{count} * ") } else { String::new() };
                format!("{pointer} = PL_ALLOCATE({factor}sizeof *{name}{extra});")
            }
            Form::Single => {
                let is_scalar = element.is_some_and(|it| values.types(it).scalar(it.id).is_some());
                let start = Some(self.initializer(places)?).filter(|it| !is_scalar || it != "{0}");
                format!("{} = {};", values.declare_element(index, name)?, start.as_deref().unwrap_or("0"))
            }
            _ => {
                let initializer =
                    self.text(*element, object, &places).map_or_else(|| self.initializer(places), Ok)?;
                format!("{} = {initializer};", values.declare_element(index, &format!("{name}[{count}]"))?)
            }
        };
        let is_viewed = self.bindings(&root).any(|it| matches!(it.steps.first(), Some(Step::View { .. })))
            || object.is_cast;
        let is_aligned =
            *form != Form::Heap && (is_viewed || element.is_none() || values.test.needs_alignment(object));
        self.declarations.push(format!("{}{declaration}", if is_aligned { "_Alignas(16) " } else { "" }));
        Ok(())
    }

    /// A string literal, for characters or many bytes that leave room for its terminator.
    fn text(&self, ty: Option<TypeRef>, object: &Object, places: &[(Place, &Binding)]) -> Option<String> {
        let types = self.values.types(ty?);
        let is_byte = matches!(types.scalar(ty?.id)?, Scalar::Int { bits: 8, .. });
        let is_text = types.is_plain_char(ty?.id) || (is_byte && object.kind == ObjectKind::String);
        if !is_text && !is_byte {
            return None;
        }
        let mut bytes = BTreeMap::new();
        for (_, binding) in places {
            let [Step::Index(index)] = binding.steps[..] else { return None };
            match binding.value {
                Datum::Signed(0) | Datum::Unsigned(0) => None,
                Datum::Signed(value) => bytes.insert(index - object.first, value as u8),
                Datum::Unsigned(value) => bytes.insert(index - object.first, value as u8),
                _ => return None,
            };
        }
        let length = bytes.last_key_value().map_or(0, |(last, _)| last + 1);
        let is_dense = bytes.len() >= FEWEST_IN_A_LITERAL && length <= SPARSEST_LITERAL * bytes.len() as i64;
        if !is_text && (!is_dense || self.values.is_exhaustive) {
            return None;
        }
        let bytes: Vec<u8> = (0..length).map(|at| bytes.get(&at).copied().unwrap_or(0)).collect();
        ((length as u64) < object.count.max(1)).then(|| literal::string(&bytes))
    }

    /// Leaves to an assignment whatever an initializer cannot say.
    fn initializer(&mut self, mut places: Vec<(Place, &Binding)>) -> Result<String> {
        let (mut items, are_many) = (Vec::<(String, String)>::new(), places.len() > MOST_ZEROS_SHOWN);
        keep_one_member_each(&mut places);
        // Everything starts as zeros.
        places.retain(|(place, binding)| {
            let is_zero = binding.value == Datum::Null || binding.value.bits() == Some(0);
            let is_member = place.designator.as_ref().is_none_or(|it| are_many && it.contains('.'));
            self.values.is_exhaustive || !is_zero || !is_member
        });
        for (place, binding) in places {
            let is_ready = match &binding.value {
                Datum::Pointer { object, .. } => {
                    self.values.object(object).is_some_and(|(index, _)| self.is_declared[index])
                }
                _ => true,
            };
            match place.designator.as_deref().filter(|_| is_ready) {
                Some("") => return self.values.value(&binding.value, place.ty),
                Some(designator) => {
                    items.push((designator.to_owned(), self.values.value(&binding.value, place.ty)?))
                }
                None => self.assignments.push(self.values.assignment(&place, binding)?),
            }
        }
        let is_zero = |(_, value): &(String, String)| matches!(&**value, "0" | "0.0" | "0.0f");
        let are_blank_elements = items.iter().all(|it| it.0.starts_with('[') && is_zero(it));
        if (are_many || are_blank_elements) && !self.values.is_exhaustive {
            // So do elements, but a few zeros among others read better than designators.
            while items.pop_if(|it| is_zero(it)).is_some() {}
            if 2 * items.iter().filter(|it| is_zero(it)).count() > items.len() {
                items.retain(|it| !is_zero(it));
            }
        }
        let index = |designator: &str| designator.strip_prefix('[')?.strip_suffix(']')?.parse::<usize>().ok();
        let mut next = Some(0);
        let item = |(designator, value): (String, String)| {
            let own = index(&designator);
            let follows = own == std::mem::replace(&mut next, own.map(|it| it + 1)) && own.is_some();
            if follows { value } else { format!("{designator} = {value}") }
        };
        let items: Vec<_> = items.into_iter().map(item).collect();
        Ok(if items.is_empty() { "{0}".into() } else { format!("{{{}}}", items.join(", ")) })
    }
}

impl Values<'_> {
    /// Declares an object's name as a pointer to its elements.
    pub(crate) fn declare_pointer(&self, index: usize) -> Result<String> {
        let Storage { name, element, .. } = &self.storage[index];
        self.declare_element(index, &self.pointer_declarator(*element, name))
    }

    fn declare_element(&self, index: usize, declarator: &str) -> Result<String> {
        match self.storage[index].element {
            Some(ty) => self.declare_writable(ty, declarator),
            None => Ok(format!("unsigned char {declarator}")),
        }
    }
}

fn is_constant(program: &Program, ty: TypeRef) -> bool {
    let types = program.types(ty);
    types.qualifiers(ty.id).constant
        || matches!(types.bare(ty.id), Type::Array { element, .. } if is_constant(program, ty.with(*element)))
}

/// A test leaves these as they are, and lets the source write to them.
fn is_standard_stream(name: &str) -> bool {
    matches!(name, "stdout" | "stderr")
}

/// A last member like `char text[1]` may be used past its end, into the padding, which a variable does not allow.
pub(crate) fn is_open_ended(program: &Program, object: &Object) -> bool {
    let types = program.types(object.element);
    let last = types.record(object.element.id).filter(|it| !it.is_union).and_then(|it| it.fields.last());
    last.is_some_and(|field| matches!(types.bare(field.ty), Type::Array { length: None | Some(0 | 1), .. }))
}

/// Whether an object is only what `stdout` or `stderr` was taken to point to.
pub(crate) fn is_stream(program: &Program, object: &str) -> bool {
    is_standard_stream(object) && program.find(object).is_some_and(|at| is_from_library(program, at))
}
