//! The arguments that the function under analysis is called with.

use pathlens_flow::{Certainty, Shape, shapes};
use pathlens_ir::{Function, Scalar, Type, TypeRef};
use pathlens_solver::BinaryOp;

use crate::inputs::{LONGEST_BUFFER, Provenance};
use crate::machine::Machine;
use crate::memory::outside::guesses::doubt_extent;
use crate::state::{Block, Cell, Content, Extent, State, Storage};
use crate::value::{Bits, Calculator, OFFSET_BITS, ObjectId, Pointer, Value};
use crate::{Label, Root, Route};

impl<'p> Machine<'p> {
    /// A value for each parameter. One that is no input, or of a type that has no value here, is unset.
    pub fn arguments(
        &mut self,
        state: &mut State<'p>,
        function: &'p Function,
        is_input: impl Fn(usize) -> bool,
    ) -> Vec<Value> {
        let types = &self.program.unit(self.entry).types;
        let shapes = self.parameter_shapes();
        self.inputs.parameters.clear();

        for (index, parameter) in function.parameters.iter().enumerate() {
            let ty = TypeRef { unit: self.entry.unit, id: parameter.ty };
            let is_length = |it: &Shape| matches!(it, Shape::Counted { length, .. } if *length == index);
            let provenance = match types.scalar(ty.id) {
                _ if shapes.iter().any(is_length) => Provenance::Length,
                None if types.record(ty.id).is_some() && !function.has_contract => Provenance::State,
                _ => Provenance::Plain,
            };
            let label = Label { input: Route::Parameter(index).into(), name: parameter.name.to_string() };
            let object = self.variable_object(&label, Root::Parameter(index), ty, provenance);
            self.inputs.parameters.push(object);
        }
        let values: Vec<_> =
            (self.inputs.parameters.clone().into_iter().zip(&function.parameters).enumerate())
                .map(|(index, (object, it))| match is_input(index) {
                    true => self.take_input(state, object, TypeRef { unit: self.entry.unit, id: it.ty }),
                    false => Value::Unset,
                })
                .collect();
        for (index, shape) in shapes.into_iter().enumerate() {
            if let Value::Pointer(Pointer { object: ObjectId::Shared(id), .. }) = values[index]
                && self.inputs.objects[id as usize].parent == Some(self.inputs.parameters[index])
            {
                self.shape_pointee(id as usize, shape, function, &values);
                let mut shared = self.inputs.objects[id as usize].clone();
                doubt_extent(self, &mut shared);
                self.inputs.objects[id as usize] = shared;
            }
        }
        values
    }

    fn parameter_shapes(&self) -> Vec<Shape> {
        let mut own = shapes(self.program, self.entry);
        self.scrutiny.iter().for_each(|it| it.add_shapes(&mut own));
        for at in &self.inputs.allowed.has_no_length {
            own.get_mut(*at).into_iter().for_each(|shape| *shape = Shape::Unsized);
        }
        own
    }

    /// The value of a whole input: a scalar, or the address of a copy of a record or an array.
    pub(crate) fn take_input(&mut self, state: &mut State<'p>, object: ObjectId, ty: TypeRef) -> Value {
        let types = self.program.types(ty);
        match (types.scalar(ty.id), types.size(ty.id).filter(|_| types.is_aggregate(ty.id))) {
            (Some(scalar), _) => self.read_initial(state, object, 0, scalar),
            (None, Some(size)) => {
                let name = self.inputs.object(object).map(|shared| shared.name.clone());
                let mut copy = Block::new(name, Storage::Stack, Extent::Sized(Bits::Known(size)), Some(ty));
                let content = Content::Initial { object, offset: 0 };
                copy.written.put(Cell { start: 0, end: size as i64, content });
                Pointer::to(state.memory.make(copy)).into()
            }
            (None, None) => Value::Unset,
        }
    }

    fn shape_pointee(&mut self, id: usize, shape: Shape, function: &Function, values: &[Value]) {
        let element = self.inputs.objects[id].element;
        let types = self.program.types(element);
        let stride = types.size(element.id).unwrap_or(1);
        self.inputs.objects[id].provenance = match types.bare(element.id) {
            _ if self.is_main() => Provenance::Received,
            Type::Void if matches!(shape, Shape::Counted { .. }) => Provenance::Byte,
            Type::Int { .. } if stride == 1 && shape != Shape::Single => Provenance::Byte,
            Type::Int { .. } | Type::Float { .. } | Type::Bool | Type::Enum(_) => Provenance::Plain,
            _ => Provenance::State,
        };
        match shape {
            Shape::Default => {}
            Shape::Single => self.inputs.objects[id].is_single = true,
            Shape::Unsized => {
                let shared = &mut self.inputs.objects[id];
                (shared.extent, shared.length_name) = (Extent::Unknown, None);
            }
            Shape::Fixed(length) => {
                let total = Bits::Known(length.saturating_mul(stride).min(LONGEST_BUFFER));
                let shared = &mut self.inputs.objects[id];
                shared.extent = Extent::Counted { total, or_terminated: false };
                shared.certainty = Certainty::Stated;
            }
            Shape::Counted { length, or_terminated, certainty } => {
                let parameter = &function.parameters[length];
                let (Value::Bits(count), Some(ty)) = (values[length], types.scalar(parameter.ty)) else {
                    return;
                };
                // The list of a program's arguments ends in a null pointer.
                let extra = u64::from(&*parameter.name == "argc" || self.is_main());
                let total = self.buffer_size(count, ty, extra, stride);
                let count = self.terms.cast(count, self.width(ty), OFFSET_BITS, false);
                let most = (u64::MAX >> (OFFSET_BITS + 1 - self.pointer_width)) / stride.max(1);
                let is_possible = self.terms.on_offsets(BinaryOp::ULe, count, Bits::Known(most));
                let can_wrap = !ty.is_signed() && self.width(ty) >= self.pointer_width;
                let shared = &mut self.inputs.objects[id];
                if can_wrap {
                    shared.is_length_possible = is_possible;
                }
                shared.extent = Extent::Counted { total, or_terminated };
                (shared.length_name, shared.certainty) = (Some(parameter.name.clone()), certainty);
            }
        }
    }

    /// The bytes in `count + extra` elements. A negative count gives a negative size, in which nothing fits.
    fn buffer_size(&mut self, count: Bits, ty: Scalar, extra: u64, stride: u64) -> Bits {
        let mut count = self.terms.cast(count, self.width(ty), OFFSET_BITS, ty.is_signed());
        if self.width(ty) >= OFFSET_BITS {
            let low = self.terms.slice(count, OFFSET_BITS, 0, LONGEST_BUFFER.ilog2());
            let low = self.terms.cast(low, LONGEST_BUFFER.ilog2(), OFFSET_BITS, false);
            let is_short = self.terms.on_offsets(BinaryOp::ULt, count, Bits::Known(LONGEST_BUFFER));
            let is_negative = self.terms.on_offsets(BinaryOp::SLt, count, Bits::Known(0));
            let is_negative = if ty.is_signed() { is_negative } else { Bits::FALSE };
            let otherwise =
                self.terms.choose(is_negative, OFFSET_BITS, Bits::Known(0), Bits::Known(LONGEST_BUFFER));
            count = self.terms.choose(is_short, OFFSET_BITS, low, otherwise);
        }
        let count = self.terms.on_offsets(BinaryOp::Add, count, Bits::Known(extra));
        self.terms.on_offsets(BinaryOp::Mul, count, Bits::Known(stride))
    }
}
