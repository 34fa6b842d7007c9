//! What an outside call can see through its arguments, at the moment that it is made.

use pathlens_ir::{Definition, TypeRef};

use crate::CutReason;
use crate::inputs::Kind;
use crate::machine::Machine;
use crate::memory::{Content, Extent};
use crate::state::State;
use crate::value::{BYTE, Bits, ObjectId, Pointer, Value};

const MOST_BYTES: usize = 1024;

impl<'p> Machine<'p> {
    /// The bytes behind an argument, then those of the locals that they point to. A byte that the function
    /// has not written is `None`.
    pub(crate) fn exposed(&mut self, state: &mut State<'p>, value: Value, ty: TypeRef) -> Vec<Option<Bits>> {
        let Value::Pointer(Pointer { object, offset }) = self.resolve(state, value) else { return vec![] };
        let types = self.program.types(ty);
        let target = ty.with(types.pointee(ty.id).unwrap_or(ty.id));
        let is_text = types.is_plain_char(target.id);
        let block = state.memory.get(object).map(|block| block.element);
        let (start, span) = match self.simplify(state, offset) {
            Bits::Known(start) => {
                (start as i64, block.and_then(|held| self.span_at(held, start as i64, target).1))
            }
            Bits::Term(_) => (0, None),
        };
        let mut ranges =
            vec![(object, start, span.map_or(i64::MAX, |span| start.saturating_add_unsigned(span)))];
        let (mut bytes, mut next) = (vec![], 0);
        while let Some(&(object, start, end)) = ranges.get(next) {
            next += 1;
            let is_literal = is_text && self.literal_text(object).is_some();
            for at in start..end.min(self.written_end(state, object, is_literal)) {
                if bytes.len() >= MOST_BYTES {
                    self.record_cut(state, CutReason::InputSize);
                    return bytes;
                }
                let cell =
                    state.memory.get(object).and_then(|block| block.written.within(at, at + 1).first());
                let byte = match cell.map(|cell| cell.content) {
                    None if !is_literal => None,
                    Some(Content::Value {
                        value: Value::Pointer(Pointer { object: to @ ObjectId::Made(_), .. }),
                        ..
                    }) => {
                        if ranges.iter().all(|(known, ..)| *known != to) {
                            ranges.push((to, 0, i64::MAX));
                        }
                        None
                    }
                    _ => {
                        let byte = self.read(state, object, at, BYTE);
                        self.as_bits(state, byte)
                    }
                };
                bytes.push(byte);
                if is_text && byte == Some(Bits::Known(0)) {
                    return bytes;
                }
            }
        }
        bytes
    }

    /// The contents of an array of characters that never changes, less its last zeros.
    pub(super) fn literal_text(&self, object: ObjectId) -> Option<&'p [u8]> {
        let shared = self.inputs.object(object).filter(|shared| self.is_char_array(shared.element))?;
        let Kind::Constant { symbol, is_writable: false } = shared.kind else { return None };
        let Definition::Data(data) = &self.program.symbol(symbol).definition else { return None };
        Some(&data.bytes[..data.bytes.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1)])
    }

    /// Where the bytes end that are the function's own doing. What an earlier call left there is not.
    fn written_end(&self, state: &State<'p>, object: ObjectId, is_literal: bool) -> i64 {
        match self.inputs.object(object).map(|shared| shared.extent) {
            Some(Extent::Sized(Bits::Known(size))) if is_literal => size as i64,
            _ => {
                let cells = state.memory.get(object).map(|block| block.written.all()).unwrap_or_default();
                cells.iter().rfind(|cell| self.is_own_write(state, cell)).map_or(0, |cell| cell.end)
            }
        }
    }
}
