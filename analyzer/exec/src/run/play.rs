//! Plays a scene on the symbolic machine. Each act but the last runs as a prelude, and so makes no decision.

use std::collections::BTreeSet;
use std::rc::Rc;

use pathlens_ir::{BlockId, NodeId, Scalar, TypeRef};
use pathlens_solver::Model;

use crate::faults::reach::{reachable_from, roots};
use crate::inputs::{self, Kind, Provenance, Shared};
use crate::machine::{Flow, Halt, Machine};
use crate::run::control::arrive;
use crate::run::frames::{enter, result_type};
use crate::scene::{Argument, Buffer, Deed, Scene, Variable, Yield};
use crate::staging::Stage;
use crate::staging::cue::{Action, Cue, Declared};
use crate::state::{Cell, Content, Extent, State, Storage};
use crate::tree::Mark;
use crate::value::{BYTE, Bits, Calculator, ObjectId, Pointer, Value};
use crate::{Input, Label, Route};

/// How many bytes of a buffer may be variables.
const MOST_OPEN_BYTES: usize = 24;

impl Stage {
    /// The scene with the values that a model has for it.
    pub(crate) fn under(&self, vm: &Machine, model: &Model) -> Scene {
        let mut scene = (*self.scene).clone();
        for &(act, position, byte, var) in &self.opened {
            match &mut scene.0[act].arguments[position] {
                Argument::Number(number) => *number = model.get(&vm.terms, var) as u64,
                Argument::Buffer(buffer) => buffer.bytes[byte] = model.get(&vm.terms, var) as u8,
                _ => {}
            }
        }
        scene
    }
}

impl Machine<'_> {
    /// Whether a state is in one of the earlier calls of a scene whose arguments are fixed.
    pub(crate) fn is_setting_up(&self, state: &State) -> bool {
        self.stage.as_ref().is_some_and(|it| !it.is_open && state.world.act.0 < it.scene.0.len())
    }

    /// Has every run start with a scene.
    pub fn set_stage(&mut self, scene: &Scene, is_open: bool) {
        let variables = scene.variables(self.program).unwrap_or_default().into();
        self.is_at_start_up = true;
        self.stage =
            Some(Stage { scene: scene.clone().into(), variables, is_open, opened: vec![], objects: vec![] });
    }
}

/// Takes the result of the call that has returned, if one has, and begins the next.
pub(crate) fn go_on<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    result: Option<(Value, TypeRef)>,
) -> Flow {
    let Some((scene, variables)) = vm.stage.as_ref().map(|it| (it.scene.clone(), it.variables.clone()))
    else {
        return Ok(());
    };
    let mut player = Player { vm, state, scene: &scene, variables: &variables };
    if let Some((value, ty)) = result {
        player.take(value, ty)?;
    }
    loop {
        let place @ (act, _) = player.state.world.act;
        match scene.action(player.vm.program, &variables, place).ok_or(Halt::Impossible)? {
            Action::Set(handle, offsets, (offset, ty), value) => {
                let mut holder = player.value(&handle, (act, 0), None)?;
                for offset in offsets {
                    let (object, start) = place_of(holder)?;
                    holder = player.vm.read(player.state, object, start + offset as i64, Scalar::Pointer);
                }
                let (object, start) = place_of(holder)?;
                let value = player.value(&value, (act, 0), None)?;
                player.vm.write(player.state, object, start + offset as i64, ty, value);
                player.state.world_mut().act = (act + 1, 0);
            }
            Action::Attach(variable, members) => {
                let object = player.variable(variable)?;
                for ((offset, ty), cue) in members {
                    let value = player.value(&cue, (act, 0), None)?;
                    player.vm.write(player.state, object, offset as i64, ty, value);
                }
                player.state.world_mut().act = (act + 1, 0);
            }
            Action::Call(at, function, cues, _) => {
                let mut values = vec![];
                for (position, cue) in cues.iter().enumerate() {
                    values.push(player.value(cue, (act, position), values.last().copied())?);
                }
                if act + 1 == scene.0.len() {
                    return if at == player.vm.entry { player.begin(values) } else { Err(Halt::Impossible) };
                }
                let types = function.parameters.iter().map(|it| player.vm.program.type_of(at).with(it.ty));
                let arguments: Vec<_> = values.into_iter().zip(types).collect();
                enter(vm, state, (at, function), NodeId(0), &arguments)?;
                (state.frame.is_prelude, state.frame.is_called_back, state.frame.body_start) =
                    (true, true, BlockId(u32::MAX));
                return Ok(());
            }
        }
    }
}

fn place_of(pointer: Value) -> Flow<(ObjectId, i64)> {
    match pointer {
        Value::Pointer(Pointer { object, offset: Bits::Known(offset) }) => Ok((object, offset as i64)),
        _ => Err(Halt::Impossible),
    }
}

