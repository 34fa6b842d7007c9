//! Memory that something else reads and writes: `volatile` objects, and device registers at fixed addresses.
//! Each read is an input of its own, and each access is part of the outcome.

use pathlens_ir::{Access, Scalar, TypeRef};

use super::access::NULL_PAGE;
use super::outside::answers::{environment_input, next_answer, type_for};
use crate::inputs::Kind;
use crate::machine::{Flow, Halt, Machine};
use crate::state::{Argument, CallRecord, Contact, State};
use crate::value::{Bits, Calculator, OFFSET_BITS, ObjectId, Pointer, Value};
use crate::{Input, Label, Route};

/// An address that an input chooses is a register's if all the choices lie this close together.
const LARGEST_DEVICE: u128 = 1 << 16;
/// A test plays a register by counting its accesses.
const UNCOUNTED: &str =
    "it uses a fixed address as a bit-field or without `volatile`, so a compiler may join its accesses";

impl<'p> Machine<'p> {
    /// The address, if it is a fixed one.
    #[inline]
    pub(super) fn register_at(
        &mut self,
        state: &mut State<'p>,
        address: Value,
        access: Access,
    ) -> Flow<Option<u64>> {
        let Value::Bits(address) = address else { return Ok(None) };
        // Small chips have their registers in the first page.
        let first = if access.volatile { 1 } else { NULL_PAGE };
        let (low, high) = match self.simplify(state, address) {
            Bits::Known(address) if state.world.offsets_from_null.contains(&address) => return Ok(None),
            Bits::Known(address) => (address.into(), address.into()),
            Bits::Term(term) if self.recover(state, term).is_none() => {
                state.constraints.unsigned_range(&self.terms, term)
            }
            Bits::Term(_) => return Ok(None),
        };
        if low < first.into() || high - low > LARGEST_DEVICE {
            return Ok(None);
        }
        let address = self.terms.cast(address, self.pointer_width, OFFSET_BITS, false);
        let address = self.settle(state, address)? as u64;
        self.assumptions.insert("a fixed address is a device register".into());
        if !access.volatile || access.bits.is_some() {
            state.world_mut().caveat = Some(UNCOUNTED.into());
        }
        Ok(Some(address))
    }

    pub(super) fn read_register(
        &mut self,
        state: &mut State<'p>,
        address: u64,
        access: Access,
    ) -> Flow<Value> {
        let register = self.register(address, access);
        self.record_read(state, &register);
        let read = next_answer(state, &register);
        self.fresh_read(state, &read, access, None)
    }

    /// `None` for the first read of an input, which is an ordinary one, and for a pointer, which keeps its value.
    pub(super) fn read_again(
        &mut self,
        state: &mut State<'p>,
        at: Pointer,
        access: Access,
    ) -> Flow<Option<Value>> {
        if matches!(at.object, ObjectId::Made(_)) || (access.ty == Scalar::Pointer && self.scrutiny.is_none())
        {
            return Ok(None);
        }
        let offset = self.settle(state, at.offset)?;
        let Some(place) = self.volatile_place(state, at.object, offset, access) else { return Ok(None) };
        self.record_read(state, &place);
        if access.ty == Scalar::Pointer {
            return Ok(None);
        }
        let is_written = (state.memory.get(at.object))
            .is_some_and(|block| !block.written.within(offset, offset + 1).is_empty());
        let mut read = next_answer(state, &place);
        if read.name == place.name && (is_written || !self.inputs.is_input(at.object)) {
            read = next_answer(state, &place);
        }
        if read.name == place.name {
            return Ok(None);
        }
        self.fresh_read(state, &read, access, Some("a `volatile` changes between two reads")).map(Some)
    }

    /// `None` unless it lies outside the function.
    pub(super) fn volatile_place(
        &self,
        state: &State<'p>,
        object: ObjectId,
        offset: i64,
        access: Access,
    ) -> Option<Label> {
        let shared = self.inputs.object(object).filter(|shared| !matches!(shared.kind, Kind::Function(_)))?;
        let leaves = self.leaves_of(state, object, offset..offset + 1, 16);
        let fits = |leaf: &&crate::inputs::Leaf| (leaf.offset, leaf.bits) == (offset, access.bits);
        let name = match leaves.iter().find(fits).or(leaves.first()) {
            Some(leaf) => self.leaf_name(shared, &leaf.steps),
            None => self.leaf_name(shared, &[crate::Step::Byte(offset)]),
        };
        let size = access.bits.map_or(self.size_of(access.ty), |field| field.bytes());
        Some(Label { input: self.input_at(shared, offset, size, access.bits), name })
    }

    pub(crate) fn record_write(
        &mut self,
        state: &mut State<'p>,
        place: &Label,
        value: Value,
        access: Access,
    ) -> Flow {
        let value = self.cut_to_field(value, access);
        let ty = type_for(self, state, access.ty)
            .ok_or_else(|| Halt::unsupported(&format!("the type of `{}`", place.name)))?;
        let arguments = vec![Argument { value, ty, contents: vec![] }];
        state.add_call(CallRecord { arguments, ..access_to(place, Contact::Write, ty) });
        Ok(())
    }

    fn record_read(&self, state: &mut State<'p>, place: &Label) {
        if self.scrutiny.is_some() {
            let record = access_to(place, Contact::Read, self.program.type_of(self.entry));
            state.add_call(record);
        }
    }

    fn fresh_read(
        &mut self,
        state: &mut State<'p>,
        read: &Label,
        access: Access,
        caveat: Option<&str>,
    ) -> Flow<Value> {
        let value = environment_input(self, state, read, access.ty, caveat)?;
        Ok(self.cut_to_field(value, access))
    }

    fn cut_to_field(&mut self, value: Value, access: Access) -> Value {
        let (Value::Bits(bits), Some(field)) = (value, access.bits) else { return value };
        let width = self.width(access.ty);
        let narrow = self.terms.cast(bits, width, field.width.min(width), false);
        self.terms.cast(narrow, field.width.min(width), width, access.ty.is_signed()).into()
    }

    /// By its address, which is the same however a version spells it.
    pub(super) fn register(&self, address: u64, access: Access) -> Label {
        // A compiler may drop or join accesses that are not `volatile`, so those are not the same events.
        let space = Input::outside(if access.volatile { "registers" } else { "fixed memory" });
        let (shift, width) =
            access.bits.map_or((0, self.width(access.ty)), |field| (field.shift, field.width));
        let input =
            Route::Bits(space, (address as i64).wrapping_mul(8).wrapping_add(shift.into()), width).into();
        let name = match (access.bits, access.ty) {
            (Some(field), _) => format!("bits({address:#x}, {}, {})", field.shift, field.width),
            (None, Scalar::Int { bits, signed }) => {
                format!("*({}int{bits}_t *){address:#x}", if signed { "" } else { "u" })
            }
            (None, Scalar::Float { bits: 32 }) => format!("*(float *){address:#x}"),
            (None, Scalar::Float { bits: 64 }) => format!("*(double *){address:#x}"),
            (None, Scalar::Float { .. }) => format!("*(long double *){address:#x}"),
            (None, Scalar::Pointer) => format!("*(void **){address:#x}"),
        };
        Label { input, name }
    }
}

fn access_to(place: &Label, kind: Contact, signature: TypeRef) -> CallRecord {
    let (subject, callee) = (place.input.clone(), place.name.as_str().into());
    CallRecord { kind, subject, callee, signature, arguments: vec![], answers: vec![], visit: None }
}
