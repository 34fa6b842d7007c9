//! A test: a path's inputs and effects, under one choice of values.

use pathlens_ir::{Name, Scalar, TypeRef};
use pathlens_solver::{Model, Var};

use super::addresses::{self, is_picked};
use super::datum::{argument_datum, datum, standard_stream};
use super::draft::Draft;
use super::effects::{Effect, Effects};
use super::inputs::PathInputs;
use super::objects::{LARGEST_BUFFER, object};
use crate::inputs::Kind;
use crate::machine::{Machine, is_library};
use crate::memory::inputs::casts::{needs_an_address, object_at};
use crate::memory::inputs::tables::tables_given;
use crate::models::errno::errno_on_entry;
use crate::models::int;
use crate::models::open_results::{mark_open, under_another_library};
use crate::run::frames::result_type;
use crate::state::{Allocation, Contact, Extent, State, Storage};
use crate::test::ON_ADDRESSES;
use crate::value::{Bits, ObjectId, Value};
use crate::{
    Binding, Datum, Given, ObjectKind, Outcome, OutsideCall, Root, Route, Seed, Step, Test, VolatileWrite,
    price,
};

pub fn test<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    inputs: &PathInputs,
    effects: &Effects,
    model: &Model,
) -> Test {
    let mut draft = Draft::new(state, effects, model);
    let mut bindings = Vec::with_capacity(inputs.scalars.len());
    for id in &inputs.scalars {
        let input = vm.inputs.scalar(*id);
        let (name, steps, ty, object) =
            (input.name.to_string(), input.leaf.steps.clone(), input.leaf.ty, input.object);
        let value = match (input.value, input.variable) {
            (Value::Bits(Bits::Known(_)), None) => continue,
            (number, Some(var)) if object_at(draft.state, var).is_some() => {
                datum(vm, &mut draft, number, Scalar::Pointer)
            }
            (Value::Bits(bits), _) => {
                let ty = match (input.leaf.scalar, input.leaf.bits) {
                    (Scalar::Int { signed, .. }, Some(field)) => Scalar::Int { bits: field.width, signed },
                    (ty, _) => ty,
                };
                Datum::number(ty, bits.eval(&vm.terms, model))
            }
            (Value::Pointer(to), None) if vm.inputs.pointee(to.object).is_none() => continue,
            (pointer, _) => datum(vm, &mut draft, pointer, Scalar::Pointer),
        };
        bindings.push(Binding { name, root: root(vm, &mut draft, object), steps, ty, value });
    }
    let outcome = outcome(vm, &mut draft);
    let objects: Vec<_> = draft.objects.iter().filter_map(|mention| object(vm, &draft, *mention)).collect();
    // A model reads ahead, past the end that these values give a string or a buffer.
    bindings.retain(|binding| match (&binding.root, &binding.steps[..]) {
        (Root::Object(object), [Step::Index(index), ..]) => {
            objects.get(*object).is_none_or(|object| *index < object.first + object.count as i64)
        }
        _ => true,
    });
    let failed = state.world.allocations.iter().filter(|it| draft.holds(vm, it.fails));
    bindings.extend(failed.map(|it| from_environment(&it.name, result_type(vm, vm.entry), Datum::Null)));
    let errno = errno_on_entry(vm, state).filter(|(var, _)| model.get(&vm.terms, *var) != 0);
    let value = |var: Var| vm.inputs.variable(var).datum(model.get(&vm.terms, var));
    bindings.extend(errno.map(|(var, ty)| from_environment("errno", ty, value(var))));
    let unlisted = errno.map(|(var, _)| var).filter(|var| !inputs.variables.contains(var));
    let values = inputs.variables.iter().copied().chain(unlisted).map(|var| Given {
        input: Some(vm.inputs.identity(var).clone()),
        name: vm.terms.name(var).clone(),
        value: value(var),
    });
    let caveat = state.world.caveat.clone().or_else(|| caveat(vm, &draft, inputs).map(Name::from));
    let scene = vm.stage.as_ref().map(|stage| stage.under(vm, model).given());
    let seed = Seed(values.chain(tables_given(vm, state)).chain(scene).collect());
    vm.charge(price::VALUE * (bindings.len() + outcome.writes.len() + outcome.calls.len()));
    Test { seed, inputs: bindings, objects, outcome, caveat, ..Test::default() }
}

/// The test of a path that has run to its end.
pub(super) fn finished_test<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    inputs: &PathInputs,
    effects: &Effects,
    model: &Model,
) -> Test {
    let (mut test, earlier) =
        (ended_test(vm, state, inputs, effects, model), state.world.earlier_calls.clone());
    if !earlier.is_empty() && test.caveat.is_none() {
        let effects = Effects { calls: [&earlier[..], &effects.calls].concat(), ..effects.clone() };
        let answers = state.world.earlier_answers.iter().filter(|it| !inputs.scalars.contains(it));
        let scalars = answers.chain(&inputs.scalars).copied().collect();
        let inputs = PathInputs { scalars, variables: inputs.variables.clone() };
        test.whole = Some((earlier.len(), ended_test(vm, state, &inputs, &effects, model).into()));
        test.caveat = Some("the calls that build its state call the outside".into());
    }
    test
}

