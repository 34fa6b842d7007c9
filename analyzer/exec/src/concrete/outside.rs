//! Calls with neither a body nor a model. The sample says what each returns and writes.

use std::hash::BuildHasher;
use std::rc::Rc;

use pathlens_flow::{Effects, Span, handling};
use pathlens_ir::{Access, CallResult, Purity, Scalar, Type, TypeRef};
use pathlens_solver::to_signed;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::code::UNSET;
use super::handles::Handle;
use super::inputs::object_of;
use super::library::Request;
use super::memory::{Life, Mark, NO_LIMIT, SHARED, address_of, split};
use super::sample::{Source, number_in};
use super::{End, Engine, Flow, Key, Read, Reading};
use crate::inputs::Provenance;
use crate::memory::access::Intent;
use crate::memory::outside::answers::type_for;
use crate::models::outside::{is_opaque, output_object, span_at};
use crate::run::frames::EXTRA_ARGUMENT;
use crate::tree::trail::mix;
use crate::{Label, Root, Route, price};

/// How much a call writes where nothing says, and how much of a text that it is given counts in the outcome.
const USUAL_SIZE: u64 = 64;
const LARGEST_OUTPUT: u64 = 1 << 13;
const MOST_POINTERS: usize = 32;
/// In place of an argument's position.
const RESULT: usize = usize::MAX;

#[derive(Default)]
pub(super) struct Outside {
    /// By the call and the callee.
    callees: FxHashMap<(u32, u64), Rc<Callee>>,
    /// By the callee, the number of its call, and the argument: the input that stands for what it gives.
    answers: FxHashMap<(Key, u32, usize), u64>,
    counts: Vec<(Key, u32)>,
    /// The same for extra arguments, by their number and type.
    extras: FxHashMap<(u32, Scalar), Flow<u64>>,
    extra_count: u32,
    pub handles: Vec<Handle>,
    /// A hash of this run's calls.
    pub calls: u64,
}

struct Callee {
    label: Label,
    key: Key,
    effects: Effects,
    types: Vec<TypeRef>,
    returns: TypeRef,
    never_returns: bool,
}

impl Outside {
    pub(super) fn reset(&mut self) {
        self.counts.clear();
        self.handles.clear();
        (self.calls, self.extra_count) = (0, 0);
    }

    pub(super) fn has_been_asked(&self) -> bool {
        !self.counts.is_empty() || self.extra_count > 0
    }

    pub(super) fn count_of(&self, callee: Key) -> u32 {
        self.counts.iter().find(|(key, _)| *key == callee).map_or(0, |(_, count)| *count)
    }

    fn count(&mut self, callee: Key) -> u32 {
        match self.counts.iter_mut().find(|(key, _)| *key == callee) {
            Some((_, count)) => *count += 1,
            None => self.counts.push((callee, 1)),
        }
        self.count_of(callee)
    }
}

