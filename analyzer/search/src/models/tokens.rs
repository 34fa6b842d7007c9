//! `strtok` and `strsep`, which cut a string into pieces.

use pathlens_ir::{Access, Scalar};

use super::{Reply, SIZE, Site};
use crate::machine::{Flow, Halt, Machine};
use crate::memory::Intent;
use crate::state::State;
use crate::value::{Bits, Calculator, Pointer, Value};

pub(super) const POINTER: Access = Access { ty: Scalar::Pointer, bits: None, volatile: false };

impl<'p> Machine<'p> {
    pub(super) fn next_token(&mut self, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
        let saved = if site.name == "strtok_r" {
            site.value(2)?
        } else {
            let size = self.size_of(POINTER.ty);
            let position = self.library_object(state, "strtok's position", size, |machine, state, object| {
                machine.write(state, object, 0, POINTER.ty, Value::ZERO);
            });
            Pointer::to(position).into()
        };
        let text = match site.value(0)? {
            text if self.is_surely_null(state, text) => self.load(state, saved, POINTER)?,
            text => text,
        };
        if text == Value::ZERO {
            return Err(Halt::unsupported("`strtok` going on from a call that an earlier function made"));
        }
        let (skipped, first) = self.span_of(state, text, site.value(1)?, true)?;
        let token = self.offset(state, text, (skipped, SIZE), 1)?;
        let is_any = self.terms.is_nonzero(8, first);
        if !self.decide(state, is_any) {
            return self.store(state, saved, token, POINTER).map(|()| Reply::Value(Value::ZERO));
        }
        let (next, _) = self.end_piece(state, token, site.value(1)?, saved)?;
        self.store(state, saved, next, POINTER).map(|()| Reply::Value(token))
    }

    pub(super) fn next_field(&mut self, state: &mut State<'p>, site: &Site) -> Flow<Reply> {
        let saved = site.value(0)?;
        let field = self.load(state, saved, POINTER)?;
        if self.is_surely_null(state, field) {
            return Ok(Reply::Value(Value::ZERO));
        }
        let (next, is_more) = self.end_piece(state, field, site.value(1)?, saved)?;
        self.store(state, saved, if is_more { next } else { Value::ZERO }, POINTER)?;
        Ok(Reply::Value(field))
    }

    /// Terminates the piece at `start`. Gives what follows it, and whether a separator ended it.
    fn end_piece(
        &mut self,
        state: &mut State<'p>,
        start: Value,
        separators: Value,
        saved: Value,
    ) -> Flow<(Value, bool)> {
        let (length, stop) = self.span_of(state, start, separators, false)?;
        self.note_searched(state, start);
        let is_more = self.terms.is_nonzero(8, stop);
        let is_more = self.decide(state, is_more);
        let end = self.offset(state, start, (length, SIZE), 1)?;
        // This may fork, which must come before the write.
        self.locate(state, saved, self.size_of(POINTER.ty), Intent::Write)?;
        if is_more {
            self.write_bytes(state, end, &[Bits::Known(0)])?;
        }
        Ok((self.offset(state, end, (Bits::Known(is_more.into()), SIZE), 1)?, is_more))
    }
}
