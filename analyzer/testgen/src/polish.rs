//! Turns the bare facts of an invented input into those that a person would write. The path stays the same.

use pathlens_flow::aides;
use pathlens_ir::{Program, Scalar, Type, TypeRef};
use pathlens_search::{Binding, Datum, ObjectKind, Root, Step, Test};

use crate::Case;
use crate::sight::is_message;
use crate::values::declare;

/// More would bury the values that decide the path.
const MOST_SOILED: usize = 3;
const MOST_SOILED_ELEMENTS: i64 = 8;
/// Among more writes than this, those that change nothing are not checked.
const FEW_WRITES: usize = 3;
const END_WORDS: [&str; 4] = ["end", "last", "limit", "stop"];

pub(crate) fn polish(case: &Case, test: &mut Test) {
    let program = case.program;
    let is_foreign = |ty: TypeRef| ty.unit != 0 && declare(program, ty, "").is_err();
    let objects = test.objects.clone();
    test.outcome.writes.retain_mut(|binding| {
        let Root::Object(index) = binding.root else { return true };
        let element = objects[index].element;
        if let [Step::View { offset, element: viewed }, Step::Index(at)] = binding.steps[..]
            && [element, viewed].iter().all(|it| program.types(*it).size(it.id).unwrap_or(1) == 1)
        {
            binding.steps = vec![Step::View { offset: 0, element: viewed }, Step::Index(offset + at)];
        }
        let is_block =
            |name: &str| objects.iter().any(|it| *it.name == *name && it.kind == ObjectKind::Allocated);
        // What only such a write leads to cannot be freed.
        test.strands_memory |= is_foreign(element)
            && matches!(&binding.value, Datum::Pointer { object, .. } if is_block(object));
        !is_foreign(element)
    });
    (0..test.objects.len()).for_each(|index| _ = take_view(program, test, index));
    drop_messages(test);
    join_ends(program, test);
    // A constructor's test is about what it builds from nothing.
    if aides(program, case.function, &[])
        .iter()
        .all(|it| !crate::built::constructs(program, case.function, &it.sort))
    {
        soil(program, test);
        soil_elements(program, test);
        let telling = Vec::from_iter(test.telling.iter().filter_map(|it| it.first()).cloned());
        soil_more(program, test, |it| telling.contains(&it.name));
        drop_unchanged(test);
    }
}

/// Gives an object with no type of its own the one that the code casts it to, if that is all it does with it.
fn take_view(program: &Program, test: &mut Test, index: usize) -> Option<()> {
    let object = &mut test.objects[index];
    let is_bare = program.types(object.element).size(object.element.id).is_none() && object.first == 0;
    let all = test.inputs.iter_mut().chain(&mut test.outcome.writes);
    let own = Vec::from_iter(all.filter(|it| is_bare && it.root == Root::Object(index)));
    let view = own.first()?.steps.first()?.clone();
    let Step::View { offset: 0, element } = view else { return None };
    let size =
        program.types(element).size(element.id).filter(|it| *it > 0 && object.count.is_multiple_of(*it))?;
    let is_whole = object.extra_bytes == 0 && own.iter().all(|it| it.steps.first() == Some(&view));
    let is_declarable = element.unit == 0 && declare(program, element, "").is_ok();
    (is_whole && is_declarable && object.kind != ObjectKind::Callback).then(|| {
        // A model may read further than the code.
        let ends = own.iter().filter_map(|it| {
            if let Some(Step::Index(at @ 0..)) = it.steps.get(1) { Some(*at as u64 + 1) } else { None }
        });
        object.is_cast = false;
        (object.element, object.count) = (element, ends.fold(object.count / size, u64::max));
        object.kind = if size > 1 && object.count == 1 { ObjectKind::Plain } else { object.kind };
        own.into_iter().for_each(|it| _ = it.steps.remove(0));
    })
}

