//! What a body does with its parameters.

use pathlens_ir::{BinaryOp, CompareOp, Function, Instruction, Operand, Scalar, ShiftOp, Types};

/// What the function's own body does with a parameter.
#[derive(Clone, Copy, Default)]
pub(super) struct Use {
    /// Given an offset that is no member's.
    pub is_indexed: bool,
    /// Moved by whole elements, which `p->items[i]` does not do.
    pub is_stepped: bool,
    pub has_offset: bool,
    pub is_passed: bool,
    /// Read or written through, at any offset.
    pub is_accessed: bool,
    /// Cast to point to a struct, as a handle is.
    pub is_record: bool,
    /// That struct has a pointer in it, which no bytes of a message could give.
    pub is_context: bool,
    /// Multiplied, or indexed by a product.
    pub is_scaled: bool,
    /// An integer that is ordered against a variable, as a loop's bound is.
    pub is_bound: bool,
    /// One of its elements is compared with zero.
    pub is_scanned: bool,
    /// An integer that is itself an index.
    pub is_index: bool,
    /// An integer that is assigned its own sum with a constant.
    pub is_raised: bool,
    /// The variables that index it, or that it is ordered against, each as one bit of a hash.
    pub counters: u64,
    /// Likewise, the parameters that do.
    pub positions: u64,
}

/// What a register was last made from, reading the body top to bottom.
#[derive(Clone, Copy, Default)]
struct Source {
    parameter: Option<usize>,
    element_of: Option<usize>,
    is_product: bool,
    /// A constant was added to the parameter, or taken from it.
    is_shifted: bool,
    /// The variables that it was computed from, as in [`Use::counters`].
    counters: u64,
}

pub(super) fn uses(function: &Function, types: &Types) -> Vec<Use> {
    let mut uses = vec![Use::default(); function.parameters.len()];
    let mut sources = vec![Source::default(); function.registers.len()];
    for (index, parameter) in function.parameters.iter().enumerate() {
        sources[parameter.register.index()].parameter = Some(index);
    }
    let mut raised = None;
    for instruction in function.instructions() {
        let source = note_use(instruction, &sources, &mut uses);
        if let Instruction::View { pointer: Operand::Register(pointer), pointee } = instruction
            && let Some(parameter) = sources[pointer.index()].parameter
        {
            let record = types.record(*pointee);
            uses[parameter].is_record |= record.is_some();
            uses[parameter].is_context |=
                record.is_some_and(|it| it.fields.iter().any(|field| types.pointee(field.ty).is_some()));
        }
        if let Instruction::Offset { base: Operand::Register(base), scale, .. } = instruction
            && let Some(parameter) = sources[base.index()].parameter
        {
            let stride = types.pointee(function.parameters[parameter].ty).and_then(|to| types.size(to));
            uses[parameter].is_stepped |= stride == Some(scale.unsigned_abs());
        }
        let Some(result) = instruction.result() else { continue };
        let is_parameter = function.parameters.iter().any(|parameter| parameter.register == result);
        if let (Some(moved), true) = (source.parameter, is_parameter) {
            uses[moved].is_indexed |= function.registers[result.index()].ty == Scalar::Pointer;
        }
        if let Instruction::Binary { op: BinaryOp::Add, .. } = instruction {
            raised = source.parameter.map(|parameter| (parameter, result));
        }
        if let (Some((parameter, sum)), true) = (raised, is_parameter) {
            uses[parameter].is_raised |= result == function.parameters[parameter].register
                && (result == sum
                    || matches!(instruction, Instruction::Copy { value, .. } if *value == Operand::Register(sum)));
        }
        if !is_parameter {
            let is_variable = function.registers[result.index()].name.is_some();
            let counters = if is_variable { 1 << (result.index() % 64) } else { source.counters };
            sources[result.index()] = Source { counters, ..source };
        }
    }
    uses
}

/// Notes what an instruction does with parameters, and says what its result is made from.
fn note_use(instruction: &Instruction, sources: &[Source], uses: &mut [Use]) -> Source {
    let of = |operand: &Operand| {
        if let Operand::Register(at) = operand { sources[at.index()] } else { Source::default() }
    };
    let mut mark = |parameter: Option<usize>, note: &dyn Fn(&mut Use)| {
        parameter.into_iter().for_each(|at| note(&mut uses[at]))
    };
    let position = |operand: &Operand| of(operand).parameter.map_or(0, |at| 1 << (at % 64));
    let is_variable = |operand: &Operand| matches!(operand, Operand::Register(_));
    match instruction {
        Instruction::Copy { value, .. } | Instruction::Convert { value, .. } => return of(value),
        Instruction::Offset { base, index, .. } => {
            mark(of(base).parameter, &|used| {
                used.has_offset = true;
                used.is_indexed |= is_variable(index);
                used.is_scaled |= of(index).is_product;
                used.counters |= of(index).counters;
                used.positions |= position(index);
            });
            mark(of(index).parameter.filter(|_| !of(index).is_shifted), &|used| used.is_index = true);
            return of(base);
        }
        Instruction::Binary { op: BinaryOp::Mul, left, right, .. }
        | Instruction::Shift { op: ShiftOp::Left, value: left, amount: right, .. } => {
            [left, right]
                .into_iter()
                .for_each(|factor| mark(of(factor).parameter, &|used| used.is_scaled = true));
            return Source { is_product: true, ..Source::default() };
        }
        Instruction::Binary { op: BinaryOp::Add | BinaryOp::Sub, left, right, .. } => {
            let parameter = if is_variable(right) { None } else { of(left).parameter };
            return Source {
                parameter,
                element_of: None,
                is_shifted: true,
                is_product: of(left).is_product || of(right).is_product,
                counters: of(left).counters | of(right).counters,
            };
        }
        Instruction::Load { address, .. } => {
            mark(of(address).parameter, &|used| used.is_accessed = true);
            return Source { element_of: of(address).parameter, ..Source::default() };
        }
        Instruction::Compare {
            op: CompareOp::Eq | CompareOp::Ne, left, right: Operand::Constant(0), ..
        } => {
            mark(of(left).element_of, &|used| used.is_scanned = true);
            mark(of(left).parameter, &|used| used.is_bound = true);
        }
        Instruction::Compare {
            op: CompareOp::Lt | CompareOp::Le | CompareOp::Gt | CompareOp::Ge,
            left,
            right,
            ..
        } => {
            for (side, other) in [(left, right), (right, left)] {
                mark(of(side).parameter, &|used| {
                    used.is_bound = true;
                    used.counters |= of(other).counters;
                    used.positions |= position(other);
                });
            }
        }
        Instruction::Store { address, value, .. } => {
            mark(of(address).parameter, &|used| used.is_accessed = true);
            mark(of(value).parameter, &|used| used.is_passed = true);
        }
        Instruction::Call(call) => {
            for (argument, _) in &call.arguments {
                mark(of(argument).parameter, &|used| used.is_passed = true);
            }
        }
        _ => {}
    }
    Source::default()
}
