//! Checks that a unit is well formed, so that later stages may index without looking.

use rustc_hash::FxHashSet;

use crate::{
    Arm, Attributes, BinaryOp, Block, BlockId, Call, CallResult, Data, Definition, Function, Instruction,
    Name, NodeId, NodeKind, Operand, Origin, Register, Scalar, Signature, Span, Symbol, Terminator, TypeId,
    Unit,
};

/// A bug in a front end, never in the source that it was given.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("malformed IR in `{symbol}`: {problem}")]
pub struct VerifyError {
    /// The name of the definition that is malformed.
    pub symbol: Name,
    /// What is wrong, and where in it.
    pub problem: String,
}

/// Checks indices, types, arms, origins and nodes, and reports the first fault.
pub fn verify(unit: &Unit) -> Result<(), VerifyError> {
    let mut names = FxHashSet::default();
    unit.symbols.iter().try_for_each(|symbol| {
        require(names.insert(&symbol.name), || "its name is used twice".into())
            .and_then(|()| check_symbol(unit, symbol))
            .map_err(|problem| VerifyError { symbol: symbol.name.clone(), problem })
    })
}

impl Function {
    /// What an instruction reads, each with the type that it must have, if one can be told.
    pub(crate) fn typed_operands(
        &self,
        unit: &Unit,
        instruction: &Instruction,
    ) -> Vec<(Operand, Option<Scalar>)> {
        const POINTER: Option<Scalar> = Some(Scalar::Pointer);
        let types = match instruction {
            Instruction::Copy { to, .. } => vec![self.registers.get(to.index()).map(|register| register.ty)],
            Instruction::Binary { ty, .. } | Instruction::Compare { ty, .. } => vec![Some(*ty); 2],
            Instruction::Shift { ty, amount_ty, .. } => vec![Some(*ty), Some(*amount_ty)],
            Instruction::FloatNegate { ty, .. } | Instruction::Convert { from: ty, .. } => vec![Some(*ty)],
            Instruction::CheckIndex { index_ty, .. } => {
                vec![Some(*index_ty), Some(unit.target.pointer_sized(false))]
            }
            Instruction::Offset { index_ty, .. } => vec![POINTER, Some(*index_ty)],
            Instruction::Store { access, .. } => vec![POINTER, Some(access.ty)],
            Instruction::Allocate { .. } => {
                vec![Some(unit.target.pointer_sized(false))]
            }
            Instruction::Call(call) => std::iter::once(POINTER)
                .chain(call.arguments.iter().map(|(_, ty)| passed_as(unit, *ty)))
                .collect(),
            _ => vec![],
        };
        // The rest are addresses.
        instruction.operands().into_iter().zip(types.into_iter().chain(std::iter::repeat(POINTER))).collect()
    }
}

type Checked<T = ()> = Result<T, String>;

fn require(holds: bool, problem: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(problem()) }
}

fn in_range(id: impl std::fmt::Debug, index: usize, count: usize) -> Checked {
    require(index < count, || format!("{id:?} is out of range"))
}

fn agree(found: Scalar, expected: Scalar) -> Checked {
    require(found == expected, || format!("expected {expected}, found {found}"))
}

fn passed_as(unit: &Unit, ty: TypeId) -> Option<Scalar> {
    unit.types.scalar(ty).or(unit.types.is_aggregate(ty).then_some(Scalar::Pointer))
}

fn check_type(unit: &Unit, ty: TypeId) -> Checked {
    in_range(ty, ty.index(), unit.types.ids().size_hint().0)
}

fn check_signature(unit: &Unit, ty: TypeId) -> Checked<&Signature> {
    check_type(unit, ty)?;
    unit.types.signature(ty).ok_or_else(|| format!("{ty:?} is not a function type"))
}

fn check_span(unit: &Unit, span: Span) -> Checked {
    let text = unit
        .files
        .get(span.file.index())
        .and_then(|file| file.text.get(span.start as usize..span.end as usize));
    require(text.is_some(), || format!("{span:?} is not a part of its file"))
}

fn check_symbol(unit: &Unit, symbol: &Symbol) -> Checked {
    check_type(unit, symbol.ty)?;
    check_span(unit, symbol.span)?;
    check_attributes(unit, symbol)?;
    match &symbol.definition {
        Definition::Missing => Ok(()),
        Definition::Broken { span, .. } => check_span(unit, *span),
        Definition::Data(data) => check_data(unit, data, symbol.ty),
        Definition::Function(function) => {
            Verifier { unit, function, returns: check_signature(unit, symbol.ty)?.returns }.function()
        }
    }
}

fn check_attributes(unit: &Unit, symbol: &Symbol) -> Checked {
    let Attributes { format, accesses, others, .. } = &symbol.attributes;
    require(others.is_sorted(), || "its attributes are not sorted".into())?;
    let count = unit.types.signature(symbol.ty).map_or(0, |signature| signature.parameters.len());
    let accessed = accesses.iter().flat_map(|access| access.size.into_iter().chain([access.pointer]));
    let mut named = accessed.chain(format.map(|format| format.text));
    require(named.all(|position| position < count), || "an attribute names no parameter".into())
}

