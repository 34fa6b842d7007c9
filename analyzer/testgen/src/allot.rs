//! Decides how each of a test's objects is declared.

use pathlens_ir::{Program, TypeRef};
use pathlens_search::{Binding, Datum, Object, ObjectKind, OutsideCall, Root, Step, Test};

use crate::built::Staging;
use crate::draft::Style;
use crate::fakes::{FAKE, callback_name};
use crate::inputs::{is_argument_list, is_open_ended, is_stream};
use crate::literal;
use crate::naming::Scope;
use crate::storage::{Form, Storage};

/// Larger objects would strain the stack.
const MAX_STACK_BYTES: u64 = 1 << 16;

/// One for each of the test's objects.
pub(crate) fn storage(
    program: &Program,
    test: &Test,
    cast: Option<&Staging>,
    style: Style,
    scope: &mut Scope,
) -> Vec<Storage> {
    let storage = |(index, object): (usize, &Object)| {
        let element = Some(object.element).filter(|it| program.types(*it).size(it.id).is_some());
        let is_standard = is_stream(program, &object.name);
        let (name, form) = match object.kind {
            _ if is_standard => (object.name.to_string(), Form::Stream),
            _ if is_printed_to(program, object, &test.outcome.calls) => ("stdout".into(), Form::Stream),
            ObjectKind::Callback => (
                scope.claim_exactly(&format!(
                    "{FAKE}{}",
                    callback_name(program, &object.name, object.element)
                )),
                Form::Function,
            ),
            ObjectKind::Allocated => {
                cast.and_then(|it| it.storage_of(object)).unwrap_or((String::new(), Form::Unreached))
            }
            _ => match text(program, test, index).filter(|_| !style.is_exhaustive) {
                Some(text) => (literal::string(&text), Form::Literal),
                None => (scope.claim(&object.name), declared_form(program, object)),
            },
        };
        // A scene's own buffer is declared writable, whatever parameter it is for.
        let is_staged = object.kind == ObjectKind::Allocated && form != Form::Unreached;
        let writable = |ty: TypeRef| if is_staged { ty.with(program.types(ty).bare_id(ty.id)) } else { ty };
        Storage { name, element: element.map(writable), form }
    };
    test.objects.iter().enumerate().map(storage).collect()
}

fn declared_form(program: &Program, object: &Object) -> Form {
    let size = program.types(object.element).size(object.element.id);
    let is_large = size.unwrap_or(1).saturating_mul(object.count) > MAX_STACK_BYTES;
    let is_single = (object.kind, object.first, object.count) == (ObjectKind::Plain, 0, 1) && size > Some(1);
    match () {
        () if is_argument_list(program, object) => Form::Array,
        () if object.is_freed || object.extra_bytes > 0 || is_large => Form::Heap,
        () if is_single && is_open_ended(program, object) => Form::Heap,
        () if is_single => Form::Single,
        () => Form::Array,
    }
}

/// The characters of a string that is only read, through one pointer.
fn text(program: &Program, test: &Test, index: usize) -> Option<Vec<u8>> {
    let (object, outcome) = (&test.objects[index], &test.outcome);
    let offset_in = |value: &Datum| match value {
        Datum::Pointer { object: name, offset } if *name == object.name => Some(*offset),
        _ => None,
    };
    let mut pointers = test.inputs.iter().filter(|it| offset_in(&it.value).is_some());
    let only = pointers.next().filter(|it| offset_in(&it.value) == Some(0) && pointers.next().is_none())?;
    let types = program.types(only.ty);
    types.pointee(only.ty.id).filter(|it| types.is_plain_char(*it) && types.qualifiers(*it).constant)?;
    let is_about_it = |it: &Binding| it.root == Root::Object(index) || offset_in(&it.value).is_some();
    let is_handed_on =
        outcome.calls.iter().flat_map(|it| &it.arguments).any(|it| offset_in(it).is_some_and(|it| it != 0));
    if object.first != 0
        || object.is_freed
        || test.needs_alignment(object)
        || is_handed_on
        || outcome.returned.iter().chain(&outcome.writes).any(is_about_it)
    {
        return None;
    }
    let mut bytes = vec![0; usize::try_from(object.count).ok().filter(|it| *it as u64 <= MAX_STACK_BYTES)?];
    for binding in test.inputs.iter().filter(|it| it.root == Root::Object(index)) {
        let [Step::Index(at)] = binding.steps[..] else { return None };
        *bytes.get_mut(usize::try_from(at).ok()?)? = binding.value.bits()? as u8;
    }
    // A literal has a terminator to spare.
    bytes.pop_if(|last| *last == 0);
    (bytes.len() < 2 || !bytes.ends_with(&[0, 0])).then_some(bytes)
}

/// Whether an object is a `FILE` that goes to a printing function which a test may leave to run.
fn is_printed_to(program: &Program, object: &Object, calls: &[OutsideCall]) -> bool {
    let record = program.types(object.element).record(object.element.id);
    let is_object =
        |value: &Datum| matches!(value, Datum::Pointer { object: name, .. } if *name == object.name);
    record.is_some_and(|record| record.tag.as_deref() == Some("_IO_FILE"))
        && calls
            .iter()
            .any(|call| matches!(&*call.callee, "fprintf" | "fputs") && call.arguments.iter().any(is_object))
}
