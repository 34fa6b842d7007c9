//! Objects of types that only another file can declare. A test makes them of bytes.

use pathlens_ir::{Program, Type, TypeId, TypeRef, Types};
use pathlens_search::{Binding, Datum, ObjectKind, Root, Step, Test};

use crate::values::declare;
use crate::{Result, unwritable};

/// Turns each such object into bytes, and the way to each of its scalars into an offset.
pub(crate) fn flatten_hidden_objects(program: &Program, test: &mut Test) -> Result<()> {
    for (index, object) in test.objects.iter_mut().enumerate() {
        let element = object.element;
        if object.kind == ObjectKind::Callback || declare(program, element, "").is_ok() {
            continue;
        }
        let Some(size) = program.types(element).size(element.id).filter(|_| element.unit != 0) else {
            continue;
        };
        let bindings = test.inputs.iter_mut().chain(&mut test.outcome.writes);
        for binding in bindings.filter(|binding| binding.root == Root::Object(index)) {
            flatten(program, element, binding)
                .ok_or_else(|| unwritable(format!("only another file can name `{}`", binding.name)))?;
        }
        object.element = own_type(program, |types, id| types[id] == Type::Void)
            .ok_or_else(|| unwritable(format!("only another file can declare `{}`", object.name)))?;
        object.first *= size as i64;
        object.count = object.count * size + std::mem::take(&mut object.extra_bytes);
    }
    Ok(())
}

/// Makes each input object hold all that is set in it, since a model may read further than the code.
pub(crate) fn cover_inputs(program: &Program, test: &mut Test) {
    for binding in &test.inputs {
        let Root::Object(index) = binding.root else { continue };
        let Some(object) = test.objects.get_mut(index) else { continue };
        let size = |ty: TypeRef| program.types(ty).size(ty.id).unwrap_or(1).max(1) as i64;
        if matches!(object.kind, ObjectKind::Plain | ObjectKind::String)
            && object.extra_bytes == 0
            && let Some(Step::View { .. }) = binding.steps.first()
            && let Some((offset, ty)) = locate(program, object.element, &binding.steps)
        {
            let terminator =
                i64::from(object.kind == ObjectKind::String && binding.value != Datum::Signed(0));
            let last = (offset + size(ty) - 1 + terminator).div_euclid(size(object.element));
            object.count = object.count.max((last + 1 - object.first).max(0) as u64);
        }
    }
}

/// Makes each object hold what a stub is to leave in it.
pub(crate) fn cover_outputs(program: &Program, test: &mut Test) {
    let size = |ty: TypeRef| program.types(ty).size(ty.id).unwrap_or(1).max(1) as i64;
    for binding in &test.inputs {
        let Root::CallOutput { call, argument, element } = binding.root else { continue };
        if let Some(Datum::Pointer { object: name, offset }) =
            test.outcome.calls.get(call).and_then(|it| it.arguments.get(argument))
            && let Some(object) = test
                .objects
                .iter_mut()
                .find(|it| it.name == *name && matches!(it.kind, ObjectKind::Plain | ObjectKind::String))
            && let Some((start, length)) = extent(program, element, binding)
        {
            let last =
                (offset + start + length - 1 - object.extra_bytes as i64).div_euclid(size(object.element));
            object.count = object.count.max((last + 1 - object.first).max(0) as u64);
        }
    }
}

/// A scalar's offset and size among some elements.
pub(crate) fn extent(program: &Program, element: TypeRef, binding: &Binding) -> Option<(i64, i64)> {
    let size = |ty: TypeRef| program.types(ty).size(ty.id);
    match binding.steps[..] {
        [Step::Byte(offset)] => Some((offset, 1)),
        [Step::Index(index)] if size(element).is_none() => Some((index, 1)),
        _ => locate(program, element, &binding.steps)
            .map(|(offset, ty)| (offset, size(ty).unwrap_or(1).max(1) as i64)),
    }
}

fn flatten(program: &Program, element: TypeRef, binding: &mut Binding) -> Option<()> {
    if let [Step::Byte(_)] = binding.steps[..] {
        return Some(());
    }
    let (offset, ty) = locate(program, element, &binding.steps)?;
    let types = program.types(ty);
    let (scalar, size) = (types.scalar(ty.id)?, types.size(ty.id)? as i64);
    binding.ty = own_type(program, |own, id| match own[id] {
        Type::Int { .. } | Type::Float { .. } => own.scalar(id) == Some(scalar),
        Type::Pointer(to) => own[to] == Type::Void && types.pointee(ty.id).is_some(),
        _ => false,
    })?;
    binding.steps = vec![
        Step::View { offset: offset.rem_euclid(size), element: binding.ty },
        Step::Index(offset.div_euclid(size)),
    ];
    Some(())
}

/// The offset and type of a scalar among an object's elements.
pub(crate) fn locate(program: &Program, element: TypeRef, steps: &[Step]) -> Option<(i64, TypeRef)> {
    let (mut offset, mut ty, steps) = match *steps {
        [Step::View { offset, element }, ref rest @ ..] => (offset, element, rest),
        _ => (0, element, steps),
    };
    let types = program.types(ty);
    for (position, step) in steps.iter().enumerate() {
        match (step, types.bare(ty.id)) {
            (Step::Index(index), _) if position == 0 => offset += index * types.size(ty.id)? as i64,
            (Step::Index(index), Type::Array { element, .. }) => {
                offset += index * types.size(*element)? as i64;
                ty.id = *element;
            }
            (Step::Field(name), _) => {
                let member = types.member(ty.id, name).filter(|it| it.field.bits.is_none())?;
                (offset, ty.id) = (offset + member.offset as i64, member.field.ty);
            }
            _ => return None,
        }
    }
    Some((offset, ty))
}

fn own_type(program: &Program, suits: impl Fn(&Types, TypeId) -> bool) -> Option<TypeRef> {
    let types = &program.main().types;
    types.ids().find(|id| suits(types, *id)).map(|id| TypeRef { unit: 0, id })
}
