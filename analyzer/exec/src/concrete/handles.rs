//! The streams, descriptors and blocks that calls to the library have handed out.
//!
//! Two descriptors may have one number by chance, so what is wrong with one is only suspected, and the run goes on.

use pathlens_flow::{Handling, handling};
use pathlens_ir::{Scalar, TypeRef};

use super::library::Request;
use super::memory::split;
use super::{End, Engine, Flow};
use crate::FaultKind;
use crate::models::int;
use crate::run::handles::FIRST_OWN_DESCRIPTOR;
use crate::value::{POINTER, plain_access};

#[derive(Clone, Copy)]
pub(super) struct Handle {
    /// An address or a descriptor.
    pub value: u64,
    /// The call that opened it, and what losing it is, while it is the function's to release.
    pub duty: Option<(u32, FaultKind)>,
    is_closed: bool,
}

impl Handle {
    pub(super) fn is_descriptor(&self) -> bool {
        split(self.value).0 == 0
    }
}

impl<'p> Engine<'p> {
    /// Before a call to the outside: refuses what was closed, and gives up what the callee may keep.
    pub(super) fn pass_handles(&mut self, name: &str, arguments: &[u64], types: &[TypeRef]) -> Flow {
        if self.outside.handles.is_empty() {
            return Ok(());
        }
        let Some(Handling { closes, adopts, takes_descriptor, .. }) = handling(name) else {
            let leads_on = arguments.iter().any(|it| split(*it).0 != 0);
            self.give_up_handles(|value| leads_on || arguments.contains(&value));
            return Ok(());
        };
        for (position, (value, ty)) in arguments.iter().zip(types).enumerate() {
            let own = self.outside.handles.iter().filter(|it| it.value == *value);
            if own.map(|it| it.is_closed).min() != Some(true) {
                continue;
            }
            let kind = if closes { FaultKind::DoubleFree } else { FaultKind::UseAfterFree };
            if self.program.types(*ty).scalar(ty.id) == Some(Scalar::Pointer) {
                forbid_stream(*value, kind)?;
            } else if position == 0 && takes_descriptor && *value <= self.largest_descriptor() {
                self.suspected.get_or_insert((self.stack.at, kind));
            }
        }
        if adopts || matches!(name, "fileno" | "dirfd" | "fcntl") {
            self.give_up_handles(|value| arguments.contains(&value));
        }
        Ok(())
    }

    /// After a call to the library: notes what it opened and closed.
    pub(super) fn note_handles(&mut self, request: &Request<'_, 'p>, returns: TypeRef, result: u64) -> Flow {
        let Some(handling) = handling(request.name) else { return Ok(()) };
        let number = plain_access(int(&self.inputs.vm));
        let has_succeeded = result == 0 || request.site.call.result == pathlens_ir::CallResult::Ignored;
        let is_pointer = self.program.types(returns).scalar(returns.id) == Some(Scalar::Pointer);
        match (request.name.trim_end_matches("64"), request.arguments) {
            (_, &[value, ..]) if handling.closes && (has_succeeded || split(value).0 != 0) => {
                self.close(value)
            }
            _ if handling.opens && (result != 0 || !is_pointer) => self.open(result, FaultKind::ResourceLeak),
            ("pipe" | "pipe2", &[pair, ..]) | ("socketpair", &[_, _, _, pair]) if has_succeeded => {
                for place in [pair, pair + self.inputs.vm.size_of(number.ty)] {
                    let descriptor = self.load(place, number)?;
                    self.open(descriptor, FaultKind::ResourceLeak);
                }
            }
            ("dup2" | "dup3", &[_, target, ..]) => self.outside.handles.retain(|it| it.value != target),
            ("realpath", [_, 0])
            | ("getcwd", [0, _])
            | ("canonicalize_file_name" | "get_current_dir_name", _) => {
                self.open(result, FaultKind::MemoryLeak)
            }
            ("getline" | "getdelim", &[place, ..]) => {
                // It takes over the line that it is given, which is mostly the one that it gave before.
                self.outside.handles.retain(|it| !matches!(it.duty, Some((_, FaultKind::MemoryLeak))));
                let line = self.load(place, POINTER)?;
                self.open(line, FaultKind::MemoryLeak);
            }
            _ => {}
        }
        Ok(())
    }

    fn open(&mut self, value: u64, kind: FaultKind) {
        let is_own =
            split(value).0 != 0 || (FIRST_OWN_DESCRIPTOR..=self.largest_descriptor()).contains(&value);
        self.outside.handles.push(Handle {
            value,
            duty: is_own.then_some((self.stack.at, kind)),
            is_closed: false,
        });
    }

    fn largest_descriptor(&self) -> u64 {
        u64::MAX >> (65 - self.program.target().int.bits())
    }

    fn close(&mut self, value: u64) {
        let closed = Handle { value, duty: None, is_closed: true };
        match self.outside.handles.iter_mut().find(|it| it.value == value && !it.is_closed) {
            Some(handle) => *handle = closed,
            None => self.outside.handles.push(closed),
        }
    }

    fn give_up_handles(&mut self, is_given: impl Fn(u64) -> bool) {
        self.outside.handles.iter_mut().filter(|it| is_given(it.value)).for_each(|it| it.duty = None);
    }
}

fn forbid_stream(stream: u64, kind: FaultKind) -> Flow {
    if split(stream).0 == 0 { Ok(()) } else { Err(End::Fault(kind)) }
}
