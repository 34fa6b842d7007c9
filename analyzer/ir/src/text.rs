//! The text form of the IR, for people and for snapshots. Nothing parses it.

use std::fmt::{self, Display, Formatter};

use crate::{
    Access, Arm, Call, CallResult, Data, Definition, Function, Instruction, Operand, Real, Register, Scalar,
    SlotId, Symbol, SymbolId, Terminator, TypeId, Unit,
};

impl Unit {
    /// One symbol and its definition as text.
    pub fn symbol_text(&self, id: SymbolId) -> String {
        SymbolText { unit: self, symbol: self.symbol(id) }.to_string()
    }
}

/// Lists every symbol that is defined outside the system's headers.
impl Display for Unit {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let is_listed = |symbol: &&Symbol| {
            let is_system = self.files.get(symbol.span.file.index()).is_some_and(|file| file.is_system);
            !is_system && !matches!(symbol.definition, Definition::Missing)
        };
        for (index, symbol) in self.symbols.iter().filter(is_listed).enumerate() {
            write!(f, "{}{}", if index == 0 { "" } else { "\n" }, SymbolText { unit: self, symbol })?;
        }
        Ok(())
    }
}

impl Display for Scalar {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Int { bits, signed } => write!(f, "{}{bits}", if *signed { 'i' } else { 'u' }),
            Self::Float { bits } => write!(f, "f{bits}"),
            Self::Pointer => write!(f, "ptr"),
        }
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}{}", self.ty, if self.volatile { ".volatile" } else { "" })?;
        self.bits.map_or(Ok(()), |bits| write!(f, ".bits({}+{})", bits.shift, bits.width))
    }
}

struct SymbolText<'a> {
    unit: &'a Unit,
    symbol: &'a Symbol,
}

impl Display for SymbolText<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self { unit, symbol } = *self;
        let linkage = if symbol.is_public { "" } else { "static " };
        write!(f, "{linkage}@{}: {}{}", symbol.name, type_text(unit, symbol.ty), symbol.attributes)?;
        match &symbol.definition {
            Definition::Missing => writeln!(f),
            Definition::Broken { reason, .. } => writeln!(f, " = broken ({reason})"),
            Definition::Data(data) => writeln!(f, " = {}", data_text(unit, data)),
            Definition::Function(function) => writeln!(f, " {{\n{}}}", FunctionText { unit, function }),
        }
    }
}

fn type_text(unit: &Unit, ty: TypeId) -> String {
    unit.types.declare(ty, "").unwrap_or_else(|| "<unnamed>".into())
}

fn data_text(unit: &Unit, data: &Data) -> String {
    let addresses = (data.addresses.iter()).map(|address| {
        format!(", [{}] = @{}{:+}", address.at, unit.symbol(address.symbol).name, address.addend)
    });
    let positions = data.positions.iter().map(|range| format!(", [{range:?}] = position"));
    let kind = match (data.is_position, data.is_read_only) {
        (true, _) => "position",
        (false, true) => "constant",
        (false, false) => "data",
    };
    format!("{kind} \"{}\"{}", data.bytes.escape_ascii(), addresses.chain(positions).collect::<String>())
}

fn comma_separated(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn mnemonic(op: impl fmt::Debug) -> String {
    format!("{op:?}").to_lowercase()
}

/// A constant as its type reads it.
fn constant_text(bits: u128, ty: Option<Scalar>) -> String {
    match ty {
        Some(Scalar::Int { bits: width @ 1..=128, signed: true }) => {
            ((bits as i128) << (128 - width) >> (128 - width)).to_string()
        }
        Some(Scalar::Float { bits: width @ (32 | 64 | 80 | 128) }) => format!("{:?}", Real::new(width, bits)),
        Some(Scalar::Pointer) if bits == 0 => "null".into(),
        _ => bits.to_string(),
    }
}

struct FunctionText<'a> {
    unit: &'a Unit,
    function: &'a Function,
}

impl Display for FunctionText<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for parameter in &self.function.parameters {
            let ty = type_text(self.unit, parameter.ty);
            let length = parameter.length_parameter.map(|at| format!(" [length({at})]")).unwrap_or_default();
            let promise = if parameter.is_restricted { " [restrict]" } else { "" };
            writeln!(f, "  parameter {}: {ty}{length}{promise}", self.register(parameter.register))?;
        }
        for (index, slot) in self.function.slots.iter().enumerate() {
            writeln!(f, "  slot {}: {}", self.slot(SlotId::new(index)), type_text(self.unit, slot.ty))?;
        }
        for (index, block) in self.function.blocks.iter().enumerate() {
            writeln!(f, "b{index}:")?;
            for (instruction, _) in &block.instructions {
                let result = instruction.result().map(|to| format!("{} = ", self.register(to)));
                writeln!(f, "  {}{}", result.unwrap_or_default(), self.instruction(instruction))?;
            }
            writeln!(f, "  {}", self.terminator(&block.terminator.0))?;
        }
        Ok(())
    }
}