/// The words of a message may change freely.
fn drop_messages(test: &mut Test) {
    let writes = &mut test.outcome.writes;
    let block = |it: &Binding| match &it.value {
        Datum::Pointer { object, .. } if is_message(it) => {
            test.objects.iter().position(|it| it.name == *object)
        }
        _ => None,
    };
    let blocks = Vec::from_iter(writes.iter().filter_map(block).map(Root::Object));
    writes.retain(|it| !blocks.contains(&it.root));
}

fn drop_unchanged(test: &mut Test) {
    let is_unchanged = |write: &Binding| {
        let is_member = matches!(write.steps.last(), Some(Step::Field(_)));
        let is_input =
            matches!(write.root, Root::Object(at) if test.objects[at].kind != ObjectKind::Allocated);
        let before = test.inputs.iter().find(|it| it.root == write.root && it.steps == write.steps);
        is_member
            && is_input
            && before.map_or(write.value == Datum::Null || write.value.bits() == Some(0), |it| {
                it.value == write.value
            })
    };
    let is_telling = |write: &Binding| test.telling.iter().any(|it| it.first() == Some(&write.name));
    if test.outcome.writes.len() > FEW_WRITES {
        test.outcome.writes.retain(|it| !is_unchanged(it) || is_telling(it));
    }
}

/// Starts at 1 what is only set to 0, since the check would otherwise pass with no write at all.
fn soil(program: &Program, test: &mut Test) {
    let is_untouched = |write: &&Binding| {
        let is_member = !write.steps.iter().skip(1).any(|it| matches!(it, Step::Index(_)));
        let is_first = matches!((&write.root, write.steps.first()), (Root::Object(_), Some(Step::Index(0))))
            || !matches!(write.steps.first(), Some(Step::Index(_)));
        is_member && is_first && can_be_soiled(program, test, write)
    };
    // An input that was read back from its test has been soiled before.
    let is_soiled = |write: &&Binding| {
        let is_one =
            |it: &Binding| it.root == write.root && it.steps == write.steps && it.value.bits() == Some(1);
        write.value.bits() == Some(0) && test.inputs.iter().any(is_one)
    };
    let room = MOST_SOILED.saturating_sub(test.outcome.writes.iter().filter(is_soiled).count());
    let open = test.outcome.writes.iter().filter(is_untouched).take(room);
    let soiled = Vec::from_iter(open.map(|it| Binding { value: Datum::Unsigned(1), ..it.clone() }));
    test.inputs.extend(soiled);
}

/// The same for any writes that are wanted.
pub(crate) fn soil_more(program: &Program, test: &mut Test, is_wanted: impl Fn(&Binding) -> bool) {
    let open = test.outcome.writes.iter().filter(|it| is_wanted(it) && can_be_soiled(program, test, it));
    let open = open.filter(|_| test.outcome.calls.is_empty());
    let soiled = Vec::from_iter(open.map(|it| Binding { value: Datum::Unsigned(1), ..it.clone() }));
    test.inputs.extend(soiled);
}

fn can_be_soiled(program: &Program, test: &Test, write: &Binding) -> bool {
    let (ty, steps) = match (&write.root, &write.steps[..]) {
        (Root::Object(index), [Step::Index(at), rest @ ..]) => match &test.objects[*index] {
            object
                if object.kind == ObjectKind::Allocated || (*at != 0 && object.kind != ObjectKind::Plain) =>
            {
                return false;
            }
            object => (object.element, rest),
        },
        (Root::Global(key), steps) => {
            match program.find(key).filter(|at| at.unit == 0 && !key.contains("::")) {
                Some(at) => (program.type_of(at), steps),
                None => return false,
            }
        }
        _ => return false,
    };
    is_own_number(program, ty, steps) && test.is_hollow(write)
}