/// Goes on with the scene once one of its calls, or the last constructor, has returned.
pub(crate) fn after<'p>(
    vm: &mut Machine<'p>,
    state: &mut State<'p>,
    function: pathlens_ir::SymbolRef,
    value: Value,
) -> Flow {
    let result =
        (!vm.program.symbol(function).attributes.is_constructor).then(|| (value, result_type(vm, function)));
    if state.frame.is_prelude { Ok(()) } else { go_on(vm, state, result) }
}

struct Player<'a, 'p> {
    vm: &'a mut Machine<'p>,
    state: &'a mut State<'p>,
    scene: &'a Scene,
    variables: &'a [Declared],
}

impl Player<'_, '_> {
    fn take(&mut self, value: Value, ty: TypeRef) -> Flow {
        let ((act, round), types) = (self.state.world.act, self.vm.program.types(ty));
        let own = &self.scene.0[act];
        self.state.world_mut().act = if round + 1 < own.times { (act, round + 1) } else { (act + 1, 0) };
        let Deed::Call(_, yielded) = own.deed else { return Ok(()) };
        let holds = match (yielded, types.scalar(ty.id), value) {
            (Yield::Dropped, ..) => Bits::TRUE,
            (Yield::Success(number), Some(ty), Value::Bits(bits)) => {
                self.vm.terms.equals(self.vm.width(ty), bits, number.into())
            }
            (Yield::Kept(variable), None, Value::Pointer(record)) => {
                let object = self.variable(variable)?;
                self.vm.transfer(self.state, (record.object, 0), (object, 0), types.size(ty.id).unwrap_or(0));
                self.state.memory.remove(record.object);
                Bits::TRUE
            }
            (Yield::Kept(variable), Some(Scalar::Pointer), Value::Pointer(pointer)) => {
                let object = self.variable(variable)?;
                self.vm.write(self.state, object, 0, Scalar::Pointer, value);
                self.vm.terms.negate(self.state.memory.get(pointer.object).map_or(Bits::FALSE, |it| it.null))
            }
            _ => Bits::FALSE,
        };
        self.vm.assume(self.state, holds)
    }

    /// What the acts so far have done is the state that the function finds, and none of its doing.
    fn begin(&mut self, mut arguments: Vec<Value>) -> Flow {
        let others = self.variables.iter().filter(|it| it.variable != Variable(0)).map(|it| it.variable);
        let others: Vec<_> =
            others.map(|it| Ok(Pointer::to(self.variable(it)?).into())).collect::<Flow<_>>()?;
        let Self { vm, state, scene, .. } = self;
        // Who owns what a second object holds is not known, and what is lost already is another function's leak.
        let (held, lent) =
            (reachable_from(vm, state, roots(state, Value::Unset)), reachable_from(vm, state, others));
        let is_block =
            |id: &ObjectId| state.memory.get(*id).is_some_and(|it| matches!(it.storage, Storage::Heap(_)));
        let excused: Vec<_> = state
            .memory
            .ids()
            .into_iter()
            .filter(|it| is_block(it) && (!held.contains(it) || lent.contains(it)))
            .collect();
        let is_answer = |id: &u32| {
            let object = vm.inputs.scalar(*id).object;
            !vm.is_ambient(object) && vm.stage.as_ref().is_some_and(|it| !it.objects.contains(&object))
        };
        let read = vm.trails.inputs(state.trail).filter(|_| !state.world.calls.is_empty());
        let answers = BTreeSet::from_iter(read.filter(is_answer));
        let (memory, world) = (Rc::new(state.memory.clone()), state.world_mut());
        world.earlier_answers = Vec::from_iter(answers);
        world.escaped.extend(excused);
        let has_read_a_register =
            world.answers.iter().any(|(asked, _)| matches!(asked.route(), Route::Bits(..)));
        world.earlier_calls = std::mem::take(&mut world.calls);
        if has_read_a_register || world.earlier_calls.iter().any(|it| !it.is_call()) {
            world.caveat.get_or_insert_with(|| "the calls that build its state use a device".into());
        }
        world.handles.iter_mut().for_each(|it| it.duty = None);
        (world.history.started, world.act) = (Some(memory), (usize::MAX, 0));
        state.trail = Mark::default();
        let function = state.frame.function;
        if scene.has_inventions() {
            let invented = vm.arguments(state, function, |at| scene.invents(at));
            (0..arguments.len()).filter(|at| scene.invents(*at)).for_each(|at| arguments[at] = invented[at]);
        }
        for (parameter, value) in function.parameters.iter().zip(arguments) {
            state.frame.registers[parameter.register.index()] = value;
        }
        vm.trails.start_stretch();
        arrive(vm, state, BlockId(0));
        Ok(())
    }

