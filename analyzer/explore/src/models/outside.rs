//! Calls with neither a body nor a model, and other answers from outside. A call returns an input, may
//! write through its non-const pointers, and is part of the outcome.

use pathlens_ir::{CLOBBERS_MEMORY, CallResult, Name, Scalar, Type, TypeRef};

use super::Site;
use crate::Root;
use crate::inputs::{Kind, Provenance};
use crate::machine::{Flow, Halt, Machine};
use crate::memory::{Cell, Content, Extent, LARGEST_OBJECT, is_within_reach};
use crate::state::{Argument, CallRecord, State, is_barrier};
use crate::value::{Bits, ObjectId, Pointer, Value};

/// What a call may write through its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Writes {
    Nothing,
    Anything,
    /// This many bytes, through this argument.
    Only {
        argument: usize,
        size: u64,
    },
}

/// The bytes that a call may write through one argument.
struct Output {
    argument: usize,
    object: ObjectId,
    start: i64,
    end: i64,
    element: TypeRef,
}

impl<'p> Machine<'p> {
    pub(super) fn outside(&mut self, state: &mut State<'p>, site: &Site, writes: Writes) -> Flow<Value> {
        let mut outputs = vec![];
        for (argument, (value, ty)) in site.arguments.iter().enumerate() {
            self.check_not_freed(state, *value)?;
            match writes {
                Writes::Anything => outputs.extend(self.output(state, argument, *value, *ty, None)?),
                Writes::Only { argument: only, size } if only == argument => {
                    outputs.extend(self.output(state, argument, *value, *ty, Some(size))?);
                }
                _ => {}
            }
        }
        if writes == Writes::Anything {
            let is_library = self.is_library(site.name);
            let may_be_kept = |ty: TypeRef| {
                let types = self.program.types(ty);
                let is_text = |id| {
                    types.is_plain_char(id) && (types.qualifiers(id).constant || site.name.ends_with("scanf"))
                };
                !(is_library && types.pointee(ty.id).is_some_and(is_text))
            };
            let kept: Vec<_> =
                site.arguments.iter().filter(|(_, ty)| may_be_kept(*ty)).map(|(value, _)| *value).collect();
            self.escape(state, kept);
        }
        let name = self.next_answer(state, &format!("{}()", site.name));
        if writes != Writes::Nothing || site.call.result != CallResult::Ignored {
            self.forget_errno(state, &name);
        }
        let arguments = site.arguments.iter().map(|(value, ty)| self.passed(state, *value, *ty)).collect();
        let mut record = CallRecord {
            is_write: false,
            callee: site.name.into(),
            signature: site.signature,
            arguments,
            answers: vec![],
        };
        for Output { argument, object, start, end, element } in outputs {
            let root = Root::CallOutput { call: 0, argument, element };
            let source = self.variable_object(
                &format!("{name}.arg{}", argument + 1),
                root,
                element,
                Provenance::Outside,
            );
            self.put(
                state,
                object,
                Cell { start, end, content: Content::Initial { object: source, offset: 0 } },
            );
            record.answers.push(source);
        }
        let mut result = Value::Unset;
        if site.call.result != CallResult::Ignored && !site.never_returns {
            let ty = self.returns(site);
            let source = self.variable_object(&name, Root::CallResult(0), ty, Provenance::Outside);
            result = self.take_input(state, source, ty);
            record.answers.push(source);
        }
        state.world_mut().calls.push(record.into());
        if site.never_returns { Err(Halt::Exited(None)) } else { Ok(result) }
    }

    /// Gives a global other contents, which are inputs under this name.
    pub(crate) fn forget_contents(&mut self, state: &mut State<'p>, object: ObjectId, name: &str) {
        let Some(ty) = self.inputs.object(object).map(|shared| shared.element) else { return };
        let end = self.program.types(ty).size(ty.id).unwrap_or(0) as i64;
        let source = self.variable_object(name, Root::Environment, ty, Provenance::State);
        self.block_mut(state, object);
        self.put(
            state,
            object,
            Cell { start: 0, end, content: Content::Initial { object: source, offset: 0 } },
        );
    }