fn ended_test<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    inputs: &PathInputs,
    effects: &Effects,
    model: &Model,
) -> Test {
    let mut test = test(vm, state, inputs, effects, model);
    if let Some(other) = under_another_library(vm, state, model) {
        mark_open(&mut test, &self::test(vm, state, inputs, effects, &other));
    }
    if state.world.allocations.is_empty() {
        return test;
    }
    let blocks = state.memory.ids().into_iter().filter_map(|object| state.memory.get(object));
    let live = blocks.filter(|block| {
        matches!(block.storage, Storage::Heap(_))
            && [block.null, block.freed].iter().all(|is_gone| is_gone.eval(&vm.terms, model) == 0)
    });
    let handed_back = test.objects.iter().filter(|it| it.kind == ObjectKind::Allocated && !it.is_freed);
    Test { strands_memory: live.count() > handed_back.count(), ..test }
}

fn from_environment(name: &str, ty: TypeRef, value: Datum) -> Binding {
    Binding { name: name.into(), root: Root::Environment, steps: vec![], ty, value }
}

/// Why a test may not do what it says, where the path itself has noted no reason.
fn caveat(vm: &Machine, draft: &Draft, inputs: &PathInputs) -> Option<&'static str> {
    let is_large =
        |it: &Allocation| !draft.holds(vm, it.fails) && it.size.eval(&vm.terms, draft.model) > 1 << 28;
    let mut routes = inputs.scalars.iter().flat_map(|id| vm.inputs.scalar(*id).input.ancestry());
    // A scene is tried in other layouts instead, since many a constructor seeds a hash with an address.
    let on_addresses = vm.stage.is_none().then(|| addresses::caveat(vm, draft, inputs)).flatten();
    if on_addresses == Some(ON_ADDRESSES) || needs_an_address(vm, draft.state, draft.model) {
        Some(ON_ADDRESSES)
    } else if draft.state.world.allocations.iter().any(is_large) {
        Some("the path allocates more than 256 MB")
    } else if routes.any(|it| matches!(it.route(), Route::Changed(..))) {
        Some("an outside call changes more than its arguments point to")
    } else if draft.objects.iter().any(|(_, low, high)| high.saturating_sub(*low) > LARGEST_BUFFER << 8) {
        Some("the path needs an object of more than 16 MB")
    } else {
        let mut aliased = draft.state.memory.aliases.iter().flat_map(|(loose, to)| [*loose, to.object]);
        aliased
            .any(|it| vm.is_ambient(it))
            .then_some("an input has to be an object of the C library")
            .or(on_addresses)
    }
}

fn outcome<'p>(vm: &mut Machine<'p>, draft: &mut Draft<'_, 'p>) -> Outcome {
    let effects = draft.effects;
    // A block whose size inputs decide is filled with no end in sight.
    let is_inside = |(object, effect): &&(ObjectId, Effect)| {
        let block = draft.state.memory.get(*object).filter(|_| matches!(object, ObjectId::Made(_)));
        let extent = block.map(|it| it.extent);
        !matches!(extent, Some(Extent::Sized(size)) if size.eval(&vm.terms, draft.model) < effect.leaf.end() as u128)
    };
    let written: Vec<_> = effects.writes.iter().filter(is_inside).collect();
    let mut bind = |vm: &mut Machine<'p>, object: Option<ObjectId>, effect: &Effect| Binding {
        name: effect.name.clone(),
        root: object.map_or(Root::Returned, |object| root(vm, draft, object)),
        steps: effect.leaf.steps.clone(),
        ty: effect.leaf.ty,
        value: match datum(vm, draft, effect.value, effect.leaf.scalar) {
            _ if object.is_some() && vm.stage.is_none() && is_picked(vm, effect) => Datum::Indeterminate,
            value => value,
        },
    };
    let returned = effects.returned.iter().map(|effect| bind(vm, None, effect)).collect();
    let writes = written.into_iter().map(|(object, effect)| bind(vm, Some(*object), effect)).collect();
    let (mut volatile_writes, mut after_calls) = (vec![], 0);
    for call in &effects.calls {
        after_calls += usize::from(call.is_call());
        if call.kind == Contact::Write {
            let value = argument_datum(vm, draft, &call.arguments[0]);
            volatile_writes.push(VolatileWrite { name: call.callee.clone(), value, after_calls });
        }
    }
    let mut calls = vec![];
    for call in effects.calls.iter().filter(|call| call.is_call()) {
        let arguments = call.arguments.iter().map(|argument| {
            let stream = standard_stream(vm, argument).filter(|_| is_library(vm, &call.callee));
            stream.unwrap_or_else(|| argument_datum(vm, draft, argument))
        });
        let arguments = arguments.collect();
        calls.push(OutsideCall { callee: call.callee.clone(), signature: call.signature, arguments });
    }
    let goes_round = draft.state.world.has_gone_round;
    let exit = effects.exit.filter(|_| !goes_round).map(|status| datum(vm, draft, status, int(vm)));
    Outcome { returned, exit, writes, calls, volatile_writes, goes_round }
}

fn root(vm: &Machine, draft: &mut Draft, object: ObjectId) -> Root {
    match vm.inputs.kind(object) {
        Some(Kind::Variable(root)) => {
            let call = draft.askers.get(&object).copied().unwrap_or(0);
            match *root {
                Root::CallResult(_) => Root::CallResult(call),
                Root::CallOutput { argument, element, .. } => Root::CallOutput { call, argument, element },
                _ => root.clone(),
            }
        }
        Some(Kind::Constant { symbol, .. } | Kind::Function(symbol)) => {
            Root::Global(vm.program.key(*symbol).clone())
        }
        Some(Kind::Pointee) | None => Root::Object(draft.mention(object, 0)),
    }
}