impl<'p> Engine<'p> {
    pub(super) fn call_outside(&mut self, request: &Request<'_, 'p>, is_library: bool) -> Flow<u64> {
        let (callee, name) = (self.callee(request, is_library)?, if is_library { request.name } else { "" });
        let count = self.outside.count(callee.key);
        // Each call is an entry in a test, and takes a symbolic run long.
        (self.work, self.coverage.steps) = (self.work + 1, self.coverage.steps + 200);
        self.note_call(&callee, request.arguments);
        self.pass_handles(name, request.arguments, &callee.types)?;
        let is_fatal = matches!(
            (name, request.arguments),
            ("abort", _) | ("error" | "error_at_line", [1..=u64::MAX, ..])
        );
        if callee.never_returns || is_fatal {
            self.stack.result = UNSET;
            return Err(End::Exited);
        }
        let is_used = request.site.call.result != CallResult::Ignored;
        if let ("fgets", &[line, size, ..]) = (name, request.arguments) {
            return self.read_line(&callee, count, [line, size], is_used);
        }
        // A stream that is not even kept is lost all the same.
        let opens = handling(name).is_some_and(|it| it.opens);
        let result = if is_used || opens { self.result(&callee, count)? } else { UNSET };
        if is_used && !self.is_possible(name, &callee, request.arguments, result) {
            return Err(End::Invalid);
        }
        for (position, used) in
            callee.effects.arguments.iter().enumerate().filter(|(at, _)| request.arguments[*at] >> 32 != 0)
        {
            let pointer = request.arguments[position];
            if let Some(object) = self.memory.objects.get_mut(split(pointer).0).filter(|_| used.keeps) {
                object.has_escaped = true;
            }
            if !is_library || used.behind.writes || name == "preadv" {
                self.set_what_it_leads_to(pointer);
            }
            if used.writes {
                let factor = |at: usize| request.arguments.get(at).copied().unwrap_or(1);
                let elements = if let Span::Counted(count, size) = used.span {
                    Some(factor(count).saturating_mul(size.map_or(1, factor)))
                } else {
                    None
                };
                self.output(
                    &callee,
                    (count, position),
                    pointer,
                    elements.or((used.span == Span::Element).then_some(1)),
                )?;
            }
        }
        if is_library {
            self.note_handles(request, callee.returns, result)?;
        }
        self.set_errno(0).map(|()| result)
    }

    /// The next of those that the function under analysis was given.
    pub(super) fn extra_argument(&mut self, access: Access) -> Flow<u64> {
        self.outside.extra_count += 1;
        let (inputs, count) = (&mut self.inputs, self.outside.extra_count);
        let input = self.outside.extras.entry((count, access.ty)).or_insert_with(|| {
            let declared = type_for(&inputs.vm, &inputs.state, access.ty).ok_or(End::Unsupported)?;
            address_of(inputs.vm.variable_object(
                &Label::outside(EXTRA_ARGUMENT).answer(count),
                Root::Environment,
                declared,
                Provenance::Outside,
            ))
        });
        let input = (*input)?;
        self.load(input, access)
    }

    fn callee(&mut self, request: &Request<'_, 'p>, is_library: bool) -> Flow<Rc<Callee>> {
        if let Some(known) = self.outside.callees.get(&(self.stack.at, request.callee)) {
            return Ok(known.clone());
        }
        let pointer = self.inputs.vm.inputs.pointee(object_of(split(request.callee).0));
        let label = match pointer {
            Some(it) => Label { input: it.input.clone(), name: it.name.to_string() },
            None if request.name.is_empty() => return Err(End::Unsupported),
            None => Label::outside(request.name),
        };
        let (types, signature) =
            (request.types(), TypeRef { unit: request.site.unit, id: request.site.call.signature });
        let returns = signature
            .with(self.program.types(signature).signature(signature.id).ok_or(End::Unsupported)?.returns);
        let is_stream =
            is_library && matches!(request.name.trim_end_matches("_unlocked"), "getchar" | "getc" | "fgetc");
        let answers = label.input.then(|it| Route::Answer(it, 0));
        let key = match self.program.types(returns).scalar(returns.id) {
            _ if is_stream => self.inputs.define(&answers, Source::Stream, 1),
            Some(ty @ (Scalar::Int { bits: ..=64, .. } | Scalar::Float { bits: ..=64 })) => {
                self.inputs.define(&answers, Source::Answers(ty), self.inputs.vm.size_of(ty) as usize)
            }
            _ => self.inputs.key(&answers),
        };
        let declarations = [request.declaration, self.function_at(request.callee)];
        let never_returns =
            declarations.into_iter().flatten().any(|at| self.program.symbol(at).never_returns);
        let callee = Rc::new(Callee {
            label,
            key,
            effects: Effects::of_call(self.program, request.declaration, &types),
            types,
            returns,
            never_returns,
        });
        self.outside.callees.insert((self.stack.at, request.callee), callee.clone());
        Ok(callee)
    }