    /// Inline assembly is a call to the outside. The front end names it after its text and its clobbers.
    pub(super) fn assembly(&mut self, state: &mut State<'p>, site: &Site) -> Flow<Value> {
        let result = self.outside(state, site, Writes::Anything)?;
        if !is_barrier(site.name) || !site.arguments.is_empty() {
            state.world_mut().caveat.get_or_insert_with(|| "it runs inline assembly".into());
        }
        self.assumptions.insert("inline assembly changes only what it declares".into());
        for object in state.memory.ids().into_iter().filter(|_| site.name.ends_with(CLOBBERS_MEMORY)) {
            // What the path wrote stays, since it is part of the outcome.
            let is_only_read = state
                .memory
                .get(object)
                .is_some_and(|block| !block.written.all().iter().any(|cell| self.is_own_write(state, cell)));
            let global = self
                .inputs
                .object(object)
                .filter(|shared| matches!(shared.kind, Kind::Variable(Root::Global(_))));
            let holds_number =
                |ty: TypeRef| self.program.types(ty).scalar(ty.id).is_some_and(|ty| ty != Scalar::Pointer);
            if let Some(name) =
                global.filter(|it| is_only_read && holds_number(it.element)).map(|it| it.name.clone())
            {
                let name = self.next_answer(state, &format!("{name}#barrier"));
                self.forget_contents(state, object, &name);
                state.world_mut().caveat.get_or_insert_with(|| "a global may change at a barrier".into());
            }
        }
        Ok(result)
    }

    /// Whether a system header declares a function.
    pub(crate) fn is_library(&self, name: &str) -> bool {
        let at = self.program.find(name);
        at.is_some_and(|at| self.program.unit(at).file(self.program.symbol(at).span.file).is_system)
    }

    /// A name for the next of the outside's answers to one question: `read()`, then `read()#2`.
    pub(crate) fn next_answer(&mut self, state: &mut State<'p>, question: &str) -> String {
        let answers = &mut state.world_mut().answers;
        match answers.iter_mut().find(|(known, _)| &**known == question) {
            Some((_, count)) => {
                *count += 1;
                format!("{question}#{count}")
            }
            None => {
                answers.push((Name::from(question), 1));
                question.to_owned()
            }
        }
    }

    /// A fresh input that no test can supply, for the reason given.
    pub(crate) fn environment_input(
        &mut self,
        state: &mut State<'p>,
        name: &str,
        ty: Scalar,
        caveat: &str,
    ) -> Flow<Value> {
        let declared =
            self.type_for(state, ty).ok_or_else(|| Halt::unsupported(&format!("the type of `{name}`")))?;
        let object = self.variable_object(name, Root::Environment, declared, Provenance::Outside);
        state.world_mut().caveat.get_or_insert_with(|| caveat.into());
        Ok(self.take_input(state, object, declared))
    }

    /// A type of the running unit that is this scalar.
    pub(crate) fn type_for(&self, state: &State<'p>, ty: Scalar) -> Option<TypeRef> {
        let unit = state.frame.unit;
        let types = &self.program.units()[unit as usize].types;
        let suits = |id: &pathlens_ir::TypeId| match &types[*id] {
            Type::Pointer(to) => {
                ty == Scalar::Pointer && (types.is_plain_char(*to) || *types.bare(*to) == Type::Void)
            }
            Type::Int { .. } | Type::Float { .. } | Type::Bool => {
                types.scalar(*id) == Some(ty) && !types.is_plain_char(*id)
            }
            _ => false,
        };
        types.ids().find(suits).map(|id| TypeRef { unit, id })
    }

    fn check_not_freed(&mut self, state: &mut State<'p>, value: Value) -> Flow {
        match self.resolve(state, value) {
            Value::Pointer(pointer)
                if state.memory.get(pointer.object).is_some_and(|block| block.freed == Bits::TRUE) =>
            {
                if self.is_null(state, pointer.object) == Bits::TRUE {
                    Ok(())
                } else {
                    self.live_object(state, value).map(drop)
                }
            }
            _ => Ok(()),
        }
    }