fn check_data(unit: &Unit, data: &Data, ty: TypeId) -> Checked {
    // A flexible array member may make the bytes longer than the type.
    let size = unit.types.size(ty).map_or(u64::MAX, |size| size.max(data.bytes.len() as u64));
    let ends = data.positions.iter().flat_map(|range| [range.start, range.end]);
    require(ends.chain([data.bytes.len() as u64]).is_sorted(), || "its positions are out of order".into())?;
    data.addresses.iter().try_for_each(|address| {
        in_range(address.symbol, address.symbol.index(), unit.symbols.len())?;
        let end = address.at.saturating_add(unit.target.pointer.size);
        require(end <= size, || format!("the address at byte {} is outside the data", address.at))
    })
}

struct Verifier<'a> {
    unit: &'a Unit,
    function: &'a Function,
    returns: TypeId,
}

impl Verifier<'_> {
    fn function(&self) -> Checked {
        self.source()?;
        for parameter in &self.function.parameters {
            check_type(self.unit, parameter.ty)?;
            let count = self.function.parameters.len();
            parameter.length_parameter.map_or(Ok(()), |position| in_range(position, position, count))?;
            self.operand(Operand::Register(parameter.register), passed_as(self.unit, parameter.ty))
                .map_err(|problem| format!("parameter `{}`: {problem}", parameter.name))?;
        }
        self.function.slots.iter().try_for_each(|slot| check_type(self.unit, slot.ty))?;
        require(!self.function.blocks.is_empty(), || "it has no entry block".into())?;
        (self.function.blocks.iter().enumerate()).try_for_each(|(index, block)| {
            self.block(block).map_err(|problem| format!("b{index}: {problem}"))
        })
    }

    fn source(&self) -> Checked {
        let source = &self.function.source;
        let has_root =
            source.nodes.first().is_some_and(|root| root.kind == NodeKind::Function && root.parent.is_none());
        require(has_root, || "node 0 is not the function".into())?;
        check_span(self.unit, source.name_span)?;
        let mut ancestors = vec![];
        for (index, node) in source.nodes.iter().enumerate() {
            check_span(self.unit, node.span)?;
            while ancestors.pop_if(|ancestor| Some(*ancestor) != node.parent).is_some() {}
            require(index == 0 || !ancestors.is_empty(), || format!("node {index} is not in preorder"))?;
            ancestors.push(NodeId::new(index));
        }
        source.origins.iter().try_for_each(|(node, span)| self.node(*node).and(check_span(self.unit, *span)))
    }

    fn block(&self, block: &Block) -> Checked {
        for (instruction, origin) in &block.instructions {
            (self.origin(*origin).and_then(|()| self.instruction(instruction)))
                .map_err(|problem| format!("{problem} in {instruction:?}"))?;
        }
        let (terminator, origin) = &block.terminator;
        (self.origin(*origin).and_then(|()| self.terminator(terminator)))
            .map_err(|problem| format!("{problem} in {terminator:?}"))
    }

    fn instruction(&self, instruction: &Instruction) -> Checked {
        match instruction {
            Instruction::Call(call) => self.call(call)?,
            Instruction::View { pointee, .. } => check_type(self.unit, *pointee)?,
            Instruction::Line { to, line } => {
                self.operand(Operand::Constant((*line).into()), Some(self.register(*to)?))?;
            }
            Instruction::EndScope { slot } => self.operand(Operand::Slot(*slot), None)?,
            _ => require(is_applicable(instruction), || "the operation does not apply to its type".into())?,
        }
        for (operand, ty) in self.function.typed_operands(self.unit, instruction) {
            self.operand(operand, ty)?;
        }
        let expected = match instruction {
            Instruction::Binary { ty, .. }
            | Instruction::Shift { ty, .. }
            | Instruction::FloatNegate { ty, .. } => Some(*ty),
            Instruction::Compare { .. } => Some(Scalar::TRUTH),
            Instruction::Offset { .. } | Instruction::Allocate { .. } => Some(Scalar::Pointer),
            Instruction::Load { access, .. } => Some(access.ty),
            Instruction::Call(call) => {
                self.unit.types.scalar(check_signature(self.unit, call.signature)?.returns)
            }
            _ => None,
        };
        instruction.result().map_or(Ok(()), |to| self.operand(Operand::Register(to), expected))
    }

    fn call(&self, call: &Call) -> Checked {
        self.node_of_kind(call.site, NodeKind::Call)?;
        let signature = check_signature(self.unit, call.signature)?;
        call.arguments.iter().try_for_each(|(_, ty)| check_type(self.unit, *ty))?;
        let (given, wanted) = (call.arguments.len(), signature.parameters.len());
        let fits = !signature.prototyped || given == wanted || (signature.variadic && given > wanted);
        require(fits, || format!("{given} arguments for {wanted} parameters"))?;
        let is_scalar = self.unit.types.scalar(signature.returns).is_some();
        let result_fits = match call.result {
            CallResult::Ignored => true,
            CallResult::Register(_) => is_scalar,
            CallResult::Memory(_) => !is_scalar,
        };
        require(result_fits, || "the result does not fit the signature".into())
    }

    fn terminator(&self, terminator: &Terminator) -> Checked {
        terminator.successors().into_iter().try_for_each(|target| self.target(target))?;
        match terminator {
            Terminator::Branch { condition, site, .. } => {
                site.map_or(Ok(()), |site| self.node_of_kind(site, NodeKind::Condition))?;
                self.operand(*condition, Some(Scalar::TRUTH))
            }
            Terminator::Switch { ty, value, arms, site } => {
                self.node(*site)?;
                self.operand(*value, Some(*ty))?;
                self.arms(arms, *ty)
            }
            Terminator::Return(Some(value)) => self.operand(*value, passed_as(self.unit, self.returns)),
            _ => Ok(()),
        }
    }

    fn arms(&self, arms: &[Arm], ty: Scalar) -> Checked {
        let Scalar::Int { bits: bits @ 1..=128, signed } = ty else {
            return Err(format!("a switch on {ty}"));
        };
        let (last, others) = arms.split_last().ok_or("a switch with no arm")?;
        require(last.values.is_empty(), || "the last arm lists values".into())?;
        let are_labeled = others.iter().all(|arm| !arm.values.is_empty() && arm.label.is_some());
        require(are_labeled, || "an arm before the last lacks values or a label".into())?;
        let mut labels = FxHashSet::default();
        for label in arms.iter().filter_map(|arm| arm.label) {
            self.node_of_kind(label, NodeKind::Case)?;
            require(labels.insert(label), || format!("two arms lead to {label:?}"))?;
        }

        // Flipping the sign bit orders signed values as unsigned ones.
        let sign = u128::from(signed) << (bits - 1);
        let mut ranges = vec![];
        for &(low, high) in others.iter().flat_map(|arm| &arm.values) {
            self.operand(Operand::Constant(low | high), Some(ty))?;
            ranges.push((low ^ sign, high ^ sign));
        }
        ranges.sort_unstable();
        require(ranges.iter().all(|(low, high)| low <= high), || "a range is empty".into())?;
        require(ranges.windows(2).all(|pair| pair[0].1 < pair[1].0), || "two ranges overlap".into())
    }

    fn operand(&self, operand: Operand, expected: Option<Scalar>) -> Checked {
        let found = match operand {
            Operand::Register(register) => self.register(register)?,
            Operand::Symbol(id) => {
                in_range(id, id.index(), self.unit.symbols.len()).map(|()| Scalar::Pointer)?
            }
            Operand::Slot(id) => {
                in_range(id, id.index(), self.function.slots.len()).map(|()| Scalar::Pointer)?
            }
            Operand::Constant(value) => {
                let width = match expected {
                    Some(Scalar::Int { bits, .. } | Scalar::Float { bits }) => bits,
                    Some(Scalar::Pointer) => self.unit.target.pointer.bits(),
                    None => 128,
                };
                return require(128 - value.leading_zeros() <= width, || {
                    format!("{value} is wider than {width} bits")
                });
            }
        };
        expected.map_or(Ok(()), |expected| agree(found, expected))
    }

    fn register(&self, register: Register) -> Checked<Scalar> {
        in_range(register, register.index(), self.function.registers.len())?;
        Ok(self.function.registers[register.index()].ty)
    }

    fn target(&self, block: BlockId) -> Checked {
        in_range(block, block.index(), self.function.blocks.len())
    }

    fn origin(&self, origin: Origin) -> Checked {
        in_range(origin, origin.index(), self.function.source.origins.len())
    }

    fn node(&self, node: NodeId) -> Checked {
        in_range(node, node.index(), self.function.source.nodes.len())
    }

    fn node_of_kind(&self, node: NodeId, kind: NodeKind) -> Checked {
        self.node(node)?;
        require(self.function.source.node(node).kind == kind, || format!("{node:?} is not a {kind:?}"))
    }
}

/// Whether an operation is defined on the types that it names.
fn is_applicable(instruction: &Instruction) -> bool {
    let is_int = |ty: &Scalar| matches!(ty, Scalar::Int { bits: 1..=128, .. });
    let is_float = |ty: &Scalar| matches!(ty, Scalar::Float { bits: 32 | 64 | 80 | 128 });
    match instruction {
        Instruction::Binary {
            op: BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div, ty, ..
        } => is_int(ty) || is_float(ty),
        Instruction::Binary { ty, .. }
        | Instruction::Offset { index_ty: ty, .. }
        | Instruction::CheckIndex { index_ty: ty, .. } => is_int(ty),
        Instruction::Shift { ty, amount_ty, .. } => is_int(ty) && is_int(amount_ty),
        Instruction::FloatNegate { ty, .. } => is_float(ty),
        Instruction::Load { access, .. } | Instruction::Store { access, .. } => {
            access.bits.is_none_or(|field| is_int(&access.ty) && field.shift < 8 && field.width > 0)
        }
        _ => true,
    }
}