/// The same for the first elements of an array of whole numbers, unless the outside may read it.
fn soil_elements(program: &Program, test: &mut Test) {
    let is_untouched = |write: &&Binding| {
        let (Root::Object(index), [Step::Index(1..MOST_SOILED_ELEMENTS)]) = (&write.root, &write.steps[..])
        else {
            return false;
        };
        let overlaps = |it: &Binding| {
            it.root == write.root && (it.steps == write.steps || !matches!(it.steps[..], [Step::Index(_)]))
        };
        write.value.bits() == Some(0)
            && test.objects[*index].kind == ObjectKind::Plain
            && is_own_number(program, test.objects[*index].element, &[])
            && !test.inputs.iter().any(overlaps)
    };
    let open = test.outcome.writes.iter().filter(is_untouched).filter(|_| test.outcome.calls.is_empty());
    let soiled = Vec::from_iter(open.map(|it| Binding { value: Datum::Unsigned(1), ..it.clone() }));
    let mut objects = Vec::from_iter(soiled.iter().map(|it| it.root.clone()));
    objects.dedup();
    test.inputs.extend(soiled);
    // An initializer lists elements in order.
    for root in objects {
        let mut own = Vec::from_iter(test.inputs.extract_if(.., |it| it.root == root));
        own.sort_by_key(|it| if let [Step::Index(at)] = it.steps[..] { at } else { 0 });
        test.inputs.extend(own);
    }
}

/// Whether some members and elements lead to a whole number that shares its bytes with nothing.
fn is_own_number(program: &Program, ty: TypeRef, steps: &[Step]) -> bool {
    let types = program.types(ty);
    match steps {
        [] => matches!(types.scalar(ty.id), Some(Scalar::Int { .. })) && !types.qualifiers(ty.id).constant,
        [Step::Field(name), rest @ ..] => types.member(ty.id, name).is_some_and(|it| {
            !it.is_in_union && it.field.bits.is_none() && is_own_number(program, ty.with(it.field.ty), rest)
        }),
        [Step::Index(_), rest @ ..] => match types.bare(ty.id) {
            Type::Array { element, .. } => is_own_number(program, ty.with(*element), rest),
            _ => false,
        },
        _ => false,
    }
}

/// Points a parameter that is named like the end of an array, and that the path never follows, past the one before it.
fn join_ends(program: &Program, test: &mut Test) {
    for at in 1..test.inputs.len() {
        let (start, end) = (&test.inputs[at - 1], &test.inputs[at]);
        let index_of = |value: &Datum| match value {
            Datum::Pointer { object, offset: 0 } => test.objects.iter().position(|it| it.name == *object),
            _ => None,
        };
        let Some((first, second)) = index_of(&start.value).zip(index_of(&end.value)) else { continue };
        let mut all = test.inputs.iter().chain(&test.outcome.returned).chain(&test.outcome.writes);
        let is_stored =
            |it: &Binding| it.value == end.value && (std::ptr::eq(it, end) || !test.inputs.contains(it));
        let points_in = |it: &Binding| matches!(&it.value, Datum::Pointer { object, .. } if *object == test.objects[second].name);
        let is_used = all.any(|it| it.root == Root::Object(second) || (points_in(it) && !is_stored(it)));
        let (array, types) = (&test.objects[first], program.types(start.ty));
        let size = types
            .size(array.element.id)
            .or(types.is_void(array.element.id).then_some(1))
            .filter(|_| !matches!(types.bare(array.element.id), Type::Function(_)));
        let is_end =
            END_WORDS.iter().any(|it| end.name.to_lowercase().ends_with(it)) && start.root != end.root;
        let is_idle = !is_used && test.outcome.calls.is_empty() && !test.objects[second].is_freed;
        if let Some(size) =
            size.filter(|_| is_end && is_idle && first != second && start.ty == end.ty && array.first == 0)
        {
            let count = array.count + 1;
            let past = Datum::Pointer { object: array.name.clone(), offset: (count * size) as i64 };
            let apart = end.value.clone();
            let Test { inputs, outcome, objects, .. } = &mut *test;
            for binding in inputs.iter_mut().chain(&mut outcome.returned).chain(&mut outcome.writes) {
                if binding.value == apart {
                    binding.value = past.clone();
                }
                if let Root::Object(index) = &mut binding.root {
                    *index -= usize::from(*index > second);
                }
            }
            objects[first].count = count;
            objects.remove(second);
        }
    }
}