    fn output(
        &mut self,
        state: &mut State<'p>,
        argument: usize,
        value: Value,
        ty: TypeRef,
        size: Option<u64>,
    ) -> Flow<Option<Output>> {
        let types = self.program.types(ty);
        let Some(pointee) = types.pointee(ty.id).filter(|pointee| !types.qualifiers(*pointee).constant)
        else {
            return Ok(None);
        };
        let Value::Pointer(pointer) = self.resolve(state, value) else { return Ok(None) };
        let is_opaque = match types.bare(pointee) {
            Type::Function(_) => true,
            Type::Record(_) => types
                .record(pointee)
                .is_some_and(|record| record.layout.is_none() || record.tag.as_deref() == Some("_IO_FILE")),
            _ => false,
        };
        let is_fixed = matches!(
            self.inputs.object(pointer.object).map(|shared| &shared.kind),
            Some(Kind::Function(_) | Kind::Constant { is_writable: false, .. })
        );
        if is_opaque
            || is_fixed
            || self.is_callback(pointer.object)
            || self.is_null(state, pointer.object) == Bits::TRUE
        {
            return Ok(None);
        }
        let start = self.settle(state, pointer.offset)?;
        if !is_within_reach(start) {
            return Ok(None);
        }
        let Some((extent, held)) =
            self.block_mut(state, pointer.object).map(|block| (block.extent, block.element))
        else {
            return Ok(None);
        };
        let (element, span) = self.span_at(held, start, ty.with(pointee));
        let stride = self.program.types(element).size(element.id);
        let span = match (size.or(span), extent) {
            (Some(span), _) => span,
            (None, Extent::Sized(Bits::Known(total))) => total.saturating_sub(start as u64),
            (None, Extent::Sized(_) | Extent::Counted { .. }) => LARGEST_OBJECT,
            // Behind a bare `void *` there is nothing that the function could read.
            (None, Extent::Unknown | Extent::Terminated) => match stride {
                Some(1) => LARGEST_OBJECT,
                Some(stride) => stride,
                None => self.stride_of(state, pointer.object),
            },
        };
        Ok(Some(Output {
            argument,
            object: pointer.object,
            start,
            end: start.saturating_add_unsigned(span),
            element,
        }))
    }

    /// What a pointer to `pointee` at an offset of an object covers: its elements, and its bytes if it
    /// lies in a member. A callee that is given one member is taken to leave the others alone.
    pub(crate) fn span_at(
        &self,
        held: Option<TypeRef>,
        mut offset: i64,
        pointee: TypeRef,
    ) -> (TypeRef, Option<u64>) {
        let wanted = self.program.types(pointee).size(pointee.id);
        let is_record = self.program.types(pointee).record(pointee.id).is_some();
        let Some(mut ty) = held.filter(|_| !is_record) else {
            return (pointee, wanted.filter(|_| is_record));
        };
        let types = self.program.types(ty);
        let mut span = None;
        offset = offset.rem_euclid(types.size(ty.id).unwrap_or(1).max(1) as i64);
        loop {
            match types.bare(ty.id) {
                Type::Array { element, .. } => {
                    offset %= types.size(*element).unwrap_or(1).max(1) as i64;
                    ty = ty.with(*element);
                }
                Type::Record(record) if wanted.is_some() || offset > 0 => {
                    let mut fields = types.records[record.index()].fields.iter().rev();
                    let Some(field) = fields.find(|field| field.offset as i64 <= offset) else {
                        return (pointee, span);
                    };
                    offset -= field.offset as i64;
                    span = types.size(field.ty).map(|size| size.saturating_sub(offset as u64));
                    ty = ty.with(field.ty);
                }
                _ => return (if wanted.is_some() { pointee } else { ty }, span),
            }
        }
    }

    /// An argument as the outcome records it. A local is gone by the end of the path, so it is read now.
    fn passed(&mut self, state: &mut State<'p>, value: Value, ty: TypeRef) -> Argument {
        const MOST_BYTES: u64 = 256;
        let mut contents = vec![];
        if let Value::Pointer(Pointer { object, offset: Bits::Known(start) }) = self.resolve(state, value)
            && is_within_reach(start as i64)
        {
            let types = self.program.types(ty);
            let target = types.pointee(ty.id).unwrap_or(ty.id);
            let size = types.size(target).filter(|size| *size > 1).unwrap_or(MOST_BYTES).min(MOST_BYTES);
            for at in (start as i64..).take(size as usize) {
                let cell =
                    state.memory.get(object).and_then(|block| block.written.within(at, at + 1).first());
                let byte = match cell.map(|cell| cell.content) {
                    None | Some(Content::Value { value: Value::Pointer(_), .. }) => Value::Unset,
                    Some(Content::Initial { object, .. }) if self.inputs.is_input(object) => Value::Unset,
                    Some(_) => self.read(state, object, at, super::BYTE),
                };
                contents.push(if let Value::Bits(byte) = byte { Some(byte) } else { None });
                if byte == Value::ZERO && types.is_plain_char(target) {
                    break;
                }
            }
            contents.truncate(contents.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
            contents.shrink_to_fit();
        }
        let exposed = if self.twin.is_some() { self.exposed(state, value, ty) } else { vec![] };
        Argument { value, ty, contents, exposed }
    }
}