impl FunctionText<'_> {
    fn register(&self, register: Register) -> String {
        match &self.function.registers[register.index()].name {
            Some(name) => format!("%{name}.{}", register.0),
            None => format!("%{}", register.0),
        }
    }

    fn slot(&self, slot: SlotId) -> String {
        match &self.function.slots[slot.index()].name {
            Some(name) => format!("&{name}.{}", slot.0),
            None => format!("&{}", slot.0),
        }
    }

    fn operand(&self, operand: Operand, ty: Option<Scalar>) -> String {
        match operand {
            Operand::Register(register) => self.register(register),
            Operand::Constant(bits) => constant_text(bits, ty),
            Operand::Symbol(id) => format!("@{}", self.unit.symbol(id).name),
            Operand::Slot(slot) => self.slot(slot),
        }
    }

    fn instruction(&self, instruction: &Instruction) -> String {
        let typed = self.function.typed_operands(self.unit, instruction);
        let operands = comma_separated(typed.iter().map(|(operand, ty)| self.operand(*operand, *ty)));
        let type_of = |register: &Register| self.function.registers[register.index()].ty;
        match instruction {
            Instruction::Copy { .. } => operands,
            Instruction::Line { line, .. } => format!("line {line}"),
            Instruction::Unset { .. } => "unset".into(),
            Instruction::Binary { op, ty, .. } => format!("{}.{ty} {operands}", mnemonic(op)),
            Instruction::Shift { op, ty, .. } => format!("shift_{}.{ty} {operands}", mnemonic(op)),
            Instruction::FloatNegate { ty, .. } => format!("negate.{ty} {operands}"),
            Instruction::Compare { op, ty, .. } => format!("{}.{ty} {operands}", mnemonic(op)),
            Instruction::Convert { to, from, .. } => format!("convert.{from}.{} {operands}", type_of(to)),
            Instruction::Offset { scale, .. } => format!("offset {operands} * {scale}"),
            Instruction::Distance { scale, .. } => format!("distance {operands} / {scale}"),
            Instruction::CheckIndex { .. } => format!("check_index {}", operands.replacen(", ", " < ", 1)),
            Instruction::View { pointee, .. } => {
                format!("view {operands} as {}", type_text(self.unit, *pointee))
            }
            Instruction::Load { access, .. } => format!("load.{access} {operands}"),
            Instruction::Store { access, .. } => format!("store.{access} {operands}"),
            Instruction::CopyBytes { size, .. } => format!("copy_bytes {operands}, {size}"),
            Instruction::ZeroBytes { size, .. } => format!("zero_bytes {operands}, {size}"),
            Instruction::Allocate { element_size, .. } => format!("allocate {operands} * {element_size}"),
            Instruction::EndScope { slot } => format!("end_scope {}", self.slot(*slot)),
            Instruction::Call(call) => self.call(call),
            Instruction::StartArguments { .. } => format!("start_arguments {operands}"),
            Instruction::NextArgument { to, .. } => format!("next_argument.{} {operands}", type_of(to)),
        }
    }

    fn call(&self, call: &Call) -> String {
        let arguments =
            call.arguments.iter().map(|(value, ty)| self.operand(*value, self.unit.types.scalar(*ty)));
        let destination = match call.result {
            CallResult::Memory(address) => format!(" into {}", self.operand(address, None)),
            CallResult::Ignored | CallResult::Register(_) => String::new(),
        };
        let callee = self.operand(call.callee, Some(Scalar::Pointer));
        format!("call {callee}({}){destination} #{}", comma_separated(arguments), call.site.0)
    }

    fn terminator(&self, terminator: &Terminator) -> String {
        match terminator {
            Terminator::Jump(target) => format!("jump b{}", target.0),
            Terminator::Branch { condition, then, otherwise, site } => {
                let site = site.map(|site| format!(" #{}", site.0)).unwrap_or_default();
                format!("branch {}, b{}, b{}{site}", self.operand(*condition, None), then.0, otherwise.0)
            }
            Terminator::Switch { ty, value, arms, site } => {
                let arms = comma_separated(arms.iter().map(|arm| arm_text(arm, *ty)));
                format!("switch.{ty} {} [{arms}] #{}", self.operand(*value, Some(*ty)), site.0)
            }
            Terminator::Return(None) => "return".into(),
            Terminator::Return(Some(value)) => format!("return {}", self.operand(*value, None)),
            Terminator::Require { check, body, .. } => format!("require b{} before b{}", check.0, body.0),
            Terminator::Fail { precondition: true } => "fail precondition".into(),
            Terminator::Fail { precondition: false } => "fail".into(),
            Terminator::Unreachable => "unreachable".into(),
            Terminator::Unsupported(construct) => format!("unsupported ({construct})"),
        }
    }
}

fn arm_text(arm: &Arm, ty: Scalar) -> String {
    let text = |bits| constant_text(bits, Some(ty));
    let ranges = (arm.values.iter())
        .map(|&(low, high)| if low == high { text(low) } else { format!("{}..={}", text(low), text(high)) });
    let values = if arm.values.is_empty() { "_".into() } else { ranges.collect::<Vec<_>>().join(" | ") };
    format!("{values} => b{}", arm.target.0)
}