    fn value(
        &mut self,
        cue: &Cue,
        place @ (act, position): (usize, usize),
        before: Option<Value>,
    ) -> Flow<Value> {
        Ok(match *cue {
            Cue::Number(number, ty)
                if matches!(self.scene.0[act].arguments[position], Argument::Number(_)) =>
            {
                self.open(place, 0, number, ty).into()
            }
            Cue::Number(number, _) => Bits::Known(number).into(),
            Cue::Buffer(buffer, element) => Pointer::to(self.buffer(buffer, element, place)).into(),
            Cue::Address(variable) => Pointer::to(self.variable(variable)?).into(),
            Cue::Held(variable) => {
                let object = self.variable(variable)?;
                Some(self.vm.read(self.state, object, 0, Scalar::Pointer))
                    .filter(|it| matches!(it, Value::Pointer(_)))
                    .ok_or(Halt::Impossible)?
            }
            Cue::Function(at) => Pointer::to(self.vm.symbol_object(at)).into(),
            Cue::Invented => Value::Unset,
            Cue::Past(bytes) => match before {
                Some(Value::Pointer(start)) => Pointer { offset: Bits::Known(bytes as u64), ..start }.into(),
                _ => return Err(Halt::Impossible),
            },
        })
    }

    fn open(&mut self, (act, position): (usize, usize), byte: usize, value: u64, ty: Scalar) -> Bits {
        let Some(stage) = self.vm.stage.as_ref().filter(|it| it.is_open && matches!(ty, Scalar::Int { .. }))
        else {
            return Bits::Known(value);
        };
        let is_new = stage.opened.iter().all(|it| (it.0, it.1, it.2) != (act, position, byte));
        let label = Label {
            input: Route::Index(argument((act, position)), byte as i64).into(),
            name: format!("#{act}.{position}.{byte}"),
        };
        let var = self.vm.variable(&label, inputs::Variable::new(ty, Provenance::Plain), value.into());
        self.vm.stage.iter_mut().filter(|_| is_new).for_each(|it| it.opened.push((act, position, byte, var)));
        Bits::Term(self.vm.terms.term_of(var))
    }

    fn variable(&mut self, variable: Variable) -> Flow<ObjectId> {
        let Declared { ty, is_blank, .. } =
            *self.variables.iter().find(|it| it.variable == variable).ok_or(Halt::Impossible)?;
        let label = Label {
            input: argument((usize::MAX, variable.0 as usize)),
            name: self.scene.name_of(self.vm.program, self.variables, variable),
        };
        let (size, start) = (
            self.vm.program.types(ty).size(ty.id).unwrap_or(0),
            if is_blank { Content::Unset } else { Content::Fill(Bits::Known(0)) },
        );
        Ok(self
            .object(
                Shared { is_single: true, ..Shared::new(&label, Kind::Pointee, ty, Provenance::Plain) },
                size,
                start,
            )
            .0)
    }

    fn buffer(&mut self, buffer: &Buffer, element: TypeRef, place: (usize, usize)) -> ObjectId {
        let label = Label { input: argument(place), name: self.scene.buffer_name(self.vm.program, place) };
        let shared = Shared {
            is_indexed: true,
            is_raw: self.vm.is_raw(element),
            ..Shared::new(&label, Kind::Pointee, element, Provenance::Plain)
        };
        let (object, is_new) = self.object(shared, buffer.size() as u64, Content::Fill(Bits::Known(0)));
        for (at, byte) in buffer.bytes.iter().enumerate().filter(|_| is_new) {
            let value = if at < MOST_OPEN_BYTES {
                self.open(place, at, (*byte).into(), BYTE)
            } else {
                Bits::Known((*byte).into())
            };
            self.vm.write(self.state, object, at as i64, BYTE, value.into());
        }
        object
    }

    /// With whether this path has just made it.
    fn object(&mut self, shared: Shared, size: u64, content: Content) -> (ObjectId, bool) {
        let object = self.vm.known_or_new(Shared { extent: Extent::Sized(Bits::Known(size)), ..shared });
        let is_new = self.state.memory.get(object).is_none();
        if is_new {
            self.vm.put(self.state, object, Cell { start: 0, end: size as i64, content });
            self.vm
                .stage
                .iter_mut()
                .filter(|it| !it.objects.contains(&object))
                .for_each(|it| it.objects.push(object));
        }
        (object, is_new)
    }
}

pub(crate) fn argument((act, position): (usize, usize)) -> Input {
    Route::Argument(Route::Answer(Input::outside("#scene"), act as u32).into(), position).into()
}
