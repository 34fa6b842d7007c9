//! Calls and returns.

use std::rc::Rc;

use pathlens_ir::{
    Access, BlockId, Call, CallResult, Definition, Function, Name, NodeId, Operand, Scalar, StandIn,
    SymbolRef, TypeRef,
};

use crate::inputs::{Kind, Label, Shared};
use crate::machine::{Flow, Halt, Machine};
use crate::memory::{Block, Cell, Extent, Intent, Storage};
use crate::models::Site;
use crate::state::{Frame, LoopCount, State};
use crate::value::{Bits, Calculator, Pointer, Value};
use crate::{CutReason, Route, Way};

const DEEPEST_CALL: u32 = 1000;
/// The room for each extra argument of a variadic call.
const ARGUMENT_SIZE: u64 = 16;
const POINTER: Access = Access { ty: Scalar::Pointer, bits: None, volatile: false };

impl Frame<'_> {
    /// What runs there makes no decision, and an input that faults there merely fails the requirement.
    pub(crate) fn is_in_requirement(&self) -> bool {
        self.block < self.body_start
    }
}

impl<'p> Machine<'p> {
    /// A frame at the start of a function, with every register unset.
    pub(crate) fn frame(
        &mut self,
        at: SymbolRef,
        function: &'p Function,
        caller: Option<(&Frame<'p>, NodeId)>,
    ) -> Frame<'p> {
        let code = self.codes.index_of(at, function);
        let calling = caller.map(|(frame, site)| (frame.context, site));
        let is_required = caller.is_some_and(|(frame, _)| frame.is_in_requirement());
        Frame {
            function,
            code,
            unit: at.unit,
            context: self.trails.enter(calling, self.program.key(at), function.blocks.len()),
            block: BlockId(0),
            index: 0,
            registers: vec![Value::Unset; function.registers.len()],
            slots: vec![None; function.slots.len()],
            temporaries: vec![],
            extra_arguments: None,
            allocations: vec![],
            sorting: None,
            has_chosen_callee: false,
            is_prelude: false,
            body_start: BlockId(if is_required { u32::MAX } else { 0 }),
            is_called_back: is_required
                || caller.is_some_and(|(frame, _)| frame.is_called_back || frame.sorting.is_some()),
            loops: vec![LoopCount::default(); self.codes[code].loops.len()],
            assertion: None,
            forks_at_entry: 0,
            recursions: 0,
            depth: caller.map_or(0, |(frame, _)| frame.depth + 1),
            caller: None,
        }
    }

    pub(super) fn call(&mut self, state: &mut State<'p>, call: &'p Call) -> Flow {
        let unit = state.frame.unit;
        let mut arguments = Vec::with_capacity(call.arguments.len());
        for (operand, id) in &call.arguments {
            let ty = TypeRef { unit, id: *id };
            let scalar = self.program.types(ty).scalar(ty.id).unwrap_or(Scalar::Pointer);
            arguments.push((self.operand(state, *operand, scalar)?, ty));
        }
        let signature = TypeRef { unit, id: call.signature };
        let declaration =
            if let Operand::Symbol(id) = call.callee { Some(SymbolRef { unit, id }) } else { None };
        let mut site = Site {
            name: "",
            call,
            signature,
            declaration,
            pointer: None,
            arguments: &arguments,
            never_returns: false,
        };
        let callee = match call.callee {
            Operand::Symbol(id) => self.program.resolve(unit, id),
            pointer => {
                let target = self.pointer(state, pointer)?;
                let object = self.live_object(state, target)?.object;
                match self.inputs.object(object).cloned() {
                    Some(Shared { kind: Kind::Function(callee), .. }) => *site.declaration.insert(callee),
                    Some(Shared { kind: Kind::Pointee, name, .. }) => {
                        return self.call_through(state, call, &name, |machine, state| {
                            machine.call_outside(state, &Site { name: &name, pointer: Some(object), ..site })
                        });
                    }
                    _ => return Err(Halt::unsupported("a call through a pointer to data")),
                }
            }
        };
        let symbol = self.program.symbol(callee);
        if let Some(StandIn { function, arguments: positions }) = &symbol.stands_for {
            let taken: Vec<_> = positions.iter().filter_map(|at| arguments.get(*at).copied()).collect();
            self.assumptions.insert(format!("`{}` does what `{function}` does", symbol.name));
            state
                .world_mut()
                .caveat
                .get_or_insert_with(|| format!("`{}` is taken for `{function}`", symbol.name).into());
            return self.call_through(state, call, self.program.key(callee), |machine, state| {
                machine.call_library(
                    state,
                    &Site { name: function, declaration: None, arguments: &taken, ..site },
                )
            });
        }
        if !matches!(symbol.definition, Definition::Missing) && self.leaves_out(state, callee)? {
            let is_declared_so = matches!(call.callee, Operand::Symbol(id)
                if self.program.symbol(SymbolRef { unit, id }).never_returns);
            let site =
                Site { name: &symbol.name, never_returns: symbol.never_returns || is_declared_so, ..site };
            return self.call_through(state, call, self.program.key(callee), |machine, state| {
                machine.call_outside(state, &site)
            });
        }
        self.call_through(state, call, self.program.key(callee), |machine, state| match &symbol.definition {
            Definition::Function(function) => machine.enter(state, (callee, function), call.site, &arguments),
            Definition::Broken { reason, .. } => Err(Halt::unsupported(&format!(
                "a call to `{}`, which cannot be analyzed: {reason}",
                symbol.name
            ))),
            _ => machine.call_library(
                state,
                &Site { name: &symbol.name, never_returns: symbol.never_returns, ..site },
            ),
        })
    }