    fn note_call(&mut self, callee: &Callee, arguments: &[u64]) {
        let mut hash = FxBuildHasher.hash_one(&callee.label.input);
        for (argument, used) in arguments.iter().zip(&callee.effects.arguments) {
            let is_pointer = used.span != Span::Nothing
                || used.keeps
                || self.memory.objects.get(split(*argument).0).is_some() && argument >> 32 != 0;
            let shown = (0..USUAL_SIZE)
                .take_while(|_| used.reads && used.span != Span::Nothing)
                .map(|at| argument.wrapping_add(at))
                .take_while(|at| !self.memory.holds_a_pointer(*at))
                .map_while(|at| self.memory.read::<1>(at));
            let bytes = shown
                .take_while(|byte| *byte != 0 || used.span != Span::Text)
                .fold(0u64, |all, byte| all.rotate_left(5) ^ byte);
            hash = mix(
                hash,
                if !is_pointer {
                    *argument
                } else if split(*argument).0 < SHARED {
                    split(*argument).1.into()
                } else {
                    bytes
                },
            );
        }
        if callee.effects.purity == Purity::Impure {
            self.outside.calls = mix(self.outside.calls, hash);
        }
    }

    fn result(&mut self, callee: &Callee, count: u32) -> Flow<u64> {
        let (key, index, types) = (callee.key, count as usize - 1, self.program.types(callee.returns));
        let gene = self.gene(key);
        let (source, stride) = (gene.source, gene.stride);
        if stride == 0 {
            let answer = self.input_for(callee, (count, RESULT), callee.returns)?;
            return self.take_input(answer, callee.returns);
        }
        let read =
            Read { key, offset: (index * stride) as u32, size: stride as u8, reading: Reading::Integer };
        if !self.inputs.reads.iter().rev().any(|it| it.key == key) {
            self.inputs.reads.push(Read { reading: Reading::Sequence, ..read });
        }
        let is_truth = *types.bare(callee.returns.id) == Type::Bool;
        let reading = if is_truth {
            Reading::Truth
        } else if matches!(source, Source::Answers(Scalar::Float { .. })) {
            Reading::Float
        } else {
            Reading::Integer
        };
        self.inputs.reads.push(Read { reading, ..read });
        let (end_of_file, part) = (self.as_int(-1), self.inputs.part(key));
        Ok(if source == Source::Stream && index >= part.len() {
            end_of_file
        } else {
            number_in(part, index * stride, stride) & if is_truth { 1 } else { u64::MAX }
        })
    }

    /// Whether a function of the library can return this.
    fn is_possible(&self, name: &str, callee: &Callee, arguments: &[u64], result: u64) -> bool {
        let most = match (name.trim_start_matches("__isoc99_"), arguments) {
            ("read" | "recv" | "write" | "send" | "fread" | "fwrite", [_, _, count, ..]) => *count,
            (
                "readlink" | "pread" | "pread64" | "recvfrom" | "epoll_wait" | "epoll_pwait",
                [_, _, count, ..],
            )
            | ("readlinkat", [_, _, _, count]) => *count,
            ("getline" | "getdelim", _) if result == 0 => return false,
            ("getline" | "getdelim", _) => i64::MAX as u64,
            ("fflush", _) => 0,
            ("putchar" | "putc" | "fputc", _) => u8::MAX.into(),
            ("rand" | "random" | "puts" | "fputs", _) => i32::MAX as u64,
            ("scanf" | "fscanf", _) => {
                arguments.len().saturating_sub(1 + usize::from(name.ends_with("fscanf"))) as u64
            }
            _ => return true,
        };
        let ty = self
            .program
            .types(callee.returns)
            .scalar(callee.returns.id)
            .filter(|it| it.is_signed() && !name.starts_with("rand"));
        result <= most || ty.is_some_and(|ty| to_signed(self.inputs.vm.width(ty), result.into()) == -1)
    }

