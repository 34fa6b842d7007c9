//! KLEE's `.ktest` files: the bytes of each object of an input, by name.

use pathlens_ir::{Member, Program, Type, TypeRef};
use pathlens_search::{Binding, Datum, ObjectKind, Root, Seed, Step, Test};

const MAGIC: &[u8] = b"KTEST";
const OLD_MAGIC: &[u8] = b"BOUT\n";
const VERSION: u32 = 3;
const LARGEST_OBJECT: usize = 1 << 24;

/// The error says what is wrong with the bytes.
pub fn read_ktest(bytes: &[u8]) -> Result<Seed, &'static str> {
    let mut rest =
        bytes.strip_prefix(MAGIC).or(bytes.strip_prefix(OLD_MAGIC)).ok_or("it does not start with KTEST")?;
    let version = number(&mut rest)?;
    if version > VERSION {
        return Err("its version is later than 3");
    }
    for _ in 0..number(&mut rest)? {
        sized(&mut rest)?;
    }
    for _ in 0..if version >= 2 { 2 } else { 0 } {
        number(&mut rest)?;
    }
    let count = number(&mut rest)?;
    let object =
        |_| Ok((String::from_utf8_lossy(sized(&mut rest)?).into(), Datum::Text(sized(&mut rest)?.to_vec())));
    Ok(Seed::spelled((0..count).map(object).collect::<Result<Vec<_>, _>>()?))
}

/// KLEE replays objects by their order: here the parameters', and then the others as the function reads them. The format
/// has no way to say that a pointer is null, or the same as another.
pub fn write_ktest(program: &Program, function: &str, test: &Test) -> Vec<u8> {
    let mut objects: Vec<(String, Vec<u8>)> = vec![];
    let size = |ty: TypeRef, count: u64| {
        (program.types(ty).size(ty.id).unwrap_or(1).saturating_mul(count) as usize).min(LARGEST_OBJECT)
    };
    for binding in &test.inputs {
        // What a parameter points to takes its place, even if nothing of it is read.
        if let (Root::Parameter(_), Datum::Pointer { object, .. }) = (&binding.root, &binding.value)
            && let Some(object) =
                test.objects.iter().find(|it| it.name == *object && it.kind != ObjectKind::Callback)
        {
            bytes_of(&mut objects, &object.name, size(object.element, object.count));
        }
        let Some(value) = binding.value.bits() else { continue };
        let Some((name, whole)) = owner(program, function, test, binding) else { continue };
        let Some((first_bit, width)) = place(program, whole, binding) else { continue };
        let count = if let Root::Object(index) = binding.root { test.objects[index].count } else { 1 };
        let bytes = bytes_of(&mut objects, &name, size(whole, count).max((first_bit + width).div_ceil(8)));
        for bit in 0..width.min(128) {
            bytes[(first_bit + bit) / 8] |= ((value >> bit & 1) as u8) << ((first_bit + bit) % 8);
        }
    }
    let number = |value: usize| (value as u32).to_be_bytes().to_vec();
    let sized = |bytes: &[u8]| [&number(bytes.len()), bytes].concat();
    let mut file = [MAGIC, &number(VERSION as usize), &number(1), &sized(function.as_bytes())].concat();
    file.extend([0, 0, objects.len()].into_iter().flat_map(number));
    file.extend(objects.iter().flat_map(|(name, bytes)| [sized(name.as_bytes()), sized(bytes)]).flatten());
    file
}

/// Those of the object with a name, which comes last if it is new.
fn bytes_of<'a>(objects: &'a mut Vec<(String, Vec<u8>)>, name: &str, least: usize) -> &'a mut Vec<u8> {
    let at = objects.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
        objects.push((name.to_owned(), vec![]));
        objects.len() - 1
    });
    let bytes = &mut objects[at].1;
    bytes.resize(bytes.len().max(least), 0);
    bytes
}

/// The name of the object that holds a scalar, and its type or that of its elements.
fn owner(program: &Program, function: &str, test: &Test, binding: &Binding) -> Option<(String, TypeRef)> {
    let root_name = binding.name.split(['.', '[']).next()?.to_owned();
    Some(match &binding.root {
        Root::Object(index) => (test.objects[*index].name.to_string(), test.objects[*index].element),
        _ if binding.steps.is_empty() => (binding.name.clone(), binding.ty),
        Root::Parameter(index) => {
            let at = program.find(function)?;
            (root_name, program.type_of(at).with(program.function(at)?.parameters[*index].ty))
        }
        Root::Global(key) => (root_name, program.type_of(program.find(key)?)),
        // An array that a harness made symbolic.
        _ if matches!(binding.steps[..], [Step::Index(_)]) => (root_name, binding.ty),
        _ => return None,
    })
}

/// A scalar's first bit in its object, and its width.
fn place(program: &Program, mut ty: TypeRef, binding: &Binding) -> Option<(usize, usize)> {
    let size = |ty: TypeRef| program.types(ty).size(ty.id).unwrap_or(1) as i64;
    let (mut offset, mut field_bits, mut is_array) = (0i64, None, matches!(binding.root, Root::Object(_)));
    for step in &binding.steps {
        match (step, program.types(ty).bare(ty.id)) {
            (Step::Byte(offset), _) => {
                return Some((usize::try_from(*offset).ok().filter(|it| *it < LARGEST_OBJECT)? * 8, 8));
            }
            (Step::View { offset: start, element }, _) => (offset, ty, is_array) = (*start, *element, true),
            (Step::Index(index), bare) => {
                if let (Type::Array { element, .. }, false) = (bare, std::mem::take(&mut is_array)) {
                    ty = ty.with(*element);
                }
                offset += index * size(ty);
            }
            (Step::Field(name), _) => {
                let Member { field, offset: start, .. } = program.types(ty).member(ty.id, name)?;
                (offset, ty, field_bits) = (offset + start as i64, ty.with(field.ty), field.bits);
            }
        }
    }
    let (shift, width) =
        field_bits.map_or((0, size(ty) as usize * 8), |bits| (bits.shift as usize, bits.width as usize));
    Some((usize::try_from(offset).ok().filter(|it| *it < LARGEST_OBJECT)? * 8 + shift, width))
}

fn number(rest: &mut &[u8]) -> Result<u32, &'static str> {
    let (bytes, after) = rest.split_first_chunk().ok_or("it ends too soon")?;
    *rest = after;
    Ok(u32::from_be_bytes(*bytes))
}

fn sized<'a>(rest: &mut &'a [u8]) -> Result<&'a [u8], &'static str> {
    let size = number(rest)? as usize;
    rest.split_off(..size).ok_or("it ends too soon")
}
