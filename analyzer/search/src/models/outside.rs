//! Calls with neither a body nor a model. A call returns an input, may write through the pointers that its
//! declaration and the library's table allow, and is part of the outcome.

use pathlens_flow::{Effects, Span};
use pathlens_ir::{ASSEMBLY, CLOBBERS_MEMORY, CallResult, FENCE, Purity, Scalar, Type, TypeRef};
use pathlens_solver::BinaryOp;

use super::Site;
use crate::inputs::{Kind, Label, Provenance, Shared};
use crate::machine::{Flow, Halt, Machine};
use crate::memory::{Cell, Content, Extent, LARGEST_OBJECT, is_within_reach};
use crate::state::{Argument, CallRecord, Contact, State, is_barrier};
use crate::value::{Bits, Calculator, OFFSET_BITS, ObjectId, Pointer, Value};
use crate::{Input, Root, Route};

/// The library's functions whose every result is one that the world can bring about.
const RETURN_INPUT: &[&str] = &[
    "read",
    "recv",
    "fread",
    "getchar",
    "getc",
    "fgetc",
    "getc_unlocked",
    "getchar_unlocked",
    "getenv",
    "secure_getenv",
];
/// The same, for what they write.
const WRITE_INPUT: &[&str] = &["read", "pread", "recv", "fread", "fgets", "scanf", "fscanf"];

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
        let effects = self.effects_of(site);
        let mut outputs = vec![];
        for (argument, ((value, ty), used)) in site.arguments.iter().zip(&effects.arguments).enumerate() {
            self.check_not_freed(state, *value)?;
            self.rule_out_member_of_null(state, *value, *ty)?;
            let size = match writes {
                Writes::Anything if used.writes => match self.bytes_in(state, site, argument, used.span) {
                    Some(Bits::Known(size)) => Some(size.min(LARGEST_OBJECT)),
                    _ => None,
                },
                Writes::Only { argument: only, size } if only == argument => Some(size),
                _ => continue,
            };
            outputs.extend(self.output(state, argument, *value, *ty, size)?);
        }
        let callee = self.callee_of(site);
        let earlier = self.same_query(state, site, &callee, &effects);
        let call = earlier.unwrap_or_else(|| self.next_answer(state, &callee));
        // Other libraries than C's are taken to copy the strings that they are given, too.
        let is_copied = |ty: TypeRef| {
            let types = self.program.types(ty);
            let is_text = |id| types.is_plain_char(id) && types.qualifiers(id).constant;
            types.pointee(ty.id).is_some_and(is_text) && self.is_library(site.name)
        };
        let kept =
            site.arguments.iter().zip(&effects.arguments).filter(|((_, ty), it)| it.keeps && !is_copied(*ty));
        let kept: Vec<_> = kept.map(|((value, _), _)| *value).collect();
        self.escape(state, kept);

        let mut record = CallRecord {
            kind: if effects.purity == Purity::Impure { Contact::Call } else { Contact::Query },
            subject: callee.input,
            callee: site.name.into(),
            signature: site.signature,
            arguments: site.arguments.iter().map(|(value, ty)| self.passed(state, *value, *ty)).collect(),
            answers: vec![],
            visit: None,
        };
        let handed = self.hand_out(state, site, &call, &effects);
        record.visit = self.visit(state, site, &call, effects);
        let mut result = Value::Unset;
        let provenance = |receives: &[&str]| match receives
            .contains(&site.name.trim_start_matches("__isoc99_"))
            && self.is_library(site.name)
        {
            true => Provenance::Received,
            false => Provenance::Outside,
        };
        let [of_result, of_outputs] = [RETURN_INPUT, WRITE_INPUT].map(provenance);

        if site.call.result != CallResult::Ignored && !site.never_returns {
            let ty = self.returns(site);
            let source = self.variable_object(&call, Root::CallResult(0), ty, of_result);
            result = self.take_input(state, source, ty);
            record.answers.push(source);
        }
        let is_plain = record.kind == Contact::Call && !site.name.starts_with(ASSEMBLY) && site.name != FENCE;
        self.let_meddle(state, &record);
        let mut written = vec![];
        for Output { argument, object, start, end, element } in outputs {
            let label = call.then(|call| Route::Argument(call, argument), &format!(".arg{}", argument + 1));
            let kind = Kind::Variable(Root::CallOutput { call: 0, argument, element });
            let (types, pointer) =
                (self.program.types(site.arguments[argument].1), site.arguments[argument].1);
            let is_raw = self.is_raw(pointer.with(types.pointee(pointer.id).unwrap_or(pointer.id)));
            let source =
                Shared { is_indexed: true, is_raw, ..Shared::new(&label, kind, element, of_outputs) };
            let source = self.known_or_new(source);
            record.answers.push(source);
            written
                .push((object, Cell { start, end, content: Content::Initial { object: source, offset: 0 } }));
        }

        state.world_mut().calls.push(record.into());
        written.into_iter().for_each(|(object, cell)| self.put(state, object, cell));
        handed.into_iter().for_each(|object| self.let_fill(state, object, &call));
        if is_plain {
            self.let_call_back(state, site, &call);
            self.forget_errno(state, &call);
        }
        if site.never_returns { Err(Halt::Exited(None)) } else { Ok(result) }
    }

    fn effects_of(&self, site: &Site) -> Effects {
        let types: Vec<_> = site.arguments.iter().map(|(_, ty)| *ty).collect();
        let own = Effects::of_call(self.program, site.declaration, &types);
        // What either version says of a function holds for both.
        let other = self.twin.as_ref().map(|twin| twin.other().request.program);
        let declared = other.and_then(|it| Some(it.symbol(it.find(site.name)?).attributes.purity));
        match declared.filter(|purity| *purity > own.purity) {
            Some(purity) => own.with_purity(purity),
            None => own,
        }
    }

    fn callee_of(&self, site: &Site) -> Label {
        let pointer = site.pointer.and_then(|object| self.inputs.object(object));
        let input = pointer.map_or_else(|| Input::outside(site.name), |shared| shared.input.clone());
        Label { input, name: format!("{}()", site.name) }
    }

    /// The size of a span behind an argument, if the types or the other arguments give it.
    pub(crate) fn bytes_in(
        &mut self,
        state: &State<'p>,
        site: &Site,
        argument: usize,
        span: Span,
    ) -> Option<Bits> {
        let (_, pointer) = site.arguments[argument];
        let types = self.program.types(pointer);
        let stride = types.size(types.pointee(pointer.id)?);
        let factors = match span {
            Span::Element => return stride.map(Bits::Known),
            Span::Counted(count, size) => [Some(count), size],
            _ => return None,
        };
        let mut size = Bits::Known(stride.unwrap_or(1));
        for factor in factors.into_iter().flatten() {
            let (Value::Bits(factor), ty) = *site.arguments.get(factor)? else { return None };
            let factor = self.terms.cast(
                factor,
                self.width(self.program.types(ty).scalar(ty.id)?),
                OFFSET_BITS,
                false,
            );
            size = self.terms.on_offsets(BinaryOp::Mul, size, factor);
        }
        Some(self.simplify(state, size))
    }

    /// Inline assembly is a call to the outside. The front end names it after its text and its clobbers.
    pub(super) fn assembly(&mut self, state: &mut State<'p>, site: &Site) -> Flow<Value> {
        let result = self.outside(state, site, Writes::Anything)?;
        if !is_barrier(site.name) || !site.arguments.is_empty() {
            state.world_mut().caveat.get_or_insert_with(|| "it runs inline assembly".into());
        }
        self.assumptions.insert("inline assembly changes only what it declares".into());
        // A comparison has its own way to let memory change.
        let clobbers = site.name.ends_with(CLOBBERS_MEMORY) && self.twin.is_none();
        for object in state.memory.ids().into_iter().filter(|_| clobbers) {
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
            if let Some(name) = global.filter(|it| is_only_read && holds_number(it.element)).map(|it| Label {
                input: Route::Changed(it.input.clone(), vec![Input::outside("a barrier")]).into(),
                name: format!("{}#barrier", it.name),
            }) {
                let label = self.next_answer(state, &name);
                self.forget_contents(state, object, &label);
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

    /// `&p->member` is undefined for null, so a comparison leaves out the inputs on which the earlier version passes it.
    fn rule_out_member_of_null(&mut self, state: &mut State<'p>, value: Value, ty: TypeRef) -> Flow {
        let types = self.program.types(ty);
        // The first member has no offset, so only its type shows it.
        let is_number =
            types.pointee(ty.id).is_some_and(|to| types.scalar(to).is_some() && types.size(to) > Some(1));
        let is_record = |object| {
            let element = self.inputs.pointee(object).map(|shared| shared.element);
            element.is_some_and(|it| self.program.types(it).record(it.id).is_some())
        };
        let is_first = is_number && matches!(value, Value::Pointer(to) if is_record(to.object));
        match self.resolve(state, value) {
            Value::Pointer(to) if self.is_earlier_twin() && (is_first || to.offset != Bits::Known(0)) => {
                let null = self.is_null(state, to.object);
                let exists = self.terms.negate(null);
                self.assume(state, exists)
            }
            _ => Ok(()),
        }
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
        let Some(pointee) = types.pointee(ty.id) else {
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
    /// lies in a member. A search takes a callee that is given one member to leave the others alone.
    pub(crate) fn span_at(
        &self,
        held: Option<TypeRef>,
        mut offset: i64,
        pointee: TypeRef,
    ) -> (TypeRef, Option<u64>) {
        let wanted = self.program.types(pointee).size(pointee.id);
        let is_record = self.program.types(pointee).record(pointee.id).is_some();
        let Some(mut ty) = held else { return (pointee, wanted.filter(|_| is_record)) };
        let types = self.program.types(ty);
        let mut span = None;
        offset = offset.rem_euclid(types.size(ty.id).unwrap_or(1).max(1) as i64);
        let mut is_element = false;
        loop {
            match types.bare(ty.id) {
                _ if is_record
                    && self.layouts.key(ty) == self.layouts.key(pointee)
                    && types.record(ty.id).is_some() =>
                {
                    return (pointee, if is_element { span } else { wanted });
                }
                Type::Array { element, .. } => {
                    is_element = true;
                    offset %= types.size(*element).unwrap_or(1).max(1) as i64;
                    ty = ty.with(*element);
                }
                Type::Record(record) if wanted.is_some() || offset > 0 => {
                    let mut fields = types.records[record.index()].fields.iter().rev();
                    let Some(field) = fields.find(|field| field.offset as i64 <= offset) else {
                        return (pointee, span);
                    };
                    offset -= field.offset as i64;
                    is_element = false;
                    span = types.size(field.ty).map(|size| size.saturating_sub(offset as u64));
                    ty = ty.with(field.ty);
                }
                _ if is_record => return (pointee, wanted),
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
        Argument { value, ty, contents }
    }
}