    fn read_line(&mut self, callee: &Callee, count: u32, [line, size]: [u64; 2], may_end: bool) -> Flow<u64> {
        // Lines follow each other as the links of a list do.
        let end = self.inputs.define(&callee.label.answer(count).input.then(Route::IsNull), Source::Null, 0);
        if size == 0 || (may_end && self.inputs.is_at_end(end)) {
            return Ok(0);
        }
        self.output(callee, (count, 0), line, Some(size - 1))?;
        self.set_bytes(line.wrapping_add(size - 1), 0, 1).map(|()| line)
    }

    /// Lets a call write through one argument.
    fn output(
        &mut self,
        callee: &Callee,
        (count, position): (u32, usize),
        pointer: u64,
        elements: Option<u64>,
    ) -> Flow {
        let (ty, (number, offset)) = (callee.types[position], split(pointer));
        let types = self.program.types(ty);
        let Some(pointee) = types.pointee(ty.id) else { return Ok(()) };
        if is_opaque(types, pointee)
            || self.function_at(pointer).is_some()
            || self.inputs.vm.is_callback(object_of(number))
        {
            return Ok(());
        }
        self.reach(pointer, 0, Intent::Read)?;
        let own = self.memory.objects[number];
        let (element, span) = span_at(&self.inputs.vm, own.element, offset.into(), ty.with(pointee));
        let usual =
            self.program.types(element).size(element.id).filter(|size| *size > 1).unwrap_or(USUAL_SIZE);
        let rest = if own.size == NO_LIMIT || self.inputs.is_text(number) {
            usual
        } else {
            (own.size - offset).into()
        };
        let size = elements.map_or(span.unwrap_or(rest).min(LARGEST_OUTPUT), |it| {
            it.saturating_mul(types.size(pointee).unwrap_or(1))
        });
        self.work += price::CONCRETE_RUN;
        if size == 0 || own.life == Life::Constant {
            return Ok(());
        }
        let source = self.input_for(callee, (count, position), element)?;
        self.copy(pointer, source, size)?;
        if elements.is_none() {
            self.set_rest(number);
        }
        Ok(())
    }

    /// A call may also write through the pointers that it finds in an argument.
    fn set_what_it_leads_to(&mut self, pointer: u64) {
        let (number, step) = (split(pointer).0, self.inputs.vm.size_of(Scalar::Pointer) as usize);
        let Some(own) = self.memory.objects.get(number).copied().filter(|_| number >= SHARED) else { return };
        for at in (own.start as usize..).step_by(step).take((own.room as usize / step).min(MOST_POINTERS)) {
            if self.memory.marks[at] == Mark::POINTER {
                self.set_rest(split(self.pointer_at(at)).0);
            }
        }
    }

    /// Gives the unset bytes of a local or a block the value that a seed gives by default.
    fn set_rest(&mut self, number: usize) {
        let Some(own) =
            self.memory.objects.get_mut(number).filter(|it| number >= SHARED && it.life != Life::Ended)
        else {
            return;
        };
        own.rest = Mark::SET;
        let range = own.start as usize..(own.start + own.room) as usize;
        self.memory.moved += range.len() as u64;
        for at in range {
            if self.memory.marks[at] == Mark::UNSET {
                (self.memory.bytes[at], self.memory.marks[at]) = (0, Mark::SET);
            }
        }
    }

    /// The address of the input that stands for what a call returns, or writes through one argument.
    fn input_for(&mut self, callee: &Callee, (count, position): (u32, usize), element: TypeRef) -> Flow<u64> {
        if let Some(known) = self.outside.answers.get(&(callee.key, count, position)) {
            return Ok(*known);
        }
        let (vm, call) = (&mut self.inputs.vm, callee.label.answer(count));
        let object = match callee.types.get(position) {
            None => vm.variable_object(&call, Root::CallResult(0), element, Provenance::Outside),
            Some(ty) => {
                let label = call.then(|call| Route::Argument(call, position), &format!(".arg{position}"));
                output_object(vm, &label, (position, *ty), element, Provenance::Outside)
            }
        };
        self.work += price::CONCRETE_INPUT;
        Ok(*self.outside.answers.entry((callee.key, count, position)).or_insert(address_of(object)?))
    }
}