    /// Makes a call, which is a decision if it goes through a pointer.
    fn call_through(
        &mut self,
        state: &mut State<'p>,
        call: &Call,
        callee: &Name,
        make: impl FnOnce(&mut Self, &mut State<'p>) -> Flow,
    ) -> Flow {
        // A model that forks runs the call again, and the decision must not count twice.
        if !matches!(call.callee, Operand::Symbol(_))
            && !state.frame.is_in_requirement()
            && !std::mem::replace(&mut state.frame.has_chosen_callee, true)
        {
            let decision =
                self.trails.decision_id(state.frame.context, call.site, Way::Callee(callee.clone()));
            self.note_reached(state, decision);
            if !self.record_decision(state, decision) {
                return Err(Halt::Gone);
            }
        }
        make(self, state)
    }

    pub(crate) fn enter(
        &mut self,
        state: &mut State<'p>,
        (at, function): (SymbolRef, &'p Function),
        site: NodeId,
        arguments: &[(Value, TypeRef)],
    ) -> Flow {
        if state.frame.depth >= DEEPEST_CALL {
            return Err(Halt::Cut(CutReason::Steps));
        }
        let mut frame = self.frame(at, function, Some((&state.frame, site)));
        frame.forks_at_entry = state.forks;
        if let Some(outer) = state.frame.stack().find(|outer| outer.code == frame.code) {
            frame.recursions = outer.recursions + u32::from(outer.forks_at_entry != state.forks);
            if frame.recursions > self.budget.loop_bound {
                return Err(Halt::Cut(CutReason::LoopBound));
            }
        }
        for (parameter, (value, ty)) in function.parameters.iter().zip(arguments) {
            // With no prototype in sight, an argument arrives promoted and not converted.
            let passed = self.program.types(*ty).scalar(ty.id).unwrap_or(Scalar::Pointer);
            let wanted = function.registers[parameter.register.index()].ty;
            frame.registers[parameter.register.index()] =
                if passed == wanted { *value } else { self.convert(state, *value, passed, wanted)? };
        }
        self.note_offers(state, arguments);
        let extra = arguments.get(function.parameters.len()..).unwrap_or_default();
        let ty = self.program.type_of(at);
        if self.program.types(ty).signature(ty.id).is_some_and(|signature| signature.variadic) {
            let size = Bits::Known(extra.len() as u64 * ARGUMENT_SIZE);
            let mut block = Block::new(Some("...".into()), Storage::Stack, Extent::Sized(size), None);
            for (index, (value, ty)) in extra.iter().enumerate() {
                let size = self.size_of(self.program.types(*ty).scalar(ty.id).unwrap_or(Scalar::Pointer));
                block.written.put(Cell::holding(index as i64 * ARGUMENT_SIZE as i64, size, *value));
            }
            frame.extra_arguments = Some(state.memory.make(block));
        }
        let caller = std::mem::replace(&mut state.frame, frame);
        state.frame.caller = Some(Rc::new(caller));
        self.arrive(state, BlockId(0));
        Ok(())
    }

    pub(super) fn finish_call(&mut self, state: &mut State<'p>, value: Option<Operand>) -> Flow {
        let ty = self.result_type(self.codes[state.frame.code].symbol);
        let scalar = self.program.types(ty).scalar(ty.id);
        let value = value.map_or(Ok(Value::Unset), |value| {
            self.operand(state, value, scalar.unwrap_or(Scalar::Pointer))
        })?;
        let record_size =
            self.program.types(ty).size(ty.id).filter(|_| scalar.is_none() && value != Value::Unset);
        let value = match record_size {
            // The record may be a local, so it is copied out before the locals end.
            Some(size) => {
                let (object, start) = self.locate(state, value, size, Intent::Read)?;
                let copy = Block::new(None, Storage::Stack, Extent::Sized(Bits::Known(size)), Some(ty));
                let copy = state.memory.make(copy);
                self.transfer(state, (object, start), (copy, 0), size);
                Pointer::to(copy).into()
            }
            None => value,
        };
        let frame = &state.frame;
        for object in frame.slots.iter().flatten().chain(&frame.temporaries).chain(&frame.extra_arguments) {
            state.memory.remove(*object);
        }
        let Some(caller) = state.frame.caller.take() else {
            if !self.ignores_leaks() {
                self.check_leaks(state, value);
            }
            return Err(Halt::Returned(value));
        };
        let callee = std::mem::replace(&mut state.frame, Rc::unwrap_or_clone(caller));
        if callee.is_prelude {
            self.end_prelude(state, &callee);
            return Ok(());
        }
        self.hand_over_handles(state, callee.context, value);
        if !callee.allocations.is_empty() {
            self.hand_over(state, callee.allocations, value);
        }
        if let Some(sorting) = &mut state.frame.sorting {
            sorting.answer = Some(value);
            return Ok(());
        }
        self.deliver(state, value, ty)
    }

    /// Ends the call that the current frame stands at. A record comes as the address of a temporary.
    pub(crate) fn deliver(&mut self, state: &mut State<'p>, value: Value, ty: TypeRef) -> Flow {
        let function = state.frame.function;
        let (pathlens_ir::Instruction::Call(call), _) =
            &function.blocks[state.frame.block.index()].instructions[state.frame.index]
        else {
            return Err(Halt::Gone);
        };
        let types = self.program.types(ty);
        match (call.result, types.scalar(ty.id), value) {
            (CallResult::Register(to), Some(scalar), Value::Bits(_) | Value::Pointer(_)) => {
                let wanted = function.registers[to.index()].ty;
                state.frame.registers[to.index()] =
                    if scalar == wanted { value } else { self.convert(state, value, scalar, wanted)? };
            }
            (CallResult::Register(to), ..) => state.frame.registers[to.index()] = Value::Unset,
            (result, None, Value::Pointer(temporary)) => {
                if let CallResult::Memory(address) = result {
                    let address = self.pointer(state, address)?;
                    self.copy_bytes(state, address, value, types.size(ty.id).unwrap_or(0))?;
                }
                state.memory.remove(temporary.object);
            }
            _ => {}
        }
        state.frame.has_chosen_callee = false;
        state.frame.index += 1;
        Ok(())
    }

    pub(crate) fn result_type(&self, function: SymbolRef) -> TypeRef {
        let ty = self.program.type_of(function);
        self.program.types(ty).signature(ty.id).map_or(ty, |signature| ty.with(signature.returns))
    }

    pub(super) fn start_arguments(&mut self, state: &mut State<'p>, list: Value) -> Flow {
        // The extra arguments of the function under analysis are inputs.
        let arguments =
            state.frame.extra_arguments.map_or(Value::ZERO, |arguments| Pointer::to(arguments).into());
        self.store(state, list, arguments, POINTER)
    }

    pub(super) fn next_argument(&mut self, state: &mut State<'p>, list: Value, ty: Scalar) -> Flow<Value> {
        let object = self.live_object(state, list)?.object;
        let next = if self.inputs.is_input(object) { Value::ZERO } else { self.load(state, list, POINTER)? };
        let Value::Pointer(next @ Pointer { object: crate::value::ObjectId::Made(_), .. }) = next else {
            let label = self.next_answer(state, &Label::outside("va_arg()"));
            // What is left of the list is part of the outcome, if it is handed on.
            if let (Some(_), Route::Answer(_, taken)) = (&self.twin, label.input.route()) {
                self.store(state, list, Bits::Known((*taken).into()).into(), POINTER)?;
            }
            return self.environment_input(state, &label, ty, "it takes a variable number of arguments");
        };
        let value = self.load(state, next.into(), Access { ty, ..POINTER })?;
        let after = self.terms.advance(next, Bits::Known(ARGUMENT_SIZE));
        self.store(state, list, after.into(), POINTER)?;
        Ok(value)
    }
}
